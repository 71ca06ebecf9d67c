/* Single readings of the kernel's running counts, into the caller's memory. Keeps no state, so any
 * thread may call. `root` is the folder that holds proc/ and sys/: "" for this machine. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/evidence.h"

/* The number after the key in a file of proc/, such as "meminfo". */
uint64_t counters_read_field(const char *root, const char *file, const char *key,
                             uint64_t fallback);

/* Fills ticks[i] for cpus[i]; a CPU that /proc/stat lacks keeps what it had. */
void counters_read_cpus(const char *root, const struct cpu_evidence *cpus, size_t count,
                        struct cpu_ticks *ticks);

bool counters_read_device(const char *root, const char *name, struct device_counts *counts);

/* The change between two readings of a device, allowing for times that wrap. */
struct device_counts counters_device_change(const struct device_counts *before,
                                            const struct device_counts *after);

/* The threads that io_uring starts inside this process for requests that would block. */
struct kernel_worker {
    uint64_t id;
    uint64_t cpu_ns;
};

/* One reading, by ascending id. Free `items`. */
struct kernel_workers {
    struct kernel_worker *items;
    size_t count;
};

struct kernel_workers counters_read_kernel_workers(const char *root);

/* The CPU time used between two readings. A worker that ended meanwhile is missed, which one does
 * only after seconds without work. */
struct kernel_worker_time counters_kernel_workers_change(const struct kernel_workers *before,
                                                         const struct kernel_workers *after);

/* The rest give NOT_COUNTED if the kernel does not say. */
struct traffic counters_read_process(const char *root);
uint64_t counters_read_throttled_ns(const char *cgroup_folder);
uint64_t counters_read_frequency_khz(const char *root, uint32_t cpu);

/* For each volume, the bytes exchanged with its NFS or SMB server so far, and the number of
 * requests other than reads and writes. Asks no server. */
void counters_read_shares(const char *root, const struct storage *storage, struct traffic *traffic,
                          uint64_t *calls);

/* Bytes that are dirty or being written back: of the machine, and of one open file. The second
 * reads the page cache's index and starts no I/O. */
uint64_t counters_read_dirty(const char *root);
uint64_t counters_read_file_dirty(int fd);

/* The space that an open file holds, and its inode number. A local file system answers from
 * memory. */
uint64_t counters_read_file_held(int fd, uint64_t *inode);
