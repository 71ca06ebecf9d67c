/* Takes workers that are ready through warm-up, measurement and cool-down. Private to run/. */
#pragma once
#include "host/event.h"
#include "run/watch.h"

/* Any may be NULL. */
struct phase_events {
    struct event *started;
    struct event *finished;
    struct event *wait_for;
};

/* Calls the barrier, if there is one. False if this host or another is not ready. */
bool phases_agree(const struct run_setting *setting, bool ready, uint64_t *sum);

/* Returns with the load stopped and the measurements collected into the outcome. False if requests
 * are still in flight. */
bool phases_run(struct watch *watch, const struct span_spec *span,
                const struct phase_events *events, struct monitor *monitor,
                struct outcome *outcome);
