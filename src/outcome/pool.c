#include "outcome/pool.h"

#include "base/arith.h"
#include "base/memory.h"

const enum operation pool_operations[] = {
    OP_TOTAL, OP_READ, OP_WRITE, OP_FLUSH, OP_TRIM, OP_COMMIT
};

static bool covers(enum operation asked, size_t op)
{
    return asked == OP_TOTAL ? op < DIRECTION_COUNT : op == asked;
}

const char *pool_operation_name(enum operation op)
{
    return op == OP_TOTAL ? "total" : operation_name(op);
}

void pool_add(struct latencies *into, const struct latencies *from)
{
    tally_merge(&into->tally, &from->tally);
    if (!from->histogram || from->tally.count == 0)
        return;
    if (!into->histogram)
        into->histogram = memory_zeroed(1, sizeof *into->histogram);
    histogram_merge(into->histogram, from->histogram, &from->tally);
}

void pool_add_samples(struct latencies *into, uint64_t latency_ns, uint64_t count)
{
    double sum_ns = (double)latency_ns * (double)count;

    tally_merge(&into->tally, &(struct tally){ .count = count,
                                               .min_ns = latency_ns,
                                               .max_ns = latency_ns,
                                               .sum_ns = sum_ns,
                                               .sum_squares = sum_ns * (double)latency_ns });
    if (into->histogram)
        into->histogram->counts[histogram_bin(latency_ns)] += count;
}

static void add_covered(struct latencies *into, const struct latencies *by_operation,
                        enum operation op)
{
    for (size_t each = 0; each < OP_COUNT; each++)
        if (covers(op, each))
            pool_add(into, &by_operation[each]);
}

void pool_add_targets(struct latencies *into, const struct outcome_target *targets, size_t count,
                      enum operation op, enum latency_basis basis)
{
    for (size_t i = 0; i < count; i++) {
        bool from_due = basis == BASIS_SEEN && targets[i].open_loop;

        for (size_t each = 0; each < OP_COUNT; each++) {
            /* A flush follows its writes; it has no due time of its own. */
            bool has_due = from_due && targets[i].response[each].tally.count > 0;

            if (covers(op, each))
                pool_add(into, has_due ? &targets[i].response[each] : &targets[i].service[each]);
        }
    }
}

void pool_add_late(struct latencies *into, const struct outcome_target *targets, size_t count,
                   enum operation op, enum latency_basis basis)
{
    for (const struct outcome_target *target = targets; target < targets + count; target++)
        add_covered(into,
                    basis == BASIS_SEEN && target->open_loop ? target->late_response
                                                             : target->late_service,
                    op);
}

struct tally pool_tally(const struct tally *by_operation, enum operation op)
{
    struct tally sum = { 0 };

    for (size_t each = 0; each < OP_COUNT; each++)
        if (covers(op, each))
            tally_merge(&sum, &by_operation[each]);
    return sum;
}

void pool_add_series(struct series *into, const struct series *by_operation, enum operation op)
{
    for (size_t each = 0; each < DIRECTION_COUNT; each++)
        if (covers(op, each))
            series_merge(into, &by_operation[each]);
}

uint64_t pool_percentile_ns(const struct latencies *pool, uint64_t parts)
{
    return pool->histogram ? histogram_percentile_ns(pool->histogram, &pool->tally, parts) : 0;
}

bool pool_has_percentile(const struct latencies *pool, uint64_t parts)
{
    return multiply_capped(pool->tally.count, PERCENTILE_WHOLE - parts) >= PERCENTILE_WHOLE;
}
