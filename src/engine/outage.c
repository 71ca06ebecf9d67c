#include "engine/outage.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/window.h"

/* So that a dead target is not asked in a tight loop, nor by many threads in a flood. */
#define LEAST_RETRY_NS (10 * NS_PER_MS)
#define MOST_RETRY_NS (100 * NS_PER_MS)
#define RETRY_NS_PER_LANE (100 * NS_PER_US)

enum { LIST_WORDS = sizeof(struct outages) / sizeof(uint64_t), READING_TRIES = 100 };

/* One sort of work on one target. */
struct sort_state {
    _Atomic uint64_t failed_ns; /* when the first error of its outage came; 0 while it has none */
    _Atomic uint64_t since_ns;  /* the target's last answer before that */
    _Atomic uint64_t own_since_ns; /* this sort's last success before it */
    _Atomic uint64_t back_ns; /* the first success of another sort since its last error, or 0 */
    _Atomic bool fails_alone; /* it has failed again after such a success */
};

struct lane_outages {
    struct lane_outages *next; /* of the same target */
    struct outage_watch *watch;
    const struct worker *worker;
    const struct lane *lane;
    _Atomic uint64_t last_failure_ns;
    _Atomic uint64_t cancelled_ns; /* the earliest submission of a request that was; or 0 */
    struct outages ended;          /* those that this lane saw end */
    /* A copy of those for the main thread, which is whole while `edits` is even and unchanged. */
    _Atomic uint64_t edits;
    _Atomic uint64_t shown[LIST_WORDS];
    _Atomic uint64_t succeeded_ns[]; /* by sort */
};

struct outage_watch {
    const struct target_plan *target;
    struct lane_outages *_Atomic lanes;
    _Atomic uint32_t lane_count;
    _Atomic bool has_failed;
    struct error first_error; /* written by whoever set that */
    struct sort_state sorts[];
};

struct outage_watch *outage_watch_new(const struct target_plan *target)
{
    if (!target->workload)
        return NULL;

    struct outage_watch *watch =
        memory_zeroed(1, sizeof *watch + target->workload->op_count * sizeof *watch->sorts);

    watch->target = target;
    return watch;
}

void outage_watch_free(struct outage_watch *watch)
{
    for (struct lane_outages *own = watch ? watch->lanes : NULL, *next; own; own = next) {
        next = own->next;
        free(own);
    }
    free(watch);
}

void outage_join(struct worker *worker)
{
    for (uint32_t i = 0; i < worker->plan->lane_count; i++) {
        struct lane *lane = &worker->lanes[i];
        struct outage_watch *watch =
            worker->control->targets[worker->plan->lanes[i].target].outages;
        struct lane_outages *own = memory_zeroed(1, sizeof *own + lane->target->workload->op_count *
                                                                      sizeof *own->succeeded_ns);

        lane->outages = own;
        own->watch = watch;
        own->worker = worker;
        own->lane = lane;
        own->next = atomic_load(&watch->lanes);
        while (!atomic_compare_exchange_weak(&watch->lanes, &own->next, own))
            continue;
        atomic_fetch_add(&watch->lane_count, 1);
    }
}

static void show_ended(struct lane_outages *own)
{
    uint64_t words[LIST_WORDS];

    memcpy(words, &own->ended, sizeof words);
    own->edits++;
    for (size_t i = 0; i < LIST_WORDS; i++)
        atomic_store_explicit(&own->shown[i], words[i], memory_order_release);
    own->edits++;
}

/* A worker that has lost its CPU in the middle of an edit is not waited for. */
static void add_ended(struct outages *list, const struct lane_outages *own)
{
    for (int tries = 0; tries < READING_TRIES && own->edits > 0; tries++) {
        uint64_t edits = own->edits, words[LIST_WORDS];
        struct outages copy;

        for (size_t i = 0; i < LIST_WORDS; i++)
            words[i] = own->shown[i];
        if (edits % 2 == 0 && edits == own->edits) {
            memcpy(&copy, words, sizeof copy);
            outages_merge(list, &copy);
            return;
        }
    }
    list->has_dropped |= own->edits > 0;
}

/* ---- Stalls ---- */

/* The target's last, or any that is later than `enough_ns`; 0 if there was none. */
static uint64_t last_answer_ns(const struct outage_watch *watch, uint64_t enough_ns)
{
    uint64_t last_ns = 0;

    for (const struct lane_outages *own = watch->lanes; own && last_ns <= enough_ns;
         own = own->next)
        last_ns = max_u64(last_ns, atomic_load(&own->lane->answered_ns));
    return last_ns;
}

/* 0 if the target has no request out. */
static uint64_t oldest_request_ns(const struct outage_watch *watch)
{
    uint64_t oldest_ns = 0;

    for (const struct lane_outages *own = watch->lanes; own; own = own->next)
        for (const struct slot *slot = own->worker->slots;
             slot < own->worker->slots + own->worker->slot_count; slot++)
            if (atomic_load(&slot->lane_number) == own->lane->number)
                oldest_ns = least_above_zero(oldest_ns, atomic_load(&slot->submitted_ns));
    return oldest_ns;
}

/* A stall counts, and then in full, if any of it lies in the window. */
static void add_stall(struct outages *list, const struct control *control,
                      const struct target_plan *target, struct outage stall)
{
    if (window_overlap_ns(target_window(control, target), stall.start_ns,
                          stall.start_ns + stall.length_ns) > 0)
        outages_add(list, stall);
}

/* Threads that come back together may each find the stall; the lists join those. One of them does
 * find it, since each looks before it stores its own answer. */
void outage_look_for_stall(struct lane *lane, uint64_t now_ns)
{
    struct lane_outages *own = lane->outages;
    uint64_t last_ns = last_answer_ns(own->watch, now_ns - STALL_NS);

    if (last_ns > now_ns - STALL_NS)
        return;

    uint64_t oldest_ns = oldest_request_ns(own->watch);
    uint64_t start_ns = last_ns ? last_ns : oldest_ns;

    if (oldest_ns == 0 || oldest_ns > now_ns - STALL_NS)
        return;
    add_stall(&own->ended, own->worker->control, lane->target,
              (struct outage){ start_ns, .length_ns = now_ns - start_ns });
    show_ended(own);
}

void outage_note_cancelled(struct lane *lane, uint64_t submitted_ns)
{
    lane->outages->cancelled_ns = least_above_zero(lane->outages->cancelled_ns, submitted_ns);
}

/* ---- Errors ---- */

/* While all work fails, every success tells when the storage was there, which times an outage more
 * closely than a rare sort's own. Once a sort is seen to fail alone, the others tell nothing. */
static uint64_t start_of(const struct sort_state *state, uint64_t failed_ns)
{
    return min_u64(state->fails_alone ? state->own_since_ns : state->since_ns, failed_ns);
}

static void tell_failing_sorts(struct outage_watch *watch, uint64_t began_ns, uint64_t now_ns)
{
    for (uint32_t i = 0; i < watch->target->workload->op_count; i++) {
        uint64_t failed_ns = watch->sorts[i].failed_ns, none = 0;

        if (failed_ns > 0 && failed_ns <= began_ns)
            atomic_compare_exchange_strong(&watch->sorts[i].back_ns, &none, now_ns);
    }
}

void outage_note_success(struct lane *lane, uint32_t sort, uint64_t began_ns, uint64_t now_ns)
{
    struct lane_outages *own = lane->outages;
    struct sort_state *state = &own->watch->sorts[sort];
    uint64_t failed_ns = atomic_load(&state->failed_ns);

    if (own->watch->has_failed)
        tell_failing_sorts(own->watch, began_ns, now_ns);
    /* What was under way before the error is no sign that the storage is back. */
    if (began_ns < failed_ns)
        return;
    atomic_store_explicit(&own->succeeded_ns[sort], now_ns, memory_order_relaxed);
    if (failed_ns == 0)
        return;

    uint64_t since_ns = start_of(state, failed_ns);
    uint64_t end_ns = state->fails_alone ? now_ns : least_above_zero(state->back_ns, now_ns);

    if (!atomic_compare_exchange_strong(&state->failed_ns, &failed_ns, 0))
        return;
    outages_add(&own->ended,
                (struct outage){ since_ns, counter_change(since_ns, end_ns), .has_errors = true });
    show_ended(own);
}

/* Without any success, the outage is as old as the target's load. */
static void open_outage(const struct lane_outages *failing, uint32_t sort)
{
    struct outage_watch *watch = failing->watch;
    struct sort_state *state = &watch->sorts[sort];
    uint64_t last_ns =
        add_capped(atomic_load(&failing->worker->control->origin_ns), watch->target->delay_ns);

    state->since_ns = max_u64(last_ns, last_answer_ns(watch, TIME_NEVER));
    for (const struct lane_outages *own = watch->lanes; own; own = own->next)
        last_ns = max_u64(last_ns, atomic_load(&own->succeeded_ns[sort]));
    state->own_since_ns = last_ns;
    state->fails_alone = false;
}

uint64_t outage_note_failure(struct lane *lane, uint32_t sort, uint64_t submitted_ns,
                             uint64_t now_ns)
{
    struct lane_outages *own = lane->outages;
    struct outage_watch *watch = own->watch;
    struct sort_state *state = &watch->sorts[sort];
    uint64_t failed_ns = atomic_load(&state->failed_ns);
    uint64_t back_ns = atomic_exchange(&state->back_ns, 0);

    own->last_failure_ns = now_ns;
    if (!atomic_exchange(&watch->has_failed, true))
        watch->first_error = own->worker->error;
    if (failed_ns == 0) {
        open_outage(own, sort);
        atomic_compare_exchange_strong(&state->failed_ns, &failed_ns, now_ns);
        return 0;
    }
    if (back_ns > 0 && back_ns <= submitted_ns)
        state->fails_alone = true;
    return counter_change(failed_ns, now_ns);
}

uint64_t outage_retry_ns(const struct lane *lane)
{
    uint64_t lanes = atomic_load(&lane->outages->watch->lane_count);

    return min_u64(max_u64(lanes * RETRY_NS_PER_LANE, LEAST_RETRY_NS), MOST_RETRY_NS);
}

/* ---- For the main thread ---- */

static void add_open(struct outages *list, const struct outage_watch *watch,
                     const struct control *control, uint64_t now_ns)
{
    uint64_t oldest_ns = oldest_request_ns(watch), last_ns = last_answer_ns(watch, TIME_NEVER);
    uint64_t seen_ns = 0;

    for (const struct lane_outages *own = watch->lanes; own; own = own->next) {
        oldest_ns = least_above_zero(oldest_ns, own->cancelled_ns);
        seen_ns = max_u64(seen_ns, own->last_failure_ns);
    }
    if (oldest_ns > 0)
        seen_ns = now_ns;
    if (oldest_ns > 0 && max_u64(oldest_ns, last_ns) + STALL_NS <= now_ns) {
        uint64_t start_ns = last_ns ? last_ns : oldest_ns;

        add_stall(list, control, watch->target,
                  (struct outage){ start_ns, now_ns - start_ns, .is_open = true });
    }
    for (const struct sort_state *state = watch->sorts;
         state < watch->sorts + watch->target->workload->op_count; state++) {
        uint64_t failed_ns = state->failed_ns, since_ns = start_of(state, failed_ns);

        if (failed_ns > 0)
            outages_add(list, (struct outage){ since_ns, max_u64(seen_ns, failed_ns) - since_ns,
                                               .has_errors = true, .is_open = true });
    }
}

void outage_glance(const struct control *control, size_t target, struct outcome *outcome)
{
    const struct outage_watch *watch = control->targets[target].outages;
    const struct lane_outages *first = watch ? watch->lanes : NULL;
    struct outages all = { 0 };

    outcome->targets[target].times_outages = true;
    if (!first)
        return;
    /* In this order, so that one that ends meanwhile is not missed. */
    add_open(&all, watch, control,
             first->worker->clock ? first->worker->clock->now_ns() : clock_now_ns());
    for (const struct lane_outages *own = first; own; own = own->next)
        add_ended(&all, own);
    for (uint32_t i = 0; i < all.count; i++)
        all.items[i].start_ns += outcome->start_wall_ns - run_window(control).start_ns;
    if (all.count > 0)
        outcome->targets[target].outages = memory_copy(&all, 1, sizeof all);
}

void outage_collect(const struct control *control, size_t target, struct outcome *outcome)
{
    const struct outage_watch *watch = control->targets[target].outages;

    outage_glance(control, target, outcome);
    if (watch && watch->has_failed)
        outcome->targets[target].first_error = text_copy(watch->first_error.text);
}
