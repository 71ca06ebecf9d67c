#include "base/rng.h"
#include "stats/interval.h"
#include "support/test.h"

enum { TRIALS = 10000, MOST_RUNS = 10 };

/* From any printed table of Student's t. */
static const struct {
    size_t freedom;
    double t;
} quantiles[] = { { 1, 12.706 }, { 2, 4.303 },  { 3, 3.182 },  { 4, 2.776 },   { 9, 2.262 },
                  { 30, 2.042 }, { 60, 2.000 }, { 80, 1.990 }, { 1000, 1.962 } };

TEST_EACH(student_matches_the_table, quantiles)
{
    assert_near(interval_student(quantiles[_i].freedom, INTERVAL_CONFIDENCE), quantiles[_i].t,
                0.0005);
}

TEST(mean_of_three)
{
    /* The deviation is 2, so the margin is 4.3027 * 2 / sqrt(3). */
    struct estimate mean = interval_of_mean((double[]){ 8, 10, 12 }, 3, INTERVAL_CONFIDENCE);

    assert_near(mean.value, 10, 1e-12);
    assert_near(mean.high, 14.9683, 1e-4);
    assert_near(mean.low, 5.0317, 1e-4);
}

TEST(equal_samples_have_no_spread)
{
    struct estimate mean = interval_of_mean((double[]){ 0.1, 0.1, 0.1 }, 3, INTERVAL_CONFIDENCE);

    ck_assert(mean.low == 0.1 && mean.high == 0.1);
}

TEST(pairing_removes_shared_noise)
{
    const double reference[] = { 100, 200, 150 };
    const double samples[] = { 90, 180, 135 };

    assert_near(interval_of_paired_ratio(samples, reference, 3, INTERVAL_CONFIDENCE).high, 0.9,
                1e-9);
    ck_assert(interval_of_ratio(samples, 3, reference, 3, INTERVAL_CONFIDENCE).high > 1.5);
}

TEST(zeros_give_no_infinite_ratio)
{
    const double zeros[] = { 0, 0 };
    const double some[] = { 1, 2 };

    ck_assert_uint_eq(interval_of_ratio(some, 2, zeros, 2, INTERVAL_CONFIDENCE).count, 0);
    ck_assert(interval_of_ratio(zeros, 2, some, 2, INTERVAL_CONFIDENCE).high == 0);
    ck_assert(interval_of_paired_ratio(zeros, zeros, 2, INTERVAL_CONFIDENCE).value == 1);
}

TEST(samples_needed_follow_the_margin)
{
    /* A deviation of 2 gives margins of 1.06 with 16 samples, 1.03 with 17 and 0.99 with 18. */
    struct estimate mean = interval_of_mean((double[]){ 8, 10, 12 }, 3, INTERVAL_CONFIDENCE);

    ck_assert_uint_eq(interval_samples_to_exclude(&mean, 11), 18);
    ck_assert_uint_eq(interval_samples_to_exclude(&mean, 10), 0);
}

static double normal(struct rng *rng)
{
    double radius = sqrt(-2 * log(rng_unit(rng)));

    return radius * cos(2 * M_PI * rng_unit(rng));
}

static bool covers(struct estimate estimate, double truth)
{
    return estimate.low <= truth && truth <= estimate.high;
}

static const size_t run_counts[] = { 2, 3, 5, MOST_RUNS };

/* The standard error of each share is 0.22 points. */
TEST_EACH(intervals_cover_the_truth_95_times_in_100, run_counts)
{
    struct rng rng = rng_seeded(7 + (uint64_t)_i);
    size_t runs = run_counts[_i];
    double means = 0, paired = 0, unpaired = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        double a[MOST_RUNS], b[MOST_RUNS], drifting_a[MOST_RUNS], drifting_b[MOST_RUNS];

        for (size_t i = 0; i < runs; i++) {
            double drift = 1 + 0.1 * normal(&rng);

            a[i] = 1000 + 50 * normal(&rng);
            b[i] = 800 + 40 * normal(&rng);
            drifting_a[i] = a[i] * drift;
            drifting_b[i] = b[i] * drift;
        }
        means += covers(interval_of_mean(a, runs, INTERVAL_CONFIDENCE), 1000);
        paired += covers(
            interval_of_paired_ratio(drifting_b, drifting_a, runs, INTERVAL_CONFIDENCE), 0.8);
        unpaired += covers(interval_of_ratio(b, runs, a, runs, INTERVAL_CONFIDENCE), 0.8);
    }
    assert_near(100 * means / TRIALS, 95, 0.7);
    assert_near(100 * paired / TRIALS, 95, 0.7);
    /* Welch's interval is known to be cautious with two or three runs a side. */
    assert_between(100 * unpaired / TRIALS, 94.3, runs < 5 ? 98.5 : 96.2);
}

/* From a printed table. */
TEST(stricter_levels_have_their_quantiles)
{
    assert_near(interval_student(2, 0.99), 9.925, 0.0005);
    assert_near(interval_student(10, 0.998), 4.144, 0.0005);
    assert_near(interval_student(120, 0.999), 3.373, 0.0005);
}

/* Margins of 3% and 4% make one of 7%. */
TEST(a_ratio_of_means_keeps_both_margins)
{
    struct estimate mean = { .count = 9, .value = 200, .low = 194, .high = 206 };
    struct estimate reference = { .count = 3, .value = 100, .low = 96, .high = 104 };

    assert_near(interval_of_ratio_of_means(&mean, &reference).high, 2 * exp(0.07), 1e-9);
    assert_near(interval_of_ratio_of_means(&mean, &reference).low, 2 / exp(0.07), 1e-9);
    ck_assert_uint_eq(interval_of_ratio_of_means(&mean, &(struct estimate){ .count = 3 }).count, 0);
}
