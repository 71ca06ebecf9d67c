#include "base/noise.h"
#include "support/test.h"
#include "workload/ledger.h"

#define BLOCK ((size_t)4096)

static _Atomic uint64_t units[8];
static const struct ledger ledger = { .start_offset = BLOCK,
                                      .length_bytes = 8 * BLOCK,
                                      .unit_bytes = BLOCK,
                                      .writer = 77,
                                      .units = units };

static char *begin_write(const struct ledger *in, uint64_t offset)
{
    static uint64_t seed;
    char *data = test_keep(memory_zeroed(1, BLOCK));
    struct noise noise;

    noise_seed(&noise, seed++);
    noise_fill(&noise, data, BLOCK);
    ledger_begin_write(in, data, offset, BLOCK);
    return data;
}

static char *written(uint64_t offset)
{
    char *data = begin_write(&ledger, offset);

    ledger_end_write(&ledger, data, offset, BLOCK, true);
    return data;
}

static struct verify_result reading(const char *data, uint64_t offset)
{
    return ledger_end_read(&ledger, data, offset, BLOCK, ledger_begin_read(&ledger, offset, BLOCK));
}

TEST(the_last_write_is_right_and_the_one_before_is_stale)
{
    char *old = written(BLOCK);
    char *new = written(BLOCK);

    ck_assert_uint_eq(reading(new, BLOCK).verified_bytes, BLOCK);
    ck_assert_int_eq(reading(new, BLOCK).kind, MISMATCH_NONE);
    ck_assert_int_eq(reading(old, BLOCK).kind, MISMATCH_STALE);
}

TEST(a_valid_block_of_an_earlier_run_is_stale_once_rewritten)
{
    static _Atomic uint64_t earlier_units[8];
    struct ledger earlier = ledger;

    earlier.writer = 76;
    earlier.units = earlier_units;

    char *old = begin_write(&earlier, BLOCK);

    ck_assert_uint_eq(reading(old, BLOCK).verified_bytes, BLOCK);
    written(BLOCK);
    ck_assert_int_eq(reading(old, BLOCK).kind, MISMATCH_STALE);
}

TEST(every_flipped_byte_is_corruption_in_its_sector)
{
    char *data = written(BLOCK);

    for (size_t at = 0; at < BLOCK; at++) {
        data[at] ^= 1;

        struct verify_result found = reading(data, BLOCK);
        if (found.kind != MISMATCH_CORRUPT || found.offset != BLOCK + at / 512 * 512)
            test_fail("byte %zu gave the verdict %d", at, found.kind);
        data[at] ^= 1;
    }
}

TEST(a_block_in_the_wrong_place_names_its_own)
{
    written(2 * BLOCK);

    struct verify_result found = reading(written(5 * BLOCK), 2 * BLOCK);
    ck_assert_int_eq(found.kind, MISMATCH_MISPLACED);
    ck_assert_uint_eq(found.stamped_offset, 5 * BLOCK);
}

TEST(either_of_two_overlapping_writes_or_a_mix_may_remain)
{
    char *before = written(BLOCK);
    char *first = begin_write(&ledger, BLOCK);
    char *second = written(BLOCK);

    ledger_end_write(&ledger, first, BLOCK, BLOCK, true);
    ck_assert_uint_eq(reading(first, BLOCK).verified_bytes, BLOCK);
    memcpy(second, first, 1024);
    ck_assert_uint_eq(reading(second, BLOCK).verified_bytes, BLOCK);
    ck_assert_int_eq(reading(before, BLOCK).kind, MISMATCH_STALE);
}

/* Each write overlaps the next, so the block is never at rest. */
TEST(a_write_that_ended_before_the_last_began_is_stale)
{
    char *writes[6] = { begin_write(&ledger, BLOCK) };

    for (size_t i = 1; i < COUNT_OF(writes); i++) {
        writes[i] = begin_write(&ledger, BLOCK);
        ledger_end_write(&ledger, writes[i - 1], BLOCK, BLOCK, true);
    }
    ledger_end_write(&ledger, writes[5], BLOCK, BLOCK, true);
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        ck_assert_int_eq(reading(writes[i], BLOCK).kind, i < 4 ? MISMATCH_STALE : MISMATCH_NONE);
}

TEST(a_slow_write_may_land_after_many_later_ones)
{
    char *slow = begin_write(&ledger, BLOCK);

    for (int i = 0; i < 5; i++)
        written(BLOCK);
    ledger_end_write(&ledger, slow, BLOCK, BLOCK, true);
    ck_assert_uint_eq(reading(slow, BLOCK).verified_bytes, BLOCK);
    written(BLOCK);
    ck_assert_int_eq(reading(slow, BLOCK).kind, MISMATCH_STALE);
}

TEST(a_read_that_overlaps_a_write_is_not_judged)
{
    char *old = written(BLOCK);
    uint64_t token = ledger_begin_read(&ledger, BLOCK, BLOCK);

    written(BLOCK);
    ck_assert_int_eq(ledger_end_read(&ledger, old, BLOCK, BLOCK, token).kind, MISMATCH_NONE);

    char *under_way = begin_write(&ledger, BLOCK);

    token = ledger_begin_read(&ledger, BLOCK, BLOCK);
    ledger_end_write(&ledger, under_way, BLOCK, BLOCK, true);
    ck_assert_int_eq(ledger_end_read(&ledger, old, BLOCK, BLOCK, token).kind, MISMATCH_NONE);
}

TEST(the_read_back_finds_what_was_written)
{
    uint64_t offset = BLOCK;

    written(2 * BLOCK);
    written(3 * BLOCK);
    written(8 * BLOCK);
    ck_assert_uint_eq(ledger_next_written(&ledger, &offset, MIB), 2 * BLOCK);
    ck_assert_uint_eq(offset, 2 * BLOCK);
    offset += 2 * BLOCK;
    ck_assert_uint_eq(ledger_next_written(&ledger, &offset, MIB), BLOCK);
    ck_assert_uint_eq(offset, 8 * BLOCK);
    offset += BLOCK;
    ck_assert_uint_eq(ledger_next_written(&ledger, &offset, MIB), 0);
}

TEST(overlapping_copies_may_mix_at_any_byte)
{
    char *first = begin_write(&ledger, BLOCK);
    char *second = written(BLOCK);

    ledger_end_write(&ledger, first, BLOCK, BLOCK, true);
    for (size_t at = 0; at < 512; at++) {
        second[at] = first[at];
        if (reading(second, BLOCK).kind != MISMATCH_NONE)
            test_fail("a mix after byte %zu raised an alarm", at);
    }
}

static const char zeros[BLOCK];

TEST(a_later_run_expects_the_latest_write_and_does_not_read_it_back)
{
    char *old = written(2 * BLOCK);
    char *new = written(2 * BLOCK);
    uint64_t offset = BLOCK;

    written(4 * BLOCK);
    written(5 * BLOCK);

    struct byte_range longest = ledger_end_run(&ledger);

    ck_assert_uint_eq(longest.start, 4 * BLOCK);
    ck_assert_uint_eq(longest.end, 6 * BLOCK);
    ck_assert_uint_eq(reading(new, 2 * BLOCK).verified_bytes, BLOCK);
    ck_assert_int_eq(reading(old, 2 * BLOCK).kind, MISMATCH_STALE);
    ck_assert_int_eq(reading(zeros, 2 * BLOCK).kind, MISMATCH_STALE);
    ck_assert_uint_eq(ledger_next_written(&ledger, &offset, MIB), 0);
}

TEST(a_forgotten_stamp_does_not_pass_for_the_next_write)
{
    char *old = written(BLOCK);

    ledger_end_run(&ledger);
    ledger_forget(&ledger, (struct byte_range){ 0, BLOCK + 1 }, false);
    ck_assert_int_eq(reading(zeros, BLOCK).kind, MISMATCH_NONE);
    written(BLOCK);
    ck_assert_int_eq(reading(old, BLOCK).kind, MISMATCH_STALE);
}

TEST(a_flipped_magic_is_corruption_even_in_an_unknown_block)
{
    char *data = written(BLOCK);

    ledger_end_run(&ledger);
    ledger_forget(&ledger, (struct byte_range){ 0, MIB }, false);
    data[512] ^= 4;
    ck_assert_int_eq(reading(data, BLOCK).kind, MISMATCH_CORRUPT);
}

TEST(an_inherited_block_needs_the_tag_of_its_batch)
{
    static _Atomic uint64_t other_units[8];
    struct ledger other = ledger;

    other.units = other_units;
    other.writer = 76;
    ledger_inherit(&ledger);
    ck_assert_uint_eq(reading(begin_write(&other, BLOCK), BLOCK).verified_bytes, BLOCK);
    other.writer = 77 + (1U << LEDGER_PROCESS_BITS);
    ck_assert_int_eq(reading(begin_write(&other, BLOCK), BLOCK).kind, MISMATCH_STALE);
}
