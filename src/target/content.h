/* Whose bytes a target holds: signatures, and a sample of its data. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "target/origin.h"

#define CONTENT_ALL_OURS UINT64_MAX

/* Sets *name to "an ext4 file system" or the like, which the caller frees, or to NULL. */
bool content_signature(int fd, const char *path, char **name, struct error *err);

struct uuid {
    bool unknown;   /* the look at it came to no end */
    char text[128]; /* empty if there is none */
};

/* The UUID of the file system, volume or partition table that begins at the offset. */
struct uuid content_uuid(const char *path, uint64_t offset);

struct sampling {
    struct origin origin;
    void (*after_read)(void *context); /* may be NULL */
    void *context;
};

/* Reads all the data if there is a GiB at most, and else both ends and blocks spread between; past
 * the cache where it can. Gives the offset of a sector that the product did not write, or
 * CONTENT_ALL_OURS. */
bool content_sample(int fd, const char *path, uint64_t size_bytes, const struct sampling *how,
                    uint64_t *foreign_offset, struct error *err);
