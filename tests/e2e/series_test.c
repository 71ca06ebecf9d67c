/* The figures of a finished run over time, in the format `series` and in the JSON report. */
#include <stdlib.h>

#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define FIXTURES "\"$SOURCE_ROOT\"/tests/fixtures"

/* Prints a Python expression of `rows`, those of r.series, and `series`, that of the first run in
 * r.json. */
static const char *evaluate(const char *expression)
{
    skip_unless_installed("python3");
    write_text("ask.py", test_format("import csv, json\n"
                                     "rows = list(csv.DictReader(open('r.series', newline='')))\n"
                                     "series = json.load(open('r.json'))['runs'][0]['series']\n"
                                     "print(%s, end='')\n",
                                     expression));
    return shell_ok("python3 ask.py").out;
}

static double number(const char *expression)
{
    return strtod(evaluate(expression), NULL);
}

/* The intervals are 50 ms wide, so the rest is below half of one, above it, and none. */
static const char *const durations[] = { "2.02", "2.04", "2" };

TEST_EACH(the_intervals_cover_the_window_and_all_its_io, durations)
{
    const char *xml = shell_ok("diskspd -c1M -b4K -r -w30 -W0 -d%s -L -Rxml t.dat "
                               "--out r.series --out r.json",
                               durations[_i])
                          .out;
    static const char *const operations[][2] = { { "total", "ios" },
                                                 { "read", "read.ios" },
                                                 { "write", "write.ios" } };

    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const char *own = test_format("for r in rows if r['operation'] == '%s'", operations[i][0]);
        double ios = xpath_metric(xml, operations[i][1]);

        assert_near(number(test_format("sum(float(r['seconds']) %s)", own)),
                    strtod(durations[_i], NULL), 1e-5);
        assert_near(number(test_format("sum(float(r['seconds']) * float(r['iops']) %s)", own)), ios,
                    ios * 0.0005);
    }
    ck_assert_str_eq(evaluate("[v for s in series for v in s['iops']] == "
                              "[float(r['iops']) for r in rows]"),
                     "True");
    assert_near(number("series[0]['interval_seconds'] * (len(series[0]['iops']) - 1) + "
                       "series[0]['last_interval_seconds']"),
                strtod(durations[_i], NULL), 1e-5);
}

TEST(a_stall_has_no_rate_and_no_latency)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 1000,
                             .faults = { { MODEL_STALL, .nth = 5, .stall_ms = 400 } } });

    shell_ok("diskspd -Su -b4K -o1 -W0 -d1.5 -L %s --out r.series --out r.json", disk.path);
    ck_assert_str_eq(evaluate("{(r['mean'], r['max']) for r in rows if float(r['iops']) == 0}"),
                     "{('', '')}");
    ck_assert_str_eq(evaluate("{m for i, m in zip(series[0]['iops'], series[0]['max']) if i == 0}"),
                     "{None}");
    ck_assert_double_ge(number("max(float(r['max'] or 0) for r in rows)"), 400);
}

TEST(a_windows_result_gives_its_buckets)
{
    shell_ok("diskspd --report " FIXTURES "/windows-result.xml --out r.series --out r.json");
    ck_assert_str_eq(evaluate("[(s['operation'], *map(int, s['iops'])) for s in series]"),
                     "[('total', 1900, 2100), ('read', 1400, 1600), ('write', 500, 500)]");
    ck_assert_str_eq(evaluate("[(r['start'], r['seconds'], r['mibps']) for r in rows[:2]]"),
                     "[('0', '1', ''), ('1', '1', '')]");
}

TEST(a_result_of_the_first_release_has_a_series_for_each_run)
{
    shell_ok("diskspd --report " FIXTURES "/format-1/result.xml --out r.series --out r.json");
    ck_assert_str_eq(evaluate("sorted({r['run'] for r in rows})"), "['1', '2', '3', '4', '5']");
}

static const char *const no_numbers[] = { "1 =2+3", "1 007", "1 .5", "1 1.2.3", "1 1e3", "1 2]" };

TEST_EACH(text_in_a_list_or_a_path_breaks_no_report, no_numbers)
{
    shell_ok("diskspd -c1M -W0 -d0.05 -L -Rxml ./'=a,\"b' | "
             "sed -E 's/(<Series .*MiBps=\")[^\"]*/\\1%s/' > r.xml",
             no_numbers[_i]);
    shell_ok("diskspd --report r.xml --out r.series --out r.json");
    ck_assert_str_eq(evaluate("series[0]['mibps'], {(r['path'], r['mibps']) for r in rows}"),
                     "None {('./=a,\"b', '')}");
}

TEST(a_series_is_replaced_unless_it_holds_another_ones_rows)
{
    shell_ok("diskspd -c1M -W0 -d0.05 t.dat --out r.xml -Rseries > a && cp a b && "
             "tail -n +2 a >> b && cp b before");
    shell_ok("diskspd --report r.xml --out series:a --out series:b && "
             "test ! -e a.kept && cmp before b.kept");
}
