#include "store/wire.h"

#include <stdlib.h>

#include "support/operations.h"
#include "support/test.h"
#include "unit/store/sample.h"

static struct outcome busy_outcome(void)
{
    const struct outcome_range range = { 70, MIB, 2 * MIB };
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
    struct error err;

    metrics_add(&findings.metrics, "cpu", 12.25);
    checks_add(&findings.checks, "steal", CHECK_SUSPECT, NULL, "Stolen.");
    const char *text = test_keep(wire_pack(&sent, &findings.metrics, &findings.checks));
    ck_assert_msg(wire_unpack(text, &arrived, &received.metrics, &received.checks, &err), "%s",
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
    struct error err;

    ck_assert(!wire_unpack("<Outcome Backend='' Failure=''><Own>0 0</Own></Outcome>", &outcome,
                           &summary.metrics, &summary.checks, &err));
    assert_contains(err.text, "incomplete");
}
