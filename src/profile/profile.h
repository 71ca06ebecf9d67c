/* What was asked for: a valid profile as plain data, with every default filled in. It says nothing
 * about the machine; the plan resolves that. A profile owns all that it points to, and does not
 * change once it has been read, so any thread may look at it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arith.h"
#include "base/names.h"
#include "workload/block/pattern.h"
#include "workload/files/scenario.h"
#include "workload/throttle.h"

enum {
    LIMIT_RUNS = 100000, /* in a batch */
    LIMIT_THREADS = 4096,
    LIMIT_TARGETS = 4096,     /* in a time span */
    LIMIT_SLOTS = 65536,      /* outstanding I/Os of a thread */
    LIMIT_BLOCK_SIZES = 4096, /* in a mix with UpTo */
    LIMIT_USERS = 1000000,
    LIMIT_LOAD_PERCENT = 1000000,
    LAST_CPU = 65536 * 64 - 1
};

enum write_pattern {
    PATTERN_SEQUENTIAL,
    PATTERN_ZERO,
    PATTERN_RANDOM,
    PATTERN_UNIQUE,
    PATTERN_SCRAMBLED,
    PATTERN_REPEATED
};
#define MOST_REPEATED_BYTES ((size_t)4096)
enum flush_type { FLUSH_NONE, FLUSH_VIEW, FLUSH_NVM, FLUSH_NVM_NO_DRAIN };
enum prepare_mode {
    PREPARE_WRITTEN,
    PREPARE_ALLOCATED,
    PREPARE_SPARSE,
    PREPARE_EMPTY,
    PREPARE_NONE
};
enum arrival_kind { ARRIVAL_EVEN, ARRIVAL_POISSON, ARRIVAL_BURST };
enum distribution_kind {
    DISTRIBUTION_NONE,
    DISTRIBUTION_PERCENT,
    DISTRIBUTION_ABSOLUTE,
    DISTRIBUTION_ZIPF
};
enum backend_choice { BACKEND_AUTO, BACKEND_IO_URING, BACKEND_LIBAIO, BACKEND_SYNC };
enum efficiency_order {
    ORDER_P_FIRST,
    ORDER_E_FIRST,
    ORDER_FILL_P_FIRST,
    ORDER_FILL_E_FIRST,
    ORDER_UNORDERED
};
enum precreate_mode {
    PRECREATE_NONE,
    PRECREATE_MAX_SIZE,
    PRECREATE_CONSTANT,
    PRECREATE_CONSTANT_OR_ZERO
};

struct thread_target_spec {
    uint32_t thread;
    uint32_t weight; /* 0: the target's */
};

/* Where a target is, and how it comes to be there. */
struct place_spec {
    char *path;
    uint64_t file_bytes; /* FileSize; 0: the target must exist, as a file, device or directory */
    enum prepare_mode prepare;
    bool reuse;
    bool append;
    bool refuses_directory;
    bool limits_directories; /* NewDirectories is stated */
    uint32_t new_directories;
    bool no_copy_on_write;
    bool remove_after;
    bool remove_earlier;
    bool keep_after; /* RemoveAfter is stated, and false */
};

/* How its files are opened, and how requests reach them. */
struct access_spec {
    bool disable_os_cache; /* at most one of these two is set */
    bool disable_local_cache;
    bool write_through;
    bool writes_metadata_through;
    bool mapped;
    enum flush_type flush_type;
    bool hint_sequential;
    bool hint_random;
    bool hint_temporary;
    bool large_pages;
    bool drop_cache;
    bool fill_cache;
    uint32_t io_priority; /* 1 to 3 */
};

/* What writes carry. */
struct data_spec {
    enum write_pattern pattern;
    uint64_t source_bytes; /* above 0 exactly when the pattern is random */
    char *source_path;     /* or NULL */
    char *repeated_hex;    /* or NULL */
    uint32_t compress_percent;
    uint64_t compress_chunk_bytes;
    uint32_t dedupe_percent;
    bool verify;
    bool verifies_strictly;
};

/* Which threads work on it, and how many requests each keeps in flight. */
struct threads_spec {
    uint32_t count;
    uint32_t request_count;
    uint32_t weight;
    struct thread_target_spec *chosen; /* ThreadTargets */
    size_t chosen_count;
    char *cpus; /* as base/cpu_list.h reads them, or NULL */

    char *shared_queue; /* its name, or NULL */
    bool random_turns;
    uint32_t turn_length;
    uint32_t at_once; /* 0: no rounds */
    /* The targets of that queue, as indexes in the time span. The first one has the threads. */
    bool is_guest;         /* it is not the first */
    uint32_t first_sharer; /* for a guest */
    uint32_t next_sharer;  /* 0: none */
};

/* How its threads submit and collect. */
struct queue_spec {
    enum backend_choice backend; /* in these three, 0 leaves it to the time span */
    uint32_t submit_batch;
    uint32_t collect_most;
    uint32_t collect_least;
    uint32_t refill_at; /* 0: at once */
    uint32_t async_every;
    bool blocking;
    bool kernel_submits;
    bool polls;
};

/* When its work falls due, whatever kind of work that is. */
struct pace_spec {
    uint32_t throughput;     /* 0: no limit */
    bool throughput_in_iops; /* else bytes per millisecond */
    uint32_t burst_size;
    uint64_t think_ns;
    uint64_t rate_count; /* I/Os for the whole target in each rate_period_ns; 0: closed loop */
    uint64_t rate_period_ns;
    enum arrival_kind arrival;
    uint32_t users;
    struct throttle_spec throttle; /* Throttle and Pause */

    /* See profile/load.h. The two members of the Rate are already scaled by the Load. */
    bool follows_most;      /* its Rate is the Load's share of the most that it can do */
    double most_per_second; /* which is this, once it has been measured */
};

/* When it runs within its time span. All zeros: whenever the time span does. */
struct times_spec {
    uint64_t delay_ns;
    bool delay_from_batch;
    uint64_t ramp_ns;
    uint64_t run_ns; /* 0: none */
};

/* Block I/O: the offsets, sizes and mix of the requests to one file or device. */
struct block_spec {
    uint64_t base_offset;
    uint64_t max_offset; /* MaxFileSize; 0: none */
    uint32_t base_percent;
    uint64_t base_multiple_bytes;
    uint32_t range_percent; /* 0: no limit, as for the next */
    uint64_t range_bytes;
    bool shared_range;

    uint64_t block_bytes; /* with `sizes`, the largest of them */
    struct weighted_size *sizes;
    size_t size_count;
    uint64_t align_bytes;    /* the stride or the random alignment in force; never 0 */
    uint32_t random_percent; /* 0 sequential, 100 random, else RandomRatio */
    bool interlocked;
    bool parallel;
    uint64_t thread_stride_bytes;
    enum distribution_kind distribution;
    struct stated_range *ranges; /* completed */
    size_t range_count;
    double zipf_exponent;
    bool shuffled;    /* Shuffle is stated, and true */
    bool independent; /* it is stated, and false */
    bool separate_cursors;
    uint32_t read_random_percent; /* these two are in force with separate cursors */
    uint32_t write_random_percent;
    bool whole_blocks;
    uint32_t seed; /* TargetSeed; 0: none, or a fresh one */
    bool fresh_seed;

    uint32_t passes; /* the first of these three that is reached ends the target; 0: no limit */
    uint64_t total_bytes;
    uint64_t total_ios;

    uint32_t write_percent;
    uint32_t trim_percent; /* of all I/Os; write_percent divides the rest */
    uint32_t flush_every;
    bool flushes_metadata;
    bool flushes_between;
    bool flush_at_end;
    bool flushes_each_pass;
};

struct script_facts; /* profile/script.h */

/* A trace that takes the place of the pattern. The target's `block` then describes its requests, as
 * far as a pattern can: the largest size, the alignment, and which operations there are. */
struct replay_spec {
    char *path;                       /* NULL: there is none */
    const struct script_facts *facts; /* NULL in a profile that is stored, or only printed */
    uint64_t length_ns;               /* at the time span's Load */
    char *hash, *disk;                /* each may be NULL */
    bool is_timed;
    bool is_incomplete; /* the trace lacks some of what the program did */
    bool flushes;
    bool has_durable_writes;
};

/* Its figures over time, for files of their own. */
struct log_spec {
    char *bandwidth_prefix, *iops_prefix, *latency_prefix; /* each may be NULL */
    uint32_t number;                                       /* 0: none */
    bool number_in_name;
    uint32_t interval_ms; /* 0: a row for every I/O */
    bool peaks, offsets, unix_time;
    uint32_t most_rows; /* 0: as the memory allows */
};

/* What the result's Figures hold for it. */
struct reporting_spec {
    char *group; /* or NULL: it stands alone */
    bool bins;
    uint64_t *percentiles; /* in parts of 10^9, as stated; none: the usual ones */
    size_t percentile_count;
};

struct target_spec {
    char *name;
    struct place_spec place;
    struct access_spec access;
    struct data_spec data;
    struct threads_spec threads;
    struct queue_spec queue;
    struct pace_spec pace;
    struct times_spec times;
    struct block_spec block; /* a file target has only its `block_bytes` and `passes` */
    struct files_spec files;
    struct replay_spec replay;
    struct log_spec log;
    struct reporting_spec reporting;
};

/* One CPU, or the CPUs of a mask. CPU n is number n % 64 of group n / 64. */
struct affinity_spec {
    uint32_t group;
    uint32_t processor;
    bool by_mask;
    uint64_t mask; /* 0: the whole group */
};

struct key;

struct vary_key {
    struct key *parsed;
    char *text;          /* as written: "data.RequestCount" */
    const char *element; /* its last part: "RequestCount" */
    bool *variants_set;  /* of the key Variant: by field_id, whether any of its values sets it */
    bool is_load;        /* RequestCount, ThreadsPerFile, ThreadCount, Rate, Users, Count or Load */
    bool is_number;
    bool is_size;
};

struct vary_spec {
    char *key; /* as written: "ThreadsPerFile:RequestCount" */
    struct vary_key *keys;
    size_t key_count;
    size_t entry_count; /* 2 in a search: From and To */
    char **values;      /* [entry * key_count + key], as the printed profile spells them */
    bool search;        /* then it has one key, and is its experiment's only Vary */
    uint64_t from;      /* at least 1, and below `to` */
    uint64_t to;
    uint64_t step; /* probe multiples of this, which keeps sizes aligned; 1 for counts */
};

enum require_kind { REQUIRE_MAX, REQUIRE_MIN, REQUIRE_WORSE_BY };

/* One limit. A Require element that has several gives one of these for each. */
struct require_spec {
    char *metric; /* "[target.][operation.][service.]name", checked to be one */
    enum require_kind kind;
    double limit; /* in the metric's unit (ms for latencies); percent for WorseBy */
    char *text;   /* for messages: "data.p99<2ms" */
    bool higher_is_better;
    bool each; /* the metric names several targets, and each must meet the limit by itself */
};

enum { PRECISION_LEAST_ROUNDS = 3, PRECISION_USUAL_MOST_ROUNDS = 20 };

struct experiment_spec {
    struct vary_spec *varies;
    size_t vary_count;
    size_t point_count; /* the product of the entry counts */
    uint32_t repeat;    /* at least 1; with a precision, the most rounds */
    double precision;   /* as a share of the mean; 0: every round is run */
    struct require_spec *requirements;
    size_t requirement_count;
};

struct span_spec {
    char *name;
    struct experiment_spec *experiment; /* or NULL */
    uint64_t warmup_ns;
    uint64_t duration_ns; /* TIME_NEVER when the targets end the run by themselves */
    uint64_t cooldown_ns;
    uint64_t steady_round_ns; /* 0: no SteadyState */
    bool prepare_only;
    uint64_t io_timeout_ns; /* 0: never */
    bool ends_with_first;
    bool continues_on_error;
    bool partial_passes;
    bool has_load; /* Load is stated */
    uint32_t load_percent;

    bool measure_latency; /* both are true in an experiment */
    bool measure_series;
    uint32_t bucket_ms;
    uint32_t seed;
    bool random_write_data;

    uint32_t thread_count;
    uint32_t request_count;
    enum backend_choice backend; /* IoRing implies io_uring */
    uint32_t submit_batch;       /* 0: auto, or as batch_percent says; CompletionRoutines gives 1 */
    uint32_t batch_percent;      /* of a thread's slots, from IoRing; 0: none */
    bool io_ring;
    uint32_t completion_depth; /* 0: no limit */
    bool completion_routines;

    bool disable_affinity;
    struct affinity_spec *affinity;
    size_t affinity_count;
    bool affinity_core_aware;
    bool affinity_span_groups;
    enum efficiency_order efficiency_order;

    struct target_spec *targets;
    size_t target_count;
};

/* The classes of kernel event that ETW asks to count. */
struct etw_spec {
    bool on;
    bool process, thread, image_load, disk_io, page_faults, hard_faults, network, registry;
};

struct document;
struct xml_source;

struct profile {
    char *text;          /* the normalised profile, as -Rpxml prints it */
    char *result_text;   /* the same for a result, where every target states its name */
    uint64_t hash;       /* of that text, less what only shapes the output */
    uint64_t hash_1_0;   /* what release 1.0 stored: '<1' was Max 1, and Name="target1" counted */
    char *source_path;   /* the file it was read from, or NULL */
    bool has_experiment; /* in any time span */
    struct names base_paths;       /* the files that it Extends, nearest first */
    struct names variants;         /* that it defines */
    struct names applied_variants; /* in order */
    struct document *document;

    char *description;   /* or NULL */
    char *result_format; /* NULL unless stated */
    uint32_t progress;
    bool verbose;
    bool verbose_stats;
    bool is_survey;
    bool wants_journal;
    enum precreate_mode precreate;
    struct etw_spec etw;
    struct span_spec *spans; /* with a Vary, the first point; see profile/points.h */
    size_t span_count;
};

/* What a profile is made from: a file, edits from the command line, or both. See profile/read.h. */

enum edit_kind {
    EDIT_SET,    /* key=value; an empty value removes the element */
    EDIT_ADD,    /* one more of an element that repeats, with `attributes` */
    EDIT_VARY,   /* the value is what --vary takes after the "=" */
    EDIT_REQUIRE /* the key is a metric, and attributes[0] is Max, Min or WorseBy */
};

struct edit_attribute {
    const char *name; /* NULL: unused */
    char *value;
};

struct profile_edit {
    enum edit_kind kind;
    char *key;
    char *value;
    struct edit_attribute attributes[2];
    bool strict;  /* of a limit: typed with < or >, not <= or >= */
    char *origin; /* the flag, as typed */
};

enum profile_purpose {
    PURPOSE_RUN,
    PURPOSE_PRINT, /* templates may stay unfilled */
    PURPOSE_CHECK, /* as the last, and refuses too what no machine could run */
    PURPOSE_STORED /* it describes a finished run, so the rules on combinations do not apply */
};

struct diagnostics;

/* Reads another language than XML into the document of a profile, and adds any further files that
 * it read to `inputs`. Without `takes` it has an input of its own, and is given no source. */
struct translator {
    bool (*takes)(const struct xml_source *source);
    bool (*translate)(const void *context, const struct xml_source *source,
                      struct document *document, struct names *inputs, struct diagnostics *list);
    const void *context;
    const char *suffix; /* that such a file must have to be a base, so that no other is quoted */
};

struct profile_request {
    enum profile_purpose purpose;
    /* A profile, a result that holds one, the name of a shipped profile, or "-" for standard input.
     * With neither this nor `text`, the edits apply to one time span that holds `targets`. */
    char *path;
    const char *text;                /* XML to read instead; `path`, if any, names it in messages */
    const struct xml_source *source; /* what `path` holds, if that has been read already */
    struct translator translator;    /* all zeros for none */
    char **targets;
    size_t target_count;
    struct names variants; /* applied in order, before the edits */
    struct names only;     /* the time spans and targets to keep; none keeps all */
    struct names skip;
    struct profile_edit *edits; /* applied in order */
    size_t edit_count;
    bool under_way;   /* the batch has begun, so a limit that cannot be met only earns a warning */
    bool from_leader; /* rank 0 has checked each From against its command line */
};

/* What follows from several settings. The plan and the checks must agree on these. */

static inline bool target_has_scenarios(const struct target_spec *target)
{
    return target->files.scenario_count > 0;
}

static inline bool target_replays(const struct target_spec *target)
{
    return target->replay.path != NULL;
}

/* Every kind of workload must answer these two: the guards and the flush after a run go by them. */
static inline bool target_writes(const struct target_spec *target)
{
    return target->block.write_percent > 0 || files_use(&target->files, SET_WRITTEN);
}

static inline bool target_changes_data(const struct target_spec *target)
{
    return target_writes(target) || target->block.trim_percent > 0 ||
           files_use(&target->files, SET_CHANGED);
}

static inline bool target_leaves_file_unwritten(const struct target_spec *target)
{
    return target->place.prepare != PREPARE_WRITTEN && target->place.prepare != PREPARE_NONE;
}

static inline bool target_rebuilds_file(const struct target_spec *target)
{
    return target_leaves_file_unwritten(target) && !target->place.reuse && !target->place.append;
}

/* Whether the profile alone does not tell where the range lies. */
static inline bool target_range_follows_size(const struct target_spec *target)
{
    return target->block.base_percent > 0 || target->block.range_percent > 0 ||
           target->place.append;
}

/* What a block target uses of a file or device that has, or may grow to, this size. The start may
 * lie beyond the end. */
static inline struct byte_range target_range(const struct target_spec *target, uint64_t size_bytes)
{
    const struct block_spec *block = &target->block;
    struct byte_range range = { block->base_offset,
                                least_above_zero(block->max_offset, size_bytes) };
    uint64_t unit = block->block_bytes;

    for (size_t i = 0; i < block->size_count; i++)
        unit = min_u64(unit, block->sizes[i].bytes);
    if (target->place.append)
        range.start += size_bytes - min_u64(target->place.file_bytes, size_bytes);
    if (block->base_percent > 0) {
        uint64_t multiple = block->base_multiple_bytes ? block->base_multiple_bytes : unit;

        range.start += multiply_divide(size_bytes, block->base_percent, 100);
        range.start = round_down(add_capped(range.start, multiple - 1), multiple);
    }
    if (block->range_percent > 0) {
        uint64_t bytes = round_down(multiply_divide(size_bytes, block->range_percent, 100), unit);

        range.end = min_u64(range.end, add_capped(range.start, bytes));
    }
    if (block->range_bytes > 0)
        range.end = min_u64(range.end, add_capped(range.start, block->range_bytes));
    return range;
}

static inline bool target_is_direct(const struct target_spec *target)
{
    return target->access.disable_os_cache || target->access.disable_local_cache;
}

/* Whether each write is durable when it completes. A mapping's are so only by msync. */
static inline bool target_writes_through(const struct target_spec *target)
{
    return target->access.mapped
               ? target->access.flush_type == FLUSH_VIEW && !target->access.write_through
               : target->access.write_through;
}

static inline bool target_needs_io_uring(const struct target_spec *target)
{
    return target->queue.polls || target->queue.async_every > 0 || target->queue.kernel_submits;
}

static inline enum backend_choice target_backend(const struct span_spec *span,
                                                 const struct target_spec *target)
{
    if (target->queue.backend != BACKEND_AUTO)
        return target->queue.backend;
    return target_needs_io_uring(target) ? BACKEND_IO_URING : span->backend;
}

/* The threads that it adds to a time span without a pool. */
static inline uint32_t target_own_threads(const struct target_spec *target)
{
    return target->threads.is_guest ? 0 : target->threads.count;
}

static inline bool target_shares_queue(const struct target_spec *target)
{
    return target->threads.is_guest || target->threads.next_sharer > 0;
}

/* Whether its work falls due whatever the storage does. */
static inline bool target_has_schedule(const struct target_spec *target)
{
    return target->pace.rate_count > 0 || target->pace.follows_most || target->replay.is_timed;
}

static inline bool target_is_open_loop(const struct target_spec *target)
{
    return target_has_schedule(target) || target->pace.users > 0;
}

static inline bool span_is_idle(const struct span_spec *span)
{
    return span->has_load && span->load_percent == 0;
}

static inline bool target_has_own_times(const struct target_spec *target)
{
    return target->times.delay_ns > 0 || target->times.ramp_ns > 0 || target->times.run_ns > 0;
}

/* Whether each write gets new random bytes. Zeros and a source buffer win over -Zr. */
static inline bool target_writes_fresh_data(const struct span_spec *span,
                                            const struct target_spec *target)
{
    return target->data.pattern == PATTERN_UNIQUE ||
           (target->data.pattern == PATTERN_SCRAMBLED &&
            (target->data.verify || span->random_write_data || target_has_scenarios(target))) ||
           (target->data.pattern == PATTERN_SEQUENTIAL &&
            (target->data.verify || span->random_write_data));
}

/* Whether it ends by itself, once it has done an amount of work. */
static inline bool target_is_finite(const struct target_spec *target)
{
    return target->block.passes > 0 || target->block.total_bytes > 0 ||
           target->block.total_ios > 0 || target_replays(target);
}

/* Whether its sequential threads take their offsets from one cursor. */
static inline bool target_shares_cursor(const struct target_spec *target)
{
    return target->block.interlocked ||
           (target->block.passes > 0 && !target->block.separate_cursors);
}

static inline bool span_has_passes(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (target_is_finite(&span->targets[i]))
            return true;
    return false;
}

static inline bool span_has_scenarios(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (target_has_scenarios(&span->targets[i]))
            return true;
    return false;
}

static inline bool span_replays(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (target_replays(&span->targets[i]))
            return true;
    return false;
}

static inline bool target_has_log(const struct target_spec *target)
{
    return target->log.bandwidth_prefix || target->log.iops_prefix || target->log.latency_prefix;
}

static inline bool span_has_logs(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (target_has_log(&span->targets[i]))
            return true;
    return false;
}

/* The experiment may be NULL. A search is its only Vary. */
static inline bool experiment_is_search(const struct experiment_spec *experiment)
{
    return experiment && experiment->vary_count > 0 && experiment->varies[0].search;
}
