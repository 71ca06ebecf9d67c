#include "workload/journal_feed.h"

#include <string.h>

#include "base/noise.h"
#include "base/rng.h"

/* Both look like noise, so that the sector compresses no better. */
struct seal {
    uint64_t masked_serial;
    uint64_t proof;
};

/* The first follows the ledger's stamp and the data that masks it, in the same cache line. */
static const size_t seal_places[SEAL_ENDS] = { 48, NOISE_SECTOR_BYTES - sizeof(struct seal) };

void journal_feed_add(const struct journal_tap *tap, struct journal_record record)
{
    struct journal_feed *feed = tap->feed;
    uint64_t number = atomic_fetch_add(&feed->added, 1);
    struct journal_feed_slot *slot = &feed->slots[number & (feed->slot_count - 1)];

    if (number - atomic_load(&feed->taken) >= feed->slot_count) {
        atomic_store(&feed->overflowed, true);
        return;
    }
    record.target = tap->target;
    slot->record = record;
    atomic_store_explicit(&slot->filled, number + 1, memory_order_release);
}

bool journal_feed_take(struct journal_feed *feed, struct journal_record *record)
{
    uint64_t number = atomic_load(&feed->taken);
    struct journal_feed_slot *slot = &feed->slots[number & (feed->slot_count - 1)];

    if (atomic_load_explicit(&slot->filled, memory_order_acquire) != number + 1)
        return false;
    *record = slot->record;
    atomic_store_explicit(&feed->taken, number + 1, memory_order_release);
    return true;
}

static uint64_t mask_at(uint64_t key, uint64_t offset, enum seal_end end)
{
    return rng_mix(key + offset + end);
}

void journal_seal(const struct journal_tap *tap, char *data, uint64_t offset, size_t bytes)
{
    uint64_t serial = atomic_fetch_add(&tap->feed->serials, 1) + 1;

    for (size_t done = 0; done < bytes; done += NOISE_SECTOR_BYTES) {
        for (enum seal_end end = 0; end < SEAL_ENDS; end++) {
            uint64_t mask = mask_at(tap->key, offset + done, end);
            struct seal seal = { serial ^ mask, rng_mix(rng_mix(serial) + mask) };

            memcpy(data + done + seal_places[end], &seal, sizeof seal);
        }
    }
}

uint64_t journal_read_seal(uint64_t key, const char *sector, uint64_t offset, enum seal_end end)
{
    uint64_t mask = mask_at(key, offset, end);
    struct seal seal;

    memcpy(&seal, sector + seal_places[end], sizeof seal);

    uint64_t serial = seal.masked_serial ^ mask;

    return seal.proof == rng_mix(rng_mix(serial) + mask) ? serial : 0;
}
