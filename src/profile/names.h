/* Finds time spans, targets and variants by name. One thread at a time. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

struct name_entry {
    struct value_text name;
    struct node *node;
    bool used; /* for the caller */
};

/* The children of one kind of a node, sorted by name. It borrows them. */
struct name_index {
    struct name_entry *entries;
    size_t count;
};

/* The parent may be NULL. In Defaults, a child without a Name has the name "". Elsewhere it has
 * that of its position. */
struct name_index name_index_make(const struct node *parent, enum field_id id);
struct name_entry *name_index_find(const struct name_index *index, const char *name);
void name_index_free(struct name_index *index);

/* Reports that `name` fits no `wanted`, and lists the time spans and targets that there are. */
void names_refuse(const struct node *root, const char *name, const char *wanted,
                  struct origin origin, struct diagnostics *list);
