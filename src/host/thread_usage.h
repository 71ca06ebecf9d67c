/* What the kernel has charged one thread of this process with. Any other thread may read it, also
 * while that one hangs in the kernel. */
#pragma once
#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

/* What cannot be read is 0. */
struct thread_usage {
    uint64_t time_ns; /* of the reading; in a change, between the two */
    uint64_t cpu_ns;
    uint64_t user_ns; /* a part of that, known only to the kernel's tick */
    uint64_t switches;
    uint64_t major_faults, minor_faults;
};

/* `id` is the thread's own gettid(). */
struct thread_usage thread_usage_read(pthread_t thread, pid_t id);

struct thread_usage thread_usage_change(struct thread_usage before, struct thread_usage after);
