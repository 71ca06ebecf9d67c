/* Numbered jobs on a tree, done by several threads under the watchdog (target/watchdog.h), and
 * their progress. A server answers many requests at once, so the threads do not depend on the CPUs.
 */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "target/watchdog.h"

enum { JOB_THREADS = WATCHDOG_MOST_THREADS, JOB_DESCRIPTORS = 3 * JOB_THREADS };

/* Start from zeros, with the first four filled in. */
struct jobs {
    const char *path;
    uint64_t total_files, total_bytes; /* 0: not known */
    bool ignores_stop;

    _Atomic uint64_t done_files, done_bytes;
    atomic_bool failed;
};

/* Calls `job` for each number below `count`, until one fails. Gives the first failure. */
bool jobs_run(struct jobs *jobs, uint64_t count,
              bool (*job)(void *context, uint64_t number, struct error *err), void *context,
              struct error *err);

/* Counts work as done, which is a sign of life. False, with the error set, if the job is to end: a
 * stop was asked for, or another job has failed. */
bool jobs_advance(struct jobs *jobs, uint64_t files, uint64_t bytes, struct error *err);
