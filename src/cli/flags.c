#include "cli/flags.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/report_format.h"
#include "profile/suggest.h"
#include "profile/value.h"

/* What may be given only once, whichever flag gives it. */
enum claim {
    CLAIM_PROFILE,
    CLAIM_BASE,
    CLAIM_END,
    CLAIM_RANDOM,
    CLAIM_RATIO,
    CLAIM_STRIDE,
    CLAIM_CACHE,
    CLAIM_WRITE_THROUGH,
    CLAIM_MAPPING,
    CLAIM_BYPASS,
    CLAIM_EFFICIENCY,
    CLAIM_COUNT
};

struct cpu_item {
    struct affinity_spec cpus;
    const char *origin;
};

/* An origin is a flag as it was typed, for messages. */
struct flag_reader {
    struct options *options;
    struct diagnostics *list;

    /* The flag that is being read. */
    const struct flag *flag;
    const char *value;
    const char *origin;

    /* What the flags before it have left. */
    uint64_t block_bytes;
    const char *claims[CLAIM_COUNT]; /* origins */
    const char *random;              /* the origin of the last -r or -rs */
    const char *sequential;          /* that of the last -s or -si */
    bool has_source;
    struct cpu_item *cpu_items;
    size_t cpu_item_count;
};

#define refuse(reader, ...)                                                                        \
    (diagnose_error((reader)->list, (struct origin){ .source = (reader)->origin }, __VA_ARGS__),   \
     error_false())

struct profile_edit *flags_add_edit(struct options *options, enum edit_kind kind, const char *key,
                                    const char *value, const char *origin)
{
    struct profile_edit *edit = ARRAY_APPEND(options->request.edits, options->request.edit_count);

    edit->kind = kind;
    edit->key = text_copy(key);
    edit->value = text_copy(value);
    edit->origin = text_copy(origin);
    return edit;
}

/* Returns true, as set_number does, so that it can end the reading of a flag. */
static bool set(struct flag_reader *reader, const char *key, const char *value)
{
    flags_add_edit(reader->options, EDIT_SET, key, value, reader->origin);
    return true;
}

static bool set_number(struct flag_reader *reader, const char *key, uint64_t value)
{
    return set(reader, key, value_format(F_FILE_SIZE, value).text);
}

static bool take_claim(struct flag_reader *reader, enum claim claim)
{
    static const char *const subjects[CLAIM_COUNT] = {
        [CLAIM_PROFILE] = "the profile",
        [CLAIM_BASE] = "the base offset",
        [CLAIM_END] = "the end of the range",
        [CLAIM_RANDOM] = "the random alignment",
        [CLAIM_RATIO] = "the share of random I/O",
        [CLAIM_STRIDE] = "the stride",
        [CLAIM_CACHE] = "the cache mode",
        [CLAIM_WRITE_THROUGH] = "write-through",
        [CLAIM_MAPPING] = "mapped I/O",
        [CLAIM_BYPASS] = "BypassIO",
        [CLAIM_EFFICIENCY] = "the order of performance and efficiency cores",
    };

    if (reader->claims[claim])
        return refuse(reader, "%s can be set only once, and %s has set it", subjects[claim],
                      reader->claims[claim]);
    reader->claims[claim] = reader->origin;
    return true;
}

/* Numbers, sizes and times. */

struct number {
    const char *digits; /* and any fraction */
    int length;
    bool negative;
    double value;
};

static bool scan_size(struct flag_reader *reader, const char *text, size_t length, uint64_t *bytes)
{
    char *size = text_format("%.*s", (int)length, text);
    bool ok = value_parse_size(size, reader->block_bytes, bytes) ||
              refuse(reader,
                     "\"%s\" is not a size: it must be a whole number of bytes below 2^64, "
                     "such as 4096, 8K, 1.5G or 4b (blocks)",
                     size);

    free(size);
    return ok &&
           (*bytes > 0 || !reader->flag->above_zero || refuse(reader, "the size must be above 0"));
}

/* Gives what follows the number, or NULL after an error. */
static const char *scan_number(struct flag_reader *reader, bool fractions, struct number *number)
{
    const char *text = *reader->value ? reader->value : reader->flag->bare;
    const char *digits = text + (*text == '-' || *text == '+');
    size_t length = strspn(digits, DIGITS);

    if (fractions && digits[length] == '.' &&
        (length > 0 || isdigit((unsigned char)digits[length + 1])))
        length += 1 + strspn(digits + length + 1, DIGITS);
    if (length == 0) {
        (void)refuse(reader, "%s needs a number, and \"%s\" is not one", reader->flag->key, text);
        return NULL;
    }

    char *bare_digits = text_format("%.*s", (int)length, digits);
    *number = (struct number){ digits, (int)length, *text == '-', strtod(bare_digits, NULL) };
    free(bare_digits);
    if (number->value > INT32_MAX) {
        (void)refuse(reader, "the number must be at most %d", INT32_MAX);
        return NULL;
    }
    return digits + length;
}

static void warn_of_ignored(struct flag_reader *reader, const char *rest)
{
    diagnose_warning(reader->list, (struct origin){ .source = reader->origin },
                     "read as %.*s; the \"%s\" after it is ignored", (int)(rest - reader->value),
                     reader->value, rest);
}

/* As lenient as the scripts in the field need: what follows the digits only earns a warning. */
static bool scan_count(struct flag_reader *reader, struct number *number)
{
    const char *rest = scan_number(reader, false, number);

    if (rest && *rest)
        warn_of_ignored(reader, rest);
    return rest != NULL;
}

static bool check_sign(struct flag_reader *reader, const struct number *number)
{
    if (number->value > 0 ? number->negative : reader->flag->above_zero)
        return refuse(reader, "%s must be %s", reader->flag->key,
                      reader->flag->above_zero ? "above 0" : "0 or more");
    return true;
}

static bool read_count(struct flag_reader *reader)
{
    struct number number;

    return scan_count(reader, &number) && check_sign(reader, &number) &&
           set_number(reader, reader->flag->key, (uint64_t)number.value);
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

/* A suffix is ignored, as after a count, unless that could give another time than was meant. */
static bool set_time(struct flag_reader *reader, const struct number *number, const char *suffix)
{
    if (*suffix && !may_mean_a_time(suffix)) {
        warn_of_ignored(reader, suffix);
        suffix = "";
    }

    const char *key = reader->flag->key;
    enum field_id id =
        field_find(F_SPAN, key) ? field_find(F_SPAN, key) : field_find(F_TARGET, key);
    char *time = text_format("%.*s%s", number->length, number->digits,
                             short_time_unit(suffix + (*suffix == ' ')));
    uint64_t value;
    bool valid = value_parse(id, time, &value);

    free(time);
    return valid ? set(reader, key, value_format(id, value).text)
                 : value_refuse(id, reader->value, "", (struct origin){ .source = reader->origin },
                                reader->list);
}

static bool read_time(struct flag_reader *reader)
{
    struct number number;
    const char *suffix = scan_number(reader, true, &number);

    return suffix && check_sign(reader, &number) && set_time(reader, &number, suffix);
}

static bool read_size(struct flag_reader *reader)
{
    uint64_t bytes;

    return scan_size(reader, reader->value, strlen(reader->value), &bytes) &&
           set_number(reader, reader->flag->key, bytes);
}

/* For -D and -P, a number that is not above 0 is as good as none. */
static bool read_series(struct flag_reader *reader)
{
    struct number number;
    const char *suffix = scan_number(reader, true, &number);

    return suffix && (number.negative || (number.value == 0 && !*suffix) ||
                      set_time(reader, &number, suffix));
}

static bool read_progress(struct flag_reader *reader)
{
    struct number number;

    return scan_count(reader, &number) &&
           set_number(reader, reader->flag->key,
                      number.value > 0 && !number.negative ? (uint64_t)number.value : 65536);
}

static bool read_throughput(struct flag_reader *reader)
{
    const char *unit = reader->value + strspn(reader->value, "+-" DIGITS);
    uint64_t bytes_per_ms;

    if (strchr(unit, '/') && value_parse(F_THROUGHPUT, reader->value, &bytes_per_ms))
        return set_number(reader, reader->flag->key, bytes_per_ms) &&
               set(reader, "Throughput.unit", "BPMS");
    if (*unit && strcmp(unit, "i") != 0)
        return refuse(reader,
                      "Throughput is a whole number of bytes per millisecond (-g2048), or of "
                      "I/Os per second and then i (-g500i), or a rate such as -g50MB/s");

    char *count = text_copy(reader->value);
    if (unit > reader->value)
        count[unit - reader->value] = '\0';
    reader->value = count;

    bool ok = read_count(reader);
    reader->value = NULL;
    free(count);
    return ok && set(reader, "Throughput.unit", *unit ? "IOPS" : "BPMS");
}

static bool read_seed(struct flag_reader *reader)
{
    if (!*reader->value)
        return set_number(reader, reader->flag->key,
                          clock_read_ns(CLOCK_BOOTTIME) / NS_PER_MS & UINT32_MAX);
    if (reader->value[strspn(reader->value, DIGITS)])
        return refuse(reader, "the seed must be digits only");
    return set(reader, reader->flag->key, reader->value);
}

/* Letters, lists of CPUs and lists of ranges. */

/* Reads digits and moves past them. */
static bool take_number(const char **text, uint64_t most, uint64_t *number)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return *number <= most;
}

static bool take(const char **text, char expected)
{
    bool found = **text == expected;

    *text += found;
    return found;
}

struct letter {
    char letter;
    enum claim claim; /* CLAIM_COUNT: none */
    const char *key;  /* NULL: it only names the default */
    const char *value;
};

/* A letter may have several rows. */
static bool read_letters(struct flag_reader *reader, const char *text, const struct letter *table,
                         const char *allowed)
{
    for (; *text; text++) {
        bool known = false;

        for (const struct letter *row = table; row->letter; row++) {
            if (row->letter != *text)
                continue;
            known = true;
            if (row->claim != CLAIM_COUNT && !take_claim(reader, row->claim))
                return false;
            if (row->key)
                set(reader, row->key, row->value);
        }
        if (!known)
            return refuse(reader, "-%s takes %s", reader->flag->name, allowed);
    }
    return true;
}

static bool read_cache(struct flag_reader *reader)
{
    static const struct letter letters[] = {
        { 'b', CLAIM_CACHE, NULL, NULL },
        { 'u', CLAIM_CACHE, "DisableOSCache", "true" },
        { 'd', CLAIM_CACHE, "DisableOSCache", "true" },
        { 'r', CLAIM_CACHE, "DisableLocalCache", "true" },
        { 'h', CLAIM_CACHE, "DisableOSCache", "true" },
        { 'h', CLAIM_WRITE_THROUGH, "WriteThrough", "true" },
        { 'w', CLAIM_WRITE_THROUGH, "WriteThrough", "true" },
        { 's', CLAIM_WRITE_THROUGH, "WriteThrough", "true" },
        { 'm', CLAIM_MAPPING, "MemoryMappedIo", "true" },
        { 'y', CLAIM_BYPASS, "BypassIO", "Partial" },
        { 'Y', CLAIM_BYPASS, "BypassIO", "Full" },
        { 0 },
    };

    return read_letters(reader, *reader->value ? reader->value : reader->flag->bare, letters,
                        "the letters b, u, w, h, r, m, d, s, y and Y");
}

#define CPU_SYNTAX                                                                                 \
    "a list of CPUs (-a0,2,8-11 or -ag1,0,1), the letters c and s with one of p, e, P and E, or "  \
    "up"

static bool read_policy(struct flag_reader *reader)
{
    static const char order[] = "AffinityTraversal.Efficiency";
    static const struct letter letters[] = {
        { 'c', CLAIM_COUNT, "AffinityTraversal", "CoreAware" },
        { 's', CLAIM_COUNT, "AffinityTraversal.Group", "Span" },
        { 'p', CLAIM_EFFICIENCY, order, "PFirst" },
        { 'e', CLAIM_EFFICIENCY, order, "EFirst" },
        { 'P', CLAIM_EFFICIENCY, order, "FillPFirst" },
        { 'E', CLAIM_EFFICIENCY, order, "FillEFirst" },
        { 0 },
    };

    if (strcmp(reader->value, "up") == 0)
        return take_claim(reader, CLAIM_EFFICIENCY) && set(reader, order, "Unordered");
    return read_letters(reader, reader->value, letters, CPU_SYNTAX);
}

static void add_cpus(struct flag_reader *reader, struct affinity_spec cpus)
{
    *ARRAY_APPEND(reader->cpu_items, reader->cpu_item_count) =
        (struct cpu_item){ cpus, reader->origin };
}

/* Outside a group, a number counts through all of them. */
static bool take_cpus(struct flag_reader *reader, const char **text, uint32_t group)
{
    uint64_t first, last;

    if (!take_number(text, group ? UINT8_MAX : LAST_CPU, &first))
        return false;
    if (!take(text, '-')) {
        uint32_t beyond = first > UINT8_MAX ? (uint32_t)first / 64 : 0;

        add_cpus(reader, (struct affinity_spec){ .group = group + beyond,
                                                 .processor = (uint32_t)first - beyond * 64 });
        return true;
    }
    if (!take_number(text, group ? 63 : UINT16_MAX, &last) || last < first)
        return false;
    for (; first <= last; first = round_down(first, 64) + 64) {
        uint64_t mask =
            UINT64_MAX << first % 64 & UINT64_MAX >> (63 - min_u64(last, first | 63) % 64);

        add_cpus(reader, (struct affinity_spec){ .group = group + (uint32_t)(first / 64),
                                                 .by_mask = true,
                                                 .mask = mask });
    }
    return true;
}

static bool read_affinity(struct flag_reader *reader)
{
    const char *text = reader->value;
    uint64_t group = 0;
    bool ok;

    if (!*text || strcmp(text, "g") == 0)
        return true;
    if (*text != 'g' && !isdigit((unsigned char)*text))
        return read_policy(reader);
    do {
        bool names_group = take(&text, 'g');

        ok = names_group ? take_number(&text, UINT16_MAX, &group)
                         : take_cpus(reader, &text, (uint32_t)group);
        if (ok && names_group && (!*text || strncmp(text, ",g", 2) == 0))
            add_cpus(reader, (struct affinity_spec){ .group = (uint32_t)group, .by_mask = true });
    } while (ok && take(&text, ','));
    return (ok && !*text) || refuse(reader, "-a takes " CPU_SYNTAX);
}

static void add_affinity(struct flag_reader *reader, const struct cpu_item *item)
{
    const struct affinity_spec *cpus = &item->cpus;
    struct profile_edit *edit = flags_add_edit(
        reader->options, EDIT_ADD,
        cpus->by_mask ? "Affinity.Group" : "Affinity.AffinityGroupAssignment", "", item->origin);
    enum field_id second = cpus->by_mask ? F_CPU_SET_MASK : F_CPU_NUMBER;

    edit->attributes[0] = (struct edit_attribute){ "Group", text_format("%u", cpus->group) };
    edit->attributes[1] = (struct edit_attribute){
        fields[second].name,
        text_copy(value_format(second, cpus->by_mask ? cpus->mask : cpus->processor).text)
    };
}

static void make_mask(struct flag_reader *reader, struct cpu_item *item)
{
    struct affinity_spec *cpus = &item->cpus;

    if (cpus->by_mask)
        return;
    if (cpus->group && cpus->processor > 63)
        diagnose_error(reader->list, (struct origin){ .source = item->origin },
                       "a group has only the CPUs 0 to 63");
    *cpus = (struct affinity_spec){ .group = cpus->group + cpus->processor / 64,
                                    .by_mask = true,
                                    .mask = UINT64_C(1) << cpus->processor % 64 };
}

/* A mask lists its CPUs in rising order, so only one that lies wholly above may join it. */
static bool continues(const struct affinity_spec *low, const struct affinity_spec *high)
{
    return low->group == high->group && low->mask && low->mask < (high->mask & -high->mask);
}

/* Runs once all flags are read, as one range of CPUs decides the form of the whole list. */
static void finish_affinity(struct flag_reader *reader)
{
    struct cpu_item *items = reader->cpu_items;
    size_t count = reader->cpu_item_count;
    bool by_mask = false;

    for (size_t i = 0; i < count; i++)
        by_mask = by_mask || items[i].cpus.by_mask;
    for (size_t i = 0; by_mask && i < count; i++)
        make_mask(reader, &items[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && continues(&items[i].cpus, &items[i + 1].cpus))
            items[i + 1].cpus.mask |= items[i].cpus.mask;
        else
            add_affinity(reader, &items[i]);
    }
    free(items);
}

static bool take_range(struct flag_reader *reader, const char **text)
{
    bool in_percent = strcmp(reader->flag->name, "rdpct") == 0;
    uint64_t io_percent, extent = 0;
    bool ok = take_number(text, 100, &io_percent) && take(text, '/');

    if (ok && !in_percent) {
        if (!scan_size(reader, *text, strcspn(*text, ":"), &extent))
            return false;
        *text += strcspn(*text, ":");
    } else if (!ok || !take_number(text, 100, &extent) || extent == 0 ||
               (**text && **text != ':')) {
        return refuse(reader, "each range is a share of the I/O from 0 to 100, a slash and %s",
                      in_percent ? "a share of the target from 1 to 100, as in -rdpct90/10:5/20"
                                 : "a size, as in -rdabs90/1G:5/2G");
    }

    struct profile_edit *edit =
        flags_add_edit(reader->options, EDIT_ADD, reader->flag->key,
                       value_format(F_ABSOLUTE_RANGE, extent).text, reader->origin);
    edit->attributes[0] = (struct edit_attribute){ "IO", text_format("%u", (unsigned)io_percent) };
    return true;
}

static bool read_distribution(struct flag_reader *reader)
{
    const char *text = reader->value;

    if (strcmp(reader->flag->name, "rd") == 0)
        return refuse(reader, "a distribution is -rdpct or -rdabs");
    set(reader, "Distribution", ""); /* the last one wins */
    do {
        if (!take_range(reader, &text))
            return false;
    } while (take(&text, ':'));
    return true;
}

/* Flags that depend on each other, or set something other than one element. */

static bool read_block(struct flag_reader *reader)
{
    uint64_t bytes;

    if (!scan_size(reader, reader->value, strlen(reader->value), &bytes))
        return false;
    if (bytes >= UINT32_MAX)
        return refuse(reader, "BlockSize must be below %" PRIu32 " bytes", UINT32_MAX);
    reader->block_bytes = bytes;
    return set_number(reader, reader->flag->key, bytes);
}

static bool read_base(struct flag_reader *reader)
{
    const char *colon = strchrnul(reader->value, ':');
    uint64_t base, length;

    if (!take_claim(reader, CLAIM_BASE) ||
        !scan_size(reader, reader->value, (size_t)(colon - reader->value), &base))
        return false;
    set_number(reader, reader->flag->key, base);
    if (!*colon)
        return true;
    if (!take_claim(reader, CLAIM_END) || !scan_size(reader, colon + 1, strlen(colon + 1), &length))
        return false;
    if (length > UINT64_MAX - base)
        return refuse(reader, "the base and the length add up to 2^64 or more");
    return set_number(reader, "MaxFileSize", base + length);
}

static bool read_end_or_hints(struct flag_reader *reader)
{
    static const struct letter hints[] = {
        { 'r', CLAIM_COUNT, "RandomAccess", "true" },
        { 's', CLAIM_COUNT, "SequentialScan", "true" },
        { 't', CLAIM_COUNT, "TemporaryFile", "true" },
        { 0 },
    };

    if (!isdigit((unsigned char)*reader->value))
        return read_letters(reader, reader->value, hints, "a size, or the letters r, s and t");
    return take_claim(reader, CLAIM_END) && read_size(reader);
}

static bool read_random(struct flag_reader *reader)
{
    reader->random = reader->origin;
    return take_claim(reader, CLAIM_RANDOM) &&
           (*reader->value ? read_size(reader) : set(reader, "Random", "0"));
}

static bool read_random_ratio(struct flag_reader *reader)
{
    struct number percent;

    reader->random = reader->origin;
    if (!take_claim(reader, CLAIM_RATIO) || !scan_count(reader, &percent) ||
        !check_sign(reader, &percent))
        return false;
    if (percent.value > 100)
        return refuse(reader, "the share of random I/O must be from 1 to 100");
    if (percent.value < 100)
        return set_number(reader, reader->flag->key, (uint64_t)percent.value);
    reader->claims[CLAIM_RATIO] = NULL; /* this is plain random I/O, which sets no ratio */
    return reader->claims[CLAIM_RANDOM] || set(reader, "Random", "0");
}

static bool read_stride(struct flag_reader *reader)
{
    uint64_t bytes = 0;

    reader->sequential = reader->origin;
    if (!take_claim(reader, CLAIM_STRIDE) ||
        (*reader->value && !scan_size(reader, reader->value, strlen(reader->value), &bytes)))
        return false;
    if (*reader->value && bytes == 0)
        reader->claims[CLAIM_STRIDE] = NULL;
    return set_number(reader, reader->flag->key, bytes);
}

static bool read_write_buffer(struct flag_reader *reader)
{
    const char *comma = strchrnul(reader->value, ',');
    uint64_t bytes;

    if (!*reader->value)
        return reader->has_source || set(reader, reader->flag->key, "zero");
    if (!scan_size(reader, reader->value, (size_t)(comma - reader->value), &bytes))
        return false;
    if (*comma && !comma[1])
        return refuse(reader, "a file's name must follow the comma");
    reader->has_source = true;
    set(reader, reader->flag->key, "random");
    set_number(reader, "WriteBufferContent.RandomDataSource.SizeInBytes", bytes);
    return set(reader, "WriteBufferContent.RandomDataSource.FilePath", *comma ? comma + 1 : "");
}

static bool read_profile(struct flag_reader *reader)
{
    if (!take_claim(reader, CLAIM_PROFILE))
        return false;
    reader->options->request.path = text_copy(reader->value);
    return true;
}

static bool refuse_format(struct flag_reader *reader)
{
    struct suggestion nearest = { .typed = reader->value };
    char *formats = value_list_choices(report_format_names);

    suggestion_offer_all(&nearest, report_format_names);
    (void)refuse(reader,
                 "the format must be %s, or a stylesheet FILE.xsl; -Rp and -Rs take text or xml%s",
                 formats, suggestion_text(&nearest).text);
    free(formats);
    return false;
}

static bool read_format(struct flag_reader *reader)
{
    const char *name = reader->value;
    enum report_format format;

    if (report_names_stylesheet(name, strlen(name))) {
        free(reader->options->stylesheet);
        reader->options->stylesheet = text_copy(name);
        return true;
    }
    if (!report_format_by_name(name, &format) && (*name == 'p' || *name == 's')) {
        reader->options->action = *name++ == 'p' ? ACTION_PRINT_PROFILE : ACTION_PRINT_SYSTEM;
        if (!*name)
            return true;
        if (strcmp(name, "text") != 0 && strcmp(name, "xml") != 0)
            return refuse_format(reader);
    }
    free(reader->options->stylesheet);
    reader->options->stylesheet = NULL;
    reader->options->format =
        report_format_by_name(name, &format) ? report_formats[format].name : NULL;
    return reader->options->format ? set(reader, reader->flag->key, name) : refuse_format(reader);
}

static bool read_event(struct flag_reader *reader)
{
    struct event_options *events = &reader->options->events;
    char letter = reader->flag->name[1];
    char **name = letter == 's'   ? &events->started
                  : letter == 'f' ? &events->finished
                  : letter == 'r' ? &events->wait_for
                  : letter == 'p' ? &events->stop
                                  : &events->set;

    free(*name);
    *name = text_copy(reader->value);
    return true;
}

#define SETS(text, element, value)                                                                 \
    .name = (text), .takes = VALUE_NONE, .key = (element), .bare = (value)
#define SWITCH(text, element) SETS(text, element, "true")
#define NEEDS(text, reader, element)                                                               \
    .name = (text), .takes = VALUE_REQUIRED, .read = (reader), .key = (element)
#define MAY_TAKE(text, reader, element, value)                                                     \
    .name = (text), .takes = VALUE_OPTIONAL, .read = (reader), .key = (element), .bare = (value)

const struct flag flags[] = {
    { NEEDS("X", read_profile, NULL), .with_profile = true },
    { NEEDS("R", read_format, "ResultFormat"), .with_profile = true },
    { MAY_TAKE("d", read_time, "Duration", "0"), .with_profile = true },
    { MAY_TAKE("W", read_time, "Warmup", "0"), .with_profile = true },
    { MAY_TAKE("C", read_time, "Cooldown", "0"), .with_profile = true },
    { MAY_TAKE("z", read_seed, "RandSeed", ""), .with_profile = true },
    { SWITCH("v", "Verbose"), .with_profile = true },
    { SWITCH("vs", "VerboseStats"), .with_profile = true },
    { MAY_TAKE(":", read_count, "ExperimentFlags", "0"), .with_profile = true },

    { MAY_TAKE("a", read_affinity, "Affinity", "") },
    { NEEDS("b", read_block, "BlockSize"), .above_zero = true },
    { SETS("bsn", "BufferSeparation", "SystemDefault") },
    { SETS("bsp", "BufferSeparation", "PDECacheLine") },
    { NEEDS("B", read_base, "BaseFileOffset") },
    { NEEDS("c", read_size, "FileSize") },
    { MAY_TAKE("D", read_series, "IoBucketDuration", "0"),
      .also = { "CalculateIopsStdDev", "true" } },
    { SWITCH("ePROCESS", "ETW.Process") },
    { SWITCH("eTHREAD", "ETW.Thread") },
    { SWITCH("eIMAGE_LOAD", "ETW.ImageLoad") },
    { SWITCH("eDISK_IO", "ETW.DiskIO") },
    { SWITCH("eMEMORY_PAGE_FAULTS", "ETW.MemoryPageFaults") },
    { SWITCH("eMEMORY_HARD_FAULTS", "ETW.MemoryHardFaults") },
    { SWITCH("eNETWORK", "ETW.Network") },
    { SWITCH("eREGISTRY", "ETW.Registry") },
    { SWITCH("ep", "ETW.UsePagedMemory") },
    { SWITCH("eq", "ETW.UsePerfTimer") },
    { SWITCH("es", "ETW.UseSystemTimer") },
    { SWITCH("ec", "ETW.UseCyclesCounter") },
    { NEEDS("f", read_end_or_hints, "MaxFileSize") },
    { NEEDS("F", read_count, "ThreadCount"), .above_zero = true },
    { NEEDS("g", read_throughput, "Throughput"), .above_zero = true },
    { "h", VALUE_NONE, read_cache, .bare = "h" },
    { NEEDS("i", read_count, "BurstSize"), .above_zero = true },
    { NEEDS("I", read_count, "IOPriority"), .above_zero = true },
    { NEEDS("j", read_time, "ThinkTime"), .above_zero = true },
    { SWITCH("l", "UseLargePages") },
    { SWITCH("L", "MeasureLatency") },
    { SWITCH("n", "DisableAffinity") },
    { SETS("Nv", "FlushType", "ViewOfFile") },
    { SETS("NV", "FlushType", "ViewOfFile") },
    { SETS("Nn", "FlushType", "NonVolatileMemory") },
    { SETS("NN", "FlushType", "NonVolatileMemory") },
    { SETS("Ni", "FlushType", "NonVolatileMemoryNoDrain") },
    { SETS("NI", "FlushType", "NonVolatileMemoryNoDrain") },
    { NEEDS("o", read_count, "RequestCount"), .above_zero = true },
    { NEEDS("oc", read_count, "CompletionDepth"), .above_zero = true },
    { NEEDS("O", read_count, "span.RequestCount"), .above_zero = true },
    { SWITCH("p", "ParallelAsyncIO") },
    { MAY_TAKE("P", read_progress, "Progress", "0") },
    { MAY_TAKE("r", read_random, "Random", ""), .above_zero = true },
    { NEEDS("rs", read_random_ratio, "RandomRatio"), .above_zero = true },
    { NEEDS("rd", read_distribution, "Distribution"), .above_zero = true },
    { NEEDS("rdpct", read_distribution, "Distribution.Percent.Range"), .above_zero = true },
    { NEEDS("rdabs", read_distribution, "Distribution.Absolute.Range"), .above_zero = true },
    { MAY_TAKE("s", read_stride, "StrideSize", "") },
    { MAY_TAKE("si", read_stride, "StrideSize", ""), .also = { "InterlockedSequential", "true" } },
    { "S", VALUE_JOINED, read_cache, .bare = "u" },
    { NEEDS("t", read_count, "ThreadsPerFile"), .above_zero = true },
    { NEEDS("T", read_size, "ThreadStride"), .above_zero = true },
    { MAY_TAKE("u", read_count, "IoRing.IoRingBatchSize", "25"), .above_zero = true,
      .also = { "IoRing.UseRegBuffer", "false" } },
    { MAY_TAKE("ub", read_count, "IoRing.IoRingBatchSize", "25"), .above_zero = true,
      .also = { "IoRing.UseRegBuffer", "true" } },
    { NEEDS("w", read_count, "WriteRatio") },
    { SWITCH("x", "CompletionRoutines") },
    { NEEDS("ye", read_event, NULL) },
    { NEEDS("yf", read_event, NULL) },
    { NEEDS("yp", read_event, NULL) },
    { NEEDS("yr", read_event, NULL) },
    { NEEDS("ys", read_event, NULL) },
    { MAY_TAKE("Z", read_write_buffer, "WriteBufferContent.Pattern", ""), .above_zero = true },
    { SWITCH("Zr", "RandomWriteData") },
    { 0 },
};

const struct flag *flag_find(const char *text)
{
    const struct flag *best = NULL;

    for (const struct flag *flag = flags; flag->name; flag++)
        if (strncmp(text, flag->name, strlen(flag->name)) == 0 &&
            (!best || strlen(flag->name) > strlen(best->name)))
            best = flag;
    return best;
}

static void read_use(struct flag_reader *reader, const struct flag_use *use)
{
    const struct flag *flag = use->flag;

    reader->flag = flag;
    reader->value = use->value;
    reader->origin = use->text;
    if (flag->takes == VALUE_NONE && *use->value)
        (void)refuse(reader, "-%s takes no value, but \"%s\" follows it", flag->name, use->value);
    else if (flag->takes == VALUE_REQUIRED && !*use->value)
        (void)refuse(reader, "this flag needs a value; diskspd --help shows which");
    else if (!flag->read)
        set(reader, flag->key, flag->bare);
    else if (flag->read(reader) && flag->also.key)
        set(reader, flag->also.key, flag->also.value);
}

/* The first element that the flag sets, or NULL. */
static const char *key_of(const struct flag_use *use, const struct profile_request *request)
{
    for (size_t i = 0; !use->flag->key && i < request->edit_count; i++)
        if (request->edits[i].origin && strcmp(request->edits[i].origin, use->text) == 0)
            return request->edits[i].key;
    return use->flag->key;
}

bool flags_read(const struct flag_use *uses, size_t count, struct options *options,
                struct diagnostics *list)
{
    struct flag_reader reader = { options, list, .block_bytes = fields[F_BLOCK_SIZE].fallback };
    size_t errors_before = list->error_count;

    /* -b goes first, since any other size may be given in blocks. */
    for (size_t i = 0; i < count; i++)
        if (uses[i].flag->read == read_block)
            read_use(&reader, &uses[i]);
    for (size_t i = 0; i < count; i++)
        if (uses[i].flag->read != read_block)
            read_use(&reader, &uses[i]);
    finish_affinity(&reader);

    if (reader.random && reader.sequential)
        diagnose_error(list, (struct origin){ .source = reader.sequential },
                       "sequential I/O cannot be combined with random I/O (%s)", reader.random);
    for (size_t i = 0; reader.claims[CLAIM_PROFILE] && i < count; i++) {
        const char *key = key_of(&uses[i], &options->request);

        if (!uses[i].flag->with_profile)
            diagnose_error(
                list, (struct origin){ .source = uses[i].text },
                "only -d -W -C -z -R -v -vs -: and the long options may accompany -X%s%s%s",
                key ? "; use --set " : "", key ? key : "", key ? "=VALUE" : "");
    }
    return list->error_count == errors_before;
}
