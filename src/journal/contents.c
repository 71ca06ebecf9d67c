#include "journal/contents.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"
#include "base/units.h"

/* After a failure the storage may have lost its cache, and a new flush says nothing of what was in
 * it. The kernel tells only one caller that cached pages were not written, so for those, no flush
 * counts that ran beside the request that failed. */
static void take_flush(struct journaled_target *target, const struct journal_record *record,
                       uint64_t number)
{
    if (record->after <= target->first_failure)
        target->flushed[false] = max_u64(target->flushed[false], record->after);
    if (number < target->first_doubt)
        target->flushed[true] = max_u64(target->flushed[true], record->after);
}

static void take_write(struct journaled_target *target, const struct journal_record *record)
{
    uint64_t bits = target->unit_bytes | record->offset | record->bytes;
    /* Each write is as likely as any other to be among the samples. */
    uint64_t sample = target->writes < JOURNAL_SAMPLES
                          ? target->writes
                          : rng_mix(target->writes) % (target->writes + 1);

    target->unit_bytes = bits & -bits;
    target->end_offset = max_u64(target->end_offset, record->offset + record->bytes);
    if (sample < JOURNAL_SAMPLES)
        target->samples[sample] = record->offset;
    target->writes++;
}

static void take_record(struct journal_contents *contents, const struct journal_reader *reader,
                        const struct journal_record *record, uint64_t number)
{
    contents->has_end = record->kind == RECORD_END;
    if (contents->has_end)
        return;
    if (record->kind == RECORD_TARGET)
        *ARRAY_APPEND(contents->targets, contents->target_count) =
            (struct journaled_target){ reader->target, MIB, .first_failure = UINT64_MAX,
                                       .first_doubt = UINT64_MAX };

    struct journaled_target *target = &contents->targets[record->target];

    if (record->bytes > 0)
        take_write(target, record);
    if (record->kind == RECORD_FLUSH)
        take_flush(target, record, number);
    contents->writes += record->kind == RECORD_WRITE;
    if (record->kind != RECORD_FAILURE) {
        contents->last_ns = max_u64(contents->last_ns, record->at_ns);
        return;
    }
    target->first_failure = min_u64(target->first_failure, number);
    target->first_doubt = min_u64(target->first_doubt, record->after);
}

void journal_contents_read(struct journal_contents *contents, struct journal_reader *reader)
{
    struct journal_record record;
    bool has_failure = false;

    *contents = (struct journal_contents){ 0 };
    while (journal_read(reader, &record)) {
        take_record(contents, reader, &record, contents->record_count++);
        has_failure |= record.kind == RECORD_FAILURE;
    }
    if (!has_failure)
        return;
    /* A failure casts doubt on flushes that were recorded before it. */
    for (size_t i = 0; i < contents->target_count; i++)
        contents->targets[i].flushed[true] = 0;
    journal_rewind(reader);
    for (uint64_t number; journal_contents_next(contents, reader, &record, &number);)
        if (record.kind == RECORD_FLUSH)
            take_flush(&contents->targets[record.target], &record, number);
    (void)journal_read(reader, &record); /* to stand where the first pass ended */
}

void journal_contents_free(struct journal_contents *contents)
{
    free(contents->targets);
}

bool journal_contents_next(const struct journal_contents *contents, struct journal_reader *reader,
                           struct journal_record *record, uint64_t *number)
{
    *number = reader->cursor.number;
    return *number < contents->record_count && journal_read(reader, record) &&
           reader->target_count <= contents->target_count;
}

bool journal_is_durable(const struct journaled_target *target, const struct journal_record *record,
                        uint64_t number)
{
    return record->kind == RECORD_WRITE &&
           (record->flags & WRITE_THROUGH ||
            number < target->flushed[(record->flags & WRITE_CACHED) != 0]);
}
