#include "plan/plan.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpu_list.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "engine/stopwatch.h"
#include "host/capacity.h"
#include "plan/backends.h"
#include "plan/placement.h"
#include "plan/replay_feed.h"
#include "plan/shape.h"
#include "plan/target_set.h"
#include "profile/times.h"

/* 0 if the pool's thread does not use the target. */
static uint32_t weight_for(const struct span_spec *span, const struct target_spec *target,
                           uint32_t thread)
{
    if (!shape_is_pooled(span))
        return 1;
    for (size_t i = 0; i < target->threads.chosen_count; i++)
        if (target->threads.chosen[i].thread == thread)
            return target->threads.chosen[i].weight ? target->threads.chosen[i].weight
                                                    : target->threads.weight;
    return target->threads.chosen_count ? 0 : target->threads.weight;
}

static void deal_pool(struct plan *plan, const struct span_spec *span)
{
    struct lane_plan *lane = plan->lanes;

    for (uint32_t thread = 0; thread < span->thread_count; thread++) {
        struct worker_plan *worker = &plan->engine.workers[thread];

        worker->lanes = lane;
        worker->pooled_slots = span->request_count;
        for (uint32_t i = 0; i < span->target_count; i++) {
            uint32_t weight = weight_for(span, &span->targets[i], thread);

            if (weight > 0)
                *lane++ = (struct lane_plan){ .target = i, .thread = thread, .weight = weight };
        }
        worker->lane_count = (uint32_t)(lane - worker->lanes);
    }
}

static void deal_dedicated(struct plan *plan, const struct span_spec *span)
{
    struct worker_plan *worker = plan->engine.workers;
    struct lane_plan *lane = plan->lanes;

    for (uint32_t i = 0; i < span->target_count; i++) {
        const struct threads_spec *threads = &span->targets[i].threads;

        for (uint32_t thread = 0; thread < target_own_threads(&span->targets[i]);
             thread++, worker++) {
            uint32_t sharer = i;

            worker->lanes = lane;
            do
                *lane++ = (struct lane_plan){ .target = sharer, .thread = thread, .weight = 1 };
            while ((sharer = span->targets[sharer].threads.next_sharer));
            worker->lane_count = (uint32_t)(lane - worker->lanes);
            worker->cpus = threads->cpus;
            if (worker->lane_count == 1)
                continue;
            worker->pooled_slots = threads->request_count;
            worker->turns = (struct turn_order){ threads->turn_length, threads->random_turns,
                                                 threads->at_once };
        }
    }
}

/* Spinning to be punctual would take time from another worker on the same CPU. */
static bool each_has_a_cpu(const struct placement *placement, const struct topology *topology,
                           size_t threads)
{
    if (threads > (placement->count ? placement->count : topology->allowed_count))
        return false;
    for (size_t i = 0; i < threads && placement->count > 0; i++)
        for (size_t j = 0; j < i; j++)
            if (placement->cpus[i] == placement->cpus[j])
                return false;
    return true;
}

/* Threads that share an open file share its read-ahead state, and contend for it in every request.
 * So each gets its own, as far as the limit on descriptors leaves room beside the rings. */
static void reopen_for_lanes(struct plan *plan, const struct plan_request *request)
{
    uint64_t reserved = request->span->target_count + plan->engine.worker_count + SPARE_DESCRIPTORS;
    uint64_t for_scenarios = 0;

    for (size_t i = 0; i < request->span->target_count; i++)
        for_scenarios = max_u64(for_scenarios, request->files[i].descriptors);
    reserved += for_scenarios;

    uint64_t room = plan_allow_descriptors(reserved + plan->lane_count);

    room -= min_u64(room, reserved);
    for (size_t i = 0; i < plan->lane_count && room > 0; i++) {
        struct lane_plan *lane = &plan->lanes[i];
        const struct target_spec *target = &request->span->targets[lane->target];

        if (lane->thread == 0 || target->access.mapped || target_has_scenarios(target))
            continue;
        lane->own_fd = target_file_reopen(&request->files[lane->target], target);
        lane->has_own_fd = lane->own_fd >= 0;
        room--;
    }
}

static bool plan_workers(struct plan *plan, const struct plan_request *request, struct error *err)
{
    const struct span_spec *span = request->span;
    struct engine_plan *engine = &plan->engine;
    uint64_t seed = rng_derive(rng_derive(span->seed, request->round), request->rank);
    struct placement placement;
    size_t lane_count = 0;

    for (size_t i = 0; i < span->target_count; i++)
        lane_count += shape_target_threads(span, &span->targets[i]);
    plan->lanes = memory_zeroed(lane_count, sizeof *plan->lanes);
    engine->worker_count = shape_threads(span);
    engine->workers = memory_zeroed(engine->worker_count, sizeof *engine->workers);
    if (span->thread_count > 0)
        deal_pool(plan, span);
    else
        deal_dedicated(plan, span);
    for (size_t i = 0; i < engine->worker_count; i++)
        plan->lane_count += engine->workers[i].lane_count;
    reopen_for_lanes(plan, request);

    bool placed = placement_choose(&placement, span, request->topology, err);
    /* Ranks that share a machine would otherwise all start on its first CPU. */
    size_t first = span->affinity_count ? 0 : request->host_rank * engine->worker_count;
    engine->may_count = stopwatch_may_count("");
    engine->may_spin = request->rank_count == 1 &&
                       each_has_a_cpu(&placement, request->topology, engine->worker_count);
    for (size_t i = 0; i < engine->worker_count; i++) {
        struct worker_plan *worker = &engine->workers[i];

        worker->cpu = placement.count ? (int)placement.cpus[(first + i) % placement.count] : -1;
        worker->seed = rng_derive(seed, i);
        if (worker->cpus) {
            worker->cpu =
                cpu_list_count(worker->cpus) == 1 ? (int)strtol(worker->cpus, NULL, 10) : -1;
            engine->may_spin &= engine->worker_count == 1;
        }
    }
    free(placement.cpus);
    return placed;
}

static bool uses_large_pages(const struct engine_plan *engine, const struct worker_plan *worker)
{
    for (uint32_t i = 0; i < worker->lane_count; i++)
        if (engine->targets[worker->lanes[i].target].large_pages)
            return true;
    return false;
}

/* A cgroup lets huge pages be mapped beyond its limit, and then kills at the first touch. */
static void plan_large_pages(struct engine_plan *engine)
{
    uint64_t page_bytes = 0, needed_bytes = 0;

    for (size_t i = 0; i < engine->worker_count; i++) {
        if (!uses_large_pages(engine, &engine->workers[i]))
            continue;
        if (needed_bytes == 0)
            page_bytes = capacity_huge_page_bytes("");
        needed_bytes += round_up(max_u64(worker_plan_buffer_bytes(engine, &engine->workers[i]), 1),
                                 max_u64(page_bytes, 1));
    }
    if (needed_bytes == 0)
        return;

    uint64_t room_bytes = capacity_huge_page_room_bytes("");
    int64_t transparent_bytes = kernel_number("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");

    engine->transparent_page_bytes = transparent_bytes > 0 ? (size_t)transparent_bytes : 0;
    if (needed_bytes <= room_bytes)
        engine->large_page_bytes = page_bytes;
    else
        notice_warning(
            "the buffers need %s of large pages, and the cgroup's hugetlb limit leaves %s",
            units_size(needed_bytes).text, units_size(room_bytes).text);
}

/* What all targets have in common is left to the run's phases, so that their lanes stay plain. */
static void plan_times(struct engine_plan *engine, const struct plan_request *request)
{
    const struct span_spec *span = request->span;
    struct run_times run = times_of_run(span, request->batch_ns);

    engine->ends_with_first = span->ends_with_first;
    engine->least_window_ns = run.least_ns;
    for (size_t i = 0; i < span->target_count; i++) {
        const struct times_spec *own = &span->targets[i].times;
        struct target_plan *target = &engine->targets[i];

        target->delay_ns = times_delay_ns(&span->targets[i], request->batch_ns) - run.idle_ns;
        target->opens_ns = target->delay_ns + own->ramp_ns - run.lead_ns;
        if (target->opens_ns + own->run_ns < add_capped(run.duration_ns, span->cooldown_ns))
            target->duration_ns = own->run_ns;
        if (span_is_idle(span)) {
            target->delay_ns = TIME_NEVER;
            target->opens_ns = target->duration_ns = 0;
        }
    }
}

static bool changes_a_file(const struct plan_request *request, size_t index)
{
    const struct target_spec *target = &request->span->targets[index];

    return target_changes_data(target) && !target_has_scenarios(target) &&
           !request->files[index].is_device;
}

/* Goes backwards, since only the last to open a file saw it with all its preparation. */
static void plan_writers(struct plan *plan, const struct plan_request *request)
{
    const struct span_spec *span = request->span;
    struct target_plan *targets = plan->engine.targets;

    for (size_t i = span->target_count; i-- > 0;) {
        const struct target_file *file = &request->files[i];
        bool starts_late = times_delay_ns(&span->targets[i], request->batch_ns) > 0;

        /* Another rank's writes would look like the user's. */
        if (!changes_a_file(request, i) || file->sharers > 1 ||
            (span->target_count == 1 && !starts_late))
            continue;

        size_t last = span->target_count - 1;
        while (!changes_a_file(request, last) || !targets_same_file(file, &request->files[last]))
            last--;

        struct file_writers *writers = targets[i].writers = &plan->resources[last].writers;
        if (last == i)
            *writers = (struct file_writers){ PTHREAD_MUTEX_INITIALIZER, 0, file->modify_ns,
                                              file->has_consent };
        writers->at_work += !starts_late;
        targets[i].joins_writers = starts_late;
    }
}

uint64_t plan_left_modify_ns(const struct plan *plan, size_t index)
{
    const struct file_writers *writers = plan->engine.targets[index].writers;

    return writers && writers->at_work == 0 ? writers->modify_ns : 0;
}

static void plan_logs(struct engine_plan *engine, const struct plan_request *request)
{
    size_t rows = plan_log_rows(request->span, request->rank_count);

    for (size_t i = 0; i < engine->target_count; i++) {
        const struct target_spec *target = &request->span->targets[i];

        if (target_has_log(target))
            engine->targets[i].log =
                (struct io_log_plan){ least_above_zero(rows, target->log.most_rows),
                                      target->log.interval_ms * NS_PER_MS, target->log.peaks };
    }
}

bool plan_build(struct plan *plan, const struct plan_request *request, struct error *err)
{
    const struct span_spec *span = request->span;

    *plan = (struct plan){
        .engine = {
            .topology = request->topology,
            .targets = memory_zeroed(span->target_count, sizeof(struct target_plan)),
            .target_count = span->target_count,
            .completion_depth = span->completion_depth,
            .meters = { .histograms = span->measure_latency,
                        .coarse_width_ns = shape_coarse_width_ns(span),
                        .fine_width_ns = span->measure_series ? span->bucket_ms * NS_PER_MS : 0,
                        .fine_buckets = shape_series_buckets(span) },
            .count_waits = !span->completion_routines,
            .count_lookasides = span->measure_latency || span->measure_series,
        },
        .resources = memory_zeroed(span->target_count, sizeof(struct target_resources)),
    };
    for (size_t i = 0; i < span->target_count; i++)
        if (!targets_resolve(&plan->engine.targets[i], &plan->resources[i], request, i, err))
            return false;
    for (size_t i = 0; i < span->target_count; i++)
        if (span->targets[i].data.verify && !target_has_scenarios(&span->targets[i]) &&
            !targets_check_writers(plan->resources, request, i, err))
            return false;
    plan_times(&plan->engine, request);
    plan_writers(plan, request);
    if (!plan_workers(plan, request, err))
        return false;
    plan_large_pages(&plan->engine);
    plan_logs(&plan->engine, request);
    return backends_assign(&plan->engine, &plan->fallback, span, err);
}

/* For one thread; 0 if an operation that it issues has no cap, or a pause has a say too. */
static double throttled_iops(const struct target_plan *plan, const struct pattern *pattern)
{
    double iops = 0;

    for (uint32_t op = 0; op < BLOCK_OP_COUNT && plan->throttle.pause_ns == 0; op++) {
        struct rate_cap cap = plan->throttle.caps[op];

        if (!(plan->mixed_ops >> op & 1))
            continue;
        if (!rate_cap_is_set(cap))
            return 0;
        iops += (double)cap.ios + (double)cap.bytes / pattern_mean_bytes(pattern);
    }
    return iops;
}

/* This rank's part. */
static double iops_asked(const struct pace *pace, const struct pattern *pattern, uint32_t threads)
{
    double per_second = pace->period_ns ? (double)pace->count * 1e9 / (double)pace->period_ns : 0;

    switch (pace->kind) {
    case PACE_LIMIT_IOS:
    case PACE_OWN:
        return per_second * threads;
    case PACE_LIMIT_BYTES:
        return per_second * threads / pattern_mean_bytes(pattern);
    case PACE_EVEN:
    case PACE_POISSON:
    case PACE_PERIODIC:
        return per_second * threads / pace->sharers;
    default:
        return 0;
    }
}

static void describe_target(const struct target_plan *plan,
                            const struct target_resources *resources, const struct span_spec *span,
                            const struct target_spec *spec, const struct target_file *file,
                            struct outcome_target *target)
{
    const struct pattern *pattern = &resources->block.pattern;
    uint32_t threads = shape_target_threads(span, spec);

    *target = (struct outcome_target){
        .name = text_copy(spec->name),
        .path = text_copy(file->path),
        .identity = text_copy(file->identity),
        .preparation = file->preparation ? text_copy(file->preparation) : NULL,
        .preparation_ns = file->preparation_ns,
        .dev = file->dev,
        .ino = file->ino,
        .burst_period_ns = plan->pace.kind == PACE_PERIODIC || plan->pace.kind == PACE_BURSTS
                               ? plan->pace.period_ns
                               : plan->throttle.pause_ns,
        .random_arrivals = plan->pace.kind == PACE_POISSON || plan->throttle.poisson,
        .size_bytes = file->size_bytes,
        .range_bytes = plan->workload->range_bytes,
        .ranges = memory_copy(pattern->ranges, pattern->range_count, sizeof *target->ranges),
        .range_count = pattern->range_count,
        .iops_asked = iops_asked(&plan->pace, pattern, threads),
        .most_per_second = spec->pace.most_per_second,
        .is_guest = spec->threads.is_guest,
        .next_sharer = spec->threads.next_sharer,
        .unwritten_share = -1,
        .file_count = resources->files.file_count,
        .caches_dropped = file->caches_dropped,
    };
    if (span_is_idle(span))
        target->iops_asked = 0;
    if (target_has_scenarios(spec) || span_is_idle(span))
        return;
    target->unwritten_share =
        target_file_unwritten_share(file, pattern->base_offset, pattern->length_bytes);

    /* The targets of a shared queue are judged together, so each takes an equal part. */
    double own_threads = (double)threads / shape_sharers(span, spec);

    if (throttle_has_caps(&plan->throttle))
        target->iops_asked = own_threads * throttled_iops(plan, pattern);
    if (plan->pace.kind != PACE_NONE || throttle_is_set(&plan->throttle) || spec->access.mapped ||
        spec->queue.refill_at || spec->queue.collect_least > 1 || target_replays(spec))
        return;
    if (!shape_is_pooled(span))
        target->depth_asked = own_threads * spec->threads.request_count;
    else if (span->target_count == 1)
        target->depth_asked = (double)threads * span->request_count;
}

void plan_describe(const struct plan *plan, const struct plan_request *request,
                   struct outcome *outcome)
{
    const struct span_spec *span = request->span;

    outcome->target_count = span->target_count;
    outcome->targets = memory_zeroed(span->target_count, sizeof *outcome->targets);
    for (size_t i = 0; i < span->target_count; i++)
        describe_target(&plan->engine.targets[i], &plan->resources[i], span, &span->targets[i],
                        &request->files[i], &outcome->targets[i]);
    backends_describe(&plan->engine, outcome);
    outcome->fallback = plan->fallback ? text_copy(plan->fallback) : NULL;
}

void plan_name_starved_sets(const struct plan *plan, struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct files_workload *files = &plan->resources[i].files;
        uint32_t set = atomic_load(&files->starved_set);

        if (outcome->targets[i].starved > 0 && set != NO_SET)
            outcome->targets[i].starved_set = text_copy(files->spec->sets[set].name);
    }
}

bool plan_finish_replays(const struct plan *plan, struct outcome *outcome)
{
    bool is_stuck = false;

    for (size_t i = 0; i < outcome->target_count; i++) {
        struct replay_feed *feed = plan->resources[i].feed;
        struct error err;

        if (!feed)
            continue;
        outcome->targets[i].unfed_ns = replay_unfed_ns(&plan->resources[i].replay);
        if (!replay_feed_finish(feed, &err) && !outcome_has_error(outcome)) {
            outcome->end = END_FAILED;
            outcome->error = err;
        }
        is_stuck |= replay_feed_is_stuck(feed);
    }
    return !is_stuck;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; plan->resources && i < plan->engine.target_count; i++)
        targets_release(&plan->resources[i]);
    for (size_t i = 0; i < plan->lane_count; i++)
        if (plan->lanes[i].has_own_fd)
            close(plan->lanes[i].own_fd);
    free(plan->resources);
    free(plan->read_backs);
    free(plan->file_read_backs);
    free(plan->lanes);
    free(plan->engine.targets);
    free(plan->engine.workers);
    free(plan->fallback);
    *plan = (struct plan){ 0 };
}
