#include "profile/value.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "profile/profile.h"
#include "profile/suggest.h"
#include "xml/writer.h"

static const char *const reserved_names[] = { "span", "read",    "write", "flush",
                                              "trim", "service", NULL };

struct decimal {
    uint64_t whole;
    uint64_t fraction; /* out of `scale`; digits past the 18th are dropped */
    uint64_t scale;
    bool has_point;
};

/* Returns what follows the number, or NULL if there is none or it overflows. */
static const char *scan_decimal(const char *text, struct decimal *number)
{
    const char *start = text;

    *number = (struct decimal){ .scale = 1 };
    for (; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(number->whole, 10, &number->whole) ||
            __builtin_add_overflow(number->whole, *text - '0', &number->whole))
            return NULL;
    number->has_point = *text == '.';
    for (text += number->has_point; isdigit((unsigned char)*text); text++) {
        if (number->scale < DECIMAL_ONE * DECIMAL_ONE) {
            number->fraction = number->fraction * 10 + (uint64_t)(*text - '0');
            number->scale *= 10;
        }
    }
    return text - start > number->has_point ? text : NULL;
}

static bool scale_decimal(const struct decimal *number, uint64_t unit, uint64_t *result)
{
    wide_t total = (wide_t)number->whole * unit + (wide_t)number->fraction * unit / number->scale;

    *result = (uint64_t)total;
    return total <= UINT64_MAX;
}

/* 0 if the text is no unit. */
static uint64_t size_unit(const char *suffix, uint64_t block_bytes)
{
    static const char letters[] = "kmgt";

    if (!*suffix)
        return 1;
    if (strcasecmp(suffix, "b") == 0)
        return block_bytes;

    const char *letter = strchr(letters, tolower((unsigned char)*suffix++));
    if (!letter || (*suffix && strcasecmp(suffix, "b") != 0 && strcasecmp(suffix, "ib") != 0))
        return 0;
    return UINT64_C(1) << (10 * (letter - letters + 1));
}

bool value_parse_size(const char *text, uint64_t block_bytes, uint64_t *bytes)
{
    struct decimal number;
    const char *suffix = scan_decimal(text, &number);

    /* A point needs a unit, since many countries write four thousand as 4.000. */
    if (!suffix || (number.has_point && !*suffix))
        return false;

    uint64_t unit = size_unit(suffix + (*suffix == ' ' && suffix[1]), block_bytes);
    return unit && (wide_t)number.fraction * unit % number.scale == 0 &&
           scale_decimal(&number, unit, bytes);
}

bool value_parse_range(const char *text, uint64_t *least_bytes, uint64_t *most_bytes)
{
    const char *dots = strstr(text, "..");
    char *least = dots ? text_format("%.*s", (int)(dots - text), text) : text_copy(text);
    bool valid = !strstr(text, "...") && value_parse_size(least, 0, least_bytes) &&
                 value_parse_size(dots ? dots + 2 : text, 0, most_bytes);

    free(least);
    return valid;
}

static uint64_t unit_of(enum field_kind kind)
{
    return kind == KIND_SECONDS        ? NS_PER_S
           : kind == KIND_MILLISECONDS ? NS_PER_MS
           : kind == KIND_DECIMAL      ? DECIMAL_ONE
                                       : 1;
}

static bool parse_number(const char *text, uint64_t unit, uint64_t *result)
{
    struct decimal number;
    const char *rest = scan_decimal(text + (*text == '+'), &number);

    return rest && !*rest && (unit > 1 || !number.has_point) &&
           scale_decimal(&number, unit, result);
}

/* 5k or 1.5M, if that is whole. */
static bool parse_thousands(const char *text, uint64_t *count)
{
    struct decimal number;
    const char *suffix = scan_decimal(text, &number);

    if (!suffix || !*suffix)
        return false;
    suffix += *suffix == ' ';

    uint64_t unit = strcasecmp(suffix, "k") == 0 ? 1000 : strcmp(suffix, "M") == 0 ? 1000000 : 0;
    return unit && (wide_t)number.fraction * unit % number.scale == 0 &&
           scale_decimal(&number, unit, count);
}

static bool parse_percent(const char *text, uint64_t unit, uint64_t *percent)
{
    struct decimal number;
    const char *suffix = scan_decimal(text, &number);

    return suffix && strcmp(suffix + (*suffix == ' '), "%") == 0 &&
           (unit > 1 || !strchr(text, '.')) && scale_decimal(&number, unit, percent);
}

/* The B must be a capital, since Mb/s counts bits. */
static bool parse_byte_rate(const char *text, uint64_t *bytes_per_ms)
{
    static const struct {
        const char *suffix;
        uint64_t bytes;
    } units[] = {
        { "kB/s", 1000 }, { "KB/s", 1000 },       { "KiB/s", KIB }, { "MB/s", 1000000 },
        { "MiB/s", MIB }, { "GB/s", 1000000000 }, { "GiB/s", GIB },
    };
    struct decimal number;
    const char *suffix = scan_decimal(text, &number);
    uint64_t per_second;

    for (size_t i = 0; suffix && i < COUNT_OF(units); i++) {
        if (strcmp(suffix + (*suffix == ' '), units[i].suffix) == 0 &&
            scale_decimal(&number, units[i].bytes, &per_second)) {
            *bytes_per_ms = add_capped(per_second, 500) / 1000;
            /* A limit that rounds to 0 would be none at all. */
            return *bytes_per_ms > 0 || (number.whole == 0 && number.fraction == 0);
        }
    }
    return false;
}

/* A number without a suffix is in `bare_unit_ns`. */
static bool parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *time_ns)
{
    static const struct {
        const char *suffix;
        uint64_t ns;
    } units[] = {
        { "us", NS_PER_US },    { "ms", NS_PER_MS },      { "s", NS_PER_S },
        { "m", 60 * NS_PER_S }, { "h", 3600 * NS_PER_S },
    };
    struct decimal number;
    const char *suffix = scan_decimal(text + (*text == '+'), &number);

    if (suffix && !*suffix)
        return scale_decimal(&number, bare_unit_ns, time_ns);
    for (size_t i = 0; suffix && i < COUNT_OF(units); i++)
        if (strcmp(suffix + (*suffix == ' '), units[i].suffix) == 0)
            return scale_decimal(&number, units[i].ns, time_ns);
    return false;
}

static bool parse_whole_milliseconds(const char *text, uint64_t *time_ms)
{
    uint64_t time_ns = 0;

    /* A point needs a unit, since many countries write a thousand as 1.000. */
    if (!text[strspn(text, "+." DIGITS)])
        return parse_number(text, 1, time_ms);

    bool whole = parse_time(text, NS_PER_MS, &time_ns) && time_ns % NS_PER_MS == 0;
    *time_ms = time_ns / NS_PER_MS;
    return whole;
}

static bool parse_mask(const char *text, uint64_t *mask)
{
    if (strncasecmp(text, "0x", 2) != 0)
        return false;

    size_t digits = strspn(text + 2, DIGITS "abcdefABCDEF");
    *mask = strtoull(text, NULL, 16);
    return digits >= 1 && digits <= 16 && !text[2 + digits];
}

static bool parse_choice(const char *const *choices, const char *text, uint64_t *index)
{
    for (*index = 0; choices && choices[*index]; ++*index)
        if (*text && strcmp(choices[*index], text) == 0)
            return true;
    *index = 0;
    return false;
}

static bool is_name(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz" DIGITS "_-");
    uint64_t index;

    return islower((unsigned char)*text) && !text[length] && length < NAME_BYTES &&
           !parse_choice(reserved_names, text, &index);
}

bool value_parse(enum field_id id, const char *text, uint64_t *number)
{
    const struct field *field = &fields[id];
    uint64_t least;
    bool well_formed;

    if (parse_choice(field->choices, text, number))
        return true;
    switch (field->kind) {
    case KIND_GROUP:
    case KIND_CHOICE:
        return false;
    case KIND_TEXT:
    case KIND_PROSE:
        return true;
    case KIND_NAME:
        return is_name(text);
    case KIND_BOOL:
        *number = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
        return *number || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0;
    case KIND_MASK:
        return parse_mask(text, number);
    case KIND_SIZE:
        well_formed = field_is(id, RANGE)
                          ? value_parse_range(text, &least, number) && least <= *number
                          : value_parse_size(text, 0, number);
        break;
    case KIND_SECONDS:
    case KIND_MILLISECONDS:
        well_formed = parse_time(text, unit_of(field->kind), number);
        break;
    case KIND_WHOLE_MILLISECONDS:
        well_formed = parse_whole_milliseconds(text, number);
        break;
    default:
        well_formed = parse_number(text, unit_of(field->kind), number) ||
                      (field_is(id, THOUSANDS) && parse_thousands(text, number)) ||
                      (field_is(id, IN_PERCENT) && parse_percent(text, DECIMAL_ONE, number)) ||
                      (id == F_LOAD && parse_percent(text, 1, number)) ||
                      (field_is(id, BYTE_RATE) && parse_byte_rate(text, number));
    }
    return well_formed && *number >= field->min && *number <= field->max;
}

struct value_text value_format(enum field_id id, uint64_t number)
{
    const struct field *field = &fields[id];
    uint64_t unit = unit_of(field->kind);
    struct value_text value;

    if (field->kind == KIND_BOOL)
        snprintf(value.text, sizeof value.text, "%s", number ? "true" : "false");
    else if (field->kind == KIND_CHOICE || (field->choices && number == 0))
        snprintf(value.text, sizeof value.text, "%s", field->choices[number]);
    else if (field->kind == KIND_MASK)
        snprintf(value.text, sizeof value.text, "0x%" PRIx64, number);
    else if (number % unit == 0)
        snprintf(value.text, sizeof value.text, "%" PRIu64, number / unit);
    else
        for (int end = snprintf(value.text, sizeof value.text, "%" PRIu64 ".%09" PRIu64,
                                number / unit, number % unit * (DECIMAL_ONE / unit));
             value.text[--end] == '0';)
            value.text[end] = '\0';
    if (field_is(id, IN_PERCENT))
        memcpy(strchr(value.text, '\0'), "%", sizeof "%");
    return value;
}

struct value_text value_with_unit(enum field_id id, uint64_t number)
{
    static const struct unit {
        const char *suffix;
        uint64_t amount;
    } sizes[] = { { "T", 1024 * GIB }, { "G", GIB }, { "M", MIB }, { "K", KIB }, { 0 } },
      times[] = { { "h", 3600 * NS_PER_S }, { "m", 60 * NS_PER_S }, { "s", NS_PER_S },
                  { "ms", NS_PER_MS },      { "us", NS_PER_US },    { 0 } };
    enum field_kind kind = fields[id].kind;
    bool is_time = kind >= KIND_SECONDS && kind <= KIND_WHOLE_MILLISECONDS;
    uint64_t amount = kind == KIND_WHOLE_MILLISECONDS ? number * NS_PER_MS : number;
    struct value_text value = value_format(id, number);

    if (amount == 0 || (kind != KIND_SIZE && !is_time))
        return value;
    for (const struct unit *unit = is_time ? times : sizes; unit->suffix; unit++) {
        if (amount % unit->amount == 0) {
            snprintf(value.text, sizeof value.text, "%" PRIu64 "%s", amount / unit->amount,
                     unit->suffix);
            break;
        }
    }
    return value;
}

struct value_text value_respell(enum field_id id, const char *text, bool with_unit)
{
    struct value_text (*spell)(enum field_id, uint64_t) =
        with_unit ? value_with_unit : value_format;
    struct value_text range;
    uint64_t least, most;

    value_parse(id, text, &most);
    if (!field_is(id, RANGE) || !value_parse_range(text, &least, &most) || least == most)
        return spell(id, most);
    snprintf(range.text, sizeof range.text, "%.20s..%.20s", spell(id, least).text,
             spell(id, most).text);
    return range;
}

char *value_list_choices(const char *const *choices)
{
    char *list = NULL;

    for (; *choices; choices++)
        if (**choices)
            text_append(&list, "%s%s", !list ? "" : choices[1] ? ", " : " or ", *choices);
    return list;
}

static char *describe(enum field_id id)
{
    static const char *const kinds[] = {
        [KIND_GROUP] = "empty",
        [KIND_BOOL] = "true or false",
        [KIND_COUNT] = "a whole number",
        [KIND_SIZE] = "a whole number of bytes (4096, 8K, 1.5G)",
        [KIND_SECONDS] = "a number of seconds (30, 0.25, or with a unit: 500ms, 90s, 5m, 12h)",
        [KIND_MILLISECONDS] = "a number of milliseconds (10, 0.5, or with a unit: 50us, 2s, 1m)",
        [KIND_WHOLE_MILLISECONDS] = "a whole number of milliseconds (100, or with a unit: 2s, 1m)",
        [KIND_DECIMAL] = "a number",
        [KIND_MASK] = "0x and up to 16 hexadecimal digits",
        [KIND_TEXT] = "text",
        [KIND_NAME] = ("a lower-case letter and then up to 63 lower-case letters, digits, _ or -, "
                       "and none of the reserved span, read, write, flush, trim and service"),
        [KIND_PROSE] = "text",
    };
    const struct field *field = &fields[id];
    const char *what = field_is(id, IN_PERCENT) ? "a percentage (2%, 0.5%)" : kinds[field->kind];

    if (field->kind == KIND_CHOICE)
        return value_list_choices(field->choices);
    if (field->kind == KIND_BOOL || field->kind == KIND_MASK || field->kind == KIND_NAME)
        return text_copy(what);
    if (field_is(id, RANGE))
        return text_format("%s up to %s, or a range from the smaller to the larger, as in 4K..1M",
                           what, value_with_unit(id, field->max).text);
    if (field->max == UINT64_MAX)
        return text_format("%s below 2^64", what);
    if (field->min == 1 && unit_of(field->kind) > 1)
        return text_format("%s above 0, up to %s", what, value_format(id, field->max).text);
    return text_format("%s%s from %s to %s%s", field->choices ? "auto or " : "", what,
                       value_format(id, field->min).text, value_format(id, field->max).text,
                       field_is(id, BYTE_RATE) ? " in its unit, or a rate such as 50MB/s or 50MiB/s"
                       : id == F_COUNT         ? ", the limit on targets"
                                               : "");
}

static bool has_comma_in_number(const char *text)
{
    const char *rest = text + strspn(text, DIGITS ".");

    return rest > text && *rest == ',' && isdigit((unsigned char)rest[1]);
}

bool value_refuse(enum field_id id, const char *text, const char *hint, struct origin origin,
                  struct diagnostics *list)
{
    struct suggestion nearest = { .typed = text };
    char *allowed = describe(id);

    if (fields[id].choices)
        suggestion_offer_all(&nearest, fields[id].choices);
    /* MBPS is spelt much like BPMS, which is a thousand times less. */
    if (id == F_THROUGHPUT_UNIT && (!nearest.best || strcasecmp(nearest.best, text) != 0)) {
        nearest.best = NULL;
        hint =
            "; BPMS is bytes per millisecond, and for other rates the unit goes in the value, as "
            "in <Throughput>50MB/s</Throughput>";
    }
    if (id == F_RANDOM && strcasecmp(text, "true") == 0)
        hint = "; Random is the alignment of random offsets, and 0 is the block size";
    if (!*hint && !field_holds_text(id) && has_comma_in_number(text))
        hint = "; a number holds no comma, so write a fraction with a point (0.5) and thousands "
               "without a mark (1000)";
    diagnose_error(list, origin, "%s cannot be \"%s\": it must be %s%s%s", fields[id].name, text,
                   allowed, suggestion_text(&nearest).text, hint);
    free(allowed);
    return false;
}

/* The length of the blank that starts the text, or 0. Web pages indent with no-break spaces. */
static size_t blank_length(const char *text)
{
    return strncmp(text, "\u00a0", 2) == 0 ? 2 : *text && strchr(BLANKS, *text);
}

char *value_trimmed(const char *text)
{
    while (blank_length(text))
        text += blank_length(text);

    char *copy = text_copy(text);
    char *end = copy;
    for (char *at = copy; *at;) {
        size_t blank = blank_length(at);

        at += blank ? blank : 1;
        end = blank ? end : at;
    }
    *end = '\0';
    return copy;
}

bool value_is_padded(const char *text)
{
    char *trimmed = text ? value_trimmed(text) : NULL;
    bool padded = trimmed && strcmp(trimmed, text) != 0;

    free(trimmed);
    return padded;
}

bool value_fits_xml(const char *text)
{
    char *clean = text ? xml_clean_text(text) : NULL;
    bool fits = !clean || strcmp(clean, text) == 0;

    free(clean);
    return fits;
}

size_t list_width(const char *keys)
{
    size_t width = 1;

    for (; *keys; keys++)
        width += *keys == ':';
    return width;
}

/* Copies one part to the buffer, and returns what follows it, or NULL if a quote is left open. */
static const char *scan_part(const char *text, const char *stops, char *part)
{
    if (*text != '"') {
        size_t length = strcspn(text, stops);
        const char *end = text + length;

        while (length > 0 && strchr(BLANKS, text[length - 1]))
            length--;
        *(char *)mempcpy(part, text, length) = '\0';
        return end;
    }
    for (text++; *text != '"' || *++text == '"'; *part++ = *text++)
        if (!*text)
            return NULL;
    *part = '\0';
    return !*text || strchr(stops, *text) ? text : NULL;
}

/* Returns what is wrong, or NULL. */
static const char *split(const char *text, bool by_commas, struct value_list *values, char *part)
{
    const char *stops = (by_commas ? ":," : ":" BLANKS) + (values->width == 1);

    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        text = scan_part(text, stops, part);
        if (!text)
            return "has a value whose quotes are not closed";
        if (!*part)
            return "has an empty value";
        *ARRAY_APPEND(values->parts, values->count) = text_copy(part);
        if ((*text == ':') != (values->count % values->width != 0))
            return "needs one value for each of its keys in every entry, as in 1:8";
        if (values->count / values->width > LIMIT_RUNS)
            return "has more values than the limit of 100,000 runs in a batch";
        text += *text != '\0';
    }
    return values->count % values->width ? "has an empty value" : NULL;
}

bool list_split(const char *text, size_t width, bool by_commas, struct value_list *values,
                struct origin origin, struct diagnostics *list)
{
    char *part = text_copy(text);

    *values = (struct value_list){ .width = width };

    const char *problem = split(text, by_commas, values, part);
    free(part);
    return !problem || diagnose_error(list, origin, "Vary %s", problem);
}

char *list_join(const struct value_list *values)
{
    struct strbuf joined;

    strbuf_open(&joined);
    for (size_t i = 0; i < values->count; i++) {
        const char *part = values->parts[i];
        const char *quote =
            strpbrk(part, values->width > 1 ? ":\"" BLANKS : "\"" BLANKS) ? "\"" : "";

        fprintf(joined.stream, "%s%s", i == 0 ? "" : i % values->width ? ":" : " ", quote);
        for (; *part; part++)
            fprintf(joined.stream, "%c%s", *part, *part == '"' ? quote : "");
        fputs(quote, joined.stream);
    }
    strbuf_close(&joined);
    return joined.text;
}

void list_free(struct value_list *values)
{
    for (size_t i = 0; i < values->count; i++)
        free(values->parts[i]);
    free(values->parts);
    *values = (struct value_list){ 0 };
}
