#include "analysis/finding.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

const char *check_status_name(enum check_status status)
{
    static const char *const names[] = {
        [CHECK_OK] = "ok",
        [CHECK_NOT_CHECKED] = "not-checked",
        [CHECK_SUSPECT] = "suspect",
        [CHECK_INVALID] = "invalid",
    };

    return names[status];
}

struct finding finding_of(enum check_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    return (struct finding){ status, text };
}

struct finding finding_without_evidence(void)
{
    return finding_of(CHECK_NOT_CHECKED, "The machine's counters were not read.");
}

struct finding finding_worse(struct finding a, struct finding b)
{
    if (!a.text || (b.text && b.status > a.status)) {
        free(a.text);
        return b;
    }
    if (b.text && b.status == a.status && strcmp(a.text, b.text) != 0)
        text_append(&a.text, " %s", b.text);
    free(b.text);
    return a;
}

struct units_text share_text(double share)
{
    struct units_text out;
    double percent = 100 * share;

    snprintf(out.text, sizeof out.text, "%.*f%%", percent >= 0.05 && percent < 9.95, percent);
    return out;
}

struct units_text rough_rate_text(double per_second)
{
    return units_count(units_round_down((uint64_t)llround(per_second)));
}

struct units_text rate_text(double per_second)
{
    return units_count((uint64_t)llround(per_second));
}
