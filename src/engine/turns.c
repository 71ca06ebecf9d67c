#include "engine/turns.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void turns_init(struct turns *turns, struct turn_order order, uint32_t lane_count, uint64_t seed)
{
    *turns = (struct turns){ .order = order,
                             .lane_count = lane_count,
                             .ended = memory_zeroed(lane_count, sizeof *turns->ended),
                             .active = memory_zeroed(lane_count, sizeof *turns->active),
                             .rng = rng_seeded(seed) };
}

void turns_free(struct turns *turns)
{
    free(turns->ended);
    free(turns->active);
}

static void admit(struct turns *turns)
{
    uint32_t places = turns->order.at_once ? turns->order.at_once : turns->lane_count;

    for (; turns->count < places && turns->admitted < turns->lane_count; turns->admitted++)
        if (!turns->ended[turns->admitted])
            turns->active[turns->count++] = turns->admitted;
}

uint32_t turns_lane(struct turns *turns)
{
    if (turns->left > 0)
        return turns->active[turns->place];
    if (turns->count == 0) {
        turns->admitted = turns->place = 0;
        admit(turns);
    }
    if (turns->count == 0)
        return NO_LANE;
    if (turns->order.random)
        turns->place = (uint32_t)rng_below(&turns->rng, turns->count);
    else if (turns->place >= turns->count)
        turns->place = 0;
    turns->left = turns->order.length;
    return turns->active[turns->place];
}

static void leave(struct turns *turns)
{
    uint32_t *own = &turns->active[turns->place];

    memmove(own, own + 1, (--turns->count - turns->place) * sizeof *own);
    turns->left = 0;
    admit(turns);
}

void turns_take(struct turns *turns, bool ends_pass)
{
    if (ends_pass && turns->order.at_once > 0)
        leave(turns);
    else if (--turns->left == 0)
        turns->place++;
}

void turns_end(struct turns *turns)
{
    turns->ended[turns->active[turns->place]] = true;
    leave(turns);
}
