#include "fio/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"

enum { DEEPEST_PARENTHESES = 32 };

/* Leaves `text` after the number. */
static bool read_whole(const char **text, uint64_t *value)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *value = strtoull(*text, &end, strncasecmp(*text, "0x", 2) == 0 ? 16 : 10);
    *text = end;
    return errno == 0;
}

/* Programs that write jobs print whole numbers as 4096.0. */
static const char *after_zero_fraction(const char *text)
{
    return *text == '.' ? text + 1 + strspn(text + 1, "0") : text;
}

bool fio_parse_size(const char *text, uint32_t kb_base, uint64_t *value)
{
    static const char prefixes[] = "kmgtp";

    if (!read_whole(&text, value))
        return false;
    if (!*after_zero_fraction(text) || strcasecmp(text, "b") == 0)
        return true;

    const char *prefix = strchr(prefixes, tolower((unsigned char)*text++));
    bool other_base = strcasecmp(text, "ib") == 0;

    if (!prefix ||
        (*text && !other_base && strcasecmp(text, "b") != 0 && strcasecmp(text, "i") != 0))
        return false;
    for (const char *power = prefixes; power <= prefix; power++)
        *value = multiply_capped(*value, other_base == (kb_base == 1024) ? 1000 : 1024);
    return *value != UINT64_MAX;
}

bool fio_parse_range(const char *text, uint32_t kb_base, uint64_t *least, uint64_t *most)
{
    size_t length = strcspn(text, "-:");
    char *first = text_format("%.*s", (int)length, text);
    uint64_t a = 0, b = 0;
    bool parsed = fio_parse_size(first, kb_base, &a) &&
                  fio_parse_size(text[length] ? text + length + 1 : first, kb_base, &b);

    free(first);
    *least = min_u64(a, b);
    *most = max_u64(a, b);
    return parsed;
}

bool fio_parse_time(const char *text, uint64_t unit_ns, uint64_t *ns)
{
    const struct {
        const char *suffix;
        uint64_t ns;
    } units[] = { { "", unit_ns },        { "us", NS_PER_US },      { "usec", NS_PER_US },
                  { "ms", NS_PER_MS },    { "msec", NS_PER_MS },    { "s", NS_PER_S },
                  { "m", 60 * NS_PER_S }, { "h", 3600 * NS_PER_S }, { "d", 86400 * NS_PER_S } };

    if (strncasecmp(text, "0x", 2) == 0 || !read_whole(&text, ns))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(after_zero_fraction(text), units[i].suffix) == 0)
            return !__builtin_mul_overflow(*ns, units[i].ns, ns);
    return false;
}

static char next_symbol(const char **text)
{
    *text += strspn(*text, " \t");
    return **text;
}

static bool read_sum(const char **text, unsigned depth, int64_t *sum);

static bool read_factor(const char **text, unsigned depth, int64_t *factor)
{
    uint64_t whole;

    if (next_symbol(text) == '(') {
        ++*text;
        return depth < DEEPEST_PARENTHESES && read_sum(text, depth + 1, factor) &&
               *(*text)++ == ')';
    }
    if (!read_whole(text, &whole) || whole > INT64_MAX)
        return false;
    *factor = (int64_t)whole;
    return true;
}

static bool read_product(const char **text, unsigned depth, int64_t *product)
{
    if (!read_factor(text, depth, product))
        return false;
    for (char symbol; (symbol = next_symbol(text)) == '*' || symbol == '/';) {
        int64_t factor;

        ++*text;
        if (!read_factor(text, depth, &factor) ||
            (symbol == '*' ? __builtin_mul_overflow(*product, factor, product) : factor <= 0))
            return false;
        if (symbol == '/')
            *product /= factor;
    }
    return true;
}

static bool read_sum(const char **text, unsigned depth, int64_t *sum)
{
    if (!read_product(text, depth, sum))
        return false;
    for (char symbol; (symbol = next_symbol(text)) == '+' || symbol == '-';) {
        int64_t term;

        ++*text;
        if (!read_product(text, depth, &term) ||
            (symbol == '+' ? __builtin_add_overflow(*sum, term, sum)
                           : __builtin_sub_overflow(*sum, term, sum)))
            return false;
    }
    return true;
}

bool fio_calculate(const char *text, uint64_t *value)
{
    int64_t sum = 0;
    bool valid = read_sum(&text, 0, &sum) && !*text && sum >= 0;

    *value = (uint64_t)sum;
    return valid;
}

/* The length of the blank that the `length` bytes of the text start or end with; or 0. */
static size_t blank_at(const char *text, size_t length, bool at_end)
{
    /* After the plain ones: the end of a DOS file, spaces that do not break or have a fixed width,
     * and marks that have no width. */
    static const char *const blanks[] = { " ",      "\t",     "\r",     "\n",     "\f",
                                          "\x1a",   "\u00a0", "\u2002", "\u2003", "\u2007",
                                          "\u2009", "\u202f", "\u3000", "\u200b", "\u200e",
                                          "\u2060", "\ufeff" };

    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        size_t bytes = strlen(blanks[i]);

        if (bytes <= length && memcmp(at_end ? text + length - bytes : text, blanks[i], bytes) == 0)
            return bytes;
    }
    return 0;
}

char *fio_trimmed(const char *text)
{
    size_t length = strlen(text);

    for (size_t bytes; (bytes = blank_at(text, length, false)); length -= bytes)
        text += bytes;
    for (size_t bytes; (bytes = blank_at(text, length, true));)
        length -= bytes;
    return text_format("%.*s", (int)length, text);
}

void fio_plain_dashes(char *text)
{
    static const char dashes[][4] = { "\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2212" };
    char *out = text;

    while (*text) {
        bool is_dash = false;

        for (size_t i = 0; i < COUNT_OF(dashes); i++)
            is_dash = is_dash || text_starts_with(text, dashes[i]);
        *out++ = (char)(is_dash ? '-' : *text);
        text += is_dash ? sizeof *dashes - 1 : 1;
    }
    *out = '\0';
}
