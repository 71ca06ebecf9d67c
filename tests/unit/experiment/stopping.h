/* Batches with a Precision of 2% on a simulated device whose true rate is known, through the real
 * profile reader, schedule and verdict. Seeded, so the same case gives the same figures. */
#pragma once
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"
#include "experiment/comparison.h"
#include "experiment/precision.h"
#include "experiment/reference.h"
#include "experiment/schedule.h"
#include "experiment/verdict.h"
#include "profile/read.h"

#define TRUE_RATE 1000.0
#define TRUE_CHANGE 0.95

#define PRECISE "<Precision>2%</Precision>"
#define TWO_POINTS "<Vary Key='WriteRatio'>0 100</Vary>"
#define JUST_WORSE "<Require Metric='ops' WorseBy='4.999%'/>"

/* Each limit but the near one is just missed by the truth, so a pass is false. */
enum scene {
    NO_LIMIT,
    LIMIT_NEAR,
    LIMIT_MISSED,
    PAIR,
    PAIR_MISSED,
    BASELINE_MISSED,         /* against three runs */
    STOPPED_BASELINE_MISSED, /* against a batch with the same Precision */
    SCENE_COUNT
};

struct stopping_case {
    enum scene scene;
    unsigned most_rounds;
    double noise; /* the deviation of a run, over the precision */
    bool skewed;  /* towards slow runs, with a skewness of -0.9 */
};

/* Shares and means over the trials. */
struct stopping_result {
    double covered, passed, rounds;
};

/* With a mean of 0 and a deviation of 1. */
static inline double stopping_scatter(struct rng *rng, bool skewed)
{
    const double shape = 0.286;
    double radius = sqrt(-2 * log(rng_unit(rng)));
    double normal = radius * cos(2 * M_PI * rng_unit(rng));

    return skewed ? (1 - exp(shape * normal - shape * shape / 2)) / sqrt(expm1(shape * shape))
                  : normal;
}

static inline struct profile *stopping_profile(unsigned rounds, const char *elements)
{
    struct diagnostics list = { 0 };
    char *text = text_format("<Profile><TimeSpans><TimeSpan><Experiment><Repeat>%u</Repeat>%s"
                             "</Experiment><Targets><Target><Path>t</Path></Target></Targets>"
                             "</TimeSpan></TimeSpans></Profile>",
                             rounds, elements);
    struct profile *profile = profile_read(&(struct profile_request){ .text = text }, &list);

    diagnostics_free(&list);
    free(text);
    return profile;
}

/* The second point, and a batch that has a baseline, run at TRUE_CHANGE of the rate. If `user` is
 * given, these runs become its baseline. */
static inline void stopping_run(struct experiment *experiment, struct experiment *user,
                                const struct stopping_case *with, struct rng *rng)
{
    struct scheduled_run run;

    while (schedule_next(experiment, &run)) {
        struct run_summary summary = { .label = run.label, .seconds = 1 };
        double share = run.label.point == 2 || experiment->baseline.path ? TRUE_CHANGE : 1;
        double rate =
            TRUE_RATE * share * (1 + 0.02 * with->noise * stopping_scatter(rng, with->skewed));

        metrics_add(&summary.metrics, "ops", rate);
        schedule_add_run(experiment, &summary);
        if (user)
            comparison_add_baseline_run(user, &summary);
        summary_free(&summary);
    }
    if (user) {
        user->baseline.path = text_copy("baseline");
        comparison_take_answer(user, experiment);
    }
}

/* The first point's rate with its interval, as a verdict sees it. */
static inline struct estimate judged_rate(const struct experiment *experiment)
{
    char ops[] = "ops";
    struct require_spec any = { .metric = ops, .kind = REQUIRE_MAX, .limit = INFINITY };

    return verdict_judge(experiment, experiment->points, &any).figure;
}

static inline struct stopping_result stopping_simulate(struct stopping_case with, unsigned trials)
{
    static const char *const elements[SCENE_COUNT] = {
        [NO_LIMIT] = PRECISE,
        [LIMIT_NEAR] = PRECISE "<Require Metric='ops' Min='990'/>",
        [LIMIT_MISSED] = PRECISE "<Require Metric='ops' Min='1000.01'/>",
        [PAIR] = PRECISE TWO_POINTS,
        [PAIR_MISSED] = PRECISE TWO_POINTS JUST_WORSE,
        [BASELINE_MISSED] = PRECISE JUST_WORSE,
        [STOPPED_BASELINE_MISSED] = PRECISE JUST_WORSE,
    };
    struct profile *profile = stopping_profile(with.most_rounds, elements[with.scene]);
    struct profile *earlier = with.scene == BASELINE_MISSED
                                  ? stopping_profile(3, "")
                                  : stopping_profile(with.most_rounds, PRECISE);
    struct rng rng = rng_seeded(rng_derive(with.most_rounds, (uint64_t)(with.noise * 100)));
    struct stopping_result result = { 0 };

    for (unsigned trial = 0; trial < trials; trial++) {
        struct experiment experiment, baseline;

        experiment_init(&experiment, profile->spans, 1);
        if (with.scene >= BASELINE_MISSED) {
            experiment_init(&baseline, earlier->spans, 1);
            stopping_run(&baseline, &experiment, &with, &rng);
            experiment_release(&baseline);
        }
        stopping_run(&experiment, NULL, &with, &rng);

        const struct point *last = &experiment.points[experiment.point_count - 1];
        struct estimate figure = with.scene >= PAIR ? reference_ratio(&experiment, last, COLUMN_OPS)
                                                    : judged_rate(&experiment);
        double truth = with.scene >= PAIR ? TRUE_CHANGE : TRUE_RATE;

        result.covered += figure.low <= truth && truth <= figure.high;
        result.passed += verdict_of_experiment(&experiment) == VERDICT_PASS;
        result.rounds += (double)precision_rounds(&experiment);
        experiment_release(&experiment);
    }
    profile_free(earlier);
    profile_free(profile);
    return (struct stopping_result){ result.covered / trials, result.passed / trials,
                                     result.rounds / trials };
}
