#include "tree/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "base/memory.h"
#include "target/watchdog.h"

void layout_name(uint32_t token, struct branch branch, char name[LAYOUT_NAME_BYTES])
{
    snprintf(name, LAYOUT_NAME_BYTES, "%06" PRIx32 "-d%" PRIu32 "-%" PRIx32, token & 0xffffff,
             branch.height % 100, branch.number);
}

bool layout_name_parse(uint32_t token, const char *name, struct branch *branch)
{
    const char *mark = strstr(name, "-d");
    char generated[LAYOUT_NAME_BYTES], *end;

    if (!mark)
        return false;
    branch->height = (uint32_t)strtoul(mark + 2, &end, 10);
    if (*end != '-' || branch->height >= LAYOUT_MOST_HEIGHT)
        return false;
    branch->number = (uint32_t)strtoul(end + 1, NULL, 16);
    layout_name(token, *branch, generated);
    return strcmp(name, generated) == 0;
}

/* The number, at a height, of the directory that is or holds the leaf. */
static uint32_t ancestor(const struct file_set *set, uint32_t leaf, uint32_t height)
{
    while (height-- > 0)
        leaf /= set->spec->per_directory;
    return leaf;
}

static uint32_t count_at(const struct file_set *set, uint32_t height)
{
    return ancestor(set, set_leaf_count(set) - 1, height) + 1;
}

struct branch layout_top(const struct file_set *set)
{
    uint32_t height = 0;

    while (count_at(set, height) > 1)
        height++;
    return (struct branch){ height, 0 };
}

bool layout_has_child(const struct file_set *set, struct branch parent, struct branch child)
{
    return child.height + 1 == parent.height && child.number < count_at(set, child.height) &&
           child.number / set->spec->per_directory == parent.number;
}

uint64_t layout_directory_count(const struct file_set *set)
{
    uint64_t count = 1;

    for (uint32_t height = 0; count_at(set, height) > 1; height++)
        count += count_at(set, height);
    return count;
}

bool layout_refuse_directory(const char *path, int errnum, struct error *err)
{
    if (errnum != EXDEV && errnum != ELOOP && errnum != ENOTDIR)
        return error_system(err, errnum, "cannot open the directory %s", path);
    return error_set(err,
                     "refusing to enter %s: %s. In a file set no link is followed and no mount is "
                     "crossed; move it away",
                     path,
                     errnum == EXDEV   ? "it is, or lies on, another mount"
                     : errnum == ELOOP ? "it is, or lies behind, a symbolic link"
                                       : "it is not a directory");
}

static bool make_below(const struct file_set *set, const struct directory *parent,
                       const char *parent_path, struct branch branch, struct error *err)
{
    struct branch child = { branch.height - 1,
                            (uint32_t)((uint64_t)branch.number * set->spec->per_directory) };
    bool ok = true;

    for (; ok && branch.height > 0 && layout_has_child(set, branch, child); child.number++) {
        char name[LAYOUT_NAME_BYTES];
        struct directory directory = DIRECTORY_CLOSED;

        layout_name(set->token, child, name);

        char *path = text_format("%s/%s", parent_path, name);
        if (!watchdog_beat()) {
            error_note(err, STATUS_SIGNAL, "interrupted while preparing %s", set->path);
            ok = false;
        } else if (!directory_enter(parent, name, &directory) && errno == ENOENT &&
                   mkdirat(parent->fd, name, 0777) != 0) {
            ok = error_system(err, errno, "cannot create the directory %s", path);
        } else if (directory.fd < 0 && !directory_enter(parent, name, &directory)) {
            ok = layout_refuse_directory(path, errno, err);
        } else {
            ok = make_below(set, &directory, path, child, err);
        }
        directory_close(&directory);
        free(path);
    }
    return ok;
}

bool layout_make(const struct placed_set *placed, struct error *err)
{
    return make_below(placed->set, &placed->top, placed->set->path, layout_top(placed->set), err);
}

/* Below the top, as "/a/b" or "". */
static char *leaf_path(const struct placed_set *placed, uint32_t leaf)
{
    const struct file_set *set = placed->set;
    char *path = text_copy(set->given ? placed->given_leaves[leaf] : "");

    for (uint32_t height = set->given ? 0 : layout_top(set).height; height-- > 0;) {
        char name[LAYOUT_NAME_BYTES];

        layout_name(set->token, (struct branch){ height, ancestor(set, leaf, height) }, name);
        text_append(&path, "/%s", name);
    }
    return path;
}

bool layout_open_leaf(const struct placed_set *placed, uint32_t leaf, struct directory *out,
                      struct error *err)
{
    char *relative = leaf_path(placed, leaf);
    bool ok = directory_descend(&placed->top, relative, out);

    if (!ok) {
        int cause = errno;
        char *path = text_format("%s%s", placed->set->path, relative);

        layout_refuse_directory(path, cause, err);
        free(path);
    }
    free(relative);
    return ok;
}

struct cursor cursor_start(const struct placed_set *placed)
{
    return (struct cursor){ .placed = placed, .leaf = DIRECTORY_CLOSED };
}

bool cursor_move(struct cursor *cursor, uint32_t index, struct error *err)
{
    const struct file_set *set = cursor->placed->set;
    uint32_t leaf = set_leaf_of(set, index);

    set_name(set, index, cursor->generated);
    cursor->name = set->given ? set->given[index].name : cursor->generated;
    if (cursor->leaf.fd >= 0 && cursor->leaf_number == leaf)
        return true;
    directory_close(&cursor->leaf);
    cursor->leaf_number = leaf;
    return layout_open_leaf(cursor->placed, leaf, &cursor->leaf, err);
}

char *cursor_path(const struct cursor *cursor)
{
    char *relative = leaf_path(cursor->placed, cursor->leaf_number);
    char *path = text_format("%s%s/%s", cursor->placed->set->path, relative, cursor->name);

    free(relative);
    return path;
}

bool cursor_fail(const struct cursor *cursor, const char *verb, int errnum, struct error *err)
{
    char *path = cursor_path(cursor);

    error_note_system(err, errnum, "cannot %s %s", verb, path);
    free(path);
    return false;
}
