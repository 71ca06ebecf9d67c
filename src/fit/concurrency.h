/* How much of the sample goes on at once. */
#pragma once
#include "fit/sample.h"

#define ANY_GROUP UINT16_MAX

struct concurrency {
    double threads;       /* the number of equally busy ones that it comes to */
    double overlap_share; /* of the operations, those that began while another was under way */
    uint32_t usual_depth; /* 95 in 100 found at most this many under way, themselves included */
    uint32_t highest_depth;
    double covered_share; /* the time that any was under way, over the sum of their durations */
};

struct concurrency concurrency_measure(const struct sample *sample, uint16_t group);
