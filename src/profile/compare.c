#include "profile/compare.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "profile/names.h"

enum { LONGEST_SHOWN = 16 }; /* entries of a list */

struct comparison {
    struct profile_differences found;
    bool with_units;
    const char *item; /* the name of the file set or scenario at hand */
};

/* Takes over the texts. */
static void add(struct profile_differences *found, size_t span, char *key, char *before,
                char *after)
{
    *ARRAY_APPEND(found->items, found->count) =
        (struct profile_difference){ span, key, before, after };
}

static char *key_of(enum field_id id)
{
    bool is_shadowed =
        field_scope(id) == F_SPAN && field_find(F_TARGET, fields[field_step(F_SPAN, id)].name);
    char *own = field_key(id);
    char *key = text_format("%s%s", is_shadowed ? "span." : "", own);

    free(own);
    return key;
}

static const char *value_of(const struct node *node, enum field_id id, bool with_units,
                            struct value_text *buffer)
{
    /* These two groups have an effect even when all that they hold is as by default. */
    if (id == F_IO_RING || (id == F_EXPERIMENT && with_units))
        return node ? "given" : "none";
    if (id == F_TARGET_NAME && node && node_name_is_implied(node->parent))
        return "none";
    if (node && node->text && field_is(id, RANGE)) {
        *buffer = value_respell(id, node->text, with_units);
        return buffer->text;
    }
    if (node && (field_holds_text(id) || fields[id].kind == KIND_GROUP))
        return node_value(node, buffer);
    /* A Duration is absent only where Passes alone ends the run. */
    if (!node && (!fields[id].has_default || id == F_DURATION))
        return fields[id].kind == KIND_GROUP ? "" : "none";
    *buffer = (with_units ? value_with_unit : value_format)(id, node ? node->number
                                                                     : fields[id].fallback);
    return buffer->text;
}

static bool same_values(const struct node *a, const struct node *b, enum field_id id,
                        bool with_units)
{
    struct value_text of_a, of_b;

    return strcmp(value_of(a, id, with_units, &of_a), value_of(b, id, with_units, &of_b)) == 0;
}

static bool same_lists(const struct node *a, const struct node *b)
{
    for (; a && b; a = node_next(a), b = node_next(b)) {
        if (!same_values(a, b, a->id, false))
            return false;
        FOR_EACH_FIELD (id, a->id)
            if (field_is(id, REPEATS) ? !same_lists(node_find(a, id), node_find(b, id))
                                      : !same_values(node_find(a, id), node_find(b, id), id, false))
                return false;
    }
    return !a && !b;
}

/* "10 (IO=90), 90 (IO=10)" */
static char *show_list(const struct node *node, bool with_units)
{
    struct value_text buffer;
    char *text = NULL;

    for (size_t shown = 0; node && shown < LONGEST_SHOWN; node = node_next(node), shown++) {
        const char *value = value_of(node, node->id, with_units, &buffer);
        bool bracketed = *value && node->first;
        const char *gap = bracketed ? " (" : "";

        text_append(&text, "%s%s", shown ? ", " : "", value);
        FOR_EACH_FIELD (id, node->id) {
            if (!node_find(node, id))
                continue;

            char *inner = show_list(node_find(node, id), with_units);

            text_append(&text, field_is(id, REPEATS) ? "%s%s=[%s]" : "%s%s=%s", gap,
                        fields[id].name, inner);
            free(inner);
            gap = " ";
        }
        text_append(&text, "%s", bracketed ? ")" : "");
    }
    text_append(&text, "%s", node ? ", ..." : text ? "" : "none");
    return text;
}

/* Takes over the texts. */
static void add_if_different(struct comparison *comparison, char *key, char *before, char *after)
{
    if (strcmp(before, after) != 0) {
        add(&comparison->found, 0, key, before, after);
        return;
    }
    free(key);
    free(before);
    free(after);
}

static const struct node *step_from(const struct node *node)
{
    while (node && !field_is_step(node->id))
        node = node->next;
    return node;
}

/* "step 2 <Write Bytes="4K"/>" */
static char *show_step(const struct node *step, size_t number, bool with_units)
{
    struct value_text buffer;

    if (!step)
        return text_format("no step %zu", number);

    char *text = text_format("step %zu <%s", number, fields[step->id].name);
    FOR_EACH_PRINTED (attribute, step)
        text_append(&text, " %s=\"%s\"", fields[attribute->id].name,
                    value_of(attribute, attribute->id, with_units, &buffer));
    text_append(&text, "/>");
    return text;
}

/* After a step that was added or left out, all the others differ, so that one is told alone. */
static void compare_steps(struct comparison *comparison, const struct node *a, const struct node *b)
{
    const char *name = node_stated_name(b);
    size_t number = 1;

    for (a = step_from(a->first), b = step_from(b->first); a || b;
         a = step_from(a->next), b = step_from(b->next), number++) {
        add_if_different(comparison, text_copy(name), show_step(a, number, comparison->with_units),
                         show_step(b, number, comparison->with_units));
        if (!a || !b || a->id != b->id)
            return;
    }
}

static void compare_children(struct comparison *comparison, enum field_id parent,
                             const struct node *a, const struct node *b);

/* The attribute and the mix are two ways to say one thing. */
static char *show_sizes(const struct node *set, bool with_units)
{
    struct value_text buffer;

    if (node_find(set, F_FILES_MIX))
        return show_list(node_find(set, F_FILES_MIX), with_units);
    return text_copy(value_of(node_find(set, F_FILES_SIZE), F_FILES_SIZE, with_units, &buffer));
}

/* The names of the scenarios of `holder` that `other` has too. */
static char *show_order(const struct node *holder, const struct node *other)
{
    char *text = text_copy("");

    FOR_EACH_NODE (scenario, holder, F_SCENARIO)
        if (node_find_item(other, F_SCENARIO, node_stated_name(scenario)))
            text_append(&text, "%s%s", *text ? " then " : "", node_stated_name(scenario));
    return text;
}

/* File sets or scenarios (`id`), which are matched by name. */
static void compare_items(struct comparison *comparison, enum field_id id, const struct node *a,
                          const struct node *b)
{
    const char *noun = id == F_FILE_SET ? "a file set" : "a scenario";

    FOR_EACH_NODE (item, b, id) {
        const struct node *match = node_find_item(a, id, node_stated_name(item));

        if (!match) {
            add(&comparison->found, 0, text_copy(node_stated_name(item)), text_copy("none"),
                text_copy(noun));
            continue;
        }
        comparison->item = node_stated_name(item);
        compare_children(comparison, id, match, item);
        compare_steps(comparison, match, item);
    }
    FOR_EACH_NODE (item, a, id)
        if (!node_find_item(b, id, node_stated_name(item)))
            add(&comparison->found, 0, text_copy(node_stated_name(item)), text_copy(noun),
                text_copy("none"));
    /* Passes goes by the set that the first scenario picks from. */
    if (id == F_SCENARIO)
        add_if_different(comparison, key_of(F_SCENARIOS), show_order(a, b), show_order(b, a));
}

static char *setting_key(const struct comparison *comparison, enum field_id id)
{
    return field_item(id) ? text_format("%s.%s", comparison->item, fields[id].name) : key_of(id);
}

static void compare_children(struct comparison *comparison, enum field_id parent,
                             const struct node *a, const struct node *b)
{
    bool with_units = comparison->with_units;

    FOR_EACH_FIELD (id, parent) {
        const struct node *before = node_find(a, id);
        const struct node *after = node_find(b, id);
        struct value_text buffer;

        if (field_is(id, COSMETIC) || id == F_REQUIRE || id == F_SPANS || id == F_TARGETS ||
            field_is_step(id) || (!before && !after))
            continue;
        if (id == F_FILE_SET || id == F_SCENARIO) {
            compare_items(comparison, id, a, b);
            continue;
        }
        if (id == F_FILES_MIX) {
            if (!same_lists(before, after))
                add(&comparison->found, 0, setting_key(comparison, id), show_sizes(a, with_units),
                    show_sizes(b, with_units));
            continue;
        }
        if (id == F_FILES_SIZE && (node_find(a, F_FILES_MIX) || node_find(b, F_FILES_MIX)))
            continue;
        if (field_is(id, REPEATS)) {
            if (!same_lists(before, after))
                add(&comparison->found, 0, setting_key(comparison, id),
                    show_list(before, with_units), show_list(after, with_units));
            continue;
        }
        if (!same_values(before, after, id, with_units)) {
            char *old = text_copy(value_of(before, id, with_units, &buffer));

            add(&comparison->found, 0, setting_key(comparison, id), old,
                text_copy(value_of(after, id, with_units, &buffer)));
        }
        compare_children(comparison, id, before, after);
    }
}

struct profile_differences compare_settings(const struct node *before, const struct node *after,
                                            bool with_units)
{
    struct comparison comparison = { .with_units = with_units };

    compare_children(&comparison, after->id, before, after);
    return comparison.found;
}

const struct node **compare_match(const struct node *before, const struct node *after,
                                  enum field_id id)
{
    const struct node **matches = memory_zeroed(node_count(after, id), sizeof(struct node *));
    struct name_index index = name_index_make(node_find(before, fields[id].parent), id);
    const struct node *in_place = node_find(before, id);

    FOR_EACH_NODE (member, after, id) {
        struct name_entry *namesake = name_index_find(&index, node_name(member).text);

        if (namesake) {
            namesake->used = true;
            matches[member->number - 1] = namesake->node;
        }
    }
    FOR_EACH_NODE (member, after, id) {
        if (in_place && !matches[member->number - 1] &&
            !name_index_find(&index, node_name(in_place).text)->used)
            matches[member->number - 1] = in_place;
        in_place = in_place ? node_next(in_place) : NULL;
    }
    name_index_free(&index);
    return matches;
}

bool compare_is_reordered(const struct node *const *matches, size_t count)
{
    uint64_t latest = 0;

    for (size_t i = 0; i < count; i++) {
        if (matches[i] && matches[i]->number < latest)
            return true;
        latest = matches[i] ? matches[i]->number : latest;
    }
    return false;
}

static void compare_scope(struct profile_differences *found, size_t span, const struct node *before,
                          const struct node *after);

static void compare_members(struct profile_differences *found, size_t span, enum field_id id,
                            const struct node *before, const struct node *after)
{
    const struct node **matches = compare_match(before, after, id);
    size_t was = node_count(before, id), is = node_count(after, id);

    if (was != is)
        add(found, span, key_of(fields[id].parent), text_format("%zu", was),
            text_format("%zu", is));
    else if (compare_is_reordered(matches, is))
        add(found, span, key_of(fields[id].parent), text_copy("in one order"),
            text_copy("in another"));
    FOR_EACH_NODE (member, after, id)
        if (matches[member->number - 1])
            compare_scope(found, id == F_SPAN ? member->number : span, matches[member->number - 1],
                          member);
    free(matches);
}

static void compare_scope(struct profile_differences *found, size_t span, const struct node *before,
                          const struct node *after)
{
    struct profile_differences own = compare_settings(before, after, false);

    for (struct profile_difference *item = own.items; item < own.items + own.count; item++) {
        char *key = item->key;

        if (after->id == F_TARGET) {
            key = text_format("%s.%s", node_name(after).text, item->key);
            free(item->key);
        }
        add(found, span, key, item->before, item->after);
    }
    free(own.items);
    if (after->id != F_TARGET)
        compare_members(found, span, after->id == F_SPAN ? F_TARGET : F_SPAN, before, after);
}

struct profile_differences profile_compare(const struct profile *before,
                                           const struct profile *after)
{
    struct profile_differences found = { 0 };

    compare_scope(&found, 0, before->document->root, after->document->root);
    return found;
}

/* Whether two targets differ only in what and where they are. */
static bool do_the_same(const struct node *a, const struct node *b)
{
    static const enum field_id placing[] = { F_TARGET_NAME, F_COUNT,       F_PATH,
                                             F_FILE_SIZE,   F_BASE_OFFSET, F_MAX_OFFSET };
    struct profile_differences found = compare_settings(a, b, false);
    size_t of_place = 0;

    for (size_t i = 0; i < found.count; i++)
        for (size_t j = 0; j < COUNT_OF(placing); j++)
            of_place += strcmp(found.items[i].key, fields[placing[j]].name) == 0;

    bool same = of_place == found.count;

    profile_differences_free(&found);
    return same;
}

/* As after --only, which leaves a time span without a Name the one of its former position. */
static bool has_moved(const struct node *span)
{
    const char *name = node_stated_name(span);

    return name && name_is_member(name, "span") &&
           strtoull(name + strlen("span"), NULL, 10) != span->number;
}

bool profile_spans_are_unrelated(const struct profile *a, size_t of_a, const struct profile *b,
                                 size_t of_b)
{
    const struct node *one = a->document->spans[of_a], *other = b->document->spans[of_b];
    bool are_named =
        (node_stated_name(one) && node_stated_name(other)) || has_moved(one) || has_moved(other);

    if (!are_named || strcmp(node_name(one).text, node_name(other).text) == 0)
        return false;
    for (one = node_find(one, F_TARGET), other = node_find(other, F_TARGET); one && other;
         one = node_next(one), other = node_next(other))
        if (!do_the_same(one, other))
            return true;
    return false;
}

struct names profile_unlike_targets(const struct profile *baseline, size_t of_baseline,
                                    const struct profile *ours, size_t of_ours)
{
    const struct node *theirs = baseline->document->spans[of_baseline];
    const struct node *span = ours->document->spans[of_ours];
    const struct node *match = node_find(span, F_TARGET);
    struct names unlike = { 0 };

    if (node_count(theirs, F_TARGET) != 1)
        return unlike;
    theirs = node_find(theirs, F_TARGET);
    FOR_EACH_NODE (target, span, F_TARGET)
        if (node_has_name(target, node_name(theirs).text))
            match = target;
    FOR_EACH_NODE (target, span, F_TARGET)
        if (!do_the_same(target, match) && !do_the_same(target, theirs))
            names_add(&unlike, node_name(target).text);
    return unlike;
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
