#include "cluster/follower.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "base/version.h"
#include "cluster/calls.h"
#include "cluster/link.h"
#include "cluster/member.h"
#include "cluster/reporter.h"
#include "profile/read.h"
#include "run/stop.h"
#include "store/summary.h"

enum { LEADER = 0 };

struct follower {
    struct executor local; /* without a context before its place is known, and once finished */
    struct profile *profile;
    char **options; /* owns the texts that the next three point to */
    size_t option_count;
    const char **overwrite;
    size_t overwrite_count;
    const char *overwrite_variable;
    const char *power_meter;
    struct protected_path *protected_paths;
    size_t protected_count;
    bool drop_caches, resumes;
    uint32_t *served;
    size_t served_count;
    struct outcome outcome; /* of the last run, until the leader asks for it */
    struct run_summary summary;
    struct reporter reporter;
    bool stuck;
};

/* Held back, since the leader takes no message while it measures. */
static char **warnings;
static size_t warning_count;

static void hold_warning(const char *text)
{
    *ARRAY_APPEND(warnings, warning_count) = text_copy(text);
}

static bool tell_with_warnings(const struct message *message)
{
    for (size_t i = 0; i < warning_count; i++) {
        link_send(LEADER, &(struct message){ .kind = CALL_WARNING, .text = warnings[i] });
        free(warnings[i]);
    }
    free(warnings);
    warnings = NULL;
    warning_count = 0;
    return link_send(LEADER, message);
}

static void answer(const struct error *failure, uint64_t memory_bytes, const char *text)
{
    tell_with_warnings(&(struct message){ CALL_ANSWER,
                                          { failure ? failure->status : STATUS_OK, memory_bytes },
                                          failure ? failure->text : text });
}

static bool barrier(void *unused, bool ready, uint64_t *sum)
{
    struct message release;

    (void)unused;
    if (!tell_with_warnings(&(struct message){ CALL_ARRIVE, { ready, *sum }, NULL }) ||
        !link_receive(LEADER, &release))
        return false;
    clock_sleep_until(clock_now_ns() + release.words[2]);
    *sum = release.words[1];
    return release.words[0] != 0;
}

static void take_place(struct follower *follower, const struct message *call)
{
    for (char *rest = (char *)call->text; *rest == ' ';)
        *ARRAY_APPEND(follower->served, follower->served_count) =
            (uint32_t)strtoul(rest + 1, &rest, 10);
    follower->local =
        executor_local(&(struct executor_place){ .rank = link_rank(),
                                                 .rank_count = link_rank_count(),
                                                 .host_rank = (uint32_t)call->words[0],
                                                 .host_rank_count = (uint32_t)call->words[1],
                                                 .served = follower->served,
                                                 .served_count = follower->served_count,
                                                 .hooks = { .barrier = barrier } });
}

static void take_option(struct follower *follower, const struct message *call)
{
    char *text = text_copy(call->text);

    *ARRAY_APPEND(follower->options, follower->option_count) = text;
    if (call->words[0] == OPTION_OVERWRITE)
        *ARRAY_APPEND(follower->overwrite, follower->overwrite_count) = text;
    else if (call->words[0] == OPTION_OVERWRITE_VARIABLE)
        follower->overwrite_variable = text;
    else if (call->words[0] == OPTION_DROP_CACHES)
        follower->drop_caches = true;
    else if (call->words[0] == OPTION_POWER_METER)
        follower->power_meter = text;
    else if (call->words[0] == OPTION_RESUMES)
        follower->resumes = true;
    else if (call->words[0] == OPTION_LIVE)
        follower->reporter.every_ns = call->words[1];
    else
        *ARRAY_APPEND(follower->protected_paths, follower->protected_count) =
            (struct protected_path){ text, (enum file_role)call->words[1] };
}

/* The leader has printed the profile's warnings, so only errors are news. */
static bool read_profile(struct follower *follower, const struct message *call, struct error *err)
{
    struct diagnostics list = { 0 };

    follower->profile = profile_read(
        &(struct profile_request){
            .purpose = PURPOSE_RUN, .text = call->text, .under_way = true, .from_leader = true },
        &list);
    if (!follower->profile)
        diagnostics_print(&list);
    diagnostics_free(&list);
    if (!follower->profile)
        return error_input(err, "the profile that rank 0 sent is not valid here");
    return member_paths_hash(follower->profile) == call->words[1] ||
           error_input(err,
                       "a path cannot be passed to other ranks, because it begins or ends with a "
                       "blank or is not printable UTF-8; name it through a symbolic link");
}

/* The events of -y are left to the leader, whose host the user is on. */
static void admit(struct follower *follower, const struct message *call)
{
    struct strbuf description;
    uint64_t memory_bytes = 0;
    struct error err;
    bool is_valid = read_profile(follower, call, &err);

    strbuf_open(&description);

    struct executor_request request = {
        .profile = follower->profile,
        .overwrite = follower->overwrite,
        .overwrite_count = follower->overwrite_count,
        .overwrite_variable = follower->overwrite_variable,
        .protected_paths = follower->protected_paths,
        .protected_count = follower->protected_count,
        .power_meter = follower->power_meter,
        .drop_caches = follower->drop_caches,
        .resumes = follower->resumes,
        .description = call->words[0] ? description.stream : NULL,
    };

    reporter_observe(&follower->reporter, request.observers);

    bool admitted =
        is_valid && follower->local.admit(follower->local.context, &request, &memory_bytes, &err);

    strbuf_close(&description);
    answer(admitted ? NULL : &err, memory_bytes, description.text);
    free(description.text);
}

static void begin(struct follower *follower, const struct message *call)
{
    struct error err;

    (void)call;
    answer(member_begin(&follower->local, &err) ? NULL : &err, 0, NULL);
}

/* Other ranks may run for much longer. */
static void answer_questions(void *context)
{
    struct follower *follower = context;

    reporter_answer_with(&follower->reporter, &follower->outcome);
}

static void run(struct follower *follower, const struct message *call)
{
    double *most = NULL;
    size_t most_count = 0;

    for (char *rest = (char *)call->text; *rest == ' ';)
        *ARRAY_APPEND(most, most_count) = strtod(rest + 1, &rest);

    const struct scheduled_run scheduled = {
        .label = { .span = (uint32_t)call->words[0], .point = (uint32_t)call->words[1] },
        .value = call->words[2],
        .sequence = (uint32_t)call->words[3],
        .measures_most = strcmp(call->text, MEASURES_MOST) == 0,
        .most_per_second = most,
    };

    follower->reporter.run++;
    member_run(&follower->local, follower->profile, &scheduled, &follower->outcome,
               &follower->summary);
    free(most);
    follower->stuck = executor_may_be_stuck(&follower->outcome);
    link_while_waiting(answer_questions, follower);
    link_settle_posts();
    answer(NULL, 0, NULL);
}

static void tell_age(struct follower *follower, const struct message *call)
{
    uint64_t age_ns = clock_read_ns(CLOCK_REALTIME) - follower->outcome.start_wall_ns;

    link_send(LEADER, &(struct message){ call->kind, { age_ns }, NULL });
}

static void forget_run(struct follower *follower)
{
    link_while_waiting(NULL, NULL);
    outcome_free(&follower->outcome);
    summary_free(&follower->summary);
}

static void tell_outcome(struct follower *follower, const struct message *call)
{
    char *text =
        summary_pack(&follower->outcome, &follower->summary.metrics, &follower->summary.checks);

    link_send(LEADER, &(struct message){ .kind = call->kind, .text = text });
    free(text);
    forget_run(follower);
}

static void close_executor(struct follower *follower)
{
    if (follower->local.context)
        follower->local.finish(follower->local.context);
    follower->local.context = NULL;
}

static void finish(struct follower *follower, const struct message *call)
{
    (void)call;
    close_executor(follower);
    link_settle_posts();
    answer(NULL, 0, NULL);
}

static void (*const handlers[CALL_LEAVE])(struct follower *, const struct message *) = {
    [CALL_PLACE] = take_place,
    [CALL_OPTION] = take_option,
    [CALL_ADMIT] = admit,
    [CALL_BEGIN] = begin,
    [CALL_RUN] = run,
    [CALL_AGE] = tell_age,
    [CALL_OUTCOME] = tell_outcome,
    [CALL_FINISH] = finish,
};

/* Whether all ranks are leaving together. */
static bool obey(struct follower *follower)
{
    char *hello = text_format(DISKSPD_VERSION " %s", member_host().text);
    struct message call;

    notice_divert(hold_warning);
    link_send(LEADER, &(struct message){ .kind = CALL_HELLO, .text = hello });
    free(hello);
    while (link_receive(LEADER, &call)) {
        if (call.kind < 0 || call.kind >= CALL_LEAVE || !handlers[call.kind])
            return call.kind == CALL_LEAVE && call.words[0];
        handlers[call.kind](follower, &call);
    }
    notice_error("rank %" PRIu32 " on %s has stopped, because rank 0 no longer answers",
                 link_rank(), member_host().text);
    return false;
}

static void free_follower(struct follower *follower)
{
    forget_run(follower);
    for (size_t i = 0; i < follower->option_count; i++)
        free(follower->options[i]);
    free(follower->options);
    free(follower->served);
    free(follower->overwrite);
    free(follower->protected_paths);
    profile_free(follower->profile);
}

int follower_main(void)
{
    struct follower follower = { 0 };
    bool together = obey(&follower);
    /* The batch's status is the leader's to give. */
    int status = stop_signal() ? STATUS_SIGNAL + stop_signal()
                 : together    ? STATUS_OK
                               : STATUS_FAILED;

    close_executor(&follower);
    link_close(together);
    if (follower.stuck) {
        outlet_drain(outlet_of(STDERR_FILENO));
        _exit(status);
    }
    free_follower(&follower);
    return status;
}
