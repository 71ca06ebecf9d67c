#include "profile/requirements.h"

#include <stdlib.h>

#include "base/memory.h"
#include "profile/metric_name.h"
#include "profile/points.h"

const char *target_lacks(const struct target_spec *target, enum operation op)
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

/* Why a target adds nothing to a metric; else NULL. */
static const char *lack_of(const struct target_spec *target, const struct metric_name *name)
{
    const struct metric_def *def = name->def;

    if (def->need == NEEDS_OPEN_LOOP && !target_is_open_loop(target))
        return "only a target with Rate or Users has a backlog";
    if (def->need == NEEDS_RATE && target->pace.rate_count == 0)
        return "only a target with Rate can fall short of it";
    if (*name->operation)
        return target_lacks(target, operation_find(name->operation));
    for (enum operation op = 0; op < OP_COUNT; op++)
        if (!def->covers || (operations[op].traits & def->covers && !target_lacks(target, op)))
            return NULL;
    if (def->scope != SCOPE_OPERATION)
        return "it covers reads and writes, and there are only trims";
    return "it covers reads and writes, and there are only trims; put trim. before its name";
}

/* Why the runs of a point have no such metric, or one that is always 0; else NULL. */
static const char *lack_at(const struct span_spec *span, const struct metric_name *name)
{
    const char *reason = NULL;

    if (name->def->scope == SCOPE_RUN && (*name->target || *name->operation))
        return "CPU use is measured for the whole run, not for a target or an operation";
    if (name->def->scope == SCOPE_TARGET && *name->operation)
        return "it is measured for the whole run or a target, not for an operation";
    for (size_t i = 0; i < span->target_count; i++) {
        if (!metric_covers(name, span->targets[i].name))
            continue;
        reason = lack_of(&span->targets[i], name);
        if (!reason)
            break;
    }
    return reason;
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
    const char *reason;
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
            const char *reason = lack_at(&point.span, &found[i].name);

            if (reason) {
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
    free(lacks);
    return list->error_count == errors_before;
}
