/* Operations on files and names, by plain system calls, since io_uring would hand most of them to
 * kernel threads. A name is one component within a directory that is open already, and no call
 * follows a link. */
#pragma once
#include <errno.h>

#include "backend/backend.h"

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
};

/* Performs a request's `call`. */
extern const struct backend_ops backend_files;
