/* Allocation for bookkeeping. These never return NULL: the process ends with status 1 instead.
 * What grows with the workload is added up and checked before a run starts. Release with free(). */
#pragma once
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Ends the process in the same way, for what a library could not allocate. */
_Noreturn void memory_exhausted(void);

/* Sets what is called before the process ends in that way; NULL for nothing. It must not allocate.
 */
void memory_on_exhaustion(void (*rescue)(void *context), void *context);

NEVER_NULL void *memory_zeroed(size_t count, size_t item_bytes);
NEVER_NULL void *memory_copy(const void *items, size_t count, size_t item_bytes);
NEVER_NULL void *memory_resize(void *items, size_t count, size_t item_bytes);

/* Makes room for item number `count`, zeroed, in an array that only this function has grown. */
NEVER_NULL void *memory_grow(void *items, size_t count, size_t item_bytes);

/* Adds a zeroed item to an array that starts as NULL, and gives its address. */
#define ARRAY_APPEND(items, count)                                                                 \
    ((items) = memory_grow((items), (count), sizeof *(items)), &(items)[(count)++])

NEVER_NULL char *text_copy(const char *text);
NEVER_NULL PRINTF_LIKE(1) char *text_format(const char *format, ...);
NEVER_NULL __attribute__((format(printf, 1, 0))) char *text_vformat(const char *format,
                                                                    va_list args);

/* Appends to *text, which may be NULL. For sentences: it measures the string each time. */
PRINTF_LIKE(2) void text_append(char **text, const char *format, ...);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Text that is built in memory through a stream. Write to `stream` between open and close, and do
 * not move the struct meanwhile. */
struct strbuf {
    FILE *stream;
    char *text; /* after closing; free it */
    size_t bytes;
};

void strbuf_open(struct strbuf *strbuf);
void strbuf_close(struct strbuf *strbuf);
