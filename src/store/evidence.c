#include "store/evidence.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "xml/writer.h"

static void write_counted(struct xml_writer *writer, const char *name, uint64_t count)
{
    if (count != NOT_COUNTED)
        xml_attribute(writer, name, "%" PRIu64, count);
}

static void write_fact(struct xml_writer *writer, const char *name, int64_t number)
{
    if (number >= 0)
        xml_attribute(writer, name, "%" PRId64, number);
}

/* In bytes, and as people read it. */
static void write_size(struct xml_writer *writer, const char *exact, const char *readable,
                       int64_t bytes)
{
    write_fact(writer, exact, bytes);
    if (bytes >= 0)
        xml_attribute(writer, readable, "%s", units_size((uint64_t)bytes).text);
}

static void write_usage(struct xml_writer *writer, struct cpu_usage usage)
{
    xml_element(writer, "UsagePercent", "%.2f", usage.usage);
    xml_element(writer, "UserPercent", "%.2f", usage.user);
    xml_element(writer, "KernelPercent", "%.2f", usage.kernel);
    xml_element(writer, "IdlePercent", "%.2f", usage.idle);
}

static void write_cpu(struct xml_writer *writer, const struct cpu_evidence *cpu)
{
    xml_open(writer, "CPU");
    xml_element(writer, "Socket", "%u", cpu->place.socket);
    xml_element(writer, "Node", "%u", cpu->place.node);
    xml_element(writer, "Group", "%u", cpu->place.number / CPUS_PER_GROUP);
    xml_element(writer, "Core", "%u", cpu->place.group_core);
    xml_element(writer, "EfficiencyClass", "%u", cpu->place.efficiency_class);
    xml_element(writer, "Id", "%u", cpu->place.number % CPUS_PER_GROUP);
    write_usage(writer, evidence_cpu_usage(&cpu->ticks));
    xml_close(writer);
}

void evidence_write_cpu(struct xml_writer *writer, const struct evidence *evidence)
{
    xml_open(writer, "CpuUtilization");
    if (evidence && evidence->cpu_count > 0) {
        for (size_t i = 0; i < evidence->cpu_count; i++)
            write_cpu(writer, &evidence->cpus[i]);
        xml_open(writer, "Average");
        write_usage(writer, evidence_mean_usage(evidence));
        xml_close(writer);
    }
    xml_close(writer);
}

static bool same_group(const struct etw_count *a, const struct etw_count *b)
{
    return a->group && b->group && strcmp(a->group, b->group) == 0;
}

void evidence_write_etw(struct xml_writer *writer, const struct evidence *evidence)
{
    if (!evidence || !evidence->has_etw)
        return;
    xml_open(writer, "ETW");
    for (size_t i = 0; i < evidence->etw_count; i++) {
        const struct etw_count *item = &evidence->etw[i];

        if (item->group && (i == 0 || !same_group(item, item - 1)))
            xml_open(writer, item->group);
        xml_element(writer, item->name, "%" PRIu64, item->count);
        if (item->group && (i + 1 == evidence->etw_count || !same_group(item, item + 1)))
            xml_close(writer);
    }
    xml_close(writer);
}

/* Over the CPUs that the process may use. */
static void write_steal_and_frequency(struct xml_writer *writer, const struct evidence *evidence)
{
    struct cpu_evidence all = { .min_khz = UINT64_MAX };
    uint64_t ticks = 0;

    for (size_t i = 0; i < evidence->cpu_count; i++) {
        const struct cpu_evidence *cpu = &evidence->cpus[i];

        if (!cpu->place.allowed)
            continue;
        ticks += evidence_tick_total(&cpu->ticks);
        all.ticks.steal += cpu->ticks.steal;
        all.frequency_samples += cpu->frequency_samples;
        all.sum_khz += cpu->sum_khz;
        all.max_khz = max_u64(all.max_khz, cpu->max_khz);
        if (cpu->frequency_samples > 0)
            all.min_khz = min_u64(all.min_khz, cpu->min_khz);
    }
    if (ticks > 0)
        xml_attribute(writer, "StealPercent", "%.2f",
                      100 * (double)all.ticks.steal / (double)ticks);
    if (all.frequency_samples > 0) {
        write_counted(writer, "MinMHz", all.min_khz / 1000);
        write_counted(writer, "MeanMHz", all.sum_khz / all.frequency_samples / 1000);
        write_counted(writer, "MaxMHz", all.max_khz / 1000);
    }
}

static void write_counters(struct xml_writer *writer, const struct evidence *evidence)
{
    xml_open(writer, "Counters");
    xml_attribute(writer, "Seconds", "%.6f", (double)evidence->window_ns / 1e9);
    xml_attribute(writer, "ProcessCpuSeconds", "%.6f", (double)evidence->process_cpu_ns / 1e9);
    if (evidence->kernel_workers.total_ns > 0)
        xml_attribute(writer, "KernelWorkerCpuSeconds", "%.6f",
                      (double)evidence->kernel_workers.total_ns / 1e9);
    write_steal_and_frequency(writer, evidence);
    if (evidence->throttled_ns != NOT_COUNTED)
        xml_attribute(writer, "ThrottledSeconds", "%.6f", (double)evidence->throttled_ns / 1e9);
    write_counted(writer, "ProcessBytesRead", evidence->process.read_bytes);
    write_counted(writer, "ProcessBytesWritten", evidence->process.write_bytes);
    write_counted(writer, "DirtyBytes", evidence->dirty_bytes);
    xml_close(writer);
}

static void write_names(struct xml_writer *writer, const char *attribute,
                        const struct storage *storage, const struct index_list *list)
{
    char *names = NULL;

    for (size_t i = 0; i < list->count; i++)
        text_append(&names, "%s%s", i ? " " : "", storage->devices[list->items[i]].name);
    xml_attribute_if(writer, attribute, names);
    free(names);
}

static void write_array_state(struct xml_writer *writer, const struct array_state *state)
{
    if (state->missing > 0)
        write_counted(writer, "MissingMembers", state->missing);
    xml_attribute_if(writer, "SyncAction", state->action);
}

static void write_file(struct xml_writer *writer, const struct volume *volume,
                       const struct file_evidence *file)
{
    write_counted(writer, "DirtyBytes", file->dirty_bytes);
    if (volume->is_btrfs && file->layout.has_attributes)
        xml_attribute(writer, "CopyOnWrite", "%s",
                      file->layout.no_copy_on_write ? "false" : "true");
    if (file->layout.compressed_share > 0)
        xml_attribute(writer, "CompressedPercent", "%.1f", 100 * file->layout.compressed_share);
}

/* `outcome` is NULL where there was no run, here and below. */
static void write_holdings(struct xml_writer *writer, const struct storage *storage, size_t volume,
                           const struct outcome *outcome)
{
    for (size_t i = 0; i < storage->target_count; i++) {
        if (!storage_target_is_on(&storage->targets[i], volume))
            continue;
        xml_open(writer, "Holds");
        if (outcome && i < outcome->target_count)
            xml_attribute_if(writer, "Name", outcome->targets[i].name);
        xml_attribute(writer, "Path", "%s", storage->targets[i].path);
        if (outcome)
            write_file(writer, &storage->volumes[volume], &outcome->evidence->files[i]);
        xml_close(writer);
    }
}

static void write_volume(struct xml_writer *writer, const struct storage *storage, size_t index,
                         const struct outcome *outcome)
{
    static const char *const kinds[] = {
        [VOLUME_OTHER] = "other",   [VOLUME_DEVICE] = "device", [VOLUME_LOCAL] = "local",
        [VOLUME_MEMORY] = "memory", [VOLUME_NFS] = "nfs",       [VOLUME_SMB] = "smb",
    };
    const struct volume *volume = &storage->volumes[index];

    xml_open(writer, "Volume");
    xml_attribute(writer, "Kind", "%s", kinds[volume->kind]);
    xml_attribute_if(writer, "FileSystem", volume->file_system);
    xml_attribute_if(writer, "Source", volume->source);
    xml_attribute_if(writer, "MountPoint", volume->mount_point);
    xml_attribute_if(writer, "Options", volume->options);
    xml_attribute_if(writer, "Server", volume->server);
    xml_attribute_if(writer, "Share", volume->share);
    xml_attribute_if(writer, "ProtocolVersion", volume->protocol_version);
    xml_attribute_if(writer, "CacheOptions", volume->cache_options);
    write_names(writer, "Devices", storage, &volume->devices);
    write_size(writer, "BlockBytes", "Block", volume->block_bytes);
    write_array_state(writer, &volume->array);
    if (outcome) {
        write_counted(writer, "ServerBytesRead", outcome->evidence->shares[index].read_bytes);
        write_counted(writer, "ServerBytesWritten", outcome->evidence->shares[index].write_bytes);
    }
    write_holdings(writer, storage, index, outcome);
    xml_close(writer);
}

enum figure { READ_IOPS, WRITE_IOPS, READ_MIBPS, WRITE_MIBPS, BUSY, QUEUE, WAIT, FIGURE_COUNT };

static const struct {
    const char *total, *series;
    int decimals;
    int digits; /* a total gets more decimals until it has this many significant ones */
} figure_forms[FIGURE_COUNT] = {
    [READ_IOPS] = { "ReadIops", "ReadIopsSeries", 1, 3 },
    [WRITE_IOPS] = { "WriteIops", "WriteIopsSeries", 1, 3 },
    [READ_MIBPS] = { "ReadMiBps", "ReadMiBpsSeries", 2, 4 },
    [WRITE_MIBPS] = { "WriteMiBps", "WriteMiBpsSeries", 2, 4 },
    [BUSY] = { "BusyPercent", "BusyPercentSeries", 1, 3 },
    [QUEUE] = { "QueueLength", "QueueLengthSeries", 2, 3 },
    [WAIT] = { "WaitMilliseconds", "WaitMillisecondsSeries", 3, 3 },
};

/* The same quotients as iostat's. */
static double figure_value(enum figure figure, const struct device_counts *counts, uint64_t ns)
{
    double seconds = (double)max_u64(ns, 1) / 1e9;
    double requests = (double)max_u64(counts->reads + counts->writes, 1);
    const double values[FIGURE_COUNT] = {
        [READ_IOPS] = (double)counts->reads / seconds,
        [WRITE_IOPS] = (double)counts->writes / seconds,
        [READ_MIBPS] = (double)counts->read_bytes / (double)MIB / seconds,
        [WRITE_MIBPS] = (double)counts->write_bytes / (double)MIB / seconds,
        [BUSY] = fmin(100, (double)counts->busy_ms / 10 / seconds),
        [QUEUE] = (double)counts->queue_ms / 1000 / seconds,
        [WAIT] = (double)(counts->read_wait_ms + counts->write_wait_ms) / requests,
    };

    return values[figure];
}

static void write_series(struct xml_writer *writer, enum figure figure,
                         const struct device_counts *series, const struct evidence *evidence)
{
    const uint64_t *end_ns = evidence->sample_end_ns;

    xml_open(writer, figure_forms[figure].series);
    for (size_t i = 0; i < evidence->sample_count; i++)
        xml_text(writer, "%s%.*f", i ? " " : "", figure_forms[figure].decimals,
                 figure_value(figure, &series[i], end_ns[i] - (i ? end_ns[i - 1] : 0)));
    xml_close(writer);
}

static void write_activity(struct xml_writer *writer, const struct device_evidence *device,
                           const struct evidence *evidence)
{
    const struct device_counts *total = &device->total;

    xml_open(writer, "Activity");
    write_counted(writer, "Reads", total->reads);
    write_counted(writer, "Writes", total->writes);
    write_counted(writer, "BytesRead", total->read_bytes);
    write_counted(writer, "BytesWritten", total->write_bytes);
    write_counted(writer, "Discards", total->discards);
    write_size(writer, "BytesDiscarded", "Discarded", (int64_t)total->discard_bytes);
    write_counted(writer, "ReadMerges", total->read_merges);
    write_counted(writer, "WriteMerges", total->write_merges);
    write_counted(writer, "ReadMilliseconds", total->read_wait_ms);
    write_counted(writer, "WriteMilliseconds", total->write_wait_ms);
    write_counted(writer, "QueueMilliseconds", total->queue_ms);
    write_counted(writer, "BusyMilliseconds", total->busy_ms);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double value = figure_value(figure, total, evidence->window_ns);

        if (figure != WAIT || total->reads + total->writes > 0)
            xml_attribute(
                writer, figure_forms[figure].total, "%.*f",
                units_decimals(value, figure_forms[figure].digits, figure_forms[figure].decimals),
                value);
    }
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        write_series(writer, figure, device->series, evidence);
    xml_close(writer);
}

static void write_health(struct xml_writer *writer, const struct health *before,
                         const struct health *after)
{
    if (!before->has_temperature && !after->has_temperature && !after->has_log)
        return;
    xml_open(writer, "Health");
    if (before->has_temperature)
        xml_attribute(writer, "StartCelsius", "%.0f", before->celsius);
    if (after->has_temperature)
        xml_attribute(writer, "EndCelsius", "%.0f", after->celsius);
    if (before->has_limit)
        xml_attribute(writer, "WarningCelsius", "%.0f", before->limit_celsius);
    if (after->has_log) {
        write_counted(writer, "WearPercent", after->wear_percent);
        write_counted(writer, "LifetimeBytesWritten", after->written_bytes);
        write_counted(writer, "LifetimeMediaErrors", after->media_errors);
    }
    if (before->has_log && after->has_log) {
        write_counted(writer, "StartWearPercent", before->wear_percent);
        write_counted(writer, "BytesWritten",
                      counter_change(before->written_bytes, after->written_bytes));
        write_counted(writer, "MediaErrors",
                      counter_change(before->media_errors, after->media_errors));
        write_counted(writer, "ThrottledSeconds",
                      counter_change(before->throttled_seconds, after->throttled_seconds));
    }
    xml_close(writer);
}

static void write_device(struct xml_writer *writer, const struct storage *storage, size_t index,
                         const struct evidence *evidence)
{
    static const char *const kinds[] = {
        [DEVICE_DISK] = "disk",     [DEVICE_PARTITION] = "partition",
        [DEVICE_MAPPER] = "mapper", [DEVICE_RAID] = "raid",
        [DEVICE_LOOP] = "loop",     [DEVICE_MULTIPATH] = "multipath",
        [DEVICE_MEMORY] = "memory",
    };
    const struct device *device = &storage->devices[index];

    xml_open(writer, "Device");
    xml_attribute(writer, "Name", "%s", device->name);
    xml_attribute(writer, "Kind", "%s", kinds[device->kind]);
    xml_attribute_if(writer, "Detail", device->detail);
    write_names(writer, "Below", storage, &device->below);
    xml_attribute_if(writer, "Model", device->model);
    xml_attribute_if(writer, "Firmware", device->firmware);
    write_size(writer, "SizeBytes", "Size", device->size_bytes);
    write_fact(writer, "SectorBytes", device->sector_bytes);
    if (device->rotational >= 0)
        xml_attribute(writer, "Rotational", "%s", device->rotational ? "true" : "false");
    xml_attribute_if(writer, "Scheduler", device->scheduler);
    write_fact(writer, "QueueSize", device->queue_size);
    xml_attribute_if(writer, "WriteCache", device->write_cache);
    write_fact(writer, "Node", device->node);
    write_fact(writer, "DiscardGranularityBytes", device->discard_unit_bytes);
    xml_attribute_if(writer, "Zoned", device->zoned);
    write_array_state(writer, &device->array);
    if (evidence && evidence->devices[index].counted)
        write_activity(writer, &evidence->devices[index], evidence);
    if (evidence)
        write_health(writer, &evidence->devices[index].before, &evidence->devices[index].after);
    xml_close(writer);
}

void evidence_write_storage(struct xml_writer *writer, const struct storage *storage,
                            const struct outcome *outcome)
{
    const struct evidence *evidence = outcome ? outcome->evidence : NULL;

    xml_open(writer, "Storage");
    for (size_t i = 0; i < storage->volume_count; i++)
        write_volume(writer, storage, i, outcome);
    for (size_t i = 0; i < storage->device_count; i++)
        write_device(writer, storage, i, evidence);
    if (evidence && storage->device_count > 0) {
        xml_open(writer, "SampleMilliseconds");
        for (size_t i = 0; i < evidence->sample_count; i++)
            xml_text(writer, "%s%.0f", i ? " " : "", (double)evidence->sample_end_ns[i] / 1e6);
        xml_close(writer);
    }
    xml_close(writer);
}

void evidence_write_summary(struct xml_writer *writer, const struct outcome *outcome)
{
    if (!outcome->evidence)
        return;
    write_counters(writer, outcome->evidence);
    evidence_write_storage(writer, &outcome->evidence->storage, outcome);
}
