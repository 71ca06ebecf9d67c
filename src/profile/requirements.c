#include "profile/requirements.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/experiment.h"
#include "profile/points.h"

bool metric_has_base(const char *metric, const char *base)
{
    const char *dot = strrchr(metric, '.');

    return strcmp(dot ? dot + 1 : metric, base) == 0;
}

static bool issues(const struct target_spec *target, enum operation op)
{
    bool transfers = target->block.trim_percent < 100;
    bool writes = transfers && target->block.write_percent > 0;

    switch (op) {
    case OP_READ:
        return transfers && target->block.write_percent < 100;
    case OP_WRITE:
        return writes;
    case OP_FLUSH:
        return writes && target->block.flush_every > 0;
    case OP_TRIM:
        return target->block.trim_percent > 0;
    case OP_COMMIT:
        return writes && (target->block.flush_every > 0 || target_writes_through(target));
    default:
        return transfers;
    }
}

struct subject {
    const char *metric;
    struct metric_name name;
};

static bool is_named(const struct target_spec *target, const char *metric, size_t length)
{
    return strlen(target->name) == length && strncmp(target->name, metric, length) == 0;
}

static struct subject subject_of(const struct node *span, const char *metric)
{
    struct subject subject = { .metric = metric };

    metric_name_parse(metric, &subject.name);
    metric_prefer_target(metric, &subject.name, span);
    return subject;
}

static bool is_of_machine(const char *metric)
{
    return metric_has_base(metric, "cpu") || metric_has_base(metric, "cpu_us_per_io");
}

static bool is_of_queue(const char *metric)
{
    return metric_has_base(metric, "depth") || metric_has_base(metric, "backlog") ||
           metric_has_base(metric, "shortfall") || metric_has_base(metric, "outstanding");
}

static bool target_gives(const struct target_spec *target, const struct subject *subject)
{
    const char *metric = subject->metric;
    enum operation op = subject->name.operation;

    if (subject->name.target_length && !is_named(target, metric, subject->name.target_length))
        return false;
    if (metric_has_base(metric, "backlog"))
        return target_is_open_loop(target);
    if (metric_has_base(metric, "shortfall"))
        return target->pace.rate_count > 0;
    if (op == OP_COUNT && (is_of_queue(metric) || metric_has_base(metric, "errors") ||
                           metric_has_base(metric, "cpu")))
        return true;
    return issues(target, op);
}

/* Why the runs of a point have no such metric, or one that is always 0; else NULL. */
static const char *lack_at(const struct span_spec *span, const struct subject *subject)
{
    enum operation op = subject->name.operation;

    if (is_of_machine(subject->metric) && (subject->name.target_length || op != OP_COUNT))
        return "CPU use is measured for the whole run, not for a target or an operation";
    if (is_of_queue(subject->metric) && op != OP_COUNT)
        return "it is measured for the whole run or a target, not for an operation";
    for (size_t i = 0; i < span->target_count; i++)
        if (target_gives(&span->targets[i], subject))
            return NULL;
    if (metric_has_base(subject->metric, "backlog"))
        return "only a target with Rate or Users has a backlog";
    if (metric_has_base(subject->metric, "shortfall"))
        return "only a target with Rate can fall short of it";
    switch (op) {
    case OP_READ:
        return "there are no reads";
    case OP_WRITE:
        return "there are no writes (WriteRatio, -w)";
    case OP_FLUSH:
        return "there are no flushes (FlushEvery)";
    case OP_TRIM:
        return "there are no trims (TrimRatio)";
    case OP_COMMIT:
        return "no writes are made durable (FlushEvery; WriteThrough, -Sw; with -Sm, -Nv alone)";
    default:
        return "it covers reads and writes, and there are only trims; put trim. before its name";
    }
}

/* Reads and writes that a run does not issue are still counted, as 0. */
static bool zero_can_pass(const struct require_spec *requirement, const struct subject *subject)
{
    enum operation op = subject->name.operation;

    return (op == OP_READ || op == OP_WRITE || op == OP_COUNT) &&
           subject->name.quantity != QUANTITY_MILLISECONDS && !is_of_machine(subject->metric) &&
           !is_of_queue(subject->metric) &&
           (requirement->kind != REQUIRE_MIN || requirement->limit <= 0);
}

struct lack {
    struct subject subject;
    const char *reason;
    size_t points; /* that lack the metric */
};

static struct lack *find_lacks(const struct profile *profile, size_t span)
{
    const struct experiment_spec *experiment = profile->spans[span].experiment;
    struct lack *found = memory_zeroed(experiment->requirement_count, sizeof *found);

    for (size_t i = 0; i < experiment->requirement_count; i++)
        found[i].subject =
            subject_of(profile->document->spans[span], experiment->requirements[i].metric);
    for (size_t index = 0; index < experiment->point_count; index++) {
        struct span_point point;

        profile_point(profile, span, index, &point);
        for (size_t i = 0; i < experiment->requirement_count; i++) {
            const char *reason = lack_at(&point.span, &found[i].subject);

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

    if (zero_can_pass(requirement, &lack->subject)) {
        if (everywhere)
            diagnose_warning(list, origin, "%s is always 0, so its limit tests nothing: %s [W15]",
                             metric, lack->reason);
    } else if (everywhere && !only_warn) {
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
