#include "run/run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "host/power.h"
#include "journal/writer.h"
#include "metric/metric.h"
#include "plan/backends.h"
#include "plan/ledgers.h"
#include "plan/read_back.h"
#include "plan/reopener.h"
#include "plan/target_set.h"
#include "run/flush.h"
#include "run/log.h"
#include "run/phases.h"
#include "run/stop.h"
#include "workload/files/set.h"

/* On the heap, because workers that are stuck in the kernel go on pointing into it. */
struct run {
    const struct run_setting *setting;
    struct run_setting after_load; /* which may take hours, so those who ask are still served */
    struct outcome *outcome;
    struct plan_request request;
    struct target_file *files;
    char **paths; /* copies: a worker may wake and name its target after the batch has ended */
    struct plan plan;
    struct plan read_back;
    struct reopener *reopener;
    struct watch watch;
    bool stuck;
};

bool run_report_preparation(void *context, const struct work_progress *work)
{
    return run_hooks_report(context, PHASE_PREPARE, work);
}

static bool pass_barrier(void *context, bool ready, uint64_t *sum)
{
    const struct run_hooks *hooks = context;

    return hooks->barrier(hooks->context, ready, sum);
}

static void end_with(struct outcome *outcome, const struct error *err)
{
    outcome->end = err->status == STATUS_SIGNAL ? END_INTERRUPTED : END_FAILED;
    if (outcome->end == END_FAILED)
        outcome->error = *err;
}

static bool prepare(struct run *run)
{
    const struct run_setting *setting = run->setting;
    struct run_hooks hooks = setting->hooks;
    struct prepare_progress progress = { run_report_preparation, &hooks,
                                         hooks.barrier ? pass_barrier : NULL };
    struct error err = { .status = STATUS_SIGNAL };

    log_line(setting, "time span %s: preparing the targets", run->request.span->name);

    bool ready = !stop_requested() && phases_hold_events(&setting->events, &err) &&
                 target_set_prepare(setting->target_set, run->request.span, &progress, &err);
    if (phases_agree(setting, ready, NULL))
        return true;
    if (ready)
        err.status = STATUS_SIGNAL;
    end_with(run->outcome, &err);
    return false;
}

static void start_workers(struct run *run, const struct plan *plan, enum run_phase phase)
{
    struct watch *watch = &run->watch;

    watch_start(watch, phase == PHASE_VERIFY ? &run->after_load : run->setting, phase,
                &plan->engine, run->request.span->io_timeout_ns);
    while (!watch->state.ready && !watch->hung)
        watch_step(watch, TIME_NEVER);
    watch_step(watch, 0);
}

/* All workers of a run use the same back end, so a refusal of one starts them all again. */
static void start_with_fallback(struct run *run)
{
    struct watch *watch = &run->watch;

    for (;;) {
        start_workers(run, &run->plan, PHASE_WAIT);
        if (!watch->state.backend_refused || !watch_drain(watch) ||
            !backends_fall_back(&run->plan.engine, &run->plan.fallback, run->request.span,
                                watch->state.failure->text))
            break;
        engine_free(watch->engine);
    }
    if (watch->state.ready && engine_missed_large_pages(watch->engine))
        notice_warning("no large pages are reserved (see vm.nr_hugepages); asking for transparent "
                       "huge pages instead");
    log_line(run->setting, "threads ready: %zu", run->plan.engine.worker_count);
}

/* Free its parts. */
static struct storage_query query_of(const struct target_file *file, size_t set_count)
{
    struct storage_query *parts = memory_zeroed(set_count, sizeof *parts);

    for (size_t i = 0; i < set_count; i++)
        parts[i] = (struct storage_query){ file->sets[i].path, .fd = file->sets[i].leaf_fds
                                                                         ? file->sets[i].leaf_fds[0]
                                                                         : file->fd };
    return (struct storage_query){ file->path, file->fd, parts, set_count };
}

static struct monitor *open_monitor(const struct run *run)
{
    const struct etw_spec *etw = &run->setting->profile->etw;
    size_t count = run->request.span->target_count;
    struct storage_query *targets = memory_zeroed(count, sizeof *targets);
    struct file_range *ranges = memory_zeroed(count, sizeof *ranges);

    for (size_t i = 0; i < count; i++) {
        const struct pattern *pattern = &run->plan.resources[i].block.pattern;

        targets[i] = query_of(&run->files[i], run->request.span->targets[i].files.set_count);
        ranges[i] = (struct file_range){ pattern->base_offset, pattern->length_bytes };
    }

    struct monitor_request request = {
        .topology = run->setting->topology,
        .targets = targets,
        .target_count = count,
        .ranges = ranges,
        .etw = etw->on,
        .etw_classes = (etw->process ? ETW_PROCESS : 0U) | (etw->thread ? ETW_THREAD : 0U) |
                       (etw->image_load ? ETW_IMAGE_LOAD : 0U) | (etw->disk_io ? ETW_DISK_IO : 0U) |
                       (etw->page_faults ? ETW_PAGE_FAULTS : 0U) |
                       (etw->hard_faults ? ETW_HARD_FAULTS : 0U) |
                       (etw->network ? ETW_NETWORK : 0U) | (etw->registry ? ETW_REGISTRY : 0U),
    };
    struct monitor *monitor = monitor_open(&request);
    for (size_t i = 0; i < count; i++)
        free((void *)targets[i].parts);
    free(targets);
    free(ranges);
    return monitor;
}

/* Of a target and those that share its queue. Their own Passes may have ended, or with EndWith
 * another target's. */
static bool ended_unmeasured(const struct span_spec *span, const struct outcome *outcome,
                             size_t index)
{
    do {
        const struct outcome_target *target = &outcome->targets[index];

        if (outcome_requests(target) > 0 ||
            (target->active_ns > 0 && (target->passes_ns == 0 || target->passes_left > 0)))
            return false;
    } while ((index = span->targets[index].threads.next_sharer));
    return true;
}

/* Returns whether no target ended before it was measured. If one did, the outcome says so. */
static bool check_measured(const struct run *run)
{
    const struct span_spec *span = run->request.span;
    struct outcome *outcome = run->outcome;

    for (size_t i = 0; i < span->target_count; i++)
        if (span->targets[i].times.ramp_ns > 0 && !span->targets[i].threads.is_guest &&
            ended_unmeasured(span, outcome, i))
            return error_set(&outcome->error,
                             "%s ended within its RampTime (a job's ramp_time), so nothing of it "
                             "was measured; shorten that time, or give it more to do",
                             span->targets[i].name);
    if (outcome->window_ns > 0 || !run->watch.state.finished)
        return true;
    return error_set(&outcome->error,
                     "the %s ended during the warm-up, so nothing was measured; set Warmup to 0",
                     span_replays(span) ? "trace" : "Passes");
}

/* Says how the engine's work ended, and lets its workers go if they can. */
static void conclude(struct run *run, bool drained)
{
    const struct watch *watch = &run->watch;
    struct outcome *outcome = run->outcome;

    if (watch->state.failure) {
        end_with(outcome, watch->state.failure);
    } else if (watch->hung) {
        outcome->end = END_HUNG;
        outcome->error = watch->hang;
    } else if (watch->interrupted) {
        outcome->end = END_INTERRUPTED;
    } else if (watch->phase != PHASE_VERIFY && !check_measured(run)) {
        outcome->end = END_FAILED;
    }
    run->stuck = !drained;
    if (drained)
        engine_free(watch->engine);
}

/* Returns whether the flush was complete. */
static bool note_flush(struct run *run, enum run_end end)
{
    if (end != END_COMPLETE)
        run->outcome->end = end;
    run->stuck = end == END_HUNG;
    return end == END_COMPLETE;
}

static void read_back(struct run *run)
{
    struct outcome *outcome = run->outcome;
    struct watch *watch = &run->watch;
    struct outcome reading = { .target_count = outcome->target_count };

    log_line(run->setting, "reading back what was written");
    for (size_t i = 0; i < outcome->target_count; i++)
        if (run->read_back.read_backs[i].ledger &&
            !note_flush(run, flush_and_uncache(&run->after_load, run->request.span->io_timeout_ns,
                                               &run->files[i], &outcome->error)))
            return;
    start_workers(run, &run->read_back, PHASE_VERIFY);
    engine_set_window(watch->engine, clock_now_ns(), TIME_NEVER, 0);
    engine_release(watch->engine, clock_now_ns());

    bool drained = watch_drain(watch);
    reading.targets = memory_zeroed(reading.target_count, sizeof *reading.targets);
    engine_collect(watch->engine, &reading);
    for (size_t i = 0; i < reading.target_count; i++) {
        uint64_t errors = io_stats_errors(&reading.targets[i].stats);

        outcome->targets[i].verified_bytes += reading.targets[i].verified_bytes;
        if (errors > 0)
            io_stats_op(&outcome->targets[i].stats, &operations[OP_READ])->errors += errors;
    }
    outcome_free(&reading);
    conclude(run, drained);
    /* A later run would otherwise verify this copy, and not what the storage still holds. */
    for (size_t i = 0; drained && i < outcome->target_count; i++)
        if (run->read_back.read_backs[i].ledger)
            posix_fadvise(run->files[i].fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* Whether the run can still end with status 0: a stop by -yp or by another host is no failure. */
static bool may_pass(const struct outcome *outcome)
{
    return outcome->end == END_COMPLETE || (outcome->end == END_INTERRUPTED && !stop_signal());
}

static void pass_later_progress(void *context, const struct run_progress *progress)
{
    const struct run *run = context;
    const struct run_hooks *hooks = &run->setting->hooks;

    if (hooks->progress)
        hooks->progress(hooks->context, progress);
    snapshots_serve_ended(hooks->observers, run->request.span, run->outcome);
}

/* Asks the storage for what the run has written. False if that was not seen through. */
static bool check_writes(struct run *run)
{
    run->after_load = *run->setting;
    run->after_load.hooks = (struct run_hooks){ .context = run, .progress = pass_later_progress };
    if (may_pass(run->outcome))
        note_flush(run, flush_targets(&run->after_load, run->request.span, run->files,
                                      &run->outcome->error));
    if (!may_pass(run->outcome))
        return false;
    if (plan_read_back(&run->read_back, &run->plan))
        read_back(run);
    return may_pass(run->outcome);
}

static void warn_of_oddities(const struct span_spec *span, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct outcome_target *target = &outcome->targets[i];

        if (target->first_error && span->continues_on_error)
            notice_warning("the run went on after %s; the first: %s",
                           io_stats_errors(&target->stats) > 1 ? "errors" : "an error",
                           target->first_error);
        if (target->short_transfers > 0)
            notice_warning("%s: %" PRIu64
                           " short transfers moved fewer bytes than asked; each counts as one I/O",
                           target->path, target->short_transfers);
        if (span->targets[i].data.verify && !target_writes(&span->targets[i]) &&
            target->verified_bytes == 0 && outcome->end == END_COMPLETE)
            notice_warning(
                "%s: Verify checked nothing: no block that was read had been written with Verify",
                target->path);
    }
}

static bool is_signalled(void)
{
    return stop_signal() != 0;
}

static void finish_reopening(struct run *run)
{
    struct error err;
    enum run_end end =
        reopener_finish(run->reopener, run->stuck ? NS_PER_S : run->request.span->io_timeout_ns,
                        is_signalled, &err);

    run->stuck |= end == END_HUNG;
    if (end <= run->outcome->end)
        return;
    run->outcome->end = end;
    run->outcome->error = err;
}

/* Whether a user would miss the figure. Most runs get one only because the machine has a sensor. */
static bool wants_power(const struct run *run)
{
    const struct span_spec *span = run->request.span;

    for (size_t i = 0; span->experiment && i < span->experiment->requirement_count; i++)
        if (metric_is_of_power(span->experiment->requirements[i].metric))
            return true;
    return span->has_load || run->setting->power_meter;
}

static struct power_sampler *start_power(const struct run *run, uint64_t duration_ns)
{
    if (run->setting->host_rank > 0)
        return NULL;
    return power_start(
        &(struct power_request){ "", run->setting->power_meter, duration_ns, wants_power(run) });
}

static void finish_power(const struct run *run, struct power_sampler *sampler)
{
    struct power_figure figure = power_finish(sampler);

    run->outcome->power = (struct outcome_power){
        .watts = figure.watts,
        .sources = figure.source,
        .window_ns = figure.source ? run->outcome->window_ns : 0,
        .is_shared = run->setting->shares_host,
        .is_elsewhere = run->setting->host_rank > 0,
    };
}

/* Watching must not change a run, so it keeps the batches that it would have had. */
static void warn_of_live_batches(const struct run *run)
{
    const struct span_spec *span = run->request.span;
    bool is_auto = false;

    for (size_t i = 0; i < span->target_count; i++)
        is_auto |=
            !span->submit_batch && !span->batch_percent && !span->targets[i].queue.submit_batch;
    if (is_auto && run->plan.engine.meters.all_stages && !span->measure_latency &&
        run->outcome->submit_batch > 1)
        notice_warning(
            "the live latencies are too long: without -L (MeasureLatency), I/Os are "
            "submitted in batches, and each is charged with the time of its whole batch");
}

static void execute(struct run *run)
{
    struct monitor *monitor = open_monitor(run);
    struct outcome *outcome = run->outcome;
    struct run_times times = times_of_run(run->request.span, run->request.batch_ns);
    struct power_sampler *power =
        start_power(run, span_has_passes(run->request.span) ? TIME_NEVER : times.duration_ns);

    /* Spinning to be punctual would make a light load draw nearly as much as a full one. */
    if (power && wants_power(run))
        run->plan.engine.may_spin = false;
    run->plan.engine.meters.all_stages = snapshots_follow_stages(&run->setting->hooks);
    run->reopener = reopener_start(&run->plan, &run->request);
    start_with_fallback(run);
    plan_describe(&run->plan, &run->request, outcome);
    warn_of_live_batches(run);
    conclude(run, phases_run(&run->watch, run->request.span, &times, monitor, power, outcome));
    monitor_read_health("", outcome->evidence);
    finish_power(run, power);
    finish_reopening(run);
    monitor_close(monitor);
    plan_name_starved_sets(&run->plan, outcome);

    run->stuck |= !plan_finish_replays(&run->plan, outcome);

    bool checked = check_writes(run);

    if (may_pass(outcome) && !journal_settle(run->setting->journal, &outcome->error))
        outcome->end = END_FAILED;
    /* A count of verified bytes would seem to vouch for writes that nobody has read. */
    for (size_t i = 0; !checked && i < outcome->target_count; i++)
        if (target_writes(&run->request.span->targets[i]))
            outcome->targets[i].verified_bytes = 0;
    if (!run->stuck)
        ledgers_detach(run->setting->ledgers, &run->request, outcome);
    for (size_t i = 0; !run->stuck && i < run->request.span->target_count; i++)
        run->files[i].left_modify_ns = plan_left_modify_ns(&run->plan, i);
    warn_of_oddities(run->request.span, outcome);
}

static void open_and_execute(struct run *run)
{
    const struct span_spec *span = run->request.span;
    struct error err;
    bool opened = target_set_open(run->setting->target_set, span, run->files, &err);
    uint64_t now_ns = clock_now_ns();

    for (size_t i = 0; opened && i < span->target_count; i++)
        run->files[i].path = run->paths[i] = text_copy(run->files[i].path);
    *run->setting->began_ns = least_above_zero(*run->setting->began_ns, now_ns);
    run->request.batch_ns = now_ns - *run->setting->began_ns;
    if (opened && plan_build(&run->plan, &run->request, &err) &&
        journal_attach(run->setting->journal, &run->plan, &run->request, stop_requested, &err) &&
        ledgers_attach(run->setting->ledgers, &run->plan, &run->request, &err)) {
        execute(run);
    } else {
        phases_agree(run->setting, false, NULL);
        end_with(run->outcome, &err);
    }
    if (run->stuck)
        return; /* even closing a file can hang now */
    reopener_free(run->reopener);
    plan_free(&run->read_back);
    plan_free(&run->plan);
    if (opened)
        target_set_close(run->setting->target_set, run->files, span->target_count);
}

void run_span(const struct run_setting *setting, const struct span_spec *span, uint32_t round,
              struct outcome *outcome)
{
    struct run *run = memory_zeroed(1, sizeof *run);

    *outcome = (struct outcome){ .end = END_COMPLETE };
    run->setting = setting;
    run->outcome = outcome;
    run->files = memory_zeroed(span->target_count, sizeof *run->files);
    run->paths = memory_zeroed(span->target_count, sizeof *run->paths);
    run->request = (struct plan_request){
        .span = span,
        .topology = setting->topology,
        .files = run->files,
        .round = round,
        .rank = setting->rank,
        .rank_count = setting->rank_count ? setting->rank_count : 1,
        .host_rank = setting->host_rank,
    };
    if (prepare(run))
        open_and_execute(run);
    log_line(setting, "time span %s: %s", span->name, run_end_name(outcome->end));
    if (run->stuck)
        return;
    for (size_t i = 0; i < span->target_count; i++)
        free(run->paths[i]);
    free(run->paths);
    free(run->files);
    free(run);
}
