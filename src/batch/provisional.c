#include "batch/provisional.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "batch/executor.h"

/* Only a worker knows what is due and not yet issued, and a 0 would say that nothing is. */
static void add_known_metrics(struct metrics *metrics, const struct outcome *so_far)
{
    struct metrics all = { 0 };

    metrics_from_outcome(&all, so_far);
    for (const struct metric *metric = all.items; metric < all.items + all.count; metric++) {
        const struct metric_def *def = metric_def_of(metric->name);

        if (def->need != NEEDS_OPEN_LOOP && def->need != NEEDS_RATE)
            metrics_add(metrics, metric->name, metric->value);
    }
    metrics_free(&all);
}

static void write_run(FILE *out, const struct batch *batch, const struct scheduled_run *run,
                      const struct span_point *point, const struct outcome *so_far,
                      struct document_totals *totals)
{
    struct run_summary summary = { .label = run->label,
                                   .end = END_INTERRUPTED,
                                   .seconds = summary_seconds(so_far->window_ns) };
    struct outcome cut = *so_far;

    cut.end = END_INTERRUPTED;
    cut.provisional = true;
    cut.targets = memory_copy(so_far->targets, so_far->target_count, sizeof *cut.targets);
    for (size_t i = 0; i < cut.target_count; i++) {
        struct outcome_target *target = &cut.targets[i];

        /* A count of verified bytes would seem to vouch for writes that nobody has read. */
        if (target_writes(&point->span.targets[i]))
            target->verified_bytes = 0;
        /* It was only read a moment before the run's clock, and has not ended. */
        if (target->opens_ns == 0 && target->passes_ns == 0 &&
            !target_has_own_times(&point->span.targets[i]))
            target->active_ns = 0;
    }
    for (size_t i = 0; i < point->setting_count; i++)
        summary_add_setting(&summary, point->settings[i].key, point->settings[i].value);
    add_known_metrics(&summary.metrics, &cut);
    checks_add(&summary.checks, "cache", CHECK_NOT_CHECKED, NULL,
               "A run is checked when it ends, and this one was saved before that.");
    document_write_run(out, batch->profile, &point->span, &cut, &summary);
    document_totals_add(totals, &summary);
    summary_free(&summary);
    free(cut.targets);
}

char *provisional_tail(struct batch *batch, const struct snapshot *snapshot)
{
    struct document_totals totals = batch->totals;
    struct scheduled_run run;
    struct span_point point;
    struct strbuf tail;
    struct error cannot_fail; /* the run has started from this very point */
    char *warning = text_copy("the last run is cut short: this result was saved while it went on. "
                              "If it has crashed, --resume makes that run again");

    strbuf_open(&tail);
    if (batch_next(batch, &run) && executor_point(batch->profile, &run, &point, &cannot_fail)) {
        write_run(tail.stream, batch, &run, &point, &snapshot->stages[STAGE_MEASURE], &totals);
        span_point_free(&point);
    }
    document_write_totals(tail.stream, &totals);
    if (snapshot->silent_ranks > 0)
        text_append(&warning, ". It lacks the latest work of %" PRIu32 " %s that did not answer",
                    snapshot->silent_ranks, snapshot->silent_ranks == 1 ? "rank" : "ranks");
    document_write_under_way(tail.stream, warning);
    free(warning);
    strbuf_close(&tail);
    return tail.text;
}
