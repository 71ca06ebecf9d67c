/* One run, from set-up to outcome: phases, events, progress and the watchdog. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "outcome/outcome.h"
#include "run/setting.h"

/* The callback of a struct prepare_progress, with a struct run_hooks as its context. False once a
 * stop has been requested. */
bool run_report_preparation(void *context, const struct work_progress *work);

/* Always fills the outcome, which says how the run ended. `round` selects the random numbers.
 * After END_HUNG threads may be stuck in the kernel: write the results, then call _exit. */
void run_span(const struct run_setting *setting, const struct span_spec *span, uint32_t round,
              struct outcome *outcome);
