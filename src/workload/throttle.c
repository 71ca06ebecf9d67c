#include "workload/throttle.h"

#include "base/arith.h"
#include "base/clock.h"

static uint64_t earliest_ns(const struct throttle *throttle)
{
    uint64_t due_ns = TIME_NEVER;

    for (unsigned op = 0; op < BLOCK_OP_COUNT; op++)
        if (throttle->ops >> op & 1)
            due_ns = min_u64(due_ns, throttle->op_due_ns[op]);
    return due_ns;
}

void throttle_start(struct throttle *throttle, const struct throttle_spec *spec, unsigned ops,
                    uint64_t seed, uint64_t origin_ns)
{
    *throttle =
        (struct throttle){ .spec = spec, .ops = ops, .due_ns = origin_ns, .rng = rng_seeded(seed) };
    for (unsigned op = 0; op < BLOCK_OP_COUNT; op++)
        throttle->op_due_ns[op] = origin_ns;
}

unsigned throttle_due_ops(const struct throttle *throttle, uint64_t now_ns)
{
    unsigned ops = 0;

    for (unsigned op = 0; op < BLOCK_OP_COUNT; op++)
        ops |= (unsigned)(throttle->op_due_ns[op] <= now_ns) << op;
    return ops & throttle->ops;
}

void throttle_take(struct throttle *throttle, enum operation op, uint64_t bytes, uint64_t fresh_ns)
{
    const struct throttle_spec *spec = throttle->spec;
    struct rate_cap cap = spec->caps[op];

    if (rate_cap_is_set(cap)) {
        double gap_ns = cap.ios ? 1e9 / (double)cap.ios : 1e9 * (double)bytes / (double)cap.bytes;

        if (spec->poisson)
            gap_ns = rng_exponential(&throttle->rng, gap_ns);
        gap_ns += throttle->fraction_ns[op];

        uint64_t whole_ns = gap_ns < 0x1p63 ? (uint64_t)gap_ns : TIME_NEVER;
        throttle->fraction_ns[op] = gap_ns - (double)whole_ns;
        throttle->op_due_ns[op] = add_capped(max_u64(throttle->op_due_ns[op], fresh_ns), whole_ns);
    }
    throttle->unfinished++;
    throttle->due_ns = spec->pause_ns > 0 && ++throttle->issued == spec->pause_every
                           ? TIME_NEVER
                           : earliest_ns(throttle);
}

bool throttle_done(struct throttle *throttle, uint64_t now_ns)
{
    const struct throttle_spec *spec = throttle->spec;

    if (--throttle->unfinished > 0 || spec->pause_ns == 0 || throttle->issued < spec->pause_every)
        return false;
    throttle->issued = 0;
    throttle->due_ns = max_u64(earliest_ns(throttle), add_capped(now_ns, spec->pause_ns));
    return true;
}
