/* Whether a target's rate held through the window, and what it came to in the end. Pure. The check
 * `drift` and the metric `sustained` both come from here. */
#pragma once
#include <stdint.h>

#include "outcome/outcome.h"

enum drift_kind {
    DRIFT_UNKNOWN, /* too short a window, too few I/Os, or too few bursts */
    DRIFT_NONE,
    DRIFT_TREND,
    DRIFT_STEP,   /* `from`, `to` and `at_ns` describe the last, if there are several */
    DRIFT_FREEZE, /* nothing completed for `length_ns` from `at_ns`, though requests were out */
};

struct drift {
    enum drift_kind kind;
    double from, to;    /* requests a second */
    uint64_t at_ns;     /* from the start of the window */
    uint64_t length_ns; /* a freeze may outlast the window */
    double end_share;   /* the rate at the end over the mean rate; 1 if no change was found */
};

/* In those of the target's operations that the filter picks, taken together. */
struct drift drift_find(const struct outcome *outcome, const struct outcome_target *target,
                        struct op_filter filter);
