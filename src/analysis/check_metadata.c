#include "analysis/check_metadata.h"

#include <math.h>

#define FROM_MEMORY_SHARE 0.5
/* The least that a file system reads or writes for one file. A block holds many inodes, so the
 * number of a device's requests would say nothing. */
#define INODE_BYTES 128.0
/* With fewer, the edges of the window and one block that was at hand would decide. */
enum { FEWEST_OPERATIONS = 100 };

/* The most lookups (reading) or changes (writing) that can have left one volume's caches. */
static double most_served_by(const struct checked_target *target, enum direction direction)
{
    const struct evidence *evidence = target->run->evidence;
    const struct volume *volume = target->volume;

    if (volume->kind != VOLUME_LOCAL)
        return or_infinity(evidence->share_calls[volume - evidence->storage.volumes]);
    if (volume->direct_access)
        return INFINITY;

    double bytes =
        or_infinity(devices_moved_bytes(evidence, &volume->top, direction_trait(direction)));

    /* A process is charged for the metadata that it reads, but not for the journal's writes. */
    if (direction == DIRECTION_READ && !volume->in_user_space)
        bytes = fmin(bytes, or_infinity(evidence->process.read_bytes));
    return fmax(0, bytes - target->on_volume.uncached_bytes[direction] *
                               counters_observed_share(target->run)) /
           INODE_BYTES;
}

static double share_served(const struct checked_target *target, enum direction direction,
                           uint64_t count)
{
    double served = 0;

    for (size_t i = 0; i < target->placement_count; i++) {
        struct checked_target there = checked_target_on(target, i);

        served += most_served_by(&there, direction);
    }
    return served / counters_observed_share(target->run) / (double)count;
}

static const char *place_of(const struct checked_target *target)
{
    return target->volume->kind == VOLUME_LOCAL ? "the device" : "the server";
}

static const char *how_to_miss_the_cache(const struct checked_target *target)
{
    bool once = target->spec->block.passes == 1;

    if (target->seen->caches_dropped && once)
        return "The caches were dropped, but a file system may keep its metadata through that, "
               "and a lookup brings in the files beside it.";
    if (target->seen->caches_dropped)
        return "The caches were dropped, but filled again. Use each file once, with Passes 1 and "
               "no warm-up.";
    if (target->volume->kind == VOLUME_LOCAL)
        return once ? "Add --drop-caches."
                    : "Add --drop-caches, and use each file once with Passes 1.";
    return once
               ? "Add --drop-caches, or mount with actimeo=0."
               : "Add --drop-caches and use each file once with Passes 1, or mount with actimeo=0.";
}

/* `matters` says that the figures rest on these operations more than on any others. */
static struct finding check_kind(const struct checked_target *target, enum direction direction,
                                 uint64_t count, bool matters, bool moves_data)
{
    bool looks_up = direction == DIRECTION_READ;
    const char *noun = looks_up ? "lookups (stat, open, list)" : "changes to names and attributes";

    if (count == 0 || (moves_data && !looks_up && !matters))
        return DOES_NOT_APPLY;

    double share = share_served(target, direction, count);
    struct units_text all = units_count(count);

    if (isinf(share) || count < FEWEST_OPERATIONS) {
        if (!matters)
            return DOES_NOT_APPLY;
        return finding_of(CHECK_NOT_CHECKED,
                          isinf(share) ? "Nothing here counts how many of the %s %s reached the "
                                         "storage. Compare with its own counters."
                                       : "The %s %s are too few to compare with what reached the "
                                         "storage. Run for longer.",
                          all.text, noun);
    }
    if (share >= FROM_MEMORY_SHARE)
        return moves_data ? DOES_NOT_APPLY
                          : finding_of(CHECK_OK, "Enough reached %s for the %s %s.",
                                       place_of(target), all.text, noun);
    if (!matters)
        return looks_up ? finding_of(CHECK_OK,
                                     "Most of the %s %s were answered from memory, but they are "
                                     "the lesser part of the work.",
                                     all.text, noun)
                        : DOES_NOT_APPLY;
    if (looks_up && share == 0)
        return finding_of(
            CHECK_SUSPECT,
            "None of the %s %s reached %s: this machine answered them from memory. %s", all.text,
            noun, place_of(target), how_to_miss_the_cache(target));
    if (looks_up)
        return finding_of(CHECK_SUSPECT,
                          "At most %s of the %s %s reached %s: this machine answered the rest "
                          "from memory. %s",
                          share_text(share).text, all.text, noun, place_of(target),
                          how_to_miss_the_cache(target));
    return finding_of(CHECK_SUSPECT,
                      "At most %s of the %s %s reached %s: the rest stayed in memory. Add "
                      "FlushDirectory, or run for longer.",
                      share_text(share).text, all.text, noun, place_of(target));
}

struct finding check_metadata(const struct checked_target *target, bool moves_data)
{
    struct metadata_counts counts = count_metadata(target->seen);
    uint64_t others =
        moves_data ? outcome_completed(target->seen, OPS_TRANSFER | OPS_COPYING).count : 0;

    return finding_worse(check_kind(target, DIRECTION_READ, counts.lookups,
                                    counts.lookups > others + counts.changes, moves_data),
                         check_kind(target, DIRECTION_WRITE, counts.changes,
                                    !moves_data && counts.changes >= counts.lookups, moves_data));
}
