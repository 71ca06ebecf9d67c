#include <stdlib.h>

#include "base/rng.h"
#include "stats/histogram.h"
#include "support/test.h"

#define PERCENT (PERCENTILE_WHOLE / 100)

struct samples {
    struct histogram histogram;
    struct tally tally;
};

static struct samples *samples_new(void)
{
    return test_keep(memory_zeroed(1, sizeof(struct samples)));
}

static void add(struct samples *samples, uint64_t ns)
{
    histogram_add(&samples->histogram, ns);
    tally_add(&samples->tally, ns, 1);
}

static double percentile(const struct samples *samples, uint64_t parts)
{
    return (double)histogram_percentile_ns(&samples->histogram, &samples->tally, parts);
}

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

TEST(ten_samples_give_their_nearest_ranks)
{
    struct samples *samples = samples_new();

    for (uint64_t i = 1; i <= 10; i++)
        add(samples, i * 100000);
    assert_near(percentile(samples, 0), 100000, 0);
    assert_near(percentile(samples, 25 * PERCENT), 300000, 1200);
    assert_near(percentile(samples, 50 * PERCENT), 500000, 2000);
    assert_near(percentile(samples, 75 * PERCENT), 800000, 3200);
    assert_near(percentile(samples, 90 * PERCENT), 900000, 3600);
    assert_near(percentile(samples, 95 * PERCENT), 1000000, 0);
    assert_near(tally_mean_ns(&samples->tally), 550000, 0);
    assert_near(tally_deviation_ns(&samples->tally), 287228, 1);
}

TEST(latencies_of_100_seconds_keep_their_percentiles)
{
    struct samples *samples = samples_new();

    for (uint64_t i = 1; i <= 200; i++)
        add(samples, i * NS_PER_S);
    assert_near(percentile(samples, 50 * PERCENT), 100e9, 0.4e9);
    assert_near(percentile(samples, 99 * PERCENT), 198e9, 0.8e9);
}

TEST(no_percentile_leaves_the_extremes)
{
    struct samples *samples = samples_new();

    for (int i = 0; i < 1000; i++)
        add(samples, 1048576); /* the lowest value of its bin */
    for (uint64_t percent = 0; percent <= 100; percent++)
        assert_near(percentile(samples, percent * PERCENT), 1048576, 0);
}

TEST_CASES(merging_equals_pooling_and_matches_the_sorted_samples, 20)
{
    enum { COUNT = 5000, PARTS = 7 };
    struct rng rng = rng_seeded((uint64_t)_i);
    struct samples *parts[PARTS], *pooled = samples_new(), *merged = samples_new();
    static uint64_t sorted[COUNT];

    for (int i = 0; i < PARTS; i++)
        parts[i] = samples_new();
    for (int i = 0; i < COUNT; i++) {
        sorted[i] = rng_next(&rng) >> (18 + rng_below(&rng, 46));
        add(pooled, sorted[i]);
        add(parts[rng_below(&rng, PARTS - 1)], sorted[i]); /* the last part stays empty */
    }
    for (int i = 0; i < PARTS; i++) {
        histogram_merge(&merged->histogram, &parts[i]->histogram, &parts[i]->tally);
        tally_merge(&merged->tally, &parts[i]->tally);
    }
    qsort(sorted, COUNT, sizeof *sorted, compare);
    ck_assert_mem_eq(&merged->histogram, &pooled->histogram, sizeof pooled->histogram);
    ck_assert_uint_eq(merged->tally.count, COUNT);
    ck_assert_uint_eq(merged->tally.min_ns, sorted[0]);
    ck_assert_uint_eq(merged->tally.max_ns, sorted[COUNT - 1]);
    for (uint64_t percent = 1; percent < 100; percent++) {
        uint64_t exact = sorted[percent * COUNT / 100 - 1];

        assert_near(percentile(merged, percent * PERCENT), exact, (double)exact * 0.004);
    }
}
