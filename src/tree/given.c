#include "tree/given.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "target/watchdog.h"
#include "tree/sweep.h"

/* Each level holds a descriptor and some stack. */
enum { MOST_DEPTH = 256 };

struct scan {
    const char *path;
    uint32_t most;
    bool (*skips)(const char *name);
    struct given_tree *tree;
    struct strangers left_out;
};

static bool take_name(void *context, const char *name, unsigned char type)
{
    (void)type;
    fwrite(name, 1, strlen(name) + 1, context);
    return true;
}

/* Pointers into the block of names. */
static const char **sort_names(const struct strbuf *block, size_t *count)
{
    const char **names = NULL;

    for (size_t at = 0; at < block->bytes; at += strlen(block->text + at) + 1)
        *ARRAY_APPEND(names, *count) = block->text + at;
    if (names)
        qsort(names, *count, sizeof *names, names_compare);
    return names;
}

/* Sets every name to NULL but those of the directories to go into. */
static bool take_files(struct scan *scan, const struct directory *directory, const char *relative,
                       const char **names, size_t count, struct error *err)
{
    struct given_tree *tree = scan->tree;

    for (size_t i = 0; i < count && tree->file_count < scan->most; i++) {
        struct entry_facts entry = directory_examine(directory, names[i], false);

        if (entry.kind == ENTRY_UNKNOWN)
            return error_system(err, errno, "cannot examine %s%s/%s", scan->path, relative,
                                names[i]);
        watchdog_beat();
        if (entry.kind == ENTRY_FILE || entry.kind == ENTRY_LINKED_FILE)
            *ARRAY_APPEND(tree->files, tree->file_count) =
                (struct given_file){ names[i], entry.size_bytes, (uint32_t)tree->leaf_count };
        else if (entry.kind == ENTRY_SYMBOLIC_LINK || entry.kind == ENTRY_MOUNT)
            strangers_add(&scan->left_out, text_format("%s%s/%s", scan->path, relative, names[i]));
        if (entry.kind != ENTRY_DIRECTORY || scan->skips(names[i]))
            names[i] = NULL;
    }
    return true;
}

static bool scan_directory(struct scan *scan, const struct directory *directory,
                           const char *relative, unsigned depth, struct error *err)
{
    struct given_tree *tree = scan->tree;
    size_t count = 0, files_before = tree->file_count;
    struct strbuf block;

    if (depth > MOST_DEPTH)
        return error_set(err, "%s is more than %d directories deep; give From a part of it",
                         scan->path, MOST_DEPTH);
    strbuf_open(&block);

    bool ok = directory_list(directory, take_name, block.stream) ||
              error_system(err, errno, "cannot read the directory %s%s", scan->path, relative);
    strbuf_close(&block);

    const char **names = sort_names(&block, &count);
    ok = ok && take_files(scan, directory, relative, names, count, err);

    bool is_leaf = tree->file_count > files_before;
    if (is_leaf) {
        size_t number = tree->leaf_count;

        *ARRAY_APPEND(tree->names, number) = block.text;
        *ARRAY_APPEND(tree->leaves, tree->leaf_count) = text_copy(relative);
    }
    for (size_t i = 0; ok && i < count && tree->file_count < scan->most; i++) {
        if (!names[i])
            continue;

        char *below = text_format("%s/%s", relative, names[i]);
        struct directory child;

        ok = directory_enter(directory, names[i], &child)
                 ? scan_directory(scan, &child, below, depth + 1, err)
                 : error_system(err, errno, "cannot open the directory %s%s", scan->path, below);
        directory_close(&child);
        free(below);
    }
    free(names);
    if (!is_leaf)
        free(block.text);
    return ok;
}

bool given_scan(const struct directory *top, const char *path, uint32_t most,
                bool (*skips)(const char *name), struct given_tree *out, struct error *err)
{
    struct scan scan = { path, most, skips, .tree = out };

    *out = (struct given_tree){ 0 };

    bool ok = scan_directory(&scan, top, "", 0, err);
    if (ok && scan.left_out.count > 0)
        watchdog_warning("%s: From leaves out symbolic links and mounts, such as %s", path,
                         scan.left_out.first);
    free(scan.left_out.first);
    return ok && (out->file_count > 0 ||
                  error_set(err, "%s holds no regular file for From to use", path));
}

void given_free(struct given_tree *tree)
{
    for (size_t i = 0; i < tree->leaf_count; i++) {
        free(tree->leaves[i]);
        free(tree->names[i]);
    }
    free(tree->leaves);
    free(tree->names);
    free(tree->files);
    *tree = (struct given_tree){ 0 };
}
