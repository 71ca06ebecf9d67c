#include "fit/sizes.h"

#include "support/test.h"

TEST(a_mix_keeps_its_count_and_bytes_however_many_sizes_it_has)
{
    struct size_mix mix = { 0 };

    for (uint64_t bytes = 1; bytes <= 10000; bytes++)
        size_mix_add(&mix, bytes * 7919 % 10000 + 1, 1);
    ck_assert_uint_eq(mix.class_count, SIZE_CLASSES);
    size_mix_drop_rare(&mix, 0.2);
    ck_assert_uint_le(mix.class_count, 5);
    assert_near(size_mix_count(&mix), 10000, 0);
    assert_near(size_mix_bytes(&mix), 10000.0 * 10001 / 2, 0);
    ck_assert_uint_eq(size_mix_largest(&mix), 10000);
}

TEST(common_sizes_stand_out_even_after_many_odd_ones)
{
    struct size_mix mix = { 0 };

    for (uint64_t i = 0; i < 40; i++)
        size_mix_add(&mix, 101 + 500 * i, 1);
    for (int i = 0; i < 30000; i++)
        size_mix_add(&mix, i % 3 ? 4 * KIB : 8 * KIB, 1);
    size_mix_drop_rare(&mix, 0.01);
    ck_assert_uint_eq(mix.class_count, 2);
    ck_assert_uint_eq(size_mix_unit(&mix), 4 * KIB);
    ck_assert_uint_eq(size_class_bytes(&mix.classes[0], 4 * KIB), 4 * KIB);
    ck_assert_uint_eq(size_class_bytes(&mix.classes[1], 4 * KIB), 8 * KIB);
    assert_near(mix.classes[0].count, 20000, 40);
}

TEST(sizes_that_are_no_whole_sectors_have_no_unit)
{
    struct size_mix mix = { 0 };

    size_mix_add(&mix, 24, 10);
    size_mix_add(&mix, 4 * KIB, 10);
    ck_assert_uint_eq(size_mix_unit(&mix), 1);
}
