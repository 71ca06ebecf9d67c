#include "profile/requirements.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "profile/edit.h"
#include "profile/points.h"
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
};

/* The form of a name, with every operation and metric. Free it. */
static char *describe_names(void)
{
    char *text = text_copy("[target.]["), *latencies = text_copy("");

    for (enum operation op = 0; op < OP_COUNT; op++)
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

bool metric_read_name(const char *metric, struct metric_name *name, struct origin origin,
                      struct diagnostics *list)
{
    if (metric_name_parse(metric, name) && is_target_or_pattern(name->target) &&
        (!*name->operation || operation_find(name->operation) < OP_COUNT))
        return true;
    if (strchr(metric, '*') && name->def)
        return diagnose_error(list, origin,
                              "there is no metric \"%s\": a * stands only for the end of a "
                              "target's name, as in *.p99 or guest*.read.p99",
                              metric);

    const char *percentile = strstr(metric, "p9");
    const char *dot = strrchr(metric, '.');
    struct suggestion nearest = { .typed = percentile ? percentile : dot ? dot + 1 : metric };
    char *form = describe_names();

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

    return text && key_parse_quietly(text, &key) && key.id == F_COUNT &&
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

void metric_prefer_target(struct metric_name *name, const struct node *span)
{
    FOR_EACH_NODE (target, span, F_TARGET) {
        if (!*name->target && strcmp(node_name(target).text, name->operation) == 0 &&
            !may_be_group(span, target)) {
            memcpy(name->target, name->operation, sizeof name->target);
            *name->operation = '\0';
            name->op_traits = 0;
        }
    }
}

/* Whether a time span has one single target of exactly this name. */
static bool has_namesake(const struct node *span, const char *name)
{
    FOR_EACH_NODE (target, span, F_TARGET)
        if (strcmp(node_name(target).text, name) == 0 && !may_be_group(span, target))
            return true;
    return false;
}

/* Whether the metric's target stands for several: by a *, or as the stem of numbered names. */
static bool means_each(const struct node *span, const struct metric_name *name)
{
    if (strchr(name->target, '*'))
        return true;
    if (!*name->target || has_namesake(span, name->target))
        return false;
    FOR_EACH_NODE (target, span, F_TARGET)
        if (metric_pattern_matches(name->target, node_name(target).text))
            return true;
    return false;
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

    if (!metric_read_name(metric, &name, node->origin, list))
        return;

    bool each = means_each(span, &name);

    while (target && !may_cover(span, &name, each, target))
        target = node_next(target);
    if (!target)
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

/* NULL if the target issues the operation; else why it does not, as a clause. */
static const char *target_lacks(const struct target_spec *target, enum operation op)
{
    const struct block_spec *block = &target->block;
    bool writes = block->trim_percent < 100 && block->write_percent > 0;
    bool flushes = writes && block->flush_every > 0;
    const struct {
        bool issued;
        const char *reason;
    } rows[OP_COUNT] = {
        [OP_READ] = { block->trim_percent < 100 && block->write_percent < 100,
                      "there are no reads" },
        [OP_WRITE] = { writes, "there are no writes (WriteRatio, -w)" },
        [OP_FLUSH] = { flushes, "there are no flushes (FlushEvery)" },
        [OP_TRIM] = { block->trim_percent > 0, "there are no trims (TrimRatio)" },
        [OP_COMMIT] = { flushes || (writes && target_writes_through(target)),
                        "no writes are made durable (FlushEvery; WriteThrough, -Sw; with -Sm, "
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

/* Asks about settings that cover every point. That is a first guess, made while the profile is
 * still being edited; requirements_check has the last word. */
static bool may_have(const struct node *span, const struct node *target,
                     const struct metric_name *name)
{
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

enum metric_fit metric_fit(const struct node *span, const struct metric_name *name)
{
    enum metric_fit best = FIT_NONE;
    bool each = means_each(span, name);

    if (each && !strchr(name->target, '*') && is_named_elsewhere(span, name->target))
        return FIT_NAMED_ELSEWHERE;
    FOR_EACH_NODE (target, span, F_TARGET)
        if (best != FIT_OPERATION && may_cover(span, name, each, target))
            best = may_have(span, target, name) ? FIT_OPERATION : FIT_TARGET;
    return best;
}

/* Why a target adds nothing to a metric; else NULL. */
static const char *lack_of(const struct target_spec *target, const struct metric_name *name)
{
    const struct metric_def *def = name->def;

    if (def->need == NEEDS_OPEN_LOOP && !target_is_open_loop(target))
        return "only a target with Rate or Users has a backlog";
    if (def->need == NEEDS_RATE && target->pace.rate_count == 0)
        return "only a target with Rate can fall short of it";
    if (def->need == NEEDS_PASSES && target->block.passes == 0)
        return "only a target with Passes has work that ends";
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

/* Why the runs of a point have no such metric, or one that is always 0; else NULL. Free it. */
static char *lack_at(const struct span_spec *span, const struct metric_name *name, bool each)
{
    const char *reason = NULL;
    bool exists = false;

    if (name->def->scope == SCOPE_RUN && (*name->target || *name->operation))
        return text_copy("CPU use is measured for the whole run, not for a target or an operation");
    if (name->def->scope == SCOPE_TARGET && *name->operation)
        return text_copy("it is measured for the whole run or a target, not for an operation");
    for (size_t i = 0; i < span->target_count; i++) {
        if (!metric_covers(name, each, span->targets[i].name))
            continue;
        exists = true;
        reason = lack_of(&span->targets[i], name);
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
    size_t points; /* that lack the metric */
};

static struct lack *find_lacks(const struct profile *profile, size_t span)
{
    const struct experiment_spec *experiment = profile->spans[span].experiment;
    struct lack *found = memory_zeroed(experiment->requirement_count, sizeof *found);

    for (size_t i = 0; i < experiment->requirement_count; i++) {
        metric_name_parse(experiment->requirements[i].metric, &found[i].name);
        metric_prefer_target(&found[i].name, profile->document->spans[span]);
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
        if (everywhere)
            diagnose_warning(list, origin, "%s is always 0, so its limit tests nothing: %s [W15]",
                             metric, lack->reason);
    } else if (everywhere && !only_warn && origin.line == 0) {
        /* Only for a flag. A file that a release ran must open in every later one. */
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
