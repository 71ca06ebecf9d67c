#include "survey/survey.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/drift.h"
#include "base/memory.h"
#include "base/units.h"
#include "experiment/knee.h"

/* Two rates agree if they differ by no more than this share. */
#define AGREEMENT 0.04

/* A short second try replaces the first only if it is lower than noise would make it. */
#define LOWER_IF_FLAT 0.96
#define LOWER_IN_ANY_CASE 0.5
#define RECOVERED 0.9

#define BUSY_CPUS 0.5

/* A shorter level can be flat by chance, so the later runs must be flat too. */
#define LONG_FLAT_SECONDS 2.5

/* A throttle lets a little through after any pause. That is no burst. */
#define LEAST_BURST_SECONDS 0.25 /* of the cap's own rate */
#define LEAST_BURST 1.1          /* its rate over the cap */

/* Without a cap, storage has to slow down clearly before that is news. */
#define NOTABLE_FALL 1.5
#define NOTABLE_FALL_SECONDS 0.5

static double latency_of(const struct run_summary *summary, enum figure_id figure, const char *base)
{
    return metrics_value_under(&summary->metrics, figure == FIGURE_COMMIT_LATENCY ? "commit." : "",
                               base);
}

static struct reading read_run(const struct span_spec *span, const struct run_summary *summary,
                               const struct outcome *outcome)
{
    const struct outcome_target *target = outcome->targets;
    struct op_stats work = io_stats_sum(&target->stats, OPS_WITH(OPS_PRIMARY));
    struct part part = part_of(span);
    struct reading reading = {
        .part = part,
        .depth = part_depth(span),
        .seconds = summary->seconds,
        .rate = metrics_value(&summary->metrics, "ops"),
        .request_bytes = (double)work.by[TIMING_SERVICE].tally.bytes /
                         (double)work.by[TIMING_SERVICE].tally.count,
        .course = course_find(&work.series, outcome_window_ns(outcome, target)),
        .median_ms = latency_of(summary, part.figure, "p50"),
        .mean_ms = latency_of(summary, part.figure, "mean"),
        .p99_ms = latency_of(summary, part.figure, "p99"),
    };

    struct drift drift = drift_find(outcome, target, OPS_WITH(OPS_PRIMARY));

    if (drift.kind == DRIFT_FREEZE)
        reading.stall_seconds = (double)drift.length_ns / 1e9;
    /* The check is also raised where other programs keep the CPUs busy. */
    reading.cpu_bound =
        checks_raised(&summary->checks, "core-bound") &&
        metrics_value(&summary->metrics, "cpu_us_per_io") * reading.rate / 1e6 >= BUSY_CPUS;
    /* Of fewer than a hundred, the slowest stands in. */
    if (isnan(reading.p99_ms))
        reading.p99_ms = latency_of(summary, part.figure, "max");
    for (const struct check *check = summary->checks.items;
         check < summary->checks.items + summary->checks.count; check++)
        if (check->status == CHECK_SUSPECT || check->status == CHECK_INVALID)
            checks_add(&reading.raised, check->id, check->status, NULL, check->text);
    op_stats_free(&work);
    return reading;
}

void survey_add_run(struct survey *survey, const struct span_spec *span,
                    const struct run_summary *summary, const struct outcome *outcome)
{
    struct part part = part_of(span);

    if (!survey->path)
        survey->path = text_copy(span->targets->place.path);
    if (!survey->storage && summary->storage)
        survey->storage = text_copy(summary->storage);
    if (!survey->failure && summary->failure)
        survey->failure = text_copy(summary->failure);
    if (summary->end != END_COMPLETE || part.figure == FIGURE_COUNT || outcome->target_count != 1)
        return;
    for (const struct check *check = summary->checks.items;
         check < summary->checks.items + summary->checks.count; check++)
        survey->cache_unchecked |= part.figure == FIGURE_READ_IOPS && part.role == PART_MAIN &&
                                   check->status == CHECK_NOT_CHECKED &&
                                   strcmp(check->id, "cache") == 0;
    if (!span_has_scenarios(span))
        survey->range_bytes = outcome->targets->range_bytes;
    *ARRAY_APPEND(survey->readings, survey->reading_count) = read_run(span, summary, outcome);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->reading_count; i++)
        checks_free(&survey->readings[i].raised);
    free(survey->readings);
    free(survey->path);
    free(survey->storage);
    free(survey->failure);
}

/* A run in which nothing completed gives no figure. */
static const struct reading *find(const struct survey *survey, enum figure_id figure,
                                  enum part_role role)
{
    for (const struct reading *reading = survey->readings;
         reading < survey->readings + survey->reading_count; reading++)
        if (reading->part.figure == figure && reading->part.role == role && reading->rate > 0)
            return reading;
    return NULL;
}

const struct reading *survey_reading(const struct survey *survey, enum figure_id figure)
{
    return find(survey, figure, PART_MAIN);
}

static bool is_invalid(const struct reading *reading)
{
    return checks_trust(&reading->raised) == CHECK_INVALID;
}

/* From requests a second to the figure's unit. */
static double scale_of(const struct reading *reading)
{
    return figure_is_bandwidth(reading->part.figure) ? reading->request_bytes / (double)MIB : 1;
}

/* A hiccup moves the mean of a short run, and a throttle's portions can move its median. */
static bool agree(const struct reading *a, const struct reading *b)
{
    double scale = scale_of(b) / scale_of(a);

    return fabs(scale * b->course.usual / a->course.usual - 1) <= AGREEMENT ||
           fabs(scale * b->course.level / a->course.level - 1) <= AGREEMENT;
}

static bool fall_is_notable(const struct figure *figure)
{
    if (figure->first < LEAST_BURST * figure->value)
        return false;

    double excess = figure->first / figure->value - 1;
    bool between_runs = figure->fall_seconds == 0;

    if (figure->capped)
        return between_runs || excess * figure->fall_seconds >= LEAST_BURST_SECONDS;
    return 1 + excess >= NOTABLE_FALL &&
           (between_runs || figure->fall_seconds >= NOTABLE_FALL_SECONDS);
}

static bool is_flat(const struct reading *reading)
{
    return reading && reading->course.flat_seconds > 0 && !reading->cpu_bound;
}

static bool are_one_level(const struct reading *a, const struct reading *b)
{
    return is_flat(a) && is_flat(b) && agree(a, b);
}

static double usual_of(const struct reading *reading)
{
    return reading->course.usual * scale_of(reading);
}

/* The first of three runs in a row, of ever fewer reads at a time, that had one flat rate. */
static const struct reading *find_plateau(const struct survey *survey)
{
    for (size_t i = 0; i + 2 < survey->reading_count; i++) {
        const struct reading *first = &survey->readings[i];

        if (first[0].part.figure == FIGURE_DEPTH && first[2].part.figure == FIGURE_DEPTH &&
            are_one_level(first, first + 1) && are_one_level(first, first + 2))
            return first;
    }
    return NULL;
}

/* A later run that had fallen to a cap, as other loads confirm; or NULL. */
static const struct reading *find_later_cap(const struct survey *survey, const struct reading *main)
{
    enum figure_id id = main->part.figure, other = figure_other_direction(id);
    const struct reading *again = find(survey, id, PART_AGAIN);
    const struct reading *resized = find(survey, id, PART_RESIZED);
    const struct reading *others_again = find(survey, other, PART_AGAIN);
    const struct reading *plateau = id == FIGURE_READ_IOPS ? find_plateau(survey) : NULL;
    double level = main->course.level * scale_of(main);

    if (are_one_level(again, resized) && usual_of(again) < LOWER_IF_FLAT * level)
        return again;
    /* The size is not why it is slower if the other direction got the same with the usual size, or
     * had a cap at this figure's level with both. */
    if (is_flat(resized) && LEAST_BURST * usual_of(resized) < level &&
        (are_one_level(resized, others_again) ||
         (are_one_level(main, others_again) &&
          are_one_level(main, find(survey, other, PART_RESIZED)))))
        return resized;
    return plateau && LEAST_BURST * usual_of(plateau) < level ? plateau : NULL;
}

/* A dip at the end of the first try, from which the second had recovered, was no lasting fall. */
static struct reading without_last_dip(const struct reading *main, const struct reading *again)
{
    struct reading whole = *main;

    if (again && main->course.fall_seconds > 0 && main->course.flat_seconds == 0 &&
        again->course.level >= RECOVERED * main->course.first)
        whole.course = (struct course){ .level = main->rate,
                                        .usual = main->course.first,
                                        .first = main->rate };
    return whole;
}

static struct figure find_peak(const struct survey *survey, const struct reading *first_try)
{
    enum figure_id id = first_try->part.figure;
    const struct reading *again = find(survey, id, PART_AGAIN);
    const struct reading whole = without_last_dip(first_try, again), *main = &whole;
    const struct reading *resized = find(survey, id, PART_RESIZED);
    const struct reading *later = find_later_cap(survey, main), *last = later ? later : main;

    if (!later && again && again->course.usual > 0 &&
        again->course.usual < LOWER_IN_ANY_CASE * main->course.level)
        last = again;

    struct figure figure = {
        .measured = true,
        .value = last->course.level * scale_of(last),
        .invalid = is_invalid(main) || is_invalid(last),
        .capped = later || (!last->cpu_bound && resized && agree(last, resized) &&
                            (are_one_level(again, resized) ||
                             last->course.flat_seconds >= LONG_FLAT_SECONDS)),
        .cpu_bound = last->cpu_bound,
        .first = main->course.first * scale_of(main),
        .fall_seconds = last == main ? main->course.fall_seconds : 0,
    };

    /* A cap is where it is, whatever time was lost beside it. That is told apart. */
    if (figure.capped && (later || fabs(usual_of(last) / usual_of(resized) - 1) <= AGREEMENT) &&
        usual_of(last) > figure.value) {
        figure.uneven = figure.value < (1 - AGREEMENT) * usual_of(last);
        figure.value = usual_of(last);
    }
    if (!fall_is_notable(&figure))
        figure.first = figure.fall_seconds = 0;

    /* Quick storage spends its allowance even on one read at a time. */
    const struct reading *single = survey_reading(survey, FIGURE_READ_LATENCY);

    if (id == FIGURE_READ_IOPS && figure.capped && figure.first == 0 && single) {
        struct figure early = figure;

        early.first = single->course.first;
        early.fall_seconds = single->course.fall_seconds;
        if (fall_is_notable(&early))
            return early;
    }
    return figure;
}

/* If the other direction had this rate and fell only afterwards, all of this was in the burst. */
static struct figure find_lasting_peak(const struct survey *survey, const struct reading *main)
{
    const struct reading *other = survey_reading(survey, figure_other_direction(main->part.figure));
    const struct reading *fallen = other ? find_later_cap(survey, other) : NULL;
    const struct reading *own_last = find(survey, main->part.figure, PART_RESIZED);
    struct figure figure = find_peak(survey, main);

    if (fallen && fallen > (own_last ? own_last : main) &&
        fabs(figure.value / usual_of(other) - 1) <= 2 * AGREEMENT)
        return (struct figure){ .only_in_burst = true };
    return figure;
}

static int compare_depths(const void *a, const void *b)
{
    unsigned first = ((const struct reading *)a)->depth,
             second = ((const struct reading *)b)->depth;

    return (first > second) - (first < second);
}

/* No depth counts for more than is sustained, or the knee would be that of a burst. */
static struct figure find_depth(const struct survey *survey, const struct reading *deepest)
{
    struct reading *curve = memory_zeroed(survey->reading_count, sizeof *curve);
    double *depths = memory_zeroed(survey->reading_count, sizeof *depths);
    struct estimate *rates = memory_zeroed(survey->reading_count, sizeof *rates);
    struct figure peak = find_peak(survey, deepest), figure = { .invalid = peak.invalid };
    size_t count = 0;

    for (const struct reading *reading = survey->readings;
         reading < survey->readings + survey->reading_count; reading++)
        if ((reading->part.figure == FIGURE_DEPTH || reading->part.figure == FIGURE_READ_LATENCY) &&
            reading->depth < deepest->depth && reading->rate > 0)
            curve[count++] = *reading;
    qsort(curve, count, sizeof *curve, compare_depths);
    for (size_t i = 0; i <= count; i++) {
        depths[i] = i < count ? curve[i].depth : deepest->depth;
        rates[i].value = i < count ? fmin(curve[i].rate, peak.value) : peak.value;
        figure.invalid |= i < count && is_invalid(&curve[i]);
    }
    /* With a gap in the depths, the knee could lie anywhere in it. */
    if (count > 0) {
        struct knee knee = knee_find(depths, rates, count + 1);

        figure.value = depths[knee.at];
        figure.rising = knee.rising;
        figure.measured = figure.value <= (knee.at > 0 ? 2 * depths[knee.at - 1] : 1);
    }
    free(curve);
    free(depths);
    free(rates);
    return figure;
}

struct figure survey_figure(const struct survey *survey, enum figure_id figure)
{
    const struct reading *main =
        survey_reading(survey, figure == FIGURE_DEPTH ? FIGURE_READ_IOPS : figure);

    if (!main)
        return (struct figure){ 0 };
    if (figure == FIGURE_DEPTH)
        return find_depth(survey, main);
    if (figure_is_peak(figure))
        return find_lasting_peak(survey, main);

    double value = figure_is_of_files(figure) ? main->rate : main->median_ms;

    return (struct figure){ .measured = !isnan(value),
                            .value = value,
                            .invalid = is_invalid(main),
                            .cached = figure_is_of_files(figure) &&
                                      checks_raised(&main->raised, "cache") };
}
