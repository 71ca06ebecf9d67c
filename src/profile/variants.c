#include "profile/variants.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "profile/edit.h"
#include "profile/names.h"
#include "profile/own_files.h"
#include "profile/shape.h"

enum { VARIANT_LIMIT = 1000, SET_LIMIT = 1000, MOST_LISTED = 20 };

/* It stands in lists, in labels and in CSV, so it holds nothing that separates those. */
static bool is_variant_name(const char *name)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "._-");

    return !name[length] && length < NAME_BYTES && *name != '-';
}

static void check_variant(struct document *document, struct node *variant, struct diagnostics *list)
{
    const char *name = node_stated_name(variant);

    if (!is_variant_name(name)) {
        diagnose_error(
            list, variant->origin,
            "the Name of a variant cannot be \"%s\": it must be up to 64 letters, digits, "
            "dots, hyphens and underscores, and not start with a hyphen",
            name);
        return;
    }
    if (node_count(variant, F_SET) > SET_LIMIT)
        diagnose_error(list, variant->origin, "the variant has more edits than the limit of 1,000");

    const char *note = document_keep(document, text_format("in variant %s", name));
    FOR_EACH_NODE (set, variant, F_SET)
        set->origin.note = note;
}

bool variants_check(struct document *document, struct diagnostics *list)
{
    struct node *variants = node_find(document->root, F_VARIANTS);
    size_t errors_before = list->error_count;

    if (!variants)
        return true;
    if (node_count(variants, F_VARIANT) > VARIANT_LIMIT)
        return diagnose_error(list, variants->origin,
                              "the profile has more variants than the limit of 1,000");
    /* With very many errors, shape_check stops looking. */
    if (list->error_count > DIAGNOSTICS_LIMIT || !shape_check(variants, list))
        return false;
    FOR_EACH_CHILD (variant, variants)
        check_variant(document, variant, list);

    struct name_index index = name_index_make(variants, F_VARIANT);
    for (size_t i = 1; i < index.count; i++)
        if (strcmp(index.entries[i - 1].name.text, index.entries[i].name.text) == 0)
            diagnose_error(list, index.entries[i].node->origin,
                           "the Name \"%s\" is also that of the variant on line %lu",
                           index.entries[i].name.text, index.entries[i - 1].node->origin.line);
    name_index_free(&index);
    return list->error_count == errors_before;
}

static const struct node *root_of(const struct node *node)
{
    while (node->parent)
        node = node->parent;
    return node;
}

static bool parse_set_key(const struct node *set, struct key *key)
{
    return key_parse_quietly(node_typed(set, F_SET_KEY), root_of(set), key);
}

/* Parses the key of a Set, and checks that the field takes its value. */
static bool read_set(const struct node *set, struct key *key, struct diagnostics *list)
{
    uint64_t unused;

    if (!key_parse(node_typed(set, F_SET_KEY), root_of(set), key, set->origin, list))
        return false;
    if (key->id == F_VARIANT)
        return diagnose_error(list, set->origin, "a variant cannot apply another");
    return edit_removes(key->id, set->text) || value_parse(key->id, set->text, &unused) ||
           value_refuse(key->id, set->text, "", set->origin, list);
}

void variants_check_alone(const struct node *root, struct diagnostics *list)
{
    struct key key;

    FOR_EACH_NODE (variant, root, F_VARIANT)
        FOR_EACH_NODE (set, variant, F_SET)
            read_set(set, &key, list);
}

static struct node *variant_named(const struct node *root, const char *name)
{
    FOR_EACH_NODE (variant, root, F_VARIANT)
        if (strcmp(node_stated_name(variant), name) == 0)
            return variant;
    return NULL;
}

const struct node *variant_find(const struct node *root, const char *name, struct origin origin,
                                struct diagnostics *list)
{
    const struct node *found = variant_named(root, name);
    char *names = NULL;
    size_t count = 0;

    if (found)
        return found;
    FOR_EACH_NODE (variant, root, F_VARIANT)
        if (count++ < MOST_LISTED)
            text_append(&names, "%s%s", names ? ", " : "", node_stated_name(variant));
    diagnose_error(list, origin, "there is no variant \"%s\"; the profile has %s%s", name,
                   names ? names : "none", count > MOST_LISTED ? " and more" : "");
    free(names);
    return NULL;
}

enum field_id variant_set_field(const struct node *node)
{
    struct key key;

    return node->id == F_SET && parse_set_key(node, &key) ? key.id : F_NONE;
}

/* Which of the keys "A:B" is Variant; their number if none is. */
static size_t variant_column(const char *keys, const struct node *scope)
{
    char *parts = text_copy(keys);
    size_t column = 0;
    struct key key;

    for (char *rest = parts; rest; column++) {
        const char *part = strsep(&rest, ":");

        if (strstr(part, fields[F_VARIANT].name) && key_parse_quietly(part, scope, &key) &&
            key.id == F_VARIANT)
            break;
    }
    free(parts);
    return column;
}

bool variants_are_varied(const struct node *span)
{
    FOR_EACH_NODE (vary, span, F_VARY) {
        const char *keys = node_typed(vary, F_VARY_KEY);

        if (keys && variant_column(keys, span) < list_width(keys))
            return true;
    }
    return false;
}

/* Marks the variants in a list of values. */
static void mark_listed(const struct node *root, const char *keys, const char *listed,
                        bool by_commas, struct origin origin, struct diagnostics *list)
{
    struct diagnostics reported_elsewhere = { 0 };
    struct value_list values = { 0 };
    size_t column = variant_column(keys, root);

    if (column < list_width(keys) &&
        list_split(listed, list_width(keys), by_commas, &values, origin, &reported_elsewhere))
        for (size_t i = column; i < values.count && !list->overflowed; i += values.width)
            if (variant_find(root, values.parts[i], origin, list))
                variant_named(root, values.parts[i])->marked = true;
    list_free(&values);
    diagnostics_free(&reported_elsewhere);
}

static void mark_varied(const struct node *root, struct diagnostics *list)
{
    FOR_EACH_NODE (variant, root, F_VARIANT)
        variant->marked = false;
    FOR_EACH_NODE (span, root, F_SPAN)
        FOR_EACH_NODE (vary, span, F_VARY)
            if (node_typed(vary, F_VARY_KEY) && vary->text)
                mark_listed(root, node_typed(vary, F_VARY_KEY), vary->text, false, vary->origin,
                            list);
}

static bool names_member(const struct key *key, const struct node *span)
{
    FOR_EACH_NODE (target, span, F_TARGET)
        if (key_names_member(key, span, target))
            return true;
    return false;
}

/* A variant may itself make the group, one of whose targets it then names. */
static bool names_own_member(const struct key *key, const struct node *variant, struct node *span)
{
    struct key count;

    if (key->name_count == 0 || (key->name_count == 2 && !node_has_name(span, key->names[0].text)))
        return false;
    FOR_EACH_NODE (set, variant, F_SET) {
        if (!parse_set_key(set, &count) || count.id != F_COUNT)
            continue;
        FOR_EACH_OWNER (target, &count, span)
            if (name_is_member(key->names[key->name_count - 1].text, node_name(target).text))
                return true;
    }
    return false;
}

/* For the key of one of the variant's edits. A Count also reaches targets that are already listed
 * one by one. It cannot change those, and must stay so that this is reported. */
static bool reaches_span(const struct key *key, const struct node *variant, struct node *span)
{
    struct key widest = *key;

    widest.id = key->id == F_COUNT ? F_PATH : key->id;
    return key_next_owner(&widest, span, NULL) || names_member(key, span) ||
           names_own_member(key, variant, span);
}

static bool can_differ_by_point(enum field_id id)
{
    /* What kind of target it is decides which settings the flat profile keeps. */
    if (id == F_SCENARIOS || id == F_SCENARIO)
        return false;
    /* An experiment measures these two whatever they say. */
    return id == F_MEASURE_LATENCY || id == F_MEASURE_SERIES ||
           (field_scope(id) != F_PROFILE && !field_is_within(id, FIXED));
}

static void check_varied_set(const struct node *root, const struct node *set,
                             struct diagnostics *list)
{
    const char *text = node_typed(set, F_SET_KEY);
    struct key key;

    if (!read_set(set, &key, list))
        return;
    if (!can_differ_by_point(key.id)) {
        diagnose_error(list, set->origin,
                       "%s is the same for every point of an experiment, so a variant that sets it "
                       "can be applied (--variant) but not compared",
                       text);
        return;
    }
    key_bind(&key, root);
    FOR_EACH_NODE (span, root, F_SPAN)
        if (reaches_span(&key, set->parent, span))
            return;
    if (!key_blame_items(&key, text, root, set->origin, list))
        names_refuse(root, text, "time span or target", set->origin, list);
}

void variants_check_keys(struct document *document, const struct profile_request *request,
                         struct diagnostics *list)
{
    struct diagnostics reported_later = { 0 };

    mark_varied(document->root, &reported_later);
    for (size_t i = 0; i < request->edit_count; i++)
        if (request->edits[i].kind == EDIT_VARY)
            mark_listed(document->root, request->edits[i].key, request->edits[i].value, true,
                        (struct origin){ 0 }, &reported_later);
    diagnostics_free(&reported_later);
    FOR_EACH_NODE (variant, document->root, F_VARIANT)
        if (variant->marked)
            FOR_EACH_NODE (set, variant, F_SET)
                check_varied_set(document->root, set, list);
}

static void add_set(struct document *document, struct node *variant, char *key, const char *value,
                    struct origin origin)
{
    struct node *set = node_add(variant, F_SET, origin);

    node_set_text(set, value, origin);
    node_set_text(node_add(set, F_SET_KEY, origin), document_keep(document, key), origin);
}

/* The child of a time span or a target that is or holds the field. */
static enum field_id element_of(enum field_id id)
{
    return field_step(field_scope(id), id);
}

static bool sets_element(const struct node *variant, enum field_id id)
{
    FOR_EACH_NODE (set, variant, F_SET)
        if (element_of(variant_set_field(set)) == element_of(id))
            return true;
    return false;
}

static void add_later_edits(struct document *document, struct node *variant,
                            const struct profile_request *request)
{
    for (size_t i = 0; i < request->edit_count; i++) {
        const struct profile_edit *edit = &request->edits[i];
        struct key key;

        if (edit->kind == EDIT_SET && key_parse_quietly(edit->key, document->root, &key) &&
            can_differ_by_point(key.id) && sets_element(variant, key.id))
            add_set(document, variant, text_copy(edit->key),
                    document_keep(document, own_files_as_typed(key.id, edit->value)),
                    (struct origin){ .source = document_keep(document, text_copy(edit->origin)) });
    }
}

/* As the flat profile prints the value, so that 8K and 8192 give one hash. */
static const char *respelled(struct document *document, enum field_id id, const char *value)
{
    uint64_t number;

    if (edit_removes(id, value))
        return "";
    if (field_holds_text(id) || id == F_THROUGHPUT || !value_parse(id, value, &number))
        return value;
    return document_keep(document, text_copy(value_respell(id, value, false).text));
}

/* A point sees only its own time span, so each key that names a target gets the name of every time
 * span where it applies. One that applies nowhere is dropped. */
static void settle_set(struct document *document, struct node *variant, const struct node *set)
{
    const char *text = node_typed(set, F_SET_KEY);
    struct key key;

    if (!parse_set_key(set, &key) || key.id == F_VARIANT)
        return;

    const char *value = respelled(document, key.id, set->text);

    key_bind(&key, document->root);
    FOR_EACH_NODE (span, document->root, F_SPAN) {
        if (!variants_are_varied(span) || !reaches_span(&key, variant, span))
            continue;
        if (key.name_count != 1 || node_has_name(span, key.names[0].text)) {
            add_set(document, variant, text_copy(text), value, set->origin);
            return;
        }
        add_set(document, variant, text_format("%s.%s", node_name(span).text, text), value,
                set->origin);
    }
}

static bool is_marked(struct node *node, void *unused)
{
    (void)unused;
    return node->marked;
}

static void settle_sets(struct document *document, struct node *variant)
{
    FOR_EACH_NODE (set, variant, F_SET)
        set->marked = true;
    FOR_EACH_NODE (set, variant, F_SET)
        if (set->marked)
            settle_set(document, variant, set);
    node_remove_if(variant, is_marked, NULL);
}

/* So that the order of their definitions is no part of the hash. */
static void sort_variants(struct node *variants)
{
    struct name_index index = name_index_make(variants, F_VARIANT);

    node_take_children(variants);
    for (size_t i = 0; i < index.count; i++)
        node_attach(index.entries[i].node, variants);
    name_index_free(&index);
}

/* Where the variants say what to measure, the profile itself need not. */
static void seed_paths(const struct node *root)
{
    bool any_sets_path = false;

    FOR_EACH_NODE (variant, root, F_VARIANT)
        any_sets_path = any_sets_path || sets_element(variant, F_PATH);
    FOR_EACH_NODE (span, any_sets_path ? root : NULL, F_SPAN)
        FOR_EACH_NODE (target, span, F_TARGET)
            if (!node_find(target, F_PATH))
                node_set_text(node_add(target, F_PATH, target->origin), "*1", target->origin);
}

static bool is_unmarked(struct node *variant, void *unused)
{
    (void)unused;
    return !variant->marked;
}

void variants_keep_varied(struct document *document, const struct profile_request *request,
                          struct diagnostics *list)
{
    struct node *root = document->root;
    struct node *variants = node_find(root, F_VARIANTS);

    mark_varied(root, list);
    if (!variants)
        return;
    if (request->purpose == PURPOSE_CHECK && request->variants.count == 0)
        seed_paths(root);
    node_remove_if(variants, is_unmarked, NULL);
    sort_variants(variants);
    FOR_EACH_CHILD (variant, variants) {
        add_later_edits(document, variant, request);
        settle_sets(document, variant);
    }
    seed_paths(root);
    if (!variants->first)
        node_remove(root, F_VARIANTS);
}

bool *variants_fields(struct node *span)
{
    bool *is_set = memory_zeroed(FIELD_COUNT, sizeof *is_set);
    struct key key;

    FOR_EACH_NODE (variant, root_of(span), F_VARIANT) {
        FOR_EACH_NODE (set, variant, F_SET) {
            if (!parse_set_key(set, &key))
                continue;
            key_bind(&key, span);
            if (reaches_span(&key, variant, span))
                is_set[key.id] = is_set[element_of(key.id)] = true;
        }
    }
    return is_set;
}

void variant_apply_to_point(const struct node *span, const char *name, bool counts,
                            struct node *point, struct diagnostics *list)
{
    struct key key;

    FOR_EACH_NODE (set, variant_named(root_of(span), name), F_SET) {
        const char *text = node_typed(set, F_SET_KEY);

        if (!parse_set_key(set, &key) || (key.id == F_COUNT) != counts)
            continue;

        struct change change = { .id = key.id, .value = set->text, .origin = set->origin };

        key_bind(&key, point);
        if (key.name_count == 2 && node_has_name(point, key.names[0].text) && !field_item(key.id) &&
            !key_next_owner(&key, point, NULL) && !names_member(&key, point))
            diagnose_error(list, set->origin, "%s fits no target at some point of the experiment",
                           text);
        FOR_EACH_OWNER (owner, &key, point)
            edit_apply(owner, &change);
    }
}
