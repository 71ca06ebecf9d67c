/* The regular files of a user's own tree (From), in an order that is the same on every host.
 * Nothing is opened but directories, no link is followed and no mount is crossed. Call it under the
 * watchdog. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "tree/directory.h"
#include "workload/files/set.h"

/* Owns all that it points to. */
struct given_tree {
    struct given_file *files; /* by name; those of a directory come before its subdirectories' */
    size_t file_count;
    char **leaves; /* the path below the top, "/a/b" or "", of each directory that has files */
    size_t leaf_count;
    char **names; /* one block for each leaf */
};

/* Takes the first `most` files, and refuses a tree without any. Directories for which `skips` is
 * true are left out. Free the tree either way. */
bool given_scan(const struct directory *top, const char *path, uint32_t most,
                bool (*skips)(const char *name), struct given_tree *out, struct error *err);

void given_free(struct given_tree *tree);
