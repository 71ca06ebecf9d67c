/* The settings that exclude or need each other, the limits, and the settings that do nothing; the
 * manual lists them by id. What needs the machine or the target is the plan's to check. All state
 * is in the caller's checker. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* One for each profile. Start it as { .list = list, .to_be_run = ... }. */
struct rule_checker {
    struct diagnostics *list;
    bool to_be_run;
    bool foresees_run;               /* also refuse what is otherwise left for the run to refuse */
    const struct names *given_roots; /* where a From may lead besides its target; NULL: anywhere */
    bool block_varied;
    bool requests_varied;    /* the time span's experiment varies a target's RequestCount */
    const char *point;       /* the settings of the point being checked, for messages; or NULL */
    bool noted[FIELD_COUNT]; /* what has been said to have no effect */
};

bool rules_check_profile(struct rule_checker *checker, const struct node *root);
bool rules_check_span(struct rule_checker *checker, const struct span_spec *span,
                      const struct node *node);

/* As in DiskSpd, a time span without an Experiment draws its random offsets from RandSeed and the
 * numbers of the thread and the target alone, so it may repeat those of an earlier one. Warns,
 * once, if any does. For a profile whose time spans are filled in. */
void rules_check_seeds(const struct profile *profile, struct diagnostics *list);
