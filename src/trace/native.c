#include "trace/native.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "trace/layout.h"
#include "trace/scan.h"

struct native {
    const uint8_t *at, *end; /* in the block */
    bool block_is_cut;
    bool ran_out; /* the record needs more bytes than the block has */
    bool is_whole;
    struct layout_history history;
    struct {
        char *path;
        uint64_t key;
    } names[LAYOUT_SLOTS + 1];
    char last_path[TRACE_PATH_BYTES];
};

static bool native_recognises(const char *head)
{
    size_t length = strnlen(head, strlen(LAYOUT_MAGIC));

    return length && strncmp(head, LAYOUT_MAGIC, length) == 0;
}

static bool native_open(void *state, struct trace_source *source, const char *head,
                        struct error *err)
{
    struct trace_input *input = &source->input;
    const char *at = head + strnlen(head, strlen(LAYOUT_MAGIC));
    uint64_t version = 0;

    (void)state;
    source->facts.has_times = source->facts.has_durations = source->facts.has_threads = true;
    input->unit = "record";
    if (scan_decimal(&at, &version) && version > LAYOUT_VERSION)
        return error_input(err,
                           "%s is a trace of version %" PRIu64 ", and this diskspd reads version "
                           "%d; use a newer diskspd",
                           input->name, version, LAYOUT_VERSION);
    if (at != input->end && !(version && scan_char(&at, '\n')))
        return error_input(err, "%s: the trace's header is damaged", input->name);
    input->at += at - head;
    return true;
}

static void native_close(void *state)
{
    struct native *native = state;

    for (size_t i = 0; i < COUNT_OF(native->names); i++)
        free(native->names[i].path);
}

/* Leaves the block empty at the end of the trace. */
static bool take_block(struct native *native, struct trace_input *input, struct error *err)
{
    struct layout_block_head head;

    native->at = native->end = NULL;
    if (!trace_input_fill(input, sizeof head, err))
        return false;
    if ((size_t)(input->end - input->at) < sizeof head)
        return true;
    memcpy(&head, input->at, sizeof head);
    input->at += sizeof head;

    size_t bytes = le32toh(head.bytes);

    if (head.head_crc == layout_head_crc(&head) && bytes > 0 && bytes <= LAYOUT_BLOCK_BYTES) {
        if (!trace_input_fill(input, bytes, err))
            return false;
        native->block_is_cut = (size_t)(input->end - input->at) < bytes;
        native->at = (const uint8_t *)input->at;
        input->at = native->block_is_cut ? input->end : input->at + bytes;
        native->end = (const uint8_t *)input->at;
        if (native->block_is_cut || le32toh(head.records_crc) == layout_crc(native->at, bytes))
            return true;
    }
    input->line++;
    return trace_input_error(input, err, "the trace is damaged in the block that starts here");
}

static inline uint64_t take_number(struct native *native)
{
    uint64_t number = 0;

    for (unsigned shift = 0; native->at < native->end && shift < 64; shift += 7) {
        uint8_t byte = *native->at++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    native->ran_out = true;
    return 0;
}

static uint64_t take_difference(struct native *native, uint64_t from)
{
    uint64_t number = take_number(native);

    return from + (number >> 1 ^ -(number & 1));
}

static bool take_name(struct native *native)
{
    uint64_t slot = take_number(native), shared = take_number(native), rest = take_number(native);

    native->ran_out |= rest > (uint64_t)(native->end - native->at);
    if (native->ran_out || slot == 0 || slot > LAYOUT_SLOTS || shared > strlen(native->last_path) ||
        rest >= TRACE_PATH_BYTES - shared || memchr(native->at, '\0', rest))
        return false;
    memcpy(native->last_path + shared, native->at, rest);
    native->last_path[shared + rest] = '\0';
    native->at += rest;
    free(native->names[slot].path);
    native->names[slot].path = text_copy(native->last_path);
    native->names[slot].key = trace_key(native->last_path);
    native->history.files[slot] = (struct layout_file){ 0 };
    return true;
}

static bool take_state(struct native *native, struct trace_facts *facts)
{
    uint64_t span_ns = take_number(native), lost = take_number(native);
    uint64_t caveats = take_number(native);

    if (native->ran_out)
        return false;
    facts->span_ns = max_u64(facts->span_ns, span_ns);
    facts->lost_events = lost;
    facts->caveats |= (uint32_t)caveats;
    return true;
}

static bool name_file(const struct native *native, uint64_t slot, struct trace_file *file)
{
    if (slot == 0)
        return true;
    if (slot > LAYOUT_SLOTS || !native->names[slot].path)
        return false;
    *file = (struct trace_file){ native->names[slot].path, native->names[slot].key };
    return true;
}

static bool take_event(struct native *native, enum trace_op op, struct trace_event *event)
{
    struct layout_history *history = &native->history;
    uint64_t fields = take_number(native);

    event->op = op;
    event->time_ns = take_difference(native, history->time_ns);
    event->duration_ns = take_number(native);

    uint64_t slot = fields & LAYOUT_FILE ? take_number(native) : history->slot;

    if (fields > LAYOUT_ALL_FIELDS || !name_file(native, slot, &event->file) ||
        !name_file(native, fields & LAYOUT_TO ? take_number(native) : 0, &event->to))
        return false;
    event->thread = fields & LAYOUT_THREAD ? (uint32_t)take_difference(native, history->thread)
                                           : history->thread;
    event->flags = fields & LAYOUT_FLAGS ? (uint32_t)take_number(native) & TRACE_ALL_FLAGS
                                         : history->flags[op];
    event->offset = layout_predict_offset(&history->files[slot], op);
    if (fields & LAYOUT_OFFSET)
        event->offset = take_difference(native, event->offset);
    event->length = fields & LAYOUT_LENGTH ? take_number(native) : history->length[op];
    event->file_bytes = fields & LAYOUT_FILE_BYTES
                            ? take_number(native) - 1
                            : layout_predict_file_bytes(&history->files[slot], event);
    layout_remember(history, event, slot);
    return !native->ran_out && trace_range_is_valid(event->offset, event->length);
}

static bool take_record(struct native *native, struct trace_facts *facts, struct trace_event *event)
{
    uint8_t kind = *native->at++;

    switch (kind) {
    case LAYOUT_NAME:
        return take_name(native);
    case LAYOUT_STATE:
        return take_state(native, facts);
    case LAYOUT_END:
        native->is_whole = true;
        return true;
    default:
        return kind < TRACE_OP_COUNT && take_event(native, (enum trace_op)kind, event);
    }
}

/* Two traces in one file would else be taken for the first alone. */
static bool check_end(const struct native *native, struct trace_input *input, struct error *err)
{
    bool has_more = native->at != native->end;

    if (!trace_input_fill(input, 1, err))
        return false;
    return (!has_more && input->at == input->end) ||
           trace_input_error(input, err, "the trace ends here, and other data follows");
}

static bool native_next(void *state, struct trace_source *source, struct trace_event *event,
                        struct error *err)
{
    struct native *native = state;
    struct trace_input *input = &source->input;

    while (!native->is_whole) {
        if (native->at == native->end && !take_block(native, input, err))
            return false;
        if (native->at == native->end)
            break;
        input->line++;
        if (!take_record(native, &source->facts, event)) {
            if (native->ran_out && native->block_is_cut)
                break;
            return trace_input_error(input, err, "the trace is damaged");
        }
        if (event->op != TRACE_OP_COUNT)
            return true;
    }
    event->op = TRACE_OP_COUNT;
    input->cut |= !native->is_whole;
    return !native->is_whole || check_end(native, input, err);
}

const struct trace_parser trace_native_parser = {
    .format = TRACE_NATIVE,
    .state_bytes = sizeof(struct native),
    .recognises = native_recognises,
    .open = native_open,
    .next = native_next,
    .close = native_close,
};
