/* Settings that would quietly do something other than they say. */
#include "unit/profile/loading.h"

static const struct {
    const char *flags;
    const char *warning;
} bursts[] = {
    { "-t4 -i2", "the burst is 4 I/Os" },
    { "-t4 -i7", "the burst is 4 I/Os" },
    { "-F3 -i8", "the burst is 6 I/Os" },
    { "-i4 --vary ThreadsPerFile=2,3", "the burst is 3 I/Os" },
    { "-t4 -i8", NULL },
    { "-i7", NULL },
};

TEST_EACH(a_rounded_burst_is_said, bursts)
{
    struct loaded loaded = load_line("-r -j100 %s t.dat", bursts[_i].flags);

    accepted(loaded);
    if (bursts[_i].warning)
        assert_contains(loaded.warnings, bursts[_i].warning);
    else
        ck_assert_str_eq(loaded.warnings, "");
}

static const struct {
    const char *options;
    bool warns;
} second_spans[] = {
    { "", true },
    { "--set span2.WriteRatio=100", true },
    { "--set span2.ThreadCount=4", true },
    { "--set span2.RandomRatio=50", true },
    { "--set span2.RandSeed=1", false },
    { "--set span2.Path=u", false },
    { "--set span2.Random=", false },
    { "--set span2.BaseFileOffset=1G", false },
    { "--set span2.Verify=true", false },
    { "--repeat 2", false },
};

TEST_EACH(time_spans_that_repeat_random_offsets_are_warned_of, second_spans)
{
    const char *span = "<TimeSpan><Targets><Target><Path>t</Path><Random>4K</Random></Target>"
                       "</Targets></TimeSpan>";
    struct loaded loaded =
        load_xml(test_format("<Profile><TimeSpans>%s%s</TimeSpans></Profile>", span, span),
                 second_spans[_i].options);

    accepted(loaded);
    expect_part(loaded.warnings, "span2 repeats the random offsets of span1",
                second_spans[_i].warns);
}

TEST(random_data_without_a_source_is_said_to_repeat)
{
    assert_contains(load_line("-w100 --set WriteBufferContent.Pattern=random t").warnings, "[W14]");
    assert_contains(load_line("-w100 --vary WriteBufferContent.Pattern=zero,random t").warnings,
                    "[W14]");
    assert_lacks(load_line("-w100 -Z1M t").warnings, "[W14]");
}

static const char *const unprintable[] = {
    "caf\xe9", "a\x01", "'a '", "-Z1M,caf\xe9 t", "--vary Path=a,caf\xe9", "a\xef\xbf\xbe",
};

TEST_EACH(a_path_that_xml_cannot_hold_runs_but_is_not_printed, unprintable)
{
    struct loaded loaded = load_line("%s", unprintable[_i]);

    accepted(loaded);
    assert_contains(loaded.warnings, "[W10]");
    assert_contains(refusal(load_line("-Rpxml %s", unprintable[_i])), "[X15]");
}

TEST(unusual_paths_that_xml_can_hold_come_back_unchanged)
{
    const char *path = "caf\u00e9\t\n<&\ufffd";

    ck_assert_str_eq(accepted(load_xml(accepted(load_line("-Rpxml %s", path))->text, ""))
                         ->spans->targets->place.path,
                     path);
}

TEST(paths_that_print_alike_hash_apart)
{
    ck_assert_uint_ne(accepted(load_line("a\xe9"))->hash, accepted(load_line("a\xe8"))->hash);
}

TEST(a_result_does_not_run_again_on_a_misspelt_path)
{
    const char *result = test_format("<Results>%s</Results>", accepted(load_line("a\xe9"))->text);

    assert_contains(refusal(load_xml(result, "")), "[X15]");
    accepted(load_xml(result, "--set Path=a\xe9"));
}

TEST(a_warning_that_many_lines_earn_leaves_room_for_the_others)
{
    char *targets = NULL;

    for (int i = 0; i < 64; i++)
        text_append(&targets, "<Target><Path>t</Path><RandomAccess>1</RandomAccess></Target>\n");

    struct loaded loaded =
        load_xml(test_format("<Profile><TimeSpans><TimeSpan><Targets>%s</Targets></TimeSpan>"
                             "</TimeSpans></Profile>",
                             (char *)test_keep(targets)),
                 "--set target64.Weight=2");

    assert_lacks(strstr(loaded.warnings, "[W4]") + 1, "[W4]");
    assert_contains(loaded.warnings, "[W7]");
}
