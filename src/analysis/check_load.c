/* Checks that the load was the one that the profile describes, all through the window. */
#include <math.h>

#include "analysis/check_rules.h"
#include "base/arith.h"
#include "base/clock.h"

#define DEPTH_SHARE 0.5
#define THROTTLE_SHARE 0.95
#define BACKLOG_SHARE 0.01

#define DRIFT_SHARE 0.2
#define DRIFT_SIGNIFICANCE                                                                         \
    4.5 /* standard errors; high, because the best of many steps is taken                          \
         */
#define DRIFT_MIN_WINDOW_NS (900 * NS_PER_MS)
enum { DRIFT_MIN_SLICES = 8, DRIFT_MAX_SLICES = 20, DRIFT_MIN_IOS_PER_SLICE = 10 };

struct finding check_depth(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;

    if (seen->depth_asked <= 0)
        return DOES_NOT_APPLY;
    if (seen->depth >= DEPTH_SHARE * seen->depth_asked)
        return finding_of(CHECK_OK, "On average %.1f of the %.0f I/Os asked for were in flight.",
                          seen->depth, seen->depth_asked);
    return finding_of(CHECK_SUSPECT,
                      "On average only %.1f of the %.0f I/Os asked for were in flight: they "
                      "finished faster than they could be issued, or were issued one at a time. %s",
                      seen->depth, seen->depth_asked,
                      asks_uncached(target->spec, OP_READ) ? "Use more threads with a lower -o."
                                                           : "Add -Su, or use more threads.");
}

static struct finding judge_schedule(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;
    /* The window may close just as a burst, or an I/O for each thread, falls due. */
    uint64_t just_due = target->spec->arrival == ARRIVAL_BURST
                            ? target->spec->rate_count
                            : target->run->crews[target->index].threads;

    if (seen->backlog <= just_due || (double)seen->backlog <= BACKLOG_SHARE * (double)seen->due)
        return finding_of(CHECK_OK, "Of %s I/Os that fell due, %s were waiting at the end.",
                          units_count(seen->due).text, units_count(seen->backlog).text);
    return finding_of(
        CHECK_SUSPECT,
        "The Rate was not reached: of %s I/Os that fell due, %s were still waiting at "
        "the end, so latency grows with the duration. Lower the Rate, or raise "
        "RequestCount or the threads.",
        units_count(seen->due).text, units_count(seen->backlog).text);
}

struct finding check_rate(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;

    if (target->spec->rate_count > 0)
        return judge_schedule(target);
    if (seen->iops_asked <= 0)
        return DOES_NOT_APPLY;

    double seconds = (double)target->run->outcome->window_ns / 1e9;
    double ios = (double)(seen->service[OP_READ].tally.count + seen->service[OP_WRITE].tally.count +
                          seen->service[OP_TRIM].tally.count);
    double at_the_edges = (double)target->run->crews[target->index].threads + ceil(seen->depth);
    struct units_text reached = units_count((uint64_t)llround(ios / seconds));
    struct units_text asked = units_count((uint64_t)llround(seen->iops_asked));

    if (ios + at_the_edges >= THROTTLE_SHARE * seen->iops_asked * seconds)
        return finding_of(CHECK_OK, "The throttle of %s IOPS gave %s.", asked.text, reached.text);
    return finding_of(CHECK_SUSPECT,
                      "Only %s of the %s IOPS that the throttle allows were reached, so something "
                      "else set the pace. Lower -g, or raise -o or -t.",
                      reached.text, asked.text);
}

/* Threads that start a thread stride apart keep clear of each other by taking turns within one
 * stride, or for as long as each stays in its own stretch. */
static bool threads_stay_apart(const struct checked_target *target, const struct crew *crew)
{
    const struct target_spec *spec = target->spec;
    uint64_t apart_bytes = spec->thread_stride_bytes;
    uint64_t last_start = multiply_capped(apart_bytes, crew->threads - 1);
    uint64_t shift_bytes = apart_bytes % spec->align_bytes;

    if (shift_bytes >= spec->block_bytes &&
        multiply_capped(shift_bytes, crew->threads - 1) + spec->block_bytes <= spec->align_bytes)
        return true;

    uint64_t last_stretch =
        target->seen->range_bytes - min_u64(last_start, target->seen->range_bytes);
    return multiply_capped(crew->most_ios, spec->align_bytes) <= min_u64(apart_bytes, last_stretch);
}

struct finding check_overlap(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;
    const struct crew *crew = &target->run->crews[target->index];
    bool has_slots = max_u64(spec->request_count, target->run->span->request_count) > 1;

    if (spec->random_percent > 0 || (crew->threads < 2 && !(spec->parallel && has_slots)))
        return DOES_NOT_APPLY;
    if (spec->interlocked || spec->passes > 0)
        return finding_of(CHECK_OK, "The threads share one sequential cursor.");
    if (spec->parallel && has_slots)
        return finding_of(CHECK_SUSPECT,
                          "With -p each outstanding request repeats the offsets of the others, so "
                          "a cache can serve all but the first. Leave out -p.");
    if (spec->thread_stride_bytes == 0)
        return finding_of(CHECK_SUSPECT,
                          "All %zu sequential threads issue the same offsets, so a cache can serve "
                          "all but the first. Add -si, or set them apart with -T.",
                          crew->threads);
    if (threads_stay_apart(target, crew))
        return finding_of(CHECK_OK, "The %zu sequential threads kept to their own offsets.",
                          crew->threads);
    return finding_of(CHECK_SUSPECT,
                      "The %zu sequential threads start %s apart but each moved up to %s, into the "
                      "others' offsets, which a cache can serve. Add -si, or use a larger target "
                      "and -T.",
                      crew->threads, units_size(spec->thread_stride_bytes).text,
                      units_size(multiply_capped(crew->most_ios, spec->align_bytes)).text);
}

/* IOPS in equal slices of the window. */
struct slices {
    double iops[DRIFT_MAX_SLICES];
    size_t count;
    double seconds; /* of each */
    double mean;
};

/* A change of level: from what, to what, and the squared error that is left unexplained. */
struct shift {
    double from, to;
    double significance;
    double residual;
    size_t at; /* the first slice after a step; 0 for a trend */
};

static struct slices slice_window(const struct checked_target *target)
{
    const struct series *coarse = target->seen->coarse;
    uint64_t width_ns = max_u64(max_u64(coarse[OP_READ].width_ns, coarse[OP_WRITE].width_ns), 1);
    uint64_t end_ns = target->run->outcome->window_ns;
    struct slices slices = { 0 };

    /* A target that has finished its passes falls silent on purpose. */
    if (target->spec->passes > 0)
        end_ns = min_u64(end_ns, max_u64(coarse[OP_READ].length * coarse[OP_READ].width_ns,
                                         coarse[OP_WRITE].length * coarse[OP_WRITE].width_ns) -
                                     1);
    if (end_ns < width_ns)
        return slices;

    uint64_t slice_ns = width_ns * divide_up(end_ns / width_ns, DRIFT_MAX_SLICES);
    slices.count = (size_t)(end_ns / slice_ns);
    slices.seconds = (double)slice_ns / 1e9;
    for (const struct series *series = coarse; series < coarse + DIRECTION_COUNT; series++)
        for (size_t i = 0; i < series->length && i * series->width_ns / slice_ns < slices.count;
             i++)
            slices.iops[i * series->width_ns / slice_ns] +=
                (double)series->buckets[i].count / slices.seconds;
    for (size_t i = 0; i < slices.count; i++)
        slices.mean += slices.iops[i] / (double)slices.count;
    return slices;
}

/* Least squares of IOPS on a regressor, which is time for a trend and 0 or 1 for a step. */
static struct shift fit(const struct slices *slices, size_t step_at)
{
    double n = (double)slices->count;
    double x[DRIFT_MAX_SLICES] = { 0 };
    double mean_x = 0, xx = 0, xy = 0, yy = 0;

    for (size_t i = 0; i < slices->count; i++) {
        x[i] = step_at ? i >= step_at : (double)i / (n - 1);
        mean_x += x[i] / n;
    }
    for (size_t i = 0; i < slices->count; i++) {
        xx += (x[i] - mean_x) * (x[i] - mean_x);
        xy += (x[i] - mean_x) * (slices->iops[i] - slices->mean);
        yy += (slices->iops[i] - slices->mean) * (slices->iops[i] - slices->mean);
    }

    double slope = xy / xx;
    double residual = fmax(yy - slope * xy, 1e-9);
    return (struct shift){
        .from = fmax(0, slices->mean - slope * mean_x),
        .to = fmax(0, slices->mean + slope * (1 - mean_x)),
        .significance = fabs(slope) / sqrt(residual / (n - 2) / xx),
        .residual = residual,
        .at = step_at,
    };
}

/* The trend, or the step with at least two slices on each side, that fits best. */
static struct shift best_fit(const struct slices *slices)
{
    struct shift best = fit(slices, 0);

    for (size_t at = 2; at + 2 <= slices->count; at++) {
        struct shift step = fit(slices, at);

        if (step.residual < best.residual)
            best = step;
    }
    return best;
}

static struct finding judge_series(const struct checked_target *target)
{
    struct slices slices = slice_window(target);

    if (target->spec->rate_count > 0 && target->spec->arrival == ARRIVAL_BURST)
        return finding_of(CHECK_NOT_CHECKED, "The load comes in bursts, which hide any drift.");
    if (target->run->outcome->window_ns < DRIFT_MIN_WINDOW_NS || slices.count < DRIFT_MIN_SLICES ||
        slices.mean * slices.seconds < DRIFT_MIN_IOS_PER_SLICE)
        return finding_of(CHECK_NOT_CHECKED,
                          "The window is too short, or holds too few I/Os, to show drift. Run for "
                          "longer.");

    struct shift shift = best_fit(&slices);
    if (fabs(shift.to - shift.from) <= DRIFT_SHARE * slices.mean ||
        shift.significance < DRIFT_SIGNIFICANCE)
        return finding_of(CHECK_OK, "IOPS show no trend or step beyond their scatter.");

    const char *remedy = "the mean describes neither end. Warm up for longer, or set SteadyState.";
    const char *verb = shift.to > shift.from ? "rose" : "fell";
    struct units_text from = units_count((uint64_t)llround(shift.from));
    struct units_text to = units_count((uint64_t)llround(shift.to));
    if (shift.at == 0)
        return finding_of(CHECK_SUSPECT, "IOPS %s steadily from %s to %s: %s", verb, from.text,
                          to.text, remedy);
    return finding_of(CHECK_SUSPECT, "IOPS %s from %s to %s after %s: %s", verb, from.text, to.text,
                      units_time((double)shift.at * slices.seconds * 1e9).text, remedy);
}

struct finding check_drift(const struct checked_target *target)
{
    const struct outcome *outcome = target->run->outcome;

    if (outcome->steady == STEADY_NOT_REACHED)
        return finding_of(CHECK_SUSPECT,
                          "IOPS had not settled after %u rounds of warm-up. Lengthen the "
                          "SteadyState round, or precondition the device.",
                          outcome->steady_rounds);
    return judge_series(target);
}
