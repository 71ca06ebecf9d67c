#include "support/test.h"

TEST(sizes_take_the_unit_that_suits_them)
{
    ck_assert_str_eq(units_size(512).text, "512 bytes");
    ck_assert_str_eq(units_size(4096).text, "4 KiB");
    ck_assert_str_eq(units_size(3 * GIB / 2).text, "1.5 GiB");
    ck_assert_str_eq(units_size(1000 * GIB).text, "1000 GiB");
}

TEST(times_take_the_unit_that_suits_them)
{
    ck_assert_str_eq(units_time(850).text, "850 ns");
    ck_assert_str_eq(units_time(1.25e6).text, "1.25 ms");
    ck_assert_str_eq(units_time(150e9).text, "2.5 min");
}

TEST(small_values_get_more_decimals)
{
    ck_assert_int_eq(units_decimals(65100, 3, 2), 2);
    ck_assert_int_eq(units_decimals(1, 3, 0), 2);
    ck_assert_int_eq(units_decimals(0.039, 4, 2), 5);
    ck_assert_int_eq(units_decimals(1e-30, 4, 2), 9);
    ck_assert_int_eq(units_decimals(0, 4, 2), 2);
}

TEST(counts_are_grouped_in_thousands)
{
    ck_assert_str_eq(units_count(999).text, "999");
    ck_assert_str_eq(units_count(65100).text, "65,100");
    ck_assert_str_eq(units_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}
