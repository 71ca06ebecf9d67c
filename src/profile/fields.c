#include "profile/fields.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "profile/read.h"

#define WORDS(...)                                                                                 \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

/* Where profile.h has an enum for one of these, the order is that enum's. */
const char *const profile_formats[] =
    WORDS("text", "xml", "summary", "html", "csv", "json", "markdown", "junit");
static const char *const precreate_modes[] = WORDS(
    "", "UseMaxSize", "CreateOnlyFilesWithConstantSizes", "CreateOnlyFilesWithConstantOrZeroSizes");
static const char *const traversals[] = WORDS("Cpu", "CoreAware");
static const char *const group_orders[] = WORDS("Fill", "Span");
static const char *const efficiency_orders[] =
    WORDS("PFirst", "EFirst", "FillPFirst", "FillEFirst", "Unordered");
static const char *const separations[] = WORDS("SystemDefault", "PDECacheLine");
static const char *const backends[] = WORDS("auto", "io_uring", "libaio", "sync");
static const char *const automatic[] = WORDS("auto");
static const char *const flush_types[] =
    WORDS("", "ViewOfFile", "NonVolatileMemory", "NonVolatileMemoryNoDrain");
static const char *const bypass_modes[] = WORDS("", "Partial", "Full");
static const char *const patterns[] = WORDS("sequential", "zero", "random", "unique");
static const char *const throughput_units[] = WORDS("BPMS", "IOPS");
static const char *const prepare_modes[] = WORDS("written", "allocated", "sparse");
static const char *const arrivals[] = WORDS("even", "poisson", "burst");

#define DEFAULT(value) .has_default = true, .fallback = (value)
#define GROUP .kind = KIND_GROUP
#define TEXT .kind = KIND_TEXT
#define NAME .kind = KIND_NAME
#define PROSE .kind = KIND_PROSE
#define BOOL(value) .kind = KIND_BOOL, .max = 1, DEFAULT(value)
#define CHOICE(words) .kind = KIND_CHOICE, .choices = (words)
#define COUNT(low, high) .kind = KIND_COUNT, .min = (low), .max = (high)
#define SIZE(low, high) .kind = KIND_SIZE, .min = (low), .max = (high)
#define U32 COUNT(0, UINT32_MAX)
#define U64 SIZE(0, UINT64_MAX)
#define MASK .kind = KIND_MASK, .max = UINT64_MAX
#define SECONDS(low) .kind = KIND_SECONDS, .min = (low), .max = UINT32_MAX * NS_PER_S
#define MILLISECONDS .kind = KIND_MILLISECONDS, .max = UINT32_MAX * NS_PER_MS

#define IN(type, member)                                                                           \
    .offset = offsetof(struct type, member), .bytes = sizeof(((struct type *)0)->member)
#define PROFILE(member) IN(profile, member)
#define SPAN(member) IN(span_spec, member)
#define TARGET(member) IN(target_spec, member)

const struct field fields[FIELD_COUNT] = {
    [F_NONE] = { F_NONE, "", GROUP },
    [F_PROFILE] = { F_NONE, "Profile", GROUP, .traits = REQUIRED },
    [F_DESCRIPTION] = { F_PROFILE, "Description", PROSE, .traits = COSMETIC, PROFILE(description) },
    [F_PROGRESS] = { F_PROFILE, "Progress", U32, DEFAULT(0), .traits = ALWAYS | COSMETIC,
                     PROFILE(progress) },
    [F_EXPERIMENT_FLAGS] = { F_PROFILE, "ExperimentFlags", U32, DEFAULT(0),
                             .traits = OMIT_DEFAULT },
    [F_RESULT_FORMAT] = { F_PROFILE, "ResultFormat", CHOICE(profile_formats), DEFAULT(0),
                          .traits = ALWAYS | COSMETIC },
    [F_VERBOSE] = { F_PROFILE, "Verbose", BOOL(false), .traits = ALWAYS | COSMETIC,
                    PROFILE(verbose) },
    [F_VERBOSE_STATS] = { F_PROFILE, "VerboseStats", BOOL(false), .traits = OMIT_DEFAULT,
                          PROFILE(verbose_stats) },
    [F_PRECREATE] = { F_PROFILE, "PrecreateFiles", CHOICE(precreate_modes), PROFILE(precreate) },
    [F_ETW] = { F_PROFILE, "ETW", GROUP },
    [F_ETW_PROCESS] = { F_ETW, "Process", BOOL(false), .traits = ALWAYS, PROFILE(etw.process) },
    [F_ETW_THREAD] = { F_ETW, "Thread", BOOL(false), .traits = ALWAYS, PROFILE(etw.thread) },
    [F_ETW_IMAGE_LOAD] = { F_ETW, "ImageLoad", BOOL(false), .traits = ALWAYS,
                           PROFILE(etw.image_load) },
    [F_ETW_DISK_IO] = { F_ETW, "DiskIO", BOOL(false), .traits = ALWAYS, PROFILE(etw.disk_io) },
    [F_ETW_PAGE_FAULTS] = { F_ETW, "MemoryPageFaults", BOOL(false), .traits = ALWAYS,
                            PROFILE(etw.page_faults) },
    [F_ETW_HARD_FAULTS] = { F_ETW, "MemoryHardFaults", BOOL(false), .traits = ALWAYS,
                            PROFILE(etw.hard_faults) },
    [F_ETW_NETWORK] = { F_ETW, "Network", BOOL(false), .traits = ALWAYS, PROFILE(etw.network) },
    [F_ETW_REGISTRY] = { F_ETW, "Registry", BOOL(false), .traits = ALWAYS, PROFILE(etw.registry) },
    [F_ETW_PAGED_MEMORY] = { F_ETW, "UsePagedMemory", BOOL(false), .traits = ALWAYS },
    [F_ETW_PERF_TIMER] = { F_ETW, "UsePerfTimer", BOOL(false), .traits = ALWAYS },
    [F_ETW_SYSTEM_TIMER] = { F_ETW, "UseSystemTimer", BOOL(false), .traits = ALWAYS },
    [F_ETW_CYCLES] = { F_ETW, "UseCyclesCounter", BOOL(false), .traits = ALWAYS },
    [F_SPANS] = { F_PROFILE, "TimeSpans", GROUP, .traits = REQUIRED },

    [F_SPAN] = { F_SPANS, "TimeSpan", GROUP, .traits = REQUIRED | REPEATS },
    [F_SPAN_NAME] = { F_SPAN, "Name", NAME, .traits = ATTRIBUTE | FIXED },
    [F_COMPLETION_ROUTINES] = { F_SPAN, "CompletionRoutines", BOOL(false), .traits = ALWAYS,
                                SPAN(completion_routines) },
    [F_MEASURE_LATENCY] = { F_SPAN, "MeasureLatency", BOOL(false), .traits = ALWAYS | FIXED,
                            SPAN(measure_latency) },
    [F_MEASURE_SERIES] = { F_SPAN, "CalculateIopsStdDev", BOOL(false), .traits = ALWAYS | FIXED,
                           SPAN(measure_series) },
    [F_DISABLE_AFFINITY] = { F_SPAN, "DisableAffinity", BOOL(false), .traits = ALWAYS,
                             SPAN(disable_affinity) },
    [F_DURATION] = { F_SPAN, "Duration", SECONDS(0), DEFAULT(10 * NS_PER_S), SPAN(duration_ns) },
    [F_WARMUP] = { F_SPAN, "Warmup", SECONDS(0), DEFAULT(5 * NS_PER_S), .traits = ALWAYS,
                   SPAN(warmup_ns) },
    [F_COOLDOWN] = { F_SPAN, "Cooldown", SECONDS(0), DEFAULT(0), .traits = ALWAYS,
                     SPAN(cooldown_ns) },
    [F_THREAD_COUNT] = { F_SPAN, "ThreadCount", U32, DEFAULT(0), .traits = ALWAYS | LOAD,
                         SPAN(thread_count) },
    [F_SPAN_REQUESTS] = { F_SPAN, "RequestCount", U32, DEFAULT(0), .traits = ALWAYS | LOAD,
                          SPAN(request_count) },
    [F_BUCKET] = { F_SPAN, "IoBucketDuration", .kind = KIND_WHOLE_MILLISECONDS, .max = UINT32_MAX,
                   DEFAULT(1000), .traits = ALWAYS, SPAN(bucket_ms) },
    [F_SEED] = { F_SPAN, "RandSeed", U32, DEFAULT(0), .traits = ALWAYS, SPAN(seed) },
    [F_RANDOM_WRITE_DATA] = { F_SPAN, "RandomWriteData", BOOL(false), .traits = OMIT_DEFAULT,
                              SPAN(random_write_data) },
    [F_IO_RING] = { F_SPAN, "IoRing", GROUP },
    [F_RING_BATCH] = { F_IO_RING, "IoRingBatchSize", COUNT(1, LIMIT_SLOTS), DEFAULT(25),
                       .traits = ALWAYS },
    [F_RING_PERCENT] = { F_RING_BATCH, "Percent", BOOL(true), .traits = ATTRIBUTE | OMIT_DEFAULT },
    [F_RING_BUFFERS] = { F_IO_RING, "UseRegBuffer", BOOL(false), .traits = ALWAYS },
    [F_TRAVERSAL] = { F_SPAN, "AffinityTraversal", CHOICE(traversals), DEFAULT(0),
                      SPAN(affinity_core_aware) },
    [F_TRAVERSAL_GROUP] = { F_TRAVERSAL, "Group", CHOICE(group_orders), DEFAULT(0),
                            .traits = ATTRIBUTE | ALWAYS, SPAN(affinity_span_groups) },
    [F_TRAVERSAL_EFFICIENCY] = { F_TRAVERSAL, "Efficiency", CHOICE(efficiency_orders), DEFAULT(0),
                                 .traits = ATTRIBUTE | ALWAYS, SPAN(efficiency_order) },
    [F_AFFINITY] = { F_SPAN, "Affinity", GROUP, .traits = ONE_KIND },
    [F_CPU] = { F_AFFINITY, "AffinityGroupAssignment", GROUP, .traits = REPEATS | MAY_BE_EMPTY },
    [F_CPU_GROUP] = { F_CPU, "Group", COUNT(0, UINT16_MAX), DEFAULT(0),
                      .traits = ATTRIBUTE | ALWAYS, IN(affinity_spec, group) },
    [F_CPU_NUMBER] = { F_CPU, "Processor", COUNT(0, UINT8_MAX), DEFAULT(0),
                       .traits = ATTRIBUTE | ALWAYS, IN(affinity_spec, processor) },
    [F_CPU_SET] = { F_AFFINITY, "Group", GROUP, .traits = REPEATS | MAY_BE_EMPTY },
    [F_CPU_SET_GROUP] = { F_CPU_SET, "Group", COUNT(0, UINT16_MAX), DEFAULT(0),
                          .traits = ATTRIBUTE | ALWAYS, IN(affinity_spec, group) },
    [F_CPU_SET_MASK] = { F_CPU_SET, "Mask", MASK, DEFAULT(0), .traits = ATTRIBUTE | ALWAYS,
                         IN(affinity_spec, mask) },
    [F_LEGACY_CPU] = { F_AFFINITY, "AffinityAssignment", COUNT(0, LAST_CPU), .traits = REPEATS },
    [F_LEGACY_GROUP_AFFINITY] = { F_SPAN, "GroupAffinity", BOOL(false), .traits = FIXED },
    [F_SEPARATION] = { F_SPAN, "BufferSeparation", CHOICE(separations), DEFAULT(1) },
    [F_COMPLETION_DEPTH] = { F_SPAN, "CompletionDepth", COUNT(1, 16), SPAN(completion_depth) },
    [F_BACKEND] = { F_SPAN, "Backend", CHOICE(backends), DEFAULT(0), SPAN(backend) },
    [F_SUBMIT_BATCH] = { F_SPAN, "SubmitBatch", COUNT(1, LIMIT_SLOTS), .choices = automatic,
                         DEFAULT(0), SPAN(submit_batch) },
    [F_IO_TIMEOUT] = { F_SPAN, "IoTimeout", SECONDS(0), DEFAULT(120 * NS_PER_S),
                       SPAN(io_timeout_ns) },
    [F_STEADY_STATE] = { F_SPAN, "SteadyState", SECONDS(0), DEFAULT(0), SPAN(steady_round_ns) },
    [F_EXPERIMENT] = { F_SPAN, "Experiment", GROUP, .traits = FIXED },
    [F_VARY] = { F_EXPERIMENT, "Vary", TEXT, .traits = REPEATS | MAY_BE_EMPTY },
    [F_VARY_KEY] = { F_VARY, "Key", TEXT, .traits = ATTRIBUTE | REQUIRED },
    [F_VARY_FROM] = { F_VARY, "From", TEXT, .traits = ATTRIBUTE },
    [F_VARY_TO] = { F_VARY, "To", TEXT, .traits = ATTRIBUTE },
    [F_REPEAT] = { F_EXPERIMENT, "Repeat", COUNT(1, UINT32_MAX), DEFAULT(1) },
    [F_REQUIRE] = { F_EXPERIMENT, "Require", GROUP, .traits = REPEATS },
    [F_REQUIRE_METRIC] = { F_REQUIRE, "Metric", TEXT, .traits = ATTRIBUTE | REQUIRED },
    [F_REQUIRE_MAX] = { F_REQUIRE, "Max", TEXT, .traits = ATTRIBUTE },
    [F_REQUIRE_MIN] = { F_REQUIRE, "Min", TEXT, .traits = ATTRIBUTE },
    [F_REQUIRE_WORSE_BY] = { F_REQUIRE, "WorseBy", TEXT, .traits = ATTRIBUTE },
    [F_TARGETS] = { F_SPAN, "Targets", GROUP, .traits = REQUIRED },

    [F_TARGET] = { F_TARGETS, "Target", GROUP, .traits = REQUIRED | REPEATS },
    [F_TARGET_NAME] = { F_TARGET, "Name", NAME, .traits = ATTRIBUTE | FIXED },
    [F_PATH] = { F_TARGET, "Path", TEXT, .traits = REQUIRED, TARGET(place.path) },
    [F_BLOCK_SIZE] = { F_TARGET, "BlockSize", SIZE(1, UINT32_MAX), DEFAULT(64 * KIB),
                       .traits = ALWAYS, TARGET(block.block_bytes) },
    [F_BLOCK_SIZES] = { F_TARGET, "BlockSizes", GROUP },
    [F_SIZE] = { F_BLOCK_SIZES, "Size", SIZE(1, UINT32_MAX), .traits = REQUIRED | REPEATS,
                 IN(size_spec, bytes) },
    [F_SIZE_WEIGHT] = { F_SIZE, "Weight", COUNT(1, UINT32_MAX), DEFAULT(1),
                        .traits = ATTRIBUTE | ALWAYS, IN(size_spec, weight) },
    [F_BASE_OFFSET] = { F_TARGET, "BaseFileOffset", U64, DEFAULT(0), .traits = ALWAYS,
                        TARGET(block.base_offset) },
    [F_HINT_SEQUENTIAL] = { F_TARGET, "SequentialScan", BOOL(false), .traits = ALWAYS,
                            TARGET(access.hint_sequential) },
    [F_HINT_RANDOM] = { F_TARGET, "RandomAccess", BOOL(false), .traits = ALWAYS,
                        TARGET(access.hint_random) },
    [F_HINT_TEMPORARY] = { F_TARGET, "TemporaryFile", BOOL(false), .traits = ALWAYS,
                           TARGET(access.hint_temporary) },
    [F_LARGE_PAGES] = { F_TARGET, "UseLargePages", BOOL(false), .traits = ALWAYS,
                        TARGET(access.large_pages) },
    [F_NO_LOCAL_CACHE] = { F_TARGET, "DisableLocalCache", BOOL(false), .traits = OMIT_DEFAULT,
                           TARGET(access.disable_local_cache) },
    [F_NO_OS_CACHE] = { F_TARGET, "DisableOSCache", BOOL(false), .traits = OMIT_DEFAULT,
                        TARGET(access.disable_os_cache) },
    [F_LEGACY_NO_CACHE] = { F_TARGET, "DisableAllCache", BOOL(false) },
    [F_WRITE_THROUGH] = { F_TARGET, "WriteThrough", BOOL(false), .traits = OMIT_DEFAULT,
                          TARGET(access.write_through) },
    [F_MAPPED] = { F_TARGET, "MemoryMappedIo", BOOL(false), .traits = OMIT_DEFAULT,
                   TARGET(access.mapped) },
    [F_FLUSH_TYPE] = { F_TARGET, "FlushType", CHOICE(flush_types), TARGET(access.flush_type) },
    [F_BYPASS] = { F_TARGET, "BypassIO", CHOICE(bypass_modes) },
    [F_CONTENT] = { F_TARGET, "WriteBufferContent", GROUP, .traits = ALWAYS },
    [F_PATTERN] = { F_CONTENT, "Pattern", CHOICE(patterns), DEFAULT(0), .traits = REQUIRED | ALWAYS,
                    TARGET(data.pattern) },
    [F_SOURCE] = { F_CONTENT, "RandomDataSource", GROUP },
    [F_SOURCE_SIZE] = { F_SOURCE, "SizeInBytes", U64, .traits = REQUIRED,
                        TARGET(data.source_bytes) },
    [F_SOURCE_PATH] = { F_SOURCE, "FilePath", TEXT, TARGET(data.source_path) },
    [F_COMPRESS] = { F_CONTENT, "CompressPercent", COUNT(0, 99), DEFAULT(0),
                     TARGET(data.compress_percent) },
    [F_DEDUPE] = { F_CONTENT, "DedupePercent", COUNT(0, 99), DEFAULT(0),
                   TARGET(data.dedupe_percent) },
    [F_PARALLEL] = { F_TARGET, "ParallelAsyncIO", BOOL(false), .traits = ALWAYS,
                     TARGET(block.parallel) },
    [F_BURST] = { F_TARGET, "BurstSize", U32, DEFAULT(0), TARGET(pace.burst_size) },
    [F_THINK_TIME] = { F_TARGET, "ThinkTime", MILLISECONDS, DEFAULT(0), TARGET(pace.think_ns) },
    [F_FILE_SIZE] = { F_TARGET, "FileSize", U64, DEFAULT(0), TARGET(place.file_bytes) },
    [F_RANDOM] = { F_TARGET, "Random", U64 },
    [F_RANDOM_RATIO] = { F_TARGET, "RandomRatio", COUNT(1, 99), TARGET(block.random_percent) },
    [F_DISTRIBUTION] = { F_TARGET, "Distribution", GROUP, .traits = ONE_KIND },
    [F_PERCENT] = { F_DISTRIBUTION, "Percent", GROUP },
    [F_PERCENT_RANGE] = { F_PERCENT, "Range", COUNT(1, 100), .traits = REQUIRED | REPEATS,
                          IN(range_spec, extent) },
    [F_PERCENT_IO] = { F_PERCENT_RANGE, "IO", COUNT(0, 100), .traits = ATTRIBUTE | REQUIRED,
                       IN(range_spec, io_percent) },
    [F_ABSOLUTE] = { F_DISTRIBUTION, "Absolute", GROUP },
    [F_ABSOLUTE_RANGE] = { F_ABSOLUTE, "Range", U64, .traits = REQUIRED | REPEATS,
                           IN(range_spec, extent) },
    [F_ABSOLUTE_IO] = { F_ABSOLUTE_RANGE, "IO", COUNT(0, 100), .traits = ATTRIBUTE | REQUIRED,
                        IN(range_spec, io_percent) },
    [F_ZIPF] = { F_DISTRIBUTION, "Zipf", .kind = KIND_DECIMAL, .min = 1, .max = 10 * DECIMAL_ONE },
    [F_STRIDE] = { F_TARGET, "StrideSize", U64 },
    [F_INTERLOCKED] = { F_TARGET, "InterlockedSequential", BOOL(false), TARGET(block.interlocked) },
    [F_THREAD_STRIDE] = { F_TARGET, "ThreadStride", U64, DEFAULT(0), .traits = ALWAYS,
                          TARGET(block.thread_stride_bytes) },
    [F_MAX_OFFSET] = { F_TARGET, "MaxFileSize", U64, DEFAULT(0), .traits = ALWAYS,
                       TARGET(block.max_offset) },
    [F_REQUESTS] = { F_TARGET, "RequestCount", U32, DEFAULT(2), .traits = ALWAYS | LOAD,
                     TARGET(threads.request_count) },
    [F_WRITE_RATIO] = { F_TARGET, "WriteRatio", COUNT(0, 100), DEFAULT(0), .traits = ALWAYS,
                        TARGET(block.write_percent) },
    [F_THROUGHPUT] = { F_TARGET, "Throughput", U32, DEFAULT(0), .traits = ALWAYS,
                       TARGET(pace.throughput) },
    [F_THROUGHPUT_UNIT] = { F_THROUGHPUT, "unit", CHOICE(throughput_units), DEFAULT(0),
                            .traits = ATTRIBUTE | OMIT_DEFAULT, TARGET(pace.throughput_in_iops) },
    [F_THREADS] = { F_TARGET, "ThreadsPerFile", U32, DEFAULT(1), .traits = ALWAYS | LOAD,
                    TARGET(threads.count) },
    [F_PRIORITY] = { F_TARGET, "IOPriority", COUNT(0, 3), DEFAULT(3), .traits = ALWAYS,
                     TARGET(access.io_priority) },
    [F_WEIGHT] = { F_TARGET, "Weight", U32, DEFAULT(1), .traits = ALWAYS, TARGET(threads.weight) },
    [F_THREAD_TARGETS] = { F_TARGET, "ThreadTargets", GROUP },
    [F_THREAD_TARGET] = { F_THREAD_TARGETS, "ThreadTarget", GROUP, .traits = REQUIRED | REPEATS },
    [F_THREAD] = { F_THREAD_TARGET, "Thread", U32, .traits = REQUIRED,
                   IN(thread_target_spec, thread) },
    [F_THREAD_WEIGHT] = { F_THREAD_TARGET, "Weight", U32, DEFAULT(0), .traits = OMIT_DEFAULT,
                          IN(thread_target_spec, weight) },
    [F_PREPARE] = { F_TARGET, "Prepare", CHOICE(prepare_modes), DEFAULT(0), TARGET(place.prepare) },
    [F_NO_COPY_ON_WRITE] = { F_TARGET, "NoCopyOnWrite", BOOL(false),
                             TARGET(place.no_copy_on_write) },
    [F_REMOVE_AFTER] = { F_TARGET, "RemoveAfter", BOOL(false), TARGET(place.remove_after) },
    [F_SHARED_RANGE] = { F_TARGET, "SharedRange", BOOL(false), TARGET(block.shared_range) },
    [F_RATE] = { F_TARGET, "Rate", COUNT(1, UINT32_MAX), .traits = LOAD, TARGET(pace.rate_count) },
    [F_RATE_PER] = { F_RATE, "Per", SECONDS(1), DEFAULT(NS_PER_S), .traits = ATTRIBUTE,
                     TARGET(pace.rate_period_ns) },
    [F_RATE_ARRIVAL] = { F_RATE, "Arrival", CHOICE(arrivals), DEFAULT(0), .traits = ATTRIBUTE,
                         TARGET(pace.arrival) },
    [F_USERS] = { F_TARGET, "Users", COUNT(1, UINT32_MAX), .traits = LOAD, TARGET(pace.users) },
    [F_FLUSH_EVERY] = { F_TARGET, "FlushEvery", U32, DEFAULT(0), TARGET(block.flush_every) },
    [F_TRIM_RATIO] = { F_TARGET, "TrimRatio", COUNT(0, 100), DEFAULT(0),
                       TARGET(block.trim_percent) },
    [F_PASSES] = { F_TARGET, "Passes", COUNT(1, UINT32_MAX), TARGET(block.passes) },
    [F_VERIFY] = { F_TARGET, "Verify", BOOL(false), TARGET(data.verify) },
};

enum field_id field_next_child(enum field_id parent, enum field_id previous)
{
    /* What a field holds follows it, and ends where the parents come before it. */
    for (unsigned id = (previous ? previous : parent) + 1U; id < FIELD_COUNT; id++)
        if (fields[id].parent <= parent)
            return fields[id].parent == parent ? id : F_NONE;
    return F_NONE;
}

enum field_id field_find(enum field_id parent, const char *name)
{
    FOR_EACH_FIELD (child, parent)
        if (strcmp(fields[child].name, name) == 0)
            return child;
    return F_NONE;
}

enum field_id field_step(enum field_id ancestor, enum field_id id)
{
    while (id && fields[id].parent != ancestor)
        id = fields[id].parent;
    return id;
}

enum field_id field_scope(enum field_id id)
{
    return id > F_TARGET ? F_TARGET : id > F_SPAN ? F_SPAN : F_PROFILE;
}

char *field_key(enum field_id id)
{
    if (!fields[id].parent || fields[id].parent == field_scope(id))
        return text_copy(fields[id].name);

    char *key = field_key(fields[id].parent);
    text_append(&key, ".%s", fields[id].name);
    return key;
}
