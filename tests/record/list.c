/* record-list TRACE DIRECTORY prints a trace's events in the form in which record-subject tells
 * what it did, with the paths relative to the directory. */
#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "trace/reader.h"

static const char *relative(const char *path, const char *directory)
{
    if (!text_starts_with(path, directory))
        return path;
    path += strlen(directory);
    return *path ? path + 1 : ".";
}

static void print_event(const struct trace_event *event, const char *directory)
{
    static const char *const operations[TRACE_OP_COUNT] = {
        "read",     "write", "fsync", "fdatasync", "range", "trim",   "allocate",
        "truncate", "open",  "close", "stat",      "touch", "rename", "delete",
        "link",     "mkdir", "rmdir", "list",      "copy",  "map",
    };
    static const char *const flags[] = {
        "failed", "direct",  "sync",       "append",  "directory", "device",    "async",
        "named",  "created", "may-create", "emptied", "writable",  "no-offset",
    };

    printf("%s %s", operations[event->op], relative(event->file.path, directory));
    if (*event->to.path)
        printf(" %s", relative(event->to.path, directory));
    if (event->offset || event->length)
        printf(" %" PRIu64 "+%" PRIu64, event->offset, event->length);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (event->flags & 1U << i)
            printf(" %s", flags[i]);
    if (event->file_bytes != TRACE_UNKNOWN)
        printf(" size=%" PRIu64, event->file_bytes);
    putchar('\n');
}

int main(int count, char *words[])
{
    struct error err = { .text = "usage: record-list TRACE DIRECTORY" };
    struct trace_reader *reader = count == 3 ? trace_open(words[1], &err) : NULL;
    struct trace_event event;
    enum trace_next next = TRACE_ERROR;

    while (reader && (next = trace_next(reader, &event, &err)) == TRACE_EVENT)
        print_event(&event, words[2]);
    if (next == TRACE_ERROR)
        fprintf(stderr, "%s\n", err.text);
    else if (trace_facts(reader)->lost_events)
        printf("%" PRIu64 " lost\n", trace_facts(reader)->lost_events);
    if (reader)
        trace_close(reader);
    return next == TRACE_ERROR;
}
