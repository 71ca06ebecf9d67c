#include "engine/stopwatch.h"

#include <stdlib.h>
#include <string.h>

#include "base/kernel_file.h"

#define PERIOD_NS NS_PER_MS

/* Readings that lie further apart were interrupted. This is a 2,000th of the period. */
enum { MOST_DOUBT_NS = 500 };

/* Two scales in a row must agree to one part in this many. They do not after the machine slept or
 * moved to another host, or while the clock's rate is being changed. */
enum { AGREEMENT = 1000 };

bool stopwatch_may_count(const char *root)
{
    char *source =
        kernel_line("%s/sys/devices/system/clocksource/clocksource0/current_clocksource", root);
    bool is_counter = source && strcmp(source, "tsc") == 0;

    free(source);
    return is_counter && stopwatch_ticks() > 0;
}

void stopwatch_set(struct stopwatch *watch, uint64_t before_ns, uint64_t ticks, uint64_t after_ns)
{
    uint64_t earlier = watch->scale;

    watch->good_ticks = 0;
    if (after_ns - before_ns > MOST_DOUBT_NS)
        return;
    watch->scale =
        ticks > watch->set_ticks
            ? (uint64_t)(((wide_t)(before_ns - watch->set_ns) << 32) / (ticks - watch->set_ticks))
            : 0;
    watch->set_ns = before_ns;
    watch->set_ticks = ticks;
    if (watch->scale > 0 &&
        max_u64(watch->scale, earlier) - min_u64(watch->scale, earlier) < earlier / AGREEMENT)
        watch->good_ticks = (PERIOD_NS << 32) / watch->scale;
}

uint64_t stopwatch_catch_up(uint64_t last_ns)
{
    uint64_t now_ns;

    do
        now_ns = clock_now_ns();
    while (now_ns < last_ns);
    return now_ns;
}

uint64_t stopwatch_renew(struct stopwatch *watch, uint64_t last_ns)
{
    uint64_t now_ns = stopwatch_catch_up(last_ns);

    watch->good_ticks = 0;
    /* Its own period may end a little before the clock's. */
    if (now_ns - watch->set_ns < PERIOD_NS - PERIOD_NS / 10)
        return now_ns;

    uint64_t before_ns = clock_now_ns(), ticks = stopwatch_ticks();

    stopwatch_set(watch, before_ns, ticks, clock_now_ns());
    return stopwatch_stop(watch, before_ns);
}
