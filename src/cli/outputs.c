#include "cli/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "store/occupant.h"
#include "store/replacement.h"

/* Where a result goes that could be neither saved nor shown. */
#define RESCUE_NAME "diskspd-result-XXXXXX.xml"
#define RESCUE_ADVICE "the result is saved as %s; --report can show it"

enum { MOST_STATUS_BACKLOG_BYTES = 1024 * 1024 };

struct output {
    const char *path;
    enum report_format format;
    struct stylesheet *stylesheet;  /* with REPORT_OWN; borrowed */
    const struct report_list *list; /* in place of `format`, or NULL */
    bool is_stream;
    bool is_withheld;
    int status_fd; /* held open from the first report of a run that is under way; else -1 */
    struct destination destination; /* unless it is a stream */
};

static FILE *standard_output;

int outputs_complain(const struct error *err)
{
    notice_error("%s", err->text);
    return (int)err->status;
}

enum report_format outputs_format(const char *name, bool has_experiments)
{
    enum report_format format;

    if (name && report_format_by_name(name, &format))
        return format;
    return has_experiments ? REPORT_SUMMARY : REPORT_TEXT;
}

FILE *outputs_standard(void)
{
    if (!standard_output)
        standard_output = outlet_stream(outlet_of(STDOUT_FILENO));
    return standard_output;
}

int outputs_close_standard(void)
{
    if (standard_output)
        fclose(standard_output);
    standard_output = NULL;

    int error = outlet_drain(outlet_of(STDOUT_FILENO));

    /* That has been said, and the outlet still uses the descriptor. */
    if (error == OUTLET_STALLED)
        return 0;
    return close(STDOUT_FILENO) != 0 && error == 0 ? errno : error;
}

const char *outputs_resumed_path(const struct options *options)
{
    for (size_t i = 0; options->resume && i < options->output_count; i++)
        if (options->outputs[i].format == REPORT_XML &&
            !replacement_is_stream(options->outputs[i].path))
            return options->outputs[i].path;
    return NULL;
}

void protected_paths_add(struct protected_paths *paths, const char *path, enum file_role role)
{
    if (path)
        *ARRAY_APPEND(paths->items, paths->count) =
            (struct protected_path){ text_copy(path), role };
}

bool outputs_load(struct outputs *outputs, const struct options *options, struct error *err)
{
    outputs->printed = &options->reports;
    for (size_t i = 0; i < options->output_count; i++)
        if (options->outputs[i].takes_list)
            outputs->printed = NULL;
    outputs->stylesheet_count = 1 + options->output_count;
    outputs->stylesheets = memory_zeroed(outputs->stylesheet_count, sizeof(struct stylesheet *));
    for (size_t i = 0; i < outputs->stylesheet_count; i++) {
        const char *path = i == 0 ? options->stylesheet : options->outputs[i - 1].stylesheet;

        if (path && !(outputs->stylesheets[i] = stylesheet_load(path, err)))
            return false;
    }
    return true;
}

static void protect_output(struct protected_paths *paths, const char *path, enum file_role role)
{
    protected_paths_add(paths, path, role);
    if (occupant_of(path) == OCCUPANT_UNFINISHED) {
        char *aside = replacement_unfinished_path(path);

        protected_paths_add(paths, aside, role);
        free(aside);
    }
}

struct protected_paths outputs_protected_paths(const struct outputs *outputs,
                                               const struct options *options,
                                               const struct profile *profile)
{
    struct protected_paths paths = { 0 };

    /* A profile without a file of its own may be "-", which is whatever standard input reads. */
    if (profile)
        protected_paths_add(&paths,
                            profile->source_path ? profile->source_path : options->request.path,
                            ROLE_PROFILE);
    for (size_t i = 0; profile && i < profile->base_paths.count; i++)
        protected_paths_add(&paths, profile->base_paths.items[i], ROLE_PROFILE);
    for (size_t i = 0; i < outputs->stylesheet_count; i++) {
        const struct stylesheet *sheet = outputs->stylesheets[i];

        for (size_t file = 0; sheet && stylesheet_file(sheet, file); file++)
            protected_paths_add(&paths, stylesheet_file(sheet, file), ROLE_STYLESHEET);
    }
    protected_paths_add(&paths, options->baseline, ROLE_BASELINE);
    for (size_t i = 0; i < options->output_count; i++) {
        const char *path = options->outputs[i].path;

        protect_output(&paths, path, ROLE_OUTPUT);
        if (options->outputs[i].format == REPORT_XML && options->action != ACTION_REPORT &&
            !replacement_is_stream(path)) {
            char *previous = replacement_previous_path(path);

            protected_paths_add(&paths, previous, ROLE_OUTPUT);
            free(previous);
        }
    }
    for (size_t i = 0; i < options->live_count; i++)
        if (options->live[i].path)
            protect_output(&paths, options->live[i].path, ROLE_LIVE);
    return paths;
}

void protected_paths_free(struct protected_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free((char *)paths->items[i].path);
    free(paths->items);
    *paths = (struct protected_paths){ 0 };
}

/* 0, or why a write to standard output is bound to fail. */
static int standard_output_fault(void)
{
    struct pollfd pipe_end = { .fd = STDOUT_FILENO };
    struct stat file;

    if (fstat(STDOUT_FILENO, &file) != 0 || (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return EBADF;
    if (S_ISFIFO(file.st_mode) && poll(&pipe_end, 1, 0) == 1 && (pipe_end.revents & POLLERR))
        return EPIPE;
    if (S_ISCHR(file.st_mode) && !isatty(STDOUT_FILENO) && write(STDOUT_FILENO, "", 0) < 0)
        return errno;
    return 0;
}

/* The --out files, and then those of --live. NULL for standard error. */
static const char *path_at(const struct options *options, size_t index)
{
    return index < options->output_count ? options->outputs[index].path
                                         : options->live[index - options->output_count].path;
}

static bool is_named_earlier(const struct options *options, size_t index)
{
    char *path = replacement_resolve(path_at(options, index));
    bool named = false;

    for (size_t i = 0; i < index && !named; i++) {
        char *earlier = path_at(options, i) ? replacement_resolve(path_at(options, i)) : NULL;

        named = earlier && strcmp(path, earlier) == 0;
        free(earlier);
    }
    free(path);
    return named;
}

static bool live_files_are_apart(const struct options *options, struct error *err)
{
    for (size_t i = 0; i < options->live_count; i++) {
        const char *path = options->live[i].path;

        if (path && !replacement_is_stream(path) &&
            is_named_earlier(options, options->output_count + i))
            return error_input(
                err, "--live names %s, which is another output too; give each a file of its own",
                path);
    }
    return true;
}

static bool may_write_stream(const char *path, struct error *err)
{
    return replacement_standard_fd(path) >= 0 || access(path, W_OK) == 0 ||
           error_system(err, errno, "cannot write %s", path);
}

bool outputs_claim(struct outputs *outputs, const struct options *options, struct error *err)
{
    const char *resumed = outputs_resumed_path(options);
    int fault = outputs->printed ? standard_output_fault() : 0;

    if (fault)
        return error_system(err, fault, "cannot write " OUTPUTS_STANDARD_NAME);
    if (!live_files_are_apart(options, err))
        return false;
    outputs->items = memory_zeroed(options->output_count, sizeof *outputs->items);
    outputs->result_files = memory_zeroed(options->output_count, sizeof *outputs->result_files);
    for (size_t i = 0; i < options->output_count; i++) {
        const char *path = options->outputs[i].path;
        struct output *output = &outputs->items[i];

        *output =
            (struct output){ .path = path,
                             .status_fd = -1,
                             .format = options->outputs[i].format,
                             .stylesheet = outputs->stylesheets[1 + i],
                             .list = options->outputs[i].takes_list ? &options->reports : NULL,
                             .is_stream = replacement_is_stream(path) };
        if (!output->is_stream && is_named_earlier(options, i))
            return error_input(err, "--out names %s twice; give each report a file of its own",
                               path);
        outputs->count++;
        if (output->is_stream
                ? !may_write_stream(path, err)
                : !destination_claim(&output->destination, path, path == resumed, err))
            return false;
    }
    return true;
}

void outputs_release(struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        result_file_close(&outputs->result_files[i]);
        if (!outputs->items[i].is_stream)
            destination_release(&outputs->items[i].destination);
    }
    for (size_t i = 0; i < outputs->stylesheet_count; i++)
        stylesheet_free(outputs->stylesheets[i]);
    free(outputs->stylesheets);
    free(outputs->items);
    free(outputs->result_files);
    *outputs = (struct outputs){ 0 };
}

void outputs_prepare(const struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (!outputs->items[i].is_stream)
            destination_prepare(&outputs->items[i].destination);
}

bool outputs_open_result_files(struct outputs *outputs, struct spool *spool,
                               struct resumed_part resumed, const struct document_totals *totals,
                               struct error *err)
{
    for (size_t i = 0; i < outputs->count; i++) {
        const struct output *output = &outputs->items[i];

        if (!output->is_stream && output->format == REPORT_XML &&
            !result_file_open(&outputs->result_files[i], &output->destination, spool,
                              output->destination.continued ? resumed : (struct resumed_part){ 0 },
                              totals, err))
            return false;
    }
    return true;
}

void outputs_keep_earlier(struct outputs *outputs)
{
    struct error err;

    for (size_t i = 0; i < outputs->count; i++) {
        struct output *output = &outputs->items[i];
        struct result_file *result_file = &outputs->result_files[i];

        /* A script would take the earlier figures for this run's. */
        if (output->list)
            continue;
        output->is_withheld =
            result_file->destination
                ? result_file->follows_report
                : !output->is_stream && occupant_of(output->path) != OCCUPANT_NONE;
        if (result_file->follows_report && !result_file_withdraw(result_file, &err))
            outputs_complain(&err);
        else if (output->is_withheld)
            notice_warning("nothing was measured, so %s still holds what it held before",
                           output->path);
    }
}

/* An open that waited for a FIFO's reader would be deaf to signals. */
static int open_stream(const char *path)
{
    return open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* The one that takes the list of reports in place of standard output, or NULL. */
static struct output *output_with_list(const struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (outputs->items[i].list)
            return &outputs->items[i];
    return NULL;
}

bool outputs_open_for_status(struct outputs *outputs, struct error *err)
{
    struct output *output = output_with_list(outputs);
    struct replacement replacement;

    if (!output || output->is_stream)
        return true;
    if (!replacement_begin(&replacement, &output->destination, err) ||
        !replacement_commit(&replacement, NULL, err))
        return false;
    output->status_fd = replacement.fd;
    return true;
}

/* -1 while a FIFO has no reader. */
static int status_fd_of(struct output *output)
{
    int standard_fd = output ? replacement_standard_fd(output->path) : STDOUT_FILENO;

    if (standard_fd >= 0)
        return standard_fd;
    if (output->status_fd < 0)
        output->status_fd = open_stream(output->path);
    return output->status_fd;
}

void outputs_write_status(struct outputs *outputs, const char *result, size_t bytes,
                          bool as_message)
{
    struct output *output = output_with_list(outputs);
    const struct report_list *list = output ? output->list : outputs->printed;
    int fd = as_message                     ? STDERR_FILENO
             : output && !output->is_stream ? output->status_fd
                                            : status_fd_of(output);
    bool rendered = true;
    struct strbuf text;
    struct error err;

    if (fd < 0 || outlet_backlog(outlet_of(fd)) > MOST_STATUS_BACKLOG_BYTES)
        return;
    strbuf_open(&text);
    for (size_t i = 0; rendered && i < list->count; i++)
        rendered = report_from_memory(
            result, bytes,
            &(struct report_sink){ .format = list->formats[i], text.stream, "the status" }, &err);
    strbuf_close(&text);
    notice_status_line(NULL);
    if (rendered)
        outlet_put(outlet_of(fd), text.text, text.bytes);
    else
        notice_warning("no report during the run: %s", err.text);
    free(text.text);
}

/* One call of outputs_write. */
struct delivery {
    const struct result_source *result;
    int status;
    bool is_saved;      /* an XML file holds the result */
    bool is_unrendered; /* a report failed, and not for where it was to go */
};

static void fail(struct delivery *delivery, const struct error *err)
{
    outputs_complain(err);
    /* A stored result that is bad input ends it all; a batch's own has other outputs to try. */
    delivery->status = delivery->result->batch ? STATUS_FAILED : (int)err->status;
}

static bool render_to(struct delivery *delivery, const struct report_sink *sink, struct error *err)
{
    const struct result_source *result = delivery->result;
    bool rendered;

    if (result->batch && sink->format == REPORT_XML)
        rendered = spool_print(result->spool, 0, result->spool->bytes, sink->stream) ||
                   error_system(err, errno, "cannot write %s", sink->name);
    else
        rendered = (result->is_collection ? report_of_collection : report_from_fd)(
            result->spool->fd, result->name, sink, err);
    delivery->is_unrendered |= !rendered && !ferror(sink->stream);
    return rendered;
}

static bool render_output(struct delivery *delivery, const struct output *output, FILE *stream,
                          bool is_terminal, struct error *err)
{
    struct report_sink sink = { output->format, stream, output->path, output->stylesheet,
                                is_terminal };

    for (size_t i = 0; i < (output->list ? output->list->count : 1); i++) {
        sink.format = output->list ? output->list->formats[i] : output->format;
        if (!render_to(delivery, &sink, err))
            return false;
    }
    return true;
}

static bool fill(struct delivery *delivery, const struct output *output, int fd, struct error *err)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "w");

    if (!stream) {
        error_note_system(err, errno, "cannot write %s", output->path);
        if (copy >= 0)
            close(copy);
        return false;
    }

    bool rendered = render_output(delivery, output, stream, false, err);

    if (fclose(stream) != 0 && rendered)
        return error_system(err, errno, "cannot write %s", output->path);
    return rendered;
}

static bool replace_file(struct delivery *delivery, const struct output *output, struct error *err)
{
    struct replacement replacement;

    if (!replacement_begin(&replacement, &output->destination, err))
        return false;
    while (!fill(delivery, output, replacement.fd, err)) {
        if (delivery->is_unrendered || !spool_make_room(delivery->result->spool, replacement.fd)) {
            replacement_abandon(&replacement);
            return false;
        }
        lseek(replacement.fd, 0, SEEK_SET);
    }
    if (!replacement_commit(&replacement, NULL, err))
        return false;
    close(replacement.fd);
    return true;
}

static bool is_added_to(const struct output *output)
{
    return output->is_stream || output->status_fd >= 0;
}

static void write_files(struct delivery *delivery, struct outputs *outputs, bool xml)
{
    struct error err;

    for (size_t i = 0; i < outputs->count && delivery->status != STATUS_BAD_INPUT; i++) {
        const struct output *output = &outputs->items[i];
        struct result_file *result_file = &outputs->result_files[i];

        if (is_added_to(output) || output->is_withheld || (output->format == REPORT_XML) != xml)
            continue;
        if (result_file->destination
                ? result_file_save(result_file, delivery->result->spool, NULL, &err)
                : replace_file(delivery, output, &err))
            delivery->is_saved |= xml;
        else
            fail(delivery, &err);
        result_file_close(result_file);
    }
}

/* Only a signal or a hung run ends the wait for a reader, and those have a status of their own. */
static void give_up_on(const char *name)
{
    notice_warning("nothing is reading %s, so its report is cut short", name);
}

/* Returns whether all was written. */
static bool write_outlet(struct delivery *delivery, int fd, const struct output *output)
{
    const char *name = output->path;
    FILE *stream = outlet_stream(outlet_of(fd));
    struct error err;

    /* Where both go to one reader, a message must not land inside the report. */
    if (fd == STDOUT_FILENO && replacement_standard_fd("/proc/self/fd/2") == STDOUT_FILENO)
        outlet_drain(outlet_of(STDERR_FILENO));

    bool rendered = render_output(delivery, output, stream, isatty(fd), &err);

    fclose(stream);

    int error = outlet_drain(outlet_of(fd));

    if (error > 0)
        error_note_system(&err, error, "cannot write %s", name);
    if (error == OUTLET_STALLED)
        give_up_on(name);
    else if (error || !rendered)
        fail(delivery, &err);
    return error == 0;
}

static bool is_fifo(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
}

static void write_stream(struct delivery *delivery, const struct output *output)
{
    uint64_t began_ns = clock_now_ns();
    int fd = replacement_standard_fd(output->path);
    struct error err;

    if (fd >= 0) {
        write_outlet(delivery, fd, output);
        return;
    }
    for (fd = output->status_fd; fd < 0 && (fd = open_stream(output->path)) < 0;) {
        int cause = errno;

        if (cause != ENXIO || !is_fifo(output->path)) {
            error_note_system(&err, cause, "cannot write %s", output->path);
            fail(delivery, &err);
            return;
        }
        if (outlet_is_overdue(began_ns, OUTLET_PATIENCE_NS)) {
            give_up_on(output->path);
            return;
        }
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    }
    if (!write_outlet(delivery, fd, output))
        return;
    if (!output->is_stream)
        occupant_mark(fd);
    close(fd);
}

/* `own` selects those that have a reader of their own, and not the standard streams'. */
static void write_streams(struct delivery *delivery, const struct outputs *outputs, bool own)
{
    for (size_t i = 0; i < outputs->count && delivery->status != STATUS_BAD_INPUT; i++) {
        const struct output *output = &outputs->items[i];

        if (is_added_to(output) && (replacement_standard_fd(output->path) != STDOUT_FILENO) == own)
            write_stream(delivery, output);
    }
}

/* Allocates nothing, since it is usually memory that has run out. */
static bool rescue(const struct spool *spool, char path[PATH_MAX])
{
    const char *folder = getenv("TMPDIR");

    snprintf(path, PATH_MAX, "%s/" RESCUE_NAME, folder && *folder ? folder : "/tmp");

    int fd = mkostemps(path, (int)strlen(".xml"), O_CLOEXEC);

    if (fd < 0)
        return false;

    bool saved = spool_mirror(spool, fd, 0, "");

    if (close(fd) == 0 && saved)
        return true;
    unlink(path);
    return false;
}

void outputs_rescue(void *spool)
{
    char path[PATH_MAX];

    if (rescue(spool, path))
        fprintf(stderr, "diskspd: " RESCUE_ADVICE "\n", path);
}

static bool is_unsaved(const struct delivery *delivery)
{
    return !delivery->is_saved && delivery->result->batch;
}

static void rescue_before_exit(void *context)
{
    const struct delivery *delivery = context;

    if (is_unsaved(delivery))
        outputs_rescue(delivery->result->spool);
}

int outputs_write(struct outputs *outputs, enum report_format standard_format,
                  const struct result_source *result)
{
    struct delivery delivery = { .result = result };
    const struct report_list *list = outputs->printed;
    const struct output printed = { .path = OUTPUTS_STANDARD_NAME,
                                    .format =
                                        outputs->stylesheets[0] ? REPORT_OWN : standard_format,
                                    .stylesheet = outputs->stylesheets[0],
                                    .list = list && list->count > 0 ? list : NULL };
    struct stat standard;
    /* A reader of standard output may take its end as the sign to go on, so it comes last. */
    bool standard_last = fstat(STDOUT_FILENO, &standard) != 0 || !S_ISREG(standard.st_mode);
    char path[PATH_MAX];

    memory_on_exhaustion(rescue_before_exit, &delivery);
    /* XML takes no memory to write, and any other report can be made from it later. */
    write_files(&delivery, outputs, true);
    write_files(&delivery, outputs, false);
    if (standard_last)
        write_streams(&delivery, outputs, true);
    write_streams(&delivery, outputs, false);
    if (delivery.status != STATUS_BAD_INPUT && list)
        write_outlet(&delivery, STDOUT_FILENO, &printed);
    if (!standard_last)
        write_streams(&delivery, outputs, true);
    memory_on_exhaustion(NULL, NULL);
    if (delivery.is_unrendered && is_unsaved(&delivery) && rescue(result->spool, path))
        notice_info(RESCUE_ADVICE, path);
    return delivery.status;
}
