/* Simulated histories, for the test of stats/steps.h and for `make trial-history`. */
#pragma once
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"
#include "stats/steps.h"

/* Only the first metric moves, and each has noise of its own, which is the hardest case both for
 * finding a step and for accusing nothing. Places count from 1, and 0 is none. */
struct shape {
    const char *name;
    size_t results, metrics;
    double noise;
    size_t from, to; /* the step is anywhere between these, up or down */
    size_t second;   /* another follows so many results later */
    double outlier;  /* one result, anywhere, is off by up to this share */
    double drift;    /* over the whole history */
    double
        spikes; /* the share of the values of two other metrics that are 2 to 10 times too high */
    bool collapses; /* after the step, each value is 10 to 50% of what it would be */
};

/* Shares of the histories. */
struct rates {
    double placed;  /* each step was found within one result */
    double accused; /* a step was found where there is none */
    double drifted;
};

static inline double history_normal(struct rng *rng)
{
    return sqrt(-2 * log(rng_unit(rng))) * cos(2 * M_PI * rng_unit(rng));
}

static inline void history_draw(const struct shape *shape, size_t metric, const size_t at[2],
                                struct rng *rng, double *values)
{
    double sizes[2] = { rng_below(rng, 2) ? 1.15 : 0.85, rng_below(rng, 2) ? 1.15 : 0.85 };

    for (size_t i = 0; i < shape->results; i++) {
        values[i] = 1000 * (1 + shape->noise * history_normal(rng));
        if (shape->collapses)
            sizes[0] = 0.1 + 0.4 * rng_unit(rng);
        for (size_t k = 0; metric == 0 && k < 2; k++)
            values[i] *= at[k] && i + 1 >= at[k] ? sizes[k] : 1;
        if (metric == 0)
            values[i] *= 1 + shape->drift * (double)i / (double)(shape->results - 1);
        if ((metric == 1 || metric == 2) && rng_unit(rng) < shape->spikes)
            values[i] *= 2 + 8 * rng_unit(rng);
    }
}

static inline struct rates history_rates(const struct shape *shape, size_t trials)
{
    struct rng rng = rng_seeded(shape->results + shape->metrics);
    double *values = memory_zeroed(shape->results, sizeof *values);
    struct rates rates = { 0 };

    for (size_t trial = 0; trial < trials; trial++) {
        size_t first = shape->from + rng_below(&rng, shape->to - shape->from + 1);
        size_t at[2] = { first, shape->second ? first + shape->second : 0 };
        size_t night = rng_below(&rng, shape->results);
        double off = 1 + shape->outlier * (2 * rng_unit(&rng) - 1);
        bool found[2] = { !at[0], !at[1] }, accused = false, drifted = false;

        for (size_t metric = 0; metric < shape->metrics; metric++) {
            history_draw(shape, metric, at, &rng, values);
            values[night] *= off;

            struct steps steps =
                steps_find(values, shape->results, STEPS_RISK / (double)shape->metrics);

            for (const struct step *step = steps.items; step < steps.items + steps.count; step++) {
                size_t k = at[1] && step->at + 2 >= at[1];
                bool is_right = metric == 0 && at[k] && step->at + 2 >= at[k] && step->at <= at[k];

                drifted |= step->is_drift;
                found[k] |= !step->is_drift && is_right;
                accused |= !step->is_drift && !is_right;
            }
            steps_free(&steps);
        }
        rates.placed += (found[0] && found[1]) / (double)trials;
        rates.accused += accused / (double)trials;
        rates.drifted += drifted / (double)trials;
    }
    free(values);
    return rates;
}
