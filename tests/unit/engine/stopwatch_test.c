#include <inttypes.h>

#include "engine/stopwatch.h"
#include "support/shell.h"

#define START_NS (5 * NS_PER_S)
#define START_TICKS UINT64_C(777000000000)

/* Set at the whole millisecond `ms` of a counter of 2 GHz, which has jumped by `jump` ticks. */
static void set_at(struct stopwatch *watch, uint64_t ms, int64_t jump)
{
    uint64_t now_ns = START_NS + ms * NS_PER_MS;

    stopwatch_set(watch, now_ns, START_TICKS + 2000000 * ms + (uint64_t)jump, now_ns + 50);
}

static struct stopwatch running(void)
{
    struct stopwatch watch = { .may_count = true };

    for (uint64_t ms = 0; ms < 3; ms++) {
        ck_assert_uint_eq(watch.good_ticks, 0);
        set_at(&watch, ms, 0);
    }
    return watch;
}

TEST(ticks_become_the_clocks_time_for_a_millisecond)
{
    struct stopwatch watch = running();
    uint64_t ticks = START_TICKS + 4000000, good = watch.good_ticks;

    ck_assert_uint_eq(stopwatch_time_ns(&watch, ticks + 1000, good), START_NS + 2000500);
    ck_assert_uint_eq(stopwatch_time_ns(&watch, ticks + 1999998, good), START_NS + 2999999);
    ck_assert_uint_eq(stopwatch_time_ns(&watch, ticks + 2000000, good), 0);
    ck_assert_uint_eq(stopwatch_time_ns(&watch, ticks - 1, good), 0);
}

/* The counter ran on while the machine slept, was reset, stood still, or is 0.2% off. */
static const int64_t jumps[] = { 60000000000, -777000000000, -2000000, 4000, -4000 };

TEST_EACH(after_a_jump_it_waits_for_two_scales_that_agree, jumps)
{
    struct stopwatch watch = running();

    for (uint64_t ms = 3; ms < 5; ms++) {
        set_at(&watch, ms, jumps[_i]);
        ck_assert_uint_eq(watch.good_ticks, 0);
    }
    set_at(&watch, 5, jumps[_i]);
    ck_assert_uint_eq(watch.good_ticks, 2000000);
}

TEST(an_interrupted_setting_is_not_used)
{
    struct stopwatch watch = running();

    stopwatch_set(&watch, START_NS + 3000000, START_TICKS + 6001000, START_NS + 3000600);
    ck_assert_uint_eq(watch.good_ticks, 0);
    set_at(&watch, 4, 0);
    ck_assert_uint_eq(watch.good_ticks, 2000000);
}

TEST(the_counter_is_used_only_where_the_kernel_uses_it)
{
    const char *folder = "root/sys/devices/system/clocksource/clocksource0";
    const char *path = test_format("%s/current_clocksource", folder);

    ck_assert(!stopwatch_may_count("root"));
    shell_ok("mkdir -p %s", folder);
    write_text(path, "kvm-clock\n");
    ck_assert(!stopwatch_may_count("root"));
    write_text(path, "tsc-early\n");
    ck_assert(!stopwatch_may_count("root"));
    write_text(path, "tsc\n");
    ck_assert(stopwatch_may_count("root") == (stopwatch_ticks() > 0));
}

/* Calls of 0 to 3 ms. The stopwatch may be off by a thousandth of 2 ms, and its setting's doubt. */
TEST_CASES(its_times_are_those_of_the_clock, 2)
{
    struct stopwatch watch = { .may_count = _i == 1 };
    uint64_t slack_ns = watch.may_count ? 2500 : 0, last_ns = clock_now_ns();
    size_t counted = 0;

    if (watch.may_count && !stopwatch_may_count(""))
        test_skip("the kernel does not keep time by the processor's counter");
    for (uint64_t i = 1; i <= 100000; i++) {
        uint64_t before_ns = clock_now_ns(), started_ns = stopwatch_start(&watch, last_ns);
        uint64_t entered_ns = clock_now_ns();

        if (i % 1000 == 0)
            clock_sleep_until(entered_ns + i * 30);

        uint64_t left_ns = clock_now_ns(), stopped_ns = stopwatch_stop(&watch, started_ns);
        uint64_t after_ns = clock_now_ns();

        if (started_ns < last_ns || started_ns + slack_ns < before_ns ||
            started_ns > entered_ns + slack_ns || stopped_ns < started_ns ||
            stopped_ns + slack_ns < left_ns || stopped_ns > after_ns + slack_ns)
            test_fail("from %" PRId64 " ns after the clock to %" PRId64 " ns after it",
                      (int64_t)(started_ns - before_ns), (int64_t)(stopped_ns - left_ns));
        counted += watch.good_ticks > 0;
        last_ns = stopped_ns;
    }
    ck_assert((counted > 0) == watch.may_count);
}
