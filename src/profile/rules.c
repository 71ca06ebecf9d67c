#include "profile/rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/cpu_list.h"
#include "base/memory.h"
#include "base/name.h"
#include "base/names.h"
#include "base/noise.h"
#include "base/units.h"
#include "profile/groups.h"
#include "profile/load.h"
#include "profile/own_files.h"
#include "profile/script.h"
#include "target/path.h"

/* A time span and the target of it that is being checked, with what several rules ask of them. */
struct subject {
    struct rule_checker *checker;

    const struct span_spec *span;
    const struct node *span_node;
    bool pooled_queue;
    bool all_mapped;
    bool all_have_backends;
    bool thread_idle; /* in a pooled queue, no target lists it */
    uint64_t thread_total;
    uint64_t pool_slots; /* the outstanding I/Os that are asked of each thread of a pool */

    const struct target_spec *target;
    const struct node *target_node;
    bool is_template;
    bool several_threads;
    bool fixed_data; /* zeros or a source buffer */
    bool any_block_target;

    const struct node *holder; /* the file set, scenario or step that is being checked */
};

/* Reports the rule if it is broken. The letter of its id gives its effect: V and X are errors, W
 * warns of each case, and N notes once that a setting has no effect. The blamed field starts the
 * sentence, and the message points at the line or flag that set it. */
static void rule(const struct subject *s, const char *id, bool broken, enum field_id blamed,
                 const char *text)
{
    if (!broken)
        return;

    struct rule_checker *checker = s->checker;
    const struct node *owner = field_item(blamed)              ? s->holder
                               : field_scope(blamed) == F_SPAN ? s->span_node
                                                               : s->target_node;
    const struct node *node = blamed == F_TARGET ? s->target_node : node_find(owner, blamed);
    const struct field *field = &fields[blamed];
    struct origin origin = node ? node->origin : owner->origin;
    struct value_text buffer;
    const char *value = node && field->kind != KIND_BOOL ? node_value(node, &buffer) : "";

    if (*id == 'V' || *id == 'X') {
        diagnose_error(checker->list, origin, "%s%s%s %s%s [%s]", field->name, *value ? " " : "",
                       value, text, checker->point ? checker->point : "", id);
    } else if (field_item(blamed) && *value) {
        diagnose_warning(checker->list, origin, "%s %s %s [%s]", field->name, value, text, id);
    } else if (*id == 'W' || !checker->noted[blamed]) {
        checker->noted[blamed] |= *id == 'N';
        diagnose_warning(checker->list, origin, "%s %s [%s]",
                         blamed == F_TARGET ? "the target" : field->name, text, id);
    }
}

#define NO_EFFECT "has no effect on Linux"
#define WITH "cannot be combined with "
#define QUEUE "a pooled queue (ThreadCount with the time span's RequestCount, -F with -O)"
#define RANDOM_IO "random I/O (Random or RandomRatio, -r or -rs)"
#define BY_WEIGHT ", which picks the target of each I/O by weight"
#define ONE_PACE ": only one of them can set the pace"
#define SLOT_LIMIT "is over the limit of 65,536 outstanding I/Os per thread"
#define OFF_SECTOR "is not a multiple of 512 bytes, which DisableOSCache (-Su) needs on any disk"
#define NEEDS_DIRECTORY "is a template: name its directory on the command line, after the profile"
#define SCENARIOS "a target with Scenarios"
#define THREAD_LIMIT "takes the run over the limit of 4,096 threads"

struct range_totals {
    uint64_t io_percent;
    uint64_t percent; /* of the target; 0 for ranges in bytes */
    bool end_early;   /* the target is covered before all the I/O is handed out */
    bool one_below_block;
};

static struct range_totals add_up_ranges(const struct block_spec *block)
{
    bool in_percent = block->distribution == DISTRIBUTION_PERCENT;
    struct range_totals totals = { 0 };

    for (size_t i = 0; i < block->range_count; i++) {
        const struct stated_range *range = &block->ranges[i];
        bool to_the_end = range->extent == 0 && i + 1 == block->range_count;

        totals.io_percent += range->io_percent;
        totals.percent += in_percent ? range->extent : 0;
        totals.end_early |= totals.percent == 100 && totals.io_percent < 100;
        totals.one_below_block |= !in_percent && range->extent < block->block_bytes && !to_the_end;
    }
    return totals;
}

static bool names_missing_thread(const struct threads_spec *threads, uint32_t pool_size)
{
    for (size_t i = 0; i < threads->chosen_count; i++)
        if (threads->chosen[i].thread >= pool_size)
            return true;
    return false;
}

static bool is_off_sector(const struct block_spec *block)
{
    uint64_t bits =
        block->block_bytes | block->align_bytes | block->thread_stride_bytes | block->base_offset;

    for (size_t i = 0; i < block->size_count; i++)
        bits |= block->sizes[i].bytes;
    return bits % NOISE_SECTOR_BYTES != 0;
}

static void check_errors(const struct subject *s)
{
    const struct span_spec *span = s->span;
    const struct access_spec *access = &s->target->access;
    const struct data_spec *data = &s->target->data;
    const struct threads_spec *threads = &s->target->threads;
    const struct pace_spec *pace = &s->target->pace;
    const struct block_spec *block = &s->target->block;
    const struct place_spec *place = &s->target->place;
    struct range_totals ranges = add_up_ranges(block);
    uint64_t backend = node_number(s->span_node, F_BACKEND); /* as stated, not as IoRing implies */
    uint64_t batch = node_number(s->span_node, F_SUBMIT_BATCH);
    bool has_stride = node_find(s->target_node, F_STRIDE) != NULL;
    bool bypass = node_find(s->target_node, F_BYPASS) != NULL;
    bool writes = block->write_percent > 0 && block->trim_percent < 100;

    rule(s, "V2", span->disable_affinity && span->affinity_count, F_DISABLE_AFFINITY,
         WITH "a list of CPUs (Affinity, -a)");
    rule(s, "V3", span->thread_count && threads->count > 1 && !target_has_scenarios(s->target),
         F_THREADS, WITH "a thread pool (ThreadCount, -F), whose threads serve every target");
    rule(s, "V4", pace->throughput && span->completion_routines, F_THROUGHPUT,
         WITH "CompletionRoutines (-x), which issues each I/O at once");
    rule(s, "V5", pace->burst_size && !pace->think_ns && !pace->users, F_BURST,
         "needs a ThinkTime (-j) to pause for after each burst");
    rule(s, "V5", pace->think_ns && !pace->burst_size && !pace->users, F_THINK_TIME,
         "needs a BurstSize (-i) or Users to say when to pause");
    rule(s, "V6", s->pooled_queue && pace->throughput, F_THROUGHPUT, WITH QUEUE BY_WEIGHT);
    rule(s, "V6", s->pooled_queue && pace->think_ns && !pace->users, F_THINK_TIME,
         WITH QUEUE BY_WEIGHT);
    rule(s, "V6", s->pooled_queue && block->parallel, F_PARALLEL, WITH QUEUE BY_WEIGHT);
    rule(s, "V7", s->pooled_queue && !threads->weight, F_WEIGHT, "must be at least 1 in " QUEUE);
    rule(s, "V8", span->thread_count && names_missing_thread(threads, span->thread_count),
         F_THREAD_TARGETS, "names a Thread that is not below ThreadCount; threads count from 0");
    rule(s, "V9", threads->chosen_count && !s->pooled_queue, F_THREAD_TARGETS, "needs " QUEUE);
    rule(s, "V10", block->random_percent && block->thread_stride_bytes, F_THREAD_STRIDE,
         WITH RANDOM_IO);
    rule(s, "V10", block->random_percent && block->interlocked, F_INTERLOCKED, WITH RANDOM_IO);
    rule(s, "V10", block->random_percent && block->parallel, F_PARALLEL, WITH RANDOM_IO);
    rule(s, "V11", block->distribution && !block->random_percent && !s->is_template, F_DISTRIBUTION,
         "needs " RANDOM_IO);
    rule(s, "V12", block->interlocked && block->thread_stride_bytes, F_THREAD_STRIDE,
         WITH "InterlockedSequential (-si), whose threads share one cursor");
    rule(s, "V12", block->interlocked && block->parallel, F_PARALLEL,
         WITH "InterlockedSequential (-si), whose requests share one cursor");
    rule(s, "V13", block->thread_stride_bytes && !s->several_threads, F_THREAD_STRIDE,
         "needs several threads (ThreadsPerFile or ThreadCount, -t or -F)");
    rule(s, "V14", ranges.one_below_block, F_DISTRIBUTION,
         "has a Range shorter than BlockSize; only the last may be 0, for the rest of the target");
    rule(s, "V15", ranges.io_percent > 100, F_DISTRIBUTION, "hands out more than 100% of the I/O");
    rule(s, "V16", ranges.percent > 100, F_DISTRIBUTION, "covers more than 100% of the target");
    rule(s, "V17", ranges.end_early, F_DISTRIBUTION,
         "covers the whole target before it has handed out 100% of the I/O");
    rule(s, "V18",
         block->distribution == DISTRIBUTION_PERCENT && ranges.percent < 100 &&
             ranges.io_percent <= 100,
         F_DISTRIBUTION,
         "hands out all the I/O but covers less than 100% of the target; "
         "end it with a Range of IO 0");
    rule(s, "V19", data->source_bytes && data->source_bytes < block->block_bytes, F_SOURCE_SIZE,
         "is less than BlockSize (-b), so no write can be cut from the source buffer");
    rule(s, "V20", access->mapped && span->completion_routines, F_MAPPED,
         WITH "CompletionRoutines (-x), as a copy in memory has no completion");
    rule(s, "V20", access->mapped && access->disable_os_cache, F_MAPPED,
         WITH "DisableOSCache (-Su, -Sh), as a mapping is the cache");
    rule(s, "V21", access->flush_type && !access->mapped, F_FLUSH_TYPE,
         "needs MemoryMappedIo (-Sm)");
    rule(s, "V22", block->max_offset && block->max_offset <= block->base_offset, F_MAX_OFFSET,
         "must be above BaseFileOffset (-B), as both count from the start of the target");
    rule(s, "V23", s->is_template && s->checker->to_be_run, F_PATH,
         target_has_scenarios(s->target) ? NEEDS_DIRECTORY
                                         : "is a template: name its target on the command line, as "
                                           "in diskspd -X PROFILE test.dat");
    rule(s, "V24", s->thread_idle, F_THREAD_COUNT,
         "has a thread that no ThreadTargets lists, which would have no target");

    rule(s, "X1", block->random_percent && has_stride, F_STRIDE, WITH RANDOM_IO);
    rule(s, "X2", !threads->request_count && !s->pooled_queue, F_REQUESTS,
         "must be at least 1, except in " QUEUE);
    rule(s, "X2", !threads->count && !span->thread_count, F_THREADS,
         "must be at least 1, except with a thread pool (ThreadCount, -F)");
    rule(s, "X2", span->measure_series && !span->bucket_ms, F_BUCKET,
         "must be at least 1 when the time series is collected");
    rule(s, "X3", s->thread_total > LIMIT_THREADS && span->thread_count, F_THREAD_COUNT,
         THREAD_LIMIT);
    rule(s, "X3", s->thread_total > LIMIT_THREADS && threads->count > 1 && !span->thread_count,
         F_THREADS, THREAD_LIMIT);
    rule(s, "X3", threads->request_count > LIMIT_SLOTS, F_REQUESTS, SLOT_LIMIT);
    rule(s, "X3", s->pool_slots > LIMIT_SLOTS && span->request_count, F_SPAN_REQUESTS, SLOT_LIMIT);
    rule(s, "X3",
         s->pool_slots > LIMIT_SLOTS && !span->request_count &&
             threads->request_count <= LIMIT_SLOTS,
         F_REQUESTS, "added up over the targets of a pool " SLOT_LIMIT);
    rule(s, "X3", pace->users > LIMIT_USERS, F_USERS,
         "is over the limit of 1,000,000 users of a target");
    rule(s, "X4", span->disable_affinity && node_find(s->span_node, F_TRAVERSAL),
         F_DISABLE_AFFINITY, WITH "an order of CPUs (AffinityTraversal, -a)");
    rule(s, "X5", span->io_ring && span->completion_routines, F_IO_RING,
         WITH "CompletionRoutines (-x), which never submits a batch");
    rule(s, "X5", span->io_ring && access->mapped, F_IO_RING,
         WITH "MemoryMappedIo (-Sm), which submits nothing");
    rule(s, "X5", span->io_ring && backend != BACKEND_AUTO && backend != BACKEND_IO_URING,
         F_BACKEND, WITH "IoRing (-u), which uses io_uring");
    rule(s, "X5", span->io_ring && batch, F_SUBMIT_BATCH, WITH "IoRing (-u), which sets the batch");
    rule(s, "X5", span->batch_percent > 100, F_RING_BATCH, "is a percentage, from 1 to 100");
    rule(s, "X5", span->completion_routines && batch > 1, F_SUBMIT_BATCH,
         WITH "CompletionRoutines (-x), which submits each I/O alone");
    rule(s, "X6", span->completion_depth && span->completion_routines, F_COMPLETION_DEPTH,
         WITH "CompletionRoutines (-x), which takes each completion alone");
    rule(s, "X6", span->completion_depth && s->all_mapped, F_COMPLETION_DEPTH,
         "needs a target without MemoryMappedIo (-Sm), which has no completions");
    rule(s, "X7", bypass && !access->disable_os_cache, F_BYPASS, "needs DisableOSCache (-Su)");
    rule(s, "X7", bypass && writes, F_BYPASS, WITH "writes (WriteRatio, -w)");
    rule(s, "X7", bypass && access->mapped, F_BYPASS, WITH "MemoryMappedIo (-Sm)");
    rule(s, "X8", pace->rate_count && pace->users, F_RATE, WITH "Users" ONE_PACE);
    rule(s, "X8", pace->rate_count && pace->throughput, F_RATE, WITH "Throughput (-g)" ONE_PACE);
    rule(s, "X8", pace->rate_count && pace->burst_size, F_RATE, WITH "BurstSize (-i)" ONE_PACE);
    rule(s, "X8", pace->rate_count && s->pooled_queue, F_RATE, WITH QUEUE BY_WEIGHT);
    rule(s, "X8", pace->users && pace->throughput, F_USERS, WITH "Throughput (-g)" ONE_PACE);
    rule(s, "X8", pace->users && pace->burst_size, F_USERS,
         WITH "BurstSize (-i), as each user thinks after every I/O");
    rule(s, "X8", pace->users && s->pooled_queue, F_USERS, WITH QUEUE BY_WEIGHT);
    rule(s, "X9", block->size_count && has_stride, F_STRIDE,
         WITH "BlockSizes, where sequential I/O moves by the size of each I/O");
    rule(s, "X9", block->size_count && block->parallel, F_PARALLEL,
         WITH "BlockSizes, as requests of different sizes cannot walk one path");
    rule(s, "X10", block->passes && block->thread_stride_bytes, F_PASSES,
         WITH "ThreadStride (-T), as its threads share one cursor");
    rule(s, "X10", block->passes && block->parallel, F_PASSES,
         WITH "ParallelAsyncIO (-p), which would repeat some blocks and miss others");
    rule(s, "X10",
         block->passes && has_stride && block->align_bytes != block->block_bytes &&
             !block->size_count && !block->separate_cursors,
         F_PASSES,
         "needs a StrideSize (-s) equal to BlockSize, so that a pass covers the range once");
    rule(s, "X10", block->passes && span->steady_round_ns, F_PASSES,
         WITH "SteadyState, whose warm-up would use the passes up");
    rule(s, "X11", data->compress_percent && data->pattern != PATTERN_UNIQUE, F_COMPRESS,
         "needs the Pattern unique");
    rule(s, "X11", data->dedupe_percent && data->pattern != PATTERN_UNIQUE, F_DEDUPE,
         "needs the Pattern unique");
    rule(s, "X12", data->verify && block->trim_percent, F_VERIFY,
         WITH "TrimRatio, as a trimmed block may read back as anything");
    rule(s, "X12", data->verify && data->compress_percent, F_VERIFY,
         WITH "CompressPercent, as it chooses the data itself");
    rule(s, "X12", data->verify && data->dedupe_percent, F_VERIFY,
         WITH "DedupePercent, as its stamps make every block different");
    rule(s, "X12", data->verify && s->fixed_data, F_VERIFY,
         WITH "the Pattern zero or random (-Z), as it chooses the data itself");
    rule(s, "X12", data->verify && is_off_sector(block), F_VERIFY,
         "stamps whole sectors, so block sizes, the alignment or stride, ThreadStride and "
         "BaseFileOffset must be multiples of 512");
    rule(s, "X60", node_find(s->target_node, F_LOG) && !target_has_log(s->target), F_LOG,
         "needs a Bandwidth, Iops or Latency, which gives the start of its files' names");
    rule(s, "X60", target_has_log(s->target) && experiment_is_search(span->experiment), F_LOG,
         WITH "a search, whose runs, and so whose files, are not known beforehand");
    rule(s, "X13", block->flush_every && !writes, F_FLUSH_EVERY, "needs writes (WriteRatio, -w)");
    rule(s, "X13", block->flush_at_end && !writes, F_FLUSH_AT_END, "needs writes (WriteRatio, -w)");
    rule(s, "X13", block->flush_every && block->flushes_between && pace->users, F_FLUSH_BETWEEN,
         WITH "Users, each of whom waits for its own flush");
    rule(s, "X13", block->flush_at_end && span->cooldown_ns, F_FLUSH_AT_END,
         WITH "a Cooldown (-C), whose writes it would have to flush too");
    rule(s, "X13", access->fill_cache && access->drop_cache, F_FILL_CACHE, WITH "DropCache");
    rule(s, "X13",
         place->prepare == PREPARE_EMPTY && (block->write_percent < 100 || access->mapped),
         F_PREPARE,
         "needs WriteRatio 100 and no MemoryMappedIo, as nothing beyond a file's end can be read "
         "or mapped");
    rule(s, "X13", place->prepare == PREPARE_EMPTY && !place->file_bytes, F_PREPARE,
         "needs a FileSize to say how far the file grows");
    rule(s, "X13", place->append && place->prepare != PREPARE_EMPTY, F_APPEND,
         "needs Prepare empty");
    rule(s, "X13", place->append && (block->max_offset || block->base_percent), F_APPEND,
         WITH "MaxFileSize (-f) or BasePercent, which count from the start of the file");
}

static void check_timing(const struct subject *s)
{
    static const enum field_id own[] = { F_START_DELAY, F_RAMP_TIME, F_RUN_TIME };
    const struct pace_spec *pace = &s->target->pace;
    const struct throttle_spec *throttle = &pace->throttle;
    bool has_other_pace = pace->rate_count || pace->users || pace->throughput || pace->burst_size;
    enum field_id holder = throttle->pause_ns ? F_PAUSE : F_THROTTLE;
    bool capped_twice = false;

    for (size_t op = 0; op < COUNT_OF(throttle->caps); op++)
        capped_twice |= throttle->caps[op].ios && throttle->caps[op].bytes;
    rule(s, "X8", throttle_is_set(throttle) && has_other_pace, holder,
         WITH "Rate, Users, Throughput (-g) or BurstSize (-i)" ONE_PACE);
    rule(s, "X8", throttle_is_set(throttle) && s->pooled_queue, holder, WITH QUEUE BY_WEIGHT);
    rule(s, "X8", throttle_has_caps(throttle) && s->target->block.trim_percent % 100 != 0,
         F_THROTTLE, WITH "trims among other I/O; give the trims a target of their own");
    rule(s, "X8", node_find(s->target_node, F_THROTTLE_GAPS) && !throttle_has_caps(throttle),
         F_THROTTLE_GAPS, "needs a limit in the Throttle, such as ReadIops");
    rule(s, "X8", capped_twice, F_THROTTLE, "limits one operation both in I/Os and in bytes");
    rule(s, "X8", throttle->spin_ns > throttle->pause_ns, F_PAUSE_SPIN, "is longer than the Pause");
    rule(s, "X8", throttle->spin_ns && s->span->thread_count, F_PAUSE_SPIN,
         WITH "a thread pool (ThreadCount, -F), whose other targets it would hold up");
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        bool is_set = node_number(s->target_node, own[i]) > 0;

        rule(s, "X40", is_set && s->pooled_queue, own[i], WITH QUEUE BY_WEIGHT);
        rule(s, "X40", is_set && s->span->steady_round_ns, own[i],
             WITH "SteadyState, which decides for all targets when they are measured");
    }
}

static void check_queue(const struct subject *s)
{
    static const enum field_id of_own_threads[] = { F_SHARED_QUEUE, F_QUEUE, F_POLL, F_CPUS };
    static const enum field_id of_io_uring[] = { F_POLL, F_QUEUE_ASYNC_EVERY,
                                                 F_QUEUE_KERNEL_SUBMITS };
    const struct target_spec *target = s->target;
    const struct queue_spec *queue = &target->queue;

    for (size_t i = 0; i < COUNT_OF(of_own_threads); i++)
        rule(s, "X30", s->span->thread_count && node_find(s->target_node, of_own_threads[i]),
             of_own_threads[i],
             WITH "a thread pool (ThreadCount, -F), whose threads serve every target");
    for (size_t i = 0; i < COUNT_OF(of_io_uring); i++)
        rule(s, "X30",
             node_number(s->target_node, of_io_uring[i]) &&
                 (target_backend(s->span, target) != BACKEND_IO_URING || target->access.mapped),
             of_io_uring[i], "needs io_uring, and not another Backend or MemoryMappedIo (-Sm)");
    rule(s, "X30", queue->polls && !target_is_direct(target), F_POLL,
         "needs DisableOSCache (-Su), as only direct I/O can be polled");
    rule(s, "X30", queue->collect_most && queue->collect_least > queue->collect_most,
         F_QUEUE_COLLECT_LEAST, "is above CollectAtMost");
    rule(s, "X30", target->threads.cpus && cpu_list_count(target->threads.cpus) == 0, F_CPUS,
         "is not a list of CPUs such as 0-3,8");
    rule(s, "W30", s->all_have_backends && s->span->backend && target == s->span->targets,
         F_BACKEND, "has no effect, since every target has its own; set Queue.Backend");
}

/* `first` is the first target of the same SharedQueue, whose settings the threads follow. */
static void check_sharer(const struct subject *s, const struct node *first)
{
    static const enum field_id paces[] = { F_THROUGHPUT, F_BURST, F_RATE, F_USERS };
    static const enum field_id common[] = { F_THREADS,
                                            F_REQUESTS,
                                            F_TURN_ORDER,
                                            F_TURN_LENGTH,
                                            F_TURN_AT_ONCE,
                                            F_QUEUE_BACKEND,
                                            F_QUEUE_BATCH,
                                            F_QUEUE_COLLECT_MOST,
                                            F_QUEUE_COLLECT_LEAST,
                                            F_QUEUE_REFILL_AT,
                                            F_QUEUE_BLOCKING,
                                            F_QUEUE_ASYNC_EVERY,
                                            F_QUEUE_KERNEL_SUBMITS,
                                            F_POLL,
                                            F_CPUS,
                                            F_MAPPED,
                                            F_START_DELAY,
                                            F_DELAY_FROM,
                                            F_RAMP_TIME,
                                            F_RUN_TIME,
                                            F_READ_IOPS,
                                            F_WRITE_IOPS,
                                            F_TRIM_IOPS,
                                            F_READ_BYTES,
                                            F_WRITE_BYTES,
                                            F_TRIM_BYTES,
                                            F_THROTTLE_GAPS,
                                            F_PAUSE,
                                            F_PAUSE_EVERY,
                                            F_PAUSE_SPIN };

    for (size_t i = 0; i < COUNT_OF(common); i++) {
        const char *own = node_typed(s->target_node, common[i]);
        const char *theirs = node_typed(first, common[i]);

        rule(s, "X31",
             field_holds_text(common[i])
                 ? strcmp(own ? own : "", theirs ? theirs : "") != 0
                 : node_number(s->target_node, common[i]) != node_number(first, common[i]),
             common[i], "must be the same for all targets of a SharedQueue");
    }
    for (size_t i = 0; i < COUNT_OF(paces); i++)
        rule(s, "X31", node_number(s->target_node, paces[i]), paces[i],
             WITH "a SharedQueue, whose targets have no pace of their own; use Throttle or Pause");
    rule(s, "X31",
         throttle_has_caps(&s->target->pace.throttle) &&
             (s->target->block.write_percent != node_number(first, F_WRITE_RATIO) ||
              s->target->block.trim_percent != node_number(first, F_TRIM_RATIO)),
         F_THROTTLE, "needs the same WriteRatio and TrimRatio on all targets of a SharedQueue");
    rule(s, "X31", s->target->block.parallel, F_PARALLEL,
         WITH "a SharedQueue, whose requests go from one target to another");
}

static bool has_size_for(const struct block_spec *block, enum operation op)
{
    for (size_t i = 0; i < block->size_count; i++)
        if (size_serves(&block->sizes[i], op))
            return true;
    return block->size_count == 0;
}

static void check_sizes_and_order(const struct subject *s)
{
    const struct block_spec *block = &s->target->block;
    bool moves_data = block->trim_percent < 100;
    bool by_op = false, has_align = false, misaligned = false, has_run = false, backwards = false;
    uint64_t least_bytes = block->block_bytes;

    for (size_t i = 0; i < block->size_count; i++) {
        by_op |= block->sizes[i].use != SIZE_FOR_ALL;
        has_align |= block->sizes[i].align_bytes > 0;
        misaligned |= block->sizes[i].align_bytes % max_u64(block->align_bytes, 1) != 0;
        least_bytes = min_u64(least_bytes, block->sizes[i].bytes);
    }
    FOR_EACH_NODE (size, s->target_node, F_SIZE) {
        has_run |= node_find(size, F_SIZE_UP_TO) != NULL;
        backwards |=
            node_find(size, F_SIZE_UP_TO) && node_number(size, F_SIZE_UP_TO) < size->number;
    }
    rule(s, "X9", has_run && block->size_count > LIMIT_BLOCK_SIZES, F_BLOCK_SIZES,
         "has more than 4,096 sizes");
    rule(s, "X9", backwards, F_BLOCK_SIZES, "has a Size whose UpTo is less than itself");
    rule(s, "X9",
         (moves_data && block->write_percent < 100 && !has_size_for(block, OP_READ)) ||
             (moves_data && block->write_percent > 0 && !has_size_for(block, OP_WRITE)) ||
             (block->trim_percent > 0 && !has_size_for(block, OP_TRIM)),
         F_BLOCK_SIZES, "has no Size for one of the target's operations");
    rule(s, "X9", has_align && (misaligned || !block->random_percent), F_BLOCK_SIZES,
         "has an Align, which needs a Random that it is a multiple of");
    rule(s, "X9", by_op && block->random_percent < 100 && !block->separate_cursors, F_BLOCK_SIZES,
         "has sizes For one operation, which need SeparateCursors unless all I/O is random");
    for (enum field_id id = F_READ_RANDOM_RATIO; id <= F_WRITE_RANDOM_RATIO; id++) {
        bool stated = node_find(s->target_node, id) != NULL;

        rule(s, "X23", stated && !(block->random_percent && block->separate_cursors), id,
             "needs Random and SeparateCursors");
        rule(s, "X23", stated && block->trim_percent, id, WITH "TrimRatio");
    }
    rule(s, "X23", block->separate_cursors && (block->interlocked || block->parallel),
         F_SEPARATE_CURSORS,
         WITH "InterlockedSequential (-si) or ParallelAsyncIO (-p), which have other cursors");
    rule(s, "X23", block->shuffled && !block->random_percent, F_SHUFFLE, "needs " RANDOM_IO);
    rule(s, "X23", block->shuffled && block->distribution, F_SHUFFLE,
         WITH "a Distribution, which visits some blocks more often");
    rule(s, "X23", block->shuffled && (by_op || has_align), F_SHUFFLE,
         WITH "a Size that has For or Align, as one set of blocks serves all operations");
    rule(s, "X23", block->shuffled && block->random_percent && block->align_bytes != least_bytes,
         F_SHUFFLE, "needs the block size as the alignment; set Random to 0");
    rule(s, "X10", block->total_bytes && s->span->steady_round_ns, F_TOTAL_BYTES,
         WITH "SteadyState, whose warm-up would use the amount up");
    rule(s, "X10", block->total_ios && s->span->steady_round_ns, F_TOTAL_IOS,
         WITH "SteadyState, whose warm-up would use the amount up");
}

static void check_content(const struct subject *s)
{
    const struct data_spec *data = &s->target->data;
    size_t digits = data->repeated_hex ? strlen(data->repeated_hex) : 0;
    bool long_chunks = data->compress_chunk_bytes > 4 * KIB;

    rule(s, "X11", data->pattern == PATTERN_REPEATED && !digits, F_PATTERN, "needs RepeatedHex");
    rule(s, "X11", digits && data->pattern != PATTERN_REPEATED && !data->compress_percent,
         F_REPEATED_HEX, "needs the Pattern repeated, or CompressPercent");
    rule(s, "X11",
         digits && (digits % 2 || digits > 2 * MOST_REPEATED_BYTES ||
                    strspn(data->repeated_hex, "0123456789abcdefABCDEF") < digits),
         F_REPEATED_HEX, "is not 1 to 4,096 pairs of hexadecimal digits");
    rule(s, "X11", long_chunks && !data->compress_percent, F_COMPRESS_CHUNK,
         "needs CompressPercent");
    rule(s, "X11", data->compress_chunk_bytes % (4 * KIB) != 0, F_COMPRESS_CHUNK,
         "is not a multiple of 4 KiB");
    rule(s, "X11", long_chunks && data->dedupe_percent, F_COMPRESS_CHUNK,
         WITH "DedupePercent, whose duplicates are 4 KiB each");
    rule(s, "X12", data->verify && data->pattern == PATTERN_REPEATED, F_VERIFY,
         WITH "the Pattern repeated, as it chooses the data itself");
}

/* Where the profile has the target's range end; UINT64_MAX if it leaves that to the file. */
static uint64_t stated_end(const struct target_spec *target)
{
    uint64_t end = min_u64(target->place.file_bytes ? target->place.file_bytes : UINT64_MAX,
                           target->block.max_offset ? target->block.max_offset : UINT64_MAX);

    if (target->block.range_bytes == 0)
        return end;
    return min_u64(end, add_capped(target->block.base_offset, target->block.range_bytes));
}

/* For two targets with one Path. It may wait for the storage, so ask it last. */
static bool have_files_of_their_own(const struct target_spec *a, const struct target_spec *b)
{
    return strcmp(a->name, b->name) != 0 && path_names_directory(a->place.path);
}

static bool is_changed_unverified(const struct span_spec *span, const struct target_spec *target)
{
    for (const struct target_spec *other = span->targets;
         other < span->targets + span->target_count; other++) {
        uint64_t start = max_u64(target->block.base_offset, other->block.base_offset);

        if (!other->data.verify && target_changes_data(other) &&
            !target_range_follows_size(target) && !target_range_follows_size(other) &&
            strcmp(other->place.path, target->place.path) == 0 && start < stated_end(target) &&
            start < stated_end(other) && !have_files_of_their_own(target, other))
            return true;
    }
    return false;
}

/* A run finds these faults itself, from the sizes that the file and the storage really have. They
 * are certain whatever those are. */
static void check_foreseen(const struct subject *s)
{
    const struct target_spec *target = s->target;
    const struct block_spec *block = &target->block;
    uint64_t end = stated_end(target);
    enum field_id ended_by = end == target->place.file_bytes ? F_FILE_SIZE
                             : end == block->max_offset      ? F_MAX_OFFSET
                                                             : F_RANGE_SIZE;
    uint64_t room = end - min_u64(end, block->base_offset);
    uint64_t threads = s->span->thread_count ? s->span->thread_count : target->threads.count;
    uint64_t range_start = 0;
    bool range_off_sector = false;
    const struct {
        enum field_id id;
        uint64_t bytes;
    } aligned[] = {
        { F_BLOCK_SIZE, block->block_bytes },
        { block->random_percent ? F_RANDOM : F_STRIDE,
          block->align_bytes == block->block_bytes ? 0 : block->align_bytes },
        { F_THREAD_STRIDE, block->thread_stride_bytes },
        { F_BASE_OFFSET, block->base_offset },
    };

    rule(s, "X16", room < block->block_bytes && (room > 0 || ended_by == F_FILE_SIZE), ended_by,
         block->base_offset ? "leaves less than one block above BaseFileOffset"
         : end >= KIB       ? "is less than one block"
                      : "is less than one block; a bare number counts bytes, so write 64M or 64G");
    rule(s, "X16",
         room >= block->block_bytes && threads > 0 && !target->threads.chosen_count &&
             multiply_capped(threads - 1, block->thread_stride_bytes) > room - block->block_bytes,
         F_THREAD_STRIDE, "starts the last thread past the end of the range");
    for (size_t i = 0; block->distribution == DISTRIBUTION_ABSOLUTE && i < block->range_count;
         range_start += block->ranges[i++].extent)
        range_off_sector |= block->ranges[i].io_percent && range_start % NOISE_SECTOR_BYTES != 0;
    rule(s, "X17", range_off_sector && (target->data.verify || target->access.disable_os_cache),
         F_DISTRIBUTION, "has a Range that does not start at a multiple of 512 bytes");
    rule(s, "X18",
         !target_has_scenarios(target) && target->data.verify &&
             is_changed_unverified(s->span, target),
         F_VERIFY, "needs every target that changes the same range of the file to have it too");
    if (!target->access.disable_os_cache || target_replays(target))
        return;
    for (size_t i = 0; i < COUNT_OF(aligned); i++)
        rule(s, "X17", aligned[i].bytes % NOISE_SECTOR_BYTES != 0, aligned[i].id,
             aligned[i].id == F_RANDOM ? OFF_SECTOR
                 "; Random is the alignment, and 0 is the block size"
                                       : OFF_SECTOR);
    for (size_t i = 0; i < block->size_count; i++)
        rule(s, "X17", block->sizes[i].bytes % NOISE_SECTOR_BYTES != 0, F_BLOCK_SIZES, OFF_SECTOR);
}

/* Whether the target is the second of a Count that shares one file. */
static bool shares_file_in_group(const struct subject *s)
{
    return !target_has_scenarios(s->target) && s->target_node->member == 2 &&
           s->target_node->number > 1 &&
           strcmp(s->target->place.path, s->target[-1].place.path) == 0 &&
           !have_files_of_their_own(s->target, &s->target[-1]);
}

/* As other tools would have it: {i}, $jobnum or %d. */
static bool seems_to_hold_a_number(const char *path)
{
    for (; (path = strpbrk(path, "{$%")); path++)
        if (!text_starts_with(path, "{rank}") && !text_starts_with(path, "{host}") &&
            !text_starts_with(path, "{n}") && !text_starts_with(path, "{n0}"))
            return true;
    return false;
}

static void check_warnings(const struct subject *s)
{
    const struct span_spec *span = s->span;
    const struct access_spec *access = &s->target->access;
    const struct data_spec *data = &s->target->data;
    const struct threads_spec *threads = &s->target->threads;
    const struct pace_spec *pace = &s->target->pace;
    const struct block_spec *block = &s->target->block;
    const char *path = s->target->place.path;
    const struct node *separation = node_find(s->span_node, F_SEPARATION);
    const struct node *alignment =
        node_find(s->target_node, block->random_percent ? F_RANDOM : F_STRIDE);
    bool left_behind =
        alignment && alignment->left_behind && block->align_bytes != block->block_bytes;
    /* A file does not tell what was edited, but blocks that overlap are seldom meant. The exception
     * is a large block at any sector or page, which is how backup programs are modelled. */
    bool is_loosely_aligned =
        block->random_percent && block->align_bytes <= 4 * KIB && block->block_bytes > 64 * KIB;
    bool is_refused = s->checker->foresees_run && access->disable_os_cache && is_off_sector(block);
    bool overlaps = !is_refused && alignment && alignment->origin.line && !left_behind &&
                    !block->size_count && !s->checker->block_varied && !is_loosely_aligned &&
                    block->align_bytes < block->block_bytes;
    uint64_t slots = span->thread_count ? s->pool_slots : threads->request_count;

    rule(s, "W1", block->parallel && threads->request_count == 1 && !block->random_percent,
         F_PARALLEL, "has no effect with one outstanding request (RequestCount, -o)");
    rule(s, "W2", block->interlocked && !s->several_threads, F_INTERLOCKED,
         "has no effect with one thread");
    rule(s, "W3",
         s->several_threads && !block->random_percent && !target_shares_cursor(s->target) &&
             !block->thread_stride_bytes,
         F_TARGET,
         "has sequential threads that repeat each other's offsets; InterlockedSequential (-si) or "
         "ThreadStride (-T) keeps them apart");
    rule(s, "W3", shares_file_in_group(s) && !s->is_template && !block->random_percent, F_PATH,
         "is the same for every target of the Count, which repeat each other's offsets; {n} in it "
         "gives each a file");
    rule(s, "W16", shares_file_in_group(s) && seems_to_hold_a_number(path), F_PATH,
         "is one file for every target of the Count; only {n} stands for a target's number");
    rule(s, "W16", !s->target_node->member && !s->is_template && groups_has_mark(path), F_PATH,
         "holds {n}, which stays as it is because the target has no Count");
    rule(s, "W4", access->hint_random && !block->random_percent, F_HINT_RANDOM,
         "is only a hint to the cache, and the I/O is still sequential; add Random (-r)");
    rule(s, "W5", pace->think_ns && pace->throughput, F_THINK_TIME,
         "has no effect, because the rate limit (Throughput, -g) overrides think time");
    rule(s, "W6", target_backend(span, s->target) == BACKEND_SYNC && slots > 1 && !access->mapped,
         s->target->queue.backend ? F_QUEUE_BACKEND : F_BACKEND,
         "sync has one I/O in flight per thread, whatever RequestCount (-o) says");
    rule(s, "W7", span->request_count && !span->thread_count, F_SPAN_REQUESTS,
         "of a time span has no effect without a thread pool (ThreadCount, -F)");
    rule(s, "W7", threads->weight > 1 && !s->pooled_queue, F_WEIGHT,
         "has no effect without " QUEUE);
    rule(s, "W7", s->checker->requests_varied && s->pooled_queue, F_REQUESTS,
         "of a target has no effect in a pooled queue; vary span.RequestCount");
    rule(s, "W8", left_behind && block->random_percent, F_RANDOM,
         "keeps the old block size; --set Random=0 makes it follow the new one");
    rule(s, "W8", left_behind && !block->random_percent, F_STRIDE,
         "keeps the old block size; --set StrideSize=0 makes it follow the new one");
    rule(s, "W8", overlaps && block->random_percent, F_RANDOM,
         "is less than BlockSize, so blocks overlap; Random 0 follows the block size");
    rule(s, "W8", overlaps && !block->random_percent, F_STRIDE,
         "is less than BlockSize, so blocks overlap; StrideSize 0 follows the block size");
    /* VM Fleet keeps such templates, and adds the random pattern along with the target. */
    rule(s, "W9", block->distribution && s->is_template && !block->random_percent, F_DISTRIBUTION,
         "needs " RANDOM_IO " before this template can run");
    rule(s, "W10", value_is_padded(path) || value_is_padded(data->source_path), F_TARGET,
         "has a path that starts or ends with a blank, which a saved profile or result will drop");
    rule(s, "W10", !value_fits_xml(path) || !value_fits_xml(data->source_path), F_TARGET,
         "has a path that is not UTF-8 or holds control characters, so reports will misspell it");
    rule(s, "W11", (s->fixed_data || data->pattern == PATTERN_REPEATED) && span->random_write_data,
         F_PATTERN, "(-Z) sets this target's data, so RandomWriteData (-Zr) has no effect on it");
    rule(s, "W72", node_find(s->target_node, F_REPLAY_DISK) && !target_replays(s->target),
         F_REPLAY_DISK, "has no effect without Replay");
    rule(s, "N1", access->hint_temporary, F_HINT_TEMPORARY, NO_EFFECT);
    rule(s, "N1", node_find(s->target_node, F_BYPASS), F_BYPASS, NO_EFFECT);
    rule(s, "N1", separation && separation->number && access->large_pages, F_SEPARATION,
         NO_EFFECT ", nor anywhere with UseLargePages (-l)");
    rule(s, "N1", separation, F_SEPARATION, NO_EFFECT);
}

static bool is_named_by_a_step(const struct files_spec *files, uint32_t set)
{
    for (const struct scenario_spec *scenario = files->scenarios;
         scenario < files->scenarios + files->scenario_count; scenario++)
        for (size_t i = 0; i < scenario->step_count; i++)
            if (scenario->steps[i].set == set || scenario->steps[i].to_set == set)
                return true;
    return false;
}

/* The sizes of the user's own files, and so of their copies, are not known here. */
static bool stays_empty(const struct files_spec *files, const struct set_spec *set)
{
    for (size_t i = 0; i < files->set_count && set->uses & SET_ADDED_TO; i++)
        if (files->sets[i].from_path)
            return false;
    return !set->from_path && set->most_bytes == 0;
}

/* A directory of the command line may hold {n}, which the set's From has had replaced. */
static bool may_be_read(const struct subject *s, const struct set_spec *set)
{
    const struct names *given = s->checker->given_roots;
    uint32_t member = s->target_node->member;
    struct names roots = { 0 };

    for (size_t i = 0; i < given->count; i++)
        *ARRAY_APPEND(roots.items, roots.count) =
            member > 0 ? groups_numbered(given->items[i], member) : text_copy(given->items[i]);

    bool allowed = own_files_are_allowed(set, s->target->place.path, &roots);
    names_free(&roots);
    return allowed;
}

static void check_set_path(const struct subject *s, enum field_id id)
{
    const char *path = node_typed(s->holder, id);

    if (!path)
        return;
    rule(s, "V23", *path == '*' && !s->is_template && s->checker->to_be_run, id, NEEDS_DIRECTORY);
    rule(s, "W16", !s->target_node->member && !s->is_template && groups_has_mark(path), id,
         "holds {n}, which stays as it is because the target has no Count");
}

static void check_set(const struct subject *s, uint32_t number)
{
    const struct rule_checker *checker = s->checker;
    const struct target_spec *target = s->target;
    const struct set_spec *set = &target->files.sets[number];

    check_set_path(s, F_FILES_IN);
    check_set_path(s, F_FILES_FROM);
    /* What is only printed or compared reads nothing. */
    rule(s, checker->to_be_run || checker->foresees_run ? "X21" : "W22",
         set->from_path && checker->given_roots && !may_be_read(s, set), F_FILES_FROM,
         "may lie outside the target, and a profile or a result cannot have such files read; write "
         "a path from the target's Path without \"..\", or a template such as *1/train, or give it "
         "with --set NAME.From=DIRECTORY");
    rule(s, "W22", !is_named_by_a_step(&target->files, number), F_FILES_NAME,
         "is that of a set that no step uses");
    rule(s, "W22",
         stays_empty(&target->files, set) && set->uses & (SET_READ | SET_OVERWRITTEN) &&
             !(set->uses & SET_TRUNCATED),
         F_FILES_NAME,
         "is that of a set whose files are all empty, so its steps move no data; give it a Size");
    rule(s, "W22", set->from_path && target->data.verify && set->uses & SET_READ, F_FILES_FROM,
         "holds your own files, which have no stamps, so Verify does not check what is read there");
    rule(s, "W22",
         set->zipf_exponent > 0 && target->block.passes && target->files.first_set == number,
         F_FILES_ZIPF, "has no effect with Passes, which picks each file once in a pass");
}

/* A metric that starts with the name would be taken for one of such a target, or of its group. */
static bool names_a_target(const struct span_spec *span, const char *name)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (strcmp(span->targets[i].name, name) == 0 || name_is_member(span->targets[i].name, name))
            return true;
    return false;
}

static void check_scenario(struct subject *s, const struct node *scenario)
{
    const struct data_spec *data = &s->target->data;

    s->holder = scenario;
    rule(s, "X20", names_a_target(s->span, node_stated_name(scenario)), F_SCENARIO_NAME,
         "of a scenario is also that of a target in the time span, or of a group of them, so a "
         "metric could not tell them apart");
    FOR_EACH_CHILD (step, scenario) {
        enum field_id id = field_find(step->id, fields[F_BLOCK_SIZE].name);
        uint64_t bytes = node_number(step, id);
        bool off_sector = bytes % NOISE_SECTOR_BYTES != 0;

        s->holder = step;
        rule(s, "V19", data->source_bytes && data->source_bytes < bytes && step->id == F_DO_WRITE,
             id, "is more than SizeInBytes, so no write can be cut from the source buffer");
        rule(s, "X12", off_sector && data->verify, id,
             "is not a multiple of 512 bytes, and Verify stamps whole sectors");
        rule(s, "X17", off_sector && s->checker->foresees_run && s->target->access.disable_os_cache,
             id, OFF_SECTOR);
    }
}

static void check_file_target(struct subject *s)
{
    static const enum field_id of_back_ends[] = { F_COMPLETION_ROUTINES, F_IO_RING,
                                                  F_COMPLETION_DEPTH, F_BACKEND, F_SUBMIT_BATCH };
    const struct target_spec *target = s->target;
    const struct files_spec *files = &target->files;
    bool writes = target_writes(target), has_data = false;
    uint32_t number = 0;

    rule(s, "X19", s->span->thread_count, F_THREAD_COUNT,
         WITH SCENARIOS ", which has threads of its own; set ThreadsPerFile on each target");
    rule(s, "X19", target->pace.throughput && !target->pace.throughput_in_iops, F_THROUGHPUT,
         "counts bytes, and " SCENARIOS " is paced by whole scenarios; give it unit=\"IOPS\", or "
         "use Rate");
    rule(s, "X19", target->access.mapped, F_MAPPED, WITH "Scenarios, whose steps are system calls");
    rule(s, "X19", target->block.passes && files->first_set == NO_SET, F_PASSES,
         "counts the picks from a set, and no step picks a file");
    FOR_EACH_NODE (set, s->target_node, F_FILE_SET) {
        has_data |= !files->sets[number].from_path && files->sets[number].most_bytes > 0;
        s->holder = set;
        check_set(s, number++);
    }
    FOR_EACH_NODE (scenario, s->target_node, F_SCENARIO)
        check_scenario(s, scenario);

    for (size_t i = 0; i < COUNT_OF(of_back_ends) && !s->any_block_target; i++) {
        const struct node *stated = node_find(s->span_node, of_back_ends[i]);

        rule(s, "W21", stated && (stated->number || stated->first), of_back_ends[i],
             "has no effect on " SCENARIOS ", which makes plain system calls");
    }
    rule(s, "W22", target->access.write_through && !writes, F_WRITE_THROUGH,
         "has no effect, since no scenario writes");
    rule(s, "W22", target->data.pattern != PATTERN_SEQUENTIAL && !has_data, F_PATTERN,
         "has no effect, since no file gets any data");
    rule(s, "W22", target->data.verify && !writes && (!has_data || !files_use(files, SET_READ)),
         F_VERIFY, "has no effect, since no scenario writes, or reads a generated file");
}

static void check_replay(const struct subject *s)
{
    static const struct {
        enum field_id id;
        const char *text;
    } refused[] = {
        { F_VERIFY, WITH "Replay, whose requests may overlap and need not be whole sectors" },
        { F_MAPPED, WITH "Replay, whose requests are system calls" },
        { F_PASSES, WITH "Replay, which goes through its trace once; use --repeat" },
        { F_TOTAL_BYTES, WITH "Replay; a Duration (-d) ends it early" },
        { F_TOTAL_IOS, WITH "Replay; a Duration (-d) ends it early" },
        { F_USERS, WITH "Replay, whose pace is set by Load" },
        { F_THROUGHPUT, WITH "Replay, whose pace is set by Load" },
        { F_BURST, WITH "Replay, whose pace is set by Load" },
        { F_PAUSE, WITH "Replay, whose pace is set by Load" },
    };
    const struct target_spec *target = s->target;
    const struct script_facts *facts = target->replay.facts;

    for (size_t i = 0; i < COUNT_OF(refused); i++)
        rule(s, "X71", node_number(s->target_node, refused[i].id), refused[i].id, refused[i].text);
    rule(s, "X71", throttle_has_caps(&target->pace.throttle), F_THROTTLE,
         WITH "Replay, whose pace is set by Load");
    rule(s, "X71", target->pace.rate_count && target->replay.is_timed, F_RATE,
         WITH "a Replay whose trace has times of its own; Load scales those");
    rule(s, "X71", target->threads.count > 1, F_THREADS,
         WITH "Replay, which one thread issues in order; RequestCount (-o) sets its concurrency");
    rule(s, "X71", target->threads.shared_queue, F_SHARED_QUEUE,
         WITH "Replay, which has a thread and a queue of its own");
    rule(s, "X71", s->span->thread_count, F_THREAD_COUNT,
         WITH "Replay, which has a thread and a queue of its own");
    rule(s, "X71", s->span->steady_round_ns, F_STEADY_STATE,
         WITH "Replay, as its warm-up would use the trace up");
    if (!facts)
        return;
    if (facts->off_sector_line > 0 && target->access.disable_os_cache)
        diagnose_error(
            s->checker->list, node_find(s->target_node, F_NO_OS_CACHE)->origin,
            "%s:%" PRIu64 ": the request is not in whole sectors of 512 bytes, which "
            "DisableOSCache (-Su) needs on any disk; replay this trace through the cache "
            "[X17]",
            facts->path, facts->off_sector_line);
    rule(s, "W72", facts->was_direct && !facts->off_sector_line && !target_is_direct(target),
         F_TARGET,
         "replays through the page cache what went straight to a disk; add -Su (DisableOSCache)");
}

/* As in DiskSpd, each thread takes a whole share of the burst, and at least one I/O. */
static void check_burst(const struct subject *s)
{
    const struct pace_spec *pace = &s->target->pace;
    uint64_t threads = s->span->thread_count ? s->span->thread_count : s->target->threads.count;

    if (threads == 0 || pace->burst_size % threads == 0 || pace->throughput > 0)
        return;

    uint64_t each = max_u64(pace->burst_size / threads, 1);
    diagnose_warning(s->checker->list, node_find(s->target_node, F_BURST)->origin,
                     "BurstSize %" PRIu32 " does not divide among %" PRIu64
                     " threads, so each issues %" PRIu64 " between pauses and the burst is %" PRIu64
                     " I/Os [W12]",
                     pace->burst_size, threads, each, each * threads);
}

#define OWN_PACE "Users, Throughput, BurstSize, Throttle, Pause, or a pooled or shared queue"

/* Points that differ in nothing would be ranked all the same, and a search would pass at any. */
static void check_load(const struct subject *s)
{
    const struct span_spec *span = s->span;
    const struct target_spec *left_out = NULL;
    bool reaches = false;

    if (span->load_percent == 100 || span_is_idle(span) || span->prepare_only)
        return;
    for (size_t i = span->target_count; i-- > 0;) {
        reaches |= load_reaches(&span->targets[i]);
        left_out = load_reaches(&span->targets[i]) ? left_out : &span->targets[i];
    }
    rule(s, "X70", !reaches, F_LOAD,
         "has nothing to scale: no target has a Rate, and none can be given one beside " OWN_PACE);
    rule(s, "X70", load_needs_most(span) && span->load_percent > 100, F_LOAD,
         "is more than the most that the time span can do, which is what 100 stands for where no "
         "target has a Rate; go up to 100, or set a Rate");
    if (reaches && left_out)
        diagnose_warning(s->checker->list, node_find(s->span_node, F_LOAD)->origin,
                         "Load has no effect on %s, which runs as stated, since it has %s [W70]",
                         left_out->name,
                         load_needs_most(span) ? OWN_PACE : "no Rate while others have one");
}

static bool leaves_thread_idle(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (span->targets[i].threads.chosen_count == 0)
            return false;

    bool *busy = memory_zeroed(span->thread_count, sizeof *busy);
    uint32_t busy_count = 0;
    for (size_t i = 0; i < span->target_count; i++) {
        for (size_t j = 0; j < span->targets[i].threads.chosen_count; j++) {
            uint32_t thread = span->targets[i].threads.chosen[j].thread;

            if (thread < span->thread_count && !busy[thread]) {
                busy[thread] = true;
                busy_count++;
            }
        }
    }
    free(busy);
    return busy_count < span->thread_count;
}

bool rules_check_span(struct rule_checker *checker, const struct span_spec *span,
                      const struct node *node)
{
    struct subject s = { checker,       span, node, .all_mapped = true, .all_have_backends = true,
                         .holder = node };
    const struct node **nodes = memory_zeroed(span->target_count, sizeof(struct node *));
    size_t errors_before = checker->list->error_count;

    for (size_t i = 0; i < span->target_count; i++) {
        s.thread_total += target_own_threads(&span->targets[i]);
        s.all_have_backends &= span->targets[i].queue.backend != BACKEND_AUTO;
        s.pool_slots += span->targets[i].threads.request_count;
        s.any_block_target |= !target_has_scenarios(&span->targets[i]);
        s.all_mapped &= span->targets[i].access.mapped;
    }
    if (span->thread_count)
        s.thread_total = span->thread_count;
    if (span->request_count || !span->thread_count)
        s.pool_slots = span->request_count;
    s.pooled_queue = span->thread_count && span->request_count;
    s.thread_idle = s.pooled_queue && s.thread_total <= LIMIT_THREADS && leaves_thread_idle(span);

    FOR_EACH_NODE (target, node, F_TARGET) {
        s.target = &span->targets[target->number - 1];
        s.target_node = nodes[target->number - 1] = target;
        s.is_template = s.target->place.path[0] == '*';
        s.several_threads = !target_has_scenarios(s.target) &&
                            (span->thread_count > 1 || s.target->threads.count > 1);
        s.fixed_data =
            s.target->data.pattern == PATTERN_ZERO || s.target->data.pattern == PATTERN_RANDOM;
        if (target_has_scenarios(s.target))
            check_file_target(&s);
        if (target_replays(s.target))
            check_replay(&s);
        check_errors(&s);
        check_timing(&s);
        check_queue(&s);
        if (target_shares_queue(s.target))
            check_sharer(&s, s.target->threads.is_guest ? nodes[s.target->threads.first_sharer]
                                                        : target);
        check_sizes_and_order(&s);
        check_content(&s);
        if (checker->foresees_run)
            check_foreseen(&s);
        check_warnings(&s);
        check_burst(&s);
        if (s.target == span->targets)
            check_load(&s);
    }
    free(nodes);
    return checker->list->error_count == errors_before;
}

bool rules_check_profile(struct rule_checker *checker, const struct node *root)
{
    static const enum field_id idle[] = { F_EXPERIMENT_FLAGS, F_ETW_PAGED_MEMORY, F_ETW_PERF_TIMER,
                                          F_ETW_SYSTEM_TIMER, F_ETW_CYCLES };

    for (size_t i = 0; i < COUNT_OF(idle); i++)
        if (node_number(root, idle[i]))
            diagnose_warning(checker->list, node_find(root, idle[i])->origin,
                             "%s " NO_EFFECT " [N1]", fields[idle[i]].name);
    if (node_number(root, F_SURVEY) && node_find(root, F_EXPERIMENT))
        return diagnose_error(
            checker->list, node_find(root, F_EXPERIMENT)->origin,
            "a survey takes no --repeat, --precision, --vary or --require. To hold "
            "storage to limits, use -X cloud-volume [X22]");
    return true;
}

/* The random I/O of one target in one time span. */
struct walk {
    uint64_t key; /* of all that decides where it goes, but for the threads' numbers */
    size_t span;
    const struct target_spec *target;
    uint64_t first_thread, end_thread;
};

static int compare_walks(const void *left, const void *right)
{
    const struct walk *a = left, *b = right;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->span > b->span) - (a->span < b->span);
}

/* The block size is left out: the same draws land at the same places, whatever their alignment.
 * A target with Passes visits every block whatever its seed, so it is left out too. */
static void add_walks(const struct span_spec *span, size_t number, struct walk **walks,
                      size_t *count)
{
    uint64_t threads = 0;

    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        const uint64_t facts[] = { span->seed,
                                   i,
                                   target->block.base_offset,
                                   target->block.max_offset,
                                   target->block.base_percent,
                                   target->block.seed };
        uint64_t first = span->thread_count ? 0 : threads;

        threads = span->thread_count ? span->thread_count : threads + target_own_threads(target);
        if (target->block.random_percent > 0 && target->block.passes == 0 &&
            !target->block.fresh_seed && !target_replays(target))
            *ARRAY_APPEND(*walks, *count) =
                (struct walk){ XXH3_64bits_withSeed(target->place.path, strlen(target->place.path),
                                                    XXH3_64bits(facts, sizeof facts)),
                               number, target, first, threads };
    }
}

/* A time span that verifies what an earlier one wrote is meant to repeat its offsets. */
static bool repeats_offsets(const struct walk *earlier, const struct walk *later)
{
    return earlier->key == later->key && earlier->first_thread < later->end_thread &&
           later->first_thread < earlier->end_thread &&
           !(later->target->data.verify && later->target->block.write_percent == 0) &&
           !have_files_of_their_own(earlier->target, later->target);
}

void rules_check_seeds(const struct profile *profile, struct diagnostics *list)
{
    struct walk *walks = NULL;
    const struct walk *first = NULL;
    size_t count = 0;
    size_t repeats = 0;

    for (size_t i = 0; i < profile->span_count; i++) {
        const struct span_spec *span = &profile->spans[i];

        if (!span->experiment && (span->warmup_ns > 0 || span->duration_ns > 0))
            add_walks(span, i, &walks, &count);
    }
    if (count > 1)
        qsort(walks, count, sizeof *walks, compare_walks);
    for (size_t i = 1; i < count; i++) {
        if (repeats_offsets(&walks[i - 1], &walks[i])) {
            repeats++;
            first = first && first->span <= walks[i].span ? first : &walks[i];
        }
    }
    if (first)
        diagnose_warning(list, profile->document->spans[first->span]->origin,
                         "the time span %s repeats the random offsets of %s on %s%s, so a cache "
                         "may serve it; give each time span its own RandSeed [W13]",
                         profile->spans[first->span].name, profile->spans[first[-1].span].name,
                         first->target->place.path,
                         repeats > 1 ? ", and is not the only such case" : "");
    free(walks);
}
