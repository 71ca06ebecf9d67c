#include "store/wire_fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "outcome/outcome.h"

struct wire_field {
    size_t offset;
    size_t bytes; /* of an integer, enum or bool */
    bool is_double;
};

struct wire_table {
    const struct wire_field *fields;
    size_t count;
};

#define FIELD(type, member)                                                                        \
    {                                                                                              \
        offsetof(struct type, member), sizeof(((struct type *)0)->member),                         \
            _Generic(((struct type *)0)->member, double                                            \
                     : true, default                                                               \
                     : false)                                                                      \
    }

static const struct wire_field outcome_fields[] = {
    FIELD(outcome, end),          FIELD(outcome, error.status),
    FIELD(outcome, window_ns),    FIELD(outcome, start_wall_ns),
    FIELD(outcome, submit_batch), FIELD(outcome, registered_buffers),
    FIELD(outcome, steady),       FIELD(outcome, steady_rounds),
};

static const struct wire_field target_fields[] = {
    FIELD(outcome_target, size_bytes),
    FIELD(outcome_target, range_bytes),
    FIELD(outcome_target, open_loop),
    FIELD(outcome_target, depth),
    FIELD(outcome_target, depth_asked),
    FIELD(outcome_target, iops_asked),
    FIELD(outcome_target, due),
    FIELD(outcome_target, backlog),
    FIELD(outcome_target, queued_earlier),
    FIELD(outcome_target, short_transfers),
    FIELD(outcome_target, verified_bytes),
    FIELD(outcome_target, unstamped_sectors),
    FIELD(outcome_target, preparation_ns),
    FIELD(outcome_target, first_late_ns),
    FIELD(outcome_target, active_ns),
    FIELD(outcome_target, burst_period_ns),
    FIELD(outcome_target, unwritten_share),
};

static const struct wire_field range_fields[] = {
    FIELD(outcome_range, share),
    FIELD(outcome_range, start),
    FIELD(outcome_range, length),
};

static const struct wire_field thread_fields[] = {
    FIELD(outcome_thread, rank),
    FIELD(outcome_thread, folded),
    FIELD(outcome_thread, cpu),
    FIELD(outcome_thread, busy_share),
    FIELD(outcome_thread, waits.completion_waits),
    FIELD(outcome_thread, waits.throttle_waits),
    FIELD(outcome_thread, waits.throttle_sleeps),
    FIELD(outcome_thread, waits.lookasides),
    FIELD(outcome_thread, waits.submissions),
    FIELD(outcome_thread, waits.lookaside_completions[0]),
    FIELD(outcome_thread, waits.lookaside_completions[1]),
    FIELD(outcome_thread, waits.lookaside_completions[2]),
    FIELD(outcome_thread, waits.lookaside_completions[3]),
    FIELD(outcome_thread, waits.lookaside_completions[4]),
    FIELD(outcome_thread, waits.lookaside_completions[5]),
    FIELD(outcome_thread, waits.lookaside_completions[6]),
    FIELD(outcome_thread, waits.lookaside_completions[7]),
};

static const struct wire_field row_fields[] = {
    FIELD(outcome_row, target),
    FIELD(outcome_row, size_bytes),
};

static const struct wire_field op_fields[] = {
    FIELD(op_stats, traits),
    FIELD(op_stats, errors),
};

static const struct wire_field tally_fields[] = {
    FIELD(tally, count),  FIELD(tally, bytes),  FIELD(tally, min_ns),
    FIELD(tally, max_ns), FIELD(tally, sum_ns), FIELD(tally, sum_squares),
};

static const struct wire_field series_fields[] = {
    FIELD(series, width_ns),
};

const struct wire_table wire_outcome = { outcome_fields, COUNT_OF(outcome_fields) };
const struct wire_table wire_target = { target_fields, COUNT_OF(target_fields) };
const struct wire_table wire_op = { op_fields, COUNT_OF(op_fields) };
const struct wire_table wire_range = { range_fields, COUNT_OF(range_fields) };
const struct wire_table wire_thread = { thread_fields, COUNT_OF(thread_fields) };
const struct wire_table wire_row = { row_fields, COUNT_OF(row_fields) };
const struct wire_table wire_tally = { tally_fields, COUNT_OF(tally_fields) };
const struct wire_table wire_series = { series_fields, COUNT_OF(series_fields) };

union member {
    uint8_t u8;
    uint32_t u32;
    uint64_t u64;
    double real;
};

void wire_put(struct xml_writer *writer, const struct wire_table *table, const void *object)
{
    for (const struct wire_field *field = table->fields; field < table->fields + table->count;
         field++) {
        union member member = { .u64 = 0 };

        memcpy(&member, (const char *)object + field->offset, field->bytes);
        if (field->is_double)
            xml_text(writer, "%.17g ", member.real);
        else
            xml_text(writer, "%" PRIu64 " ",
                     field->bytes == 1   ? member.u8
                     : field->bytes == 4 ? member.u32
                                         : member.u64);
    }
}

static union member read_member(const struct wire_field *field, const char *text, char **end)
{
    if (field->is_double)
        return (union member){ .real = strtod(text, end) };

    uint64_t number = strtoull(text, end, 10);
    if (field->bytes == 1)
        return (union member){ .u8 = number != 0 };
    if (field->bytes == 4)
        return (union member){ .u32 = (uint32_t)number };
    return (union member){ .u64 = number };
}

bool wire_get(const char **text, const struct wire_table *table, void *object)
{
    for (const struct wire_field *field = table->fields; field < table->fields + table->count;
         field++) {
        char *end = NULL;
        union member member = read_member(field, *text, &end);

        if (end == *text)
            return false;
        memcpy((char *)object + field->offset, &member, field->bytes);
        *text = end;
    }
    return true;
}
