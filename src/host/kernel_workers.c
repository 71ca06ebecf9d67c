#include "host/kernel_workers.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/kernel_file.h"
#include "base/memory.h"

#define NAME_PREFIX "iou-wrk-"

struct kernel_workers kernel_workers_read(const char *root)
{
    char **ids = kernel_list("%s/proc/self/task", root);
    struct kernel_workers workers = { 0 };

    for (char **id = ids; *id; id++) {
        char *name = kernel_line("%s/proc/self/task/%s/comm", root, *id);
        bool is_worker = name && strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) == 0;
        int64_t cpu_ns =
            is_worker ? kernel_number("%s/proc/self/task/%s/schedstat", root, *id) : -1;

        if (cpu_ns >= 0)
            *ARRAY_APPEND(workers.items, workers.count) =
                (struct kernel_worker){ strtoull(*id, NULL, 10), (uint64_t)cpu_ns };
        free(name);
    }
    kernel_list_free(ids);
    return workers;
}

struct kernel_worker_time kernel_workers_change(const struct kernel_workers *before,
                                                const struct kernel_workers *after)
{
    struct kernel_worker_time time = { 0 };
    size_t old = 0;

    for (size_t i = 0; i < after->count; i++) {
        uint64_t used_ns = after->items[i].cpu_ns;

        while (old < before->count && before->items[old].id < after->items[i].id)
            old++;
        if (old < before->count && before->items[old].id == after->items[i].id)
            used_ns = counter_change(before->items[old].cpu_ns, used_ns);
        time.total_ns += used_ns;
        time.busiest_ns = max_u64(time.busiest_ns, used_ns);
    }
    return time;
}
