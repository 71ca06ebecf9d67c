/* A group is one Target element that stands for several targets, by its Count or the Path *. The
 * flat profile lists them one by one, as if they had been written so. Only a Count that the points
 * of an experiment bear on stays, and is expanded at each point. Keeps no state.
 *
 * The targets of a group are named by its Name and their number. Without a Name they go by their
 * positions, like any others. */
#pragma once
#include "profile/edit.h"

bool groups_exist(const struct node *root);

/* Expands early the groups that would have a target of this name, so that it can be edited alone.
 */
void groups_split(struct document *document, const char *name, struct diagnostics *list);
void groups_split_for_key(struct document *document, const struct key *key,
                          struct diagnostics *list);

/* Expands every group that is the same at all points. The Path * becomes *1, *2 and so on. */
void groups_expand(struct document *document, struct diagnostics *list);

/* Puts each target's number in place of {n}, once the templates are filled. */
void groups_number_paths(struct document *document, struct node *span);

/* Expands what is left in the time span of a point. `scratch` keeps the new names. */
bool groups_expand_point(struct document *scratch, struct node *span, struct diagnostics *list);

/* In a flat profile: how many targets from this one on are named guest1, guest2 and so on, as those
 * of a group are. Gives their stem, and 0 unless there are at least two. */
size_t groups_run_from(const struct node *target, struct value_text *stem);

/* The Path with which a Count would make the `size` targets from `first` on, to be freed; NULL if
 * they differ in more than their names and that number. There are at least two. */
char *groups_common_path(const struct node *first, size_t size);

/* Whether the path holds {n} or {n0}. */
bool groups_has_mark(const char *path);

/* The path with the number in place of each {n}, and one less for {n0}. To be freed. */
char *groups_numbered(const char *path, uint64_t number);
