#include "run/watch.h"

#include "base/clock.h"
#include "base/units.h"
#include "run/log.h"
#include "run/stop.h"

#define TICK_NS (100 * NS_PER_MS)
#define GRACE_NS (2 * NS_PER_S)

void watch_start(struct watch *watch, const struct run_setting *setting,
                 const struct engine_plan *plan, uint64_t io_timeout_ns)
{
    *watch = (struct watch){
        .setting = setting,
        .plan = plan,
        .io_timeout_ns = io_timeout_ns,
        .engine = engine_start(plan),
        .phase = PHASE_WAIT,
        .give_up_ns = TIME_NEVER,
        .ticked_ns = clock_now_ns(),
    };
    watch->state = engine_wait(watch->engine, 0);
}

struct engine_counts watch_counts(const struct watch *watch)
{
    struct engine_counts sum = { 0 };

    for (size_t i = 0; i < watch->plan->worker_count; i++) {
        struct engine_counts counts = engine_counts(watch->engine, i);

        sum.completed += counts.completed;
        sum.latency_ns += counts.latency_ns;
    }
    return sum;
}

static void print_dots(struct watch *watch)
{
    uint32_t per_dot = watch->setting->profile->progress;
    uint64_t dots = 0;

    if (per_dot == 0 || watch->phase == PHASE_VERIFY)
        return;
    for (size_t i = 0; i < watch->plan->worker_count; i++)
        dots += engine_counts(watch->engine, i).completed / per_dot;
    log_dots(watch->setting, dots - watch->dots);
    watch->dots = dots;
}

static void report_progress(struct watch *watch, uint64_t now_ns)
{
    const struct run_hooks *hooks = &watch->setting->hooks;
    struct engine_counts counts = watch_counts(watch);
    double completed = (double)(counts.completed - watch->counts.completed);
    uint64_t stop_ns = watch->state.stop_ns;
    struct run_progress progress = {
        .phase = watch->phase,
        .left_ns = stop_ns == TIME_NEVER ? TIME_NEVER : stop_ns - min_u64(now_ns, stop_ns),
        .iops = completed * 1e9 / (double)(now_ns - watch->ticked_ns),
        .latency_ns =
            completed > 0 ? (double)(counts.latency_ns - watch->counts.latency_ns) / completed : 0,
    };

    if (watch->phase == PHASE_VERIFY) {
        const struct target_plan *first =
            &watch->plan->targets[watch->plan->workers[0].lanes[0].target];

        progress.path = first->path;
        progress.total_bytes = first->ledger->length_bytes;
        progress.done_bytes = engine_read_back_bytes(watch->engine, 0);
    }
    watch->counts = counts;
    if (hooks->progress)
        hooks->progress(hooks->context, &progress);
}

static void stop_load(struct watch *watch)
{
    engine_stop(watch->engine);
    watch->give_up_ns = min_u64(watch->give_up_ns, clock_now_ns() + GRACE_NS);
    watch->state = engine_wait(watch->engine, 0);
}

void watch_interrupt(struct watch *watch)
{
    watch->interrupted |= clock_now_ns() < watch->state.end_ns;
    stop_load(watch);
}

static void declare_hung(struct watch *watch, const struct engine_outstanding *outstanding,
                         const char *rule)
{
    stop_load(watch);
    watch->hung = true;
    if (outstanding->count == 0) {
        error_record(&watch->hang, STATUS_FAILED, "hung: a worker is stuck in the kernel %s", rule);
        return;
    }
    error_record(&watch->hang, STATUS_FAILED,
                 "%s: hung: %zu %s unfinished, the oldest for %.1f s %s",
                 watch->plan->targets[outstanding->oldest_target].path, outstanding->count,
                 outstanding->count == 1 ? "request is" : "requests are",
                 (double)(clock_now_ns() - outstanding->oldest_ns) / 1e9, rule);
}

static void look_for_hang(struct watch *watch, uint64_t now_ns)
{
    struct engine_outstanding outstanding = engine_outstanding(watch->engine);
    bool too_old = watch->io_timeout_ns > 0 &&
                   add_capped(outstanding.oldest_ns, watch->io_timeout_ns) < now_ns;
    char rule[80];

    /* After SIGCONT everything looks old, so a request must be found too old twice in a row. */
    if (too_old && outstanding.oldest_ns == watch->overdue_ns) {
        snprintf(rule, sizeof rule, "(IoTimeout is %g s)", (double)watch->io_timeout_ns / 1e9);
        declare_hung(watch, &outstanding, rule);
    } else if (now_ns >= watch->give_up_ns && !watch->state.drained) {
        declare_hung(watch, &outstanding, "(2 s after the run was stopped)");
    }
    watch->overdue_ns = too_old ? outstanding.oldest_ns : 0;
}

void watch_step(struct watch *watch, uint64_t until_ns)
{
    watch->state = engine_wait(watch->engine, min_u64(until_ns, watch->ticked_ns + TICK_NS));

    uint64_t now_ns = clock_now_ns();
    if (now_ns >= watch->ticked_ns + TICK_NS) {
        if (!watch->hung)
            look_for_hang(watch, now_ns);
        if (watch->monitor)
            monitor_tick(watch->monitor);
        print_dots(watch);
        report_progress(watch, now_ns);
        watch->ticked_ns = now_ns;
    }
    if (watch_cut_short(watch))
        return;
    if (watch->state.failure)
        stop_load(watch);
    else if (stop_requested())
        watch_interrupt(watch);
}

bool watch_cut_short(const struct watch *watch)
{
    return watch->give_up_ns != TIME_NEVER;
}

bool watch_until(struct watch *watch, uint64_t until_ns)
{
    for (;;) {
        uint64_t now_ns = clock_now_ns();

        if (watch_cut_short(watch) || watch->state.end_ns <= min_u64(until_ns, now_ns))
            return false;
        if (now_ns >= until_ns)
            return true;
        watch_step(watch, min_u64(until_ns, watch->state.end_ns));
    }
}

bool watch_drain(struct watch *watch)
{
    do
        watch_step(watch, watch->state.drained || watch->hung ? 0 : TIME_NEVER);
    while (!watch->state.drained && !watch->hung);
    print_dots(watch);
    log_end_dots(watch->setting);
    return !watch->hung;
}
