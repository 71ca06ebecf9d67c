#include "store/codec.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/memory.h"
#include "profile/profile.h"

/* A few bytes of text can ask for a histogram of 41 KiB, so what a run may hold is bounded. */
enum { MOST_OPERATIONS = 256, MOST_HISTOGRAMS = 32 * LIMIT_TARGETS };

/* A series may be widened, and that must not overflow. */
#define LONGEST_SERIES_NS (UINT64_C(1) << 62)

/* Of tally_members. The others would double the size of a series, and nothing is made from them. */
enum { STORED_SERIES_MEMBERS = 4 };

static const char *const timing_names[TIMING_COUNT] = {
    [TIMING_SERVICE] = "Service",
    [TIMING_RESPONSE] = "Response",
    [TIMING_LATE_SERVICE] = "LateService",
    [TIMING_LATE_RESPONSE] = "LateResponse",
};

static const struct op_desc trait_names[] = {
    { "primary", OPS_PRIMARY }, { "request", OPS_REQUEST },   { "reading", OPS_READING },
    { "writing", OPS_WRITING }, { "trimming", OPS_TRIMMING }, { "flushing", OPS_FLUSHING },
    { "durable", OPS_DURABLE }, { "metadata", OPS_METADATA }, { "scenario", OPS_SCENARIO },
    { "copying", OPS_COPYING },
};

/* Writing */

struct number_text {
    char text[32];
};

/* Reads back as the same double, and is short where that is enough. */
static struct number_text format_double(double value)
{
    struct number_text number = { "0" };

    for (int digits = 15; isfinite(value) && digits <= 17 && strtod(number.text, NULL) != value;
         digits++)
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
    return number;
}

/* Of any member but a text. False is "0". */
static struct number_text format_member(const struct member *member, const void *object)
{
    const void *value = (const char *)object + member->offset;
    struct number_text number = { "0" };

    if (member->type == MEMBER_DOUBLE)
        return format_double(*(const double *)value);
    if (member->type == MEMBER_U64)
        snprintf(number.text, sizeof number.text, "%" PRIu64, *(const uint64_t *)value);
    else if (member->type == MEMBER_U32)
        snprintf(number.text, sizeof number.text, "%" PRIu32, *(const uint32_t *)value);
    else if (member->type == MEMBER_INT)
        snprintf(number.text, sizeof number.text, "%d", *(const int *)value);
    else if (*(const bool *)value)
        return (struct number_text){ "true" };
    return number;
}

/* Opens an element with an attribute for each member that is not zero or NULL. */
static void open_with_members(struct xml_writer *writer, const char *name,
                              const struct member *table, const void *object)
{
    xml_open(writer, name);
    for (const struct member *member = table; member->name; member++) {
        if (member->type == MEMBER_TEXT) {
            xml_attribute_if(writer, member->name,
                             *(char *const *)(const void *)((const char *)object + member->offset));
            continue;
        }

        struct number_text number = format_member(member, object);

        if (strcmp(number.text, "0") != 0)
            xml_attribute(writer, member->name, "%s", number.text);
    }
}

/* The counts of the bins in order, where -N stands for N empty bins. */
static void write_bins(struct xml_writer *writer, const struct latencies *latencies)
{
    const struct tally *tally = &latencies->tally;
    struct strbuf list;
    uint64_t samples = 0;
    size_t next = 0;

    strbuf_open(&list);
    for (size_t bin = histogram_bin(tally->min_ns); bin <= histogram_bin(tally->max_ns); bin++) {
        uint64_t count = latencies->histogram->counts[bin];

        if (count == 0)
            continue;
        if (bin > next)
            fprintf(list.stream, " -%zu", bin - next);
        fprintf(list.stream, " %" PRIu64, count);
        samples += count;
        next = bin + 1;
    }
    if (samples != tally->count)
        xml_attribute(writer, "Samples", "%" PRIu64, samples);
    xml_attribute_list(writer, "Bins", &list);
}

/* A list for each member of the tallies, with a value for each interval. */
static void write_series(struct xml_writer *writer, const struct series *series,
                         enum codec_detail detail)
{
    xml_open(writer, "Intervals");
    xml_attribute(writer, "WidthNs", "%" PRIu64, series->width_ns);
    for (size_t i = 0; series->length > 0 && tally_members[i].name &&
                       (detail == CODEC_WHOLE || i < STORED_SERIES_MEMBERS);
         i++) {
        struct strbuf list;

        strbuf_open(&list);
        for (size_t bucket = 0; bucket < series->length; bucket++)
            fprintf(list.stream, " %s",
                    format_member(&tally_members[i], &series->buckets[bucket]).text);
        xml_attribute_list(writer, tally_members[i].name, &list);
    }
    xml_close(writer);
}

static void write_operation(struct xml_writer *writer, const struct op_stats *op,
                            enum codec_detail detail)
{
    struct strbuf traits;

    xml_open(writer, "Operation");
    xml_attribute(writer, "Name", "%s", op->name);
    strbuf_open(&traits);
    for (size_t i = 0; i < COUNT_OF(trait_names); i++)
        if (op->traits & trait_names[i].traits)
            fprintf(traits.stream, " %s", trait_names[i].name);
    xml_attribute_list(writer, "Traits", &traits);
    if (op->errors > 0)
        xml_attribute(writer, "Errors", "%" PRIu64, op->errors);
    for (size_t timing = 0; timing < TIMING_COUNT; timing++) {
        if (op->by[timing].tally.count == 0)
            continue;
        open_with_members(writer, timing_names[timing], tally_members, &op->by[timing].tally);
        if (op->by[timing].histogram)
            write_bins(writer, &op->by[timing]);
        xml_close(writer);
    }
    if (op->series.width_ns > 0)
        write_series(writer, &op->series, detail);
    xml_close(writer);
}

static void write_outages(struct xml_writer *writer, const struct outages *outages)
{
    open_with_members(writer, "Downtimes", outages_members, outages);
    for (uint32_t i = 0; i < outages->count; i++) {
        open_with_members(writer, "Downtime", outage_members, &outages->items[i]);
        xml_close(writer);
    }
    xml_close(writer);
}

static void write_target(struct xml_writer *writer, const struct outcome_target *target,
                         enum codec_detail detail)
{
    open_with_members(writer, "Measured", target_members, target);
    for (size_t i = 0; i < target->range_count; i++) {
        open_with_members(writer, "Extent", range_members, &target->ranges[i]);
        xml_close(writer);
    }
    for (size_t i = 0; i < target->stats.count; i++)
        write_operation(writer, &target->stats.ops[i], detail);
    if (target->outages)
        write_outages(writer, target->outages);
    xml_close(writer);
}

static void write_thread(struct xml_writer *writer, const struct outcome_thread *thread)
{
    open_with_members(writer, "Worker", thread_members, thread);
    for (size_t i = 0; i < thread->row_count; i++) {
        const struct outcome_row *row = &thread->rows[i];

        open_with_members(writer, "Row", row_members, row);
        for (size_t op = 0; op < row->stats.count; op++)
            write_operation(writer, &row->stats.ops[op], CODEC_WHOLE);
        xml_close(writer);
    }
    xml_close(writer);
}

void codec_write(struct xml_writer *writer, const struct outcome *outcome, enum codec_detail detail)
{
    open_with_members(writer, "Outcome", run_members, outcome);
    for (size_t i = 0; i < outcome->target_count; i++)
        write_target(writer, &outcome->targets[i], detail);
    for (size_t i = 0; detail == CODEC_WHOLE && i < outcome->thread_count; i++)
        write_thread(writer, &outcome->threads[i]);
    xml_close(writer);
}

/* Reading. Each of the scan functions takes one item of a list, and moves *text to the next. */

static bool end_item(const char **text, const char *end)
{
    bool is_whole = end != *text && (*end == '\0' || *end == ' ');

    *text = end + strspn(end, " ");
    return is_whole;
}

static bool scan_count(const char **text, uint64_t *count)
{
    char *end = NULL;

    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *count = strtoull(*text, &end, 10);
    return errno == 0 && end_item(text, end);
}

static bool scan_double(const char **text, double *value)
{
    char *end = NULL;

    *value = strtod(*text, &end);
    return isfinite(*value) && end_item(text, end);
}

static bool scan_word(const char **text, const char *word)
{
    size_t length = strcspn(*text, " ");

    return length == strlen(word) && strncmp(*text, word, length) == 0 &&
           end_item(text, *text + length);
}

static bool scan_member(const char **text, const struct member *member, void *object)
{
    void *value = (char *)object + member->offset;
    uint64_t count = 0;
    double number = 0;

    switch (member->type) {
    case MEMBER_U64:
        return scan_count(text, value);
    case MEMBER_U32:
        if (!scan_count(text, &count) || count > UINT32_MAX)
            return false;
        *(uint32_t *)value = (uint32_t)count;
        return true;
    case MEMBER_INT:
        if (!scan_double(text, &number) || fabs(number) > INT_MAX)
            return false;
        *(int *)value = (int)number;
        return true;
    case MEMBER_BOOL:
        *(bool *)value = scan_word(text, "true");
        return *(bool *)value || scan_word(text, "false");
    case MEMBER_DOUBLE:
        return scan_double(text, value);
    case MEMBER_TEXT:
        free(*(char **)value);
        *(char **)value = text_copy(*text);
        *text += strlen(*text);
    }
    return true;
}

bool codec_read_members(const xmlNode *element, const struct member *table, void *object,
                        struct error *err)
{
    for (const struct member *member = table; member->name; member++) {
        const char *text = node_attribute(element, member->name);

        if (text && (!scan_member(&text, member, object) || *text))
            return node_refuse_attribute(element, member->name, err);
    }
    return true;
}

/* Leaves `count` as it is if there is no such attribute. */
static bool read_count(const xmlNode *element, const char *name, uint64_t *count, struct error *err)
{
    const char *text = node_attribute(element, name);

    return !text || (scan_count(&text, count) && !*text) ||
           node_refuse_attribute(element, name, err);
}

/* Percentiles would be wrong, in silence, if the bins disagreed with the tally. */
static bool read_bins(const xmlNode *element, const char *text, struct latencies *latencies,
                      struct error *err)
{
    const struct tally *tally = &latencies->tally;
    const char *name = (const char *)element->name;
    uint64_t expected = tally->count;
    uint64_t samples = 0;

    if (!read_count(element, "Samples", &expected, err))
        return false;
    latencies->histogram = memory_zeroed(1, sizeof *latencies->histogram);
    for (uint64_t bin = 0; *text;) {
        bool is_gap = *text == '-';
        uint64_t count = 0;

        text += is_gap;
        if (!scan_count(&text, &count))
            return error_input(err, "the histogram of <%s> is not a list of whole numbers", name);
        if (is_gap) {
            bin = add_capped(bin, count);
            continue;
        }
        if (bin < histogram_bin(tally->min_ns) || bin > histogram_bin(tally->max_ns))
            return error_input(err, "the histogram of <%s> has a bin outside MinNs to MaxNs", name);
        latencies->histogram->counts[bin++] = count;
        samples = add_capped(samples, count);
    }
    return samples == expected ||
           error_input(err, "the histogram of <%s> holds %" PRIu64 " samples, not %" PRIu64, name,
                       samples, expected);
}

static bool read_latencies(const xmlNode *element, struct latencies *latencies,
                           size_t *histogram_count, struct error *err)
{
    const char *bins = node_attribute(element, "Bins");

    if (!codec_read_members(element, tally_members, &latencies->tally, err))
        return false;
    if (latencies->tally.min_ns > latencies->tally.max_ns)
        return node_refuse_attribute(element, "MinNs", err);
    if (bins && ++*histogram_count > MOST_HISTOGRAMS)
        return error_input(err, "the run has more histograms than the limit of %d",
                           MOST_HISTOGRAMS);
    return !bins || read_bins(element, bins, latencies, err);
}

/* The first list, of the counts, gives the length. */
static bool read_series(const xmlNode *element, struct series *series, struct error *err)
{
    if (!read_count(element, "WidthNs", &series->width_ns, err))
        return false;
    for (const struct member *member = tally_members; member->name; member++) {
        const char *text = node_attribute(element, member->name);
        size_t bucket = 0;

        for (; text && *text; bucket++) {
            if (member == tally_members)
                *ARRAY_APPEND(series->buckets, series->length) = (struct tally){ 0 };
            if (bucket == series->length || !scan_member(&text, member, &series->buckets[bucket]))
                return node_refuse_attribute(element, member->name, err);
        }
        if (text && bucket < series->length)
            return node_refuse_attribute(element, member->name, err);
    }
    series->capacity = series->length;
    if (series->width_ns == 0 || series->width_ns > LONGEST_SERIES_NS / (series->length + 1))
        return node_refuse_attribute(element, "WidthNs", err);
    return true;
}

/* A trait of a later release is passed over. */
static unsigned parse_traits(const char *text)
{
    unsigned traits = 0;

    for (size_t i = 0; i < COUNT_OF(trait_names); i++)
        if (list_has(text, ' ', trait_names[i].name))
            traits |= trait_names[i].traits;
    return traits;
}

static bool read_operation(const xmlNode *element, struct op_stats *op, size_t *histogram_count,
                           struct error *err)
{
    const xmlNode *intervals = node_child(element, "Intervals");

    for (size_t timing = 0; timing < TIMING_COUNT; timing++)
        if (!read_latencies(node_child(element, timing_names[timing]), &op->by[timing],
                            histogram_count, err))
            return false;
    return read_count(element, "Errors", &op->errors, err) &&
           (!intervals || read_series(intervals, &op->series, err));
}

/* `owner` names the target in messages. */
static bool read_operations(const xmlNode *parent, const char *owner, struct io_stats *stats,
                            size_t *histogram_count, struct error *err)
{
    FOR_EACH_CHILD (element, parent, "Operation") {
        const char *name = node_attribute(element, "Name");
        const char *traits = node_attribute(element, "Traits");
        size_t before = stats->count;
        struct error cause;

        if (!name || !traits)
            return node_refuse_attribute(element, name ? "Traits" : "Name", err);
        if (before == MOST_OPERATIONS)
            return error_input(err, "%.80s has more operations than the limit of %d", owner,
                               MOST_OPERATIONS);

        struct op_stats *op = io_stats_op(stats, &(struct op_desc){ name, parse_traits(traits) });

        if (stats->count == before)
            return error_input(err, "%.80s has the operation \"%.80s\" twice", owner, name);
        if (!read_operation(element, op, histogram_count, &cause))
            return error_input(err, "the operation \"%.80s\" of %.80s is damaged: %s", name, owner,
                               cause.text);
    }
    return true;
}

bool codec_add_target(const xmlNode *element, struct outcome *outcome, struct error *err)
{
    if (outcome->target_count == LIMIT_TARGETS)
        return error_input(err, "the run has more targets than the limit of %d", LIMIT_TARGETS);
    return codec_read_members(element, target_members,
                              ARRAY_APPEND(outcome->targets, outcome->target_count), err);
}

static bool read_outages(const xmlNode *element, struct outcome_target *target, struct error *err)
{
    if (!element)
        return true;
    target->outages = memory_zeroed(1, sizeof *target->outages);
    if (!codec_read_members(element, outages_members, target->outages, err))
        return false;
    FOR_EACH_CHILD (child, element, "Downtime") {
        struct outage outage = { 0 };

        if (!codec_read_members(child, outage_members, &outage, err))
            return false;
        outages_add(target->outages, outage);
    }
    return true;
}

static bool read_target(const xmlNode *element, struct outcome *outcome, size_t *histogram_count,
                        struct error *err)
{
    if (!codec_add_target(element, outcome, err))
        return false;

    struct outcome_target *target = &outcome->targets[outcome->target_count - 1];

    if (!target->name || !target->path)
        return node_refuse_attribute(element, target->name ? "Path" : "Name", err);
    FOR_EACH_CHILD (extent, element, "Extent")
        if (!codec_read_members(extent, range_members,
                                ARRAY_APPEND(target->ranges, target->range_count), err))
            return false;
    return read_outages(node_child(element, "Downtimes"), target, err) &&
           read_operations(element, target->name, &target->stats, histogram_count, err);
}

static bool read_thread(const xmlNode *element, struct outcome *outcome, size_t *histogram_count,
                        struct error *err)
{
    struct outcome_thread *thread = ARRAY_APPEND(outcome->threads, outcome->thread_count);

    FOR_EACH_CHILD (child, element, "Row") {
        struct outcome_row *row = ARRAY_APPEND(thread->rows, thread->row_count);

        if (!codec_read_members(child, row_members, row, err))
            return false;
        if (row->target >= outcome->target_count)
            return node_refuse_attribute(child, "For", err);
        if (!read_operations(child, outcome->targets[row->target].name, &row->stats,
                             histogram_count, err))
            return false;
    }
    return codec_read_members(element, thread_members, thread, err);
}

bool codec_read(const xmlNode *element, struct outcome *outcome, struct error *err)
{
    size_t histogram_count = 0;

    FOR_EACH_CHILD (target, element, "Measured")
        if (!read_target(target, outcome, &histogram_count, err))
            return false;
    FOR_EACH_CHILD (thread, element, "Worker")
        if (!read_thread(thread, outcome, &histogram_count, err))
            return false;
    return codec_read_members(element, run_members, outcome, err);
}
