/* What a limit means, and which limits are refused before the first run. */
#include "support/xpath.h"
#include "unit/profile/loading.h"

static const struct {
    const char *typed;
    double limit;
} limits[] = {
    { "errors<1", 0 },    { "errors<0", 0 },    { "errors<=1", 1 },  { "errors<2.5", 2 },
    { "ios>0", 1 },       { "ios>=5", 5 },      { "ios>2.5", 3 },    { "ios<1.1k", 1099 },
    { "ios>1.1k", 1101 }, { "bytes>1K", 1025 }, { "backlog<10", 9 }, { "target1.read.ios<3", 2 },
    { "iops>100", 100 },  { "p99<2ms", 2 },     { "depth<4", 4 },    { "ios~5%", 5 },
};

TEST_EACH(a_strict_limit_on_a_count_excludes_its_number, limits)
{
    const struct profile *profile =
        accepted(load_line("--set Rate=9 --require %s t.dat", limits[_i].typed));

    ck_assert_double_eq(profile->spans->experiment->requirements->limit, limits[_i].limit);
    profile = accepted(load_xml(profile->text, ""));
    ck_assert_double_eq(profile->spans->experiment->requirements->limit, limits[_i].limit);
}

TEST(a_strict_limit_remembers_the_hash_of_its_inclusive_reading)
{
    const struct profile *strict = accepted(load_line("--require errors<1 t.dat"));
    const struct profile *inclusive = accepted(load_line("--require errors<=1 t.dat"));

    ck_assert_uint_ne(strict->hash, inclusive->hash);
    ck_assert_uint_eq(strict->hash_1_0, inclusive->hash);
    ck_assert_uint_eq(inclusive->hash_1_0, inclusive->hash);
}

static const char *const hopeless[] = {
    "--require read.cpu<90",
    "--require target1.cpu<90",
    "--require write.cpu_us_per_io<9 -w50",
    "--require read.depth>1",
    "--require read.backlog<9 --set Rate=9",
    "--require backlog<9",
    "--require backlog<9 -g100i",
    "--require write.p99<1",
    "--require write.service.p99~5%",
    "--require write.iops>1",
    "--require read.mean<1 -w100",
    "--require flush.p99<1 -w100",
    "--require flush.ios<9 -w100 -Sw",
    "--require commit.p99<1 -w100",
    "--require commit.p99<1 -Sw",
    "--require trim.iops>1",
    "--require p99<1 --set TrimRatio=100",
    "--require write.p99<1 -w50 --set TrimRatio=100",
    "--require write.p99<1 --vary RequestCount=1,2",
    "--require write.p99<1 --vary Rate=1..99",
    "--require target2.write.p99<1 --set target1.WriteRatio=50 u.dat",
};

TEST_EACH(a_limit_that_can_never_be_met_is_refused, hopeless)
{
    assert_contains(refusal(load_line("%s t.dat", hopeless[_i])), "[X14]");
}

static const char *const sound[] = {
    "--require cpu<90",
    "--require cpu_us_per_io<90",
    "--require target1.depth>1",
    "--require backlog<9 --set Users=2",
    "--require service.p99<1",
    "--require flush.p99<1 -w1 --set FlushEvery=9",
    "--require commit.p99<1 -w1 --set FlushEvery=9",
    "--require commit.p99<1 -w1 -Sh",
    "--require commit.p99<1 --set Name=commit",
    "--require commit.depth<9 --set Name=commit",
    "--require errors<1 --require trim.p99<1 --set TrimRatio=100",
    "--require write.p99<1 --vary WriteRatio=1..100",
    "--require write.p99<1 --set target1.WriteRatio=50 u.dat",
};

TEST_EACH(a_limit_that_can_be_met_is_taken_in_silence, sound)
{
    struct loaded loaded = load_line("%s t.dat", sound[_i]);

    accepted(loaded);
    ck_assert_str_eq(loaded.warnings, "");
}

TEST(a_limit_that_holds_or_fails_for_want_of_io_is_warned_of)
{
    struct loaded idle = load_line("--require write.ios<1 t.dat");
    struct loaded partly = load_line("--require write.p99<1 --vary WriteRatio=0,50,100 t.dat");

    accepted(idle);
    assert_contains(idle.warnings, "write.ios is always 0");
    accepted(partly);
    assert_contains(partly.warnings, "at 1 of 3 points");
}

TEST(a_hopeless_limit_locks_neither_a_file_nor_a_batch_that_has_begun)
{
    const char *xml =
        small_profile("<Experiment><Require Metric='read.cpu' Max='90'/></Experiment>", "");
    const char *resume = "--require read.cpu<90 --out r.xml --resume";
    struct loaded loaded = load_xml(xml, "");

    accepted(loaded);
    assert_contains(loaded.warnings, "p.xml:2: the limit on read.cpu can never be met");
    ck_assert_ptr_nonnull(test_keep(profile_read_stored(NULL, xml)));
    assert_contains(refusal(load_xml(small_profile("", ""), resume)), "[X14]");
    write_text("r.xml", "<Results>");
    accepted(load_xml(small_profile("", ""), resume));
}

/* Skipping any would change the hash, and a stored batch could not be resumed. */
TEST(a_limit_on_the_backlog_goes_to_every_time_span)
{
    const char *span = "<TimeSpan><Targets><Target><Path>t</Path></Target></Targets></TimeSpan>";
    const char *xml = test_format("<Profile><TimeSpans>%s%s</TimeSpans></Profile>", span, span);
    const char *flags = "--set span2.Rate=9 --require backlog<1 --out r.xml --resume";

    write_text("r.xml", "<Results>");
    ck_assert_int_eq(xpath_count(accepted(load_xml(xml, flags))->text, "//Require"), 2);
}

#define NAMED(name, settings) "<Target Name='" name "'><Path>" name "</Path>" settings "</Target>"
#define SPAN(targets) "<TimeSpan><Targets>" targets "</Targets></TimeSpan>"
#define PROFILE(spans) "<Profile><TimeSpans>" spans "</TimeSpans></Profile>"
#define WRITING "<WriteRatio>50</WriteRatio>"

static const char numbered[] =
    PROFILE(SPAN(NAMED("data1", WRITING) NAMED("data2", "") NAMED("database", WRITING)));

static const struct {
    const char *metric;
    bool each;
} reaches[] = {
    { "*.p99", true },      { "data*.read.p99", true },   { "data.p99", true },
    { "data1.p99", false }, { "datab*.write.p99", true }, { "write.p99", false },
};

TEST_EACH(a_pattern_or_a_stem_means_each_target, reaches)
{
    const struct profile *profile =
        accepted(load_xml(numbered, test_format("--require %s<5", reaches[_i].metric)));

    ck_assert_int_eq(profile->spans->experiment->requirements->each, reaches[_i].each);
    profile = accepted(load_xml(profile->text, ""));
    ck_assert_int_eq(profile->spans->experiment->requirements->each, reaches[_i].each);
}

static const char *const refused_patterns[][2] = {
    { "log*.p99", "fits no target" },
    { "dat.p99", "fits no target" },
    { "*a.p99", "the end of a target's name" },
    { "**.p99", "the end of a target's name" },
    { "data1.*.p99", "the end of a target's name" },
    { "*.cpu", "for the whole run" },
    { "data.write.p99", "for data2, there are no writes" },
};

TEST_EACH(a_pattern_that_cannot_be_met_is_refused, refused_patterns)
{
    assert_contains(
        refusal(load_xml(numbered, test_format("--require %s<5", refused_patterns[_i][0]))),
        refused_patterns[_i][1]);
}

TEST(a_name_that_one_time_span_has_is_no_stem_in_another)
{
    const char *xml = PROFILE(SPAN(NAMED("data", "")) SPAN(NAMED("data1", "") NAMED("data2", "")));
    const struct profile *profile = accepted(load_xml(xml, "--require data.p99<5"));

    ck_assert(!profile->spans[0].experiment->requirements->each);
    ck_assert_ptr_null(profile->spans[1].experiment);
    profile = accepted(load_xml(xml, "--require data*.p99<5"));
    ck_assert(profile->spans[1].experiment->requirements->each);
}

#define GUEST SPAN(NAMED("guest", ""))
#define WITH_VARIANTS                                                                              \
    "<Profile><TimeSpans>" GUEST "</TimeSpans><Variants><Variant Name='one'/>"                     \
    "<Variant Name='many'><Set Key='guest.Count'>4</Set></Variant></Variants></Profile>"

static const char *const groups[][2] = {
    { PROFILE(GUEST), "--set guest.Count=4" },
    { PROFILE(GUEST), "--vary guest.Count=3,4" },
    { PROFILE(GUEST), "--vary Count=1..9" },
    { WITH_VARIANTS, "--vary Variant=one,many" },
    { PROFILE(SPAN("<Target Name='guest'><Path>*</Path></Target>")), "a b c" },
    { PROFILE(SPAN("<Target Name='guest'><Path>*</Path></Target>")), "-Rp" },
};

TEST_EACH(limits_reach_a_group_however_it_is_made, groups)
{
    const struct profile *profile = accepted(
        load_xml(groups[_i][0],
                 test_format("%s --require guest.p99<5 --require gu*.p99<5 --require guest3.p99<5",
                             groups[_i][1])));
    const struct require_spec *limits_read = profile->spans->experiment->requirements;

    ck_assert(limits_read[0].each && limits_read[1].each && !limits_read[2].each);
}

TEST(a_member_beyond_the_count_is_refused)
{
    assert_contains(refusal(load_xml(PROFILE(GUEST), "--set Count=2 --require guest3.p99<5")),
                    "guest3.p99");
    assert_contains(refusal(load_xml(PROFILE(GUEST), "--vary Count=1,2 --require guest3.p99<5")),
                    "the Count is too low");
}

TEST(a_group_is_reached_beside_a_single_target_of_its_name)
{
    const struct profile *profile = accepted(
        load_xml(PROFILE(GUEST SPAN("<Target Name='guest' Count='2'><Path>t{n}</Path></Target>")),
                 "--require guest.p99<5"));

    ck_assert(!profile->spans[0].experiment->requirements->each);
    ck_assert(profile->spans[1].experiment->requirements->each);
}
