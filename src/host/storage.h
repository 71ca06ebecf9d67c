/* What lies behind each target: its file system or share, and the block devices below that. Plain
 * data that owns its memory, for any one thread. A string is NULL, and a number is -1, where it is
 * not known. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum device_kind {
    DEVICE_DISK,
    DEVICE_PARTITION,
    DEVICE_MAPPER,
    DEVICE_RAID,
    DEVICE_LOOP,
    DEVICE_MULTIPATH, /* an NVMe namespace that has paths below it */
    DEVICE_MEMORY,    /* brd or zram */
};

struct index_list {
    size_t *items;
    size_t count;
};

/* All zeros for an array that is whole and at rest, and for what is no array. */
struct array_state {
    uint32_t missing; /* members */
    char *action;     /* in the kernel's word: "resync", "recover", "check", "balance" */
};

struct device {
    char *name; /* the kernel's: "nvme0n1p2" */
    enum device_kind kind;
    char *detail; /* the mapper's name, the RAID level or the loop's file */
    char *model;
    char *firmware;
    char *scheduler;
    char *write_cache; /* "write back" or "write through" */
    char *zoned;       /* "host-managed" or "host-aware"; NULL for an ordinary device */
    int64_t size_bytes;
    int64_t sector_bytes;
    int64_t queue_size;
    int64_t rotational;
    int64_t node;
    int64_t discard_unit_bytes;   /* 0 if it cannot discard */
    int64_t discard_offset_bytes; /* where the first whole unit starts */
    struct array_state array;
    bool keeps_statistics;
    bool buffered_loop; /* reads and writes its file through the page cache */
    bool in_memory;     /* a memory device, or a loop over a file in memory */
    bool compresses;
    bool deduplicates;
    struct index_list below; /* into storage.devices */
};

enum volume_kind {
    VOLUME_OTHER,  /* FUSE, and whatever else shows no device */
    VOLUME_DEVICE, /* the target is a block device */
    VOLUME_LOCAL,  /* a file system on block devices, even if they cannot be seen from here */
    VOLUME_MEMORY,
    VOLUME_NFS,
    VOLUME_SMB,
};

/* A mounted file system, or a block device used directly. Targets may share one. */
struct volume {
    enum volume_kind kind;
    char *file_system;
    char *source;
    char *mount_point;
    char *options;
    char *server; /* these four describe a share */
    char *share;
    char *protocol_version;
    char *cache_options;
    int64_t block_bytes;
    bool is_btrfs;
    char *btrfs_id;           /* its folder in /sys/fs/btrfs */
    struct array_state array; /* of btrfs */
    bool mount_compresses;    /* the file system, unless a file's attributes say otherwise */
    bool device_compresses;   /* any device below it */
    bool deduplicates;
    const char *ignores_flushes; /* static: the mount option that drops them, or NULL */
    bool without_barriers;       /* flushes stop short of a device's write cache */
    bool direct_access;          /* DAX: I/O bypasses the block layer and its counters */
    bool sends_discards;         /* for the blocks that it frees */
    bool writes_through;         /* by a mount option, so that no write leaves a dirty page */
    bool clustered;              /* even a file's size may have to be asked of other hosts */
    bool in_user_space;          /* FUSE: another process does the I/O */
    struct index_list top;       /* the devices that it is on */
    struct index_list devices;   /* those, and all below them */
    struct index_list bottom;    /* the ones with nothing below */
};

struct storage_target {
    char *path;
    size_t volume;
    size_t *part_volumes; /* one for each part of its query */
    size_t part_count;
};

static inline bool storage_target_is_on(const struct storage_target *target, size_t volume)
{
    for (size_t i = 0; i < target->part_count; i++)
        if (target->part_volumes[i] == volume)
            return true;
    return target->volume == volume;
}

struct storage {
    struct storage_target *targets; /* in the order given */
    size_t target_count;
    struct volume *volumes;
    size_t volume_count;
    struct device *devices;
    size_t device_count;
};

struct storage_query {
    const char *path;
    int fd; /* or -1: then the path is looked up, or its folder if it does not exist yet */
    /* The file sets of a target with scenarios, which may lie on other volumes. */
    const struct storage_query *parts;
    size_t part_count;
};

/* `root` is the folder that holds proc/ and sys/: "" for this machine. Reads no target, and
 * does not wait for the file system of an open one that has stalled. */
void storage_describe(const char *root, const struct storage_query *targets, size_t count,
                      struct storage *storage);
void storage_free(struct storage *storage);

/* Replaces the state of each array with the present one. Reads only sysfs. */
void storage_read_arrays(const char *root, struct storage *storage);

/* Adds the present state to the one that is held, so that a fault at either time is kept. */
void storage_read_arrays_again(const char *root, struct storage *storage);

/* Whether the path, or else its folder, exists. If not, errno says why. */
bool storage_can_describe(const char *path);
