#include "trace/disks.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/rng.h"
#include "base/units.h"

enum { INDEX_SLOTS = 2 * TRACE_MOST_DISKS, MOST_LISTED = 12 };

/* The slot that holds the disk's number from 1, or else the empty one where it belongs. */
static uint32_t *slot_of(const struct trace_disks *disks, uint64_t key)
{
    size_t at = rng_mix(key) % INDEX_SLOTS;

    while (disks->index[at] && disks->items[disks->index[at] - 1].key != key)
        at = (at + 1) % INDEX_SLOTS;
    return &disks->index[at];
}

void trace_disks_count(struct trace_disks *disks, const struct trace_event *request)
{
    if (!disks->index)
        disks->index = memory_zeroed(INDEX_SLOTS, sizeof *disks->index);

    uint32_t *slot = slot_of(disks, request->file.key);

    if (!*slot && disks->count == TRACE_MOST_DISKS) {
        disks->has_more = true;
        return;
    }
    if (!*slot) {
        *ARRAY_APPEND(disks->items, disks->count) =
            (struct trace_disk){ text_copy(request->file.path), .key = request->file.key };
        *slot = (uint32_t)disks->count;
    }

    struct trace_disk *disk = &disks->items[*slot - 1];

    disk->requests++;
    disk->extent_bytes = max_u64(disk->extent_bytes, request->offset + request->length);
}

const struct trace_disk *trace_disks_find(const struct trace_disks *disks, uint64_t key)
{
    uint32_t number = disks->index ? *slot_of(disks, key) : 0;

    return number ? &disks->items[number - 1] : NULL;
}

static int busiest_first(const void *left, const void *right)
{
    const struct trace_disk *a = left, *b = right;

    return a->requests != b->requests ? (a->requests < b->requests ? 1 : -1)
                                      : strcmp(a->name, b->name);
}

char *trace_disks_list(const struct trace_disks *disks)
{
    char *list = text_copy("");

    if (disks->count == 0)
        return list;

    struct trace_disk *sorted = memory_copy(disks->items, disks->count, sizeof *sorted);

    qsort(sorted, disks->count, sizeof *sorted, busiest_first);
    for (size_t i = 0; i < min_u64(disks->count, MOST_LISTED); i++)
        text_append(&list, "%s\"%.120s\" (%s request%s)", i ? ", " : "", sorted[i].name,
                    units_count(sorted[i].requests).text, sorted[i].requests == 1 ? "" : "s");
    if (disks->count > MOST_LISTED)
        text_append(&list, " and %s%s more", disks->has_more ? "over " : "",
                    units_count(disks->count - MOST_LISTED).text);
    free(sorted);
    return list;
}

void trace_disks_free(struct trace_disks *disks)
{
    for (size_t i = 0; i < disks->count; i++)
        free(disks->items[i].name);
    free(disks->items);
    free(disks->index);
}
