/* The one way in which flags, --set and the points of an experiment change a document: a key names
 * a field and the time spans or targets that own it, and a change sets it in one of them. Keeps no
 * state. */
#pragma once
#include "profile/document.h"

/* [timespan.][target.][set.|scenario.]Element[.Child...] */
struct key {
    enum field_id id;
    struct value_text names[2]; /* a lone name may be a time span's or a target's */
    size_t name_count;
    struct value_text item; /* the file set or scenario; "" for all that hold the field */
    bool hides_item; /* its last name was taken for a target's or a time span's, and is one's too */
    bool by_stem;    /* see key_bind */
};

/* The key Variant, which only a Vary takes, has the id F_VARIANT and belongs to time spans. The
 * names below `scope` (the root or a time span) tell box.Count, of a file set, from guest.Count. */
bool key_parse(const char *text, const struct node *scope, struct key *key, struct origin origin,
               struct diagnostics *list);

/* For a key whose faults are reported elsewhere. */
bool key_parse_quietly(const char *text, const struct node *scope, struct key *key);

/* F_TARGET, F_SPAN or F_PROFILE: what owns the field. */
enum field_id key_scope(const struct key *key);

/* A printed profile lists guest1, guest2 and so on, and no longer says that they were one element.
 * So "guest." reaches them too, unless something below `scope` (the root or a time span) has that
 * very name. */
void key_bind(struct key *key, const struct node *scope);

/* Whether the key's names take in this target of the time span, or with NULL the time span. */
bool key_reaches(const struct key *key, const struct node *span, const struct node *target);

/* Whether the key names one of the targets that a group has yet to become. */
bool key_names_member(const struct key *key, const struct node *span, const struct node *group);

/* The first time span, target, file set or scenario that the key reaches within `span`, after
 * `previous` (or NULL). */
struct node *key_next_owner(const struct key *key, struct node *span, const struct node *previous);

#define FOR_EACH_OWNER(owner, key, span)                                                           \
    for (struct node * (owner) = NULL; ((owner) = key_next_owner((key), (span), (owner)));)

/* For a key that reaches nothing below `scope`. Reports it and returns true if file sets or
 * scenarios are the cause. */
bool key_blame_items(const struct key *key, const char *text, const struct node *scope,
                     struct origin origin, struct diagnostics *list);

struct change {
    enum field_id id;
    const char *value; /* borrowed by the nodes */
    struct origin origin;
    bool adds;   /* one more element, rather than a value for each that exists */
    bool varies; /* a new block size takes an alignment that equalled the old one along */
};

/* True for "", and for "none" where the field is a number or a choice that has no default. */
bool edit_removes(enum field_id id, const char *value);

/* Changes the field below its owner (the profile, or what key_next_owner gives), and makes what
 * lies between them. Returns the last node that it set. */
struct node *edit_apply(struct node *owner, const struct change *change);
