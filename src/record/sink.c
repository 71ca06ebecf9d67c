#include "record/sink.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/paths.h"

#define SAVE_EVERY_NS (100 * NS_PER_MS)

bool sink_open(struct sink *sink, struct error *err)
{
    sink->writer = trace_writer_open(sink->output->fd, sink->output->path, err);
    return sink->writer && trace_writer_flush(sink->writer, err);
}

static bool is_wanted(const struct sink *sink, const char *path, bool is_device)
{
    if (!*path || (!is_device && !trace_path_is_storage(path)))
        return false;
    for (size_t i = 0; i < sink->under_count; i++) {
        size_t length = strlen(sink->under[i]);

        if (strncmp(path, sink->under[i], length) == 0 &&
            (length == 1 || !path[length] || path[length] == '/'))
            return true;
    }
    return sink->under_count == 0;
}

/* A copy with one end elsewhere is a read or a write. Only the source's offset is known. */
static void keep_one_end(struct trace_event *event, bool keeps_source)
{
    event->op = keeps_source ? TRACE_READ : TRACE_WRITE;
    if (!keeps_source) {
        event->file = event->to;
        event->flags = (event->flags & TRACE_FAILED) | TRACE_NO_OFFSET;
        event->file_bytes = TRACE_UNKNOWN;
    }
    event->to = (struct trace_file){ .path = "" };
}

bool sink_put(struct sink *sink, struct trace_event *event, struct error *err)
{
    bool wants_file = is_wanted(sink, event->file.path, event->flags & TRACE_DEVICE);
    bool wants_to = is_wanted(sink, event->to.path, false);

    /* sync() flushes every file, and names none. */
    wants_file |= event->op == TRACE_FLUSH && !*event->file.path;
    paths_note(event);
    if (event->op == TRACE_COPY && wants_file != wants_to)
        keep_one_end(event, wants_file);
    return !(wants_file || wants_to) || trace_write(sink->writer, event, err);
}

static bool write_state(struct sink *sink, struct error *err)
{
    sink->saved_ns = clock_now_ns();
    return trace_write_state(sink->writer, sink->saved_ns - sink->began_ns, sink->lost_events,
                             sink->caveats, err);
}

bool sink_save(struct sink *sink, struct error *err)
{
    return clock_now_ns() - sink->saved_ns < SAVE_EVERY_NS ||
           (write_state(sink, err) && trace_writer_flush(sink->writer, err) &&
            output_has_room(sink->output, err));
}

bool sink_close(struct sink *sink, bool ok, struct error *err)
{
    ok = ok && write_state(sink, err) && trace_writer_finish(sink->writer, err);

    /* A file server may tell only now that it had no room. Closing a copy asks it. */
    if (ok && close(dup(sink->output->fd)) != 0)
        ok = error_system(err, errno, "cannot write %s", sink->output->path);
    if (sink->writer)
        trace_writer_free(sink->writer);
    sink->writer = NULL;
    return ok;
}
