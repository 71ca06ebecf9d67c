/* Outcomes of file targets, built by hand. */
#pragma once
#include "base/clock.h"
#include "base/memory.h"
#include "outcome/outcome.h"

/* Some runs of one scenario, or of one operation if the name is that of one. */
struct file_work {
    const char *name;
    uint64_t count; /* 0 only lists it */
    uint64_t latency_us;
    uint64_t waited_us; /* counts if the target is open loop */
    uint64_t bytes;     /* of each */
    bool late;
};

static inline void file_work_time(struct latencies *latencies, struct file_work work,
                                  uint64_t latency_us)
{
    if (!latencies->histogram)
        latencies->histogram = memory_zeroed(1, sizeof *latencies->histogram);
    latencies_add(latencies, latency_us * NS_PER_US, work.count);
    latencies->tally.bytes += work.count * work.bytes;
}

static inline struct op_stats *file_work_add(struct outcome_target *target, struct file_work work)
{
    enum operation known = operation_find(work.name);
    unsigned traits = known < OP_COUNT ? operations[known].traits & ~(unsigned)OPS_PRIMARY
                                       : OPS_PRIMARY | OPS_SCENARIO;
    struct op_stats *op = io_stats_op(&target->stats, &(struct op_desc){ work.name, traits });

    op->traits = traits;
    if (work.count == 0)
        return op;
    file_work_time(&op->by[work.late ? TIMING_LATE_SERVICE : TIMING_SERVICE], work,
                   work.latency_us);
    if (target->open_loop)
        file_work_time(&op->by[work.late ? TIMING_LATE_RESPONSE : TIMING_RESPONSE], work,
                       work.latency_us + work.waited_us);
    return op;
}

#define ADD_WORK(target, ...) file_work_add((target), (struct file_work){ .name = __VA_ARGS__ })
