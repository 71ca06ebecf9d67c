/* The dates of results. The seconds are those of `date -u -d TEXT +%s`. */
#include "history/digest.h"

#include "support/test.h"

static const char *const same_moment[] = {
    "2025/01/02 03:04:05 UTC",    "2025/01/02 03:04:05 GMT",      "2025/1/2 3:04:05",
    "2025-01-02T03:04:05.250Z",   "2025-01-02T05:34:05+02:30",    "2025/01/01 19:04:05 -0800",
    "2025-01-02 04:04:05 UTC+01", "\n 2025/01/02 03:04:05 UTC\n",
};

TEST_EACH(a_date_is_read_in_its_zone, same_moment)
{
    int64_t seconds = 0;

    ck_assert(digest_parse_date(same_moment[_i], &seconds));
    ck_assert_int_eq(seconds, 1735787045);
}

static const char *const no_dates[] = { NULL,
                                        "",
                                        "01/02/25 03:04:05",
                                        "2025/01/02 03:04:05 CST",
                                        "2025/01/02 03:04:05 PM",
                                        "2025/13/02 03:04:05" };

TEST_EACH(a_date_in_doubt_is_none, no_dates)
{
    int64_t seconds = 0;

    ck_assert(!digest_parse_date(no_dates[_i], &seconds));
}
