#include "engine/live.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/region.h"

enum {
    TALLY_WORDS = sizeof(struct tally) / sizeof(uint64_t),
    /* Of the series. They are never widened, so a run that needs more has no series. */
    MOST_BUCKETS = 1 << 16,
};

union tally_words {
    struct tally tally;
    uint64_t words[TALLY_WORDS];
};

struct live_gauge {
    union tally_words own;    /* the worker's */
    _Atomic uint64_t version; /* odd while `words` change */
    _Atomic uint64_t words[TALLY_WORDS];
    _Atomic uint64_t bucket_count;
    _Atomic uint64_t bins[HISTOGRAM_BINS];
    struct {
        _Atomic uint64_t count, bytes;
    } buckets[MOST_BUCKETS];
};

struct live_meter {
    const struct workload *workload;
    uint64_t bucket_ns; /* 0: no series */
    bool histograms;
    struct region memory; /* of which only the pages in use take any */
    struct live_gauge *gauges;
};

struct live_meter *live_new(const struct meter_plan *plan, const struct workload *workload)
{
    struct live_meter live = { workload, plan->fine_width_ns, plan->histograms, .gauges = NULL };

    if (!region_map(&live.memory, workload->op_count * sizeof *live.gauges, MAP_NORESERVE))
        return NULL;
    madvise(live.memory.start, live.memory.bytes, MADV_NOHUGEPAGE);
    live.gauges = (struct live_gauge *)(void *)live.memory.start;
    return memory_copy(&live, 1, sizeof live);
}

void live_free(struct live_meter *live)
{
    if (live)
        region_unmap(&live->memory);
    free(live);
}

static uint64_t load(const _Atomic uint64_t *word)
{
    return atomic_load_explicit(word, memory_order_acquire);
}

static void store(_Atomic uint64_t *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

/* With one writer this needs no locked instruction. */
static void add(_Atomic uint64_t *word, uint64_t amount)
{
    store(word, atomic_load_explicit(word, memory_order_relaxed) + amount);
}

void live_add(struct live_meter *live, uint32_t op, uint64_t service_ns, uint64_t bytes,
              uint64_t elapsed_ns)
{
    struct live_gauge *gauge = &live->gauges[op];

    tally_add(&gauge->own.tally, service_ns, bytes);
    add(&gauge->version, 1);
    for (size_t i = 0; i < TALLY_WORDS; i++)
        store(&gauge->words[i], gauge->own.words[i]);
    add(&gauge->version, 1);
    add(&gauge->bins[histogram_bin(service_ns)], 1);
    if (live->bucket_ns == 0)
        return;

    uint64_t bucket = elapsed_ns / live->bucket_ns;

    if (bucket < MOST_BUCKETS) {
        add(&gauge->buckets[bucket].count, 1);
        add(&gauge->buckets[bucket].bytes, bytes);
    }
    store(&gauge->bucket_count, bucket + 1);
}

/* The worker makes no call into the kernel while the version is odd, so the wait is short. */
static struct tally read_tally(const struct live_gauge *gauge)
{
    for (union tally_words copy;; sched_yield()) {
        uint64_t version = load(&gauge->version);

        for (size_t i = 0; i < TALLY_WORDS; i++)
            copy.words[i] = load(&gauge->words[i]);
        if (version % 2 == 0 && load(&gauge->version) == version)
            return copy.tally;
    }
}

/* The bins are read first. What completes meanwhile is in the tally alone, which can raise a
 * percentile a little, and never lower it. Free the histogram. */
static struct latencies read_times(const struct live_gauge *gauge, bool with_histogram)
{
    struct histogram *histogram = with_histogram ? memory_zeroed(1, sizeof *histogram) : NULL;

    for (size_t i = 0; histogram && i < HISTOGRAM_BINS; i++)
        histogram->counts[i] = load(&gauge->bins[i]);
    return (struct latencies){ read_tally(gauge), histogram };
}

static struct series read_series(const struct live_gauge *gauge, uint64_t bucket_ns)
{
    uint64_t count = load(&gauge->bucket_count);
    struct series series = { 0 };

    if (count == 0 || count > MOST_BUCKETS)
        return series;
    series_init(&series, bucket_ns, count);
    for (size_t i = 0; i < count; i++)
        series_add(&series, i * bucket_ns,
                   &(struct tally){ .count = load(&gauge->buckets[i].count),
                                    .bytes = load(&gauge->buckets[i].bytes) });
    return series;
}

void live_read(const struct live_meter *live, struct io_stats *target, struct io_stats *row)
{
    for (uint32_t i = 0; i < live->workload->op_count; i++) {
        const struct workload_op *op = &live->workload->ops[i];
        const struct live_gauge *gauge = &live->gauges[op->is_alias ? op->alias_of : i];

        if (!op->desc.name)
            continue;

        struct op_stats stats = { .by[TIMING_SERVICE] = read_times(gauge, live->histograms) };

        op_stats_merge(io_stats_op(target, &op->desc), &stats);
        free(stats.by[TIMING_SERVICE].histogram);
        stats.by[TIMING_SERVICE].histogram = NULL;
        if (!(op->desc.traits & OPS_REQUEST))
            continue;
        stats.series = read_series(gauge, live->bucket_ns);
        op_stats_merge(io_stats_op(row, &op->desc), &stats);
        series_free(&stats.series);
    }
}
