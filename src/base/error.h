/* Failures are returned to the caller as a sentence for a person and an exit status. The setters
 * return false, so that `return error_set(...)` ends a function that returns bool. */
#pragma once
#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_INPUT = 3,
    STATUS_REQUIRE_FAILED = 4,
    STATUS_INCONCLUSIVE = 5,
    STATUS_SIGNAL = 128, /* plus the signal's number */
};

struct error {
    enum exit_status status;
    char text[2048];
    int errnum; /* of the system call that failed, or 0 */
};

PRINTF_LIKE(3)
void error_note(struct error *err, enum exit_status status, const char *format, ...);
PRINTF_LIKE(3) void error_note_system(struct error *err, int errnum, const char *format, ...);

static inline bool error_false(void)
{
    return false;
}

/* Macros, so that compilers and analysers see the false. */

/* A failure at run time: status 1. */
#define error_set(err, ...) (error_note((err), STATUS_FAILED, __VA_ARGS__), error_false())
/* A bad command line or profile, or a limit exceeded: status 3. */
#define error_input(err, ...) (error_note((err), STATUS_BAD_INPUT, __VA_ARGS__), error_false())
/* As error_set, followed by ": " and the description of errnum. */
#define error_system(err, errnum, ...)                                                             \
    (error_note_system((err), (errnum), __VA_ARGS__), error_false())
