/* Which CPU each thread is pinned to. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "host/topology.h"
#include "profile/profile.h"

/* Thread n goes to cpus[n % count]. A count of 0 pins nothing. */
struct placement {
    uint32_t *cpus; /* the caller frees it, also after a failure */
    size_t count;
};

bool placement_choose(struct placement *placement, const struct span_spec *span,
                      const struct topology *topology, struct error *err);
