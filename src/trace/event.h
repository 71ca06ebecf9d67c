/* One operation of a trace, whatever the trace's format, and what is known of a trace as a whole.
 * Nothing here can hold the data that a program read or wrote. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Our own format stores these numbers, so new ones go last. */
enum trace_op {
    TRACE_READ, /* `length` is what was moved: 0 at the end of a file */
    TRACE_WRITE,
    TRACE_FLUSH,       /* fsync, msync, syncfs, or a device's cache flush */
    TRACE_FLUSH_DATA,  /* fdatasync */
    TRACE_FLUSH_RANGE, /* sync_file_range, which makes nothing durable */
    TRACE_TRIM,        /* a discard, or a hole that is punched */
    TRACE_ALLOCATE,    /* any other fallocate */
    TRACE_TRUNCATE,    /* to `length` */
    TRACE_OPEN,
    TRACE_CLOSE,
    TRACE_STAT,  /* also access and readlink */
    TRACE_TOUCH, /* of times, mode or owner */
    TRACE_RENAME,
    TRACE_DELETE,
    TRACE_LINK, /* `file` is the new name, of a hard or a symbolic link */
    TRACE_MAKE_DIRECTORY,
    TRACE_REMOVE_DIRECTORY,
    TRACE_LIST, /* one call of getdents, which gave `length` bytes */
    TRACE_COPY, /* within the kernel. With only one end on storage, it is a read or a write */
    TRACE_MAP,  /* what the program then does through the mapping is not seen */
    TRACE_OP_COUNT
};

/* Stored too. */
enum trace_flag {
    TRACE_FAILED = 1 << 0,
    TRACE_DIRECT = 1 << 1,     /* this flag and the next four describe the open file */
    TRACE_SYNC = 1 << 2,       /* O_SYNC, O_DSYNC, or the same for one write, as with FUA */
    TRACE_APPEND = 1 << 3,     /* O_APPEND */
    TRACE_DIRECTORY = 1 << 4,  /* as far as the trace tells */
    TRACE_DEVICE = 1 << 5,     /* a block device */
    TRACE_ASYNC = 1 << 6,      /* the thread did not wait for it, as with libaio and io_uring */
    TRACE_BY_NAME = 1 << 7,    /* a stat, touch or truncation that looked up a path */
    TRACE_CREATED = 1 << 8,    /* the open is known to have made the file */
    TRACE_MAY_CREATE = 1 << 9, /* it had O_CREAT, and the trace does not tell whether it did */
    TRACE_EMPTIED = 1 << 10,   /* it had O_TRUNC */
    TRACE_WRITABLE = 1 << 11,  /* of an open, or of a mapping that is shared */
    TRACE_NO_OFFSET = 1 << 12, /* the position is not known, so `offset` counts from a guess of 0 */
    TRACE_NO_FLAGS =
        1 << 13, /* a transfer may have been direct or durable, for all that is known */
    TRACE_FILE_SYSTEM = 1 << 14, /* a flush of a whole one, or of all */
    TRACE_ALL_FLAGS = (1 << 15) - 1
};

#define TRACE_UNKNOWN UINT64_MAX
enum { TRACE_PATH_BYTES = 4096 }; /* with the NUL */

/* A file, or in a trace of block I/O a disk. A file is known by its path, which is absolute where
 * the trace tells it, and has no "." or doubled slash in it. */
struct trace_file {
    const char *path; /* valid until the next event; "" if the trace names none */
    uint64_t key;     /* trace_key() of the path */
};

struct trace_event {
    uint64_t time_ns;     /* when it began, from the start of the trace */
    uint64_t duration_ns; /* 0 if the trace has no durations */
    uint64_t offset;      /* also for a read() or write(), at the file's position */
    uint64_t length;      /* offset + length is below 2^63 */
    uint64_t file_bytes;  /* the file's size afterwards, or TRACE_UNKNOWN */
    struct trace_file file;
    struct trace_file to; /* of a renaming or a copy; else its path is "" */
    uint32_t thread;      /* 0 if the trace does not tell */
    uint32_t flags;
    enum trace_op op;
};

/* What may make a trace differ from what the program did. Stored too. */
enum trace_caveat {
    TRACE_SLOWED = 1 << 0,          /* strace watched, so the timing is distorted */
    TRACE_UNSEEN_IO_URING = 1 << 1, /* the program used it, and its requests are missing */
    TRACE_UNSEEN_AIO = 1 << 2,
    TRACE_CUT = 1 << 3,           /* the trace ends in the middle, as when its writer was killed */
    TRACE_UNSEEN_32_BIT = 1 << 4, /* the calls of a program for another architecture */
};

enum trace_format {
    TRACE_NATIVE,
    TRACE_STRACE,
    TRACE_FIO_LOG,
    TRACE_BLKPARSE,
    TRACE_MSR,
    TRACE_CSV,
};

struct trace_facts {
    /* Known once the trace is open. */
    enum trace_format format;
    bool has_disks; /* it holds the requests to disks, and not a program's calls on files */
    bool has_times; /* else every `time_ns` is 0 */
    bool has_durations;
    bool has_threads;

    /* Final once it has been read to its end. */
    uint64_t events;
    uint64_t lost_events;
    uint64_t span_ns; /* how long the recording took; at least to the end of the last event */
    uint32_t caveats;
};

/* 0 for "". */
uint64_t trace_key(const char *path);

/* Whether a path can be on storage: not a pipe or socket, nor in /proc, /sys or /dev, except for
 * /dev/shm and what is named like a disk. */
bool trace_path_is_storage(const char *path);
/* Whether it is in /dev and named like a disk. */
bool trace_path_is_disk(const char *path);

/* Takes "." and doubled or final slashes out of a path. A relative path may be left as ".". */
void trace_path_tidy(char *path);
