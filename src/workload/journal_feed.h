/* The workers' side of --journal: the seals that tell which write a sector came from, and a queue
 * that takes each completed write and flush to the journal's thread. Any number of workers add to
 * it, without locks, and none ever waits.
 *
 * Records are numbered as they are added, and each says how many there were when its request
 * began. So record A ended before B began if A's number is below B's `after`. That is all the order
 * that storage has to keep, and any first part of the records tells the truth about it. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum record_kind {
    RECORD_WRITE,
    RECORD_FLUSH,   /* one that succeeded */
    RECORD_FAILURE, /* of any request; with `bytes`, of that write */
    RECORD_TARGET,  /* comes before the others of its target */
    RECORD_END,     /* of a batch that nothing cut off */
    RECORD_KINDS
};

enum write_flag {
    WRITE_THROUGH = 1 << 0, /* durable as it completes */
    WRITE_CACHED = 1 << 1,  /* by way of the page cache */
    WRITE_MAPPED = 1 << 2,
    WRITE_FLAGS = (1 << 3) - 1
};

struct journal_record {
    uint64_t after;
    uint64_t at_ns;
    uint64_t serial; /* of a write: the number in its seals */
    uint64_t offset;
    uint32_t bytes;
    uint16_t target;
    uint8_t kind;
    uint8_t flags;
};

struct journal_feed_slot {
    _Atomic uint64_t filled; /* the record's number, plus 1 */
    struct journal_record record;
};

/* All zeros at first, but for the slots, which are the caller's zeroed memory. */
struct journal_feed {
    struct journal_feed_slot *slots;
    uint64_t slot_count; /* a power of two */
    _Atomic uint64_t added, taken, serials;
    _Atomic bool overflowed; /* nothing from that record on can be taken */
};

/* One file or device of a journal. */
struct journal_tap {
    struct journal_feed *feed;
    uint64_t key; /* of its seals; random */
    uint16_t target;
};

/* Before a request is submitted: its record's `after`. */
static inline uint64_t journal_feed_count(const struct journal_tap *tap)
{
    return atomic_load(&tap->feed->added);
}

void journal_feed_add(const struct journal_tap *tap, struct journal_record record);

/* For the one thread that reads. False if the next record is not there. */
bool journal_feed_take(struct journal_feed *feed, struct journal_record *record);

/* Gives a write the next serial number, and puts that at both ends of each of its sectors, so that
 * even half a sector tells where it came from. Call it before the ledger stamps them. */
void journal_seal(const struct journal_tap *tap, char *data, uint64_t offset, size_t bytes);

enum seal_end { SEAL_HEAD, SEAL_TAIL, SEAL_ENDS };

/* The serial number at one end of a sector; 0 unless it was sealed with this key for this offset.
 */
uint64_t journal_read_seal(uint64_t key, const char *sector, uint64_t offset, enum seal_end end);
