#include "cli/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/notice.h"
#include "batch/digest.h"
#include "batch/journal.h"
#include "batch/replacement.h"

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

bool outputs_is_journal(const struct output_option *output)
{
    return outputs_format(output->format, false) == REPORT_XML &&
           !replacement_is_stream(output->path);
}

static void protect(struct protected_paths *paths, const char *path, enum file_role role)
{
    if (path)
        *ARRAY_APPEND(paths->items, paths->count) =
            (struct protected_path){ text_copy(path), role };
}

struct protected_paths outputs_protected_paths(const struct options *options, const char *profile)
{
    struct protected_paths paths = { 0 };

    protect(&paths, profile, ROLE_PROFILE);
    protect(&paths, options->baseline, ROLE_BASELINE);
    protect(&paths, options->report, ROLE_REPORT_INPUT);
    for (size_t i = 0; i < options->output_count; i++) {
        const char *path = options->outputs[i].path;

        protect(&paths, path, ROLE_OUTPUT);
        if (journal_is_unfinished(path)) {
            char *aside = journal_aside_path(path);

            protect(&paths, aside, ROLE_OUTPUT);
            free(aside);
        }
    }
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

static bool is_named_earlier(const struct options *options, size_t index)
{
    char *path = replacement_resolve(options->outputs[index].path);
    bool named = false;

    for (size_t i = 0; i < index && !named; i++) {
        char *earlier = replacement_resolve(options->outputs[i].path);

        named = strcmp(path, earlier) == 0;
        free(earlier);
    }
    free(path);
    return named;
}

bool outputs_probe(const struct options *options, struct error *err)
{
    int fault = standard_output_fault();

    if (fault)
        return error_system(err, fault, "cannot write " OUTPUTS_STANDARD_NAME);
    for (size_t i = 0; i < options->output_count; i++) {
        const char *path = options->outputs[i].path;

        if (!replacement_is_stream(path) && is_named_earlier(options, i))
            return error_input(err, "--out names %s twice; give each report a file of its own",
                               path);
        if (!replacement_probe(path, err))
            return false;
    }
    return true;
}

bool outputs_set_aside(const struct options *options, const char *resumed, struct error *err)
{
    for (size_t i = 0; i < options->output_count; i++)
        if (options->outputs[i].path != resumed &&
            !journal_set_aside(options->outputs[i].path, err))
            return false;
    return true;
}

static bool render_summary(const struct result_source *result, const struct report_sink *sink,
                           struct error *err)
{
    struct piece digest;
    bool rendered = digest_make(result->batch, result->spool, &digest, err) &&
                    report_from_memory(digest.text, digest.bytes, sink, err);

    free(digest.text);
    return rendered;
}

/* A batch gives its XML and its summary without ever holding all of its runs. */
static bool render(const struct result_source *result, const struct report_sink *sink,
                   struct error *err)
{
    if (result->batch && sink->format == REPORT_XML)
        return spool_print(result->spool, sink->stream) ||
               error_system(err, errno, "cannot write %s", sink->name);
    if (result->batch && sink->format == REPORT_SUMMARY)
        return render_summary(result, sink, err);
    return report_from_fd(result->spool->fd, result->name, sink, err);
}

/* Takes the descriptor, which is negative if opening it failed. */
static bool render_to(int destination, const struct output_option *output,
                      const struct result_source *result, struct error *err)
{
    struct report_sink sink = { outputs_format(output->format, false),
                                destination < 0 ? NULL : fdopen(destination, "w"), output->path };

    if (!sink.stream) {
        error_record_system(err, errno, "cannot write %s", output->path);
        if (destination >= 0)
            close(destination);
        return false;
    }

    bool rendered = render(result, &sink, err);

    if (fclose(sink.stream) != 0 && rendered)
        return error_system(err, errno, "cannot write %s", output->path);
    return rendered;
}

static bool write_file(const struct output_option *output, const struct result_source *result,
                       struct error *err)
{
    struct replacement replacement;

    if (replacement_is_stream(output->path))
        return render_to(open(output->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC), output,
                         result, err);
    if (!replacement_begin(&replacement, output->path, err))
        return false;
    if (!render_to(dup(replacement.fd), output, result, err)) {
        replacement_abandon(&replacement);
        return false;
    }
    if (!replacement_commit(&replacement, err))
        return false;
    close(replacement.fd);
    return true;
}

int outputs_write(const struct options *options, enum report_format standard_format,
                  const struct result_source *result)
{
    struct report_sink standard = { standard_format, stdout, OUTPUTS_STANDARD_NAME };
    struct error err;
    int status = STATUS_OK;

    /* Files first: a reader of standard output may stall, or take its end as the sign to go on. */
    for (size_t i = 0; i < options->output_count; i++) {
        if (!write_file(&options->outputs[i], result, &err))
            status = outputs_complain(&err);
        if (status == STATUS_BAD_INPUT)
            return status;
    }
    return render(result, &standard, &err) ? status : outputs_complain(&err);
}
