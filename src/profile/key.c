#include "profile/key.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/suggest.h"

static const enum field_id scopes[] = { F_TARGET, F_SPAN, F_PROFILE };

static bool is_wrapper(enum field_id id)
{
    return id == F_SPANS || id == F_SPAN || id == F_TARGETS || id == F_TARGET;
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
