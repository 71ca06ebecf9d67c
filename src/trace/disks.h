/* The disks or files that a trace's requests go to, so that the user can choose among them. A table
 * owns its memory; all zeros is empty. */
#pragma once
#include <stddef.h>

#include "base/memory.h"
#include "trace/event.h"

/* In place of a disk's name, chooses all of them. */
#define TRACE_ALL_DISKS "all"

enum { TRACE_MOST_DISKS = 65536 };

struct trace_disk {
    char *name;
    uint64_t key;
    uint64_t requests;
    uint64_t extent_bytes;
    uint64_t start; /* 0, for whoever lays the disks side by side */
};

struct trace_disks {
    struct trace_disk *items; /* in the order in which they appear */
    size_t count;
    uint32_t *index;
    bool has_more; /* than TRACE_MOST_DISKS */
};

void trace_disks_count(struct trace_disks *disks, const struct trace_event *request);

/* NULL if no request went to it. */
const struct trace_disk *trace_disks_find(const struct trace_disks *disks, uint64_t key);

/* The busiest, with their counts, for a message. Free it. */
NEVER_NULL char *trace_disks_list(const struct trace_disks *disks);

void trace_disks_free(struct trace_disks *disks);
