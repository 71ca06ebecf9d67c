#include "analysis/check_straggler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "analysis/scenarios.h"
#include "base/clock.h"
#include "base/memory.h"

#define SLOW_RATE_SHARE 0.75
#define SLOW_LATENCY_FACTOR 2.0
/* How many times slower than another a busy thread can be for sharing its core, or its very CPU. */
#define SHARED_CORE_FACTOR 2.0
#define SHARED_CPU_FACTOR 4.0
#define IDLE_CPUS                                                                                  \
    0.5 /* threads that together use less get their turn at once, whatever else runs */
#define STANDARD_ERRORS 4.5
/* Waking an idle CPU can take this much longer for one thread than for another. */
#define LEAST_LATENCY_GAP_NS (100.0 * (double)NS_PER_US)
enum { FEWEST_TARGETS = 3, FEWEST_IOS = 20 };

struct peer {
    size_t index;
    uint64_t settings; /* a hash */
    double seconds;
    double count, rate; /* of its primary work */
    struct tally timed; /* its requests or scenarios, with those that the window cut off */
    double mean_ns;
};

/* Of all but the name, the path, its threads and CPUs, and how it is reported. It goes over the
 * bytes, so that a new setting counts without being listed here. Specifications are allocated
 * zeroed, so their padding is equal. */
static uint64_t hash_settings(const struct target_spec *spec)
{
    const char *source = spec->data.source_path ? spec->data.source_path : "";
    const char *hex = spec->data.repeated_hex ? spec->data.repeated_hex : "";
    struct target_spec flat;

    memcpy(&flat, spec, sizeof flat);
    flat.name = flat.place.path = flat.data.source_path = flat.data.repeated_hex = NULL;
    flat.replay.path = NULL;
    flat.threads.chosen = NULL;
    flat.threads.cpus = flat.threads.shared_queue = NULL;
    flat.threads.is_guest = target_shares_queue(spec);
    flat.threads.first_sharer = flat.threads.next_sharer = 0;
    flat.block.seed = 0;
    flat.block.sizes = NULL;
    flat.block.ranges = NULL;
    memset(&flat.files, 0, sizeof flat.files);
    memset(&flat.log, 0, sizeof flat.log);
    memset(&flat.reporting, 0, sizeof flat.reporting);

    const struct {
        const void *start;
        size_t bytes;
    } parts[] = {
        { &flat, sizeof flat },
        { source, strlen(source) },
        { hex, strlen(hex) },
        { spec->threads.chosen, spec->threads.chosen_count * sizeof *spec->threads.chosen },
        { spec->block.sizes, spec->block.size_count * sizeof *spec->block.sizes },
        { spec->block.ranges, spec->block.range_count * sizeof *spec->block.ranges },
    };
    uint64_t hash = scenarios_hash(&spec->files);

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = XXH3_64bits_withSeed(parts[i].start, parts[i].bytes, hash);
    return hash;
}

static struct peer peer_of(const struct checked_run *run, size_t index)
{
    const struct outcome_target *seen = &run->outcome->targets[index];
    unsigned timed = outcome_has_scenarios(seen) ? OPS_SCENARIO : OPS_REQUEST;
    struct tally outstanding = io_stats_tally(&seen->stats, timed, TIMING_LATE_SERVICE);
    struct peer peer = {
        .index = index,
        .settings = hash_settings(&run->span->targets[index]),
        .seconds = (double)outcome_window_ns(run->outcome, seen) / (double)NS_PER_S,
        .count = (double)outcome_requests(seen),
        .timed = outcome_completed(seen, timed),
    };

    tally_merge(&peer.timed, &outstanding);
    peer.rate = peer.count / peer.seconds;
    peer.mean_ns = tally_mean_ns(&peer.timed);
    return peer;
}

static int by_settings(const void *left, const void *right)
{
    const struct peer *a = left, *b = right;

    return (a->settings > b->settings) - (a->settings < b->settings);
}

/* The medians of a group. Of two middle values the better, so that a slow half stands out. */
struct norm {
    size_t targets;
    double count, rate, mean_ns;
};

static double median_of(double *values, size_t count, bool higher_is_better)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(count - !higher_is_better) / 2];
}

static struct norm norm_of(const struct peer *peers, size_t count)
{
    double *counts = memory_zeroed(3 * count, sizeof *counts);
    double *rates = counts + count, *means = rates + count;

    for (size_t i = 0; i < count; i++) {
        counts[i] = peers[i].count;
        rates[i] = peers[i].rate;
        means[i] = peers[i].timed.count ? peers[i].mean_ns : INFINITY;
    }

    struct norm norm = { count, median_of(counts, count, true), median_of(rates, count, true),
                         median_of(means, count, false) };

    free(counts);
    return norm;
}

/* Counts differ by chance under random arrivals, and by a queue or a burst at the window's edges.
 */
static bool did_too_few(const struct checked_run *run, const struct peer *peer,
                        const struct norm *norm, double share)
{
    const struct outcome_target *seen = &run->outcome->targets[peer->index];
    double expected = norm->rate * peer->seconds;
    double at_edges = seen->depth + norm->rate * (double)seen->burst_period_ns / (double)NS_PER_S;

    /* In a shared queue it is the turns that set a target's count. */
    return !target_shares_queue(&run->span->targets[peer->index]) &&
           peer->count < share * expected &&
           expected - peer->count > fmax(at_edges, STANDARD_ERRORS * sqrt(expected));
}

/* One slow request raises the mean no more than its standard error, and so raises no alarm. */
static bool took_too_long(const struct peer *peer, const struct norm *norm, double factor)
{
    if (peer->timed.count < FEWEST_IOS)
        return false;

    double error_ns = tally_deviation_ns(&peer->timed) / sqrt((double)peer->timed.count);

    return peer->mean_ns > factor * norm->mean_ns &&
           peer->mean_ns - norm->mean_ns > fmax(LEAST_LATENCY_GAP_NS, STANDARD_ERRORS * error_ns);
}

/* How many times slower a target could be merely for its share of the CPUs. */
static double cpu_factor(const struct outcome *outcome, bool core_bound)
{
    double used_cpus = 0;

    for (size_t i = 0; i < outcome->thread_count; i++)
        used_cpus += outcome->threads[i].busy_share;
    if (!core_bound || used_cpus < IDLE_CPUS)
        return 1;
    /* Threads that are not pinned have the same number, and may meet too. */
    for (size_t i = 0; i < outcome->thread_count; i++)
        for (size_t k = 0; k < i; k++)
            if (outcome->threads[i].cpu == outcome->threads[k].cpu)
                return SHARED_CPU_FACTOR;
    return SHARED_CORE_FACTOR;
}

static struct finding check_peer(const struct checked_run *run, const struct peer *peer,
                                 const struct norm *norm, double excused)
{
    static const char remedy[] = "Check its drive and the path to it, and what else runs there.";
    const struct target_spec *spec = &run->span->targets[peer->index];
    const char *path = run->outcome->targets[peer->index].path;

    if (norm->count < FEWEST_IOS)
        return finding_of(CHECK_NOT_CHECKED,
                          "The targets did too few %s to be compared. Measure for longer.",
                          work_noun(spec));
    if (did_too_few(run, peer, norm, fmin(1 / excused, SLOW_RATE_SHARE)))
        return finding_of(CHECK_SUSPECT,
                          "%s did %s %s, %s of the median of the %zu targets with its settings "
                          "(%s). %s",
                          path, rate_text(peer->rate).text,
                          spec->block.trim_percent ? "ops/s" : work_rate_noun(spec),
                          share_text(peer->rate / norm->rate).text, norm->targets,
                          rate_text(norm->rate).text, remedy);
    if (took_too_long(peer, norm, fmax(excused, SLOW_LATENCY_FACTOR)))
        return finding_of(CHECK_SUSPECT,
                          "%s had a mean latency of %s, against a median of %s among the %zu "
                          "targets with its settings. %s",
                          path, units_time(peer->mean_ns).text, units_time(norm->mean_ns).text,
                          norm->targets, remedy);
    if (did_too_few(run, peer, norm, SLOW_RATE_SHARE) ||
        took_too_long(peer, norm, SLOW_LATENCY_FACTOR))
        return finding_of(CHECK_NOT_CHECKED, "It was slower than the targets with its settings, "
                                             "but its share of the CPUs may be the cause.");
    return finding_of(CHECK_OK, "It was not far slower than the targets with its settings.");
}

struct finding *check_stragglers_among_targets(const struct checked_run *run, bool core_bound)
{
    size_t count = run->outcome->target_count;
    struct finding *findings = memory_zeroed(count, sizeof *findings);
    struct peer *peers = memory_zeroed(count, sizeof *peers);
    double excused = cpu_factor(run->outcome, core_bound);

    for (size_t i = 0; i < count; i++)
        peers[i] = peer_of(run, i);
    qsort(peers, count, sizeof *peers, by_settings);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && peers[end].settings == peers[first].settings)
            end++;
        if (end - first < FEWEST_TARGETS)
            continue;

        struct norm norm = norm_of(&peers[first], end - first);

        for (size_t i = first; i < end; i++)
            findings[peers[i].index] = check_peer(run, &peers[i], &norm, excused);
    }
    free(peers);
    return findings;
}
