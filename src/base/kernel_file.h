/* Small text files of /proc and /sys. A file is named by a format, as in
 * kernel_line("/sys/block/%s/size", name). The caller frees every string. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arith.h"

#include "base/error.h"

/* The whole file, or NULL if it cannot be read. */
PRINTF_LIKE(1) char *kernel_text(const char *format, ...);

/* At least the first few KiB: for files that the kernel is slow to produce in full. */
PRINTF_LIKE(1) char *kernel_head(const char *format, ...);

/* The first line without surrounding blanks; NULL if that leaves nothing. */
PRINTF_LIKE(1) char *kernel_line(const char *format, ...);

/* The number that the file starts with; -1 if there is none, or it is negative or too large. */
PRINTF_LIKE(1) int64_t kernel_number(const char *format, ...);

PRINTF_LIKE(1) bool kernel_exists(const char *format, ...);

/* The path with every link resolved, or NULL. */
PRINTF_LIKE(1) char *kernel_resolve(const char *format, ...);

/* The entries of a folder in natural order, ending with NULL. None if it cannot be read. */
PRINTF_LIKE(1) char **kernel_list(const char *format, ...);
void kernel_list_free(char **names);

/* The line after this one, or NULL. */
const char *kernel_next_line(const char *line);

/* In lines such as "Dirty:  12 kB" or "pgfault 7", what follows the first `key`. NULL if there is
 * none, or no text. Points into `text`. */
const char *kernel_field(const char *text, const char *key);
bool kernel_field_number(const char *text, const char *key, uint64_t *value);

/* The rest of the key's line, as kernel_line gives it. */
char *kernel_field_copy(const char *text, const char *key);

/* Reads up to `count` numbers from one line and returns how many there were. Accepts NULL. */
size_t kernel_numbers(const char *line, uint64_t *values, size_t count);
