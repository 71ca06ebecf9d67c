#include "cluster/roster.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/version.h"
#include "cluster/calls.h"
#include "cluster/member.h"

#define ORIGIN "rank %" PRIu32 " on %s"

/* Time for a release to reach every rank before any starts, and takes the CPU from the rest. */
#define RELEASE_LEAD_NS (3 * NS_PER_MS)
#define RELEASE_LEAD_PER_RANK_NS (50 * NS_PER_US)

void roster_blame(const struct roster *roster, uint32_t rank, struct error *err)
{
    struct error cause = *err;

    error_note(err, cause.status, ORIGIN ": %s", rank, roster->ranks[rank].host, cause.text);
}

static bool hear_hello(struct roster *roster, uint32_t rank, struct error *err)
{
    struct message hello;

    if (!link_receive(rank, &hello)) {
        roster->ranks[rank].host = text_copy("an unknown host");
        return error_set(err, "rank %" PRIu32 ": " ROSTER_SILENCE, rank);
    }

    char *host = hello.text;
    const char *version = strsep(&host, " ");
    bool same = strcmp(version, DISKSPD_VERSION) == 0;

    roster->ranks[rank].host = text_copy(host ? host : "");
    if (!same) {
        error_note(err, STATUS_FAILED, "it runs diskspd %s, and rank 0 runs " DISKSPD_VERSION,
                   version);
        roster_blame(roster, rank, err);
    }
    free(hello.text);
    return same;
}

/* The ranks below `end` that are on the host of this one. */
static uint32_t count_neighbours(const struct roster *roster, uint32_t rank, uint32_t end)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < end; i++)
        count += strcmp(roster->ranks[i].host, roster->ranks[rank].host) == 0;
    return count;
}

bool roster_open(struct roster *roster, struct error *err)
{
    struct error later;
    bool ok = true;

    roster->count = link_rank_count();
    roster->ranks = memory_zeroed(roster->count, sizeof *roster->ranks);
    roster->ranks[0].host = text_copy(member_host().text);
    for (uint32_t rank = 1; rank < roster->count; rank++)
        ok = hear_hello(roster, rank, ok ? err : &later) && ok;
    roster->on_own_host = count_neighbours(roster, 0, roster->count);
    for (uint32_t rank = 1; rank < roster->count; rank++)
        link_send(rank, &(struct message){ CALL_PLACE,
                                           { count_neighbours(roster, rank, rank),
                                             count_neighbours(roster, rank, roster->count) },
                                           NULL });
    return ok;
}

void roster_free(struct roster *roster)
{
    for (uint32_t rank = 0; rank < roster->count; rank++)
        free(roster->ranks[rank].host);
    free(roster->ranks);
}

void roster_tell_all(const struct roster *roster, const struct message *message)
{
    for (uint32_t rank = 1; rank < roster->count; rank++)
        link_send(rank, message);
}

bool roster_hear(const struct roster *roster, uint32_t rank, struct message *message)
{
    while (link_receive(rank, message)) {
        if (message->kind != CALL_WARNING)
            return true;

        char *origin = text_format(ORIGIN, rank, roster->ranks[rank].host);
        notice_warning_from(origin, message->text);
        free(origin);
        free(message->text);
    }
    return false;
}

/* False if the follower has instead ended its run, or is lost. */
static bool await_arrival(struct roster *roster, uint32_t rank, struct message *arrival)
{
    bool heard = !roster->ranks[rank].answered && roster_hear(roster, rank, arrival);

    if (heard)
        free(arrival->text);
    roster->ranks[rank].answered = !heard || arrival->kind != CALL_ARRIVE;
    return !roster->ranks[rank].answered;
}

bool roster_barrier(void *context, bool ready, uint64_t *sum)
{
    struct roster *roster = context;

    for (uint32_t rank = 1; rank < roster->count; rank++) {
        struct message arrival;
        bool arrived = await_arrival(roster, rank, &arrival);

        ready = ready && arrived && arrival.words[0];
        *sum += arrived ? arrival.words[1] : 0;
    }

    uint64_t go_ns = clock_now_ns() + RELEASE_LEAD_NS + roster->count * RELEASE_LEAD_PER_RANK_NS;
    for (uint32_t rank = 1; rank < roster->count; rank++) {
        uint64_t now_ns = clock_now_ns();
        uint64_t left_ns = go_ns > now_ns ? go_ns - now_ns : 0;

        if (!roster->ranks[rank].answered)
            link_send(rank, &(struct message){ CALL_RELEASE, { ready, *sum, left_ns }, NULL });
    }
    clock_sleep_until(go_ns);
    return ready;
}

void roster_await_run(struct roster *roster)
{
    struct message arrival;

    for (uint32_t rank = 1; rank < roster->count; rank++) {
        while (await_arrival(roster, rank, &arrival))
            link_send(rank, &(struct message){ .kind = CALL_RELEASE });
        roster->ranks[rank].answered = false;
    }
}
