/* What a time span needs of the machine, by arithmetic alone, so that a refusal is immediate. One
 * thread at a time. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "host/topology.h"
#include "profile/profile.h"

struct plan_needs {
    uint64_t memory_bytes;
    uint64_t threads;
    uint64_t descriptors;
};

/* Refuses, without touching a file, a span that this machine cannot run: its CPUs, back end,
 * memory, descriptors, AIO slots and the source files of -Z. `needs` is filled either way. May
 * raise the soft limit on descriptors. */
bool plan_check(const struct span_spec *span, const struct topology *topology, uint32_t rank_count,
                struct plan_needs *needs, struct error *err);

/* Refuses more memory than the process can have. */
bool plan_check_memory(uint64_t bytes, const char *for_what, struct error *err);

/* For outputs, libraries and the counters' files. */
enum { SPARE_DESCRIPTORS = 32 };

/* Raises the soft limit on descriptors towards `wanted`, and returns the limit. */
uint64_t plan_allow_descriptors(uint64_t wanted);

/* How many rows each thread's log of a target has room for. */
size_t plan_log_rows(const struct span_spec *span, uint32_t rank_count);
