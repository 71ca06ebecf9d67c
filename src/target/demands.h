/* What a run asks of a file or device, and whether that one can do it. Whether it may is for
 * guard/guard.h. Plain values; the checks serve any thread, and can hang with the target. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Of the sizes and offsets that direct I/O must align, the worst aligned. */
struct least_aligned {
    uint64_t bytes;    /* 0: there is none */
    const char *label; /* static: the setting that it comes from */
};

struct demands {
    bool writes;   /* or trims */
    bool scatters; /* writes at random or through the cache, and so not in order */
    bool mapped;
    bool direct;
    bool remote;             /* it must be on a network or FUSE mount (-Sr) */
    bool rebuilds;           /* the file is to be emptied before each run, and left unwritten */
    bool grows;              /* the run's own writes take it to `file_bytes` */
    bool no_cow;             /* the file is to have the attribute C of btrfs */
    uint64_t file_bytes;     /* the size that the file is to have at least */
    uint64_t found_bytes;    /* the size that it must have without being extended for this use */
    uint64_t written_bytes;  /* how much of that is to be written out beforehand */
    uint64_t reserved_bytes; /* how much of that takes space */
    struct least_aligned direct_read, direct_write;
};

/* Adds a size or offset of direct I/O, to the writes if the demands write. 0 is ignored. */
void demands_align(struct demands *demands, uint64_t bytes, const char *label);

/* Makes `all` ask for everything that either does. */
void demands_merge(struct demands *all, const struct demands *more);

/* Refuses what the open target cannot do. Gives the alignment of direct I/O, or 0. */
bool demands_check(const struct demands *demands, int fd, const char *path, bool is_device,
                   uint32_t *align_bytes, struct error *err);

/* The same for a file that is yet to be made in the directory, by trying a nameless one there. */
bool demands_check_new(const struct demands *demands, int directory_fd, const char *path,
                       struct error *err);

/* For a device that is to be written: refuses or warns if it is zoned. */
bool demands_check_zones(const struct demands *demands, int fd, const char *path, dev_t device,
                         struct error *err);
