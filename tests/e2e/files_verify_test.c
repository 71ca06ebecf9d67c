/* Verify under scenarios: it finds what the model does to the data, wherever that lies, and finds
 * nothing otherwise. */
#include "e2e/files_trial.h"

#define VERIFY "--set Verify=true --set BlockSize=4K"
#define BOX SET("box", "Count='4' Size='8K'")
#define NEW SET("new", "Count='8' Existing='0' Size='8K'")
#define DB SET("db", "Count='1' Size='32K' KeepOpen='true'")

/* The fourth request of `op` meets the fault. None is at offset 0, or overwritten later. */
static const struct {
    const char *sets, *steps;
    enum model_op op;
    bool in_preparation;
} places[] = {
    { BOX, "<Open Set='box'/><Read/>", MODEL_WRITE, true },
    { NEW, "<Create Set='new'/><Write/>", MODEL_WRITE, false },
    { NEW, "<Create Set='new'/><Write/><Read At='start'/><Close/><Delete/>", MODEL_WRITE, false },
    { BOX, "<Open Set='box'/><Write At='end' Bytes='4K'/>", MODEL_WRITE, false },
    { BOX, "<Open Set='box'/><Write/>", MODEL_WRITE, false },
    { BOX NEW, "<Stat Set='box'/><Create Set='new'/><Write/><Close/><Rename/>", MODEL_WRITE,
      false },
    { BOX NEW SET("docs", "Count='4' Size='8K' Order='sequential'"),
      "<Stat Set='box'/><Create Set='new'/><Write/><Close/><Rename Over='docs'/>", MODEL_WRITE,
      false },
    { BOX NEW, "<Copy Set='box' To='new'/>", MODEL_WRITE, false },
    { BOX NEW, "<Copy Set='box' To='new' Method='kernel' BlockSize='4K'/>", MODEL_COPY, false },
    { BOX DB, "<Stat Set='box'/><Write Set='db' Bytes='4K'/>", MODEL_WRITE, false },
};

static const struct {
    enum model_fault_kind kind;
    const char *word;
} data_faults[] = {
    { MODEL_HEALTHY, NULL },
    { MODEL_LOSE, "stale" },
    { MODEL_CORRUPT, "corrupt" },
    { MODEL_MISPLACE, "offset" },
};

TEST_CASES(a_damaged_write_is_found, COUNT_OF(places) * COUNT_OF(data_faults))
{
    size_t place = (size_t)_i / COUNT_OF(data_faults), kind = (size_t)_i % COUNT_OF(data_faults);
    bool early = places[place].in_preparation;
    struct model_fault fault = { .kind = data_faults[kind].kind,
                                 .ops = places[place].op,
                                 .in_background = early,
                                 .path_part = early ? "-00000002" : NULL,
                                 .nth = early ? 1 : 4,
                                 .landing_offset = early ? 512 : 0 };
    struct model_disk fs = files_stage((struct model){ .faults = { fault } }, places[place].sets,
                                       test_format(SCENARIO("s", "%s"), places[place].steps));
    struct trial trial = files_expect(kind ? 1 : 0, &fs, ONE_PASS " " VERIFY);

    ck_assert_str_eq(last_end(trial.xml), kind ? "failed" : "complete");
    if (kind)
        assert_contains(trial.err, data_faults[kind].word);
    else
        ck_assert_str_eq(files_check(trial, "verify"), "ok");
}

static const struct {
    const char *sets, *steps, *flags;
    struct model_fault fault;
    const char *word;
} mishaps[] = {
    { BOX,
      "<Open Set='box'/><Read/>",
      ONE_PASS,
      { MODEL_CORRUPT, MODEL_READ, .nth = 4 },
      "corrupt" },
    { BOX,
      "<Open Set='box'/><Read/>",
      ONE_PASS,
      { MODEL_MIX_UP, MODEL_READ, .nth = 4 },
      "misplaced" },
    { BOX NEW,
      "<Copy Set='box' To='new'/>",
      ONE_PASS,
      { MODEL_MIX_UP, MODEL_READ, .nth = 4 },
      "misplaced" },
    { BOX DB,
      "<Stat Set='box'/><Read Set='db' At='random' Bytes='4K'/>",
      ONE_PASS,
      { MODEL_CORRUPT, MODEL_READ, .nth = 2 },
      "corrupt" },
    /* The write that is lost is not the first to its place. */
    { BOX,
      "<Open Set='box'/><Write/>",
      "--set Passes=2",
      { MODEL_LOSE, MODEL_WRITE, .nth = 12 },
      "stale" },
    { BOX DB,
      "<Stat Set='box'/><Write Set='db' Bytes='4K'/>",
      "--set Passes=4",
      { MODEL_LOSE, MODEL_WRITE, .nth = 12 },
      "stale" },
    /* The old document is still there, whole. */
    { SET("new", "Count='1' Existing='0' Size='8K'") BOX,
      "<Create Set='new'/><Write/><Close/><Rename Over='box'/>",
      ONE_PASS,
      { MODEL_LOSE, MODEL_RENAME, .nth = 1 },
      "offset" },
    { NEW,
      "<Create Set='new'/><Write/>",
      ONE_PASS,
      { MODEL_SHRINK, MODEL_CLOSE, .nth = 2 },
      "ends before" },
    { NEW,
      "<Create Set='new'/><Write/>",
      ONE_PASS,
      { MODEL_ERROR, MODEL_READ, .nth = 2 },
      "Input/output" },
};

TEST_EACH(other_harm_to_the_data_is_found, mishaps)
{
    struct model_disk fs =
        files_stage((struct model){ .faults = { mishaps[_i].fault } }, mishaps[_i].sets,
                    test_format(SCENARIO("s", "%s"), mishaps[_i].steps));
    struct trial trial = files_expect(1, &fs, "%s " VERIFY, mishaps[_i].flags);

    ck_assert_str_eq(last_end(trial.xml), "failed");
    assert_contains(trial.err, mishaps[_i].word);
}

TEST(the_read_back_comes_from_the_storage_and_is_not_counted)
{
    struct model_disk fs = files_stage((struct model){ .cached = true, .caches_names = true }, NEW,
                                       SCENARIO("s", "<Create Set='new'/><Write/>"));
    struct trial trial = files_run(&fs, ONE_PASS " " VERIFY);
    struct model_log reads = model_only(model_fs_under(model_log(&fs), "/new/"), MODEL_READ);
    uint64_t read_bytes = 0;

    for (size_t i = 0; i < reads.count; i++)
        read_bytes += reads.requests[i].length;
    ck_assert_uint_ge(read_bytes, 64 * KIB);
    ck_assert_double_eq(xpath_number(trial.xml, "//Summary/Load/@VerifiedBytes"), 64 * KIB);
    ck_assert_double_eq(files_figure(trial, "read.count"), 0);
    ck_assert_double_eq(files_figure(trial, "open.count"), 0);
}

static const struct {
    const char *box, *flags;
    bool cached;
} crowds[] = {
    { "Count='8'", "", false },
    { "Count='8'", "", true },
    { "Count='64'", "--set DisableOSCache=true", false },
    { "Count='64' Zipf='1'", "--repeat 2", true },
};

TEST_EACH(many_threads_raise_no_false_alarm, crowds)
{
    struct model_disk fs = files_stage(
        (struct model){ .jitter_us = 300, .cached = crowds[_i].cached },
        test_format(SET("box", "%s Existing='50' Size='1K..9K'") CROWD_SETS, crowds[_i].box),
        CROWD_SCENARIOS);
    struct trial trial =
        files_run(&fs, "-d0.5 --set ThreadsPerFile=12 " VERIFY " %s", crowds[_i].flags);

    ck_assert_str_eq(last_end(trial.xml), "complete");
    ck_assert_double_gt(xpath_number(trial.xml, "//Summary/Load/@VerifiedBytes"), 0);
}
