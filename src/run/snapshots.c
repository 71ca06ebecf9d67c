#include "run/snapshots.h"

#include <stdlib.h>

#include "base/memory.h"
#include "outcome/snapshot.h"

/* What is kept free before the window's end, for an observer that does not follow every stage. */
#define MARGIN_NS (100 * NS_PER_MS)

bool snapshots_follow_stages(const struct run_hooks *hooks)
{
    for (size_t i = 0; i < MOST_OBSERVERS; i++)
        if (hooks->observers[i].take && hooks->observers[i].follows_stages)
            return true;
    return false;
}

static enum stage stage_at(const struct engine_state *state, uint64_t now_ns)
{
    if (now_ns < state->start_ns)
        return STAGE_WARMUP;
    return now_ns < state->end_ns ? STAGE_MEASURE : STAGE_COOLDOWN;
}

/* Periods count from the start of each stage. Snapshots take at most half of this thread's time,
 * and are left out where they could delay the readings at either end of the window. */
static uint64_t due_ns(const struct snapshots *snapshots, size_t number,
                       const struct engine_state *state, uint64_t now_ns)
{
    const struct observer *observer = &snapshots->hooks->observers[number];
    uint64_t stop_ns = max_u64(state->stop_ns, state->end_ns);
    const uint64_t bounds_ns[] = { snapshots->origin_ns, state->start_ns, state->end_ns, stop_ns,
                                   TIME_NEVER };
    enum stage stage = stage_at(state, now_ns);
    /* Once the load has stopped, the wait for its last requests has periods of its own. */
    size_t part = now_ns < stop_ns ? stage : STAGE_COUNT;
    uint64_t began_ns = bounds_ns[part];

    if (!observer->take || observer->every_ns == 0 || snapshots->origin_ns == TIME_NEVER ||
        (stage != STAGE_MEASURE && !observer->follows_stages))
        return TIME_NEVER;

    uint64_t free_ns = max_u64(snapshots->served_ns[number] + 2 * snapshots->took_ns, began_ns + 1);
    uint64_t at_ns = add_capped(began_ns, round_up(free_ns - began_ns, observer->every_ns));
    uint64_t margin_ns = max_u64(2 * snapshots->took_ns, observer->follows_stages ? 0 : MARGIN_NS);

    return add_capped(max_u64(at_ns, now_ns), margin_ns) < bounds_ns[part + 1] ? at_ns : TIME_NEVER;
}

uint64_t snapshots_due_ns(const struct snapshots *snapshots, const struct engine_state *state)
{
    uint64_t now_ns = clock_now_ns(), earliest_ns = TIME_NEVER;

    for (size_t i = 0; i < MOST_OBSERVERS; i++)
        earliest_ns = min_u64(earliest_ns, due_ns(snapshots, i, state, now_ns));
    return earliest_ns;
}

/* The run's description without figures. It borrows all but its targets, their stats and threads.
 */
static struct outcome blank_of(const struct outcome *described)
{
    struct outcome blank = *described;

    blank.targets = memory_copy(described->targets, described->target_count, sizeof *blank.targets);
    return blank;
}

static struct outcome names_of(const struct outcome *described)
{
    struct outcome names = { .target_count = described->target_count };

    names.targets = memory_zeroed(names.target_count, sizeof *names.targets);
    for (size_t i = 0; i < names.target_count; i++)
        names.targets[i] = (struct outcome_target){ .name = described->targets[i].name,
                                                    .path = described->targets[i].path };
    return names;
}

static void free_figures(struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->thread_count; i++)
        outcome_thread_free(&outcome->threads[i]);
    for (size_t i = 0; i < outcome->target_count; i++) {
        io_stats_free(&outcome->targets[i].stats);
        free(outcome->targets[i].outages);
    }
    free(outcome->threads);
    free(outcome->targets);
}

static void glance_at_window(const struct snapshots *snapshots, bool in_detail,
                             struct outcome *so_far)
{
    *so_far = blank_of(snapshots->described);
    engine_glance(snapshots->engine, STAGE_MEASURE, in_detail, so_far);
    for (size_t i = 0; snapshots->usage && i < so_far->thread_count; i++)
        so_far->threads[i].usage =
            thread_usage_change(snapshots->usage[i], engine_usage(snapshots->engine, i));
}

static void drop_late(const struct io_stats *stats)
{
    for (struct op_stats *op = stats->ops; op < stats->ops + stats->count; op++) {
        for (enum timing late = TIMING_LATE_SERVICE; late < TIMING_COUNT; late++) {
            free(op->by[late].histogram);
            op->by[late] = (struct latencies){ 0 };
        }
    }
}

static void tell(const struct snapshots *snapshots, const struct observer *observer,
                 enum stage stage, bool is_last)
{
    struct snapshot snapshot = { stage, is_last, .wall_ns = clock_read_ns(CLOCK_REALTIME) };
    struct outcome *window = &snapshot.stages[STAGE_MEASURE];

    if (is_last)
        *window = *snapshots->described;
    else
        glance_at_window(snapshots, observer->in_detail, window);
    for (enum stage other = 0; observer->follows_stages && other < STAGE_COUNT; other++) {
        if (other == STAGE_MEASURE)
            continue;
        snapshot.stages[other] = names_of(snapshots->described);
        engine_glance(snapshots->engine, other, false, &snapshot.stages[other]);
    }
    if (!observer->follows_stages && !snapshots->span->measure_latency)
        outcome_drop_histograms(window);
    for (size_t i = 0; observer->completed_only && !is_last && i < window->target_count; i++)
        drop_late(&window->targets[i].stats);
    observer->take(observer->context, snapshots->span, &snapshot);
    for (enum stage each = 0; each < STAGE_COUNT; each++)
        if (each != STAGE_MEASURE || !is_last)
            free_figures(&snapshot.stages[each]);
}

/* The machine's counters are read at either end of the window, and must not be late. */
static bool may_ask(const struct snapshots *snapshots, const struct engine_state *state,
                    uint64_t now_ns)
{
    uint64_t bound_ns =
        now_ns < add_capped(state->start_ns, MARGIN_NS) ? state->start_ns : state->end_ns;

    return now_ns + max_u64(2 * snapshots->asked_took_ns, MARGIN_NS) < bound_ns ||
           now_ns >= add_capped(bound_ns, MARGIN_NS);
}

static void serve_askers(struct snapshots *snapshots, const struct engine_state *state)
{
    for (size_t i = 0; i < MOST_OBSERVERS; i++) {
        const struct observer *observer = &snapshots->hooks->observers[i];
        uint64_t now_ns = clock_now_ns();

        if (!observer->asks || !may_ask(snapshots, state, now_ns))
            continue;

        uint64_t began_cpu_ns = clock_cpu_ns();

        if (observer->asks(observer->context))
            tell(snapshots, observer, stage_at(state, now_ns), false);
        snapshots->asked_took_ns = max_u64(snapshots->asked_took_ns, clock_cpu_ns() - began_cpu_ns);
    }
}

void snapshots_serve_ended(const struct observer observers[MOST_OBSERVERS],
                           const struct span_spec *span, const struct outcome *outcome)
{
    for (const struct observer *each = observers; each < observers + MOST_OBSERVERS; each++)
        if (each->asks && each->asks(each->context))
            each->take(each->context, span,
                       &(struct snapshot){ STAGE_COOLDOWN, true, clock_read_ns(CLOCK_REALTIME),
                                           .stages[STAGE_MEASURE] = *outcome });
}

void snapshots_serve(struct snapshots *snapshots, const struct engine_state *state)
{
    uint64_t now_ns = clock_now_ns();
    bool by_period = false;

    for (size_t i = 0; i < MOST_OBSERVERS; i++) {
        const struct observer *observer = &snapshots->hooks->observers[i];

        if (due_ns(snapshots, i, state, now_ns) > now_ns)
            continue;
        tell(snapshots, observer, stage_at(state, now_ns), false);
        snapshots->served_ns[i] = now_ns;
        by_period = true;
    }
    if (by_period)
        snapshots->took_ns = clock_now_ns() - now_ns;
    serve_askers(snapshots, state);
}

static void tell_followers(const struct snapshots *snapshots, enum stage stage, bool is_last)
{
    for (size_t i = 0; i < MOST_OBSERVERS; i++)
        if (snapshots->hooks->observers[i].take && snapshots->hooks->observers[i].follows_stages)
            tell(snapshots, &snapshots->hooks->observers[i], stage, is_last);
}

void snapshots_end_stage(const struct snapshots *snapshots, enum stage stage)
{
    tell_followers(snapshots, stage, false);
}

void snapshots_end_load(const struct snapshots *snapshots)
{
    tell_followers(snapshots, STAGE_COOLDOWN, true);
}
