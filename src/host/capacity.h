/* How much more this process may take from the machine. `root` is the folder that holds proc/ and
 * sys/: "" for this machine. */
#pragma once
#include <stdint.h>

struct memory_room {
    uint64_t bytes;    /* UINT64_MAX if nothing is known */
    const char *limit; /* the one that binds, for a sentence: "the cgroup's memory limit" */
};

/* The least of MemAvailable and of what every enclosing cgroup and RLIMIT_AS leave. A cgroup's page
 * cache counts as free, since the kernel gives it back. */
struct memory_room capacity_memory(const char *root);

/* fs.aio-max-nr less fs.aio-nr; UINT64_MAX if unknown. */
uint64_t capacity_aio_slots(const char *root);
