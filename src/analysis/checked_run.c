#include "analysis/checked_run.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/scenarios.h"
#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"

#define COPIED_SHARE 0.5
/* A commit of btrfs rewrites a path through each of its trees, and keeps two copies. */
#define UPKEEP_PER_CHANGE_BYTES (512.0 * KIB)
#define UPKEEP_PER_LOOKUP_BYTES (8.0 * KIB)

enum { PLACED_TRAITS = OPS_TRANSFER | OPS_FLUSHING };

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

struct metadata_counts count_metadata(const struct outcome_target *seen)
{
    struct metadata_counts counts = { 0 };

    for (const struct op_stats *op = seen->stats.ops; op < seen->stats.ops + seen->stats.count;
         op++) {
        enum operation known = op->traits & OPS_METADATA ? operation_find(op->name) : OP_COUNT;

        if (known == OP_STAT || known == OP_OPEN || known == OP_LIST)
            counts.lookups += op->by[TIMING_SERVICE].tally.count;
        else if (known != OP_CLOSE && known != OP_COUNT)
            counts.changes += op->by[TIMING_SERVICE].tally.count;
    }
    return counts;
}

/* A process is charged for each page that it dirties and for each direct write, but not for extents
 * that it shares, nor for what a server copies by itself. Nor is it for what it hands to FUSE. */
bool copies_moved_no_data(const struct checked_target *target)
{
    const struct checked_run *run = target->run;
    const struct placements *placements = &run->placements_of[target->index];
    double copied_bytes = (double)outcome_completed(target->seen, OPS_COPYING).bytes;

    for (size_t i = 0; i < placements->count; i++) {
        const struct volume *volume = &run->evidence->storage.volumes[placements->items[i].volume];

        if (placements->items[i].traits & OPS_WRITING &&
            (volume->in_user_space || volume->kind == VOLUME_OTHER))
            return false;
    }
    return or_infinity(run->evidence->process.write_bytes) <
           COPIED_SHARE * copied_bytes * counters_observed_share(run);
}

uint64_t bytes_here(const struct checked_target *target, enum direction direction)
{
    unsigned trait = direction_trait(direction);
    bool with_copies = !target->volume || !copies_moved_no_data(target);

    if (target->elsewhere & trait)
        return 0;
    return outcome_completed(target->seen, trait | (with_copies ? OPS_COPYING : 0U)).bytes;
}

static void place(struct placements *placements, size_t volume, unsigned traits)
{
    struct placement *found = NULL;

    for (struct placement *each = placements->items; each < placements->items + placements->count;
         each++) {
        if (each->volume == volume)
            found = each;
        else
            placements->spread |= each->traits & traits;
    }
    if (!found)
        found = ARRAY_APPEND(placements->items, placements->count);
    found->volume = volume;
    found->traits |= traits;
}

static struct placements find_placements(const struct storage_target *where,
                                         const struct files_spec *files)
{
    struct placements placements = { 0 };

    for (size_t i = 0; i < min_u64(files->set_count, where->part_count); i++) {
        unsigned uses = files->sets[i].uses;

        if (uses)
            place(&placements, where->part_volumes[i],
                  (uses & SET_READ ? OPS_READING : 0U) | (uses & SET_WRITTEN ? OPS_WRITING : 0U) |
                      (uses & SET_CHANGED ? OPS_FLUSHING : 0U));
    }
    if (placements.count == 0)
        place(&placements, where->volume, 0);
    if (placements.count == 1)
        placements.items->traits = PLACED_TRAITS;
    return placements;
}

/* Leaves out the directions with a trait in `without`. */
static void count_bytes(struct counted_bytes *counted, const struct checked_target *target,
                        unsigned without)
{
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        double bytes =
            without & direction_trait(direction) ? 0 : (double)bytes_here(target, direction);

        counted->bytes[direction] += bytes;
        counted->uncached_bytes[direction] += asks_uncached(target->spec, direction) ? bytes : 0;
    }
    counted->in_flight_bytes +=
        ceil(fmax(target->seen->depth, 1)) * (double)scenarios_largest_block(target->spec);
}

static double most_upkeep_bytes(const struct checked_target *target)
{
    if (!target_has_scenarios(target->spec))
        return 0;

    struct metadata_counts counts = count_metadata(target->seen);
    /* A write may allocate, and the first read of a file changes its time of access. */
    uint64_t changes =
        counts.changes + completed_here(target, OPS_FLUSHING | OPS_WRITING | OPS_COPYING).count;

    return (double)changes * UPKEEP_PER_CHANGE_BYTES +
           (double)min_u64(counts.lookups, target->seen->file_count) * UPKEEP_PER_LOOKUP_BYTES;
}

/* What is spread over volumes may all be on any one of them, and is certain on none. */
static void count_on_volume(struct checked_run *run, const struct checked_target *target)
{
    const struct index_list *devices = &target->volume->devices;

    count_bytes(&run->on_volume[target->volume - run->evidence->storage.volumes], target,
                target->spread);
    for (size_t i = 0; i < devices->count; i++) {
        run->upkeep_bytes[devices->items[i]] += most_upkeep_bytes(target);
        for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
            run->device_bytes[devices->items[i] * DIRECTION_COUNT + direction] +=
                (double)bytes_here(target, direction);
    }
}

static void sum_bytes(struct checked_run *run)
{
    const struct storage *storage = &run->evidence->storage;

    run->on_volume = memory_zeroed(storage->volume_count, sizeof *run->on_volume);
    run->device_bytes = memory_zeroed(storage->device_count * DIRECTION_COUNT, sizeof(double));
    run->upkeep_bytes = memory_zeroed(storage->device_count, sizeof(double));
    run->placements_of = memory_zeroed(storage->target_count, sizeof *run->placements_of);
    for (size_t i = 0; i < storage->target_count; i++) {
        run->placements_of[i] = find_placements(&storage->targets[i], &run->span->targets[i].files);

        struct checked_target target = checked_run_target(run, i);

        for (size_t k = 0; k < target.placement_count; k++) {
            struct checked_target there = checked_target_on(&target, k);

            count_on_volume(run, &there);
        }
        target.elsewhere = 0;
        count_bytes(&run->of_all_targets, &target, 0);
    }
    for (size_t i = 0; i < storage->volume_count; i++) {
        const struct volume *volume = &storage->volumes[i];
        const struct counted_bytes *counted = &run->on_volume[i];
        uint64_t read_bytes = devices_moved_bytes(run->evidence, &volume->top, OPS_READING);

        if (read_bytes != NOT_COUNTED && !volume->in_user_space)
            run->proven_read_bytes +=
                fmin(counted->uncached_bytes[DIRECTION_READ], (double)read_bytes);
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
    for (size_t i = 0; run->placements_of && i < run->outcome->target_count; i++)
        free(run->placements_of[i].items);
    free(run->placements_of);
    free(run->upkeep_bytes);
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

    return run->evidence ? checked_target_on(&target, 0) : target;
}

struct checked_target checked_target_on(const struct checked_target *target, size_t placement)
{
    const struct checked_run *run = target->run;
    const struct placements *placements = &run->placements_of[target->index];
    size_t volume = placements->items[placement].volume;
    struct checked_target there = *target;

    there.volume = &run->evidence->storage.volumes[volume];
    there.file = &run->evidence->files[target->index];
    there.on_volume = run->on_volume[volume];
    there.placement_count = placements->count;
    there.elsewhere = PLACED_TRAITS & ~placements->items[placement].traits;
    there.spread = placements->spread;
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        if (!(there.spread & direction_trait(direction)))
            continue;
        there.on_volume.bytes[direction] = (double)bytes_here(&there, direction);
        there.on_volume.uncached_bytes[direction] =
            asks_uncached(there.spec, direction) ? there.on_volume.bytes[direction] : 0;
    }
    return there;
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
