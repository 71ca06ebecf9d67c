#include "batch/walk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "base/notice.h"
#include "host/topology.h"
#include "results/system.h"
#include "run/stop.h"
#include "xml/writer.h"

char *walk_profile_hash(const struct profile *profile)
{
    return text_format("%016" PRIx64, profile->hash);
}

bool walk_write_head(FILE *out, const struct profile *profile, const char *command_line,
                     struct error *err)
{
    struct topology topology;
    struct piece system;

    if (!topology_load(&topology, err))
        return false;

    char *hash = walk_profile_hash(profile);

    piece_open(&system);
    system_write(&(struct xml_writer){ .out = system.stream },
                 &(struct system_facts){ .topology = &topology,
                                         .start_time = time(NULL),
                                         .command_line = command_line,
                                         .profile_hash = hash });
    piece_close(&system);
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

static bool save_run(const struct walk *walk, const struct span_spec *span,
                     const struct outcome *outcome, const struct run_record *record,
                     struct walk_end *end)
{
    struct piece piece;
    struct error err;

    piece_open(&piece);
    document_write_run(piece.stream, walk->batch->profile, span, outcome, record);
    if (!spool_append_piece(walk->spool, &piece, &err)) {
        end->has_document = false;
        return fail(end, &err);
    }
    batch_record(walk->batch, record);
    if (record->end != END_COMPLETE)
        return false;
    return journal_save(walk->journal, walk->spool, &walk->batch->totals, &err) || fail(end, &err);
}

/* Returns whether the batch goes on. */
static bool make_run(const struct walk *walk, const struct scheduled_run *run, struct walk_end *end)
{
    struct outcome outcome = { 0 };
    struct run_record record = { 0 };
    struct span_point point;
    struct error err;

    if (!site_point(walk->batch->profile, run, &point, &err))
        return fail(end, &err);
    if (walk->announce)
        walk->announce(walk->context, walk->batch, run);
    walk->site->run(walk->site->context, run, &outcome, &record);
    end->stuck = site_may_be_stuck(&outcome);
    if (outcome_has_error(&outcome))
        fail(end, &outcome.error);

    record.label = run->label;
    record_describe_storage(&record, &outcome);
    for (size_t i = 0; i < point.setting_count; i++)
        record_add_setting(&record, point.settings[i].key, point.settings[i].value);

    bool goes_on = save_run(walk, &point.span, &outcome, &record, end);

    record_free(&record);
    outcome_free(&outcome);
    span_point_free(&point);
    return goes_on;
}

static bool write_tail(struct batch *batch, struct spool *spool, struct error *err)
{
    struct piece tail;

    piece_open(&tail);
    batch_write_skipped(batch, tail.stream);
    document_write_totals(tail.stream, &batch->totals);
    batch_write_experiments(batch, tail.stream);
    if (batch_remainder(batch).runs > 0)
        fputs(JOURNAL_MARK, tail.stream);
    document_write_end(tail.stream);
    return spool_append_piece(spool, &tail, err);
}

struct walk_end walk_batch(const struct walk *walk)
{
    struct walk_end end = { .has_document = true };
    struct scheduled_run run;
    struct error err;
    bool goes_on = true;

    while (goes_on && !stop_requested() && batch_next(walk->batch, &run))
        goes_on = make_run(walk, &run, &end);
    notice_status_line(NULL);
    if (end.has_document && !write_tail(walk->batch, walk->spool, &err))
        end.has_document = fail(&end, &err);
    return end;
}
