#include "journal/format.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/noise.h"

#define FAMILY "diskspd journal "
#define HEAD_MAGIC FAMILY "1\n"
#define FRAME_MAGIC "\xd5JF\xa7"

enum {
    SECTOR = NOISE_SECTOR_BYTES,
    KIND_BITS = 3,
    MOST_RECORD_BYTES = sizeof(struct journal_target) + 128,
};

_Static_assert(offsetof(struct journal_encoder, records) ==
                   offsetof(struct journal_encoder, frame) + sizeof(struct journal_frame),
               "a frame and its records are written in one piece");

struct journal_head journal_make_head(uint64_t id, uint64_t started_ns)
{
    struct journal_head head = { HEAD_MAGIC, id, started_ns, 0 };

    head.checksum = XXH3_64bits(&head, offsetof(struct journal_head, checksum));
    return head;
}

static uint64_t frame_checksum(const struct journal_frame *frame, uint64_t id)
{
    return XXH3_64bits_withSeed(frame, offsetof(struct journal_frame, checksum), id);
}

/* ---- Writing ---- */

/* Seven bits to a byte, the lowest first. */
static void put_number(struct journal_encoder *encoder, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        encoder->records[encoder->frame.bytes++] = (unsigned char)(number | 0x80);
    encoder->records[encoder->frame.bytes++] = (unsigned char)number;
}

/* With the sign in the lowest bit, since threads overtake each other. */
static void put_change(struct journal_encoder *encoder, uint64_t *last, uint64_t now)
{
    put_number(encoder, now >= *last ? (now - *last) << 1 : (*last - now) << 1 | 1);
    *last = now;
}

static void put_text(struct journal_encoder *encoder, const char *text)
{
    size_t bytes = strlen(text) + 1;

    memcpy(encoder->records + encoder->frame.bytes, text, bytes);
    encoder->frame.bytes += (uint32_t)bytes;
}

bool journal_frame_has_room(const struct journal_encoder *encoder)
{
    return encoder->frame.bytes + MOST_RECORD_BYTES <= JOURNAL_FRAME_BYTES;
}

void journal_encode(struct journal_encoder *encoder, const struct journal_record *record,
                    const struct journal_target *target)
{
    struct journal_cursor *cursor = &encoder->cursor;

    put_number(encoder, record->kind | (unsigned)record->flags << KIND_BITS);
    put_number(encoder, record->target);
    put_number(encoder, cursor->number++ - record->after);
    put_change(encoder, &cursor->at_us, record->at_ns / NS_PER_US);
    if (record->kind == RECORD_WRITE || record->kind == RECORD_FAILURE)
        put_number(encoder, record->bytes / SECTOR);
    if (record->bytes > 0) {
        put_number(encoder, record->offset / SECTOR);
        put_change(encoder, &cursor->serial, record->serial);
    }
    if (record->kind != RECORD_TARGET)
        return;
    put_number(encoder, target->key);
    put_number(encoder, target->size_bytes);
    put_number(encoder, target->is_device);
    put_text(encoder, target->identity.text);
    put_text(encoder, target->path);
}

size_t journal_frame_close(struct journal_encoder *encoder)
{
    struct journal_frame *frame = &encoder->frame;

    memcpy(frame->magic, FRAME_MAGIC, sizeof frame->magic);
    frame->records_checksum = XXH3_64bits(encoder->records, frame->bytes);
    frame->checksum = frame_checksum(frame, encoder->id);
    return sizeof *frame + frame->bytes;
}

void journal_frame_begin_next(struct journal_encoder *encoder)
{
    encoder->frame.position += sizeof encoder->frame + encoder->frame.bytes;
    encoder->frame.bytes = 0;
}

/* ---- Reading ---- */

static size_t read_at(struct journal_reader *reader, uint64_t position, void *data, size_t bytes)
{
    size_t got = 0;

    bytes = min_u64(bytes, reader->end - min_u64(position, reader->end));
    if (bytes > 0 && fseeko(reader->file, (off_t)position, SEEK_SET) == 0)
        got = fread(data, 1, bytes, reader->file);
    if (ferror(reader->file) && !reader->errnum)
        reader->errnum = errno;
    return got;
}

static bool has_head(const struct journal_reader *reader)
{
    struct journal_head sound = journal_make_head(reader->head.id, reader->head.started_ns);

    return memcmp(&reader->head, &sound, sizeof sound) == 0;
}

bool journal_reader_open(struct journal_reader *reader, FILE *file, const char *name,
                         struct error *err)
{
    const char *magic = reader->head.magic;
    off_t end = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;

    *reader = (struct journal_reader){ .file = file, .end = (uint64_t)end };
    if (end < 0)
        return error_input(err, "cannot read %s: %s", name, strerror(errno));
    read_at(reader, 0, &reader->head, sizeof reader->head);
    if (reader->errnum)
        return error_input(err, "cannot read %s: %s", name, strerror(reader->errnum));
    journal_rewind(reader);

    size_t length = strnlen(magic, strlen(HEAD_MAGIC));
    static const struct journal_head blank;

    /* It may have been cut short anywhere, and may go on with zeros. */
    if (length > 0 ? memcmp(magic, HEAD_MAGIC, length) == 0
                   : memcmp(&reader->head, &blank, sizeof blank) == 0)
        return true;
    if (memcmp(magic, FAMILY, strlen(FAMILY)) == 0)
        return error_input(err, "%s is a journal in a format that this version cannot read", name);
    return error_input(err, "%s is not a journal that --journal wrote", name);
}

void journal_rewind(struct journal_reader *reader)
{
    reader->cursor = (struct journal_cursor){ 0 };
    reader->target_count = 0;
    reader->good_bytes = has_head(reader) ? sizeof reader->head : 0;
    reader->is_malformed = false;
    reader->at = reader->bytes = 0;
}

static bool is_sound(const struct journal_reader *reader, const struct journal_frame *frame)
{
    return frame->checksum == frame_checksum(frame, reader->head.id) && frame->bytes > 0 &&
           frame->bytes <= JOURNAL_FRAME_BYTES;
}

static bool read_frame(struct journal_reader *reader)
{
    uint64_t position = reader->good_bytes;
    struct journal_frame frame;

    if (position == 0 || read_at(reader, position, &frame, sizeof frame) != sizeof frame ||
        !is_sound(reader, &frame) || frame.position != position ||
        read_at(reader, position + sizeof frame, reader->records, frame.bytes) != frame.bytes ||
        XXH3_64bits(reader->records, frame.bytes) != frame.records_checksum)
        return false;
    reader->good_bytes += sizeof frame + frame.bytes;
    reader->worst_lag_ms = frame.worst_lag_ms;
    reader->at = 0;
    reader->bytes = frame.bytes;
    return true;
}

static uint64_t get_number(struct journal_reader *reader, uint64_t most)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64 && reader->at < reader->bytes; shift += 7) {
        unsigned char byte = reader->records[reader->at++];

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80 && number <= most)
            return number;
        if (byte < 0x80)
            break;
    }
    reader->is_malformed = true;
    return 0;
}

static uint64_t get_change(struct journal_reader *reader, uint64_t *last)
{
    uint64_t change = get_number(reader, UINT64_MAX);

    return *last = change & 1 ? *last - (change >> 1) : *last + (change >> 1);
}

static void get_text(struct journal_reader *reader, char *text, size_t room)
{
    const unsigned char *start = reader->records + reader->at;
    const unsigned char *end = memchr(start, '\0', min_u64(room, reader->bytes - reader->at));

    reader->is_malformed |= !end;
    if (!end)
        return;
    memcpy(text, start, (size_t)(end - start) + 1);
    reader->at += (size_t)(end - start) + 1;
}

static void get_target(struct journal_reader *reader, const struct journal_record *record)
{
    struct journal_target *target = &reader->target;

    target->key = get_number(reader, UINT64_MAX);
    target->size_bytes = get_number(reader, INT64_MAX);
    target->is_device = get_number(reader, 1);
    get_text(reader, target->identity.text, sizeof target->identity.text);
    get_text(reader, target->path, sizeof target->path);
    reader->is_malformed |= record->target != reader->target_count++;
}

bool journal_read(struct journal_reader *reader, struct journal_record *record)
{
    struct journal_cursor *cursor = &reader->cursor;

    if (reader->is_malformed || (reader->at == reader->bytes && !read_frame(reader)))
        return false;

    uint64_t tag = get_number(reader, (WRITE_FLAGS + 1U) << KIND_BITS);

    *record = (struct journal_record){ .kind = tag & ((1 << KIND_BITS) - 1),
                                       .flags = (uint8_t)(tag >> KIND_BITS) };
    record->target = (uint16_t)get_number(reader, JOURNAL_MOST_TARGETS - 1);
    record->after = cursor->number - get_number(reader, cursor->number);
    record->at_ns = get_change(reader, &cursor->at_us) * NS_PER_US;
    if (record->kind == RECORD_WRITE || record->kind == RECORD_FAILURE)
        record->bytes = (uint32_t)get_number(reader, INT32_MAX / SECTOR) * SECTOR;
    if (record->bytes > 0) {
        record->offset = get_number(reader, (INT64_MAX - INT32_MAX) / SECTOR) * SECTOR;
        record->serial = get_change(reader, &cursor->serial);
    }
    if (record->kind == RECORD_TARGET)
        get_target(reader, record);
    reader->is_malformed |= record->kind >= RECORD_KINDS ||
                            (record->kind == RECORD_WRITE && record->bytes == 0) ||
                            (record->kind != RECORD_END && record->target >= reader->target_count);
    cursor->number += !reader->is_malformed;
    return !reader->is_malformed;
}

/* Frames that were written together may reach the storage in any order, so a sound one beyond the
 * break proves nothing unless it was written after the break had been synced. */
bool journal_is_damaged(struct journal_reader *reader)
{
    const size_t step = sizeof reader->records - sizeof(struct journal_frame);
    const unsigned char *window = reader->records;
    bool knows_id = has_head(reader);
    struct journal_frame frame;

    for (uint64_t from = reader->good_bytes; from < reader->end && !reader->errnum; from += step) {
        size_t got = read_at(reader, from, reader->records, sizeof reader->records);

        for (size_t at = 0; at + sizeof frame <= got; at++) {
            if (memcmp(window + at, FRAME_MAGIC, sizeof frame.magic) != 0)
                continue;
            memcpy(&frame, window + at, sizeof frame);
            if (knows_id ? is_sound(reader, &frame) && frame.synced_bytes > reader->good_bytes
                         : frame.position == from + at)
                return true;
        }
    }
    return reader->is_malformed;
}
