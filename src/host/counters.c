#include "host/counters.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/units.h"

#ifndef SYS_cachestat
#define SYS_cachestat 451 /* Linux 6.5, on every architecture that shares the generic numbers */
#endif

enum { STAT_SECTOR_BYTES = 512 };

/* The columns of a "cpuN" line of /proc/stat, starting with N. */
enum { CPU, USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, CPU_COLUMNS };

/* The columns of a block device's stat file. */
enum {
    READS,
    READ_MERGES,
    READ_SECTORS,
    READ_MS,
    WRITES,
    WRITE_MERGES,
    WRITE_SECTORS,
    WRITE_MS,
    IN_FLIGHT,
    BUSY_MS,
    QUEUE_MS,
    DISCARDS,
    DISCARD_MERGES,
    DISCARD_SECTORS,
    DEVICE_COLUMNS
};

void counters_read_cpus(const char *root, const struct cpu_evidence *cpus, size_t count,
                        struct cpu_ticks *ticks)
{
    char *text = kernel_text("%s/proc/stat", root);
    size_t at = 0;

    for (const char *line = text; line; line = kernel_next_line(line)) {
        uint64_t column[CPU_COLUMNS];

        if (strncmp(line, "cpu", 3) != 0 || !isdigit((unsigned char)line[3]) ||
            kernel_numbers(line + 3, column, CPU_COLUMNS) != CPU_COLUMNS)
            continue;
        while (at < count && cpus[at].place.number < column[CPU])
            at++;
        if (at < count && cpus[at].place.number == column[CPU])
            ticks[at] = (struct cpu_ticks){
                .user = column[USER] + column[NICE],
                .kernel = column[SYSTEM] + column[IRQ] + column[SOFTIRQ],
                .idle = column[IDLE] + column[IOWAIT],
                .steal = column[STEAL],
            };
    }
    free(text);
}

bool counters_read_device(const char *root, const char *name, struct device_counts *counts)
{
    char *text = kernel_text("%s/sys/class/block/%s/stat", root, name);
    uint64_t column[DEVICE_COLUMNS] = { 0 };
    bool complete = kernel_numbers(text, column, DEVICE_COLUMNS) > QUEUE_MS;

    free(text);
    if (complete)
        *counts = (struct device_counts){
            .reads = column[READS],
            .read_bytes = column[READ_SECTORS] * STAT_SECTOR_BYTES,
            .read_wait_ms = column[READ_MS],
            .writes = column[WRITES],
            .write_bytes = column[WRITE_SECTORS] * STAT_SECTOR_BYTES,
            .write_wait_ms = column[WRITE_MS],
            .discards = column[DISCARDS],
            .discard_bytes = column[DISCARD_SECTORS] * STAT_SECTOR_BYTES,
            .busy_ms = column[BUSY_MS],
            .queue_ms = column[QUEUE_MS],
        };
    return complete;
}

/* The kernel prints times in 32 bits, which a queue of 1,000 fills in little over an hour. */
static uint64_t time_change(uint64_t before_ms, uint64_t after_ms)
{
    return (uint32_t)(after_ms - before_ms);
}

struct device_counts counters_device_change(const struct device_counts *before,
                                            const struct device_counts *after)
{
    return (struct device_counts){
        .reads = counter_change(before->reads, after->reads),
        .read_bytes = counter_change(before->read_bytes, after->read_bytes),
        .read_wait_ms = time_change(before->read_wait_ms, after->read_wait_ms),
        .writes = counter_change(before->writes, after->writes),
        .write_bytes = counter_change(before->write_bytes, after->write_bytes),
        .write_wait_ms = time_change(before->write_wait_ms, after->write_wait_ms),
        .discards = counter_change(before->discards, after->discards),
        .discard_bytes = counter_change(before->discard_bytes, after->discard_bytes),
        .busy_ms = time_change(before->busy_ms, after->busy_ms),
        .queue_ms = time_change(before->queue_ms, after->queue_ms),
    };
}

struct traffic counters_read_process(const char *root)
{
    char *text = kernel_text("%s/proc/self/io", root);
    struct traffic traffic;

    if (!kernel_field_number(text, "read_bytes", &traffic.read_bytes) ||
        !kernel_field_number(text, "write_bytes", &traffic.write_bytes))
        traffic = (struct traffic){ NOT_COUNTED, NOT_COUNTED };
    free(text);
    return traffic;
}

uint64_t counters_read_throttled_ns(const char *cgroup_folder)
{
    char *text = kernel_text("%s/cpu.stat", cgroup_folder);
    uint64_t throttled = NOT_COUNTED;

    if (kernel_field_number(text, "throttled_usec", &throttled))
        throttled *= NS_PER_US;
    else
        kernel_field_number(text, "throttled_time", &throttled); /* version 1, in ns */
    free(text);
    return throttled;
}

uint64_t counters_read_frequency_khz(const char *root, uint32_t cpu)
{
    int64_t khz =
        kernel_number("%s/sys/devices/system/cpu/cpu%u/cpufreq/scaling_cur_freq", root, cpu);

    return khz > 0 ? (uint64_t)khz : NOT_COUNTED;
}

uint64_t counters_read_dirty(const char *root)
{
    char *text = kernel_text("%s/proc/meminfo", root);
    uint64_t dirty_kib = 0;
    uint64_t writeback_kib = 0;
    bool known = kernel_field_number(text, "Dirty", &dirty_kib) &&
                 kernel_field_number(text, "Writeback", &writeback_kib);

    free(text);
    return known ? (dirty_kib + writeback_kib) * KIB : NOT_COUNTED;
}

uint64_t counters_read_file_dirty(int fd)
{
    struct {
        uint64_t offset, length;
    } whole = { 0, 0 };
    struct {
        uint64_t cached, dirty, writeback, evicted, recently_evicted;
    } pages = { 0 };

    if (syscall(SYS_cachestat, fd, &whole, &pages, 0) != 0)
        return NOT_COUNTED;
    return (pages.dirty + pages.writeback) * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t counters_read_file_held(int fd, uint64_t *inode)
{
    struct statx status;

    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BLOCKS | STATX_INO, &status) != 0)
        return NOT_COUNTED;
    *inode = status.stx_ino;
    return status.stx_blocks * STAT_SECTOR_BYTES;
}
