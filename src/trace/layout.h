/* The layout of our own trace format, which its writer and its reader share. docs/traces.md
 * describes it. */
#pragma once
#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <zlib.h>

#include "base/arith.h"
#include "trace/event.h"

#define LAYOUT_MAGIC "diskspd trace " /* the version and a newline follow */

enum {
    LAYOUT_VERSION = 1,
    LAYOUT_BLOCK_BYTES = 1 << 16, /* the most in a block, after its head */
    LAYOUT_SLOTS = 4096,          /* for names, from 1; slot 0 is "" */
};

/* Little-endian. The head has a checksum of its own, so that a damaged size is not taken for a
 * cut. */
struct layout_block_head {
    uint32_t bytes;
    uint32_t records_crc;
    uint32_t head_crc; /* of the two above */
};

/* The first byte of a record is one of these, or an event's `enum trace_op`. */
enum layout_record { LAYOUT_NAME = 0x80, LAYOUT_STATE, LAYOUT_END };

/* An event's second byte tells which fields are not as predicted, and so follow, in this order. */
enum layout_field {
    LAYOUT_FILE = 1 << 0,
    LAYOUT_TO = 1 << 1,
    LAYOUT_THREAD = 1 << 2,
    LAYOUT_FLAGS = 1 << 3,
    LAYOUT_OFFSET = 1 << 4,
    LAYOUT_LENGTH = 1 << 5,
    LAYOUT_FILE_BYTES = 1 << 6,
    LAYOUT_ALL_FIELDS = (1 << 7) - 1
};

/* What both sides remember of earlier events, to predict the next. */
struct layout_history {
    uint64_t time_ns;
    uint64_t slot;
    uint32_t thread;
    uint32_t flags[TRACE_OP_COUNT];
    uint64_t length[TRACE_OP_COUNT];
    struct layout_file {
        uint64_t position;
        uint64_t bytes_plus_1; /* so that 0 is TRACE_UNKNOWN */
    } files[LAYOUT_SLOTS + 1];
};

static inline uint64_t layout_predict_offset(const struct layout_file *file, enum trace_op op)
{
    return op == TRACE_READ || op == TRACE_WRITE ? file->position : 0;
}

static inline uint64_t layout_predict_file_bytes(const struct layout_file *file,
                                                 const struct trace_event *event)
{
    uint64_t bytes = file->bytes_plus_1 - 1;

    return event->op == TRACE_WRITE ? max_u64(bytes, event->offset + event->length) : bytes;
}

static inline void layout_remember(struct layout_history *history, const struct trace_event *event,
                                   uint64_t slot)
{
    history->time_ns = event->time_ns;
    history->slot = slot;
    history->thread = event->thread;
    history->flags[event->op] = event->flags;
    history->length[event->op] = event->length;
    history->files[slot].bytes_plus_1 = event->file_bytes + 1;
    if (event->op == TRACE_READ || event->op == TRACE_WRITE)
        history->files[slot].position = event->offset + event->length;
}

static inline uint32_t layout_crc(const void *bytes, size_t count)
{
    return (uint32_t)crc32_z(0, bytes, count);
}

static inline uint32_t layout_head_crc(const struct layout_block_head *head)
{
    return htole32(layout_crc(head, offsetof(struct layout_block_head, head_crc)));
}

static inline struct layout_block_head layout_make_head(const void *records, size_t bytes)
{
    struct layout_block_head head = { htole32((uint32_t)bytes), htole32(layout_crc(records, bytes)),
                                      0 };

    head.head_crc = layout_head_crc(&head);
    return head;
}
