/* Ends a bare loop by a signal, so that the loop reads no clock. */
#pragma once
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "base/clock.h"

static volatile sig_atomic_t finished;

static inline void finish(int signal_number)
{
    finished = signal_number;
}

/* Returns the time at which it began. */
static inline uint64_t start_timer(double seconds)
{
    struct timespec span = clock_timespec((uint64_t)(seconds * NS_PER_S));

    signal(SIGALRM, finish);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { span.tv_sec, span.tv_nsec / 1000 } },
              NULL);
    return clock_now_ns();
}

static inline void print_rate(uint64_t count, uint64_t began_ns)
{
    printf("%.0f\n", (double)count * NS_PER_S / (double)(clock_now_ns() - began_ns));
}
