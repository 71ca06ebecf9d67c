/* The table of a profile's elements and attributes, whose rows are in fields.def, and the ways to
 * walk it. It is constant, so any thread may read it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum field_id {
    F_NONE,
#define FIELD(id, ...) id,
#include "profile/fields.def"
#undef FIELD
    FIELD_COUNT
};

enum field_kind {
    KIND_GROUP, /* has no value of its own */
    KIND_BOOL,
    KIND_COUNT,
    KIND_SIZE,
    KIND_SECONDS,      /* held in nanoseconds */
    KIND_MILLISECONDS, /* held in nanoseconds */
    KIND_WHOLE_MILLISECONDS,
    KIND_DECIMAL, /* held in units of 1 / DECIMAL_ONE */
    KIND_MASK,
    KIND_CHOICE, /* held as its index */
    KIND_TEXT,   /* this and the following are held as text */
    KIND_NAME,
    KIND_PROSE, /* white space is collapsed */
};

#define DECIMAL_ONE UINT64_C(1000000000)

enum field_trait {
    ATTRIBUTE = 1 << 0,
    REQUIRED = 1 << 1,
    REPEATS = 1 << 2,
    MAY_BE_EMPTY = 1 << 3, /* any other empty element counts as absent */
    ONE_KIND = 1 << 4,     /* its children exclude each other */
    ALWAYS = 1 << 5,       /* printed, with its default, wherever its parent is */
    OMIT_DEFAULT = 1 << 6, /* printed only with another value; the rest are printed if stated */
    LOAD = 1 << 7,         /* a sweep of it has a knee */
    FIXED = 1 << 8,        /* neither it nor what it holds can be varied */
    COSMETIC = 1 << 9,     /* shapes the output and not the run */
    RESOLVED = 1 << 10,    /* says how to put the profile together, so no key reaches it */
    INHERITABLE = 1 << 11, /* REQUIRED of the flat profile, and not of each file */
    THOUSANDS = 1 << 12,   /* a count that may be written 5k or 1.5M */
    BYTE_RATE = 1 << 13,   /* bytes per millisecond, which may be written 50MB/s */
    RANGE = 1 << 14,       /* a size that may be written 4K..1M; the number is the upper end */
    ORDERED = 1 << 15,     /* the elements that it holds keep their order, whatever their kinds */
    BLOCK_ONLY = 1 << 16,  /* a file target has no such setting */
    IN_PERCENT = 1 << 17,  /* a decimal that is printed with %, and may be written so */
};

struct field {
    enum field_id parent;
    const char *name;
    enum field_kind kind;
    unsigned traits;
    uint64_t min;
    uint64_t max;
    const char *const *choices; /* ends with NULL; "" is no choice. Of a count: the word for 0 */
    bool has_default;
    uint64_t fallback;
    /* Its member in the struct of profile.h for the nearest element that repeats (or the root). */
    size_t offset;
    size_t bytes;             /* 0: none */
    enum field_id stands_for; /* in Defaults: it is read as this field, and holds what that does */

    /* For the schema and the manual alone. */
    enum field_id schema_like; /* of a text: the field whose values the schema allows for it */
    const char *topic;
    const char *flags;
    const char *help;
};

extern const struct field fields[FIELD_COUNT];

static inline bool field_is(enum field_id id, enum field_trait trait)
{
    return fields[id].traits & trait;
}

static inline bool field_holds_text(enum field_id id)
{
    return fields[id].kind >= KIND_TEXT;
}

/* Whether the field is a path that may start with *1, and hold {n}. */
static inline bool field_takes_templates(enum field_id id)
{
    return id == F_PATH || id == F_FILES_IN || id == F_FILES_FROM;
}

static inline bool field_is_step(enum field_id id)
{
    return fields[id].parent == F_SCENARIO && !field_is(id, ATTRIBUTE);
}

/* Whether the value "none" leaves the element out of a time span or a target. */
static inline bool field_takes_none(enum field_id id)
{
    return (fields[id].parent == F_SPAN || fields[id].parent == F_TARGET) &&
           fields[id].kind != KIND_GROUP && !field_holds_text(id) && !fields[id].has_default &&
           !field_is(id, ATTRIBUTE);
}

/* The children of a field in turn, starting after F_NONE and ending with it. */
enum field_id field_next_child(enum field_id parent, enum field_id previous);

#define FOR_EACH_FIELD(child, parent)                                                              \
    for (enum field_id child = F_NONE; ((child) = field_next_child((parent), (child))) != F_NONE;)

/* The child of that name, or F_NONE. */
enum field_id field_find(enum field_id parent, const char *name);

/* The same among the attributes alone, or the elements: a FileSet has a Size of either kind. */
enum field_id field_find_as(enum field_id parent, const char *name, bool attribute);

/* The child of `ancestor` that is or holds `id`, or F_NONE if `id` lies elsewhere. */
enum field_id field_step(enum field_id ancestor, enum field_id id);

/* F_TARGET, F_SPAN or F_PROFILE: the nearest of them that holds the field. */
enum field_id field_scope(enum field_id id);

/* F_FILE_SET or F_SCENARIO, if such an *item* of a target holds the field; else F_NONE. */
enum field_id field_item(enum field_id id);

/* Whether the field is the profile, a time span or a target. */
bool field_is_scope(enum field_id id);

/* Whether the field, or one that holds it, has the trait. */
bool field_is_within(enum field_id id, enum field_trait trait);

/* The field's key within `holder`, or with F_NONE within its scope. To be freed: "Rate.Arrival". */
char *field_key_within(enum field_id holder, enum field_id id);
char *field_key(enum field_id id);
