#include "host/evidence.h"

#include <stdlib.h>

void evidence_free(struct evidence *evidence)
{
    if (!evidence)
        return;
    for (size_t i = 0; evidence->devices && i < evidence->storage.device_count; i++)
        free(evidence->devices[i].series);
    storage_free(&evidence->storage);
    free(evidence->cpus);
    free(evidence->devices);
    free(evidence->shares);
    free(evidence->share_calls);
    free(evidence->files);
    free(evidence->sample_end_ns);
    free(evidence->etw);
    free(evidence);
}

void device_counts_add(struct device_counts *into, const struct device_counts *from)
{
    into->reads += from->reads;
    into->read_bytes += from->read_bytes;
    into->read_wait_ms += from->read_wait_ms;
    into->writes += from->writes;
    into->write_bytes += from->write_bytes;
    into->write_wait_ms += from->write_wait_ms;
    into->read_merges += from->read_merges;
    into->write_merges += from->write_merges;
    into->discards += from->discards;
    into->discard_bytes += from->discard_bytes;
    into->busy_ms += from->busy_ms;
    into->queue_ms += from->queue_ms;
}

uint64_t evidence_tick_total(const struct cpu_ticks *ticks)
{
    return ticks->user + ticks->kernel + ticks->idle + ticks->steal;
}

struct cpu_usage evidence_cpu_usage(const struct cpu_ticks *ticks)
{
    double total = (double)(evidence_tick_total(ticks) - ticks->steal);

    if (total == 0)
        return (struct cpu_usage){ .idle = 100 };
    return (struct cpu_usage){
        .usage = 100 * (double)(ticks->user + ticks->kernel) / total,
        .user = 100 * (double)ticks->user / total,
        .kernel = 100 * (double)ticks->kernel / total,
        .idle = 100 * (double)ticks->idle / total,
    };
}

struct cpu_usage evidence_mean_usage(const struct evidence *evidence)
{
    struct cpu_usage mean = { 0 };
    double count = (double)evidence->cpu_count;

    for (size_t i = 0; i < evidence->cpu_count; i++) {
        struct cpu_usage cpu = evidence_cpu_usage(&evidence->cpus[i].ticks);

        mean.usage += cpu.usage / count;
        mean.user += cpu.user / count;
        mean.kernel += cpu.kernel / count;
        mean.idle += cpu.idle / count;
    }
    return mean;
}

const struct cpu_evidence *evidence_find_cpu(const struct evidence *evidence, uint32_t number)
{
    for (size_t i = 0; i < evidence->cpu_count; i++)
        if (evidence->cpus[i].place.number == number)
            return &evidence->cpus[i];
    return NULL;
}
