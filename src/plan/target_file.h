/* A target as one run has it open. plan/target_set.h fills these in, and owns their descriptors and
 * strings. Read-only from then on, so any thread may use one. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct target_set;
struct file_set; /* workload/files/set.h */

struct target_file {
    struct target_set *owner;
    int fd;
    const char *path; /* with {rank}, {host} and a share resolved; lasts until target_set_finish */
    uint64_t size_bytes;   /* of the whole file or device, once it has grown; above 0 */
    uint64_t usable_bytes; /* less than size_bytes where FileSize caps a larger file */
    bool is_device;
    uint32_t sharer, sharers;    /* this rank's number among those that use the file, and theirs */
    uint32_t direct_align_bytes; /* for offsets and lengths; 0 if cached or unknown */
    uint64_t dev, ino;           /* equal for two names of one target; a device has ino 0 */

    /* Of a block target. */
    bool has_consent;        /* to be changed, whatever it holds */
    uint64_t modify_ns;      /* the file's time when it was opened */
    uint64_t left_modify_ns; /* for guard_close; the run sets it */

    /* Of a target with Scenarios, one for each FileSet; else NULL. Its `fd` is then a directory
     * that is open for reading: that of its first set. Its sizes are what
     * this rank's files hold at the start, which may be 0. */
    const struct file_set *sets;
    const int *set_fds;   /* the directory of each, open for reading since before the run */
    uint64_t descriptors; /* the most that all file targets of the run have open */
    bool caches_dropped;  /* --drop-caches emptied this machine's caches after the preparation */

    /* What was done for this run: "created", "extended", "filled", "rebuilt" or "reused".
     * Precreation counts for the first run that uses the file. */
    const char *preparation;
    uint64_t preparation_ns;

    /* "VOLUME/FILE", which names this very file or device even after a reboot or a remount. A part
     * that is not known is empty, and so is the FILE of a device. */
    char identity[96];
};
