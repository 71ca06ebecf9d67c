/* What a trace did to a *family*: the files whose paths differ only in their numbers. Families
 * that behave alike are later added up into roles, which have the same figures. Pure. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "fit/sizes.h"

/* A trace's operations as a profile would tell them apart. */
enum fit_op {
    FIT_READ, /* these three have sizes */
    FIT_WRITE,
    FIT_TRIM,
    FIT_FLUSH,
    FIT_DURABLE, /* no call of its own: it follows a write with O_DSYNC, which is as good as a flush
                  */
    FIT_FLUSH_DIRECTORY,
    FIT_CREATE,
    FIT_OPEN,
    FIT_CLOSE,
    FIT_STAT,
    FIT_MISS, /* a name was looked up, and is not there */
    FIT_TOUCH,
    FIT_TRUNCATE,
    FIT_RENAME,
    FIT_DELETE,
    FIT_LIST,
    FIT_MAKE_DIRECTORY,
    FIT_REMOVE_DIRECTORY,

    /* No profile can issue the rest. */
    FIT_FLUSH_RANGE,
    FIT_FLUSH_ALL,
    FIT_ALLOCATE,
    FIT_LINK,
    FIT_MAP,
    FIT_FAILURE,
    FIT_OP_COUNT,

    FIT_SIZED_OPS = FIT_TRIM + 1,
    FIT_PROFILE_OPS = FIT_FLUSH_RANGE,
};

/* For people: "flush directory". */
extern const char *const fit_op_names[FIT_OP_COUNT];

struct op_sum {
    double count, bytes, busy_ns;
    uint64_t longest_ns;
};

enum { FAMILY_REGISTERS = 64 };

/* A target has one setting for all its I/O. Each errs to the side that does not flatter storage. */
#define LEAST_DIRECT_SHARE 0.2
#define LEAST_WRITE_THROUGH_SHARE 0.9

struct family {
    struct op_sum ops[FIT_OP_COUNT];
    struct size_mix sizes[FIT_SIZED_OPS]; /* without the reads that found nothing */

    /* How many of the reads and writes were so. */
    double in_sequence[FIT_WRITE + 1]; /* going on where the file's last one ended */
    double appends, direct, asynchronous, on_device, lacking_flags;
    double direct_bytes;
    double data_flushes, replacements; /* of the flushes, and of the renamings */

    double files, old_files, directories; /* old ones were there before the trace */
    double data_files;                    /* that were read or written */
    double touched_bytes;                 /* in each, from the lowest offset to the highest */
    bool in_system;                       /* they lie among programs, libraries and settings */
    uint8_t registers[FAMILY_REGISTERS];  /* a HyperLogLog sketch of the files' names */
};

enum file_use {
    /* Of files that stay open. */
    USE_DATA,
    USE_LOG,
    USE_INPUT,
    USE_OUTPUT,

    /* Of those that come and go, or are opened for each use. */
    USE_JOURNAL,
    USE_CHANGING,
    USE_LASTING,
    USE_FOLDERS,
    USE_SYSTEM, /* only read, as when a program starts */
};

struct behaviour {
    enum file_use use;
    bool direct, synchronous, asynchronous; /* only of files that stay open */
};

static inline bool use_stays_open(enum file_use use)
{
    return use <= USE_OUTPUT;
}

void family_note_name(struct family *family, uint64_t key);
void family_merge(struct family *into, const struct family *from);

/* Of all operations, and of the reads and writes. */
double family_ops(const struct family *family);
double family_transfers(const struct family *family);
double family_busy_ns(const struct family *family);

/* A file that the census had forgotten is counted again when it comes back. This corrects for it:
 * the share of `files` that are different ones. */
double family_distinct_share(const struct family *family);

/* Whether nearly all its writes are durable by themselves. */
bool family_writes_through(const struct family *family);

/* The share of its reads and writes that are direct, by their number or their bytes, whichever is
 * higher. */
double family_direct_share(const struct family *family);

/* Whether most of its flushes are fdatasync. */
bool family_flushes_data_only(const struct family *family);

/* `all_ops` is the number in the whole trace so far. */
struct behaviour family_behaviour(const struct family *family, double all_ops);

/* Below 64, and the same for like behaviour. */
unsigned behaviour_number(struct behaviour behaviour);
