#include "metric/metric.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/name.h"
#include "base/units.h"

/* Reports show three digits. Turning MiB/s into a smaller unit needs a fourth. */
const struct quantity_def quantities[] = {
    [QUANTITY_COUNT] = { 0, 0, "0, 500 or 20k" },
    [QUANTITY_BYTES] = { 0, 0, "4096 or 10G" },
    [QUANTITY_IOPS] = { 2, 3, "5000 or 50k" },
    [QUANTITY_MIBPS] = { 3, 4, "500 (MiB/s), 500MB/s or 2GiB/s" },
    [QUANTITY_MILLISECONDS] = { 6, 0, "500us, 2ms or 1s" },
    [QUANTITY_DEPTH] = { 3, 0, "7.5" },
    [QUANTITY_PERCENT] = { 2, 0, "5%" },
    [QUANTITY_MICROSECONDS] = { 3, 0, "4us" },
    [QUANTITY_SECONDS] = { 6, 0, "90, 90s or 500ms" },
    [QUANTITY_WATTS] = { 2, 4, "250, 250W or 1.2kW" },
    [QUANTITY_JOULES] = { 2, 4, "9000, 9000J or 9kJ" },
    [QUANTITY_PER_JOULE] = { 2, 4, "500 or 2k" },
};

/* Defines a metric's function as an expression in `sums` and `def`. */
#define FORMULA(function, expression)                                                              \
    static double function(const struct metric_sums *sums, const struct metric_def *def)           \
    {                                                                                              \
        (void)def;                                                                                 \
        return (double)(expression);                                                               \
    }

FORMULA(count, sums->completed.count)
FORMULA(bytes, sums->completed.bytes)
FORMULA(rate, (double)sums->completed.count / sums->seconds)
FORMULA(mibps, (double)sums->completed.bytes / (double)MIB / sums->seconds)
FORMULA(end_rate, sums->end_rate)
FORMULA(errors, sums->errors)
FORMULA(depth, sums->depth)
FORMULA(backlog, sums->backlog)
FORMULA(shortfall, sums->shortfall)
FORMULA(outstanding, sums->outstanding)
FORMULA(most_ops, sums->most_per_second)
FORMULA(seconds, sums->passes_ns / (double)NS_PER_S)
FORMULA(outage, sums->outage_ns / (double)NS_PER_MS)
FORMULA(cpu, sums->cpu_percent)
FORMULA(cpu_per_io, sums->process_cpu_ns / (double)NS_PER_US / (double)sums->completed.count)
FORMULA(watts, sums->watts)
FORMULA(joules, (sums->watts * sums->seconds))
FORMULA(ops_per_joule, sums->shares_watts ? NAN : rate(sums, def) / sums->watts)

/* Some of the requests that the window cut off have only a least latency. So in all that follows,
 * they may raise a figure but never lower it. */

static double to_ms(uint64_t time_ns)
{
    return (double)time_ns / (double)NS_PER_MS;
}

FORMULA(least, to_ms(max_u64(sums->in_window->tally.min_ns, sums->with_cut_off->tally.min_ns)))
FORMULA(most, to_ms(sums->with_cut_off->tally.max_ns))

/* Every window cuts off a few ordinary requests. The mean then stays that of DiskSpd's tables. */
static double mean(const struct metric_sums *sums, const struct metric_def *def)
{
    double in_window_ns = tally_mean_ns(&sums->in_window->tally);
    double of_all_ns = tally_mean_ns(&sums->with_cut_off->tally);

    (void)def;
    return (of_all_ns > 1.01 * in_window_ns ? of_all_ns : in_window_ns) / (double)NS_PER_MS;
}

static double percentile(const struct metric_sums *sums, const struct metric_def *def)
{
    if (!latencies_have_percentile(sums->with_cut_off, def->percentile))
        return NAN;
    return to_ms(max_u64(latencies_percentile_ns(sums->in_window, def->percentile),
                         latencies_percentile_ns(sums->with_cut_off, def->percentile)));
}

#define AMOUNT(text, unit, operations, function, more_traits)                                      \
    (text), (unit), SCOPE_OPERATION, (operations), (function),                                     \
        .traits = METRIC_HIGHER_IS_BETTER | (more_traits)
#define LATENCY(text, function, more_traits)                                                       \
    (text), QUANTITY_MILLISECONDS, SCOPE_OPERATION, OPS_TRANSFER, (function),                      \
        .traits = METRIC_LATENCY | (more_traits)

/* docs/method.md lists these too, and a test compares the two. */
const struct metric_def metric_defs[] = {
    { AMOUNT("ios", QUANTITY_COUNT, OPS_TRANSFER, count, METRIC_OF_IOS) },
    { AMOUNT("bytes", QUANTITY_BYTES, OPS_TRANSFER, bytes, METRIC_OF_BYTES) },
    { AMOUNT("iops", QUANTITY_IOPS, OPS_TRANSFER, rate, METRIC_OF_IOS), .at_end = "sustained",
      .noun = "IOPS" },
    { AMOUNT("mibps", QUANTITY_MIBPS, OPS_TRANSFER, mibps, METRIC_OF_BYTES), .at_end = "sustained",
      .noun = "MiB/s" },
    { AMOUNT("sustained", QUANTITY_IOPS, OPS_TRANSFER, end_rate, METRIC_OF_IOS),
      .merge = MERGE_LOSSES, .basis = "iops" },
    { AMOUNT("count", QUANTITY_COUNT, OPS_PRIMARY, count, 0), .formerly = "ios" },
    { AMOUNT("ops", QUANTITY_IOPS, OPS_PRIMARY, rate, 0), .at_end = "sustained_ops",
      .formerly = "iops", .noun = "ops/s" },
    { AMOUNT("sustained_ops", QUANTITY_IOPS, OPS_PRIMARY, end_rate, 0), .merge = MERGE_LOSSES,
      .basis = "ops", .formerly = "sustained" },
    { "errors", QUANTITY_COUNT, SCOPE_OPERATION, .compute = errors, .traits = METRIC_EVERY_RUN },

    { LATENCY("mean", mean, 0) },
    { LATENCY("min", least, METRIC_BEST_CASE) },
    { LATENCY("p50", percentile, 0), .percentile = 500000000 },
    { LATENCY("p90", percentile, 0), .percentile = 900000000 },
    { LATENCY("p95", percentile, 0), .percentile = 950000000 },
    { LATENCY("p99", percentile, 0), .percentile = 990000000 },
    { LATENCY("p99.9", percentile, 0), .percentile = 999000000 },
    { LATENCY("p99.99", percentile, 0), .percentile = 999900000 },
    { LATENCY("p99.999", percentile, 0), .percentile = 999990000 },
    { LATENCY("p99.9999", percentile, 0), .percentile = 999999000 },
    { LATENCY("p99.99999", percentile, 0), .percentile = 999999900 },
    { LATENCY("p99.999999", percentile, 0), .percentile = 999999990 },
    { LATENCY("p99.9999999", percentile, 0), .percentile = 999999999 },
    { LATENCY("max", most, METRIC_EVERY_RUN) },

    { "depth", QUANTITY_DEPTH, SCOPE_TARGET, .compute = depth },
    { "backlog", QUANTITY_COUNT, SCOPE_TARGET, .compute = backlog, .need = NEEDS_OPEN_LOOP },
    { "shortfall", QUANTITY_COUNT, SCOPE_TARGET, .compute = shortfall, .need = NEEDS_RATE },
    { "outstanding", QUANTITY_COUNT, SCOPE_TARGET, .compute = outstanding },
    { "seconds", QUANTITY_SECONDS, SCOPE_TARGET, .compute = seconds, .need = NEEDS_PASSES },
    { "most_ops", QUANTITY_IOPS, SCOPE_TARGET, .compute = most_ops, .need = NEEDS_MOST },
    { "outage", QUANTITY_MILLISECONDS, SCOPE_TARGET, .compute = outage,
      .traits = METRIC_EVERY_RUN },

    { "cpu", QUANTITY_PERCENT, SCOPE_RUN, .compute = cpu, .merge = MERGE_MEAN },
    { "cpu_us_per_io", QUANTITY_MICROSECONDS, SCOPE_RUN, OPS_TRANSFER, cpu_per_io,
      .merge = MERGE_MEAN, .basis = "ios" },
    { "watts", QUANTITY_WATTS, SCOPE_RUN, .compute = watts, .traits = METRIC_OF_POWER },
    { "joules", QUANTITY_JOULES, SCOPE_RUN, .compute = joules, .traits = METRIC_OF_POWER },
    { "ops_per_joule", QUANTITY_PER_JOULE, SCOPE_RUN, OPS_PRIMARY, ops_per_joule,
      .traits = METRIC_OF_POWER | METRIC_HIGHER_IS_BETTER, .at_end = "sustained_ops",
      .noun = "ops/J" },
    { 0 },
};

/* Moves the word before the first dot into `part`. */
static bool take_word(const char **text, char part[METRIC_PART_BYTES])
{
    size_t length = strcspn(*text, ".");

    if (length == 0 || length >= METRIC_PART_BYTES)
        return false;
    memcpy(part, *text, length);
    *text += length + 1;
    return true;
}

const struct metric_def *metric_def_of(const char *text)
{
    size_t length = strlen(text);

    for (const struct metric_def *def = metric_defs; def->name; def++) {
        size_t own = strlen(def->name);

        if ((length == own || (length > own && text[length - own - 1] == '.')) &&
            strcmp(text + length - own, def->name) == 0)
            return def;
    }
    return NULL;
}

bool metric_name_parse(const char *text, struct metric_name *name)
{
    char words[3][METRIC_PART_BYTES] = { "", "", "" };
    size_t word_count = 0;

    *name = (struct metric_name){ .def = metric_def_of(text) };
    if (!name->def)
        return false;
    while (strcmp(text, name->def->name) != 0)
        if (word_count == 3 || !take_word(&text, words[word_count++]))
            return false;
    name->service = word_count > 0 && strcmp(words[word_count - 1], "service") == 0;
    word_count -= name->service;
    if (word_count > 2 || (name->service && !(name->def->traits & METRIC_LATENCY)))
        return false;

    enum operation op = word_count > 0 ? operation_find(words[word_count - 1]) : OP_COUNT;

    if (word_count == 2 || op < OP_COUNT)
        memcpy(name->operation, words[--word_count], METRIC_PART_BYTES);
    if (word_count == 1)
        memcpy(name->target, words[0], METRIC_PART_BYTES);
    name->op_traits = op < OP_COUNT ? operations[op].traits : 0;
    return true;
}

bool metric_pattern_matches(const char *pattern, const char *target)
{
    size_t length = strcspn(pattern, "*");

    if (pattern[length])
        return strncmp(pattern, target, length) == 0;
    return strcmp(pattern, target) == 0 || name_is_member(target, pattern);
}

int metric_decimals(const char *name, double value)
{
    const struct metric_def *def = metric_def_of(name);

    if (!def)
        return 6;

    const struct quantity_def *quantity = &quantities[def->quantity];
    return quantity->digits ? units_decimals(value, quantity->digits, quantity->decimals)
                            : quantity->decimals;
}
