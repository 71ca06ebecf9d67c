/* The outcome of a file target on its way into a stored result or to another host, and back. */
#include "outcome/merge.h"
#include "store/stored.h"
#include "store/summary.h"
#include "support/xpath.h"
#include "unit/analysis/file_outcome.h"
#include "unit/store/sample.h"

static struct stored_run stored;
static struct error err;

/* The scenario "total" has the name by which a result knows reads and writes together. */
static struct outcome file_outcome(void)
{
    struct outcome outcome = sample_outcome(1, 1, 2000, 1000);
    struct outcome_target *target = outcome.targets;

    target->open_loop = target->caches_dropped = true;
    target->file_count = 70;
    target->passes_ns = 3 * NS_PER_S;
    ADD_WORK(target, "total", .count = 200, .latency_us = 100, .waited_us = 100, .bytes = KIB);
    ADD_WORK(target, "rare", .count = 0);
    ADD_WORK(target, "copy", .count = 200, .latency_us = 60, .bytes = KIB);
    ADD_WORK(target, "stat", .count = 600, .latency_us = 10);
    return outcome;
}

static const char *run_xml(const struct outcome *outcome)
{
    return sample_run_xml(&(struct span_spec){ .measure_latency = true }, outcome, NULL);
}

static bool keep(void *context, struct stored_run *run, struct error *why)
{
    (void)context, (void)why;
    stored = *run;
    *run = (struct stored_run){ 0 };
    return true;
}

TEST(a_stored_run_gives_the_same_metrics_again)
{
    struct outcome outcome = file_outcome();
    const char *text = test_format("<Results>%s</Results>", run_xml(&outcome));
    struct stored_result result;
    struct metrics again = { 0 };

    ck_assert_msg(stored_read_memory("r.xml", text, strlen(text),
                                     &(struct stored_options){ .take_run = keep }, &result, &err),
                  "%s", err.text);
    metrics_from_outcome(&again, &stored.outcome);
    ck_assert_uint_eq(again.count, stored.summary.metrics.count);
    for (const struct metric *each = again.items; each < again.items + again.count; each++)
        ck_assert_double_eq(sample_metric(&stored.summary.metrics, each->name), each->value);
    ck_assert_double_eq(sample_metric(&again, "ops"), 100);
    ck_assert_double_eq(sample_metric(&again, "a.total.mean"), 0.2);
    ck_assert_double_eq(sample_metric(&again, "rare.count"), 0);
    ck_assert_double_eq(sample_metric(&again, "copy.bytes"), 200 * KIB);
    ck_assert_double_eq(sample_metric(&again, "seconds"), 3);
    ck_assert(stored.outcome.targets->caches_dropped);
    metrics_free(&again);
    stored_free(&result);
    outcome_free(&outcome);
}

TEST(hosts_add_up_and_any_of_them_names_the_starved_set)
{
    struct outcome here = file_outcome(), there = file_outcome(), arrived = { 0 };
    struct run_summary none = { 0 };

    there.targets->starved = 9;
    there.targets->starved_set = text_copy("box");
    there.targets->passes_ns = 5 * NS_PER_S;
    ck_assert(summary_unpack(test_keep(summary_pack(&there, &none.metrics, &none.checks)), &arrived,
                             &none.metrics, &none.checks, &err));
    outcome_merge(&here, &arrived);

    const char *xml = test_format("<Results>%s</Results>", run_xml(&here));

    ck_assert_str_eq(xpath_text(xml, "//Load/@Scenarios"), "total rare");
    ck_assert_str_eq(xpath_text(xml, "//Load/@StarvedSet"), "box");
    ck_assert_double_eq(xpath_number(xml, "//Load/@Starved"), 9);
    ck_assert_double_eq(xpath_number(xml, "//Load/@Files"), 140);
    ck_assert_double_eq(xpath_metric(xml, "count"), 400);
    ck_assert_double_eq(xpath_metric(xml, "stat.ops"), 600);
    ck_assert_double_eq(xpath_metric(xml, "seconds"), 5);
    outcome_free(&here);
    outcome_free(&there);
}

TEST(a_scenario_is_not_taken_for_the_reads_and_writes)
{
    struct outcome outcome = file_outcome();
    const char *xml = run_xml(&outcome);

    ck_assert_int_eq(xpath_count(xml, "//Curve[@Op='scenario:total']"), 1);
    ck_assert_int_eq(xpath_count(xml, "//Curve[@Op='total']"), 0);
    outcome_free(&outcome);
}
