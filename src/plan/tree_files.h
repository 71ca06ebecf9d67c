/* The files that diskspd makes for block targets whose Path is a directory: one for each name of a
 * target, in that directory's tree. This module names them, gives them a size and keeps strangers'
 * files from being taken for them; they are then filled and opened like any other file. Private to
 * plan/. One thread at a time, under the watchdog.
 *
 * The calls come in the order below. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "plan/file_size.h"
#include "plan/places.h"
#include "profile/profile.h"

struct tree_file {
    struct place *place;
    char *target; /* the name of the targets that use it */
    char *name;   /* in the tree */
    char *path;

    uint64_t stated_bytes; /* the largest FileSize; with 0 its size is picked */
    struct file_size size; /* its `bytes` are for targets without a FileSize */
    bool is_resumed;       /* they are those of the finished runs */
    bool is_filled;        /* some target wants it written beforehand */
    bool takes_space;      /* not every target leaves it sparse */
    bool is_written;       /* by some run */
    bool is_direct;        /* some target uses direct I/O */

    struct identity left; /* what an earlier batch left under its name, or nothing */
};

/* Start from zeros, `places` and the two flags. */
struct tree_files {
    struct places *places;
    bool resumes; /* the batch goes on from an earlier one, whose files it wants */
    bool tells_sizes;
    struct tree_file **items;
    size_t count;
};

/* The file of a target whose Path is a directory. The same for all names of that directory. Gives
 * NULL if the directory cannot be used. */
struct tree_file *tree_files_find(struct tree_files *files, const struct span_spec *span,
                                  const struct target_spec *target, struct error *err);

/* Notes what one more use of the file needs. */
void tree_file_declare(struct tree_file *file, const struct span_spec *span,
                       const struct target_spec *target);

/* After the trees were inspected: refuses names that are taken, picks the sizes, and notes in each
 * place what its files need and what its remains give back. Changes nothing. */
bool tree_files_plan(struct tree_files *files, struct error *err);

/* A line for each file, saying what would be made, and one for each size that was picked. */
void tree_files_describe(const struct tree_files *files, FILE *out);

/* Whether the batch takes over what an earlier one left under the file's name. */
bool tree_file_is_reused(const struct tree_files *files, const struct tree_file *file);

/* Once a place's tree is claimed: removes the remains that were counted as free space, and tells
 * the sizes that were picked. */
bool tree_files_begin(const struct tree_files *files, struct place *place, struct error *err);

/* Before each use of its path: refuses unless the tree is still in place, and the name holds a
 * plain file of diskspd's or nothing. */
bool tree_file_confirm(const struct tree_file *file, struct error *err);

void tree_files_free(struct tree_files *files);
