/* The file or device of a block target, under one of its names: what the batch asks of it, and
 * preparing and opening it by way of the guard. Private to plan/. One thread at a time; what
 * touches the file runs under the watchdog. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "guard/guard.h"
#include "plan/target_file.h"
#include "plan/tree_files.h"
#include "profile/profile.h"

/* What the time spans have done with one file or device, under any name. They count from 1. */
struct file_history {
    size_t first_span;
    size_t mapped_in, direct_write_in; /* the last that does so */
    const char *preparation;           /* what was done since the last run that used it, or NULL */
    uint64_t preparation_ns;
};

/* One text of a Path element, or of --overwrite. A directory has one more for each name of a target
 * in it, and those stand for the files. */
struct named_file {
    char *text;
    char *target;                 /* the name of such a target; else empty */
    struct tree_file *file;       /* its file, unless the directory was refused */
    char *path;                   /* NULL if it cannot be resolved */
    struct error *refusal;        /* why not */
    uint32_t sharer, sharers;     /* as in struct target_file */
    struct guarded *guarded;      /* the same for all names of one file; NULL without a path */
    struct file_history *history; /* the same */

    /* For PrecreateFiles. */
    uint64_t least_bytes, most_bytes; /* of the sizes above 0 */
    bool some_unsized, some_zeros, some_data;
    struct place_spec first_place; /* without its path */
};

void named_file_note_for_precreation(struct named_file *name, const struct target_spec *target);

/* The rest is for a name that has a path. */

/* All that the batch asks of the file, under any name. */
const struct guard_request *named_file_declared(const struct named_file *name);

/* One Target element in the guard's terms. */
struct guard_request named_file_request(const struct named_file *name,
                                        const struct target_spec *target);

/* The size at which PrecreateFiles creates it, or 0. */
uint64_t named_file_precreated_bytes(const struct named_file *name, enum precreate_mode mode);

/* Refuses a target whose blocks will have no room in the file. */
bool named_file_check_room(const struct named_file *name, const struct span_spec *span,
                           const struct target_spec *target, struct error *err);

/* Creates, extends, fills or rebuilds the file, unless that is for another rank to do. */
bool named_file_prepare(const struct named_file *name, const struct target_spec *target,
                        uint64_t timeout_ns, struct guard_round *round, struct error *err);

/* Fills in all but the `owner` and `caches_dropped`. */
bool named_file_open(const struct named_file *name, const struct target_spec *target,
                     struct guard_round *round, struct target_file *out, struct error *err);
void named_file_close(const struct named_file *name, const struct target_spec *target,
                      struct target_file *file);

/* As guard_open_again. */
int named_file_open_again(const struct named_file *name, const struct target_spec *target,
                          const struct guard_return *was, struct identity *now, struct error *err);

/* Give a descriptor the target's hints for the cache. The second warns if they are not taken. */
bool named_file_try_hints(int fd, const struct target_spec *target);
void named_file_apply_hints(int fd, const struct target_spec *target);
