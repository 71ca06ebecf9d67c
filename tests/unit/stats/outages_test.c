#include "stats/outages.h"
#include "support/test.h"

TEST(overlapping_outages_of_a_rank_are_one_and_touching_ones_are_two)
{
    struct outages list = { 0 };

    outages_add(&list, (struct outage){ 30, .length_ns = 10 });
    outages_add(&list, (struct outage){ 10, .length_ns = 10 });
    outages_add(&list, (struct outage){ 40, .length_ns = 5 });
    outages_add(&list, (struct outage){ 12, 100, .rank = 1 });
    outages_add(&list, (struct outage){ 15, 20, .has_errors = true });
    ck_assert_uint_eq(list.count, 3);
    ck_assert(list.items[0].start_ns == 10 && list.items[0].length_ns == 30);
    ck_assert(list.items[0].has_errors && !list.items[1].has_errors);
    ck_assert(list.items[1].start_ns == 40 && list.items[2].rank == 1);
}

TEST(a_full_list_keeps_the_longest_and_one_that_is_open)
{
    struct outages list = { 0 };

    outages_add(&list, (struct outage){ 0, 1, .is_open = true });
    /* Every length from 1 to 1008, in a scattered order. */
    for (uint64_t i = 1; i < 1009; i++)
        outages_add(&list, (struct outage){ i * 2000, .length_ns = i * 400 % 1009 });
    ck_assert(list.count == MOST_OUTAGES && list.has_dropped && outages_open(&list));
    for (uint32_t i = 1; i < list.count; i++)
        assert_between(list.items[i].length_ns, 1009 - (MOST_OUTAGES - 1), 1008);
}

TEST(open_outages_of_many_ranks_never_push_out_the_longest)
{
    struct outages list = { 0 };

    for (uint32_t rank = 0; rank < 3 * MOST_OUTAGES; rank++)
        outages_add(&list,
                    (struct outage){ 0, rank == 100 ? 99 : 1, rank, .is_open = rank != 100 });
    ck_assert_uint_eq(outages_longest(&list)->length_ns, 99);
}
