/* A target's Replay: where its trace may lie, and what the trace makes of the target. A profile may
 * come from anyone, so it can only name a trace within its own directory. Keeps no state. */
#pragma once
#include "profile/document.h"

enum { REPLAY_USUAL_REQUESTS = 64 }; /* the default of RequestCount */

/* Whether a field of a target is part of the pattern that a trace takes the place of. */
bool replay_overrides(enum field_id id);

/* Scans each trace of a flat document once. Every Replay gets its whole path, its facts, and the
 * attributes that make the trace a part of the profile's hash. */
bool replay_scan_traces(struct document *document, bool from_leader, struct diagnostics *list);

/* Fills in the rest of a target that has a Replay. */
void replay_read(const struct node *node, struct target_spec *target);
