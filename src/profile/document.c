#include "profile/document.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/script.h"

enum { COPIED_NODE_LIMIT = 1000000 };

struct document *document_new(void)
{
    struct document *document = memory_zeroed(1, sizeof *document);

    document->root = node_add(NULL, F_PROFILE, (struct origin){ 0 });
    return document;
}

void document_free(struct document *document)
{
    if (!document)
        return;
    node_free(document->root);
    for (size_t i = 0; i < document->string_count; i++)
        free(document->strings[i]);
    free(document->strings);
    for (size_t i = 0; i < document->given_roots.count; i++)
        free(document->given_roots.items[i]);
    free(document->given_roots.items);
    for (size_t i = 0; i < document->script_count; i++)
        script_facts_free(document->scripts[i]);
    free(document->scripts);
    free(document->spans);
    free(document);
}

const char *document_keep(struct document *document, char *text)
{
    return *ARRAY_APPEND(document->strings, document->string_count) = text;
}

void document_take_strings(struct document *document, struct document *from)
{
    for (size_t i = 0; i < from->string_count; i++)
        document_keep(document, from->strings[i]);
    from->string_count = 0;
}

static size_t tree_size(const struct node *node)
{
    size_t size = 1;

    FOR_EACH_CHILD (child, node)
        size += tree_size(child);
    return size;
}

bool document_allow_copies(struct document *document, const struct node *node, size_t times,
                           struct diagnostics *list)
{
    if (document->copied_nodes > COPIED_NODE_LIMIT)
        return false;
    document->copied_nodes += tree_size(node) * times;
    return document->copied_nodes <= COPIED_NODE_LIMIT ||
           diagnose_error(list, node->origin,
                          "Defaults and Count would add more settings to the profile than the "
                          "limit of 1,000,000");
}

struct node *node_take_children(struct node *parent)
{
    struct node *first = parent->first;

    parent->first = parent->last = NULL;
    return first;
}

void node_attach(struct node *node, struct node *parent)
{
    node->parent = parent;
    node->next = NULL;
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = node;
        parent->last = node;
    }
}

static struct node *append(struct node *parent, const struct node *model)
{
    struct node *node = memory_resize(NULL, 1, sizeof *node);

    *node = *model;
    node->first = node->last = NULL;
    node_attach(node, parent);
    return node;
}

struct node *node_add(struct node *parent, enum field_id id, struct origin origin)
{
    struct node model = { .id = id, .number = fields[id].fallback, .origin = origin };

    model.valid = fields[id].has_default || fields[id].kind == KIND_GROUP;
    if (id == F_SPAN || id == F_TARGET)
        model.number = parent && parent->last ? parent->last->number + 1 : 1;
    return append(parent, &model);
}

struct node *node_copy(const struct node *node, struct node *parent)
{
    struct node *copy = append(parent, node);

    FOR_EACH_CHILD (child, node)
        if (child->id != F_EXPERIMENT)
            node_copy(child, copy);
    return copy;
}

void node_free(struct node *node)
{
    for (struct node *child = node->first, *next; child; child = next) {
        next = child->next;
        node_free(child);
    }
    free(node);
}

void node_remove_if(struct node *parent, bool (*test)(struct node *, void *), void *context)
{
    parent->last = NULL;
    for (struct node **link = &parent->first; *link;) {
        struct node *child = *link;

        if (test(child, context)) {
            *link = child->next;
            node_free(child);
        } else {
            parent->last = child;
            link = &child->next;
        }
    }
}

static bool has_id(struct node *node, void *id)
{
    return node->id == *(enum field_id *)id;
}

void node_remove(struct node *parent, enum field_id id)
{
    if (parent)
        node_remove_if(parent, has_id, &id);
}

void node_set_text(struct node *node, const char *text, struct origin origin)
{
    node->text = text;
    node->valid = value_parse(node->id, text, &node->number);
    node->left_behind = false;
    node->strict_limit = NULL;
    node->origin = origin;
}

struct node *node_put(struct node *parent, enum field_id id, uint64_t number)
{
    struct node *node = node_find(parent, id);

    if (!node)
        node = node_add(parent, id, parent->origin);
    node->text = NULL;
    node->number = number;
    node->valid = true;
    return node;
}

static struct node *first_from(struct node *node, enum field_id id)
{
    while (node && node->id != id)
        node = node->next;
    return node;
}

struct node *node_find(const struct node *node, enum field_id id)
{
    if (node && id && fields[id].parent != node->id)
        node = node_find(node, fields[id].parent);
    return node && id ? first_from(node->first, id) : NULL;
}

struct node *node_next(const struct node *node)
{
    return first_from(node->next, node->id);
}

static struct node *first_element_from(struct node *node)
{
    while (node && field_is(node->id, ATTRIBUTE))
        node = node->next;
    return node;
}

struct node *node_next_printed(const struct node *parent, const struct node *previous)
{
    bool ordered = field_is(parent->id, ORDERED);
    enum field_id id = previous ? previous->id : F_NONE;

    if (ordered && previous && !field_is(id, ATTRIBUTE))
        return first_element_from(previous->next);

    struct node *next = previous ? node_next(previous) : NULL;
    while (!next && (id = field_next_child(parent->id, id))) {
        if (ordered && !field_is(id, ATTRIBUTE))
            return first_element_from(parent->first);
        next = first_from(parent->first, id);
    }
    return next;
}

size_t node_count(const struct node *below, enum field_id id)
{
    size_t count = 0;

    FOR_EACH_NODE (node, below, id)
        count++;
    return count;
}

uint64_t node_number(const struct node *below, enum field_id id)
{
    const struct node *node = node_find(below, id);

    return node && node->valid ? node->number : fields[id].fallback;
}

const char *node_typed(const struct node *below, enum field_id id)
{
    const struct node *node = node_find(below, id);

    return node ? node->text : NULL;
}

const char *node_value(const struct node *node, struct value_text *buffer)
{
    if (field_holds_text(node->id) || fields[node->id].kind == KIND_GROUP)
        return node->text ? node->text : "";
    *buffer = field_is(node->id, RANGE) && node->text ? value_respell(node->id, node->text, false)
                                                      : value_format(node->id, node->number);
    return buffer->text;
}

static enum field_id name_field(const struct node *node)
{
    return node->id + 1; /* the row of whatever has a Name is followed by that */
}

const char *node_stated_name(const struct node *node)
{
    const char *stated = node_typed(node, name_field(node));

    return stated && *stated ? stated : NULL;
}

static struct value_text name_by_position(const struct node *node)
{
    struct value_text name;

    snprintf(name.text, sizeof name.text, "%s%" PRIu64, node->id == F_SPAN ? "span" : "target",
             node->number);
    return name;
}

struct value_text node_name(const struct node *node)
{
    const char *stated = node_stated_name(node);
    struct value_text name;

    if (!stated)
        return name_by_position(node);
    snprintf(name.text, sizeof name.text, "%s", stated);
    return name;
}

bool node_name_is_implied(const struct node *target)
{
    const char *stated = node_stated_name(target);

    return stated && strcmp(stated, name_by_position(target).text) == 0;
}

const char *node_chosen_name(const struct node *target)
{
    return node_name_is_implied(target) ? NULL : node_stated_name(target);
}

const char *node_stem(const struct node *group)
{
    return node_chosen_name(group) ? node_chosen_name(group) : "target";
}

void node_renumber(struct document *document, struct node *node, uint64_t number)
{
    if (number != node->number && !node_stated_name(node))
        node_set_text(node_put(node, name_field(node), 0),
                      document_keep(document, text_copy(name_by_position(node).text)),
                      node->origin);
    node->number = number;
}

bool node_has_name(const struct node *node, const char *name)
{
    return (node->group && strcmp(node->group, name) == 0) ||
           strcmp(node_name(node).text, name) == 0;
}

struct node *node_find_item(const struct node *target, enum field_id id, const char *name)
{
    FOR_EACH_NODE (item, target, id)
        if (node_stated_name(item) && strcmp(node_stated_name(item), name) == 0)
            return item;
    return NULL;
}

struct node *node_next_target(const struct node *scope, const struct node *previous)
{
    if (previous && node_next(previous))
        return node_next(previous);
    if (scope->id == F_SPAN)
        return previous ? NULL : node_find(scope, F_TARGET);

    struct node *span = previous ? node_next(previous->parent->parent) : node_find(scope, F_SPAN);
    while (span && !node_find(span, F_TARGET))
        span = node_next(span);
    return node_find(span, F_TARGET);
}

const struct node *node_find_item_below(const struct node *scope, enum field_id id,
                                        const char *name)
{
    FOR_EACH_TARGET (target, scope) {
        const struct node *item = name ? node_find_item(target, id, name) : node_find(target, id);

        if (item)
            return item;
    }
    return NULL;
}

bool node_is_file_target(const struct node *target)
{
    return node_find(target, F_SCENARIO) != NULL;
}

bool node_is_for_each_argument(const struct node *target)
{
    const char *path = node_typed(target, F_PATH);

    return path && strcmp(path, "*") == 0;
}

bool node_is_group(const struct node *target)
{
    return node_find(target, F_COUNT) || node_is_for_each_argument(target);
}

bool node_is_blank(const struct node *node)
{
    return fields[node->id].kind != KIND_GROUP && node->text && !*node->text;
}

void node_warn_of_blank(const struct node *node, bool inherits, struct diagnostics *list)
{
    diagnose_warning(list, node->origin, "%s is empty, so it counts as absent%s%s",
                     fields[node->id].name, inherits ? " and is inherited" : "",
                     inherits && field_takes_none(node->id) ? "; the value none leaves it out"
                                                            : "");
}
