#include "unit/profile/authoring.h"

/* Each level sets one element fewer than the next further one. */
TEST(the_nearest_default_wins)
{
    expect_flat(
        load_xml(
            "<Profile><Defaults>"
            "<Target><Path>t</Path><BlockSize>1K</BlockSize><WriteRatio>1</WriteRatio>"
            "<RequestCount>1</RequestCount><Rate>1</Rate><FileSize>1M</FileSize></Target>"
            "<Target Name='a'><BlockSize>2K</BlockSize><WriteRatio>2</WriteRatio>"
            "<RequestCount>2</RequestCount><Rate>2</Rate></Target>"
            "<TimeSpan Name='s'><Warmup>2</Warmup></TimeSpan>"
            "<TimeSpan><Warmup>1</Warmup><Duration>1</Duration><Cooldown>1</Cooldown></TimeSpan>"
            "</Defaults><TimeSpans><TimeSpan Name='s'><Cooldown>3</Cooldown>"
            "<Targets><Target Name='a'><BlockSize>5K</BlockSize></Target></Targets><Defaults>"
            "<Target Name='a'><BlockSize>4K</BlockSize><WriteRatio>4</WriteRatio></Target>"
            "<Target><BlockSize>3K</BlockSize><WriteRatio>3</WriteRatio>"
            "<RequestCount>3</RequestCount></Target>"
            "</Defaults></TimeSpan></TimeSpans></Profile>",
            ""),
        "<Profile><TimeSpans><TimeSpan Name='s'><Warmup>2</Warmup><Duration>1</Duration>"
        "<Cooldown>3</Cooldown><Targets><Target Name='a'><Path>t</Path><BlockSize>5K</BlockSize>"
        "<WriteRatio>4</WriteRatio><RequestCount>3</RequestCount><Rate>2</Rate>"
        "<FileSize>1M</FileSize></Target></Targets></TimeSpan></TimeSpans></Profile>");
}

static const struct {
    const char *inherited, *own, *flat;
} overrides[] = {
    { "<Rate Arrival='poisson'>5</Rate>", IS(Rate, "7"), IS(Rate, "7") },
    { "<WriteBufferContent><Pattern>unique</Pattern><DedupePercent>5</DedupePercent>"
      "</WriteBufferContent>",
      IS(WriteBufferContent, IS(Pattern, "zero")), IS(WriteBufferContent, IS(Pattern, "zero")) },
    { IS(Random, "64K"), IS(Random, "none"), "" },
    { IS(BlockSizes, IS(Size, "4K")), "<BlockSizes/>", "" },
    { IS(DisableOSCache, "true"), IS(DisableOSCache, "false"), "" },
};

TEST_EACH(an_element_is_taken_whole_or_undone, overrides)
{
    struct loaded loaded =
        load_xml(test_format(PROFILE("<Defaults><Target>%s</Target></Defaults>" SPANS(
                                 SPAN("s", "", TARGET("a", "<Path>t</Path>%s")))),
                             overrides[_i].inherited, overrides[_i].own),
                 "");

    ck_assert_str_eq(loaded.warnings, "");
    expect_flat(loaded, test_format(PROFILE(SPANS(SPAN("s", "", TARGET("a", "<Path>t</Path>%s")))),
                                    overrides[_i].flat));
}

/* Whoever wrote <DisableOSCache/> did not mean to measure the cache. */
TEST(an_empty_value_inherits_with_a_warning)
{
    struct loaded loaded = load_xml(
        PROFILE("<Defaults><Target><DisableOSCache>true</DisableOSCache></Target></Defaults>" SPANS(
            SPAN("s", "", TARGET("a", "<Path>t</Path><DisableOSCache/>")))),
        "");

    ck_assert(accepted(loaded)->spans->targets->access.disable_os_cache);
    assert_contains(loaded.warnings, "DisableOSCache is empty");
}

TEST(time_spans_inherit_targets_and_an_experiment)
{
    const struct profile *profile = accepted(load_xml(
        PROFILE(
            "<Defaults><Target><Path>t</Path></Target><TimeSpan>"
            "<Experiment><Repeat>3</Repeat><Require Metric='b.p99' Max='1'/></Experiment>"
            "<Targets><Target Name='a'/><Target Name='b'/></Targets></TimeSpan></Defaults>" SPANS(
                "<TimeSpan/><TimeSpan><Experiment/></TimeSpan>")),
        ""));

    ck_assert_uint_eq(profile->spans[0].experiment->repeat, 3);
    ck_assert_uint_eq(profile->spans[0].experiment->requirement_count, 1);
    ck_assert_ptr_null(profile->spans[1].experiment);
    ck_assert_str_eq(profile->spans[1].targets[1].name, "b");
    ck_assert_str_eq(profile->spans[1].targets[1].place.path, "t");
}

static const struct {
    const char *defaults, *errors;
} faults[] = {
    { "<Target><WriteRatio>200</WriteRatio></Target>",
      "p.xml:2: WriteRatio cannot be \"200\": it must be a whole number from 0 to 100 (inherited "
      "by "
      "target data of time span peak)\n" },
    { "<Target><FlushEvery>1</FlushEvery></Target>",
      "p.xml:2: FlushEvery 1 needs writes (WriteRatio, -w) [X13] (inherited by target data of time "
      "span peak)\n" },
    { "<TimeSpan><Duration>1d</Duration></TimeSpan>", "(inherited by time span peak)\n" },
    { "<Target Name='dta'><Rate>1</Rate></Target>",
      "p.xml:2: the default for \"dta\" fits no target; the profile has peak with data, log\n" },
    { "<TimeSpan Name='data'/>", "the default for \"data\" fits no time span" },
    { "<Target><BlockSize>big</BlockSize></Target>", "p.xml:2: BlockSize cannot be \"big\"" },
    { "<Target/>\n<Target/>",
      "p.xml:3: Defaults already has a <Target> without a Name, on line 2" },
    { "<BlockSize>4K</BlockSize>", "<BlockSize> belongs inside <Target>, in Defaults too" },
};

TEST_EACH(a_fault_is_told_once_at_its_line, faults)
{
    const char *errors =
        refusal(load_xml(test_format(PROFILE("<Defaults>\n%s\n</Defaults>" SPANS(SPAN(
                                         "peak", "",
                                         TARGET("data", IS(Path, "t") IS(BlockSize, "4K"))
                                             TARGET("log", IS(Path, "t") IS(BlockSize, "4K"))))),
                                     faults[_i].defaults),
                         ""));

    assert_contains(errors, faults[_i].errors);
    ck_assert_str_eq(strchr(errors, '\n'), "\n");
}

TEST(a_block_size_that_leaves_the_inherited_alignment_behind_warns)
{
    assert_contains(
        load_xml(PROFILE("<Defaults><Target><BlockSize>8K</BlockSize>\n<Random>8K</Random></Target>"
                         "</Defaults>" SPANS(
                             SPAN("s", "", TARGET("a", IS(Path, "t") IS(BlockSize, "4K"))))),
                 "")
            .warnings,
        "p.xml:2: Random keeps the old block size");
}

TEST(a_small_file_cannot_ask_for_a_huge_profile)
{
    char *spans = NULL;

    for (int i = 0; i < 1000; i++)
        text_append(&spans, "<TimeSpan/>");
    assert_contains(
        refusal(load_xml(
            test_format(PROFILE("<Defaults><TimeSpan><Targets><Target Count='4096'><Path>t</Path>"
                                "</Target></Targets></TimeSpan></Defaults>" SPANS("%s")),
                        (char *)test_keep(spans)),
            "")),
        "than the limit of 1,000,000");
}

TEST(an_inherited_legacy_element_yields_to_nearer_settings)
{
    expect_flat(
        load_xml(PROFILE(IS(Defaults, IS(Target, IS(DisableAllCache, "true"))) SPANS(
                     SPAN("s", "", TARGET("a", IS(Path, "t") IS(WriteThrough, "false"))))),
                 ""),
        PROFILE(SPANS(SPAN("s", "", TARGET("a", IS(Path, "t") IS(DisableOSCache, "true"))))));
    assert_contains(
        load_xml(small_profile("", IS(DisableAllCache, "true")), "--set DisableOSCache=false")
            .warnings,
        "DisableOSCache false has no effect beside DisableAllCache");
}

TEST(losing_a_default_limit_warns)
{
    assert_contains(
        load_xml(PROFILE("<Defaults><TimeSpan><Experiment><Require Metric='p99' "
                         "Max='1'/></Experiment></TimeSpan></Defaults>" SPANS(SPAN(
                             "s", IS(Experiment, IS(Repeat, "3")), TARGET("a", IS(Path, "t"))))),
                 "")
            .warnings,
        "no longer applies [W17]");
}

TEST(a_position_that_a_count_shifts_is_no_name_for_a_default)
{
    assert_contains(
        refusal(load_xml(PROFILE("<Defaults><Target><Path>t</Path></Target><Target "
                                 "Name='target2'><Rate>5</Rate></Target></Defaults>" SPANS(
                                     SPAN("s", "", "<Target Count='2'/><Target/>"))),
                         "")),
        "target2 is ambiguous");
}
