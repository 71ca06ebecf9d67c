#include "fuzz/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/rng.h"
#include "fit/fit.h"
#include "trace/reader.h"
#include "trace/writer.h"

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    printf("%s\n", what);
    fflush(stdout);
    abort();
}

static void check_file(const struct trace_file *file)
{
    require(strlen(file->path) < TRACE_PATH_BYTES, "a path is too long");
    require(file->key == trace_key(file->path), "a key is not its path's");
}

/* Gives a hash of the events, which it also writes if there is a writer. */
static uint64_t read_events(int fd, struct trace_writer *writer)
{
    struct error err = { 0 };
    struct trace_event event;
    uint64_t hash = 0;

    lseek(fd, 0, SEEK_SET);

    struct trace_reader *reader = trace_open_fd(fd, "trace", &err);
    enum trace_next next = TRACE_ERROR;

    while (reader && (next = trace_next(reader, &event, &err)) == TRACE_EVENT) {
        const uint64_t fields[] = { event.time_ns,    event.duration_ns, event.offset, event.length,
                                    event.file_bytes, event.file.key,    event.to.key, event.thread,
                                    event.flags,      event.op };

        require(event.op < TRACE_OP_COUNT && event.flags <= TRACE_ALL_FLAGS, "unknown op or flag");
        require(event.offset <= INT64_MAX && event.length <= INT64_MAX - event.offset, "bad range");
        check_file(&event.file);
        check_file(&event.to);
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            hash = rng_derive(hash, fields[i]);
        require(!writer || trace_write(writer, &event, &err), err.text);
    }
    require(next == TRACE_END || (writer && err.status == STATUS_BAD_INPUT && *err.text),
            "refused without a reason, or refused our own copy");
    trace_close(reader);
    return hash;
}

static void fit(int fd)
{
    FILE *out = fopen("/dev/null", "we");
    struct error err = { 0 };
    char path[32];

    require(out, "cannot open /dev/null");
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    require(fit_trace(path, "all", out, out, &err) || *err.text, "not fitted, without a reason");
    fclose(out);
}

void fuzz_trace(const char *start, const void *data, size_t size)
{
    int fd = memfd_create("trace", 0), copy = memfd_create("copy", 0);
    struct error err = { 0 };
    struct trace_writer *writer = trace_writer_open(copy, "copy", &err);

    require(writer && dprintf(fd, "%s", start) >= 0 && write(fd, data, size) == (ssize_t)size,
            "cannot write");

    /* The fitter clears megabytes of tables each time, which would leave the readers few turns. */
    if (size % 8 == 0)
        fit(fd);

    uint64_t hash = read_events(fd, writer);

    require(trace_writer_finish(writer, &err), err.text);
    trace_writer_free(writer);
    require(read_events(copy, NULL) == hash, "the copy differs");
}
