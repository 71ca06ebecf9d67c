#include "plan/file_size.h"

#include "support/test.h"

/* 8% of 12,800 MiB is 1,024 MiB, and 8% of 12.5 MiB is 1 MiB. */
static const struct {
    uint64_t free_bytes, bytes;
} single[] = {
    { UINT64_MAX, GIB },
    { 12800 * MIB, GIB },
    { 12800 * MIB - 1, 1023 * MIB },
    { GIB, 81 * MIB },
    { 25 * MIB / 2, MIB },
    { 25 * MIB / 2 - 1, 0 },
    { 0, 0 },
};

TEST_EACH(one_file_gets_a_gibibyte_or_its_share_in_whole_mebibytes, single)
{
    struct file_size file = { 0 };

    ck_assert_int_eq(file_size_pick(&file, 1, single[_i].free_bytes), single[_i].bytes > 0);
    ck_assert_uint_eq(file.bytes, single[_i].bytes ? single[_i].bytes : MIB);
}

TEST(files_share_what_the_needy_one_leaves)
{
    struct file_size files[] = { { 0 }, { .needed_bytes = 59 * MIB + 1 }, { 0 } };

    ck_assert(file_size_pick(files, 3, 1000 * MIB));
    ck_assert_uint_eq(files[0].bytes, 10 * MIB);
    ck_assert_uint_eq(files[1].bytes, 60 * MIB);
    ck_assert_uint_eq(files[2].bytes, 10 * MIB);
}

TEST(an_offset_does_not_shrink_the_range)
{
    struct file_size files[] = { { 2 * GIB, 2 * GIB + 4096, 0 }, { 4096, 8192, 0 } };

    ck_assert(file_size_pick(files, 2, TIB));
    ck_assert_uint_eq(files[0].bytes, 3 * GIB);
    ck_assert_uint_eq(files[1].bytes, GIB);
}

TEST(a_need_beyond_any_disk_does_not_wrap)
{
    struct file_size files[] = { { UINT64_MAX, UINT64_MAX, 0 }, { 0 } };

    ck_assert(!file_size_pick(files, 2, UINT64_MAX));
    ck_assert_uint_gt(files[0].bytes, UINT64_MAX - MIB);
}
