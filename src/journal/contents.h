/* What a journal says as a whole: its targets, and which of their writes the storage had called
 * durable. It keeps no list of writes, so its size does not grow with the journal's. */
#pragma once
#include "journal/format.h"

enum { JOURNAL_SAMPLES = 32 };

struct journaled_target {
    struct journal_target facts;
    uint64_t unit_bytes; /* a power of two up to 1 MiB that every write starts and ends on */
    uint64_t end_offset;
    uint64_t samples[JOURNAL_SAMPLES]; /* offsets of writes, from all through the run */
    uint64_t writes;

    /* As numbers of records. A flush has covered the writes below `flushed`, which is indexed by
     * whether they were cached. */
    uint64_t flushed[2];
    uint64_t first_failure, first_doubt;
};

struct journal_contents {
    struct journaled_target *targets;
    size_t target_count;
    uint64_t record_count, writes;
    uint64_t last_ns; /* of a request that succeeded; it stands for the cut */
    bool has_end;
};

/* Reads to the end. */
void journal_contents_read(struct journal_contents *contents, struct journal_reader *reader);
void journal_contents_free(struct journal_contents *contents);

/* For a further pass, after journal_rewind: the next record and its number, as far as the first
 * pass came. False also if the file has changed meanwhile. */
bool journal_contents_next(const struct journal_contents *contents, struct journal_reader *reader,
                           struct journal_record *record, uint64_t *number);

bool journal_is_durable(const struct journaled_target *target, const struct journal_record *record,
                        uint64_t number);
