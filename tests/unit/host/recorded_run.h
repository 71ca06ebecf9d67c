/* A run on a recorded machine: the real monitor and checks, with the test as kernel and engine.
 *
 * The machine has two nodes of two cores with two CPUs each, and ext4 on sda1 at /. The run has one
 * target there, which one thread on CPU 0 reads at random, uncached, at depth 1 for 10 s. */
#pragma once
#include "analysis/checks.h"
#include "host/monitor.h"
#include "unit/host/tree.h"

enum { RECORDED_MOST = 4 }; /* targets, and threads */

struct recorded_run {
    struct span_spec span;
    struct outcome outcome;
    struct target_spec specs[RECORDED_MOST];
    struct outcome_target targets[RECORDED_MOST];
    struct storage_query queries[RECORDED_MOST];
    struct outcome_thread threads[RECORDED_MOST];
    struct outcome_row rows[RECORDED_MOST];
    int root_mount;
    unsigned etw_classes;
    bool host_is_shared;
    struct monitor *monitor;
    struct checks checks;
};

extern struct recorded_run recorded;

void recorded_set_up(void);
void recorded_add_target(int mount_id, const char *path);
void recorded_add_thread(int cpu, double busy_share);

/* Opens the window. The test then moves the counters, which began at 0. */
void recorded_begin(void);
void recorded_tick(uint64_t elapsed_ns);

/* Closes the window unless that is done, and gives its evidence. */
const struct evidence *recorded_end(void);

/* What the engine counted for a target, at 100 µs each. */
void recorded_count(size_t target, enum operation op, uint64_t bytes);

/* What sda1 and sda saw, and what the process was charged. */
void recorded_disk(uint64_t read_bytes, uint64_t write_bytes);
void recorded_process(uint64_t read_bytes, uint64_t write_bytes);

/* Gives each CPU from 0 to `last` these ticks, and the others 1,000 idle ones. */
void recorded_cpus(unsigned last, struct cpu_ticks ticks);

/* Runs the checks afresh, and tests the first of that id (for that target, unless it is NULL). */
#define assert_check(id, status, part) assert_check_for(NULL, id, status, part)
#define assert_check_for(target, id, status, part)                                                 \
    (mark_point(), expect_check((target), (id), (status), (part)))

void expect_check(const char *target, const char *id, enum check_status status, const char *part);
