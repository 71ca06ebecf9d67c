/* Messages for the person at the terminal, on standard error. Control characters in them are
 * escaped, and none waits for a reader that has stalled. Main thread only. */
#pragma once
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Prints "diskspd: warning: ...". A batch repeats its runs, so each text is printed only once.
 *
 * If the format's first conversion is %s, that argument is the warning's subject, usually a path.
 * Warnings that differ only in their subject are one warning, which names them all. */
PRINTF_LIKE(1) void notice_warning(const char *format, ...);

/* The same in two steps. Any thread may take the first; the second frees the text. */
struct notice_draft {
    char *text;
    size_t subject_at;
    size_t subject_bytes;
};

__attribute__((format(printf, 1, 0))) struct notice_draft notice_draft(const char *format,
                                                                       va_list args);
void notice_warning_drafted(struct notice_draft draft);

/* The same for another process's warning, which is printed after its origin unless it is no news.
 */
void notice_warning_from(const char *origin, const char *text);

/* While this is on, a warning waits for others of its kind, until notice_flush or any other
 * message. */
void notice_gather(bool on);

/* While this is on, only an error is printed, after the warnings that came before it. */
void notice_hold(bool on);

/* For a program that spells its options otherwise: from now on each message is shown as `respell`
 * gives it, which is then freed. */
void notice_respell(char *(*respell)(const char *text));

/* Prints the warnings that wait, if the oldest has done so for `age_ns`. */
void notice_flush(uint64_t age_ns);

/* Adds a warning that a stored result holds to those that notice_each_warning gives. It is not
 * printed. */
void notice_recall(const char *text);

/* Calls `take` with each warning so far, once, the recalled ones first. */
void notice_each_warning(void (*take)(void *context, const char *text), void *context);

/* For a process that another speaks for: from now on its warnings go to `take`, and notice_info
 * prints nothing. */
void notice_divert(void (*take)(const char *warning));

/* Prints "diskspd: error: ...". */
PRINTF_LIKE(1) void notice_error(const char *format, ...);

/* Prints "diskspd: ...". */
PRINTF_LIKE(1) void notice_info(const char *format, ...);

/* The same for what the user has just asked for, which notice_hold does not keep back. */
PRINTF_LIKE(1) void notice_answer(const char *format, ...);

/* Draws a line that the next one, or any message, replaces. NULL erases it. For terminals. */
void notice_status_line(const char *line);
