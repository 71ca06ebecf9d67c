/* What a path or a descriptor refers to, and whether two of them are the same thing. Plain values;
 * any thread may call, and may be kept waiting by a file system that hangs. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum target_kind { TARGET_MISSING, TARGET_FILE, TARGET_DEVICE, TARGET_OTHER };

struct identity {
    enum target_kind kind;
    mode_t mode;
    uint64_t dev; /* a file's file system, or a device's own number */
    uint64_t ino; /* 0 for a device */
    /* Tells a file from an earlier one with its inode number. For an open device it is the kernel's
     * disk sequence number, which does the same. 0 if unknown. */
    uint64_t birth_ns;
    uint64_t change_ns, modify_ns;
    uint64_t size_bytes; /* of a device, only when taken from a descriptor */
};

/* Follows symbolic links. A path that does not exist is no error. */
bool identity_of_path(const char *path, struct identity *out, struct error *err);

/* The path is for the message. */
bool identity_of_fd(int fd, const char *path, struct identity *out, struct error *err);

/* Asks no server for fresh attributes, so a stalled mount is less likely to hold it up. Whatever
 * cannot be examined counts as missing. */
struct identity identity_at_a_glance(const char *path);

/* Whether a directory is /dev, or on the file system that is mounted there. */
bool identity_is_among_devices(const char *directory, const struct identity *place);

bool identity_same(const struct identity *a, const struct identity *b);

/* A digest of the file's handle, which a later file with its inode number does not share, not even
 * on NFS. Asks no server. 0 if the file system gives none. */
uint64_t identity_handle(int fd);

/* For sentences about TARGET_OTHER: "a directory", "a FIFO". */
const char *identity_noun(const struct identity *identity);

/* "VOLUME/FILE": a name that survives a reboot and a remount, as device numbers do not. A part that
 * is not known is empty, and so is the FILE of a device or a directory. */
struct lasting_name {
    char text[96];
};

struct lasting_name identity_lasting_name(const char *path, const struct identity *identity);

/* These take the text of such a name, which may come from a result or a journal. Nothing is known
 * of NULL or "". */
bool lasting_has_volume(const char *name);
bool lasting_has_file(const char *name);

/* A file system that gives no number of its own is known only by its type, and so has a VOLUME that
 * it shares with others of that type. */
bool lasting_has_unique_volume(const char *name);

/* Each is false unless both names have that part. */
bool lasting_volumes_differ(const char *a, const char *b);
bool lasting_volume_types_differ(const char *a, const char *b);
bool lasting_files_differ(const char *a, const char *b);
