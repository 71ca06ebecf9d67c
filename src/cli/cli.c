#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/notice.h"
#include "batch/review.h"
#include "cli/driver.h"
#include "cli/help.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "host/event.h"
#include "profile/library.h"
#include "results/system.h"
#include "xml/writer.h"

/* A closed standard stream would lend its number to a target, and messages would land in it. Its
 * stand-in is read-only, so that writing to it still fails. */
static void occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            _exit(STATUS_FAILED);
}

static bool print_document(struct piece *document, enum report_format format, struct error *err)
{
    struct report_sink sink = { format, stdout, OUTPUTS_STANDARD_NAME };

    piece_close(document);

    bool printed = report_from_memory(document->text, document->bytes, &sink, err);

    free(document->text);
    return printed;
}

static bool print_profile(const struct profile *profile, const char *command_line,
                          struct error *err)
{
    struct piece document;

    if (outputs_format(profile->result_format, false) == REPORT_XML) {
        fputs(profile->text, stdout);
        return true;
    }
    piece_open(&document);

    struct xml_writer writer = { .out = document.stream };

    xml_open(&writer, "Results");
    xml_open(&writer, "System");
    xml_element(&writer, "CommandLine", "%s", command_line);
    xml_close(&writer);
    xml_lines(&writer, profile->text);
    xml_close(&writer);
    return print_document(&document, REPORT_TEXT, err);
}

static bool print_system(const struct options *options, struct error *err)
{
    bool as_xml = outputs_format(options->format, false) == REPORT_XML;
    struct piece document;

    piece_open(&document);
    if (system_write_document(document.stream, options->command_line,
                              (const char *const *)options->request.targets,
                              options->request.target_count, err))
        return print_document(&document, as_xml ? REPORT_XML : REPORT_TEXT, err);
    piece_close(&document);
    free(document.text);
    return false;
}

static bool set_event(const char *name, struct error *err)
{
    struct event *event = event_open(name, err);

    if (!event)
        return false;
    event_set(event);
    event_close(event);
    return true;
}

static bool guard_report_outputs(const struct options *options, struct error *err)
{
    struct files *files = files_new(&(struct files_policy){ 0 });
    struct protected_paths paths = outputs_protected_paths(options, NULL);

    for (size_t i = 0; i < paths.count; i++)
        files_protect(files, paths.items[i].path, paths.items[i].role);

    bool safe = files_guard(files, err);

    files_finish(files);
    protected_paths_free(&paths);
    return safe;
}

static int report_stored(const struct options *options)
{
    const struct review_request request = { options->report, options->baseline,
                                            options->request.edits, options->request.edit_count };
    struct review review;
    struct spool spool;
    struct error err;
    int status;

    if (!guard_report_outputs(options, &err) || !outputs_probe(options, &err) ||
        !spool_open(&spool, &err))
        return outputs_complain(&err);
    if (review_result(&request, &spool, &review, &err) && outputs_set_aside(options, NULL, &err))
        status = outputs_write(options, outputs_format(options->format, review.has_experiments),
                               &(struct result_source){ &spool, options->report, NULL });
    else
        status = outputs_complain(&err);
    spool_close(&spool);
    return status != STATUS_OK ? status : (int)verdict_status(review.verdict);
}

static struct driver_end use_profile(const struct options *options, const struct site *site,
                                     struct profile **profile)
{
    struct diagnostics list = { 0 };
    struct error err;

    *profile = profile_load(&options->request, &list);
    diagnostics_print(&list);
    diagnostics_free(&list);
    if (!*profile)
        return (struct driver_end){ .status = STATUS_BAD_INPUT };
    if (options->action == ACTION_RUN)
        return driver_run(options, *profile, site);
    if (!print_profile(*profile, options->command_line, &err))
        return (struct driver_end){ .status = outputs_complain(&err) };
    return (struct driver_end){ .status = STATUS_OK };
}

static int act_without_profile(const struct options *options)
{
    struct error err;

    switch (options->action) {
    case ACTION_REPORT:
        return report_stored(options);
    case ACTION_PRINT_SYSTEM:
        return print_system(options, &err) ? STATUS_OK : outputs_complain(&err);
    case ACTION_SET_EVENT:
        return set_event(options->events.set, &err) ? STATUS_OK : outputs_complain(&err);
    case ACTION_LIST_PROFILES:
        return library_list(stdout, &err) ? STATUS_OK : outputs_complain(&err);
    case ACTION_HELP:
        help_print(stdout);
        return STATUS_OK;
    case ACTION_VERSION:
        help_print_version(stdout);
        return STATUS_OK;
    default:
        help_print_usage(stderr);
        return STATUS_BAD_INPUT;
    }
}

/* A failure to write is news only if nothing else has been reported as failing. */
static int close_standard_output(int status)
{
    bool failed = fflush(stdout) != 0 || ferror(stdout);
    int cause = errno;
    struct error err;

    if (fclose(stdout) != 0 && !failed) {
        failed = true;
        cause = errno;
    }
    if (!failed || status == STATUS_FAILED)
        return status;
    error_record_system(&err, cause, "cannot write " OUTPUTS_STANDARD_NAME);
    return outputs_complain(&err);
}

int cli_main(int argc, char *argv[], const struct site *given_site)
{
    const struct site site = given_site ? *given_site : site_local(NULL);
    struct driver_end end = { .status = STATUS_BAD_INPUT };
    struct diagnostics list = { 0 };
    struct profile *profile = NULL;
    struct options options;

    occupy_standard_streams();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    bool parsed = options_parse(argc, argv, &options, &list);

    diagnostics_print(&list);
    diagnostics_free(&list);
    if (parsed && (options.action == ACTION_RUN || options.action == ACTION_PRINT_PROFILE))
        end = use_profile(&options, &site, &profile);
    else if (parsed)
        end.status = act_without_profile(&options);

    /* The reader of our output must see its end even if what follows never returns. */
    int status = close_standard_output(end.status);

    site.finish(site.context);
    if (end.stuck) {
        /* A thread that is stuck in the kernel keeps the process, and its descriptors, alive. */
        close(STDERR_FILENO);
        _exit(status);
    }
    profile_free(profile);
    options_free(&options);
    return status;
}
