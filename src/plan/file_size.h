/* The size of a file for which the user has stated none. Arithmetic alone. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/units.h"

#define FILE_SIZE_USUAL_BYTES GIB
enum { FILE_SIZE_MOST_PERCENT = 8 }; /* of the free space, for all such files together */

struct file_size {
    uint64_t unused_bytes; /* at the start of the file, where no I/O goes */
    uint64_t needed_bytes; /* the least that holds the offsets and blocks */
    uint64_t bytes;        /* the answer, in whole MiB */
};

/* Gives each file of one file system 1 GiB beyond its unused bytes, or more if it needs that. Where
 * the free space does not allow it, all get equally less. False if even the least sizes are too
 * much, and those are then the answer. A file of all zeros has no special needs. */
bool file_size_pick(struct file_size *files, size_t count, uint64_t free_bytes);

/* What those files may take together. */
uint64_t file_size_allowance(uint64_t free_bytes);
