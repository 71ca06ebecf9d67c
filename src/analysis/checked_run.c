#include "analysis/checked_run.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

bool asks_uncached(const struct target_spec *spec, enum direction direction)
{
    return target_is_direct(spec) ||
           (direction == DIRECTION_WRITE && spec->access.write_through && !spec->access.mapped);
}

const struct device *device_in_memory(const struct checked_target *target)
{
    for (size_t i = 0; i < target->volume->bottom.count; i++)
        if (device_at(target, &target->volume->bottom, i)->in_memory)
            return device_at(target, &target->volume->bottom, i);
    return NULL;
}

uint64_t devices_moved_bytes(const struct evidence *evidence, const struct index_list *devices,
                             unsigned trait)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < devices->count; i++) {
        const struct device_evidence *device = &evidence->devices[devices->items[i]];

        if (!device->counted)
            return NOT_COUNTED;
        sum += trait == OPS_READING   ? device->total.read_bytes
               : trait == OPS_WRITING ? device->total.write_bytes
                                      : device->total.discard_bytes;
    }
    return devices->count > 0 ? sum : NOT_COUNTED;
}

static void count_threads(struct checked_run *run)
{
    const struct outcome *outcome = run->outcome;

    run->threads_of = memory_zeroed(outcome->target_count, sizeof *run->threads_of);
    for (size_t i = 0; i < outcome->thread_count; i++) {
        for (size_t j = 0; j < outcome->threads[i].row_count; j++) {
            const struct outcome_row *row = &outcome->threads[i].rows[j];
            struct target_threads *threads = &run->threads_of[row->target];

            threads->threads++;
            threads->most_ios = max_u64(
                threads->most_ios, io_stats_tally(&row->stats, OPS_PRIMARY, TIMING_SERVICE).count);
        }
    }
}

static void count_bytes(struct counted_bytes *counted, const struct target_spec *spec,
                        const struct outcome_target *seen)
{
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        double bytes = (double)outcome_completed(seen, direction_trait(direction)).bytes;

        counted->bytes[direction] += bytes;
        counted->uncached_bytes[direction] += asks_uncached(spec, direction) ? bytes : 0;
    }
    counted->in_flight_bytes += ceil(fmax(seen->depth, 1)) * (double)spec->block.block_bytes;
}

static void sum_bytes(struct checked_run *run)
{
    const struct storage *storage = &run->evidence->storage;

    run->on_volume = memory_zeroed(storage->volume_count, sizeof *run->on_volume);
    run->device_bytes = memory_zeroed(storage->device_count * DIRECTION_COUNT, sizeof(double));
    for (size_t i = 0; i < storage->target_count; i++) {
        count_bytes(&run->of_all_targets, &run->span->targets[i], &run->outcome->targets[i]);
        count_bytes(&run->on_volume[storage->targets[i].volume], &run->span->targets[i],
                    &run->outcome->targets[i]);
    }
    for (size_t i = 0; i < storage->volume_count; i++) {
        const struct volume *volume = &storage->volumes[i];
        const struct counted_bytes *counted = &run->on_volume[i];
        uint64_t read_bytes = devices_moved_bytes(run->evidence, &volume->top, OPS_READING);

        if (read_bytes != NOT_COUNTED && !volume->in_user_space)
            run->proven_read_bytes +=
                fmin(counted->uncached_bytes[DIRECTION_READ], (double)read_bytes);
        for (size_t j = 0; j < volume->devices.count; j++)
            for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
                run->device_bytes[volume->devices.items[j] * DIRECTION_COUNT + direction] +=
                    counted->bytes[direction];
    }
}

struct checked_run checked_run_make(const struct span_spec *span, const struct outcome *outcome,
                                    bool host_is_shared)
{
    struct checked_run run = { .span = span, .outcome = outcome, .host_is_shared = host_is_shared };

    count_threads(&run);
    if (outcome->evidence && outcome->evidence->storage.target_count == span->target_count) {
        run.evidence = outcome->evidence;
        sum_bytes(&run);
    }
    return run;
}

void checked_run_free(struct checked_run *run)
{
    free(run->threads_of);
    free(run->on_volume);
    free(run->device_bytes);
}

struct checked_target checked_run_target(const struct checked_run *run, size_t index)
{
    struct checked_target target = { .run = run,
                                     .index = index,
                                     .spec = &run->span->targets[index],
                                     .seen = &run->outcome->targets[index],
                                     .threads = &run->threads_of[index] };

    if (run->evidence) {
        size_t volume = run->evidence->storage.targets[index].volume;

        target.volume = &run->evidence->storage.volumes[volume];
        target.file = &run->evidence->files[index];
        target.on_volume = &run->on_volume[volume];
    }
    return target;
}

/* On a busy machine the thread that reads the counters may be late, while the workers keep to the
 * window by themselves. */
double counters_observed_share(const struct checked_run *run)
{
    double window_ns = (double)run->outcome->window_ns;
    double late_ns = (double)(int64_t)(run->evidence->start_wall_ns - run->outcome->start_wall_ns);

    return fmax(1, fmin((double)run->evidence->window_ns, window_ns - fmax(0, late_ns))) /
           window_ns;
}
