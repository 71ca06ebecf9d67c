/* Variants: named lists of edits. One that --variant applies leaves no trace in the flat profile.
 * Those that an experiment compares stay in it, so that its points can be made again from a result.
 * Keeps no state. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* Their names and limits. The other functions take a document that has passed. */
bool variants_check(struct document *document, struct diagnostics *list);

/* Their keys and values, for a base that has no time span to apply them to. */
void variants_check_alone(const struct node *root, struct diagnostics *list);

/* NULL comes with an error that lists those there are. */
const struct node *variant_find(const struct node *root, const char *name, struct origin origin,
                                struct diagnostics *list);

/* The field that a Set names; F_NONE for any other node. */
enum field_id variant_set_field(const struct node *node);

/* Whether a Vary of the time span has the key Variant. */
bool variants_are_varied(const struct node *span);

/* Refuses a key of a varied variant that reaches nothing. Call it before --only and --skip, which
 * may rightly leave it nothing. */
void variants_check_keys(struct document *document, const struct profile_request *request,
                         struct diagnostics *list);

/* Removes the variants that no Vary names. The others gain the request's edits that must win over
 * theirs. */
void variants_keep_varied(struct document *document, const struct profile_request *request,
                          struct diagnostics *list);

/* By field_id, what the variants that were kept set in this time span. To be freed. */
bool *variants_fields(struct node *span);

/* Applies a variant that was kept to `point`, a copy of `span`: its edits of Count, or the rest. */
void variant_apply_to_point(const struct node *span, const char *name, bool counts,
                            struct node *point, struct diagnostics *list);
