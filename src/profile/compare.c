#include "profile/compare.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/document.h"

enum { LONGEST_SHOWN = 16 }; /* entries of a list */

struct comparison {
    struct profile_differences *found;
    size_t span;
    const char *target; /* its name, or NULL */
};

/* Takes over the two values. */
static void add(const struct comparison *comparison, enum field_id id, char *before, char *after)
{
    bool is_shadowed =
        field_scope(id) == F_SPAN && field_find(F_TARGET, fields[field_step(F_SPAN, id)].name);
    const char *prefix = comparison->target ? comparison->target : is_shadowed ? "span" : "";
    char *key = field_key(id);

    *ARRAY_APPEND(comparison->found->items, comparison->found->count) = (struct profile_difference){
        comparison->span, text_format("%s%s%s", prefix, *prefix ? "." : "", key), before, after
    };
    free(key);
}

static const char *value_of(const struct node *node, enum field_id id, struct value_text *buffer)
{
    if (node)
        return node_value(node, buffer);
    if (!fields[id].has_default)
        return fields[id].kind == KIND_GROUP ? "" : "none";
    *buffer = value_format(id, fields[id].fallback);
    return buffer->text;
}

static bool same_values(const struct node *a, const struct node *b, enum field_id id)
{
    struct value_text of_a, of_b;

    return strcmp(value_of(a, id, &of_a), value_of(b, id, &of_b)) == 0;
}

/* An element that repeats has only simple children. */
static bool same_lists(const struct node *a, const struct node *b)
{
    for (; a && b; a = node_next(a), b = node_next(b)) {
        if (!same_values(a, b, a->id))
            return false;
        FOR_EACH_FIELD (id, a->id)
            if (!same_values(node_find(a, id), node_find(b, id), id))
                return false;
    }
    return !a && !b;
}

/* "10 (IO=90), 90 (IO=10)" */
static char *show_list(const struct node *node)
{
    struct value_text buffer;
    char *text = NULL;

    for (size_t shown = 0; node && shown < LONGEST_SHOWN; node = node_next(node), shown++) {
        const char *value = node_value(node, &buffer);
        bool bracketed = *value && node->first;
        const char *gap = bracketed ? " (" : "";

        text_append(&text, "%s%s", shown ? ", " : "", value);
        FOR_EACH_FIELD (id, node->id) {
            if (node_find(node, id)) {
                text_append(&text, "%s%s=%s", gap, fields[id].name,
                            node_value(node_find(node, id), &buffer));
                gap = " ";
            }
        }
        text_append(&text, "%s", bracketed ? ")" : "");
    }
    text_append(&text, "%s", node ? ", ..." : text ? "" : "none");
    return text;
}

static void compare_children(const struct comparison *comparison, enum field_id parent,
                             const struct node *a, const struct node *b);

static void compare_members(const struct comparison *outer, enum field_id id, const struct node *a,
                            const struct node *b)
{
    size_t before = node_count(a, id);
    size_t after = node_count(b, id);

    if (before != after)
        add(outer, fields[id].parent, text_format("%zu", before), text_format("%zu", after));
    for (a = node_find(a, id), b = node_find(b, id); a && b; a = node_next(a), b = node_next(b)) {
        struct value_text name = node_name(b);
        struct comparison inner = { outer->found, id == F_SPAN ? b->number : outer->span,
                                    id == F_TARGET ? name.text : NULL };

        compare_children(&inner, id, a, b);
    }
}

static void compare_children(const struct comparison *comparison, enum field_id parent,
                             const struct node *a, const struct node *b)
{
    FOR_EACH_FIELD (id, parent) {
        const struct node *before = node_find(a, id);
        const struct node *after = node_find(b, id);
        struct value_text buffer;

        if (field_is(id, COSMETIC) || id == F_REQUIRE || (!before && !after))
            continue;
        if (id == F_SPAN || id == F_TARGET) {
            compare_members(comparison, id, a, b);
        } else if (field_is(id, REPEATS)) {
            if (!same_lists(before, after))
                add(comparison, id, show_list(before), show_list(after));
        } else {
            if (!same_values(before, after, id)) {
                char *old = text_copy(value_of(before, id, &buffer));

                add(comparison, id, old, text_copy(value_of(after, id, &buffer)));
            }
            compare_children(comparison, id, before, after);
        }
    }
}

struct profile_differences profile_compare(const struct profile *before,
                                           const struct profile *after)
{
    struct profile_differences found = { 0 };

    compare_children(&(struct comparison){ .found = &found }, F_PROFILE, before->document->root,
                     after->document->root);
    return found;
}

void profile_differences_free(struct profile_differences *differences)
{
    for (size_t i = 0; i < differences->count; i++) {
        free(differences->items[i].key);
        free(differences->items[i].before);
        free(differences->items[i].after);
    }
    free(differences->items);
    *differences = (struct profile_differences){ 0 };
}
