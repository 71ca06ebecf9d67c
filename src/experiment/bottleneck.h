/* What kept a search on file scenarios from going higher: which limit, and whether the storage or
 * this machine was behind that. Pure. */
#pragma once
#include <stdbool.h>

#include "experiment/experiment.h"

struct bottleneck {
    char *text;      /* whole sentences, each after a space; or NULL. Free it. */
    bool is_clients; /* it may be this machine's, so the storage may bear more */
};

/* Has no text unless the time span has scenarios, and its search ended below a value that failed,
 * or on one. */
struct bottleneck bottleneck_find(const struct experiment *experiment);
