/* The machine's CPUs as hwloc sees them, and binding to one. A struct topology owns its memory, and
 * any thread may use it after topology_read. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* DiskSpd's processor groups: CPU n is number n % 64 of group n / 64. */
enum { CPUS_PER_GROUP = 64 };

struct topology_cpu {
    uint32_t number;           /* the kernel's */
    uint32_t socket;           /* from 0, without gaps */
    uint32_t node;             /* the kernel's number */
    uint32_t core;             /* from 0 over the whole machine, in the order of their first CPUs */
    uint32_t group_core;       /* the same, counted within the CPU's group */
    uint32_t efficiency_class; /* higher is faster; all 0 unless the cores differ */
    bool allowed;              /* by the cpuset and by the affinity mask at topology_read */
};

struct topology_cache {
    uint32_t level;
    uint32_t ways; /* 0 if unknown */
    uint32_t line_bytes;
    uint64_t size_bytes;
    const char *type; /* "Unified", "Data" or "Instruction" */
    uint32_t *cpus;   /* the numbers of those that share it, ascending */
    size_t cpu_count;
};

struct topology {
    struct topology_cpu *cpus; /* every online CPU, by ascending number */
    size_t cpu_count;
    size_t allowed_count;
    size_t core_count;
    size_t socket_count;
    struct topology_cache *caches;
    size_t cache_count;
    struct hwloc_topology *hwloc;
};

/* Call before any thread is bound. hwloc's variables apply, so HWLOC_SYNTHETIC or HWLOC_FSROOT
 * describes another machine; binding then does nothing. */
bool topology_read(struct topology *topology, struct error *err);
void topology_free(struct topology *topology);

/* NULL if no such CPU is online. */
const struct topology_cpu *topology_find(const struct topology *topology, uint32_t number);

/* As the kernel writes such lists: "0-3,8". Free it. */
char *topology_list_cpus(const struct topology *topology, bool only_allowed);

/* Binds the calling thread to one CPU. Any number of threads may call it at once. */
bool topology_bind(const struct topology *topology, uint32_t number, struct error *err);

/* The same for a list such as "0-3,8", among whose CPUs the thread may then move. */
bool topology_bind_list(const struct topology *topology, const char *list, struct error *err);
