#include "engine/turns.h"

#include "support/test.h"

/* Each lane makes a pass of so many requests, `passes` times. The lanes are a, b, c and d. */
static const struct {
    struct turn_order order;
    uint32_t lengths[4], passes;
    const char *expected;
} orders[] = {
    { { 1, false, 0 }, { 2, 2, 2, 2 }, 1, "abcdabcd" },
    { { 3, false, 0 }, { 4, 4, 1, 4 }, 1, "aaabbbcdddabd" },
    { { 1, false, 0 }, { 1, 3, 0, 2 }, 2, "abdabdbdbdbb" },
    { { 1, false, 4 }, { 1, 3, 0, 2 }, 2, "abdbdbabdbdb" },
    { { 1, false, 1 }, { 2, 1, 3, 1 }, 2, "aabcccdaabcccd" },
    { { 1, false, 2 }, { 2, 2, 2, 2 }, 1, "ababcdcd" },
    { { 1, false, 2 }, { 1, 3, 2, 1 }, 1, "abcbcdb" },
    { { 5, true, 1 }, { 2, 1, 0, 1 }, 2, "aabdaabd" },
};

TEST_EACH(lanes_take_their_turns_in_order, orders)
{
    struct turns turns;
    uint32_t issued[4] = { 0 };
    char seen[32] = "";

    turns_init(&turns, orders[_i].order, 4, 1);
    for (uint32_t lane, count = 0; (lane = turns_lane(&turns)) != NO_LANE;) {
        uint32_t length = orders[_i].lengths[lane];

        if (issued[lane] == length * orders[_i].passes) {
            turns_end(&turns);
            continue;
        }
        seen[count++] = (char)('a' + lane);
        turns_take(&turns, ++issued[lane] % length == 0);
    }
    ck_assert_str_eq(seen, orders[_i].expected);
    ck_assert_uint_eq(turns_lane(&turns), NO_LANE);
    turns_free(&turns);
}

TEST(random_turns_are_even_and_independent)
{
    struct turns turns;
    unsigned pairs[3][3] = { { 0 } };
    uint32_t before = 0;

    turns_init(&turns, (struct turn_order){ .length = 2, .random = true }, 3, 7);
    for (int i = 0; i < 9000; i++) {
        uint32_t lane = turns_lane(&turns);

        turns_take(&turns, false);
        ck_assert_uint_eq(turns_lane(&turns), lane);
        turns_take(&turns, true);
        pairs[before][lane]++;
        before = lane;
    }
    for (int first = 0; first < 3; first++)
        for (int second = 0; second < 3; second++)
            assert_near(pairs[first][second], 1000, 200);
    turns_free(&turns);
}
