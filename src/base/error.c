#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_note(struct error *err, enum exit_status status, const char *format, ...)
{
    char text[sizeof err->text]; /* an argument may be err->text itself */
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    err->status = status;
    err->errnum = 0;
    memcpy(err->text, text, strlen(text) + 1);
}

void error_note_system(struct error *err, int errnum, const char *format, ...)
{
    char text[sizeof err->text];
    char cause[128];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    error_note(err, STATUS_FAILED, "%s: %s", text, strerror_r(errnum, cause, sizeof cause));
    err->errnum = errnum;
}
