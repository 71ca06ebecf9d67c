/* What the probe, which is the recorder's part in the kernel, shares with the recorder.
 *
 * The probe knows no call by its number. The recorder gives it a rule for each, which says what to
 * look at, and gets back a record of what was seen. Every record holds its own paths, so nothing
 * goes stale when a file is renamed, a number is used again or another record is lost. */
#pragma once
#include <linux/types.h>

/* Calls are numbered as the system does. The operations of libaio and io_uring follow. */
enum {
    PROBE_FIRST_AIO = 768,
    PROBE_FIRST_URING = 800,
    PROBE_CALLS = 1024,
};

enum probe_method {
    PROBE_IGNORE,
    PROBE_PLAIN,
    PROBE_OPEN,    /* its file is the result; if it fails, its name */
    PROBE_CLOSE,   /* its file is gone by the time it returns */
    PROBE_ADDRESS, /* its file is the one that is mapped at the first argument */
    PROBE_SEEK,    /* of interest only where it asks for the file's size */
    PROBE_AIO_SUBMIT,
    PROBE_AIO_REAP,
    PROBE_AIO_VECTOR,
    PROBE_URING_TRANSFER,
    PROBE_URING_FLUSH,
    PROBE_URING_ALLOCATE,
    PROBE_URING_TRUNCATE,
    PROBE_URING_UNSEEN,
    PROBE_URING_UNSEEN_ON_FILE, /* of no interest on a socket or a pipe */
};

/* An argument by its position. 0 is none. */
enum probe_argument { ARG1 = 1, ARG2, ARG3, ARG4, ARG5, ARG6 };

enum { PROBE_PEEK_BYTES = 56 };

struct probe_rule {
    __u8 method;
    __u8 fd[2];   /* with a name, its directory; none is then the current one */
    __u8 name[2]; /* where it is empty or NULL, the call is on the descriptor */
    __u8 peek;    /* points at `peek_bytes` that describe the call, such as a struct stat */
    __u8 peek_bytes;
    __u8 peek_offset; /* points at the second file's offset */
};

/* The probe's one global variable, which the recorder maps. */
struct probe_state {
    __u64 lost_events;
    __u64 began_ns; /* by the kernel's clock, which a time namespace does not shift */
    __u64 root_mount, root_dentry; /* the recorder's, where paths start */
    __u32 pid_level;               /* of the recorder's PID namespace */
    __u32 saw_32_bit, saw_unseen_uring;
    __u32 stopped;
    struct probe_rule rules[PROBE_CALLS];
};

enum probe_role { PROBE_FOLLOWED = 1, PROBE_RECORDER };

/* Kept with each thread that is followed. The recorder sets only the role. */
struct probe_task {
    __u32 role;
    __u32 thread;
    __u32 call;
    __u32 submitted;
    __u64 began_ns; /* 0 outside of a call of interest */
    __u64 args[6];
    __u64 files[2];
};

/* The arguments of a request of libaio or io_uring. */
enum { REQUEST_OFFSET = ARG1, REQUEST_LENGTH, REQUEST_FLAGS };

/* A request of io_uring that is in flight. */
struct probe_flight {
    __u64 began_ns;
    __u64 args[3];
    __u32 thread, call;
};

enum probe_part {
    PROBE_WHOLE,
    PROBE_BEGIN,  /* has all but the result and the end, which follow under the same `id` */
    PROBE_END,    /* reaches only up to `args` */
    PROBE_CANCEL, /* the same, for a request that the kernel did not take */
};

struct probe_file {
    __u64 size_bytes, position;
    __u32 open_flags;
    __u16 mode;       /* 0 unless it is an open file on storage */
    __u16 path_bytes; /* of the file, or the directory that its name starts from */
    __u16 name_bytes; /* 0 if it was not named */
    __u8 created;
};

/* Followed by each file's path and name. A path is its parts from the last to the first, each with
 * a NUL. A name is as the program gave it, with a NUL. */
struct probe_record {
    __u64 id;
    __u64 began_ns, ended_ns;
    __s64 result;
    __u32 thread;
    __u16 call;
    __u8 part;
    __u64 args[6];
    __u64
        root; /* with a name: 0 if the thread has the recorder's root, else a number for its own */
    struct probe_file files[2];
    __u64 peeked[PROBE_PEEK_BYTES / 8];
    __u64 peeked_offset;
};
