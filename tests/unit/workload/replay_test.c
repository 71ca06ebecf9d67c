#include "support/test.h"
#include "workload/replay/replay.h"

static struct replay_workload replay;
static void *lane;
static struct work work;
static uint64_t when_ns;

static void start(uint64_t writes, uint64_t flushes)
{
    static char data[1];

    replay_init(&replay, (uint64_t[BLOCK_OP_COUNT]){ [OP_WRITE] = writes, [OP_FLUSH] = flushes },
                1000, false);
    lane = replay.base.kind->open(&replay.base, &(struct lane_setup){ .fixed_data = data });
}

static void put(enum operation op, uint64_t due_ns)
{
    replay_put(&replay, &(struct replay_request){ due_ns, .bytes = op == OP_WRITE, (uint8_t)op });
}

static enum next ask(uint64_t elapsed_ns)
{
    work.elapsed_ns = elapsed_ns;
    return replay.base.kind->next(lane, &work, &when_ns);
}

TEST(a_late_request_keeps_its_due_time)
{
    start(1, 0);
    put(OP_WRITE, 100);
    ck_assert_int_eq(ask(99), NEXT_LATER);
    ck_assert_uint_eq(when_ns, 100);
    ck_assert_int_eq(ask(500), NEXT_READY);
    ck_assert_uint_eq(when_ns, 100);
    ck_assert_int_eq(ask(500), NEXT_END);
}

TEST(a_flush_goes_once_the_writes_before_it_are_done)
{
    start(1, 1);
    put(OP_WRITE, 0);
    put(OP_FLUSH, 0);
    ck_assert_int_eq(ask(0), NEXT_READY);
    ck_assert_int_eq(ask(10), NEXT_LATER);
    ck_assert_uint_eq(when_ns, TIME_NEVER);
    replay.base.kind->done(lane, &work, &(struct completion){ .result = 1 });
    ck_assert_int_eq(ask(20), NEXT_READY);
    ck_assert_int_eq(work.request.op, OP_FLUSH);
}

TEST(an_empty_ring_counts_only_once_the_request_was_due)
{
    start(2, 0);
    ck_assert_int_eq(ask(0), NEXT_LATER);
    put(OP_WRITE, 100);
    ck_assert_int_eq(ask(50), NEXT_LATER);
    ck_assert_int_eq(ask(150), NEXT_READY);
    ck_assert_uint_eq(replay_unfed_ns(&replay), 0);
    ck_assert_int_eq(ask(150), NEXT_LATER);
    put(OP_WRITE, 200);
    ck_assert_int_eq(ask(900), NEXT_READY);
    ck_assert_uint_eq(replay_unfed_ns(&replay), 700);
}

TEST(a_wait_that_outlasts_the_run_counts_too)
{
    start(2, 0);
    ask(100);
    ask(600);
    ck_assert_uint_eq(replay_unfed_ns(&replay), 500);
    put(OP_WRITE, 400);
    ck_assert_uint_eq(replay_unfed_ns(&replay), 200);
}

TEST(a_broken_feed_ends_it_unfinished)
{
    start(2, 0);
    put(OP_WRITE, 0);
    replay.is_broken = true;
    ck_assert_int_eq(ask(0), NEXT_END);
    ck_assert_double_eq(replay.base.kind->share_left(&replay.base), 1);
}
