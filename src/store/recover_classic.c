/* Metrics from DiskSpd's own elements. They are as exact as those are: the time has two decimals,
 * latencies three, and percentiles exist only for the run as a whole. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "store/classic.h"
#include "store/recover.h"

enum { MOST_TARGETS = 4096 };

/* By direction, and last both together. */
static const struct class_names {
    const char *op;
    const char *count, *bytes, *row_mean, *mean, *percentile;
} classes[CLASS_COUNT] = {
    { "read", "ReadCount", "ReadBytes", "AverageReadLatencyMilliseconds", "AverageReadMilliseconds",
      "ReadMilliseconds" },
    { "write", "WriteCount", "WriteBytes", "AverageWriteLatencyMilliseconds",
      "AverageWriteMilliseconds", "WriteMilliseconds" },
    { NULL, NULL, NULL, NULL, "AverageTotalMilliseconds", "TotalMilliseconds" },
};

struct sums {
    const char *path;
    bool ambiguous; /* another target has the same path, so their rows cannot be told apart */
    bool lacks_mean[CLASS_COUNT]; /* some row did such I/O, and does not say how long it took */
    struct tally tallies[CLASS_COUNT];
};

struct classic_run {
    double seconds;
    struct sums all;
    struct sums *targets;
    size_t target_count;
};

static struct sums *find_target(const struct classic_run *run, const char *path)
{
    for (size_t i = 0; i < run->target_count; i++)
        if (strcmp(run->targets[i].path, path) == 0)
            return &run->targets[i];
    return NULL;
}

static void list_targets(struct classic_run *run, const xmlNode *asked)
{
    FOR_EACH_CHILD (target, node_child(asked, "Targets"), "Target") {
        const char *path = node_text(node_child(target, "Path"));
        struct sums *twin = find_target(run, path);
        bool ambiguous = twin != NULL;

        if (run->target_count == MOST_TARGETS)
            return;
        if (twin)
            twin->ambiguous = true;
        *ARRAY_APPEND(run->targets, run->target_count) =
            (struct sums){ .path = path, .ambiguous = ambiguous };
    }
}

static bool read_count(const xmlNode *row, const char *name, uint64_t *count, struct error *err)
{
    double value = 0;

    if (!node_child_number(row, name, &value) || value >= 0x1p63)
        return error_input(err, "a thread's <Target> has no valid <%s>", name);
    *count = (uint64_t)value;
    return true;
}

static void add_tally(struct sums *sums, size_t op, const struct tally *tally, bool timed)
{
    tally_merge(&sums->tallies[op], tally);
    tally_merge(&sums->tallies[DIRECTION_COUNT], tally);
    if (tally->count > 0 && !timed)
        sums->lacks_mean[op] = sums->lacks_mean[DIRECTION_COUNT] = true;
}

static bool add_row(struct classic_run *run, const xmlNode *row, struct error *err)
{
    struct sums *target = find_target(run, node_text(node_child(row, "Path")));

    for (size_t op = 0; op < DIRECTION_COUNT; op++) {
        struct tally tally = { 0 };
        double mean_ms = 0;
        bool timed = node_child_number(row, classes[op].row_mean, &mean_ms);

        if (!read_count(row, classes[op].count, &tally.count, err) ||
            !read_count(row, classes[op].bytes, &tally.bytes, err))
            return false;
        tally.sum_ns = mean_ms * (double)NS_PER_MS * (double)tally.count;
        add_tally(&run->all, op, &tally, timed);
        if (target)
            add_tally(target, op, &tally, timed);
    }
    return true;
}

static void add_percentile(struct metrics *metrics, const char *prefix, const char *percentile,
                           uint64_t samples, double ms)
{
    char *name = text_format("p%s", percentile);
    struct latencies pool = { .tally.count = samples };
    struct metric_name parsed;
    double percent = 0;

    if (strcmp(percentile, "0") == 0)
        metrics_add_under(metrics, prefix, "min", ms);
    else if (strcmp(percentile, "100") == 0)
        metrics_add_under(metrics, prefix, "max", ms);
    else if (node_parse_number(percentile, &percent) && metric_name_parse(name, &parsed) &&
             latencies_have_percentile(&pool, (uint64_t)llround(percent / 100 * PERCENTILE_WHOLE)))
        metrics_add_under(metrics, prefix, name, ms);
    free(name);
}

static void add_percentiles(struct metrics *metrics, const char *prefix, const xmlNode *latency,
                            const struct class_names *names, uint64_t samples)
{
    double ms = 0;

    FOR_EACH_CHILD (bucket, latency, "Bucket")
        if (node_child_number(bucket, names->percentile, &ms))
            add_percentile(metrics, prefix, node_text(node_child(bucket, "Percentile")), samples,
                           ms);
}

/* `latency` is NULL where the run's Latency element covers more than these sums. */
static void add_scope(struct metrics *metrics, const char *name, const struct sums *sums,
                      double seconds, const xmlNode *latency)
{
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct tally tally = sums->tallies[i];
        char *prefix = metrics_prefix(name, classes[i].op);

        metrics_add_amounts(metrics, prefix, &tally, seconds);
        if (tally.count > 0) {
            double ms = tally_mean_ns(&tally) / (double)NS_PER_MS;

            if (node_child_number(latency, classes[i].mean, &ms) || !sums->lacks_mean[i])
                metrics_add_under(metrics, prefix, "mean", ms);
            add_percentiles(metrics, prefix, latency, &classes[i], tally.count);
        }
        free(prefix);
    }
}

static void add_metrics(struct metrics *metrics, const struct classic_run *run, const xmlNode *node)
{
    const xmlNode *latency = node_child(node, "Latency");
    const xmlNode *cpus = node_child(node, "CpuUtilization");
    double usage = 0;

    add_scope(metrics, NULL, &run->all, run->seconds, latency);
    if (node_child_number(node_child(cpus, "Average"), "UsagePercent", &usage))
        metrics_add(metrics, "cpu", usage);
    for (size_t i = 0; i < run->target_count; i++) {
        char *name = text_format("target%zu", i + 1);

        if (!run->targets[i].ambiguous)
            add_scope(metrics, name, &run->targets[i], run->seconds,
                      run->target_count == 1 ? latency : NULL);
        free(name);
    }
}

static bool add_rows(struct classic_run *run, const xmlNode *node, struct error *err)
{
    FOR_EACH_CHILD (thread, node, "Thread")
        FOR_EACH_CHILD (row, thread, "Target")
            if (!add_row(run, row, err))
                return false;
    return true;
}

bool recover_classic(const xmlNode *node, const xmlNode *asked, struct run_summary *summary,
                     struct error *err)
{
    struct classic_run run = { 0 };

    if (node_child(node, "Error")) {
        summary->end = END_INTERRUPTED;
        return true;
    }
    if (!node_child_number(node, "TestTimeSeconds", &run.seconds))
        return error_input(err, "<TimeSpan> has no valid <TestTimeSeconds>");
    summary->end = END_COMPLETE;
    summary->seconds = run.seconds;
    list_targets(&run, asked);

    bool ok = add_rows(&run, node, err);
    if (ok && run.seconds > 0)
        add_metrics(&summary->metrics, &run, node);
    free(run.targets);
    return ok;
}
