/* The flags whose value is one number or size. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/flags_reader.h"
#include "profile/value.h"

bool flag_size(struct flag_reader *reader, const struct flag_use *use, const char *text,
               size_t length, uint64_t *bytes)
{
    char *size = text_format("%.*s", (int)length, text);
    bool ok = value_parse_size(size, reader->block_bytes, bytes) ||
              flag_error(reader, use,
                         "\"%s\" is not a size: it must be a whole number of bytes below 2^64, "
                         "such as 4096, 8K, 1.5G or 4b (blocks)",
                         size);

    free(size);
    return ok &&
           (*bytes >= use->flag->least || flag_error(reader, use, "the size must be above 0"));
}

static const char *value_or_bare(const struct flag_use *use)
{
    return *use->value ? use->value : use->flag->bare;
}

/* Gives what follows the number, or NULL after an error. */
static const char *scan_number(struct flag_reader *reader, const struct flag_use *use,
                               bool fractions, struct flag_number *number)
{
    const char *text = value_or_bare(use);
    const char *digits = text + (*text == '-' || *text == '+');
    size_t length = strspn(digits, DIGITS);

    if (fractions && digits[length] == '.' &&
        (length > 0 || isdigit((unsigned char)digits[length + 1])))
        length += 1 + strspn(digits + length + 1, DIGITS);
    if (length == 0) {
        (void)flag_error(reader, use, "%s needs a number, and \"%s\" is not one", use->flag->key,
                         text);
        return NULL;
    }

    char *bare_digits = text_format("%.*s", (int)length, digits);
    *number = (struct flag_number){ digits, (int)length, *text == '-', strtod(bare_digits, NULL) };
    free(bare_digits);
    if (number->value > INT32_MAX) {
        (void)flag_error(reader, use, "the number must be at most %d", INT32_MAX);
        return NULL;
    }
    return digits + length;
}

static void warn_of_ignored(struct flag_reader *reader, const struct flag_use *use,
                            const char *rest)
{
    diagnose_warning(reader->list, (struct origin){ use->text, 0 },
                     "read as %.*s; the \"%s\" after it is ignored", (int)(rest - use->value),
                     use->value, rest);
}

/* As lenient as the scripts in the field need: what follows the digits only earns a warning. */
static bool scan_count(struct flag_reader *reader, const struct flag_use *use,
                       struct flag_number *number)
{
    const char *rest = scan_number(reader, use, false, number);

    if (rest && *rest)
        warn_of_ignored(reader, use, rest);
    return rest != NULL;
}

static bool check_sign(struct flag_reader *reader, const struct flag_use *use,
                       const struct flag_number *number)
{
    if (number->value > 0 ? number->negative : use->flag->least > 0)
        return flag_error(reader, use, "%s must be %s", use->flag->key,
                          use->flag->least ? "above 0" : "0 or more");
    return true;
}

bool flag_scan_unsigned(struct flag_reader *reader, const struct flag_use *use,
                        struct flag_number *number)
{
    return scan_count(reader, use, number) && check_sign(reader, use, number);
}

bool flag_read_int(struct flag_reader *reader, const struct flag_use *use)
{
    struct flag_number number;

    return flag_scan_unsigned(reader, use, &number) &&
           flag_set_number(reader, use, use->flag->key, (uint64_t)number.value);
}

/* DiskSpd ignores what follows the digits, so scripts spell units out: -d60sec. A lone M stays
 * unknown, since it could as well mean a million. */
static const char *short_time_unit(const char *typed)
{
    static const struct {
        const char *word, *unit;
        size_t least_letters;
    } words[] = {
        { "seconds", "s", 1 }, { "secs", "s", 4 },  { "msecs", "ms", 2 }, { "minutes", "m", 3 },
        { "mins", "m", 4 },    { "hours", "h", 1 }, { "hrs", "h", 2 },
    };

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(typed) >= words[i].least_letters &&
            strncasecmp(typed, words[i].word, strlen(typed)) == 0)
            return words[i].unit;
    return typed;
}

/* As in 1d, 1h30m, 1,5 or 1:30. */
static bool may_mean_a_time(const char *suffix)
{
    suffix += strspn(suffix, " ");
    return strspn(suffix, "dhmnsuwyDHMNSUWY\u00b5\u03bc") > 0 || strpbrk(suffix, DIGITS);
}

/* A suffix is ignored as it is after a count, unless that could give another time than was meant.
 */
static bool set_time(struct flag_reader *reader, const struct flag_use *use,
                     const struct flag_number *number, const char *suffix)
{
    if (*suffix && !may_mean_a_time(suffix)) {
        warn_of_ignored(reader, use, suffix);
        suffix = "";
    }

    const char *key = use->flag->key;
    enum field_id id =
        field_find(F_SPAN, key) ? field_find(F_SPAN, key) : field_find(F_TARGET, key);
    char *time = text_format("%.*s%s", number->length, number->digits,
                             short_time_unit(suffix + (*suffix == ' ')));
    uint64_t value;
    bool valid = value_parse(id, time, &value);

    free(time);
    if (valid)
        return flag_set(reader, use, key, value_format(id, value).text);

    char *complaint = value_complaint(id, use->value);
    (void)flag_error(reader, use, "%s", complaint);
    free(complaint);
    return false;
}

bool flag_read_time(struct flag_reader *reader, const struct flag_use *use)
{
    struct flag_number number;
    const char *suffix = scan_number(reader, use, true, &number);

    return suffix && check_sign(reader, use, &number) && set_time(reader, use, &number, suffix);
}

bool flag_read_size(struct flag_reader *reader, const struct flag_use *use)
{
    uint64_t bytes;

    return flag_size(reader, use, use->value, strlen(use->value), &bytes) &&
           flag_set_number(reader, use, use->flag->key, bytes);
}

/* For -D and -P, a number that is not above 0 is as good as none. */
bool flag_read_series(struct flag_reader *reader, const struct flag_use *use)
{
    struct flag_number number;
    const char *suffix = scan_number(reader, use, true, &number);

    return suffix && flag_set(reader, use, "CalculateIopsStdDev", "true") &&
           (number.negative || (number.value == 0 && !*suffix) ||
            set_time(reader, use, &number, suffix));
}

bool flag_read_progress(struct flag_reader *reader, const struct flag_use *use)
{
    struct flag_number number;

    return scan_count(reader, use, &number) &&
           flag_set_number(reader, use, use->flag->key,
                           number.value > 0 && !number.negative ? (uint64_t)number.value : 65536);
}

bool flag_read_throughput(struct flag_reader *reader, const struct flag_use *use)
{
    const char *unit = use->value + strspn(use->value, "+-" DIGITS);
    struct flag_use count = *use;

    if (*unit && strcmp(unit, "i") != 0)
        return flag_error(reader, use,
                          "Throughput is a whole number of bytes per millisecond (-g2048), or of "
                          "I/Os per second and then i (-g500i)");
    count.value = text_format(
        "%.*s", (int)(*unit && unit > use->value ? unit - use->value : (int)strlen(use->value)),
        use->value);

    bool ok = flag_read_int(reader, &count);
    free(count.value);
    return ok && flag_set(reader, use, "Throughput.unit", *unit ? "IOPS" : "BPMS");
}

bool flag_read_seed(struct flag_reader *reader, const struct flag_use *use)
{
    if (!*use->value)
        return flag_set_number(reader, use, use->flag->key,
                               clock_read_ns(CLOCK_BOOTTIME) / NS_PER_MS & UINT32_MAX);
    if (use->value[strspn(use->value, DIGITS)])
        return flag_error(reader, use, "the seed must be digits only");
    return flag_set(reader, use, use->flag->key, use->value);
}
