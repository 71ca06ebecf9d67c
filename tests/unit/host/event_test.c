#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/event.h"
#include "support/test.h"

static struct error err;

/* Unique to the test, and with slashes, as a name may have. */
static const char *name(void)
{
    return scratch_path("event");
}

static struct event *create(const char *event_name)
{
    struct event *event = event_create(event_name, &err);

    ck_assert_msg(event, "%s", err.text);
    return event;
}

TEST(event_stays_set_for_all_who_hold_it_and_ends_with_the_last)
{
    struct event *first = create(name());
    struct event *other = create(test_format("%s%01000d", name(), 0));
    struct event *second = event_open(name(), &err);

    ck_assert(!event_is_set(first));
    event_set(second);
    event_close(second);
    ck_assert(event_is_set(first));
    ck_assert(!event_is_set(other));

    struct event *late = create(name());
    event_close(first);
    ck_assert(event_is_set(late));
    event_close(late);
    event_close(other);

    ck_assert_ptr_null(event_open(name(), &err));
    assert_contains(err.text, "no event named");
}

static void set_in_a_process_that_is_killed(void)
{
    int status = 0;
    pid_t child = fork();

    if (child == 0) {
        event_set(event_create(name(), &err));
        raise(SIGKILL);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status));
}

TEST(killed_holder_leaves_no_event)
{
    set_in_a_process_that_is_killed();
    ck_assert_ptr_null(event_open(name(), &err));

    set_in_a_process_that_is_killed();
    struct event *fresh = create(name());
    ck_assert(!event_is_set(fresh));

    set_in_a_process_that_is_killed();
    ck_assert(event_is_set(fresh));
    event_close(fresh);
}

/* Whoever holds the event must be found by everyone else, while others come and go. */
static int churn(void)
{
    for (int i = 0; i < 300; i++) {
        struct event *mine = event_create(name(), &err);

        event_set(mine);

        struct event *again = event_open(name(), &err);
        if (!event_is_set(again))
            return 1;
        event_close(again);
        event_close(mine);
    }
    return 0;
}

TEST(racing_processes_meet_at_one_event)
{
    enum { PROCESSES = 4 };
    int status = 0;

    for (int i = 0; i < PROCESSES; i++)
        if (fork() == 0)
            _exit(churn());
    for (int i = 0; i < PROCESSES; i++) {
        ck_assert_int_gt(wait(&status), 0);
        ck_assert_int_eq(status, 0);
    }
    ck_assert_ptr_null(event_open(name(), &err));
}
