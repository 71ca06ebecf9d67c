#include "profile/requirements.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "base/names.h"
#include "profile/edit.h"
#include "profile/points.h"
#include "profile/scenarios.h"
#include "profile/script.h"
#include "profile/suggest.h"
#include "profile/variants.h"

#define MIB_BYTES 1048576.0

enum { FINEST_LISTED_PERCENTILE = 999000000 };

/* A limit is its number times `times` over `over`, which keeps 500us at exactly 0.5 ms. */
static const struct {
    enum quantity quantity;
    const char *suffix;
    double times, over;
} units[] = {
    { QUANTITY_COUNT, "k", 1e3, 1 },
    { QUANTITY_COUNT, "M", 1e6, 1 },
    { QUANTITY_IOPS, "k", 1e3, 1 },
    { QUANTITY_IOPS, "M", 1e6, 1 },
    { QUANTITY_IOPS, "iops", 1, 1 },
    { QUANTITY_MIBPS, "KiB/s", 1, 1024 },
    { QUANTITY_MIBPS, "MiB/s", 1, 1 },
    { QUANTITY_MIBPS, "GiB/s", 1024, 1 },
    { QUANTITY_MIBPS, "MB/s", 1e6, MIB_BYTES },
    { QUANTITY_MIBPS, "GB/s", 1e9, MIB_BYTES },
    { QUANTITY_MILLISECONDS, "ns", 1, 1e6 },
    { QUANTITY_MILLISECONDS, "us", 1, 1e3 },
    { QUANTITY_MILLISECONDS, "\u00b5s", 1, 1e3 },
    { QUANTITY_MILLISECONDS, "\u03bcs", 1, 1e3 },
    { QUANTITY_MILLISECONDS, "ms", 1, 1 },
    { QUANTITY_MILLISECONDS, "s", 1e3, 1 },
    { QUANTITY_PERCENT, "%", 1, 1 },
    { QUANTITY_MICROSECONDS, "ns", 1, 1e3 },
    { QUANTITY_MICROSECONDS, "us", 1, 1 },
    { QUANTITY_MICROSECONDS, "\u00b5s", 1, 1 },
    { QUANTITY_MICROSECONDS, "\u03bcs", 1, 1 },
    { QUANTITY_MICROSECONDS, "ms", 1e3, 1 },
    { QUANTITY_SECONDS, "ms", 1, 1e3 },
    { QUANTITY_SECONDS, "s", 1, 1 },
    { QUANTITY_WATTS, "W", 1, 1 },
    { QUANTITY_WATTS, "kW", 1e3, 1 },
    { QUANTITY_JOULES, "J", 1, 1 },
    { QUANTITY_JOULES, "kJ", 1e3, 1 },
    { QUANTITY_PER_JOULE, "k", 1e3, 1 },
};

static bool has_scenario(const struct node *scope, const char *name)
{
    return node_find_item_below(scope, F_SCENARIO, name) != NULL;
}

/* How many of `operations` can have metrics below the root or a time span. */
static size_t operation_count(const struct node *scope)
{
    return has_scenario(scope, NULL) ? OP_COUNT : BLOCK_OP_COUNT;
}

static struct names list_scenarios(const struct node *scope)
{
    struct names names = { 0 };

    FOR_EACH_TARGET (target, scope)
        FOR_EACH_NODE (scenario, target, F_SCENARIO)
            if (node_stated_name(scenario) && names.count < LIMIT_SCENARIOS &&
                !names_have(&names, node_stated_name(scenario)))
                names_add(&names, node_stated_name(scenario));
    return names;
}

/* The form of a name, with every operation, scenario and metric. Free it. */
static char *describe_names(const struct node *scope)
{
    char *text = text_copy("[target.]["), *latencies = text_copy("");
    struct names scenarios = list_scenarios(scope);

    for (size_t i = 0; i < scenarios.count; i++)
        text_append(&text, "%s.|", scenarios.items[i]);
    names_free(&scenarios);
    for (size_t op = 0; op < operation_count(scope); op++)
        text_append(&text, "%s%s.", op ? "|" : "", operations[op].name);
    text_append(&text, "] and then ");
    for (const struct metric_def *def = metric_defs; def->name; def++) {
        if (!(def->traits & METRIC_LATENCY))
            text_append(&text, "%s, ", def->name);
        else if (!(def[1].traits & METRIC_LATENCY))
            text_append(&latencies, "or %s", def->name);
        else if (def->percentile <= FINEST_LISTED_PERCENTILE)
            text_append(&latencies, "%s%s, ", def->name,
                        def->percentile == FINEST_LISTED_PERCENTILE ? " and so on" : "");
    }
    text_append(&text, "or [service.] and %s", latencies);
    free(latencies);
    return text;
}

/* A name, or the start of one and a *. It may also be empty. */
static bool is_target_or_pattern(const char *text)
{
    size_t length = strcspn(text, "*");
    uint64_t unused;

    if (text[length])
        return !text[length + 1] && strspn(text, DIGITS "abcdefghijklmnopqrstuvwxyz_-") == length;
    return !*text || value_parse(F_TARGET_NAME, text, &unused);
}

static bool is_file_operation(const char *word)
{
    size_t op = operation_find(word);

    return op >= BLOCK_OP_COUNT && op < OP_COUNT;
}

static bool is_operation_or_scenario(const struct metric_name *name, const struct node *scope)
{
    return operation_find(name->operation) < operation_count(scope) ||
           has_scenario(scope, name->operation) ||
           /* It may be a target's name. */
           (!*name->target && is_file_operation(name->operation));
}

bool metric_read_name(const char *metric, const struct node *scope, struct metric_name *name,
                      struct origin origin, struct diagnostics *list)
{
    bool has_form = metric_name_parse(metric, name) && is_target_or_pattern(name->target);

    if (has_form && (!*name->operation || is_operation_or_scenario(name, scope)))
        return true;
    if (strchr(metric, '*') && name->def && (!has_form || strchr(name->operation, '*')))
        return diagnose_error(list, origin,
                              "there is no metric \"%s\": a * stands only for the end of a "
                              "target's name, as in *.p99 or guest*.read.p99",
                              metric);

    const char *percentile = strstr(metric, "p9");
    const char *dot = strrchr(metric, '.');
    struct suggestion nearest = { .typed = percentile ? percentile : dot ? dot + 1 : metric };
    char *form = describe_names(scope);

    for (const struct metric_def *def = metric_defs; def->name; def++)
        suggestion_offer(&nearest, def->name);
    if (nearest.best && strcmp(nearest.best, nearest.typed) == 0)
        nearest.best = NULL;
    diagnose_error(list, origin, "there is no metric \"%s\": it must be %s%s", metric, form,
                   suggestion_text(&nearest).text);
    free(form);
    return false;
}

static bool is_count_of(const char *text, const struct node *span, const struct node *target)
{
    struct key key;

    return text && key_parse_quietly(text, span, &key) && key.id == F_COUNT &&
           key_reaches(&key, span, target);
}

/* Whether the target stands for several, or gets a Count at some point of the experiment. */
static bool may_be_group(const struct node *span, const struct node *target)
{
    bool is_group = node_is_group(target);

    FOR_EACH_NODE (vary, span, F_VARY) {
        const char *keys = node_typed(vary, F_VARY_KEY);
        char *parts = text_copy(keys ? keys : "");

        for (char *rest = parts; rest;)
            is_group |= is_count_of(strsep(&rest, ":"), span, target);
        free(parts);
    }
    if (variants_are_varied(span))
        FOR_EACH_NODE (variant, span->parent->parent, F_VARIANT)
            FOR_EACH_NODE (set, variant, F_SET)
                is_group |= is_count_of(node_typed(set, F_SET_KEY), span, target);
    return is_group;
}

/* Whether a time span has one single target of exactly this name. */
static bool has_namesake(const struct node *span, const char *name)
{
    FOR_EACH_NODE (target, span, F_TARGET)
        if (strcmp(node_name(target).text, name) == 0 && !may_be_group(span, target))
            return true;
    return false;
}

/* Whether the word is the name of a target, or the stem of some. */
static bool names_targets(const struct node *span, const char *word)
{
    FOR_EACH_NODE (target, span, F_TARGET)
        if (metric_pattern_matches(word, node_name(target).text))
            return true;
    return false;
}

static void take_for_target(struct metric_name *name)
{
    memcpy(name->target, name->operation, sizeof name->target);
    *name->operation = '\0';
    name->op_traits = 0;
}

void metric_prefer_target(struct metric_name *name, const struct node *span)
{
    if (!*name->target &&
        (is_file_operation(name->operation) ? names_targets(span, name->operation)
                                            : has_namesake(span, name->operation)))
        take_for_target(name);
}

/* Decides whether a lone word is a target, a scenario or an operation of this time span. */
static struct metric_name bind_name(struct metric_name name, const struct node *span)
{
    metric_prefer_target(&name, span);
    if (!*name.target && is_file_operation(name.operation) && !has_scenario(span, NULL))
        take_for_target(&name);
    if (!*name.operation && has_scenario(span, name.target) && !names_targets(span, name.target)) {
        memcpy(name.operation, name.target, sizeof name.operation);
        *name.target = '\0';
    }
    if (*name.operation && operation_find(name.operation) == OP_COUNT)
        name.op_traits = OPS_PRIMARY | OPS_SCENARIO;
    return name;
}

bool metric_blame_scenarios(const char *metric, const struct metric_name *name,
                            const struct node *scope, struct origin origin,
                            struct diagnostics *list)
{
    struct suggestion nearest = { .typed = name->target };
    struct names scenarios = list_scenarios(scope);
    char *listed = NULL;

    if (scenarios.count == 0)
        return false;
    for (size_t i = 0; i < scenarios.count; i++) {
        suggestion_offer(&nearest, scenarios.items[i]);
        text_append(&listed, "%s%s", i ? ", " : "", scenarios.items[i]);
    }
    if (names_have(&scenarios, name->target))
        diagnose_error(
            list, origin,
            "there is no metric \"%s\": a name holds a scenario or an operation, but not "
            "both, and an operation's figures cover all the scenarios of its target",
            metric);
    else
        diagnose_error(list, origin, "the metric %s fits no target%s; the scenarios are %s%s",
                       metric, *name->operation ? "" : " or scenario", listed,
                       suggestion_text(&nearest).text);
    free(listed);
    names_free(&scenarios);
    return true;
}

/* Whether the metric's target stands for several: by a *, or as the stem of numbered names. */
static bool means_each(const struct node *span, const struct metric_name *name)
{
    if (strchr(name->target, '*'))
        return true;
    return *name->target && !has_namesake(span, name->target) && names_targets(span, name->target);
}

/* Whether the metric is of this target, or of the whole run. */
static bool metric_covers(const struct metric_name *name, bool each, const char *target)
{
    if (each)
        return metric_pattern_matches(name->target, target);
    return !*name->target || strcmp(name->target, target) == 0;
}

/* The same for a target that may yet become several, of which guest3 or guest1* may name some. */
static bool may_cover(const struct node *span, const struct metric_name *name, bool each,
                      const struct node *target)
{
    char start[METRIC_PART_BYTES] = "";

    memcpy(start, name->target, strcspn(name->target, "*"));
    return metric_covers(name, each, node_name(target).text) ||
           (name_is_member(start, node_name(target).text) && may_be_group(span, target));
}

bool quantity_parse(enum quantity quantity, const char *text, double *value)
{
    uint64_t bytes;
    char *suffix;

    if (quantity == QUANTITY_BYTES) {
        bool valid = value_parse_size(text, 0, &bytes);

        *value = valid ? (double)bytes : 0;
        return valid;
    }
    *value = strtod(text, &suffix);
    if (suffix == text || suffix != text + strspn(text, DIGITS ".") || !isfinite(*value * 1e9))
        return false;
    suffix += strspn(suffix, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].quantity == quantity && strcasecmp(suffix, units[i].suffix) == 0) {
            *value = *value * units[i].times / units[i].over;
            return true;
        }
    }
    return !*suffix;
}

static void read_limit(struct require_spec *require, const struct node *limit, const char *metric,
                       const struct metric_def *def, struct diagnostics *list)
{
    static const char signs[] = {
        [REQUIRE_MAX] = '<', [REQUIRE_MIN] = '>', [REQUIRE_WORSE_BY] = '~'
    };

    require->kind = limit->id == F_REQUIRE_MAX   ? REQUIRE_MAX
                    : limit->id == F_REQUIRE_MIN ? REQUIRE_MIN
                                                 : REQUIRE_WORSE_BY;
    require->metric = text_copy(metric);
    require->text = text_format("%s%c%s", metric, signs[require->kind], limit->text);
    require->higher_is_better = def->traits & METRIC_HIGHER_IS_BETTER;

    enum quantity quantity = require->kind == REQUIRE_WORSE_BY ? QUANTITY_PERCENT : def->quantity;
    if (!quantity_parse(quantity, limit->text, &require->limit))
        diagnose_error(list, limit->origin,
                       "%s of %s cannot be \"%s\": it must be a number such as %s",
                       fields[limit->id].name, metric, limit->text, quantities[quantity].examples);
}

void requirements_read(struct experiment_spec *experiment, const struct node *node,
                       const struct node *span, struct diagnostics *list)
{
    const char *metric = node_typed(node, F_REQUIRE_METRIC);
    const struct node *target = node_find(span, F_TARGET);
    size_t count_before = experiment->requirement_count;
    struct metric_name name;

    if (!metric_read_name(metric, span, &name, node->origin, list))
        return;
    name = bind_name(name, span);

    bool each = means_each(span, &name);

    while (target && !may_cover(span, &name, each, target))
        target = node_next(target);
    if (!target && !metric_blame_scenarios(metric, &name, span, node->origin, list))
        diagnose_error(list, node->origin,
                       "the metric %s names a target that this time span does not have", metric);
    for (enum field_id id = F_REQUIRE_MAX; id <= F_REQUIRE_WORSE_BY; id++)
        if (node_find(node, id))
            read_limit(ARRAY_APPEND(experiment->requirements, experiment->requirement_count),
                       node_find(node, id), metric, name.def, list);
    for (size_t i = count_before; i < experiment->requirement_count; i++)
        experiment->requirements[i].each = each;
    if (experiment->requirement_count == count_before)
        diagnose_error(list, node->origin, "Require of %s needs Max, Min or WorseBy", metric);
}

static const char *replay_lacks(const struct target_spec *target, enum operation op)
{
    const struct script_facts *facts = target->replay.facts;

    if (op == OP_COMMIT && !target_writes_through(target))
        return "a replay times its writes and its flushes, each by themselves";
    if (!facts || facts->counts[op == OP_COMMIT ? OP_WRITE : op] > 0)
        return NULL;
    return "the trace has no such request";
}

/* NULL if a block target issues the operation; else why it does not, as a clause. */
static const char *target_lacks(const struct target_spec *target, enum operation op)
{
    if (op >= (enum operation)BLOCK_OP_COUNT)
        return "only a target with Scenarios has it";

    if (target_replays(target))
        return replay_lacks(target, op);

    const struct block_spec *block = &target->block;
    bool writes = block->trim_percent < 100 && block->write_percent > 0;
    bool flushes = writes && block->flush_every > 0;
    const struct {
        bool issued;
        const char *reason;
    } rows[BLOCK_OP_COUNT] = {
        [OP_READ] = { block->trim_percent < 100 && block->write_percent < 100,
                      "there are no reads" },
        [OP_WRITE] = { writes, "there are no writes (WriteRatio, -w)" },
        [OP_FLUSH] = { flushes, "there are no flushes (FlushEvery)" },
        [OP_TRIM] = { block->trim_percent > 0, "there are no trims (TrimRatio)" },
        [OP_COMMIT] = { (flushes && !block->flushes_between) ||
                            (writes && target_writes_through(target)),
                        flushes ? "flushes that come Between requests belong to no write"
                                : "no writes are made durable (FlushEvery; WriteThrough, -Sw; with "
                                  "-Sm, "
                                  "-Nv alone)" },
    };

    return rows[op].issued ? NULL : rows[op].reason;
}

static bool mentions(const struct node *span, enum field_id id)
{
    FOR_EACH_NODE (vary, span, F_VARY) {
        const char *key = node_typed(vary, F_VARY_KEY);

        if (key && strstr(key, fields[id].name))
            return true;
    }
    /* A variant may set anything. */
    return variants_are_varied(span);
}

static bool may_use(const struct node *span, const struct node *target, enum field_id id)
{
    return node_number(target, id) != 0 || mentions(span, id);
}

static bool may_issue(const struct node *span, const struct node *step, enum operation op)
{
    struct step_spec stated = { .kind = scenarios_step_kind(step),
                                .method = (enum copy_method)node_number(step, F_DO_COPY_METHOD),
                                .stats_entries =
                                    step->id == F_DO_LIST && may_use(span, step, F_DO_LIST_STAT) };
    uint32_t ops = step_ops(&stated);

    if (step->id == F_DO_COPY && mentions(span, F_DO_COPY_METHOD)) {
        stated.method = stated.method == COPY_KERNEL ? COPY_READ_WRITE : COPY_KERNEL;
        ops |= step_ops(&stated);
    }
    return ops & 1U << op || (step->id == F_DO_COPY && op == OP_OPEN);
}

static bool scenarios_may_have(const struct node *span, const struct node *target, const char *word)
{
    enum operation op = operation_find(word);

    FOR_EACH_NODE (scenario, target, F_SCENARIO) {
        if (!may_use(span, scenario, F_SCENARIO_WEIGHT))
            continue;
        if (scenario == node_find_item(target, F_SCENARIO, word))
            return true;
        FOR_EACH_CHILD (step, scenario)
            if (op < OP_COUNT && field_is_step(step->id) && may_issue(span, step, op))
                return true;
    }
    return false;
}

/* Asks about settings that cover every point. That is a first guess, made while the profile is
 * still being edited; requirements_check has the last word. */
static bool may_have(const struct node *span, const struct node *target,
                     const struct metric_name *name)
{
    if (*name->operation && node_is_file_target(target))
        return scenarios_may_have(span, target, name->operation);

    enum { MIXED_PERCENT = 50 };
    struct target_spec widest = {
        .block.write_percent = mentions(span, F_WRITE_RATIO)
                                   ? MIXED_PERCENT
                                   : (uint32_t)node_number(target, F_WRITE_RATIO),
        .block.trim_percent = may_use(span, target, F_TRIM_RATIO) ? MIXED_PERCENT : 0,
        .block.flush_every = may_use(span, target, F_FLUSH_EVERY),
        .access.write_through = may_use(span, target, F_WRITE_THROUGH) ||
                                may_use(span, target, F_LEGACY_NO_CACHE) ||
                                may_use(span, target, F_FLUSH_TYPE),
    };

    if (node_find(target, F_REPLAY))
        widest.replay.path = (char *)node_typed(target, F_REPLAY);
    return !*name->operation || !target_lacks(&widest, operation_find(name->operation));
}

/* Whether the name is the stem of targets that were numbered by hand, and another time span has a
 * target of that very name. */
static bool is_named_elsewhere(const struct node *span, const char *name)
{
    FOR_EACH_NODE (target, span, F_TARGET)
        if (node_has_name(target, name))
            return false;
    FOR_EACH_NODE (other, span->parent, F_SPAN)
        if (has_namesake(other, name))
            return true;
    return false;
}

static bool measures(const struct node *span, const struct metric_def *def)
{
    static const enum quantity of_choices[] = { QUANTITY_IOPS, QUANTITY_MIBPS,
                                                QUANTITY_MILLISECONDS };
    uint64_t choice = node_number(span, F_MEASURES);

    return choice > 0 && of_choices[choice - 1] == def->quantity && def->scope == SCOPE_OPERATION;
}

enum metric_fit metric_fit(const struct node *span, const struct metric_name *typed)
{
    struct metric_name name = bind_name(*typed, span);
    enum metric_fit best = FIT_NONE;
    bool each = means_each(span, &name);

    if (name.op_traits & OPS_SCENARIO && !has_scenario(span, name.operation))
        return FIT_NONE;
    if (each && !strchr(name.target, '*') && is_named_elsewhere(span, name.target))
        return FIT_NAMED_ELSEWHERE;
    FOR_EACH_NODE (target, span, F_TARGET)
        if (best != FIT_OPERATION && may_cover(span, &name, each, target))
            best = may_have(span, target, &name) ? FIT_OPERATION : FIT_TARGET;
    return best == FIT_OPERATION && measures(span, name.def) ? FIT_MEASURED : best;
}

static bool issues_any(uint32_t ops, unsigned traits)
{
    for (enum operation op = 0; op < OP_COUNT; op++)
        if (ops & 1U << op && operations[op].traits & traits)
            return true;
    return false;
}

static const struct scenario_spec *find_scenario(const struct files_spec *files, const char *name)
{
    for (size_t i = 0; i < files->scenario_count; i++)
        if (strcmp(files->scenarios[i].name, name) == 0)
            return &files->scenarios[i];
    return NULL;
}

static const char *scenario_lacks(const struct scenario_spec *scenario,
                                  const struct metric_def *def)
{
    if (!scenario)
        return "there is no such scenario";
    if (scenario->weight == 0)
        return "the scenario has the Weight 0";
    if (def->traits & METRIC_OF_BYTES && !issues_any(scenario->ops, OPS_TRANSFER | OPS_COPYING))
        return "the scenario moves no data; its rate is ops";
    return NULL;
}

static const char *file_target_lacks(const struct files_spec *files, const struct metric_name *name)
{
    const struct metric_def *def = name->def;

    if (name->op_traits & OPS_SCENARIO)
        return scenario_lacks(find_scenario(files, name->operation), def);
    if (*name->operation && operation_find(name->operation) == OP_COMMIT)
        return "a target with Scenarios has no commits; limit the scenario that writes and flushes";
    if (*name->operation)
        return files->ops & 1U << operation_find(name->operation)
                   ? NULL
                   : "no scenario that runs issues that operation";
    if (def->covers != OPS_TRANSFER || def->traits & METRIC_LATENCY ||
        issues_any(files->ops, OPS_TRANSFER))
        return NULL;
    return issues_any(files->ops, OPS_COPYING)
               ? "it covers reads and writes, and the kernel makes the copies; see copy.mibps"
               : "it covers reads and writes, and no scenario issues any; their rate is ops";
}

/* Why a target adds nothing to a metric; else NULL. */
static const char *lack_of(const struct target_spec *target, const struct metric_name *name)
{
    const struct metric_def *def = name->def;

    if (def->need == NEEDS_OPEN_LOOP && !target_is_open_loop(target))
        return "only a target with Rate or Users has a backlog";
    if (def->need == NEEDS_RATE && !target_has_schedule(target))
        return "only a target with Rate can fall short of it";
    if (def->need == NEEDS_MOST && !target->pace.follows_most)
        return "it is measured only for a Load below 100, where no target has a Rate";
    if (def->need == NEEDS_PASSES && !target_is_finite(target))
        return "only a target with Passes has work that ends";
    if (target_has_scenarios(target))
        return file_target_lacks(&target->files, name);
    if (*name->operation)
        return target_lacks(target, operation_find(name->operation));
    for (enum operation op = 0; op < OP_COUNT; op++)
        if (!def->covers || (operations[op].traits & def->covers && !target_lacks(target, op)))
            return NULL;
    if (def->scope != SCOPE_OPERATION)
        return "it covers reads and writes, and there are only trims";
    return "it covers reads and writes, and there are only trims; put trim. before its name";
}

/* Whether a profile that is only printed or checked still has the Path *, and so any number of
 * targets. */
static bool awaits_paths(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (strcmp(span->targets[i].place.path, "*") == 0)
            return true;
    return false;
}

/* Whether a target's reason for lacking a metric is worth telling, rather than that of another. */
static bool has_to_do_with(const struct target_spec *target, const struct metric_name *name)
{
    if (name->op_traits & OPS_SCENARIO)
        return find_scenario(&target->files, name->operation) != NULL;
    return target_has_scenarios(target) || !is_file_operation(name->operation);
}

/* Why the runs of a point have no such metric, or one that is always 0; else NULL. Free it. */
static char *lack_at(const struct span_spec *span, const struct metric_name *name, bool each)
{
    const char *reason = NULL;
    bool exists = false;

    if (name->def->scope == SCOPE_RUN && (*name->target || *name->operation))
        return text_format("%s is measured for the whole run, not for a target or an operation",
                           metric_is_of_power(name->def->name) ? "power" : "CPU use");
    if (name->def->scope == SCOPE_TARGET && *name->operation)
        return text_copy("it is measured for the whole run or a target, not for an operation");
    if (*name->operation && !metric_suits(name->def, name->op_traits))
        return text_format("it is about %s, so %s has none; its figures are ops and count",
                           name->def->traits & METRIC_OF_IOS ? "I/Os" : "data", name->operation);
    for (size_t i = 0; i < span->target_count; i++) {
        if (!metric_covers(name, each, span->targets[i].name))
            continue;

        const char *lack = lack_of(&span->targets[i], name);

        if (!lack || each || !exists || has_to_do_with(&span->targets[i], name))
            reason = lack;
        exists = true;
        /* One target is enough to leave a limit on each without a figure, or to give a total one.
         */
        if (each && reason)
            return text_format("for %s, %s", span->targets[i].name, reason);
        if (!each && !reason)
            break;
    }
    if (!exists && !awaits_paths(span))
        reason = "the Count is too low for there to be such a target";
    return reason ? text_copy(reason) : NULL;
}

/* Reads and writes that a run does not issue are still counted, as 0. */
static bool zero_can_pass(const struct require_spec *requirement, const struct metric_name *name)
{
    return (!*name->operation || name->op_traits & OPS_TRANSFER) &&
           name->def->scope == SCOPE_OPERATION && !(name->def->traits & METRIC_LATENCY) &&
           (requirement->kind != REQUIRE_MIN || requirement->limit <= 0);
}

struct lack {
    struct metric_name name;
    char *reason;
    size_t points;       /* that lack the metric */
    bool with_scenarios; /* in its time span */
};

static struct lack *find_lacks(const struct profile *profile, size_t span)
{
    const struct experiment_spec *experiment = profile->spans[span].experiment;
    struct lack *found = memory_zeroed(experiment->requirement_count, sizeof *found);

    for (size_t i = 0; i < experiment->requirement_count; i++) {
        metric_name_parse(experiment->requirements[i].metric, &found[i].name);
        found[i].name = bind_name(found[i].name, profile->document->spans[span]);
        found[i].with_scenarios = has_scenario(profile->document->spans[span], NULL);
    }
    for (size_t index = 0; index < experiment->point_count; index++) {
        struct span_point point;

        profile_point(profile, span, index, &point);
        for (size_t i = 0; i < experiment->requirement_count; i++) {
            char *reason = lack_at(&point.span, &found[i].name, experiment->requirements[i].each);

            if (reason) {
                free(found[i].reason);
                found[i].reason = reason;
                found[i].points++;
            }
        }
        span_point_free(&point);
    }
    return found;
}

static void report(const struct experiment_spec *experiment, const struct require_spec *requirement,
                   const struct lack *lack, struct origin origin, bool only_warn,
                   struct diagnostics *list)
{
    const char *metric = requirement->metric;
    bool everywhere = lack->points == experiment->point_count;

    if (zero_can_pass(requirement, &lack->name)) {
        if (everywhere && lack->with_scenarios && !only_warn)
            diagnose_error(list, origin, "the limit on %s would test nothing: %s [X14]", metric,
                           lack->reason);
        else if (everywhere)
            diagnose_warning(list, origin, "%s is always 0, so its limit tests nothing: %s [W15]",
                             metric, lack->reason);
    } else if (everywhere && !only_warn && (origin.line == 0 || lack->with_scenarios)) {
        /* A file that a release ran must open in every later one, and none of those has scenarios.
         */
        diagnose_error(list, origin, "the limit on %s can never be met: %s [X14]", metric,
                       lack->reason);
    } else if (everywhere) {
        diagnose_warning(list, origin, "the limit on %s can never be met: %s [W15]", metric,
                         lack->reason);
    } else if (!experiment_is_search(experiment)) {
        diagnose_warning(list, origin,
                         "the limit on %s cannot be met at %zu of %zu points: %s [W15]", metric,
                         lack->points, experiment->point_count, lack->reason);
    }
}

bool requirements_check(const struct profile *profile, size_t span, bool only_warn,
                        struct diagnostics *list)
{
    const struct experiment_spec *experiment = profile->spans[span].experiment;
    size_t errors_before = list->error_count;
    size_t next = 0;

    if (!experiment || experiment->requirement_count == 0)
        return true;

    struct lack *lacks = find_lacks(profile, span);
    FOR_EACH_NODE (node, profile->document->spans[span], F_REQUIRE) {
        /* Each attribute but Metric has given one requirement. */
        FOR_EACH_CHILD (limit, node) {
            if (limit->id == F_REQUIRE_METRIC)
                continue;
            if (lacks[next].points > 0)
                report(experiment, &experiment->requirements[next], &lacks[next], node->origin,
                       only_warn, list);
            next++;
        }
    }
    for (size_t i = 0; i < experiment->requirement_count; i++)
        free(lacks[i].reason);
    free(lacks);
    return list->error_count == errors_before;
}
