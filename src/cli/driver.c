#include "cli/driver.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/quote.h"
#include "base/units.h"
#include "batch/baseline.h"
#include "batch/journal_file.h"
#include "batch/logs.h"
#include "batch/resume.h"
#include "batch/walk.h"
#include "cli/interim.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "host/power_source.h"
#include "journal/rules.h"
#include "run/stop.h"
#include "store/occupant.h"

struct driver {
    const struct options *options;
    const struct executor *executor;
    struct batch batch;
    struct outputs outputs;
    struct logs logs;
    struct journal_file journal;
    struct live live;
    struct interim interim;
    struct progress progress;
    bool shows_progress;
    struct strbuf head;
    struct strbuf targets; /* what a dry run says of them */
    uint64_t memory_bytes;
    const char *resumed; /* the output that is continued, or NULL */
    struct resumed_part resumed_part;
    struct strbuf sequel; /* what the result gets after those bytes, before the next run */
};

static enum report_format standard_format(const struct batch *batch)
{
    return outputs_format(batch->profile->result_format, batch_has_answers(batch));
}

/* Warnings are held back so that alike ones can be joined, but only for a second while files are
 * filled, which may take hours. */
static void take_progress(void *context, const struct run_progress *now)
{
    struct driver *driver = context;

    notice_flush(now->phase == PHASE_PREPARE ? NS_PER_S : 0);
    live_tend(&driver->live, now->phase >= PHASE_WARMUP && now->phase <= PHASE_COOLDOWN);
    interim_attend(&driver->interim, now);
    if (driver->shows_progress)
        progress_draw(&driver->progress, now);
}

static void announce(void *context, const struct batch *batch, const struct scheduled_run *run)
{
    struct driver *driver = context;

    progress_announce(&driver->progress, batch, run);
    if (run->measures_most && !driver->options->quiet)
        notice_info("measuring the most that %s can do, of which its Load is a share",
                    batch->profile->spans[run->label.span - 1].name);
    if (run->measures_most)
        return;
    interim_begin_run(&driver->interim);
    live_begin_run(&driver->live, batch->totals.runs + 1,
                   batch->profile->spans[run->label.span - 1].name);
}

static void take_live(void *context, const struct span_spec *span, const struct snapshot *snapshot)
{
    (void)span;
    live_take(&((struct driver *)context)->live, snapshot);
}

static void take_outcome(void *context, const struct outcome *outcome)
{
    live_end_run(&((struct driver *)context)->live, outcome);
}

static void show_removal(const struct run_progress *now)
{
    static struct progress progress; /* the driver is gone by then */

    progress_draw(&progress, now);
}

static bool admit(struct driver *driver, const struct protected_paths *paths, struct error *err)
{
    const struct options *options = driver->options;
    const struct profile *profile = driver->batch.profile;

    /* The dots of -P and the log of -v would be drawn over. */
    driver->shows_progress =
        !options->quiet && !profile->progress && !profile->verbose && isatty(STDERR_FILENO);
    strbuf_open(&driver->targets);

    struct executor_request request = {
        .profile = profile,
        .overwrite = (const char *const *)options->overwrite,
        .overwrite_count = options->overwrite_count,
        .overwrite_variable = getenv("DISKSPD_OVERWRITE"),
        .protected_paths = paths->items,
        .protected_count = paths->count,
        .events = { options->events.started, options->events.finished, options->events.wait_for },
        .stop_event = options->events.stop,
        .description = options->dry_run ? driver->targets.stream : NULL,
        .log = !options->stylesheet && options->reports.count == 0 &&
                       standard_format(&driver->batch) == REPORT_TEXT
                   ? stdout
                   : stderr,
        .journal = &driver->journal.journal,
        .progress = take_progress,
        .observers[OBSERVER_LIVE] = { driver, options->live_count ? take_live : NULL,
                                      options->every_ns, .follows_stages = true },
        .progress_context = driver,
        .last_progress = driver->shows_progress ? show_removal : NULL,
        .power_meter = options->power_meter,
        .drop_caches = options->drop_caches,
        .resumes = options->resume,
        .quiet = options->quiet,
    };

    driver->interim = (struct interim){ options, &driver->batch, &driver->outputs, .spool = NULL };
    interim_observe(&driver->interim, request.observers);

    bool admitted =
        driver->executor->admit(driver->executor->context, &request, &driver->memory_bytes, err);

    strbuf_close(&driver->targets);
    notice_flush(0);
    return admitted;
}

static bool resume(struct driver *driver, struct error *err)
{
    const struct options *options = driver->options;

    driver->resumed = outputs_resumed_path(options);
    if (!driver->resumed)
        return error_input(err, "--resume needs an XML --out that is a regular file");
    strbuf_open(&driver->sequel);

    bool resumed =
        resume_batch_at(&driver->batch, driver->executor, driver->resumed, options->label,
                        &driver->resumed_part, driver->sequel.stream, err);

    strbuf_close(&driver->sequel);
    if (!resumed)
        return false;
    for (size_t i = 0; !options->power_meter && i < driver->batch.profile->span_count; i++)
        if (driver->batch.experiments[i].power_sources & POWER_COMMAND &&
            batch_remainder(&driver->batch).runs > 0)
            notice_warning(
                "the batch began with --power-meter, which a result cannot name; give it "
                "again, or the rest will lack that figure");
    if (options->quiet)
        return true;
    if (driver->batch.totals.runs == 0)
        notice_info("no finished run in %s: starting from the first", driver->resumed);
    else if (batch_remainder(&driver->batch).runs == 0)
        notice_info("the batch in %s is finished: nothing is left to run", driver->resumed);
    else
        notice_info("resuming %s at run %s", driver->resumed,
                    units_count(driver->batch.totals.runs + 1).text);
    return true;
}

/* Said before hours are spent on it. */
static void warn_of_undecidable(const struct experiment *experiment)
{
    bool has_reference = experiment->baseline.path || experiment->kind == KIND_SWEEP ||
                         experiment->kind == KIND_COMPARISON;

    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];

        if (requirement->kind == REQUIRE_WORSE_BY && !has_reference)
            notice_warning("without --baseline, WorseBy (~) has nothing to compare with and is "
                           "inconclusive (status 5). That is expected when recording a baseline: "
                           "keep the result with --out FILE.xml");
        else if (requirement->kind == REQUIRE_WORSE_BY && experiment->spec.repeat == 1)
            notice_warning("%s will be inconclusive: one run has no interval; add --repeat 5",
                           requirement->text);
    }
}

/* Everything that can be refused without changing anything. */
static bool look_ahead(struct driver *driver, struct protected_paths *paths, struct error *err)
{
    const struct options *options = driver->options;
    struct batch *batch = &driver->batch;

    if (!logs_init(&driver->logs, batch->profile, err))
        return false;
    for (size_t i = 0; i < driver->logs.count; i++)
        protected_paths_add(paths, driver->logs.files[i].name, ROLE_LOG);
    protected_paths_add(paths, options->journal, ROLE_JOURNAL);
    if (batch->profile->wants_journal && !options->journal)
        notice_warning("--journal FILE is missing, so nothing records the writes, and a power cut "
                       "would show nothing. Add it, with a FILE on other storage than the target");
    if (options->journal && !journal_admit(batch->profile, options->journal, err))
        return false;
    if (!admit(driver, paths, err) || !journal_file_claim(&driver->journal, err) ||
        !outputs_claim(&driver->outputs, options, err) || !logs_check(&driver->logs, err) ||
        !live_claim(&driver->live, options->live, options->live_count, batch->profile,
                    options->resume, err))
        return false;
    strbuf_open(&driver->head);

    bool has_head = document_write_head(driver->head.stream, batch->profile, options->command_line,
                                        options->label, err);

    strbuf_close(&driver->head);
    if (!has_head || (options->resume && !resume(driver, err)))
        return false;
    if (options->baseline && !baseline_read(batch, options->baseline, batch->profile,
                                            driver->head.text, driver->head.bytes, err))
        return false;
    for (size_t i = 0; i < batch->profile->span_count; i++)
        warn_of_undecidable(&batch->experiments[i]);
    return true;
}

static void print_lines(char *text)
{
    for (char *line; (line = strsep(&text, "\n")) && text;) {
        char *shown = quote_for_terminal(line);

        fprintf(outputs_standard(), "%s\n", shown);
        free(shown);
    }
}

static const char *fate_of(const struct driver *driver, const char *path)
{
    if (path == driver->resumed || replacement_is_stream(path))
        return "";
    switch (occupant_of(path)) {
    case OCCUPANT_UNFINISHED:
        return ", after the unfinished batch in it is moved aside";
    case OCCUPANT_FOREIGN:
        return ", after what it holds is moved aside";
    default:
        return "";
    }
}

static void print_dry_run(const struct driver *driver)
{
    const struct options *options = driver->options;
    struct batch_remainder left = batch_remainder(&driver->batch);
    const char *about = left.runs_are_estimated ? "about " : "";
    struct strbuf text;

    strbuf_open(&text);

    FILE *out = text.stream;

    fprintf(out, "Runs: %s%s", about, units_count(left.least_runs).text);
    if (left.runs > left.least_runs)
        fprintf(out, " to %s", units_count(left.runs).text);
    if (driver->batch.totals.runs)
        fprintf(out, ", after the %s in %s", units_count(driver->batch.totals.runs).text,
                driver->resumed);
    if (left.maxima > 0)
        fprintf(out, ", and %s more to measure the most that the Load is a share of",
                units_count(left.maxima).text);
    if (driver->batch.time_is_open && left.time_ns == 0)
        fprintf(out, "\nTime: as long as the device takes for the passes");
    else if (left.runs > left.least_runs && !driver->batch.time_is_open)
        fprintf(out, "\nTime: %s%s to %s, plus any filling of files", about,
                units_time(left.least_time_ns).text, units_time(left.time_ns).text);
    else
        fprintf(out, "\nTime: %s%s, plus any filling of files",
                driver->batch.time_is_open ? "at least " : about,
                units_time(left.least_time_ns).text);
    fprintf(out, "\nMemory: %s\n%s", units_size(driver->memory_bytes).text, driver->targets.text);
    for (size_t i = 0; i < options->output_count; i++)
        fprintf(out, "%s: would be written as %s%s\n", options->outputs[i].path,
                options->outputs[i].stylesheet ? options->outputs[i].stylesheet
                                               : report_formats[options->outputs[i].format].name,
                fate_of(driver, options->outputs[i].path));
    for (size_t i = 0; i < driver->logs.count; i++)
        fprintf(out, "%s: would be written as a log%s\n", driver->logs.files[i].name,
                fate_of(driver, driver->logs.files[i].name));
    if (options->power_meter)
        fprintf(out,
                "Power: would be read from the command of --power-meter, which was not tried\n");
    if (options->journal)
        fprintf(out, "%s: would be written as the journal%s\n", options->journal,
                driver->journal.holds_journal ? "" : fate_of(driver, options->journal));
    for (size_t i = 0; i < options->live_count; i++)
        if (options->live[i].path)
            fprintf(out, "%s: would be %s as live %s%s\n", options->live[i].path,
                    live_continues(&driver->live, i) ? "continued" : "written",
                    live_format_names[options->live[i].format],
                    live_continues(&driver->live, i) ? "" : fate_of(driver, options->live[i].path));
    fprintf(out, "Dry run: nothing was created or changed.\n");
    strbuf_close(&text);
    notice_flush(0);
    print_lines(text.text);
    free(text.text);
}

static bool start_document(struct driver *driver, struct spool *spool, struct error *err)
{
    stop_guard_begin();
    outputs_prepare(&driver->outputs);
    driver->interim.spool = spool;

    bool started =
        journal_file_create(&driver->journal, err) &&
        (driver->resumed_part.bytes
             ? spool_append_file(spool, driver->resumed, driver->resumed_part.bytes, err)
             : spool_append(spool, driver->head.text, driver->head.bytes, err)) &&
        spool_append(spool, driver->sequel.text, driver->sequel.bytes, err) &&
        outputs_open_result_files(&driver->outputs, spool, driver->resumed_part,
                                  &driver->batch.totals, err) &&
        (!driver->options->status_ns || outputs_open_for_status(&driver->outputs, err)) &&
        live_start(&driver->live, err);

    stop_guard_end();
    notice_flush(0);
    return started;
}

static int final_status(const struct batch *batch, const struct walk_end *end, int output_status)
{
    if (output_status != STATUS_OK)
        return STATUS_FAILED;
    if (end->failure != STATUS_OK)
        return (int)end->failure;
    if (stop_signal())
        return STATUS_SIGNAL + stop_signal();
    return (int)verdict_status(batch_verdict(batch));
}

static struct driver_end run_and_report(struct driver *driver, struct spool *spool)
{
    struct batch *batch = &driver->batch;
    struct outputs *outputs = &driver->outputs;
    struct error err;

    /* A stop while files are precreated is no failure: the time spans are reported as interrupted.
     */
    if (!driver->executor->begin(driver->executor->context, &err) &&
        !(err.status == STATUS_SIGNAL && stop_requested()))
        return (struct driver_end){ .status = outputs_complain(&err) };
    if (!start_document(driver, spool, &err)) {
        outputs_complain(&err);
        journal_finish(driver->journal.journal, true, &(struct error){ 0 });
        outputs_keep_earlier(outputs);
        return (struct driver_end){ .status = (int)err.status };
    }

    const struct walk walk = {
        .batch = batch,
        .executor = driver->executor,
        .logs = &driver->logs,
        .spool = spool,
        .result_files = outputs->result_files,
        .result_file_count = outputs->count,
        .announce = announce,
        .take_outcome = take_outcome,
        .context = driver,
    };

    stop_guard_rescue_with(outputs_rescue, spool);

    struct walk_end end = walk_batch(&walk);

    if (!journal_finish(driver->journal.journal, end.failure == STATUS_OK, &err) &&
        end.failure == STATUS_OK)
        end.failure = (enum exit_status)outputs_complain(&err);
    end.stuck |= driver->journal.journal && end.failure != STATUS_OK;
    stop_guard_begin();
    if (!end.has_measured)
        outputs_keep_earlier(outputs);
    notice_gather(false);
    walk_conclude(&walk, &end);
    live_finish(&driver->live);

    int output_status =
        end.has_document
            ? outputs_write(outputs, standard_format(batch),
                            &(struct result_source){ spool, "the result", batch, false })
            : STATUS_FAILED;

    stop_guard_end();
    stop_guard_rescue_with(NULL, NULL);
    return (struct driver_end){ final_status(batch, &end, output_status), end.stuck };
}

struct driver_end driver_run(const struct options *options, const struct profile *profile,
                             const struct executor *executor)
{
    struct driver driver = { .options = options,
                             .executor = executor,
                             .journal.name = options->journal };
    struct driver_end end = { .status = STATUS_OK };
    struct spool spool = { .fd = -1 };
    struct error err;

    if (!outputs_load(&driver.outputs, options, &err)) {
        outputs_release(&driver.outputs);
        return (struct driver_end){ .status = outputs_complain(&err) };
    }

    struct protected_paths paths = outputs_protected_paths(&driver.outputs, options, profile);

    batch_init(&driver.batch, profile);
    notice_gather(true);
    if (!look_ahead(&driver, &paths, &err) || (!options->dry_run && !spool_open(&spool, &err)))
        end.status = outputs_complain(&err);
    else if (options->dry_run)
        print_dry_run(&driver);
    else
        end = run_and_report(&driver, &spool);

    notice_gather(false);
    live_finish(&driver.live);
    outputs_release(&driver.outputs);
    spool_close(&spool);
    free(driver.head.text);
    free(driver.sequel.text);
    free(driver.targets.text);
    logs_free(&driver.logs);
    journal_file_release(&driver.journal);
    batch_free(&driver.batch);
    protected_paths_free(&paths);
    return end;
}
