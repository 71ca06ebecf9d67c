#include "experiment/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static int higher_first(double a, double b)
{
    return (a < b) - (a > b);
}

static double strain_of(const struct standing *standing)
{
    return standing->requirement ? verdict_strain(standing->requirement, &standing->judgement) : 0;
}

static int compare_judgements(const struct standing *a, const struct standing *b)
{
    int order = higher_first(a->judgement.verdict, b->judgement.verdict);

    return order ? order : higher_first(strain_of(a), strain_of(b));
}

static int compare_speeds(const struct standing *a, const struct standing *b)
{
    int order = higher_first(a->straggler, b->straggler);

    if (!order)
        order = higher_first(a->slowness_ms, b->slowness_ms);
    if (!order)
        order = -higher_first(samples_mean(&a->target->samples, COLUMN_OPS).value,
                              samples_mean(&b->target->samples, COLUMN_OPS).value);
    return order;
}

int standing_compare(const struct standing *a, const struct standing *b)
{
    int order = compare_judgements(a, b);

    return order ? order : compare_speeds(a, b);
}

const struct standing *ranking_slowest(const struct ranking *ranking)
{
    const struct standing *slowest = ranking->standings;

    for (size_t i = 1; i < ranking->count; i++)
        if (compare_speeds(&ranking->standings[i], slowest) < 0)
            slowest = &ranking->standings[i];
    return slowest;
}

static int worst_first(const void *left, const void *right)
{
    const struct standing *a = left, *b = right;
    int order = standing_compare(a, b);

    return order ? order : (a->target > b->target) - (a->target < b->target);
}

/* The longest of its means, since that of reads and writes leaves out flushes and trims. */
static double slowness_ms(const struct experiment *experiment, const struct samples *samples)
{
    const struct metric_def *mean = metric_def_of("mean");
    double longest = NAN;

    for (size_t column = 0; column < experiment->columns.count; column++) {
        if (metric_def_of(experiment->columns.names[column]) != mean)
            continue;

        struct estimate latency = samples_mean(samples, column);

        if (latency.count)
            longest = fmax(longest, latency.value);
    }
    return isnan(longest) ? INFINITY : longest;
}

static struct standing standing_of(const struct experiment *experiment, const struct point *point,
                                   const struct target_samples *target)
{
    struct standing standing = { target, .slowness_ms = slowness_ms(experiment, &target->samples) };

    standing.straggler = samples_raised(&target->samples, "straggler");
    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        struct standing other = standing;

        other.requirement = &experiment->spec.requirements[i];
        other.judgement = verdict_judge_target(experiment, point, target, other.requirement);
        if (other.judgement.verdict != VERDICT_NONE && compare_judgements(&other, &standing) < 0)
            standing = other;
    }
    return standing;
}

struct ranking ranking_make(const struct experiment *experiment, const struct point *point)
{
    size_t count = point->samples.target_count;
    struct ranking ranking = { memory_zeroed(count, sizeof *ranking.standings), .count = count };

    for (size_t i = 0; i < count; i++) {
        ranking.standings[i] = standing_of(experiment, point, &point->samples.targets[i]);
        ranking.judged += ranking.standings[i].judgement.verdict != VERDICT_NONE;
        ranking.passed += ranking.standings[i].judgement.verdict == VERDICT_PASS;
    }
    qsort(ranking.standings, count, sizeof *ranking.standings, worst_first);
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->standings);
    *ranking = (struct ranking){ 0 };
}
