/* The mean power over one measuring window. A thread of its own takes the readings, so a meter that
 * is slow or hangs holds nothing up. Main thread only. Every function accepts a NULL sampler. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "host/power_command.h"

struct power_request {
    const char *root;     /* holds sys/: "" for this machine */
    const char *command;  /* or NULL for the machine's own sensors */
    uint64_t duration_ns; /* of the window; TIME_NEVER if that is not known */
    bool wanted;          /* else nothing warns of a figure that is missing */
};

struct power_sampler;

/* Before the workers start. NULL if there is no source. */
struct power_sampler *power_start(const struct power_request *request);

/* On the monotonic clock. Either may lie ahead, and the end may be TIME_NEVER. */
void power_set_window(struct power_sampler *sampler, uint64_t start_ns, uint64_t end_ns);

/* The window has ended, if it had not yet. Does not wait. */
void power_end_window(struct power_sampler *sampler, uint64_t now_ns);

struct power_figure {
    double watts;    /* 0: there is no figure */
    uint32_t source; /* an enum power_source */
};

/* Frees the sampler. It warns if there was a window, and the source gave no figure for it. */
struct power_figure power_finish(struct power_sampler *sampler);

/* The arithmetic, which reads no clock. Set the window, and leave the rest as zeros. */
struct power_tally {
    uint64_t start_ns, end_ns;
    uint64_t last_ns, longest_gap_ns; /* of all readings that came in the window */
    uint64_t covered_ns;              /* by those that reach back no further than its start */
    double watt_ns;
};

void power_tally_add(struct power_tally *tally, const struct power_reading *reading);

/* False unless the readings cover the window; the error then completes "the power meter ...". */
bool power_tally_mean(const struct power_tally *tally, double *watts, struct error *err);
