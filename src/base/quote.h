/* Users' text, made safe to show. Both give valid UTF-8 on one line, which the caller frees. */
#pragma once
#include "base/memory.h"

/* With an escape such as \x1b or \u009b in place of each character that a terminal would act on,
 * and of each byte that is not UTF-8. */
NEVER_NULL char *quote_for_terminal(const char *text);

/* The words as a command line from which a shell would read the same words back. */
NEVER_NULL char *quote_command(int count, char *const words[]);
