/* A journal as bytes: a head, then frames of packed records, each frame with its checksums. It is
 * only ever appended to, and may end anywhere. docs/power-cuts.md describes it. An encoder or a
 * reader belongs to one thread. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "target/identity.h"
#include "workload/journal_feed.h"

/* How soon a completed write is to be on the journal's storage. */
enum { JOURNAL_PROMISE_MS = 100 };

enum { JOURNAL_MOST_TARGETS = 4096, JOURNAL_FRAME_BYTES = 64 * 1024 };

/* What a RECORD_TARGET says. */
struct journal_target {
    uint64_t key;
    uint64_t size_bytes;
    bool is_device;
    struct lasting_name identity;
    char path[PATH_MAX]; /* absolute */
};

struct journal_head {
    char magic[24];
    uint64_t id;         /* random; it keeps frames of an earlier journal from passing as its own */
    uint64_t started_ns; /* since 1970; the records' times count from it */
    uint64_t checksum;
};

struct journal_frame {
    char magic[4];
    uint32_t bytes;        /* of the records that follow */
    uint64_t position;     /* of this frame in the file */
    uint64_t synced_bytes; /* of the file, when this was written */
    uint64_t worst_lag_ms; /* so far, from a completion to the sync of its record */
    uint64_t records_checksum;
    uint64_t checksum; /* of the above */
};

struct journal_head journal_make_head(uint64_t id, uint64_t started_ns);

/* Records are stored as differences from the one before. */
struct journal_cursor {
    uint64_t number; /* of the next record */
    uint64_t at_us, serial;
};

/* All zeros at first, but for the `id` and the frame's `position`. */
struct journal_encoder {
    uint64_t id;
    struct journal_cursor cursor;
    struct journal_frame frame; /* these two are written together */
    unsigned char records[JOURNAL_FRAME_BYTES];
};

bool journal_frame_has_room(const struct journal_encoder *encoder);

/* `target` is for a RECORD_TARGET. */
void journal_encode(struct journal_encoder *encoder, const struct journal_record *record,
                    const struct journal_target *target);

/* Completes the frame, and gives the bytes to write from its start. Then begin the next. */
size_t journal_frame_close(struct journal_encoder *encoder);
void journal_frame_begin_next(struct journal_encoder *encoder);

struct journal_reader {
    FILE *file; /* borrowed */
    struct journal_head head;
    uint64_t end; /* the file's size when it was opened */

    struct journal_cursor cursor;
    uint32_t target_count;
    struct journal_target target; /* of the latest RECORD_TARGET */
    uint64_t worst_lag_ms;

    uint64_t good_bytes; /* up to the end of the frame in hand */
    bool is_malformed;   /* a sound frame held nonsense */
    int errnum;          /* of a read that failed */
    size_t at, bytes;
    unsigned char records[JOURNAL_FRAME_BYTES];
};

/* Fails, with status 3, for what is no journal. One that ends within its head has no records. */
bool journal_reader_open(struct journal_reader *reader, FILE *file, const char *name,
                         struct error *err);

/* False at the end, or where the journal stops being sound. A record that it gives is of a target
 * that has been introduced, and lies on whole sectors below 2^63. */
bool journal_read(struct journal_reader *reader, struct journal_record *record);
void journal_rewind(struct journal_reader *reader);

/* After the last record: whether the journal broke off in a part that is known to have been synced.
 * Otherwise whatever follows is a tail that the cut left unfinished. */
bool journal_is_damaged(struct journal_reader *reader);
