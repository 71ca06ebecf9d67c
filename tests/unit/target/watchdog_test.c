#include "target/watchdog.h"

#include <stdatomic.h>
#include <unistd.h>

#include "support/test.h"

static struct error err;
static int ends[2];
static atomic_bool went_on;

static bool wait_for_a_byte(void *timeout_ns, struct error *unused)
{
    char byte;

    (void)unused;
    watchdog_attend("t.dat", *(uint64_t *)timeout_ns);

    bool ok = read(ends[0], &byte, 1) == 1;
    went_on = true;
    return ok;
}

static bool always(void)
{
    return true;
}

TEST_CASES(work_that_was_given_up_never_goes_on, 2)
{
    uint64_t timeout_ns = _i ? 0 : NS_PER_S;
    struct watchdog_hooks hooks = { .stop_requested = _i ? always : NULL };

    ck_assert_int_eq(pipe(ends), 0);
    ck_assert(!watchdog_run(wait_for_a_byte, &timeout_ns, &hooks, &err));
    ck_assert_int_eq(err.status, _i ? STATUS_SIGNAL : STATUS_FAILED);
    assert_contains(err.text, "t.dat");
    ck_assert(watchdog_gave_up());
    ck_assert_int_eq(write(ends[1], "x", 1), 1);
    sleep_ms(200);
    ck_assert(!went_on);
}

static void wait_on_each_thread(void *waiting)
{
    char byte;

    ++*(atomic_int *)waiting;
    went_on = read(ends[0], &byte, 1) == 1;
}

static bool spread_over_four(void *waiting, struct error *unused)
{
    (void)unused;
    watchdog_attend("tree", NS_PER_S);
    watchdog_spread(wait_on_each_thread, waiting, 4);
    return true;
}

TEST(all_threads_of_spread_work_are_given_up_together)
{
    static atomic_int waiting;

    ck_assert_int_eq(pipe(ends), 0);
    ck_assert(!watchdog_run(spread_over_four, &waiting, &(struct watchdog_hooks){ 0 }, &err));
    wait_until(waiting == 4);
    ck_assert_int_eq(write(ends[1], "xxxx", 4), 4);
    sleep_ms(200);
    ck_assert(!went_on);
}
