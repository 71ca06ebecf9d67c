#include "cli/interim.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "batch/provisional.h"
#include "cli/inquiry.h"
#include "cli/progress.h"

/* An answer or a refresh is followed by a rest this many times as long as it took. */
enum { REST_FACTOR = 10 };

static uint64_t end_of_rest_ns(uint64_t began_cpu_ns)
{
    return clock_now_ns() + REST_FACTOR * (clock_cpu_ns() - began_cpu_ns);
}

/* fio's reports of the result as it stands, with the run that is under way as its last. */
static void write_status(struct interim *interim, const struct span_spec *span,
                         const struct outcome *so_far, bool as_message)
{
    struct run_summary summary = { 0 };
    struct scheduled_run run;
    struct strbuf result;

    batch_next(interim->batch, &run);
    summary_glance(&summary, so_far);
    summary.label = run.label;
    strbuf_open(&result);

    bool is_whole = spool_print(interim->spool, 0, interim->spool->bytes, result.stream);

    document_write_run(result.stream, interim->batch->profile, span, so_far, &summary);
    document_write_under_way(result.stream,
                             "the run is still going on, so these figures are not final");
    strbuf_close(&result);
    if (is_whole)
        outputs_write_status(interim->outputs, result.text, result.bytes, as_message);
    free(result.text);
    summary_free(&summary);
}

static void take_status(void *context, const struct span_spec *span,
                        const struct snapshot *snapshot)
{
    write_status(context, span, &snapshot->stages[STAGE_MEASURE], false);
}

static bool owes_figures(void *context)
{
    return ((const struct interim *)context)->owes_figures;
}

static void tell_figures(void *context, const struct span_spec *span,
                         const struct snapshot *snapshot)
{
    const struct outcome *so_far = &snapshot->stages[STAGE_MEASURE];
    struct interim *interim = context;
    uint64_t began_cpu_ns = clock_cpu_ns();

    if (so_far->window_ns == 0)
        notice_answer("no figures so far: the measuring has not begun");
    else if (interim->options->fio)
        write_status(interim, span, so_far, true);
    else
        inquiry_print_figures(so_far);
    if (snapshot->silent_ranks > 0)
        notice_answer("these figures lack the latest work of %" PRIu32 " %s that did not answer",
                      snapshot->silent_ranks, snapshot->silent_ranks == 1 ? "rank" : "ranks");
    interim->owes_figures = false;
    interim->rests_until_ns = end_of_rest_ns(began_cpu_ns);
}

/* A signal that is not taken stays pending, so none is lost by being put off. */
static void answer(struct interim *interim, const struct run_progress *now)
{
    if (interim->owes_figures || clock_now_ns() < interim->rests_until_ns ||
        outlet_backlog(outlet_of(STDERR_FILENO)) > 0 || !inquiry_take())
        return;

    struct progress progress = { 0 };
    struct scheduled_run run;

    if (batch_next(interim->batch, &run))
        progress_announce(&progress, interim->batch, &run);

    char *line = progress_describe(&progress, now);

    notice_answer("%s", line);
    free(line);
    interim->owes_figures = now->phase != PHASE_PREPARE && now->phase != PHASE_WAIT;
}

static bool has_result_files(const struct interim *interim)
{
    for (size_t i = 0; i < interim->outputs->count; i++)
        if (interim->outputs->result_files[i].destination)
            return true;
    return false;
}

static bool save_is_due(void *context)
{
    return clock_now_ns() >= ((const struct interim *)context)->save_due_ns;
}

static void save(void *context, const struct span_spec *span, const struct snapshot *snapshot)
{
    struct interim *interim = context;
    struct result_file *files = interim->outputs->result_files;
    uint64_t began_ns = clock_now_ns(), period_ns = interim->options->save_ns;
    uint64_t began_cpu_ns = clock_cpu_ns();
    char *tail = provisional_tail(interim->batch, snapshot);

    (void)span;
    for (size_t i = 0; i < interim->outputs->count; i++)
        if (files[i].destination)
            result_file_refresh(&files[i], interim->spool, tail,
                                summary_seconds(snapshot->stages[STAGE_MEASURE].window_ns));
    free(tail);
    /* From when it was due, so that the time it takes to ask many hosts does not add up. */
    interim->save_due_ns =
        max_u64(add_capped(interim->save_due_ns,
                           round_down(began_ns - interim->save_due_ns, period_ns) + period_ns),
                end_of_rest_ns(began_cpu_ns));
}

void interim_observe(struct interim *interim, struct observer observers[MOST_OBSERVERS])
{
    bool as_fio = interim->options->fio != NULL;

    observers[OBSERVER_STATUS] =
        (struct observer){ interim, take_status, interim->options->status_ns, .in_detail = true,
                           .completed_only = true };
    observers[OBSERVER_SIGNAL] = (struct observer){ interim, tell_figures, .asks = owes_figures,
                                                    .in_detail = as_fio, .completed_only = as_fio };
    observers[OBSERVER_SAVE] =
        (struct observer){ interim, save, .asks = save_is_due, .in_detail = true };
}

void interim_begin_run(struct interim *interim)
{
    uint64_t period_ns = interim->options->save_ns;

    interim->save_due_ns = period_ns > 0 && has_result_files(interim)
                               ? add_capped(clock_now_ns(), period_ns)
                               : TIME_NEVER;
    interim->owes_figures = false;
    /* A very short run reports no progress. */
    answer(interim, &(struct run_progress){ PHASE_PREPARE, .left_ns = TIME_NEVER });
}

void interim_attend(struct interim *interim, const struct run_progress *now)
{
    answer(interim, now);
    for (size_t i = 0; i < interim->outputs->count; i++)
        result_file_look(&interim->outputs->result_files[i]);
}
