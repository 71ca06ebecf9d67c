#include "cluster/gather.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/fleet.h"
#include "base/clock.h"
#include "base/memory.h"
#include "cluster/calls.h"
#include "outcome/merge.h"
#include "store/summary.h"

enum { AGE_QUESTIONS = 4 };

static bool ask(uint32_t rank, enum call question, struct message *reply)
{
    return link_send(rank, &(struct message){ .kind = (int)question }) && link_receive(rank, reply);
}

/* When the rank began to measure, in ms after `origin_ns` of this host. Hosts' clocks differ, so
 * the rank says how long ago it was, which holds for the middle of the quickest exchange. */
static double ask_start_ms(uint32_t rank, uint64_t origin_ns)
{
    uint64_t quickest_ns = TIME_NEVER;
    double start_ms = 0;

    for (int i = 0; i < AGE_QUESTIONS; i++) {
        uint64_t asked_ns = clock_read_ns(CLOCK_REALTIME);
        struct message reply;

        if (!ask(rank, CALL_AGE, &reply))
            break;

        uint64_t took_ns = clock_read_ns(CLOCK_REALTIME) - asked_ns;
        if (took_ns < quickest_ns) {
            quickest_ns = took_ns;
            start_ms = (double)(int64_t)(asked_ns + took_ns / 2 - reply.words[0] - origin_ns) /
                       (double)NS_PER_MS;
        }
        free(reply.text);
    }
    return start_ms;
}

static void fail_rank(struct outcome *outcome, struct summary_rank *entry, const struct error *err)
{
    outcome_free(outcome);
    metrics_free(&entry->metrics);
    checks_free(&entry->checks);
    outcome->end = END_FAILED;
    outcome->error = *err;
}

static void describe_rank(const struct roster *roster, uint32_t rank, struct outcome *outcome,
                          struct summary_rank *entry)
{
    entry->host = text_copy(roster->ranks[rank].host);
    entry->end = outcome->end;
    entry->seconds = summary_seconds(outcome->window_ns);
    if (outcome_has_error(outcome))
        roster_blame(roster, rank, &outcome->error);
}

static void gather_rank(const struct roster *roster, uint32_t rank, uint64_t origin_ns,
                        struct outcome *merged, struct summary_rank *entry)
{
    struct outcome outcome = { 0 };
    struct message reply;
    struct error err;

    entry->start_ms = ask_start_ms(rank, origin_ns);
    if (ask(rank, CALL_OUTCOME, &reply)) {
        entry->gathered_bytes = strlen(reply.text);
        if (!summary_unpack(reply.text, &outcome, &entry->metrics, &entry->checks, &err))
            fail_rank(&outcome, entry, &err);
        free(reply.text);
    } else {
        error_note(&err, STATUS_FAILED, ROSTER_SILENCE);
        fail_rank(&outcome, entry, &err);
    }
    describe_rank(roster, rank, &outcome, entry);
    if (outcome.fallback && !merged->fallback)
        merged->fallback =
            text_format("Rank %" PRIu32 " on %s: %s", rank, entry->host, outcome.fallback);
    outcome_merge(merged, &outcome);
}

void gather_run(const struct roster *roster, struct outcome *outcome, struct run_summary *summary)
{
    uint64_t origin_ns = outcome->start_wall_ns;

    summary->rank_count = roster->count;
    summary->ranks = memory_zeroed(roster->count, sizeof *summary->ranks);
    summary->ranks[0].metrics = summary->metrics;
    summary->ranks[0].checks = summary->checks;
    summary->metrics = (struct metrics){ 0 };
    summary->checks = (struct checks){ 0 };
    describe_rank(roster, 0, outcome, &summary->ranks[0]);
    for (uint32_t rank = 1; rank < roster->count; rank++)
        gather_rank(roster, rank, origin_ns, outcome, &summary->ranks[rank]);
    fleet_conclude(summary, outcome);
}
