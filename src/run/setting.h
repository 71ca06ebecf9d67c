/* What the runs of a batch have in common, and how a run tells its caller of its progress. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/clock.h"
#include "profile/profile.h"
#include "run/stop.h"
#include "target/watchdog.h"

struct snapshot;   /* outcome/snapshot.h */
struct target_set; /* plan/target_set.h */
struct ledgers;    /* plan/ledgers.h */
struct journal;    /* journal/writer.h */
struct topology;   /* host/topology.h */

enum run_phase {
    PHASE_PREPARE,
    PHASE_WAIT,
    PHASE_WARMUP,
    PHASE_MEASURE,
    PHASE_COOLDOWN,
    PHASE_VERIFY,
    PHASE_FLUSH,
    PHASE_AWAIT_RANKS, /* this host's part of the run has ended */
    PHASE_REMOVE       /* after the last run */
};

struct run_progress {
    enum run_phase phase;
    uint64_t left_ns; /* of this run; TIME_NEVER if unknown */
    double iops;      /* since the last call */
    double latency_ns;
    const char *path; /* while preparing, flushing, verifying or removing */
    uint64_t done_bytes;
    uint64_t total_bytes;
    uint64_t done_files; /* in a tree */
    uint64_t total_files;
    const char *rate_unit; /* what `iops` counts; NULL for IOPS */
    bool is_of_rank_0;     /* and not of all the hosts */
};

/* Is given snapshots of each run, from when its workers are ready until its load has stopped. It is
 * called on the main thread, so it must not block. All zeros is none. */
struct observer {
    void *context;
    /* The snapshot is only lent. */
    void (*take)(void *context, const struct span_spec *span, const struct snapshot *snapshot);
    uint64_t every_ns; /* at each multiple of this in the window; or 0 */
    /* Or NULL: whether it wants one now. Called about ten times a second, also while the run's
     * writes are flushed and read back, but not close to either end of the window. */
    bool (*asks)(void *context);
    bool in_detail; /* with the threads and the series */
    /* Its period also runs in the warm-up and the cool-down, whose figures it gets too. It is
     * called at the end of each stage, and gets histograms even without MeasureLatency. */
    bool follows_stages;
    bool completed_only; /* without the requests that are late or in flight */
};

enum { OBSERVER_STATUS, OBSERVER_LIVE, OBSERVER_SIGNAL, OBSERVER_SAVE, MOST_OBSERVERS };

/* The only calls upward. Any may be NULL. */
struct run_hooks {
    void *context;
    /* About ten times a second. */
    void (*progress)(void *context, const struct run_progress *progress);
    /* Called when the files are prepared, when the workers are ready and after each round of
     * SteadyState. Returns when every host has called it, with *sum added up over the hosts. False
     * if any host was not ready; then no host calls it again in this run. */
    bool (*barrier)(void *context, bool ready, uint64_t *sum);
    struct observer observers[MOST_OBSERVERS];
};

/* Tells of work on one file or tree. False once a stop has been requested. */
static inline bool run_hooks_report(const struct run_hooks *hooks, enum run_phase phase,
                                    const struct work_progress *work)
{
    if (hooks->progress)
        hooks->progress(hooks->context,
                        &(struct run_progress){ phase, TIME_NEVER, .path = work->path,
                                                work->done_bytes, work->total_bytes,
                                                work->done_files, work->total_files, NULL, false });
    return !stop_requested();
}

/* The names given with -ys, -yf and -yr, or NULL. */
struct run_events {
    const char *started;
    const char *finished;
    const char *wait_for;
};

/* What stays the same through a batch. */
struct run_setting {
    const struct profile *profile;
    const struct topology *topology;
    struct target_set *target_set;
    struct ledgers *ledgers;
    struct journal *journal; /* or NULL */
    struct run_events events;
    const char *power_meter; /* the command, or NULL */
    FILE *log;               /* takes the dots of -P and the lines of -v */
    uint32_t rank;
    uint32_t rank_count; /* 1 on a single host */
    uint32_t host_rank;  /* the number among the ranks on this machine */
    bool shares_host;    /* with other ranks */
    uint64_t *began_ns;  /* when the batch's first run had its targets prepared; 0 until then */
    struct run_hooks hooks;
};
