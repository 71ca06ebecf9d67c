/* What --dry-run says would happen to a target, as it follows the path and a colon. Decides
 * nothing, and keeps no state. */
#pragma once
#include <stdio.h>

#include "guard/request.h"
#include "target/identity.h"

void dry_run_describe_missing(const struct guard_request *request, FILE *out);

/* A file is reworked if its gaps will be filled or it will be rebuilt. A target is free if it holds
 * no data but diskspd's. */
void dry_run_describe_present(const struct guard_request *request, const struct identity *identity,
                              bool is_reworked, bool is_free, FILE *out);
