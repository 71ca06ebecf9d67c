#include "fit/concurrency.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "fit/family.h"

enum { MOST_DEPTH = 1024 };

/* The inverse of the chance that two operations are of one thread. A stray helper hardly counts. */
static double effective_threads(uint32_t *threads, size_t count)
{
    double squares = 0;

    qsort(threads, count, sizeof *threads, compare_u32);
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && threads[to] == threads[from])
            to++;
        squares += (double)(to - from) * (double)(to - from);
    }
    return count ? (double)count * (double)count / squares : 1;
}

struct concurrency concurrency_measure(const struct sample *sample, uint16_t group)
{
    struct concurrency found = { .usual_depth = 1, .highest_depth = 1 };
    uint32_t *threads = memory_zeroed(sample->count + 1, sizeof *threads);
    uint64_t ends_ns[MOST_DEPTH], covered_until_ns = 0;
    size_t by_depth[MOST_DEPTH + 1] = { 0 }, depth = 0, count = 0;
    double covered_ns = 0, busy_ns = 0;

    for (size_t i = 0; i < sample->count; i++) {
        const struct sample_event *event = &sample->events[i];
        uint64_t end_ns = add_capped(event->time_ns, event->duration_ns);
        size_t left = 0;

        if ((group != ANY_GROUP && event->group != group) || event->op == FIT_DURABLE)
            continue;
        /* Text traces round to microseconds, which must not make neighbours overlap. */
        for (size_t j = 0; j < depth && left < MOST_DEPTH - 1; j++)
            if (counter_change(event->time_ns, ends_ns[j]) > NS_PER_US)
                ends_ns[left++] = ends_ns[j];
        ends_ns[left] = end_ns;
        depth = left + 1;
        by_depth[depth]++;
        threads[count++] = event->thread;
        busy_ns += (double)event->duration_ns;
        covered_ns += (double)counter_change(max_u64(covered_until_ns, event->time_ns), end_ns);
        covered_until_ns = max_u64(covered_until_ns, end_ns);
    }
    for (size_t level = 1, below = 0; level <= MOST_DEPTH; below += by_depth[level++]) {
        if (by_depth[level] == 0)
            continue;
        found.highest_depth = (uint32_t)level;
        if ((double)below < 0.95 * (double)count)
            found.usual_depth = (uint32_t)level;
    }
    found.threads = effective_threads(threads, count);
    found.overlap_share = count ? (double)(count - by_depth[1]) / (double)count : 0;
    found.covered_share = busy_ns > 0 ? covered_ns / busy_ns : 0;
    free(threads);
    return found;
}
