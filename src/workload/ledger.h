/* Verification: what each part of a target must hold. Every 512-byte sector that is written
 * carries a stamp with its offset, its writer, a sequence number and a checksum; the ledger
 * remembers which sequence numbers may be there, from one run to the next. All threads that use a
 * file share one ledger, without locks.
 *
 * The storage may keep, sector by sector, any write to a unit that was still in flight when the
 * latest began. One that had ended by then is stale. A read that overlaps a write may see anything,
 * and is not checked. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arith.h"

/* What the reads of one run met where no writer of the batch has been. Each sector counts once. */
struct ledger_census {
    _Atomic uint64_t stamped_sectors;
    _Atomic uint64_t unstamped_sectors;
};

/* A writer is named by a tag, which a resumed batch takes over, and by its process. */
enum { LEDGER_TAG_BITS = 24, LEDGER_PROCESS_BITS = 16 };

struct ledger {
    uint64_t start_offset;
    uint64_t length_bytes;
    uint64_t unit_bytes;     /* a multiple of 512; every I/O starts on a unit */
    uint64_t writer;         /* the tag, followed by the bits of the process */
    _Atomic uint64_t *units; /* ledger_unit_count() of them, zero at first; the caller's memory */
    /* Spans the ranges of the batch's writers, which leave unstamped what they do not reach. */
    struct byte_range writers_range;
    struct ledger_census *census; /* or NULL */
};

enum mismatch_kind { MISMATCH_NONE, MISMATCH_CORRUPT, MISMATCH_MISPLACED, MISMATCH_STALE };

/* For messages, of a corrupt or a stale block. */
static inline const char *mismatch_text(enum mismatch_kind kind)
{
    return kind == MISMATCH_STALE ? "stale block (it holds older data: a write was lost)"
                                  : "corrupt block (its checksum is wrong)";
}

struct verify_result {
    enum mismatch_kind kind;
    uint64_t offset;         /* of the first bad sector */
    uint64_t stamped_offset; /* where a misplaced sector belongs */
    uint64_t verified_bytes;
    bool met_unstamped; /* a sector that the ledger expects nothing of has no stamp */
    uint64_t unstamped_offset;
};

uint64_t ledger_unit_count(const struct ledger *ledger);

/* Before a write is submitted: stamps the data, which the caller has filled. */
void ledger_begin_write(const struct ledger *ledger, char *data, uint64_t offset, size_t bytes);

/* `data` is still as it was stamped. `whole` is false if the write failed or was cut short. */
void ledger_end_write(const struct ledger *ledger, const char *data, uint64_t offset, size_t bytes,
                      bool whole);

/* Whether the sector has a stamp whose checksum is right. */
bool ledger_sector_is_sound(const char *sector);

/* Before a read is submitted. The token tells later whether a write came between. */
uint64_t ledger_begin_read(const struct ledger *ledger, uint64_t offset, size_t bytes);

/* Of what the ledger does not know, only sectors with a stamp are checked. */
struct verify_result ledger_end_read(const struct ledger *ledger, const char *data, uint64_t offset,
                                     size_t bytes, uint64_t token);

/* Moves *offset to the next unit that this run wrote and returns the written bytes from there, at
 * most `most_bytes` (not less than a unit); 0 when there are no more. */
size_t ledger_next_written(const struct ledger *ledger, uint64_t *offset, size_t most_bytes);

/* The rest is for the time between runs, when one thread has the ledger to itself. */

/* Closes a run. Gives the longest range in which every sector must hold a stamp. */
struct byte_range ledger_end_run(const struct ledger *ledger);

/* Where the last unit that must hold stamps ends, if that is beyond `offset`; else 0. */
uint64_t ledger_stamped_beyond(const struct ledger *ledger, uint64_t offset);

/* The range is about to be changed without stamps; if `tears`, also in parts of sectors. */
void ledger_forget(const struct ledger *ledger, struct byte_range range, bool tears);

/* An earlier process has stamped all of this empty ledger, under the same tag. */
void ledger_inherit(const struct ledger *ledger);

/* Fills the empty `to`, which covers `from` in units that divide those that `from` knows. */
void ledger_copy(const struct ledger *to, const struct ledger *from);
