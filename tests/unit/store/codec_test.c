/* An outcome on its way into a stored result or to another host, and back. */
#include <stdlib.h>

#include "base/memory.h"
#include "outcome/merge.h"
#include "store/codec.h"
#include "store/stored.h"
#include "store/summary.h"
#include "support/operations.h"
#include "support/xpath.h"
#include "unit/store/sample.h"

static const struct op_desc stat_op = { "stat & <go>", OPS_PRIMARY | OPS_REQUEST };
static struct stored_run stored;
static struct error err;

static struct outcome busy_outcome(void)
{
    const struct effective_range range = { 70, MIB, 2 * MIB };
    struct outcome outcome = sample_outcome(2, 2, 9001, 1);

    for (uint64_t i = 0; i < 9000; i++)
        sample_add(&outcome, (struct sample_ios){ .thread = i % 2,
                                                  .target = i % 3 == 0,
                                                  .op = (enum operation)(i % 7 % OP_COUNT),
                                                  .at_ms = i,
                                                  .latency_us = i * i + 1,
                                                  .waited_us = i % 3 == 0 ? 5 : 0 });
    outcome.end = END_HUNG;
    error_note(&outcome.error, STATUS_FAILED, "two <requests>\nhang");
    outcome.fallback = text_copy("no ring");
    outcome.steady = STEADY_NOT_REACHED;
    outcome.registered_buffers = true;
    outcome.targets[0].ranges = memory_copy(&range, 1, sizeof range);
    outcome.targets[0].range_count = 1;
    outcome.targets[1].depth = 1.0 / 3;
    outcome.targets[1].backlog = 12;
    outcome.threads[1].cpu = 3;
    outcome.threads[1].waits.lookaside_completions[7] = UINT64_MAX;
    outcome.threads[1].rows[0].path = text_copy("own.dat");
    outcome.threads[1].rows[0].size_bytes = 3;
    return outcome;
}

TEST(an_outcome_arrives_as_it_left)
{
    const struct span_spec span = { .measure_latency = true, .measure_series = true };
    struct outcome sent = busy_outcome();
    struct outcome arrived = { 0 };
    struct run_summary findings = { 0 };
    struct run_summary received = { 0 };

    metrics_add(&findings.metrics, "cpu", 12.25);
    checks_add(&findings.checks, "steal", CHECK_SUSPECT, NULL, "Stolen.");
    const char *text = test_keep(summary_pack(&sent, &findings.metrics, &findings.checks));
    ck_assert_msg(summary_unpack(text, &arrived, &received.metrics, &received.checks, &err), "%s",
                  err.text);

    ck_assert(strcmp(sample_run_xml(&span, &arrived, NULL), sample_run_xml(&span, &sent, NULL)) ==
              0);
    ck_assert_mem_eq(RESPONSE_OF(&arrived.targets[1], OP_WRITE)->histogram,
                     RESPONSE_OF(&sent.targets[1], OP_WRITE)->histogram, sizeof(struct histogram));
    ck_assert_double_eq(arrived.targets[1].depth, 1.0 / 3);
    ck_assert_double_eq(sample_metric(&received.metrics, "cpu"), 12.25);
    ck_assert_str_eq(received.checks.items[0].text, "Stolen.");
    outcome_free(&sent);
    outcome_free(&arrived);
    summary_free(&findings);
    summary_free(&received);
}

TEST(an_outcome_with_parts_missing_is_an_error)
{
    struct outcome outcome = { 0 };
    struct run_summary summary = { 0 };

    ck_assert(!summary_unpack("<Outcome Backend='' Failure=''><Own>0 0</Own></Outcome>", &outcome,
                              &summary.metrics, &summary.checks, &err));
    assert_contains(err.text, "incomplete");
}

static bool keep(void *context, struct stored_run *run, struct error *why)
{
    (void)context, (void)why;
    summary_free(&stored.summary);
    outcome_free(&stored.outcome);
    stored = *run;
    *run = (struct stored_run){ 0 };
    return true;
}

static bool read_back(const char *run_xml)
{
    const char *text = test_format("<Results>%s</Results>", run_xml);
    struct stored_result result;
    bool ok = stored_read_memory("r.xml", text, strlen(text),
                                 &(struct stored_options){ .take_run = keep }, &result, &err);

    stored_free(&result);
    return ok;
}

static void store_and_read_back(const struct outcome *outcome)
{
    ck_assert_msg(read_back(sample_run_xml(&(struct span_spec){ 0 }, outcome, NULL)), "%s",
                  err.text);
}

static const char *encoded(const struct outcome *outcome)
{
    struct strbuf text;

    strbuf_open(&text);
    codec_write(&(struct xml_writer){ .out = text.stream }, outcome, CODEC_STORED);
    strbuf_close(&text);
    return test_keep(text.text);
}

static void add_stats(struct outcome *outcome, uint64_t count, uint64_t latency_ns)
{
    struct op_stats *op = io_stats_op(&outcome->targets[0].stats, &stat_op);

    if (!op->by[TIMING_SERVICE].histogram)
        op->by[TIMING_SERVICE].histogram = memory_zeroed(1, sizeof(struct histogram));
    latencies_add(&op->by[TIMING_SERVICE], latency_ns, count);
    op->errors++;
}

TEST(writing_what_was_read_gives_the_same_text)
{
    struct outcome outcome = busy_outcome();

    add_stats(&outcome, 3, UINT64_C(1) << 50);
    latencies_add(&OP_OF(&outcome.targets[1], OP_READ)->by[TIMING_LATE_RESPONSE], 12345, 2);
    store_and_read_back(&outcome);
    ck_assert(strcmp(encoded(&stored.outcome), encoded(&outcome)) == 0);
    ck_assert_mem_eq(RESPONSE_OF(&stored.outcome.targets[1], OP_WRITE)->histogram,
                     RESPONSE_OF(&outcome.targets[1], OP_WRITE)->histogram,
                     sizeof(struct histogram));
    ck_assert(stored.outcome.end == END_HUNG && stored.outcome.steady == STEADY_NOT_REACHED);
    ck_assert_str_eq(stored.outcome.error.text, "two <requests>\nhang");
    ck_assert_str_eq(stored.outcome.fallback, "no ring");
    ck_assert_str_eq(stored.outcome.threads[1].rows[0].path, "own.dat");
    ck_assert_int_eq(stored.outcome.threads[1].cpu, 3);
    for (enum operation op = 0; op < OP_COUNT; op++)
        ck_assert_uint_eq(OP_OF(&stored.outcome.targets[0], op)->traits, operations[op].traits);
    outcome_free(&outcome);
}

/* 100 and 101 ns have bins of their own; 1,000 ns is in bin 128 * 2 + 1000 / 4 = 506. */
TEST(a_histogram_is_written_as_counts_and_gaps)
{
    struct outcome outcome = sample_outcome(1, 1, 1000, 1000);

    add_stats(&outcome, 7, 100);
    add_stats(&outcome, 1, 101);
    add_stats(&outcome, 2, 1000);
    assert_contains(encoded(&outcome),
                    "<Service Count=\"10\" SumNs=\"2801\" MaxNs=\"1000\" MinNs=\"100\" "
                    "SumSquares=\"2080201\" Bins=\"-100 7 1 -404 2\"/>");
    outcome_free(&outcome);
}

TEST(a_histogram_of_only_some_of_the_requests_is_kept)
{
    struct outcome outcome = sample_outcome(1, 1, 1000, 1000);

    add_stats(&outcome, 7, 100);
    tally_add(&io_stats_op(&outcome.targets[0].stats, &stat_op)->by[TIMING_SERVICE].tally, 0, 0);
    store_and_read_back(&outcome);
    assert_contains(encoded(&stored.outcome), "Samples=\"7\" Bins=\"-100 7\"");
    outcome_free(&outcome);
}

TEST(a_new_operation_survives_sending_merging_and_storing)
{
    struct outcome here = sample_outcome(1, 1, 1000, 1000);
    struct outcome there = sample_outcome(1, 1, 1000, 1000);
    struct outcome arrived = { 0 };
    struct run_summary none = { 0 };

    add_stats(&there, 90, 100);
    add_stats(&there, 10, 120);
    ck_assert(summary_unpack(test_keep(summary_pack(&there, &none.metrics, &none.checks)), &arrived,
                             &none.metrics, &none.checks, &err));
    outcome_merge(&here, &arrived);
    outcome_merge(&here, &there);
    store_and_read_back(&here);

    struct op_stats sum = io_stats_sum(&stored.outcome.targets[0].stats, OP_NAMED(stat_op.name));

    ck_assert_uint_eq(sum.traits, OPS_PRIMARY | OPS_REQUEST);
    ck_assert_uint_eq(sum.errors, 4);
    ck_assert_uint_eq(sum.by[TIMING_SERVICE].tally.count, 200);
    ck_assert_uint_eq(latencies_percentile_ns(&sum.by[TIMING_SERVICE], 900000000), 100);
    ck_assert_uint_eq(latencies_percentile_ns(&sum.by[TIMING_SERVICE], 910000000), 120);
    op_stats_free(&sum);
    outcome_free(&here);
}

TEST(a_run_without_an_outcome_gives_counts_and_means_but_no_histogram)
{
    struct outcome outcome = sample_outcome(2, 2, 1500, 1000);

    outcome.targets[1].path[0] = 'a';
    outcome.start_wall_ns = UINT64_C(1700000000123456789);
    sample_add(&outcome, (struct sample_ios){ .target = 1, .count = 30, .latency_us = 100 });
    sample_add(&outcome,
               (struct sample_ios){ .thread = 1, .target = 1, .count = 10, .latency_us = 500 });
    sample_add(&outcome,
               (struct sample_ios){ .op = OP_TRIM, .count = 5, .latency_us = 7, .waited_us = 2 });

    const char *xml =
        sample_run_xml(&(struct span_spec){ .measure_latency = true }, &outcome, NULL);

    ck_assert(read_back(
        test_format("%.*s</Summary></TimeSpan>", (int)(strstr(xml, "<Outcome") - xml), xml)));

    const struct outcome_target *targets = stored.outcome.targets;
    const struct latencies reads = *SERVICE_OF(&targets[1], OP_READ);
    const struct latencies trims = *SERVICE_OF(&targets[0], OP_TRIM);

    ck_assert_uint_eq(stored.outcome.window_ns, 1500 * NS_PER_MS);
    ck_assert_uint_eq(stored.outcome.start_wall_ns, UINT64_C(1700000000123000000));
    ck_assert(targets[0].open_loop && targets[1].size_bytes == 5 * MIB);
    ck_assert(reads.tally.count == 40 && reads.tally.bytes == 160 * KIB && !reads.histogram);
    assert_near(tally_mean_ns(&reads.tally), 200000, 0.01);
    ck_assert(trims.tally.count == 5 && trims.tally.bytes == 20 * KIB && !trims.histogram);
    assert_near(tally_mean_ns(&trims.tally), 7000, 0.01);
    ck_assert_uint_eq(outcome_completed(&targets[0], OPS_TRANSFER).count, 0);
    outcome_free(&outcome);
}

static const char *run_with(const char *targets)
{
    return test_format("<TimeSpan><Summary Span='1' Point='1' Round='1' End='complete' Seconds='1'>"
                       "<Outcome>%s</Outcome></Summary></TimeSpan>",
                       targets);
}

#define TARGET(inside) "<Measured Name='a' Path='p'>" inside "</Measured>"
#define READ(inside) TARGET("<Operation Name='read' Traits='reading'>" inside "</Operation>")
#define BINS(list) READ("<Service Count='3' MinNs='10' MaxNs='12' Bins='" list "'/>")

static const struct {
    const char *targets, *message;
} damages[] = {
    { BINS("-10 1 1"),
      "r.xml:1: the operation \"read\" of a is damaged: the histogram of <Service> "
      "holds 2 samples, not 3" },
    { BINS(""), "holds 0 samples" },
    { BINS("-9 1 1 1"), "outside MinNs to MaxNs" },
    { BINS("-10 1 -2 2"), "outside MinNs to MaxNs" },
    { BINS("-18446744073709551615 -11 3"), "outside MinNs to MaxNs" },
    { BINS("-10 18446744073709551615 4"), "samples, not 3" },
    { BINS("-10 18446744073709551616"), "not a list of whole numbers" },
    { BINS("-10 1.5 1.5"), "not a list of whole numbers" },
    { BINS("--10 3"), "not a list of whole numbers" },
    { READ("<Service Count='-1'/>"), "<Service> cannot have Count=\"-1\"" },
    { READ("<Service Count='1' SumNs='nan'/>"), "SumNs=\"nan\"" },
    { READ("<Service Count='1' MinNs='2' MaxNs='1'/>"), "MinNs=\"2\"" },
    { READ("<Intervals Count='1'/>"), "<Intervals> has no WidthNs" },
    { READ("<Intervals WidthNs='9223372036854775808' Count='1'/>"), "cannot have WidthNs" },
    { READ("<Intervals WidthNs='1' Count='1' Bytes='1 2'/>"), "cannot have Bytes" },
    { READ("<Intervals WidthNs='1' Count='1 2' Bytes='1'/>"), "cannot have Bytes" },
    { TARGET("<Operation Name='x' Traits=''/><Operation Name='x' Traits=''/>"), "\"x\" twice" },
    { TARGET("<Operation Name='x'/>"), "<Operation> has no Traits" },
    { "<Measured Name='a'/>", "<Measured> has no Path" },
    { TARGET("") "<Worker><Row For='1'/></Worker>", "cannot have For=\"1\"" },
};

TEST_EACH(damage_is_refused_and_named, damages)
{
    ck_assert(!read_back(run_with(damages[_i].targets)));
    ck_assert_int_eq(err.status, STATUS_BAD_INPUT);
    assert_contains(err.text, damages[_i].message);
}

TEST(absurd_sizes_are_refused)
{
    char *operations_xml = NULL;
    char *targets_xml = NULL;

    for (int i = 0; i < 257; i++)
        text_append(&operations_xml, "<Operation Name='%d' Traits=''/>", i);
    ck_assert(!read_back(run_with(test_format(TARGET("%s"), (char *)test_keep(operations_xml)))));
    assert_contains(err.text, "more operations than the limit of 256");
    for (int i = 0; i < 4097; i++)
        text_append(&targets_xml, TARGET(""));
    ck_assert(!read_back(run_with(test_keep(targets_xml))));
    assert_contains(err.text, "more targets than the limit of 4096");
}

TEST(what_a_later_release_adds_is_passed_over)
{
    ck_assert(read_back(run_with("<Measured Name='a' Path='p' Retries='3'><New/>"
                                 "<Operation Name='x' Traits='read remote durable'/></Measured>")));
    ck_assert_uint_eq(stored.outcome.targets[0].stats.ops[0].traits, OPS_DURABLE);
}
