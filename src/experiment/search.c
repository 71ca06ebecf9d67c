#include "experiment/search.h"

#include <math.h>

#include "base/arith.h"

static const double tolerance = 0.02;

static void try_value(struct search *search, enum search_stage stage, uint64_t value)
{
    search->stage = stage;
    search->value = value;
}

/* The largest value that has passed, or else the smallest there is. */
static uint64_t floor_of(const struct search *search)
{
    return search->passed_count ? search->passed[search->passed_count - 1] : search->from;
}

/* Halves the ratio rather than the difference, since the tolerance is a ratio. */
static uint64_t middle_of(const struct search *search)
{
    uint64_t low = floor_of(search);
    double middle = sqrt(fmax(1, (double)low) * ((double)search->ceiling + (double)search->step));

    if (middle >= (double)search->ceiling)
        return search->ceiling;
    return max_u64(round_down((uint64_t)middle, search->step),
                   search->passed_count ? low + search->step : low);
}

/* How fine the search is. The first two steps down are small, for an answer that was nearly right.
 * Later ones double, so that a noisy device does not take hundreds of runs. */
static double fineness(const struct search *search)
{
    int doublings =
        search->setbacks > SEARCH_SMALL_STEPS ? (int)search->setbacks - SEARCH_SMALL_STEPS : 0;

    return fmin(0.25, ldexp(tolerance, doublings));
}

static void choose_next(struct search *search)
{
    uint64_t low = floor_of(search);
    double failing = (double)search->ceiling + (double)search->step;

    if (low < search->ceiling && failing > (double)low * (1 + fineness(search)))
        try_value(search, SEARCH_PROBE, middle_of(search));
    else if (search->passed_count == 0)
        try_value(search, SEARCH_PROBE, search->from);
    else if (low < search->to && search->ceiling == search->to)
        try_value(search, SEARCH_PROBE, search->to);
    else
        try_value(search, SEARCH_CONFIRM, low);
}

struct search search_start(uint64_t from, uint64_t to, uint64_t step)
{
    struct search search = { .from = from, .to = to, .step = step, .ceiling = to };

    choose_next(&search);
    return search;
}

/* Rules out the current value and all that is less than `drop` below it. Passes up there were
 * luck, so they are forgotten. Returns false if nothing is left. */
static bool rule_out(struct search *search, uint64_t drop)
{
    if (search->value == search->from) {
        search->stage = SEARCH_NONE;
        return false;
    }
    drop = max_u64(round_down(drop, search->step), search->step);
    search->ceiling = search->value - min_u64(drop, search->value - search->from);
    while (search->passed_count && floor_of(search) > search->ceiling)
        search->passed_count--;
    return true;
}

void search_report(struct search *search, bool passed)
{
    if (search->stage == SEARCH_CONFIRM && passed) {
        search->stage = SEARCH_FOUND;
    } else if (search->stage == SEARCH_CONFIRM) {
        search->setbacks++;
        if (rule_out(search, (uint64_t)((double)search->value * fineness(search))))
            try_value(search, SEARCH_PROBE, search->ceiling);
    } else if (passed) {
        if (search->passed_count < SEARCH_REMEMBERED)
            search->passed_count++;
        search->passed[search->passed_count - 1] = search->value;
        choose_next(search);
    } else if (search->stage == SEARCH_PROBE) {
        search->stage = SEARCH_RETRY;
    } else if (rule_out(search, 0)) {
        choose_next(search);
    }
}

size_t search_runs_left(const struct search *search, size_t repeat)
{
    if (search_is_over(search))
        return 0;
    if (search->stage == SEARCH_CONFIRM)
        return repeat;

    double low = fmax(1, (double)floor_of(search));
    double width = log(((double)search->ceiling + (double)search->step) / low);
    double finest = log1p(fmax(tolerance, (double)search->step / fmax(1, (double)search->value)));
    double halvings = fmax(1, ceil(log2(fmax(1, width / finest))));

    /* Half the probes fail, and those run twice. */
    return (size_t)(halvings * 1.5) + repeat;
}
