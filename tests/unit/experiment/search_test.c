#include "base/rng.h"
#include "experiment/search.h"
#include "support/test.h"

enum { NO_WILD_STEP = -1 };

/* Values up to `capacity` pass, but one report is the opposite of the truth. Returns the steps. */
static int play(struct search *search, uint64_t capacity, int wild_step)
{
    int step = 0;

    for (; !search_is_over(search); step++) {
        if (step > 200 || search->value < search->from || search->value > search->to ||
            search->value % search->step)
            test_fail("step %d tries %ju", step, (uintmax_t)search->value);
        search_report(search, (search->value <= capacity) != (step == wild_step));
    }
    return step;
}

TEST(stops_within_two_percent)
{
    for (uint64_t capacity = 100; capacity <= 100000; capacity += capacity / 37) {
        struct search search = search_start(100, 100000, 1);

        assert_between(play(&search, capacity, NO_WILD_STEP), 1, 21);
        ck_assert_int_eq(search.stage, SEARCH_FOUND);
        assert_between(search.value, (double)capacity / 1.02, capacity);
    }
}

TEST(small_counts_are_exact)
{
    for (uint64_t capacity = 1; capacity <= 40; capacity++) {
        struct search search = search_start(1, 40, 1);

        play(&search, capacity, NO_WILD_STEP);
        ck_assert_uint_eq(search.value, capacity);
    }
}

TEST(sizes_stay_aligned)
{
    struct search search = search_start(4 * KIB, MIB, 4 * KIB);

    play(&search, 70000, NO_WILD_STEP);
    ck_assert_uint_eq(search.value, 68 * KIB);
}

TEST(the_ends_of_the_range_are_tried)
{
    struct search roomy = search_start(100, 9000, 1);
    struct search hopeless = roomy;

    play(&roomy, UINT64_MAX, NO_WILD_STEP);
    ck_assert(roomy.stage == SEARCH_FOUND && roomy.value == 9000);
    play(&hopeless, 99, NO_WILD_STEP);
    ck_assert(hopeless.stage == SEARCH_NONE && hopeless.value == 100);
}

TEST(a_failure_is_measured_again)
{
    struct search search = search_start(100, 9000, 1);
    uint64_t first = search.value;

    search_report(&search, false);
    ck_assert_uint_eq(search.value, first);
    search_report(&search, false);
    ck_assert_uint_lt(search.value, first);
}

/* A wild confirmation costs one step down, so 2% more. */
TEST(survives_one_wild_result_at_any_step)
{
    struct rng rng = rng_seeded(1);

    for (int trial = 0; trial < 300; trial++) {
        uint64_t capacity = 200 + rng_below(&rng, 80000);

        for (int wild_step = 0; wild_step < 25; wild_step++) {
            struct search search = search_start(100, 100000, 1);

            play(&search, capacity, wild_step);
            if (search.stage != SEARCH_FOUND || search.value > capacity ||
                (double)search.value < 0.96 * (double)capacity)
                test_fail("found %ju of %ju with step %d wild", (uintmax_t)search.value,
                          (uintmax_t)capacity, wild_step);
        }
    }
}

TEST(ends_even_if_nothing_is_ever_confirmed)
{
    struct search search = search_start(100, 100000, 1);
    int steps = 0;

    for (; !search_is_over(&search); steps++)
        search_report(&search, search.stage != SEARCH_CONFIRM);
    ck_assert_int_eq(search.stage, SEARCH_NONE);
    ck_assert_int_lt(steps, 100);
}
