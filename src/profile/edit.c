#include "profile/edit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "base/names.h"
#include "profile/suggest.h"

/* A key leaves these out. */
static bool is_wrapper(enum field_id id)
{
    return id == F_SPANS || id == F_TARGETS || field_is_scope(id) || field_is_within(id, RESOLVED);
}

static enum field_id follow(enum field_id id, const char *path)
{
    char *parts = text_copy(path);

    for (char *rest = parts; rest && id;) {
        const char *part = strsep(&rest, ".");

        id = rest ? field_find_as(id, part, false) : field_find(id, part);
        if (is_wrapper(id))
            id = F_NONE;
    }
    free(parts);
    return id;
}

/* Whether the key's names are those of a time span or a target, or of both. */
static bool names_are_taken(const struct key *key, const struct node *scope)
{
    struct key widest = *key;

    widest.id = F_PATH;
    widest.by_stem = true;
    FOR_EACH_TARGET (target, scope)
        if (key_reaches(&widest, target->parent->parent, target) ||
            key_names_member(&widest, target->parent->parent, target))
            return true;
    return false;
}

static const enum field_id item_kinds[] = { F_FILE_SET, F_SCENARIO };

/* The field that `path` is of an item of that name. If there is no such item, `guesses` allows any
 * that could have the field, so that the name gets the blame. */
static enum field_id follow_item(const struct node *scope, const char *name, const char *path,
                                 bool guesses)
{
    /* A file of nothing but Defaults and Variants does not know the items. */
    bool is_open = scope->id == F_PROFILE && !node_find(scope, F_SPANS);
    enum field_id guess = F_NONE;

    for (size_t i = 0; i < COUNT_OF(item_kinds); i++) {
        enum field_id id = follow(item_kinds[i], path);

        if (id && node_find_item_below(scope, item_kinds[i], name))
            return id;
        if (id && guesses && (is_open || node_find_item_below(scope, item_kinds[i], NULL)))
            guess = id;
    }
    return guess;
}

/* Offers the key and the bare name of each field of an item, or with F_NONE of each other field.
 * `keys` takes the texts. */
static void offer_keys(struct suggestion *nearest, enum field_id item, char *keys[FIELD_COUNT])
{
    for (enum field_id id = FIELD_COUNT - 1; id > F_PROFILE; id--) {
        const char *before = nearest->best;
        size_t distance = nearest->distance;

        if (is_wrapper(id) || field_item(id) != item)
            continue;
        keys[id] = field_key_within(item, id);
        suggestion_offer(nearest, keys[id]);
        suggestion_offer(nearest, fields[id].name);
        if (nearest->best != before || nearest->distance != distance)
            nearest->best = keys[id];
    }
}

/* Tries both whole keys and their last parts, so that Pattern finds WriteBufferContent.Pattern. */
static bool refuse_unknown(const char *path, const char *name, const struct node *scope,
                           struct origin origin, struct diagnostics *list)
{
    struct suggestion nearest = { .typed = path };
    char *keys[FIELD_COUNT] = { 0 };
    enum field_id item = F_NONE;

    for (size_t i = 0; i < COUNT_OF(item_kinds); i++) {
        const struct node *first = node_find_item_below(scope, item_kinds[i], NULL);

        if (!*name && first && node_stated_name(first) && follow(item_kinds[i], path))
            return diagnose_error(list, origin,
                                  "%s belongs to a <%s>, so put the name of one before it, as in "
                                  "%s.%s",
                                  path, fields[first->id].name, node_stated_name(first), path);
        if (node_find_item_below(scope, item_kinds[i], name))
            item = item_kinds[i];
    }
    if (!item && suggestion_for_foreign(path))
        return diagnose_error(list, origin, "there is no element \"%s\"; %s", path,
                              suggestion_for_foreign(path));
    offer_keys(&nearest, item, keys);
    if (item) {
        diagnose_error(list, origin, "the <%s> %s has no \"%s\"%s", fields[item].name, name, path,
                       suggestion_text(&nearest).text);
    } else {
        suggestion_offer(&nearest, fields[F_VARIANT].name);
        diagnose_error(list, origin, "there is no element \"%s\"%s", path,
                       nearest.best ? suggestion_text(&nearest).text
                                    : "; a key is [timespan.][target.]Element[.Child]");
    }
    for (size_t i = 0; i < FIELD_COUNT; i++)
        free(keys[i]);
    return false;
}

enum field_id key_scope(const struct key *key)
{
    return key->id == F_VARIANT ? F_SPAN : field_scope(key->id);
}

/* A target has a Count and a Weight too. Where a name could be either, it is not the item's, so no
 * key changes its meaning when a profile gains a file set. */
static bool take_item(struct key *key, const struct value_text *name, bool is_third,
                      const char *path, const struct node *scope)
{
    bool is_shared = key->id && !is_third;
    enum field_id id = follow_item(scope, name->text, path, !is_shared);

    key->hides_item = id && is_shared && names_are_taken(key, scope);
    if (!id || key->hides_item)
        return false;
    key->id = id;
    key->item = *name;
    key->name_count -= !is_third;
    return true;
}

bool key_parse(const char *text, const struct node *scope, struct key *key, struct origin origin,
               struct diagnostics *list)
{
    static const enum field_id owners[] = { F_TARGET, F_SPAN, F_PROFILE };
    struct value_text last = { "" };
    const char *path = text;
    bool span_only = false, has_third = false;

    *key = (struct key){ 0 };
    for (size_t length; islower((unsigned char)*path) && path[length = strcspn(path, ".")];
         path += length + 1) {
        if (span_only || has_third || length >= NAME_BYTES)
            return refuse_unknown(text, "", scope, origin, list);
        span_only = strncmp(path, "span.", 5) == 0;
        has_third = key->name_count == 2;
        *(char *)mempcpy(last.text, path, span_only ? 0 : length) = '\0';
        if (!span_only && !has_third)
            key->names[key->name_count++] = last;
    }
    if (strcmp(path, fields[F_VARIANT].name) == 0)
        key->id = F_VARIANT;
    for (size_t i = span_only; i < COUNT_OF(owners) && !key->id; i++)
        key->id = follow(owners[i], path);
    if (*last.text && take_item(key, &last, has_third, path, scope))
        return true;
    if (has_third || (!key->id && !(span_only && follow(F_TARGET, path))))
        return refuse_unknown(has_third && key->id ? text : path, last.text, scope, origin, list);

    enum field_id owner = key->id ? key_scope(key) : F_TARGET;
    if ((span_only && owner != F_SPAN) || (owner == F_PROFILE && key->name_count) ||
        (owner == F_SPAN && key->name_count == 2))
        return diagnose_error(list, origin, "%s belongs to <%s>, so the key cannot be %s", path,
                              fields[owner].name, text);
    return true;
}

bool key_parse_quietly(const char *text, const struct node *scope, struct key *key)
{
    struct diagnostics ignored = { 0 };
    bool valid = key_parse(text, scope, key, (struct origin){ 0 }, &ignored);

    diagnostics_free(&ignored);
    return valid;
}

static bool is_named(const struct node *node, const struct value_text *name)
{
    return strcmp(node_name(node).text, name->text) == 0;
}

static bool holds_name(const struct node *span, const struct value_text *name)
{
    FOR_EACH_NODE (target, span, F_TARGET)
        if (is_named(target, name))
            return true;
    return is_named(span, name);
}

void key_bind(struct key *key, const struct node *scope)
{
    const struct value_text *name = &key->names[key->name_count == 2];

    key->by_stem = key->name_count > 0 && !(scope->id == F_SPAN && holds_name(scope, name));
    if (scope->id == F_PROFILE)
        FOR_EACH_NODE (span, scope, F_SPAN)
            if (key->by_stem && (key->name_count == 1 || is_named(span, &key->names[0])))
                key->by_stem = !holds_name(span, name);
}

static bool names_target(const struct key *key, const struct node *target)
{
    const char *name = key->names[key->name_count - 1].text;

    /* The Count of a group is not that of each of its targets. */
    if (key->id == F_COUNT)
        return strcmp(node_name(target).text, name) == 0;
    return node_has_name(target, name) ||
           (key->by_stem && name_is_member(node_name(target).text, name));
}

bool key_reaches(const struct key *key, const struct node *span, const struct node *target)
{
    if (key->name_count == 0)
        return true;
    if (key->name_count == 2)
        return target && is_named(span, &key->names[0]) && names_target(key, target);
    return is_named(span, &key->names[0]) || (target && names_target(key, target));
}

bool key_names_member(const struct key *key, const struct node *span, const struct node *group)
{
    return key->name_count > 0 && key_scope(key) == F_TARGET && node_is_group(group) &&
           (key->name_count == 1 || is_named(span, &key->names[0])) &&
           name_is_member(key->names[key->name_count - 1].text, node_stem(group));
}

/* A key makes neither an item nor a step, since it could not say where that goes. */
static bool reaches_item(const struct key *key, const struct node *item)
{
    const char *name = node_stated_name(item);
    enum field_id step = field_step(item->id, key->id);

    return (!*key->item.text || (name && strcmp(name, key->item.text) == 0)) &&
           (!field_is_step(step) || node_find(item, step));
}

struct node *key_next_owner(const struct key *key, struct node *span, const struct node *previous)
{
    enum field_id kind = field_item(key->id);

    if (key_scope(key) == F_SPAN)
        return !previous && key_reaches(key, span, NULL) ? span : NULL;
    if (kind && previous) {
        for (struct node *item = node_next(previous); item; item = node_next(item))
            if (reaches_item(key, item))
                return item;
        previous = previous->parent->parent;
    }
    for (struct node *target = node_next_target(span, previous); target;
         target = node_next(target)) {
        if (!key_reaches(key, span, target))
            continue;
        if (!kind)
            return target;
        FOR_EACH_NODE (item, target, kind)
            if (reaches_item(key, item))
                return item;
    }
    return NULL;
}

bool key_blame_items(const struct key *key, const char *text, const struct node *scope,
                     struct origin origin, struct diagnostics *list)
{
    enum field_id kind = field_item(key->id), step = field_step(kind, key->id);
    struct suggestion nearest = { .typed = key->item.text };
    struct names items = { 0 };

    /* bxo.Count was taken for a target's. */
    if (!kind && key->name_count > 0 && !names_are_taken(key, scope)) {
        kind = key->id == F_COUNT ? F_FILE_SET : key->id == F_WEIGHT ? F_SCENARIO : F_NONE;
        nearest.typed = key->names[key->name_count - 1].text;
    }
    FOR_EACH_TARGET (target, scope)
        FOR_EACH_NODE (item, target, kind)
            if (node_stated_name(item) && items.count < LIMIT_FILE_SETS &&
                !names_have(&items, node_stated_name(item)))
                names_add(&items, node_stated_name(item));

    char *listed = text_copy(items.count > 0 ? "" : "none");
    bool exists = *nearest.typed ? names_have(&items, nearest.typed) : items.count > 0;
    for (size_t i = 0; i < items.count; i++) {
        suggestion_offer(&nearest, items.items[i]);
        text_append(&listed, "%s%s", i ? ", " : "", items.items[i]);
    }

    bool blamed = field_item(key->id) || nearest.best;
    if (blamed && !exists)
        diagnose_error(list, origin, "%s fits no <%s>; there %s %s%s", text, fields[kind].name,
                       items.count > 1 ? "are" : "is", listed, suggestion_text(&nearest).text);
    else if (blamed && field_is_step(step) && names_are_taken(key, scope))
        diagnose_error(list, origin, "%s fits no scenario that has a <%s>, and a key adds no step",
                       text, fields[step].name);
    else if (blamed)
        diagnose_error(list, origin, "%s fits no time span or target that has such a <%s>", text,
                       fields[kind].name);
    free(listed);
    names_free(&items);
    return blamed;
}

bool edit_removes(enum field_id id, const char *value)
{
    return !*value ||
           (strcmp(value, "none") == 0 && !field_holds_text(id) && !fields[id].has_default);
}

static bool is_another_kind(struct node *node, void *id)
{
    return node->id != *(enum field_id *)id;
}

static struct node *change_below(struct node *node, const struct change *change)
{
    enum field_id step = field_step(node->id, change->id);
    bool last_step = step == change->id;
    struct node *changed = NULL;

    if (!change->adds && edit_removes(change->id, change->value)) {
        if (!last_step)
            FOR_EACH_NODE (child, node, step)
                change_below(child, change);
        else if (node_find(node, step))
            node_remove(node, step);
        return NULL;
    }
    if (field_is(node->id, ONE_KIND) && node->last && node->last->id != step)
        node_remove_if(node, is_another_kind, &step);

    struct node *first = last_step && change->adds ? NULL : node_find(node, step);
    for (struct node *child = first ? first : node_add(node, step, change->origin); child;
         child = node_next(child)) {
        changed = last_step ? child : change_below(child, change);
        if (last_step && fields[step].kind != KIND_GROUP)
            node_set_text(child, change->value, change->origin);
    }
    return changed;
}

static bool equals_block(const struct node *node, uint64_t block_bytes)
{
    return node && node->valid && node->number == block_bytes;
}

/* A printed profile spells out the stride and the alignment even where they are only the default.
 * These must not stand in the way of a change to the block size or to the kind of access. */
static void release_alignment(struct node *target, const struct change *change)
{
    static const enum field_id alignments[] = { F_RANDOM, F_STRIDE };
    uint64_t block_bytes = node_number(target, F_BLOCK_SIZE);
    enum field_id id = change->id;

    if ((id == F_RANDOM || id == F_RANDOM_RATIO || id == F_SIZE) &&
        equals_block(node_find(target, F_STRIDE), block_bytes))
        node_remove(target, F_STRIDE);
    for (size_t i = 0; id == F_BLOCK_SIZE && i < COUNT_OF(alignments); i++) {
        struct node *alignment = node_find(target, alignments[i]);

        if (!equals_block(alignment, block_bytes))
            continue;
        if (change->varies)
            node_set_text(alignment, change->value, change->origin);
        else
            alignment->left_behind = true;
    }
}

struct node *edit_apply(struct node *owner, const struct change *change)
{
    if (owner->id == F_TARGET && !edit_removes(change->id, change->value))
        release_alignment(owner, change);
    if (change->id == F_FILES_SIZE)
        node_remove(owner, F_FILES_MIX);
    return change_below(owner, change);
}
