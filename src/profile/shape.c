#include "profile/shape.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/edit.h"
#include "profile/profile.h"

static bool is_empty(const struct node *node)
{
    if (field_is(node->id, MAY_BE_EMPTY))
        return false;
    return fields[node->id].kind == KIND_GROUP ? !node->first : node->text && !*node->text;
}

static bool prune(struct node *node, void *list)
{
    bool was_empty = is_empty(node);

    if (node->first)
        node_remove_if(node, prune, list);
    if (!is_empty(node) || field_is(node->id, REQUIRED))
        return false;
    if (was_empty && node->origin.line && !node->cancels)
        node_warn_of_blank(node, false, list);
    return true;
}

bool shape_check_throughput(const struct node *target, const char *value, struct origin origin,
                            struct diagnostics *list)
{
    return !strchr(value, '/') || node_number(target, F_THROUGHPUT_UNIT) == 0 ||
           diagnose_error(list, origin,
                          "Throughput cannot be \"%s\" while its unit is IOPS; remove the unit "
                          "(Throughput.unit), or give a number of I/Os",
                          value);
}

static void check_value(const struct node *node, struct diagnostics *list)
{
    if (fields[node->id].kind == KIND_GROUP || field_is(node->id, MAY_BE_EMPTY))
        return;
    if (node->text ? !*node->text : !node->valid)
        diagnose_error(list, node->origin, "%s needs a value%s", fields[node->id].name,
                       node->id == F_PATH ? ": a file, a device or *1 (or give --set Path=FILE)"
                                          : "");
    else if (!node->valid && node->text)
        value_refuse(node->id, node->text, "", node->origin, list);
    else if (node->id == F_THROUGHPUT && node->text)
        shape_check_throughput(node->parent, node->text, node->origin, list);
}

void shape_check_values(const struct node *node, struct diagnostics *list)
{
    if (node->text && !edit_removes(node->id, node->text))
        check_value(node, list);
    FOR_EACH_CHILD (child, node)
        shape_check_values(child, list);
}

static void check(const struct node *node, struct diagnostics *list)
{
    const char *name = fields[node->id].name;

    check_value(node, list);
    FOR_EACH_FIELD (id, node->id)
        if (field_is(id, REQUIRED) && !node_find(node, id))
            diagnose_error(list, node->origin,
                           field_is(id, ATTRIBUTE) ? "<%s> is missing its attribute %s"
                                                   : "<%s> is missing its <%s>",
                           name, fields[id].name);
    FOR_EACH_CHILD (child, node) {
        if (field_is(node->id, ONE_KIND) && child->id != node->first->id)
            diagnose_error(list, child->origin,
                           "<%s> holds one kind of element, so <%s> cannot follow <%s>", name,
                           fields[child->id].name, fields[node->first->id].name);
        if (list->error_count <= DIAGNOSTICS_LIMIT)
            check(child, list);
    }
}

bool shape_check(struct node *node, struct diagnostics *list)
{
    size_t errors_before = list->error_count;

    node_remove_if(node, prune, list);
    check(node, list);
    return list->error_count == errors_before;
}

struct member {
    struct value_text name;
    uint64_t span; /* that holds a target; 0 for a time span itself */
    const struct node *node;
};

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = strcmp(a->name.text, b->name.text);

    if (order == 0 && a->span != b->span)
        return a->span < b->span ? -1 : 1;
    return order ? order
                 : (a->node->number > b->node->number) - (a->node->number < b->node->number);
}

static struct origin origin_of_name(const struct node *node)
{
    const struct node *name = node_find(node, node->id == F_SPAN ? F_SPAN_NAME : F_TARGET_NAME);

    return name ? name->origin : node->origin;
}

static void check_names(struct member *members, size_t count, struct diagnostics *list)
{
    if (count > 1)
        qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 1; i < count; i++) {
        const struct member *first = &members[i - 1], *second = &members[i];

        if (strcmp(first->name.text, second->name.text) == 0 &&
            (!first->span || first->span == second->span))
            diagnose_error(list, origin_of_name(second->node),
                           "the Name \"%s\" is also that of %s, so a key could not tell them apart",
                           second->name.text,
                           first->span ? "another target in this time span" : "a time span");
    }
}

bool shape_check_members(const struct node *root, struct diagnostics *list)
{
    size_t errors_before = list->error_count;
    struct member *members = NULL;
    size_t count = 0;

    FOR_EACH_NODE (span, root, F_SPAN) {
        size_t target_count = node_count(span, F_TARGET);

        if (target_count > LIMIT_TARGETS) {
            diagnose_error(list, span->origin,
                           "the time span has %zu targets, which is over the limit of 4,096",
                           target_count);
            continue;
        }
        *ARRAY_APPEND(members, count) = (struct member){ node_name(span), 0, span };
        FOR_EACH_NODE (target, span, F_TARGET)
            *ARRAY_APPEND(members, count) =
                (struct member){ node_name(target), span->number, target };
    }
    check_names(members, count, list);
    free(members);
    return list->error_count == errors_before;
}
