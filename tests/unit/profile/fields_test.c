#include <stdlib.h>

#include "base/rng.h"
#include "cli/flags.h"
#include "profile/brief.h"
#include "profile/compare.h"
#include "profile/points.h"
#include "profile/value.h"
#include "support/shell.h"
#include "support/xpath.h"
#include "unit/profile/loading.h"

static const struct {
    const char *part, *path;
} generated[] = { { "schema", "schema/profile.xsd" }, { "manual", "docs/profiles.md" } };

TEST_EACH(committed_file_is_what_the_table_gives, generated)
{
    const char *path = source_path(generated[_i].path);

    shell_ok("\"$BUILD_ROOT/print-reference\" %s <'%s' >fresh", generated[_i].part, path);

    struct ran compared = shell("diff '%s' fresh", path);
    if (compared.status != 0)
        test_fail("%s differs from src/profile/fields.def; run `make reference`\n%.1000s",
                  generated[_i].path, compared.out);
}

TEST(an_element_cannot_be_left_out_of_the_manual)
{
    assert_contains(shell_expect(1,
                                 "grep -v 'fields.def: times' \"$SOURCE_ROOT/docs/profiles.md\" | "
                                 "\"$BUILD_ROOT/print-reference\" manual")
                        .err,
                    "no line <!-- fields.def: times --> for Duration");
}

/* A row that is out of place would never be found, and a member of another width be overrun. */
TEST(every_row_follows_its_parent_and_fits_its_member)
{
    for (enum field_id id = F_PROFILE + 1; id < FIELD_COUNT; id++) {
        const struct field *field = &fields[id];
        bool fits = field_holds_text(id)               ? field->bytes == sizeof(char *)
                    : field->bytes == sizeof(bool)     ? field->max <= 1
                    : field->bytes == sizeof(uint32_t) ? field->max <= UINT32_MAX
                                                       : field->bytes == sizeof(uint64_t);

        ck_assert_msg(field_find_as(field->parent, field->name, field_is(id, ATTRIBUTE)) == id,
                      "%s is out of place", field->name);
        ck_assert_msg(fits || field->bytes == 0, "%s does not fit its member", field->name);
    }
}

/* Each flag that a row shows exists. cli/options_test.c checks that none is missing. */
TEST(rows_show_only_real_flags)
{
    for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++)
        for (char *rest = test_format("%s", fields[id].flags); rest;) {
            const char *word = strsep(&rest, " ");

            if (word[0] == '-' && word[1] != '-')
                ck_assert_msg(flag_find(word + 1), "%s shows %s", fields[id].name, word);
        }
}

static const char *schema(void)
{
    static const char *text;

    return text ? text : (text = read_text(source_path("schema/profile.xsd")));
}

static const char *type_of(const char *declaration)
{
    return test_format("/*/*[@name='%s']", xpath_text(schema(), "%s/@type", declaration));
}

/* The path of the field's declaration, which lies in the type of its parent. */
static const char *declaration_of(enum field_id id)
{
    const char *kind = field_is(id, ATTRIBUTE) ? "attribute" : "element";
    const char *owner = fields[id].parent ? type_of(declaration_of(fields[id].parent)) : "";

    return test_format("%s//*[local-name()='%s'][@name='%s']", owner, kind, fields[id].name);
}

static void expect_same_values(enum field_id id, const char *type)
{
    const struct field *field = &fields[id];
    const char *base = xpath_text(schema(), "%s//*[local-name()='extension']/@base", type);

    if (*base)
        type = test_format("/*/*[@name='%s']", base);
    if (field->kind == KIND_CHOICE) {
        int count = 0;

        for (const char *const *choice = field->choices; *choice; choice++)
            count += **choice && xpath_count(schema(), "%s//*[@value='%s']", type, *choice) == 1 ? 1
                     : **choice ? -100
                                : 0;
        ck_assert_int_eq(xpath_count(schema(), "%s//*[@value]", type),
                         count + field_takes_none(id));
    } else if (field->kind == KIND_COUNT && !field->choices) {
        ck_assert_double_eq(
            xpath_number(schema(), "%s//*[local-name()='minInclusive']/@value", type),
            (double)field->min);
        ck_assert_double_eq(
            xpath_number(schema(), "%s//*[local-name()='maxInclusive']/@value", type),
            (double)field->max);
    }
}

TEST_CASES(table_agrees_with_the_schema, FIELD_COUNT - 1)
{
    enum field_id id = (enum field_id)(_i + 1);
    const struct field *field = &fields[id];
    const char *declaration = declaration_of(id);
    int children = 0;

    ck_assert_msg(xpath_count(schema(), "%s", declaration) == 1, "%s is not declared", field->name);
    ck_assert_str_ne(xpath_text(schema(), "normalize-space(%s)", declaration), "");
    ck_assert_str_eq(xpath_text(schema(), "%s/@default", declaration),
                     field->has_default ? value_format(id, field->fallback).text : "");
    if (xpath_count(schema(), "%s/parent::*[local-name()='choice']", declaration) == 0) {
        ck_assert_int_eq(xpath_count(schema(),
                                     "%s[@use or local-name()='element' and not(@minOccurs)]",
                                     declaration),
                         field_is(id, REQUIRED) && !field_is(id, INHERITABLE));
        ck_assert_int_eq(xpath_count(schema(), "%s/@maxOccurs", declaration),
                         field_is(id, REPEATS));
    }
    FOR_EACH_FIELD (child, field->stands_for ? field->stands_for : id)
        children++;
    ck_assert_int_eq(xpath_count(schema(), "%s//*[@name]", type_of(declaration)), children);
    expect_same_values(id, type_of(declaration));
}

static const char *random_value(struct rng *rng, enum field_id id)
{
    static const char *const texts[] = { "a.dat", "a&<b\"'.dat", "my  file", "C:\\x,y", "größe" };
    const struct field *field = &fields[id];
    uint64_t choices = 0;

    if (field->kind == KIND_NAME)
        return test_format("n%u", (unsigned)rng_below(rng, 1000));
    if (field_holds_text(id))
        return texts[rng_below(rng, COUNT_OF(texts))];
    while (field->kind == KIND_CHOICE && field->choices[choices])
        choices++;

    uint64_t small = field->min + rng_below(rng, 4);
    uint64_t candidates[] = { small, small * 4096, field->max, rng_below(rng, field->max) | 1,
                              field->fallback };
    uint64_t number =
        choices ? rng_below(rng, choices) : candidates[rng_below(rng, COUNT_OF(candidates))];
    return test_format("%s",
                       value_format(id, number > field->max && !choices ? small : number).text);
}

static void random_edit(struct rng *rng, struct profile_edit *edit)
{
    enum field_id id;

    do
        id = (enum field_id)(1 + rng_below(rng, FIELD_COUNT - 1));
    while (fields[id].kind == KIND_GROUP || field_step(F_EXPERIMENT, id) ||
           field_is_within(id, RESOLVED));

    const char *owner = field_scope(id) == F_SPAN                          ? "span."
                        : field_scope(id) == F_TARGET && rng_below(rng, 2) ? "target2."
                                                                           : "";
    *edit =
        (struct profile_edit){ .key = test_format("%s%s", owner, (char *)test_keep(field_key(id))),
                               .origin = test_format("edit") };
    edit->value = test_format("%s", random_value(rng, id));
    if (rng_below(rng, 8) == 0) {
        edit->kind = EDIT_VARY;
        edit->value = test_format("%s,%s", edit->value, random_value(rng, id));
    }
}

static bool same_member(const struct target_spec *a, const struct target_spec *b, enum field_id id)
{
    const void *x = (const char *)a + fields[id].offset, *y = (const char *)b + fields[id].offset;

    if (memcmp(x, y, fields[id].bytes) == 0)
        return true;
    return field_holds_text(id) && *(char *const *)x && *(char *const *)y &&
           strcmp(*(char *const *)x, *(char *const *)y) == 0;
}

static void expect_same_points(const struct profile *a, const struct profile *b)
{
    for (size_t i = 0; i < span_point_count(a->spans); i++) {
        struct span_point of_a, of_b;

        profile_point(a, 0, i, &of_a);
        profile_point(b, 0, i, &of_b);
        for (size_t t = 0; t < of_a.span.target_count; t++) {
            const struct target_spec *x = &of_a.span.targets[t], *y = &of_b.span.targets[t];

            ck_assert_str_eq(x->place.path, y->place.path);
            ck_assert_uint_eq(x->block.align_bytes, y->block.align_bytes);
            ck_assert_uint_eq(x->block.random_percent, y->block.random_percent);
            FOR_EACH_FIELD (id, F_TARGET)
                if (!same_member(x, y, id))
                    test_fail("%s differs at point %zu of\n%s", fields[id].name, i, a->text);
        }
        span_point_free(&of_a);
        span_point_free(&of_b);
    }
}

/* brief_print fails unless its text loads to the same hash. */
static void expect_brief_form(const struct profile *profile)
{
    struct strbuf brief;
    struct error err;

    strbuf_open(&brief);
    if (!brief_print(profile, brief.stream, &err))
        test_fail("%s\n%s", profile->text, err.text);
    strbuf_close(&brief);
    ck_assert_uint_lt(brief.bytes, strlen(profile->text));
    free(brief.text);
}

static void expect_survival(const struct profile *profile)
{
    struct diagnostics list = { 0 };
    struct profile *again = profile_read(&(struct profile_request){ .text = profile->text }, &list);

    if (!again)
        test_fail("%s\n%s", profile->text, list.items[list.count - 1].text);
    if (strcmp(again->text, profile->text) != 0)
        test_fail("%s\ncame back as\n%s", profile->text, again->text);
    ck_assert_uint_eq(again->hash, profile->hash);
    ck_assert_uint_eq(profile_compare(profile, again).count, 0);
    expect_same_points(profile, again);
    expect_brief_form(profile);
    profile_free(again);
    diagnostics_free(&list);
}

/* Grows a profile edit by edit, and keeps each edit that leaves it valid. */
TEST_CASES(any_valid_profile_survives_print_and_reload, 12)
{
    struct rng rng = rng_seeded((uint64_t)_i);
    struct profile_edit edits[40];
    char *targets[] = { test_format("a.dat"), test_format("b.dat") };
    struct profile_request request = { .targets = targets, .target_count = 2, .edits = edits };

    for (size_t tries = 0; tries < COUNT_OF(edits); tries++) {
        struct diagnostics list = { 0 };

        random_edit(&rng, &edits[request.edit_count++]);

        struct profile *profile = profile_read(&request, &list);
        if (profile)
            expect_survival(profile);
        else if (strstr(list.items[list.count - 1].text, "Element '"))
            test_fail("the table allows what the schema refuses: %s",
                      list.items[list.count - 1].text);
        request.edit_count -= !profile;
        profile_free(profile);
        diagnostics_free(&list);
    }
    ck_assert_uint_ge(request.edit_count, 10);
}
