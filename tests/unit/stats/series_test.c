#include "stats/series.h"
#include "stats/steady.h"
#include "support/test.h"

static struct series counted(uint64_t width_ms, const uint64_t *counts, size_t length,
                             size_t capacity)
{
    struct series series;

    series_init(&series, width_ms * NS_PER_MS, capacity);
    test_keep(series.buckets);
    for (size_t i = 0; i < length; i++)
        series_add(&series, i * width_ms * NS_PER_MS,
                   &(struct tally){ .count = counts[i], .min_ns = 5 + i, .max_ns = 50 });
    return series;
}

TEST(threads_that_vary_in_opposition_have_a_steady_total)
{
    struct series first = counted(500, (uint64_t[]){ 100, 140, 120, 120 }, 4, 4);
    struct series second = counted(500, (uint64_t[]){ 140, 100, 120, 120 }, 4, 4);
    struct series both = { 0 };

    series_merge(&both, &first);
    series_merge(&both, &second);
    assert_near(series_rate(&first, 1), 280, 0);
    assert_near(series_rate_deviation(&first), 28.284, 0.0005);
    assert_near(series_rate(&both, 3), 480, 0);
    assert_near(series_rate_deviation(&both), 0, 0);
    series_free(&both);
}

TEST(a_series_ends_at_its_last_completion)
{
    struct series series = counted(1000, (uint64_t[]){ 0, 4, 0, 0 }, 4, 4);

    ck_assert_uint_eq(series.length, 2);
    assert_near(series_rate_deviation(&series), 2, 0);
}

TEST(an_empty_bucket_does_not_lower_the_minimum)
{
    struct series full = counted(1000, (uint64_t[]){ 1, 1 }, 2, 2);
    struct series gapped = counted(1000, (uint64_t[]){ 0, 1 }, 2, 2);

    series_merge(&full, &gapped);
    ck_assert_uint_eq(full.buckets[0].min_ns, 5);
}

TEST(a_full_series_widens_and_loses_nothing)
{
    struct series wide = counted(10, (uint64_t[]){ 1, 2, 3, 4, 5 }, 5, 4);
    struct series narrow = counted(10, (uint64_t[]){ 10, 20, 30 }, 3, 4);

    series_merge(&narrow, &wide);
    ck_assert_uint_eq(narrow.width_ns, 20 * NS_PER_MS);
    ck_assert_uint_eq(narrow.length, 3);
    ck_assert_uint_eq(narrow.buckets[0].count, 33);
    ck_assert_uint_eq(narrow.buckets[1].count, 37);
    ck_assert_uint_eq(narrow.buckets[2].count, 5);
}

TEST(steady_state_needs_a_narrow_and_level_window)
{
    ck_assert(steady_reached((double[]){ 100, 109, 91, 109, 100 }));
    ck_assert(!steady_reached((double[]){ 100, 111, 89, 111, 100 })); /* spans 21.5% */
    ck_assert(steady_reached((double[]){ 104, 102, 100, 98, 96 }));   /* falls 8% */
    ck_assert(!steady_reached((double[]){ 106, 103, 100, 97, 94 }));  /* falls 12% */
    ck_assert(!steady_reached((double[]){ 0, 0, 0, 0, 0 }));
}
