#include "experiment/reference.h"

#include "profile/points.h"

static bool requires_comparison(const struct experiment_spec *spec)
{
    for (size_t i = 0; i < spec->requirement_count; i++)
        if (spec->requirements[i].kind == REQUIRE_WORSE_BY)
            return true;
    return false;
}

/* The point with the same load, and the first entry of every other Vary. The last Vary moves
 * fastest. */
static const struct point *on_first_curve(const struct experiment *experiment,
                                          const struct point *point)
{
    const struct experiment_spec *spec = &experiment->spec;
    size_t index =
        experiment_entry_of(spec, (size_t)(point - experiment->points), experiment->along);

    for (size_t i = experiment->along + 1; i < spec->vary_count; i++)
        index *= spec->varies[i].entry_count;
    return &experiment->points[index];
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

    if (!reference || experiment->columns.of_targets[column].pattern)
        return (struct estimate){ 0 };
    return samples_ratio(&point->samples, reference, column, !experiment->baseline.path);
}

const struct samples *reference_of_target(const struct experiment *experiment,
                                          const struct point *point,
                                          const struct target_samples *target)
{
    const struct samples *reference = reference_samples(experiment, point);

    if (!reference)
        return NULL;

    const struct target_samples *other =
        reference->target_count == 1
            ? reference->targets
            : samples_target(reference, target->name, (size_t)(target - point->samples.targets));

    return other ? &other->samples : NULL;
}

struct estimate reference_target_ratio(const struct experiment *experiment,
                                       const struct point *point,
                                       const struct target_samples *target, size_t column)
{
    const struct samples *reference = reference_of_target(experiment, point, target);

    if (!reference)
        return (struct estimate){ 0 };
    return samples_ratio(&target->samples, reference, column, !experiment->baseline.path);
}
