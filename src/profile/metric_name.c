#include "profile/metric_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/suggest.h"
#include "profile/value.h"

static const struct {
    const char *name;
    enum quantity quantity;
    bool higher_is_better;
} metrics[] = {
    { "ios", QUANTITY_COUNT, true },
    { "bytes", QUANTITY_BYTES, true },
    { "iops", QUANTITY_IOPS, true },
    { "mibps", QUANTITY_MIBPS, true },
    { "sustained", QUANTITY_IOPS, true },
    { "errors", QUANTITY_COUNT, false },
    { "mean", QUANTITY_MILLISECONDS, false },
    { "min", QUANTITY_MILLISECONDS, false },
    { "p50", QUANTITY_MILLISECONDS, false },
    { "p90", QUANTITY_MILLISECONDS, false },
    { "p95", QUANTITY_MILLISECONDS, false },
    { "p99", QUANTITY_MILLISECONDS, false },
    { "p99.9", QUANTITY_MILLISECONDS, false },
    { "p99.99", QUANTITY_MILLISECONDS, false },
    { "p99.999", QUANTITY_MILLISECONDS, false },
    { "p99.9999", QUANTITY_MILLISECONDS, false },
    { "p99.99999", QUANTITY_MILLISECONDS, false },
    { "p99.999999", QUANTITY_MILLISECONDS, false },
    { "p99.9999999", QUANTITY_MILLISECONDS, false },
    { "max", QUANTITY_MILLISECONDS, false },
    { "depth", QUANTITY_DEPTH, false },
    { "backlog", QUANTITY_COUNT, false },
    { "shortfall", QUANTITY_COUNT, false },
    { "outstanding", QUANTITY_COUNT, false },
    { "cpu", QUANTITY_PERCENT, false },
    { "cpu_us_per_io", QUANTITY_MICROSECONDS, false },
};

#define MIB_BYTES 1048576.0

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

static bool skip_part(const char **text, const char *part)
{
    size_t length = strlen(part);
    bool found = strncmp(*text, part, length) == 0 && (*text)[length] == '.';

    *text += found ? length + 1 : 0;
    return found;
}

static bool parse_after_target(const char *text, struct metric_name *name)
{
    name->operation = OP_READ;
    while (name->operation < OP_COUNT && !skip_part(&text, operations[name->operation].name))
        name->operation++;
    name->service = skip_part(&text, "service");
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        if (strcmp(text, metrics[i].name) == 0) {
            name->base = text;
            name->quantity = metrics[i].quantity;
            name->higher_is_better = metrics[i].higher_is_better;
            return !name->service || name->quantity == QUANTITY_MILLISECONDS;
        }
    }
    return false;
}

bool metric_name_parse(const char *text, struct metric_name *name)
{
    struct value_text target = { "" };
    size_t length = strcspn(text, ".");
    uint64_t unused;

    *name = (struct metric_name){ 0 };
    if (parse_after_target(text, name))
        return true;
    if (!text[length] || length >= sizeof target.text)
        return false;
    memcpy(target.text, text, length);
    name->target_length = length;
    return value_parse(F_TARGET_NAME, target.text, &unused) &&
           parse_after_target(text + length + 1, name);
}

char *metric_name_complaint(const char *text)
{
    const char *percentile = strstr(text, "p9");
    const char *dot = strrchr(text, '.');
    struct suggestion nearest = { .typed = percentile ? percentile : dot ? dot + 1 : text };

    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        suggestion_offer(&nearest, metrics[i].name);
    if (nearest.best && strcmp(nearest.best, nearest.typed) == 0)
        nearest.best = NULL;
    return text_format(
        "there is no metric \"%s\": it must be [target.][read.|write.|flush.|trim.|commit.] "
        "and then ios, bytes, iops, mibps, sustained, errors, depth, backlog, shortfall, "
        "outstanding, cpu, cpu_us_per_io, or [service.] and mean, min, p50, p90, p95, p99, p99.9 "
        "and so on, or max%s",
        text, suggestion_text(&nearest).text);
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

const char *quantity_examples(enum quantity quantity)
{
    static const char *const examples[] = {
        [QUANTITY_COUNT] = "0, 500 or 20k",
        [QUANTITY_BYTES] = "4096 or 10G",
        [QUANTITY_IOPS] = "5000 or 50k",
        [QUANTITY_MIBPS] = "500 (MiB/s), 500MB/s or 2GiB/s",
        [QUANTITY_MILLISECONDS] = "500us, 2ms or 1s",
        [QUANTITY_DEPTH] = "7.5",
        [QUANTITY_PERCENT] = "5%",
        [QUANTITY_MICROSECONDS] = "4us",
    };

    return examples[quantity];
}
