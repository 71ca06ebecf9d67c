/* Figures over several targets, threads or operations. They pool the samples and never average
 * averages. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "outcome/outcome.h"

/* Stands for reads and writes together where an operation is asked for. */
#define OP_TOTAL OP_COUNT

/* The order of reports. The first CLASS_COUNT are total, read and write. */
enum { CLASS_COUNT = 3 };
extern const enum operation pool_operations[OP_COUNT + 1];

enum latency_basis {
    BASIS_SERVICE, /* from submission */
    BASIS_SEEN,    /* from the due time where a target has one */
};

/* As operation_name, and "total". */
const char *pool_operation_name(enum operation op);

/* `into` gets a histogram once one is added to it; the caller frees that. */
void pool_add(struct latencies *into, const struct latencies *from);
void pool_add_targets(struct latencies *into, const struct outcome_target *targets, size_t count,
                      enum operation op, enum latency_basis basis);

/* The same for the requests that the window's end cut off. */
void pool_add_late(struct latencies *into, const struct outcome_target *targets, size_t count,
                   enum operation op, enum latency_basis basis);

/* Adds `count` equal latencies. Allocates nothing: without a histogram only the tally changes. */
void pool_add_samples(struct latencies *into, uint64_t latency_ns, uint64_t count);

/* `by_operation` is indexed by operation. */
struct tally pool_tally(const struct tally *by_operation, enum operation op);
void pool_add_series(struct series *into, const struct series *by_operation, enum operation op);

/* 0 without a histogram. `parts` are of PERCENTILE_WHOLE. */
uint64_t pool_percentile_ns(const struct latencies *pool, uint64_t parts);

/* Whether there are the 1 / (1 - q) samples that set a percentile apart from the maximum. */
bool pool_has_percentile(const struct latencies *pool, uint64_t parts);
