#include "tree/room.h"

#include <string.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/rng.h"
#include "tree/layout.h"

enum {
    USUAL_BLOCK_BYTES = 4096,
    LARGEST_BLOCK_BYTES = 65536,
    ENTRY_BYTES = 32,      /* of a name in its directory */
    MOST_SAMPLES = 1 << 18 /* their mean is within a part in 500 for even sizes */
};

static uint64_t data_bytes(const struct file_set *set, uint64_t files, uint64_t block_bytes)
{
    const struct set_spec *spec = set->spec;
    uint64_t samples = min_u64(set->count, MOST_SAMPLES), sampled = 0;
    wide_t bytes = 0;

    if (spec->holds_directories)
        return 0;
    /* Steps make files larger than the set's sizes, and may come to do so with each. */
    if (spec->most_bytes > set_largest_size(spec))
        return multiply_capped(files, round_up(spec->most_bytes, block_bytes));
    for (uint32_t index = 0; index < samples; index++) {
        if (files == set->count || set_starts_with(set, index)) {
            bytes += round_up(set_size_of(set, index), block_bytes);
            sampled++;
        }
    }
    bytes = sampled ? bytes * files / sampled : 0;
    return bytes > UINT64_MAX ? UINT64_MAX : (uint64_t)bytes;
}

struct room room_for_set(const struct file_set *set, const struct filesystem *filesystem)
{
    /* What a server calls its block is the size of a transfer. */
    uint64_t block_bytes = filesystem->remote || filesystem->block_bytes == 0
                               ? USUAL_BLOCK_BYTES
                               : min_u64(filesystem->block_bytes, LARGEST_BLOCK_BYTES);
    uint64_t files =
        set_start_files(set, set->spec->uses & SET_ADDED_TO ? 100 : set->spec->existing_percent);
    uint64_t directories = layout_directory_count(set);
    struct room room = { files, files + directories, data_bytes(set, files, block_bytes) };

    if (set->spec->holds_directories)
        directories += files;
    if (!filesystem->in_memory)
        room.bytes = add_capped(room.bytes, directories * block_bytes + files * ENTRY_BYTES);
    return room;
}

uint64_t room_hash(const struct file_set *set)
{
    const struct set_spec *spec = set->spec;
    const uint64_t facts[] = { set->count,
                               set->share_count,
                               set->unit_bytes,
                               spec->per_directory,
                               spec->existing_percent,
                               spec->is_private,
                               spec->holds_directories };
    uint64_t hash =
        XXH3_64bits_withSeed(spec->name, strlen(spec->name), XXH3_64bits(facts, sizeof facts));

    for (size_t i = 0; i < spec->size_count; i++) {
        const struct size_range *range = &spec->sizes[i];

        hash = rng_derive(rng_derive(rng_derive(hash, range->least_bytes), range->most_bytes),
                          range->weight);
    }
    return hash;
}
