#include "batch/site.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/rng.h"
#include "batch/resume.h"
#include "host/topology.h"
#include "plan/ledgers.h"
#include "plan/plan.h"
#include "run/stop.h"

struct local_site {
    struct site_place place;
    struct site_request request;
    struct topology topology;
    bool has_topology;
    struct files *files;
    struct ledgers *ledgers;
};

bool site_point(const struct profile *profile, const struct scheduled_run *run,
                struct span_point *point, struct error *err)
{
    size_t span = run->label.span - 1;

    if (experiment_is_search(profile->spans[span].experiment))
        return profile_probe(profile, span, run->value, point, err);
    profile_point(profile, span, run->label.point - 1, point);
    return true;
}

static struct files *open_files(const struct site_request *request, const struct site_place *place)
{
    struct files *files = files_new(&(struct files_policy){
        .overwrite = request->overwrite,
        .overwrite_count = request->overwrite_count,
        .overwrite_variable = request->overwrite_variable,
        .precreate = request->profile->precreate,
        .rank = place->rank,
        .rank_count = place->rank_count,
        .host_rank = place->host_rank,
        .host_rank_count = place->host_rank_count,
        .stop_requested = stop_requested,
    });

    for (size_t i = 0; i < request->protected_count; i++)
        files_protect(files, request->protected_paths[i].path, request->protected_paths[i].role);
    return files;
}

static bool survey_span(struct local_site *site, size_t span, uint64_t *memory_bytes,
                        struct error *err)
{
    const struct profile *profile = site->request.profile;
    bool fits = true;

    for (size_t i = 0; fits && i < span_point_count(&profile->spans[span]); i++) {
        struct span_point point;
        struct plan_needs needs = { 0 };

        profile_point(profile, span, i, &point);
        fits = plan_check(&point.span, &site->topology, site->place.rank_count, &needs, err);
        if (fits)
            files_survey(site->files, &point.span);
        *memory_bytes = max_u64(*memory_bytes, needs.memory_bytes);
        span_point_free(&point);
    }
    return fits;
}

static bool points_have_room(const struct local_site *site, size_t span, struct error *err)
{
    const struct profile *profile = site->request.profile;
    bool has_room = true;

    for (size_t i = 0; has_room && i < span_point_count(&profile->spans[span]); i++) {
        struct span_point point;

        profile_point(profile, span, i, &point);
        has_room = files_check_room(site->files, &point.span, err);
        span_point_free(&point);
    }
    return has_room;
}

static bool admit(void *context, const struct site_request *request, uint64_t *memory_bytes,
                  struct error *err)
{
    struct local_site *site = context;

    *memory_bytes = 0;
    site->request = *request;
    site->has_topology = topology_load(&site->topology, err);
    if (!site->has_topology)
        return false;
    site->files = open_files(request, &site->place);
    for (size_t span = 0; span < request->profile->span_count; span++)
        if (!survey_span(site, span, memory_bytes, err))
            return false;
    if (!files_guard(site->files, err))
        return false;
    /* Outside a dry run, a plain time span without room fails when its turn comes, as in DiskSpd.
     */
    for (size_t span = 0; span < request->profile->span_count; span++)
        if ((request->description || request->profile->spans[span].experiment) &&
            !points_have_room(site, span, err))
            return false;
    if (request->description)
        files_describe(site->files, request->description);
    return true;
}

static bool resume(void *context, const struct resumed *resumed, struct error *err)
{
    struct local_site *site = context;

    return resume_targets(resumed, site->files, site->ledgers, err);
}

static void pass_progress(void *context, const struct run_progress *progress)
{
    const struct local_site *site = context;

    if (site->request.progress)
        site->request.progress(site->request.progress_context, progress);
}

static bool begin(void *context, struct error *err)
{
    struct local_site *site = context;
    struct run_hooks hooks = { .context = site, .progress = pass_progress };

    return stop_watch(site->request.stop_event, err) &&
           files_precreate(site->files, &(struct files_progress){ run_report_preparation, &hooks },
                           err);
}

static bool pass_barrier(void *context, bool ready, uint64_t *sum)
{
    const struct run_hooks *hooks = &((struct local_site *)context)->place.hooks;

    return hooks->barrier(hooks->context, ready, sum);
}

/* Every experiment numbers its runs from 1, so beside other time spans it takes streams of its own:
 * a run would otherwise find its blocks in a cache. Plain time spans repeat offsets, as in DiskSpd.
 */
static uint32_t stream_of(const struct profile *profile, const struct scheduled_run *run)
{
    if (profile->span_count == 1 || !profile->spans[run->label.span - 1].experiment)
        return run->stream;
    return run->stream + (uint32_t)rng_mix(run->label.span);
}

static void run(void *context, const struct scheduled_run *scheduled, struct outcome *outcome,
                struct run_record *record)
{
    struct local_site *site = context;
    const struct run_setting setting = {
        .profile = site->request.profile,
        .topology = &site->topology,
        .files = site->files,
        .ledgers = site->ledgers,
        .events = site->request.events,
        .log = site->request.log ? site->request.log : stderr,
        .rank = site->place.rank,
        .rank_count = site->place.rank_count,
        .host_rank = site->place.host_rank,
        .hooks = { .context = site,
                   .progress = pass_progress,
                   .barrier = site->place.hooks.barrier ? pass_barrier : NULL },
    };
    struct span_point point;

    if (!site_point(setting.profile, scheduled, &point, &outcome->error)) {
        record->end = outcome->end = END_FAILED;
        return;
    }
    run_span(&setting, &point.span, stream_of(setting.profile, scheduled), outcome);
    record_observe(record, &point.span, outcome, site->place.host_rank_count > 1);
    /* A worker that is stuck in the kernel may yet wake and read its time span. */
    if (!site_may_be_stuck(outcome))
        span_point_free(&point);
}

static void finish(void *context)
{
    struct local_site *site = context;

    files_finish(site->files);
    ledgers_free(site->ledgers);
    if (site->has_topology)
        topology_free(&site->topology);
    free(site);
}

struct site site_local(const struct site_place *place)
{
    struct local_site *site = memory_zeroed(1, sizeof *site);

    site->place = place ? *place : (struct site_place){ .rank_count = 1 };
    site->ledgers = ledgers_new();
    return (struct site){ site, admit, begin, run, finish, resume };
}
