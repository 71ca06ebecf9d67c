#include "host/counters.h"

#include <ctype.h>
#include <fcntl.h>
#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/units.h"
#include "host/sysfs.h"

#ifndef SYS_cachestat
#define SYS_cachestat 451 /* Linux 6.5, on every architecture that shares the generic numbers */
#endif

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

uint64_t counters_read_field(const char *root, const char *file, const char *key, uint64_t fallback)
{
    char *text = kernel_text("%s/proc/%s", root, file);
    uint64_t value = fallback;

    kernel_field_number(text, key, &value);
    free(text);
    return value;
}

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
            .read_bytes = column[READ_SECTORS] * SYSFS_SECTOR_BYTES,
            .read_wait_ms = column[READ_MS],
            .writes = column[WRITES],
            .write_bytes = column[WRITE_SECTORS] * SYSFS_SECTOR_BYTES,
            .write_wait_ms = column[WRITE_MS],
            .read_merges = column[READ_MERGES],
            .write_merges = column[WRITE_MERGES],
            .discards = column[DISCARDS],
            .discard_bytes = column[DISCARD_SECTORS] * SYSFS_SECTOR_BYTES,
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
        .read_merges = counter_change(before->read_merges, after->read_merges),
        .write_merges = counter_change(before->write_merges, after->write_merges),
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
    return status.stx_blocks * S_BLKSIZE;
}

/* In /proc/self/mountstats each mount starts with "device SOURCE mounted on POINT with ...". The
 * fifth and sixth numbers of its "bytes:" line are those read from and written to the server. After
 * "per-op statistics" each line names a procedure, and then says how often it was called. */
static struct traffic nfs_traffic(const char *mountstats, const struct volume *volume,
                                  uint64_t *calls)
{
    struct traffic traffic = { NOT_COUNTED, NOT_COUNTED };
    char *point = mnt_mangle(volume->mount_point);
    char *heading = text_format(" mounted on %s with fstype nfs", point ? point : "");
    bool inside = false;

    for (const char *line = mountstats; line; line = kernel_next_line(line)) {
        const char *words = line + strspn(line, " \t");
        size_t capitals = strspn(words, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
        uint64_t bytes[6], count = 0;

        if (text_starts_with(line, "device "))
            inside = memmem(line, strcspn(line, "\n"), heading, strlen(heading)) != NULL;
        else if (inside && text_starts_with(words, "bytes:") &&
                 kernel_numbers(words + strlen("bytes:"), bytes, 6) == 6)
            traffic = (struct traffic){ bytes[4], bytes[5] };
        else if (inside && capitals > 0 && words[capitals] == ':' &&
                 !text_starts_with(words, "READ:") && !text_starts_with(words, "READ_PLUS:") &&
                 !text_starts_with(words, "WRITE:") &&
                 kernel_numbers(words + capitals + 1, &count, 1) == 1)
            *calls = (*calls == NOT_COUNTED ? 0 : *calls) + count;
    }
    free(heading);
    free(point);
    return traffic;
}

/* Adds the number that follows `label` on a line that starts with `start`. */
static void add_labelled(const char *line, const char *start, const char *label, uint64_t *sum)
{
    const char *found = memmem(line, strcspn(line, "\n"), label, strlen(label));
    uint64_t value = 0;

    if (text_starts_with(line, start) && found &&
        kernel_numbers(found + strlen(label), &value, 1) == 1)
        *sum = (*sum == NOT_COUNTED ? 0 : *sum) + value;
}

/* In /proc/fs/cifs/Stats each connection to a share starts with "1) \\server\share". */
static struct traffic smb_traffic(const char *statistics, const struct volume *volume,
                                  uint64_t *calls)
{
    struct traffic traffic = { NOT_COUNTED, NOT_COUNTED };
    char *name = text_format(") \\\\%s\\%s", volume->server, volume->share);
    size_t length = strlen(name);
    uint64_t reads = 0, writes = 0;
    bool inside = false;

    for (const char *line = statistics; line; line = kernel_next_line(line)) {
        const char *after_number = line + strspn(line, "0123456789");

        if (after_number > line && *after_number == ')')
            inside = strncasecmp(after_number, name, length) == 0 &&
                     strchr("\t\n", after_number[length]) != NULL;
        if (!inside)
            continue;
        add_labelled(line, "Bytes read:", "Bytes read:", &traffic.read_bytes);
        add_labelled(line, "Bytes read:", "Bytes written:", &traffic.write_bytes);
        add_labelled(line, "Reads:", "Bytes:", &traffic.read_bytes); /* SMB 1 */
        add_labelled(line, "Writes:", "Bytes:", &traffic.write_bytes);
        add_labelled(line, "Writes:", "Writes:", &writes);
        add_labelled(line, "Reads:", "Reads:", &reads);
        add_labelled(line, "SMBs:", "SMBs:", calls);
    }
    free(name);
    if (*calls != NOT_COUNTED)
        *calls -= min_u64(*calls, reads + writes);
    /* A client that counts writes but none of their bytes would make every write look cached. */
    if (traffic.read_bytes == NOT_COUNTED || traffic.write_bytes == NOT_COUNTED ||
        (writes > 0 && traffic.write_bytes == 0))
        return (struct traffic){ NOT_COUNTED, NOT_COUNTED };
    return traffic;
}

void counters_read_shares(const char *root, const struct storage *storage, struct traffic *traffic,
                          uint64_t *calls)
{
    char *nfs = NULL;
    char *smb = NULL;

    for (size_t i = 0; i < storage->volume_count; i++) {
        const struct volume *volume = &storage->volumes[i];

        traffic[i] = (struct traffic){ NOT_COUNTED, NOT_COUNTED };
        calls[i] = NOT_COUNTED;
        if (volume->kind == VOLUME_NFS) {
            nfs = nfs ? nfs : kernel_text("%s/proc/self/mountstats", root);
            traffic[i] = nfs_traffic(nfs, volume, &calls[i]);
        } else if (volume->kind == VOLUME_SMB && volume->share && !volume->in_user_space) {
            smb = smb ? smb : kernel_text("%s/proc/fs/cifs/Stats", root);
            traffic[i] = smb_traffic(smb, volume, &calls[i]);
        }
    }
    free(nfs);
    free(smb);
}

struct kernel_workers counters_read_kernel_workers(const char *root)
{
    char **ids = kernel_list("%s/proc/self/task", root);
    struct kernel_workers workers = { 0 };

    for (char **id = ids; *id; id++) {
        char *name = kernel_line("%s/proc/self/task/%s/comm", root, *id);
        bool is_worker = name && text_starts_with(name, "iou-wrk-");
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

struct kernel_worker_time counters_kernel_workers_change(const struct kernel_workers *before,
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
