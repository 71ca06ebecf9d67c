/* The directories of a set, and the way to each of its files.
 *
 * A directory has a height: 0 for a leaf, which holds files, and one more for each level above. The
 * set's own directory is the top, and is the leaf if one will do. The others are named
 * "TTTTTT-dH-N" after the token, their height, and their number among all of that height. Any
 * thread may call. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "tree/directory.h"
#include "workload/files/set.h"

enum { LAYOUT_NAME_BYTES = 24, LAYOUT_MOST_HEIGHT = 32 };

struct branch {
    uint32_t height, number;
};

void layout_name(uint32_t token, struct branch branch, char name[LAYOUT_NAME_BYTES]);

/* False unless layout_name gives this very name for the token. */
bool layout_name_parse(uint32_t token, const char *name, struct branch *branch);

/* These three are for a generated set. */
struct branch layout_top(const struct file_set *set);
bool layout_has_child(const struct file_set *set, struct branch parent, struct branch child);
uint64_t layout_directory_count(const struct file_set *set);

/* A set where it lies. It borrows all that it points to. */
struct placed_set {
    const struct file_set *set; /* with its `path` */
    struct directory top;
    char *const *given_leaves; /* with From: the path of each leaf below the top */
};

/* Makes the directories below the top that are missing. Refuses if a name is taken by anything
 * else.
 */
bool layout_make(const struct placed_set *placed, struct error *err);

bool layout_open_leaf(const struct placed_set *placed, uint32_t leaf, struct directory *out,
                      struct error *err);

/* Goes from file to file, and keeps the leaf open for as long as it is the same. */
struct cursor {
    const struct placed_set *placed;
    uint32_t leaf_number;
    struct directory leaf; /* close it at the end */
    const char *name;      /* of the file, in the leaf */
    char generated[SET_NAME_BYTES];
};

struct cursor cursor_start(const struct placed_set *placed);
bool cursor_move(struct cursor *cursor, uint32_t index, struct error *err);

/* The whole path of its file, for messages. Free it. */
char *cursor_path(const struct cursor *cursor);

/* Sets the error to "cannot VERB PATH: CAUSE", and gives false. */
bool cursor_fail(const struct cursor *cursor, const char *verb, int errnum, struct error *err);

/* The same for a directory that directory_enter has refused. */
bool layout_refuse_directory(const char *path, int errnum, struct error *err);
