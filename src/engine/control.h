/* What the main thread and the workers share: a few points in time, which targets have
 * finished, and the first failure. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Something for threads to sleep on: a futex. Read it, look at whatever it announces, then sleep
 * with what was read, so that a wake-up in between is not lost. */
struct wakeup {
    _Atomic uint32_t count;
};

static inline uint32_t wakeup_read(struct wakeup *wakeup)
{
    return atomic_load(&wakeup->count);
}

void wakeup_all(struct wakeup *wakeup);

/* Also returns when a signal handler has run. */
void wakeup_sleep_until(struct wakeup *wakeup, uint32_t seen, uint64_t when_ns);

struct outage_watch;
struct shared_pacer;

/* What the threads of one target share. All but the last two are for a target that ends by itself.
 */
struct target_progress {
    _Alignas(64) _Atomic uint64_t open_work;
    _Atomic bool finished;
    bool has_joined;              /* its file_writers, whose lock guards this */
    _Atomic uint64_t finished_ns; /* just after its last completion; 0 until then */
    struct shared_pacer *pacer;   /* or NULL */
    struct outage_watch *outages;
};

struct control {
    /* All are TIME_NEVER at first. Load runs from the origin to the stop, and is measured from the
     * start to the end. */
    _Atomic uint64_t origin_ns;
    _Atomic uint64_t start_ns;
    _Atomic uint64_t end_ns;
    _Atomic uint64_t stop_ns;
    _Atomic bool abandon;   /* cancel what is in flight at the stop */
    _Atomic bool dismissed; /* the workers may release what they hold, and end */
    _Atomic uint64_t cooldown_ns;

    struct target_progress *targets;
    _Atomic size_t unfinished_targets;
    _Atomic size_t ready_workers; /* set up, or failed to */
    _Atomic size_t drained_workers;
    size_t worker_count;

    _Atomic bool failure_claimed;
    _Atomic bool failed;  /* `error` may be read */
    bool backend_refused; /* the failure was in opening a back end */
    struct error error;

    struct wakeup workers_wakeup;
    struct wakeup main_wakeup;
};

/* Both times can only move earlier. */
void control_shorten(struct control *control, uint64_t end_ns, uint64_t stop_ns);

/* Ends the run at once. Only the first error is kept. */
void control_fail(struct control *control, const struct error *error, bool backend_refused,
                  uint64_t now_ns);

/* Counts a worker in, and tells the main thread when it is the last. */
void control_arrive(struct control *control, _Atomic size_t *workers);
