#include "engine/engine.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/thread.h"
#include "engine/collect.h"
#include "engine/glance.h"
#include "engine/loop.h"
#include "engine/outage.h"
#include "engine/setup.h"
#include "engine/shared_pacer.h"
#include "engine/window.h"

enum { STACK_BYTES = 256 * 1024 };

struct engine {
    const struct engine_plan *plan;
    struct worker *workers;
    size_t started;
    uint32_t wakeups_seen;
    uint64_t *shown_until_ns; /* of each target: the end of what glances have called measured */
    void *workers_memory, *targets_memory;
    struct control control;
};

/* Returns the origin, or TIME_NEVER if the run was stopped first. */
static uint64_t await_origin(struct control *control)
{
    for (;;) {
        uint32_t seen = wakeup_read(&control->workers_wakeup);
        uint64_t origin_ns = atomic_load(&control->origin_ns);

        if (origin_ns != TIME_NEVER || atomic_load(&control->abandon))
            return origin_ns;
        wakeup_sleep_until(&control->workers_wakeup, seen, TIME_NEVER);
    }
}

/* The main thread reads a worker's memory and CPU clock, so the worker stays until it has. */
static void await_dismissal(struct control *control)
{
    for (;;) {
        uint32_t seen = wakeup_read(&control->workers_wakeup);

        if (atomic_load(&control->dismissed))
            return;
        wakeup_sleep_until(&control->workers_wakeup, seen, TIME_NEVER);
    }
}

static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    struct control *control = worker->control;
    bool set_up = worker_set_up(worker);

    worker->thread_id = gettid();
    atomic_store(&worker->set_up, set_up);
    control_arrive(control, &control->ready_workers);

    uint64_t origin_ns = await_origin(control);
    if (set_up && origin_ns != TIME_NEVER)
        worker_run(worker, origin_ns);
    control_arrive(control, &control->drained_workers);
    await_dismissal(control);
    worker_tear_down(worker);
    return NULL;
}

/* Its only effect is to end a worker's wait for completions. */
enum { WAKE_SIGNAL = SIGURG };

static void on_wake(int number)
{
    (void)number;
}

static int start_threads(struct engine *engine)
{
    static const int own_signals[] = { SIGBUS,  SIGSEGV, SIGFPE,      SIGILL,
                                       SIGABRT, SIGSYS,  WAKE_SIGNAL, 0 };
    int failure = 0;

    while (failure == 0 && engine->started < engine->plan->worker_count) {
        struct worker *worker = &engine->workers[engine->started];

        worker->engine_plan = engine->plan;
        worker->plan = &engine->plan->workers[engine->started];
        worker->control = &engine->control;
        failure = thread_start(&worker->thread, worker_main, worker, STACK_BYTES, own_signals);
        engine->started += failure == 0;
    }

    return failure;
}

/* Zeroed items on cache lines of their own. Free *memory. */
static void *separate_items(void **memory, size_t count, size_t item_bytes)
{
    *memory = memory_zeroed(count + 1, item_bytes);
    return (char *)*memory + -(uintptr_t)*memory % (item_bytes & -item_bytes);
}

struct engine *engine_start(const struct engine_plan *plan)
{
    struct engine *engine = memory_zeroed(1, sizeof *engine);
    struct control *control = &engine->control;

    engine->plan = plan;
    engine->workers =
        separate_items(&engine->workers_memory, plan->worker_count, sizeof *engine->workers);
    control->targets =
        separate_items(&engine->targets_memory, plan->target_count, sizeof *control->targets);
    control->worker_count = plan->worker_count;
    engine->shown_until_ns = memory_zeroed(plan->target_count, sizeof *engine->shown_until_ns);
    control->origin_ns = control->start_ns = control->end_ns = control->stop_ns = TIME_NEVER;
    for (size_t i = 0; i < plan->target_count; i++) {
        control->unfinished_targets +=
            plan->targets[i].workload && plan->targets[i].workload->finite;
        control->targets[i].pacer = shared_pacer_new(&plan->targets[i]);
        control->targets[i].outages = outage_watch_new(&plan->targets[i]);
    }
    if (control->unfinished_targets == 0)
        control->unfinished_targets = SIZE_MAX;
    backend_mapped_catch_faults();
    sigaction(WAKE_SIGNAL, &(struct sigaction){ .sa_handler = on_wake, .sa_flags = SA_RESTART },
              NULL);

    int failure = start_threads(engine);
    if (failure != 0) {
        struct error err;

        error_note_system(
            &err, failure,
            "cannot start thread %zu of %zu (see ulimit -u and -v, and the cgroup's pids.max)",
            engine->started + 1, plan->worker_count);
        control_fail(control, &err, false, clock_now_ns());
    }
    for (size_t i = engine->started; i < plan->worker_count; i++) {
        control_arrive(control, &control->ready_workers);
        control_arrive(control, &control->drained_workers);
    }
    return engine;
}

void engine_release(struct engine *engine, uint64_t origin_ns)
{
    atomic_store(&engine->control.origin_ns, origin_ns);
    wakeup_all(&engine->control.workers_wakeup);
}

void engine_set_window(struct engine *engine, uint64_t start_ns, uint64_t duration_ns,
                       uint64_t cooldown_ns)
{
    uint64_t end_ns = add_capped(start_ns, duration_ns);

    atomic_store(&engine->control.cooldown_ns, cooldown_ns);
    atomic_store(&engine->control.start_ns, start_ns);
    control_shorten(&engine->control, end_ns, add_capped(end_ns, cooldown_ns));
}

void engine_stop(struct engine *engine)
{
    uint64_t now_ns = clock_now_ns();

    atomic_store(&engine->control.abandon, true);
    control_shorten(&engine->control, now_ns, now_ns);
}

void engine_fail(struct engine *engine, const struct error *error)
{
    control_fail(&engine->control, error, false, clock_now_ns());
}

void engine_wake_to_cancel(struct engine *engine)
{
    for (const struct worker *worker = engine->workers; worker < engine->workers + engine->started;
         worker++)
        if (atomic_load(&worker->set_up) && worker->queue && worker->backend->cancel)
            pthread_kill(worker->thread, WAKE_SIGNAL);
}

struct engine_state engine_wait(struct engine *engine, uint64_t until_ns)
{
    struct control *control = &engine->control;

    if (until_ns > 0)
        wakeup_sleep_until(&control->main_wakeup, engine->wakeups_seen, until_ns);
    engine->wakeups_seen = wakeup_read(&control->main_wakeup);

    /* In this order, so that a failure is seen no later than what it caused. */
    struct engine_state state = { 0 };
    state.ready = atomic_load(&control->ready_workers) == control->worker_count;
    state.drained = atomic_load(&control->drained_workers) == control->worker_count;
    state.stop_ns = atomic_load(&control->stop_ns);
    state.end_ns = atomic_load(&control->end_ns);
    state.start_ns = atomic_load(&control->start_ns);
    state.finished = atomic_load(&control->unfinished_targets) == 0;
    if (atomic_load(&control->failed)) {
        state.failure = &control->error;
        state.backend_refused = control->backend_refused;
    }
    return state;
}

struct engine_counts engine_counts(const struct engine *engine, size_t worker)
{
    return (struct engine_counts){ atomic_load(&engine->workers[worker].completed),
                                   atomic_load(&engine->workers[worker].latency_ns) };
}

struct engine_outstanding engine_outstanding(const struct engine *engine)
{
    struct engine_outstanding outstanding = { .oldest_ns = TIME_NEVER };

    for (size_t w = 0; w < engine->started; w++) {
        const struct worker *worker = &engine->workers[w];
        uint32_t slot_count = atomic_load(&worker->set_up) ? worker->slot_count : 0;

        for (uint32_t i = 0; i < slot_count; i++) {
            const struct slot *slot = &worker->slots[i];
            uint64_t submitted_ns = atomic_load(&slot->submitted_ns);

            outstanding.count += submitted_ns != 0;
            if (submitted_ns != 0 && submitted_ns < outstanding.oldest_ns) {
                outstanding.oldest_ns = submitted_ns;
                outstanding.oldest_target =
                    worker->plan->lanes[atomic_load(&slot->lane_number)].target;
            }
        }
    }
    return outstanding;
}

uint64_t engine_busy_ns(const struct engine *engine, size_t worker)
{
    clockid_t clock;

    if (worker >= engine->started ||
        pthread_getcpuclockid(engine->workers[worker].thread, &clock) != 0)
        return 0;

    uint64_t spun_ns = atomic_load(&engine->workers[worker].spun_ns);
    uint64_t used_ns = clock_read_ns(clock);
    return used_ns - min_u64(spun_ns, used_ns);
}

struct thread_usage engine_usage(const struct engine *engine, size_t worker)
{
    if (worker >= engine->started || !atomic_load(&engine->workers[worker].set_up))
        return (struct thread_usage){ 0 };
    return thread_usage_read(engine->workers[worker].thread, engine->workers[worker].thread_id);
}

bool engine_missed_large_pages(const struct engine *engine)
{
    for (size_t i = 0; i < engine->started; i++)
        if (engine->workers[i].large_pages_missed)
            return true;
    return false;
}

static void list_threads(const struct engine *engine, struct outcome *outcome)
{
    outcome->thread_count = engine->started;
    outcome->threads = memory_zeroed(engine->started, sizeof *outcome->threads);
    for (size_t i = 0; i < engine->started; i++) {
        const struct worker_plan *plan = &engine->plan->workers[i];
        struct outcome_thread *thread = &outcome->threads[i];

        thread->cpu = plan->cpu;
        thread->row_count = plan->lane_count;
        thread->rows = memory_zeroed(plan->lane_count, sizeof *thread->rows);
        for (uint32_t k = 0; k < plan->lane_count; k++)
            thread->rows[k].target = plan->lanes[k].target;
    }
}

/* A worker that ends a run or a target reads the clock first, and makes the end known a moment
 * later. What a glance has shown in between stays measured, as if the clock had been read then. */
static void keep_time_shown(struct engine *engine)
{
    struct control *control = &engine->control;

    if (control->end_ns <= control->start_ns)
        return;
    for (size_t i = 0; i < engine->plan->target_count; i++) {
        struct target_progress *progress = &control->targets[i];

        if (control->end_ns < engine->shown_until_ns[i])
            control->end_ns = engine->shown_until_ns[i];
        if (progress->finished_ns > 0 && progress->finished_ns < engine->shown_until_ns[i])
            progress->finished_ns = engine->shown_until_ns[i];
    }
}

void engine_collect(struct engine *engine, struct outcome *outcome)
{
    keep_time_shown(engine);

    uint64_t start_ns = atomic_load(&engine->control.start_ns);
    uint64_t end_ns = atomic_load(&engine->control.end_ns);

    outcome->window_ns = end_ns > start_ns ? end_ns - start_ns : 0;
    list_threads(engine, outcome);
    for (size_t i = 0; i < engine->started; i++)
        worker_collect(&engine->workers[i], outcome, &outcome->threads[i]);
    for (size_t i = 0; i < engine->started; i++)
        worker_collect_flushes(&engine->workers[i], outcome);
    for (size_t i = 0; i < outcome->target_count && outcome->window_ns > 0; i++)
        outage_collect(&engine->control, i, outcome);
}

static void note_time_shown(struct engine *engine, size_t target, uint64_t active_ns)
{
    struct window window = target_window(&engine->control, &engine->plan->targets[target]);

    if (active_ns > 0)
        engine->shown_until_ns[target] =
            max_u64(engine->shown_until_ns[target], window.start_ns + active_ns);
}

void engine_glance(struct engine *engine, enum stage stage, bool in_detail, struct outcome *outcome)
{
    if (in_detail)
        list_threads(engine, outcome);
    for (size_t i = 0; i < engine->started; i++)
        worker_glance(&engine->workers[i], stage, outcome, in_detail ? &outcome->threads[i] : NULL);

    const uint64_t bounds_ns[] = { atomic_load(&engine->control.origin_ns),
                                   atomic_load(&engine->control.start_ns),
                                   atomic_load(&engine->control.end_ns), TIME_NEVER };

    outcome->window_ns =
        counter_change(bounds_ns[stage], min_u64(clock_now_ns(), bounds_ns[stage + 1]));
    for (size_t i = 0; outcome->window_ns > 0 && i < outcome->target_count; i++) {
        const struct io_stats *stats = &outcome->targets[i].stats;

        if (stage == STAGE_MEASURE) {
            outage_glance(&engine->control, i, outcome);
            note_time_shown(engine, i, outcome->targets[i].active_ns);
        }
        outcome->targets[i].depth =
            io_stats_tally(stats, OPS_REQUEST, TIMING_SERVICE).sum_ns / (double)outcome->window_ns;
    }
}

void engine_free(struct engine *engine)
{
    atomic_store(&engine->control.dismissed, true);
    wakeup_all(&engine->control.workers_wakeup);
    for (size_t i = 0; i < engine->started; i++)
        pthread_join(engine->workers[i].thread, NULL);
    for (size_t i = 0; i < engine->plan->target_count; i++) {
        shared_pacer_free(engine->control.targets[i].pacer);
        outage_watch_free(engine->control.targets[i].outages);
    }
    free(engine->shown_until_ns);
    free(engine->workers_memory);
    free(engine->targets_memory);
    free(engine);
}
