/* Worked examples of steps, and their rates in seeded simulations. */
#include "stats/steps.h"

#include "../../sweeps/histories.h"
#include "support/test.h"

enum { NIGHTS = 30 };

static void scale(double values[NIGHTS], size_t from, size_t to, double factor)
{
    for (size_t i = from; i < to; i++)
        values[i] *= factor;
}

/* Any five in a row have a mean of 100. */
static void ripple(double values[NIGHTS])
{
    for (size_t i = 0; i < NIGHTS; i++)
        values[i] = 98 + (double)(i * 3 % 5);
}

static struct steps find(const double *values, size_t count)
{
    struct steps steps = steps_find(values, count, STEPS_RISK / 10);

    test_keep(steps.items);
    test_keep(steps.unusual);
    return steps;
}

TEST(two_steps_get_their_places_and_levels)
{
    double values[NIGHTS];

    ripple(values);
    scale(values, 10, 20, 0.8);

    struct steps steps = find(values, NIGHTS);

    ck_assert_uint_eq(steps.count, 2);
    ck_assert_uint_eq(steps.items[0].at, 10);
    ck_assert_uint_eq(steps.items[1].at, 20);
    assert_near(steps.items[0].before, 100, 1e-9);
    assert_near(steps.items[0].after, 80, 1e-9);
    assert_near(steps.items[1].ratio.value, 1.25, 1e-9);
}

TEST_CASES(one_bad_night_is_unusual_and_no_step, NIGHTS)
{
    double values[NIGHTS];

    ripple(values);
    values[_i] = _i % 2 ? 50 : 0;

    struct steps steps = find(values, NIGHTS);

    ck_assert_uint_eq(steps.count, 0);
    for (int i = 0; i < NIGHTS; i++)
        ck_assert_int_eq(steps.unusual[i], i == _i);
}

TEST(two_results_make_a_step_at_the_end_and_gaps_hide_none)
{
    double values[NIGHTS];

    ripple(values);
    scale(values, 26, NIGHTS, 0.85);
    values[26] = values[28] = NAN;

    struct steps steps = find(values, NIGHTS);

    ck_assert_uint_eq(steps.count, 1);
    ck_assert_uint_eq(steps.items[0].at, 27);
}

TEST(bad_nights_in_a_row_are_a_step_however_uneven)
{
    double values[NIGHTS];

    ripple(values);
    for (size_t i = 22; i < NIGHTS; i++)
        values[i] = i % 2 ? 30 : 50;

    struct steps steps = find(values, NIGHTS);

    ck_assert(steps.count == 1 && steps.items[0].at == 22 && !steps.items[0].is_drift);
    assert_near(steps.items[0].after, 40, 1e-9);
}

TEST(constants_and_zeros_step_only_when_they_change)
{
    double values[NIGHTS] = { 0 };

    ck_assert_uint_eq(find(values, NIGHTS).count, 0);
    for (size_t i = 12; i < NIGHTS; i++)
        values[i] = 7;
    ck_assert_uint_eq(find(values + 12, NIGHTS - 12).count, 0);

    struct steps steps = find(values, NIGHTS);

    ck_assert(steps.count == 1 && steps.items[0].at == 12 && steps.items[0].ratio.count == 0);
    /* A change in the last digit is none. */
    scale(values, 20, NIGHTS, 1.01);
    ck_assert_uint_eq(find(values + 12, NIGHTS - 12).count, 0);
}

TEST(a_short_history_is_not_searched)
{
    const double values[] = { 100, 101, 99, 50, 51, 50 };

    for (size_t count = 0; count < COUNT_OF(values); count++)
        ck_assert(!find(values, count).searched && find(values, count).count == 0);
    ck_assert_uint_eq(find(values, COUNT_OF(values)).items[0].at, 3);
}

TEST(a_slope_is_a_drift)
{
    double values[NIGHTS];

    ripple(values);
    for (size_t i = 0; i < NIGHTS; i++)
        values[i] *= pow(0.99, (double)i);

    struct steps steps = find(values, NIGHTS);

    ck_assert(steps.count == 1 && steps.items[0].is_drift);
    assert_near(steps.items[0].after / steps.items[0].before, pow(0.99, NIGHTS - 1), 0.02);
}

static const struct shape shapes[] = {
    { "flat", 30, 10, .noise = 0.03 },
    { "spikes", 30, 10, 0.03, .spikes = 0.1 },
    { "bad night", 30, 10, 0.03, .outlier = 0.5 },
    { "a step anywhere", 30, 10, 0.03, .from = 2, .to = 30 },
    { "two steps", 30, 10, 0.03, 5, 16, .second = 10 },
    { "a collapse", 30, 10, 0.03, 10, 27, .collapses = true },
};

TEST_EACH(steps_are_placed_in_90_percent_and_invented_in_under_5, shapes)
{
    struct rates rates = history_rates(&shapes[_i], 1000);

    assert_between(rates.placed, 0.9, 1.001);
    assert_between(rates.accused + (shapes[_i].from ? 0 : rates.drifted), 0, 0.05);
}

TEST(a_step_among_a_thousand_is_placed)
{
    struct rates rates =
        history_rates(&(struct shape){ "long", 1000, 1, 0.03, .from = 3, .to = 999 }, 10);

    assert_near(rates.placed, 1, 1e-9);
    assert_near(rates.accused, 0, 0);
}
