/* What is true of a time span and of one of its targets, in the terms that the rules combine. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

enum fact {
    NO_FACT,
    TO_BE_RUN,

    HAS_CPU_LIST,
    HAS_CPU_POLICY,
    UNPINNED,
    POOL,
    POOL_REQUESTS,
    POOLED_QUEUE, /* both of the two above */
    POOL_THREAD_IDLE,
    ROUTINES,
    RING,
    RING_OVER_100_PERCENT,
    OTHER_BACKEND, /* stated, and not io_uring */
    SYNC_BACKEND,
    BATCH_STATED,
    BATCH_ABOVE_1,
    COMPLETION_DEPTH,
    SEPARATION_STATED,
    SEPARATED,
    SERIES_WITHOUT_INTERVAL,
    STEADY_STATE,
    ALL_MAPPED,
    TOO_MANY_THREADS,
    TOO_MANY_POOL_SLOTS,
    REQUESTS_VARIED,

    TEMPLATE,
    PADDED_PATH,
    UNWRITABLE_PATH,
    RANDOM,
    STRIDE_STATED,
    STRIDE_NOT_BLOCK,
    ALIGNMENT_LEFT_BEHIND,
    INTERLOCKED,
    PARALLEL,
    THREAD_STRIDE,
    MULTI_THREADED,
    SEVERAL_THREADS,
    NO_THREADS,
    ONE_REQUEST,
    NO_REQUESTS,
    SEVERAL_SLOTS,
    TOO_MANY_SLOTS,
    EMPTY_RANGE,
    SIZE_MIX,
    OFF_SECTOR,

    DISTRIBUTION,
    RANGE_BELOW_BLOCK,
    IO_OVER_100,
    SLICES_OVER_100,
    SLICES_END_EARLY,
    SLICES_UNDER_100,

    NO_WEIGHT,
    WEIGHTED,
    THREAD_LIST,
    THREAD_NOT_IN_POOL,

    THROTTLE,
    BURST,
    THINK,
    RATE,
    USERS,
    TOO_MANY_USERS,
    PASSES,

    WRITES,
    TRIMS,
    FLUSH_EVERY,
    VERIFY,
    SOURCE_BELOW_BLOCK,
    FIXED_DATA, /* zeros or a source buffer */
    UNIQUE_DATA,
    FRESH_DATA_ASKED,
    COMPRESS,
    DEDUPE,

    MAPPED,
    MAPPED_FLUSH,
    UNCACHED,
    BYPASS,
    LARGE_PAGES,
    HINT_RANDOM,
    HINT_TEMPORARY,
    FACT_COUNT
};

void facts_of_span(bool is[FACT_COUNT], const struct span_spec *span, const struct node *node);

/* After facts_of_span, whose facts it reads and keeps. */
void facts_of_target(bool is[FACT_COUNT], const struct span_spec *span,
                     const struct target_spec *target, const struct node *node);
