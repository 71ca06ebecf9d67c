#include "batch/walk.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "host/topology.h"
#include "run/stop.h"
#include "store/system.h"
#include "target/watchdog.h"
#include "xml/writer.h"

char *walk_profile_hash(const struct profile *profile)
{
    return text_format("%016" PRIx64, profile->hash);
}

bool walk_write_head(FILE *out, const struct profile *profile, const char *command_line,
                     struct error *err)
{
    struct topology topology;
    struct strbuf system;

    if (!topology_read(&topology, err))
        return false;

    char *hash = walk_profile_hash(profile);

    strbuf_open(&system);
    system_write(&(struct xml_writer){ .out = system.stream },
                 &(struct system_facts){ .topology = &topology,
                                         .start_time = time(NULL),
                                         .command_line = command_line,
                                         .profile_hash = hash });
    strbuf_close(&system);
    document_write_head(out, system.text, profile->text);
    free(system.text);
    free(hash);
    topology_free(&topology);
    return true;
}

static bool fail(struct walk_end *end, const struct error *err)
{
    notice_error("%s", err->text);
    if (end->failure == STATUS_OK)
        end->failure = err->status == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILED;
    return false;
}

/* A verification error counts as a measurement, even if no request completed before it. */
static bool has_measured(const struct span_spec *span, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++)
        if (outcome_requests(&outcome->targets[i]) > 0 ||
            (span->targets[i].data.verify && io_stats_errors(&outcome->targets[i].stats) > 0))
            return true;
    return outcome->end == END_COMPLETE;
}

/* Closes a stream from spool_stream. */
static void close_spool_stream(FILE *stream, struct walk_end *end)
{
    bool failed = ferror(stream);
    struct error err;

    if (fclose(stream) == 0 && !failed)
        return;
    error_note_system(&err, errno, "cannot hold the result");
    end->has_document = fail(end, &err);
}

static bool save_run(const struct walk *walk, const struct span_spec *span,
                     const struct outcome *outcome, const struct run_summary *summary,
                     struct walk_end *end)
{
    FILE *stream = spool_stream(walk->spool);
    bool saved = true;
    struct error err;

    document_write_run(stream, walk->batch->profile, span, outcome, summary);
    close_spool_stream(stream, end);
    if (!end->has_document)
        return false;
    end->has_measured |= has_measured(span, outcome);
    batch_add_run(walk->batch, summary);
    if (summary->end != END_COMPLETE)
        return false;
    for (size_t i = 0; i < walk->result_file_count; i++)
        if (walk->result_files[i].destination &&
            !result_file_save(&walk->result_files[i], walk->spool, &walk->batch->totals, &err))
            saved = fail(end, &err);
    return saved;
}

/* Returns whether the batch goes on. */
static bool make_run(const struct walk *walk, const struct scheduled_run *run, struct walk_end *end)
{
    struct outcome outcome = { 0 };
    struct run_summary summary = { 0 };
    struct span_point point;
    struct error err;

    if (!executor_point(walk->batch->profile, run, &point, &err))
        return fail(end, &err);
    if (walk->announce)
        walk->announce(walk->context, walk->batch, run);
    walk->executor->run(walk->executor->context, run, &outcome, &summary);
    notice_flush(0);
    end->stuck = executor_may_be_stuck(&outcome);
    if (outcome.end == END_HUNG || watchdog_gave_up())
        outlet_hurry();
    if (outcome_has_error(&outcome))
        fail(end, &outcome.error);

    summary.label = run->label;
    summary_describe_storage(&summary, &outcome);
    for (size_t i = 0; i < point.setting_count; i++)
        summary_add_setting(&summary, point.settings[i].key, point.settings[i].value);

    stop_guard_begin();

    bool goes_on = save_run(walk, &point.span, &outcome, &summary, end);

    stop_guard_end();
    summary_free(&summary);
    outcome_free(&outcome);
    span_point_free(&point);
    return goes_on;
}

struct walk_end walk_batch(const struct walk *walk)
{
    struct walk_end end = { .has_document = true, .has_measured = walk->batch->totals.runs > 0 };
    struct scheduled_run run;
    bool goes_on = true;

    while (goes_on && !stop_requested() && batch_next(walk->batch, &run))
        goes_on = make_run(walk, &run, &end);
    notice_status_line(NULL);
    return end;
}

void walk_conclude(const struct walk *walk, struct walk_end *end)
{
    struct batch *batch = walk->batch;

    if (!end->has_document)
        return;

    FILE *tail = spool_stream(walk->spool);

    batch_write_skipped(batch, tail);
    document_write_totals(tail, &batch->totals);
    batch_write_experiments(batch, tail);
    document_write_warnings(tail);
    if (batch_remainder(batch).runs > 0)
        fputs(UNFINISHED_MARK, tail);
    document_write_end(tail);
    close_spool_stream(tail, end);
}
