/* What scenarios do to files, and what is counted, against the log of the model file system. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "e2e/files_trial.h"

#define ONE_FILE SET("box", "Count='1' Size='10000'")
#define NO_FILE SET("box", "Count='1' Existing='0' Size='10000'")
#define HALF_FULL SET("box", "Count='2' Existing='50' Size='10000'")
#define SPARE SET("spare", "Count='1' Existing='0'")

/* As in "open:r read:0+4096 close". */
static const char *story_of(struct model_log log)
{
    static const char *const modes[] = { [O_RDONLY] = "r", [O_WRONLY] = "w", [O_RDWR] = "rw" };
    char *text = text_copy("");

    for (const struct model_request *at = log.requests; at < log.requests + log.count; at++) {
        text_append(&text, "%s%s", *text ? " " : "", model_op_name(at->op));
        if (at->op & (MODEL_OPEN | MODEL_CREATE))
            text_append(&text, ":%s", modes[at->open_flags & O_ACCMODE]);
        if (at->op & (MODEL_READ | MODEL_WRITE | MODEL_COPY))
            text_append(&text, ":%" PRIu64 "+%" PRIu64, at->offset, at->length);
        if (at->op == MODEL_TRUNCATE)
            text_append(&text, ":%" PRIu64, at->length);
        if (at->data_only)
            text_append(&text, ":data");
        if (at->op == MODEL_RENAME && at->other_inode)
            text_append(&text, ":over");
    }
    return test_keep(text);
}

static uint64_t bytes_in(struct model_log log)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < log.count; i++)
        bytes += log.requests[i].length;
    return bytes;
}

/* The run counted what the log holds, less at most `uncounted` of each operation. */
static void assert_counts_agree(struct trial trial, size_t uncounted)
{
    for (unsigned op = MODEL_READ; op < MODEL_FLUSH_DIRECTORY; op <<= 1) {
        const char *name = model_op_name(op);
        struct model_log log =
            model_only(trial.log, op == MODEL_FLUSH ? op | MODEL_FLUSH_DIRECTORY : op);
        double count = files_figure(trial, test_format("%s.count", name));

        ck_assert_msg(count <= (double)log.count && count + (double)uncounted >= (double)log.count,
                      "%s.count is %g, and the log has %zu", name, count, log.count);
        if (op & (MODEL_READ | MODEL_WRITE | MODEL_COPY) && !uncounted)
            ck_assert_double_eq(files_figure(trial, test_format("%s.bytes", name)),
                                (double)bytes_in(log));
    }
    ck_assert_double_eq(files_figure(trial, "errors"), 0);
}

static const struct {
    const char *sets, *steps, *story;
} stories[] = {
    { ONE_FILE, "<Open Set='box'/><Read/><Close/>", "open:r read:0+8192 read:8192+1808 close" },
    { SET("box", "Count='1' Size='16K'"), "<Open Set='box'/><Read/>",
      "open:r read:0+8192 read:8192+8192 close" },
    { SET("box", "Count='1'"), "<Open Set='box'/><Read/>", "open:r close" },
    { ONE_FILE, "<Open Set='box'/><Read BlockSize='1M'/>", "open:r read:0+10000 close" },
    { ONE_FILE, "<Open Set='box'/><Read Bytes='4000' Repeat='5'/>",
      "open:r read:0+4000 read:4000+4000 read:8000+2000 close" },
    { ONE_FILE,
      "<Open Set='box'/><Read Bytes='10'/><Read At='end' Bytes='30'/><Read At='start' Bytes='20'/>"
      "<Read Bytes='5'/>",
      "open:r read:0+10 read:9970+30 read:0+20 read:20+5 close" },
    { ONE_FILE, "<Open Set='box'/><Write/>", "open:w write:0+8192 write:8192+1808 close" },
    { ONE_FILE, "<Open Set='box'/><Write At='end'/>",
      "open:w write:10000+8192 write:18192+1808 close" },
    { ONE_FILE, "<Open Set='box'/><Write At='end' Bytes='7' Repeat='2'/><Read At='end' Bytes='9'/>",
      "open:rw write:10000+7 write:10007+7 read:10005+9 close" },
    { ONE_FILE, "<Open Set='box'/><Read Bytes='1'/><Close/><Open/><Write Bytes='2'/>",
      "open:r read:0+1 close open:w write:0+2 close" },
    { NO_FILE, "<Create Set='box'/><Write BlockSize='4000'/><Flush/><Flush Kind='data'/>",
      "create:w write:0+4000 write:4000+4000 write:8000+2000 flush flush:data close" },
    { NO_FILE, "<Create Set='box'/><Write Bytes='5'/><Read At='start'/><Delete/>",
      "create:rw write:0+5 read:0+5 delete close" },
    { NO_FILE, "<Create Set='box'/><Close/><FlushDirectory/><FlushDirectory Kind='data'/>",
      "create:w close flushdir flushdir:data" },
    { ONE_FILE, "<Stat Set='box'/><Touch/><Stat Repeat='2'/><Delete/>",
      "stat touch stat stat delete" },
    { ONE_FILE, "<Open Set='box'/><Truncate Bytes='300'/><Read/>",
      "open:rw truncate:300 read:0+300 close" },
    { HALF_FULL, "<Rename Set='box'/><Open/><Read Bytes='1'/>", "rename open:r read:0+1 close" },
    { ONE_FILE SPARE,
      "<Create Set='spare'/><Write Bytes='5'/><Close/><Rename Over='box'/><Open/><Read/>",
      "create:w write:0+5 close rename:over open:r read:0+5 close" },
    { ONE_FILE SPARE, "<Copy Set='box' To='spare'/><Flush/>",
      "open:r create:w read:0+8192 write:0+8192 read:8192+1808 write:8192+1808 close flush close" },
    { ONE_FILE SPARE, "<Copy Set='box' To='spare' Method='kernel' BlockSize='6000'/>",
      "open:r create:w copy:0+6000 copy:6000+4000 close close" },
    { ONE_FILE SPARE,
      "<Open Set='box' File='a'/><Create Set='spare' File='b'/><Read File='a' Bytes='3'/>"
      "<Write File='b' Bytes='4'/><Read File='a' Bytes='5'/><Close/><Close File='b'/>",
      "open:r create:w read:0+3 write:0+4 read:3+5 close close" },
    { ONE_FILE, "<List Set='box'/>", "list" },
    { ONE_FILE SET("many", "Count='6' Existing='50'"),
      "<Touch Set='box'/><List Set='many' Stat='true'/>", "touch list stat stat stat" },
    { SET("box", "Count='1' Existing='0'"), "<MakeDirectory Set='box'/><Stat/><RemoveDirectory/>",
      "mkdir stat rmdir" },
    { SET("box", "Count='1'"), "<RemoveDirectory Set='box'/>", "rmdir" },
    { ONE_FILE SET("log", "Count='1' Size='8K' KeepOpen='true'"),
      "<Stat Set='box'/><Write Set='log' Bytes='4K' Repeat='3'/><Flush Kind='data'/>",
      "stat write:0+4096 write:4096+4096 write:0+4096 flush:data" },
};

TEST_EACH(steps_make_these_calls_and_each_is_counted, stories)
{
    struct model_disk fs = files_stage((struct model){ 0 }, stories[_i].sets,
                                       test_format(SCENARIO("s", "%s"), stories[_i].steps));
    struct trial trial = files_run(&fs, ONE_PASS " --set BlockSize=8K");

    ck_assert_str_eq(story_of(trial.log), stories[_i].story);
    assert_counts_agree(trial, 0);
    ck_assert_double_eq(files_figure(trial, "s.count"), 1);
    ck_assert_double_eq(files_figure(trial, "count"), 1);
    ck_assert_double_eq(files_figure(trial, "ios"),
                        (double)model_only(trial.log, MODEL_READ | MODEL_WRITE).count);
    ck_assert_str_eq(shell_ok("ls -A m").out, "");
}

TEST(a_scenarios_bytes_count_a_copy_once)
{
    struct model_disk fs =
        files_stage((struct model){ 0 }, ONE_FILE SET("spare", "Count='2' Existing='0'"),
                    SCENARIO("s", "<Copy Set='box' To='spare'/><Write At='end' Bytes='7'/><Close/>"
                                  "<Copy Set='box' To='spare' Method='kernel'/>"));

    ck_assert_double_eq(files_figure(files_run(&fs, ONE_PASS), "s.bytes"), 20007);
}

TEST(a_missing_name_is_looked_up_each_time_and_is_no_error)
{
    struct model_disk fs =
        files_stage((struct model){ 0 }, SET("box", "Count='10'"),
                    SCENARIO("s", "<Touch Set='box'/><Stat Set='box' Missing='true' Repeat='3'/>"));
    struct trial trial = files_run(&fs, ONE_PASS);
    struct model_log lookups = model_only(model_log(&fs), MODEL_LOOKUP);
    size_t missed = 0;

    for (size_t i = 0; i < lookups.count; i++)
        missed += !lookups.requests[i].background && lookups.requests[i].error;
    ck_assert_uint_eq(missed, 30);
    ck_assert_double_eq(files_figure(trial, "stat.count"), 30);
    ck_assert_double_eq(files_figure(trial, "errors"), 0);
}

static const struct {
    const char *flags;
    int open_flags;
    uint64_t size_bytes;
} cache_modes[] = {
    { "", 0, 4000 },
    { "--set WriteThrough=true", O_DSYNC, 4000 },
    { "--set DisableOSCache=true", O_DIRECT, 4096 },
    { "--set DisableAllCache=true", O_DIRECT | O_DSYNC, 4096 },
};

TEST_EACH(every_descriptor_has_the_cache_mode, cache_modes)
{
    struct model_disk fs = files_stage(
        (struct model){ 0 },
        SET("box", "Count='3' Size='4000'") SET("spare", "Count='9' Existing='0' Size='4000'")
            SET("db", "Count='1' Size='4000' KeepOpen='true'"),
        SCENARIO("s",
                 "<Open Set='box'/><Read/><Write At='start'/><Copy To='spare'/>"
                 "<Create Set='spare'/><Write/><Write Set='db' At='start'/><Read At='start'/>"));
    struct trial trial = files_run(&fs, ONE_PASS " %s", cache_modes[_i].flags);
    struct model_log moves = model_only(trial.log, MODEL_READ | MODEL_WRITE);

    ck_assert_uint_eq(moves.count, 21);
    for (const struct model_request *at = moves.requests; at < moves.requests + moves.count; at++) {
        int judged = at->op == MODEL_WRITE ? O_DIRECT | O_SYNC : O_DIRECT;

        ck_assert_int_eq(at->open_flags & judged, cache_modes[_i].open_flags & judged);
        ck_assert_uint_eq(at->length, cache_modes[_i].size_bytes);
    }
}

/* The window */

TEST(scenarios_are_mixed_by_weight)
{
    struct model_disk fs = files_stage(
        (struct model){ 0 }, SET("box", "Count='100'"),
        WEIGHTED("look", 6, "<Stat Set='box'/>") WEIGHTED("mark", 3, "<Touch Set='box'/>")
            WEIGHTED("never", 0, "<Delete Set='box'/>") WEIGHTED("browse", 1, "<List Set='box'/>"));
    struct trial trial = files_run(&fs, "--set Passes=30 --set ThreadsPerFile=3");

    ck_assert_uint_eq(trial.log.count, 3000);
    assert_share(model_only(trial.log, MODEL_STAT).count, 3000, 0.6);
    assert_share(model_only(trial.log, MODEL_TOUCH).count, 3000, 0.3);
    assert_share(model_only(trial.log, MODEL_LIST).count, 3000, 0.1);
    assert_counts_agree(trial, 0);
    ck_assert_double_eq(files_figure(trial, "look.count"), files_figure(trial, "stat.count"));
    ck_assert_double_eq(files_figure(trial, "mark.count"), files_figure(trial, "touch.count"));
    ck_assert_double_eq(files_figure(trial, "browse.count"), files_figure(trial, "list.count"));
    ck_assert_double_eq(files_figure(trial, "count"), 3000);
}

TEST(scenarios_that_take_turns_have_their_exact_shares)
{
    struct model_disk fs =
        files_stage((struct model){ 0 }, SET("box", "Count='10'"),
                    WEIGHTED("mark", 300000000, "<Touch Set='box'/>")
                        WEIGHTED("look", 600000000, "<Stat Set='box'/>")
                            WEIGHTED("never", 0, "<Delete Set='box'/>")
                                WEIGHTED("browse", 100000000, "<List Set='box'/>"));

    shell_ok("sed -i 's/<Scenarios>/<Scenarios Order=\"even\">/' p.xml");

    struct trial trial = files_run(&fs, ONE_PASS);
    char order[11] = "";

    ck_assert_uint_eq(trial.log.count, 10);
    for (size_t i = 0; i < 10; i++)
        order[i] = *model_op_name(trial.log.requests[i].op);
    ck_assert_str_eq(order, "stsstlssts");
    trial = files_run(&fs, "--set Passes=10 --set ThreadsPerFile=3");
    ck_assert_double_eq(files_figure(trial, "look.count"), 60);
    ck_assert_double_eq(files_figure(trial, "mark.count"), 30);
    ck_assert_double_eq(files_figure(trial, "browse.count"), 10);
}

#define LIFE "<Create Set='box'/><Write/><Flush/><Close/><Rename/><Open/><Read/><Close/><Delete/>"

TEST(a_window_counts_what_ended_in_it_and_each_thread_keeps_the_order)
{
    struct model_disk fs =
        files_stage((struct model){ .service_us = 200, .jitter_us = 400 },
                    SET("box", "Count='64' Existing='0' Size='1K'"), SCENARIO("life", LIFE));
    struct job job = files_start(&fs, "-d50 --set ThreadsPerFile=4");

    files_await(&fs, job, 1000);
    shell_ok("kill -INT %d", job.pid);
    struct trial trial = files_end(&fs, job, 130);
    struct model_log threads[4];
    double lives = (double)model_only(trial.log, MODEL_DELETE).count;

    assert_counts_agree(trial, 8); /* each thread may go on to both its closes */
    assert_between(files_figure(trial, "life.count"), lives - 4, lives);
    assert_near(files_figure(trial, "ops"), files_figure(trial, "count") / trial_seconds(trial),
                0.1);
    ck_assert_uint_eq(split_by_thread(trial.log, threads, 4), 4);
    for (struct model_log *own = threads; own < threads + 4; own++) {
        for (size_t i = 0; i + 9 <= own->count; i += 9) {
            ck_assert_str_eq(model_fs_story((struct model_log){ own->requests + i, 9 }, 9),
                             "create write flush close rename open read close delete");
            for (size_t step = 1; step < 9; step++)
                ck_assert_uint_eq(own->requests[i + step].inode, own->requests[i].inode);
        }
    }
}

TEST(the_warm_up_is_not_counted)
{
    struct model_disk fs = files_stage((struct model){ .service_us = 10000 },
                                       SET("box", "Count='4'"), SCENARIO("s", "<Stat Set='box'/>"));
    struct trial trial = trial_end(&fs, job_start("diskspd -X p.xml -Rxml -W0.4 -d0.2 m"), 0);

    assert_between(files_figure(trial, "count"), 0, 21);
    assert_between(files_figure(trial, "stat.count"), 0, 21);
    ck_assert_double_gt((double)model_fs_work(trial.log).count, files_figure(trial, "count"));
}

TEST(the_windows_end_leaves_no_scenario_half_done)
{
    struct model_disk fs = files_stage(
        (struct model){ .times = { { MODEL_WRITE, 30000 } } },
        SET("new", "Count='16' Existing='0' Size='8K'") SET("box", "Count='16' Size='8K'"),
        SCENARIO("save", "<Create Set='new'/><Write BlockSize='1K'/><Think Ms='50'/><Close/>"
                         "<Rename Over='box'/>"));
    struct trial trial = files_run(&fs, "-d0.4 --set ThreadsPerFile=4 --set RemoveAfter=false");
    size_t begun = model_only(trial.log, MODEL_CREATE).count;

    ck_assert_double_gt((double)begun, files_figure(trial, "save.count"));
    ck_assert_uint_eq(model_only(trial.log, MODEL_CLOSE).count, begun);
    ck_assert_uint_eq(model_only(trial.log, MODEL_RENAME).count, begun);
    ck_assert_str_eq(shell_ok("find m -path '*/new/*' -type f -name '*-0*'").out, "");
    ck_assert_str_eq(shell_ok("find m -path '*/box/*' -size 8192c | wc -l").out, "16\n");
}

/* Sizes and places */

#define READ_WHOLE SCENARIO("s", "<Open Set='box'/><Read BlockSize='1M'/>")
#define WRITE_WHOLE SCENARIO("s", "<Create Set='box'/><Write BlockSize='1M'/>")

static size_t count_sized(struct model_log log, uint64_t least, uint64_t most)
{
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++)
        count += log.requests[i].length >= least && log.requests[i].length <= most;
    return count;
}

TEST_CASES(prepared_and_created_files_have_the_sizes_of_their_set, 2)
{
    struct model_disk fs = files_stage(
        (struct model){ 0 },
        test_format("<FileSet Name='box' Count='800' Existing='%d'><Size Weight='1'>100</Size>"
                    "<Size Weight='3'>1001..3000</Size></FileSet>",
                    _i ? 0 : 100),
        _i ? WRITE_WHOLE : READ_WHOLE);
    struct trial trial = files_run(&fs, ONE_PASS " --set ThreadsPerFile=2");
    struct model_log moves = model_only(trial.log, MODEL_READ | MODEL_WRITE);

    ck_assert_uint_eq(moves.count, 800);
    ck_assert_uint_eq(count_sized(moves, 100, 100) + count_sized(moves, 1001, 3000), 800);
    assert_share(count_sized(moves, 100, 100), 800, 0.25);
    assert_share(count_sized(moves, 1001, 2000), 800, 0.375);
    assert_counts_agree(trial, 0);
}

TEST(bytes_are_drawn_from_their_range_and_random_places_cover_the_file)
{
    struct model_disk fs =
        files_stage((struct model){ 0 }, SET("box", "Count='1' Size='64K'"),
                    SCENARIO("s", "<Open Set='box'/><Write At='random' Bytes='4K' Repeat='800'/>"
                                  "<Read At='random' Bytes='101..300' Repeat='800'/>"));
    struct trial trial = files_run(&fs, ONE_PASS);
    struct model_log writes = model_only(trial.log, MODEL_WRITE);
    struct model_log reads = model_only(trial.log, MODEL_READ);
    size_t aligned = 0;

    for (uint64_t offset = 0; offset < 64 * KIB; offset += 4 * KIB) {
        assert_share(count_within(writes, offset, offset + 1), 800, 1.0 / 16);
        aligned += count_within(writes, offset, offset + 1);
    }
    ck_assert_uint_eq(aligned, 800);
    ck_assert_uint_eq(count_sized(reads, 101, 300), 800);
    assert_share(count_sized(reads, 101, 200), 800, 0.5);
    assert_share(count_within(reads, 0, 32 * KIB), 800, 0.5);
    assert_counts_agree(trial, 0);
}

TEST(appends_of_many_threads_neither_overlap_nor_leave_gaps)
{
    struct model_disk fs =
        files_stage((struct model){ .jitter_us = 200 }, SET("log", "Count='1' Size='1000'"),
                    SCENARIO("s", "<Open Set='log'/><Write At='end' Bytes='100'/>"));
    struct trial trial = files_run(&fs, "--set Passes=200 --set ThreadsPerFile=8");
    struct model_log writes = model_only(trial.log, MODEL_WRITE);

    ck_assert_uint_eq(writes.count, 200);
    for (uint64_t offset = 1000; offset < 21000; offset += 100)
        ck_assert_uint_eq(count_within(writes, offset, offset + 1), 1);
}

TEST(no_two_writes_carry_the_same_unique_data)
{
    struct model_disk fs =
        files_stage((struct model){ 0 }, SET("box", "Count='100' Existing='0' Size='8K'"),
                    SCENARIO("s", "<Create Set='box'/><Write BlockSize='4K'/>"));
    struct model_log writes = model_only(
        files_run(&fs, ONE_PASS " --set ThreadsPerFile=2 --set WriteBufferContent.Pattern=unique")
            .log,
        MODEL_WRITE);

    ck_assert_uint_eq(writes.count, 200);
    for (size_t i = 0; i < writes.count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (writes.requests[i].data_hash == writes.requests[earlier].data_hash)
                ck_abort_msg("writes %zu and %zu are the same", earlier, i);
}

/* Picks */

enum { FILES = 50 };

/* At least so many picks from a set of 50, in a run that Passes do not steer. */
static struct model_log picks_from(const char *attributes, unsigned picks, unsigned threads)
{
    struct model_disk fs = files_stage(
        (struct model){ 0 },
        test_format(SET("first", "Count='%u'") SET("box", "Count='50' %s"), picks / 10, attributes),
        SCENARIO("s", "<Touch Set='first'/><Stat Set='box' Repeat='10'/>"));
    struct model_log log =
        model_only(files_run(&fs, ONE_PASS " --set ThreadsPerFile=%u", threads).log, MODEL_STAT);

    ck_assert_uint_eq(log.count, picks);
    return log;
}

static struct samples picks_of_each(struct model_log log, size_t first, size_t count)
{
    struct samples picks = samples_new(FILES);

    for (size_t i = first; i < first + count; i++) {
        ck_assert_uint_lt(file_index(&log.requests[i]), FILES);
        picks.values[file_index(&log.requests[i])]++;
    }
    return picks;
}

TEST(sequential_picks_go_round_in_order)
{
    struct model_log log = picks_from("Order='sequential' PerDirectory='4'", 3 * FILES, 1);

    for (size_t i = 0; i < log.count; i++)
        ck_assert_uint_eq(file_index(&log.requests[i]), i % FILES);
}

TEST(shuffled_picks_take_each_file_once_in_a_new_order_for_each_pass)
{
    struct model_log log = picks_from("Order='shuffled'", 4 * FILES, 1);
    size_t in_order = 0, as_before = 0;

    for (size_t pass = 0; pass < 4; pass++)
        ck_assert_double_eq(samples_quantile(picks_of_each(log, pass * FILES, FILES), 1), 1);
    for (size_t i = FILES; i < log.count; i++) {
        in_order += file_index(&log.requests[i]) == file_index(&log.requests[i - 1]) + 1;
        as_before += log.requests[i].inode == log.requests[i - FILES].inode;
    }
    ck_assert_uint_lt(in_order, 20);
    ck_assert_uint_lt(as_before, 20);
}

TEST_CASES(threads_share_the_passes_of_an_ordered_set, 2)
{
    struct model_log log = picks_from(_i ? "Order='shuffled'" : "Order='sequential'", 6 * FILES, 4);

    ck_assert_double_eq(samples_quantile(picks_of_each(log, 0, log.count), 1), 6);
}

TEST_CASES(random_picks_are_even_among_the_files_that_are_present, 2)
{
    struct samples picks = picks_of_each(picks_from(_i ? "Existing='30'" : "", 3000, 2), 0, 3000);
    size_t present = _i ? 15 : FILES, picked = 0;

    for (size_t i = 0; i < FILES; i++) {
        picked += picks.values[i] > 0;
        if (picks.values[i] > 0)
            assert_share(picks.values[i], 3000, 1.0 / (double)present);
    }
    ck_assert_uint_eq(picked, present);
    ck_assert_double_gt(samples_quantile(picks, 1), 3000.0 / (double)present + 2);
}

TEST(zipf_picks_follow_the_law_with_one_ranking_for_all_threads)
{
    struct samples picks = picks_of_each(picks_from("Zipf='1.2'", 4000, 2), 0, 4000);
    double sum = 0;

    for (int rank = 1; rank <= FILES; rank++)
        sum += pow(rank, -1.2);
    for (int rank = 1; rank <= 5; rank++)
        assert_share(samples_quantile(picks, (FILES - rank + 0.5) / FILES), 4000,
                     pow(rank, -1.2) / sum);
}

TEST_CASES(private_directories_see_one_thread_each, 2)
{
    struct model_disk fs = files_stage(
        (struct model){ .service_us = 500 },
        test_format(SET("box", "Count='120' Existing='0' PerDirectory='10' Private='%s'"),
                    _i ? "true" : "false"),
        SCENARIO("s", "<Create Set='box'/><Think Ms='1'/>"));
    struct model_log log =
        model_only(files_run(&fs, ONE_PASS " --set ThreadsPerFile=4").log, MODEL_CREATE);
    size_t shared = 0;

    ck_assert_uint_eq(log.count, 120);
    for (const struct model_request *a = log.requests; a < log.requests + log.count; a++) {
        size_t entries = 0;

        for (const struct model_request *b = log.requests; b < log.requests + log.count; b++) {
            entries += a->directory == b->directory;
            shared += a->directory == b->directory && a->thread != b->thread;
        }
        ck_assert_uint_eq(entries, 10);
    }
    ck_assert_int_eq(shared == 0, _i);
}

TEST(passes_pick_each_file_that_often)
{
    struct model_disk fs =
        files_stage((struct model){ .jitter_us = 200 }, SET("box", "Count='50' Existing='50'"),
                    SCENARIO("s", "<Stat Set='box'/>"));
    struct trial trial = files_run(&fs, "--set Passes=3 --set ThreadsPerFile=4");

    ck_assert_uint_eq(trial.log.count, 75);
    ck_assert_double_eq(samples_quantile(picks_of_each(trial.log, 0, 75), 1), 3);
    ck_assert_double_eq(samples_quantile(picks_of_each(trial.log, 0, 75), 0.51), 3);
}

/* Sharing */

TEST(a_set_that_runs_dry_starves_scenarios_and_says_so)
{
    struct model_disk fs = files_stage((struct model){ 0 }, SET("box", "Count='20'"),
                                       SCENARIO("s", "<Delete Set='box'/>"));
    struct trial trial = files_run(&fs, "-d1 --set ThreadsPerFile=2");

    ck_assert_uint_eq(trial.log.count, 20);
    ck_assert_double_eq(files_figure(trial, "count"), 20);
    assert_counts_agree(trial, 0);
    ck_assert_str_ne(files_check(trial, "fileset"), "ok");
    assert_contains(xpath_text(trial.xml, "//Check[@Id='fileset']"), "box");
}

TEST(a_set_that_is_refilled_starves_nothing)
{
    struct model_disk fs =
        files_stage((struct model){ .jitter_us = 200 }, SET("box", "Count='20' Existing='50'"),
                    SCENARIO("s", "<Delete Set='box'/><Create Set='box'/>"));

    ck_assert_str_eq(files_check(files_run(&fs, "-d0.3 --set ThreadsPerFile=4"), "fileset"), "ok");
}

/* No thread removes, renames or truncates a file while another has it open. */
static void assert_no_file_is_pulled_away(struct model_log log)
{
    const unsigned disturbing = MODEL_DELETE | MODEL_RENAME | MODEL_TRUNCATE;

    for (const struct model_request *open = log.requests; open < log.requests + log.count; open++) {
        if (!(open->op & (MODEL_OPEN | MODEL_CREATE)))
            continue;
        for (const struct model_request *at = open;
             at->op != MODEL_CLOSE || at->opened_ns != open->opened_ns; at++) {
            if (at == log.requests + log.count - 1)
                ck_abort_msg("%s was never closed", open->path);
            if (at->op & disturbing && at->thread != open->thread &&
                (at->inode == open->inode || at->other_inode == open->inode))
                ck_abort_msg("%s of %s, which was open", model_op_name(at->op), open->path);
        }
    }
}

TEST(many_threads_on_a_tiny_set_never_fail_each_other)
{
    struct model_disk fs =
        files_stage((struct model){ .jitter_us = 300 },
                    SET("box", "Count='8' Existing='50' Size='1K..9K' PerDirectory='4'") CROWD_SETS,
                    CROWD_SCENARIOS);
    struct trial trial = files_run(&fs, "-d1 --set ThreadsPerFile=16");

    ck_assert_str_eq(last_end(trial.xml), "complete");
    ck_assert_double_eq(files_figure(trial, "errors"), 0);
    ck_assert_uint_gt(model_peak_depth(trial.log), 1);
    for (const struct model_request *at = trial.log.requests;
         at < trial.log.requests + trial.log.count; at++)
        if (at->error)
            ck_abort_msg("%s of %s: %s", model_op_name(at->op), at->path, strerror(at->error));
    assert_no_file_is_pulled_away(trial.log);
    assert_lacks(trial.err, "short");
}

TEST(a_block_target_and_a_file_target_share_a_time_span)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .workers_only = true });
    struct model_disk disk = model_start("d", (struct model){ .size_bytes = 256 * KIB });

    write_profile("p.xml",
                  test_format("<TimeSpan><Targets>%s<Target Name='raw'><Path>d/disk</Path>"
                              "<BlockSize>4K</BlockSize></Target></Targets></TimeSpan>",
                              files_target_xml(SET("box", "Count='10' Size='100'"), READ_WHOLE)));
    struct trial trial = files_run(&fs, ONE_PASS " --set MeasureLatency=true");

    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_READ).count, 64);
    ck_assert_uint_eq(model_only(trial.log, MODEL_READ).count, 10);
    ck_assert_double_eq(files_figure(trial, "raw.count"), 64);
    ck_assert_double_eq(files_figure(trial, "t.count"), 10);
    ck_assert_double_eq(files_figure(trial, "t.open.count"), 10);
    ck_assert_double_eq(files_figure(trial, "count"), 74);
    ck_assert_double_eq(files_figure(trial, "bytes"), 256 * KIB + 1000);
    assert_valid(trial.xml, "schema/results.xsd");
}
