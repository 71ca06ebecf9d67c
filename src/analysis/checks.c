#include "analysis/checks.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/check_cache.h"
#include "analysis/check_cpu.h"
#include "analysis/check_files.h"
#include "analysis/check_load.h"
#include "analysis/check_outage.h"
#include "analysis/check_storage.h"
#include "analysis/check_straggler.h"
#include "analysis/check_thermal.h"
#include "analysis/check_trim.h"
#include "base/memory.h"
#include "outcome/merge.h"

/* A rule looks at either each target or the whole run. */
static const struct rule {
    const char *id;
    struct finding (*of_target)(const struct checked_target *target);
    const char *if_no_target; /* said once when the rule concerns none of them; or NULL */
    struct finding (*of_run)(const struct checked_run *run);
    bool by_volume; /* it is applied to each volume that the target has files on */
    bool by_queue;  /* it is applied once to all the targets of a SharedQueue, as one */
} rules[] = {
    { "unwritten", check_unwritten, "Nothing was read.", .by_volume = false },
    { "cache", check_cache, "Nothing was read or written.", .by_volume = false },
    { "host-cache", check_host_cache, "There is no sign of a virtual machine.", .by_volume = true },
    { "core-bound", .of_run = check_core_bound },
    { "depth", check_depth, "No target was to hold a fixed number of I/Os in flight.",
      .by_queue = true },
    { "rate", check_rate, "No rate was asked for.", .by_queue = true },
    { "steal", .of_run = check_steal },
    { "neighbour", check_neighbour, "No target is on a device.", .by_volume = true },
    { "drift", check_drift, "There is no target.", .by_queue = true },
    { "overlap", check_overlap, "No target has more than one sequential stream.",
      .by_volume = false },
    { "compressible", check_compressible, "Nothing was written.", .by_volume = true },
    { "cpu-scaling", .of_run = check_cpu_scaling },
    { "trim", check_trim, "Nothing was trimmed.", .by_volume = false },
    { "priority", check_priority, "No I/O priority was asked for.", .by_volume = true },
    { "array", check_array, "No target is on an array that the kernel manages.",
      .by_volume = true },
    { "durability", check_durability, "No write was to be made durable.", .by_volume = true },
    { "idle", check_idle, "Every target completed I/O in the window.", .by_queue = true },
    { "passes", check_passes, "No Passes were asked for.", .by_volume = false },
    { "verify", check_verify, "Verify was not asked for.", .by_volume = false },
    { "paused", .of_run = check_paused },
    { "outage", .of_target = check_outage },
    { "fileset", .of_target = check_fileset },
    { "replay", .of_target = check_replay },
    { "thermal", .of_target = check_thermal, .by_volume = true },
};

void checks_add_finding(struct checks *checks, const char *id, const char *target,
                        struct finding finding)
{
    if (finding.text)
        checks_add(checks, id, finding.status, target, finding.text);
    free(finding.text);
}

static struct finding apply_to_queue(const struct rule *rule, struct checked_target target)
{
    if (target.seen->is_guest)
        return DOES_NOT_APPLY;

    struct outcome_target all = outcome_join_sharers(target.run->outcome, target.index);

    target.seen = &all;

    struct finding finding = rule->of_target(&target);
    io_stats_free(&all.stats);
    return finding;
}

static void apply(const struct rule *rule, const struct checked_run *run, struct checks *checks)
{
    size_t count_before = checks->count;

    if (rule->of_run) {
        checks_add_finding(checks, rule->id, NULL, rule->of_run(run));
        return;
    }
    for (size_t i = 0; i < run->outcome->target_count; i++) {
        struct checked_target target = checked_run_target(run, i);
        struct finding finding = rule->by_queue && target_shares_queue(target.spec)
                                     ? apply_to_queue(rule, target)
                                     : rule->of_target(&target);

        for (size_t k = 1; rule->by_volume && k < target.placement_count; k++) {
            struct checked_target there = checked_target_on(&target, k);

            finding = finding_worse(finding, rule->of_target(&there));
        }
        checks_add_finding(checks, rule->id, target.spec->name, finding);
    }
    if (checks->count == count_before && rule->if_no_target)
        checks_add(checks, rule->id, CHECK_OK, NULL, rule->if_no_target);
}

/* Unlike a rule, it says nothing where it concerns no target: runs on many hosts have a check of
 * the same id for the whole run. */
static void compare_targets(const struct checked_run *run, struct checks *checks)
{
    struct finding *findings =
        check_stragglers_among_targets(run, checks_raised(checks, "core-bound") != NULL);

    for (size_t i = 0; i < run->outcome->target_count; i++)
        checks_add_finding(checks, "straggler", run->span->targets[i].name, findings[i]);
    free(findings);
}

void checks_run(const struct span_spec *span, const struct outcome *outcome, bool host_is_shared,
                struct checks *checks)
{
    if (outcome->window_ns == 0 || outcome->target_count != span->target_count) {
        checks_add(checks, "cache", CHECK_NOT_CHECKED, NULL, "Nothing was measured.");
        return;
    }
    /* The rules are about I/O, and would take its absence for a fault. */
    if (span_is_idle(span)) {
        checks_add(checks, "idle", CHECK_OK, NULL, "The Load is 0, so no I/O was issued.");
        return;
    }

    struct checked_run run = checked_run_make(span, outcome, host_is_shared);

    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(&rules[i], &run, checks);
    compare_targets(&run, checks);
    checked_run_free(&run);
}

void checks_add(struct checks *checks, const char *id, enum check_status status, const char *target,
                const char *text)
{
    *ARRAY_APPEND(checks->items, checks->count) = (struct check){
        .id = text_copy(id),
        .status = status,
        .target = target ? text_copy(target) : NULL,
        .text = text_copy(text),
    };
}

void checks_free(struct checks *checks)
{
    for (size_t i = 0; i < checks->count; i++) {
        free(checks->items[i].id);
        free(checks->items[i].target);
        free(checks->items[i].text);
    }
    free(checks->items);
    *checks = (struct checks){ 0 };
}

enum check_status checks_trust(const struct checks *checks)
{
    enum check_status trust = CHECK_OK;

    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];
        bool counts = check->status != CHECK_NOT_CHECKED || strcmp(check->id, "cache") == 0;

        if (counts && check->status > trust)
            trust = check->status;
    }
    return trust;
}

const struct check *checks_raised(const struct checks *checks, const char *id)
{
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].status >= CHECK_SUSPECT && strcmp(checks->items[i].id, id) == 0)
            return &checks->items[i];
    return NULL;
}
