/* The layout of a file set, and picking from its population. */
#include <stdlib.h>

#include "support/test.h"
#include "workload/files/population.h"

static struct size_range four_kib = { 4096, 4096, 1 };

static struct file_set set_of(struct set_spec spec, uint32_t ranks, uint32_t threads)
{
    spec.name = "a";
    spec.per_directory = spec.per_directory ? spec.per_directory : 1000;
    spec.size_count = spec.sizes ? spec.size_count : 1;
    spec.sizes = spec.sizes ? spec.sizes : &four_kib;

    struct file_set set =
        set_lay_out(test_keep(memory_copy(&spec, 1, sizeof spec)), 0x0a1b2c, ranks, threads, 1);
    set.own_shares = set.share_count;
    return set;
}

static struct population *population_of(struct set_spec spec)
{
    struct file_set set = set_of(spec, 1, 1);
    struct population *population = test_keep(memory_zeroed(1, sizeof *population));
    struct error err;

    ck_assert(population_init(population, test_keep(memory_copy(&set, 1, sizeof set)), false, 1, 2,
                              &err));
    return population;
}

TEST(only_the_very_name_that_is_generated_parses)
{
    static const char *const others[] = { "0a1b2c-00ABCDEF",  "0a1b2d-00abcdef", "0a1b2c~00abcdef",
                                          "0a1b2c-00abcdef~", "0a1b2c-0xabcdef", "0a1b2c-abcdef" };
    struct file_set set = set_of((struct set_spec){ .count = 1 }, 1, 1);
    char name[SET_NAME_BYTES];
    uint32_t index;

    set_name(&set, 0xabcdef, name);
    ck_assert_str_eq(name, "0a1b2c-00abcdef");
    ck_assert(set_name_parse(set.token, name, &index));
    ck_assert_uint_eq(index, 0xabcdef);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!set_name_parse(set.token, others[i], &index), "%s", others[i]);
}

TEST(private_shares_never_meet_in_a_leaf_and_no_leaf_is_too_full)
{
    struct file_set set =
        set_of((struct set_spec){ .count = 103, .per_directory = 4, .is_private = true }, 2, 3);

    for (uint32_t leaf = 0, next = 0; leaf < set_leaf_count(&set); leaf++) {
        struct index_range range = set_leaf_range(&set, leaf);

        ck_assert_uint_eq(range.first, next);
        assert_between(range.end - range.first, 1, 4);
        ck_assert_uint_eq(set_share_of(&set, range.first), set_share_of(&set, range.end - 1));
        next = range.end;
    }
    ck_assert_uint_eq(set_leaf_count(&set), 30); /* six shares of 17 or 18 files */
}

TEST(sizes_follow_their_weights_and_ranges)
{
    struct size_range sizes[] = { { 10, 10, 3 }, { 1000, 3000, 1 } };
    struct file_set set =
        set_of((struct set_spec){ .count = 40000, .sizes = sizes, .size_count = 2 }, 1, 1);
    uint64_t small = 0, large_bytes = 0;

    for (uint32_t index = 0; index < set.count; index++) {
        uint64_t bytes = set_size_of(&set, index);

        ck_assert(bytes == 10 || (bytes >= 1000 && bytes <= 3000));
        small += bytes == 10;
        large_bytes += bytes == 10 ? 0 : bytes;
    }
    assert_near(small, 30000, 350); /* four standard deviations, as in the next */
    assert_near((double)large_bytes / (double)(set.count - small), 2000, 24);
}

TEST_CASES(a_pass_goes_once_over_the_files_or_the_free_names, 101)
{
    struct population *population = population_of(
        (struct set_spec){ .count = 37, .existing_percent = (uint32_t)_i, .order = PICK_SHUFFLED });
    uint32_t present = (37 * (uint32_t)_i + 99) / 100;

    ck_assert_uint_eq(population->start_files, present);
    for (int of_free = _i == 0; of_free <= (_i < 100); of_free++) {
        uint32_t length = population_pass_length(population, population->shares, of_free);
        uint64_t seen = 0;

        ck_assert_uint_eq(length, of_free ? 37 - present : present);
        for (uint64_t turn = length; turn < 2 * (uint64_t)length; turn++) {
            uint32_t index = population_pass_index(population, population->shares, of_free, turn);

            ck_assert(set_starts_with(population->set, index) != of_free);
            seen |= UINT64_C(1) << index;
        }
        ck_assert_int_eq(__builtin_popcountll(seen), length);
    }
}

TEST(a_file_is_shared_or_held_alone)
{
    struct population *population = population_of(
        (struct set_spec){ .count = 1, .existing_percent = 100, .uses = SET_REMOVED_FROM });
    struct wish shared = { HOLDS_FILE, false }, alone = { HOLDS_FILE, true };

    ck_assert(population_claim(population, 0, (struct wish){ HOLDS_NOTHING, true }) ==
              CLAIM_UNSUITED);
    ck_assert(population_claim(population, 0, shared) == CLAIM_MADE);
    ck_assert(population_claim(population, 0, shared) == CLAIM_MADE);
    population_release(population, 0);
    ck_assert(population_claim(population, 0, alone) == CLAIM_BUSY);
    population_release(population, 0);
    ck_assert(population_claim(population, 0, alone) == CLAIM_MADE);
    ck_assert(population_claim(population, 0, shared) == CLAIM_BUSY);
}

TEST_CASES(picking_finds_the_last_file_of_many, 3)
{
    struct population *population = population_of((struct set_spec){ .count = 5000,
                                                                     .existing_percent = 1,
                                                                     .order = (enum pick_order)_i,
                                                                     .uses = SET_REMOVED_FROM });
    struct rng rng = rng_seeded(1);
    uint32_t picks = 0, index;

    while (population_pick(population, population->shares, (struct wish){ HOLDS_FILE, true }, &rng,
                           &index))
        picks++;
    ck_assert_uint_eq(picks, 50);
}

TEST_CASES(zipf_holds_among_the_files_that_exist, 2)
{
    struct population *population = population_of((struct set_spec){
        .count = 40, .existing_percent = 10, .zipf_exponent = 1, .uses = _i ? SET_ADDED_TO : 0 });
    struct rng rng = rng_seeded(1);
    uint32_t picks[40] = { 0 }, index;

    for (int i = 0; i < 25000; i++) {
        ck_assert(population_pick(population, population->shares,
                                  (struct wish){ HOLDS_FILE, false }, &rng, &index));
        population_release(population, index);
        picks[index]++;
    }
    qsort(picks, COUNT_OF(picks), sizeof *picks, compare_u32);
    /* 1 + 1/2 + 1/3 + 1/4 is 25/12. */
    for (uint32_t rank = 1; rank <= 4; rank++)
        assert_near(picks[40 - rank], 12000.0 / rank, 320);
}

TEST(no_read_can_meet_the_gap_between_two_appends)
{
    struct file_entry entry;

    entry_set_size(&entry, 100);
    ck_assert_uint_eq(entry_begin_append(&entry, 10), 100);
    ck_assert_uint_eq(entry_begin_append(&entry, 5), 110);
    entry_end_growth(&entry);
    ck_assert_uint_eq(entry.size_bytes, 100);
    entry_end_growth(&entry);
    ck_assert_uint_eq(entry.size_bytes, 115);
}
