#include "support/model_fs_tree.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"

enum { SECTOR_BYTES = 512, PAGE_BYTES = 4096 };

static struct numbered {
    struct node *node;
} * nodes;
static size_t node_count;
static void *names; /* a tsearch tree of the nodes that have one */
static uint64_t total_pages, used_pages, total_inodes, used_inodes;

static void mark_changed(struct node *node)
{
    clock_gettime(CLOCK_REALTIME, &node->status.st_mtim);
    node->status.st_ctim = node->status.st_mtim;
}

static struct node *add_node(mode_t mode)
{
    struct node *node = memory_zeroed(1, sizeof *node);

    ARRAY_APPEND(nodes, node_count)->node = node;
    node->status = (struct stat){ .st_ino = node_count,
                                  .st_mode = mode,
                                  .st_nlink = 1,
                                  .st_uid = getuid(),
                                  .st_gid = getgid(),
                                  .st_blksize = PAGE_BYTES };
    TAILQ_INIT(&node->children);
    mark_changed(node);
    used_inodes++;
    return node;
}

void nodes_start(uint64_t size_bytes, uint64_t inodes)
{
    total_pages = size_bytes / PAGE_BYTES;
    total_inodes = inodes;
    add_node(S_IFDIR | 0755);
}

struct statvfs nodes_space(void)
{
    return (struct statvfs){ .f_bsize = PAGE_BYTES,
                             .f_frsize = PAGE_BYTES,
                             .f_blocks = total_pages,
                             .f_bfree = total_pages - used_pages,
                             .f_bavail = total_pages - used_pages,
                             .f_files = total_inodes,
                             .f_ffree = total_inodes - used_inodes,
                             .f_namemax = NAME_MAX };
}

struct node *node_numbered(uint64_t inode)
{
    return nodes[inode - 1].node;
}

static int compare_names(const void *left, const void *right)
{
    const struct node *a = left, *b = right;

    if (a->parent != b->parent)
        return a->parent->status.st_ino < b->parent->status.st_ino ? -1 : 1;
    return strcmp(a->name, b->name);
}

struct node *node_find(struct node *directory, const char *name)
{
    struct node key = { .parent = directory, .name = (char *)name };
    struct node **found = tfind(&key, &names, compare_names);

    return found ? *found : NULL;
}

static char *prepend(const char *limit, char *start, const char *name)
{
    for (size_t left = strlen(name); left > 0 && start > limit;)
        *--start = name[--left];
    if (start > limit)
        *--start = '/';
    return start;
}

void node_path(const struct node *node, const char *name, char *path, size_t room)
{
    char *start = path + room - 1;

    *start = '\0';
    if (name || !node->parent)
        start = prepend(path, start, name ? name : "");
    for (; node->parent; node = node->parent)
        start = prepend(path, start, node->name);
    memmove(path, start, strlen(start) + 1);
}

static void attach(struct node *node, struct node *directory, const char *name)
{
    free(node->name);
    node->name = text_copy(name);
    node->parent = directory;
    if (!tsearch(node, &names, compare_names))
        memory_exhausted();
    TAILQ_INSERT_TAIL(&directory->children, node, sibling);
    mark_changed(directory);
}

static void detach(struct node *node)
{
    tdelete(node, &names, compare_names);
    TAILQ_REMOVE(&node->parent->children, node, sibling);
    mark_changed(node->parent);
}

int node_make(struct node *directory, const char *name, mode_t mode, struct node **made)
{
    if (node_find(directory, name))
        return EEXIST;
    if (used_inodes >= total_inodes)
        return ENOSPC;
    *made = add_node(mode);
    attach(*made, directory, name);
    return 0;
}

static void free_if_unused(struct node *node)
{
    if (node->status.st_nlink == 0 && node->opens == 0)
        node_resize(node, 0);
}

int node_remove(struct node *node)
{
    if (!TAILQ_EMPTY(&node->children))
        return ENOTEMPTY;
    detach(node);
    node->status.st_nlink = 0;
    used_inodes--;
    free_if_unused(node);
    return 0;
}

int node_move(struct node *node, struct node *directory, const char *name)
{
    struct node *replaced = node_find(directory, name);
    int error = replaced && replaced != node ? node_remove(replaced) : 0;

    if (!error) {
        detach(node);
        attach(node, directory, name);
    }
    return error;
}

void node_release(struct node *node)
{
    node->opens--;
    free_if_unused(node);
}

int node_resize(struct node *file, uint64_t size_bytes)
{
    uint64_t pages = divide_up(size_bytes, PAGE_BYTES);
    uint64_t others = used_pages - divide_up((uint64_t)file->status.st_size, PAGE_BYTES);

    if (pages > total_pages - others)
        return ENOSPC;
    used_pages = others + pages;
    if (size_bytes < (uint64_t)file->status.st_size)
        file->data_bytes = min_u64(file->data_bytes, size_bytes);
    if (size_bytes == 0) {
        free(file->data);
        file->data = NULL;
    }
    file->status.st_size = (off_t)size_bytes;
    file->status.st_blocks = (blkcnt_t)(pages * (PAGE_BYTES / SECTOR_BYTES));
    mark_changed(file);
    return 0;
}

int node_write(struct node *file, uint64_t offset, const char *data, size_t bytes)
{
    uint64_t end = offset + bytes;
    int error = node_resize(file, max_u64(end, (uint64_t)file->status.st_size));

    if (error || bytes == 0)
        return error;
    if (end > file->data_bytes) {
        uint64_t room = max_u64(end, file->data_bytes + file->data_bytes / 4);

        file->data = memory_resize(file->data, room, 1);
        memset(file->data + file->data_bytes, 0, room - file->data_bytes);
        file->data_bytes = room;
    }
    memcpy(file->data + offset, data, bytes);
    return 0;
}

static size_t bytes_before(uint64_t end, uint64_t offset, size_t bytes)
{
    return min_u64(bytes, end - min_u64(offset, end));
}

size_t node_read(const struct node *file, uint64_t offset, char *data, size_t bytes)
{
    bytes = bytes_before((uint64_t)file->status.st_size, offset, bytes);
    size_t stored = bytes_before(file->data_bytes, offset, bytes);

    memset(data + stored, 0, bytes - stored);
    if (stored)
        memcpy(data, file->data + offset, stored);
    return bytes;
}

const struct node *node_neighbour(const struct node *file)
{
    const struct node *other = TAILQ_FIRST(&file->parent->children);

    while (other && (other == file || !other->data))
        other = TAILQ_NEXT(other, sibling);
    return other ? other : file;
}
