#include "experiment/reference.h"

static bool requires_comparison(const struct experiment_spec *spec)
{
    for (size_t i = 0; i < spec->requirement_count; i++)
        if (spec->requirements[i].kind == REQUIRE_WORSE_BY)
            return true;
    return false;
}

/* Every curve has the same loads, so the first one has this point's. */
static const struct point *on_first_curve(const struct experiment *experiment,
                                          const struct point *point)
{
    size_t low = 0;
    size_t high = experiment_curve_length(experiment) - 1;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (experiment_point_at(experiment, 0, middle)->x < point->x)
            low = middle + 1;
        else
            high = middle;
    }
    return experiment_point_at(experiment, 0, low);
}

const struct point *reference_point(const struct experiment *experiment, const struct point *point)
{
    if (experiment->baseline.path)
        return NULL;
    if (experiment->kind == KIND_COMPARISON)
        return experiment->points;
    if (experiment->kind != KIND_SWEEP)
        return NULL;
    if (experiment->curve_count > 1)
        return on_first_curve(experiment, point);
    return requires_comparison(&experiment->spec) ? experiment->points : NULL;
}

const struct samples *reference_samples(const struct experiment *experiment,
                                        const struct point *point)
{
    const struct point *other = reference_point(experiment, point);
    const struct samples *samples = &experiment->baseline.general;

    if (other == point || !experiment_point_counts(experiment, point))
        return NULL;
    if (other)
        samples = &other->samples;
    else if (point->baseline.runs)
        samples = &point->baseline;
    return samples->runs ? samples : NULL;
}

struct estimate reference_ratio(const struct experiment *experiment, const struct point *point,
                                size_t column)
{
    const struct samples *reference = reference_samples(experiment, point);

    if (!reference)
        return (struct estimate){ 0 };
    return samples_ratio(&point->samples, reference, column, !experiment->baseline.path);
}
