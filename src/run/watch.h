/* The main thread's care of a running engine: it passes on requests to stop, reports progress and
 * notices requests that hang. Private to run/. */
#pragma once
#include "engine/engine.h"
#include "host/monitor.h"
#include "run/setting.h"
#include "run/snapshots.h"

struct watch {
    const struct run_setting *setting;
    const struct engine_plan *plan;
    uint64_t io_timeout_ns;
    struct engine *engine;
    struct engine_state state;

    /* Set by the phases. */
    enum run_phase phase;
    struct monitor *monitor;     /* ticked while it is not NULL */
    struct snapshots *snapshots; /* and served */

    bool interrupted; /* before the window had closed */
    bool hung;
    struct error hang;

    uint64_t give_up_ns; /* on requests that are still in flight after an early stop */
    uint64_t overdue_ns; /* the submission time of a request found too old at the last look */
    uint64_t ticked_ns;
    struct engine_counts counts; /* at that time */
    uint64_t dots;

    /* Times at which this process was kept from running. */
    uint64_t awake_ns;                        /* when it last was not */
    uint64_t cpu_wait_ns;                     /* the thread's total wait for a CPU, as last read */
    uint64_t paused_ns;                       /* in all, within the window */
    uint64_t paused_later_ns, later_pause_ns; /* the start and length of the first pause after it */
};

/* Starts the workers, in PHASE_WAIT or PHASE_VERIFY. */
void watch_start(struct watch *watch, const struct run_setting *setting, enum run_phase phase,
                 const struct engine_plan *plan, uint64_t io_timeout_ns);

/* Waits until `until_ns` at most, and refreshes watch->state. */
void watch_step(struct watch *watch, uint64_t until_ns);

/* Whether the run is being ended before its time. */
bool watch_cut_short(const struct watch *watch);

/* False if the run was cut short, or its window closed, before that time. */
bool watch_until(struct watch *watch, uint64_t until_ns);

/* Stops the load now, as an interruption. */
void watch_interrupt(struct watch *watch);

/* Waits for the requests in flight. False if some never came back. */
bool watch_drain(struct watch *watch);

/* For how long this process was kept from running while it was timing requests: in the window, or
 * after it while the slowest of those that it cut off was still out. */
uint64_t watch_paused_ns(const struct watch *watch, uint64_t longest_late_ns);

/* Over all workers. */
struct engine_counts watch_counts(const struct watch *watch);
