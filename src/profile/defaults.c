#include "profile/defaults.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/merge.h"
#include "profile/names.h"
#include "profile/shape.h"

/* A time span or a target that inherits. */
struct heir {
    struct document *document;
    struct node *node;
    const char *note; /* for messages; made when it is first needed */
    struct diagnostics *list;
};

static const char *note_of(struct heir *heir)
{
    const struct node *node = heir->node;

    if (!heir->note)
        heir->note = document_keep(
            heir->document,
            node->id == F_SPAN
                ? text_format("inherited by time span %s", node_name(node).text)
                : text_format("inherited by target %s of time span %s", node_name(node).text,
                              node_name(node->parent->parent).text));
    return heir->note;
}

static void set_note(struct node *node, const char *note)
{
    node->origin.note = note;
    FOR_EACH_CHILD (child, node)
        set_note(child, note);
}

/* As when --set changes a BlockSize, and leaves an alignment that was meant to equal it. */
static bool is_left_behind(const struct node *setting, const struct node *heir)
{
    const struct node *block = node_find(setting->parent, F_BLOCK_SIZE);

    return (setting->id == F_RANDOM || setting->id == F_STRIDE) && block &&
           block->number == setting->number && !node_find(heir, F_BLOCK_SIZES);
}

static void inherit_setting(struct heir *heir, const struct node *setting)
{
    struct node *own = node_find(heir->node, setting->id);

    if (own && !node_is_blank(own)) {
        own->cancels = fields[own->id].kind == KIND_GROUP;
        merge_warn_of_lost_limit(setting, own, heir->list);
        return;
    }
    /* It would override the two that it stands for, however near they are. */
    if (setting->id == F_LEGACY_NO_CACHE && setting->valid && setting->number && !own) {
        struct node each = *setting;

        each.id = F_NO_OS_CACHE;
        inherit_setting(heir, &each);
        each.id = F_WRITE_THROUGH;
        inherit_setting(heir, &each);
        return;
    }
    if (!document_allow_copies(heir->document, setting, 1, heir->list))
        return;
    if (own) {
        node_warn_of_blank(own, true, heir->list);
        node_remove(heir->node, setting->id);
    }

    struct node *copy = node_copy(setting, heir->node);

    copy->left_behind = is_left_behind(setting, heir->node);
    copy->cancels = fields[copy->id].kind == KIND_GROUP;
    set_note(copy, note_of(heir));
}

static void inherit(struct heir *heir, const struct name_index *defaults)
{
    struct name_entry *entries[] = { name_index_find(defaults, node_name(heir->node).text),
                                     name_index_find(defaults, "") };

    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (!entries[i])
            continue;
        entries[i]->used = true;
        heir->node->named_by_position |= i == 0 && !node_stated_name(heir->node);
        FOR_EACH_CHILD (setting, entries[i]->node)
            if (setting->id != F_SPAN_NAME && setting->id != F_TARGET_NAME)
                inherit_setting(heir, setting);
    }
}

static struct name_index index_defaults(const struct node *defaults, enum field_id id,
                                        struct diagnostics *list)
{
    struct name_index index = name_index_make(defaults, id);

    for (size_t i = 1; i < index.count; i++) {
        const struct name_entry *first = &index.entries[i - 1], *second = &index.entries[i];

        if (strcmp(first->name.text, second->name.text) == 0)
            diagnose_error(list, second->node->origin,
                           "Defaults already has a <%s> %s%s, on line %lu; join the two",
                           fields[id].name, *first->name.text ? "named " : "without a Name",
                           first->name.text, first->node->origin.line);
    }
    return index;
}

/* A default that nothing takes is most often a misspelt name, and what was meant to take it would
 * run without it. */
static void refuse_unused(const struct name_index *index, const struct node *root,
                          const char *wanted, struct diagnostics *list)
{
    for (size_t i = 0; i < index->count && !list->overflowed; i++) {
        const struct name_entry *entry = &index->entries[i];

        if (entry->used || !*entry->name.text)
            continue;

        char *subject = text_format("the default for \"%s\"", entry->name.text);

        names_refuse(root, subject, wanted, entry->node->origin, list);
        free(subject);
    }
}

static bool says_none(struct node *node, void *unused)
{
    (void)unused;
    return field_takes_none(node->id) && node->text && strcmp(node->text, "none") == 0;
}

static void apply_to_targets(struct document *document, struct node *span,
                             const struct name_index *of_profile, struct diagnostics *list)
{
    const struct node *defaults = node_find(span, F_SPAN_DEFAULTS);
    size_t errors_before = list->error_count;
    struct name_index of_span = index_defaults(defaults, F_TARGET, list);

    FOR_EACH_NODE (target, span, F_TARGET) {
        struct heir heir = { document, target, NULL, list };

        inherit(&heir, &of_span);
        inherit(&heir, of_profile);
        node_remove_if(target, says_none, NULL);
    }
    /* Defaults that came from the profile's may be meant for another time span's targets. */
    if (defaults && !defaults->origin.note && list->error_count == errors_before)
        refuse_unused(&of_span, document->root, "target of its time span", list);
    name_index_free(&of_span);
}

/* A value that every heir overrides would otherwise never be looked at. What is inherited comes
 * first, so that its message names an heir. */
static void check_values(const struct node *root, struct diagnostics *list)
{
    struct diagnostics found = { 0 };

    if (node_find(root, F_DEFAULTS))
        shape_check_values(node_find(root, F_DEFAULTS), &found);
    FOR_EACH_NODE (span, root, F_SPAN)
        if (node_find(span, F_SPAN_DEFAULTS))
            shape_check_values(node_find(span, F_SPAN_DEFAULTS), &found);
    if (found.error_count > 0) {
        FOR_EACH_NODE (span, root, F_SPAN)
            FOR_EACH_CHILD (child, span)
                if (child->id != F_SPAN_DEFAULTS)
                    shape_check_values(child, list);
        shape_check_values(root, list);
    }
    diagnostics_free(&found);
}

bool defaults_apply(struct document *document, struct diagnostics *list)
{
    struct node *root = document->root;
    size_t errors_before = list->error_count;
    struct name_index of_spans = index_defaults(node_find(root, F_DEFAULTS), F_SPAN, list);
    struct name_index of_targets = index_defaults(node_find(root, F_DEFAULTS), F_TARGET, list);

    FOR_EACH_NODE (span, root, F_SPAN) {
        if (list->error_count > errors_before)
            break;
        inherit(&(struct heir){ document, span, NULL, list }, &of_spans);
        node_remove_if(span, says_none, NULL);
        apply_to_targets(document, span, &of_targets, list);
    }
    if (list->error_count == errors_before && node_find(root, F_SPAN)) {
        refuse_unused(&of_spans, root, "time span", list);
        refuse_unused(&of_targets, root, "target", list);
        check_values(root, list);
    }
    name_index_free(&of_spans);
    name_index_free(&of_targets);
    FOR_EACH_NODE (span, root, F_SPAN)
        node_remove(span, F_SPAN_DEFAULTS);
    node_remove(root, F_DEFAULTS);
    return list->error_count == errors_before;
}
