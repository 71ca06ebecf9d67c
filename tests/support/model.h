/* The model disk: a FUSE file with a known service time and number of channels, a log of every
 * request, and faults on demand. It adds 20-60 µs of its own, so model 1 ms or more where time
 * matters. By hand, see `build/tests/model-disk --help`.
 *
 *     struct model_disk disk = model_start("m", (struct model){ .service_us = 2000 });
 *     shell_ok("diskspd -Su -b4K -o8 -W0 -d0.3 %s", disk.path);
 *     struct model_log log = model_log(&disk);
 *
 * Only O_DIRECT requests of one thread arrive together. The reads with which diskspd samples a file
 * before writing to it are logged and meet faults like any other; --overwrite leaves them out.
 * The probes that tell a target from the file behind a loop device depend on what else the machine
 * has attached. They are known by O_NONBLOCK, and answered at once and off the record. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Bits, so that a set of them can select requests. */
enum model_op {
    MODEL_READ = 1 << 0,
    MODEL_WRITE = 1 << 1,
    MODEL_FLUSH = 1 << 2, /* fsync or fdatasync */
    MODEL_TRIM = 1 << 3,  /* punches a hole */

    /* The rest reach only the model file system (model_fs.h). */
    MODEL_CREATE = 1 << 4,
    MODEL_OPEN = 1 << 5,
    MODEL_CLOSE = 1 << 6,
    MODEL_COPY = 1 << 7,
    MODEL_STAT = 1 << 8,
    MODEL_TOUCH = 1 << 9, /* sets any attribute but the size */
    MODEL_TRUNCATE = 1 << 10,
    MODEL_RENAME = 1 << 11,
    MODEL_DELETE = 1 << 12,
    MODEL_LIST =
        1 << 13, /* the first request for a directory's entries; the others are not logged */
    MODEL_MKDIR = 1 << 14,
    MODEL_RMDIR = 1 << 15,
    MODEL_FLUSH_DIRECTORY = 1 << 16,
    MODEL_LOOKUP = 1 << 17,
};

enum { MODEL_OP_COUNT = 18 };

/* In the order of the bits: "read" and so on. */
extern const char *const model_op_names[MODEL_OP_COUNT];

static inline const char *model_op_name(enum model_op op)
{
    return model_op_names[__builtin_ctz(op)];
}

enum model_fault_kind {
    MODEL_HEALTHY,
    MODEL_ERROR,    /* fails with `error` */
    MODEL_SHORT,    /* moves half of the bytes */
    MODEL_EMPTY,    /* moves no bytes */
    MODEL_STALL,    /* from this request on, nothing is served for `stall_ms` */
    MODEL_HANG,     /* gets no reply until model_stop() */
    MODEL_LOSE,     /* a write that succeeds and stores nothing */
    MODEL_MISPLACE, /* a write that is stored at `landing_offset` instead */
    MODEL_CORRUPT,  /* a read or a write that has a bit flipped in its middle */
    MODEL_SLOW,     /* takes `slow_us` in place of the service time */
    MODEL_SHRINK,   /* in the file system: the file first loses its second half */
    MODEL_MIX_UP,   /* in the file system: a read that gets the data of another file nearby */
};

#define MODEL_FOREVER UINT64_MAX
#define MODEL_FAULTS 4
#define MODEL_TIMES 16
#define MODEL_PATH_BYTES 64

struct model_fault {
    enum model_fault_kind kind;
    unsigned ops;          /* the requests that count; 0 is all but lookups */
    const char *path_part; /* in the file system, only those count whose path has this in it */
    bool in_background;    /* those count that are `background`, and no others */
    /* Only those count that arrive in this period after the disk's first request. */
    unsigned from_ms;
    unsigned until_ms; /* 0 is no end */
    uint64_t nth;      /* the first of them to be hit, from 1 */
    uint64_t count;    /* how many in a row, or MODEL_FOREVER; 0 is 1 */
    int error;         /* 0 is EIO */
    unsigned stall_ms;
    unsigned slow_us;
    uint64_t landing_offset;
};

/* A limit on requests or on bytes, as a cloud volume has. Whatever is not used of `per_second` is
 * saved up, to at most `allowance`, which starts full. Savings are spent at up to
 * `burst_per_second`. So under full load a burst lasts allowance / (burst_per_second - per_second)
 * seconds. */
struct model_cap {
    uint64_t per_second; /* 0 is no cap */
    uint64_t allowance;
    uint64_t burst_per_second; /* 0 is no limit */
};

/* A volatile cache for the disk's writes, which makes it store data. When it is full, a write that
 * is chosen at random goes to the medium. A cut keeps, drops or tears, sector by sector, each write
 * that is cached or in flight. Descriptors from before it then fail with EIO, and new ones find
 * what the medium holds. It knows nothing of trims. */
struct model_cache {
    unsigned writes; /* how many it holds; 0 is no cache */
    bool ignores_flushes, ignores_write_through;
    uint64_t
        cut_at_write; /* the power fails in place of this one's completion, from 1; 0 is never */
    uint64_t seed;
};

struct model {
    uint64_t size_bytes; /* 0 is 64 MiB; any size is free of cost */
    unsigned service_us; /* of each request */
    unsigned jitter_us;  /* up to this much more, at random, so that requests overtake */
    unsigned durable_us; /* this much more for a flush, and for a write under O_DSYNC */
    unsigned channels;   /* requests served at once, the rest queueing in order; 0 is no limit */
    bool stores_data;    /* otherwise reads give zeros. Data moves at the time of the reply */
    bool cached;         /* lets the kernel cache the file, as mmap needs */
    bool logs_probes;    /* treats reads under O_NONBLOCK like any other */
    struct model_fault faults[MODEL_FAULTS];
    struct model_cache cache;

    /* Reads and writes wait for both, and then for a channel. */
    struct model_cap iops_cap, bytes_cap;

    /* Service times for some operations, in place of `service_us`. With 0 they take no channel. */
    struct model_time {
        unsigned ops, service_us;
    } times[MODEL_TIMES];

    /* Of the file system. */
    uint64_t inodes;   /* 0 is 2^24 */
    bool caches_names; /* lets the kernel keep entries and attributes */
    bool workers_only; /* all but diskspd's workers and io_uring's are in the background */
};

/* Times are those of clock_now_ns(). A request above 1 MiB arrives in pieces. */
struct model_request {
    uint64_t arrival_ns;
    uint64_t reply_ns;  /* 0 until then */
    uint64_t opened_ns; /* when its descriptor was opened, which tells runs apart */
    uint64_t offset;
    uint64_t length;
    uint64_t data_hash; /* of a write: XXH3_64bits */
    enum model_op op;
    enum model_fault_kind fault;
    pid_t thread;   /* the submitter, which under io_uring may be a helper of the kernel */
    int open_flags; /* of a read or write: O_DIRECT, O_DSYNC and the access mode */

    /* With a cache. */
    bool was_cut_off;      /* it failed for lack of power */
    uint64_t kept_sectors; /* a bit for each of a write's first 64 that the medium holds */

    /* Of the file system. */
    bool background; /* it takes no time and no channel */
    bool data_only;  /* of a flush: fdatasync */
    int error;       /* that it was answered with */
    uint32_t inode;  /* no number is used twice; 0 if the name is not there */
    uint32_t directory;
    uint32_t other_inode;        /* what a copy wrote to, or a rename replaced */
    char path[MODEL_PATH_BYTES]; /* its end, at the arrival; of a rename, the old one */
};

/* In order of arrival. */
struct model_log {
    const struct model_request *requests;
    size_t count;
};

struct model_disk {
    const char *path; /* FOLDER/disk */
    const char *log_path;
    pid_t server;
};

/* Mounts a disk on a new folder. Skips the test where FUSE cannot be used. */
struct model_disk model_start(const char *folder, struct model model);

/* Fails every request still unanswered. Otherwise the end of the test does it. */
void model_stop(const struct model_disk *disk);

/* The requests so far; at any time. */
struct model_log model_log(const struct model_disk *disk);
size_t model_request_count(const struct model_disk *disk);

typedef bool model_filter(const struct model_request *request, const void *context);
struct model_log model_where(struct model_log log, model_filter *wanted, const void *context);

/* Those of some kinds: MODEL_READ | MODEL_WRITE. */
struct model_log model_only(struct model_log log, unsigned ops);

/* The most requests held at once, and the mean from the first arrival to the last reply. */
unsigned model_peak_depth(struct model_log log);
double model_mean_depth(struct model_log log);
