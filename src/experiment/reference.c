#include "experiment/reference.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "metric/metric.h"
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

    if (!reference || experiment->columns.of_targets[column].pattern ||
        (reference->power_sources != point->samples.power_sources &&
         metric_is_of_power(experiment->columns.names[column])))
        return (struct estimate){ 0 };
    return samples_ratio(&point->samples, reference, column, !experiment->baseline.path);
}

/* As disk2 and disk3 are. */
static bool are_of_a_kind(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return !a[strspn(a, "0123456789")] && !b[strspn(b, "0123456789")];
}

/* The only one among `others` that has the target's path and is of its kind, or NULL. */
static const struct target_samples *on_same_path(const struct samples *others,
                                                 const struct target_samples *target)
{
    const struct target_samples *found = NULL;

    for (const struct target_samples *other = others->targets;
         other < others->targets + others->target_count; other++) {
        if (other->path_hash != target->path_hash || !are_of_a_kind(other->name, target->name))
            continue;
        if (found)
            return NULL;
        found = other;
    }
    return found;
}

static bool is_unlike(const struct names *unlike, const char *name)
{
    for (size_t i = 0; i < unlike->count; i++)
        if (strcmp(name, unlike->items[i]) == 0 || name_is_member(name, unlike->items[i]))
            return true;
    return false;
}

/* The numbers of a group's targets follow the order of the command line, and shift when a drive
 * drops out of it. So against a baseline, the path comes before the name. */
static const struct target_samples *partner_of(const struct experiment *experiment,
                                               const struct samples *own,
                                               const struct target_samples *target,
                                               const struct samples *reference)
{
    const struct target_samples *namesake =
        samples_target(reference, target->name, (size_t)(target - own->targets));

    if (reference->target_count == 1)
        return namesake || !is_unlike(&experiment->baseline.unlike, target->name)
                   ? reference->targets
                   : NULL;
    if (!experiment->baseline.path || (namesake && namesake->path_hash == target->path_hash))
        return namesake;

    const struct target_samples *moved = on_same_path(reference, target);

    return moved ? moved : namesake && !on_same_path(own, namesake) ? namesake : NULL;
}

const struct samples *reference_of_target(const struct experiment *experiment,
                                          const struct point *point,
                                          const struct target_samples *target)
{
    const struct samples *reference = reference_samples(experiment, point);
    const struct target_samples *partner =
        reference ? partner_of(experiment, &point->samples, target, reference) : NULL;

    return partner ? &partner->samples : NULL;
}

const struct target_samples *reference_missing_target(const struct experiment *experiment,
                                                      const struct point *point,
                                                      const char *pattern)
{
    const struct samples *reference = reference_samples(experiment, point);
    const struct target_samples *missing = NULL;

    if (!reference || !experiment->baseline.path)
        return NULL;

    bool *present = memory_zeroed(reference->target_count, sizeof *present);

    for (size_t i = 0; i < point->samples.target_count; i++) {
        const struct target_samples *partner =
            partner_of(experiment, &point->samples, &point->samples.targets[i], reference);

        if (partner)
            present[partner - reference->targets] = true;
    }
    for (size_t i = 0; i < reference->target_count && !missing; i++)
        if (!present[i] && metric_pattern_matches(pattern, reference->targets[i].name))
            missing = &reference->targets[i];
    free(present);
    return missing;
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
