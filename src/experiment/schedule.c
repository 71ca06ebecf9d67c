#include "experiment/schedule.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/rng.h"
#include "experiment/precision.h"
#include "experiment/verdict.h"

/* A fresh order in each round turns the device's drift into noise that the intervals show, where a
 * fixed order would make it look like an effect of the key. */
static void start_round(struct experiment *experiment)
{
    uint64_t seed = rng_derive(rng_derive(experiment->seed, experiment->span), ++experiment->round);
    struct rng rng = rng_seeded(seed);

    if (!experiment->visits)
        experiment->visits = memory_zeroed(experiment->point_count, sizeof(size_t));
    for (size_t i = 0; i < experiment->point_count; i++) {
        size_t other = rng_below(&rng, i + 1);

        experiment->visits[i] = experiment->visits[other];
        experiment->visits[other] = i;
    }
    experiment->visited = 0;
}

static struct scheduled_run next_in_grid(struct experiment *experiment)
{
    for (;; experiment->visited++) {
        if (experiment->round == 0 || experiment->visited == experiment->point_count)
            start_round(experiment);

        size_t index = experiment->visits[experiment->visited];
        size_t earlier_runs = (experiment->round - 1) * experiment->point_count;

        if (experiment->points[index].samples.runs < experiment->round)
            return (struct scheduled_run){
                .label = { experiment->span, (uint32_t)index + 1, experiment->round },
                .sequence = (uint32_t)(earlier_runs + index + 1),
            };
    }
}

/* The runs that a search has made of the value that it is trying now. */
static size_t runs_of_value(const struct experiment *experiment)
{
    if (experiment->search.stage == SEARCH_PROBE)
        return 0;

    const struct point *last = &experiment->points[experiment->point_count - 1];

    if (experiment->search.stage == SEARCH_RETRY)
        return last->samples.runs;
    return last->confirming ? last->samples.runs : 0;
}

static struct scheduled_run next_in_search(const struct experiment *experiment)
{
    size_t done = runs_of_value(experiment);
    size_t id = experiment->point_count + (done == 0);

    return (struct scheduled_run){
        .label = { experiment->span, (uint32_t)id, (uint32_t)done + 1 },
        .value = experiment->search.value,
        .sequence = (uint32_t)experiment->runs + 1,
    };
}

bool schedule_next(struct experiment *experiment, struct scheduled_run *run)
{
    if (experiment_is_over(experiment))
        return false;
    experiment->is_live = true;
    *run = experiment->kind == KIND_SEARCH ? next_in_search(experiment) : next_in_grid(experiment);
    return true;
}

/* After a whole round. A stored run says what was decided, since the limits and the baseline by
 * which it is read back need not be those that it ran with. */
static void end_round(struct experiment *experiment, const struct run_summary *summary)
{
    if (experiment->spec.precision == 0 || summary->label.round < PRECISION_LEAST_ROUNDS)
        return;
    experiment->rounds_end =
        experiment->is_live ? precision_decide(experiment) : summary->rounds_end;
}

static bool add_to_grid(struct experiment *experiment, const struct run_summary *summary)
{
    struct run_label label = summary->label;

    if (label.point < 1 || label.point > experiment->point_count ||
        label.round > experiment->spec.repeat || experiment->rounds_end)
        return false;

    struct samples *samples = &experiment->points[label.point - 1].samples;

    if (label.round != samples->runs + 1)
        return false;
    samples_add(samples, &experiment->columns, summary);
    samples_widen(samples, precision_confidence(experiment));
    if (++experiment->runs == label.round * experiment->point_count)
        end_round(experiment, summary);
    return true;
}

static bool run_bears_load(const struct experiment *experiment, const struct run_summary *summary)
{
    struct samples alone = { 0 };

    samples_add(&alone, &experiment->columns, summary);

    bool borne = verdict_load_is_borne(experiment, &alone);

    samples_free(&alone);
    return borne;
}

static bool is_due(const struct experiment *experiment, const struct run_summary *summary)
{
    if (search_is_over(&experiment->search))
        return false;

    struct run_label due = next_in_search(experiment).label;

    return summary->label.point == due.point && summary->label.round == due.round &&
           summary->setting_count == 1 &&
           strtoull(summary->settings->value, NULL, 10) == experiment->search.value;
}

/* An earlier release let some runs pass that this one does not. A stored search went on from what
 * was decided then, which its next run shows. */
static bool follow_stored_search(struct experiment *experiment, const struct run_summary *summary)
{
    struct search ours = experiment->search;

    experiment->search = experiment->if_passed;
    if (experiment->probe_count > 0 && is_due(experiment, summary)) {
        experiment->probes[experiment->probe_count - 1].passed = true;
        return true;
    }
    experiment->search = ours;
    return false;
}

static bool add_to_search(struct experiment *experiment, const struct run_summary *summary)
{
    struct search *search = &experiment->search;

    if (!is_due(experiment, summary) && !follow_stored_search(experiment, summary))
        return false;

    struct run_label due = summary->label;
    bool passed = run_bears_load(experiment, summary);

    experiment->if_passed = *search;
    if (due.round == 1)
        experiment_add_point(experiment, search->value, search->stage == SEARCH_CONFIRM);

    struct point *point = &experiment->points[due.point - 1];

    samples_add(&point->samples, &experiment->columns, summary);
    *ARRAY_APPEND(experiment->probes, experiment->probe_count) =
        (struct probe){ .point = due.point - 1, .round = due.round, .passed = passed };
    experiment->runs++;
    experiment->rounds_end = ROUNDS_GO_ON;
    if (point->confirming) {
        samples_widen(&point->samples, precision_confidence(experiment));
        end_round(experiment, summary);
        /* The runs that confirm an answer are one step together. */
        if (!experiment->rounds_end && due.round != experiment->spec.repeat)
            return true;
    }
    search_report(&experiment->if_passed, true);
    search_report(search,
                  point->confirming ? verdict_load_is_borne(experiment, &point->samples) : passed);
    return true;
}

bool schedule_add_run(struct experiment *experiment, const struct run_summary *summary)
{
    if (summary->end != END_COMPLETE) {
        experiment->runs_left_out += summary->seconds > 0 || summary->end != END_INTERRUPTED;
        experiment->runs_failed += summary->end != END_INTERRUPTED || summary->retried;
        experiment->runs_retried += summary->retried;
        return true;
    }
    experiment->has_unlimited_errors |= verdict_leaves_errors(experiment, summary);
    if (!(experiment->kind == KIND_SEARCH ? add_to_search : add_to_grid)(experiment, summary))
        return false;
    experiment->seconds += summary->seconds;
    return true;
}

void schedule_end_stored(struct experiment *experiment)
{
    if (experiment->probe_count > 0 && !search_is_over(&experiment->search) &&
        experiment->points[experiment->point_count - 1].samples.predates_outstanding &&
        search_is_over(&experiment->if_passed))
        experiment->search = experiment->if_passed;
}

static size_t runs_left_with(const struct experiment *experiment, size_t rounds)
{
    if (experiment_is_over(experiment))
        return 0;
    if (experiment->kind != KIND_SEARCH)
        return experiment->point_count * rounds - experiment->runs;

    size_t left = search_runs_left(&experiment->search, rounds);

    return experiment->search.stage == SEARCH_CONFIRM ? left - runs_of_value(experiment) : left;
}

size_t schedule_runs_left(const struct experiment *experiment)
{
    return runs_left_with(experiment, experiment->spec.repeat);
}

size_t schedule_least_runs_left(const struct experiment *experiment)
{
    if (experiment->spec.precision == 0)
        return schedule_runs_left(experiment);

    /* In a search, rounds that have ended are those of an answer that it has left behind. */
    size_t done = experiment->rounds_end ? 0 : precision_rounds(experiment);

    return runs_left_with(
        experiment, min_u64(max_u64(PRECISION_LEAST_ROUNDS, done + 1), experiment->spec.repeat));
}
