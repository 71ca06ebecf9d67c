#include "fio/values.h"
#include "support/test.h"

#define REFUSED UINT64_MAX

static const struct {
    const char *text;
    uint32_t kb_base;
    uint64_t value;
} sizes[] = {
    { "4096", 1024, 4096 },
    { "010", 1024, 10 },
    { "0x1b", 1024, 27 },
    { "512B", 1024, 512 },
    { "4k", 1024, 4096 },
    { "4KB", 1024, 4096 },
    { "4Ki", 1024, 4096 },
    { "4KiB", 1024, 4000 },
    { "3gib", 1024, 3000000000 },
    { "4k", 1000, 4000 },
    { "2MiB", 1000, 2097152 },
    { "1t", 1024, 1099511627776 },
    { "2p", 1024, 2251799813685248 },
    { "16777216.0", 1024, 16777216 },
    { "1.5m", 1024, REFUSED },
    { "1.0m", 1024, REFUSED }, /* one byte, to fio */
    { "4*1024", 1024, REFUSED },
    { "64 k", 1024, REFUSED },
    { "4kk", 1024, REFUSED },
    { "1e6", 1024, REFUSED },
    { "-1", 1024, REFUSED },
    { "k", 1024, REFUSED },
    { "", 1024, REFUSED },
    { "16384p", 1024, REFUSED },
    { "18446744073709551616", 1024, REFUSED },
};

TEST_EACH(size, sizes)
{
    uint64_t value;

    ck_assert_uint_eq(fio_parse_size(sizes[_i].text, sizes[_i].kb_base, &value) ? value : REFUSED,
                      sizes[_i].value);
}

static const struct {
    const char *text;
    uint64_t us;
} times[] = {
    { "3", 3000000 },    { "60.0", 60000000 }, { "7us", 7 },           { "7msec", 7000 },
    { "2S", 2000000 },   { "2m", 120000000 },  { "1h", 3600000000 },   { "1d", 86400000000 },
    { "1.5", REFUSED },  { "1min", REFUSED },  { "1sec", REFUSED },    { "0x1d", REFUSED },
    { "30 s", REFUSED }, { "", REFUSED },      { "300000d", REFUSED },
};

TEST_EACH(time_in_seconds, times)
{
    uint64_t ns;

    ck_assert_uint_eq(fio_parse_time(times[_i].text, NS_PER_S, &ns) ? ns / 1000 : REFUSED,
                      times[_i].us);
}

static const struct {
    const char *text;
    uint64_t value;
} sums[] = {
    { "2+3*4", 14 },     { "(2 + 3) * 4", 20 }, { "20-5-3", 12 },
    { "100/7/2", 7 },    { "1-2+5", 4 },        { "1-2", REFUSED },
    { "1/0", REFUSED },  { "(1+2", REFUSED },   { "1+2)", REFUSED },
    { "1k*2", REFUSED }, { "2*", REFUSED },     { "4294967296*4294967296", REFUSED },
};

TEST_EACH(arithmetic, sums)
{
    uint64_t value;

    ck_assert_uint_eq(fio_calculate(sums[_i].text, &value) ? value : REFUSED, sums[_i].value);
}

TEST(a_range_is_put_in_order)
{
    uint64_t least, most;

    ck_assert(fio_parse_range("16k:4k", 1024, &least, &most));
    ck_assert(least == 4096 && most == 16384);
    ck_assert(fio_parse_range("1m", 1000, &least, &most));
    ck_assert(least == 1000000 && most == 1000000);
    ck_assert(!fio_parse_range("4k-", 1024, &least, &most));
}
