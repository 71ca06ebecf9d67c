/* How much more this process may take from the machine. Each call reads afresh and keeps nothing,
 * so any thread may call. `root` is the folder that holds proc/ and sys/: "" for this machine. */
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

/* The size of the pages that MAP_HUGETLB gives by default; 0 if the kernel has none. */
uint64_t capacity_huge_page_bytes(const char *root);

/* The least that the enclosing hugetlb cgroups leave of pages of that size; UINT64_MAX if none sets
 * a limit. Beyond it mmap may still succeed, and the first touch of a page then raises SIGBUS. */
uint64_t capacity_huge_page_room_bytes(const char *root);

/* kernel.io_uring_disabled: 1 keeps io_uring for kernel.io_uring_group and privileged processes,
 * 2 denies it to all. 0 if it is allowed, or the kernel has no such setting. */
int capacity_io_uring_disabled(const char *root);
