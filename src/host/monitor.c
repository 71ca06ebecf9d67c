#include "host/monitor.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "host/cgroup.h"
#include "host/counters.h"
#include "host/etw.h"
#include "host/machine.h"

/* When the series is full, neighbouring samples are joined and the interval doubles. */
enum { MAX_SAMPLES = 100 };
#define FIRST_INTERVAL_NS (100 * NS_PER_MS)
/* Ticks come at about the first interval; a slightly early one must not be skipped. */
#define TICK_SLACK_NS (25 * NS_PER_MS)
/* Reading one CPU's frequency takes some 10 µs; this keeps that under 0.5% of one core. */
#define FREQUENCY_GAP_PER_CPU_NS (4 * NS_PER_MS)

/* The counts that are read only at the two ends of the window. */
struct reading {
    struct cpu_ticks *cpus;
    uint64_t *throttled_ns; /* one for each enclosing cgroup */
    struct traffic *shares;
    uint64_t *share_calls;
    struct traffic process;
    uint64_t process_cpu_ns;
    struct etw_reading etw;
    struct kernel_workers kernel_workers;
};

/* A target, and what may be asked about it. */
struct watched_file {
    int fd;
    struct file_range range;
    bool has_layout, counts_dirty, counts_held;
};

struct monitor {
    const char *root;
    uint64_t (*now_ns)(void);
    unsigned etw_classes;
    char **cgroups;
    size_t cgroup_count;
    struct watched_file *files;
    bool has_frequency;

    struct evidence *evidence; /* being filled; NULL once handed over */
    bool begun;
    uint64_t begin_ns;
    struct reading first;
    struct device_counts *latest; /* the last reading of each device */
    uint64_t interval_ns;
    uint64_t sampled_ns; /* these two from begin_ns */
    uint64_t frequency_due_ns;
};

static struct reading reading_take(const struct monitor *monitor)
{
    const struct evidence *evidence = monitor->evidence;
    struct reading reading = {
        .cpus = memory_zeroed(evidence->cpu_count, sizeof *reading.cpus),
        .throttled_ns = memory_zeroed(monitor->cgroup_count, sizeof *reading.throttled_ns),
        .shares = memory_zeroed(evidence->storage.volume_count, sizeof *reading.shares),
        .share_calls = memory_zeroed(evidence->storage.volume_count, sizeof *reading.share_calls),
    };

    reading.process = counters_read_process(monitor->root);
    reading.process_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    counters_read_shares(monitor->root, &evidence->storage, reading.shares, reading.share_calls);
    counters_read_cpus(monitor->root, evidence->cpus, evidence->cpu_count, reading.cpus);
    for (size_t i = 0; i < monitor->cgroup_count; i++)
        reading.throttled_ns[i] = counters_read_throttled_ns(monitor->cgroups[i]);
    etw_read(monitor->root, monitor->etw_classes, &reading.etw);
    reading.kernel_workers = counters_read_kernel_workers(monitor->root);
    return reading;
}

static void reading_free(struct reading *reading)
{
    free(reading->cpus);
    free(reading->throttled_ns);
    free(reading->shares);
    free(reading->share_calls);
    free(reading->kernel_workers.items);
}

static struct evidence *evidence_new(const char *root, const struct monitor_request *request)
{
    struct evidence *evidence = memory_zeroed(1, sizeof *evidence);
    struct storage *storage = &evidence->storage;

    evidence->virtual_machine = machine_hypervisor(root) != NULL;
    evidence->has_etw = request->etw;
    evidence->cpu_count = request->topology->cpu_count;
    evidence->cpus = memory_zeroed(evidence->cpu_count, sizeof *evidence->cpus);
    for (size_t i = 0; i < evidence->cpu_count; i++)
        evidence->cpus[i].place = request->topology->cpus[i];

    storage_describe(root, request->targets, request->target_count, storage);
    evidence->shares = memory_zeroed(storage->volume_count, sizeof *evidence->shares);
    evidence->share_calls = memory_zeroed(storage->volume_count, sizeof *evidence->share_calls);
    evidence->files = memory_zeroed(storage->target_count, sizeof *evidence->files);
    evidence->sample_end_ns = memory_zeroed(MAX_SAMPLES, sizeof(uint64_t));
    evidence->devices = memory_zeroed(storage->device_count, sizeof *evidence->devices);
    for (size_t i = 0; i < storage->device_count; i++)
        evidence->devices[i].series = memory_zeroed(MAX_SAMPLES, sizeof(struct device_counts));
    return evidence;
}

static struct watched_file watch_file(const struct volume *volume, int fd, struct file_range range)
{
    int flags = fd < 0 ? -1 : fcntl(fd, F_GETFL);
    bool writable = flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
    bool local = volume->kind == VOLUME_LOCAL && !volume->in_user_space;
    bool overlay = volume->file_system && strcmp(volume->file_system, "overlay") == 0;

    return (struct watched_file){
        .fd = fd,
        .range = range,
        .has_layout = local,
        /* A descriptor that is not open for writing would make the kernel ask the file system for
         * permission, which a hung one never gives. An overlay's pages belong to the file beneath
         * it. */
        .counts_dirty = writable && !overlay && !volume->in_user_space &&
                        volume->kind != VOLUME_OTHER && volume->kind != VOLUME_MEMORY,
        .counts_held = writable && ((local && !volume->clustered) || volume->kind == VOLUME_MEMORY),
    };
}

static uint64_t held_bytes(const struct watched_file *file, uint64_t *inode)
{
    return file->counts_held ? counters_read_file_held(file->fd, inode) : NOT_COUNTED;
}

struct monitor *monitor_open(const struct monitor_request *request)
{
    struct monitor *monitor = memory_zeroed(1, sizeof *monitor);

    monitor->root = request->root ? request->root : "";
    monitor->now_ns = request->now_ns ? request->now_ns : clock_now_ns;
    monitor->etw_classes = request->etw ? request->etw_classes : 0;
    monitor->interval_ns = FIRST_INTERVAL_NS;
    monitor->has_frequency = true;
    monitor->evidence = evidence_new(monitor->root, request);

    const struct storage *storage = &monitor->evidence->storage;
    monitor->latest = memory_zeroed(storage->device_count, sizeof *monitor->latest);
    monitor->files = memory_zeroed(storage->target_count, sizeof *monitor->files);
    for (size_t i = 0; i < storage->target_count; i++) {
        struct watched_file *file = &monitor->files[i];

        *file = watch_file(&storage->volumes[storage->targets[i].volume], request->targets[i].fd,
                           request->ranges ? request->ranges[i] : (struct file_range){ 0 });
        if (file->has_layout)
            monitor->evidence->files[i].layout = layout_read(file->fd, file->range);
    }
    for (size_t i = 0; i < storage->device_count; i++)
        if (storage->devices[i].below.count == 0)
            monitor->evidence->devices[i].before =
                health_read(monitor->root, storage->devices[i].name);
    monitor->cgroups = cgroup_folders(monitor->root, "cpu");
    while (monitor->cgroups[monitor->cgroup_count])
        monitor->cgroup_count++;
    etw_warn(monitor->root, monitor->etw_classes);
    return monitor;
}

void monitor_begin(struct monitor *monitor)
{
    struct evidence *evidence = monitor->evidence;

    monitor->begun = true;
    monitor->begin_ns = monitor->now_ns();
    evidence->start_wall_ns = clock_read_ns(CLOCK_REALTIME);
    for (size_t i = 0; i < evidence->storage.device_count; i++)
        evidence->devices[i].counted = counters_read_device(
            monitor->root, evidence->storage.devices[i].name, &monitor->latest[i]);
    for (size_t i = 0; i < evidence->storage.target_count; i++)
        evidence->files[i].held_before_bytes =
            held_bytes(&monitor->files[i], &evidence->files[i].inode);
    monitor->first = reading_take(monitor);
    storage_read_arrays(monitor->root, &evidence->storage);
}

static void halve_series(struct evidence *evidence)
{
    evidence->sample_count /= 2;
    for (size_t i = 0; i < evidence->sample_count; i++)
        evidence->sample_end_ns[i] = evidence->sample_end_ns[2 * i + 1];
    for (size_t d = 0; d < evidence->storage.device_count; d++) {
        struct device_counts *series = evidence->devices[d].series;

        for (size_t i = 0; i < evidence->sample_count; i++) {
            series[i] = series[2 * i];
            device_counts_add(&series[i], &series[2 * i + 1]);
        }
        memset(series + evidence->sample_count, 0, evidence->sample_count * sizeof *series);
    }
}

static void start_sample(struct monitor *monitor)
{
    if (monitor->evidence->sample_count == MAX_SAMPLES) {
        halve_series(monitor->evidence);
        monitor->interval_ns *= 2;
    }
    monitor->evidence->sample_count++;
}

/* Adds what the devices did since their last reading to the last sample. */
static void sample_devices(struct monitor *monitor, uint64_t elapsed_ns)
{
    struct evidence *evidence = monitor->evidence;
    size_t sample = evidence->sample_count - 1;

    for (size_t i = 0; i < evidence->storage.device_count; i++) {
        struct device_evidence *device = &evidence->devices[i];
        struct device_counts now;

        if (!device->counted ||
            !counters_read_device(monitor->root, evidence->storage.devices[i].name, &now)) {
            device->counted = false;
            continue;
        }

        struct device_counts change = counters_device_change(&monitor->latest[i], &now);
        device_counts_add(&device->series[sample], &change);
        device_counts_add(&device->total, &change);
        monitor->latest[i] = now;
    }
    evidence->sample_end_ns[sample] = elapsed_ns;
    monitor->sampled_ns = elapsed_ns;
}

/* Returns whether any CPU has a frequency. */
static bool sample_frequencies(const char *root, struct cpu_evidence *cpus, size_t count)
{
    bool any = false;

    for (struct cpu_evidence *cpu = cpus; cpu < cpus + count; cpu++) {
        uint64_t khz = counters_read_frequency_khz(root, cpu->place.number);

        if (khz == NOT_COUNTED)
            continue;
        cpu->min_khz = cpu->frequency_samples ? min_u64(cpu->min_khz, khz) : khz;
        cpu->max_khz = max_u64(cpu->max_khz, khz);
        cpu->sum_khz += khz;
        cpu->frequency_samples++;
        any = true;
    }
    return any;
}

void monitor_tick(struct monitor *monitor)
{
    struct evidence *evidence = monitor->evidence;

    if (!monitor->begun)
        return;

    uint64_t elapsed_ns = monitor->now_ns() - monitor->begin_ns;
    uint64_t interval_ns = monitor->interval_ns << (evidence->sample_count == MAX_SAMPLES);
    if (elapsed_ns + TICK_SLACK_NS < monitor->sampled_ns + interval_ns)
        return;
    start_sample(monitor);
    sample_devices(monitor, elapsed_ns);
    if (monitor->has_frequency && elapsed_ns >= monitor->frequency_due_ns) {
        monitor->has_frequency =
            sample_frequencies(monitor->root, evidence->cpus, evidence->cpu_count);
        monitor->frequency_due_ns = elapsed_ns + evidence->cpu_count * FREQUENCY_GAP_PER_CPU_NS;
    }
}

static struct traffic traffic_change(struct traffic before, struct traffic after)
{
    /* A share's counts start again when it reconnects. */
    if (before.read_bytes == NOT_COUNTED || after.read_bytes == NOT_COUNTED ||
        after.read_bytes < before.read_bytes || after.write_bytes < before.write_bytes)
        return (struct traffic){ NOT_COUNTED, NOT_COUNTED };
    return (struct traffic){ after.read_bytes - before.read_bytes,
                             after.write_bytes - before.write_bytes };
}

/* Any enclosing group may hold the quota, so the one that was throttled longest counts. */
static uint64_t longest_throttling_ns(const uint64_t *before, const uint64_t *after, size_t count)
{
    uint64_t longest = NOT_COUNTED;

    for (size_t i = 0; i < count; i++)
        if (before[i] != NOT_COUNTED && after[i] != NOT_COUNTED)
            longest =
                max_u64(longest == NOT_COUNTED ? 0 : longest, counter_change(before[i], after[i]));
    return longest;
}

static void note_changes(const struct monitor *monitor, const struct reading *last)
{
    const struct reading *first = &monitor->first;
    struct evidence *evidence = monitor->evidence;

    for (size_t i = 0; i < evidence->cpu_count; i++)
        evidence->cpus[i].ticks = (struct cpu_ticks){
            .user = counter_change(first->cpus[i].user, last->cpus[i].user),
            .kernel = counter_change(first->cpus[i].kernel, last->cpus[i].kernel),
            .idle = counter_change(first->cpus[i].idle, last->cpus[i].idle),
            .steal = counter_change(first->cpus[i].steal, last->cpus[i].steal),
        };
    for (size_t i = 0; i < evidence->storage.volume_count; i++) {
        uint64_t before = first->share_calls[i], after = last->share_calls[i];

        evidence->shares[i] = traffic_change(first->shares[i], last->shares[i]);
        evidence->share_calls[i] =
            after == NOT_COUNTED || after < before ? NOT_COUNTED : after - before;
    }
    evidence->process = traffic_change(first->process, last->process);
    evidence->process_cpu_ns = last->process_cpu_ns - first->process_cpu_ns;
    evidence->kernel_workers =
        counters_kernel_workers_change(&first->kernel_workers, &last->kernel_workers);
    evidence->throttled_ns =
        longest_throttling_ns(first->throttled_ns, last->throttled_ns, monitor->cgroup_count);
    etw_store(&first->etw, &last->etw, evidence);
}

static void note_files(const struct monitor *monitor)
{
    struct evidence *evidence = monitor->evidence;

    evidence->dirty_bytes = counters_read_dirty(monitor->root);
    for (size_t i = 0; i < evidence->storage.target_count; i++) {
        const struct watched_file *file = &monitor->files[i];
        struct file_evidence *seen = &evidence->files[i];

        seen->dirty_bytes = file->counts_dirty ? counters_read_file_dirty(file->fd) : NOT_COUNTED;
        seen->held_after_bytes = held_bytes(file, &seen->inode);
        /* Data that was only in the page cache before the run may have been compressed since. */
        if (seen->layout.unsettled)
            seen->layout.compressed_share = fmax(
                seen->layout.compressed_share, layout_read(file->fd, file->range).compressed_share);
    }
}

/* With statistics off a device's counts stand still, which is not the same as no I/O. Some stacked
 * devices count although they say that they do not. */
static void discard_silent_devices(struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->storage.device_count; i++) {
        struct device_evidence *device = &evidence->devices[i];

        if (!evidence->storage.devices[i].keeps_statistics &&
            device->total.reads + device->total.writes + device->total.discards == 0)
            device->counted = false;
    }
}

struct evidence *monitor_end(struct monitor *monitor)
{
    struct evidence *evidence = monitor->evidence;

    if (!monitor->begun)
        return NULL;
    evidence->window_ns = monitor->now_ns() - monitor->begin_ns;
    /* A sliver of an interval would show as a spike, so it joins the one before. */
    if (evidence->sample_count == 0 ||
        (evidence->sample_count < MAX_SAMPLES &&
         evidence->window_ns - monitor->sampled_ns >= monitor->interval_ns / 2))
        start_sample(monitor);
    sample_devices(monitor, evidence->window_ns);

    struct reading last = reading_take(monitor);
    note_changes(monitor, &last);
    reading_free(&last);
    note_files(monitor);
    storage_read_arrays_again(monitor->root, &evidence->storage);
    discard_silent_devices(evidence);

    monitor->evidence = NULL;
    monitor->begun = false;
    return evidence;
}

void monitor_read_health(const char *root, struct evidence *evidence)
{
    for (size_t i = 0; evidence && i < evidence->storage.device_count; i++)
        if (evidence->storage.devices[i].below.count == 0)
            evidence->devices[i].after = health_read(root, evidence->storage.devices[i].name);
}

void monitor_close(struct monitor *monitor)
{
    if (!monitor)
        return;
    evidence_free(monitor->evidence);
    reading_free(&monitor->first);
    kernel_list_free(monitor->cgroups);
    free(monitor->files);
    free(monitor->latest);
    free(monitor);
}
