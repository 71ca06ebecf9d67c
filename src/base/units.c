#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"

#include "base/memory.h"

/* About three significant digits, without a trailing ".0". */
static struct units_text with_unit(double value, const char *unit)
{
    struct units_text out;

    if (value >= 99.95)
        snprintf(out.text, sizeof out.text, "%.0f %s", value, unit);
    else
        snprintf(out.text, sizeof out.text, "%.3g %s", value, unit);
    return out;
}

struct units_text units_size(uint64_t bytes)
{
    static const char *const names[] = { "bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    double value = (double)bytes;
    size_t unit = 0;

    for (; value >= 1024 && unit + 1 < COUNT_OF(names); unit++)
        value /= 1024;
    return with_unit(value, bytes == 1 ? "byte" : names[unit]);
}

struct units_text units_time(double ns)
{
    static const struct {
        double from_ns, unit_ns;
        const char *name;
    } units[] = {
        { 7200e9, 3600e9, "h" }, { 120e9, 60e9, "min" }, { 1e9, 1e9, "s" },
        { 1e6, 1e6, "ms" },      { 1e3, 1e3, "µs" },
    };

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (ns >= units[i].from_ns)
            return with_unit(ns / units[i].unit_ns, units[i].name);
    return with_unit(ns, ns == 0 ? "s" : "ns");
}

int units_decimals(double value, int digits, int least)
{
    int decimals = least;

    while (value > 0 && decimals < 9 && value * pow(10, decimals) < pow(10, digits - 1))
        decimals++;
    return decimals;
}

struct units_text units_count(uint64_t count)
{
    struct units_text out = { { 0 } };
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);

    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            out.text[to++] = ',';
        out.text[to++] = digits[from];
    }
    return out;
}

uint64_t units_round_down(uint64_t count)
{
    uint64_t unit = 1;

    while (count / unit >= 1000)
        unit *= 10;
    return count - count % unit;
}

struct units_text units_utc(uint64_t wall_ns)
{
    time_t seconds = (time_t)(wall_ns / NS_PER_S);
    struct units_text out;
    size_t length =
        strftime(out.text, sizeof out.text, "%FT%T", gmtime_r(&seconds, &(struct tm){ 0 }));

    snprintf(out.text + length, sizeof out.text - length, ".%03" PRIu64 "Z",
             wall_ns % NS_PER_S / NS_PER_MS);
    return out;
}
