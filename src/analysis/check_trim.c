#include "analysis/check_trim.h"

#include <math.h>

#include "base/arith.h"

#define ENOUGH_SHARE 0.8
#define FEW_DISCARDS_SHARE 0.25
enum { MOSTLY_TRIMS_PERCENT = 50 };

/* The pieces in which storage frees space. */
struct unit {
    uint64_t bytes;  /* 0 if not known */
    uint64_t offset; /* of a boundary, from the start of the target */
};

/* What a target's trims cover of such units. */
struct cover {
    double trim_share; /* the trims that cover at least one */
    double byte_share; /* the trimmed bytes that lie in whole ones */
};

/* Every offset lies a multiple of this past the base offset. */
static uint64_t offset_step(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;
    uint64_t step = spec->block.align_bytes;

    if (spec->block.random_percent == 100 && !spec->block.shuffled)
        return step;
    if (spec->block.passes > 0 && spec->block.size_count == 0)
        step = spec->block.block_bytes;
    for (size_t i = 0; i < spec->block.size_count; i++)
        step = common_divisor(step, spec->block.sizes[i].bytes);
    if (target->threads->threads > 1)
        step = common_divisor(step, spec->block.thread_stride_bytes);
    return step;
}

static struct cover cover_of(const struct checked_target *target, struct unit unit)
{
    const struct target_spec *spec = target->spec;
    const struct weighted_size only = { .bytes = spec->block.block_bytes, .weight = 1 };
    const struct weighted_size *sizes = spec->block.size_count ? spec->block.sizes : &only;
    double trims = 0, bytes = 0, covering = 0, whole_bytes = 0;

    if (unit.bytes == 0)
        return (struct cover){ 1, 1 };

    /* The distance from a trim's start to the next boundary is `nearest` plus a multiple of `step`,
     * and each such distance is as likely as the others. */
    uint64_t step = common_divisor(offset_step(target), unit.bytes);
    uint64_t start = target_range(spec, target->seen->size_bytes).start;
    uint64_t nearest = (unit.offset % step + step - start % step) % step;
    for (size_t i = 0; i < (spec->block.size_count ? spec->block.size_count : 1); i++) {
        uint64_t units = sizes[i].bytes / unit.bytes;
        uint64_t spare = sizes[i].bytes % unit.bytes;
        /* A trim loses a unit unless what it has to spare reaches that boundary. */
        uint64_t fitting = spare < nearest ? 0 : (spare - nearest) / step + 1;
        double loses = 1 - (double)(fitting * step) / (double)unit.bytes;
        double mean_units = fmax(0, (double)units - loses);

        trims += sizes[i].weight;
        bytes += sizes[i].weight * (double)sizes[i].bytes;
        covering += sizes[i].weight * fmin(1, mean_units);
        whole_bytes += sizes[i].weight * mean_units * (double)unit.bytes;
    }
    return (struct cover){ covering / trims, whole_bytes / bytes };
}

/* A stacked device states the coarsest granularity of those below it. */
static struct unit device_unit(const struct checked_target *target)
{
    const struct index_list *top = &target->volume->top;
    const struct device *device = top->count ? device_at(target, top, 0) : NULL;

    if (!device || device->discard_unit_bytes <= 0)
        return (struct unit){ 0 };
    return (struct unit){ (uint64_t)device->discard_unit_bytes,
                          device->discard_offset_bytes > 0 ? (uint64_t)device->discard_offset_bytes
                                                           : 0 };
}

/* What a share or FUSE gives as its block size need not be the unit of its holes. */
static struct unit file_unit(const struct volume *volume)
{
    bool known = (volume->kind == VOLUME_LOCAL || volume->kind == VOLUME_MEMORY) &&
                 !volume->in_user_space && volume->block_bytes > 0;

    return (struct unit){ .bytes = known ? (uint64_t)volume->block_bytes : 0 };
}

static struct finding too_small(const struct checked_target *target, struct unit unit, double share)
{
    bool on_device = target->volume->kind == VOLUME_DEVICE;
    /* A device may keep track of parts of a unit, but a file system only writes zeros over them. */
    bool pointless =
        share == 0 && !on_device && target->spec->block.trim_percent > MOSTLY_TRIMS_PERCENT;

    return finding_of(
        pointless ? CHECK_INVALID : CHECK_SUSPECT,
        "%s of the trims covered no whole %s of %s, and so freed nothing. Make -b (BlockSize), "
        "the alignment and the base offset multiples of that.",
        share_text(1 - share).text, on_device ? "discard unit" : "file system block",
        units_size(unit.bytes).text);
}

/* By this target, and by any other that may be the same file. */
static double written_bytes(const struct checked_target *target)
{
    const struct evidence *evidence = target->run->evidence;
    const struct storage *storage = &evidence->storage;
    double bytes = 0;

    for (size_t i = 0; i < storage->target_count; i++)
        if (storage->targets[i].volume == storage->targets[target->index].volume &&
            evidence->files[i].inode == target->file->inode)
            bytes +=
                (double)outcome_completed(&target->run->outcome->targets[i], OPS_WRITING).bytes;
    return bytes;
}

/* The most that the window's trims can have freed: the space that the file lost, or else all the
 * data in its range, and what was written meanwhile. */
static double freeable_bytes(const struct checked_target *target)
{
    const struct file_evidence *file = target->file;
    double lost = (double)target->seen->range_bytes * (1 - fmax(0, target->seen->unwritten_share));

    if (file->held_before_bytes != NOT_COUNTED && file->held_after_bytes != NOT_COUNTED)
        lost = ((double)file->held_before_bytes - (double)file->held_after_bytes) /
               counters_observed_share(target->run);
    return fmax(0, lost + written_bytes(target));
}

static const char *how_to_get_discards(const struct volume *volume)
{
    if (volume->kind == VOLUME_DEVICE)
        return "Let each of them pass discards down.";
    if (volume->sends_discards)
        return "The file system sends them only after its next commit: run for longer, or trim a "
               "device.";
    return "Mount with the option discard, or trim a device.";
}

/* For trims that are large enough, and that may have met data. */
static struct finding check_discards(const struct checked_target *target, uint64_t trimmed_bytes)
{
    const struct evidence *evidence = target->run->evidence;
    const struct volume *volume = target->volume;
    /* Either count may include other programs' discards. */
    uint64_t discarded = min_u64(devices_moved_bytes(evidence, &volume->top, OPS_TRIMMING),
                                 devices_moved_bytes(evidence, &volume->bottom, OPS_TRIMMING));
    struct units_text trimmed = units_size(trimmed_bytes);
    struct unit unit = device_unit(target);

    if (volume->kind == VOLUME_MEMORY)
        return finding_of(CHECK_OK, "The trims of %s freed memory.", trimmed.text);
    if (discarded == NOT_COUNTED || (volume->kind != VOLUME_DEVICE && file_unit(volume).bytes == 0))
        return finding_of(CHECK_NOT_CHECKED,
                          "Nothing here shows whether the trims of %s freed "
                          "space on a device. Compare with the counters of the storage behind it.",
                          trimmed.text);
    if ((double)discarded < FEW_DISCARDS_SHARE * (double)trimmed_bytes)
        return finding_of(
            CHECK_NOT_CHECKED,
            "The trims covered %s, but the disk discarded %s in the window: they timed "
            "the layers above it. %s",
            trimmed.text, discarded ? units_size(discarded).text : "nothing",
            how_to_get_discards(volume));
    if (volume->kind == VOLUME_DEVICE)
        return finding_of(CHECK_NOT_CHECKED,
                          "The device discarded %s, but does not show whether that held data. "
                          "Write it in full before trimming.",
                          units_size(discarded).text);
    /* A file system joins neighbouring holes into one discard. */
    if (target->spec->block.random_percent == 100 && target->spec->block.block_bytes < unit.bytes)
        return finding_of(CHECK_SUSPECT,
                          "The trims freed blocks of the file system, but %s frees only whole "
                          "units of %s. Make -b (BlockSize) a multiple of that.",
                          device_at(target, &volume->top, 0)->name, units_size(unit.bytes).text);
    return finding_of(CHECK_OK, "The trims covered %s, and the device discarded %s.", trimmed.text,
                      units_size(discarded).text);
}

struct finding check_trim(const struct checked_target *target)
{
    uint64_t trimmed_bytes = outcome_completed(target->seen, OPS_TRIMMING).bytes;

    if (trimmed_bytes == 0)
        return DOES_NOT_APPLY;
    if (!target->volume)
        return finding_without_evidence();

    struct unit unit =
        target->volume->kind == VOLUME_DEVICE ? device_unit(target) : file_unit(target->volume);
    struct cover cover = cover_of(target, unit);
    if (cover.trim_share < ENOUGH_SHARE)
        return too_small(target, unit, cover.trim_share);

    double whole_bytes = (double)trimmed_bytes * cover.byte_share;
    double freeable = freeable_bytes(target);
    if (freeable + target->on_volume.in_flight_bytes < ENOUGH_SHARE * whole_bytes)
        return finding_of(CHECK_SUSPECT,
                          "At most %s of the %s trimmed held data: the other trims met holes or "
                          "blocks that were already trimmed, and freed nothing. Use a larger "
                          "target, mix in writes, or trim it once with Passes 1 and -W0.",
                          share_text(freeable / whole_bytes).text, units_size(trimmed_bytes).text);
    return check_discards(target, trimmed_bytes);
}
