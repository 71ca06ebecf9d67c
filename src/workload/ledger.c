#include "workload/ledger.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/arith.h"
#include "base/noise.h"

/* The start of each sector, in the machine's byte order. */
struct stamp {
    uint64_t magic;
    uint64_t checksum; /* of everything after it */
    uint64_t offset;
    uint64_t run_and_sequence;
};

/* A unit's state, packed so that one atomic operation changes it. */
struct unit {
    uint64_t sequence; /* of the latest write */
    uint64_t in_flight;
    uint64_t
        overlapped; /* earlier writes in the latest group; UNKNOWN if too many, or one failed */
};

enum {
    SECTOR = NOISE_SECTOR_BYTES,
    SEQUENCE_BITS = 24,
    COUNT_BITS = 20,
    SEQUENCE_MASK = (1 << SEQUENCE_BITS) - 1,
    COUNT_MASK = (1 << COUNT_BITS) - 1,
    UNKNOWN = COUNT_MASK,
};

static struct unit unpack(uint64_t state)
{
    return (struct unit){ state & SEQUENCE_MASK, state >> SEQUENCE_BITS & COUNT_MASK,
                          state >> (SEQUENCE_BITS + COUNT_BITS) };
}

static uint64_t pack(struct unit unit)
{
    return (unit.sequence & SEQUENCE_MASK) | unit.in_flight << SEQUENCE_BITS |
           unit.overlapped << (SEQUENCE_BITS + COUNT_BITS);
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
    stamp.run_and_sequence ^= masks[1];
    return stamp;
}

static uint64_t open_write(_Atomic uint64_t *state)
{
    uint64_t seen = atomic_load(state);
    struct unit unit;

    do {
        unit = unpack(seen);
        unit.overlapped = unit.in_flight ? min_u64(unit.overlapped + 1, UNKNOWN) : 0;
        unit.in_flight++;
        unit.sequence++;
    } while (!atomic_compare_exchange_weak(state, &seen, pack(unit)));
    return unit.sequence & SEQUENCE_MASK;
}

void ledger_begin_write(const struct ledger *ledger, char *data, uint64_t offset, size_t bytes)
{
    _Atomic uint64_t *state = unit_at(ledger, offset);

    for (size_t done = 0; done < bytes;) {
        size_t unit_end = min_u64(done + ledger->unit_bytes, bytes);
        struct stamp stamp = { .magic = NOISE_VERIFY_MAGIC,
                               .run_and_sequence =
                                   ledger->run_id << SEQUENCE_BITS | open_write(state++) };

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

void ledger_end_write(const struct ledger *ledger, uint64_t offset, size_t bytes, bool whole)
{
    _Atomic uint64_t *state = unit_at(ledger, offset);

    for (size_t done = 0; done < bytes; done += ledger->unit_bytes, state++) {
        if (!whole)
            atomic_fetch_or(state, pack((struct unit){ .overlapped = UNKNOWN }));
        atomic_fetch_sub(state, pack((struct unit){ .in_flight = 1 }));
    }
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

static enum mismatch_kind judge_stamp(const struct ledger *ledger, const struct stamp *stamp,
                                      struct unit unit)
{
    uint64_t run = stamp->run_and_sequence >> SEQUENCE_BITS;
    uint64_t writes_since = (unit.sequence - stamp->run_and_sequence) & SEQUENCE_MASK;

    if (run != (ledger->run_id << SEQUENCE_BITS) >> SEQUENCE_BITS || writes_since > unit.overlapped)
        return MISMATCH_STALE;
    return MISMATCH_NONE;
}

static void judge_sector(const struct ledger *ledger, const char *sector, uint64_t offset,
                         struct unit unit, struct verdict *verdict)
{
    bool written = unit.sequence != 0 && unit.overlapped != UNKNOWN;
    struct stamp stamp;

    memcpy(&stamp, sector, sizeof stamp);
    stamp = masked(stamp, sector);
    if (stamp.magic != NOISE_VERIFY_MAGIC) {
        if (!written)
            return;
        verdict->kind = noise_recognised(sector, SECTOR) ? MISMATCH_STALE : MISMATCH_CORRUPT;
    } else if (stamp.checksum != checksum(sector)) {
        /* Copies into memory that run at the same time can mix within a sector, even between a
         * stamp and its mask. */
        if (unit.overlapped > 0)
            return;
        verdict->kind = MISMATCH_CORRUPT;
    } else if (stamp.offset != offset) {
        verdict->kind = MISMATCH_MISPLACED;
    } else if (written) {
        verdict->kind = judge_stamp(ledger, &stamp, unit);
    }
    verdict->offset = offset;
    verdict->stamped_offset = stamp.offset;
    if (verdict->kind == MISMATCH_NONE)
        verdict->verified_bytes += SECTOR;
}

struct verdict ledger_end_read(const struct ledger *ledger, const char *data, uint64_t offset,
                               size_t bytes, uint64_t token)
{
    _Atomic uint64_t *state = unit_at(ledger, offset);
    struct verdict verdict = { 0 };
    uint64_t token_now = 0;

    for (size_t done = 0; done < bytes; done += ledger->unit_bytes) {
        struct unit unit = unpack(atomic_load(state++));
        size_t unit_end = min_u64(done + ledger->unit_bytes, bytes);

        if (unit.in_flight > 0)
            return (struct verdict){ 0 };
        token_now += token_part(unit);
        for (size_t at = done; at + SECTOR <= unit_end && verdict.kind == MISMATCH_NONE;
             at += SECTOR)
            judge_sector(ledger, data + at, offset + at, unit, &verdict);
    }
    return token_now == token ? verdict : (struct verdict){ 0 };
}

size_t ledger_next_written(const struct ledger *ledger, uint64_t *offset, size_t most_bytes)
{
    uint64_t end = ledger->start_offset + ledger->length_bytes;
    size_t bytes = 0;

    while (*offset < end && atomic_load(unit_at(ledger, *offset)) == 0)
        *offset += ledger->unit_bytes;
    while (*offset + bytes < end && bytes + ledger->unit_bytes <= most_bytes &&
           atomic_load(unit_at(ledger, *offset + bytes)) != 0)
        bytes += ledger->unit_bytes;
    return bytes ? min_u64(bytes, end - *offset) : 0;
}
