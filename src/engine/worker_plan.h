/* Everything that the workers are to do, resolved against the machine. Filled by plan/, and not
 * changed while an engine uses it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backend/backend.h"
#include "workload/ledger.h"
#include "workload/pacer.h"
#include "workload/payload.h"
#include "workload/stream.h"

struct topology;

enum { COARSE_BUCKETS = 100, BUFFER_ALIGN_BYTES = 4096 };

struct target_plan {
    const char *path; /* for messages */
    struct io_file file;
    struct workload workload;
    struct content content;
    struct pace pace;   /* with the turn of the target's first thread */
    uint32_t turn_step; /* to its next thread's: the turns between are other ranks' */
    uint32_t slots;     /* in each of its threads, unless they pool theirs */
    uint32_t flush_every;
    bool cached;         /* its requests go through the page cache */
    bool writes_through; /* a write is durable when it completes */
    bool large_pages;
    const struct ledger *ledger; /* or NULL */
    bool read_back; /* instead of the workload: read once all that the ledger has as written */
};

/* A lane is one thread's work on one target. */
struct lane_plan {
    uint32_t target; /* index into engine_plan.targets */
    uint32_t thread; /* the number among that target's threads */
    uint32_t weight;
    bool has_own_fd; /* else it uses the target's */
    int own_fd;
};

struct worker_plan {
    int cpu; /* -1: not pinned */
    uint64_t seed;
    const struct lane_plan *lanes;
    uint32_t lane_count;
    uint32_t pooled_slots;             /* above 0: the lanes share these slots, by weight */
    const struct backend_ops *backend; /* for the lanes that are not mapped; NULL if all are */
    uint32_t batch;                    /* the most requests in one submission; at least 1 */
};

struct engine_plan {
    const struct topology *topology;
    struct target_plan *targets;
    size_t target_count;
    struct worker_plan *workers;
    size_t worker_count;

    bool register_buffers;
    uint32_t completion_depth; /* 0: no limit */
    bool may_spin;             /* every worker has a CPU to itself */
    void *backend_context;
    size_t large_page_bytes; /* of the reserved huge pages; 0 if the workers may not take any */
    size_t transparent_page_bytes; /* of those that they ask for otherwise; 0 if there are none */

    bool histograms;
    uint64_t series_width_ns; /* 0: no series for each lane */
    size_t series_buckets;
    uint64_t coarse_width_ns;
    bool count_waits;
    bool count_lookasides;
};

/* The operations, as bits, that this back end carries out on the target one after another, however
 * many a thread submits. */
unsigned target_plan_serial_ops(const struct target_plan *target,
                                const struct backend_ops *backend);

/* The slots that a worker has in all. */
uint32_t worker_plan_slots(const struct engine_plan *plan, const struct worker_plan *worker);

/* The size of a worker's I/O buffers. */
size_t worker_plan_buffer_bytes(const struct engine_plan *plan, const struct worker_plan *worker);
