#include "run/log.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "base/quote.h"
#include "base/units.h"

/* A reader that has stalled gets this much when it wakes, and misses the rest. */
#define MOST_BACKLOG_BYTES (16 * MIB)

static bool dots_open;

static struct outlet *outlet_for(const struct run_setting *setting)
{
    return outlet_of(fileno(setting->log));
}

static void put(const struct run_setting *setting, const char *text, size_t bytes)
{
    if (outlet_backlog(outlet_for(setting)) < MOST_BACKLOG_BYTES)
        outlet_put(outlet_for(setting), text, bytes);
}

void log_end_dots(const struct run_setting *setting)
{
    if (dots_open)
        outlet_put(outlet_for(setting), "\n", 1);
    dots_open = false;
}

void log_dots(const struct run_setting *setting, uint64_t count)
{
    if (count == 0 || !setting->log)
        return;

    char *dots = memset(memory_zeroed(count, 1), '.', count);

    notice_flush(0);
    notice_status_line(NULL);
    put(setting, dots, count);
    dots_open = true;
    free(dots);
}

void log_line(const struct run_setting *setting, const char *format, ...)
{
    time_t now = time(NULL);
    struct tm local;
    char stamp[32] = "";
    va_list args;

    if (!setting->profile->verbose || !setting->log)
        return;
    notice_status_line(NULL);
    log_end_dots(setting);
    if (localtime_r(&now, &local))
        strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", &local);
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);

    char *shown = quote_for_terminal(text);
    char *line = text_format("%s: %s\n", stamp, shown);

    put(setting, line, strlen(line));
    free(line);
    free(shown);
    free(text);
}
