/* What a generated set takes from its file system at the most, by arithmetic alone. */
#pragma once
#include <stdint.h>

#include "target/filesystem.h"
#include "workload/files/set.h"

struct room {
    uint64_t files, inodes, bytes;
};

/* For all shares, and when the set is full if the scenarios add to it. Leaves out what appends add
 * for as long as the run lasts. */
struct room room_for_set(const struct file_set *set, const struct filesystem *filesystem);

/* Equal for two sets whose files have the same names and sizes at the start. */
uint64_t room_hash(const struct file_set *set);
