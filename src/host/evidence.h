/* What the machine's own counters saw during one measuring window. Plain data that owns its
 * memory, filled in by host/monitor.h and read-only afterwards. Every count is the change over the
 * window. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/health.h"
#include "host/layout.h"
#include "host/storage.h"
#include "host/topology.h"

/* A count that this machine does not keep. It is never reported as 0. */
#define NOT_COUNTED UINT64_MAX

struct cpu_ticks {
    uint64_t user;
    uint64_t kernel; /* with interrupts */
    uint64_t idle;   /* with waiting for I/O */
    uint64_t steal;
};

struct cpu_evidence {
    struct topology_cpu place;
    struct cpu_ticks ticks;
    uint32_t frequency_samples; /* 0 without cpufreq */
    uint64_t min_khz, max_khz, sum_khz;
};

struct device_counts {
    uint64_t reads, read_bytes, read_wait_ms;
    uint64_t writes, write_bytes, write_wait_ms;
    uint64_t read_merges, write_merges;
    uint64_t discards, discard_bytes;
    uint64_t busy_ms;
    uint64_t queue_ms; /* the time of all requests added up: over the window, the mean queue */
};

struct device_evidence {
    bool counted;
    struct device_counts total;
    struct device_counts *series; /* one for each of evidence.sample_end_ns */
    struct health before, after;  /* the load, with its warm-up and cool-down */
};

/* Bytes that a file share's client exchanged with its server, or that a process caused to move. */
struct traffic {
    uint64_t read_bytes, write_bytes; /* both NOT_COUNTED, or neither */
};

struct file_evidence {
    uint64_t dirty_bytes; /* at the end, or NOT_COUNTED */
    /* The space that a file open for writing held at the two ends, or NOT_COUNTED. */
    uint64_t held_before_bytes, held_after_bytes;
    uint64_t inode;            /* where those are counted, else 0 */
    struct file_layout layout; /* before the run */
};

/* The CPU time of the threads that io_uring started in this process. */
struct kernel_worker_time {
    uint64_t total_ns, busiest_ns;
};

/* The classes of system-wide event that -e asks for. */
enum etw_class {
    ETW_PROCESS = 1 << 0,
    ETW_THREAD = 1 << 1,
    ETW_IMAGE_LOAD = 1 << 2,
    ETW_DISK_IO = 1 << 3,
    ETW_PAGE_FAULTS = 1 << 4,
    ETW_HARD_FAULTS = 1 << 5,
    ETW_NETWORK = 1 << 6,
    ETW_REGISTRY = 1 << 7,
};

/* Named as in DiskSpd's ETW element, and in its order. The names are static. */
struct etw_count {
    const char *group; /* NULL for a count that stands alone */
    const char *name;
    uint64_t count;
};

struct evidence {
    uint64_t start_wall_ns; /* of the first reading, since 1970 */
    uint64_t window_ns;     /* between that and the last */
    bool virtual_machine;

    struct cpu_evidence *cpus; /* every online CPU, by ascending number */
    size_t cpu_count;
    uint64_t process_cpu_ns;                  /* all threads, user and kernel */
    struct kernel_worker_time kernel_workers; /* a part of that */
    uint64_t throttled_ns;                    /* by a cgroup's CPU quota, or NOT_COUNTED */

    struct traffic process; /* a buffered write counts when it dirties a clean page */
    uint64_t dirty_bytes;   /* of the whole machine at the end, or NOT_COUNTED */

    struct storage storage;
    struct device_evidence *devices; /* one for each of storage.devices */
    struct traffic *shares;          /* one for each of storage.volumes */
    uint64_t *share_calls;       /* the same: requests to a server other than reads and writes, or
                                    NOT_COUNTED */
    struct file_evidence *files; /* one for each of storage.targets */
    uint64_t *sample_end_ns;     /* from the start of the window */
    size_t sample_count;

    bool has_etw; /* -e was given */
    struct etw_count *etw;
    size_t etw_count;
};

/* Accepts NULL. */
void evidence_free(struct evidence *evidence);

void device_counts_add(struct device_counts *into, const struct device_counts *from);

/* Percentages of the time that the CPU was ours to use: usage is user plus kernel. */
struct cpu_usage {
    double usage, user, kernel, idle;
};

struct cpu_usage evidence_cpu_usage(const struct cpu_ticks *ticks);

/* The mean over all CPUs, as in the last line of DiskSpd's table. */
struct cpu_usage evidence_mean_usage(const struct evidence *evidence);

/* All four kinds together. */
uint64_t evidence_tick_total(const struct cpu_ticks *ticks);

/* NULL if no such CPU was online. */
const struct cpu_evidence *evidence_find_cpu(const struct evidence *evidence, uint32_t number);
