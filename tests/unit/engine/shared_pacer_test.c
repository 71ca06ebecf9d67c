#include "engine/shared_pacer.h"

#include "base/clock.h"
#include "support/test.h"

#define MS NS_PER_MS

static struct pacer own[3];

static struct shared_pacer *join_three(struct pace pace, uint32_t ranks)
{
    struct shared_pacer *shared = test_keep(shared_pacer_new(
        &(struct target_plan){ .pace = pace, .turn_step = ranks, .shares_pace = true }));

    for (size_t i = 0; i < COUNT_OF(own); i++) {
        pacer_init_single(&own[i]);
        shared_pacer_join(shared, &own[i], NS_PER_S);
    }
    return shared;
}

/* The thread runs what it holds, until `end_ns`. */
static void work(struct shared_pacer *shared, struct pacer *thread, uint64_t end_ns)
{
    pacer_take(thread, thread->due_ns, 0);
    shared_pacer_next(shared, thread, end_ns);
}

TEST(a_busy_thread_holds_up_nothing_but_its_own_work)
{
    struct shared_pacer *shared =
        join_three((struct pace){ PACE_EVEN, .count = 1000, .period_ns = NS_PER_S }, 1);

    /* The first never comes back. */
    for (uint64_t turn = 1; turn < 20; turn++) {
        struct pacer *thread = &own[2 - turn % 2];

        ck_assert_uint_eq(thread->due_ns, NS_PER_S + turn * MS);
        work(shared, thread, thread->due_ns + 1);
    }
}

TEST(ranks_take_turns_on_the_schedule)
{
    join_three((struct pace){ PACE_EVEN, .count = 1000, .period_ns = NS_PER_S, .turn = 1 }, 2);
    for (uint64_t i = 0; i < COUNT_OF(own); i++)
        ck_assert_uint_eq(own[i].due_ns, NS_PER_S + (2 * i + 1) * MS);
}

TEST(threads_beyond_the_users_get_no_work)
{
    struct shared_pacer *shared =
        join_three((struct pace){ PACE_USERS, .count = 2, .period_ns = MS }, 1);

    work(shared, &own[0], 2 * NS_PER_S);
    ck_assert_uint_ge(own[0].due_ns, 2 * NS_PER_S);
    ck_assert_uint_lt(own[1].due_ns, 2 * NS_PER_S);
    ck_assert_uint_eq(own[2].due_ns, TIME_NEVER);
}

TEST(no_user_waits_while_a_thread_sleeps_for_a_later_one)
{
    struct shared_pacer *shared =
        join_three((struct pace){ PACE_USERS, .count = 50, .period_ns = MS }, 1);

    for (int round = 0; round < 1000; round++) {
        struct pacer *first = own;

        for (struct pacer *thread = own; thread < own + COUNT_OF(own); thread++) {
            ck_assert_uint_le(thread->due_ns, shared->pacer.due_ns);
            first = thread->due_ns < first->due_ns ? thread : first;
        }
        work(shared, first, first->due_ns + 1000);
    }
}
