/* When a run loads and measures, given the times that its targets have of their own. `batch_ns` is
 * how long the batch has been under way. */
#pragma once
#include <stdint.h>

#include "profile/profile.h"

struct run_times {
    uint64_t idle_ns;     /* until the first target's load begins */
    uint64_t lead_ns;     /* from then until the first target's window opens, besides Warmup */
    uint64_t least_ns;    /* of the window, however soon the Passes are finished */
    uint64_t duration_ns; /* of the window at most; TIME_NEVER if only Passes end it */
};

struct run_times times_of_run(const struct span_spec *span, uint64_t batch_ns);

/* What is left of the target's StartDelay. */
uint64_t times_delay_ns(const struct target_spec *target, uint64_t batch_ns);
