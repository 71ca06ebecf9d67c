#include <sys/stat.h>
#include <unistd.h>

#include "unit/profile/authoring.h"

static const char base[] =
    "<Profile><Defaults><Target><Path>t</Path><FileSize>1G</FileSize></Target></Defaults>\n"
    "<TimeSpans><TimeSpan Name='peak'><Duration>7</Duration><Targets>\n"
    "<Target Name='data'><Rate>5</Rate><WriteRatio>30</WriteRatio></Target><Target/>\n"
    "</Targets></TimeSpan></TimeSpans>\n"
    "<Variants><Variant Name='dev'><Set Key='Warmup'>1</Set><Set Key='Cooldown'>1</Set></Variant>"
    "</Variants></Profile>";

TEST(namesakes_are_merged_and_the_rest_appended)
{
    mkdir("team", 0700);
    write_text("base.xml", base);
    write_text(
        "team/p.xml",
        "<Profile "
        "Extends='../base.xml'><Defaults><Target><FileSize>2G</FileSize></Target></Defaults>"
        "<TimeSpans><TimeSpan><Targets><Target/></Targets></TimeSpan><TimeSpan "
        "Name='peak'><Targets>"
        "<Target Name='log'/><Target Name='data'><Rate>6</Rate></Target>"
        "<Target Name='target2'><Rate>9</Rate></Target></Targets></TimeSpan></TimeSpans>"
        "<Variants><Variant Name='dev'><Set Key='Warmup'>2</Set></Variant></Variants></Profile>");
    expect_flat(
        load_line("-Xteam/p.xml --variant dev"),
        "<Profile><TimeSpans><TimeSpan Name='peak'><Duration>7</Duration><Warmup>2</Warmup>"
        "<Cooldown>1</Cooldown><Targets><Target Name='data'><Path>t</Path>"
        "<FileSize>2G</FileSize><Rate>6</Rate><WriteRatio>30</WriteRatio></Target>"
        "<Target><Path>t</Path><FileSize>2G</FileSize><Rate>9</Rate></Target>"
        "<Target Name='log'><Path>t</Path><FileSize>2G</FileSize></Target></Targets></TimeSpan>"
        "<TimeSpan><Warmup>2</Warmup><Cooldown>1</Cooldown><Targets>"
        "<Target><Path>t</Path><FileSize>2G</FileSize></Target></Targets></TimeSpan>"
        "</TimeSpans></Profile>");
}

TEST(a_fault_in_a_base_names_that_file)
{
    write_text("base.xml", base);
    assert_contains(
        refusal(load_xml("<Profile Extends='base.xml'><Defaults><Target><Users>2</Users></Target>"
                         "</Defaults></Profile>",
                         "")),
        "base.xml:3: Rate 5 cannot be combined with Users");
}

TEST(a_name_that_is_repeated_is_not_merged_twice)
{
    write_text("base.xml", base);
    assert_contains(refusal(load_xml(
                        "<Profile Extends='base.xml'>" SPANS(SPAN(
                            "peak", "", "<Target Name='data'/><Target Name='data'/>")) "</Profile>",
                        "")),
                    "is also that of another target");
}

TEST(losing_the_limits_of_a_base_warns)
{
    write_text("base.xml",
               small_profile("<Experiment><Require Metric='p99' Max='1'/></Experiment>", ""));
    assert_contains(
        load_xml("<Profile Extends='base.xml'><TimeSpans><TimeSpan Name='span1'>"
                 "<Experiment><Repeat>3</Repeat></Experiment></TimeSpan></TimeSpans></Profile>",
                 "")
            .warnings,
        "the Require on line 2 of base.xml no longer applies [W17]");
}

TEST(eight_bases_are_the_most)
{
    write_text("0.xml", base);
    for (int i = 1; i <= 9; i++)
        write_text(test_format("%d.xml", i), test_format("<Profile Extends='%d.xml'/>", i - 1));
    ck_assert_uint_eq(accepted(load_line("-X8.xml"))->base_paths.count, 8);
    assert_contains(refusal(load_line("-X9.xml")),
                    "1.xml:1: Extends goes deeper than the limit of 8");
}

TEST(a_circle_is_named_even_through_a_link)
{
    write_text("b.xml", "<Profile Extends='link.xml'/>");
    ck_assert_int_eq(symlink("p.xml", "link.xml"), 0);
    ck_assert_str_eq(
        refusal(load_xml("<Profile Extends='b.xml'/>", "")),
        "b.xml:1: Extends goes in a circle: p.xml extends b.xml, which extends link.xml\n");
}

static const struct {
    const char *name, *message;
} unusable[] = {
    { "gone.xml", "p.xml:1: cannot read the base gone.xml: No such file or directory" },
    { "quik", "--list-profiles" },
    { "..\\base.xml", "takes /, not \\" },
    { "", "Extends needs the path" },
    { ".", "is not a profile" },
    { "pipe", "is not a profile" },
    { "/dev/zero", "is not a profile" },
    { "-", "cannot read the base ./-" },
};

TEST_EACH(a_base_that_cannot_be_read_is_explained, unusable)
{
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    assert_contains(
        refusal(load_xml(test_format("<Profile Extends='%s'/>", unusable[_i].name), "")),
        unusable[_i].message);
}

static const char *const private_files[] = {
    "user:secret:0:0\n",
    "<secret>x</secret>",
    "<a secret=1>",
    "<a></secret>",
    "<?xml version='1.0' encoding='secret'?><a/>",
    "<Results><Profile><secret/></Profile></Results>",
    "<Profile xmlns='urn:x'><secret/></Profile>",
};

TEST_EACH(an_error_never_quotes_a_file_that_is_not_a_profile, private_files)
{
    write_text("private", private_files[_i]);

    struct loaded loaded = load_xml("<Profile Extends='private'/>", "");

    assert_contains(refusal(loaded), "p.xml:1: the base private is not a profile");
    assert_lacks(test_format("%s%s", loaded.errors, loaded.warnings), "secret");
}

TEST(a_result_opens_no_other_file)
{
    write_text("base.xml", base);
    assert_contains(refusal(load_xml("<Results><Profile Extends='base.xml'/></Results>", "")),
                    "cannot have Extends");
}
