#include "cluster/collector.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "cluster/calls.h"
#include "cluster/link.h"
#include "cluster/member.h"
#include "outcome/merge.h"

/* How long figures are held back for a rank that is late. */
#define PATIENCE_NS (3 * NS_PER_S)

/* A snapshot stays packed until it is merged, since its histograms would take far more memory. */
struct report {
    char *text;
    uint64_t place; /* from member_place_of; of an answer, the number of the question */
    bool is_last;
    uint64_t came_ns, wall_ns;
};

struct source {
    struct report *waiting; /* intervals that are not merged yet, the oldest first */
    size_t waiting_count;
    struct report interval; /* the latest that was */
    struct report answer;
    bool is_silent; /* no interval waits for it */
};

struct collector {
    struct observer observers[MOST_OBSERVERS];
    const char *const *hosts;
    struct source *sources; /* by rank */
    uint32_t rank_count;
    uint64_t run;
    const struct span_spec *span;

    uint64_t place; /* of the last interval that was handed on */
    uint64_t rests_until_ns;

    bool is_asking[MOST_OBSERVERS];
    uint64_t asked_ns; /* 0 unless a question is out */
};

/* Merging */

static void add_rank(const struct collector *collector, struct snapshot *fleet, uint32_t rank,
                     const char *text)
{
    struct snapshot own = { 0 };

    member_unpack_snapshot(text, collector->span, rank, &own);
    /* A rank that is ahead, or has ended, does not take the fleet into a later stage. */
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        if (stage > fleet->stage && stage != STAGE_MEASURE)
            outcome_free(&own.stages[stage]);
        else if (rank == 0)
            fleet->stages[stage] = own.stages[stage];
        else
            outcome_merge(&fleet->stages[stage], &own.stages[stage]);
}

static void free_snapshot(struct snapshot *snapshot)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        outcome_free(&snapshot->stages[stage]);
}

/* Intervals. Each rank takes its own at the same places of its run, and those of one place are
 * merged once all have come. */

static const struct report *newest_of(const struct source *source)
{
    return source->waiting_count ? &source->waiting[source->waiting_count - 1] : &source->interval;
}

static void advance(struct source *source, uint64_t place)
{
    size_t passed = 0;

    for (; passed < source->waiting_count && source->waiting[passed].place <= place; passed++) {
        free(source->interval.text);
        source->interval = source->waiting[passed];
    }
    source->waiting_count -= passed;
    if (passed > 0)
        memmove(source->waiting, source->waiting + passed,
                source->waiting_count * sizeof *source->waiting);
}

static void hand_on_interval(struct collector *collector, uint64_t place, uint64_t wall_ns)
{
    const struct observer *live = &collector->observers[OBSERVER_LIVE];
    bool is_last = place == UINT64_MAX;
    struct snapshot fleet = { is_last ? STAGE_COOLDOWN : member_stage_at(place), is_last,
                              .wall_ns = wall_ns };
    uint64_t began_cpu_ns = clock_cpu_ns();

    for (uint32_t rank = 0; rank < collector->rank_count; rank++) {
        struct source *source = &collector->sources[rank];

        advance(source, place);
        fleet.silent_ranks += source->is_silent && !source->interval.is_last;
        if (source->interval.text)
            add_rank(collector, &fleet, rank, source->interval.text);
    }
    /* A cool-down gets rows only once it has been seen under way, and may be shorter than one. */
    if (is_last && collector->span->cooldown_ns > 0 &&
        fleet.stages[STAGE_COOLDOWN].window_ns >= collector->span->cooldown_ns) {
        fleet.is_last = false;
        live->take(live->context, collector->span, &fleet);
        fleet.is_last = true;
    }
    live->take(live->context, collector->span, &fleet);
    free_snapshot(&fleet);
    collector->place = place;
    /* The intervals of a fleet that is too large for them grow longer instead. */
    collector->rests_until_ns = clock_now_ns() + (clock_cpu_ns() - began_cpu_ns);
}

/* The next place, as the ranks that still run have it. */
struct round {
    const struct report *next;   /* the furthest of each rank's first: one may have skipped some */
    const struct report *common; /* the furthest that all have reached */
    uint64_t since_ns;
    uint32_t ended; /* the ranks whose last snapshot has come */
};

static struct round find_round(struct collector *collector)
{
    struct round round = { .since_ns = TIME_NEVER };

    for (uint32_t rank = 0; rank < collector->rank_count; rank++) {
        struct source *source = &collector->sources[rank];

        /* What comes late is part of the next interval. */
        advance(source, collector->place);
        source->is_silent &= source->waiting_count == 0;

        const struct report *first = source->waiting, *newest = newest_of(source);

        round.ended += newest->is_last;
        if (!newest->is_last && !source->is_silent &&
            (!round.common || newest->place < round.common->place))
            round.common = newest;
        if (source->waiting_count == 0 || first->is_last)
            continue;
        if (!round.next || first->place > round.next->place)
            round.next = first;
        round.since_ns = min_u64(round.since_ns, first->came_ns);
    }
    return round;
}

static void stop_waiting_for(struct collector *collector, uint64_t place)
{
    uint32_t first = 0, count = 0;

    for (uint32_t rank = 0; rank < collector->rank_count; rank++) {
        struct source *source = &collector->sources[rank];

        if (source->is_silent || newest_of(source)->is_last || newest_of(source)->place >= place)
            continue;
        advance(source, place);
        source->is_silent = true;
        first = count++ ? first : rank;
    }

    char *others = count > 1 ? text_format(", like %" PRIu32 " more,", count - 1) : text_copy("");

    notice_info("rank %" PRIu32 " on %s%s sends no figures, so the live output lacks its work "
                "until it does",
                first, collector->hosts[first], others);
    free(others);
}

/* `at_end`: no more will come. Returns whether there may be another. */
static bool hand_on_next(struct collector *collector, bool at_end)
{
    struct round round = find_round(collector);
    const struct report *next = round.next;
    bool is_overdue = next && clock_now_ns() - round.since_ns > PATIENCE_NS;

    if (!next) {
        if (collector->place < UINT64_MAX && (at_end || round.ended == collector->rank_count))
            hand_on_interval(collector, UINT64_MAX, clock_read_ns(CLOCK_REALTIME));
        return false;
    }
    if (round.common && round.common->place < next->place) {
        if (!is_overdue && !at_end)
            return false;
        stop_waiting_for(collector, next->place);
    } else if (is_overdue && round.common) {
        next = round.common;
    }
    hand_on_interval(collector, next->place, next->wall_ns);
    return true;
}

static void add_interval(struct collector *collector, uint32_t rank, struct report report)
{
    struct source *source = &collector->sources[rank];

    source->waiting =
        memory_resize(source->waiting, source->waiting_count + 1, sizeof *source->waiting);
    source->waiting[source->waiting_count++] = report;
}

static struct report report_of(char *text, uint64_t place, bool is_last)
{
    return (struct report){ text, place, is_last, clock_now_ns(), clock_read_ns(CLOCK_REALTIME) };
}

static void take_own_interval(void *context, const struct span_spec *span,
                              const struct snapshot *snapshot)
{
    struct collector *collector = context;
    uint64_t place = member_place_of(snapshot, collector->observers[OBSERVER_LIVE].every_ns);

    (void)span;
    add_interval(collector, 0, report_of(member_pack_snapshot(snapshot), place, snapshot->is_last));
}

/* Questions, for the observers that ask */

static void tell_askers(struct collector *collector, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < MOST_OBSERVERS; i++) {
        const struct observer *observer = &collector->observers[i];

        if (observer->take && collector->is_asking[i])
            observer->take(observer->context, collector->span, snapshot);
        collector->is_asking[i] = false;
    }
    collector->asked_ns = 0;
}

static void set_answer(struct collector *collector, uint32_t rank, struct report report)
{
    free(collector->sources[rank].answer.text);
    collector->sources[rank].answer = report;
}

static void ask_all(void *context, const struct span_spec *span, const struct snapshot *own)
{
    struct collector *collector = context;

    (void)span;
    /* The ranks begin to measure together. */
    if (own->stages[STAGE_MEASURE].window_ns == 0) {
        tell_askers(collector, own);
        return;
    }
    link_ask_all();
    collector->asked_ns = clock_now_ns();
    set_answer(collector, 0, report_of(member_pack_snapshot(own), link_times_asked(), false));
}

static void hand_on_answers(struct collector *collector)
{
    struct snapshot fleet = { STAGE_MEASURE, .wall_ns = collector->sources[0].answer.wall_ns };

    for (uint32_t rank = 0; rank < collector->rank_count; rank++)
        fleet.silent_ranks += collector->sources[rank].answer.place < link_times_asked();
    if (fleet.silent_ranks > 0 && clock_now_ns() - collector->asked_ns < PATIENCE_NS)
        return;
    for (uint32_t rank = 0; rank < collector->rank_count; rank++)
        if (collector->sources[rank].answer.text)
            add_rank(collector, &fleet, rank, collector->sources[rank].answer.text);
    tell_askers(collector, &fleet);
    free_snapshot(&fleet);
}

/* The run */

static void take_posts(struct collector *collector)
{
    struct message post;

    for (uint32_t rank; link_take_post(&rank, &post);) {
        if (post.words[0] != collector->run)
            continue;

        struct report report = report_of(text_copy(post.text), post.words[1], post.words[2]);

        if (post.kind == CALL_INTERVAL)
            add_interval(collector, rank, report);
        else
            set_answer(collector, rank, report);
    }
}

static void attend(struct collector *collector)
{
    take_posts(collector);
    if (collector->observers[OBSERVER_LIVE].take && clock_now_ns() >= collector->rests_until_ns)
        while (hand_on_next(collector, false) &&
               collector->rests_until_ns < clock_now_ns() + 10 * NS_PER_MS)
            continue;
    if (collector->asked_ns)
        hand_on_answers(collector);
}

/* As an observer's `asks`, which is called only where it cannot delay the machine's counters. */
static bool attend_and_ask(void *context)
{
    struct collector *collector = context;
    bool asks = false;

    attend(collector);
    for (size_t i = 0; i < MOST_OBSERVERS && !collector->asked_ns; i++) {
        const struct observer *observer = &collector->observers[i];

        collector->is_asking[i] = observer->asks && observer->asks(observer->context);
        asks |= collector->is_asking[i];
    }
    return asks;
}

void collector_attend(struct collector *collector, const struct outcome *own)
{
    if (!own)
        attend(collector);
    else if (attend_and_ask(collector))
        ask_all(collector, NULL, &(struct snapshot){ .stages[STAGE_MEASURE] = *own });
}

void collector_begin_run(struct collector *collector, const struct span_spec *span)
{
    collector->run++;
    collector->span = span;
    collector->place = collector->asked_ns = collector->rests_until_ns = 0;
}

void collector_end_run(struct collector *collector)
{
    link_settle_posts();
    take_posts(collector);
    while (collector->observers[OBSERVER_LIVE].take && hand_on_next(collector, true))
        continue;
    for (uint32_t rank = 0; rank < collector->rank_count; rank++) {
        struct source *source = &collector->sources[rank];

        advance(source, UINT64_MAX);
        free(source->waiting);
        free(source->interval.text);
        free(source->answer.text);
        *source = (struct source){ 0 };
    }
}

struct collector *collector_new(struct observer observers[MOST_OBSERVERS], const char *const *hosts)
{
    struct collector *collector = memory_zeroed(1, sizeof *collector);
    struct observer *live = &collector->observers[OBSERVER_LIVE];

    collector->hosts = hosts;
    collector->rank_count = link_rank_count();
    collector->sources = memory_zeroed(collector->rank_count, sizeof *collector->sources);
    memcpy(collector->observers, observers, sizeof collector->observers);
    memset(observers, 0, sizeof collector->observers);
    if (live->take)
        observers[OBSERVER_LIVE] = (struct observer){ collector, take_own_interval, live->every_ns,
                                                      .follows_stages = true };
    observers[OBSERVER_SAVE] =
        (struct observer){ collector, ask_all, .asks = attend_and_ask, .in_detail = true };
    return collector;
}

void collector_free(struct collector *collector)
{
    if (collector)
        free(collector->sources);
    free(collector);
}
