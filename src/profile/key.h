/* The keys of --set and Vary: [timespan.][target.]Element[.Child...]. */
#pragma once
#include "profile/document.h"

struct key {
    enum field_id id;
    struct value_text names[2]; /* a lone name may be a time span's or a target's */
    size_t name_count;
};

bool key_parse(const char *text, struct key *key, struct origin origin, struct diagnostics *list);

/* The first time span or target that the key reaches within `span`, after `previous` (or NULL). */
struct node *key_next_owner(const struct key *key, struct node *span, const struct node *previous);

#define FOR_EACH_OWNER(owner, key, span)                                                           \
    for (struct node * (owner) = NULL; ((owner) = key_next_owner((key), (span), (owner)));)
