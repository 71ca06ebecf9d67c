/* What a target holds after the cut, and whether that is good enough for each durable write.
 * Touches no file. It takes 8 bytes for each unit, and 16 more for each sector of a unit that holds
 * parts of several writes.
 *
 * The calls come in this order: want for each durable write; take for the data; then, for each
 * record in the journal's order, note_end and, for a durable write, judge. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arith.h"
#include "base/region.h"
#include "workload/journal_feed.h"

struct remains {
    uint64_t key, unit_bytes, unit_count;
    struct region units;
    uint64_t *halves; /* of the sectors of mixed units */
    size_t half_count, half_room;
    bool has_own_data;   /* some sector has a seal of this journal */
    bool has_other_data; /* some has a stamp without one */
};

/* Whatever lies beyond `size_bytes` is gone. False, with errno set, without the address space. */
bool remains_init(struct remains *remains, uint64_t key, uint64_t unit_bytes, uint64_t size_bytes);
void remains_free(struct remains *remains);

void remains_want(struct remains *remains, const struct journal_record *write);

/* From the first to the last unit that is wanted within the range; empty if there is none. */
struct byte_range remains_wanted(const struct remains *remains, struct byte_range range);

/* `data` is what the target holds in that range, which remains_wanted gave. */
void remains_take(struct remains *remains, const char *data, struct byte_range range);

void remains_note_end(struct remains *remains, const struct journal_record *write, uint64_t number);

enum fate {
    FATE_KEPT,    /* each sector holds the write, or one that had not ended when it began */
    FATE_LOST,    /* nothing of it is there, and some sector holds older data */
    FATE_TORN,    /* only a part of it is there */
    FATE_UNCLEAR, /* a sector is damaged, as copies into a mapping can leave it */
    FATE_COUNT
};

enum fate remains_judge(const struct remains *remains, const struct journal_record *write,
                        uint64_t number);
