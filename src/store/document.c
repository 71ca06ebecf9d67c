#include "store/document.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "store/classic.h"
#include "store/occupant.h"
#include "store/summary.h"
#include "store/system.h"
#include "store/tables.h"
#include "xml/writer.h"

static struct xml_writer inside_results(FILE *out)
{
    return (struct xml_writer){ .out = out, .indent = 1 };
}

char *document_profile_hash(const struct profile *profile)
{
    return text_format("%016" PRIx64, profile->hash);
}

bool document_write_head(FILE *out, const struct profile *profile, const char *command_line,
                         const char *label, struct error *err)
{
    struct xml_writer writer = inside_results(out);
    char *hash = document_profile_hash(profile);
    const struct system_facts facts = { .command_line = command_line,
                                        .profile_hash = hash,
                                        .label = label,
                                        .variants =
                                            (const char *const *)profile->applied_variants.items,
                                        .variant_count = profile->applied_variants.count };

    /* No declaration: scripts test the first line. */
    fputs("<Results>\n", out);

    bool written = system_write_here(&writer, facts, err);

    xml_lines(&writer, profile->result_text);
    free(hash);
    return written;
}

void document_write_run(FILE *out, const struct profile *profile, const struct span_spec *span,
                        const struct outcome *outcome, const struct run_summary *summary)
{
    struct xml_writer writer = inside_results(out);

    xml_open(&writer, "TimeSpan");
    classic_write(&writer, profile, span, outcome);
    summary_write(&writer, span, outcome, summary);
    xml_close(&writer);
}

void document_write_skipped(FILE *out, const struct span_spec *span, struct run_label label)
{
    document_write_run(out, &(struct profile){ 0 }, span,
                       &(struct outcome){ .end = END_INTERRUPTED },
                       &(struct run_summary){ .label = label, .end = END_INTERRUPTED });
}

void document_write_failed_try(FILE *out, const struct run_summary *summary)
{
    struct xml_writer writer = inside_results(out);

    xml_open(&writer, "FailedTry");
    xml_attribute(&writer, "Span", "%" PRIu32, summary->label.span);
    xml_attribute(&writer, "Point", "%" PRIu32, summary->label.point);
    xml_attribute(&writer, "Round", "%" PRIu32, summary->label.round);
    xml_attribute(&writer, "End", "%s", run_end_name(summary->end));
    xml_attribute(&writer, "Seconds", "%.6f", summary->seconds);
    xml_element(&writer, "Failure", "%s", summary->failure);
    xml_close(&writer);
}

/* A stored result may hold any number. */
static uint64_t as_count(double value)
{
    return value > 0 && value < 0x1p63 ? (uint64_t)llround(value) : 0;
}

static uint64_t count_of(const struct run_summary *summary, const char *name)
{
    double value = 0;

    return metrics_find(&summary->metrics, name, &value) ? as_count(value) : 0;
}

void document_totals_add(struct document_totals *totals, const struct run_summary *summary)
{
    totals->runs++;
    if (!summary)
        return;
    totals->microseconds += as_count(summary->seconds * 1e6);
    totals->ios[DIRECTION_READ] += count_of(summary, "read.ios");
    totals->ios[DIRECTION_WRITE] += count_of(summary, "write.ios");
    totals->bytes[DIRECTION_READ] += count_of(summary, "read.bytes");
    totals->bytes[DIRECTION_WRITE] += count_of(summary, "write.bytes");
}

void document_write_totals(FILE *out, const struct document_totals *totals)
{
    struct xml_writer writer = inside_results(out);
    double seconds = (double)totals->microseconds / 1e6;

    if (totals->runs < 2)
        return;
    xml_open(&writer, "Totals");
    xml_attribute(&writer, "Seconds", "%.2f", seconds);
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct tally tally = { 0 };

        for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
            if (classic_classes[i].traits & direction_trait(direction)) {
                tally.count += totals->ios[direction];
                tally.bytes += totals->bytes[direction];
            }
        }
        tables_open_sum(&writer, classic_classes[i].name, &tally, seconds);
        xml_close(&writer);
    }
    xml_close(&writer);
}

static void write_warning(void *context, const char *text)
{
    struct xml_writer *writer = context;

    if (writer->depth == 0)
        xml_open(writer, "Warnings");
    xml_element(writer, "Warning", "%s", text);
}

void document_write_warnings(FILE *out)
{
    struct xml_writer writer = inside_results(out);

    notice_each_warning(write_warning, &writer);
    if (writer.depth > 0)
        xml_close(&writer);
}

void document_write_under_way(FILE *out, const char *warning)
{
    struct xml_writer writer = inside_results(out);

    write_warning(&writer, warning);
    notice_each_warning(write_warning, &writer);
    xml_close(&writer);
    document_write_end(out, true);
}

void document_write_end(FILE *out, bool unfinished)
{
    if (unfinished)
        fputs(UNFINISHED_MARK, out);
    fputs("</Results>", out);
}
