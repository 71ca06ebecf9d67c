/* long_trace native|strace EVENTS FILE writes the trace of an imaginary database. Four threads read
 * and write 16 tables at random and commit to a log. Now and then one uses a temporary file with a
 * new name, so the number of files grows with the trace. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "trace/writer.h"

enum { PAGE_BYTES = 8192, TABLE_PAGES = 1 << 17, GAP_NS = 20000, DURATION_NS = 15000 };

static struct trace_writer *writer;
static FILE *text;
static struct error err;
static uint64_t events;

static void print_call(const struct trace_event *event)
{
    const char *path = event->file.path;

    fprintf(text, "%u %" PRIu64 ".%06" PRIu64 " ", event->thread,
            1800000000 + event->time_ns / NS_PER_S, event->time_ns % NS_PER_S / NS_PER_US);
    if (event->op == TRACE_OPEN)
        fprintf(text, "openat(AT_FDCWD</db>, \"%s\", O_RDWR|O_CREAT|O_EXCL, 0600) = 9<%s>", path,
                path);
    else if (event->op == TRACE_DELETE)
        fprintf(text, "unlink(\"%s\") = 0", path);
    else if (!event->length)
        fprintf(text, "%s(9<%s>) = 0", event->op == TRACE_CLOSE ? "close" : "fdatasync", path);
    else
        fprintf(text, "%s(9<%s>, \"\"..., %" PRIu64 ", %" PRIu64 ") = %" PRIu64,
                event->op == TRACE_READ ? "pread64" : "pwrite64", path, event->length,
                event->offset, event->length);
    fprintf(text, " <0.%06d>\n", DURATION_NS / 1000);
}

static void put(uint32_t thread, enum trace_op op, const char *path, uint64_t page)
{
    struct trace_event event = {
        .time_ns = events++ * GAP_NS,
        .duration_ns = DURATION_NS,
        .offset = page * PAGE_BYTES,
        .length = op == TRACE_READ || op == TRACE_WRITE ? PAGE_BYTES : 0,
        .file_bytes = TRACE_UNKNOWN,
        .file = { path, trace_key(path) },
        .to.path = "",
        .thread = thread,
        .flags = op == TRACE_OPEN ? TRACE_CREATED | TRACE_WRITABLE : 0,
        .op = op,
    };

    if (text) {
        print_call(&event);
    } else if (!trace_write(writer, &event, &err)) {
        fprintf(stderr, "%s\n", err.text);
        exit(1);
    }
}

static void put_transaction(uint64_t number)
{
    uint32_t thread = 100 + (uint32_t)(number % 4);
    char path[64];

    for (int i = 0; i < 6; i++) {
        snprintf(path, sizeof path, "/db/base/%ld", 16384 + random() % 16);
        put(thread, i < 4 ? TRACE_READ : TRACE_WRITE, path, (uint64_t)random() % TABLE_PAGES);
    }
    put(thread, TRACE_WRITE, "/db/log/1", number % TABLE_PAGES);
    put(thread, TRACE_FLUSH_DATA, "/db/log/1", 0);
    if (number % 5 == 0) {
        static const enum trace_op life[] = { TRACE_OPEN, TRACE_WRITE, TRACE_READ, TRACE_CLOSE,
                                              TRACE_DELETE };

        snprintf(path, sizeof path, "/db/tmp/sort%" PRIu64, number);
        for (size_t i = 0; i < COUNT_OF(life); i++)
            put(thread, life[i], path, 0);
    }
}

int main(int count, char *words[])
{
    if (count != 4)
        return 2;
    if (strcmp(words[1], "strace") == 0)
        text = fopen(words[3], "w");
    else
        writer = trace_writer_open(creat(words[3], 0600), words[3], &err);
    if (!text && !writer)
        return 1;
    for (uint64_t number = 0, wanted = strtoull(words[2], NULL, 10); events < wanted; number++)
        put_transaction(number);
    return text ? fclose(text) != 0
                : !(trace_write_state(writer, events * GAP_NS, 0, 0, &err) &&
                    trace_writer_finish(writer, &err));
}
