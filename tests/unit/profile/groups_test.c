/* Count, the Path *, and --only and --skip. */
#include <sys/stat.h>

#include "profile/points.h"
#include "unit/profile/authoring.h"

static const char guests[] = PROFILE(SPANS(SPAN(
    "s", "",
    "<Target Name='guest' Count='3'><Path>g{n}</Path></Target><Target><Path>x</Path></Target>")));
static const char disks[] = PROFILE(SPANS(SPAN("s", "", TARGET("disk", IS(Path, "*")))));
static const char files[] =
    PROFILE(SPANS(SPAN("s", "", "<Target Name='guest' Count='2'><Path>*1.{n}</Path></Target>")));
static const char day[] =
    "<Profile><Defaults><Target><Path>*1</Path></Target><Target Name='log'><Path>*2</Path></Target>"
    "</Defaults><TimeSpans><TimeSpan Name='morning'><Targets><Target "
    "Name='data'/></Targets></TimeSpan>"
    "<TimeSpan Name='peak'><Experiment><Require Metric='log.p99' Max='1'/></Experiment>"
    "<Targets><Target Name='data'/><Target Name='log'/><Target/></Targets></TimeSpan>"
    "<TimeSpan><Targets><Target Name='log'/></Targets></TimeSpan></TimeSpans></Profile>";

/* "s: guest1=g1 guest2=g2@7", where 7 is a Rate. */
static const char *listed(const struct span_spec *span)
{
    const char *text = test_format("%s:", span->name);

    for (const struct target_spec *t = span->targets; t < span->targets + span->target_count; t++)
        text = test_format("%s %s=%s%s", text, t->name, t->place.path,
                           t->pace.rate_count ? test_format("@%d", (int)t->pace.rate_count) : "");
    return text;
}

static const struct {
    const char *xml, *arguments, *targets;
} cases[] = {
    { guests, "", "s: guest1=g1 guest2=g2 guest3=g3 target2=x" },
    { guests, "--set guest.Count=1", "s: guest1=g1 target2=x" },
    { guests, "--set guest.Path=t", "s: guest1=t guest2=t guest3=t target2=x" },
    { guests, "--set guest2.Rate=7 --set guest.Count=2", "s: guest1=g1 guest2=g2@7 target2=x" },
    { guests, "--set guest2.Rate=7 --set guest.Rate=5",
      "s: guest1=g1@5 guest2=g2@5 guest3=g3@5 target2=x" },
    { guests, "--set target2.Count=2", "s: guest1=g1 guest2=g2 guest3=g3 target2=x target3=x" },
    { guests, "--only guest", "s: guest1=g1 guest2=g2 guest3=g3" },
    { guests, "--skip guest2", "s: guest1=g1 guest3=g3 target2=x" },
    { guests, "--only guest[23]", "s: guest2=g2 guest3=g3" },
    { disks, "a b{n} c", "s: disk1=a disk2=b{n} disk3=c" },
    { disks, "a b c --skip disk2 --set disk3.Rate=1", "s: disk1=a disk3=c@1" },
    { disks, "--set Path=a", "s: disk=a" },
    { disks, "-Rp", "s: disk=*" },
    { disks, "-Rp --set disk2.Rate=1 --set disk3.Rate=2", "s: disk1=*1 disk2=*2@1 disk3=*3@2" },
    { files, "--set Path=*1.log t", "s: guest1=t.log guest2=t.log" },
    { files, "t.dat", "s: guest1=t.dat.1 guest2=t.dat.2" },
    { files, "folder", "s: guest1=folder/guest.1 guest2=folder/guest.2" },
    { files, "--set Path=*1/vm{n} folder/", "s: guest1=folder/vm1 guest2=folder/vm2" },
    { files, "--set Path=*1 d{n}/t{n}", "s: guest1=d1/t1 guest2=d2/t2" },
    { day, "a b --only peak", "peak: data=a log=b target3=a" },
    { day, "a b --only log", "peak: log=b; span3: log=b" },
    { day, "a --only data", "morning: data=a; peak: data=a" },
    { day, "a b --only peak,data", "peak: data=a" },
    { day, "a b --only morning --only peak.target3", "morning: data=a; peak: target3=a" },
    { day, "a b --skip morning,peak.data", "peak: log=b target3=a; span3: log=b" },
    { day, "a b --only peak --skip log", "peak: data=a target3=a" },
};

TEST_EACH(the_targets_are_these, cases)
{
    mkdir("folder", 0700);

    const struct profile *profile = accepted(load_xml(cases[_i].xml, cases[_i].arguments));
    const char *text = listed(profile->spans);

    for (size_t i = 1; i < profile->span_count; i++)
        text = test_format("%s; %s", text, listed(&profile->spans[i]));
    ck_assert_str_eq(text, cases[_i].targets);
}

TEST(a_count_is_the_same_profile_as_its_targets_written_out)
{
    expect_flat(load_xml(files, "t"), PROFILE(SPANS(SPAN("s", "",
                                                         TARGET("guest1", IS(Path, "t.1"))
                                                             TARGET("guest2", IS(Path, "t.2"))))));
    ck_assert_str_eq(listed(accepted(load_line("-Xflat.xml --set guest.Rate=3"))->spans),
                     "s: guest1=t.1@3 guest2=t.2@3");
    ck_assert_str_eq(listed(accepted(load_line("a{n} b{n} --set Count=2"))->spans),
                     "span1: target1=a1 target2=a2 target3=b1 target4=b2");
}

TEST(a_key_that_names_one_target_does_not_spread_to_numbered_ones)
{
    const struct profile *profile =
        accepted(load_xml(PROFILE(SPANS(SPAN("a", "", TARGET("data", IS(Path, "t")))
                                            SPAN("b", "", TARGET("data1", IS(Path, "t"))))),
                          "--set data.Rate=3"));

    ck_assert_str_eq(listed(&profile->spans[0]), "a: data=t@3");
    ck_assert_str_eq(listed(&profile->spans[1]), "b: data1=t");
}

static const char *const second_points[][2] = {
    { "--vary guest.Count=1,2", "s: guest1=g1 guest2=g2 target2=x" },
    { "--vary guest.Count=1..2 --require *.p99<1", "s: guest1=g1 guest2=g2 target2=x" },
    { "--vary guest.Path=a{n},b{n}", "s: guest1=b1 guest2=b2 guest3=b3 target2=x" },
    { "--vary guest.Rate=1,2", "s: guest1=g1@2 guest2=g2@2 guest3=g3@2 target2=x" },
    { "--vary guest3.Rate=1,2", "s: guest1=g1 guest2=g2 guest3=g3@2 target2=x" },
    { "--vary guest.Count:guest.Rate=1:4,2:2", "s: guest1=g1@2 guest2=g2@2 target2=x" },
};

TEST_EACH(points_have_their_own_targets_also_from_a_result, second_points)
{
    const struct profile *fresh = accepted(load_xml(guests, second_points[_i][0]));

    write_text("r.xml", test_format("<Results>%s</Results>", fresh->result_text));

    const struct profile *profiles[] = { fresh, accepted(load_line("-Xr.xml")) };
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        struct span_point point;

        profile_point(profiles[i], 0, 1, &point);
        ck_assert_str_eq(listed(&point.span), second_points[_i][1]);
        ck_assert_uint_eq(profiles[i]->hash, fresh->hash);
        span_point_free(&point);
    }
}

TEST(a_vary_replaces_the_profiles_in_any_spelling)
{
    const struct experiment_spec *experiment =
        accepted(
            load_xml(PROFILE(SPANS(SPAN("s", IS(Experiment, "<Vary Key='guest.Count'>1 2</Vary>"),
                                        TARGET("guest", IS(Path, "g{n}"))))),
                     "--vary Count=3,4,5"))
            ->spans->experiment;

    ck_assert_uint_eq(experiment->point_count, 3);
}

TEST(the_most_targets_load)
{
    const struct span_spec *span = accepted(load_xml(guests, "--set guest.Count=4095"))->spans;

    ck_assert_uint_eq(span->target_count, 4096);
    ck_assert_str_eq(span->targets[4094].place.path, "g4095");
}

static const struct {
    const char *xml, *arguments, *message;
} misuses[] = {
    { guests, "--set guest.Count=4096", "4097 targets, which is over the limit of 4,096" },
    { guests, "--vary guest.Count=1,4096", "4097 targets, which is over the limit of 4,096" },
    { guests, "--set guest.Count=4000000000", "from 1 to 4096, the limit on targets" },
    { guests, "--set guest.Count=0", "from 1 to 4096" },
    { guests, "--set guest4.Rate=1", "guest4.Rate fits no" },
    { guests, "--set target2.Name=guest9",
      "guest9 cannot be told from those that guest stands for" },
    { guests, "--set guest2.Rate=1 --vary guest.Path=a{n},b{n}", "one by one" },
    { guests, "--set guest2.Rate=1 --vary guest.Count=2,3", "one by one" },
    { disks, "", "is a template" },
    { disks, "a --set Count=2", "Count cannot be combined with the Path *" },
    { files, "/dev/null", "needs a directory or a file's name, and /dev/null is neither" },
    { day, "a b --only nigth",
      "--only: nigth fits no time span or target; the profile has morning" },
    { day, "a b --skip morning.log", "--skip: morning.log fits no" },
    { day, "a b --only morning,log", "--only leaves nothing to run" },
    { day, "a b --only morning,peak,log", "leave nothing of morning to run" },
    { day, "a b --skip data,log,target3", "--skip leaves nothing to run" },
    { day, "a b c --only peak", "the target c is not used" },
    { day, "a b --only morning --require log.p99<1", "log.p99 fits no target" },
    { day, "a b --skip log --vary log.Rate=1,2", "log.Rate fits no" },
};

TEST_EACH(misuse_is_explained, misuses)
{
    assert_contains(refusal(load_xml(misuses[_i].xml, misuses[_i].arguments)), misuses[_i].message);
}

TEST(a_limit_that_goes_with_its_target_is_mentioned)
{
    assert_contains(load_xml(day, "a b --skip log").warnings,
                    "the Require of log.p99 is left out with its target [W18]");
    assert_lacks(load_xml(day, "a b --skip data").warnings, "W18");
}

TEST(guests_that_would_read_each_others_cache_are_warned_of)
{
    assert_contains(load_xml(guests, "--set guest.Path=t").warnings, "[W3]");
    ck_assert_str_eq(load_xml(guests, "").warnings, "");
    assert_contains(load_xml(guests, "--set guest.Count=").warnings, "[W16]");
}

TEST(edits_and_marks_without_effect_are_warned_of)
{
    assert_contains(load_xml(guests, "--set guest.Path=k{i} --set Random=0").warnings,
                    "only {n} stands");
    assert_contains(
        load_xml(small_profile(IS(Experiment, "<Vary Key='Rate'>1 2</Vary>"), ""), "--set Rate=5")
            .warnings,
        "--set Rate=5: Rate has no effect in time span span1, whose Vary on line 2 sets it");
    ck_assert_str_eq(refusal(load_xml(day, "a b --only peak --skip peak")),
                     "--only and --skip leave nothing to run\n");
}
