#include "trace/cell.h"

#include "base/arith.h"
#include "trace/scan.h"

/* A number taken apart, before it is known whether its last mark is a decimal one. */
struct written {
    wide_t digits;
    int decimals; /* the digits after `mark` */
    char mark;    /* 0 if there is none that could be a decimal mark */
    bool mark_may_group;
    int exponent;
};

static const char not_a_number[] = "is not a number";
static const char too_large[] = "is too large";
static const char rounded[] = "has been rounded to scientific notation; export it again, with the "
                              "column formatted as a number";

/* Gives ' ' for whatever only groups thousands, and 0 for what is no mark. */
static char take_mark(const char **at)
{
    if (**at == '.' || **at == ',')
        return *(*at)++;
    if (scan_char(at, ' ') || scan_char(at, '\'') || scan_text(at, "\u00a0") ||
        scan_text(at, "\u202f") || scan_text(at, "\u2019") || scan_char(at, '\xa0'))
        return ' ';
    return 0;
}

static int take_digits(const char **at, struct written *number)
{
    int count = 0;

    for (; scan_is_digit(**at); ++*at, count++) {
        uint64_t digit = (uint64_t)(**at - '0');

        number->digits = number->digits * 10 + digit;
    }
    return count;
}

static bool take_exponent(const char **at, struct written *number)
{
    uint64_t exponent;

    if (!scan_char(at, 'E') && !scan_char(at, 'e'))
        return true;

    bool is_negative = !scan_char(at, '+') && scan_char(at, '-');

    if (!scan_decimal(at, &exponent) || exponent > 99)
        return false;
    number->mark_may_group = false;
    number->exponent = is_negative ? -(int)exponent : (int)exponent;
    return true;
}

static const char *take_apart(const char *at, struct written *number)
{
    *number = (struct written){ 0 };
    if (!*at)
        return "is missing";
    if (*at == '-')
        return "is negative";
    scan_char(&at, '+');

    int count = take_digits(&at, number);
    bool can_group = count <= 3 && number->digits > 0;
    char grouping = 0;

    for (char mark; (mark = take_mark(&at));) {
        int run = take_digits(&at, number);
        bool is_group = can_group && run == 3 && (!grouping || grouping == mark);

        if (run == 0 || (number->mark && !number->mark_may_group) ||
            (!is_group && (mark == ' ' || mark == grouping)))
            return not_a_number;
        number->mark = mark;
        if (is_group && (grouping || mark == ' '))
            number->mark = 0;
        number->mark_may_group = is_group && number->mark;
        number->decimals = number->mark ? run : 0;
        grouping = mark;
        count += run;
    }
    if (count == 0 || !take_exponent(&at, number) || *at)
        return not_a_number;
    return count > 36 ? "has too many digits" : NULL;
}

/* Rounds to the nearest, and tells whether that changed it. False if it does not fit 63 bits. */
static bool scale(wide_t digits, int exponent, uint64_t *value, bool *is_exact)
{
    *is_exact = true;
    for (; exponent > 0 && digits <= INT64_MAX; exponent--)
        digits *= 10;
    for (; exponent < 0; exponent++) {
        *is_exact &= digits % 10 == 0;
        digits = (digits + (exponent == -1 ? 5 : 0)) / 10;
    }
    *value = (uint64_t)digits;
    return digits <= INT64_MAX;
}

const char *cell_read_count(const char *text, uint64_t *count)
{
    const char *at = text, *problem;
    struct written number;
    bool is_exact;

    if (scan_number(&at, count) && !*at)
        return *count <= INT64_MAX ? NULL : too_large;
    if ((problem = take_apart(text, &number)))
        return problem;
    if (number.mark_may_group) {
        /* 4,096 is no whole number unless the comma groups, but 4,000 is. */
        if (number.digits % 1000 == 0)
            return "could have three decimals or a thousands separator; export it with neither";
        number.decimals = 0;
    }
    if (number.digits && number.exponent > number.decimals)
        return rounded;
    if (!scale(number.digits, number.exponent - number.decimals, count, &is_exact))
        return too_large;
    return is_exact ? NULL : "is not a whole number";
}

const char *cell_read_time(const char *text, struct cell_times *times, uint64_t *ns)
{
    const char *at = text, *problem;
    struct written number;
    bool is_exact;

    if (times->unit_exponent == 9 && times->mark == '.' && scan_seconds(&at, ns) && !*at)
        return NULL;
    if ((problem = take_apart(text, &number)))
        return strchr(text, ':') ? "is a time of day, and must be a number of seconds" : problem;
    if (number.mark_may_group && !times->mark && number.mark != times->usual_mark)
        return "could have three decimals or a thousands separator; export it with six decimals "
               "and no separator";
    if (number.mark && times->mark && number.mark != times->mark)
        return "has a comma where earlier ones have a point, or the reverse; export the times "
               "with one decimal mark and no thousands separator";
    if (number.mark)
        times->mark = number.mark;

    int last_digit = number.exponent - number.decimals + times->unit_exponent;

    /* Only large numbers lose by it, when their last digit is worth more than a millisecond. */
    if (number.exponent > 0 && last_digit > 6)
        return rounded;
    return scale(number.digits, last_digit, ns, &is_exact) ? NULL : too_large;
}
