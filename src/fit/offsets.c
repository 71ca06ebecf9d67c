#include "fit/offsets.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"
#include "workload/files/scenario.h"

enum { RECENT_SLOTS = 16384 };

/* Where the last transfers ended. Several streams may be interleaved in one file. */
struct recent_ends {
    struct {
        uint64_t key;
        size_t turn;
    } slots[RECENT_SLOTS];
    size_t turn, window;
};

static uint64_t end_key(uint32_t file, unsigned op, uint64_t offset)
{
    return rng_derive((uint64_t)file << 1 | op, offset);
}

static void note_end(struct recent_ends *recent, uint64_t key)
{
    recent->slots[key % RECENT_SLOTS].key = key;
    recent->slots[key % RECENT_SLOTS].turn = recent->turn;
}

static bool take_end(struct recent_ends *recent, uint64_t key)
{
    bool found = recent->slots[key % RECENT_SLOTS].key == key &&
                 recent->turn - recent->slots[key % RECENT_SLOTS].turn <= recent->window;

    if (found)
        recent->slots[key % RECENT_SLOTS].key = 0;
    return found;
}

static enum step_place place_of(struct recent_ends *recent, const struct sample_event *event,
                                const struct sample_event *last_write)
{
    bool goes_on = take_end(recent, end_key(event->file, event->op, event->offset));

    if (event->length == 0)
        return AT_START;
    recent->turn++;
    note_end(recent, end_key(event->file, event->op, event->offset + event->length));
    if (event->flags & SAMPLE_APPENDS)
        return AT_END;
    if (goes_on)
        return AT_NEXT;
    if (event->offset == 0)
        return AT_START;
    return event->op == FIT_WRITE && last_write && last_write->file == event->file &&
                   event->offset - last_write->offset < last_write->length
               ? AT_NEXT
               : AT_RANDOM;
}

/* ---- Skew ---- */

struct region {
    uint64_t key;
    size_t hits[2];
};

static int compare_keys(const void *a, const void *b)
{
    const struct region *first = a, *second = b;

    return (first->key > second->key) - (first->key < second->key);
}

static int compare_heat(const void *a, const void *b)
{
    const struct region *first = a, *second = b;

    if (first->hits[0] != second->hits[0])
        return first->hits[0] > second->hits[0] ? -1 : 1;
    return compare_keys(a, b);
}

/* Adds up the entries of each region, and puts the hottest first. */
static size_t rank_regions(struct region *regions, size_t count)
{
    size_t distinct = 0;

    qsort(regions, count, sizeof *regions, compare_keys);
    for (size_t i = 0; i < count; i++) {
        if (distinct > 0 && regions[distinct - 1].key == regions[i].key) {
            regions[distinct - 1].hits[0] += regions[i].hits[0];
            regions[distinct - 1].hits[1] += regions[i].hits[1];
        } else {
            regions[distinct++] = regions[i];
        }
    }
    qsort(regions, distinct, sizeof *regions, compare_heat);
    return distinct;
}

static void slice(struct role *role, const struct region *regions, size_t distinct, double all)
{
    static const unsigned ends_percent[HOT_SLICES] = { 1, 5, 20, 50 };
    unsigned size_percent = 0, io_percent = 0;
    double hits = 0, all_hits = 0;
    size_t taken = 0;

    for (size_t i = 0; i < distinct; i++)
        all_hits += (double)regions[i].hits[1];
    for (size_t i = 0; i < HOT_SLICES; i++) {
        for (; taken < distinct && (double)(taken + 1) <= all * ends_percent[i] / 100; taken++)
            hits += (double)regions[taken].hits[1];

        unsigned io = (unsigned)fmin(round(100 * hits / all_hits), 99) - io_percent;
        unsigned size = ends_percent[i] - size_percent;

        /* A slice is worth stating if it is clearly hotter than what follows it. */
        if (io < 5 || io * (100 - ends_percent[i]) < 2 * size * (100 - io_percent - io))
            continue;
        role->hot[role->hot_count++] = (struct hot_slice){ io, size };
        io_percent += io;
        size_percent += size;
    }
}

/* Even uniform I/O hits some regions more than others. So one half of the sample ranks the regions,
 * and the other half tells how hot they are. What that errs by makes the skew look less. */
static void measure_skew(struct role *role, uint16_t number, const struct sample *sample,
                         size_t random_count)
{
    enum { LEAST_EVENTS = 400, HITS_PER_REGION = 8, TURN = 32 };

    if (random_count < LEAST_EVENTS)
        return;

    double touched_bytes = role->counts.touched_bytes * family_distinct_share(&role->counts);
    uint64_t region_bytes =
        size_nearest(touched_bytes * HITS_PER_REGION / (double)random_count, role->align_bytes);
    struct region *regions = memory_zeroed(random_count, sizeof *regions);
    size_t count = 0;

    for (const struct sample_event *event = sample->events; count < random_count; event++) {
        if (event->group != number || event->op > FIT_WRITE || event->place != AT_RANDOM)
            continue;
        regions[count].key = rng_derive(event->file, event->offset / region_bytes);
        regions[count].hits[count / TURN % 2] = 1;
        count++;
    }

    size_t distinct = rank_regions(regions, count);

    slice(role, regions, distinct, fmax((double)distinct, touched_bytes / (double)region_bytes));
    free(regions);
}

void offsets_measure(struct role *role, uint16_t number, struct sample *sample)
{
    enum { WIDEST_ALIGNMENT = 30 };
    struct recent_ends *recent = memory_zeroed(1, sizeof *recent);
    const struct sample_event *last_write = NULL;
    size_t by_alignment[WIDEST_ALIGNMENT + 1] = { 0 }, random_count = 0;
    double in_sequence[FIT_WRITE + 1] = { 0 };

    recent->window = 8 + 4 * (size_t)role->threads;
    for (size_t i = 0; i < sample->count; i++) {
        struct sample_event *event = &sample->events[i];

        if (event->group != number)
            continue;
        if (event->op == FIT_OPEN || event->op == FIT_CREATE) {
            note_end(recent, end_key(event->file, FIT_READ, 0));
            note_end(recent, end_key(event->file, FIT_WRITE, 0));
        }
        if (event->op > FIT_WRITE)
            continue;
        event->place = (uint8_t)place_of(recent, event, last_write);
        if (event->op == FIT_WRITE)
            last_write = event;
        in_sequence[event->op] += event->place == AT_NEXT || event->place == AT_END;
        if (event->place == AT_RANDOM) {
            by_alignment[__builtin_ctzll(event->offset | UINT64_C(1) << WIDEST_ALIGNMENT)]++;
            random_count++;
        }
    }
    for (size_t op = FIT_READ; op <= FIT_WRITE; op++)
        role->sequential_share[op] =
            role->sampled[op] > 0
                ? in_sequence[op] / role->sampled[op]
                : role->counts.in_sequence[op] / fmax(role->counts.ops[op].count, 1);
    /* A few odd offsets, as of a header, do not count. */
    for (size_t bit = 0, odd = 0; random_count > 0 && !role->align_bytes; bit++)
        if ((odd += by_alignment[bit]) * 20 > random_count)
            role->align_bytes = UINT64_C(1) << bit;
    if (use_stays_open(role->behaviour.use))
        measure_skew(role, number, sample, random_count);
    free(recent);
}
