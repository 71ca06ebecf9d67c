/* The one way in which flags, --set and the points of an experiment change a document. */
#pragma once
#include "profile/document.h"

struct change {
    enum field_id id;
    const char *value; /* borrowed by the nodes */
    struct origin origin;
    bool adds;   /* one more element, rather than a value for each that exists */
    bool varies; /* a new block size takes an alignment that equalled the old one along */
};

/* True for "", and for "none" where the field is a number or a choice that has no default. */
bool edit_removes(enum field_id id, const char *value);

/* Changes the field below its owner (the profile, a time span or a target), and makes what lies
 * between them. Returns the last node that it set. */
struct node *edit_apply(struct node *owner, const struct change *change);
