/* When a command line asks for a survey, and what its target leaves of that. Changes nothing on
 * the target. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "cli/command.h"

/* Makes a command line that has a directory and no workload into one for the shipped survey. */
bool survey_request_default(struct options *options, struct error *err);

/* The survey without the time spans that its target cannot take, and with a size for that target;
 * or NULL. Frees `asked`. */
struct profile *survey_request_fit(const struct options *options, struct profile *asked,
                                   struct error *err);
