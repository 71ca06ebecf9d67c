/* The flags whose values have a syntax of their own: lists of CPUs, of ranges and of letters. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "cli/flags_reader.h"
#include "profile/value.h"

/* Reads digits and moves past them. */
static bool take_number(const char **text, uint64_t most, uint64_t *number)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return *number <= most;
}

static bool take(const char **text, char expected)
{
    bool found = **text == expected;

    *text += found;
    return found;
}

struct letter {
    char letter;
    enum claim claim; /* CLAIM_COUNT: none */
    const char *key;  /* NULL: it only names the default */
    const char *value;
};

/* A letter may have several rows. */
static bool read_letters(struct flag_reader *reader, const struct flag_use *use, const char *text,
                         const struct letter *table, const char *allowed)
{
    for (; *text; text++) {
        bool known = false;

        for (const struct letter *row = table; row->letter; row++) {
            if (row->letter != *text)
                continue;
            known = true;
            if (row->claim != CLAIM_COUNT && !flag_claim(reader, use, row->claim))
                return false;
            if (row->key)
                flag_set(reader, use, row->key, row->value);
        }
        if (!known)
            return flag_error(reader, use, "-%s takes %s", use->flag->name, allowed);
    }
    return true;
}

bool flag_read_cache(struct flag_reader *reader, const struct flag_use *use)
{
    static const struct letter letters[] = {
        { 'b', CLAIM_CACHE, NULL, NULL },
        { 'u', CLAIM_CACHE, "DisableOSCache", "true" },
        { 'd', CLAIM_CACHE, "DisableOSCache", "true" },
        { 'r', CLAIM_CACHE, "DisableLocalCache", "true" },
        { 'h', CLAIM_CACHE, "DisableOSCache", "true" },
        { 'h', CLAIM_WRITE_THROUGH, "WriteThrough", "true" },
        { 'w', CLAIM_WRITE_THROUGH, "WriteThrough", "true" },
        { 's', CLAIM_WRITE_THROUGH, "WriteThrough", "true" },
        { 'm', CLAIM_MAPPING, "MemoryMappedIo", "true" },
        { 'y', CLAIM_BYPASS, "BypassIO", "Partial" },
        { 'Y', CLAIM_BYPASS, "BypassIO", "Full" },
        { 0 },
    };

    return read_letters(reader, use, *use->value ? use->value : use->flag->bare, letters,
                        "the letters b, u, w, h, r, m, d, s, y and Y");
}

bool flag_read_hints(struct flag_reader *reader, const struct flag_use *use)
{
    static const struct letter letters[] = {
        { 'r', CLAIM_COUNT, "RandomAccess", "true" },
        { 's', CLAIM_COUNT, "SequentialScan", "true" },
        { 't', CLAIM_COUNT, "TemporaryFile", "true" },
        { 0 },
    };

    return read_letters(reader, use, use->value, letters, "a size, or the letters r, s and t");
}

#define CPU_SYNTAX                                                                                 \
    "a list of CPUs (-a0,2,8-11 or -ag1,0,1), the letters c and s with one of p, e, P and E, or "  \
    "up"

static bool read_policy(struct flag_reader *reader, const struct flag_use *use)
{
    static const char order[] = "AffinityTraversal.Efficiency";
    static const struct letter letters[] = {
        { 'c', CLAIM_COUNT, "AffinityTraversal", "CoreAware" },
        { 's', CLAIM_COUNT, "AffinityTraversal.Group", "Span" },
        { 'p', CLAIM_EFFICIENCY, order, "PFirst" },
        { 'e', CLAIM_EFFICIENCY, order, "EFirst" },
        { 'P', CLAIM_EFFICIENCY, order, "FillPFirst" },
        { 'E', CLAIM_EFFICIENCY, order, "FillEFirst" },
        { 0 },
    };

    if (strcmp(use->value, "up") == 0)
        return flag_claim(reader, use, CLAIM_EFFICIENCY) &&
               flag_set(reader, use, order, "Unordered");
    return read_letters(reader, use, use->value, letters, CPU_SYNTAX);
}

static void add_cpus(struct flag_reader *reader, const struct flag_use *use,
                     struct affinity_spec cpus)
{
    *ARRAY_APPEND(reader->cpu_items, reader->cpu_item_count) = (struct cpu_item){ cpus, use };
}

/* Outside a group, a number counts through all of them. */
static bool take_cpus(struct flag_reader *reader, const struct flag_use *use, const char **text,
                      uint32_t group)
{
    uint64_t first, last;

    if (!take_number(text, group ? UINT8_MAX : LAST_CPU, &first))
        return false;
    if (!take(text, '-')) {
        uint32_t beyond = first > UINT8_MAX ? (uint32_t)first / 64 : 0;

        add_cpus(reader, use,
                 (struct affinity_spec){ .group = group + beyond,
                                         .processor = (uint32_t)first - beyond * 64 });
        return true;
    }
    if (!take_number(text, group ? 63 : UINT16_MAX, &last) || last < first)
        return false;
    for (; first <= last; first = round_down(first, 64) + 64) {
        uint64_t mask =
            UINT64_MAX << first % 64 & UINT64_MAX >> (63 - min_u64(last, first | 63) % 64);

        add_cpus(reader, use,
                 (struct affinity_spec){
                     .group = group + (uint32_t)(first / 64), .by_mask = true, .mask = mask });
    }
    return true;
}

bool flag_read_affinity(struct flag_reader *reader, const struct flag_use *use)
{
    const char *text = use->value;
    uint64_t group = 0;
    bool ok;

    if (!*text || strcmp(text, "g") == 0)
        return true;
    if (*text != 'g' && !isdigit((unsigned char)*text))
        return read_policy(reader, use);
    do {
        bool names_group = take(&text, 'g');

        ok = names_group ? take_number(&text, UINT16_MAX, &group)
                         : take_cpus(reader, use, &text, (uint32_t)group);
        if (ok && names_group && (!*text || strncmp(text, ",g", 2) == 0))
            add_cpus(reader, use,
                     (struct affinity_spec){ .group = (uint32_t)group, .by_mask = true });
    } while (ok && take(&text, ','));
    return (ok && !*text) || flag_error(reader, use, "-a takes " CPU_SYNTAX);
}

static void add_affinity(struct flag_reader *reader, const struct cpu_item *item)
{
    const struct affinity_spec *cpus = &item->cpus;
    struct profile_edit *edit = flags_add_edit(
        reader->options, EDIT_ADD,
        cpus->by_mask ? "Affinity.Group" : "Affinity.AffinityGroupAssignment", "", item->use->text);
    enum field_id second = cpus->by_mask ? F_CPU_SET_MASK : F_CPU_NUMBER;

    edit->attributes[0] = (struct edit_attribute){ "Group", text_format("%u", cpus->group) };
    edit->attributes[1] = (struct edit_attribute){
        fields[second].name,
        text_copy(value_format(second, cpus->by_mask ? cpus->mask : cpus->processor).text)
    };
}

static void make_mask(struct flag_reader *reader, struct cpu_item *item)
{
    struct affinity_spec *cpus = &item->cpus;

    if (cpus->by_mask)
        return;
    if (cpus->group && cpus->processor > 63)
        (void)flag_error(reader, item->use, "a group has only the CPUs 0 to 63");
    *cpus = (struct affinity_spec){ .group = cpus->group + cpus->processor / 64,
                                    .by_mask = true,
                                    .mask = UINT64_C(1) << cpus->processor % 64 };
}

/* A mask lists its CPUs in rising order, so only one that lies wholly above may join it. */
static bool continues(const struct affinity_spec *low, const struct affinity_spec *high)
{
    return low->group == high->group && low->mask && low->mask < (high->mask & -high->mask);
}

void flag_finish_affinity(struct flag_reader *reader)
{
    struct cpu_item *items = reader->cpu_items;
    size_t count = reader->cpu_item_count;
    bool by_mask = false;

    for (size_t i = 0; i < count; i++)
        by_mask = by_mask || items[i].cpus.by_mask;
    for (size_t i = 0; by_mask && i < count; i++)
        make_mask(reader, &items[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && continues(&items[i].cpus, &items[i + 1].cpus))
            items[i + 1].cpus.mask |= items[i].cpus.mask;
        else
            add_affinity(reader, &items[i]);
    }
    free(items);
}

static bool take_range(struct flag_reader *reader, const struct flag_use *use, const char **text)
{
    bool in_percent = strcmp(use->flag->name, "rdpct") == 0;
    uint64_t io_percent, extent = 0;
    bool ok = take_number(text, 100, &io_percent) && take(text, '/');

    if (ok && !in_percent) {
        if (!flag_size(reader, use, *text, strcspn(*text, ":"), &extent))
            return false;
        *text += strcspn(*text, ":");
    } else if (!ok || !take_number(text, 100, &extent) || extent == 0 ||
               (**text && **text != ':')) {
        return flag_error(reader, use,
                          "each range is a share of the I/O from 0 to 100, a slash and %s",
                          in_percent ? "a share of the target from 1 to 100, as in -rdpct90/10:5/20"
                                     : "a size, as in -rdabs90/1G:5/2G");
    }

    struct profile_edit *edit =
        flags_add_edit(reader->options, EDIT_ADD, use->flag->key,
                       value_format(F_ABSOLUTE_RANGE, extent).text, use->text);
    edit->attributes[0] = (struct edit_attribute){ "IO", text_format("%u", (unsigned)io_percent) };
    return true;
}

bool flag_read_distribution(struct flag_reader *reader, const struct flag_use *use)
{
    const char *text = use->value;

    if (strcmp(use->flag->name, "rd") == 0)
        return flag_error(reader, use, "a distribution is -rdpct or -rdabs");
    flag_set(reader, use, "Distribution", ""); /* the last one wins */
    do {
        if (!take_range(reader, use, &text))
            return false;
    } while (take(&text, ':'));
    return true;
}
