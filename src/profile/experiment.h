/* Reads the Experiment of a time span into an experiment_spec. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* Fills in the keys of an empty vary_spec. Call vary_free either way. */
bool vary_read_keys(struct vary_spec *vary, const char *keys, const struct node *scope,
                    struct origin origin, struct diagnostics *list);
void vary_bind(struct vary_spec *vary, const struct node *scope); /* see key_bind */
bool vary_fits(const struct vary_spec *vary, struct node *span);

/* For one that fits nothing below `scope`: as key_blame_items, for any of its keys. */
bool vary_blame_file_targets(const struct vary_spec *vary, struct node *scope, struct origin origin,
                             struct diagnostics *list);
void vary_free(struct vary_spec *vary);

/* Gives each varied element that is absent and has no default its first value, so that a time span
 * need not state what its points will. Faults are left for experiment_read to report. Warns of
 * an edit that a Vary of the file overrides. */
void experiment_seed(struct document *document, struct node *span, struct diagnostics *list);

/* NULL if the time span has no Experiment. Respells the values of each Vary as they are printed. */
struct experiment_spec *experiment_read(struct document *document, struct node *span,
                                        struct diagnostics *list);

void experiment_free(struct experiment_spec *experiment);
