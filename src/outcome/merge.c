#include "outcome/merge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "outcome/members.h"

/* A depth is a mean over a window, so it shrinks when the window it is taken over grows. */
void outcome_stretch_window(struct outcome *outcome, uint64_t window_ns)
{
    for (size_t i = 0; window_ns > 0 && i < outcome->target_count; i++) {
        double share = (double)outcome->window_ns / (double)window_ns;

        outcome->targets[i].depth *= share;
        outcome->targets[i].depth_asked *= share;
    }
    outcome->window_ns = window_ns;
}

struct outcome_target outcome_join_sharers(const struct outcome *outcome, size_t first)
{
    struct outcome_target all = outcome->targets[first];

    all.stats = (struct io_stats){ 0 };
    io_stats_merge(&all.stats, &outcome->targets[first].stats);
    /* A stored result may hold any index. */
    for (size_t last = first, i = all.next_sharer; i > last && i < outcome->target_count;
         last = i, i = outcome->targets[i].next_sharer) {
        members_merge(target_members, &all, &outcome->targets[i]);
        io_stats_merge(&all.stats, &outcome->targets[i].stats);
    }
    return all;
}

/* Hosts' clocks may differ, so each outage keeps its place in its own window. */
static void merge_outages(struct outcome_target *into, struct outcome_target *from,
                          uint64_t shift_ns)
{
    if (!from->outages)
        return;
    for (uint32_t i = 0; i < from->outages->count; i++)
        from->outages->items[i].start_ns += shift_ns;
    if (!into->outages)
        into->outages = memory_zeroed(1, sizeof *into->outages);
    outages_merge(into->outages, from->outages);
    if (!into->first_error && from->first_error)
        into->first_error = text_copy(from->first_error);
}

/* An outcome has all of the span's targets, or none if its set-up failed. */
static void merge_targets(struct outcome *into, struct outcome *from)
{
    if (into->target_count == 0) {
        free(into->targets);
        into->targets = from->targets;
        into->target_count = from->target_count;
        from->targets = NULL;
        from->target_count = 0;
    }
    for (size_t i = 0; i < from->target_count; i++) {
        members_merge(target_members, &into->targets[i], &from->targets[i]);
        io_stats_merge(&into->targets[i].stats, &from->targets[i].stats);
        merge_outages(&into->targets[i], &from->targets[i],
                      into->start_wall_ns - from->start_wall_ns);
        if (!into->targets[i].starved_set && from->targets[i].starved_set)
            into->targets[i].starved_set = text_copy(from->targets[i].starved_set);
    }
}

static void take_threads(struct outcome *into, struct outcome *from)
{
    if (from->thread_count == 0)
        return;
    into->threads = memory_resize(into->threads, into->thread_count + from->thread_count,
                                  sizeof *into->threads);
    memcpy(into->threads + into->thread_count, from->threads,
           from->thread_count * sizeof *from->threads);
    into->thread_count += from->thread_count;
    from->thread_count = 0;
}

static void merge_backends(struct outcome *into, struct outcome *from)
{
    char *rest = from->backend;

    if (!from->backend[0])
        return;
    into->registered_buffers =
        from->registered_buffers && (into->registered_buffers || !into->backend[0]);
    for (const char *name; (name = strsep(&rest, "+"));) {
        size_t used = strlen(into->backend);

        if (!strstr(into->backend, name))
            snprintf(into->backend + used, sizeof into->backend - used, "%s%s", used ? "+" : "",
                     name);
    }
}

/* The sum of some hosts would pass for that of all. */
static void merge_power(struct outcome_power *into, const struct outcome_power *from)
{
    if (into->watts > 0 && (from->watts > 0 || from->is_elsewhere))
        *into = (struct outcome_power){ .watts = into->watts + from->watts,
                                        .sources = into->sources | from->sources,
                                        .window_ns =
                                            least_above_zero(into->window_ns, from->window_ns) };
    else
        *into = (struct outcome_power){ 0 };
}

void outcome_merge(struct outcome *into, struct outcome *from)
{
    uint64_t window_ns = max_u64(into->window_ns, from->window_ns);

    if (from->end > into->end) {
        into->end = from->end;
        into->error = from->error;
    }
    if (into->window_ns == 0)
        into->start_wall_ns = from->start_wall_ns;
    outcome_stretch_window(into, window_ns);
    outcome_stretch_window(from, window_ns);
    members_merge(run_members, into, from);
    merge_backends(into, from);
    merge_power(&into->power, &from->power);
    merge_targets(into, from);
    take_threads(into, from);
    outcome_free(from);
}

static void add_row(struct outcome_row *into, const struct outcome_row *from)
{
    io_stats_merge(&into->stats, &from->stats);
    if (from->path && !into->path) {
        into->path = text_copy(from->path);
        into->size_bytes = from->size_bytes;
    }
}

void outcome_fold_threads(struct outcome *outcome)
{
    if (outcome->thread_count < 2)
        return;

    struct outcome_thread sum = {
        .rank = outcome->threads[0].rank,
        .folded = (uint32_t)outcome->thread_count - 1,
        .cpu = -1,
        .rows = memory_zeroed(outcome->target_count, sizeof *sum.rows),
        .row_count = outcome->target_count,
    };
    for (size_t i = 0; i < sum.row_count; i++)
        sum.rows[i].target = i;
    for (size_t i = 0; i < outcome->thread_count; i++) {
        struct outcome_thread *thread = &outcome->threads[i];

        sum.busy_share += thread->busy_share / (double)outcome->thread_count;
        members_merge(thread_members, &sum, thread);
        for (size_t row = 0; row < thread->row_count; row++)
            add_row(&sum.rows[thread->rows[row].target], &thread->rows[row]);
        outcome_thread_free(thread);
    }
    outcome->threads[0] = sum;
    outcome->thread_count = 1;
}
