/* Whether a run's figures mean what they seem to. Pure: reads the profile and the outcome of one
 * host, never the machine. docs/checks.md gives each check's evidence and threshold. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "analysis/finding.h"
#include "outcome/outcome.h"
#include "profile/profile.h"

struct check {
    char *id;
    enum check_status status;
    char *target; /* its name, or NULL for the whole run */
    char *text;   /* what was seen and, unless all is well, what to do */
};

/* Owns its memory; all zeros is the empty list. */
struct checks {
    struct check *items;
    size_t count;
};

/* Appends every check. The outcome is one host's, before any merge, since the evidence in it is.
 * `host_is_shared` says that other ranks of the same run load this host's devices too. */
void checks_run(const struct span_spec *span, const struct outcome *outcome, bool host_is_shared,
                struct checks *checks);

/* Appends a check made elsewhere, copying the strings. */
void checks_add(struct checks *checks, const char *id, enum check_status status, const char *target,
                const char *text);

/* The same for a finding, which it frees. One that does not apply adds nothing. */
void checks_add_finding(struct checks *checks, const char *id, const char *target,
                        struct finding finding);
void checks_free(struct checks *checks);

/* The worst status, where not-checked counts only for `cache`. */
enum check_status checks_trust(const struct checks *checks);

/* The first check of that id that is suspect or invalid, or NULL. */
const struct check *checks_raised(const struct checks *checks, const char *id);
