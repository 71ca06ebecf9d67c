/* Finds, before the first run, each Require that its time span could never meet. */
#pragma once
#include "profile/diagnostics.h"
#include "profile/profile.h"

/* For a time span whose points are valid. With `only_warn` it cannot fail. */
bool requirements_check(const struct profile *profile, size_t span, bool only_warn,
                        struct diagnostics *list);

/* Whether a metric's name, after any target and operation, is `base`. */
bool metric_has_base(const char *metric, const char *base);
