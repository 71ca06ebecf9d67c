#include "batch/maxima.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "profile/load.h"

#define CANNOT_MEASURE "cannot measure the most that %s can do, of which its Load is a share: "

static uint64_t hash_setting(uint64_t hash, const char *key, const char *value)
{
    const char *dot = strrchr(key, '.');

    if (strcasecmp(dot ? dot + 1 : key, fields[F_LOAD].name) == 0)
        return hash;
    return XXH3_64bits_withSeed(value, strlen(value) + 1, hash);
}

static uint64_t hash_point(const struct span_point *point)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < point->setting_count; i++)
        hash = hash_setting(hash, point->settings[i].key, point->settings[i].value);
    return hash;
}

static const struct maximum *find(const struct maxima *maxima, uint32_t span, uint64_t settings)
{
    for (size_t i = 0; i < maxima->count; i++)
        if (maxima->items[i].span == span && maxima->items[i].settings == settings)
            return &maxima->items[i];
    return NULL;
}

const double *maxima_find(const struct maxima *maxima, uint32_t span,
                          const struct span_point *point)
{
    const struct maximum *found = find(maxima, span, hash_point(point));

    return found && found->target_count == point->span.target_count ? found->per_second : NULL;
}

static double *add(struct maxima *maxima, uint32_t span, uint64_t settings, size_t target_count)
{
    struct maximum *maximum = (struct maximum *)find(maxima, span, settings);

    if (!maximum)
        maximum = ARRAY_APPEND(maxima->items, maxima->count);
    maximum->span = span;
    maximum->settings = settings;
    maximum->target_count = target_count;
    maximum->per_second = memory_resize(maximum->per_second, target_count, sizeof(double));
    return maximum->per_second;
}

/* A maximum that is too low would make every level easier than it says. */
bool maxima_measure(struct maxima *maxima, uint32_t span, const struct span_point *point,
                    const struct outcome *outcome, const struct checks *checks, struct error *err)
{
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].status == CHECK_INVALID)
            return error_set(err, CANNOT_MEASURE "%s", point->span.name, checks->items[i].text);
    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct outcome_target *target = &outcome->targets[i];

        if (io_stats_errors(&target->stats) > 0)
            return error_set(err, CANNOT_MEASURE "requests failed (%s)", target->name,
                             target->first_error ? target->first_error : "in another rank");
        if (point->span.targets[i].pace.follows_most && outcome_requests(target) == 0)
            return error_set(err, CANNOT_MEASURE "nothing completed in its Duration", target->name);
    }

    double *per_second = add(maxima, span, hash_point(point), outcome->target_count);

    for (size_t i = 0; i < outcome->target_count; i++)
        per_second[i] = (double)outcome_requests(&outcome->targets[i]) * (double)NS_PER_S /
                        (double)outcome_window_ns(outcome, &outcome->targets[i]);
    return true;
}

void maxima_recall(struct maxima *maxima, const struct span_spec *span,
                   const struct run_summary *summary, const struct outcome *outcome)
{
    uint64_t settings = 0;
    bool has_most = false;

    for (size_t i = 0; span->experiment && i < outcome->target_count; i++)
        has_most |= outcome->targets[i].most_per_second > 0;
    for (size_t i = 0; i < summary->setting_count; i++)
        settings = hash_setting(settings, summary->settings[i].key, summary->settings[i].value);
    if (!has_most || find(maxima, summary->label.span, settings))
        return;

    double *per_second = add(maxima, summary->label.span, settings, outcome->target_count);

    for (size_t i = 0; i < outcome->target_count; i++)
        per_second[i] = outcome->targets[i].most_per_second;
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

size_t maxima_needed(const struct profile *profile, uint32_t span)
{
    const struct span_spec *first = &profile->spans[span - 1];
    size_t count = 0, distinct = 0;

    if (!first->has_load && !experiment_varies(first->experiment, F_LOAD))
        return 0;

    uint64_t *hashes = memory_zeroed(span_point_count(first), sizeof *hashes);

    for (size_t i = 0; i < span_point_count(first); i++) {
        struct span_point point;

        profile_point(profile, span - 1, i, &point);
        if (load_needs_most(&point.span))
            hashes[count++] = hash_point(&point);
        span_point_free(&point);
    }
    qsort(hashes, count, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || hashes[i] != hashes[i - 1];
    free(hashes);
    return distinct;
}

size_t maxima_known(const struct maxima *maxima, uint32_t span)
{
    size_t count = 0;

    for (size_t i = 0; i < maxima->count; i++)
        count += maxima->items[i].span == span;
    return count;
}

void maxima_free(struct maxima *maxima)
{
    for (size_t i = 0; i < maxima->count; i++)
        free(maxima->items[i].per_second);
    free(maxima->items);
}
