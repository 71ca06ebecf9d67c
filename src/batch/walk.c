#include "batch/walk.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "profile/load.h"
#include "run/stop.h"
#include "target/watchdog.h"

static bool fail(struct walk_end *end, const struct error *err)
{
    notice_error("%s", err->text);
    if (end->failure == STATUS_OK)
        end->failure = err->status == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILED;
    return false;
}

/* A verification error counts as a measurement, even if no request completed before it. */
static bool has_measured(const struct span_spec *span, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++)
        if (outcome_requests(&outcome->targets[i]) > 0 ||
            (span->targets[i].data.verify && io_stats_errors(&outcome->targets[i].stats) > 0))
            return true;
    return outcome->end == END_COMPLETE;
}

static bool save_run(const struct walk *walk, const struct span_spec *span,
                     const struct outcome *outcome, struct run_summary *summary,
                     struct walk_end *end)
{
    FILE *stream = spool_stream(walk->spool);
    bool saved = true;
    struct error err;

    batch_add_run(walk->batch, summary, outcome);
    if (summary->end == END_COMPLETE)
        summary->rounds_end = walk->batch->experiments[summary->label.span - 1].rounds_end;
    document_write_run(stream, walk->batch->profile, span, outcome, summary);
    end->has_document = spool_close_stream(stream, &err);
    if (!end->has_document)
        return fail(end, &err);
    end->has_measured |= has_measured(span, outcome);
    if (summary->end != END_COMPLETE)
        return false;
    for (size_t i = 0; i < walk->result_file_count; i++)
        if (walk->result_files[i].destination &&
            !result_file_save(&walk->result_files[i], walk->spool, &walk->batch->totals, &err))
            saved = fail(end, &err);
    return saved;
}

static void execute(const struct walk *walk, const struct scheduled_run *run,
                    struct outcome *outcome, struct run_summary *summary)
{
    if (walk->announce)
        walk->announce(walk->context, walk->batch, run);
    walk->executor->run(walk->executor->context, run, outcome, summary);
}

/* Where this fails, the outcome and the summary tell why, and stand for those of the run. */
static bool measure_most(const struct walk *walk, const struct span_point *point,
                         struct scheduled_run run, struct outcome *outcome,
                         struct run_summary *summary)
{
    run.measures_most = true;
    execute(walk, &run, outcome, summary);
    if (outcome->end == END_COMPLETE && !maxima_measure(&walk->batch->maxima, run.label.span, point,
                                                        outcome, &summary->checks, &outcome->error))
        summary->end = outcome->end = END_FAILED;
    if (outcome->end != END_COMPLETE)
        notice_warning("the last run of %s ended while the most that it can do was being measured, "
                       "so its figures are not those of its Load",
                       point->span.name);
    return outcome->end == END_COMPLETE;
}

/* The run that measured the most is not stored, so the next one tells how the files came to be. */
static void take_preparation(struct outcome *outcome, const struct outcome *unstored)
{
    for (size_t i = 0; i < min_u64(outcome->target_count, unstored->target_count); i++) {
        struct outcome_target *target = &outcome->targets[i];

        if (!unstored->targets[i].preparation || !target->preparation ||
            strcmp(target->preparation, "reused") != 0)
            continue;
        free(target->preparation);
        target->preparation = text_copy(unstored->targets[i].preparation);
        target->preparation_ns = unstored->targets[i].preparation_ns;
    }
}

/* For a run whose Load is a share of the most, which is measured first unless it is known. */
static void execute_share(const struct walk *walk, const struct span_point *point,
                          struct scheduled_run run, struct outcome *outcome,
                          struct run_summary *summary)
{
    const struct maxima *maxima = &walk->batch->maxima;

    if (!maxima_find(maxima, run.label.span, point) &&
        !measure_most(walk, point, run, outcome, summary))
        return;

    struct outcome unstored = *outcome;

    *outcome = (struct outcome){ 0 };
    summary_free(summary);
    run.most_per_second = maxima_find(maxima, run.label.span, point);
    execute(walk, &run, outcome, summary);
    take_preparation(outcome, &unstored);
    outcome_free(&unstored);
}

/* Returns whether the batch goes on. */
static bool make_run(const struct walk *walk, const struct scheduled_run *run, struct walk_end *end)
{
    struct outcome outcome = { 0 };
    struct run_summary summary = { 0 };
    struct span_point point;
    struct error err;

    if (!executor_point(walk->batch->profile, run, &point, &err))
        return fail(end, &err);
    if (load_needs_most(&point.span))
        execute_share(walk, &point, *run, &outcome, &summary);
    else
        execute(walk, run, &outcome, &summary);
    if (walk->take_outcome)
        walk->take_outcome(walk->context, &outcome);
    notice_flush(0);
    end->stuck = executor_may_be_stuck(&outcome);
    if (outcome.end == END_HUNG || watchdog_gave_up())
        outlet_hurry();
    if (outcome_has_error(&outcome))
        fail(end, &outcome.error);

    summary.label = run->label;
    summary_describe_storage(&summary, &outcome);
    for (size_t i = 0; i < point.setting_count; i++)
        summary_add_setting(&summary, point.settings[i].key, point.settings[i].value);

    stop_guard_begin();

    bool goes_on = save_run(walk, &point.span, &outcome, &summary, end);

    /* After the result, which matters more if their file system hangs. */
    if (!logs_save(walk->logs, &point.span, run->label, &outcome, &err))
        goes_on = fail(end, &err);
    stop_guard_end();
    summary_free(&summary);
    outcome_free(&outcome);
    span_point_free(&point);
    return goes_on;
}

struct walk_end walk_batch(const struct walk *walk)
{
    struct walk_end end = { .has_document = true, .has_measured = walk->batch->totals.runs > 0 };
    struct scheduled_run run;
    bool goes_on = true;

    while (goes_on && !stop_requested() && batch_next(walk->batch, &run))
        goes_on = make_run(walk, &run, &end);
    notice_status_line(NULL);
    if (batch_has_unlimited_errors(walk->batch)) {
        struct error err;

        error_note(&err, STATUS_FAILED,
                   "requests failed, and no limit on errors or outage allows that. To test a "
                   "failover, add one such as --require 'outage<30s'");
        fail(&end, &err);
    }
    return end;
}

void walk_conclude(const struct walk *walk, struct walk_end *end)
{
    struct batch *batch = walk->batch;
    struct error err;

    if (!end->has_document)
        return;

    FILE *tail = spool_stream(walk->spool);

    batch_write_skipped(batch, tail);
    document_write_totals(tail, &batch->totals);
    batch_write_answers(batch, tail);
    document_write_warnings(tail);
    document_write_end(tail, batch_remainder(batch).runs > 0);
    end->has_document = spool_close_stream(tail, &err) || fail(end, &err);
}
