/* What was observed in one run. Plain data that owns its memory; all zeros is empty. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arith.h"
#include "base/error.h"
#include "host/thread_usage.h"
#include "stats/io_log.h"
#include "stats/io_stats.h"
#include "stats/outages.h"
#include "workload/block/pattern.h"

struct evidence; /* host/evidence.h */

enum run_end { END_COMPLETE, END_INTERRUPTED, END_FAILED, END_HUNG };
enum steady_result { STEADY_NOT_ASKED, STEADY_REACHED, STEADY_NOT_REACHED };

/* One Target element, over all its threads. */
struct outcome_target {
    char *name;
    char *path;
    uint64_t size_bytes;            /* of the whole file or device */
    uint64_t range_bytes;           /* the part that the run could touch */
    struct effective_range *ranges; /* of its distribution, from the base offset */
    size_t range_count;

    /* As the batch's files tell them; on many hosts, the first rank's. Either may be NULL. */
    char *identity;    /* names this very file or device, also after a reboot */
    char *preparation; /* what was done to it for this run: "created", "reused" and so on */
    uint64_t preparation_ns;
    char *stamped;     /* with Verify: what the batch has stamped so far, for resuming; or NULL */
    uint64_t dev, ino; /* on this host; equal for two names of one target, and both 0 if unknown */

    /* Each series has at most 100 buckets, with latencies from the due time if open_loop. */
    struct io_stats stats;
    bool open_loop;         /* Rate or Users */
    uint64_t first_late_ns; /* from the end of the window to the first request that it cut off */
    uint64_t last_late_ns;  /* and to the last */

    uint64_t opens_ns;             /* its window, and its series, begin this long after the run's */
    uint64_t active_ns;            /* the length of its own window; 0: the run's */
    uint64_t end_flush_ns;         /* the last part of that, which FlushAtEnd took */
    uint64_t slowest_end_flush_ns; /* of all its flushes, also those between passes */
    double passes_left;       /* the share of its Passes, 0 to 1, that the run did not get to */
    uint64_t passes_ns;       /* from the start of the load to the end of its Passes; or 0 */
    uint64_t schedule_ns;     /* the same until the last of them fell due, if that is kept; or 0 */
    uint64_t burst_period_ns; /* between bursts, or the pause after each; 0 if the load is even */
    bool random_arrivals;     /* its Rate is a Poisson process */
    bool one_at_a_time;       /* the kernel carries out each thread's writes or trims in turn */
    double depth;             /* mean requests at the storage during the run's window */
    double depth_asked;       /* 0 when pacing or a pooled queue leaves it open */
    double iops_asked;        /* by Rate or a throttle, over all threads; 0 if neither */
    double most_per_second;   /* what its Load is a share of, if that was measured; or 0 */
    uint64_t due;             /* Rate and Users: I/Os that fell due in the window */
    uint64_t backlog;         /* of those, the ones not issued when the window closed */
    uint64_t queued_earlier;  /* Rate: I/Os due and not complete, one outcome_last_stretch_ns before
                                 the end */
    bool is_guest;            /* it takes turns in the queue of an earlier target */
    uint32_t next_sharer;     /* the next target of that queue, as an index; 0: none */
    uint64_t unfed_ns;        /* for which a replay waited for the reader of its trace */
    uint64_t short_transfers;
    uint64_t verified_bytes;    /* checked in reads and in the read-back */
    uint64_t unstamped_sectors; /* read with Verify, but holding no stamp to check */
    /* The share of the range, 0 to 1, on holes or unwritten extents at the start; < 0: unknown. */
    double unwritten_share;

    bool times_outages;      /* false in results of earlier releases */
    struct outages *outages; /* on the clock of start_wall_ns; NULL if there were none */
    char *first_error;       /* of a request, or NULL */

    /* With a Log, one for each thread. They go to files of their own, and are not stored. */
    struct io_log *logs;
    size_t log_count;

    /* Of a target with Scenarios. Its `size_bytes` and `range_bytes` are what its files held at the
     * start. */
    uint64_t file_count; /* present at the start */
    uint64_t starved;    /* scenarios that ended in the window for want of a file to pick */
    char *starved_set;   /* the set that one of them picked from, or NULL */
    bool caches_dropped; /* by --drop-caches */
};

/* One thread's work on one target. */
struct outcome_row {
    size_t target;         /* index into outcome.targets */
    char *path;            /* many hosts: this rank's own file, or NULL if it is the target's */
    uint64_t size_bytes;   /* with `path` */
    struct io_stats stats; /* service times without histograms, and the series of -D */
};

enum { LOOKASIDE_CLASSES = 8 };

struct outcome_waits {
    uint64_t completion_waits;
    uint64_t throttle_waits;
    uint64_t throttle_sleeps;
    uint64_t lookasides;
    uint64_t lookaside_completions[LOOKASIDE_CLASSES];
    uint64_t submissions;
};

enum { QUEUE_CLASSES = 8 };

/* How a thread used its queue, in all phases. Each class is twice as wide as the one before, and
 * the last has no end. All are 0 for a thread without a queue. */
struct outcome_queue {
    uint64_t depths[QUEUE_CLASSES];    /* requests, by those then out: 1, 2 to 3, 4 to 7... */
    uint64_t submitted[QUEUE_CLASSES]; /* calls, by the requests in each: 1, 2, 3 to 4, 5 to 8... */
    uint64_t collected[QUEUE_CLASSES]; /* the same for completions */
};

struct outcome_thread {
    uint32_t rank;
    uint32_t folded; /* how many threads were added to this one to keep a large fleet small */
    int cpu;         /* pinned to; -1 if not pinned */
    double
        busy_share; /* its CPU time over the window, 0 to 1, less the time it spun to be punctual */
    struct outcome_waits waits;
    struct outcome_queue queue;
    struct thread_usage usage; /* over the window */
    struct outcome_row *rows;  /* in profile order */
    size_t row_count;
};

/* What the machine drew in the window. Of the ranks on one host, only the first measures it. */
struct outcome_power {
    double watts;       /* 0: there is no figure */
    uint32_t sources;   /* of enum power_source */
    uint64_t window_ns; /* the shortest over which a host measured it */
    bool is_shared;     /* other ranks' work is in these watts */
    bool is_elsewhere;  /* another rank measures this host */
};

struct outcome {
    enum run_end end;
    bool provisional;       /* it was saved as it went on, and so is END_INTERRUPTED */
    struct error error;     /* why, if failed or hung */
    uint64_t window_ns;     /* 0: nothing was measured */
    uint64_t start_wall_ns; /* of the window, since 1970 */
    uint64_t
        paused_ns; /* for how long, at most, this process was kept from running as it measured */

    char backend[32];      /* "io_uring", "libaio", "sync" or "mmap"; several are joined with '+' */
    uint32_t submit_batch; /* the largest in force */
    bool unqueued_reads;   /* the page cache answered some without the queue */
    bool registered_buffers;
    char *fallback; /* a sentence on what could not be had, or NULL */

    enum steady_result steady;
    uint32_t steady_rounds;
    struct outcome_power power;

    struct outcome_target *targets; /* in profile order; none if the set-up failed */
    size_t target_count;
    struct outcome_thread *threads;
    size_t thread_count;
    struct evidence *evidence; /* the machine's counters over the window, or NULL */
};

/* Whether `error` says why the run ended. */
static inline bool outcome_has_error(const struct outcome *outcome)
{
    return outcome->end == END_FAILED || outcome->end == END_HUNG;
}

/* NAN if there is no figure. Nobody knows what a host drew after its own window had ended. */
static inline double outcome_watts(const struct outcome *outcome)
{
    const struct outcome_power *power = &outcome->power;

    return power->watts > 0 && power->window_ns >= outcome->window_ns / 10 * 9 ? power->watts : NAN;
}

/* What a target's own rates are taken over. */
static inline uint64_t outcome_window_ns(const struct outcome *outcome,
                                         const struct outcome_target *target)
{
    return target->active_ns ? target->active_ns : outcome->window_ns;
}

/* The same without the flush at its end, in which no request completes. */
static inline uint64_t outcome_load_ns(const struct outcome *outcome,
                                       const struct outcome_target *target)
{
    uint64_t window_ns = outcome_window_ns(outcome, target);

    return window_ns > target->end_flush_ns ? window_ns - target->end_flush_ns : window_ns;
}

/* The target's mean depth over its own window. */
static inline double outcome_depth(const struct outcome *outcome,
                                   const struct outcome_target *target)
{
    return target->depth * (double)outcome->window_ns / (double)outcome_window_ns(outcome, target);
}

/* The part of a window in which a Rate's queue must not grow: its second half, in whole bursts. It
 * is longer than a window that holds no whole burst. */
static inline uint64_t outcome_last_stretch_ns(uint64_t window_ns, uint64_t burst_period_ns)
{
    return burst_period_ns ? max_u64(round_down(window_ns / 2, burst_period_ns), burst_period_ns)
                           : window_ns / 2;
}

/* What completed in the window, of the operations with any of these traits. */
static inline struct tally outcome_completed(const struct outcome_target *target, unsigned traits)
{
    return io_stats_tally(&target->stats, traits, TIMING_SERVICE);
}

/* How much of the target's primary work completed in the window. */
static inline uint64_t outcome_requests(const struct outcome_target *target)
{
    return outcome_completed(target, OPS_PRIMARY).count;
}

static inline bool outcome_has_scenarios(const struct outcome_target *target)
{
    for (size_t i = 0; i < target->stats.count; i++)
        if (target->stats.ops[i].traits & OPS_SCENARIO)
            return true;
    return false;
}

/* The requests that were still out when the window closed, with their service times. */
static inline struct tally outcome_outstanding(const struct outcome_target *target)
{
    return io_stats_tally(&target->stats, OPS_REQUEST, TIMING_LATE_SERVICE);
}

/* The chosen operations of some targets as one. Its response times are what a user would see: for
 * a target without due times, the service times. Free it. */
struct op_stats outcome_sum(const struct outcome_target *targets, size_t count,
                            struct op_filter filter);

/* Adds every operation of some targets to a list, without any figures. */
void outcome_list_operations(struct io_stats *list, const struct outcome_target *targets,
                             size_t count);

/* Makes it the outcome of a run without MeasureLatency. */
void outcome_drop_histograms(struct outcome *outcome);

void outcome_free(struct outcome *outcome);
void outcome_thread_free(struct outcome_thread *thread);

/* "complete", "interrupted", "failed" or "hung". */
const char *run_end_name(enum run_end end);

/* False if the name is none of those. */
bool run_end_parse(const char *name, enum run_end *end);
