#include "profile/edit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/suggest.h"

/* A key leaves these out. */
static bool is_wrapper(enum field_id id)
{
    return id == F_SPANS || id == F_TARGETS || field_is_scope(id);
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
    static const struct {
        const char *typed, *meant;
    } synonyms[] = {
        { "QueueDepth", "RequestCount" },
        { "Depth", "RequestCount" },
        { "iodepth", "RequestCount" },
        { "Threads", "ThreadsPerFile" },
        { "bs", "BlockSize" },
        { "Size", "FileSize" },
    };
    struct suggestion nearest = { .typed = path };
    char *keys[FIELD_COUNT] = { 0 };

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
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcasecmp(path, synonyms[i].typed) == 0)
            nearest.best = synonyms[i].meant;
    diagnose_error(list, origin, "there is no element \"%s\"%s", path,
                   nearest.best ? suggestion_text(&nearest).text
                                : "; a key is [timespan.][target.]Element[.Child]");
    for (size_t i = 0; i < FIELD_COUNT; i++)
        free(keys[i]);
    return false;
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
    for (size_t i = span_only; i < COUNT_OF(scopes) && !key->id; i++)
        key->id = follow(scopes[i], path);
    if (!key->id && !(span_only && follow(F_TARGET, path)))
        return refuse_unknown(path, origin, list);

    enum field_id scope = key->id ? field_scope(key->id) : F_TARGET;
    if ((span_only && scope != F_SPAN) || (scope == F_PROFILE && key->name_count) ||
        (scope == F_SPAN && key->name_count == 2))
        return diagnose_error(list, origin, "%s belongs to <%s>, so the key cannot be %s", path,
                              fields[scope].name, text);
    return true;
}

static bool is_named(const struct node *node, const struct value_text *name)
{
    return strcmp(node_name(node).text, name->text) == 0;
}

static bool reaches(const struct key *key, const struct node *span, const struct node *target)
{
    if (key->name_count == 0)
        return true;
    if (key->name_count == 2)
        return target && is_named(span, &key->names[0]) && is_named(target, &key->names[1]);
    return is_named(span, &key->names[0]) || (target && is_named(target, &key->names[0]));
}

struct node *key_next_owner(const struct key *key, struct node *span, const struct node *previous)
{
    if (field_scope(key->id) == F_SPAN)
        return !previous && reaches(key, span, NULL) ? span : NULL;

    struct node *target = previous ? node_next(previous) : node_find(span, F_TARGET);
    while (target && !reaches(key, span, target))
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
