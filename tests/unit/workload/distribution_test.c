/* DiskSpd's placement of ranges, with 4 KiB blocks. Sizes are in KiB. */
#include "support/test.h"
#include "workload/block/pattern.h"

struct example {
    uint64_t length;
    struct stated_range stated[4];
    const char *expected;
};

static const struct example percent_examples[] = {
    { 1000, { { 80, 20 }, { 20, 80 } }, "80:0-200 20:200-1000 " },
    { 64, { { 70, 25 }, { 0, 50 }, { 30, 25 } }, "70:0-16 30:48-64 " },
    { 200, { { 60, 15 }, { 0, 25 }, { 30, 35 }, { 10, 25 } }, "60:0-28 30:80-148 10:148-200 " },
    { 300, { { 50, 10 }, { 30, 30 }, { 20, 60 } }, "50:0-28 30:28-120 20:120-300 " },
    { 100, { { 30, 7 }, { 30, 7 }, { 40, 86 } }, "30:0-4 30:4-12 40:12-100 " },
    { 80, { { 0, 50 }, { 100, 50 } }, "100:40-80 " },
    { 80, { { 100, 30 }, { 0, 70 } }, "100:0-24 " },
    { 80, { { 40, 2 }, { 60, 98 } }, "40:0-4 60:4-80 " },
    { 80, { { 20, 2 }, { 30, 2 }, { 50, 96 } }, "50:0-4 50:4-80 " },
    { 80, { { 15, 11 }, { 10, 2 }, { 75, 87 } }, "25:0-8 75:8-80 " },
    { 80, { { 70, 11 }, { 10, 2 }, { 20, 87 } }, "70:0-8 30:8-80 " },
    { 80, { { 25, 96 }, { 15, 2 }, { 60, 2 } }, "40:0-76 60:76-80 " },
    { 4, { { 50, 50 }, { 50, 50 } }, "100:0-4 " },
    { 80, { { 0, 1 }, { 100, 1 }, { 0, 98 } }, "" },
};

static const struct example absolute_examples[] = {
    { 10240,
      { { 70, 1024 }, { 0, 2048 }, { 20, 3072 }, { 10, 0 } },
      "70:0-1024 20:3072-6144 10:6144-10240 " },
    { 6144, { { 70, 1024 }, { 0, 2048 }, { 20, 3072 }, { 10, 0 } }, "70:0-1024 20:3072-6144 " },
    { 5120, { { 70, 1024 }, { 0, 2048 }, { 20, 3072 }, { 10, 0 } }, "70:0-1024 20:3072-5120 " },
    { 2048, { { 70, 1024 }, { 0, 2048 }, { 20, 3072 }, { 10, 0 } }, "70:0-1024 " },
    { 10240, { { 60, 1024 }, { 40, 1024 } }, "60:0-1024 40:1024-2048 " },
    { 1026, { { 30, 1024 }, { 70, 0 } }, "30:0-1024 " },
    { 6144, { { 25, 2048 }, { 75, 0 } }, "25:0-2048 75:2048-6144 " },
    { 1024, { { 0, 1024 }, { 100, 0 } }, "" },
};

static void expect(const struct example *example, bool percent)
{
    struct stated_range stated[4];
    struct effective_range ranges[4];
    size_t count = 0;
    const char *text = "";

    for (; count < 4 && (example->stated[count].io_percent || example->stated[count].extent);
         count++) {
        stated[count] = example->stated[count];
        stated[count].extent *= percent ? 1 : KIB;
    }
    count = (percent ? distribution_percent : distribution_absolute)(
        stated, count, example->length * KIB, 4 * KIB, ranges);
    for (size_t i = 0; i < count; i++)
        text = test_format("%s%u:%g-%g ", text, ranges[i].share, (double)ranges[i].start / 1024,
                           (double)(ranges[i].start + ranges[i].length) / 1024);
    ck_assert_str_eq(text, example->expected);
}

TEST_EACH(percent_slices_become_aligned_ranges, percent_examples)
{
    expect(&percent_examples[_i], true);
}

TEST_EACH(absolute_ranges_are_cut_to_the_target, absolute_examples)
{
    expect(&absolute_examples[_i], false);
}
