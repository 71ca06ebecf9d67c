#include "run/phases.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "host/event.h"
#include "run/log.h"
#include "stats/steady.h"

#define STUCK_NS (100 * NS_PER_MS)
#define EVENT_POLL_NS (2 * NS_PER_MS)
#define SETTLE_NS (50 * NS_PER_MS)

/* The machine's and the workers' counters, around the window. */
struct readings {
    struct monitor *monitor;
    struct power_sampler *power;
    uint64_t opened_ns;
    uint64_t closed_ns;
    uint64_t *busy_ns;          /* of each worker: at the opening, and then since it */
    struct thread_usage *usage; /* the same */
};

/* Held until the process ends: all time spans share them, and others may look later. Any may be
 * NULL. */
static struct event *started, *finished, *awaited;

static bool hold_event(struct event **event, const char *name, struct error *err)
{
    return !name || *event || (*event = event_create(name, err));
}

bool phases_hold_events(const struct run_events *names, struct error *err)
{
    return hold_event(&started, names->started, err) &&
           hold_event(&finished, names->finished, err) &&
           hold_event(&awaited, names->wait_for, err);
}

bool phases_agree(const struct run_setting *setting, bool ready, uint64_t *sum)
{
    uint64_t unused = 0;

    if (!setting->hooks.barrier)
        return ready;
    return setting->hooks.barrier(setting->hooks.context, ready, sum ? sum : &unused) && ready;
}

static bool go_on_together(struct watch *watch, uint64_t *sum)
{
    if (!phases_agree(watch->setting, !watch_cut_short(watch), sum) && !watch_cut_short(watch))
        watch_interrupt(watch);
    return !watch_cut_short(watch);
}

/* A time far enough ahead for every worker to have heard of it. */
static uint64_t shortly(const struct watch *watch)
{
    return clock_now_ns() + (500 + 20 * watch->plan->worker_count) * NS_PER_US;
}

static void begin_phase(struct watch *watch, enum run_phase phase, const char *name)
{
    watch->phase = phase;
    log_line(watch->setting, "%s", name);
}

static void await_event(struct watch *watch)
{
    if (awaited)
        log_line(watch->setting, "waiting for the event %s", watch->setting->events.wait_for);
    while (awaited && !event_is_set(awaited) && !watch_cut_short(watch))
        watch_step(watch, clock_now_ns() + EVENT_POLL_NS);
}

/* Goes on warming up, in rounds, until the rate has settled on all hosts together. */
static bool await_steady_state(struct watch *watch, uint64_t round_ns, struct outcome *outcome)
{
    double rates[STEADY_MOST_ROUNDS];
    uint64_t began_ns = clock_now_ns();
    uint64_t completed = watch_counts(watch).completed;

    for (uint32_t rounds = 1; rounds <= STEADY_MOST_ROUNDS; rounds++) {
        watch_until(watch, add_capped(began_ns, round_ns));

        uint64_t now_ns = clock_now_ns();
        uint64_t count = watch_counts(watch).completed - completed;
        uint64_t milli_iops =
            multiply_divide(count, 1000 * NS_PER_S, max_u64(now_ns - began_ns, 1));
        completed += count;
        began_ns = now_ns;
        if (!go_on_together(watch, &milli_iops))
            return false;
        rates[rounds - 1] = (double)milli_iops / 1000;
        log_line(watch->setting, "steady-state round %u: %.0f IOPS", rounds, rates[rounds - 1]);
        outcome->steady_rounds = rounds;
        if (rounds >= STEADY_WINDOW_ROUNDS &&
            steady_reached(rates + rounds - STEADY_WINDOW_ROUNDS)) {
            outcome->steady = STEADY_REACHED;
            return true;
        }
    }
    outcome->steady = STEADY_NOT_REACHED;
    notice_warning("no steady state after %d rounds; measuring anyway", STEADY_MOST_ROUNDS);
    return true;
}

static void open_readings(struct watch *watch, struct readings *readings)
{
    begin_phase(watch, PHASE_MEASURE, "measuring");
    event_set(started);
    monitor_begin(readings->monitor);
    watch->monitor = readings->monitor;
    readings->opened_ns = clock_now_ns();
    for (size_t i = 0; i < watch->plan->worker_count; i++)
        readings->busy_ns[i] = engine_busy_ns(watch->engine, i);
}

/* This takes long with many threads, so it must not come between the machine's counters and the
 * opening of the window. */
static void read_usage(const struct watch *watch, struct readings *readings)
{
    for (size_t i = 0; i < watch->plan->worker_count; i++)
        readings->usage[i] = engine_usage(watch->engine, i);
}

static void close_readings(struct watch *watch, struct readings *readings, struct outcome *outcome)
{
    readings->closed_ns = clock_now_ns();
    power_end_window(readings->power, readings->closed_ns);
    for (size_t i = 0; i < watch->plan->worker_count; i++)
        readings->busy_ns[i] =
            max_u64(engine_busy_ns(watch->engine, i), readings->busy_ns[i]) - readings->busy_ns[i];
    watch->monitor = NULL;
    outcome->evidence = monitor_end(readings->monitor);
    for (size_t i = 0; i < watch->plan->worker_count; i++)
        readings->usage[i] =
            thread_usage_change(readings->usage[i], engine_usage(watch->engine, i));
}

static bool flushes_at_end(const struct engine_plan *plan)
{
    for (size_t i = 0; i < plan->target_count; i++)
        if (plan->targets[i].workload->upkeep.flushes_at_end)
            return true;
    return false;
}

static void set_window(struct watch *watch, const struct span_spec *span,
                       const struct run_times *times, struct readings *readings, uint64_t start_ns)
{
    engine_set_window(watch->engine, start_ns, times->duration_ns, span->cooldown_ns);
    watch->state = engine_wait(watch->engine, 0);
    power_set_window(readings->power, start_ns,
                     flushes_at_end(watch->plan) ? TIME_NEVER
                                                 : add_capped(start_ns, times->duration_ns));
}

/* Starts the load, and returns when the window opens; false if it never does. */
static bool warm_up(struct watch *watch, const struct span_spec *span,
                    const struct run_times *times, struct readings *readings,
                    struct outcome *outcome)
{
    uint64_t warmup_ns = span->warmup_ns + times->lead_ns;
    bool measure_at_once = warmup_ns == 0 && span->steady_round_ns == 0;

    if (measure_at_once) {
        read_usage(watch, readings);
        open_readings(watch, readings);
    } else {
        begin_phase(watch, PHASE_WARMUP, "warming up");
    }

    uint64_t origin_ns = shortly(watch);
    uint64_t start_ns = add_capped(origin_ns, warmup_ns);
    if (span->steady_round_ns == 0)
        set_window(watch, span, times, readings, start_ns);
    engine_release(watch->engine, origin_ns);
    watch->snapshots->origin_ns = origin_ns;
    if (measure_at_once)
        return true;

    bool warm = watch_until(watch, start_ns);
    if (span->steady_round_ns > 0)
        warm = await_steady_state(watch, span->steady_round_ns, outcome);
    /* The workers keep to the window by themselves, even while this thread is held up. */
    if (!warm && watch->state.end_ns <= watch->state.start_ns)
        return false;
    open_readings(watch, readings);
    if (span->steady_round_ns > 0)
        set_window(watch, span, times, readings, shortly(watch));
    read_usage(watch, readings);
    return true;
}

static void measure(struct watch *watch, struct readings *readings, struct outcome *outcome)
{
    outcome->start_wall_ns = clock_read_ns(CLOCK_REALTIME) - clock_now_ns() + watch->state.start_ns;
    watch->snapshots->usage = readings->usage;
    if (clock_now_ns() >= watch->state.start_ns)
        snapshots_end_stage(watch->snapshots, STAGE_WARMUP);
    watch_until(watch, TIME_NEVER);
    /* The machine's counters must cover those flushes, as the window will. */
    while (flushes_at_end(watch->plan) && !watch->state.drained && !watch->hung)
        watch_step(watch, TIME_NEVER);
    close_readings(watch, readings, outcome);
    watch->snapshots->usage = NULL;
    event_set(finished);

    bool cools_down = watch->state.stop_ns > watch->state.end_ns;

    if (cools_down)
        begin_phase(watch, PHASE_COOLDOWN, "cooling down");
    /* What the workers collected just before the end is counted a moment later. Without a cool-down
     * the last snapshot follows at once, unless requests are stuck. */
    for (uint64_t until_ns = add_capped(watch->state.end_ns, cools_down ? SETTLE_NS : STUCK_NS);
         snapshots_follow_stages(&watch->setting->hooks) && !watch->state.drained &&
         clock_now_ns() < until_ns;)
        watch_step(watch, until_ns);
    if (cools_down || !watch->state.drained)
        snapshots_end_stage(watch->snapshots, STAGE_MEASURE);
}

static uint64_t longest_late_ns(const struct outcome *outcome)
{
    uint64_t longest_ns = 0;

    for (size_t i = 0; i < outcome->target_count; i++)
        longest_ns = max_u64(longest_ns, outcome_outstanding(&outcome->targets[i]).max_ns);
    return longest_ns;
}

bool phases_run(struct watch *watch, const struct span_spec *span, const struct run_times *times,
                struct monitor *monitor, struct power_sampler *power, struct outcome *outcome)
{
    struct readings readings = { .monitor = monitor,
                                 .power = power,
                                 .busy_ns =
                                     memory_zeroed(watch->plan->worker_count, sizeof(uint64_t)) };

    struct snapshots snapshots = { &watch->setting->hooks, span, watch->engine, outcome,
                                   .origin_ns = TIME_NEVER };

    watch->snapshots = &snapshots;
    readings.usage = memory_zeroed(watch->plan->worker_count, sizeof *readings.usage);
    await_event(watch);
    if (times->idle_ns > 0) {
        log_line(watch->setting, "waiting for the StartDelay");
        watch_until(watch, clock_now_ns() + times->idle_ns);
    }
    if (go_on_together(watch, NULL) && warm_up(watch, span, times, &readings, outcome))
        measure(watch, &readings, outcome);

    bool drained = watch_drain(watch);
    engine_collect(watch->engine, outcome);
    outcome->paused_ns = watch_paused_ns(watch, longest_late_ns(outcome));
    for (size_t i = 0; i < outcome->thread_count && readings.closed_ns > readings.opened_ns; i++) {
        outcome->threads[i].usage = readings.usage[i];
        outcome->threads[i].busy_share = fmin(
            1, (double)readings.busy_ns[i] / (double)(readings.closed_ns - readings.opened_ns));
    }
    snapshots_end_load(&snapshots);
    watch->snapshots = NULL;
    if (!span->measure_latency)
        outcome_drop_histograms(outcome);
    free(readings.busy_ns);
    free(readings.usage);
    return drained;
}
