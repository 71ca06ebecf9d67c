#include "journal/remains.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/noise.h"
#include "workload/ledger.h"

enum { SECTOR = NOISE_SECTOR_BYTES };

/* What a unit, or half a sector, holds: a tag, and a value below it. */
#define TAG_MASK (UINT64_C(3) << 62)
#define OPEN                                                                                       \
    (UINT64_C(1) << 62)           /* the write of this serial number, whose record is yet to come  \
                                   */
#define ENDED (UINT64_C(2) << 62) /* the write of this record, counted from 1 */
#define MIXED (UINT64_C(3) << 62) /* see the halves from this one on */
#define NOTHING ENDED             /* older than any write */
enum { UNWANTED, WANTED, DAMAGED };

static uint64_t *units_of(const struct remains *remains)
{
    return (void *)remains->units.start;
}

static size_t halves_in_unit(const struct remains *remains)
{
    return remains->unit_bytes / SECTOR * SEAL_ENDS;
}

/* As numbers of units, less those that the target no longer has. */
static struct byte_range units_in(const struct remains *remains, uint64_t offset, uint64_t bytes)
{
    return (
        struct byte_range){ offset / remains->unit_bytes,
                            min_u64((offset + bytes) / remains->unit_bytes, remains->unit_count) };
}

bool remains_init(struct remains *remains, uint64_t key, uint64_t unit_bytes, uint64_t size_bytes)
{
    *remains = (struct remains){ key, unit_bytes, .unit_count = divide_up(size_bytes, unit_bytes) };
    return region_map(&remains->units, (remains->unit_count + 1) * sizeof(uint64_t), MAP_NORESERVE);
}

void remains_free(struct remains *remains)
{
    region_unmap(&remains->units);
    free(remains->halves);
}

void remains_want(struct remains *remains, const struct journal_record *write)
{
    struct byte_range units = units_in(remains, write->offset, write->bytes);

    for (uint64_t i = units.start; i < units.end; i++)
        units_of(remains)[i] = WANTED;
}

struct byte_range remains_wanted(const struct remains *remains, struct byte_range range)
{
    struct byte_range units = units_in(remains, range.start, range.end - range.start);

    while (units.start < units.end && units_of(remains)[units.start] != WANTED)
        units.start++;
    while (units.start < units.end && units_of(remains)[units.end - 1] != WANTED)
        units.end--;
    return (struct byte_range){ units.start * remains->unit_bytes,
                                max_u64(units.start, units.end) * remains->unit_bytes };
}

/* A sector that fails its checksum between the seals of two writes was torn between those two. */
static void read_sector(struct remains *remains, const char *sector, uint64_t offset,
                        uint64_t halves[SEAL_ENDS])
{
    uint64_t head = journal_read_seal(remains->key, sector, offset, SEAL_HEAD) & ~TAG_MASK;
    uint64_t tail = journal_read_seal(remains->key, sector, offset, SEAL_TAIL) & ~TAG_MASK;
    bool is_sound = ledger_sector_is_sound(sector);

    remains->has_own_data |= head || tail;
    remains->has_other_data |= is_sound && !head;
    if (!head && !tail) {
        halves[SEAL_HEAD] = halves[SEAL_TAIL] = NOTHING;
        return;
    }
    halves[SEAL_HEAD] = OPEN | (head ? head : tail);
    halves[SEAL_TAIL] = head && tail && (is_sound || head != tail) ? OPEN | tail : DAMAGED;
}

static uint64_t read_unit(struct remains *remains, const char *data, uint64_t offset)
{
    size_t first = remains->half_count, count = halves_in_unit(remains);

    if (first == remains->half_room) {
        remains->half_room = max_u64(2 * first, count);
        remains->halves =
            memory_resize(remains->halves, remains->half_room, sizeof *remains->halves);
    }

    uint64_t *halves = remains->halves + first;

    for (size_t at = 0; at < remains->unit_bytes; at += SECTOR)
        read_sector(remains, data + at, offset + at, halves + at / SECTOR * SEAL_ENDS);
    if (memcmp(halves, halves + 1, (count - 1) * sizeof *halves) == 0)
        return halves[0];
    remains->half_count += count;
    return MIXED | first;
}

void remains_take(struct remains *remains, const char *data, struct byte_range range)
{
    for (uint64_t at = range.start; at < range.end; at += remains->unit_bytes) {
        uint64_t *unit = &units_of(remains)[at / remains->unit_bytes];

        if (*unit == WANTED)
            *unit = read_unit(remains, data + (at - range.start), at);
    }
}

/* One part for a unit that is all alike, and else its halves. */
static uint64_t *parts_of(const struct remains *remains, uint64_t index, size_t *count)
{
    uint64_t *unit = &units_of(remains)[index];
    bool is_mixed = (*unit & TAG_MASK) == MIXED;

    *count = is_mixed ? halves_in_unit(remains) : 1;
    return is_mixed ? remains->halves + (*unit & ~TAG_MASK) : unit;
}

void remains_note_end(struct remains *remains, const struct journal_record *write, uint64_t number)
{
    struct byte_range units = units_in(remains, write->offset, write->bytes);

    for (uint64_t i = units.start; i < units.end; i++) {
        size_t count;
        uint64_t *parts = parts_of(remains, i, &count);

        for (size_t k = 0; k < count; k++)
            if (parts[k] == (OPEN | write->serial))
                parts[k] = ENDED | (number + 1);
    }
}

enum fate remains_judge(const struct remains *remains, const struct journal_record *write,
                        uint64_t number)
{
    struct byte_range units = units_in(remains, write->offset, write->bytes);
    bool has_older = units.end * remains->unit_bytes < write->offset + write->bytes;
    bool has_own = false, is_damaged = false;

    for (uint64_t i = units.start; i < units.end; i++) {
        size_t count;
        const uint64_t *parts = parts_of(remains, i, &count);
        bool has_damage = false, has_rival = false;

        for (size_t k = 0; k < count; k++) {
            if (parts[k] == DAMAGED)
                has_damage = true;
            else if (parts[k] == (ENDED | (number + 1)))
                has_own = true;
            else if ((parts[k] & TAG_MASK) == OPEN || (parts[k] & ~TAG_MASK) > write->after)
                has_rival = true;
            else
                has_older = true;
        }
        /* The damage may be the other write's, which answers for it if it is durable itself. */
        is_damaged |= has_damage && !has_rival;
    }
    if (has_older)
        return has_own ? FATE_TORN : FATE_LOST;
    if (is_damaged)
        return write->flags & WRITE_MAPPED ? FATE_UNCLEAR : FATE_TORN;
    return FATE_KEPT;
}
