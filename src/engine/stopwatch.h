/* Times one system call after another on the scale of the monotonic clock, but reads the
 * processor's counter, which costs about half as much. It is set by the clock every millisecond,
 * and only between two calls, so that no correction lands in a latency. Whenever it is in doubt it
 * gives the clock's own time. A stopwatch belongs to one thread; all zeros reads only the clock. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/arith.h"
#include "base/clock.h"

struct stopwatch {
    bool may_count;
    uint64_t set_ns, set_ticks; /* the clock and the counter at one moment */
    uint64_t scale;             /* nanoseconds in 2^32 ticks, between the last two settings */
    uint64_t good_ticks;        /* for how long the setting holds; 0 while the scale is in doubt */
};

/* Whether the kernel keeps its own time by the counter. It does so only while it finds the counter
 * steady, and the same on every CPU. `root` is "" but in tests. */
bool stopwatch_may_count(const char *root);

/* Takes a reading of the counter that lay between two of the clock. */
void stopwatch_set(struct stopwatch *watch, uint64_t before_ns, uint64_t ticks, uint64_t after_ns);

/* Returns the clock's time once that has reached `last_ns`, which a stopwatch gave. The stopwatch
 * can be ahead by the error of its scale, and time must not run backwards. */
uint64_t stopwatch_catch_up(uint64_t last_ns);

/* The same, and sets the stopwatch if that is due. */
uint64_t stopwatch_renew(struct stopwatch *watch, uint64_t last_ns);

/* It needs no fence, since no instruction is moved across the entry to the kernel or the return. */
static inline uint64_t stopwatch_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

/* The time at a reading of the counter, or 0 if that lies before the setting or `most_ticks` and
 * more after it. */
static inline uint64_t stopwatch_time_ns(const struct stopwatch *watch, uint64_t ticks,
                                         uint64_t most_ticks)
{
    ticks -= watch->set_ticks;
    return ticks < most_ticks ? watch->set_ns + (ticks * watch->scale >> 32) : 0;
}

/* Before a call. `last_ns` is the last time that it gave. */
static inline __attribute__((always_inline)) uint64_t stopwatch_start(struct stopwatch *watch,
                                                                      uint64_t last_ns)
{
    if (!watch->may_count)
        return clock_now_ns();

    uint64_t now_ns = stopwatch_time_ns(watch, stopwatch_ticks(), watch->good_ticks);
    return __builtin_expect(now_ns >= last_ns, 1) ? now_ns : stopwatch_renew(watch, last_ns);
}

/* After it. The clock ends only a call that has taken a millisecond or more. */
static inline __attribute__((always_inline)) uint64_t stopwatch_stop(const struct stopwatch *watch,
                                                                     uint64_t started_ns)
{
    uint64_t now_ns =
        watch->good_ticks ? stopwatch_time_ns(watch, stopwatch_ticks(), 2 * watch->good_ticks) : 0;

    return __builtin_expect(now_ns >= started_ns, 1) ? now_ns : max_u64(clock_now_ns(), started_ns);
}
