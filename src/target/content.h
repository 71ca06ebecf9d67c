/* Whose bytes a target holds: the mark on the product's files, signatures, and a sample. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define CONTENT_ALL_OURS UINT64_MAX

/* Only for a file just created. A file system without attributes goes without. */
void content_mark(int fd);
bool content_is_marked(int fd);

/* Sets *name to "an ext4 file system" or the like, which the caller frees, or to NULL. */
bool content_signature(int fd, const char *path, char **name, struct error *err);

/* Reads the first and last MiB and data blocks spread between, past the cache where it can. Gives
 * the offset of a sector that the product did not write, or CONTENT_ALL_OURS. */
bool content_sample(int fd, const char *path, uint64_t size_bytes, uint64_t *foreign_offset,
                    struct error *err);
