/* The one directory that diskspd makes in a user's directory, for file sets and test files.
 *
 * A file in it, the mark, shows that it is diskspd's, lists what it has made there, and carries the
 * lock that keeps a second batch out. While the mark is not whole, at the start and at the end, the
 * directory has the sticky bit and nothing else in it. So wherever a batch is killed, the next can
 * tell the remains from a directory of the user's. One thread at a time, under the watchdog. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"
#include "base/names.h"
#include "tree/directory.h"
#include "tree/room.h"

#define TREE_NAME "diskspd-tree"
#define TREE_MARK_NAME ".diskspd"

struct tree {
    const struct directory *parent;
    char *path;
    struct directory top; /* closed while there is no tree */
    int mark_fd;
    bool claimed, joined;

    /* From the mark. */
    uint64_t key;
    time_t born_s;
    uint32_t user;
    char holder[65]; /* the host of the batch that has it, or that was killed; else empty */
    struct names sets, files;
    uint64_t mark_bytes;
};

/* Borrows the parent. Touches nothing. */
struct tree tree_in(const struct directory *parent, const char *parent_path);

static inline uint32_t tree_token(const struct tree *tree)
{
    return tree->key & 0xffffff;
}

/* Refuses what tree_claim would, and changes nothing. Leaves `top` open if there is a tree. */
bool tree_inspect(struct tree *tree, struct error *err);

/* After tree_inspect: what the generated files of a set take up now. */
bool tree_measure_set(struct tree *tree, const char *name, struct room *room, struct error *err);

/* Makes the tree, or takes over one that an earlier batch left, and locks it. Once it is claimed
 * this only refuses if it is no longer there. */
bool tree_claim(struct tree *tree, struct error *err);

/* Opens the tree that another rank has claimed. */
bool tree_join(struct tree *tree, struct error *err);

/* Opens the directory of a set. In a claimed tree it is made if need be. */
bool tree_enter_set(struct tree *tree, const char *name, struct directory *out, bool *is_new,
                    struct error *err);

/* Refuses unless the name is free for a block target's file, or holds a plain file that diskspd
 * made. A rank that has only joined the tree cannot tell who made it. */
bool tree_check_file(const struct tree *tree, const char *name, struct error *err);

/* The same in a claimed tree, after which a plain file of that name counts as diskspd's. */
bool tree_add_file(struct tree *tree, const char *name, struct error *err);

/* For names that the mark of a claimed tree lists. What is not diskspd's stays, in silence. */
bool tree_remove_file(const struct tree *tree, const char *name, struct error *err);
bool tree_remove_set(const struct tree *tree, const char *name, struct error *err);

/* Removes all that diskspd generated in a claimed tree, and then the tree, unless anything else is
 * in it. */
bool tree_remove(struct tree *tree, bool ignores_stop, struct error *err);

/* Lets the tree go, and frees. */
void tree_release(struct tree *tree);
