#include "record/calls.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "record/paths.h"

/* What a call needs beyond the columns of the table. */
enum quirk {
    PLAIN,
    KEEPS_LINK, /* it acts on a symbolic link itself */
    CREAT,
    OPEN_HOW,
    STAT,
    LSTAT,
    STATX,
    MAP,
    MSYNC,
    SYNC_ALL,
    IOCTL,
    URING_FSYNC,
};

struct call {
    const char *name; /* of a system call */
    enum trace_op op;
    struct probe_rule rule;
    enum quirk quirk;
    __u8 offset, length, flags; /* arguments */
};

/* Numbers that the C library's headers may be too old for. Since Linux 5.1 a new call has the same
 * number on every processor. */
#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

enum uring_opcode {
    URING_READV = 1,
    URING_WRITEV = 2,
    URING_FLUSH = 3,
    URING_READ_FIXED = 4,
    URING_WRITE_FIXED = 5,
    URING_SYNC_FILE_RANGE = 8,
    URING_FALLOCATE = 17,
    URING_OPENAT = 18,
    URING_CLOSE = 19,
    URING_STATX = 21,
    URING_READ = 22,
    URING_WRITE = 23,
    URING_OPENAT2 = 28,
    URING_SPLICE = 30,
    URING_RENAMEAT = 35,
    URING_UNLINKAT = 36,
    URING_MKDIRAT = 37,
    URING_SYMLINKAT = 38,
    URING_LINKAT = 39,
    URING_COMMAND = 46,
    URING_FTRUNCATE = 55,
    URING_READV_FIXED = 60,
    URING_WRITEV_FIXED = 61,
};

enum { URING_FSYNC_DATASYNC = 1, WRITE_DOES_NOT_APPEND = 0x20 /* RWF_NOAPPEND */ };

#define CALL(call, ...) [SYS_##call] = { #call, __VA_ARGS__ }
#define REQUEST(number, op, how, ...)                                                              \
    [number] = { NULL,           op,           { .method = (how) }, __VA_ARGS__, REQUEST_OFFSET,   \
                 REQUEST_LENGTH, REQUEST_FLAGS }
#define AIO(opcode, op, how) REQUEST(PROBE_FIRST_AIO + IOCB_CMD_##opcode, op, how, PLAIN)
#define URING(opcode, op, how) REQUEST(PROBE_FIRST_URING + URING_##opcode, op, how, PLAIN)
#define UNSEEN(opcode, how) [PROBE_FIRST_URING + URING_##opcode] = { .rule.method = (how) }

#define ON_FD .rule.method = PROBE_PLAIN, .rule.fd[0] = ARG1
#define ON_NAME .rule.method = PROBE_PLAIN, .rule.name[0] = ARG1
#define ON_NAME_AT ON_FD, .rule.name[0] = ARG2
#define OPENS_AT .rule.method = PROBE_OPEN, .rule.fd[0] = ARG1, .rule.name[0] = ARG2
#define PEEK(argument, bytes) .rule.peek = (argument), .rule.peek_bytes = (bytes)
#define PEEK_STAT(argument) PEEK(argument, PROBE_PEEK_BYTES)
#define COPIES ON_FD, PEEK(ARG2, 8), .rule.fd[1] = ARG3, .rule.peek_offset = ARG4

static const struct call calls[PROBE_CALLS] = {
    CALL(read, TRACE_READ, ON_FD),
    CALL(readv, TRACE_READ, ON_FD),
    CALL(pread64, TRACE_READ, ON_FD, .offset = ARG4),
    CALL(preadv, TRACE_READ, ON_FD, .offset = ARG4),
    CALL(preadv2, TRACE_READ, ON_FD, .offset = ARG4),
    CALL(write, TRACE_WRITE, ON_FD),
    CALL(writev, TRACE_WRITE, ON_FD),
    CALL(pwrite64, TRACE_WRITE, ON_FD, .offset = ARG4),
    CALL(pwritev, TRACE_WRITE, ON_FD, .offset = ARG4),
    CALL(pwritev2, TRACE_WRITE, ON_FD, .offset = ARG4, .flags = ARG6),
    CALL(fsync, TRACE_FLUSH, ON_FD),
    CALL(sync, TRACE_FLUSH, .rule.method = PROBE_PLAIN, .quirk = SYNC_ALL),
    CALL(syncfs, TRACE_FLUSH, ON_FD, .quirk = SYNC_ALL),
    CALL(msync, TRACE_FLUSH, .rule.method = PROBE_ADDRESS, .quirk = MSYNC, .flags = ARG3),
    CALL(fdatasync, TRACE_FLUSH_DATA, ON_FD),
#ifdef SYS_sync_file_range
    CALL(sync_file_range, TRACE_FLUSH_RANGE, ON_FD, .offset = ARG2, .length = ARG3),
#endif
    CALL(fallocate, TRACE_ALLOCATE, ON_FD, .offset = ARG3, .length = ARG4, .flags = ARG2),
    CALL(ftruncate, TRACE_TRUNCATE, ON_FD, .length = ARG2),
    CALL(truncate, TRACE_TRUNCATE, ON_NAME, .length = ARG2),
    CALL(openat, TRACE_OPEN, OPENS_AT, .flags = ARG3),
    CALL(openat2, TRACE_OPEN, OPENS_AT, PEEK(ARG3, 8), .quirk = OPEN_HOW),
    CALL(close, TRACE_CLOSE, .rule.method = PROBE_CLOSE),
    CALL(statx, TRACE_STAT, ON_NAME_AT, PEEK_STAT(ARG5), .quirk = STATX, .flags = ARG3),
    CALL(lseek, TRACE_STAT, .rule = { PROBE_SEEK, .fd = { ARG1 } }),
    CALL(faccessat, TRACE_STAT, ON_NAME_AT),
    CALL(faccessat2, TRACE_STAT, ON_NAME_AT, .flags = ARG4),
    CALL(readlinkat, TRACE_STAT, ON_NAME_AT, .quirk = KEEPS_LINK),
    CALL(utimensat, TRACE_TOUCH, ON_NAME_AT, .flags = ARG4),
    CALL(fchmod, TRACE_TOUCH, ON_FD),
    CALL(fchmodat, TRACE_TOUCH, ON_NAME_AT),
    CALL(fchmodat2, TRACE_TOUCH, ON_NAME_AT, .flags = ARG4),
    CALL(fchown, TRACE_TOUCH, ON_FD),
    CALL(fchownat, TRACE_TOUCH, ON_NAME_AT, .flags = ARG5),
    CALL(renameat2, TRACE_RENAME, ON_NAME_AT, .rule.fd[1] = ARG3, .rule.name[1] = ARG4),
    CALL(unlinkat, TRACE_DELETE, ON_NAME_AT, .flags = ARG3),
    CALL(linkat, TRACE_LINK, .rule = { PROBE_PLAIN, .fd = { ARG3 }, .name = { ARG4 } }),
    CALL(symlinkat, TRACE_LINK, .rule = { PROBE_PLAIN, .fd = { ARG2 }, .name = { ARG3 } }),
    CALL(mkdirat, TRACE_MAKE_DIRECTORY, ON_NAME_AT),
    CALL(getdents64, TRACE_LIST, ON_FD),
    CALL(copy_file_range, TRACE_COPY, COPIES),
    CALL(splice, TRACE_COPY, COPIES),
    CALL(sendfile, TRACE_COPY, .rule.method = PROBE_PLAIN, .rule.fd = { ARG2, ARG1 },
         PEEK(ARG3, 8)),
    CALL(ioctl, TRACE_TRIM, ON_FD, .rule.fd[1] = ARG3, PEEK(ARG3, 16), .quirk = IOCTL),
    CALL(io_submit, .rule.method = PROBE_AIO_SUBMIT),
    CALL(io_getevents, .rule.method = PROBE_AIO_REAP),
    CALL(io_pgetevents, .rule.method = PROBE_AIO_REAP),
    CALL(io_uring_setup, .rule.method = PROBE_URING_UNSEEN),
    CALL(io_uring_enter, .rule.method = PROBE_URING_UNSEEN),
#ifdef SYS_newfstatat
    CALL(fstat, TRACE_STAT, ON_FD),
    CALL(newfstatat, TRACE_STAT, ON_NAME_AT, PEEK_STAT(ARG3), .quirk = STAT, .flags = ARG4),
    CALL(mmap, TRACE_MAP, .rule = { PROBE_PLAIN, .fd = { ARG5 } }, .quirk = MAP, .offset = ARG6,
         .length = ARG2, .flags = ARG4),
#endif
#ifdef SYS_renameat
    CALL(renameat, TRACE_RENAME, ON_NAME_AT, .rule.fd[1] = ARG3, .rule.name[1] = ARG4),
#endif
#ifdef __x86_64__ /* arm64 has only the calls above */
    CALL(open, TRACE_OPEN, .rule = { PROBE_OPEN, .name = { ARG1 } }, .flags = ARG2),
    CALL(creat, TRACE_OPEN, .rule = { PROBE_OPEN, .name = { ARG1 } }, .quirk = CREAT),
    CALL(stat, TRACE_STAT, ON_NAME, PEEK_STAT(ARG2), .quirk = STAT),
    CALL(lstat, TRACE_STAT, ON_NAME, PEEK_STAT(ARG2), .quirk = LSTAT),
    CALL(access, TRACE_STAT, ON_NAME),
    CALL(readlink, TRACE_STAT, ON_NAME, .quirk = KEEPS_LINK),
    CALL(utime, TRACE_TOUCH, ON_NAME),
    CALL(utimes, TRACE_TOUCH, ON_NAME),
    CALL(futimesat, TRACE_TOUCH, ON_NAME_AT),
    CALL(chmod, TRACE_TOUCH, ON_NAME),
    CALL(chown, TRACE_TOUCH, ON_NAME),
    CALL(lchown, TRACE_TOUCH, ON_NAME, .quirk = KEEPS_LINK),
    CALL(rename, TRACE_RENAME, ON_NAME, .rule.name[1] = ARG2),
    CALL(unlink, TRACE_DELETE, ON_NAME),
    CALL(link, TRACE_LINK, .rule = { PROBE_PLAIN, .name = { ARG2 } }),
    CALL(symlink, TRACE_LINK, .rule = { PROBE_PLAIN, .name = { ARG2 } }),
    CALL(mkdir, TRACE_MAKE_DIRECTORY, ON_NAME),
    CALL(rmdir, TRACE_REMOVE_DIRECTORY, ON_NAME),
    CALL(getdents, TRACE_LIST, ON_FD),
#endif

    AIO(PREAD, TRACE_READ, PROBE_PLAIN),
    AIO(PREADV, TRACE_READ, PROBE_AIO_VECTOR),
    AIO(PWRITE, TRACE_WRITE, PROBE_PLAIN),
    AIO(PWRITEV, TRACE_WRITE, PROBE_AIO_VECTOR),
    AIO(FSYNC, TRACE_FLUSH, PROBE_PLAIN),
    AIO(FDSYNC, TRACE_FLUSH_DATA, PROBE_PLAIN),

    URING(READ, TRACE_READ, PROBE_URING_TRANSFER),
    URING(READV, TRACE_READ, PROBE_URING_TRANSFER),
    URING(READ_FIXED, TRACE_READ, PROBE_URING_TRANSFER),
    URING(READV_FIXED, TRACE_READ, PROBE_URING_TRANSFER),
    URING(WRITE, TRACE_WRITE, PROBE_URING_TRANSFER),
    URING(WRITEV, TRACE_WRITE, PROBE_URING_TRANSFER),
    URING(WRITE_FIXED, TRACE_WRITE, PROBE_URING_TRANSFER),
    URING(WRITEV_FIXED, TRACE_WRITE, PROBE_URING_TRANSFER),
    REQUEST(PROBE_FIRST_URING + URING_FLUSH, TRACE_FLUSH, PROBE_URING_FLUSH, URING_FSYNC),
    URING(SYNC_FILE_RANGE, TRACE_FLUSH_RANGE, PROBE_URING_FLUSH),
    URING(FALLOCATE, TRACE_ALLOCATE, PROBE_URING_ALLOCATE),
    URING(FTRUNCATE, TRACE_TRUNCATE, PROBE_URING_TRUNCATE),
    UNSEEN(OPENAT, PROBE_URING_UNSEEN),
    UNSEEN(OPENAT2, PROBE_URING_UNSEEN),
    UNSEEN(STATX, PROBE_URING_UNSEEN),
    UNSEEN(SPLICE, PROBE_URING_UNSEEN),
    UNSEEN(RENAMEAT, PROBE_URING_UNSEEN),
    UNSEEN(UNLINKAT, PROBE_URING_UNSEEN),
    UNSEEN(MKDIRAT, PROBE_URING_UNSEEN),
    UNSEEN(SYMLINKAT, PROBE_URING_UNSEEN),
    UNSEEN(LINKAT, PROBE_URING_UNSEEN),
    UNSEEN(COMMAND, PROBE_URING_UNSEEN),
    UNSEEN(CLOSE, PROBE_URING_UNSEEN_ON_FILE),
};

void calls_fill_rules(struct probe_rule rules[PROBE_CALLS], bool sees_uring)
{
    for (size_t i = 0; i < PROBE_CALLS; i++)
        rules[i] = calls[i].rule;
    if (sees_uring)
        rules[SYS_io_uring_setup].method = rules[SYS_io_uring_enter].method = PROBE_IGNORE;
}

char *calls_names(void)
{
    char *names = NULL;

    /* The mark lets strace pass over a name that it does not know. */
    for (size_t i = 0; i < PROBE_CALLS; i++)
        if (calls[i].name)
            text_append(&names, "%s?%s", names ? "," : "", calls[i].name);
    return names;
}

static uint64_t argument(const struct probe_record *record, unsigned position)
{
    return position ? record->args[position - ARG1] : 0;
}

static uint64_t flags_given(const struct probe_record *record, const struct call *call)
{
    return call->quirk == CREAT      ? O_CREAT | O_WRONLY | O_TRUNC
           : call->quirk == OPEN_HOW ? record->peeked[0]
                                     : (uint32_t)argument(record, call->flags);
}

static bool follows_last_link(const struct call *call, uint64_t flags)
{
    switch (call->op) {
    case TRACE_OPEN:
        return !(flags & (O_NOFOLLOW | O_EXCL));
    case TRACE_STAT:
    case TRACE_TOUCH:
    case TRACE_TRUNCATE:
        return call->quirk != KEEPS_LINK && call->quirk != LSTAT && !(flags & AT_SYMLINK_NOFOLLOW);
    default:
        return false;
    }
}

/* The parts come from the last to the first. */
static bool join_parts(char path[TRACE_PATH_BYTES], const char *parts, size_t bytes)
{
    if (bytes >= TRACE_PATH_BYTES)
        return false;
    path[0] = '/';
    path[bytes ? bytes : 1] = '\0';
    while (bytes > 0) {
        size_t length = strnlen(parts, bytes - 1);

        bytes -= length + 1;
        path[bytes] = '/';
        memcpy(path + bytes + 1, parts, length);
        parts += length + 1;
    }
    return true;
}

static uint32_t flags_of_mode(unsigned mode)
{
    return S_ISDIR(mode) ? TRACE_DIRECTORY : S_ISBLK(mode) ? TRACE_DEVICE : 0;
}

static void describe_open_file(struct trace_event *event, const struct probe_file *file)
{
    event->flags |= flags_of_mode(file->mode) | (file->open_flags & O_DIRECT ? TRACE_DIRECT : 0) |
                    (file->open_flags & O_DSYNC ? TRACE_SYNC : 0) |
                    (file->open_flags & O_APPEND ? TRACE_APPEND : 0);
    if (file->mode && !S_ISDIR(file->mode))
        event->file_bytes = file->size_bytes;
}

/* A position is seen after the call has moved it. */
static uint64_t before(uint64_t position, uint64_t length)
{
    return position > length ? position - length : 0;
}

static void decode_transfer(const struct probe_record *record, const struct call *call,
                            struct trace_event *event)
{
    const struct probe_file *file = &record->files[0];
    uint64_t flags = call->op == TRACE_WRITE ? flags_given(record, call) : 0;
    bool at_position = !call->offset || event->offset == UINT64_MAX;
    bool seen_early = record->call >= PROBE_FIRST_AIO && record->call < PROBE_FIRST_URING;

    event->length = record->result > 0 ? (uint64_t)record->result : 0;
    if (flags & (RWF_DSYNC | RWF_SYNC))
        event->flags |= TRACE_SYNC;
    if (flags & RWF_APPEND)
        event->flags |= TRACE_APPEND;
    if (flags & WRITE_DOES_NOT_APPEND)
        event->flags &= ~(uint32_t)TRACE_APPEND;

    /* Linux appends whatever the offset says. */
    if (at_position)
        event->offset = before(file->position, event->length);
    else if (call->op == TRACE_WRITE && (event->flags & TRACE_APPEND) && S_ISREG(file->mode))
        event->offset = before(file->size_bytes, seen_early ? 0 : event->length);
    if (call->op == TRACE_WRITE && event->length &&
        event->offset + event->length > event->file_bytes)
        event->file_bytes = event->offset + event->length;
}

static void decode_open(const struct probe_record *record, uint64_t flags,
                        struct trace_event *event)
{
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;

    if (record->files[0].created || (nameless && record->result >= 0))
        event->flags |= TRACE_CREATED;
    if (flags & O_TRUNC)
        event->flags |= TRACE_EMPTIED;
    if ((flags & O_ACCMODE) != O_RDONLY)
        event->flags |= TRACE_WRITABLE;
}

/* False for what turned out to be a socket, a terminal or the like. */
static bool decode_status(const struct probe_record *record, const struct call *call,
                          struct trace_event *event)
{
    union {
        struct stat old;
        struct statx new;
    } status = { 0 };

    memcpy(&status, record->peeked, sizeof record->peeked);

    unsigned mode = call->quirk == STATX ? status.new.stx_mode : status.old.st_mode;

    event->flags |= flags_of_mode(mode);
    if (S_ISREG(mode) && (call->quirk != STATX || (status.new.stx_mask &STATX_SIZE)))
        event->file_bytes =
            call->quirk == STATX ? status.new.stx_size : (uint64_t)status.old.st_size;
    return !S_ISCHR(mode) && !S_ISFIFO(mode) && !S_ISSOCK(mode);
}

static void start_from_second_file(const struct probe_record *record, struct trace_event *event)
{
    struct trace_file first = event->file;

    event->file = event->to;
    event->to = first;
    event->flags &= TRACE_FAILED;
    describe_open_file(event, &record->files[1]);
}

static void decode_copy(const struct probe_record *record, const struct call *call,
                        struct trace_event *event)
{
    const struct probe_file *from = &record->files[0], *to = &record->files[1];
    uint64_t position = argument(record, call->rule.peek) ? record->peeked[0] : from->position;

    event->length = record->result > 0 ? (uint64_t)record->result : 0;
    if (!to->mode) {
        event->op = TRACE_READ;
    } else if (!from->mode) {
        event->op = TRACE_WRITE;
        position = argument(record, call->rule.peek_offset) ? record->peeked_offset : to->position;
        start_from_second_file(record, event);
    }
    event->offset = before(position, event->length);
}

static bool decode_ioctl(const struct probe_record *record, struct trace_event *event)
{
    uint32_t request = (uint32_t)argument(record, ARG2);

    if (record->result < 0 || !record->files[0].mode)
        return false;
    if (request == FICLONE && record->files[1].mode) {
        event->op = TRACE_COPY;
        event->length = record->files[1].size_bytes;
        start_from_second_file(record, event);
        return true;
    }
    event->to = (struct trace_file){ .path = "" };
    event->offset = record->peeked[0];
    event->length = record->peeked[1];
    return request == BLKDISCARD || request == BLKSECDISCARD;
}

/* False if the call is no event. */
static bool decode_details(const struct probe_record *record, const struct call *call,
                           struct trace_event *event)
{
    uint64_t flags = flags_given(record, call);

    switch (call->quirk) {
    case STAT:
    case LSTAT:
    case STATX:
        return record->result < 0 || decode_status(record, call, event);
    case MAP:
        if ((flags & MAP_SHARED) && (argument(record, ARG3) & PROT_WRITE))
            event->flags |= TRACE_WRITABLE;
        return !(flags & MAP_ANONYMOUS);
    case MSYNC:
        event->offset = argument(record, ARG4) + argument(record, ARG5) * (uint64_t)getpagesize();
        event->length = argument(record, ARG2);
        return flags & MS_SYNC; /* without it, Linux does nothing */
    case SYNC_ALL:
        event->flags |= TRACE_FILE_SYSTEM;
        return true;
    case IOCTL:
        return decode_ioctl(record, event);
    case URING_FSYNC:
        event->op = flags & URING_FSYNC_DATASYNC ? TRACE_FLUSH_DATA : TRACE_FLUSH;
        return true;
    default:
        break;
    }

    if (call->op == TRACE_READ || call->op == TRACE_WRITE)
        decode_transfer(record, call, event);
    else if (call->op == TRACE_OPEN)
        decode_open(record, flags, event);
    else if (call->op == TRACE_COPY)
        decode_copy(record, call, event);
    else if (call->op == TRACE_LIST && record->result > 0)
        event->length = (uint64_t)record->result;
    else if (call->op == TRACE_ALLOCATE && (flags & FALLOC_FL_PUNCH_HOLE))
        event->op = TRACE_TRIM;
    else if (call->op == TRACE_TRUNCATE && record->result == 0)
        event->file_bytes = event->length;
    else if (call->op == TRACE_DELETE && (flags & AT_REMOVEDIR))
        event->op = TRACE_REMOVE_DIRECTORY;

    if (event->op == TRACE_MAKE_DIRECTORY || event->op == TRACE_REMOVE_DIRECTORY)
        event->flags |= TRACE_DIRECTORY;
    return true;
}

/* The kernel's own errors from ERESTARTSYS on, with which a call starts again after a signal. */
static bool will_restart(int64_t result)
{
    return result <= -512 && result >= -516;
}

enum decoding calls_decode(const struct probe_record *record, struct decoded *decoded)
{
    const struct call *call = &calls[record->call % PROBE_CALLS];
    struct trace_event *event = &decoded->event;
    const char *text = (const char *)(record + 1);

    if (will_restart(record->result) && call->op != TRACE_CLOSE)
        return DECODED_NOTHING;
    *event = (struct trace_event){
        .op = call->op,
        .time_ns = record->began_ns,
        .duration_ns = record->ended_ns - record->began_ns,
        .thread = record->thread,
        .offset = argument(record, call->offset),
        .length = argument(record, call->length),
        .file_bytes = TRACE_UNKNOWN,
        .flags = (record->result < 0 ? TRACE_FAILED : 0) |
                 (record->call >= PROBE_FIRST_AIO ? TRACE_ASYNC : 0),
    };
    for (int i = 0; i < 2; i++) {
        const struct probe_file *file = &record->files[i];
        char *path = decoded->paths[i];
        bool follows = record->result >= 0 && follows_last_link(call, flags_given(record, call));

        *path = '\0';
        if ((file->mode || file->path_bytes || file->name_bytes) &&
            !join_parts(path, text, file->path_bytes))
            return DECODED_TOO_LONG;
        text += file->path_bytes;
        if (file->name_bytes && !paths_resolve(path, text, follows,
                                               (struct paths_view){ record->root, record->thread }))
            return DECODED_TOO_LONG;
        text += file->name_bytes;
        *(i ? &event->to : &event->file) = (struct trace_file){ path, trace_key(path) };
    }
    describe_open_file(event, &record->files[0]);
    if (record->files[0].name_bytes &&
        (call->op == TRACE_STAT || call->op == TRACE_TOUCH || call->op == TRACE_TRUNCATE))
        event->flags |= TRACE_BY_NAME;
    if (!decode_details(record, call, event))
        return DECODED_NOTHING;

    /* A call that fails may have been given anything. */
    if (event->offset > INT64_MAX || event->length > INT64_MAX - event->offset)
        event->offset = event->length = 0;
    return DECODED;
}
