#include "workload/ledger.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/noise.h"

/* The start of each sector, in the machine's byte order. */
struct stamp {
    uint64_t magic;
    uint64_t checksum; /* of everything after it */
    uint64_t offset;
    uint64_t writer_and_sequence;
};

/* A unit's state, packed so that one atomic operation changes it. */
struct unit {
    uint64_t sequence; /* of the latest write; 0 if that was an earlier process's */
    uint64_t in_flight;
    /* How many writes before the latest may have outlasted it; UNKNOWN if one failed. */
    uint64_t overlapped;
    bool known;   /* the batch stamped it, and has not changed it in another way since */
    bool touched; /* by this run: written if it is known, else counted in the census */
};

enum {
    SECTOR = NOISE_SECTOR_BYTES,
    SEQUENCE_BITS = 24,
    IN_FLIGHT_BITS = 20,
    OVERLAPPED_BITS = 18,
    OVERLAPPED_SHIFT = SEQUENCE_BITS + IN_FLIGHT_BITS,
    KNOWN_SHIFT = OVERLAPPED_SHIFT + OVERLAPPED_BITS,
    TOUCHED_SHIFT = KNOWN_SHIFT + 1,
    SEQUENCE_MASK = (1 << SEQUENCE_BITS) - 1,
    IN_FLIGHT_MASK = (1 << IN_FLIGHT_BITS) - 1,
    UNKNOWN = (1 << OVERLAPPED_BITS) - 1,
};

static struct unit unpack(uint64_t state)
{
    return (struct unit){ state & SEQUENCE_MASK, state >> SEQUENCE_BITS & IN_FLIGHT_MASK,
                          state >> OVERLAPPED_SHIFT & UNKNOWN, state >> KNOWN_SHIFT & 1,
                          state >> TOUCHED_SHIFT };
}

static uint64_t pack(struct unit unit)
{
    return (unit.sequence & SEQUENCE_MASK) | unit.in_flight << SEQUENCE_BITS |
           unit.overlapped << OVERLAPPED_SHIFT | (uint64_t)unit.known << KNOWN_SHIFT |
           (uint64_t)unit.touched << TOUCHED_SHIFT;
}

static bool must_be_stamped(struct unit unit)
{
    return unit.known && unit.overlapped != UNKNOWN;
}

static _Atomic uint64_t *unit_at(const struct ledger *ledger, uint64_t offset)
{
    return &ledger->units[(offset - ledger->start_offset) / ledger->unit_bytes];
}

uint64_t ledger_unit_count(const struct ledger *ledger)
{
    return divide_up(ledger->length_bytes, ledger->unit_bytes);
}

static uint64_t checksum(const char *sector)
{
    size_t skipped = offsetof(struct stamp, offset);

    return XXH3_64bits(sector + skipped, SECTOR - skipped);
}

/* Hides or reveals a stamp's numbers under the data that follows them. In the clear they would make
 * the sector compressible. */
static struct stamp masked(struct stamp stamp, const char *sector)
{
    uint64_t masks[2];

    memcpy(masks, sector + sizeof stamp, sizeof masks);
    stamp.offset ^= masks[0];
    stamp.writer_and_sequence ^= masks[1];
    return stamp;
}

static uint64_t open_write(_Atomic uint64_t *state)
{
    uint64_t seen = atomic_load(state);
    struct unit unit;

    do {
        unit = unpack(seen);
        unit.overlapped = 0;
        unit.in_flight++;
        unit.sequence++;
        unit.known = unit.touched = true;
    } while (!atomic_compare_exchange_weak(state, &seen, pack(unit)));
    return unit.sequence & SEQUENCE_MASK;
}

void ledger_begin_write(const struct ledger *ledger, char *data, uint64_t offset, size_t bytes)
{
    _Atomic uint64_t *state = unit_at(ledger, offset);

    for (size_t done = 0; done < bytes;) {
        size_t unit_end = min_u64(done + ledger->unit_bytes, bytes);
        struct stamp stamp = { .magic = NOISE_VERIFY_MAGIC,
                               .writer_and_sequence =
                                   ledger->writer << SEQUENCE_BITS | open_write(state++) };

        for (; done < unit_end; done += SECTOR) {
            stamp.offset = offset + done;

            struct stamp stored = masked(stamp, data + done);
            memcpy(data + done, &stored, sizeof stored);
        }
    }
    /* A loop of its own: hashing a stamp straight after storing it stalls the processor. */
    for (size_t done = 0; done < bytes; done += SECTOR) {
        uint64_t sum = checksum(data + done);

        memcpy(data + done + offsetof(struct stamp, checksum), &sum, sizeof sum);
    }
}

static struct stamp stamp_of(const char *sector)
{
    struct stamp stamp;

    memcpy(&stamp, sector, sizeof stamp);
    return masked(stamp, sector);
}

bool ledger_sector_is_sound(const char *sector)
{
    struct stamp stamp = stamp_of(sector);

    return stamp.magic == NOISE_VERIFY_MAGIC && stamp.checksum == checksum(sector);
}

static uint64_t writes_since(const struct stamp *stamp, struct unit unit)
{
    return (unit.sequence - stamp->writer_and_sequence) & SEQUENCE_MASK;
}

/* This write has ended after the latest began, so the storage may keep it in that one's place. */
static void close_write(_Atomic uint64_t *state, struct stamp stamp, bool whole)
{
    uint64_t seen = atomic_load(state);
    struct unit unit;

    do {
        unit = unpack(seen);
        unit.overlapped = max_u64(unit.overlapped,
                                  whole ? min_u64(writes_since(&stamp, unit), UNKNOWN) : UNKNOWN);
        unit.in_flight--;
    } while (!atomic_compare_exchange_weak(state, &seen, pack(unit)));
}

void ledger_end_write(const struct ledger *ledger, const char *data, uint64_t offset, size_t bytes,
                      bool whole)
{
    _Atomic uint64_t *state = unit_at(ledger, offset);

    for (size_t done = 0; done < bytes; done += ledger->unit_bytes)
        close_write(state++, stamp_of(data + done), whole);
}

/* Sequence numbers only rise, so an unchanged sum means that no write began. */
static uint64_t token_part(struct unit unit)
{
    return unit.sequence + (unit.in_flight << 40);
}

uint64_t ledger_begin_read(const struct ledger *ledger, uint64_t offset, size_t bytes)
{
    _Atomic uint64_t *state = unit_at(ledger, offset);
    uint64_t token = 0;

    for (size_t done = 0; done < bytes; done += ledger->unit_bytes)
        token += token_part(unpack(atomic_load(state++)));
    return token;
}

static bool is_latest(const struct ledger *ledger, const struct stamp *stamp, struct unit unit)
{
    uint64_t writer = stamp->writer_and_sequence >> SEQUENCE_BITS;

    if (writer == ledger->writer)
        return writes_since(stamp, unit) <= unit.overlapped;
    /* Of an earlier process's writes, only the tag is remembered. */
    return unit.sequence == 0 &&
           writer >> LEDGER_PROCESS_BITS == ledger->writer >> LEDGER_PROCESS_BITS;
}

static bool note_unstamped(struct verify_result *found, uint64_t offset)
{
    if (!found->met_unstamped)
        found->unstamped_offset = offset;
    found->met_unstamped = true;
    return false;
}

/* False if the sector has no stamp. */
static bool check_sector(const struct ledger *ledger, const char *sector, uint64_t offset,
                         struct unit unit, struct verify_result *found)
{
    struct stamp stamp = stamp_of(sector);
    bool sums_up = stamp.checksum == checksum(sector);

    if (stamp.magic != NOISE_VERIFY_MAGIC) {
        /* A right checksum shows that this was a stamp, unless a small write took its start. */
        if (!must_be_stamped(unit) && (!sums_up || unit.overlapped == UNKNOWN))
            return !unit.known && note_unstamped(found, offset); /* else a write failed */
        found->kind =
            !sums_up && noise_recognised(sector, SECTOR) ? MISMATCH_STALE : MISMATCH_CORRUPT;
    } else if (!sums_up) {
        /* Copies into memory that run at the same time can mix within a sector, even between a
         * stamp and its mask. */
        if (unit.overlapped > 0)
            return true;
        found->kind = MISMATCH_CORRUPT;
    } else if (stamp.offset != offset) {
        found->kind = MISMATCH_MISPLACED;
    } else if (must_be_stamped(unit) && !is_latest(ledger, &stamp, unit)) {
        found->kind = MISMATCH_STALE;
    }
    found->offset = offset;
    found->stamped_offset = stamp.offset;
    if (found->kind == MISMATCH_NONE)
        found->verified_bytes += SECTOR;
    return true;
}

static void take_census(const struct ledger *ledger, uint64_t offset, uint64_t sectors,
                        uint64_t stamped)
{
    const uint64_t touched = pack((struct unit){ .touched = true });

    if (!ledger->census ||
        (offset >= ledger->writers_range.start && offset < ledger->writers_range.end) ||
        atomic_fetch_or(unit_at(ledger, offset), touched) & touched)
        return;
    atomic_fetch_add(&ledger->census->stamped_sectors, stamped);
    atomic_fetch_add(&ledger->census->unstamped_sectors, sectors - stamped);
}

struct verify_result ledger_end_read(const struct ledger *ledger, const char *data, uint64_t offset,
                                     size_t bytes, uint64_t token)
{
    _Atomic uint64_t *state = unit_at(ledger, offset);
    struct verify_result found = { 0 };
    uint64_t token_now = 0;

    for (size_t done = 0; done < bytes; done += ledger->unit_bytes) {
        struct unit unit = unpack(atomic_load(state++));
        size_t unit_end = min_u64(done + ledger->unit_bytes, bytes);
        uint64_t stamped = 0;

        if (unit.in_flight > 0)
            return (struct verify_result){ 0 };
        token_now += token_part(unit);
        for (size_t at = done; at + SECTOR <= unit_end && found.kind == MISMATCH_NONE; at += SECTOR)
            stamped += check_sector(ledger, data + at, offset + at, unit, &found);
        if (!unit.known && !unit.touched && found.kind == MISMATCH_NONE)
            take_census(ledger, offset + done, (unit_end - done) / SECTOR, stamped);
    }
    return token_now == token ? found : (struct verify_result){ 0 };
}

static bool is_written_now(const struct ledger *ledger, uint64_t offset)
{
    struct unit unit = unpack(atomic_load(unit_at(ledger, offset)));

    return unit.known && unit.touched;
}

static uint64_t end_of(const struct ledger *ledger)
{
    return ledger->start_offset + ledger->length_bytes;
}

size_t ledger_next_written(const struct ledger *ledger, uint64_t *offset, size_t most_bytes)
{
    uint64_t end = end_of(ledger);
    size_t bytes = 0;

    while (*offset < end && !is_written_now(ledger, *offset))
        *offset += ledger->unit_bytes;
    while (*offset + bytes < end && bytes + ledger->unit_bytes <= most_bytes &&
           is_written_now(ledger, *offset + bytes))
        bytes += ledger->unit_bytes;
    return bytes ? min_u64(bytes, end - *offset) : 0;
}

static struct byte_range range_of_unit(const struct ledger *ledger, uint64_t index)
{
    uint64_t start = ledger->start_offset + index * ledger->unit_bytes;

    return (struct byte_range){ start, min_u64(start + ledger->unit_bytes, end_of(ledger)) };
}

/* Stores only a change, so that the pages of units that were never used take no memory. */
static void update(const struct ledger *ledger, uint64_t index, struct unit unit)
{
    if (atomic_load(&ledger->units[index]) != pack(unit))
        atomic_store_explicit(&ledger->units[index], pack(unit), memory_order_relaxed);
}

struct byte_range ledger_end_run(const struct ledger *ledger)
{
    struct byte_range longest = { 0 }, current = { 0 };

    for (uint64_t i = 0, count = ledger_unit_count(ledger); i < count; i++) {
        struct unit unit = unpack(atomic_load(&ledger->units[i]));
        struct byte_range range = range_of_unit(ledger, i);

        /* A write that was stamped but never submitted. */
        if (unit.in_flight > 0)
            unit.overlapped = UNKNOWN;
        unit.in_flight = 0;
        unit.touched = false;
        update(ledger, i, unit);
        if (!must_be_stamped(unit))
            continue;
        current = (struct byte_range){ current.end == range.start ? current.start : range.start,
                                       range.end };
        if (current.end - current.start > longest.end - longest.start)
            longest = current;
    }
    return longest;
}

uint64_t ledger_stamped_beyond(const struct ledger *ledger, uint64_t offset)
{
    for (uint64_t i = ledger_unit_count(ledger); i > 0 && range_of_unit(ledger, i - 1).end > offset;
         i--)
        if (must_be_stamped(unpack(atomic_load(&ledger->units[i - 1]))))
            return range_of_unit(ledger, i - 1).end;
    return 0;
}

void ledger_forget(const struct ledger *ledger, struct byte_range range, bool tears)
{
    uint64_t start = max_u64(range.start, ledger->start_offset);
    uint64_t end = min_u64(range.end, end_of(ledger));

    if (start >= end)
        return;

    uint64_t last = (end - 1 - ledger->start_offset) / ledger->unit_bytes;

    for (uint64_t i = (start - ledger->start_offset) / ledger->unit_bytes; i <= last; i++) {
        struct unit unit = unpack(atomic_load(&ledger->units[i]));

        /* The sequence stays, so that no later write repeats a stamp that may still be there. */
        if (tears && (unit.known || unit.sequence > 0))
            unit.overlapped = UNKNOWN;
        unit.known = false;
        update(ledger, i, unit);
    }
}

void ledger_inherit(const struct ledger *ledger)
{
    for (uint64_t i = 0, count = ledger_unit_count(ledger); i < count; i++)
        update(ledger, i, (struct unit){ .known = true });
}

void ledger_copy(const struct ledger *to, const struct ledger *from)
{
    for (uint64_t i = 0, count = ledger_unit_count(from); i < count; i++) {
        uint64_t state = atomic_load(&from->units[i]);
        struct byte_range range = range_of_unit(from, i);

        for (uint64_t at = range.start; state != 0 && at < range.end; at += to->unit_bytes)
            atomic_store_explicit(unit_at(to, at), state, memory_order_relaxed);
    }
}
