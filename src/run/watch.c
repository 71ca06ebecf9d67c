#include "run/watch.h"

#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/notice.h"
#include "journal/writer.h"
#include "run/log.h"
#include "run/stop.h"

#define TICK_NS (100 * NS_PER_MS)
#define GRACE_NS (2 * NS_PER_S)
#define OVERRUN_NS (3 * NS_PER_S)

#define CANCEL_NS (300 * NS_PER_MS) /* what the workers get to cancel and drain after a hang */
#define PAUSE_NS (200 * NS_PER_MS)  /* oversleeping by more is no accident of scheduling */

static _Atomic int continued; /* any thread may take the signal */

static void on_continue(int number)
{
    (void)number;
    continued = 1;
}

/* How long this thread has waited for a CPU in all; 0 if the kernel does not count that. */
static uint64_t cpu_wait_ns(void)
{
    char *text = kernel_head("/proc/thread-self/schedstat");
    uint64_t fields[2] = { 0 };

    kernel_numbers(text, fields, 2);
    free(text);
    return fields[1];
}

void watch_start(struct watch *watch, const struct run_setting *setting, enum run_phase phase,
                 const struct engine_plan *plan, uint64_t io_timeout_ns)
{
    *watch = (struct watch){
        .setting = setting,
        .plan = plan,
        .io_timeout_ns = io_timeout_ns,
        .engine = engine_start(plan),
        .phase = phase,
        .give_up_ns = TIME_NEVER,
        .ticked_ns = clock_now_ns(),
        .awake_ns = clock_now_ns(),
        .cpu_wait_ns = cpu_wait_ns(),
        .paused_later_ns = TIME_NEVER,
    };
    continued = 0;
    sigaction(SIGCONT, &(struct sigaction){ .sa_handler = on_continue, .sa_flags = SA_RESTART },
              NULL);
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

/* Workers count their primary work, which may be scenarios, single requests or both. */
static const char *rate_unit(const struct engine_plan *plan)
{
    size_t with_scenarios = 0;

    for (size_t i = 0; i < plan->target_count; i++)
        with_scenarios +=
            plan->targets[i].workload && workload_has(plan->targets[i].workload, OPS_SCENARIO);
    if (with_scenarios == 0)
        return NULL;
    return with_scenarios == plan->target_count ? "scenarios/s" : "ops/s";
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
        .rate_unit = rate_unit(watch->plan),
    };

    if (watch->phase == PHASE_VERIFY) {
        const struct target_plan *first =
            &watch->plan->targets[watch->plan->workers[0].lanes[0].target];

        progress.path = first->path;
        progress.total_bytes = first->workload->range_bytes;
        progress.done_bytes = (uint64_t)((double)progress.total_bytes *
                                         (1 - first->workload->kind->share_left(first->workload)));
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
        error_note(&watch->hang, STATUS_FAILED, "hung: a worker is stuck in the kernel %s", rule);
        return;
    }
    error_note(&watch->hang, STATUS_FAILED, "%s: hung: %zu %s unfinished, the oldest for %.1f s %s",
               watch->plan->targets[outstanding->oldest_target].path, outstanding->count,
               outstanding->count == 1 ? "request is" : "requests are",
               (double)(clock_now_ns() - outstanding->oldest_ns) / 1e9, rule);
}

/* A run that goes on after errors also waits for the storage, as long as its own time lasts. */
static bool awaits_recovery(const struct watch *watch, size_t target, uint64_t now_ns)
{
    return watch->plan->targets[target].on_error == ON_ERROR_CONTINUE &&
           watch->state.stop_ns != TIME_NEVER && now_ns < watch->state.stop_ns;
}

static void look_for_hang(struct watch *watch, uint64_t now_ns)
{
    struct engine_outstanding outstanding = engine_outstanding(watch->engine);
    bool too_old = watch->io_timeout_ns > 0 &&
                   add_capped(outstanding.oldest_ns, watch->io_timeout_ns) < now_ns &&
                   !awaits_recovery(watch, outstanding.oldest_target, now_ns);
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

/* No request is overdue then, but a scenario may be of any length. */
static void explain_overrun(struct watch *watch, uint64_t now_ns)
{
    if (!watch->state.drained && !watch_cut_short(watch) && rate_unit(watch->plan) &&
        now_ns > add_capped(watch->state.stop_ns, OVERRUN_NS))
        notice_warning("the time is up, but the run waits for the scenarios that were under way. "
                       "Make them shorter, or use Passes; Ctrl+C stops them");
}

/* A stop signal tells of itself with SIGCONT. A frozen cgroup, a debugger or a suspended virtual
 * machine shows only as a sleep that ended late although a CPU was free. */
static bool was_paused(struct watch *watch, uint64_t overslept_ns)
{
    bool by_signal = continued && !stop_signal(); /* SIGCONT often comes along with SIGTERM */
    uint64_t before_ns = watch->cpu_wait_ns;

    if (continued)
        continued = 0;
    watch->cpu_wait_ns = cpu_wait_ns();
    return by_signal || overslept_ns > PAUSE_NS + counter_change(before_ns, watch->cpu_wait_ns);
}

static void note_pause(struct watch *watch, uint64_t from_ns, uint64_t to_ns)
{
    /* A paced load catches up afterwards, so a pause late in the warm-up reaches into the window.
     */
    if (add_capped(to_ns, to_ns - from_ns) < watch->state.start_ns)
        return;
    if (from_ns < watch->state.end_ns) {
        watch->paused_ns += to_ns - from_ns;
    } else if (watch->paused_later_ns == TIME_NEVER) {
        watch->paused_later_ns = from_ns;
        watch->later_pause_ns = to_ns - from_ns;
    }
}

uint64_t watch_paused_ns(const struct watch *watch, uint64_t longest_late_ns)
{
    bool prolonged =
        longest_late_ns >= watch->later_pause_ns - min_u64(watch->later_pause_ns, TICK_NS) &&
        watch->paused_later_ns < add_capped(watch->state.end_ns, longest_late_ns);

    return watch->paused_ns + (prolonged ? watch->later_pause_ns : 0);
}

/* Writes that the journal does not record would be tested by no cut. */
static void look_at_journal(struct watch *watch)
{
    struct error err;

    if (!watch_cut_short(watch) && !journal_keeps_up(watch->setting->journal, &err))
        engine_fail(watch->engine, &err);
}

void watch_step(struct watch *watch, uint64_t until_ns)
{
    uint64_t due_ns =
        watch->snapshots ? snapshots_due_ns(watch->snapshots, &watch->state) : TIME_NEVER;
    uint64_t wake_ns = min_u64(min_u64(until_ns, due_ns), watch->ticked_ns + TICK_NS);
    uint64_t expected_ns = max_u64(wake_ns, clock_now_ns());

    watch->state = engine_wait(watch->engine, wake_ns);

    uint64_t now_ns = clock_now_ns();

    if (was_paused(watch, now_ns - min_u64(expected_ns, now_ns)))
        note_pause(watch, watch->awake_ns, clock_now_ns());
    watch->awake_ns = now_ns;
    if (now_ns >= watch->ticked_ns + TICK_NS) {
        if (watch_cut_short(watch) && !watch->state.drained)
            engine_wake_to_cancel(watch->engine);
        if (!watch->hung)
            look_for_hang(watch, now_ns);
        look_at_journal(watch);
        explain_overrun(watch, now_ns);
        if (watch->monitor)
            monitor_tick(watch->monitor);
        print_dots(watch);
        report_progress(watch, now_ns);
        watch->ticked_ns = now_ns;
    }
    if (watch->snapshots)
        snapshots_serve(watch->snapshots, &watch->state);
    if (watch_cut_short(watch))
        return;
    /* Only a signal stops a read-back: any other stop ends with status 0, which vouches for the
     * data. */
    if (watch->state.failure)
        stop_load(watch);
    else if (stop_requested() && (stop_signal() || watch->phase != PHASE_VERIFY))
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
    for (uint64_t until_ns = clock_now_ns() + CANCEL_NS;
         !watch->state.drained && clock_now_ns() < until_ns;)
        watch_step(watch, until_ns);
    print_dots(watch);
    log_end_dots(watch->setting);
    return !watch->hung;
}
