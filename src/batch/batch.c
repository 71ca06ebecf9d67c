#include "batch/batch.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "experiment/comparison.h"
#include "profile/points.h"
#include "profile/times.h"
#include "stats/steady.h"
#include "store/experiment.h"
#include "store/survey.h"

static double planned_ns(const struct span_spec *span, bool *is_open)
{
    bool by_passes = span_has_passes(span) && !span_is_idle(span);
    /* batch_remainder adds the delays that count from the start of the batch. */
    struct run_times times = times_of_run(span, TIME_NEVER);

    for (size_t i = 0; by_passes && !span->ends_with_first && i < span->target_count; i++)
        times.least_ns =
            max_u64(times.least_ns,
                    min_u64(counter_change(span->warmup_ns, span->targets[i].replay.length_ns),
                            times.duration_ns));
    if (by_passes || span->steady_round_ns)
        *is_open = true;
    return (double)(times.idle_ns + times.lead_ns) + (double)span->warmup_ns +
           STEADY_WINDOW_ROUNDS * (double)span->steady_round_ns +
           (double)(by_passes ? times.least_ns : times.duration_ns) + (double)span->cooldown_ns;
}

static bool varies_time(const struct experiment_spec *spec)
{
    return experiment_varies(spec, F_DURATION) || experiment_varies(spec, F_WARMUP) ||
           experiment_varies(spec, F_COOLDOWN) || experiment_varies(spec, F_STEADY_STATE) ||
           experiment_varies(spec, F_START_DELAY) || experiment_varies(spec, F_RAMP_TIME) ||
           experiment_varies(spec, F_RUN_TIME) || experiment_varies(spec, F_LOAD);
}

static double average_run_ns(struct batch *batch, size_t index)
{
    const struct span_spec *span = &batch->profile->spans[index];
    size_t count = span_point_count(span);
    double sum_ns = 0, least_ns = INFINITY;

    if (!varies_time(&batch->experiments[index].spec))
        return planned_ns(span, &batch->time_is_open);
    for (size_t i = 0; i < count; i++) {
        struct span_point point;

        profile_point(batch->profile, index, i, &point);

        double point_ns = planned_ns(&point.span, &batch->time_is_open);

        sum_ns += point_ns;
        least_ns = fmin(least_ns, point_ns);
        span_point_free(&point);
    }
    /* The time is then given as a lower bound, and a search may stay near its quickest end. */
    if (experiment_is_search(span->experiment) && span_replays(span))
        return least_ns;
    return sum_ns / (double)count;
}

void batch_init(struct batch *batch, const struct profile *profile)
{
    *batch = (struct batch){
        .profile = profile,
        .experiments = memory_zeroed(profile->span_count, sizeof *batch->experiments),
        .run_ns = memory_zeroed(profile->span_count, sizeof *batch->run_ns),
        .maxima_needed = memory_zeroed(profile->span_count, sizeof *batch->maxima_needed),
    };
    for (size_t i = 0; i < profile->span_count; i++) {
        experiment_init(&batch->experiments[i], &profile->spans[i], (uint32_t)i + 1);
        batch->run_ns[i] = average_run_ns(batch, i);
        batch->maxima_needed[i] = maxima_needed(profile, (uint32_t)i + 1);
    }
}

void batch_free(struct batch *batch)
{
    for (size_t i = 0; i < batch->profile->span_count; i++)
        experiment_release(&batch->experiments[i]);
    free(batch->experiments);
    free(batch->run_ns);
    free(batch->maxima_needed);
    maxima_free(&batch->maxima);
    survey_free(&batch->survey);
}

bool batch_next(struct batch *batch, struct scheduled_run *run)
{
    for (; batch->current < batch->profile->span_count; batch->current++)
        if (schedule_next(&batch->experiments[batch->current], run))
            return true;
    return false;
}

bool batch_add_run(struct batch *batch, const struct run_summary *summary,
                   const struct outcome *outcome)
{
    uint32_t span = summary->label.span;

    if (span < 1 || span > batch->profile->span_count ||
        !schedule_add_run(&batch->experiments[span - 1], summary))
        return false;
    if (batch->profile->is_survey)
        survey_add_run(&batch->survey, &batch->profile->spans[span - 1], summary, outcome);
    if (summary->retried)
        return true;
    if (summary->end == END_COMPLETE && outcome)
        maxima_recall(&batch->maxima, &batch->profile->spans[span - 1], summary, outcome);
    comparison_add_own_run(&batch->experiments[span - 1], summary);
    batch->last_span = span;
    document_totals_add(&batch->totals, summary);
    return true;
}

/* What the time span's first run waits for a StartDelay that counts from the batch's start. */
static double first_wait_ns(const struct batch *batch, size_t index, double batch_ns)
{
    const struct span_spec *span = &batch->profile->spans[index];

    return (
        double)(times_of_run(span, batch_ns < 0x1p63 ? (uint64_t)batch_ns : TIME_NEVER).idle_ns -
                times_of_run(span, TIME_NEVER).idle_ns);
}

struct batch_remainder batch_remainder(const struct batch *batch)
{
    struct batch_remainder left = { 0 };
    double past_ns = 0;

    for (size_t i = 0; i < batch->current; i++)
        past_ns += first_wait_ns(batch, i, past_ns) + batch->run_ns[i];
    for (size_t i = batch->current; i < batch->profile->span_count; i++) {
        size_t runs = schedule_runs_left(&batch->experiments[i]);
        size_t least = schedule_least_runs_left(&batch->experiments[i]);
        size_t maxima = min_u64(runs, counter_change(maxima_known(&batch->maxima, (uint32_t)i + 1),
                                                     batch->maxima_needed[i]));

        if (runs > 0 && i >= batch->last_span) {
            if (left.runs == 0)
                left.next_wait_ns = first_wait_ns(batch, i, past_ns);
            left.least_time_ns += first_wait_ns(batch, i, past_ns + left.least_time_ns);
            left.time_ns += first_wait_ns(batch, i, past_ns + left.time_ns);
        }
        left.least_runs += least;
        left.least_time_ns += (double)(least + maxima) * batch->run_ns[i];
        left.runs += runs;
        left.maxima += maxima;
        left.time_ns += (double)(runs + maxima) * batch->run_ns[i];
        if (runs && batch->experiments[i].kind == KIND_SEARCH)
            left.runs_are_estimated = true;
    }
    return left;
}

bool batch_has_answers(const struct batch *batch)
{
    for (size_t i = 0; i < batch->profile->span_count; i++)
        if (experiment_is_reported(&batch->experiments[i]))
            return true;
    return batch->profile->is_survey;
}

enum verdict batch_verdict(const struct batch *batch)
{
    enum verdict verdict = VERDICT_NONE;
    bool complete = true;

    for (size_t i = 0; i < batch->profile->span_count; i++) {
        verdict = verdict_worst(verdict, verdict_of_experiment(&batch->experiments[i]));
        complete = complete && verdict_is_complete(&batch->experiments[i]);
    }
    return verdict == VERDICT_PASS && !complete ? VERDICT_INCONCLUSIVE : verdict;
}

bool batch_has_unlimited_errors(const struct batch *batch)
{
    for (size_t i = 0; i < batch->profile->span_count; i++)
        if (batch->experiments[i].has_unlimited_errors)
            return true;
    return false;
}

void batch_write_skipped(struct batch *batch, FILE *out)
{
    for (uint32_t span = batch->last_span; span < batch->profile->span_count; span++) {
        document_write_skipped(out, &batch->profile->spans[span],
                               (struct run_label){ span + 1, 1, 1 });
        document_totals_add(&batch->totals, NULL);
    }
}

void batch_write_answers(const struct batch *batch, FILE *out)
{
    for (size_t i = 0; i < batch->profile->span_count; i++)
        if (experiment_is_reported(&batch->experiments[i]))
            experiment_write(out, &batch->experiments[i]);
    if (batch->profile->is_survey)
        survey_write(out, &batch->survey, batch_remainder(batch).runs == 0);
}
