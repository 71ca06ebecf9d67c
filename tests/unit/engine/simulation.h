/* A back end with a clock of its own, so that pacing and windows can be checked exactly. It models
 * a disk with a fixed service time, for an engine of one worker. It queues requests, or
 * performs them one at a time. */
#pragma once
#include "engine/engine.h"
#include "workload/block/block.h"

#define SIMULATED_ORIGIN_NS UINT64_C(1000000000)

struct simulation {
    uint64_t service_ns;
    uint32_t channels;                      /* 0: as many as needed */
    uint64_t stall_from_ns, stall_until_ns; /* from the origin; nothing completes in between */
    uint64_t fail_request;                  /* counted from 1; 0: none */
    uint64_t more_failures;                 /* of the requests right after that one */
    unsigned failing_ops;                   /* as bits: these always fail */
    bool synchronous;

    uint64_t warmup_ns, duration_ns, cooldown_ns;
    uint32_t batch;
    struct target_plan target;   /* without a workload, it gets `block` */
    struct block_workload block; /* the simulation supplies a range, if it has none */
    struct target_plan second;   /* if it has slots: another target on the same disk and thread */

    /* What the disk saw. */
    uint64_t requests[OP_COUNT];
    uint64_t least_gap_ns, most_gap_ns; /* between arrivals */
    uint32_t most_in_flight;
    uint32_t largest_batch;
};

/* Runs to the end. The outcome has the engine's failure as its error. */
struct outcome simulate(struct simulation *simulation);

/* Waits until a released engine has drained, fills in the outcome likewise, and frees it. */
void finish_engine(struct engine *engine, struct outcome *outcome);
