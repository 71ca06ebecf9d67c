/* One thread finds the generated directories, which needs no leaf to be read. Then several empty
 * them, and the first removes those that it can, from the bottom up. */
#include "tree/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "tree/layout.h"

void strangers_add(struct strangers *strangers, char *path)
{
    if (strangers->count++ == 0)
        strangers->first = path;
    else
        free(path);
}

void strangers_warn(struct strangers *strangers)
{
    if (strangers->count == 1)
        watchdog_warning("%s is not diskspd's, and is left as it is", strangers->first);
    else if (strangers->count > 1)
        watchdog_warning("%s and %s more in the same tree are not diskspd's, and are left as they "
                         "are",
                         strangers->first, units_count(strangers->count - 1).text);
    free(strangers->first);
    strangers->first = NULL;
    strangers->count = 0;
}

bool sweep_owns(const struct directory *directory, const char *name, enum entry_kind kind)
{
    return kind == ENTRY_FILE || (kind == ENTRY_DIRECTORY && directory_is_empty(directory, name));
}

bool sweep_unlink(const struct directory *directory, const char *name, enum entry_kind kind)
{
    return unlinkat(directory->fd, name, kind == ENTRY_DIRECTORY ? AT_REMOVEDIR : 0) == 0 ||
           errno == ENOENT;
}

/* A generated directory, or the top. */
struct node {
    char *relative; /* "/a/b" or "" */
    size_t parent;
    struct branch branch;
    uint32_t height_limit; /* its children are lower than this */
    bool kept;
};

struct walk {
    struct sweep *sweep;
    struct node *nodes; /* parents come before their children */
    size_t node_count;
};

/* One directory while it is read. Nothing is removed meanwhile: a server could then skip names. */
struct listing {
    const struct sweep *sweep;
    struct node node;
    struct directory directory;
    struct branch *children;
    size_t child_count;
    uint32_t *indices;
    size_t index_count;
};

static bool is_child(const struct listing *listing, const char *name, struct branch *branch)
{
    return layout_name_parse(listing->sweep->token, name, branch) &&
           branch->height < listing->node.height_limit &&
           directory_examine(&listing->directory, name, false).kind == ENTRY_DIRECTORY;
}

static bool take_child(void *context, const char *name, unsigned char type)
{
    struct listing *listing = context;
    struct branch branch;

    (void)type;
    if (is_child(listing, name, &branch))
        *ARRAY_APPEND(listing->children, listing->child_count) = branch;
    return true;
}

static char *path_in(const struct listing *listing, const char *name)
{
    return text_format("%s%s/%s", listing->sweep->path, listing->node.relative, name);
}

static bool take_entry(void *context, const char *name, unsigned char type)
{
    struct listing *listing = context;
    const struct sweep *sweep = listing->sweep;
    const struct node *node = &listing->node;
    struct branch branch;
    uint32_t index;

    (void)type;
    if (!set_name_parse(sweep->token, name, &index)) {
        if (!is_child(listing, name, &branch))
            strangers_add(sweep->strangers, path_in(listing, name));
    } else if (!node->kept || node->branch.height > 0 || index >= sweep->kept->count ||
               set_leaf_of(sweep->kept, index) != node->branch.number) {
        *ARRAY_APPEND(listing->indices, listing->index_count) = index;
    }
    return true;
}

static bool read_node(const struct walk *walk, size_t number, struct listing *listing,
                      bool (*take)(void *context, const char *name, unsigned char type),
                      struct error *err)
{
    *listing = (struct listing){ .sweep = walk->sweep, .node = walk->nodes[number] };
    if (directory_descend(walk->sweep->top, listing->node.relative, &listing->directory) &&
        directory_list(&listing->directory, take, listing))
        return true;
    return error_system(err, errno, "cannot read the directory %s%s", walk->sweep->path,
                        listing->node.relative);
}

static void listing_free(struct listing *listing)
{
    directory_close(&listing->directory);
    free(listing->children);
    free(listing->indices);
}

static bool find_children(struct walk *walk, size_t number, struct error *err)
{
    const struct sweep *sweep = walk->sweep;
    struct listing listing;
    bool ok =
        read_node(walk, number, &listing, take_child, err) && jobs_advance(sweep->jobs, 0, 0, err);

    for (size_t i = 0; ok && i < listing.child_count; i++) {
        struct branch child = listing.children[i];
        char name[LAYOUT_NAME_BYTES];

        layout_name(sweep->token, child, name);
        *ARRAY_APPEND(walk->nodes, walk->node_count) = (struct node){
            text_format("%s/%s", listing.node.relative, name), number, child, child.height,
            listing.node.kept && layout_has_child(sweep->kept, listing.node.branch, child)
        };
    }
    listing_free(&listing);
    return ok;
}

static bool fail_to_remove(char *path, int errnum, struct error *err)
{
    error_note_system(err, errnum, "cannot remove %s", path);
    free(path);
    return false;
}

static bool clear_name(struct sweep *sweep, const struct listing *listing, uint32_t index,
                       struct error *err)
{
    char name[SET_NAME_BYTES];

    set_name(&(struct file_set){ .token = sweep->token }, index, name);

    struct entry_facts entry = directory_examine(&listing->directory, name, false);
    if (entry.kind == ENTRY_MISSING)
        return true;
    if (entry.kind != ENTRY_UNKNOWN && !sweep_owns(&listing->directory, name, entry.kind)) {
        strangers_add(sweep->strangers, path_in(listing, name));
        return true;
    }
    if (entry.kind == ENTRY_UNKNOWN ||
        (!sweep->only_counts && !sweep_unlink(&listing->directory, name, entry.kind))) {
        int cause = errno;

        return fail_to_remove(path_in(listing, name), cause, err);
    }
    sweep->inodes++;
    sweep->bytes += entry.used_bytes;
    return true;
}

static bool clear_node(void *context, uint64_t number, struct error *err)
{
    const struct walk *walk = context;
    struct listing listing;
    bool ok = read_node(walk, number, &listing, take_entry, err);

    /* Files were made in this order, so their inodes lie in it too. */
    if (listing.index_count > 0)
        qsort(listing.indices, listing.index_count, sizeof *listing.indices, compare_u32);
    for (size_t i = 0; ok && i < listing.index_count; i++)
        ok = clear_name(walk->sweep, &listing, listing.indices[i], err) &&
             jobs_advance(walk->sweep->jobs, 1, 0, err);
    listing_free(&listing);
    return ok;
}

static bool remove_node(const struct walk *walk, const struct node *node, struct error *err)
{
    struct sweep *sweep = walk->sweep;
    char name[LAYOUT_NAME_BYTES];
    struct directory parent;

    layout_name(sweep->token, node->branch, name);

    bool ok = directory_descend(sweep->top, walk->nodes[node->parent].relative, &parent);
    if (ok) {
        sweep->inodes++;
        sweep->bytes += directory_examine(&parent, name, false).used_bytes;
    }
    /* One that is not empty holds a stranger's file, which has been counted. */
    ok = ok && (sweep->only_counts || sweep_unlink(&parent, name, ENTRY_DIRECTORY) ||
                errno == ENOTEMPTY || errno == EEXIST);
    directory_close(&parent);
    if (!ok)
        return error_system(err, errno, "cannot remove %s%s", sweep->path, node->relative);
    return jobs_advance(sweep->jobs, 0, 0, err);
}

bool sweep_run(struct sweep *sweep, struct error *err)
{
    struct walk walk = { .sweep = sweep };
    bool ok = true;

    *ARRAY_APPEND(walk.nodes, walk.node_count) =
        (struct node){ .relative = text_copy(""),
                       .branch = sweep->kept ? layout_top(sweep->kept) : (struct branch){ 0 },
                       .height_limit = LAYOUT_MOST_HEIGHT,
                       .kept = sweep->kept != NULL };
    for (size_t i = 0; ok && i < walk.node_count; i++)
        ok = walk.nodes[i].height_limit == 0 || find_children(&walk, i, err);
    ok = ok && jobs_run(sweep->jobs, walk.node_count, clear_node, &walk, err);
    for (size_t i = walk.node_count; ok && --i > 0;)
        ok = walk.nodes[i].kept || remove_node(&walk, &walk.nodes[i], err);
    for (size_t i = 0; i < walk.node_count; i++)
        free(walk.nodes[i].relative);
    free(walk.nodes);
    return ok;
}
