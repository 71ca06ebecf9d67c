/* Where requests land. Offsets in the tables are in KiB. */
#include <stdlib.h>

#include "e2e/trial.h"

static struct model_disk disk_of_kib(uint64_t kib, unsigned service_us)
{
    return model_start("m", (struct model){ .size_bytes = kib * KIB, .service_us = service_us });
}

static size_t count_words(const char *text)
{
    size_t count = 1;

    for (; *text; text++)
        count += *text == ' ';
    return count;
}

static const struct walk {
    uint64_t size_kib;
    const char *flags;
    const char *threads[3];
} walks[] = {
    { 22, "", { "0 4 8 12 16 0 4" } },
    { 40, "-s12K", { "0 12 24 36 0" } },
    { 20, "-b8K -s4K", { "0 4 8 12 0" } },
    { 1024, "-B10K -f30K", { "10 14 18 22 26 10" } },
    { 1024, "-B10K:20K", { "10 14 18 22 26 10" } },
    { 22, "-w50", { "0 4 8 12 16 0 4 8 12 16 0" } },
    { 22, "-f1M", { "0 4 8 12 16 0" } },
    { 12, "-t2", { "0 4 8 0", "0 4 8 0" } },
    { 48,
      "-t3 -T16K",
      { "0 4 8 12 16 20 24 28 32 36 40 44 0", "16 20 24 28 32 36 40 44 0 4", "32 36 40 44 0 4" } },
    { 48, "-t3 -T4K -s12K", { "0 12 24 36 0", "4 16 28 40 4", "8 20 32 44 8" } },
    { 48, "-F3 -T4K -s12K", { "0 12 24 36 0", "4 16 28 40 4", "8 20 32 44 8" } },
    { 30, "-t2 -T6K", { "0 4 8 12 16 20 24 0", "6 10 14 18 22 26 2 6" } },
    { 40, "-t2 -T10K -s8K -B4K", { "4 12 20 28 36 4", "14 22 30 6 14 22 30 6" } },
    { 22, "-si", { "0 4 8 12 16 0 4" } },
    { 30, "-si8K -B2K", { "2 10 18 26 2" } },
    { 22, "-o4 -Su --set Backend=libaio", { "0 4 8 12 16 0 4 8 12 16 0" } },
    { 22, "-o4 -Su --set Backend=io_uring", { "0 4 8 12 16 0 4 8 12 16 0" } },
    { 22, "-o4 -Su -x", { "0 4 8 12 16 0 4 8 12 16 0" } },
    { 16,
      "-p -o3 -t2 -T8K -Su --set Backend=libaio",
      { "0 0 0 4 4 4 8 8 8 12 12 12 0 0 0", "8 8 8 12 12 12 0 0 0 4 4 4 8 8 8" } },
};

static bool all_have_sent(const struct model_disk *disk, size_t count, size_t requests,
                          struct model_log *threads)
{
    bool enough = split_by_thread(model_log(disk), threads, count) == count;

    for (size_t i = 0; i < count && enough; i++)
        enough = threads[i].count >= requests;
    return enough;
}

TEST_EACH(sequential_threads_follow_their_paths, walks)
{
    const struct walk *walk = &walks[_i];
    struct model_disk disk = disk_of_kib(walk->size_kib, 1000);
    size_t count = walk->threads[2] ? 3 : walk->threads[1] ? 2 : 1;
    struct model_log threads[3];

    trial_await(&disk, trial_start(&disk, "-d50 -o1 %s", walk->flags), 1);
    wait_until(all_have_sent(&disk, count, 15, threads));
    for (size_t i = 0; i < count; i++) {
        const char *expected = walk->threads[i];
        size_t match = 0;

        while (match < count - 1 &&
               threads[match].requests[0].offset != strtoul(expected, NULL, 10) * KIB)
            match++;
        ck_assert_str_eq(offsets_kib(threads[match], count_words(expected)), expected);
    }
}

static const struct {
    const char *flags;
    const char *cause;
} impossible[] = {
    { "-t3 -T15K", "stride" },
    { "-B32K", "offset" },
    { "-b64K", "block" },
    { "-rdabs0/1M -r", "distribution" },
};

TEST_EACH(a_range_without_room_fails_before_any_io, impossible)
{
    struct model_disk disk = disk_of_kib(32, 0);
    struct trial trial = trial_expect(1, &disk, "-d0.1 %s", impossible[_i].flags);

    ck_assert_msg(strcasestr(trial.err, impossible[_i].cause), "%s", trial.err);
    ck_assert_uint_eq(trial.log.count, 0);
}

TEST_EACH(a_range_without_room_creates_no_file_and_fails_a_dry_run, impossible)
{
    const char *command = test_format("diskspd -c32K -b4K -W0 -d0.1 %s t", impossible[_i].flags);
    const char *cause = impossible[_i].cause;

    assert_contains(shell_expect(1, "%s", command).err, cause);
    assert_contains(shell_expect(1, "%s --dry-run", command).err, cause);
    shell_ok("test ! -e t");
}

TEST(a_point_without_room_is_refused_before_the_first_run)
{
    struct model_disk disk = disk_of_kib(32, 0);
    struct ran ran =
        shell_expect(1, "diskspd -W0 -d0.1 --vary BlockSize=4K,8K,16K,32K,64K %s", disk.path);

    assert_contains(ran.err, "a block of 64 KiB does not fit in the 32 KiB");
    ck_assert_str_eq(ran.out, "");
    ck_assert_uint_eq(model_log(&disk).count, 0);
}

TEST(a_time_span_has_the_room_that_an_earlier_one_makes)
{
    write_text("p.xml", "<Profile><TimeSpans>"
                        "<TimeSpan><Targets><Target><Path>t</Path><FileSize>1M</FileSize></"
                        "Target></Targets></TimeSpan>"
                        "<TimeSpan><Targets><Target><Path>t</Path><BlockSize>1M</BlockSize></"
                        "Target></Targets></TimeSpan>"
                        "</TimeSpans></Profile>");
    shell_ok("diskspd -X p.xml --set Warmup=0 --set Duration=0.05 --repeat 2");
}

TEST_EACH(interlocked_threads_share_one_counter, all_backends)
{
    struct model_disk disk = disk_of_kib(30, 0);
    struct model_log log =
        trial_until(2000, &disk, "-si8K -B2K -t2 -o1 -Su %s", all_backends[_i]).log;

    /* A request that has taken its turn may be withdrawn at the end, by each thread. */
    for (uint64_t kib = 2; kib <= 26; kib += 8)
        assert_near(count_within(log, kib * KIB, kib * KIB + 1), (double)log.count / 4, 2);
}

TEST(interlocked_threads_repeat_no_offset_within_a_pass)
{
    struct model_disk disk = disk_of_kib(GIB, 0);
    struct model_log log = trial_until(2000, &disk, "-si -t4 -o4 -Su").log;

    for (uint64_t offset = 0; offset < 1000 * BLOCK; offset += BLOCK)
        ck_assert_uint_eq(count_within(log, offset, offset + BLOCK), 1);
}

static const struct grid {
    uint64_t size_kib;
    const char *flags;
    uint64_t first, step, positions;
} grids[] = {
    { 22, "-r", 0, 4, 5 },
    { 40, "-r16K", 0, 16, 3 },
    { 30, "-b8K -r4K -B3K", 3, 4, 5 },
    { 22, "-rs100 -o8 -Su", 0, 4, 5 },
};

TEST_EACH(random_offsets_are_uniform_on_their_grid, grids)
{
    const struct grid *grid = &grids[_i];
    struct model_disk disk = disk_of_kib(grid->size_kib, 0);
    struct model_log log = trial_until(2000, &disk, "-o1 %s", grid->flags).log;
    size_t on_grid = 0;

    for (uint64_t k = 0; k < grid->positions; k++) {
        uint64_t offset = (grid->first + k * grid->step) * KIB;
        size_t hits = count_within(log, offset, offset + 1);

        assert_share(hits, log.count, 1.0 / (double)grid->positions);
        on_grid += hits;
    }
    ck_assert_uint_eq(on_grid, log.count);
}

TEST(small_blocks_reach_all_of_20_tib)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 20 * TIB });
    struct trial trial = trial_until(4000, &disk, "-r512 -b512 -o8 -Su");
    size_t odd_sectors = 0;

    for (uint64_t tib = 0; tib < 20; tib++)
        assert_share(count_within(trial.log, tib * TIB, (tib + 1) * TIB), trial.log.count, 0.05);
    for (size_t i = 0; i < trial.log.count; i++)
        odd_sectors += trial.log.requests[i].offset % 1024 == 512;
    assert_share(odd_sectors, trial.log.count, 0.5);
    ck_assert_str_eq(xpath_text(trial.xml, "//Thread/Target/FileSize"), "21990232555520");
}

TEST(no_two_threads_share_a_stream_even_under_neighbouring_seeds)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 20 * TIB });

    trial_until(500, &disk, "-r512 -b512 -t4 -o1 -z1");
    struct model_log log =
        trial_until(model_request_count(&disk) + 500, &disk, "-r512 -b512 -t4 -o1 -z2").log;
    size_t repeats = 0;

    for (size_t i = 0; i < log.count; i += log.count / 500)
        repeats += count_within(log, log.requests[i].offset, log.requests[i].offset + 1) > 1;
    ck_assert_uint_le(repeats, 1);
}

TEST(a_seed_gives_the_same_offsets_on_every_back_end)
{
    const char *offsets[COUNT_OF(all_backends)];

    for (size_t i = 0; i < COUNT_OF(all_backends); i++) {
        struct model_disk disk = model_start(test_format("m%zu", i), (struct model){ 0 });

        offsets[i] =
            offsets_kib(trial_until(50, &disk, "-r -w50 -o1 -Su -z7 %s", all_backends[i]).log, 50);
        ck_assert_str_eq(offsets[i], offsets[0]);
    }
}

TEST(mixed_runs_have_one_direction_and_geometric_lengths)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = TIB });
    struct model_log log = trial_until(6000, &disk, "-rs25 -w40 -o1").log;
    size_t runs = 0, written_runs = 0, of_length[3] = { 0 }, length = 1;

    for (const struct model_request *at = log.requests + 1; at < log.requests + log.count; at++) {
        if (at->offset == at[-1].offset + BLOCK) {
            if (at->op != at[-1].op)
                test_fail("a run changes direction");
            length++;
            continue;
        }
        runs++;
        written_runs += at[-1].op == MODEL_WRITE;
        of_length[length < 3 ? length : 0]++;
        length = 1;
    }
    assert_share(runs, log.count, 0.25);
    assert_share(of_length[1], runs, 0.25);
    assert_share(of_length[2], runs, 0.1875);
    assert_share(written_runs, runs, 0.4);
}

static const struct distribution {
    uint64_t size_kib, base_kib;
    const char *list;
    struct range {
        unsigned share;
        uint64_t from, to;
    } ranges[3];
} distributions[] = {
    { 1000, 0, "pct80/20", { { 80, 0, 200 }, { 20, 200, 1000 } } },
    { 64, 0, "pct70/25:0/50", { { 70, 0, 16 }, { 30, 48, 64 } } },
    { 200, 0, "pct60/15:0/25:30/35", { { 60, 0, 28 }, { 30, 80, 148 }, { 10, 148, 200 } } },
    { 400, 100, "pct50/10:30/30", { { 50, 0, 28 }, { 30, 28, 120 }, { 20, 120, 300 } } },
    { 100, 0, "pct30/7:30/7:40/86", { { 30, 0, 4 }, { 30, 4, 12 }, { 40, 12, 100 } } },
    { 80, 0, "pct0/50", { { 100, 40, 80 } } },
    { 80, 0, "pct100/30:0/70", { { 100, 0, 24 } } },
    { 80, 0, "pct40/2", { { 40, 0, 4 }, { 60, 4, 80 } } },
    { 80, 0, "pct20/2:30/2", { { 50, 0, 4 }, { 50, 4, 80 } } },
    { 80, 0, "pct15/11:10/2", { { 25, 0, 8 }, { 75, 8, 80 } } },
    { 80, 0, "pct70/11:10/2", { { 70, 0, 8 }, { 30, 8, 80 } } },
    { 80, 0, "pct25/96:15/2:60/2", { { 40, 0, 76 }, { 60, 76, 80 } } },
    { 10240,
      0,
      "abs70/1M:0/2M:20/3M",
      { { 70, 0, 1024 }, { 20, 3072, 6144 }, { 10, 6144, 10240 } } },
    { 6144, 0, "abs70/1M:0/2M:20/3M", { { 70, 0, 1024 }, { 20, 3072, 6144 } } },
    { 5120, 0, "abs70/1M:0/2M:20/3M", { { 70, 0, 1024 }, { 20, 3072, 5120 } } },
    { 2048, 0, "abs70/1M:0/2M:20/3M", { { 70, 0, 1024 } } },
    { 10240, 0, "abs60/1M:40/1M", { { 60, 0, 1024 }, { 40, 1024, 2048 } } },
    { 1026, 0, "abs30/1M", { { 30, 0, 1024 } } },
    { 10240, 4096, "abs25/2M", { { 25, 0, 2048 }, { 75, 2048, 6144 } } },
};

static void check_reported_range(const char *xml, size_t index, const struct range *range)
{
    const char *path =
        test_format("//Thread/Target/Distribution/Absolute/Range[@IO > 0][%zu]", index + 1);

    assert_near(xpath_number(xml, "%s/@IO", path), range->share, 0);
    assert_near(xpath_number(xml, "sum(%s/preceding-sibling::*)", path), range->from * KIB, 0);
    assert_near(xpath_number(xml, "%s", path), (range->to - range->from) * KIB, 0);
}

TEST_EACH(a_distribution_is_followed_and_reported, distributions)
{
    const struct distribution *row = &distributions[_i];
    const struct range *ranges = row->ranges;
    struct model_disk disk = disk_of_kib(row->size_kib, 0);
    struct trial trial =
        trial_until(3000, &disk, "-o8 -Su -r -B%dK -rd%s", (int)row->base_kib, row->list);
    double shares = ranges[0].share + ranges[1].share + ranges[2].share;
    size_t inside = 0;

    for (size_t i = 0; i < COUNT_OF(row->ranges) && ranges[i].share; i++) {
        size_t hits = count_within(trial.log, (row->base_kib + ranges[i].from) * KIB,
                                   (row->base_kib + ranges[i].to) * KIB);

        assert_share(hits, trial.log.count, ranges[i].share / shares);
        check_reported_range(trial.xml, i, &ranges[i]);
        inside += hits;
    }
    ck_assert_uint_eq(inside, trial.log.count);
}
