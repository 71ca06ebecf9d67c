#include "run/log.h"

#include <stdarg.h>
#include <time.h>

#include "base/notice.h"

static bool dots_open;

void log_end_dots(const struct run_setting *setting)
{
    if (dots_open) {
        fputc('\n', setting->log);
        fflush(setting->log);
    }
    dots_open = false;
}

void log_dots(const struct run_setting *setting, uint64_t count)
{
    if (count == 0 || !setting->log)
        return;
    notice_status_line(NULL);
    for (; count > 0; count--)
        fputc('.', setting->log);
    fflush(setting->log);
    dots_open = true;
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
    fprintf(setting->log, "%s: ", stamp);
    va_start(args, format);
    vfprintf(setting->log, format, args);
    va_end(args);
    fputc('\n', setting->log);
    fflush(setting->log);
}
