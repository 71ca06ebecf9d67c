#include "live/prometheus.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "live/lines.h"

#define SECONDS_PER_MS 1e-3

struct family {
    const char *name, *help;
    const char *metric; /* of a row; NULL for each latency, with its name as a label */
    double scale;       /* to the base unit */
    bool by_operation;
};

static const struct family gauges[] = {
    { "ios_per_second", "Reads and writes a second.", "iops", 1, false },
    { "bytes_per_second", "Bytes read and written a second.", "mibps", (double)MIB, false },
    { "ops_per_second", "I/Os, trims or scenarios a second.", "ops", 1, false },
    { "latency_seconds", "Latency in the last interval; with Rate or Users, from the due time.",
      NULL, SECONDS_PER_MS, false },
    { "outstanding_requests", "Requests in flight.", "outstanding", 1, false },
    { "oldest_request_seconds", "The age of the oldest request in flight.", LIVE_OLDEST,
      SECONDS_PER_MS, false },
    { "silent_ranks", "Ranks whose latest work is missing, while there are any.", LIVE_SILENT_RANKS,
      1, false },
    { "operation_per_second", "The rate of one operation or scenario.", "ops", 1, true },
    { "operation_latency_seconds", "The latency of one operation or scenario.", NULL,
      SECONDS_PER_MS, true },
};

static void write_head(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP diskspd_%s %s\n# TYPE diskspd_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

/* `labels` holds names and values in turn, and ends with NULL. An empty value is left out. */
static void write_sample(FILE *out, const struct prometheus_page *page, const char *name,
                         const char *const *labels, double value)
{
    fprintf(out, "diskspd_%s{batch=", name);
    live_write_string(out, page->batch);
    for (; labels && *labels; labels += 2) {
        if (!*labels[1])
            continue;
        fprintf(out, ",%s=", labels[0]);
        live_write_string(out, labels[1]);
    }
    fprintf(out, value == floor(value) ? "} %.0f\n" : "} %.13g\n", value);
}

static void write_single(FILE *out, const struct prometheus_page *page, const char *name,
                         const char *help, double value)
{
    write_head(out, name, help);
    write_sample(out, page, name, NULL, value);
}

void prometheus_write_totals(FILE *out, const struct prometheus_page *page, bool is_running)
{
    static const char *const counters[][2] = {
        { "ios_total", "Reads and writes measured in this run." },
        { "bytes_total", "Bytes read and written by those." },
        { "ops_total", "I/Os, trims or scenarios measured in this run." },
        { "errors_total", "Errors in this run." },
        { "measured_seconds_total", "The time measured in this run." },
    };
    const struct live_account *account = page->account;

    write_single(out, page, "running", "1 while the load runs, else 0.", is_running);
    write_single(out, page, "run", "The number of the run in its batch.", (double)page->run);
    write_single(out, page, "last_update_timestamp_seconds", "When these figures were taken.",
                 (double)page->wall_ns / (double)NS_PER_S);
    for (size_t k = 0; account->target_count > 0 && k < COUNT_OF(counters); k++) {
        write_head(out, counters[k][0], counters[k][1]);
        for (size_t i = 0; i < account->target_count; i++) {
            const struct live_target *target = &account->targets[i];
            const struct live_total *total = &target->stages[STAGE_MEASURE];
            struct tally ios = io_stats_tally(&total->stats, OPS_TRANSFER, TIMING_SERVICE);
            /* The window's errors take in those of the warm-up, once it has opened. */
            const double values[COUNT_OF(counters)] = {
                (double)ios.count,
                (double)ios.bytes,
                (double)io_stats_tally(&total->stats, OPS_PRIMARY, TIMING_SERVICE).count,
                (double)max_u64(io_stats_errors(&total->stats),
                                io_stats_errors(&target->stages[STAGE_WARMUP].stats)),
                (double)total->length_ns / (double)NS_PER_S,
            };

            write_sample(out, page, counters[k][0],
                         (const char *[]){ "target", target->name, "path", target->path, NULL },
                         values[k]);
        }
    }
}

static void write_row(FILE *out, const struct prometheus_page *page, const struct family *family,
                      const struct live_row *row)
{
    for (size_t i = 0; i < row->metrics.count; i++) {
        const struct metric *metric = &row->metrics.items[i];
        const struct metric_def *def = metric_def_of(metric->name);
        const char *own = def ? def->name : metric->name;
        size_t prefix_bytes = strlen(metric->name) - strlen(own);

        if ((prefix_bytes > 0) != family->by_operation || live_is_service(metric->name) ||
            (family->metric ? strcmp(own, family->metric) != 0
                            : !def || !(def->traits & METRIC_LATENCY)))
            continue;

        char *operation = text_format("%.*s", (int)prefix_bytes - (prefix_bytes > 0), metric->name);

        write_sample(out, page, family->name,
                     (const char *[]){ "target", row->name, "path", row->path, "phase",
                                       live_stage_name(row->stage), "operation", operation,
                                       "statistic", family->metric ? "" : own, NULL },
                     metric->value * family->scale);
        free(operation);
    }
}

void prometheus_write_interval(FILE *out, const struct prometheus_page *page,
                               const struct live_rows *rows)
{
    size_t *latest = memory_zeroed(page->account->target_count, sizeof *latest);

    for (size_t i = 0; i < rows->count; i++)
        latest[rows->items[i].target] = i;
    for (const struct family *family = gauges; family < gauges + COUNT_OF(gauges); family++) {
        write_head(out, family->name, family->help);
        for (size_t i = 0; i < rows->count; i++)
            if (latest[rows->items[i].target] == i)
                write_row(out, page, family, &rows->items[i]);
    }
    free(latest);
}
