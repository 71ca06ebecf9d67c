#include "e2e/live_trial.h"

#include <stdlib.h>

#include "support/shell.h"
#include "support/xpath.h"

bool rows_hold(const char *path, const char *condition)
{
    skip_unless_installed("jq");
    return shell("jq -es 'length > 0 and (%s)' %s", condition, path).status == 0;
}

void assert_rows(const char *path, const char *condition)
{
    ck_assert_msg(
        rows_hold(path, condition), "not %s in\n%s", condition,
        shell("jq -c '[.phase, .seconds, .ios, .errors, .p99, .max, .oldest]' %s | tail -20", path)
            .out);
}

double rows_number(const char *path, const char *expression)
{
    skip_unless_installed("jq");
    return strtod(shell_ok("jq -es '%s' %s", expression, path).out, NULL);
}

void assert_adds_up(const char *xml, const char *path)
{
    static const char *const metrics[] = { "ios", "bytes", "errors", "count" };
    int runs = xpath_count(xml, "/Results/TimeSpan");

    ck_assert_int_gt(runs, 0);
    for (int run = 1; run <= runs; run++) {
        const char *summary = test_format("/Results/TimeSpan[%d]/Summary", run);
        int targets = xpath_count(xml, "%s/Outcome/Measured", summary);

        ck_assert_int_gt(targets, 0);
        for (int i = 1; i <= targets; i++) {
            const char *name = xpath_text(xml, "%s/Outcome/Measured[%d]/@Name", summary, i);
            const char *sums = xpath_text(xml, "%s/Outcome/Measured[%d]/@ActiveNs", summary, i);

            for (size_t k = 0; k < COUNT_OF(metrics); k++)
                sums = test_format(
                    "%s, %s", sums,
                    xpath_text(xml, "%s/Metric[@Name='%s.%s']/@Value", summary, name, metrics[k]));
            assert_rows(
                path, test_format(
                          "map(select(.phase == \"measure\" and .run == %d and .target == \"%s\") "
                          "| [(.seconds * 1e9 | round), .ios, .bytes, .errors, .count]) "
                          "| transpose | map(add) == [%s]",
                          run, name, sums));
        }
    }
}
