/* What is timed and reported. An operation is a name and some traits. A run lists its own, and what
 * reads a run picks among them by trait or by name, so a new operation needs no code there. */
#pragma once
#include <stdbool.h>
#include <string.h>

enum op_trait {
    OPS_PRIMARY = 1 << 0, /* the work that a target is given, and that pacing counts */
    OPS_REQUEST = 1 << 1, /* one request to the storage; otherwise several, timed as a whole */
    OPS_READING = 1 << 2,
    OPS_WRITING = 1 << 3,
    OPS_TRIMMING = 1 << 4,
    OPS_FLUSHING = 1 << 5,
    OPS_DURABLE = 1 << 6,  /* it ends when the storage says that earlier writes are safe */
    OPS_METADATA = 1 << 7, /* it works on names and attributes, and moves no data */
    OPS_SCENARIO = 1 << 8, /* a whole scenario of file operations, named by the user */
    OPS_COPYING = 1 << 9,  /* the kernel moves the data, or only shares it */

    /* What DiskSpd calls I/O, and what a metric covers unless it names an operation. */
    OPS_TRANSFER = OPS_READING | OPS_WRITING,
};

struct op_desc {
    const char *name;
    unsigned traits;
};

/* The operations that this product names, in the order of reports. A commit is a write together
 * with what makes it durable. On a file target none is primary, since its scenarios are. */
enum operation {
    OP_READ,
    OP_WRITE,
    OP_FLUSH,
    OP_TRIM,
    OP_COMMIT,
    /* Only scenarios issue the rest. */
    OP_CREATE,
    OP_OPEN,
    OP_CLOSE,
    OP_COPY,
    OP_STAT,
    OP_TOUCH,
    OP_TRUNCATE,
    OP_RENAME,
    OP_DELETE,
    OP_LIST,
    OP_MKDIR,
    OP_RMDIR,
    OP_COUNT
};

enum { BLOCK_OP_COUNT = OP_CREATE };

extern const struct op_desc operations[OP_COUNT];

/* OP_COUNT for any other name. */
enum operation operation_find(const char *name);

/* Picks the operation of this name or, without a name, those that have any of these traits. */
struct op_filter {
    const char *name;
    unsigned traits;
};

#define OP_NAMED(text) ((struct op_filter){ .name = (text) })
#define OPS_WITH(any_of) ((struct op_filter){ .traits = (any_of) })

static inline bool op_matches(struct op_filter filter, const char *name, unsigned traits)
{
    return filter.name ? strcmp(filter.name, name) == 0 : (filter.traits & traits) != 0;
}

/* Which way data moves, for the kernel's counters and DiskSpd's layouts, which know only these. */
enum direction { DIRECTION_READ, DIRECTION_WRITE, DIRECTION_COUNT };

static inline unsigned direction_trait(enum direction direction)
{
    return direction == DIRECTION_READ ? OPS_READING : OPS_WRITING;
}
