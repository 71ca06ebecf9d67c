#include "live/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/quote.h"
#include "base/units.h"
#include "base/utf8.h"

#define JSON_START "{\"time\": \""

const char *const live_format_names[] = { "text", "jsonl", "csv", "prometheus", NULL };

static void add_columns(struct names *columns, const char *op, const char *list)
{
    char *words = text_copy(list);

    for (char *rest = words; rest;) {
        char *name = text_format("%s%s%s", op, *op ? "." : "", strsep(&rest, " "));

        if (!names_have(columns, name))
            names_add(columns, name);
        free(name);
    }
    free(words);
}

struct live_layout live_layout_of(const struct profile *profile)
{
    struct live_layout layout = { 0 };
    const struct span_spec *end = profile->spans + profile->span_count;

    for (const struct span_spec *span = profile->spans; span < end; span++)
        layout.has_scenarios |= span_has_scenarios(span);
    add_columns(&layout.columns, "",
                "ios bytes errors iops mibps count ops mean min p50 p90 p95 p99 p99.9 max "
                "outstanding " LIVE_OLDEST " " LIVE_SILENT_RANKS);
    add_columns(&layout.columns, "service", "mean p99 max");
    for (enum operation op = 0; op < (layout.has_scenarios ? OP_COUNT : (int)BLOCK_OP_COUNT); op++)
        add_columns(&layout.columns, operations[op].name,
                    operations[op].traits & OPS_TRANSFER
                        ? "ios bytes iops mibps errors mean p99 max"
                        : "count ops errors mean p99 max");
    for (const struct span_spec *span = profile->spans; span < end; span++)
        for (size_t i = 0; i < span->target_count; i++)
            for (size_t k = 0; k < span->targets[i].files.scenario_count; k++)
                add_columns(&layout.columns, span->targets[i].files.scenarios[k].name,
                            "count ops errors mean p99 max");
    return layout;
}

/* ---- Values ---- */

/* Without rounding, so that the rows add up. */
static void write_seconds(FILE *out, uint64_t length_ns)
{
    fprintf(out, "%" PRIu64 ".%09" PRIu64, length_ns / NS_PER_S, length_ns % NS_PER_S);
}

static void write_metric(FILE *out, const char *name, double value)
{
    fprintf(out, "%.*f", strcmp(name, LIVE_SILENT_RANKS) == 0 ? 0 : metric_decimals(name, value),
            value);
}

/* With `escape` before each of the `special` characters. */
static void write_escaped(FILE *out, const char *text, const char *special, char escape)
{
    for (size_t length; text[length = strcspn(text, special)]; text += length + 1)
        fprintf(out, "%.*s%c%c", (int)length, text, escape, text[length]);
    fputs(text, out);
}

void live_write_string(FILE *out, const char *text)
{
    char *shown = quote_for_terminal(text);

    fputc('"', out);
    write_escaped(out, shown, "\"\\", '\\');
    fputc('"', out);
    free(shown);
}

/* ---- Text ---- */

#define TEXT_START "%-8s %3s %-8s"

static void write_text_figure(FILE *out, const struct live_row *row, const char *name, int decimals)
{
    double value = metrics_value(&row->metrics, name);

    if (isnan(value))
        fprintf(out, " %8s", "-");
    else
        fprintf(out, " %8.*f", value >= 10000 ? 0 : units_decimals(value, 2, decimals), value);
}

static void write_text(FILE *out, size_t run, const struct live_row *row)
{
    time_t seconds = (time_t)(row->wall_ns / NS_PER_S);
    char *name = quote_for_terminal(row->name);
    char time[20], number[24];

    strftime(time, sizeof time, "%T", localtime_r(&seconds, &(struct tm){ 0 }));
    snprintf(number, sizeof number, "%zu", run);
    fprintf(out, TEXT_START, time, number, live_stage_name(row->stage));
    write_text_figure(out, row, "ops", 0);
    write_text_figure(out, row, "mibps", 1);
    write_text_figure(out, row, "mean", 3);
    write_text_figure(out, row, "p99", 3);
    write_text_figure(out, row, "max", 3);
    write_text_figure(out, row, LIVE_OLDEST, 1);
    fprintf(out, " %6.0f %s\n", metrics_value(&row->metrics, "errors"), name);
    free(name);
}

/* ---- JSON lines ---- */

static void write_json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t code;

        if ((length = utf8_decode(text, &code)) == 0)
            fputs("\\ufffd", out);
        else if (code < ' ' || utf8_steers_terminal(code) || code == 0x2028 || code == 0x2029)
            fprintf(out, "\\u%04" PRIx32, code);
        else
            fprintf(out, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", (int)length, text);
    }
    fputc('"', out);
}

static void write_json(FILE *out, size_t run, const char *span, const struct live_row *row)
{
    static const char *const always[] = { "iops", "mibps", "ops", "mean", "p50", "p99", "max" };

    fputs(JSON_START, out);
    fputs(units_utc(row->wall_ns).text, out);
    fprintf(out, "\", \"run\": %zu, \"phase\": \"%s\", \"target\": ", run,
            live_stage_name(row->stage));
    write_json_string(out, row->name);
    fputs(", \"seconds\": ", out);
    write_seconds(out, row->length_ns);
    for (size_t i = 0; i < row->metrics.count; i++) {
        /* The names of operations and scenarios have nothing to escape. */
        fprintf(out, ", \"%s\": ", row->metrics.items[i].name);
        write_metric(out, row->metrics.items[i].name, row->metrics.items[i].value);
    }
    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (isnan(metrics_value(&row->metrics, always[i])))
            fprintf(out, ", \"%s\": null", always[i]);
    fputs(", \"span\": ", out);
    write_json_string(out, span);
    fputs(", \"path\": ", out);
    write_json_string(out, row->path);
    fputs("}\n", out);
}

/* ---- CSV ---- */

/* A comma and a cell, by the rules of xslt/lib/csv-cell.xsl. A row stays one line. */
static void write_cell(FILE *out, const char *text)
{
    char *shown = quote_for_terminal(text);
    char first = shown[strspn(shown, " ")];
    bool is_formula = first && strchr("=+-@", first);
    const char *quote = is_formula || strpbrk(shown, ",;\"") ? "\"" : "";

    fprintf(out, ",%s%s", quote, is_formula ? "'" : "");
    write_escaped(out, shown, "\"", '"');
    fputs(quote, out);
    free(shown);
}

static void write_csv(FILE *out, const struct names *columns, size_t run, const char *span,
                      const struct live_row *row)
{
    fputs(units_utc(row->wall_ns).text, out);
    fprintf(out, ",%zu,%s", run, live_stage_name(row->stage));
    write_cell(out, row->name);
    fputc(',', out);
    write_seconds(out, row->length_ns);
    for (size_t i = 0; i < columns->count; i++) {
        double value;

        fputc(',', out);
        if (metrics_find(&row->metrics, columns->items[i], &value))
            write_metric(out, columns->items[i], value);
    }
    write_cell(out, span);
    write_cell(out, row->path);
    fputc('\n', out);
}

char *live_header(enum live_format format, const struct live_layout *layout)
{
    struct strbuf header;

    strbuf_open(&header);
    if (format == LIVE_TEXT)
        fprintf(header.stream, TEXT_START " %8s %8s %8s %8s %8s %8s %6s %s\n", "time", "run",
                "phase", layout->has_scenarios ? "ops/s" : "IOPS", "MiB/s", "mean ms", "p99 ms",
                "max ms", "oldest", "errors", "target");
    if (format == LIVE_CSV) {
        fputs("time,run,phase,target,seconds", header.stream);
        for (size_t i = 0; i < layout->columns.count; i++)
            write_cell(header.stream, layout->columns.items[i]);
        fputs(",span,path\n", header.stream);
    }
    strbuf_close(&header);
    return header.text;
}

bool live_is_continued_by(enum live_format format, const char *header, const char *head)
{
    if (format == LIVE_JSONL)
        return text_starts_with(head, JSON_START) && strstr(head, ", \"phase\": \"");
    return *header && text_starts_with(head, header);
}

void live_write_line(FILE *out, enum live_format format, const struct live_layout *layout,
                     size_t run, const char *span, const struct live_row *row)
{
    if (format == LIVE_TEXT)
        write_text(out, run, row);
    else if (format == LIVE_JSONL)
        write_json(out, run, span, row);
    else
        write_csv(out, &layout->columns, run, span, row);
}
