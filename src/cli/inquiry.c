#include "cli/inquiry.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "analysis/check_outage.h"
#include "analysis/finding.h"
#include "analysis/metrics.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"

static sigset_t inquiry_set(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    return set;
}

void inquiry_block(void)
{
    sigset_t set = inquiry_set();

    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

bool inquiry_take(void)
{
    sigset_t set = inquiry_set();

    return sigtimedwait(&set, NULL, &(struct timespec){ 0 }) == SIGUSR1;
}

/* Frees the prefix. */
static void add_line(FILE *out, const struct metrics *metrics, char *prefix, bool of_scenarios)
{
    static const char *const latencies[] = { "mean", "p50", "p99", "max" };
    double mibps = metrics_value_under(metrics, prefix, "mibps");

    fprintf(out, "%s done, %s %s",
            rate_text(fmax(0, metrics_value_under(metrics, prefix, "count"))).text,
            rate_text(fmax(0, metrics_value_under(metrics, prefix, "ops"))).text,
            of_scenarios ? "a second" : "IOPS");
    if (mibps > 0)
        fprintf(out, ", %.*f MiB/s", units_decimals(mibps, 3, 0), mibps);
    for (size_t i = 0; i < COUNT_OF(latencies); i++) {
        double ms = metrics_value_under(metrics, prefix, latencies[i]);

        if (!isnan(ms))
            fprintf(out, ", %s %s", latencies[i], units_time(ms * (double)NS_PER_MS).text);
    }
    fprintf(out, ", errors %s",
            rate_text(fmax(0, metrics_value_under(metrics, prefix, "errors"))).text);
    free(prefix);
}

static void print_line(const struct metrics *metrics, const struct outcome_target *target,
                       const char *op, bool of_scenarios)
{
    struct strbuf line;

    strbuf_open(&line);
    add_line(line.stream, metrics, metrics_prefix(target ? target->name : NULL, op), of_scenarios);
    strbuf_close(&line);
    notice_answer("  %s%s%s: %s", target ? target->path : "all", op ? " " : "", op ? op : "",
                  line.text);
    free(line.text);
}

/* Gives the number of lines. */
static size_t print_target(const struct metrics *metrics, const struct outcome_target *target)
{
    size_t lines = 0;

    for (size_t i = 0; i < target->stats.count; i++) {
        const struct op_stats *op = &target->stats.ops[i];

        if (op->traits & OPS_PRIMARY && (op->by[TIMING_SERVICE].tally.count || op->errors)) {
            print_line(metrics, target, op->name, op->traits & OPS_SCENARIO);
            lines++;
        }
    }
    if (lines == 0)
        print_line(metrics, target, NULL, outcome_has_scenarios(target));
    return max_u64(lines, 1);
}

void inquiry_print_figures(const struct outcome *so_far)
{
    struct metrics metrics = { 0 };
    bool has_scenarios = false;
    size_t lines = 0;

    metrics_from_outcome(&metrics, so_far);
    notice_answer("the figures so far, of %s and not yet checked:",
                  units_time((double)so_far->window_ns).text);
    for (size_t i = 0; i < so_far->target_count; i++) {
        lines += print_target(&metrics, &so_far->targets[i]);
        has_scenarios |= outcome_has_scenarios(&so_far->targets[i]);
    }
    if (lines > 1)
        print_line(&metrics, NULL, NULL, has_scenarios);

    char *outages = outages_in_words(so_far, false);

    if (outages)
        notice_answer("  %s", outages);
    free(outages);
    metrics_free(&metrics);
}
