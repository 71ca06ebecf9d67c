#include "profile/rules.h"

#include <inttypes.h>

#include "base/arith.h"
#include "base/memory.h"
#include "profile/facts.h"

/* Broken when all of `when` hold and none of `unless`. The letter of its id gives its effect:
 * V and X are errors, W warns of each case, and N notes once that a setting has no effect. */
struct rule {
    const char *id;
    enum fact when[3];
    enum fact unless[4];
    enum field_id blamed; /* starts the sentence, and lends its origin */
    const char *text;
};

#define NO_EFFECT "has no effect on Linux"
#define WITH "cannot be combined with "
#define QUEUE "a pooled queue (ThreadCount with the time span's RequestCount, -F with -O)"
#define RANDOM_IO "random I/O (Random or RandomRatio, -r or -rs)"
#define BY_WEIGHT ", which picks the target of each I/O by weight"
#define ONE_PACE ": only one of them can set the pace"
#define SLOT_LIMIT "is over the limit of 65,536 outstanding I/Os per thread"
#define THREAD_LIMIT "takes the run over the limit of 4,096 threads"

/* clang-format off */
static const struct rule rules[] = {
    { "V2", { UNPINNED, HAS_CPU_LIST }, { 0 }, F_DISABLE_AFFINITY,
      WITH "a list of CPUs (Affinity, -a)" },
    { "V3", { POOL, SEVERAL_THREADS }, { 0 }, F_THREADS,
      WITH "a thread pool (ThreadCount, -F), whose threads serve every target" },
    { "V4", { THROTTLE, ROUTINES }, { 0 }, F_THROUGHPUT,
      WITH "CompletionRoutines (-x), which issues each I/O at once" },
    { "V5", { BURST }, { THINK, USERS }, F_BURST,
      "needs a ThinkTime (-j) to pause for after each burst" },
    { "V5", { THINK }, { BURST, USERS }, F_THINK_TIME,
      "needs a BurstSize (-i) or Users to say when to pause" },
    { "V6", { POOLED_QUEUE, THROTTLE }, { 0 }, F_THROUGHPUT, WITH QUEUE BY_WEIGHT },
    { "V6", { POOLED_QUEUE, THINK }, { USERS }, F_THINK_TIME, WITH QUEUE BY_WEIGHT },
    { "V6", { POOLED_QUEUE, PARALLEL }, { 0 }, F_PARALLEL, WITH QUEUE BY_WEIGHT },
    { "V7", { POOLED_QUEUE, NO_WEIGHT }, { 0 }, F_WEIGHT, "must be at least 1 in " QUEUE },
    { "V8", { THREAD_NOT_IN_POOL, POOL }, { 0 }, F_THREAD_TARGETS,
      "names a Thread that is not below ThreadCount; threads count from 0" },
    { "V9", { THREAD_LIST }, { POOLED_QUEUE }, F_THREAD_TARGETS, "needs " QUEUE },
    { "V10", { RANDOM, THREAD_STRIDE }, { 0 }, F_THREAD_STRIDE, WITH RANDOM_IO },
    { "V10", { RANDOM, INTERLOCKED }, { 0 }, F_INTERLOCKED, WITH RANDOM_IO },
    { "V10", { RANDOM, PARALLEL }, { 0 }, F_PARALLEL, WITH RANDOM_IO },
    { "V11", { DISTRIBUTION }, { RANDOM, TEMPLATE }, F_DISTRIBUTION, "needs " RANDOM_IO },
    { "V12", { INTERLOCKED, THREAD_STRIDE }, { 0 }, F_THREAD_STRIDE,
      WITH "InterlockedSequential (-si), whose threads share one cursor" },
    { "V12", { INTERLOCKED, PARALLEL }, { 0 }, F_PARALLEL,
      WITH "InterlockedSequential (-si), whose requests share one cursor" },
    { "V13", { THREAD_STRIDE }, { MULTI_THREADED }, F_THREAD_STRIDE,
      "needs several threads (ThreadsPerFile or ThreadCount, -t or -F)" },
    { "V14", { RANGE_BELOW_BLOCK }, { 0 }, F_DISTRIBUTION,
      "has a Range shorter than BlockSize; only the last may be 0, for the rest of the target" },
    { "V15", { IO_OVER_100 }, { 0 }, F_DISTRIBUTION, "hands out more than 100% of the I/O" },
    { "V16", { SLICES_OVER_100 }, { 0 }, F_DISTRIBUTION, "covers more than 100% of the target" },
    { "V17", { SLICES_END_EARLY }, { 0 }, F_DISTRIBUTION,
      "covers the whole target before it has handed out 100% of the I/O" },
    { "V18", { SLICES_UNDER_100 }, { IO_OVER_100 }, F_DISTRIBUTION,
      "hands out all the I/O but covers less than 100% of the target; end it with a Range of IO 0" },
    { "V19", { SOURCE_BELOW_BLOCK }, { 0 }, F_SOURCE_SIZE,
      "is less than BlockSize (-b), so no write can be cut from the source buffer" },
    { "V20", { MAPPED, ROUTINES }, { 0 }, F_MAPPED,
      WITH "CompletionRoutines (-x), as a copy in memory has no completion" },
    { "V20", { MAPPED, UNCACHED }, { 0 }, F_MAPPED,
      WITH "DisableOSCache (-Su, -Sh), as a mapping is the cache" },
    { "V21", { MAPPED_FLUSH }, { MAPPED }, F_FLUSH_TYPE, "needs MemoryMappedIo (-Sm)" },
    { "V22", { EMPTY_RANGE }, { 0 }, F_MAX_OFFSET,
      "must be above BaseFileOffset (-B), as both count from the start of the target" },
    { "V23", { TEMPLATE, TO_BE_RUN }, { 0 }, F_PATH,
      "is a template: name its target on the command line, as in diskspd -X PROFILE test.dat" },
    { "V24", { POOL_THREAD_IDLE }, { 0 }, F_THREAD_COUNT,
      "has a thread that no ThreadTargets lists, which would have no target" },

    { "X1", { RANDOM, STRIDE_STATED }, { 0 }, F_STRIDE, WITH RANDOM_IO },
    { "X2", { NO_REQUESTS }, { POOLED_QUEUE }, F_REQUESTS, "must be at least 1, except in " QUEUE },
    { "X2", { NO_THREADS }, { POOL }, F_THREADS,
      "must be at least 1, except with a thread pool (ThreadCount, -F)" },
    { "X2", { SERIES_WITHOUT_INTERVAL }, { 0 }, F_BUCKET,
      "must be at least 1 when the time series is collected" },
    { "X3", { TOO_MANY_THREADS, POOL }, { 0 }, F_THREAD_COUNT, THREAD_LIMIT },
    { "X3", { TOO_MANY_THREADS, SEVERAL_THREADS }, { POOL }, F_THREADS, THREAD_LIMIT },
    { "X3", { TOO_MANY_SLOTS }, { 0 }, F_REQUESTS, SLOT_LIMIT },
    { "X3", { TOO_MANY_POOL_SLOTS, POOL_REQUESTS }, { 0 }, F_SPAN_REQUESTS, SLOT_LIMIT },
    { "X3", { TOO_MANY_POOL_SLOTS }, { POOL_REQUESTS, TOO_MANY_SLOTS }, F_REQUESTS,
      "added up over the targets of a pool " SLOT_LIMIT },
    { "X3", { TOO_MANY_USERS }, { 0 }, F_USERS, "is over the limit of 1,000,000 users of a target" },
    { "X4", { UNPINNED, HAS_CPU_POLICY }, { 0 }, F_DISABLE_AFFINITY,
      WITH "an order of CPUs (AffinityTraversal, -a)" },
    { "X5", { RING, ROUTINES }, { 0 }, F_IO_RING,
      WITH "CompletionRoutines (-x), which never submits a batch" },
    { "X5", { RING, MAPPED }, { 0 }, F_IO_RING, WITH "MemoryMappedIo (-Sm), which submits nothing" },
    { "X5", { RING, OTHER_BACKEND }, { 0 }, F_BACKEND, WITH "IoRing (-u), which uses io_uring" },
    { "X5", { RING, BATCH_STATED }, { 0 }, F_SUBMIT_BATCH, WITH "IoRing (-u), which sets the batch" },
    { "X5", { RING_OVER_100_PERCENT }, { 0 }, F_RING_BATCH, "is a percentage, from 1 to 100" },
    { "X5", { ROUTINES, BATCH_ABOVE_1 }, { 0 }, F_SUBMIT_BATCH,
      WITH "CompletionRoutines (-x), which submits each I/O alone" },
    { "X6", { COMPLETION_DEPTH, ROUTINES }, { 0 }, F_COMPLETION_DEPTH,
      WITH "CompletionRoutines (-x), which takes each completion alone" },
    { "X6", { COMPLETION_DEPTH, ALL_MAPPED }, { 0 }, F_COMPLETION_DEPTH,
      "needs a target without MemoryMappedIo (-Sm), which has no completions" },
    { "X7", { BYPASS }, { UNCACHED }, F_BYPASS, "needs DisableOSCache (-Su)" },
    { "X7", { BYPASS, WRITES }, { 0 }, F_BYPASS, WITH "writes (WriteRatio, -w)" },
    { "X7", { BYPASS, MAPPED }, { 0 }, F_BYPASS, WITH "MemoryMappedIo (-Sm)" },
    { "X8", { RATE, USERS }, { 0 }, F_RATE, WITH "Users" ONE_PACE },
    { "X8", { RATE, THROTTLE }, { 0 }, F_RATE, WITH "Throughput (-g)" ONE_PACE },
    { "X8", { RATE, BURST }, { 0 }, F_RATE, WITH "BurstSize (-i)" ONE_PACE },
    { "X8", { RATE, POOLED_QUEUE }, { 0 }, F_RATE, WITH QUEUE BY_WEIGHT },
    { "X8", { USERS, THROTTLE }, { 0 }, F_USERS, WITH "Throughput (-g)" ONE_PACE },
    { "X8", { USERS, BURST }, { 0 }, F_USERS,
      WITH "BurstSize (-i), as each user thinks after every I/O" },
    { "X8", { USERS, POOLED_QUEUE }, { 0 }, F_USERS, WITH QUEUE BY_WEIGHT },
    { "X9", { SIZE_MIX, STRIDE_STATED }, { 0 }, F_STRIDE,
      WITH "BlockSizes, where sequential I/O moves by the size of each I/O" },
    { "X9", { SIZE_MIX, PARALLEL }, { 0 }, F_PARALLEL,
      WITH "BlockSizes, as requests of different sizes cannot walk one path" },
    { "X10", { PASSES, THREAD_STRIDE }, { 0 }, F_PASSES,
      WITH "ThreadStride (-T), as its threads share one cursor" },
    { "X10", { PASSES, PARALLEL }, { 0 }, F_PASSES,
      WITH "ParallelAsyncIO (-p), which would repeat some blocks and miss others" },
    { "X10", { PASSES, STRIDE_NOT_BLOCK }, { SIZE_MIX }, F_PASSES,
      "needs a StrideSize (-s) equal to BlockSize, so that a pass covers the range once" },
    { "X10", { PASSES, STEADY_STATE }, { 0 }, F_PASSES,
      WITH "SteadyState, whose warm-up would use the passes up" },
    { "X11", { COMPRESS }, { UNIQUE_DATA }, F_COMPRESS, "needs the Pattern unique" },
    { "X11", { DEDUPE }, { UNIQUE_DATA }, F_DEDUPE, "needs the Pattern unique" },
    { "X12", { VERIFY, TRIMS }, { 0 }, F_VERIFY,
      WITH "TrimRatio, as a trimmed block may read back as anything" },
    { "X12", { VERIFY, COMPRESS }, { 0 }, F_VERIFY,
      WITH "CompressPercent, as it chooses the data itself" },
    { "X12", { VERIFY, DEDUPE }, { 0 }, F_VERIFY,
      WITH "DedupePercent, as its stamps make every block different" },
    { "X12", { VERIFY, FIXED_DATA }, { 0 }, F_VERIFY,
      WITH "the Pattern zero or random (-Z), as it chooses the data itself" },
    { "X12", { VERIFY, OFF_SECTOR }, { 0 }, F_VERIFY,
      "stamps whole sectors, so block sizes, the alignment or stride, ThreadStride and "
      "BaseFileOffset must be multiples of 512" },
    { "X13", { FLUSH_EVERY }, { WRITES }, F_FLUSH_EVERY, "needs writes (WriteRatio, -w)" },

    { "W1", { PARALLEL, ONE_REQUEST }, { RANDOM }, F_PARALLEL,
      "has no effect with one outstanding request (RequestCount, -o)" },
    { "W2", { INTERLOCKED }, { MULTI_THREADED }, F_INTERLOCKED, "has no effect with one thread" },
    { "W3", { MULTI_THREADED }, { RANDOM, INTERLOCKED, THREAD_STRIDE, PASSES }, F_TARGET,
      "has sequential threads that repeat each other's offsets; InterlockedSequential (-si) or "
      "ThreadStride (-T) keeps them apart" },
    { "W4", { HINT_RANDOM }, { RANDOM }, F_HINT_RANDOM,
      "is only a hint to the cache, and the I/O is still sequential; add Random (-r)" },
    { "W5", { THINK, THROTTLE }, { 0 }, F_THINK_TIME,
      "has no effect, because the rate limit (Throughput, -g) overrides think time" },
    { "W6", { SYNC_BACKEND, SEVERAL_SLOTS }, { MAPPED }, F_BACKEND,
      "sync has one I/O in flight per thread, whatever RequestCount (-o) says" },
    { "W7", { POOL_REQUESTS }, { POOL }, F_SPAN_REQUESTS,
      "of a time span has no effect without a thread pool (ThreadCount, -F)" },
    { "W7", { WEIGHTED }, { POOLED_QUEUE }, F_WEIGHT, "has no effect without " QUEUE },
    { "W7", { REQUESTS_VARIED, POOLED_QUEUE }, { 0 }, F_REQUESTS,
      "of a target has no effect in a pooled queue; vary span.RequestCount" },
    { "W8", { ALIGNMENT_LEFT_BEHIND, RANDOM }, { 0 }, F_RANDOM,
      "keeps the old block size; --set Random=0 makes it follow the new one" },
    { "W8", { ALIGNMENT_LEFT_BEHIND }, { RANDOM }, F_STRIDE,
      "keeps the old block size; --set StrideSize=0 makes it follow the new one" },
    /* VM Fleet keeps such templates, and adds the random pattern along with the target. */
    { "W9", { DISTRIBUTION, TEMPLATE }, { RANDOM }, F_DISTRIBUTION,
      "needs " RANDOM_IO " before this template can run" },
    { "W10", { PADDED_PATH }, { 0 }, F_TARGET,
      "has a path that starts or ends with a blank, which a saved profile or result will drop" },
    { "W10", { UNWRITABLE_PATH }, { 0 }, F_TARGET,
      "has a path that is not UTF-8 or holds control characters, so reports will misspell it" },
    { "W11", { FIXED_DATA, FRESH_DATA_ASKED }, { 0 }, F_PATTERN,
      "(-Z) sets this target's data, so RandomWriteData (-Zr) has no effect on it" },
    { "N1", { HINT_TEMPORARY }, { 0 }, F_HINT_TEMPORARY, NO_EFFECT },
    { "N1", { BYPASS }, { 0 }, F_BYPASS, NO_EFFECT },
    { "N1", { SEPARATED, LARGE_PAGES }, { 0 }, F_SEPARATION,
      NO_EFFECT ", nor anywhere with UseLargePages (-l)" },
    { "N1", { SEPARATION_STATED }, { 0 }, F_SEPARATION, NO_EFFECT },
};
/* clang-format on */

static bool is_broken(const struct rule *rule, const bool is[FACT_COUNT])
{
    for (size_t i = 0; i < COUNT_OF(rule->when) && rule->when[i]; i++)
        if (!is[rule->when[i]])
            return false;
    for (size_t i = 0; i < COUNT_OF(rule->unless); i++)
        if (is[rule->unless[i]])
            return false;
    return true;
}

static void report(struct judge *judge, const struct rule *rule, const struct node *target)
{
    const struct node *owner =
        field_scope(rule->blamed) == F_SPAN ? target->parent->parent : target;
    const struct node *node = rule->blamed == F_TARGET ? target : node_find(owner, rule->blamed);
    const struct field *field = &fields[rule->blamed];
    struct origin origin = node ? node->origin : owner->origin;
    struct value_text buffer;

    if (rule->id[0] == 'V' || rule->id[0] == 'X') {
        const char *value = node && field->kind != KIND_BOOL ? node_value(node, &buffer) : "";

        diagnose_error(judge->list, origin, "%s%s%s %s%s [%s]", field->name, *value ? " " : "",
                       value, rule->text, judge->point ? judge->point : "", rule->id);
    } else if (rule->id[0] == 'W' || !judge->noted[rule->blamed]) {
        judge->noted[rule->blamed] |= rule->id[0] == 'N';
        diagnose_warning(judge->list, origin, "%s %s [%s]",
                         node == target ? "the target" : field->name, rule->text, rule->id);
    }
}

/* As in DiskSpd, each thread takes a whole share of the burst, and at least one I/O. */
static void check_burst(struct judge *judge, const struct span_spec *span,
                        const struct target_spec *target, const struct node *node)
{
    uint64_t threads = span->thread_count ? span->thread_count : target->threads.count;

    if (threads == 0 || target->pace.burst_size % threads == 0 || target->pace.throughput > 0)
        return;

    uint64_t each = max_u64(target->pace.burst_size / threads, 1);
    diagnose_warning(judge->list, node_find(node, F_BURST)->origin,
                     "BurstSize %" PRIu32 " does not divide among %" PRIu64
                     " threads, so each issues %" PRIu64 " between pauses and the burst is %" PRIu64
                     " I/Os [W12]",
                     target->pace.burst_size, threads, each, each * threads);
}

bool rules_check_span(struct judge *judge, const struct span_spec *span, const struct node *node)
{
    bool is[FACT_COUNT] = { [TO_BE_RUN] = judge->to_be_run };
    size_t errors_before = judge->list->error_count;

    facts_of_span(is, span, node);
    FOR_EACH_NODE (target, node, F_TARGET) {
        facts_of_target(is, span, &span->targets[target->number - 1], target);
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            if (is_broken(&rules[i], is))
                report(judge, &rules[i], target);
        check_burst(judge, span, &span->targets[target->number - 1], target);
    }
    return judge->list->error_count == errors_before;
}

void rules_check_profile(struct judge *judge, const struct node *root)
{
    static const enum field_id idle[] = { F_EXPERIMENT_FLAGS, F_ETW_PAGED_MEMORY, F_ETW_PERF_TIMER,
                                          F_ETW_SYSTEM_TIMER, F_ETW_CYCLES };

    for (size_t i = 0; i < COUNT_OF(idle); i++)
        if (node_number(root, idle[i]))
            diagnose_warning(judge->list, node_find(root, idle[i])->origin, "%s " NO_EFFECT " [N1]",
                             fields[idle[i]].name);
}
