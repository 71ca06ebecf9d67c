/* Takes workers that are ready through warm-up, measurement and cool-down. Private to run/. */
#pragma once
#include "host/power.h"
#include "profile/times.h"
#include "run/watch.h"

/* Creates the events that the phases set and wait for, unless an earlier run has. */
bool phases_hold_events(const struct run_events *names, struct error *err);

/* Calls the barrier, if there is one. False if this host or another is not ready. */
bool phases_agree(const struct run_setting *setting, bool ready, uint64_t *sum);

/* Returns with the load stopped and the measurements collected into the outcome. False if requests
 * are still in flight. */
bool phases_run(struct watch *watch, const struct span_spec *span, const struct run_times *times,
                struct monitor *monitor, struct power_sampler *power, struct outcome *outcome);
