#include "store/stored.h"

#include "support/test.h"
#include "unit/store/sample.h"

#define HEAD(schema)                                                                               \
    "<Results>\n  <System>\n    <Tool>\n      <ResultSchema>" schema "</ResultSchema>\n"           \
    "    </Tool>\n    <ProfileHash>abc</ProfileHash><A><B x=\"1\">2</B><B>3</B></A>\n"             \
    "  </System>\n  <Profile>\n    <Progress>0</Progress>\n  </Profile>\n"
#define RUN(round, inside)                                                                         \
    "  <TimeSpan>\n    <Summary Span=\"1\" Point=\"4\" Round=\"" round "\" End=\"complete\" "      \
    "Seconds=\"0.5\">" inside "</Summary>\n  </TimeSpan>\n"

static struct run_summary runs[4];
static struct outcome outcomes[COUNT_OF(runs)];
static size_t run_count;
static struct stored_result result;
static struct error err;

static bool keep(void *context, struct stored_run *run, struct error *why)
{
    (void)context;
    if (run_count == COUNT_OF(runs))
        return error_set(why, "too many runs");
    outcomes[run_count] = run->outcome;
    runs[run_count++] = run->summary;
    *run = (struct stored_run){ 0 };
    return true;
}

static bool read_part(const char *text, size_t bytes, bool allow_truncated)
{
    struct stored_options options = { .allow_truncated = allow_truncated, .take_run = keep };

    while (run_count > 0) {
        summary_free(&runs[--run_count]);
        outcome_free(&outcomes[run_count]);
    }
    stored_free(&result);
    return stored_read_memory("r.xml", text, bytes, &options, &result, &err);
}

static void read_all(const char *text)
{
    ck_assert_msg(read_part(text, strlen(text), false), "%s", err.text);
}

TEST(a_written_run_reads_back_unchanged)
{
    struct outcome outcome = sample_outcome(2, 1, 1237, 1000);
    struct run_summary summary = { .label = { 2, 3, 4 } };

    sample_add(&outcome, (struct sample_ios){ .count = 301, .latency_us = 77, .waited_us = 3 });
    outcome.end = END_INTERRUPTED;
    metrics_from_outcome(&summary.metrics, &outcome);
    summary_add_setting(&summary, "a.Path", "x \"&\ny");
    checks_add(&summary.checks, "cache", CHECK_INVALID, "a", "Seen <this>.");
    read_all(test_format(HEAD("1") "%s</Results>",
                         sample_run_xml(&(struct span_spec){ 0 }, &outcome, &summary)));

    ck_assert(result.complete && run_count == 1 && runs[0].end == END_INTERRUPTED);
    ck_assert_mem_eq(&runs[0].label, &summary.label, sizeof summary.label);
    ck_assert_double_eq(runs[0].seconds, 1.237);
    ck_assert_str_eq(runs[0].settings[0].value, "x \"&\ny");
    ck_assert_str_eq(runs[0].checks.items[0].text, "Seen <this>.");
    ck_assert_int_eq(checks_trust(&runs[0].checks), CHECK_INVALID);
    ck_assert_uint_eq(runs[0].metrics.count, summary.metrics.count);
    for (size_t i = 0; i < summary.metrics.count; i++)
        ck_assert_double_eq(sample_metric(&runs[0].metrics, summary.metrics.items[i].name),
                            summary.metrics.items[i].value);
    summary_free(&summary);
    outcome_free(&outcome);
}

TEST(the_head_is_given_as_facts)
{
    read_all(HEAD("1") "</Results>");
    ck_assert_uint_eq(result.schema, 1);
    ck_assert_str_eq(stored_find(&result, "ProfileHash"), "abc");
    ck_assert_str_eq(stored_find(&result, "A/B/@x"), "1");
    ck_assert_str_eq(stored_find(&result, "A/B[2]"), "3");
    assert_contains(result.profile_xml, "<Progress>0</Progress>");
}

TEST(a_cut_at_any_byte_keeps_exactly_the_whole_runs)
{
    static const char text[] =
        HEAD("1") RUN("1", "\xc2\xb5") RUN("2", "") "  <Totals/>\n</Results>";
    const size_t ends[] = { strlen(HEAD("1")), strlen(HEAD("1") RUN("1", "\xc2\xb5")),
                            strlen(HEAD("1") RUN("1", "\xc2\xb5") RUN("2", "")) };

    for (size_t bytes = 0; bytes < strlen(text); bytes++) {
        size_t pieces = 0;

        while (pieces < COUNT_OF(ends) && ends[pieces] <= bytes)
            pieces++;
        ck_assert_msg(read_part(text, bytes, true), "at %zu: %s", bytes, err.text);
        ck_assert_uint_eq(run_count, pieces > 0 ? pieces - 1 : 0);
        ck_assert_uint_eq(result.whole_bytes, pieces > 0 ? ends[pieces - 1] : 0);
        ck_assert(!result.complete);
        ck_assert(!read_part(text, bytes, false));
    }
}

static const struct {
    const char *text, *message;
} refused[] = {
    { HEAD("2") "</Results>", "format 2, and diskspd" },
    { HEAD("x") "</Results>", "r.xml:2: <ResultSchema> is \"x\"" },
    { "<Profile/>", "not a result" },
    { "hello", "not an XML result" },
    { HEAD("1") RUN("0", "") "</Results>", "r.xml:11: <Summary> cannot have Round=\"0\"" },
    { HEAD("1") RUN("1", "<Metric Name=\"iops\" Value=\"nan\"/>"), "Value=\"nan\"" },
    { HEAD("1") RUN("1", "<Check Id=\"cache\"/>"), "<Check> has no Status" },
    { HEAD("1") RUN("1", "<") RUN("2", ""), "not well formed" },
    { HEAD("1") RUN("1", "") RUN("2", "") RUN("3", "") RUN("4", "") RUN("5", ""), "too many runs" },
    { "<Results><TimeSpan/></Results>", "no valid <TestTimeSeconds>" },
};

TEST_EACH(damage_is_not_taken_for_a_cut, refused)
{
    ck_assert(!read_part(refused[_i].text, strlen(refused[_i].text), true));
    assert_contains(err.text, refused[_i].message);
}

#define ROW(path, reads, mean)                                                                     \
    "<Thread><Target><Path>" path "</Path><ReadBytes>" reads "000</ReadBytes><ReadCount>" reads    \
    "</ReadCount><WriteBytes>0</WriteBytes><WriteCount>0</WriteCount>"                             \
    "<AverageReadLatencyMilliseconds>" mean "</AverageReadLatencyMilliseconds></Target></Thread>"
#define BUCKET(key, ms)                                                                            \
    "<Bucket><Percentile>" key "</Percentile><TotalMilliseconds>" ms "</TotalMilliseconds></"      \
    "Bucket>"

TEST(a_windows_result_gets_metrics_from_its_elements)
{
    double unused = 0;

    /* clang-format off */
    read_all("WARNING: something\r\n<Results>\r\n<System/><Profile><TimeSpans><TimeSpan><Targets>"
             "<Target><Path>C:\\a</Path></Target><Target><Path>D:\\b</Path></Target>"
             "</Targets></TimeSpan></TimeSpans></Profile>"
             "<TimeSpan><TestTimeSeconds>2.00</TestTimeSeconds>"
             "<CpuUtilization><Average><UsagePercent>12.50</UsagePercent></Average></CpuUtilization>"
             "<Latency><AverageTotalMilliseconds>1.250</AverageTotalMilliseconds>"
             BUCKET("0", "0.1") BUCKET("98", "3") BUCKET("99", "4") BUCKET("99.9", "5")
             BUCKET("100", "6") "</Latency>"
             ROW("C:\\a", "100", "1.000") ROW("C:\\a", "300", "2.000") ROW("D:\\b", "200", "0.250")
             "</TimeSpan><TimeSpan><Error>x</Error></TimeSpan></Results>\r\nError generating I/O");
    /* clang-format on */

    ck_assert(result.schema == 0 && result.whole_bytes == 0 && run_count == 2);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "iops"), 300);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "read.bytes"), 600000);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "mean"), 1.25);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "p99"), 4);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "max"), 6);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "cpu"), 12.5);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "target1.mean"), 1.75);
    ck_assert_double_eq(sample_metric(&runs[0].metrics, "target2.iops"), 100);
    ck_assert(!metrics_find(&runs[0].metrics, "p99.9", &unused));
    ck_assert(!metrics_find(&runs[0].metrics, "target1.p99", &unused));
    ck_assert(runs[1].label.span == 2 && runs[1].end == END_INTERRUPTED);

    const struct outcome_target *first = &outcomes[0].targets[0];
    struct tally reads = outcome_completed(first, OPS_READING);

    ck_assert(outcomes[0].target_count == 2 && outcomes[0].thread_count == 3);
    ck_assert_uint_eq(outcomes[0].window_ns, 2 * NS_PER_S);
    ck_assert_str_eq(first->path, "C:\\a");
    ck_assert(reads.count == 400 && reads.bytes == 400000);
    ck_assert_double_eq(tally_mean_ns(&reads), 1750000);
    ck_assert_ptr_null(first->stats.ops[0].by[TIMING_SERVICE].histogram);
}
