#include "stats/outages.h"

#include <string.h>

#include "base/arith.h"

static uint64_t end_ns_of(const struct outage *outage)
{
    return add_capped(outage->start_ns, outage->length_ns);
}

/* Two that only touch have a success between them. */
static bool overlap(const struct outage *a, const struct outage *b)
{
    return a->rank == b->rank && (a->start_ns == b->start_ns ||
                                  (a->start_ns < end_ns_of(b) && b->start_ns < end_ns_of(a)));
}

static struct outage joined(const struct outage *a, const struct outage *b)
{
    uint64_t start_ns = min_u64(a->start_ns, b->start_ns);

    return (struct outage){ start_ns, max_u64(end_ns_of(a), end_ns_of(b)) - start_ns, a->rank,
                            a->has_errors || b->has_errors, a->is_open || b->is_open };
}

static void remove_at(struct outages *list, uint32_t at)
{
    memmove(&list->items[at], &list->items[at + 1], (--list->count - at) * sizeof *list->items);
}

static bool matters_less(const struct outage *a, const struct outage *b)
{
    return a->is_open != b->is_open ? b->is_open : a->length_ns < b->length_ns;
}

/* False if the newcomer is the one to go. */
static bool make_room(struct outages *list, const struct outage *newcomer)
{
    const struct outage *longest = outages_longest(list), *least = NULL;

    if (newcomer->length_ns > longest->length_ns)
        longest = newcomer;
    for (const struct outage *each = list->items; each < list->items + list->count; each++)
        if (each != longest && (!least || matters_less(each, least)))
            least = each;
    list->has_dropped = true;
    if (!least || (newcomer != longest && !matters_less(least, newcomer)))
        return false;
    remove_at(list, (uint32_t)(least - list->items));
    return true;
}

void outages_add(struct outages *list, struct outage outage)
{
    for (uint32_t i = list->count; i-- > 0;) {
        if (overlap(&list->items[i], &outage)) {
            outage = joined(&list->items[i], &outage);
            remove_at(list, i);
        }
    }
    if (list->count == MOST_OUTAGES && !make_room(list, &outage))
        return;

    struct outage *place = &list->items[list->count++];

    for (; place > list->items &&
           (place[-1].rank == outage.rank ? place[-1].start_ns > outage.start_ns
                                          : place[-1].rank > outage.rank);
         place--)
        *place = place[-1];
    *place = outage;
}

void outages_merge(struct outages *into, const struct outages *from)
{
    into->has_dropped |= from->has_dropped;
    for (uint32_t i = 0; i < from->count; i++)
        outages_add(into, from->items[i]);
}

const struct outage *outages_longest(const struct outages *list)
{
    const struct outage *longest = NULL;

    for (uint32_t i = 0; list && i < list->count; i++)
        if (!longest || list->items[i].length_ns > longest->length_ns)
            longest = &list->items[i];
    return longest;
}

const struct outage *outages_open(const struct outages *list)
{
    for (uint32_t i = 0; list && i < list->count; i++)
        if (list->items[i].is_open)
            return &list->items[i];
    return NULL;
}
