/* Limits on scenarios and file operations: where they go, and which are refused. */
#include "unit/profile/file_targets.h"

#define DISK(name) TARGET(name, IS(Path, "t.dat"))
#define LIMIT(metric) "<Experiment><Require Metric='" metric "' Max='5'/></Experiment>"

static size_t limit_count(const struct span_spec *span)
{
    return span->experiment ? span->experiment->requirement_count : 0;
}

/* The limit is given by the option in even cases, and by the file in odd ones. */
static struct loaded load_limit(const char *targets, const char *metric, int number)
{
    return number % 2 == 0 ? load_xml(test_format(DAY("", "%s"), targets),
                                      test_format("--require %s<5", metric))
                           : load_xml(test_format(DAY(LIMIT("%s"), "%s"), metric, targets), "");
}

static const char *const sound[] = {
    "p99",
    "ops",
    "iops",
    "deliver.p99",
    "mail.deliver.p99",
    "*.look.ops",
    "look.count",
    "fetch.mibps",
    "stat.ops",
    "mail.close.p99",
    "write.iops",
    "look.errors",
    "look.service.p99",
};

TEST_CASES(a_limit_on_what_the_scenarios_do_is_taken, 2 * COUNT_OF(sound))
{
    struct loaded loaded = load_limit(MAIL, sound[_i / 2], _i);

    ck_assert_uint_eq(limit_count(accepted(loaded)->spans), 1);
    ck_assert_str_eq(loaded.warnings, "");
}

#define LOOKER FILE_TARGET("home", BOX, LOOK)
#define COPIER FILE_TARGET("home", BOX, SCENARIO("s", "<Copy Set='box' To='box' Method='kernel'/>"))

static const struct {
    const char *targets, *metric, *message;
} hopeless[] = {
    { MAIL, "rename.p99", "no scenario that runs issues" },
    { MAIL, "delete.count", "no scenario that runs issues" },
    { MAIL, "delete.errors", "no scenario that runs issues" },
    { MAIL, "commit.p99", "has no commits" },
    { MAIL, "delivr.p99", "did you mean deliver?" },
    { MAIL, "mail.delivr.p99", "there is no metric" },
    { MAIL, "deliver.write.p99", "but not both" },
    { MAIL, "deliver.iops", "its figures are ops and count" },
    { MAIL, "stat.mibps", "its figures are ops and count" },
    { MAIL, "look.bytes", "moves no data" },
    { MAIL, "look.depth", "not for an operation" },
    { MAIL, "seconds", "Passes" },
    { LOOKER, "write.bytes", "would test nothing" },
    { LOOKER, "iops", "would test nothing" },
    { COPIER, "mibps", "see copy.mibps" },
    { MAIL LOOKER, "home.deliver.p99", "no such scenario" },
    { MAIL LOOKER, "*.deliver.p99", "for home, there is no such scenario" },
    { MAIL DISK("disk"), "disk.stat.p99", "only a target with Scenarios" },
    { DISK("disk") MAIL, "rename.p99", "no scenario that runs issues" },
    { DISK("disk"), "stat.p99", "target" },
    { DISK("disk"), "disk.stat.p99", "there is no metric" },
    { FILE_TARGET("mail", BOX,
                  LOOK "<Scenario Name='off' Weight='0'><Touch Set='box'/></Scenario>"),
      "off.p99", "the Weight 0" },
    { FILE_TARGET("mail", BOX,
                  LOOK "<Scenario Name='off' Weight='0'><Touch Set='box'/></Scenario>"),
      "touch.count", "no scenario that runs issues" },
};

TEST_CASES(a_limit_on_what_nothing_issues_is_refused, 2 * COUNT_OF(hopeless))
{
    assert_contains(refusal(load_limit(hopeless[_i / 2].targets, hopeless[_i / 2].metric, _i)),
                    hopeless[_i / 2].message);
}

static const struct {
    const char *arguments;
    size_t in_span[4];
} routes[] = {
    { "--require p99<5", { 1, 1, 1, 1 } },
    { "--require look.p99<5", { 1, 1, 0, 0 } },
    { "--require home.look.p99<5", { 0, 1, 0, 0 } },
    { "--require deliver.p99<5", { 1, 0, 0, 0 } },
    { "--require read.p99<5", { 1, 0, 0, 1 } },
    { "--require create.p99<5", { 1, 0, 1, 0 } },
    { "--require copy.mibps>5", { 0, 0, 1, 0 } },
    { "--require read.p99<5 --set s.Copy.Method=readwrite", { 1, 0, 1, 1 } },
    { "--require read.p99<5 --vary s.Copy.Method=kernel,readwrite", { 1, 0, 1, 1 } },
    { "--require stat.p99<5 --set mail.look.Weight=0", { 0, 1, 0, 0 } },
};

TEST_EACH(a_limit_goes_to_the_time_spans_that_issue_what_it_names, routes)
{
    const struct profile *profile =
        accepted(load_xml(PROFILE(SPANS(SPAN("a", "", MAIL) SPAN("b", "", LOOKER)
                                            SPAN("c", "", COPIER) SPAN("d", "", DISK("disk")))),
                          routes[_i].arguments));

    for (size_t i = 0; i < profile->span_count; i++)
        ck_assert_uint_eq(limit_count(&profile->spans[i]), routes[_i].in_span[i]);
}

/* As operations, neither would have an iops. */
TEST_CASES(a_target_named_like_a_file_operation_keeps_its_name, 2)
{
    accepted(load_limit(DISK("open") DISK("stat"), "open.iops", _i));
    accepted(load_limit(DISK("open") DISK("stat"), "stat.read.p99", _i));
    accepted(load_limit(MAIL DISK("open"), "open.iops", _i));
    accepted(load_limit(FILE_TARGET("open", BOX, FETCH), "open.open.p99", _i));

    const struct profile *profile =
        accepted(load_limit(DISK("open1") DISK("open2"), "open.iops", _i));
    ck_assert(profile->spans->experiment->requirements->each);
}

TEST(a_limit_is_left_out_with_the_target_of_its_scenario)
{
    struct loaded loaded = load_xml(DAY(LIMIT("deliver.p99"), MAIL LOOKER), "--skip mail");

    ck_assert_uint_eq(limit_count(accepted(loaded)->spans), 0);
    assert_contains(loaded.warnings, "[W18]");
}

TEST(a_point_without_the_scenario_is_warned_of)
{
    struct loaded loaded = load_xml(DAY(LIMIT("fetch.p99"), MAIL), "--vary fetch.Weight=0,1");

    accepted(loaded);
    assert_contains(loaded.warnings, "cannot be met at 1 of 2 points");
}
