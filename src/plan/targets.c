#include "plan/targets.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/files.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "plan/replay_feed.h"
#include "plan/shape.h"
#include "target/source.h"
#include "workload/files/lane.h"

/* Linux cuts a longer read or write short, and a completion cannot tell of more. */
#define MOST_TRANSFER_BYTES (2 * GIB - (uint64_t)getpagesize())
enum { SECTOR_BYTES = 512 };

void targets_release(struct target_resources *resources)
{
    files_workload_free(&resources->files);
    replay_feed_free(resources->feed);
    replay_free(&resources->replay);
    free(resources->ranges);
    free(resources->tiling);
    region_unmap(&resources->source);
    region_unmap(&resources->file);
}

enum content_kind targets_content_kind(const struct span_spec *span,
                                       const struct target_spec *target)
{
    if (target->data.pattern == PATTERN_RANDOM || target->data.pattern == PATTERN_REPEATED)
        return CONTENT_SOURCE;
    if (target->data.pattern == PATTERN_ZERO)
        return CONTENT_ZERO;
    if (target_writes_fresh_data(span, target))
        return CONTENT_FRESH;
    return target->data.pattern == PATTERN_SCRAMBLED ? CONTENT_SCRAMBLED : CONTENT_COUNTING;
}

int targets_sync_flag(const struct target_spec *target)
{
    if (!target->access.write_through || target->access.mapped)
        return 0;
    return target->access.writes_metadata_through ? O_SYNC : O_DSYNC;
}

uint64_t targets_verify_unit(const struct target_spec *target)
{
    uint64_t unit = common_divisor(target->block.block_bytes, target->block.align_bytes);
    uint64_t range_start = 0;

    for (size_t i = 0; i < target->block.size_count; i++)
        unit = common_divisor(unit, target->block.sizes[i].bytes);
    /* Absolute ranges start where they are told to, aligned or not. */
    for (size_t i = 0;
         target->block.distribution == DISTRIBUTION_ABSOLUTE && i < target->block.range_count;
         range_start += target->block.ranges[i++].extent)
        if (target->block.ranges[i].io_percent > 0)
            unit = common_divisor(unit, range_start);
    return common_divisor(unit, target->block.thread_stride_bytes);
}

bool targets_check_writers(const struct target_resources *resources,
                           const struct plan_request *request, size_t index, struct error *err)
{
    const struct pattern *own = &resources[index].block.pattern;

    for (size_t i = 0; i < request->span->target_count; i++) {
        const struct target_spec *other = &request->span->targets[i];
        const struct pattern *theirs = &resources[i].block.pattern;

        if (other->data.verify || !target_changes_data(other) ||
            !targets_same_file(&request->files[i], &request->files[index]))
            continue;
        if (theirs->base_offset < pattern_end_offset(own) &&
            own->base_offset < pattern_end_offset(theirs))
            return error_input(err,
                               "%s: %s has Verify, but %s changes the same range without it. Give "
                               "both Verify, or separate ranges",
                               request->files[index].path, request->span->targets[index].name,
                               other->name);
    }
    return true;
}

/* Threads that must each see their own files through cannot take work from one another. */
static bool shares_pace(const struct target_spec *target)
{
    return target_has_scenarios(target) && target_is_open_loop(target) &&
           !(target->block.passes > 0 && target->files.sets[target->files.first_set].is_private);
}

/* The kernel's copy takes the stamps along, so those must be known without a ledger. */
static bool check_kernel_copies(const struct target_spec *target, struct error *err)
{
    const struct files_spec *files = &target->files;

    for (size_t i = 0; target->data.verify && i < files->set_count; i++)
        if (files->sets[i].uses & SET_COPIED_BY_KERNEL &&
            (files->sets[i].from_path || files->sets[i].uses & SET_OVERWRITTEN))
            return error_input(err,
                               "%s: Verify cannot check what the kernel copies from the set %s, "
                               "which %s. Use Method=\"readwrite\"",
                               target->place.path, files->sets[i].name,
                               files->sets[i].from_path ? "holds your own files"
                                                        : "is overwritten or truncated");
    return true;
}

static bool check_scenarios(const struct target_spec *target, uint32_t rank_count,
                            struct error *err)
{
    uint64_t request_bytes = files_request_bytes(&target->files, target->block.block_bytes);

    if (request_bytes > GIB)
        return error_input(err, "%s: with scenarios, BlockSize can be 1 GiB at most",
                           target->place.path);
    if (target->block.passes > 0 && target->files.first_set == NO_SET)
        return error_input(err, "%s: Passes needs a step that picks a file", target->place.path);
    if (target->block.passes > 0 && target->pace.users > 0 && !shares_pace(target) &&
        target->pace.users < (uint64_t)target->threads.count * rank_count)
        return error_input(err,
                           "%s: with Passes over a Private set, Users must be at least the number "
                           "of threads, since a thread without a user would never finish",
                           target->place.path);
    return check_kernel_copies(target, err);
}

static bool check_blocks(const struct target_spec *target, uint32_t rank_count, struct error *err)
{
    if (target->data.verify && target->block.shared_range && rank_count > 1 &&
        target->block.write_percent > 0)
        return error_input(err,
                           "%s: Verify cannot be used with SharedRange on many hosts, since a host "
                           "cannot know what the others wrote",
                           target->place.path);
    if (target->data.verify && targets_verify_unit(target) % SECTOR_BYTES != 0)
        return error_input(err,
                           "%s: Verify stamps whole sectors, so each range of the Distribution "
                           "(-rdabs) must start at a multiple of 512",
                           target->place.path);
    if (target->block.block_bytes > MOST_TRANSFER_BYTES &&
        (target->data.verify || target_is_finite(target) || target->access.mapped))
        return error_input(
            err,
            "%s: with Verify, Passes or MemoryMappedIo (-Sm), a block can be %" PRIu64
            " bytes at most, which is all that Linux moves in one request",
            target->place.path, MOST_TRANSFER_BYTES);
    return true;
}

bool targets_check(const struct target_spec *target, uint32_t rank_count, struct error *err)
{
    char first_byte;

    if (!(target_has_scenarios(target) ? check_scenarios : check_blocks)(target, rank_count, err))
        return false;
    if (target_is_finite(target) && target->pace.users > 0 && target->pace.users < rank_count)
        return error_input(err,
                           "%s: with Passes, Users must be at least the number of ranks, %" PRIu32
                           ", since a rank without a user would never finish",
                           target->place.path, rank_count);
    return !target->data.source_path || source_fill(&first_byte, 1, target->data.source_path, err);
}

static bool check_first_block(const struct span_spec *span, const struct target_spec *target,
                              uint64_t length_bytes, struct error *err)
{
    uint64_t last_thread = (span->thread_count ? span->thread_count : target->threads.count) - 1;

    if (target->threads.chosen_count > 0)
        last_thread = 0;
    for (size_t i = 0; i < target->threads.chosen_count; i++)
        last_thread = max_u64(last_thread, target->threads.chosen[i].thread);
    if (target->block.block_bytes > length_bytes)
        return error_set(err, "%s: %s of %s does not fit in the %s that can be used",
                         target->place.path,
                         target_replays(target) ? "the trace's largest request" : "a block",
                         units_size(target->block.block_bytes).text, units_size(length_bytes).text);
    if (multiply_capped(last_thread, target->block.thread_stride_bytes) >
        length_bytes - target->block.block_bytes)
        return error_set(err,
                         "%s: with a thread stride (-T) of %s, the first block of thread %" PRIu64
                         " does not fit in the %s that can be used",
                         target->place.path, units_size(target->block.thread_stride_bytes).text,
                         last_thread, units_size(length_bytes).text);
    return true;
}

/* Each rank's part of a shared file starts on a multiple of the alignment, at least a whole
 * block after the one before. */
static void take_slice(struct pattern *pattern, const struct target_file *file)
{
    uint64_t unit = round_up(pattern->block_bytes, pattern->align_bytes);
    uint64_t slice_bytes = round_down(pattern->length_bytes / file->sharers, unit);

    pattern->base_offset += file->sharer * slice_bytes;
    if (file->sharer + 1 < file->sharers || slice_bytes == 0)
        pattern->length_bytes = slice_bytes;
    else
        pattern->length_bytes -= file->sharer * slice_bytes;
}

static bool resolve_bounds(struct pattern *pattern, const struct span_spec *span,
                           const struct target_spec *target, const struct target_file *file,
                           struct error *err)
{
    struct byte_range range = target_range(target, file->usable_bytes);
    uint64_t end = least_above_zero(target->block.max_offset, file->usable_bytes);

    if (range.start >= end)
        return error_set(err, "%s: the base offset (-B) of %s is not below the target's size, %s",
                         file->path, units_size(range.start).text, units_size(end).text);
    pattern->block_bytes = target->block.block_bytes;
    pattern->align_bytes = target->block.align_bytes;
    pattern->base_offset = range.start;
    pattern->length_bytes = range.end - range.start;
    if (file->sharers > 1 && !target->block.shared_range) {
        take_slice(pattern, file);
        if (pattern->length_bytes == 0)
            return error_set(err,
                             "%s is too small to be divided among %" PRIu32
                             " ranks; enlarge it, or set SharedRange",
                             file->path, file->sharers);
    }
    /* The last I/O of a pass is cut to the range, and must still be whole sectors. */
    if (target->block.passes > 0 && (target_is_direct(target) || target->data.verify) &&
        target->block.block_bytes % SECTOR_BYTES == 0)
        pattern->length_bytes =
            round_down(pattern->length_bytes, max_u64(file->direct_align_bytes, SECTOR_BYTES));
    return check_first_block(span, target, pattern->length_bytes, err);
}

static bool resolve_distribution(struct pattern *pattern, struct effective_range **ranges,
                                 const struct target_spec *target, struct error *err)
{
    if (target->block.distribution != DISTRIBUTION_PERCENT &&
        target->block.distribution != DISTRIBUTION_ABSOLUTE)
        return true;

    size_t count = target->block.range_count;
    const struct stated_range *stated = target->block.ranges;

    pattern->ranges = *ranges = memory_zeroed(count, sizeof **ranges);
    if (target->block.distribution == DISTRIBUTION_PERCENT)
        pattern->range_count =
            distribution_percent(stated, count, pattern_positions(pattern) * pattern->align_bytes,
                                 pattern->align_bytes, *ranges);
    else
        pattern->range_count = distribution_absolute(stated, count, pattern->length_bytes,
                                                     pattern->block_bytes, *ranges);
    return pattern->range_count > 0 ||
           error_set(
               err, "%s: no range of the distribution holds a block within the %s that can be used",
               target->place.path, units_size(pattern->length_bytes).text);
}

bool targets_check_room(const struct span_spec *span, const struct target_spec *target,
                        const struct target_file *file, struct error *err)
{
    struct pattern pattern = { 0 };
    struct effective_range *ranges = NULL;
    bool has_room = resolve_bounds(&pattern, span, target, file, err) &&
                    resolve_distribution(&pattern, &ranges, target, err);

    free(ranges);
    return has_room;
}

/* Hot blocks stay where they are from run to run, and targets share them unless they have a seed.
 */
static uint64_t shuffle_key(const struct plan_request *request, size_t index, uint64_t own_seed)
{
    uint64_t key = rng_derive(request->span->seed, own_seed);

    if (request->span->targets[index].block.shuffled)
        return rng_derive(rng_derive(rng_derive(key, index), request->round), request->rank);
    return own_seed ? rng_derive(key, index) : key;
}

static bool resolve_pattern(struct pattern *pattern, struct target_resources *resources,
                            const struct plan_request *request, size_t index, struct error *err)
{
    const struct target_spec *target = &request->span->targets[index];
    const struct target_file *file = &request->files[index];
    uint64_t seed = target->block.fresh_seed ? rng_fresh_seed() : target->block.seed;

    *pattern = (struct pattern){
        .zipf_exponent =
            target->block.distribution == DISTRIBUTION_ZIPF ? target->block.zipf_exponent : 0,
        .sizes = target->block.sizes,
        .size_count = target->block.size_count,
        .random_percent = target->block.random_percent,
        .interlocked = target->block.interlocked,
        .parallel = target->block.parallel,
        .thread_stride_bytes = target->block.thread_stride_bytes,
        .passes = target->block.passes,
        .total_bytes = target->block.total_bytes,
        .total_requests = target->block.total_ios,
        .shuffled = target->block.shuffled,
        .independent = target->block.independent,
        .separate_cursors = target->block.separate_cursors,
        .read_random_percent = target->block.read_random_percent,
        .write_random_percent = target->block.write_random_percent,
        .whole_blocks = target->block.whole_blocks,
        .seed = seed,
        .shuffle_key = shuffle_key(request, index, seed),
        .write_percent = target->block.write_percent,
        .trim_percent = target->block.trim_percent,
        .shared = &resources->progress,
    };
    if (target->block.max_offset > file->usable_bytes)
        notice_warning("%s: MaxFileSize (-f) is %s, but the target ends at %s", file->path,
                       units_size(target->block.max_offset).text,
                       units_size(file->usable_bytes).text);
    if (target->block.range_bytes >
        file->usable_bytes -
            min_u64(target_range(target, file->usable_bytes).start, file->usable_bytes))
        notice_warning("%s: a RangeSize of %s would pass the target's end, so less is used",
                       file->path, units_size(target->block.range_bytes).text);
    if (!resolve_bounds(pattern, request->span, target, file, err) ||
        !resolve_distribution(pattern, &resources->ranges, target, err))
        return false;
    if (pattern->shuffled && pattern->size_count > 0) {
        pattern->tiling = resources->tiling = memory_zeroed(1, sizeof *resources->tiling);
        pattern_tile(pattern, resources->tiling);
    }
    if (pattern->passes > 0 && !pattern_passes_cover(pattern) && !pattern->independent &&
        !pattern->separate_cursors)
        notice_warning("%s: with this random pattern, Passes moves the amount of data but does not "
                       "reach every block",
                       target->place.path);
    return true;
}

/* The source is as long as the longest write, and every write starts at its start. */
static bool repeat_bytes(struct content *content, struct region *source, const char *hex,
                         uint64_t bytes, struct error *err)
{
    if (!region_map(source, bytes, 0))
        return error_system(err, errno, "cannot allocate the write source buffer of %s",
                            units_size(bytes).text);
    content->source = source->start;
    content->source_bytes = content->source_align_bytes = bytes;
    source_repeat(content->source, bytes, hex);
    return true;
}

static bool resolve_content(struct content *content, struct target_resources *resources,
                            const struct span_spec *span, const struct target_spec *target,
                            const struct target_file *file, struct error *err)
{
    *content = (struct content){
        .kind = targets_content_kind(span, target),
        .source_bytes = target->data.source_bytes,
        .source_align_bytes = 1,
        .compress_percent = target->data.compress_percent,
        .compress_chunk_bytes = target->data.compress_chunk_bytes,
        .dedupe_percent = target->data.dedupe_percent,
        .duplicate_seed = rng_fresh_seed(),
    };
    if (target->data.repeated_hex && target_writes(target))
        return repeat_bytes(content, &resources->source, target->data.repeated_hex,
                            max_u64(max_u64(target->block.block_bytes, 4 * KIB),
                                    resources->files.base.request_bytes),
                            err);
    if (content->kind != CONTENT_SOURCE || !target_writes(target))
        return true;
    if (target_is_direct(target))
        content->source_align_bytes = max_u64(file->direct_align_bytes, SECTOR_BYTES);
    if (!region_map(&resources->source, target->data.source_bytes, 0))
        return error_system(err, errno, "cannot allocate the write source buffer of %s",
                            units_size(target->data.source_bytes).text);
    content->source = resources->source.start;
    return source_fill(content->source, target->data.source_bytes, target->data.source_path, err);
}

static struct pace resolve_pace(const struct plan_request *request,
                                const struct target_spec *target)
{
    static const enum pace_kind arrivals[] = { [ARRIVAL_EVEN] = PACE_EVEN,
                                               [ARRIVAL_POISSON] = PACE_POISSON,
                                               [ARRIVAL_BURST] = PACE_PERIODIC };
    uint32_t threads = shape_target_threads(request->span, target);
    struct pace pace = { .sharers = threads * request->rank_count,
                         .turn = request->rank,
                         .block_bytes = target->block.block_bytes };

    if (target->replay.is_timed) {
        const struct script_facts *facts = target->replay.facts;

        pace.kind = PACE_OWN;
        pace.count = facts->total - facts->counts[OP_FLUSH];
        pace.period_ns = max_u64(target->replay.length_ns, 1);
    } else if (target->pace.rate_count > 0) {
        pace.kind = arrivals[target->pace.arrival];
        pace.count = target->pace.rate_count;
        pace.period_ns = target->pace.rate_period_ns;
    } else if (target->pace.users > 0) {
        pace.kind = PACE_USERS;
        pace.count = target->pace.users;
        pace.period_ns = target->pace.think_ns;
    } else if (target->pace.throughput > 0) {
        pace.kind = target->pace.throughput_in_iops ? PACE_LIMIT_IOS : PACE_LIMIT_BYTES;
        pace.count = target->pace.throughput;
        pace.period_ns = target->pace.throughput_in_iops ? NS_PER_S : NS_PER_MS;
    } else if (target->pace.burst_size > 0) {
        pace.kind = PACE_BURSTS;
        pace.count = max_u64(target->pace.burst_size / threads, 1);
        pace.period_ns = target->pace.think_ns;
    }
    return pace;
}

static unsigned mixed_ops(const struct block_spec *block)
{
    bool transfers = block->trim_percent < 100;

    return (transfers && block->write_percent < 100 ? 1U << OP_READ : 0) |
           (transfers && block->write_percent > 0 ? 1U << OP_WRITE : 0) |
           (block->trim_percent > 0 ? 1U << OP_TRIM : 0);
}

void *targets_map(const struct target_spec *target, int fd, uint64_t offset, struct region place)
{
    void *start =
        mmap(place.start, place.bytes, PROT_READ | (target->block.write_percent ? PROT_WRITE : 0),
             MAP_SHARED | (place.start ? MAP_FIXED : 0), fd, (off_t)offset);

    if (start == MAP_FAILED)
        return NULL;
    if (target->access.hint_random != target->access.hint_sequential)
        madvise(start, place.bytes, target->access.hint_random ? MADV_RANDOM : MADV_SEQUENTIAL);
    return start;
}

static bool map_file(struct target_plan *plan, struct target_resources *resources,
                     const struct target_spec *target, uint64_t inode, struct error *err)
{
    static const enum mapped_write flushes[] = { [FLUSH_NONE] = MAPPED_PLAIN,
                                                 [FLUSH_VIEW] = MAPPED_MSYNC,
                                                 [FLUSH_NVM] = MAPPED_FLUSH,
                                                 [FLUSH_NVM_NO_DRAIN] = MAPPED_FLUSH_NO_FENCE };
    const struct pattern *pattern = &resources->block.pattern;
    uint64_t offset = round_down(pattern->base_offset, (uint64_t)getpagesize());
    size_t bytes = pattern_end_offset(pattern) - offset;
    void *start = targets_map(target, plan->file.fd, offset, (struct region){ NULL, bytes });

    if (!start)
        return error_system(err, errno, "cannot map %s into memory (-Sm)", plan->path);
    resources->file = (struct region){ start, bytes };
    plan->backend = &backend_mapped;
    plan->file.mapping = start;
    plan->file.mapping_offset = offset;
    plan->file.mapped_write =
        target->access.write_through ? MAPPED_STREAMING : flushes[target->access.flush_type];
    plan->file.locks_pages = target->data.verify;
    plan->file.inode = inode;
    return true;
}

static bool resolve_scenarios(struct target_plan *plan, struct target_resources *resources,
                              const struct plan_request *request, size_t index, struct error *err)
{
    const struct target_spec *target = &request->span->targets[index];
    struct files_workload *files = &resources->files;
    uint64_t seed = rng_derive(rng_derive(request->span->seed, request->round), index);

    *files = (struct files_workload){
        .base.kind = &files_kind,
        .spec = &target->files,
        .sets = request->files[index].sets,
        .block_bytes = target->block.block_bytes,
        .passes = target->block.passes,
        .open_flags = (target_is_direct(target) ? O_DIRECT : 0) | targets_sync_flag(target),
        .verifies = target->data.verify,
        .drops_cache = target->access.drop_cache,
        .order_key = seed,
        .hot_key = rng_derive(request->span->seed, 0),
    };
    plan->workload = &files->base;
    plan->backend = &backend_files;
    plan->slots = 1;
    plan->shares_pace = shares_pace(target);
    plan->pace_seed = rng_derive(seed, request->rank);
    if (!files_workload_init(files, err) ||
        !resolve_content(&files->base.content, resources, request->span, target,
                         &request->files[index], err))
        return false;
    if (resources->source.start && files->base.content.source_bytes < files->base.request_bytes)
        return error_input(err, "%s: the RandomDataSource of %s is smaller than a block of %s",
                           plan->path, units_size(target->data.source_bytes).text,
                           units_size(files->base.request_bytes).text);
    return true;
}

static bool resolve_replay(struct target_plan *plan, struct target_resources *resources,
                           const struct plan_request *request, size_t index, struct error *err)
{
    const struct target_spec *target = &request->span->targets[index];
    const struct script_facts *facts = target->replay.facts;
    struct replay_workload *replay = &resources->replay;
    struct pattern *pattern = &resources->block.pattern;

    if (facts->extent_bytes > pattern->length_bytes)
        notice_warning("%s: the trace reaches to %s, so offsets past the %s that can be used are "
                       "folded into it. That is easier on caches and seeks; use a larger target",
                       plan->path, units_size(facts->extent_bytes).text,
                       units_size(pattern->length_bytes).text);
    pattern->length_bytes = min_u64(pattern->length_bytes, facts->extent_bytes);

    struct byte_range range = { pattern->base_offset, pattern_end_offset(pattern) };

    replay_init(replay, facts->counts, target->replay.length_ns, target_writes_through(target));
    replay->base.content = resources->block.base.content;
    replay->base.range_bytes = replay->base.pass_bytes = pattern->length_bytes;
    replay->base.request_bytes = pattern->block_bytes;
    replay->base.upkeep = (struct upkeep){ range, .flushes_at_end = target->block.flush_at_end };
    plan->workload = &replay->base;
    plan->times_schedule = true;
    if (span_is_idle(request->span) || request->span->prepare_only)
        return true;
    resources->feed = replay_feed_start(replay, facts, range, request->span->load_percent, err);
    return resources->feed != NULL;
}

bool targets_resolve(struct target_plan *plan, struct target_resources *resources,
                     const struct plan_request *request, size_t index, struct error *err)
{
    const struct target_spec *target = &request->span->targets[index];
    const struct target_file *file = &request->files[index];
    struct block_workload *block = &resources->block;

    *plan = (struct target_plan){
        .path = file->path,
        .file = { .fd = file->fd,
                  .is_device = file->is_device,
                  .flushes_metadata = target->block.flushes_metadata,
                  .priority = backend_priority(target->access.io_priority) },
        .pace = resolve_pace(request, target),
        .throttle = target->pace.throttle,
        .mixed_ops = mixed_ops(&target->block),
        .turn_step = request->rank_count,
        .slots = target->threads.request_count,
        .workload = &block->base,
        .cached = !target_is_direct(target),
        .large_pages = target->access.large_pages,
        .on_error = request->span->continues_on_error ? ON_ERROR_CONTINUE : ON_ERROR_STOP,
        .patience_ns = request->span->io_timeout_ns,
        .times_schedule = request->span->has_load,
    };
    if (target_has_scenarios(target))
        return resolve_scenarios(plan, resources, request, index, err);
    if (!resolve_pattern(&block->pattern, resources, request, index, err) ||
        !resolve_content(&block->base.content, resources, request->span, target, file, err))
        return false;
    if (target_replays(target))
        return resolve_replay(plan, resources, request, index, err);
    block->needs_stamps = target->data.verifies_strictly;
    block->flush_every = target->block.flush_every;
    block->flushes_between = target->block.flushes_between && block->flush_every > 0;
    block->failed_flush_is_final =
        request->span->continues_on_error && target->data.verify && targets_caches_writes(target);
    block->writes_through = target_writes_through(target);
    block->base.upkeep = (struct upkeep){
        .range = { block->pattern.base_offset, pattern_end_offset(&block->pattern) },
        .evicts_each_pass = target->access.drop_cache && plan->cached,
        .flushes_each_pass = target->block.flush_at_end && target->block.flushes_each_pass,
        .flushes_at_end = target->block.flush_at_end,
    };
    block_workload_init(block);
    return !target->access.mapped ||
           map_file(plan, resources, target, request->files[index].ino, err);
}
