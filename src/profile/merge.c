#include "profile/merge.h"

#include "profile/names.h"
#include "profile/scenarios.h"

static const enum field_id named_kinds[] = { F_SPAN, F_TARGET, F_VARIANT, F_FILE_SET, F_SCENARIO };
enum { NAMED_KIND_COUNT = sizeof named_kinds / sizeof *named_kinds };

static bool is_list(const struct node *node)
{
    enum field_id id = node->id;

    /* An empty one undoes the base's. */
    if (id == F_FILE_SETS || id == F_SCENARIOS)
        return node->first != NULL;
    return id == F_SPANS || id == F_TARGETS || id == F_VARIANTS || id == F_DEFAULTS ||
           id == F_SPAN_DEFAULTS;
}

/* What a node with a Name is merged into, or NULL. Each is given out once, so a
 * name that a file repeats is still refused later. */
static struct node *take_namesake(const struct name_index *index, const struct node *node,
                                  bool in_defaults)
{
    struct name_entry *entry = node_stated_name(node) ? name_index_find(index, node_name(node).text)
                               : in_defaults          ? name_index_find(index, "")
                                                      : NULL;

    if (!entry || entry->used)
        return NULL;
    entry->used = true;
    return entry->node;
}

void merge_warn_of_lost_limit(const struct node *replaced, const struct node *node,
                              struct diagnostics *list)
{
    const struct node *limit = node->id == F_EXPERIMENT ? node_find(replaced, F_REQUIRE) : NULL;

    if (limit && node->first && !node_find(node, F_REQUIRE))
        diagnose_warning(list, node->origin,
                         "this Experiment replaces the whole of the one it would inherit, so the "
                         "Require on line %lu of %s no longer applies [W17]",
                         limit->origin.line, limit->origin.source);
}

static void replace(struct node *base, struct node *node, struct diagnostics *list)
{
    const struct node *old = node_find(base, node->id);

    merge_warn_of_lost_limit(old, node, list);
    node->cancels = old && fields[node->id].kind == KIND_GROUP;
    node_remove(base, node->id);
    node_attach(node, base);
}

static void append(struct node *base, struct node *node)
{
    if (node->id == F_SPAN || node->id == F_TARGET)
        node->number = base->last ? base->last->number + 1 : 1;
    node_attach(node, base);
}

static bool is_listed(struct node *node, void *listed)
{
    return ((const bool *)listed)[node->id];
}

/* Removes from a file set or a scenario what its namesake states in another way. Steps only make
 * sense together, and so do sizes. */
static void supersede(struct node *base, const struct node *over)
{
    bool gone[FIELD_COUNT] = { false };
    bool has_steps = false, has_from = node_find(over, F_FILES_FROM) != NULL;

    FOR_EACH_CHILD (child, over)
        has_steps |= field_is_step(child->id);
    FOR_EACH_FIELD (id, base->id)
        gone[id] = (has_steps && field_is_step(id)) || (has_from && scenarios_shapes_files(id));
    gone[F_FILES_COUNT] = has_from && !node_find(base, F_FILES_FROM);
    if (node_find(over, F_FILES_SIZE) || node_find(over, F_FILES_MIX))
        gone[F_FILES_SIZE] = gone[F_FILES_MIX] = true;
    if (node_find(over, F_FILES_ORDER) || node_find(over, F_FILES_ZIPF))
        gone[F_FILES_ORDER] = gone[F_FILES_ZIPF] = true;
    node_remove_if(base, is_listed, gone);
}

/* Moves the children of `over` into `base`. */
static void merge(struct node *base, struct node *over, struct diagnostics *list)
{
    struct name_index indexes[NAMED_KIND_COUNT];
    bool in_defaults = base->id == F_DEFAULTS || base->id == F_SPAN_DEFAULTS;

    if (base->id == F_FILE_SET || base->id == F_SCENARIO)
        supersede(base, over);
    for (size_t i = 0; i < NAMED_KIND_COUNT; i++)
        indexes[i] = name_index_make(base, named_kinds[i]);
    for (struct node *node = node_take_children(over), *next; node; node = next) {
        struct node *into = is_list(node) ? node_find(base, node->id) : NULL;

        next = node->next;
        for (size_t i = 0; i < NAMED_KIND_COUNT; i++)
            if (node->id == named_kinds[i])
                into = take_namesake(&indexes[i], node, in_defaults);
        if (into) {
            into->named_by_position |=
                into->id == F_TARGET && !in_defaults && !node_stated_name(into);
            merge(into, node, list);
            node_free(node);
        } else if (field_is(node->id, REPEATS)) {
            append(base, node);
        } else if (node->id == F_SPAN_NAME || node->id == F_TARGET_NAME) {
            node_free(node); /* the base may leave it to its position, and the hash shows that */
        } else if (node_is_blank(node) && node_find(base, node->id)) {
            node_warn_of_blank(node, true, list);
            node_free(node);
        } else {
            replace(base, node, list);
        }
    }
    for (size_t i = 0; i < NAMED_KIND_COUNT; i++)
        name_index_free(&indexes[i]);
}

void merge_into_base(struct document *document, struct document *base, struct diagnostics *list)
{
    merge(base->root, document->root, list);
    for (struct node *node = node_take_children(base->root), *next; node; node = next) {
        next = node->next;
        node_attach(node, document->root);
    }
    document_take_strings(document, base);
}
