/* The reported count, rate, depth, mix and latency are those that the disk saw. */
#include <fcntl.h>

#include "e2e/trial.h"
#include "support/devices.h"

static const struct load {
    const char *flags;
    const char *backend;
    unsigned depth;
} loads[] = {
    { "-o1", "sync", 1 },
    { "-o1 -t4", "sync", 4 },
    { "-o16", "io_uring", 16 },
    { "-o64", "io_uring", 64 },
    { "-o4 -t3", "io_uring", 12 },
    { "-o16 -x", "io_uring", 16 },
    { "-o16 -ub50", "io_uring", 16 },
    { "-o16 -oc1", "io_uring", 16 },
    { "-o16 --set SubmitBatch=16", "io_uring", 16 },
    { "-o1 --set Backend=io_uring", "io_uring", 1 },
    { "-o1 --set Backend=libaio", "libaio", 1 },
    { "-o16 --set Backend=libaio", "libaio", 16 },
    { "-o4 -t3 --set Backend=libaio", "libaio", 12 },
};

/* Only what was in flight when the window closed may be missing from a count. */
static void check_counts(struct trial trial, unsigned depth)
{
    double reads = xpath_number(trial.xml, "sum(//Thread/Target/ReadCount)");
    double writes = xpath_number(trial.xml, "sum(//Thread/Target/WriteCount)");
    size_t seen_writes = model_only(trial.log, MODEL_WRITE).count;

    assert_between((double)trial.log.count - reads - writes, 0, depth);
    assert_between((double)seen_writes - writes, 0, depth);
    assert_between((double)(trial.log.count - seen_writes) - reads, 0, depth);
    assert_share(seen_writes, trial.log.count, 0.3);
    assert_near(xpath_number(trial.xml, "sum(//Thread/Target/BytesCount)"),
                (reads + writes) * BLOCK, 0);
    assert_near(xpath_metric(trial.xml, "read.ios"), reads, 0);
    assert_near(xpath_metric(trial.xml, "write.bytes"), writes * BLOCK, 0);
}

static void check_rates(struct trial trial)
{
    double seconds = trial_seconds(trial), iops = xpath_metric(trial.xml, "ios") / seconds;
    const struct model_request *first = trial.log.requests, *last = first + trial.log.count - 1;

    assert_near(seconds, (double)(last->arrival_ns - first->arrival_ns) / NS_PER_S, 0.08);
    assert_near(xpath_metric(trial.xml, "iops"), iops, 0.01 + iops * 1e-5);
    assert_near(xpath_metric(trial.xml, "mibps"), iops * BLOCK / MIB, 0.01);
}

/* The metric is the mean of DiskSpd's table, unless the outstanding requests raise it by over 1%.
 */
static void check_mean(struct trial trial, double table_ms)
{
    double mean_ms = xpath_metric(trial.xml, "mean");
    double ios = xpath_metric(trial.xml, "ios"),
           outstanding = xpath_metric(trial.xml, "outstanding");

    if (fabs(mean_ms - table_ms) > 0.00051)
        assert_between(mean_ms, 1.01 * table_ms - 0.00051,
                       (table_ms * ios + xpath_metric(trial.xml, "max") * outstanding) /
                               (ios + outstanding) +
                           0.00051);
}

TEST_EACH(the_figures_are_those_of_the_log, loads)
{
    const struct load *load = &loads[_i];

    hurry();
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 10000, .jitter_us = 4000 });
    struct trial trial = trial_run(&disk, "-d0.4 -r -w30 -Su -L %s", load->flags);
    double mean_ms = xpath_number(trial.xml, "//Latency/AverageTotalMilliseconds");
    double busy_ms = mean_ms * xpath_metric(trial.xml, "ios");

    assert_valid(trial.xml, "schema/results.xsd");
    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/@Backend"), load->backend);
    check_counts(trial, load->depth);
    check_rates(trial);
    ck_assert_uint_eq(model_peak_depth(trial.log), load->depth);
    assert_between(xpath_metric(trial.xml, "depth"), 0.9 * model_mean_depth(trial.log),
                   load->depth * 1.001);
    /* No I/O is faster than the disk, and a slot cannot be busy for longer than the window. */
    ck_assert_double_ge(xpath_metric(trial.xml, "min"), samples_quantile(held_ms(trial.log), 0));
    assert_between(
        busy_ms, 0.85 * samples_mean(held_ms(trial.log)) * (double)(trial.log.count - load->depth),
        load->depth * trial_seconds(trial) * 1001);
    check_mean(trial, mean_ms);
}

/* With one slot, a request was sent after the reply before it and collected before the next. */
static struct samples longest_possible_ms(struct model_log log, uint64_t began_ns,
                                          uint64_t ended_ns)
{
    struct samples longest = samples_new(log.count);

    for (size_t i = 0; i < log.count; i++) {
        uint64_t from_ns = i ? log.requests[i - 1].reply_ns : began_ns;
        uint64_t to_ns = i + 1 < log.count ? log.requests[i + 1].arrival_ns : ended_ns;

        longest.values[i] = (double)(to_ns - from_ns) / NS_PER_MS;
    }
    return longest;
}

TEST_EACH(every_percentile_lies_between_the_bounds_that_the_log_sets, all_backends)
{
    struct model model = { .service_us = 500, .jitter_us = 4000 };

    model.faults[0] = (struct model_fault){ MODEL_STALL, .nth = 20, .stall_ms = 60 };
    struct model_disk disk = model_start("m", model);
    uint64_t began_ns = clock_now_ns();
    struct trial trial = trial_until(150, &disk, "-o1 -Su -L %s", all_backends[_i]);
    struct samples shortest = held_ms(trial.log);
    struct samples longest = longest_possible_ms(trial.log, began_ns, clock_now_ns());

    shortest.count = longest.count = (size_t)xpath_metric(trial.xml, "ios");
    for (int percent = 0; percent <= 100; percent++) {
        double reported =
            xpath_number(trial.xml, "//Latency/Bucket[Percentile='%d']/ReadMilliseconds", percent);

        assert_between(reported, samples_quantile(shortest, percent / 100.0 - 1e-9) * 0.995 - 0.001,
                       samples_quantile(longest, fmin(percent / 100.0 + 1e-9, 1)) * 1.005 + 0.001);
    }
    assert_between(xpath_metric(trial.xml, "mean"), samples_mean(shortest), samples_mean(longest));
    ck_assert_double_ge(xpath_metric(trial.xml, "max"), 60);
}

TEST_EACH(a_saturated_disk_gives_channels_over_service_time, queued_backends)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000, .channels = 4 });
    struct trial trial = trial_run(&disk, "-W0.2 -d0.5 -r -o64 -Su -L %s", queued_backends[_i]);

    assert_near(xpath_metric(trial.xml, "iops"), 4 / 0.005, 80);
    assert_near(xpath_metric(trial.xml, "p50"), 64 / 4.0 * 5, 4);
}

TEST_EACH(a_slow_request_holds_up_only_its_own_slot, queued_backends)
{
    struct model model = { .service_us = 1000, .faults = { { MODEL_HANG, .nth = 3 } } };
    struct model_disk disk = model_start("m", model);
    struct job job = trial_start(&disk, "-d50 -o4 -Su --set SubmitBatch=4 %s", queued_backends[_i]);

    trial_await(&disk, job, 100);
    ck_assert_uint_eq(model_log(&disk).requests[2].reply_ns, 0);
}

TEST_EACH(a_short_transfer_counts_as_one_io_of_the_bytes_moved, all_backends)
{
    struct model model = { .faults = { { MODEL_SHORT, .nth = 5, .count = 3 } } };
    struct model_disk disk = model_start("m", model);
    struct trial trial = trial_until(50, &disk, "-o1 -Su %s", all_backends[_i]);

    assert_near(xpath_metric(trial.xml, "bytes"), (xpath_metric(trial.xml, "ios") - 1.5) * BLOCK,
                0);
    assert_contains(trial.err, "short");
}

TEST(the_series_shows_a_stall_and_adds_up_to_the_count)
{
    struct model model = { .service_us = 2000 };

    model.faults[0] = (struct model_fault){ MODEL_STALL, .nth = 10, .stall_ms = 350 };
    struct model_disk disk = model_start("m", model);
    struct trial trial = trial_until(100, &disk, "-t2 -o2 -r -Su -D100");
    const char *buckets = "/Results/TimeSpan/Iops/Bucket";

    assert_near(xpath_number(trial.xml, "sum(%s/@Total)", buckets) * 0.1,
                xpath_metric(trial.xml, "ios"), 0.01);
    ck_assert_int_ge(xpath_count(trial.xml, "%s[@Total = 0]", buckets), 2);
    ck_assert_int_ge(xpath_count(trial.xml, "%s[@ReadMaxLatencyMilliseconds >= 350]", buckets), 1);
    assert_near(xpath_number(trial.xml, "%s[3]/@SampleMillisecond", buckets), 300, 0);
}

static const struct {
    const char *flags;
    int open_flags;
} modes[] = {
    { "", O_RDONLY },
    { "-Su", O_RDONLY | O_DIRECT },
    { "-Sr", O_RDONLY | O_DIRECT },
    { "-w50", O_RDWR },
    { "-w100 -Sw", O_WRONLY | O_DSYNC },
    { "-w100 -Sh", O_WRONLY | O_DIRECT | O_DSYNC },
};

TEST_EACH(requests_carry_the_cache_mode_asked_for, modes)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });
    struct trial trial = trial_until(20, &disk, "%s", modes[_i].flags);
    struct model_log log = model_only(trial.log, MODEL_READ | MODEL_WRITE);

    for (size_t i = 0; i < 10; i++)
        ck_assert_int_eq(log.requests[i].open_flags & (O_ACCMODE | O_DIRECT | O_DSYNC),
                         modes[_i].open_flags);
}

/* The kernel's own count for the device is a second witness, with no FUSE in between. */
TEST_EACH(a_block_device_counts_the_same_sectors, all_backends)
{
    const char *device = loop_device("image", 16 * MIB, 0);
    double before = device_bytes(device, DEVICE_WRITTEN);
    const char *xml = shell_ok("diskspd -Rxml -W0 -d0.2 -b4K -r -w100 -Su -o1 -t2 %s %s",
                               all_backends[_i], device)
                          .out;

    assert_between(device_bytes(device, DEVICE_WRITTEN) - before - xpath_metric(xml, "bytes"), 0,
                   2 * BLOCK);
}

TEST(the_quick_profile_runs_and_renders_through_xsltproc)
{
    shell_ok("diskspd -X $SOURCE_ROOT/profiles/quick.xml -W0 -d0.3 t.dat -Rxml > r.xml");
    const char *xml = read_text("r.xml");

    assert_valid(xml, "schema/results.xsd");
    ck_assert_double_gt(xpath_metric(xml, "read.ios"), xpath_metric(xml, "write.ios"));
    ck_assert_double_gt(xpath_metric(xml, "write.ios"), 0);
    assert_contains(shell_ok("xsltproc $SOURCE_ROOT/xslt/text.xsl r.xml | grep -m1 ^total:").out,
                    test_format(" %.0f |", xpath_metric(xml, "ios")));
    assert_contains(shell_ok("xsltproc $SOURCE_ROOT/xslt/html.xsl r.xml").out, "<svg");
}
