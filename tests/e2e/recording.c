#include "e2e/recording.h"

#include <unistd.h>

#include "trace/reader.h"

const char *recorder(int method)
{
    if (access(build_path("diskspd-record"), X_OK) != 0)
        test_skip("diskspd-record needs libbpf and clang to be built");
    if (method == STRACE)
        skip_unless_installed("strace");

    /* Only a lack of rights or of types excuses it. A probe that is rejected fails the test. */
    if (method == EBPF) {
        const char *said = shell("diskspd-record --with ebpf --out probed -- true").err;

        if (strstr(said, "it takes root") || strstr(said, "not permitted") ||
            strstr(said, "does not describe its types"))
            test_skip("%.*s", (int)strcspn(said, "\n"), said);
    }
    shell_ok("mkdir -p w");
    return test_format("diskspd-record --with %s --out %s", method == EBPF ? "ebpf" : "strace",
                       scratch_path("t"));
}

struct recording recording_read(const char *path)
{
    struct error err;
    struct trace_reader *reader = trace_open(path, &err);
    struct recording recording = { 0 };
    struct trace_event event;
    enum trace_next next = TRACE_ERROR;

    while (reader && (next = trace_next(reader, &event, &err)) == TRACE_EVENT) {
        event.file.path = test_format("%s", event.file.path);
        event.to.path = test_format("%s", event.to.path);
        *ARRAY_APPEND(recording.events, recording.count) = event;
    }
    if (next == TRACE_ERROR)
        test_fail("%s", err.text);
    recording.facts = *trace_facts(reader);
    trace_close(reader);
    test_keep(recording.events);
    return recording;
}

size_t recording_count(struct recording recording, enum trace_op op)
{
    size_t count = 0;

    for (size_t i = 0; i < recording.count; i++)
        count += recording.events[i].op == op && !(recording.events[i].flags & TRACE_FAILED);
    return count;
}

const char *recording_listed(void)
{
    return shell_ok("\"$BUILD_ROOT/tests/record/record-list\" t \"$(pwd -P)/w\"").out;
}
