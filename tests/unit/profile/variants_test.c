#include "profile/points.h"
#include "unit/profile/authoring.h"

static const char day[] =
    "<Profile><Defaults><Target><Path>t</Path><BlockSize>8K</BlockSize></Target></Defaults>"
    "<TimeSpans><TimeSpan Name='morning'><Targets><Target Name='data'/></Targets></TimeSpan>"
    "<TimeSpan Name='peak'><Targets><Target "
    "Name='data'><Rate>4000</Rate><Random>0</Random></Target>"
    "<Target Name='log'/></Targets></TimeSpan></TimeSpans><Variants>\n"
    "<Variant Name='dev'><Set Key='Duration'>5s</Set><Set Key='FileSize'>256M</Set></Variant>\n"
    "<Variant Name='long'><Set Key='Duration'>1h</Set></Variant>\n"
    "<Variant Name='open'><Set Key='peak.data.Rate'/></Variant>\n"
    "<Variant Name='16K'><Set Key='data.BlockSize'>16K</Set></Variant>\n"
    "<Variant Name='fill'><Set Key='Passes'>1</Set></Variant>\n"
    "<Variant Name='jumpy'><Set Key='log.Random'>0</Set></Variant>\n"
    "<Variant Name='many'><Set Key='log.Count'>3</Set><Set Key='log.Path'>t{n}</Set></Variant>\n"
    "<Variant Name='plain'/><Variant Name='noisy'><Set Key='log.Count'>2</Set><Set "
    "Key='log2.Rate'>9</Set>"
    "<Set Key='log1.Path'>u{n}</Set></Variant>\n"
    "<Variant Name='bad'><Set Key='WriteRatio'>200</Set></Variant>\n"
    "<Variant Name='lost'><Set Key='lg.Rate'>1</Set></Variant>\n"
    "<Variant Name='rounds'><Set Key='Experiment.Repeat'>2</Set></Variant>\n"
    "</Variants></Profile>";

static const char *const same_as_set[][2] = {
    { "--variant dev", "--set Duration=5 --set FileSize=256M" },
    { "--variant dev --variant long", "--set Duration=3600 --set FileSize=256M" },
    { "--variant long --variant dev", "--set Duration=5 --set FileSize=256M" },
    { "--set Duration=9 --variant long", "-d9" },
    { "-d9 --variant long", "-d9" },
    { "--variant open", "--set peak.data.Rate=" },
    { "--variant plain", "" },
};

TEST_EACH(a_variant_is_its_edits, same_as_set)
{
    const struct profile *varied = accepted(load_xml(day, same_as_set[_i][0]));
    const struct profile *set = accepted(load_xml(day, same_as_set[_i][1]));

    ck_assert_str_eq(varied->text, set->text);
    ck_assert_uint_eq(varied->hash, set->hash);
    assert_lacks(varied->text, "Variant");
}

static void expect_same_span(const struct span_spec *point, const struct span_spec *alone)
{
    ck_assert_uint_eq(point->duration_ns, alone->duration_ns);
    ck_assert_uint_eq(point->warmup_ns, alone->warmup_ns);
    ck_assert_uint_eq(point->target_count, alone->target_count);
    for (size_t i = 0; i < point->target_count; i++) {
        const struct target_spec *a = &point->targets[i], *b = &alone->targets[i];

        ck_assert_str_eq(a->name, b->name);
        ck_assert_str_eq(a->place.path, b->place.path);
        ck_assert_uint_eq(a->place.file_bytes, b->place.file_bytes);
        ck_assert_uint_eq(a->pace.rate_count, b->pace.rate_count);
        ck_assert_mem_eq(&a->block, &b->block, sizeof a->block);
    }
}

static const char *const compared[] = { "plain", "dev",   "open", "16K",
                                        "fill",  "jumpy", "many", "noisy" };
static const char *const alongside[] = { "", "-d9 --set FileSize=1G", "--only peak" };

/* Also when the points are made again from the printed profile, as --resume and --report do. */
TEST_EACH(a_point_runs_what_its_variant_would_alone, alongside)
{
    const struct profile *fresh = accepted(
        load_xml(day, test_format("--vary Variant=plain,dev,open,16K,fill,jumpy,many,noisy %s",
                                  alongside[_i])));

    write_text("printed.xml", fresh->result_text);

    const struct profile *again = accepted(load_line("-Xprinted.xml"));
    ck_assert_uint_eq(again->hash, fresh->hash);
    assert_lacks(fresh->text, "long");
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const struct profile *alone =
            accepted(load_xml(day, test_format("--variant %s %s", compared[i], alongside[_i])));

        for (size_t span = 0; span < 2 * alone->span_count; span++) {
            struct span_point point;

            profile_point(span % 2 ? again : fresh, span / 2, i, &point);
            ck_assert_str_eq(point.settings->value, compared[i]);
            expect_same_span(&point.span, &alone->spans[span / 2]);
            span_point_free(&point);
        }
    }
}

static const char guests[] = PROFILE(SPANS(
    SPAN("s", "",
         "<Target Name='g' Count='2'><Path>g{n}</Path></Target>")) "<Variants><Variant "
                                                                   "Name='base'/><Variant "
                                                                   "Name='more'><Set "
                                                                   "Key='g.Count'>4</Set></Variant>"
                                                                   "<Variant Name='noisy'><Set "
                                                                   "Key='g2.Rate'>9</Set></Variant>"
                                                                   "<Variant Name='moved'><Set "
                                                                   "Key='g2.Path'>h{n}</Set></"
                                                                   "Variant></Variants>");

static const struct {
    const char *arguments, *path;
    uint64_t rate;
} second_guests[] = {
    { "--vary Variant=base,noisy", "g2", 9 },
    { "--vary Variant=more,noisy", "g2", 9 },
    { "--vary Variant=base,noisy --vary g.Count=2,3", "g2", 9 },
    { "--vary Variant=base,moved", "h2", 0 },
};

TEST_EACH(a_compared_variant_edits_one_of_a_count, second_guests)
{
    write_text("printed.xml", accepted(load_xml(guests, second_guests[_i].arguments))->result_text);

    const struct profile *profile = accepted(load_line("-Xprinted.xml"));
    struct span_point last;

    profile_point(profile, 0, span_point_count(profile->spans) - 1, &last);
    ck_assert_uint_eq(last.span.targets[0].pace.rate_count, 0);
    ck_assert_uint_eq(last.span.targets[1].pace.rate_count, second_guests[_i].rate);
    ck_assert_str_eq(last.span.targets[1].place.path, second_guests[_i].path);
    span_point_free(&last);
}

TEST(an_edit_of_a_compared_variant_is_never_dropped_in_silence)
{
    assert_contains(refusal(load_xml(guests, "--vary Variant=base,more --skip g1")), "one by one");
    assert_contains(refusal(load_xml(guests, "--vary Variant=base,noisy --vary g.Count=1,2")),
                    "g2.Rate fits no target at some point");
}

static const char volumes[] = PROFILE(SPANS(SPAN(
    "s", "", "<Target/>")) "<Variants>"
                           "<Variant Name='ext4'><Set Key='Path'>*1</Set></Variant>"
                           "<Variant Name='xfs'><Set Key='Path'>*2/t</Set></Variant></Variants>");

TEST(compared_variants_may_give_the_paths)
{
    const struct profile *profile = accepted(load_xml(volumes, "--vary Variant=ext4,xfs a b"));
    struct span_point second;

    profile_point(profile, 0, 1, &second);
    ck_assert_str_eq(profile->spans->targets->place.path, "a");
    ck_assert_str_eq(second.span.targets->place.path, "b/t");
    span_point_free(&second);
    ck_assert_uint_ne(profile->hash,
                      accepted(load_xml(volumes, "--vary Variant=ext4,xfs a c"))->hash);
}

static const char *const misuses[][2] = {
    { "--variant prod",
      "--variant prod: there is no variant \"prod\"; the profile has dev, long," },
    { "--vary Variant=dev,prod", "there is no variant \"prod\"" },
    { "--variant dev,long", "--vary Variant=dev,long" },
    { "--set Variant=dev", "--variant NAME applies one" },
    { "--set Variants.Variant.Name=x", "there is no element" },
    { "--set Extends=x", "there is no element" },
    { "--vary data.Variant=dev,long", "fits no" },
    { "--variant bad", "p.xml:10: WriteRatio cannot be \"200\": it must be a whole number from 0 "
                       "to 100 (in variant bad)" },
    { "--vary Variant=dev,bad", "p.xml:10: WriteRatio cannot be \"200\"" },
    { "--variant lost", "p.xml:11: lg.Rate fits no time span or target" },
    { "--vary Variant=dev,lost", "p.xml:11: lg.Rate fits no time span or target" },
    { "--vary Variant=dev,rounds", "can be applied (--variant) but not compared" },
};

TEST_EACH(misuse_is_explained, misuses)
{
    assert_contains(refusal(load_xml(day, misuses[_i][0])), misuses[_i][1]);
}

static const char *const malformed[][2] = {
    { "<Variant/>", "missing its attribute Name" },
    { "<Variant Name='a b'/>", "cannot be \"a b\"" },
    { "<Variant Name='a'/><Variant Name='a'/>", "also that of the variant" },
    { "<Variant Name='a'><Set>1</Set></Variant>", "missing its attribute Key" },
    { "<Variant Name='a'><Duration>1</Duration></Variant>", "<Set Key=\"Duration\">" },
};

TEST_EACH(a_malformed_variant_is_refused_even_if_unused, malformed)
{
    assert_contains(
        refusal(load_xml(test_format(PROFILE(SPANS(SPAN("s", "", TARGET("a", IS(Path, "t"))))
                                                 IS(Variants, "%s")),
                                     malformed[_i][0]),
                         "")),
        malformed[_i][1]);
}
