#include "fit/figures.h"

#include <math.h>
#include <string.h>

#include "base/wrap.h"

struct units_text figures_number(double value)
{
    struct units_text out;

    if (value >= 99.95)
        return units_count((uint64_t)fmin(round(value), 0x1p63));
    snprintf(out.text, sizeof out.text, "%.*f", units_decimals(value, 3, 0), value);
    return out;
}

struct units_text figures_percent(double share)
{
    struct units_text out;

    if (share < 0.001)
        return (struct units_text){ "under 0.1" };
    snprintf(out.text, sizeof out.text, "%.*f", share < 0.0995 ? 1 : 0, 100 * share);
    return out;
}

void figures_cell(FILE *out, size_t columns, const char *text)
{
    size_t width = wrap_width(text, strlen(text));

    fprintf(out, "%*s%s", width < columns ? (int)(columns - width) : 1, "", text);
}
