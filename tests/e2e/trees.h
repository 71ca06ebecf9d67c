/* Shared by the tests of trees. */
#pragma once
#include "e2e/safety.h"
#include "support/xpath.h"

#define TREE "d/diskspd-tree"
#define KEPT "<RemoveAfter>false</RemoveAfter>"
#define ONE_PASS "<Passes>1</Passes>"
#define READ_BOX "<Open Set='box'/><Read/><Close/>"

/* Twelve files of 8 KiB, four in each of three directories. */
#define BOX "<FileSet Name='box' Count='12' Size='8K' PerDirectory='4'/>"

/* A Target on `path` with one scenario, and a TimeSpan around some. Without Passes it is brief. */
const char *tree_target(const char *path, const char *sets, const char *steps,
                        const char *elements);
const char *tree_span(const char *targets);

/* Writes a profile of one such target on *1, and makes the directory d. */
void tree_profile(const char *file, const char *sets, const char *steps, const char *elements);

/* Leaves a tree with BOX in d, and the profile read.xml, which reads each file once and removes it.
 */
void tree_leave_box(void);

/* The path of a set's file, and of the directory that holds it. */
const char *tree_file(const char *set_path, unsigned index);
const char *tree_leaf_of(const char *set_path, unsigned index);

/* What `find` prints for these arguments, sorted, and how many lines that is. */
const char *found(const char *arguments);
int count_found(const char *arguments);

/* The names, types, sizes, modes, times of change and contents of all below a path. */
const char *snapshot(const char *path);
