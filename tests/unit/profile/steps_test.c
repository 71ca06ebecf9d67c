/* What follows from the order of steps (scenarios_resolve), and which sequences are refused. */
#include "unit/profile/file_targets.h"

#define BIT(op) (1U << (op))
#define FULL SET("full", "Count='10' Size='4K'")
#define EMPTY SET("empty", "Count='10' Existing='0'")
#define KEPT SET("kept", "Count='1' Size='1M' KeepOpen='true'")
#define OWN SET("own", "From='train'")

static struct loaded load_steps(const char *steps)
{
    return load_files(BOX FULL EMPTY KEPT OWN, test_format(SCENARIO("s", "%s"), steps), "");
}

/* The step at fault is the one after the line break. */
static const struct {
    const char *steps, *message;
} hopeless[] = {
    { "\n<Read/>", "Read has no file to act on" },
    { "\n<Create/>", "Create needs a Set" },
    { "\n<Read Set='box'/>", "picks a file that is not open" },
    { "<Stat Set='box'/>\n<Write/>", "acts on a file that is not open" },
    { "<Open Set='box'/><Close/>\n<Flush/>", "acts on a file that is not open" },
    { "<Open Set='box'/><Close/>\n<Close/>", "acts on a file that is not open" },
    { "<Open Set='box'/>\n<Open/>", "open already" },
    { "<Open Set='box'/>\n<Read File='x'/>", "no earlier step has picked" },
    { "<Delete Set='box'/>\n<Stat/>", "an earlier step has removed" },
    { "<Stat Set='box'/>\n<Delete Repeat='2'/>", "cannot be repeated" },
    { "<Open Set='box'/>\n<Read At='random'/>", "needs Bytes" },
    { "<Open Set='box'/>\n<Read Bytes='0'/>", "nothing to read" },
    { "<Open Set='box'/>\n<Read At='end'/>", "needs Bytes" },
    { "<Open Set='box'/><Write/>\n<Read/>", "would begin at the end" },
    { "<Open Set='box'/><Read/>\n<Read Bytes='4K'/>", "would begin at the end" },
    { "<Open Set='box'/>\n<Read Repeat='2'/>", "would begin at the end" },
    { "<Create Set='box'/><Write Bytes='1'/><Flush/>\n<Read/>", "would begin at the end" },
    { "<Copy Set='box' To='box'/>\n<Read/>", "would begin at the end" },
    { "<Create Set='box'/><Close/><Open/>\n<Read At='start'/>", "leave empty" },
    { "<Create Set='empty'/>\n<Write/>", "nothing to write" },
    { "<Create Set='box'/>\n<Write Bytes='1T' Repeat='65'/>", "larger than 64 TiB" },
    { "\n<Open Set='box' Repeat='1001'/>", "at most 1000 files open" },
    { "<MakeDirectory Set='box'/>\n<Open/>", "needs a file" },
    { "<Create Set='box'/>\n<RemoveDirectory/>", "needs a directory" },
    { "\n<Think Ms='1'/>", "a step that is not Think" },
    { "\n<Open Set='bxo'/>", "did you mean box?" },

    { "\n<Open Set='kept'/>", "which has KeepOpen" },
    { "\n<Delete Set='kept'/>", "which has KeepOpen" },
    { "\n<Copy Set='box' To='kept'/>", "which has KeepOpen" },
    { "\n<Rename Set='box' Over='kept'/>", "which has KeepOpen" },

    { "\n<Create Set='own'/>", "your own files" },
    { "<Open Set='own'/>\n<Write Bytes='1'/>", "your own files" },
    { "\n<Touch Set='own'/>", "your own files" },
    { "\n<Truncate Set='own'/>", "your own files" },
    { "\n<Rename Set='own'/>", "your own files" },
    { "\n<Rename Set='own' Over='box'/>", "your own files" },
    { "\n<Rename Set='box' Over='own'/>", "your own files" },
    { "\n<Copy Set='box' To='own'/>", "your own files" },
    { "\n<Delete Set='own'/>", "your own files" },
    { "<Stat Set='own'/>\n<MakeDirectory/>", "your own files" },
    { "\n<RemoveDirectory Set='own'/>", "your own files" },

    { "\n<Create Set='full'/>", "starts full" },
    { "\n<Create Set='full'/><Delete/>", "starts full" },
    { "\n<Rename Set='full'/>", "starts full" },
    { "\n<Copy Set='box' To='full'/>", "starts full" },
    { "<Stat Set='full'/>\n<MakeDirectory/>", "starts full" },
    { "\n<Stat Set='empty'/>", "starts without any" },
    { "\n<Delete Set='empty'/><Create Set='empty'/>", "starts without any" },
    { "\n<Rename Set='box' Over='empty'/>", "starts without any" },
    { "<Open Set='box'/>\n<RemoveDirectory Set='box'/>", "picks a directory" },
};

TEST_EACH(a_step_that_cannot_work_is_refused_at_its_line, hopeless)
{
    const char *errors = refusal(load_steps(hopeless[_i].steps));

    assert_contains(errors, "p.xml:4: ");
    assert_contains(errors, hopeless[_i].message);
}

static const struct {
    const char *steps;
    uint32_t ops;
} sound[] = {
    { "<Delete Set='full'/><Create Set='full'/>", BIT(OP_DELETE) | BIT(OP_CREATE) | BIT(OP_CLOSE) },
    { "<Create Set='empty'/><Delete Set='empty'/>",
      BIT(OP_DELETE) | BIT(OP_CREATE) | BIT(OP_CLOSE) },
    { "<Open Set='box'/><Delete/><Read/>",
      BIT(OP_OPEN) | BIT(OP_DELETE) | BIT(OP_READ) | BIT(OP_CLOSE) },
    { "<Rename Set='full' Over='full'/><Rename/>", BIT(OP_RENAME) },
    { "<Write Set='kept'/><Flush/><Think Ms='1'/>", BIT(OP_WRITE) | BIT(OP_FLUSH) },
    { "<Stat Set='empty' Missing='true'/>", BIT(OP_STAT) },
    { "<List Set='own'/>", BIT(OP_LIST) },
    { "<List Set='own' Stat='true'/>", BIT(OP_LIST) | BIT(OP_STAT) },
    { "<Copy Set='own' To='empty'/>",
      BIT(OP_OPEN) | BIT(OP_CREATE) | BIT(OP_READ) | BIT(OP_WRITE) | BIT(OP_CLOSE) },
    { "<Copy Set='kept' To='empty' Method='kernel'/>",
      BIT(OP_CREATE) | BIT(OP_COPY) | BIT(OP_CLOSE) },
    { "<MakeDirectory Set='empty'/><FlushDirectory/><RemoveDirectory/>",
      BIT(OP_MKDIR) | BIT(OP_FLUSH) | BIT(OP_RMDIR) },
    { "<Touch Set='box'/><Truncate/>", BIT(OP_TOUCH) | BIT(OP_TRUNCATE) },
};

TEST_EACH(a_sound_sequence_issues_its_operations, sound)
{
    ck_assert_uint_eq(files_of(load_steps(sound[_i].steps))->ops, sound[_i].ops);
}

TEST(another_scenario_can_supply_files_and_names_unless_it_never_runs)
{
    static const char scenarios[] = SCENARIO("make", "<Create Set='full'/><Create Set='empty'/>")
        SCENARIO("remove", "<Delete Set='full'/>") SCENARIO("look", "<Stat Set='empty'/>");

    accepted(load_files(FULL EMPTY, scenarios, ""));
    assert_contains(refusal(load_files(FULL EMPTY, scenarios, "--set remove.Weight=0")),
                    "starts full");
    assert_contains(refusal(load_files(FULL EMPTY, scenarios, "--set make.Weight=0")),
                    "starts without any");
}

TEST(a_set_is_full_when_its_share_rounds_up_to_the_count)
{
    /* 91% of 10 files are 10, and 90% are 9. */
    assert_contains(refusal(load_files(BOX, DELIVER, "--set box.Count=10 --set box.Existing=91")),
                    "starts full");
    accepted(load_files(BOX, DELIVER, "--set box.Count=10 --set box.Existing=90"));
}

TEST(a_file_is_opened_for_what_later_steps_do_to_it)
{
    const struct scenario_spec *scenario =
        files_of(load_steps("<Open Set='box' File='a'/><Open Set='full'/><Write/><Read File='a'/>"
                            "<Close/><Open/><Write/>"))
            ->scenarios;
    const struct step_spec *steps = scenario->steps;

    ck_assert(steps[0].for_reading && !steps[0].for_writing);
    ck_assert(!steps[1].for_reading && steps[1].for_writing);
    ck_assert(!steps[5].for_reading && steps[5].for_writing);
    ck_assert_uint_eq(steps[3].pick, steps[0].pick);
    ck_assert_uint_eq(scenario->pick_count, 2);
    ck_assert_uint_eq(scenario->picks[0].last_step, 6);
    ck_assert_uint_eq(scenario->picks[1].last_step, 2);
    ck_assert_uint_eq(scenario->most_open, 2);
}

TEST(only_a_file_whose_name_or_size_changes_is_taken_alone)
{
    const struct pick_spec *picks =
        files_of(
            load_steps("<Open Set='box'/><Read/><Stat Set='box'/><Delete/><Truncate Set='full'/>"))
            ->scenarios->picks;

    ck_assert(!picks[0].alone && picks[1].alone && picks[2].alone);
}

TEST(writes_are_told_apart_by_where_they_land)
{
    const struct set_spec *sets =
        files_of(load_steps("<Create Set='empty'/><Write Bytes='1K..3K' Repeat='5'/>"
                            "<Open Set='full'/><Write At='end' Bytes='1K'/>"
                            "<Write Set='kept' At='random' Bytes='4K'/>"))
            ->sets;

    ck_assert_uint_eq(sets[0].uses, 0);
    ck_assert_uint_eq(sets[1].uses, SET_PICKED | SET_WRITTEN | SET_GROWS);
    ck_assert_uint_eq(sets[2].uses, SET_ADDED_TO | SET_WRITTEN);
    ck_assert_uint_eq(sets[2].most_bytes, 15 * KIB);
    ck_assert_uint_eq(sets[3].uses, SET_PICKED | SET_WRITTEN | SET_OVERWRITTEN);
}

TEST(a_copy_is_as_large_as_a_later_scenario_makes_its_source)
{
    const struct set_spec *sets =
        files_of(load_files(BOX EMPTY SET("last", "Count='9' Existing='0'"),
                            SCENARIO("second", "<Copy Set='empty' To='last'/>")
                                SCENARIO("first", "<Copy Set='box' To='empty'/>")
                                    SCENARIO("make", "<Create Set='box'/><Write Bytes='2M'/>"),
                            ""))
            ->sets;

    ck_assert_uint_eq(sets[1].most_bytes, 2 * MIB);
    ck_assert_uint_eq(sets[2].most_bytes, 2 * MIB);
}

TEST(only_sets_that_a_rename_joins_allow_for_each_others_sizes)
{
    const struct set_spec *sets =
        files_of(load_files(SET("new", "Count='9' Existing='0' Size='8K'")
                                SET("old", "Count='9' Size='4K'") SET("big", "Count='9' Size='1M'"),
                            SCENARIO("save", "<Create Set='new'/><Write/><Rename Over='old'/>")
                                SCENARIO("remove", "<Delete Set='big'/>"),
                            ""))
            ->sets;

    ck_assert_uint_eq(sets[0].most_bytes, 8 * KIB);
    ck_assert_uint_eq(sets[1].most_bytes, 8 * KIB);
}

TEST(passes_go_by_the_first_pick_of_a_scenario_that_runs)
{
    static const char scenarios[] = SCENARIO("scan", "<Stat Set='full'/>") LOOK;

    ck_assert_uint_eq(files_of(load_files(BOX FULL, scenarios, ""))->first_set, 1);
    ck_assert_uint_eq(files_of(load_files(BOX FULL, scenarios, "--set scan.Weight=0"))->first_set,
                      0);
}

TEST(a_set_that_is_only_used_for_directories_starts_with_them)
{
    const struct set_spec *sets =
        files_of(load_steps("<RemoveDirectory Set='full'/><Stat Set='box'/>"))->sets;

    ck_assert(!sets[0].holds_directories && sets[1].holds_directories);
}
