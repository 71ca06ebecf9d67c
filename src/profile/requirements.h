/* Finds, before the first run, each Require that its time span could never meet. */
#pragma once
#include "base/operation.h"
#include "profile/diagnostics.h"
#include "profile/profile.h"

/* For a time span whose points are valid. With `only_warn` it cannot fail. */
bool requirements_check(const struct profile *profile, size_t span, bool only_warn,
                        struct diagnostics *list);

/* NULL if the target issues the operation; else why it does not, as a clause. */
const char *target_lacks(const struct target_spec *target, enum operation op);
