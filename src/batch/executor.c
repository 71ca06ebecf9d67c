#include "batch/executor.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/rng.h"
#include "batch/resume_targets.h"
#include "host/topology.h"
#include "plan/ledgers.h"
#include "plan/plan.h"
#include "profile/load.h"
#include "run/stop.h"

struct local_executor {
    struct executor_place place;
    struct executor_request request;
    struct topology topology;
    bool has_topology;
    struct target_set *target_set;
    struct ledgers *ledgers;
    uint64_t began_ns;
};

bool executor_point(const struct profile *profile, const struct scheduled_run *run,
                    struct span_point *point, struct error *err)
{
    size_t span = run->label.span - 1;

    if (!experiment_is_search(profile->spans[span].experiment))
        profile_point(profile, span, run->label.point - 1, point);
    else if (!profile_probe(profile, span, run->value, point, err))
        return false;
    if (run->measures_most)
        load_lift(&point->span);
    else if (run->most_per_second)
        load_take_most(&point->span, run->most_per_second);
    return true;
}

static struct target_set *new_target_set(const struct executor_request *request,
                                         const struct executor_place *place)
{
    struct target_set *target_set = target_set_new(&(struct target_set_policy){
        .overwrite = request->overwrite,
        .overwrite_count = request->overwrite_count,
        .overwrite_variable = request->overwrite_variable,
        .precreate = request->profile->precreate,
        .rank = place->rank,
        .rank_count = place->rank_count,
        .host_rank = place->host_rank,
        .host_rank_count = place->host_rank_count,
        .served = place->served,
        .served_count = place->served_count,
        .quiet = request->quiet,
        .resumes = request->resumes,
        .drop_caches = request->drop_caches,
        .stop_requested = stop_requested,
    });

    for (size_t i = 0; i < request->protected_count; i++)
        target_set_protect(target_set, request->protected_paths[i].path,
                           request->protected_paths[i].role);
    return target_set;
}

static bool declare_span(struct local_executor *executor, size_t span, uint64_t *memory_bytes,
                         struct error *err)
{
    const struct profile *profile = executor->request.profile;
    bool fits = true;

    for (size_t i = 0; fits && i < span_point_count(&profile->spans[span]); i++) {
        struct span_point point;
        struct plan_needs needs = { 0 };

        profile_point(profile, span, i, &point);
        fits =
            plan_check(&point.span, &executor->topology, executor->place.rank_count, &needs, err);
        if (fits)
            target_set_declare(executor->target_set, &point.span);
        *memory_bytes = max_u64(*memory_bytes, needs.memory_bytes);
        span_point_free(&point);
    }
    return fits;
}

static bool points_have_room(const struct local_executor *executor, size_t span, struct error *err)
{
    const struct profile *profile = executor->request.profile;
    bool has_room = true;

    for (size_t i = 0; has_room && i < span_point_count(&profile->spans[span]); i++) {
        struct span_point point;

        profile_point(profile, span, i, &point);
        has_room = target_set_check_room(executor->target_set, &point.span, err);
        span_point_free(&point);
    }
    return has_room;
}

static bool admit(void *context, const struct executor_request *request, uint64_t *memory_bytes,
                  struct error *err)
{
    struct local_executor *executor = context;

    *memory_bytes = 0;
    executor->request = *request;
    executor->has_topology = topology_read(&executor->topology, err);
    if (!executor->has_topology)
        return false;
    executor->target_set = new_target_set(request, &executor->place);
    for (size_t span = 0; span < request->profile->span_count; span++)
        if (!declare_span(executor, span, memory_bytes, err))
            return false;
    if (!target_set_guard(executor->target_set, err))
        return false;
    /* Outside a dry run, a plain time span without room fails when its turn comes, as in DiskSpd.
     */
    for (size_t span = 0; span < request->profile->span_count; span++)
        if ((request->description || request->profile->spans[span].experiment) &&
            !points_have_room(executor, span, err))
            return false;
    if (request->description)
        target_set_describe(executor->target_set, request->description);
    return true;
}

static bool resume(void *context, const struct resumed *resumed, struct error *err)
{
    struct local_executor *executor = context;

    return resumed_check_targets(resumed, executor->target_set, executor->ledgers, err);
}

static void pass_progress(void *context, const struct run_progress *progress)
{
    const struct local_executor *executor = context;

    if (executor->request.progress)
        executor->request.progress(executor->request.progress_context, progress);
}

static bool begin(void *context, struct error *err)
{
    struct local_executor *executor = context;
    struct run_hooks hooks = { .context = executor, .progress = pass_progress };

    return stop_watch(executor->request.stop_event, err) &&
           target_set_precreate(executor->target_set,
                                &(struct prepare_progress){ run_report_preparation, &hooks, NULL },
                                err);
}

static bool pass_barrier(void *context, bool ready, uint64_t *sum)
{
    const struct run_hooks *hooks = &((struct local_executor *)context)->place.hooks;

    return hooks->barrier(hooks->context, ready, sum);
}

/* Selects a run's random offsets. Every experiment numbers its runs from 1, so the time span is
 * mixed in: a run would otherwise find an earlier one's blocks in a cache. Plain time spans repeat
 * offsets, as in DiskSpd. */
static uint32_t seed_variant(const struct profile *profile, const struct scheduled_run *run)
{
    if (run->measures_most)
        return (uint32_t)rng_derive(run->sequence, run->label.span);
    if (profile->span_count == 1 || !profile->spans[run->label.span - 1].experiment)
        return run->sequence;
    return run->sequence + (uint32_t)rng_mix(run->label.span);
}

static void run(void *context, const struct scheduled_run *scheduled, struct outcome *outcome,
                struct run_summary *summary)
{
    struct local_executor *executor = context;
    struct run_setting setting = {
        .profile = executor->request.profile,
        .topology = &executor->topology,
        .target_set = executor->target_set,
        .ledgers = executor->ledgers,
        .journal = executor->request.journal ? *executor->request.journal : NULL,
        .events = executor->request.events,
        .power_meter = executor->request.power_meter,
        .shares_host = executor->place.host_rank_count > 1,
        .log = executor->request.log ? executor->request.log : stderr,
        .rank = executor->place.rank,
        .rank_count = executor->place.rank_count,
        .host_rank = executor->place.host_rank,
        .began_ns = &executor->began_ns,
        .hooks = { .context = executor,
                   .progress = pass_progress,
                   .barrier = executor->place.hooks.barrier ? pass_barrier : NULL },
    };
    struct span_point point;

    /* What observers are shown would pass for the figures of the point. */
    if (!scheduled->measures_most)
        memcpy(setting.hooks.observers, executor->request.observers,
               sizeof setting.hooks.observers);
    if (!executor_point(setting.profile, scheduled, &point, &outcome->error)) {
        summary->end = outcome->end = END_FAILED;
        return;
    }
    run_span(&setting, &point.span, seed_variant(setting.profile, scheduled), outcome);
    summary_observe(summary, &point.span, outcome, executor->place.host_rank_count > 1);
    /* A worker that is stuck in the kernel may yet wake and read its time span. */
    if (!executor_may_be_stuck(outcome))
        span_point_free(&point);
}

static bool report_removal(void *context, const struct work_progress *work)
{
    const struct executor_request *request = context;

    if (request->last_progress)
        request->last_progress(&(struct run_progress){ PHASE_REMOVE, TIME_NEVER, .path = work->path,
                                                       .done_files = work->done_files });
    return true;
}

static void finish(void *context)
{
    struct local_executor *executor = context;
    const struct prepare_progress progress = { report_removal, &executor->request, NULL };

    if (executor->target_set)
        target_set_remove_trees(executor->target_set, &progress);
    target_set_finish(executor->target_set);
    ledgers_free(executor->ledgers);
    if (executor->has_topology)
        topology_free(&executor->topology);
    free(executor);
}

struct executor executor_local(const struct executor_place *place)
{
    struct local_executor *executor = memory_zeroed(1, sizeof *executor);

    executor->place = place ? *place : (struct executor_place){ .rank_count = 1 };
    executor->ledgers = ledgers_new();
    return (struct executor){ executor, admit, begin, run, finish, resume };
}
