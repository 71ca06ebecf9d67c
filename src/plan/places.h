/* The directories that the targets of a batch name, and where each of their sets lies. Private to
 * plan/. One thread at a time, under the watchdog. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "profile/profile.h"
#include "target/demands.h"
#include "target/identity.h"
#include "tree/given.h"
#include "tree/room.h"
#include "tree/tree.h"

/* This process among the ranks. */
struct rank_place {
    uint32_t rank, rank_count;
    uint32_t host_rank, host_rank_count;
    const char *host;
};

/* A rank's number among those for which a path is the same, and how many those are. */
struct sharing {
    uint32_t sharer, sharers;
};

struct sharing sharing_of(const struct rank_place *ranks, const char *text);

/* A directory that the user has named, under any of its names. */
struct place {
    char *path;
    struct directory directory;
    struct sharing sharing;
    struct lasting_name lasting;
    uint64_t timeout_ns;
    uint32_t align_bytes; /* of direct I/O; 0 while it is not known */

    struct tree tree;
    bool has_sets;   /* generated ones, so it gets a tree */
    bool has_files;  /* of block targets (plan/tree_files.h), so it gets a tree */
    bool keeps_tree; /* some target says so with RemoveAfter */

    uint64_t file_count, file_bytes; /* what those files take */
    /* Of what an earlier batch left in the tree: all that is removed before the first run or
     * becomes one of those files, and the sets that this batch takes over. */
    uint64_t freed_bytes, reused_bytes;
};

enum { PLACE_DESCRIPTORS = 3 }; /* the directory, its tree and the mark */

static inline bool place_has_tree(const struct place *place)
{
    return place->has_sets || place->has_files;
}

static inline bool place_makes_tree(const struct place *place)
{
    return place_has_tree(place) && place->sharing.sharer == 0;
}

/* One set for the whole batch: a directory in a tree, or the user's own files. */
struct home {
    struct place *place;
    char *name; /* of its directory in the tree; with From, the path below the place */
    char *path;
    uint64_t located_in; /* the last call of places_locate that asked for it, and how often */
    uint32_t copies;

    bool is_given;
    uint32_t most_given;
    struct directory given_top;
    struct given_tree given;

    struct room room; /* the most that any run takes */
    uint64_t room_hash;

    /* Of the last run that used it. */
    bool was_prepared;
    uint64_t layout_hash;
    bool holds_zeros, holds_sealed_stamps, may_have_holes;
};

struct place_name {
    char *text;
    struct place *place;
};

/* Start from zeros and `ranks`. */
struct places {
    struct rank_place ranks;
    struct place_name *names;
    size_t name_count;
    struct place **items;
    size_t count;
    struct home **homes;
    size_t home_count;
    uint64_t locate_count;
};

/* A target of a time span. All is zero for a block target. */
struct located {
    const struct target_spec *spec;
    struct place *place; /* its Path */
    size_t set_count;
    struct home **homes;
    struct file_set *sets; /* laid out, but for the token */
};

/* The place that the text of a Path names, which must be a directory. Gives NULL on failure. */
struct place *places_add(struct places *places, const char *text, uint64_t timeout_ns,
                         struct error *err);

/* NULL unless a target has named it. */
const struct place *places_named(const struct places *places, const char *text);

/* Gives an item for each target of the span, which borrows from the span. Reads the user's own
 * trees the first time, and changes nothing. Gives NULL on failure. */
struct located *places_locate(struct places *places, const struct span_spec *span,
                              struct error *err);
void located_free(struct located *targets, size_t count);

/* Refuses a file of the batch, such as "the report", that lies in one of its trees, or that is
 * written and lies among the user's own files. */
bool places_keep_out(const struct places *places, const char *noun, const char *path,
                     bool is_written, struct error *err);

/* What a file target asks of the file system of one of its sets. */
struct demands located_demands(const struct located *target, size_t set);

/* Tries the demands on the mark of a claimed tree. On a file system without nameless files, that is
 * the first that can be tried. */
bool place_try_direct(const struct place *place, const struct demands *demands, struct error *err);

/* The leaves that the files of this rank lie in. */
struct index_range located_leaves(const struct file_set *set);

/* Opens a file of the user's own for reading, or gives -1. */
int home_open_given(const struct home *home, int flags, struct error *err);

/* After the trees have been released. */
void places_free(struct places *places);
