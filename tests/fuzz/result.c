/* The input is a stored result, as --baseline, --resume and --report read it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "report/report.h"
#include "store/stored.h"
#include "store/summary.h"

/* Stylesheets are slow, and the readers are what is under test. */
enum { RENDER_ONE_IN = 16 };

static void render(const uint8_t *data, size_t size)
{
    struct report_sink sink = { .format = size / RENDER_ONE_IN % REPORT_FORMAT_COUNT,
                                .stream = fopen("/dev/null", "we"),
                                .name = "report" };
    struct error err;

    if (!sink.stream)
        abort();
    report_from_memory((const char *)data, size, &sink, &err);
    fclose(sink.stream);
}

/* Whatever was read can be sent to another host, and arrives unchanged. */
static bool send_run(void *context, struct stored_run *run, struct error *err)
{
    struct run_summary none = { 0 };
    struct outcome arrived = { 0 };

    (void)context;
    /* A run of Windows DiskSpd is not held to the limit. */
    if (run->outcome.target_count > LIMIT_TARGETS)
        return true;

    char *sent = summary_pack(&run->outcome, &none.metrics, &none.checks);

    if (!summary_unpack(sent, &arrived, &none.metrics, &none.checks, err))
        abort();

    char *again = summary_pack(&arrived, &none.metrics, &none.checks);

    if (strcmp(strstr(sent, "<Outcome"), strstr(again, "<Outcome")) != 0)
        abort();
    free(again);
    free(sent);
    outcome_free(&arrived);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stored_options options = { .allow_truncated = size % 2, .take_run = send_run };
    struct stored_result result;
    struct error err = { 0 };

    if (!stored_read_memory("result", data, size, &options, &result, &err) &&
        (err.status != STATUS_BAD_INPUT || !err.text[0]))
        abort();
    if (result.whole_bytes > size)
        abort(); /* a resumed batch would write beyond the end */
    stored_free(&result);
    if (size % RENDER_ONE_IN == 0)
        render(data, size);
    return 0;
}
