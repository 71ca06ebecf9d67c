#include "cluster/leader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/fleet.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/version.h"
#include "cluster/calls.h"
#include "cluster/collector.h"
#include "cluster/link.h"
#include "cluster/makers.h"
#include "cluster/member.h"
#include "outcome/merge.h"
#include "store/summary.h"

#define SILENCE "it no longer answers: it was killed, or its host is cut off"
#define ORIGIN "rank %" PRIu32 " on %s"

/* Time for a release to reach every rank before any starts, and takes the CPU from the rest. */
#define RELEASE_LEAD_NS (3 * NS_PER_MS)
#define RELEASE_LEAD_PER_RANK_NS (50 * NS_PER_US)

enum { AGE_QUESTIONS = 4 };

struct rank {
    char *host;
    bool answered; /* has ended the run in hand, so it will come to no more barriers */
};

struct leader {
    struct executor local;
    struct rank *ranks; /* the leader is the first */
    uint32_t rank_count;
    bool assembled; /* every follower has said hello, and runs this version */
    struct error assembly_error;
    uint32_t *served; /* the ranks whose files it prepares itself */
    size_t served_count;
    const char **hosts;              /* of the ranks */
    struct executor_request request; /* as the batch made it */
    struct collector *collector;
    const struct outcome *own; /* of the run in hand, once the leader's own part has ended */
};

/* Exchanges with the followers */

/* Puts the rank and its host before the error's text. */
static void blame(const struct leader *leader, uint32_t rank, struct error *err)
{
    error_note(err, err->status, ORIGIN ": %s", rank, leader->ranks[rank].host, err->text);
}

static bool hear_hello(struct leader *leader, uint32_t rank, struct error *err)
{
    struct message hello;

    if (!link_receive(rank, &hello)) {
        leader->ranks[rank].host = text_copy("an unknown host");
        return error_set(err, "rank %" PRIu32 ": " SILENCE, rank);
    }

    const char *space = strchrnul(hello.text, ' ');

    leader->ranks[rank].host = text_copy(*space ? space + 1 : "");
    if (strncmp(hello.text, DISKSPD_VERSION " ", strlen(DISKSPD_VERSION " ")) == 0)
        return true;
    return error_set(err, ORIGIN ": it runs diskspd %.*s, and rank 0 runs " DISKSPD_VERSION, rank,
                     leader->ranks[rank].host, (int)(space - hello.text), hello.text);
}

/* The ranks below `end` that are on the host of this one. */
static uint32_t count_neighbours(const struct leader *leader, uint32_t rank, uint32_t end)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < end; i++)
        count += strcmp(leader->ranks[i].host, leader->ranks[rank].host) == 0;
    return count;
}

static void tell_places(struct leader *leader)
{
    uint32_t count = leader->rank_count;
    char **served = memory_zeroed(count, sizeof *served);

    leader->hosts = memory_zeroed(count, sizeof *leader->hosts);
    for (uint32_t rank = 0; rank < count; rank++)
        leader->hosts[rank] = leader->ranks[rank].host;

    uint32_t *makers = makers_choose(leader->hosts, count);
    for (uint32_t rank = 0; rank < count; rank++) {
        if (makers[rank] == 0)
            *ARRAY_APPEND(leader->served, leader->served_count) = rank;
        else
            text_append(&served[makers[rank]], " %" PRIu32, rank);
    }
    for (uint32_t rank = 1; rank < count; rank++) {
        link_send(rank, &(struct message){ CALL_PLACE,
                                           { count_neighbours(leader, rank, rank),
                                             count_neighbours(leader, rank, count) },
                                           served[rank] });
        free(served[rank]);
    }
    free(makers);
    free(served);
}

/* Learns each follower's host and tells it its place, even after a failure. */
static bool assemble(struct leader *leader, struct error *err)
{
    struct error later;
    bool ok = true;

    leader->rank_count = link_rank_count();
    leader->ranks = memory_zeroed(leader->rank_count, sizeof *leader->ranks);
    leader->ranks[0].host = text_copy(member_host().text);
    for (uint32_t rank = 1; rank < leader->rank_count; rank++)
        ok = hear_hello(leader, rank, ok ? err : &later) && ok;
    tell_places(leader);
    return ok;
}

static void tell_all(const struct leader *leader, struct message message)
{
    for (uint32_t rank = 1; rank < leader->rank_count; rank++)
        link_send(rank, &message);
}

/* As link_receive, and prints the warnings that come first. */
static bool hear(const struct leader *leader, uint32_t rank, struct message *message)
{
    while (link_receive(rank, message)) {
        if (message->kind != CALL_WARNING)
            return true;

        char *origin = text_format(ORIGIN, rank, leader->ranks[rank].host);
        notice_warning_from(origin, message->text);
        free(origin);
    }
    return false;
}

/* False if the follower has instead ended its run, or is lost. */
static bool await_arrival(struct leader *leader, uint32_t rank, struct message *arrival)
{
    bool heard = !leader->ranks[rank].answered && hear(leader, rank, arrival);

    leader->ranks[rank].answered = !heard || arrival->kind != CALL_ARRIVE;
    return !leader->ranks[rank].answered;
}

static bool barrier(void *context, bool ready, uint64_t *sum)
{
    struct leader *leader = context;

    for (uint32_t rank = 1; rank < leader->rank_count; rank++) {
        struct message arrival;
        bool arrived = await_arrival(leader, rank, &arrival);

        ready = ready && arrived && arrival.words[0];
        *sum += arrived ? arrival.words[1] : 0;
    }

    uint64_t go_ns =
        clock_now_ns() + RELEASE_LEAD_NS + leader->rank_count * RELEASE_LEAD_PER_RANK_NS;
    for (uint32_t rank = 1; rank < leader->rank_count; rank++) {
        uint64_t now_ns = clock_now_ns();
        uint64_t left_ns = go_ns > now_ns ? go_ns - now_ns : 0;

        if (!leader->ranks[rank].answered)
            link_send(rank, &(struct message){ CALL_RELEASE, { ready, *sum, left_ns }, NULL });
    }
    clock_sleep_until(go_ns);
    return ready;
}

/* Waits until every follower has ended the run, turning away those that wait at a barrier. */
static void await_run(struct leader *leader)
{
    struct message arrival;

    for (uint32_t rank = 1; rank < leader->rank_count; rank++) {
        while (await_arrival(leader, rank, &arrival))
            link_send(rank, &(struct message){ .kind = CALL_RELEASE });
        leader->ranks[rank].answered = false;
    }
}

/* Bringing a finished run to rank 0. That goes one rank at a time, so that it never holds two
 * ranks' histograms beside the merged ones. */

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
    }
    return start_ms;
}

static void describe_rank(const struct leader *leader, uint32_t rank, struct outcome *outcome,
                          struct summary_rank *entry)
{
    entry->host = text_copy(leader->ranks[rank].host);
    entry->end = outcome->end;
    entry->seconds = summary_seconds(outcome->window_ns);
    if (outcome_has_error(outcome))
        blame(leader, rank, &outcome->error);
}

static void gather_rank(const struct leader *leader, uint32_t rank, uint64_t origin_ns,
                        struct outcome *merged, struct summary_rank *entry)
{
    struct outcome outcome = { 0 };
    struct message reply;
    struct error err;

    entry->start_ms = ask_start_ms(rank, origin_ns);

    bool heard = ask(rank, CALL_OUTCOME, &reply) || error_set(&err, SILENCE);

    entry->gathered_bytes = heard ? strlen(reply.text) : 0;
    if (!heard || !summary_unpack(reply.text, &outcome, &entry->metrics, &entry->checks, &err)) {
        outcome_free(&outcome);
        metrics_free(&entry->metrics);
        checks_free(&entry->checks);
        outcome = (struct outcome){ .end = END_FAILED, .error = err };
    }
    describe_rank(leader, rank, &outcome, entry);
    if (outcome.fallback && !merged->fallback)
        merged->fallback =
            text_format("Rank %" PRIu32 " on %s: %s", rank, entry->host, outcome.fallback);
    outcome_merge(merged, &outcome);
}

/* The outcome and summary come in as the leader's own, and leave as those of all ranks. A rank that
 * is lost makes the run a failed one. */
static void gather_run(const struct leader *leader, struct outcome *outcome,
                       struct run_summary *summary)
{
    uint64_t origin_ns = outcome->start_wall_ns;

    summary->rank_count = leader->rank_count;
    summary->ranks = memory_zeroed(leader->rank_count, sizeof *summary->ranks);
    summary->ranks[0].metrics = summary->metrics;
    summary->ranks[0].checks = summary->checks;
    summary->metrics = (struct metrics){ 0 };
    summary->checks = (struct checks){ 0 };
    describe_rank(leader, 0, outcome, &summary->ranks[0]);
    for (uint32_t rank = 1; rank < leader->rank_count; rank++)
        gather_rank(leader, rank, origin_ns, outcome, &summary->ranks[rank]);
    fleet_conclude(summary, outcome);
}

/* The executor's calls, each made on all ranks. */

/* The ranks' answers to one call. */
struct answers {
    bool ok;
    struct error *err; /* the lowest rank's failure, unless that was only being stopped */
    uint64_t memory_bytes;
    FILE *description;
};

static struct answers own_answer(const struct leader *leader, bool ok, struct error *err)
{
    if (!ok)
        blame(leader, 0, err);
    return (struct answers){ .ok = ok, .err = err };
}

static void note_failure(const struct leader *leader, uint32_t rank, enum exit_status status,
                         const char *text, struct answers *answers)
{
    if (!answers->ok && answers->err->status != STATUS_SIGNAL)
        return;
    answers->ok = false;
    error_note(answers->err, status, "%s", text);
    blame(leader, rank, answers->err);
}

static void collect(const struct leader *leader, struct answers *answers)
{
    for (uint32_t rank = 1; rank < leader->rank_count; rank++) {
        struct message answer;

        if (!hear(leader, rank, &answer)) {
            note_failure(leader, rank, STATUS_FAILED, SILENCE, answers);
            continue;
        }
        if (answer.words[0] != STATUS_OK)
            note_failure(leader, rank, (enum exit_status)answer.words[0], answer.text, answers);
        else if (answers->description && *answer.text)
            fprintf(answers->description, "Rank %" PRIu32 " on %s:\n%s", rank,
                    leader->ranks[rank].host, answer.text);
        answers->memory_bytes = max_u64(answers->memory_bytes, answer.words[1]);
    }
}

static void tell_request(const struct leader *leader, const struct executor_request *request)
{
    const struct protected_path *paths = request->protected_paths;
    const struct observer *live = &request->observers[OBSERVER_LIVE];
    const struct message admit = { CALL_ADMIT,
                                   { request->description != NULL,
                                     member_paths_hash(request->profile) },
                                   request->profile->text };

    for (size_t i = 0; i < request->overwrite_count; i++)
        tell_all(leader,
                 (struct message){ CALL_OPTION, { OPTION_OVERWRITE }, request->overwrite[i] });
    if (request->overwrite_variable)
        tell_all(leader, (struct message){ CALL_OPTION,
                                           { OPTION_OVERWRITE_VARIABLE },
                                           request->overwrite_variable });
    for (size_t i = 0; i < request->protected_count; i++)
        tell_all(leader, (struct message){
                             CALL_OPTION, { OPTION_PROTECTED, paths[i].role }, paths[i].path });
    if (request->drop_caches)
        tell_all(leader, (struct message){ CALL_OPTION, { OPTION_DROP_CACHES }, NULL });
    if (request->power_meter)
        tell_all(leader,
                 (struct message){ CALL_OPTION, { OPTION_POWER_METER }, request->power_meter });
    if (request->resumes)
        tell_all(leader, (struct message){ CALL_OPTION, { OPTION_RESUMES }, NULL });
    if (live->take)
        tell_all(leader, (struct message){ CALL_OPTION, { OPTION_LIVE, live->every_ns }, NULL });
    tell_all(leader, admit);
}

static void pass_progress(void *context, const struct run_progress *progress)
{
    const struct leader *leader = context;
    struct run_progress own = *progress;

    own.is_of_rank_0 = leader->rank_count > 1;
    leader->request.progress(leader->request.progress_context, &own);
}

static void attend_while_waiting(void *context)
{
    struct leader *leader = context;

    pass_progress(leader, &(struct run_progress){ leader->own ? PHASE_AWAIT_RANKS : PHASE_WAIT,
                                                  .left_ns = TIME_NEVER });
    collector_attend(leader->collector, leader->own);
}

static bool admit(void *context, const struct executor_request *request, uint64_t *memory_bytes,
                  struct error *err)
{
    struct leader *leader = context;
    struct executor_request own = *request;

    if (!leader->assembled) {
        *err = leader->assembly_error;
        return false;
    }
    if (request->observers[OBSERVER_STATUS].every_ns > 0)
        return error_input(err, "--status-interval is for one host; --live shows all ranks");
    leader->request = *request;
    own.progress = pass_progress;
    own.progress_context = leader;
    leader->collector = collector_new(own.observers, leader->hosts);
    tell_request(leader, request);
    if (request->description)
        fprintf(request->description, "Rank 0 on %s:\n", leader->ranks[0].host);

    struct answers answers = own_answer(
        leader, leader->local.admit(leader->local.context, &own, memory_bytes, err), err);
    answers.description = request->description;
    collect(leader, &answers);
    *memory_bytes = max_u64(*memory_bytes, answers.memory_bytes);
    return answers.ok;
}

static bool begin(void *context, struct error *err)
{
    struct leader *leader = context;

    tell_all(leader, (struct message){ .kind = CALL_BEGIN });

    struct answers answers = own_answer(leader, member_begin(&leader->local, err), err);

    link_while_waiting(attend_while_waiting, leader);
    collect(leader, &answers);
    link_while_waiting(NULL, NULL);
    return answers.ok;
}

static void tell_run(const struct leader *leader, const struct scheduled_run *run,
                     size_t target_count)
{
    char *text = text_copy(run->measures_most ? MEASURES_MOST : "");

    for (size_t i = 0; run->most_per_second && i < target_count; i++)
        text_append(&text, " %a", run->most_per_second[i]);
    tell_all(leader,
             (struct message){ CALL_RUN,
                               { run->label.span, run->label.point, run->value, run->sequence },
                               text });
    free(text);
}

static void run(void *context, const struct scheduled_run *scheduled, struct outcome *outcome,
                struct run_summary *summary)
{
    struct leader *leader = context;
    struct span_point point;

    if (!executor_point(leader->request.profile, scheduled, &point, &outcome->error)) {
        summary->end = outcome->end = END_FAILED;
        return;
    }
    tell_run(leader, scheduled, point.span.target_count);
    collector_begin_run(leader->collector, &point.span);
    link_while_waiting(attend_while_waiting, leader);
    member_run(&leader->local, leader->request.profile, scheduled, outcome, summary);
    leader->own = outcome;
    await_run(leader);
    leader->own = NULL;
    link_while_waiting(NULL, NULL);
    collector_end_run(leader->collector);
    span_point_free(&point);
    gather_run(leader, outcome, summary);
}

static void finish(void *context)
{
    struct leader *leader = context;
    bool was_whole = link_is_whole();
    struct error err;
    struct answers answers = { .ok = true, .err = &err };

    tell_all(leader, (struct message){ .kind = CALL_FINISH });
    leader->local.finish(leader->local.context);
    collect(leader, &answers);
    link_settle_posts();
    link_unwatch();
    /* A rank that was lost between two runs has stopped the batch, and nothing has said why. */
    if (was_whole && !answers.ok)
        notice_error("%s", err.text);

    bool together = link_is_whole();
    tell_all(leader, (struct message){ CALL_LEAVE, { together }, NULL });
    link_close(together);
    for (uint32_t rank = 0; rank < leader->rank_count; rank++)
        free(leader->ranks[rank].host);
    collector_free(leader->collector);
    free(leader->hosts);
    free(leader->ranks);
    free(leader->served);
    free(leader);
}

/* The result names only the first rank's files. */
static bool resume(void *context, const struct resumed *resumed, struct error *err)
{
    struct leader *leader = context;

    return leader->local.resume(leader->local.context, resumed, err);
}

struct executor leader_executor(void)
{
    struct leader *leader = memory_zeroed(1, sizeof *leader);

    leader->assembled = assemble(leader, &leader->assembly_error);
    leader->local = executor_local(&(struct executor_place){
        .rank_count = leader->rank_count,
        .host_rank_count = count_neighbours(leader, 0, leader->rank_count),
        .served = leader->served,
        .served_count = leader->served_count,
        .hooks = { .context = leader, .barrier = barrier },
    });
    return (struct executor){ leader, admit, begin, run, finish, resume };
}
