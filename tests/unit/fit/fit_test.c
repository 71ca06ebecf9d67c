/* Fits made-up programs, whose figures are known by arithmetic. */
#include "fit/fit.h"

#include <stdlib.h>

#include "base/rng.h"
#include "profile/read.h"
#include "support/xpath.h"

static struct study study;
static struct trace_facts facts;
static uint64_t now_ns;
static struct rng rng;

/* How each following event is made. */
static struct manner {
    uint32_t thread, flags;
    uint64_t duration_ns, step_ns;
} manner;

static void begin(void)
{
    facts = (struct trace_facts){ .has_times = true, .has_durations = true, .has_threads = true };
    manner = (struct manner){ .thread = 1, .duration_ns = 5000, .step_ns = 10000 };
    now_ns = 0;
    rng = rng_seeded(1);
    census_open(&study.census, &facts);
}

static void event_on(enum trace_op op, const char *path, const char *to, uint64_t offset,
                     uint64_t length, uint32_t flags)
{
    census_add(&study.census, &(struct trace_event){ now_ns,
                                                     manner.duration_ns,
                                                     offset,
                                                     length,
                                                     TRACE_UNKNOWN,
                                                     { path, trace_key(path) },
                                                     { to, trace_key(to) },
                                                     manner.thread,
                                                     flags | manner.flags,
                                                     op });
    now_ns += manner.step_ns;
}

static void transfer(enum trace_op op, const char *path, uint64_t offset, uint64_t length)
{
    event_on(op, path, "", offset, length, 0);
}

static void act(enum trace_op op, const char *path)
{
    transfer(op, path, 0, 0);
}

static void create(const char *path)
{
    event_on(TRACE_OPEN, path, "", 0, 0, TRACE_CREATED);
}

/* Valid until the next call but one. */
static const char *numbered(const char *folder, uint64_t number)
{
    static char paths[2][100];
    static int turn;

    snprintf(paths[turn ^= 1], sizeof *paths, "/secret/%s%llu", folder, (unsigned long long)number);
    return paths[turn];
}

static const char *comparison;

/* NULL if there is nothing to fit. Whatever it gives must be a profile without a warning. */
static const char *fit_or_null(void)
{
    struct strbuf profile, table;
    struct diagnostics list = { 0 };
    struct error err;

    facts.span_ns = now_ns;
    census_finish(&study.census, &facts);
    study_analyse(&study);
    strbuf_open(&profile);
    strbuf_open(&table);

    bool fitted = fit_study(&study, "t", profile.stream, table.stream, &err);

    strbuf_close(&profile);
    strbuf_close(&table);
    study_free(&study);
    comparison = test_keep(table.text);
    test_keep(profile.text);
    if (!fitted)
        return NULL;
    profile_free(profile_read(
        &(struct profile_request){ .purpose = PURPOSE_CHECK, .text = profile.text }, &list));
    ck_assert_msg(list.count == 0, "%s\n%.3000s", list.items[0].text, profile.text);
    diagnostics_free(&list);
    assert_lacks(profile.text, "secret");
    return profile.text;
}

static const char *fit(void)
{
    const char *profile = fit_or_null();

    ck_assert_ptr_nonnull(profile);
    ck_assert_msg(!strchr(comparison, '!'), "%s\n%.2500s", comparison, profile);
    return profile;
}

/* ---- Scenarios ---- */

/* The longer trace is sampled. */
static const uint64_t commit_counts[] = { 1000, 300000 };

TEST_EACH(a_log_becomes_a_commit_at_its_recorded_rate, commit_counts)
{
    begin();
    for (uint64_t i = 0; i < commit_counts[_i]; i++) {
        transfer(TRACE_WRITE, "/secret/log", i % 500 * 4120, 24);
        transfer(TRACE_WRITE, "/secret/log", i % 500 * 4120 + 24, 4096);
        act(TRACE_FLUSH_DATA, "/secret/log");
        now_ns += 970000;
    }

    const char *profile = fit();

    assert_contains(profile, "<Path>*1</Path>");
    assert_near(xpath_number(profile, "//Rate"), 1000, _i ? 10 : 0);
    ck_assert_int_eq(xpath_count(profile, "//Scenario"), 1);
    ck_assert_int_eq(xpath_count(profile, "//Scenario[@Name='transaction']/*"), 3);
    ck_assert_int_eq(xpath_count(profile, "//Write[@Bytes='24' or @Bytes='4K'][not(@At)]"), 2);
    ck_assert_str_eq(xpath_text(profile, "//Flush/@Kind"), "data");
    ck_assert_str_eq(xpath_text(profile, "//FileSet/@Size"), "2M");
}

TEST(a_log_that_grows_is_appended_to)
{
    begin();
    create("/secret/log");
    for (uint64_t i = 0; i < 1000; i++) {
        transfer(TRACE_WRITE, "/secret/log", i * 300, 300);
        act(TRACE_FLUSH, "/secret/log");
    }

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//Write/@At"), "end");
    ck_assert_int_eq(xpath_count(profile, "//Flush[not(@Kind)]"), 1);
}

TEST(commits_of_two_lengths_become_two_scenarios)
{
    begin();
    for (uint64_t i = 0, page = 0; i < 1000; i++) {
        for (int writes = i % 10 < 3 ? 3 : 2; writes > 0; writes--)
            transfer(TRACE_WRITE, "/secret/log", page++ * 4096, 4096);
        act(TRACE_FLUSH, "/secret/log");
    }

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//Scenario[@Name='transaction']/Write/@Repeat"), "2");
    ck_assert_str_eq(xpath_text(profile, "//Scenario[@Name='transaction-large']/Write/@Repeat"),
                     "3");
    assert_near(xpath_number(profile, "//Scenario[@Name='transaction-large']/@Weight"), 300, 20);
}

TEST(writes_that_are_durable_by_themselves_stay_so)
{
    begin();
    manner.flags = TRACE_SYNC | TRACE_DIRECT;
    for (uint64_t i = 0; i < 1000; i++)
        transfer(TRACE_WRITE, "/secret/log", i * 4096, 4096);

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//WriteThrough"), "true");
    ck_assert_str_eq(xpath_text(profile, "//DisableOSCache"), "true");
    ck_assert_str_eq(xpath_text(profile, "//Pattern"), "unique");
}

TEST_CASES(a_flush_stands_for_a_durable_write_among_others, 2)
{
    begin();
    for (uint64_t i = 0; i < 4000; i++)
        event_on(TRACE_WRITE, "/secret/data", "", rng_below(&rng, 1000) * 4096, 4096,
                 (i % 4 == 3 ? TRACE_SYNC : 0) | (_i ? TRACE_ASYNC : 0));

    const char *profile = fit();

    assert_contains(comparison, "durable write");
    ck_assert_int_eq(xpath_count(profile, "//WriteThrough"), 0);
    ck_assert_str_eq(
        xpath_text(profile, _i ? "//FlushEvery" : "//Scenario[Flush/@Kind='data']/Write/@Repeat"),
        "4");
}

TEST(a_thread_with_a_durable_log_and_cached_data_is_one_target)
{
    begin();
    for (uint64_t i = 0; i < 1000; i++) {
        manner.duration_ns = manner.step_ns = 10000;
        transfer(TRACE_WRITE, "/secret/data", rng_below(&rng, 1000) * 4096, 4096);
        manner.duration_ns = manner.step_ns = 1000000;
        event_on(TRACE_WRITE, "/secret/log", "", i * 512, 512, TRACE_SYNC);
    }

    const char *profile = fit();

    ck_assert_int_eq(xpath_count(profile, "//Target[@Name]"), 1);
    ck_assert_str_eq(xpath_text(profile, "//Flush/preceding-sibling::*[1]/@Set"), "log");
}

TEST(many_small_cached_writes_do_not_outvote_direct_ones)
{
    begin();
    for (uint64_t i = 0; i < 1000; i++) {
        for (uint64_t line = 0; line < 10; line++)
            transfer(TRACE_WRITE, "/secret/lines", (i * 10 + line) * 512, 512);
        event_on(TRACE_WRITE, "/secret/data", "", i * MIB, MIB, TRACE_DIRECT);
    }
    ck_assert_str_eq(xpath_text(fit(), "//DisableOSCache"), "true");
}

TEST(a_file_that_is_opened_again_to_be_flushed_is_flushed_with_its_data)
{
    begin();
    for (uint64_t i = 0; i < 1000; i++) {
        create(numbered("part", i));
        transfer(TRACE_WRITE, numbered("part", i), 0, 8192);
        act(TRACE_CLOSE, numbered("part", i));
        for (uint64_t j = i - 9; i % 10 == 9 && j <= i; j++) {
            act(TRACE_OPEN, numbered("part", j));
            act(TRACE_FLUSH, numbered("part", j));
            act(TRACE_CLOSE, numbered("part", j));
        }
    }

    const char *profile = fit();

    ck_assert_int_eq(xpath_count(profile, "//Flush"), 1);
    ck_assert_int_eq(xpath_count(profile, "//Scenario[Create]/Write/following-sibling::Flush"), 1);
}

TEST_CASES(a_log_is_cut_back_if_it_was_rotated_and_else_its_growth_is_told, 2)
{
    begin();
    manner.step_ns = 250000;
    for (uint64_t i = 0; i < 20000; i++) {
        if (i % 200 == 0 && (_i || i == 0))
            create("/secret/log");
        transfer(TRACE_WRITE, "/secret/log", (_i ? i % 200 : i) * 4096, 4096);
        act(TRACE_FLUSH, "/secret/log");
        if (i % 200 == 199 && _i) {
            act(TRACE_CLOSE, "/secret/log");
            act(TRACE_DELETE, "/secret/log");
        }
    }

    const char *profile = fit();

    ck_assert_int_eq(xpath_count(profile, "//Truncate"), _i);
    /* 2,000 pages a second for the 12 s of a run. */
    ck_assert_int_eq(
        xpath_count(profile, "//comment()[contains(normalize-space(), 'appends 93.7 MiB')]"), !_i);
}

TEST(a_safe_save_keeps_its_order)
{
    begin();
    for (uint64_t i = 0; i < 500; i++) {
        const char *path = numbered("new", i);

        create(path);
        transfer(TRACE_WRITE, path, 0, 2000);
        act(TRACE_FLUSH, path);
        act(TRACE_CLOSE, path);
        event_on(TRACE_RENAME, path, "/secret/state", 0, 0, 0);
        act(TRACE_OPEN, "/secret");
        act(TRACE_FLUSH, "/secret");
        act(TRACE_CLOSE, "/secret");
    }

    const char *profile = fit();
    static const char *const steps[] = { "Create", "Write",  "Flush",
                                         "Close",  "Rename", "FlushDirectory" };

    for (size_t i = 0; i < COUNT_OF(steps); i++)
        ck_assert_str_eq(xpath_text(profile, "name(//Scenario[@Name='save']/*[%zu])", i + 1),
                         steps[i]);
    ck_assert_int_eq(xpath_count(profile, "//Rename[@Over]"), 1);
}

/* More names than the census has room for, and the busy file comes last. */
TEST(a_busy_file_is_found_among_any_number_of_others)
{
    char path[] = "/secret/aaaa";

    begin();
    for (uint64_t i = 0; i < 100000; i++) {
        for (uint64_t at = 8, rest = i; path[at]; at++, rest /= 26)
            path[at] = (char)('a' + rest % 26);
        act(TRACE_STAT, path);
        if (i >= 50000) {
            transfer(TRACE_WRITE, "/secret/log", i % 1000 * 512, 512);
            act(TRACE_FLUSH, "/secret/log");
        }
    }

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//Scenario[@Name='transaction']/Write/@Set"), "log");
    assert_near(xpath_number(profile, "//FileSet[@Name='others']/@Count"), 100000, 15000);
}

TEST(files_that_are_read_again_are_not_counted_again)
{
    begin();
    for (uint64_t i = 0; i < 400000; i++) {
        const char *path = numbered("page", rng_below(&rng, 60000));

        act(TRACE_OPEN, path);
        transfer(TRACE_READ, path, 0, 1000);
        act(TRACE_CLOSE, path);
    }
    assert_near(xpath_number(fit(), "//FileSet/@Count"), 60000, 18000);
}

TEST(the_libraries_that_a_program_loads_are_left_out)
{
    begin();
    for (uint64_t i = 0; i < 100; i++) {
        act(TRACE_OPEN, "/usr/lib/libc.so");
        act(TRACE_MAP, "/usr/lib/libc.so");
        act(TRACE_CLOSE, "/usr/lib/libc.so");
        transfer(TRACE_WRITE, "/secret/log", i * 512, 512);
        act(TRACE_FLUSH, "/secret/log");
    }

    const char *profile = fit();

    ck_assert_int_eq(xpath_count(profile, "//Open"), 0);
    assert_contains(comparison, "(300 operations)");
    assert_lacks(comparison, "mapped");
}

/* ---- Concurrency ---- */

TEST_CASES(threads_count_only_if_they_overlap, 2)
{
    begin();
    manner.duration_ns = _i ? 35000 : 5000;
    for (uint64_t i = 0; i < 8000; i++) {
        manner.thread = (uint32_t)(1 + i % 4);
        transfer(TRACE_READ, "/secret/data", rng_below(&rng, 8192) * 8192, 8192);
    }

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//ThreadsPerFile"), _i ? "4" : "");
    ck_assert_str_eq(xpath_text(profile, "//RequestCount"), "1");
}

TEST(parts_that_run_side_by_side_are_targets_with_their_shares)
{
    begin();
    manner.duration_ns = 15000;
    for (uint64_t i = 0; i < 4000; i++) {
        manner.thread = 1;
        if (i % 2)
            act(TRACE_FLUSH, "/secret/log");
        else
            transfer(TRACE_WRITE, "/secret/log", i / 2 * 512, 512);
        manner.thread = 2;
        for (int j = 0; j < 3; j++)
            transfer(TRACE_READ, "/secret/data", rng_below(&rng, 8192) * 8192, 8192);
    }

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//Target[@Name='data']/Rate"), "75000");
    ck_assert_str_eq(xpath_text(profile, "//Target[@Name='log']/Rate"), "12500");
    assert_contains(xpath_text(profile, "//Targets/comment()[1]"), "75% of the operations");
    assert_contains(xpath_text(profile, "//Targets/comment()[2]"), "25% of the operations");
}

/* ---- Block targets ---- */

static void begin_queued(uint64_t depth)
{
    begin();
    manner.flags = TRACE_ASYNC | TRACE_DIRECT;
    manner.duration_ns = depth * manner.step_ns;
}

TEST(a_queue_keeps_its_depth_mix_sizes_and_flushes)
{
    begin_queued(16);
    for (uint64_t i = 0; i < 20000; i++) {
        bool writes = i % 10 < 3;

        transfer(writes ? TRACE_WRITE : TRACE_READ, "/secret/data", rng_below(&rng, 65520) * 4096,
                 writes  ? 8192
                 : i % 7 ? 4096
                         : 65536);
        if (i % 100 == 0)
            act(TRACE_FLUSH_DATA, "/secret/data");
    }

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//RequestCount"), "16");
    ck_assert_str_eq(xpath_text(profile, "//WriteRatio"), "30");
    ck_assert_str_eq(xpath_text(profile, "//FlushEvery[not(@Metadata)]"), "30");
    ck_assert_str_eq(xpath_text(profile, "//FileSize"), "256M");
    ck_assert_str_eq(xpath_text(profile, "//Random"), "4K");
    ck_assert_str_eq(xpath_text(profile, "//Size[@For='write']"), "8K");
    assert_near(xpath_number(profile, "//Size[.='64K']/@Weight"), 1000.0 / 7, 2);
    ck_assert_int_eq(xpath_count(profile, "//RandomRatio"), 0);
}

/* A hot spot that is not there would let a cache flatter the storage. */
static const uint64_t uniform_counts[] = { 500, 5000, 500000 };

TEST_EACH(uniform_io_gets_no_hot_spot_and_all_of_its_file, uniform_counts)
{
    begin_queued(1);
    for (uint64_t i = 0; i < uniform_counts[_i]; i++)
        transfer(TRACE_READ, "/secret/data", rng_below(&rng, 1 << 18) * 4096, 4096);

    const char *profile = fit();

    ck_assert_int_eq(xpath_count(profile, "//Distribution"), 0);
    assert_between(strtod(xpath_text(profile, "//FileSize"), NULL) *
                       (strchr(xpath_text(profile, "//FileSize"), 'G') ? 1024 : 1),
                   1000, 1024);
}

TEST(a_hot_spot_is_kept)
{
    begin_queued(1);
    for (uint64_t i = 0; i < 100000; i++)
        transfer(TRACE_READ, "/secret/data",
                 (i % 5 ? 30000 + rng_below(&rng, 5000) : rng_below(&rng, 100000)) * 4096, 4096);

    const char *profile = fit();

    /* 80% and a twentieth of the rest fall on 5% of the file. */
    ck_assert_int_eq((int)xpath_number(profile, "sum(//Range)"), 5);
    assert_between(xpath_number(profile, "sum(//Range/@IO)"), 77, 82);
}

TEST(a_share_of_sequential_io_is_kept_for_each_operation)
{
    begin_queued(4);
    for (uint64_t i = 0, page = 0; i < 20000; i++) {
        page = i % 4 ? page + 1 : rng_below(&rng, 100000);
        transfer(TRACE_READ, "/secret/data", page * 4096, 4096);
        transfer(TRACE_WRITE, "/secret/data", i * 4096, 4096);
    }

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//ReadRandomRatio"), "25");
    ck_assert_str_eq(xpath_text(profile, "//WriteRandomRatio"), "0");
}

TEST(a_few_writes_are_not_rounded_away)
{
    begin_queued(1);
    for (uint64_t i = 0; i < 100000; i++)
        transfer(i % 250 ? TRACE_READ : TRACE_WRITE, "/secret/data", rng_below(&rng, 9999) * 4096,
                 4096);
    ck_assert_str_eq(xpath_text(fit(), "//Target[WriteRatio=100]/Rate"), "400");
}

/* Without it, the profile would only fill the page cache. */
TEST(one_slow_flush_after_many_writes_is_kept)
{
    begin();
    create("/secret/copy");
    for (uint64_t i = 0; i < 200; i++)
        transfer(TRACE_WRITE, "/secret/copy", i * MIB, MIB);
    manner.duration_ns = manner.step_ns = 1000000;
    act(TRACE_FLUSH, "/secret/copy");
    act(TRACE_CLOSE, "/secret/copy");

    const char *profile = fit();

    ck_assert_str_eq(xpath_text(profile, "//FlushEvery[@Metadata]"), "200");
    ck_assert_str_eq(xpath_text(profile, "//Prepare"), "empty");
    ck_assert_str_eq(xpath_text(profile, "//FileSize"), "200M");
}

/* ---- What a fit cannot do, it says ---- */

TEST(what_is_left_out_or_unseen_is_named)
{
    begin();
    for (uint64_t i = 0; i < 100; i++) {
        transfer(TRACE_WRITE, "/secret/data", i * 4096, 4096);
        act(TRACE_FLUSH_RANGE, "/secret/data");
    }
    event_on(TRACE_MAP, "/secret/data", "", 0, 4096, TRACE_WRITABLE);
    facts.events = 201;
    facts.lost_events = 67;
    facts.caveats = TRACE_SLOWED | TRACE_UNSEEN_IO_URING;

    const char *comments =
        xpath_text(fit(), "normalize-space(concat(/*/comment()[2], /*/comment()[3]))");

    assert_contains(comments, "Left out: sync_file_range (100)");
    assert_contains(comments, "lost 67 events (25%)");
    assert_contains(comments, "strace slowed the program");
    assert_contains(comments, "io_uring");
    assert_contains(comments, "read or written that way is not seen");
}

TEST(a_flush_of_a_whole_file_system_and_unknown_flags_are_warned_of)
{
    begin();
    for (uint64_t i = 0; i < 100; i++)
        event_on(TRACE_WRITE, "/secret/data", "", i * 4096, 4096, TRACE_NO_FLAGS);
    event_on(TRACE_FLUSH, "/secret", "", 0, 0, TRACE_FILE_SYSTEM);

    const char *comments = xpath_text(fit_or_null(), "normalize-space(/*/comment()[3])");

    assert_contains(comments, "100% of the I/O went to files that were open before");
    assert_contains(comments, "flushed whole file systems");
    assert_contains(comparison, "-100%  !");
}

TEST(a_poor_fit_is_marked)
{
    begin_queued(1);
    for (uint64_t i = 0; i < 1000; i++) {
        transfer(TRACE_WRITE, "/secret/data", i * 4096, 4096);
        act(TRACE_FLUSH, "/secret/data");
        act(TRACE_FLUSH, "/secret/data");
    }
    ck_assert_ptr_nonnull(fit_or_null());
    assert_contains(comparison, "-50%  !");
}

TEST(a_trace_with_nothing_to_issue_gives_no_profile)
{
    begin();
    act(TRACE_MAP, "/secret/data");
    ck_assert_ptr_null(fit_or_null());
}

/* ---- Any program ---- */

/* A few routines of random calls, which threads repeat with small changes. */
static void make_up_a_program(void)
{
    enum { ROUTINES = 3, MOST_CALLS = 12 };
    static const char *const folders[] = { "a/", "b/", "c", "d.log" };
    static const uint64_t sizes[] = { 0, 1, 100, 512, 4096, 4096, 8192, 70000, 3 * MIB, 5 * GIB };
    uint64_t seed = rng_next(&rng), threads = 1 + rng_below(&rng, 3) * 2;

    manner.duration_ns = rng_below(&rng, 30000);
    for (uint64_t turn = 0, turns = 1 + rng_below(&rng, 400); turn < turns; turn++) {
        struct rng routine = rng_seeded(seed + rng_below(&rng, ROUTINES));

        manner.thread = (uint32_t)rng_below(&rng, threads);
        for (uint64_t calls = 1 + rng_below(&routine, MOST_CALLS); calls > 0; calls--) {
            static const enum trace_op usual[] = { TRACE_OPEN, TRACE_READ, TRACE_WRITE,
                                                   TRACE_CLOSE };
            enum trace_op op = rng_below(&routine, 2)
                                   ? usual[rng_below(&routine, 4)]
                                   : (enum trace_op)rng_below(&routine, TRACE_OP_COUNT);
            uint64_t folder = rng_below(&routine, 1 + seed % 4),
                     bytes = sizes[rng_below(&routine, COUNT_OF(sizes))];
            uint64_t offsets[] = { 0, turn * bytes, rng_below(&rng, 1000) * 512 };
            uint64_t bits = rng_next(&routine);
            uint32_t flags = (uint32_t)(bits & bits >> 16 & bits >> 32);

            if (rng_below(&routine, 4) == 0)
                bytes = rng_below(&rng, bytes + 1);
            if (rng_below(&rng, 20) > 0)
                event_on(op, numbered(folders[folder], folder < 2 ? turn : 0),
                         numbered("e", turn % 5), offsets[rng_below(&routine, 3)], bytes,
                         flags & TRACE_ALL_FLAGS);
        }
    }
}

TEST_CASES(any_program_gives_a_valid_profile_and_most_a_short_one, 4)
{
    const char *stated = getenv("FIT_TRIES");
    int tries = stated ? (int)strtol(stated, NULL, 10) : 60, short_ones = 0;

    for (int i = 0; i < tries; i++) {
        size_t lines = 0;

        begin();
        rng = rng_seeded((uint64_t)i * 4 + (uint64_t)_i);
        make_up_a_program();
        for (const char *at = fit_or_null(); at && (at = strchr(at, '\n')); at++)
            lines++;
        short_ones += lines > 0 && lines < 150;
    }
    ck_assert_int_ge(short_ones, tries * 8 / 10);
}
