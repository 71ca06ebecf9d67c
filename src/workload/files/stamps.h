/* Verify for files. Every sector carries the stamp of workload/ledger.h, at an offset that counts
 * from a base of the file's own, so that data from another file is misplaced and that of an earlier
 * file of the same name is too. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "workload/files/set.h"

/* For preparation: stamps whole sectors of a file, which the caller has filled. The set's
 * `stamp_key` must be the same on all ranks, and new whenever the files are written anew. */
void stamps_put_prepared(const struct file_set *set, uint32_t index, char *data, uint64_t offset,
                         size_t bytes);
