/* The metrics of a Windows result are worked out twice: in C for verdicts, and in XSLT so that
 * xsltproc needs nothing else. A report must not show one figure while a verdict rests on another.
 */
#include <stdlib.h>

#include "store/stored.h"
#include "support/shell.h"
#include "support/xpath.h"

/* Gives a thread a target of its own. */
#define MOVE_THREAD(id)                                                                            \
    ("s|</Targets>|<Target><Path>b</Path></Target>&|; "                                            \
     "/<Thread>/,$ { /<Id>" id "<.Id>/,/<.Thread>/ s|<Path>.*</Path>|<Path>b</Path>| }")

static const char *const edits[] = {
    "",
    MOVE_THREAD("1"),
    MOVE_THREAD("2"), /* which did nothing */
    "/<Latency>/,/<.Latency>/d",
    "s|<(Average[A-Za-z]*Milliseconds)>[^<]*</\\1>||g",
    "s|<(AverageWrite[A-Za-z]*)>[^<]*</\\1>||g",
    "s|<TestTimeSeconds>[^<]*|<TestTimeSeconds>7777.77|",
    "s,</(IO|Read|Write)Count>,000000&,g",
    "/<CpuUtilization>/,/<.CpuUtilization>/d",
    "s|</Results>|<TimeSpan><Error>x</Error></TimeSpan>&|",
};

static const char sheet[] =
    "<stylesheet version='1.0' xmlns='http://www.w3.org/1999/XSL/Transform'>"
    "<include href='lib/format.xsl'/><include href='lib/parts.xsl'/>"
    "<include href='lib/summaries.xsl'/>"
    "<template match='/'><element name='Runs' namespace=''><copy-of select='$summaries'/></element>"
    "</template></stylesheet>";

static const char *derived;
static int runs;

static bool compare_run(void *context, struct stored_run *stored, struct error *err)
{
    const struct run_summary *summary = &stored->summary;
    const char *run = test_format("/Runs/Summary[%d]", ++runs);

    (void)context, (void)err;
    for (size_t i = 0; i < summary->metrics.count; i++) {
        const struct metric *metric = &summary->metrics.items[i];
        const char *text = xpath_text(derived, "%s/Metric[@Name='%s']/@Value", run, metric->name);
        const char *point = strchr(text, '.');
        /* Each rounds in its own way: to two decimals or more, and to three digits or more. */
        double slack = point ? fmin(0.0055, 0.005 * metric->value) : 0;

        ck_assert_msg(*text && fabs(strtod(text, NULL) - metric->value) <= slack,
                      "%s is %f in C, and '%s' in XSLT", metric->name, metric->value, text);
    }
    ck_assert_int_eq(xpath_count(derived, "%s/Metric", run), (int)summary->metrics.count);
    return true;
}

TEST_EACH(c_and_xslt_work_out_the_same_metrics, edits)
{
    const struct stored_options options = { .take_run = compare_run };
    struct stored_result result = { 0 };
    struct error err;

    write_text("derive.xsl", sheet);
    derived = shell_ok("ln -s \"$SOURCE_ROOT/xslt/lib\" . && sed -E '%s' "
                       "\"$SOURCE_ROOT/tests/fixtures/windows-result.xml\" > r.xml && "
                       "xsltproc derive.xsl r.xml",
                       edits[_i])
                  .out;
    ck_assert_msg(stored_read_file("r.xml", &options, &result, &err), "%s", err.text);
    ck_assert_int_eq(xpath_count(derived, "/Runs/Summary"), runs);
    ck_assert_int_ge(xpath_count(derived, "//Metric"), 24);
    stored_free(&result);
}
