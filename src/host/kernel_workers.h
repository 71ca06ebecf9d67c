/* The threads that io_uring starts inside this process for requests that would block. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "host/evidence.h"

struct kernel_worker {
    uint64_t id;
    uint64_t cpu_ns;
};

/* One reading, by ascending id. Free `items`. */
struct kernel_workers {
    struct kernel_worker *items;
    size_t count;
};

/* `root` is the folder that holds proc/. */
struct kernel_workers kernel_workers_read(const char *root);

/* The CPU time used between two readings. A worker that ended meanwhile is missed, which one does
 * only after seconds without work. */
struct kernel_worker_time kernel_workers_change(const struct kernel_workers *before,
                                                const struct kernel_workers *after);
