#include "profile/edit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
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
        id = field_find(id, strsep(&rest, "."));
        if (is_wrapper(id))
            id = F_NONE;
    }
    free(parts);
    return id;
}

/* Tries both whole keys and their last parts, so that Pattern finds WriteBufferContent.Pattern. */
static bool refuse_unknown(const char *path, struct origin origin, struct diagnostics *list)
{
    struct suggestion nearest = { .typed = path };
    char *keys[FIELD_COUNT] = { 0 };

    if (suggestion_for_foreign(path))
        return diagnose_error(list, origin, "there is no element \"%s\"; %s", path,
                              suggestion_for_foreign(path));
    for (enum field_id id = FIELD_COUNT - 1; id > F_PROFILE; id--) {
        const char *before = nearest.best;
        size_t distance = nearest.distance;

        if (is_wrapper(id))
            continue;
        keys[id] = field_key(id);
        suggestion_offer(&nearest, keys[id]);
        suggestion_offer(&nearest, fields[id].name);
        if (nearest.best != before || nearest.distance != distance)
            nearest.best = keys[id];
    }
    suggestion_offer(&nearest, fields[F_VARIANT].name);
    diagnose_error(list, origin, "there is no element \"%s\"%s", path,
                   nearest.best ? suggestion_text(&nearest).text
                                : "; a key is [timespan.][target.]Element[.Child]");
    for (size_t i = 0; i < FIELD_COUNT; i++)
        free(keys[i]);
    return false;
}

enum field_id key_scope(const struct key *key)
{
    return key->id == F_VARIANT ? F_SPAN : field_scope(key->id);
}

bool key_parse(const char *text, struct key *key, struct origin origin, struct diagnostics *list)
{
    static const enum field_id scopes[] = { F_TARGET, F_SPAN, F_PROFILE };
    const char *path = text;
    bool span_only = false;

    *key = (struct key){ 0 };
    for (size_t length; islower((unsigned char)*path) && path[length = strcspn(path, ".")];
         path += length + 1) {
        if (span_only || key->name_count == 2 || length >= NAME_BYTES)
            return refuse_unknown(text, origin, list);
        if (strncmp(path, "span.", 5) == 0)
            span_only = true;
        else
            memcpy(key->names[key->name_count++].text, path, length);
    }
    if (strcmp(path, fields[F_VARIANT].name) == 0)
        key->id = F_VARIANT;
    for (size_t i = span_only; i < COUNT_OF(scopes) && !key->id; i++)
        key->id = follow(scopes[i], path);
    if (!key->id && !(span_only && follow(F_TARGET, path)))
        return refuse_unknown(path, origin, list);

    enum field_id scope = key->id ? key_scope(key) : F_TARGET;
    if ((span_only && scope != F_SPAN) || (scope == F_PROFILE && key->name_count) ||
        (scope == F_SPAN && key->name_count == 2))
        return diagnose_error(list, origin, "%s belongs to <%s>, so the key cannot be %s", path,
                              fields[scope].name, text);
    return true;
}

bool key_parse_quietly(const char *text, struct key *key)
{
    struct diagnostics ignored = { 0 };
    bool valid = key_parse(text, key, (struct origin){ 0 }, &ignored);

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

struct node *key_next_owner(const struct key *key, struct node *span, const struct node *previous)
{
    if (key_scope(key) == F_SPAN)
        return !previous && key_reaches(key, span, NULL) ? span : NULL;

    struct node *target = previous ? node_next(previous) : node_find(span, F_TARGET);
    while (target && !key_reaches(key, span, target))
        target = node_next(target);
    return target;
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
    return change_below(owner, change);
}
