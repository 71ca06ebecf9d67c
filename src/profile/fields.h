/* Every element and attribute of a profile, as one table. It drives reading, checking, printing,
 * --set, Vary and "did you mean". A test holds it against schema/profile.xsd. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of printing, each followed by all that it holds. */
enum field_id {
    F_NONE,
    F_PROFILE,
    F_DESCRIPTION,
    F_PROGRESS,
    F_EXPERIMENT_FLAGS,
    F_RESULT_FORMAT,
    F_VERBOSE,
    F_VERBOSE_STATS,
    F_PRECREATE,
    F_ETW,
    F_ETW_PROCESS,
    F_ETW_THREAD,
    F_ETW_IMAGE_LOAD,
    F_ETW_DISK_IO,
    F_ETW_PAGE_FAULTS,
    F_ETW_HARD_FAULTS,
    F_ETW_NETWORK,
    F_ETW_REGISTRY,
    F_ETW_PAGED_MEMORY,
    F_ETW_PERF_TIMER,
    F_ETW_SYSTEM_TIMER,
    F_ETW_CYCLES,
    F_SPANS,

    F_SPAN,
    F_SPAN_NAME,
    F_COMPLETION_ROUTINES,
    F_MEASURE_LATENCY,
    F_MEASURE_SERIES,
    F_DISABLE_AFFINITY,
    F_DURATION,
    F_WARMUP,
    F_COOLDOWN,
    F_THREAD_COUNT,
    F_SPAN_REQUESTS,
    F_BUCKET,
    F_SEED,
    F_RANDOM_WRITE_DATA,
    F_IO_RING,
    F_RING_BATCH,
    F_RING_PERCENT,
    F_RING_BUFFERS,
    F_TRAVERSAL,
    F_TRAVERSAL_GROUP,
    F_TRAVERSAL_EFFICIENCY,
    F_AFFINITY,
    F_CPU,
    F_CPU_GROUP,
    F_CPU_NUMBER,
    F_CPU_SET,
    F_CPU_SET_GROUP,
    F_CPU_SET_MASK,
    F_LEGACY_CPU,
    F_LEGACY_GROUP_AFFINITY,
    F_SEPARATION,
    F_COMPLETION_DEPTH,
    F_BACKEND,
    F_SUBMIT_BATCH,
    F_IO_TIMEOUT,
    F_STEADY_STATE,
    F_EXPERIMENT,
    F_VARY,
    F_VARY_KEY,
    F_VARY_FROM,
    F_VARY_TO,
    F_REPEAT,
    F_REQUIRE,
    F_REQUIRE_METRIC,
    F_REQUIRE_MAX,
    F_REQUIRE_MIN,
    F_REQUIRE_WORSE_BY,
    F_TARGETS,

    F_TARGET,
    F_TARGET_NAME,
    F_PATH,
    F_BLOCK_SIZE,
    F_BLOCK_SIZES,
    F_SIZE,
    F_SIZE_WEIGHT,
    F_BASE_OFFSET,
    F_HINT_SEQUENTIAL,
    F_HINT_RANDOM,
    F_HINT_TEMPORARY,
    F_LARGE_PAGES,
    F_NO_LOCAL_CACHE,
    F_NO_OS_CACHE,
    F_LEGACY_NO_CACHE,
    F_WRITE_THROUGH,
    F_MAPPED,
    F_FLUSH_TYPE,
    F_BYPASS,
    F_CONTENT,
    F_PATTERN,
    F_SOURCE,
    F_SOURCE_SIZE,
    F_SOURCE_PATH,
    F_COMPRESS,
    F_DEDUPE,
    F_PARALLEL,
    F_BURST,
    F_THINK_TIME,
    F_FILE_SIZE,
    F_RANDOM,
    F_RANDOM_RATIO,
    F_DISTRIBUTION,
    F_PERCENT,
    F_PERCENT_RANGE,
    F_PERCENT_IO,
    F_ABSOLUTE,
    F_ABSOLUTE_RANGE,
    F_ABSOLUTE_IO,
    F_ZIPF,
    F_STRIDE,
    F_INTERLOCKED,
    F_THREAD_STRIDE,
    F_MAX_OFFSET,
    F_REQUESTS,
    F_WRITE_RATIO,
    F_THROUGHPUT,
    F_THROUGHPUT_UNIT,
    F_THREADS,
    F_PRIORITY,
    F_WEIGHT,
    F_THREAD_TARGETS,
    F_THREAD_TARGET,
    F_THREAD,
    F_THREAD_WEIGHT,
    F_PREPARE,
    F_NO_COPY_ON_WRITE,
    F_REMOVE_AFTER,
    F_SHARED_RANGE,
    F_RATE,
    F_RATE_PER,
    F_RATE_ARRIVAL,
    F_USERS,
    F_FLUSH_EVERY,
    F_TRIM_RATIO,
    F_PASSES,
    F_VERIFY,
    FIELD_COUNT
};

enum field_kind {
    KIND_GROUP, /* has no value of its own */
    KIND_BOOL,
    KIND_COUNT,
    KIND_SIZE,
    KIND_SECONDS,      /* held in nanoseconds */
    KIND_MILLISECONDS, /* held in nanoseconds */
    KIND_WHOLE_MILLISECONDS,
    KIND_DECIMAL, /* held in units of 1 / DECIMAL_ONE */
    KIND_MASK,
    KIND_CHOICE, /* held as its index */
    KIND_TEXT,   /* this and the following are held as text */
    KIND_NAME,
    KIND_PROSE, /* white space is collapsed */
};

#define DECIMAL_ONE UINT64_C(1000000000)

enum field_trait {
    ATTRIBUTE = 1 << 0,
    REQUIRED = 1 << 1,
    REPEATS = 1 << 2,
    MAY_BE_EMPTY = 1 << 3, /* any other empty element counts as absent */
    ONE_KIND = 1 << 4,     /* its children exclude each other */
    ALWAYS = 1 << 5,       /* printed, with its default, wherever its parent is */
    OMIT_DEFAULT = 1 << 6, /* printed only with another value; the rest are printed if stated */
    LOAD = 1 << 7,         /* a sweep of it has a knee */
    FIXED = 1 << 8,        /* neither it nor what it holds can be varied */
    COSMETIC = 1 << 9,     /* shapes the output and not the run */
};

struct field {
    enum field_id parent;
    const char *name;
    enum field_kind kind;
    unsigned traits;
    uint64_t min;
    uint64_t max;
    const char *const *choices; /* ends with NULL; "" is no choice. Of a count: the word for 0 */
    bool has_default;
    uint64_t fallback;
    /* Its member in the struct of profile.h for the nearest element that repeats (or the root). */
    size_t offset;
    size_t bytes; /* 0: none */
};

extern const struct field fields[FIELD_COUNT];

static inline bool field_is(enum field_id id, enum field_trait trait)
{
    return fields[id].traits & trait;
}

static inline bool field_holds_text(enum field_id id)
{
    return fields[id].kind >= KIND_TEXT;
}

/* The children of a field in turn, starting after F_NONE and ending with it. */
enum field_id field_next_child(enum field_id parent, enum field_id previous);

#define FOR_EACH_FIELD(child, parent)                                                              \
    for (enum field_id child = F_NONE; ((child) = field_next_child((parent), (child))) != F_NONE;)

/* The child of that name, or F_NONE. */
enum field_id field_find(enum field_id parent, const char *name);

/* The child of `ancestor` that is or holds `id`, or F_NONE if `id` lies elsewhere. */
enum field_id field_step(enum field_id ancestor, enum field_id id);

/* F_TARGET, F_SPAN or F_PROFILE: the nearest of them that holds the field. */
enum field_id field_scope(enum field_id id);

/* The field's key within its scope, to be freed: "Rate.Arrival". */
char *field_key(enum field_id id);
