/* What the model file system holds: names, attributes and data. A process has one tree. Functions
 * that return an int give 0 or an error number. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* A node lasts as long as the process, since the kernel may ask for one that has been removed. */
struct node {
    struct stat status;
    struct node *parent; /* the last that it had; NULL for the root */
    char *name;
    unsigned opens;
    char *data;
    uint64_t data_bytes; /* of room; beyond them the file holds zeros */
    TAILQ_HEAD(, node) children;
    TAILQ_ENTRY(node) sibling;
};

/* The root is inode 1. */
void nodes_start(uint64_t size_bytes, uint64_t inodes);
struct statvfs nodes_space(void);

struct node *node_numbered(uint64_t inode);
struct node *node_find(struct node *directory, const char *name); /* or NULL */

/* The end of the path of a node or, with a name, of that entry of it. */
void node_path(const struct node *node, const char *name, char *path, size_t room);

int node_make(struct node *directory, const char *name, mode_t mode, struct node **made);
int node_remove(struct node *node);
int node_move(struct node *node, struct node *directory, const char *name);
void node_release(struct node *node);

int node_resize(struct node *file, uint64_t size_bytes);
int node_write(struct node *file, uint64_t offset, const char *data, size_t bytes);
size_t node_read(const struct node *file, uint64_t offset, char *data, size_t bytes);

/* Another file with data in the same directory or, if there is none, the file itself. */
const struct node *node_neighbour(const struct node *file);
