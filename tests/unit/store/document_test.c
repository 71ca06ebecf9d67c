#include "store/document.h"

#include "store/tables.h"
#include "support/xpath.h"
#include "unit/store/sample.h"

static const struct span_spec timed = { .measure_latency = true, .measure_series = true };

static const char *written(const struct span_spec *span, struct outcome *outcome)
{
    const char *xml = sample_run_xml(span, outcome, NULL);

    outcome_free(outcome);
    return xml;
}

static double percentile(const char *xml, const char *key)
{
    return xpath_number(xml, "/*/Latency/Bucket[Percentile='%s']/TotalMilliseconds", key);
}

TEST(ten_samples_give_nearest_rank_percentiles)
{
    struct outcome outcome = sample_outcome(1, 1, 1000, 1000);

    for (uint64_t tenths = 1; tenths <= 10; tenths++)
        sample_add(&outcome, (struct sample_ios){ .latency_us = tenths * 100 });

    const char *xml = written(&timed, &outcome);
    ck_assert_double_eq(percentile(xml, "0"), 0.1);
    assert_near(percentile(xml, "25"), 0.3, 0.0015);
    assert_near(percentile(xml, "50"), 0.5, 0.0025);
    assert_near(percentile(xml, "75"), 0.8, 0.0035);
    assert_near(percentile(xml, "90"), 0.9, 0.0045);
    ck_assert_double_eq(percentile(xml, "95"), 1);
    ck_assert_double_eq(percentile(xml, "99.9999999"), 1);
    ck_assert_str_eq(xpath_text(xml, "/*/Latency/AverageTotalMilliseconds"), "0.550");
    ck_assert_str_eq(xpath_text(xml, "/*/Latency/LatencyStdev"), "0.287");
    ck_assert_str_eq(xpath_text(xml, "/*/Latency/@ReadHistoBuckets"), "10");
    ck_assert_int_eq(xpath_count(xml, "//WriteMilliseconds | //WriteLatencyStdev"), 0);
}

TEST(a_run_without_io_keeps_its_108_buckets)
{
    struct outcome outcome = sample_outcome(1, 1, 1000, 1000);
    const char *xml = written(&timed, &outcome);

    ck_assert_int_eq(xpath_count(xml, "/*/Latency/*"), 108);
    ck_assert_str_eq(xpath_text(xml, "/*/Latency/Bucket[101]"), "\n        99.9\n      ");
    ck_assert_str_eq(xpath_text(xml, "/*/Latency/Bucket[108]/Percentile"), "100");
    ck_assert_int_eq(xpath_count(xml, "/*/Iops/*"), 0);
    assert_lacks(xml, "nan");
}

TEST(the_total_deviation_is_that_of_the_merged_series)
{
    static const uint64_t counts[2][4] = { { 100, 140, 120, 120 }, { 140, 100, 120, 120 } };
    struct outcome outcome = sample_outcome(1, 2, 2000, 500);

    for (size_t thread = 0; thread < 2; thread++)
        for (size_t i = 0; i < 4; i++)
            sample_add(&outcome, (struct sample_ios){ .thread = thread,
                                                      .count = counts[thread][i],
                                                      .at_ms = i * 500,
                                                      .latency_us = 100 });

    const char *xml = written(&timed, &outcome);
    ck_assert_str_eq(xpath_text(xml, "/*/Thread[2]/Target/Iops/IopsStdDev"), "28.284");
    ck_assert_str_eq(xpath_text(xml, "/*/Thread[1]/Target/Iops/Bucket[2]/@Read"), "280");
    ck_assert_str_eq(xpath_text(xml, "/*/Iops/IopsStdDev"), "0.000");
    ck_assert_int_eq(xpath_count(xml, "/*/Iops/Bucket[@Total='480']"), 4);
    ck_assert_str_eq(xpath_text(xml, "/*/Iops/Bucket[4]/@SampleMillisecond"), "2000");
    ck_assert_int_eq(xpath_count(xml, "//WriteIopsStdDev"), 0);
    ck_assert_str_eq(xpath_text(xml, "//Worker[1]/Row/@IopsStdDev"), "28.28 28.28 0.00");
}

TEST(rates_divide_by_the_unrounded_time)
{
    struct outcome outcome = sample_outcome(1, 1, 1004, 1000);

    sample_add(&outcome, (struct sample_ios){ .count = 1004, .latency_us = 10 });
    sample_add(&outcome, (struct sample_ios){ .op = OP_WRITE, .count = 251, .latency_us = 10 });

    const char *xml = written(&(struct span_spec){ 0 }, &outcome);
    ck_assert_str_eq(xpath_text(xml, "/*/TestTimeSeconds"), "1.00");
    ck_assert_str_eq(xpath_text(xml, "//Summary/@Seconds"), "1.004000");
    ck_assert_str_eq(xpath_text(xml, "//Row/@Iops"), "1250.00 1000.00 250.00");
    ck_assert_str_eq(xpath_text(xml, "//Row/@MiBps"), "4.88 3.91 0.98");
    ck_assert_str_eq(xpath_text(xml, "//Sum[@Op='total']/@Bytes"), "5140480");
    ck_assert_int_eq(xpath_count(xml, "//Latency | //Iops | //AverageLatencyMilliseconds"), 0);
}

TEST(a_gap_in_a_distribution_is_a_range_without_io)
{
    const struct effective_range ranges[] = { { 70, 0, MIB }, { 20, 3 * MIB, 2 * MIB } };
    struct outcome outcome = sample_outcome(1, 1, 1000, 1000);

    outcome.targets[0].ranges = memory_copy(ranges, 2, sizeof *ranges);
    outcome.targets[0].range_count = 2;
    assert_contains(written(&timed, &outcome), "<Range IO=\"70\">1048576</Range>\n            "
                                               "<Range IO=\"0\">2097152</Range>\n            "
                                               "<Range IO=\"20\">2097152</Range>\n");
}

TEST(targets_of_one_path_share_a_chart)
{
    struct outcome outcome = sample_outcome(3, 1, 1000, 1000);

    outcome.targets[2].path[0] = 'a';
    sample_add(&outcome, (struct sample_ios){ .latency_us = 1000 });
    sample_add(&outcome, (struct sample_ios){ .target = 2, .op = OP_WRITE, .latency_us = 3000 });

    const char *xml = written(&timed, &outcome);
    ck_assert_int_eq(xpath_count(xml, "//Chart"), 2);
    ck_assert_str_eq(xpath_text(xml, "//Chart[1][@Path='a.dat']/@Total"),
                     "1.000 1.000 1.000 3.000 3.000 3.000 3.000 3.000 3.000 3.000 3.000 3.000 "
                     "3.000 3.000 3.000");
    ck_assert_int_eq(xpath_count(xml, "//Chart[2]/@*"), 2);
}

TEST(the_chart_series_shows_a_stall_and_scales_its_last_interval)
{
    struct outcome outcome = sample_outcome(1, 1, 380, 1000);

    sample_add(&outcome, (struct sample_ios){ .count = 100, .latency_us = 250 });
    sample_add(&outcome, (struct sample_ios){ .count = 80, .at_ms = 300, .latency_us = 12340 });

    const char *xml = written(&timed, &outcome);
    ck_assert_int_eq(xpath_count(xml, "//Series"), 1);
    ck_assert_str_eq(xpath_text(xml, "//Series/@Iops"), "1000 0 0 1000");
    ck_assert_str_eq(xpath_text(xml, "//Series/@Mean"), "0.2500 0 0 12.34");
    ck_assert_str_eq(xpath_text(xml, "//Curve/@Percent"), "0 1 10 25 50 65 75 85 90 95 98 99");
}

TEST(any_other_operation_has_its_series_after_the_total)
{
    struct outcome outcome = sample_outcome(1, 1, 300, 1000);
    struct op_stats *stat =
        io_stats_op(&outcome.targets[0].stats, &(struct op_desc){ "stat", OPS_PRIMARY });

    series_init(&stat->series, 100 * NS_PER_MS, 3);
    series_add(&stat->series, 150 * NS_PER_MS, &(struct tally){ .count = 25 });
    sample_add(&outcome, (struct sample_ios){ .count = 10, .latency_us = 250 });

    const char *xml = written(&timed, &outcome);
    ck_assert_int_eq(xpath_count(xml, "//Series"), 2);
    ck_assert_str_eq(xpath_text(xml, "//Series[1][@Op='total']/@Iops"), "100.0 0 0");
    ck_assert_str_eq(xpath_text(xml, "//Series[2][@Op='stat']/@Iops"), "0 250.0 0");
}

TEST(a_long_final_stall_stays_within_100_intervals)
{
    struct outcome outcome = sample_outcome(1, 1, 35200, 1000);

    sample_add(&outcome, (struct sample_ios){ .latency_us = 250 });
    ck_assert_str_eq(xpath_text(written(&timed, &outcome), "//Series/@IntervalMilliseconds"),
                     "400.000");
}

TEST(a_failure_before_measuring_keeps_its_cause_as_text)
{
    struct outcome outcome = { .end = END_FAILED };

    error_note(&outcome.error, STATUS_FAILED, "cannot open a&<b\x01.dat");

    const char *xml = written(&timed, &outcome);
    ck_assert_int_eq(xpath_count(xml, "/*/*"), 2);
    assert_contains(xpath_text(xml, "/*/Error"), "interrupted");
    ck_assert_str_eq(xpath_text(xml, "//Summary[@End='failed'][@Trust='not-checked']/Failure"),
                     "cannot open a&<b\xef\xbf\xbd.dat");
}

TEST(totals_divide_by_the_summed_time)
{
    struct document_totals totals = { 0 };
    struct run_summary summary = { .seconds = 1.004 };
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");

    metrics_add(&summary.metrics, "read.ios", 1004);
    metrics_add(&summary.metrics, "read.bytes", 3e12);
    document_totals_add(&totals, &summary);
    document_write_totals(out, &totals);
    ck_assert_int_eq(ftell(out), 0);
    document_totals_add(&totals, &summary);
    document_totals_add(&totals, NULL);
    document_write_totals(out, &totals);
    fclose(out);
    summary_free(&summary);
    ck_assert_str_eq(xpath_text(text, "/Totals/@Seconds"), "2.01");
    ck_assert_str_eq(xpath_text(text, "//Sum[@Op='total']/@Iops"), "1000.00");
    ck_assert_str_eq(xpath_text(text, "//Sum[@Op='read']/@Bytes"), "6000000000000");
}

static const struct {
    uint64_t bytes;
    const char *text;
} sizes[] = { { 0, "0" },          { 512, "512" },           { 4096, "4KiB" },
              { 1536, "1.50KiB" }, { 1050624, "1.00MiB" },   { 1000 * GIB, "1000GiB" },
              { MIB, "1MiB" },     { 2048 * TIB, "2048TiB" } };

TEST_EACH(sizes_print_as_in_the_text_report, sizes)
{
    struct units_text size = tables_size(sizes[_i].bytes);

    ck_assert_str_eq(size.text, sizes[_i].text);
}
