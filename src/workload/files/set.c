#include "workload/files/set.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/rng.h"

struct file_set set_lay_out(const struct set_spec *spec, uint32_t token, uint32_t ranks,
                            uint32_t threads, uint32_t unit_bytes)
{
    uint32_t share_count = ranks * (spec->is_private ? threads : 1);

    return (struct file_set){ .spec = spec,
                              .token = token,
                              .count = (uint32_t)max_u64(spec->count, share_count),
                              .share_count = share_count,
                              .unit_bytes = unit_bytes };
}

uint32_t set_share_of(const struct file_set *set, uint32_t index)
{
    return (uint32_t)((((uint64_t)index + 1) * set->share_count - 1) / set->count);
}

static uint32_t leaves_per_share(const struct file_set *set)
{
    return (uint32_t)divide_up(divide_up(set->count, set->share_count), set->spec->per_directory);
}

uint32_t set_leaf_of(const struct file_set *set, uint32_t index)
{
    if (set->given)
        return set->given[index].leaf;
    if (!set->spec->is_private)
        return index / set->spec->per_directory;

    uint32_t share = set_share_of(set, index);

    return share * leaves_per_share(set) +
           (index - set_share_start(set, share)) / set->spec->per_directory;
}

/* The first index whose leaf is not below this one. */
static uint32_t leaf_start(const struct file_set *set, uint32_t leaf)
{
    uint32_t low = 0, high = set->count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (set_leaf_of(set, middle) < leaf)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct index_range set_leaf_range(const struct file_set *set, uint32_t leaf)
{
    return (struct index_range){ leaf_start(set, leaf), leaf_start(set, leaf + 1) };
}

uint32_t set_leaf_count(const struct file_set *set)
{
    return set_leaf_of(set, set->count - 1) + 1;
}

void set_name(const struct file_set *set, uint32_t index, char name[SET_NAME_BYTES])
{
    set_put_digits(name, set->token << 8);
    name[SET_TOKEN_DIGITS] = '-';
    set_rename(name, index);
    name[SET_NAME_BYTES - 1] = '\0';
}

void set_missing_name(const struct file_set *set, uint32_t index, char name[SET_NAME_BYTES])
{
    set_name(set, index, name);
    name[SET_TOKEN_DIGITS] = '~';
}

bool set_name_parse(uint32_t token, const char *name, uint32_t *index)
{
    char generated[SET_NAME_BYTES];

    if (strnlen(name, SET_NAME_BYTES) != SET_NAME_BYTES - 1)
        return false;
    *index = (uint32_t)strtoul(name + SET_TOKEN_DIGITS + 1, NULL, 16);
    set_name(&(struct file_set){ .token = token }, *index, generated);
    return strcmp(name, generated) == 0;
}

bool set_starts_with(const struct file_set *set, uint32_t index)
{
    uint32_t percent = set->spec->existing_percent;

    if (set->given || percent == 100)
        return true;

    uint64_t place = index - set_share_start(set, set_share_of(set, index));

    return divide_up((place + 1) * percent, 100) > divide_up(place * percent, 100);
}

uint64_t set_start_files(const struct file_set *set, uint32_t percent)
{
    uint64_t small = set->count / set->share_count, large_shares = set->count % set->share_count;

    return large_shares * divide_up((small + 1) * percent, 100) +
           (set->share_count - large_shares) * divide_up(small * percent, 100);
}

uint64_t size_draw(const struct size_range *range, uint64_t unit_bytes, uint64_t random)
{
    uint64_t least = divide_up(range->least_bytes, unit_bytes);
    uint64_t most = max_u64(range->most_bytes / unit_bytes, least);

    return (least + (uint64_t)((wide_t)random * (most - least + 1) >> 64)) * unit_bytes;
}

uint64_t set_size_of(const struct file_set *set, uint32_t index)
{
    const struct set_spec *spec = set->spec;
    const struct size_range *range = spec->sizes;

    if (set->given)
        return set->given[index].size_bytes;
    if (spec->size_count == 1 && range->least_bytes == range->most_bytes)
        return round_up(range->least_bytes, set->unit_bytes);

    uint64_t random = XXH3_64bits_withSeed(spec->name, strlen(spec->name), rng_mix(index));
    uint64_t weights = range->weight;

    for (size_t i = 1; i < spec->size_count; i++)
        weights += spec->sizes[i].weight;
    for (uint64_t ticket = random % weights; ticket >= range->weight; range++)
        ticket -= range->weight;
    return size_draw(range, set->unit_bytes, rng_mix(random));
}
