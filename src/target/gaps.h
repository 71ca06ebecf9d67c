/* The parts of a file that were never written: holes and unwritten extents. A read there is
 * answered by the file system and reaches no device. A struct gaps owns its ranges; any thread
 * may call. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/arith.h"

enum gap_evidence {
    GAPS_UNKNOWN, /* the file system does not say; none are listed */
    GAPS_BY_SEEK, /* holes, but perhaps not reserved space */
    GAPS_BY_EXTENTS,
};

struct gaps {
    enum gap_evidence evidence;
    struct byte_range *ranges; /* ascending, and never touching */
    size_t count;
    uint64_t bytes;
    uint64_t reserved_bytes; /* the part of `bytes` that already has its space */
};

/* The range must lie within the file. May move the descriptor's position. */
struct gaps gaps_find(int fd, uint64_t start, uint64_t end);

/* Appends a range that starts at or after the end of the last. An empty one is ignored. */
void gaps_add(struct gaps *gaps, uint64_t start, uint64_t end);

void gaps_free(struct gaps *gaps);
