#include "trace/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "trace/layout.h"

enum {
    WAYS = 4,
    /* Two names and an event. */
    MOST_BYTES_AT_ONCE = 2 * TRACE_PATH_BYTES + 256,
};

struct known_name {
    uint64_t key;
    uint64_t used; /* `uses` at the time */
    uint64_t slot; /* 0 until the entry is first needed, so that few files get small numbers */
};

struct trace_writer {
    int fd;
    char *name;
    int errnum; /* a block after one that was half written could never be read */
    uint8_t *at;
    uint8_t block[sizeof(struct layout_block_head) + LAYOUT_BLOCK_BYTES];
    struct layout_history history;
    struct known_name names[LAYOUT_SLOTS / WAYS][WAYS];
    uint64_t uses, slots;
    char last_path[TRACE_PATH_BYTES];
};

static bool write_out(struct trace_writer *writer, const void *bytes, size_t count,
                      struct error *err)
{
    for (size_t done = 0; done < count && !writer->errnum;) {
        ssize_t written = write(writer->fd, (const char *)bytes + done, count - done);

        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            writer->errnum = written ? errno : ENOSPC;
    }
    return !writer->errnum || error_system(err, writer->errnum, "cannot write %s", writer->name);
}

static uint8_t *records_of(struct trace_writer *writer)
{
    return writer->block + sizeof(struct layout_block_head);
}

struct trace_writer *trace_writer_open(int fd, const char *name, struct error *err)
{
    struct trace_writer *writer = memory_zeroed(1, sizeof *writer);
    char header[32];

    writer->fd = fd;
    writer->name = text_copy(name);
    writer->at = records_of(writer);
    snprintf(header, sizeof header, LAYOUT_MAGIC "%d\n", LAYOUT_VERSION);
    if (write_out(writer, header, strlen(header), err))
        return writer;
    trace_writer_free(writer);
    return NULL;
}

void trace_writer_free(struct trace_writer *writer)
{
    if (writer)
        free(writer->name);
    free(writer);
}

bool trace_writer_flush(struct trace_writer *writer, struct error *err)
{
    size_t bytes = (size_t)(writer->at - records_of(writer));
    struct layout_block_head head = layout_make_head(records_of(writer), bytes);

    memcpy(writer->block, &head, sizeof head);
    writer->at = records_of(writer);
    return write_out(writer, writer->block, bytes ? sizeof head + bytes : 0, err);
}

static bool make_room(struct trace_writer *writer, struct error *err)
{
    return writer->at - records_of(writer) <= LAYOUT_BLOCK_BYTES - MOST_BYTES_AT_ONCE ||
           trace_writer_flush(writer, err);
}

static void put_number(struct trace_writer *writer, uint64_t number)
{
    uint8_t *at = writer->at;

    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    writer->at = at;
}

/* The sign goes into the lowest bit. */
static void put_difference(struct trace_writer *writer, uint64_t value, uint64_t from)
{
    uint64_t difference = value - from;

    put_number(writer, difference << 1 ^ -(difference >> 63));
}

static void put_name(struct trace_writer *writer, uint64_t slot, const char *path)
{
    size_t length = strnlen(path, TRACE_PATH_BYTES - 1), shared = 0;

    while (shared < length && path[shared] == writer->last_path[shared])
        shared++;
    *writer->at++ = LAYOUT_NAME;
    put_number(writer, slot);
    put_number(writer, shared);
    put_number(writer, length - shared);
    writer->at = mempcpy(writer->at, path + shared, length - shared);
    memcpy(writer->last_path, path, length);
    writer->last_path[length] = '\0';
    writer->history.files[slot] = (struct layout_file){ 0 };
}

/* A new name takes the place of the least recently used among a few, so never that of the same
 * event's other file. */
static uint64_t slot_of(struct trace_writer *writer, const struct trace_file *file)
{
    if (!file->path || !*file->path)
        return 0;

    struct known_name *set = writer->names[file->key % COUNT_OF(writer->names)], *oldest = set;

    for (struct known_name *name = set; name < set + WAYS; name++) {
        if (name->slot && name->key == file->key) {
            name->used = ++writer->uses;
            return name->slot;
        }
        if (name->used < oldest->used)
            oldest = name;
    }
    *oldest = (struct known_name){ file->key, ++writer->uses,
                                   oldest->slot ? oldest->slot : ++writer->slots };
    put_name(writer, oldest->slot, file->path);
    return oldest->slot;
}

static void put_event(struct trace_writer *writer, const struct trace_event *event)
{
    struct layout_history *history = &writer->history;
    uint64_t slot = slot_of(writer, &event->file), to = slot_of(writer, &event->to);
    uint64_t offset = layout_predict_offset(&history->files[slot], event->op);
    uint64_t file_bytes = layout_predict_file_bytes(&history->files[slot], event);
    unsigned fields = (slot != history->slot ? LAYOUT_FILE : 0) | (to ? LAYOUT_TO : 0) |
                      (event->thread != history->thread ? LAYOUT_THREAD : 0) |
                      (event->flags != history->flags[event->op] ? LAYOUT_FLAGS : 0) |
                      (event->offset != offset ? LAYOUT_OFFSET : 0) |
                      (event->length != history->length[event->op] ? LAYOUT_LENGTH : 0) |
                      (event->file_bytes != file_bytes ? LAYOUT_FILE_BYTES : 0);

    *writer->at++ = (uint8_t)event->op;
    *writer->at++ = (uint8_t)fields;
    put_difference(writer, event->time_ns, history->time_ns);
    put_number(writer, event->duration_ns);
    if (fields & LAYOUT_FILE)
        put_number(writer, slot);
    if (fields & LAYOUT_TO)
        put_number(writer, to);
    if (fields & LAYOUT_THREAD)
        put_difference(writer, event->thread, history->thread);
    if (fields & LAYOUT_FLAGS)
        put_number(writer, event->flags);
    if (fields & LAYOUT_OFFSET)
        put_difference(writer, event->offset, offset);
    if (fields & LAYOUT_LENGTH)
        put_number(writer, event->length);
    if (fields & LAYOUT_FILE_BYTES)
        put_number(writer, event->file_bytes + 1);
    layout_remember(history, event, slot);
}

bool trace_write(struct trace_writer *writer, const struct trace_event *event, struct error *err)
{
    struct trace_event possible = *event;

    /* A program may pass any numbers to a call, and that must not spoil its trace. */
    possible.length = min_u64(event->length, INT64_MAX);
    if (event->offset > INT64_MAX - possible.length) {
        possible.offset = 0;
        possible.flags |= TRACE_NO_OFFSET;
    }
    if (!make_room(writer, err))
        return false;
    put_event(writer, &possible);
    return true;
}

bool trace_write_state(struct trace_writer *writer, uint64_t span_ns, uint64_t lost_events,
                       uint32_t caveats, struct error *err)
{
    if (!make_room(writer, err))
        return false;
    *writer->at++ = LAYOUT_STATE;
    put_number(writer, span_ns);
    put_number(writer, lost_events);
    put_number(writer, caveats);
    return true;
}

bool trace_writer_finish(struct trace_writer *writer, struct error *err)
{
    if (!make_room(writer, err))
        return false;
    *writer->at++ = LAYOUT_END;
    return trace_writer_flush(writer, err);
}
