/* Operations on files and names, by plain system calls, since io_uring would hand most of them to
 * kernel threads. A name is one component within a directory that is open already, and no call
 * follows a link. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "backend/backend.h"
#include "backend/system_call.h"

enum file_action {
    FILE_CREATE, /* these two give a descriptor */
    FILE_OPEN,
    FILE_CLOSE,
    FILE_READ, /* these three give the bytes moved */
    FILE_WRITE,
    FILE_COPY, /* from `fd` to `to_fd`, at the same offset in both */
    FILE_SYNC,
    FILE_SYNC_DATA,
    FILE_SYNC_DIRECTORY,
    FILE_EVICT, /* from the page cache */
    FILE_STAT,
    FILE_TOUCH,
    FILE_TRUNCATE, /* to the offset; by name if `fd` is -1 */
    FILE_RENAME,   /* to a name that must be free */
    FILE_REPLACE,
    FILE_DELETE,
    FILE_LIST, /* the directory, into the buffer again and again */
    FILE_MAKE_DIRECTORY,
    FILE_REMOVE_DIRECTORY,
};

/* The errno for a file that is to be changed, but has another name, is mounted from elsewhere or is
 * not a regular file. */
enum { FILE_NOT_OURS = EMLINK };

struct file_call {
    enum file_action action;
    int directory;
    const char *name;
    int fd;
    int flags; /* of open() */
    uint64_t offset;
    char *buffer;
    size_t bytes;
    int to_fd; /* of a copy; of a renaming, the new directory */
    const char *to_name;
    bool renames_blindly; /* the back end sets it, once a file system has refused to look first */
    struct stat status;   /* what a stat finds */
};

/* Performs a request's `call`. */
extern const struct backend_ops backend_files;

enum { FILE_OPEN_FLAGS = O_NOFOLLOW | O_CLOEXEC };

/* For file_call_perform alone. */
long file_call_perform_rest(struct file_call *call);

/* The same, with the quickest calls inline, for the loop of a thread that does nothing else. */
static inline __attribute__((always_inline)) int32_t file_call_perform(struct file_call *call)
{
    long directory = call->directory, name = (long)call->name, result;
    enum file_action action = call->action;

    /* Linux releases a descriptor even if its closing is interrupted. */
    if (action == FILE_CLOSE)
        return (int32_t)system_call(SYS_close, call->fd, 0, 0, 0);
    do {
        if (action == FILE_READ || action == FILE_WRITE)
            result = system_call(action == FILE_READ ? SYS_pread64 : SYS_pwrite64, call->fd,
                                 (long)call->buffer, (long)call->bytes, (long)call->offset);
        else if (action == FILE_STAT)
            result = system_call(SYS_newfstatat, directory, name, (long)&call->status,
                                 AT_SYMLINK_NOFOLLOW);
        else if (action == FILE_OPEN && (call->flags & O_ACCMODE) == O_RDONLY)
            result = system_call(SYS_openat, directory, name, call->flags | FILE_OPEN_FLAGS, 0);
        else if (action == FILE_CREATE)
            result = system_call(SYS_openat, directory, name,
                                 call->flags | FILE_OPEN_FLAGS | O_CREAT | O_EXCL, 0666);
        else if (action == FILE_DELETE)
            result = system_call(SYS_unlinkat, directory, name, 0, 0);
        else
            result = file_call_perform_rest(call);
    } while (result == -EINTR);
    return (int32_t)result;
}
