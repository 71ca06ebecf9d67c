#include "analysis/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"

static struct raised_check *note_finding(struct findings *findings, const char *id,
                                         enum check_status status, const char *text)
{
    struct raised_check *finding = NULL;

    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].id, id) == 0)
            finding = &findings->items[i];
    if (!finding) {
        finding = ARRAY_APPEND(findings->items, findings->count);
        finding->id = text_copy(id);
    }
    if (status > finding->status) {
        free(finding->text);
        finding->text = text_copy(text ? text : "");
        finding->status = status;
    }
    return finding;
}

void findings_merge(struct findings *into, const struct findings *from)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct raised_check *finding = &from->items[i];

        note_finding(into, finding->id, finding->status, finding->text)->runs += finding->runs;
    }
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].id);
        free(findings->items[i].text);
    }
    free(findings->items);
    *findings = (struct findings){ 0 };
}

/* A check that is raised for several targets still counts as one run. */
static void add_findings(struct findings *findings, const struct checks *checks)
{
    struct findings of_run = { 0 };

    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];

        if (check->status >= CHECK_SUSPECT)
            note_finding(&of_run, check->id, check->status, check->text)->runs = 1;
    }
    findings_merge(findings, &of_run);
    findings_free(&of_run);
}

/* What the run left undone of the load that was offered, 0 to 1, on its worst target. */
static double backlog_share(const struct run_record *record)
{
    static const char suffix[] = "backlog";
    double worst = 0;

    for (size_t i = 0; i < record->metrics.count; i++) {
        const struct metric *metric = &record->metrics.items[i];
        const char *dot = strrchr(metric->name, '.');
        const char *last = dot ? dot + 1 : metric->name;
        double ios = 0;

        if (strcmp(last, suffix) != 0 || metric->value <= 0)
            continue;

        char *name = text_format("%.*sios", (int)(last - metric->name), metric->name);

        metrics_find(&record->metrics, name, &ios);
        free(name);
        worst = fmax(worst, metric->value / (metric->value + ios));
    }
    return worst;
}

void samples_add(struct samples *samples, const struct columns *columns,
                 const struct run_record *record)
{
    /* A result of Windows DiskSpd has no checks. */
    enum check_status trust =
        record->checks.count ? checks_trust(&record->checks) : CHECK_NOT_CHECKED;

    samples->columns = columns->count;
    samples->values = memory_grow(samples->values, samples->runs, columns->count * sizeof(double));

    double *row = &samples->values[samples->runs++ * columns->count];

    for (size_t i = 0; i < columns->count; i++)
        if (!metrics_find(&record->metrics, columns->names[i], &row[i]) || row[i] < 0)
            row[i] = NAN;
    samples->backlog_shares += backlog_share(record);
    if (trust > samples->trust)
        samples->trust = trust;
    add_findings(&samples->findings, &record->checks);
}

void samples_free(struct samples *samples)
{
    free(samples->values);
    findings_free(&samples->findings);
    *samples = (struct samples){ 0 };
}

double samples_value(const struct samples *samples, size_t run, size_t column)
{
    return samples->values[run * samples->columns + column];
}

/* NULL unless there are runs and all of them have the metric. */
static double *copy_column(const struct samples *samples, size_t column)
{
    if (samples->runs == 0)
        return NULL;

    double *values = memory_zeroed(samples->runs, sizeof *values);

    for (size_t run = 0; run < samples->runs; run++) {
        values[run] = samples_value(samples, run, column);
        if (isnan(values[run])) {
            free(values);
            return NULL;
        }
    }
    return values;
}

struct estimate samples_mean(const struct samples *samples, size_t column)
{
    double *values = copy_column(samples, column);
    struct estimate mean = interval_of_mean(values, values ? samples->runs : 0);

    free(values);
    return mean;
}

struct estimate samples_ratio(const struct samples *samples, const struct samples *reference,
                              size_t column, bool paired)
{
    double *ours = copy_column(samples, column);
    double *theirs = copy_column(reference, column);
    struct estimate ratio = { 0 };

    if (ours && theirs && paired)
        ratio = interval_of_paired_ratio(ours, theirs, min_u64(samples->runs, reference->runs));
    else if (ours && theirs)
        ratio = interval_of_ratio(ours, samples->runs, theirs, reference->runs);
    free(ours);
    free(theirs);
    return ratio;
}
