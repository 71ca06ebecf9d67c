#include "profile/fields.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/report_format.h"
#include "base/units.h"
#include "profile/profile.h"

#define GROUP .kind = KIND_GROUP
#define GROUP_LIKE(id) GROUP, .stands_for = (id)
#define TEXT .kind = KIND_TEXT
#define TEXT_LIKE(id) TEXT, .schema_like = (id)
#define NAME .kind = KIND_NAME
#define PROSE .kind = KIND_PROSE
#define BOOL(value) .kind = KIND_BOOL, .max = 1, DEFAULT(value)
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define CHOICE_FROM(words) .kind = KIND_CHOICE, .choices = (words)
#define CHOICE(...) CHOICE_FROM(WORDS(__VA_ARGS__))
#define COUNT(low, high) .kind = KIND_COUNT, .min = (low), .max = (high)
#define ANY_COUNT COUNT(0, UINT32_MAX)
#define AUTO_OR_COUNT(high) COUNT(1, high), .choices = WORDS("auto")
#define SIZE(low, high) .kind = KIND_SIZE, .min = (low), .max = (high)
#define ANY_SIZE SIZE(0, UINT64_MAX)
#define FILE_BYTES SIZE(0, LIMIT_FILE_BYTES)
#define DECIMAL(low, high) .kind = KIND_DECIMAL, .min = (low), .max = (high)
#define MASK .kind = KIND_MASK, .max = UINT64_MAX
#define SECONDS(low_ns) .kind = KIND_SECONDS, .min = (low_ns), .max = UINT32_MAX * NS_PER_S
#define MILLISECONDS .kind = KIND_MILLISECONDS, .max = UINT32_MAX * NS_PER_MS
#define WHOLE_MILLISECONDS .kind = KIND_WHOLE_MILLISECONDS, .max = UINT32_MAX

#define DEFAULT(value) .has_default = true, .fallback = (value)
#define IS(some_traits) .traits = (some_traits)
#define HELP(table, set_by, meaning) .topic = (table), .flags = (set_by), .help = (meaning)

#define IN(type, member)                                                                           \
    .offset = offsetof(struct type, member), .bytes = sizeof(((struct type *)0)->member)
#define PROFILE(member) IN(profile, member)
#define SPAN(member) IN(span_spec, member)
#define TARGET(member) IN(target_spec, member)

const struct field fields[FIELD_COUNT] = {
    [F_NONE] = { F_NONE, "", GROUP },
#define FIELD(id, ...) [id] = { __VA_ARGS__ },
#include "profile/fields.def"
};

enum field_id field_next_child(enum field_id parent, enum field_id previous)
{
    /* What a field holds follows it, and ends where the parents come before it. */
    for (unsigned id = (previous ? previous : parent) + 1U; id < FIELD_COUNT; id++)
        if (fields[id].parent <= parent)
            return fields[id].parent == parent ? id : F_NONE;
    return F_NONE;
}

enum field_id field_find(enum field_id parent, const char *name)
{
    FOR_EACH_FIELD (child, parent)
        if (strcmp(fields[child].name, name) == 0)
            return child;
    return F_NONE;
}

enum field_id field_find_as(enum field_id parent, const char *name, bool attribute)
{
    FOR_EACH_FIELD (child, parent)
        if (field_is(child, ATTRIBUTE) == attribute && strcmp(fields[child].name, name) == 0)
            return child;
    return F_NONE;
}

enum field_id field_step(enum field_id ancestor, enum field_id id)
{
    while (id && fields[id].parent != ancestor)
        id = fields[id].parent;
    return id;
}

bool field_is_scope(enum field_id id)
{
    return id == F_PROFILE || id == F_SPAN || id == F_TARGET;
}

enum field_id field_scope(enum field_id id)
{
    do
        id = fields[id].parent;
    while (id && !field_is_scope(id));
    return id ? id : F_PROFILE;
}

enum field_id field_item(enum field_id id)
{
    return field_step(F_FILE_SET, id)   ? F_FILE_SET
           : field_step(F_SCENARIO, id) ? F_SCENARIO
                                        : F_NONE;
}

bool field_is_within(enum field_id id, enum field_trait trait)
{
    while (id && !field_is(id, trait))
        id = fields[id].parent;
    return id != F_NONE;
}

char *field_key_within(enum field_id holder, enum field_id id)
{
    if (!fields[id].parent || fields[id].parent == holder || field_is_scope(fields[id].parent))
        return text_copy(fields[id].name);

    char *key = field_key_within(holder, fields[id].parent);
    text_append(&key, ".%s", fields[id].name);
    return key;
}

char *field_key(enum field_id id)
{
    return field_key_within(F_NONE, id);
}
