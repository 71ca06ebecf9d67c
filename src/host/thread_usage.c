#include "host/thread_usage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/kernel_file.h"

/* The columns of a task's stat file, counted from the one after its name. */
enum { MINOR_FAULTS = 7, MAJOR_FAULTS = 9, USER_TICKS = 11, COLUMNS };

struct thread_usage thread_usage_read(pthread_t thread, pid_t id)
{
    char *stat = kernel_text("/proc/self/task/%d/stat", id);
    char *status = kernel_text("/proc/self/task/%d/status", id);
    const char *gap = stat ? strrchr(stat, ')') : NULL;
    uint64_t column[COLUMNS] = { 0 };
    uint64_t waited = 0, preempted = 0;
    clockid_t clock;

    for (size_t i = 0; gap && i < COLUMNS; i++)
        if ((gap = strchr(gap + 1, ' ')))
            column[i] = strtoull(gap, NULL, 10);
    kernel_field_number(status, "voluntary_ctxt_switches", &waited);
    kernel_field_number(status, "nonvoluntary_ctxt_switches", &preempted);
    free(stat);
    free(status);
    return (struct thread_usage){
        .time_ns = clock_now_ns(),
        .cpu_ns = pthread_getcpuclockid(thread, &clock) == 0 ? clock_read_ns(clock) : 0,
        .user_ns = multiply_divide(column[USER_TICKS], NS_PER_S, (uint64_t)sysconf(_SC_CLK_TCK)),
        .switches = waited + preempted,
        .major_faults = column[MAJOR_FAULTS],
        .minor_faults = column[MINOR_FAULTS],
    };
}

struct thread_usage thread_usage_change(struct thread_usage before, struct thread_usage after)
{
    uint64_t cpu_ns = counter_change(before.cpu_ns, after.cpu_ns);

    return (struct thread_usage){
        .time_ns = counter_change(before.time_ns, after.time_ns),
        .cpu_ns = cpu_ns,
        .user_ns = min_u64(counter_change(before.user_ns, after.user_ns), cpu_ns),
        .switches = counter_change(before.switches, after.switches),
        .major_faults = counter_change(before.major_faults, after.major_faults),
        .minor_faults = counter_change(before.minor_faults, after.minor_faults),
    };
}
