/* Takes words and numbers off the front of a text that ends with a NUL. Each moves `*at` only if it
 * succeeds. They are inline, and not strtoull, since a trace has millions of lines. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/clock.h"

static inline bool scan_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool scan_char(const char **at, char c)
{
    if (**at != c)
        return false;
    ++*at;
    return true;
}

static inline bool scan_text(const char **at, const char *text)
{
    const char *next = *at;

    for (; *text; text++, next++)
        if (*next != *text)
            return false;
    *at = next;
    return true;
}

/* Whether there were any. */
static inline bool scan_blanks(const char **at)
{
    const char *start = *at;

    while (**at == ' ' || **at == '\t')
        ++*at;
    return *at != start;
}

static inline bool scan_decimal(const char **at, uint64_t *number)
{
    const char *next = *at;
    uint64_t value = 0;

    for (; scan_is_digit(*next); next++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *next - '0', &value))
            return false;
    if (next == *at)
        return false;
    *at = next;
    *number = value;
    return true;
}

/* -1 if it is none. */
static inline int scan_hex_digit(char c)
{
    if (scan_is_digit(c))
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* Decimal, or hexadecimal after "0x". */
static inline bool scan_number(const char **at, uint64_t *number)
{
    const char *next = *at;
    uint64_t value = 0;

    if (!scan_text(&next, "0x") || scan_hex_digit(*next) < 0)
        return scan_decimal(at, number);
    for (; scan_hex_digit(*next) >= 0; next++) {
        if (value >> 60)
            return false;
        value = value << 4 | (uint64_t)scan_hex_digit(*next);
    }
    *at = next;
    *number = value;
    return true;
}

/* Seconds, with or without a fraction, up to the year 2262. */
static inline bool scan_seconds(const char **at, uint64_t *ns)
{
    const char *next = *at;
    uint64_t seconds, fraction = 0, unit = NS_PER_S;

    if (!scan_decimal(&next, &seconds) || seconds >= INT64_MAX / NS_PER_S)
        return false;
    if (next[0] == '.' && scan_is_digit(next[1]))
        for (next++; scan_is_digit(*next); next++)
            if (unit > 1) {
                fraction = fraction * 10 + (uint64_t)(*next - '0');
                unit /= 10;
            }
    *at = next;
    *ns = seconds * NS_PER_S + fraction * unit;
    return true;
}

/* The start of the line after the one at `at`, or the text's end. */
static inline const char *scan_next_line(const char *at)
{
    at += strcspn(at, "\r\n");
    return at + strspn(at, "\r\n");
}
