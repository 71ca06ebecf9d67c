#include "outcome/merge.h"

#include "support/xpath.h"
#include "unit/store/sample.h"

static struct outcome host(uint64_t window_ms, uint64_t count, uint64_t latency_us)
{
    struct outcome outcome = sample_outcome(1, 2, window_ms, 500);

    for (size_t thread = 0; thread < 2; thread++)
        sample_add(&outcome, (struct sample_ios){
                                 .thread = thread, .count = count / 2, .latency_us = latency_us });
    outcome.targets[0].depth = 4;
    return outcome;
}

static const char *merged(struct outcome into, struct outcome from)
{
    outcome_merge(&into, &from);

    const char *xml = sample_run_xml(&(struct span_spec){ .measure_series = true }, &into, NULL);
    outcome_free(&into);
    return test_format("<Results>%s</Results>", xml);
}

TEST(percentiles_come_from_the_pooled_samples)
{
    const char *xml = merged(host(1000, 980, 1000), host(1000, 20, 50000));

    ck_assert_double_eq(xpath_metric(xml, "iops"), 1000);
    assert_near(xpath_metric(xml, "p95"), 1, 0.004);
    assert_near(xpath_metric(xml, "p99"), 50, 0.2);
    ck_assert_double_eq(xpath_metric(xml, "mean"), 1.98);
    ck_assert_int_eq(xpath_count(xml, "//Thread"), 4);
}

TEST(rates_are_over_the_longest_window)
{
    const char *xml = merged(host(1000, 100, 1000), host(2000, 100, 1000));

    ck_assert_double_eq(xpath_metric(xml, "iops"), 100);
    ck_assert_double_eq(xpath_metric(xml, "depth"), 6);
}

TEST(each_counter_is_merged_by_its_rule)
{
    struct outcome into = host(1000, 10, 1000);
    struct outcome from = host(1000, 10, 1000);

    into.targets[0].backlog = 2;
    into.targets[0].unwritten_share = -1;
    from.targets[0].backlog = 3;
    from.targets[0].first_late_ns = 7;
    from.targets[0].open_loop = true;
    from.targets[0].size_bytes = 1;
    from.submit_batch = 8;
    outcome_merge(&into, &from);
    ck_assert_uint_eq(into.targets[0].backlog, 5);
    ck_assert_uint_eq(into.targets[0].first_late_ns, 7);
    ck_assert_uint_eq(into.targets[0].size_bytes, 5 * MIB);
    ck_assert_double_eq(into.targets[0].unwritten_share, 0);
    ck_assert(into.targets[0].open_loop && into.submit_batch == 8);
    outcome_free(&into);
}

TEST(a_failure_outranks_the_stop_that_it_caused)
{
    struct outcome stopped = { .end = END_INTERRUPTED };
    struct outcome failed = host(1000, 10, 1000);

    failed.end = END_FAILED;
    error_note(&failed.error, STATUS_FAILED, "bad sector");

    const char *xml = merged(stopped, failed);
    ck_assert_str_eq(xpath_text(xml, "//Summary[@End='failed']/Failure"), "bad sector");
    ck_assert_double_eq(xpath_metric(xml, "a.ios"), 10);
}

TEST(each_back_end_is_named_once)
{
    struct outcome mixed = host(1000, 10, 1000);

    memcpy(mixed.backend, "libaio+sync", sizeof "libaio+sync");
    ck_assert_str_eq(xpath_text(merged(host(1000, 10, 1000), mixed), "//@Backend"), "sync+libaio");
}

TEST(folded_threads_keep_their_sums_and_their_number)
{
    struct outcome folded = host(1000, 100, 1000);

    outcome_fold_threads(&folded);

    const char *xml = merged(folded, (struct outcome){ 0 });
    ck_assert_int_eq(xpath_count(xml, "//Thread"), 1);
    ck_assert_double_eq(xpath_number(xml, "//ThreadCount"), 2);
    ck_assert_double_eq(xpath_number(xml, "//Thread/Target/IOCount"), 100);
    ck_assert_double_eq(xpath_number(xml, "//Thread/Target/Iops/Bucket/@Total"), 200);
}

/* Beside a host of 100 W and one of 1 W, which measured for 10,000 ns. */
static const struct {
    struct outcome other;
    double watts;
} hosts[] = {
    { { .window_ns = 10000, .power = { 60, 4, 10000, false, false } }, 160 },
    { { .window_ns = 10000, .power = { .is_elsewhere = true } }, 100 },
    { { .window_ns = 10000 }, NAN },
    { { .window_ns = 5000, .power = { 60, 1, 5000, false, false } }, NAN },
    { { .window_ns = 20000, .power = { .is_elsewhere = true } }, NAN },
};

TEST_EACH(power_adds_up_only_if_every_host_has_it, hosts)
{
    struct outcome all = { .window_ns = 10000, .power = { 100, 1, 10000, true, false } };
    struct outcome other = hosts[_i].other;

    outcome_merge(&all, &other);
    outcome_merge(&all,
                  &(struct outcome){ .window_ns = 10000, .power = { 1, 1, 10000, false, false } });
    if (isnan(hosts[_i].watts)) {
        ck_assert(isnan(outcome_watts(&all)));
        return;
    }
    ck_assert_double_eq(outcome_watts(&all), hosts[_i].watts + 1);
    ck_assert_uint_eq(all.power.sources, 1 | hosts[_i].other.power.sources);
}
