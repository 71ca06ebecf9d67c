#include "profile/metric_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/suggest.h"
#include "profile/value.h"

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

bool metric_read_name(const char *metric, struct metric_name *name, struct origin origin,
                      struct diagnostics *list)
{
    uint64_t unused;

    if (metric_name_parse(metric, name) &&
        (!*name->target || value_parse(F_TARGET_NAME, name->target, &unused)) &&
        (!*name->operation || operation_find(name->operation) < OP_COUNT))
        return true;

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

void metric_prefer_target(struct metric_name *name, const struct node *span)
{
    FOR_EACH_NODE (target, span, F_TARGET) {
        if (!*name->target && strcmp(node_name(target).text, name->operation) == 0) {
            memcpy(name->target, name->operation, sizeof name->target);
            *name->operation = '\0';
            name->op_traits = 0;
        }
    }
}

bool metric_covers(const struct metric_name *name, const char *target)
{
    return !*name->target || strcmp(name->target, target) == 0;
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
