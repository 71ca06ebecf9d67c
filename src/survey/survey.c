#include "survey/survey.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "experiment/knee.h"

/* Two rates agree if they differ by no more than this share. */
#define AGREEMENT 0.04

/* A short second try replaces the first only if it is lower than noise would make it. */
#define LOWER_IF_FLAT 0.96
#define LOWER_IN_ANY_CASE 0.5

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
    char *name = text_format("%s%s", figure == FIGURE_COMMIT_LATENCY ? "commit." : "", base);
    double value = metrics_value(&summary->metrics, name);

    free(name);
    return value;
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

static struct figure find_peak(const struct survey *survey, const struct reading *main)
{
    enum figure_id id = main->part.figure;
    const struct reading *again = find(survey, id, PART_AGAIN);
    const struct reading *resized = find(survey, id, PART_RESIZED);
    bool later_is_flat = again && resized && again->course.flat_seconds > 0 &&
                         resized->course.flat_seconds > 0 && agree(again, resized);
    bool fell_later = again && again->course.usual > 0 &&
                      again->course.usual <
                          main->course.level * (later_is_flat ? LOWER_IF_FLAT : LOWER_IN_ANY_CASE);
    const struct reading *last = fell_later ? again : main;
    struct figure figure = {
        .measured = true,
        .value = last->course.level * scale_of(last),
        .invalid = is_invalid(main) || is_invalid(last),
        .cpu_bound = last->cpu_bound,
        .first = main->course.first * scale_of(main),
        .fall_seconds = main->course.fall_seconds,
    };

    figure.capped = !figure.cpu_bound && resized && agree(last, resized) &&
                    (later_is_flat || last->course.flat_seconds >= LONG_FLAT_SECONDS);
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
        return find_peak(survey, main);

    double value = figure_is_of_files(figure) ? main->rate : main->median_ms;

    return (struct figure){ .measured = !isnan(value),
                            .value = value,
                            .invalid = is_invalid(main),
                            .cached = figure_is_of_files(figure) &&
                                      checks_raised(&main->raised, "cache") };
}
