#include "cli/cli.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "base/portable.h"
#include "batch/gather.h"
#include "cli/driver.h"
#include "cli/fio_main.h"
#include "cli/help.h"
#include "cli/mistakes.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/survey_request.h"
#include "fio/translate.h"
#include "fit/fit.h"
#include "host/event.h"
#include "journal/check.h"
#include "profile/brief.h"
#include "profile/check.h"
#include "profile/diff.h"
#include "profile/library.h"
#include "store/stored.h"
#include "store/system.h"
#include "target/watchdog.h"
#include "xml/resources.h"
#include "xml/writer.h"

/* A closed standard stream would lend its number to a target, and messages would land in it. Its
 * stand-in is read-only, so that writing to it still fails. */
static void occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            _exit(STATUS_FAILED);
}

/* For -Rp and -Rs: the report of a result that holds only its parameters or, without a profile,
 * only its machine. */
static bool print_head(const struct options *options, const struct profile *profile,
                       enum report_format format, struct error *err)
{
    const struct system_facts facts = { .command_line = options->command_line,
                                        .paths = (const char *const *)options->request.targets,
                                        .path_count = options->request.target_count };
    struct strbuf document;
    bool printed = true;

    strbuf_open(&document);

    struct xml_writer writer = { .out = document.stream };

    xml_open(&writer, "Results");
    if (profile) {
        xml_open(&writer, "System");
        xml_element(&writer, "CommandLine", "%s", options->command_line);
        xml_close(&writer);
        xml_lines(&writer, profile->text);
    } else {
        printed = system_write_here(&writer, facts, err);
    }
    xml_close(&writer);
    strbuf_close(&document);
    printed =
        printed && report_from_memory(document.text, document.bytes,
                                      &(struct report_sink){ format, outputs_standard(),
                                                             OUTPUTS_STANDARD_NAME, NULL, false },
                                      err);
    free(document.text);
    return printed;
}

static bool print_system(const struct options *options, struct error *err)
{
    bool as_xml = outputs_format(options->format, false) == REPORT_XML;

    return print_head(options, NULL, as_xml ? REPORT_XML : REPORT_TEXT, err);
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

static bool guard_report_outputs(const struct outputs *outputs, const struct options *options,
                                 const struct names *inputs, struct error *err)
{
    struct target_set *target_set = target_set_new(&(struct target_set_policy){ 0 });
    struct protected_paths paths = outputs_protected_paths(outputs, options, NULL);

    for (size_t i = 0; i < inputs->count; i++)
        target_set_protect(target_set, inputs->items[i], ROLE_REPORT_INPUT);
    for (size_t i = 0; i < paths.count; i++)
        target_set_protect(target_set, paths.items[i].path, paths.items[i].role);

    bool safe = target_set_guard(target_set, err);

    target_set_finish(target_set);
    protected_paths_free(&paths);
    return safe;
}

static int report_stored(const struct options *options)
{
    struct archive baseline = { .text.fd = -1 };
    const struct review_request request = { options->baseline, &baseline, options->request.edits,
                                            options->request.edit_count };
    struct gathering gathering = { 0 };
    struct names output_paths = { 0 };
    struct outputs outputs = { 0 };
    struct spool spool = { .fd = -1 };
    struct error err;
    int status;

    for (size_t i = 0; i < options->output_count; i++)
        names_add(&output_paths, options->outputs[i].path);
    gather_list(&gathering, &options->reported, &output_paths);
    if (outputs_load(&outputs, options, &err) &&
        guard_report_outputs(&outputs, options, &gathering.files, &err) &&
        outputs_claim(&outputs, options, &err) && spool_open(&spool, &err) &&
        (!options->baseline || archive_open(&baseline, options->baseline, false, &err)) &&
        gather_read(&gathering, &request, &spool, &err)) {
        outputs_prepare(&outputs);
        status = outputs_write(
            &outputs,
            outputs_format(options->format, gathering.is_many || gathering.review.has_experiments),
            &(struct result_source){ &spool, options->reported.items[0], NULL, gathering.is_many });
    } else {
        status = outputs_complain(&err);
    }
    if (status == STATUS_OK)
        status =
            (int)(gathering.collection.fault_count > 0 ? STATUS_BAD_INPUT
                                                       : verdict_status(gathering.review.verdict));
    spool_close(&spool);
    archive_close(&baseline);
    outputs_release(&outputs);
    names_free(&output_paths);
    gather_free(&gathering);
    return status;
}

static bool stop_reading(void *context, struct stored_run *run, struct error *err)
{
    (void)context, (void)run;
    return error_set(err, "only the profile is wanted");
}

/* The profile of a stored result, or NULL. Resuming will say what is wrong with the file. */
static struct profile *stored_profile(const char *path)
{
    const struct stored_options reading = { .allow_truncated = true, .take_run = stop_reading };
    struct stored_result stored = { 0 };
    struct error ignored;

    stored_read_file(path, &reading, &stored, &ignored);

    struct profile *profile =
        stored.profile_xml ? profile_read_stored(NULL, stored.profile_xml) : NULL;

    stored_free(&stored);
    return profile;
}

/* A bare -z takes its seed from the clock, and a resumed batch goes on with the one that it drew.
 */
static void keep_stored_seed(struct options *options)
{
    const char *path = outputs_resumed_path(options);

    for (size_t i = 0; path && i < options->request.edit_count; i++) {
        struct profile_edit *edit = &options->request.edits[i];

        if (edit->kind != EDIT_SET || strcmp(edit->key, "RandSeed") != 0 ||
            edit->origin[strlen(edit->origin) - 1] != 'z')
            continue;

        struct profile *stored = stored_profile(path);

        if (stored && stored->span_count > 0) {
            free(edit->value);
            edit->value = text_format("%" PRIu32, stored->spans[0].seed);
        }
        profile_free(stored);
    }
}

static void warn_if_one_of_many(void)
{
    /* Of Open MPI, of MPICH and its kin, and of srun. SLURM_NTASKS is also set for a job's script,
     * which runs only once. */
    static const char *const variables[] = { "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "SLURM_STEP_NUM_TASKS" };

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        unsigned long count = value ? strtoul(value, NULL, 10) : 0;

        if (count > 1)
            notice_warning(
                "this is one of %lu copies of diskspd that a launcher started. Each runs a "
                "batch of its own and reports only its share; use diskspd-mpi for one batch with "
                "one result",
                count);
        /* The others may describe a job that this launcher runs in. */
        if (value)
            return;
    }
}

static struct driver_end use_profile(struct options *options, const struct executor *executor,
                                     bool on_many_hosts, struct profile **profile)
{
    struct diagnostics list = { 0 };
    struct error err;

    if (on_many_hosts && options->journal) {
        error_note(&err, STATUS_BAD_INPUT,
                   "a journal is of one host: run diskspd on each, with a journal of its own");
        return (struct driver_end){ .status = outputs_complain(&err) };
    }
    if (!survey_request_default(options, &err))
        return (struct driver_end){ .status = outputs_complain(&err) };
    *profile = profile_read(&options->request, &list);
    diagnostics_print(&list);
    diagnostics_free(&list);
    if (*profile && (*profile)->is_survey && options->action == ACTION_RUN) {
        if (on_many_hosts)
            error_note(&err, STATUS_BAD_INPUT, "a survey is of one host: run it with diskspd");
        else
            *profile = survey_request_fit(options, *profile, &err);
        if (on_many_hosts || !*profile)
            return (struct driver_end){ .status = outputs_complain(&err) };
    }
    if (!*profile)
        return (struct driver_end){ .status = STATUS_BAD_INPUT };
    if (options->action == ACTION_RUN && !mistakes_refuse(options, &err))
        return (struct driver_end){ .status = outputs_complain(&err) };
    if (options->action == ACTION_RUN)
        return driver_run(options, *profile, executor);
    if (options->action == ACTION_READ_PROFILE)
        return (struct driver_end){ .status = STATUS_OK };
    if (options->brief)
        return (struct driver_end){ .status = brief_print(*profile, outputs_standard(), &err)
                                                  ? STATUS_OK
                                                  : outputs_complain(&err) };
    if (outputs_format((*profile)->result_format, false) == REPORT_XML)
        fputs((*profile)->text, outputs_standard());
    else if (!print_head(options, *profile, REPORT_TEXT, &err))
        return (struct driver_end){ .status = outputs_complain(&err) };
    return (struct driver_end){ .status = STATUS_OK };
}

static int fit(const struct options *options)
{
    struct strbuf comparison;
    struct error err;

    strbuf_open(&comparison);

    bool ok = fit_trace(options->request.targets[0], options->disk, outputs_standard(),
                        comparison.stream, &err);

    strbuf_close(&comparison);
    if (!options->quiet)
        fputs(comparison.text, stderr);
    free(comparison.text);
    return ok ? STATUS_OK : outputs_complain(&err);
}

static int act_without_profile(const struct options *options)
{
    struct error err;

    switch (options->action) {
    case ACTION_REPORT:
        return report_stored(options);
    case ACTION_CHECK:
        return check_files(&options->request, outputs_standard());
    case ACTION_DIFF:
        return diff_files(&options->request, outputs_standard());
    case ACTION_CHECK_JOURNAL:
        return (int)journal_check_file(options->journal, options->request.targets,
                                       options->request.target_count, outputs_standard());
    case ACTION_FIT:
        return fit(options);
    case ACTION_PRINT_SYSTEM:
        return print_system(options, &err) ? STATUS_OK : outputs_complain(&err);
    case ACTION_SET_EVENT:
        return set_event(options->events.set, &err) ? STATUS_OK : outputs_complain(&err);
    case ACTION_LIST_PROFILES:
        library_list(outputs_standard());
        return STATUS_OK;
    case ACTION_HELP:
        (options->fio ? fio_main_print_help : help_print)(outputs_standard());
        return STATUS_OK;
    case ACTION_VERSION:
        (options->fio ? fio_main_print_version : help_print_version)(outputs_standard());
        return STATUS_OK;
    case ACTION_LICENCES:
        fprintf(outputs_standard(), "%s\n%s", xml_resource_at(XML_RESOURCE_URL "LICENSE"),
                is_portable()
                    ? portable_notices
                    : "The libraries that it uses are the system's, in files of their own.\n");
        return STATUS_OK;
    default:
        help_print_usage(stderr);
        return STATUS_BAD_INPUT;
    }
}

/* A failure to write is news only if nothing else has been reported as failing. */
static int close_standard_output(int status)
{
    int cause = outputs_close_standard();
    struct error err;

    if (cause == 0 || status == STATUS_FAILED)
        return status;
    error_note_system(&err, cause, "cannot write " OUTPUTS_STANDARD_NAME);
    return outputs_complain(&err);
}

int cli_main(int argc, char *argv[], const struct executor *given_executor)
{
    const struct executor executor = given_executor ? *given_executor : executor_local(NULL);
    struct driver_end end = { .status = STATUS_BAD_INPUT };
    struct diagnostics list = { 0 };
    struct profile *profile = NULL;
    struct fio_command fio = { 0 };
    struct options options;

    occupy_standard_streams();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    bool parsed = fio_main_is_called(argv[0]) ? fio_main_parse(argc, argv, &fio, &options, &list)
                                              : options_parse(argc, argv, &options, &list);

    if (!options.fio)
        options.request.translator = fio_file_translator;
    diagnostics_print(&list);
    diagnostics_free(&list);
    if (parsed && options.action == ACTION_RUN) {
        keep_stored_seed(&options);
        if (!given_executor)
            warn_if_one_of_many();
    }
    if (parsed && (options.action == ACTION_RUN || options.action == ACTION_PRINT_PROFILE ||
                   options.action == ACTION_READ_PROFILE))
        end = use_profile(&options, &executor, given_executor != NULL, &profile);
    else if (parsed)
        end.status = act_without_profile(&options);

    if (watchdog_gave_up())
        outlet_hurry();

    /* The reader of our output must see its end even if what follows never returns. */
    int status = close_standard_output(end.status);

    executor.finish(executor.context);
    notice_status_line(NULL);
    outlet_drain(outlet_of(STDERR_FILENO));
    if (end.stuck || watchdog_gave_up()) {
        /* A thread that is stuck in the kernel keeps the process, and its descriptors, alive. */
        close(STDERR_FILENO);
        _exit(status);
    }
    profile_free(profile);
    options_free(&options);
    fio_command_free(&fio);
    return status;
}
