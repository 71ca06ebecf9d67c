#include "stats/steps.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

/* All work is on logarithms, so these two are shares of the level. Rounded figures can repeat
 * exactly, which is no proof that there is no noise. */
#define LEAST_NOISE 0.005
#define LEAST_STEP 0.02

/* These are in deviations of the noise, or in their squares. */
#define SPIKE 4.0       /* between a lone value and both its neighbours */
#define SUPPORT 2.5     /* between two values of a short level and the other level */
#define CUT_PENALTY 8.0 /* lenient, since each cut is tested afterwards */
#define LINE_MARGIN 5.0 /* by which each step must beat a straight line */
#define WILD 2.5        /* the least noise of a stretch that is judged by its own */

enum { LEAST_LEVEL = 2, LEAST_INNER_LEVEL = 3, SHORT_LEVEL = 4, MOST_PASSES = 8 };
enum { LEAST_STRETCH = 4, USUAL_VALUES = 7 };

/* The values that count, cut into levels. Level i is from cuts[i] up to cuts[i + 1]. */
struct fit {
    size_t count;
    size_t *index; /* in the series */
    double *values, *logs;
    double *sums, *squares; /* of the logarithms before each place */
    double *wild_noise;     /* by index in the series: that of its wild stretch, or 0 */
    size_t *cuts;
    size_t levels;
    size_t unusual;
    double risk;
};

static void gather(struct fit *fit, const double *values, size_t count, const bool *unusual)
{
    /* Stands in for zero, which has no logarithm. */
    double least = INFINITY;

    for (size_t i = 0; i < count; i++)
        least = values[i] > 0 ? fmin(least, values[i] / 10) : least;
    fit->count = fit->unusual = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = fit->count;

        fit->unusual += unusual[i];
        if (isnan(values[i]) || unusual[i])
            continue;
        fit->index[at] = i;
        fit->values[at] = values[i];
        fit->logs[at] = isinf(least) ? 0 : log(fmax(values[i], least)) - log(least);
        fit->sums[at + 1] = fit->sums[at] + fit->logs[at];
        fit->squares[at + 1] = fit->squares[at] + pow(fit->logs[at], 2);
        fit->count++;
    }
}

/* From the smaller four fifths of the differences between neighbours, which steps and spikes leave
 * alone. For normal noise their mean is 0.79 deviations. */
static double rough_noise(const struct fit *fit, size_t from, size_t to)
{
    size_t count = to - from - 1;
    size_t kept = count * 4 / 5;
    double *gaps = memory_zeroed(count, sizeof *gaps);
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        gaps[i] = fabs(fit->logs[from + i + 1] - fit->logs[from + i]);
    qsort(gaps, count, sizeof *gaps, compare_doubles);
    for (size_t i = 0; i < kept; i++)
        sum += gaps[i];
    free(gaps);
    return fmax(LEAST_NOISE, sum / (double)kept / 0.79);
}

/* The median of the last few values before `at`. */
static double usual_before(const struct fit *fit, size_t at)
{
    double recent[USUAL_VALUES];
    size_t count = min_u64(at, USUAL_VALUES);

    memcpy(recent, fit->logs + at - count, count * sizeof *recent);
    qsort(recent, count, sizeof *recent, compare_doubles);
    return recent[count / 2];
}

/* Storage that begins to fail is slower, and much more uneven too. By the noise of its good nights,
 * each bad one would be set aside as a spike. */
static void find_wild_stretches(struct fit *fit, double noise)
{
    for (size_t from = LEAST_INNER_LEVEL, to; from < fit->count; from++) {
        double usual = usual_before(fit, from), sign = copysign(1, fit->logs[from] - usual);

        for (to = from; to < fit->count && sign * (fit->logs[to] - usual) > SPIKE * noise;)
            to++;
        if (to - from < LEAST_STRETCH)
            continue;

        double own = rough_noise(fit, from, to);

        for (size_t i = from; i < to && own > WILD * noise; i++)
            fit->wild_noise[fit->index[i]] = own;
        from = own > WILD * noise ? to : from;
    }
}

static void mark_spikes(const struct fit *fit, double noise, bool *unusual)
{
    for (size_t i = 0; i < fit->count; i++) {
        double one = fit->logs[i] - fit->logs[i > 0 ? i - 1 : 2];
        double other = fit->logs[i] - fit->logs[i + 1 < fit->count ? i + 1 : i - 2];
        double least = SPIKE * fmax(noise, fit->wild_noise[fit->index[i]]);

        unusual[fit->index[i]] = one * other > 0 && fmin(fabs(one), fabs(other)) > least;
    }
}

static double mean(const struct fit *fit, size_t from, size_t to)
{
    return (fit->sums[to] - fit->sums[from]) / (double)(to - from);
}

/* The sum of the squared distances from the mean. */
static double scatter(const struct fit *fit, size_t from, size_t to)
{
    double sum = fit->sums[to] - fit->sums[from];

    return fit->squares[to] - fit->squares[from] - sum * sum / (double)(to - from);
}

static double scatter_of_levels(const struct fit *fit, size_t first, size_t last)
{
    double sum = 0;

    for (size_t i = first; i <= last; i++)
        sum += scatter(fit, fit->cuts[i], fit->cuts[i + 1]);
    return sum;
}

static double variance_of_levels(const struct fit *fit, size_t first, size_t last)
{
    size_t freedom = fit->cuts[last + 1] - fit->cuts[first] - (last + 1 - first);

    return fmax(LEAST_NOISE * LEAST_NOISE, scatter_of_levels(fit, first, last) / (double)freedom);
}

/* The cuts with the least scatter plus penalties, by dynamic programming. */
static void partition(struct fit *fit, double penalty)
{
    double *cost = memory_zeroed(fit->count + 1, sizeof *cost);
    size_t *previous = memory_zeroed(fit->count + 1, sizeof *previous);

    for (size_t to = LEAST_LEVEL; to <= fit->count; to++) {
        cost[to] = scatter(fit, 0, to);
        for (size_t from = LEAST_LEVEL; from + LEAST_LEVEL <= to; from++) {
            double with_cut = cost[from] + penalty + scatter(fit, from, to);

            if (with_cut < cost[to]) {
                cost[to] = with_cut;
                previous[to] = from;
            }
        }
    }
    fit->levels = 0;
    for (size_t at = fit->count; at > 0; at = previous[at])
        fit->levels++;
    for (size_t at = fit->count, i = fit->levels; at > 0; at = previous[at])
        fit->cuts[i--] = at;
    free(previous);
    free(cost);
}

/* One bad night beside an ordinary one is no level. */
static bool is_supported(const struct fit *fit, size_t level, size_t other, double noise)
{
    size_t from = fit->cuts[level], to = fit->cuts[level + 1];
    double base = mean(fit, fit->cuts[other], fit->cuts[other + 1]);
    double sign = copysign(1, mean(fit, from, to) - base);
    size_t apart = 0;

    if (to - from > SHORT_LEVEL)
        return true;
    for (size_t i = from; i < to; i++)
        apart += sign * (fit->logs[i] - base) > SUPPORT * noise;
    return apart >= 2;
}

/* The cut that fails Student's test by most, or 0 if all pass. */
static size_t weakest_cut(const struct fit *fit)
{
    double overall = variance_of_levels(fit, 0, fit->levels - 1);
    /* Any place might have been picked, so each gets its share of the risk. */
    double needed = interval_student(fit->count - fit->levels, 1 - fit->risk / (double)fit->count);
    double least = INFINITY;
    size_t weakest = 0;

    for (size_t cut = 1; cut < fit->levels; cut++) {
        size_t from = fit->cuts[cut - 1], at = fit->cuts[cut], to = fit->cuts[cut + 1];
        double wild = fmin(fit->wild_noise[fit->index[at - 1]], fit->wild_noise[fit->index[at]]);
        double noise = fmax(wild, sqrt(fmax(overall, variance_of_levels(fit, cut - 1, cut))));
        double size = fabs(mean(fit, at, to) - mean(fit, from, at));
        double t = size / noise / sqrt(1 / (double)(at - from) + 1 / (double)(to - at));

        if (t < least &&
            (t < needed || size < LEAST_STEP || !is_supported(fit, cut, cut - 1, noise) ||
             !is_supported(fit, cut - 1, cut, noise))) {
            least = t;
            weakest = cut;
        }
    }
    return weakest;
}

/* Moves a cut to the best place between its neighbours. */
static void settle_cut(struct fit *fit, size_t cut)
{
    if (cut == 0 || cut >= fit->levels)
        return;

    size_t from = fit->cuts[cut - 1], to = fit->cuts[cut + 1];
    double least = INFINITY;

    for (size_t at = from + LEAST_LEVEL; at + LEAST_LEVEL <= to; at++) {
        double sum = scatter(fit, from, at) + scatter(fit, at, to);

        if (sum < least) {
            least = sum;
            fit->cuts[cut] = at;
        }
    }
}

static void drop_weak_cuts(struct fit *fit)
{
    for (size_t cut; fit->levels > 1 && (cut = weakest_cut(fit)) > 0;) {
        memmove(&fit->cuts[cut], &fit->cuts[cut + 1], (fit->levels - cut) * sizeof *fit->cuts);
        fit->levels--;
        settle_cut(fit, cut - 1);
        settle_cut(fit, cut);
    }
}

/* Where spikes are common, a few in a row are no surprise. Returns whether it marked any. */
static bool mark_brief_levels(const struct fit *fit, bool *unusual)
{
    double share = (double)fit->unusual / (double)(fit->count + fit->unusual);
    bool marked = false;

    for (size_t level = 0; fit->levels > 1 && level < fit->levels; level++) {
        size_t length = fit->cuts[level + 1] - fit->cuts[level];
        bool is_inner = level > 0 && level + 1 < fit->levels;
        double chance = pow(share, (double)length) * (is_inner ? (double)fit->count : 1);

        if (chance <= fit->risk && (!is_inner || length >= LEAST_INNER_LEVEL))
            continue;
        for (size_t i = fit->cuts[level]; i < fit->cuts[level + 1]; i++)
            marked = unusual[fit->index[i]] = true;
    }
    return marked;
}

/* The straight line through some levels, as a drift, if it fits about as well as they do. */
static bool fits_line(const struct fit *fit, size_t first, size_t last, struct step *drift)
{
    size_t from = fit->cuts[first], to = fit->cuts[last + 1];
    double half = (double)(to - from - 1) / 2;
    double across = 0, along = 0, level = 0;

    for (size_t i = from; i < to; i++) {
        across += pow((double)(i - from) - half, 2);
        along += ((double)(i - from) - half) * fit->logs[i];
    }

    double slope = along / across;
    double weight = 0;

    for (size_t i = from; i < to; i++) {
        level += fit->values[i];
        weight += exp(slope * ((double)(i - from) - half));
    }
    *drift = (struct step){ fit->index[from], fit->index[to - 1], true,
                            .before = level / weight * exp(-slope * half),
                            .after = level / weight * exp(slope * half) };
    return scatter(fit, from, to) - slope * along <=
           scatter_of_levels(fit, first, last) +
               LINE_MARGIN * (double)(last - first) * variance_of_levels(fit, 0, fit->levels - 1);
}

static struct step step_at(const struct fit *fit, size_t cut)
{
    const double *before = fit->values + fit->cuts[cut - 1], *after = fit->values + fit->cuts[cut];
    size_t before_count = (size_t)(after - before),
           after_count = fit->cuts[cut + 1] - fit->cuts[cut];

    return (struct step){
        .at = fit->index[fit->cuts[cut]],
        .before = interval_of_mean(before, before_count, INTERVAL_CONFIDENCE).value,
        .after = interval_of_mean(after, after_count, INTERVAL_CONFIDENCE).value,
        .ratio = interval_of_ratio(after, after_count, before, before_count, INTERVAL_CONFIDENCE)
    };
}

/* A drift is cut into a staircase, so the longest run of levels that fits a line is taken for one.
 */
static void describe(const struct fit *fit, struct steps *steps)
{
    enum { MOST_STAIRS = 64 };

    for (size_t first = 0; first + 1 < fit->levels;) {
        size_t last = min_u64(fit->levels - 1, first + MOST_STAIRS);
        struct step drift;

        while (last > first && !fits_line(fit, first, last, &drift))
            last--;
        *ARRAY_APPEND(steps->items, steps->count) = last > first ? drift : step_at(fit, first + 1);
        first = max_u64(last, first + 1);
    }
}

struct steps steps_find(const double *values, size_t count, double risk)
{
    struct steps steps = { .unusual = memory_zeroed(count + 1, sizeof *steps.unusual) };
    double *room = memory_zeroed(5 * (count + 1), sizeof *room);
    struct fit fit = { .index = memory_zeroed(count + 1, sizeof *fit.index),
                       .values = room,
                       .logs = room + count + 1,
                       .sums = room + 2 * (count + 1),
                       .squares = room + 3 * (count + 1),
                       .wild_noise = room + 4 * (count + 1),
                       .cuts = memory_zeroed(count + 2, sizeof *fit.cuts),
                       /* A long series has many more ways to be cut, and evidence to spare. */
                       .risk = risk * fmin(1, pow(30 / (double)max_u64(count, 1), 2)) };

    gather(&fit, values, count, steps.unusual);
    steps.searched = fit.count >= STEPS_LEAST_VALUES;
    if (steps.searched) {
        double noise = rough_noise(&fit, 0, fit.count);

        find_wild_stretches(&fit, noise);
        mark_spikes(&fit, noise, steps.unusual);
        for (int pass = 1; pass <= MOST_PASSES; pass++) {
            gather(&fit, values, count, steps.unusual);
            fit.levels = 0;
            if (fit.count < STEPS_LEAST_VALUES)
                break;
            partition(&fit, CUT_PENALTY * noise * noise);
            drop_weak_cuts(&fit);
            if (pass == MOST_PASSES || !mark_brief_levels(&fit, steps.unusual))
                break;
        }
        describe(&fit, &steps);
    }
    free(fit.cuts);
    free(fit.index);
    free(room);
    return steps;
}

void steps_free(struct steps *steps)
{
    free(steps->items);
    free(steps->unusual);
    *steps = (struct steps){ 0 };
}
