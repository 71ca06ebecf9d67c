#include "unit/trace/listing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "trace/reader.h"

static const char *op_name(enum trace_op op)
{
    static const char *const names[TRACE_OP_COUNT] = {
        [TRACE_READ] = "read",
        [TRACE_WRITE] = "write",
        [TRACE_FLUSH] = "flush",
        [TRACE_FLUSH_DATA] = "flush data",
        [TRACE_FLUSH_RANGE] = "flush range",
        [TRACE_TRIM] = "trim",
        [TRACE_ALLOCATE] = "allocate",
        [TRACE_TRUNCATE] = "truncate",
        [TRACE_OPEN] = "open",
        [TRACE_CLOSE] = "close",
        [TRACE_STAT] = "stat",
        [TRACE_TOUCH] = "touch",
        [TRACE_RENAME] = "rename",
        [TRACE_DELETE] = "delete",
        [TRACE_LINK] = "link",
        [TRACE_MAKE_DIRECTORY] = "make directory",
        [TRACE_REMOVE_DIRECTORY] = "remove directory",
        [TRACE_LIST] = "list",
        [TRACE_COPY] = "copy",
        [TRACE_MAP] = "map",
    };

    return names[op];
}

static void print_event(FILE *out, const struct trace_event *event)
{
    static const char *const flags[] = { "failed",  "direct",   "sync",     "append",  "directory",
                                         "device",  "async",    "by-name",  "created", "may-create",
                                         "emptied", "writable", "no-offset" };

    if (event->file.key != trace_key(event->file.path) ||
        event->to.key != trace_key(event->to.path))
        test_fail("a key is not that of its path");
    fprintf(out, "%s%s%s", op_name(event->op), *event->file.path ? " " : "", event->file.path);
    if (*event->to.path)
        fprintf(out, " to %s", event->to.path);
    if (event->offset)
        fprintf(out, " @%" PRIu64, event->offset);
    if (event->length)
        fprintf(out, " %" PRIu64, event->length);
    if (event->file_bytes != TRACE_UNKNOWN)
        fprintf(out, " size=%" PRIu64, event->file_bytes);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (event->flags >> i & 1)
            fprintf(out, " %s", flags[i]);
    fputc('\n', out);
}

static const char *keep(struct strbuf *text)
{
    strbuf_close(text);
    return test_keep(text->text);
}

struct listing listing_of_file(const char *path)
{
    struct error err = { 0 };
    struct trace_reader *reader = trace_open(path, &err);
    struct trace_facts facts = { 0 };
    struct strbuf events, times, threads, lines;
    struct trace_event event;

    strbuf_open(&events);
    strbuf_open(&times);
    strbuf_open(&threads);
    strbuf_open(&lines);
    while (reader && trace_next(reader, &event, &err) == TRACE_EVENT) {
        print_event(events.stream, &event);
        fprintf(times.stream, "%.15g+%.15g ", (double)event.time_ns / 1e3,
                (double)event.duration_ns / 1e3);
        fprintf(threads.stream, "%" PRIu32 " ", event.thread);
        fprintf(lines.stream, "%" PRIu64 " ", trace_line(reader));
    }
    if (reader)
        facts = *trace_facts(reader);
    trace_close(reader);
    if (*err.text && err.status != STATUS_BAD_INPUT)
        test_fail("status %d: %s", err.status, err.text);
    return (struct listing){ keep(&events), keep(&times), keep(&threads),
                             keep(&lines),  facts,        test_format("%s", err.text) };
}

struct listing listing_of_bytes(const void *bytes, size_t count)
{
    write_bytes("t", bytes, count);
    return listing_of_file("t");
}

struct listing listing_of_text(const char *text)
{
    return listing_of_bytes(text, strlen(text));
}

size_t listing_check_cuts(const char *bytes, size_t first, size_t count)
{
    const char *whole = listing_of_bytes(bytes, count).events;
    size_t unreported = 0;

    for (size_t kept = first; kept < count; kept++) {
        struct listing cut = listing_of_bytes(bytes, kept);

        if (*cut.error || !text_starts_with(whole, cut.events))
            test_fail("cut after %zu bytes: %s\n%s", kept, cut.error, cut.events);
        unreported += !(cut.facts.caveats & TRACE_CUT);
    }
    return unreported;
}
