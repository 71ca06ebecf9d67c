/* Verify for files. Every sector carries the stamp of workload/ledger.h, at an offset that counts
 * from a base of the file's own, so that data from another file is misplaced and that of an earlier
 * file of the same name is too.
 *
 * A file has a ledger for its first bytes, its room, if its set is ever overwritten. Whatever lies
 * beyond is written only once, and needs none. Offsets and lengths are whole sectors. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "workload/files/set.h"
#include "workload/ledger.h"

/* For preparation: stamps whole sectors of a file, which the caller has filled. The set's
 * `stamp_key` must be the same on all ranks, and new whenever the files are written anew. */
void stamps_put_prepared(const struct file_set *set, uint32_t index, char *data, uint64_t offset,
                         size_t bytes);

struct file_stamps {
    uint64_t base;
    uint64_t room_bytes;
    _Atomic uint64_t *units; /* one for each sector of the room; the caller's memory */
};

uint64_t stamps_room_bytes(const struct set_spec *set, uint64_t unit_bytes);

/* Another `number` gives another base. A prepared file has its set's key and its index. */
uint64_t stamps_base(uint64_t key, uint64_t number);

/* Forgets every write. Only for a file that no other thread has. */
void stamps_renew(struct file_stamps *file, uint64_t base);

/* As their namesakes in workload/ledger.h, with offsets from the start of the file. */
void stamps_begin_write(const struct file_stamps *file, char *data, uint64_t offset, size_t bytes);
void stamps_end_write(const struct file_stamps *file, const char *data, uint64_t offset,
                      size_t bytes, bool whole);
uint64_t stamps_begin_read(const struct file_stamps *file, uint64_t offset, size_t bytes);
struct verify_result stamps_end_read(const struct file_stamps *file, const char *data,
                                     uint64_t offset, size_t bytes, uint64_t token);
