/* Prints what is made from src/profile/fields.def: with the argument "schema", schema/profile.xsd;
 * with "manual", its input (docs/profiles.md) with fresh tables of elements. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fio/job.h"
#include "profile/value.h"
#include "xml/writer.h"

#define DECIMAL "([0-9]+\\.?[0-9]*|\\.[0-9]+)"
#define WITH_SIZE_UNIT DECIMAL " ?[KkMmGgTt]([Ii]?[Bb])?"
#define ANY_SIZE "([0-9]+|" WITH_SIZE_UNIT ")"
#define WITH_TIME_UNIT "\\+?" DECIMAL " ?(us|ms|s|m|h)"
#define INTEGER "xs:nonNegativeInteger" /* libxml2 refuses spaces around an xs:unsignedInt */
#define MAX_32 "4294967295"

/* A value is one of its field's words, a bare value of the base type, or fits the pattern. */
static const struct kind {
    const char *noun; /* in the manual */
    const char *type; /* in the names of the schema's types */
    const char *base;
    const char *pattern;
    const char *usual_max; /* which goes without saying; NULL if the kind has no range */
} kinds[] = {
    [KIND_GROUP] = { .noun = "" },
    [KIND_BOOL] = { "boolean", "Bool", "xs:boolean", "[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]",
                    NULL },
    [KIND_COUNT] = { "count", "Count", INTEGER, NULL, MAX_32 },
    [KIND_SIZE] = { "size", "Size", INTEGER, WITH_SIZE_UNIT, "18446744073709551615" },
    [KIND_SECONDS] = { "seconds", "Time", "xs:decimal", WITH_TIME_UNIT, MAX_32 },
    [KIND_MILLISECONDS] = { "milliseconds", "Time", "xs:decimal", WITH_TIME_UNIT, MAX_32 },
    [KIND_WHOLE_MILLISECONDS] = { "whole milliseconds", "Interval", INTEGER, WITH_TIME_UNIT,
                                  MAX_32 },
    [KIND_DECIMAL] = { "number", "Number", "xs:decimal", NULL, MAX_32 },
    [KIND_MASK] = { "hexadecimal", "Mask", .pattern = "0[Xx][0-9A-Fa-f]{1,16}" },
    [KIND_CHOICE] = { .noun = "" },
    [KIND_TEXT] = { .noun = "text" },
    [KIND_NAME] = { "name", "Name", .pattern = "[a-z][a-z0-9_\\-]*" },
    [KIND_PROSE] = { .noun = "text" },
};

/* A number as the schema takes it. */
static struct value_text bare(enum field_id id, uint64_t number)
{
    struct value_text value = value_format(id, number);

    *strchrnul(value.text, '%') = '\0';
    return value;
}

/* The least step above 0, in a kind that has fractions, stands for "above 0". */
static bool is_above_zero(enum field_id id)
{
    return fields[id].min == 1 && strcmp(value_format(id, 1).text, "1") != 0;
}

/* Appends the ends of the field's range that do not go without saying, each after its word. */
static void append_range(char **text, enum field_id id, const char *above, const char *from,
                         const char *to)
{
    const char *usual_max = kinds[fields[id].kind].usual_max;

    if (is_above_zero(id))
        text_append(text, "%s0", above);
    else if (fields[id].min > 0)
        text_append(text, "%s%s", from, value_format(id, fields[id].min).text);
    if (usual_max && strcmp(value_format(id, fields[id].max).text, usual_max) != 0)
        text_append(text, "%s%s", to, bare(id, fields[id].max).text);
}

/* The schema. Every type's name starts with Profile, to keep clear of those of results.xsd. */

static struct xml_writer xsd;
static char *own_types[FIELD_COUNT];   /* for its children and attributes: Profile.Target.Rate */
static char *value_types[FIELD_COUNT]; /* for its value, and shared: ProfileCountFrom1To16 */

static void name_types(enum field_id id)
{
    const struct field *field = &fields[id];
    const char *kind = kinds[field->kind].type;

    own_types[id] = text_format("%s.%s", field_is_scope(id) ? "Profile" : own_types[field->parent],
                                id == F_PROFILE ? "Root" : field->name);
    value_types[id] = field->choices ? text_format("%s.value", own_types[id])
                      : kind         ? text_format("Profile%s", kind)
                                     : text_copy("xs:string");
    append_range(&value_types[id], id, "Above", "From", "To");
    text_append(&value_types[id], "%s%s%s%s%s", field_is(id, THOUSANDS) ? "OrThousands" : "",
                field_is(id, IN_PERCENT) ? "Percent" : "", field_is(id, RANGE) ? "OrRange" : "",
                field_is(id, BYTE_RATE) ? "OrByteRate" : "",
                field_takes_none(id) && !field->choices ? "OrNone" : "");
}

static const char *value_type(enum field_id id)
{
    return value_types[fields[id].schema_like ? fields[id].schema_like : id];
}

static bool has_own_type(enum field_id id)
{
    return !fields[id].stands_for &&
           (fields[id].kind == KIND_GROUP || field_next_child(id, F_NONE));
}

static void open_with(const char *element, const char *attribute, const char *value)
{
    xml_open(&xsd, element);
    xml_attribute(&xsd, attribute, "%s", value);
}

static void close_to(unsigned depth)
{
    while (xsd.depth > depth)
        xml_close(&xsd);
}

static void write_facet(const char *facet, const char *value)
{
    open_with(facet, "value", value);
    xml_close(&xsd);
}

/* Ends any restriction before it. In a union each needs a type of its own. */
static void open_restriction(const char *base, unsigned depth, bool in_union)
{
    close_to(depth);
    if (in_union)
        xml_open(&xsd, "xs:simpleType");
    open_with("xs:restriction", "base", base);
}

static void write_value_type(enum field_id id)
{
    const struct field *field = &fields[id];
    const struct kind *kind = &kinds[field->kind];
    const char *pattern = field_is(id, THOUSANDS)    ? DECIMAL " ?[kKM]"
                          : field_is(id, IN_PERCENT) ? DECIMAL " ?%"
                          : field_is(id, BYTE_RATE)  ? DECIMAL " ?(k|[KMG]i?)B/s"
                          : field_is(id, RANGE)      ? WITH_SIZE_UNIT "|" ANY_SIZE "\\.\\." ANY_SIZE
                                                     : kind->pattern;
    bool has_words = field->choices || field_takes_none(id);
    bool is_union = kind->base && (has_words || pattern);

    open_with("xs:simpleType", "name", value_types[id]);
    if (is_union)
        xml_open(&xsd, "xs:union");

    unsigned depth = xsd.depth;
    if (has_words)
        open_restriction("xs:token", depth, is_union);
    if (field_takes_none(id))
        write_facet("xs:enumeration", "none");
    for (const char *const *word = field->choices; word && *word; word++)
        if (**word)
            write_facet("xs:enumeration", *word);
    if (kind->base)
        open_restriction(kind->base, depth, is_union);
    if (kind->usual_max) {
        write_facet(is_above_zero(id) ? "xs:minExclusive" : "xs:minInclusive",
                    bare(id, is_above_zero(id) ? 0 : field->min).text);
        write_facet("xs:maxInclusive", bare(id, field->max).text);
    }
    if (pattern) {
        open_restriction("xs:token", depth, is_union);
        write_facet("xs:pattern", pattern);
    }
    if (field->kind == KIND_NAME)
        write_facet("xs:maxLength", value_format(F_FILE_SIZE, NAME_BYTES - 1).text);
    close_to(1);
}

/* Editors show plain text, so `code` and the [text](page.md) of a link lose their marks. */
static void write_help(const struct field *field)
{
    xml_open(&xsd, "xs:annotation");
    xml_open(&xsd, "xs:documentation");
    for (const char *at = field->help; *at;) {
        bool is_code = *at == '`';
        bool is_link = *at == '[';
        const char *text = at + (is_code || is_link);
        int length = (int)strcspn(text, is_code ? "`" : is_link ? "]" : "`[");

        xml_text(&xsd, "%.*s", length, text);
        at = is_link ? strchrnul(text, ')') : text + length;
        at += *at && (is_code || is_link);
    }
    xml_text(&xsd, ".");
    if (field->kind >= KIND_SECONDS && field->kind <= KIND_WHOLE_MILLISECONDS)
        xml_text(&xsd, " In %s.", kinds[field->kind].noun);
    xml_text(&xsd, "%s%s", *field->flags ? " " : "", field->flags);
    close_to(xsd.depth - 2);
}

static void declare(enum field_id id, bool optional, bool repeats)
{
    const struct field *field = &fields[id];
    bool is_attribute = field_is(id, ATTRIBUTE);

    open_with(is_attribute ? "xs:attribute" : "xs:element", "name", field->name);
    xml_attribute(&xsd, "type", "%s",
                  field->stands_for  ? own_types[field->stands_for]
                  : has_own_type(id) ? own_types[id]
                                     : value_type(id));
    if (is_attribute && !optional)
        xml_attribute(&xsd, "use", "required");
    if (!is_attribute && optional)
        xml_attribute(&xsd, "minOccurs", "0");
    if (repeats)
        xml_attribute(&xsd, "maxOccurs", "unbounded");
    if (field->has_default)
        xml_attribute(&xsd, "default", "%s", value_format(id, field->fallback).text);
    write_help(field);
    xml_close(&xsd);
}

/* Children come in any order, but xs:all cannot hold one that repeats. Where one repeats beside
 * others, the schema allows any number of each, and only diskspd counts them. */
static void declare_children(enum field_id id)
{
    bool one_kind = field_is(id, ONE_KIND);
    bool any_repeats = false;
    size_t count = 0;

    FOR_EACH_FIELD (child, id) {
        count += !field_is(child, ATTRIBUTE);
        any_repeats |= field_is(child, REPEATS);
    }
    if (count == 0)
        return;

    bool mixed = !one_kind && any_repeats && count > 1;
    xml_open(&xsd, one_kind || mixed ? "xs:choice" : any_repeats ? "xs:sequence" : "xs:all");
    if (mixed) {
        xml_attribute(&xsd, "minOccurs", "0");
        xml_attribute(&xsd, "maxOccurs", "unbounded");
    } else if (!field_is(id, REQUIRED) && field_is_scope(fields[id].parent)) {
        xml_attribute(&xsd, "minOccurs", "0"); /* an empty one undoes what it would inherit */
    }
    FOR_EACH_FIELD (child, id)
        if (!field_is(child, ATTRIBUTE))
            declare(child,
                    !one_kind && !mixed &&
                        (!field_is(child, REQUIRED) || field_is(child, INHERITABLE)),
                    !mixed && field_is(child, REPEATS));
    xml_close(&xsd);
}

static void write_own_type(enum field_id id)
{
    open_with("xs:complexType", "name", own_types[id]);
    if (fields[id].kind != KIND_GROUP) {
        xml_open(&xsd, "xs:simpleContent");
        open_with("xs:extension", "base", value_type(id));
    }
    declare_children(id);
    FOR_EACH_FIELD (child, id)
        if (field_is(child, ATTRIBUTE))
            declare(child, !field_is(child, REQUIRED), false);
    close_to(1);
}

static void print_schema(void)
{
    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!--\n"
         "  The profiles that diskspd runs. Point an editor at this file for completion, or check\n"
         "  a profile with: xmllint -noout -schema profile.xsd PROFILE\n\n"
         "  Children come in any order. Settings that exclude each other are beyond a schema:\n"
         "  diskspd -Rp checks those too. A description ends with the flags that set the element.\n"
         "  A time may end in us, ms, s, m or h; its description gives the unit of a bare "
         "number.\n\n"
         "  Made from src/profile/fields.def by `make reference`. Do not edit.\n-->");
    xsd.out = stdout;
    open_with("xs:schema", "xmlns:xs", "http://www.w3.org/2001/XMLSchema");
    for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++)
        name_types(id);
    declare(F_PROFILE, false, false);
    for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++)
        if (has_own_type(id))
            write_own_type(id);
    for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++) {
        enum field_id first_user = F_PROFILE;

        while (strcmp(value_types[first_user], value_types[id]) != 0)
            first_user++;
        if (first_user == id && strcmp(value_types[id], "xs:string") != 0)
            write_value_type(id);
    }
    close_to(0);
}

/* The manual. */

/* Whether two rows are one attribute of several steps. */
static bool is_same_attribute(enum field_id a, enum field_id b)
{
    return field_is_step(fields[a].parent) && strcmp(fields[a].name, fields[b].name) == 0 &&
           strcmp(fields[a].help, fields[b].help) == 0;
}

static bool step_has(enum field_id step, enum field_id attribute)
{
    return is_same_attribute(attribute, field_find(step, fields[attribute].name));
}

/* Lists the steps that have the attribute, or those that lack it if they are fewer. */
static void print_steps_of(enum field_id attribute)
{
    const char *gap = " ";
    int lead = 0;

    FOR_EACH_FIELD (step, F_SCENARIO)
        if (field_is_step(step))
            lead += step_has(step, attribute) ? 1 : -1;
    printf(", of%s", lead > 0 ? " every step but" : "");
    FOR_EACH_FIELD (step, F_SCENARIO) {
        if (field_is_step(step) && step_has(step, attribute) != (lead > 0)) {
            printf("%s`%s`", gap, fields[step].name);
            gap = ", ";
        }
    }
}

static void print_row(enum field_id id)
{
    const struct field *field = &fields[id];
    char *value = text_copy("");

    printf("| `%s`", field->name);
    if (field_is_step(field->parent))
        print_steps_of(id);
    else if (field_is(id, ATTRIBUTE) ||
             (field->parent && !field_is_scope(field->parent) && !field_is_step(id)))
        printf(", %s `%s`", field_is(id, ATTRIBUTE) ? "attribute of" : "in",
               fields[field->parent].name);
    printf("%s |", field_is(id, REPEATS) && !field_is_step(id) ? "; repeats" : "");
    for (const char *flag = field->flags, *end; *flag; flag = end + (*end == ' ')) {
        end = strstr(flag, " -") ? strstr(flag, " -") : strchr(flag, '\0');
        printf(" `%.*s`", (int)(end - flag), flag);
    }

    for (const char *const *word = field->choices; word && *word; word++)
        if (**word)
            text_append(&value, "`%s`%s", *word, word[1] || field->max ? ", " : "");
    text_append(&value, "%s",
                field_is(id, ONE_KIND)     ? "one kind of child"
                : field_is(id, IN_PERCENT) ? "percentage"
                                           : kinds[field->kind].noun);
    if (field_is(id, RANGE))
        text_append(&value, " or range up to %s", value_with_unit(id, field->max).text);
    else
        append_range(&value, id, " above ", " from ", " up to ");
    printf(" | %s | ", value);
    free(value);

    if (field->has_default)
        printf("`%s`", value_format(id, field->fallback).text);
    else if (field_is(id, REQUIRED))
        printf("required");
    printf(" | %s |\n", field->help);
}

/* Replaces the table after each <!-- fields.def: TOPIC -->. Fails if an element is left out. */
static bool print_manual(void)
{
    bool listed[FIELD_COUNT] = { false };
    bool in_old_table = false;
    char *line = NULL;
    size_t capacity = 0;
    char topic[64];

    while (getline(&line, &capacity, stdin) > 0) {
        if (in_old_table && *line == '|')
            continue;
        fputs(line, stdout);
        in_old_table = sscanf(line, "<!-- fields.def: %63[a-z ]", topic) == 1;
        if (!in_old_table)
            continue;
        topic[strlen(topic) - 1] = '\0'; /* the space before --> */
        puts("| Element | Flag | Value | Default | Meaning |\n|---|---|---|---|---|");
        for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++) {
            if (strcmp(fields[id].topic, topic) != 0 || listed[id])
                continue;
            print_row(id);
            for (enum field_id other = id; other < FIELD_COUNT; other++)
                listed[other] |= other == id || is_same_attribute(id, other);
        }
    }
    free(line);
    for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++) {
        if (!listed[id]) {
            fprintf(stderr, "the manual has no line <!-- fields.def: %s --> for %s\n",
                    fields[id].topic, fields[id].name);
            return false;
        }
    }
    return true;
}

static void print_job_option(const struct job_option_desc *option)
{
    static const char *const leads[] = {
        [TREAT_TRANSLATE] = "", [TREAT_NO_EFFECT] = "No effect: ", [TREAT_REFUSE] = "Refused: "
    };

    printf("| `%s`", option->name);
    if (option->alias)
        printf(", `%s`", option->alias);
    printf(" | %s%s |\n", leads[option->treatment], option->note);
}

/* Replaces the table after <!-- options.def -->, whose last row names what is unsupported. */
static void print_job_options(void)
{
    bool in_old_table = false;
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        if (in_old_table && *line == '|')
            continue;
        fputs(line, stdout);
        in_old_table = text_starts_with(line, "<!-- options.def -->");
        if (!in_old_table)
            continue;

        char *unsupported = NULL;

        puts("| Option | What it becomes |\n|---|---|");
        for (const struct job_option_desc *each = job_options;
             each < job_options + JOB_OPTION_COUNT; each++) {
            if (each->note)
                print_job_option(each);
            else
                text_append(&unsupported, "%s`%s`", unsupported ? ", " : "", each->name);
        }
        printf("| %s | Refused: `diskspd` has nothing like them |\n", unsupported);
        free(unsupported);
    }
    free(line);
}

int main(int argc, char **argv)
{
    for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++) {
        if (!fields[id].help) {
            fprintf(stderr, "the row of %s has no HELP\n", fields[id].name);
            return 1;
        }
    }
    if (argc == 2 && strcmp(argv[1], "schema") == 0) {
        print_schema();
    } else if (argc == 2 && strcmp(argv[1], "jobs") == 0) {
        print_job_options();
    } else if (argc != 2 || strcmp(argv[1], "manual") != 0) {
        fputs("usage: print-reference schema | manual | jobs\n", stderr);
        return 2;
    } else if (!print_manual()) {
        return 1;
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
