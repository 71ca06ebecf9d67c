#include "history/collection.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/list.h"
#include "base/memory.h"
#include "base/notice.h"
#include "profile/compare.h"
#include "profile/read.h"

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text) + 1, seed);
}

void collection_add_absentee(struct collection *collection, const char *name, const char *why,
                             bool is_fault)
{
    *ARRAY_APPEND(collection->absentees, collection->absentee_count) =
        (struct absentee){ text_copy(name), text_copy(why), is_fault };
    collection->fault_count += is_fault;
}

/* Sorting results into set-ups */

/* Each is read once, since a year of nights has one profile. */
static struct known_profile profile_of(struct collection *collection, const char *xml)
{
    uint64_t hash = hash_text(xml ? xml : "", 0);

    for (size_t i = 0; i < collection->profile_count; i++)
        if (collection->profiles[i].text_hash == hash)
            return collection->profiles[i];
    return *ARRAY_APPEND(collection->profiles, collection->profile_count) =
               (struct known_profile){ hash, xml ? profile_read_stored(NULL, xml) : NULL };
}

/* Release 1.0 stored 'errors<1' as another limit than is stored today. */
static bool differ_only_in_limits(const struct profile *a, const struct profile *b)
{
    if (!a || !b)
        return false;

    struct profile_differences differences = profile_compare(a, b);
    bool same = differences.count == 0;

    profile_differences_free(&differences);
    return same;
}

static bool belongs(const struct digest *digest, const struct profile *profile,
                    uint64_t profile_key, const struct setup *setup)
{
    const struct digest *first = setup->results;
    bool has_other_hash = false;

    if (strcmp(digest->label, first->label) != 0 || strcmp(digest->host, first->host) != 0 ||
        strcmp(digest->paths, first->paths) != 0)
        return false;
    /* A run that failed early may not have come to list its ranks. */
    for (const struct digest *other = first; other < first + setup->count; other++)
        if (digest->ranks && other->ranks && digest->ranks != other->ranks)
            return false;
    for (const struct digest *other = first; digest->profile_hash && other < first + setup->count;
         other++) {
        if (other->profile_hash && strcmp(digest->profile_hash, other->profile_hash) == 0)
            return true;
        has_other_hash |= !digest->is_older && !other->is_older;
    }
    return !has_other_hash &&
           (profile_key == setup->profile_key || (digest->is_older != first->is_older &&
                                                  differ_only_in_limits(profile, setup->profile)));
}

/* By what was measured, so that neither another encoding nor new limits hide a copy. */
static bool is_copy(const struct digest *a, const struct digest *b)
{
    return a->fingerprint == b->fingerprint && a->seconds == b->seconds &&
           a->started_ns == b->started_ns && a->state == b->state;
}

void collection_add(struct collection *collection, struct digest *digest)
{
    struct known_profile known = profile_of(collection, digest->profile_xml);
    uint64_t key = known.profile ? known.profile->hash_1_0 : known.text_hash;
    struct setup *setup = NULL;

    free(digest->profile_xml);
    digest->profile_xml = NULL;
    for (size_t i = 0; !setup && i < collection->setup_count; i++)
        setup = belongs(digest, known.profile, key, &collection->setups[i]) ? &collection->setups[i]
                                                                            : NULL;
    if (!setup) {
        setup = ARRAY_APPEND(collection->setups, collection->setup_count);
        *setup = (struct setup){ .profile = known.profile, .profile_key = key };
    }
    for (size_t i = 0; i < setup->count; i++) {
        struct digest *original = &setup->results[i];

        if (!is_copy(digest, original))
            continue;
        /* The two may have been held to different limits. */
        if (digest->verdict > original->verdict) {
            struct digest milder = *original;

            *original = *digest;
            *digest = milder;
        }

        char *why = text_format("the same result as %s, which counts once", original->name);

        notice_warning("%s: %s", digest->name, why);
        collection_add_absentee(collection, digest->name, why, false);
        free(why);
        digest_free(digest);
        return;
    }
    *ARRAY_APPEND(setup->results, setup->count) = *digest;
    *digest = (struct digest){ 0 };
    collection->result_count++;
}

/* Histories */

static int by_date(const void *one, const void *other)
{
    const struct digest *a = one, *b = other;

    if (a->is_dated != b->is_dated)
        return a->is_dated ? -1 : 1;
    if (a->seconds != b->seconds)
        return a->seconds < b->seconds ? -1 : 1;
    if (a->started_ns != b->started_ns)
        return a->started_ns < b->started_ns ? -1 : 1;
    return strverscmp(a->name, b->name);
}

const struct trend *setup_trend(const struct setup *setup, const struct measurement *like,
                                size_t likely)
{
    for (size_t i = 0; i < setup->trend_count; i++) {
        const struct trend *trend = &setup->trends[(likely + i) % setup->trend_count];

        if (trend->first->span == like->span && strcmp(trend->first->metric, like->metric) == 0 &&
            strcmp(trend->first->point, like->point) == 0)
            return trend;
    }
    return NULL;
}

static void add_trend(struct setup *setup, const struct measurement *first, size_t likely)
{
    double *values = memory_zeroed(setup->count, sizeof *values);

    for (size_t i = 0; i < setup->count; i++) {
        const struct measurement *measurement =
            digest_measurement(&setup->results[i], first, likely);
        double sum = 0;

        for (size_t round = 0; measurement && round < measurement->round_count; round++)
            sum += measurement->rounds[round];
        values[i] = measurement ? sum / (double)measurement->round_count : NAN;
    }
    *ARRAY_APPEND(setup->trends, setup->trend_count) = (struct trend){ first, values, { 0 } };
}

/* Where there never was one, it is not worth a chart. */
static bool is_no_outage(const struct measurement *measurement)
{
    for (size_t i = 0; i < measurement->round_count; i++)
        if (measurement->rounds[i] > 0)
            return false;
    return strcmp(measurement->metric, "outage") == 0;
}

static void follow(struct setup *setup)
{
    qsort(setup->results, setup->count, sizeof *setup->results, by_date);
    for (const struct digest *digest = setup->results; digest < setup->results + setup->count;
         digest++) {
        setup->dated += digest->is_dated;
        for (size_t i = 0;
             i < digest->measurement_count && setup->trend_count < DIGEST_MOST_MEASUREMENTS; i++)
            if (!is_no_outage(&digest->measurements[i]) &&
                !setup_trend(setup, &digest->measurements[i], i))
                add_trend(setup, &digest->measurements[i], i);
    }
    for (size_t i = 0; i < setup->trend_count; i++)
        setup->trends[i].steps = steps_find(setup->trends[i].values, setup->dated,
                                            STEPS_RISK / (double)setup->trend_count);
}

struct level setup_level(const struct setup *setup, const struct trend *trend)
{
    struct level level = { .values = memory_zeroed(setup->count, sizeof *level.values) };
    size_t from = 0, to = setup->count, only = 0;

    for (const struct step *step = trend->steps.items;
         step && step < trend->steps.items + trend->steps.count; step++) {
        from = step->is_drift ? step->at + (step->last - step->at) * 3 / 4 : step->at;
        to = setup->dated;
    }
    for (size_t i = from; i < to; i++) {
        if (!isnan(trend->values[i])) {
            level.values[level.count++] = trend->values[i];
            level.has_unusual |= i < setup->dated && trend->steps.unusual[i];
            only = i;
        }
    }
    if (level.count != 1)
        return level;
    free(level.values);

    const struct measurement *measurement =
        digest_measurement(&setup->results[only], trend->first, 0);

    return (
        struct level){ memory_copy(measurement->rounds, measurement->round_count, sizeof(double)),
                       .count = measurement->round_count };
}

/* Side by side */

/* Where the work is done, for how long and by what means is what people compare. Any other setting
 * makes it other work. */
static bool changes_workload(const struct profile_difference *difference)
{
    const char *dot = strrchr(difference->key, '.');

    return !list_has(
        "Name Path FileSize MaxFileSize BaseFileOffset PrecreateFiles Duration Warmup Cooldown "
        "RandSeed TargetSeed Repeat Precision MeasureLatency CalculateIopsStdDev IoBucketDuration "
        "IoTimeout Backend SubmitBatch DisableAffinity Cpus VerboseStats",
        ' ', dot ? dot + 1 : difference->key);
}

/* 0 if the profiles do the same work, and else a hash of how they differ. */
static uint64_t workload_gap(const struct profile *before, const struct profile *after)
{
    struct profile_differences differences = profile_compare(before, after);
    uint64_t hash = 0;

    /* A sum, since keys begin with the names of targets, which do not count. */
    for (size_t i = 0; i < differences.count; i++)
        if (changes_workload(&differences.items[i]))
            hash += hash_text(differences.items[i].after, differences.items[i].span) | 1;
    profile_differences_free(&differences);
    return hash;
}

/* The points of a Vary over variants have only their names for settings. */
static const char *variants_of(const struct profile *profile)
{
    const char *text =
        strstr(profile->text, "Key=\"Variant\"") ? strstr(profile->text, "<Variants") : NULL;

    return text ? text : "";
}

static size_t ranks_of(const struct setup *setup)
{
    size_t ranks = 0;

    for (size_t i = 0; ranks == 0 && i < setup->count; i++)
        ranks = setup->results[i].ranks;
    return ranks;
}

static bool are_alike(const struct setup *a, const struct setup *b)
{
    return a->workload_key == b->workload_key && a->profile && b->profile &&
           ranks_of(a) == ranks_of(b) &&
           (a->profile == b->profile ||
            (workload_gap(a->profile, b->profile) == 0 &&
             strcmp(variants_of(a->profile), variants_of(b->profile)) == 0));
}

static void pair(struct collection *collection)
{
    const struct profile *yardstick = NULL;

    for (struct setup *setup = collection->setups;
         setup < collection->setups + collection->setup_count; setup++) {
        const struct setup *like = collection->setups;

        yardstick = yardstick ? yardstick : setup->profile;
        setup->workload_key = setup->profile && setup->profile != yardstick
                                  ? workload_gap(yardstick, setup->profile)
                                  : 0;
        while (like < setup && (like->is_like_reference || !are_alike(like, setup)))
            like++;
        setup->is_like_reference = like < setup;
        setup->reference = like < setup                 ? like
                           : setup > collection->setups ? collection->setups
                                                        : NULL;
    }
}

/* By label, and by host and paths where the label does not tell. What else differs takes a number.
 */
static void name_setups(struct collection *collection)
{
    for (size_t i = 0; i < collection->setup_count; i++) {
        const struct digest *own = collection->setups[i].results;
        bool by_host = false, by_paths = false, by_number = false;
        char **name = &collection->setups[i].name;

        for (size_t k = 0; k < collection->setup_count; k++) {
            const struct digest *other = collection->setups[k].results;

            if (k == i || strcmp(own->label, other->label) != 0)
                continue;
            if (strcmp(own->host, other->host) != 0)
                by_host = true;
            else if (strcmp(own->paths, other->paths) != 0)
                by_paths = true;
            else
                by_number = true;
        }
        *name = text_copy(own->label);
        if (*own->host && (by_host || (!**name && !by_paths)))
            text_append(name, "%s%s", **name ? " on " : "", own->host);
        if (by_paths || !**name)
            text_append(name, "%s%s", **name ? ", " : "", *own->paths ? own->paths : "unnamed");
        if (by_number)
            text_append(name, " (%zu)", i + 1);
    }
}

void collection_analyse(struct collection *collection)
{
    for (size_t i = 0; i < collection->setup_count; i++)
        follow(&collection->setups[i]);
    /* One without a figure goes last, so that the others are not compared with it. */
    for (size_t i = collection->setup_count, end = i; i-- > 0;) {
        struct setup setup = collection->setups[i];

        if (setup.trend_count > 0)
            continue;
        memmove(&collection->setups[i], &collection->setups[i + 1], (--end - i) * sizeof setup);
        collection->setups[end] = setup;
    }
    pair(collection);
    name_setups(collection);
}

void collection_free(struct collection *collection)
{
    for (size_t k = 0; k < collection->setup_count; k++) {
        struct setup *setup = &collection->setups[k];

        for (size_t i = 0; i < setup->count; i++)
            digest_free(&setup->results[i]);
        for (size_t i = 0; i < setup->trend_count; i++) {
            free(setup->trends[i].values);
            steps_free(&setup->trends[i].steps);
        }
        free(setup->results);
        free(setup->trends);
        free(setup->name);
    }
    for (size_t i = 0; i < collection->absentee_count; i++) {
        free(collection->absentees[i].name);
        free(collection->absentees[i].why);
    }
    for (size_t i = 0; i < collection->profile_count; i++)
        profile_free(collection->profiles[i].profile);
    free(collection->setups);
    free(collection->absentees);
    free(collection->profiles);
    *collection = (struct collection){ 0 };
}
