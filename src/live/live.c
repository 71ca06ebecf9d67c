#include "live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/outlet.h"
#include "live/feed.h"
#include "live/prometheus.h"
#include "target/locks.h"

enum { HEAD_BYTES = 4096 };

struct live_output {
    enum live_format format;
    const char *name;
    char *header;
    int standard_fd; /* that the name stands for, or -1 */
    bool is_stream;
    struct destination destination; /* unless it is a stream */
};

static bool has_pages(const struct live_output *output)
{
    return output->format == LIVE_PROMETHEUS && !output->is_stream;
}

/* By its first line, since a crash leaves no mark on it. Adding to it loses nothing. */
static bool holds_own_lines(const struct live_output *output)
{
    size_t room = strlen(output->header) + HEAD_BYTES;
    char *head = memory_zeroed(room + 1, 1);
    int fd = open(output->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_own = fd >= 0 && read(fd, head, room) > 0 &&
                  live_is_continued_by(output->format, output->header, head);

    if (fd >= 0)
        close(fd);
    free(head);
    return is_own;
}

static bool claim(struct live_output *output, bool resumes, struct error *err)
{
    if (output->is_stream)
        return output->standard_fd >= 0 || access(output->name, W_OK) == 0 ||
               error_system(err, errno, "cannot write %s", output->name);
    return destination_claim(&output->destination, output->name, resumes && holds_own_lines(output),
                             err) &&
           (!has_pages(output) || output->destination.in_place_fd < 0 ||
            error_set(err,
                      "cannot write %s: Prometheus would see half of it, since no other file can "
                      "take its name. Name a file in a directory that you can change",
                      output->name));
}

bool live_claim(struct live *live, const struct live_option *options, size_t count,
                const struct profile *profile, bool resumes, struct error *err)
{
    if (count == 0)
        return true;
    live->layout = live_layout_of(profile);
    live->outputs = memory_zeroed(count, sizeof *live->outputs);
    live->feeds = memory_zeroed(count, sizeof(struct feed *));
    for (const struct live_option *option = options; option < options + count; option++) {
        struct live_output *output = &live->outputs[live->count++];

        *output = (struct live_output){
            .format = option->format,
            .name = option->path ? option->path : "standard error",
            .header = live_header(option->format, &live->layout),
            .standard_fd = option->path ? replacement_standard_fd(option->path) : STDERR_FILENO,
            .is_stream = !option->path || replacement_is_stream(option->path),
        };
        if (!claim(output, resumes, err))
            return false;
    }
    return true;
}

bool live_continues(const struct live *live, size_t index)
{
    return live->outputs[index].destination.continued;
}

/* The header gives way to the end of a line that a crash has cut short, if there is one. */
static bool open_to_continue(const struct live_output *output, struct feed_plan *plan,
                             struct error *err)
{
    char last = '\n';

    plan->fd = open(output->destination.path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (plan->fd < 0 || pread(plan->fd, &last, 1, lseek(plan->fd, 0, SEEK_END) - 1) < 0)
        return error_system(err, errno, "cannot write %s", output->name);
    locks_mark_in_use(plan->fd, false);
    plan->header = last == '\n' ? "" : "\n";
    return true;
}

static bool open_output(const struct live_output *output, struct feed_plan *plan, struct error *err)
{
    struct replacement replacement;

    if (output->is_stream) {
        plan->fd =
            output->standard_fd >= 0
                ? fcntl(output->standard_fd, F_DUPFD_CLOEXEC, 0)
                : open(output->name, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        return plan->fd >= 0 || errno == ENXIO ||
               error_system(err, errno, "cannot write %s", output->name);
    }
    destination_prepare(&output->destination);
    plan->is_own_file = !has_pages(output);
    if (output->destination.continued)
        return open_to_continue(output, plan, err);
    if (!replacement_begin(&replacement, &output->destination, err) ||
        !replacement_commit(&replacement, NULL, err))
        return false;
    if (has_pages(output)) {
        plan->pages = &output->destination;
        close(replacement.fd);
    } else {
        plan->fd = replacement.fd;
    }
    return true;
}

/* Without rows, the load is not running. */
static void write_prometheus(FILE *out, const struct live *live, const struct live_output *output,
                             const struct live_rows *rows)
{
    const char *slash = strrchr(output->name, '/');
    const struct prometheus_page page = { slash ? slash + 1 : output->name, live->run,
                                          clock_read_ns(CLOCK_REALTIME), &live->account };

    prometheus_write_totals(out, &page, rows != NULL);
    if (rows)
        prometheus_write_interval(out, &page, rows);
    if (!has_pages(output))
        return;
    fputc('\0', out);
    prometheus_write_totals(out, &page, false);
    fputc('\0', out);
}

static void publish(const struct live *live, const struct live_rows *rows, bool is_running)
{
    for (size_t i = 0; i < live->feed_count; i++) {
        const struct live_output *output = &live->outputs[i];
        struct strbuf text;

        strbuf_open(&text);
        if (output->format == LIVE_PROMETHEUS)
            write_prometheus(text.stream, live, output, is_running ? rows : NULL);
        for (size_t k = 0; output->format != LIVE_PROMETHEUS && k < rows->count; k++)
            live_write_line(text.stream, output->format, &live->layout, live->run, live->span,
                            &rows->items[k]);
        strbuf_close(&text);
        feed_put(live->feeds[i], text.text, text.bytes);
        free(text.text);
    }
}

bool live_start(struct live *live, struct error *err)
{
    for (; live->feed_count < live->count; live->feed_count++) {
        const struct live_output *output = &live->outputs[live->feed_count];
        struct feed_plan plan = { output->name, -1, .header = output->header };
        struct feed *feed = open_output(output, &plan, err) ? feed_start(&plan, err) : NULL;

        if (plan.fd >= 0)
            close(plan.fd);
        if (!(live->feeds[live->feed_count] = feed))
            return false;
        /* Rows may fill its pipe, and a message behind them must not hold up the exit. */
        if (output->standard_fd == STDERR_FILENO)
            outlet_lose_patience(outlet_of(STDERR_FILENO));
    }
    publish(live, &(struct live_rows){ 0 }, false);
    return true;
}

void live_begin_run(struct live *live, size_t run, const char *span)
{
    if (live->count == 0)
        return;
    live_account_free(&live->account);
    free(live->span);
    live->span = text_copy(span);
    live->run = run;
    live->has_load = false;
}

void live_take(struct live *live, const struct snapshot *snapshot)
{
    if (live->feed_count == 0)
        return;

    struct live_rows rows = live_rows_take(&live->account, snapshot);

    live->has_load = true;
    publish(live, &rows, !snapshot->is_last);
    live_rows_free(&rows);
}

void live_end_run(struct live *live, const struct outcome *outcome)
{
    live_take(live, &(struct snapshot){ STAGE_MEASURE, true, clock_read_ns(CLOCK_REALTIME),
                                        .stages[STAGE_MEASURE] = *outcome });
}

void live_tend(struct live *live, bool is_loading)
{
    if (is_loading && !live->has_load)
        publish(live, &(struct live_rows){ 0 }, true);
    live->has_load |= is_loading;
    for (size_t i = 0; i < live->feed_count; i++)
        feed_tend(live->feeds[i]);
}

void live_finish(struct live *live)
{
    feed_finish(live->feeds, live->feed_count);
    for (size_t i = 0; i < live->count; i++) {
        if (!live->outputs[i].is_stream)
            destination_release(&live->outputs[i].destination);
        free(live->outputs[i].header);
    }
    names_free(&live->layout.columns);
    live_account_free(&live->account);
    free(live->span);
    free(live->outputs);
    free(live->feeds);
    *live = (struct live){ 0 };
}
