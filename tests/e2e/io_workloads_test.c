/* What the product adds to DiskSpd's workloads: size mixes, skew, flushes, trims, passes. */
#include <errno.h>

#include "e2e/trial.h"
#include "support/devices.h"

static void write_size_mix(const char *more)
{
    write_text("p.xml", test_format("<Profile><TimeSpans><TimeSpan><Targets><Target><Path>*1</Path>"
                                    "<DisableOSCache>true</DisableOSCache><BlockSizes>"
                                    "<Size Weight='6'>4K</Size><Size Weight='3'>16K</Size>"
                                    "<Size Weight='1'>64K</Size></BlockSizes>%s"
                                    "</Target></Targets></TimeSpan></TimeSpans></Profile>",
                                    more));
}

static size_t count_of_length(struct model_log log, uint64_t length)
{
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++)
        count += log.requests[i].length == length;
    return count;
}

static uint64_t total_bytes(struct model_log log)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < log.count; i++)
        bytes += log.requests[i].length;
    return bytes;
}

TEST_EACH(sizes_are_mixed_by_share_of_ios, all_backends)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 200 * KIB });

    write_size_mix("<Random>4K</Random><WriteRatio>50</WriteRatio><RequestCount>1</RequestCount>");
    struct trial trial = trial_until(2000, &disk, "-X p.xml %s", all_backends[_i]);
    struct model_log log = trial.log;

    assert_share(count_of_length(log, 4 * KIB), log.count, 0.6);
    assert_share(count_of_length(log, 16 * KIB), log.count, 0.3);
    assert_share(count_of_length(log, 64 * KIB), log.count, 0.1);
    for (size_t i = 0; i < log.count; i++)
        if (log.requests[i].offset + log.requests[i].length > 200 * KIB)
            test_fail("request %zu passes the end", i);
    log.count = (size_t)xpath_metric(trial.xml, "ios");
    assert_near(xpath_metric(trial.xml, "bytes"), total_bytes(log), 0);
}

TEST(a_sequential_size_mix_leaves_no_gaps)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = TIB });

    write_size_mix("<RequestCount>1</RequestCount>");
    struct model_log log = trial_until(200, &disk, "-X p.xml").log;

    for (size_t i = 1; i < 200; i++)
        ck_assert_uint_eq(log.requests[i].offset,
                          log.requests[i - 1].offset + log.requests[i - 1].length);
}

static const char *const iops_limits[] = { "<Throughput unit='IOPS'>500</Throughput>",
                                           "<Rate>500</Rate>" };

TEST_EACH(a_rate_in_iops_ignores_the_sizes, iops_limits)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_size_mix(iops_limits[_i]);
    struct samples gaps = gaps_ms(trial_until(250, &disk, "-X p.xml").log);

    assert_near(samples_quantile(gaps, 0.5), 2, 0.1);
    assert_near(samples_mean(gaps), 2, 0.2);
}

TEST(a_rate_in_bytes_follows_the_sizes)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_size_mix("<Throughput>8000</Throughput>");
    struct trial trial = trial_run(&disk, "-X p.xml -d0.5");

    assert_between((double)total_bytes(trial.log) / trial_seconds(trial), 0.9 * 8e6, 8e6);
}

TEST(zipf_makes_a_few_scattered_blocks_hot_for_all_threads)
{
    enum { BLOCKS = 1000, HOT = 5 };
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = BLOCKS * BLOCK });
    struct model_log log =
        trial_until(8000, &disk, "-r -t2 -o8 -Su --set Distribution.Zipf=1.2").log;
    struct samples hits = samples_new(BLOCKS), hot_places = samples_new(HOT);
    double harmonic = 0;

    for (size_t i = 0; i < log.count; i++)
        hits.values[log.requests[i].offset / BLOCK]++;
    for (int rank = 1; rank <= BLOCKS; rank++)
        harmonic += pow(rank, -1.2);
    for (int rank = 1; rank <= HOT; rank++) {
        size_t hottest = 0;

        for (size_t block = 0; block < BLOCKS; block++)
            hottest = hits.values[block] > hits.values[hottest] ? block : hottest;
        assert_share(hits.values[hottest], log.count, pow(rank, -1.2) / harmonic);
        hits.values[hottest] = 0;
        hot_places.values[rank - 1] = (double)hottest;
    }
    ck_assert_double_gt(samples_quantile(hot_places, 1) - samples_quantile(hot_places, 0), 100);
}

TEST(zipf_works_on_20_tib)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 20 * TIB });
    struct model_log log =
        trial_until(2000, &disk, "-b512 -r -o8 -Su --set Distribution.Zipf=0.8").log;

    assert_between(count_within(log, 10 * TIB, 20 * TIB), 0.35 * (double)log.count,
                   0.65 * (double)log.count);
}

TEST_EACH(a_flush_follows_every_third_write_and_is_timed, all_backends)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 2000 });
    struct trial trial =
        trial_until(60, &disk, "-w100 -o1 -Su -L --set FlushEvery=3 %s", all_backends[_i]);
    double flushes = xpath_metric(trial.xml, "flush.ios");

    for (size_t i = 0; i < 56; i++)
        ck_assert_int_eq(trial.log.requests[i].op, i % 4 == 3 ? MODEL_FLUSH : MODEL_WRITE);
    assert_between((double)model_only(trial.log, MODEL_FLUSH).count - flushes, 0, 1);
    assert_between((double)trial.log.count - flushes - xpath_metric(trial.xml, "ios"), 0, 1);
    ck_assert_double_ge(xpath_metric(trial.xml, "flush.min"), 2);
}

/* A flush promises nothing about writes that are still in flight. */
TEST_EACH(at_depth_a_flush_waits_for_its_writes, queued_backends)
{
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 1000, .jitter_us = 2000 });
    struct model_log log =
        trial_until(300, &disk, "-w60 -o8 -Su --set FlushEvery=5 %s", queued_backends[_i]).log;
    struct model_log writes = model_only(log, MODEL_WRITE), flushes = model_only(log, MODEL_FLUSH);

    assert_between((double)writes.count / 5 - (double)flushes.count, 0, 8);
    for (size_t i = 0; i < flushes.count; i++) {
        size_t done = 0;

        for (size_t k = 0; k < writes.count; k++)
            done += writes.requests[k].reply_ns <= flushes.requests[i].arrival_ns;
        ck_assert_uint_ge(done, 5 * (i + 1));
    }
}

TEST_EACH(a_failed_flush_ends_the_run_and_is_not_counted, all_backends)
{
    struct model model = { .faults = { { MODEL_ERROR, MODEL_FLUSH, .nth = 4, .error = ENOSPC } } };
    struct model_disk disk = model_start("m", model);
    struct trial trial =
        trial_expect(1, &disk, "-d20 -w100 -o1 -Su --set FlushEvery=2 %s", all_backends[_i]);

    assert_contains(trial.err, "flush");
    assert_contains(trial.err, "No space");
    ck_assert_uint_eq(trial.log.count, 12);
    assert_near(xpath_metric(trial.xml, "flush.ios"), 3, 0);
    assert_near(xpath_metric(trial.xml, "write.ios"), 8, 0);
}

TEST(flushes_do_not_use_up_a_rate)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ 0 });
    struct trial trial = trial_until(200, &disk, "-w100 -o2 -Su --set FlushEvery=1 --set Rate=250");

    assert_near(samples_quantile(gaps_ms(model_only(trial.log, MODEL_WRITE)), 0.5), 4, 0.4);
}

static const char *const trimming[] = { "-o1", "-o4 --set Backend=io_uring" };

TEST_EACH(trims_take_their_share_and_are_counted_apart, trimming)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });
    struct trial trial =
        trial_until(2000, &disk, "-r -w50 -Su --set TrimRatio=20 %s", trimming[_i]);
    struct model_log trims = model_only(trial.log, MODEL_TRIM);

    assert_share(trims.count, trial.log.count, 0.2);
    assert_share(model_only(trial.log, MODEL_WRITE).count, trial.log.count, 0.4);
    ck_assert_uint_eq(count_of_length(trims, BLOCK), trims.count);
    assert_between((double)trims.count - xpath_metric(trial.xml, "trim.ios"), 0, 4);
    assert_between((double)(trial.log.count - trims.count) - xpath_metric(trial.xml, "ios"), 0, 4);
}

TEST_EACH(a_trim_on_a_device_is_a_discard, trimming)
{
    const char *device = loop_device("image", 16 * MIB, 0);
    double before = device_bytes(device, DEVICE_DISCARDED);
    const char *xml = shell_ok("diskspd -Rxml -W0 -d0.2 -b64K -r -Su --set TrimRatio=50 %s %s",
                               trimming[_i], device)
                          .out;

    assert_between(device_bytes(device, DEVICE_DISCARDED) - before -
                       xpath_metric(xml, "trim.bytes"),
                   0, 256 * KIB);
}

static const char *const passing[] = { "-o1",         "-o8",       "-o8 --set Backend=libaio",
                                       "-t4 -si -o4", "-t3 -o4",   "-F2 -O4",
                                       "-r -o8",      "-r -t3 -o4" };

TEST_EACH(two_passes_write_every_block_twice, passing)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = MIB, .jitter_us = 200 });
    struct trial trial = trial_run(&disk, "-w100 -Su --set Passes=2 %s", passing[_i]);

    for (uint64_t offset = 0; offset < MIB; offset += BLOCK)
        ck_assert_uint_eq(count_within(trial.log, offset, offset + BLOCK), 2);
    assert_near(xpath_metric(trial.xml, "bytes"), 2 * MIB, 0);
    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/@End"), "complete");
}

static const char *const ragged[] = { "-b128K -Su", "-b128K -Su -t3 -si", "-X p.xml" };

TEST_EACH(a_pass_covers_a_range_that_is_no_multiple_of_the_block, ragged)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 1000 * KIB, .stores_data = true });

    write_size_mix("");
    trial_run(&disk, "%s --set WriteRatio=100 --set Passes=1", ragged[_i]);
    const char *bytes = read_bytes(disk.path, NULL);

    for (size_t offset = 0; offset < 1000 * KIB; offset += BLOCK)
        ck_assert_msg(bytes[offset + 1] == 1, "offset %zu was not written", offset);
}

TEST(the_run_lasts_until_every_target_has_made_its_passes)
{
    struct model_disk small = model_start("small", (struct model){ .size_bytes = 40 * KIB });
    struct model_disk large =
        model_start("large", (struct model){ .size_bytes = 400 * KIB, .service_us = 1000 });
    struct trial trial = trial_run(&large, "-Su --set Passes=1 %s", small.path);

    ck_assert_uint_eq(model_request_count(&small), 10);
    ck_assert_uint_eq(trial.log.count, 100);
    assert_near(trial_seconds(trial),
                (double)(trial.log.requests[99].reply_ns - trial.log.requests[0].arrival_ns) /
                    NS_PER_S,
                0.04);
}

TEST(duration_caps_the_passes)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = TIB });

    assert_between(trial_seconds(trial_run(&disk, "-d0.1 --set Passes=1")), 0.1, 5);
}

static const struct {
    const char *flags, *names;
} senseless[] = {
    { "--set Passes=2 -t4 -T256K", "ThreadStride" },
    { "--set Passes=2 -s16K", "StrideSize" },
    { "--set Passes=2 -p", "ParallelAsyncIO" },
    { "--set TrimRatio=20 --set Verify=true", "TrimRatio" },
    { "--set TrimRatio=20 --set Backend=libaio", "libaio" },
};

TEST_EACH(what_cannot_be_honoured_is_refused_before_any_io, senseless)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    assert_contains(trial_expect(3, &disk, "-w50 -Su %s", senseless[_i].flags).err,
                    senseless[_i].names);
    ck_assert_uint_eq(model_request_count(&disk), 0);
}

static double warm_up_s(struct trial trial)
{
    const struct model_request *first = trial.log.requests, *last = first + trial.log.count - 1;

    return (double)(last->arrival_ns - first->arrival_ns) / NS_PER_S - trial_seconds(trial);
}

/* The stall spoils the third round, so that the five after it are the first steady ones. */
TEST(warm_up_lasts_until_five_rounds_are_steady)
{
    struct model model = { .service_us = 2000, .channels = 1 };

    hurry();
    model.faults[0] = (struct model_fault){ MODEL_STALL, .nth = 110, .stall_ms = 60 };
    struct model_disk disk = model_start("m", model);
    struct trial trial = trial_run(&disk, "-d0.1 -o16 -Su --set SteadyState=0.1");

    assert_between(warm_up_s(trial), 0.75, 2.6);
}

TEST(a_load_that_never_settles_is_measured_after_25_rounds)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ 0 });
    struct trial trial = trial_run(&disk, "-d0.2 -i10 -j90 -Su --set SteadyState=0.04");

    assert_between(warm_up_s(trial), 0.8, 1.5);
    ck_assert_str_eq(xpath_text(trial.xml, "//Check[@Id='drift']/@Status"), "suspect");
}
