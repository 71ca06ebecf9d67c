/* Directories by descriptor. Every step down a tree is taken here, so that none follows a link or
 * crosses a mount. Any thread may call, and may be kept waiting by a file system that hangs. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct directory {
    int fd; /* O_PATH; -1 if it is closed */
    uint64_t mount_id, dev, ino;
};

#define DIRECTORY_CLOSED ((struct directory){ .fd = -1 })

enum entry_kind {
    ENTRY_UNKNOWN, /* it cannot be examined; errno says why */
    ENTRY_MISSING,
    ENTRY_FILE,
    ENTRY_DIRECTORY,
    ENTRY_LINKED_FILE, /* it has another name too */
    ENTRY_SYMBOLIC_LINK,
    ENTRY_MOUNT,
    ENTRY_SPECIAL,
};

struct entry_facts {
    enum entry_kind kind;
    uint32_t mode, owner;
    uint64_t ino;
    uint64_t size_bytes, used_bytes;
    struct timespec modified;
};

/* For sentences: "a symbolic link". */
const char *entry_noun(enum entry_kind kind);

/* `afresh` asks the server, whatever this client remembers. An empty name is the directory. */
struct entry_facts directory_examine(const struct directory *directory, const char *name,
                                     bool afresh);

/* These give false or -1 with errno set, which is EXDEV for a mount and ELOOP for a link. */

/* The user's own path, which may hold links and mounts. */
bool directory_open(const char *path, struct directory *out);

/* One step down. It also makes an NFS client forget which names were missing there. */
bool directory_enter(const struct directory *parent, const char *name, struct directory *out);

/* Any number of steps, such as "a/b" or "". */
bool directory_descend(const struct directory *from, const char *relative, struct directory *out);

/* Opens a regular file that exists; for writing, only if it has no other name. */
int directory_open_file(const struct directory *directory, const char *name, int flags);

/* An ordinary descriptor of the directory itself, which can be read and flushed. */
int directory_reopen(const struct directory *directory);

/* Calls `take` with each name but "." and "..", and its d_type, until that returns false. */
bool directory_list(const struct directory *directory,
                    bool (*take)(void *context, const char *name, unsigned char type),
                    void *context);

/* False too for what cannot be entered or read. */
bool directory_is_empty(const struct directory *parent, const char *name);

/* Accepts a closed one, and leaves errno alone. */
void directory_close(struct directory *directory);
