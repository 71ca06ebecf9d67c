/* Numbers as fio's jobs spell them. What fio would misread, such as 1.5m or 1min, is refused here.
 * Keeps no state. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Decimal or 0x, with k, m, g, t or p for powers of `kb_base`, and kib and so on for powers of the
 * other base. Counts take the same suffixes. */
bool fio_parse_size(const char *text, uint32_t kb_base, uint64_t *value);

/* One size, or two with "-" or ":" between them, which are put in order. */
bool fio_parse_range(const char *text, uint32_t kb_base, uint64_t *least, uint64_t *most);

/* A number without a suffix counts `unit_ns`. */
bool fio_parse_time(const char *text, uint64_t unit_ns, uint64_t *ns);

/* Whole numbers with + - * / and parentheses. False also for a result below 0 or too large. */
bool fio_calculate(const char *text, uint64_t *value);

/* A copy without the blanks around it, those of web pages included. To be freed. */
char *fio_trimmed(const char *text);

/* Replaces typographic dashes with hyphens, in place. */
void fio_plain_dashes(char *text);
