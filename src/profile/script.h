/* The script of a replay: the requests that a trace holds for it, in the order of their times. A
 * trace is scanned once for its facts, and each run then reads it again and holds it to those. So
 * no run can issue what the guards were not told of. Memory does not grow with the trace's events.
 * An open script belongs to one thread at a time; facts do not change. */
#pragma once
#include <sys/stat.h>

#include "base/error.h"
#include "trace/disks.h"
#include "trace/event.h"
#include "workload/replay/replay.h"

enum { SCRIPT_WINDOW_REQUESTS = 65536 };

struct script_facts {
    char *path;
    char *chosen;     /* a disk's name, TRACE_ALL_DISKS, or NULL for the only one */
    struct stat file; /* as it was scanned */
    uint64_t hash;    /* of all its events */
    struct trace_facts trace;
    struct trace_disks disks; /* that are read, written or trimmed */

    /* Of the requests that are replayed. */
    uint64_t counts[BLOCK_OP_COUNT];
    uint64_t total;
    uint64_t first_ns, length_ns;
    uint64_t extent_bytes;
    uint64_t largest_bytes;   /* of a read or write */
    uint64_t align_bytes;     /* a power of two that divides every offset and length */
    uint64_t off_sector_line; /* of the first that is not in whole sectors of 512 bytes, or 0 */
    uint64_t too_late;        /* stand too far from their place to be put in order */
    uint64_t guessed_offsets;
    uint64_t unknown_writes; /* that may have been durable */
    bool has_durable_writes;
    bool was_direct; /* they all went past the page cache */
};

/* NULL on failure. An error does not quote the trace, except to list the names of its disks. */
struct script_facts *script_scan(const char *path, const char *chosen, struct error *err);
void script_facts_free(struct script_facts *facts);

struct script;

/* Borrows the facts. NULL on failure, as when the trace has changed. */
struct script *script_open(const struct script_facts *facts, struct error *err);
void script_close(struct script *script);

enum script_next {
    SCRIPT_REQUEST,
    SCRIPT_AGAIN, /* it has read on without finding one, and the caller may now want to stop */
    SCRIPT_END,
    SCRIPT_ERROR,
};

/* Offsets are in the disks laid side by side, and times are those of Load 100. */
enum script_next script_next(struct script *script, struct replay_request *request,
                             struct error *err);

/* Whether the open file still is as it was scanned. */
bool script_is_unchanged(const struct script *script, struct error *err);
