/* Messages for the person at the terminal, on standard error. Main thread only. */
#pragma once
#include "base/error.h"

/* Prints "diskspd: warning: ...". A batch repeats its runs, so each text is printed only once. */
PRINTF_LIKE(1) void notice_warning(const char *format, ...);

/* The same for another process's warning, which is printed after its origin unless it is no news.
 */
void notice_warning_from(const char *origin, const char *text);

/* For a process that another speaks for: from now on its warnings go to `take`, and notice_info
 * prints nothing. */
void notice_divert(void (*take)(const char *warning));

/* Prints "diskspd: error: ...". */
PRINTF_LIKE(1) void notice_error(const char *format, ...);

/* Prints "diskspd: ...". */
PRINTF_LIKE(1) void notice_info(const char *format, ...);

/* Draws a line that the next one, or any message, replaces. NULL erases it. For terminals. */
void notice_status_line(const char *line);
