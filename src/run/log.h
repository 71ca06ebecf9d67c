/* The lines of -v and the dots of -P. Private to run/. */
#pragma once
#include <stdint.h>

#include "base/error.h"
#include "run/setting.h"

/* A timestamped line, if the profile is verbose. */
PRINTF_LIKE(2) void log_line(const struct run_setting *setting, const char *format, ...);

void log_dots(const struct run_setting *setting, uint64_t count);

/* Ends a line of dots, if one is open. */
void log_end_dots(const struct run_setting *setting);
