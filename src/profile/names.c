#include "profile/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { MOST_LISTED = 20 };

static int by_name_and_line(const void *left, const void *right)
{
    const struct name_entry *a = left, *b = right;
    unsigned long of_a = a->node->origin.line, of_b = b->node->origin.line;
    int order = strcmp(a->name.text, b->name.text);

    return order ? order : (of_a > of_b) - (of_a < of_b);
}

struct name_index name_index_make(const struct node *parent, enum field_id id)
{
    struct name_index index = { 0 };

    if (!parent)
        return index;
    FOR_EACH_CHILD (child, parent) {
        if (child->id != id)
            continue;

        struct name_entry *entry = ARRAY_APPEND(index.entries, index.count);

        entry->node = child;
        if (node_stated_name(child) || !field_is(parent->id, RESOLVED))
            entry->name = node_name(child);
    }
    if (index.count > 1)
        qsort(index.entries, index.count, sizeof *index.entries, by_name_and_line);
    return index;
}

static int against_entry(const void *name, const void *entry)
{
    return strcmp(name, ((const struct name_entry *)entry)->name.text);
}

struct name_entry *name_index_find(const struct name_index *index, const char *name)
{
    return index->count
               ? bsearch(name, index->entries, index->count, sizeof *index->entries, against_entry)
               : NULL;
}

void name_index_free(struct name_index *index)
{
    free(index->entries);
    *index = (struct name_index){ 0 };
}

void names_refuse(const struct node *root, const char *name, const char *wanted,
                  struct origin origin, struct diagnostics *list)
{
    char *names = NULL;
    size_t shown = 0;

    FOR_EACH_NODE (span, root, F_SPAN) {
        if (shown++ < MOST_LISTED)
            text_append(&names, "%s%s", names ? "; " : "", node_name(span).text);
        FOR_EACH_NODE (target, span, F_TARGET)
            if (shown++ < MOST_LISTED)
                text_append(&names, "%s%s", target->number == 1 ? " with " : ", ",
                            node_name(target).text);
    }
    diagnose_error(list, origin, "%s fits no %s; the profile has %s%s", name, wanted,
                   names ? names : "none", shown > MOST_LISTED ? " and more" : "");
    free(names);
}
