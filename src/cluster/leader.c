#include "cluster/leader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/notice.h"
#include "cluster/calls.h"
#include "cluster/gather.h"
#include "cluster/member.h"

struct leader {
    struct executor local;
    struct roster roster;
    bool assembled;
    struct error assembly_error;
    const struct profile *profile;
};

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
        roster_blame(&leader->roster, 0, err);
    return (struct answers){ .ok = ok, .err = err };
}

static void note_failure(const struct roster *roster, uint32_t rank, enum exit_status status,
                         const char *text, struct answers *answers)
{
    if (!answers->ok && answers->err->status != STATUS_SIGNAL)
        return;
    answers->ok = false;
    error_note(answers->err, status, "%s", text);
    roster_blame(roster, rank, answers->err);
}

static void collect(const struct roster *roster, struct answers *answers)
{
    for (uint32_t rank = 1; rank < roster->count; rank++) {
        struct message answer;

        if (!roster_hear(roster, rank, &answer)) {
            note_failure(roster, rank, STATUS_FAILED, ROSTER_SILENCE, answers);
            continue;
        }
        if (answer.words[0] != STATUS_OK)
            note_failure(roster, rank, (enum exit_status)answer.words[0], answer.text, answers);
        else if (answers->description && *answer.text)
            fprintf(answers->description, "Rank %" PRIu32 " on %s:\n%s", rank,
                    roster->ranks[rank].host, answer.text);
        answers->memory_bytes = max_u64(answers->memory_bytes, answer.words[1]);
        free(answer.text);
    }
}

static void tell_text(const struct roster *roster, struct message message, const char *text)
{
    message.text = text_copy(text);
    roster_tell_all(roster, &message);
    free(message.text);
}

static void tell_request(const struct roster *roster, const struct executor_request *request)
{
    for (size_t i = 0; i < request->overwrite_count; i++)
        tell_text(roster, (struct message){ CALL_OPTION, { OPTION_OVERWRITE }, NULL },
                  request->overwrite[i]);
    if (request->overwrite_variable)
        tell_text(roster, (struct message){ CALL_OPTION, { OPTION_OVERWRITE_VARIABLE }, NULL },
                  request->overwrite_variable);
    for (size_t i = 0; i < request->protected_count; i++) {
        const struct protected_path *path = &request->protected_paths[i];

        tell_text(roster, (struct message){ CALL_OPTION, { OPTION_PROTECTED, path->role }, NULL },
                  path->path);
    }
    tell_text(
        roster,
        (struct message){ CALL_ADMIT,
                          { request->description != NULL, member_paths_hash(request->profile) },
                          NULL },
        request->profile->text);
}

static bool admit(void *context, const struct executor_request *request, uint64_t *memory_bytes,
                  struct error *err)
{
    struct leader *leader = context;

    if (!leader->assembled) {
        *err = leader->assembly_error;
        return false;
    }
    leader->profile = request->profile;
    tell_request(&leader->roster, request);
    if (request->description)
        fprintf(request->description, "Rank 0 on %s:\n", leader->roster.ranks[0].host);

    struct answers answers = own_answer(
        leader, leader->local.admit(leader->local.context, request, memory_bytes, err), err);
    answers.description = request->description;
    collect(&leader->roster, &answers);
    *memory_bytes = max_u64(*memory_bytes, answers.memory_bytes);
    return answers.ok;
}

static bool begin(void *context, struct error *err)
{
    struct leader *leader = context;

    roster_tell_all(&leader->roster, &(struct message){ .kind = CALL_BEGIN });

    struct answers answers = own_answer(leader, member_begin(&leader->local, err), err);
    collect(&leader->roster, &answers);
    return answers.ok;
}

static void run(void *context, const struct scheduled_run *scheduled, struct outcome *outcome,
                struct run_summary *summary)
{
    struct leader *leader = context;
    const struct message call = {
        CALL_RUN,
        { scheduled->label.span, scheduled->label.point, scheduled->value, scheduled->stream },
        NULL,
    };

    roster_tell_all(&leader->roster, &call);
    member_run(&leader->local, leader->profile, scheduled, outcome, summary);
    roster_await_run(&leader->roster);
    gather_run(&leader->roster, outcome, summary);
}

static void finish(void *context)
{
    struct leader *leader = context;
    bool was_whole = link_is_whole();
    struct error err;
    struct answers answers = { .ok = true, .err = &err };

    roster_tell_all(&leader->roster, &(struct message){ .kind = CALL_FINISH });
    leader->local.finish(leader->local.context);
    collect(&leader->roster, &answers);
    link_unwatch();
    /* A rank that was lost between two runs has stopped the batch, and nothing has said why. */
    if (was_whole && !answers.ok)
        notice_error("%s", err.text);

    bool together = link_is_whole();
    roster_tell_all(&leader->roster, &(struct message){ CALL_LEAVE, { together }, NULL });
    link_close(together);
    roster_free(&leader->roster);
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

    leader->assembled = roster_open(&leader->roster, &leader->assembly_error);
    leader->local = executor_local(&(struct executor_place){
        .rank_count = leader->roster.count,
        .host_rank_count = leader->roster.on_own_host,
        .hooks = { .context = &leader->roster, .barrier = roster_barrier },
    });
    return (struct executor){ leader, admit, begin, run, finish, resume };
}
