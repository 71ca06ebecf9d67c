#include <stdlib.h>

#include "analysis/drift.h"
#include "support/operations.h"
#include "unit/host/recorded_run.h"

static void read_honestly(void)
{
    recorded_begin();
    recorded_count(0, OP_READ, GIB);
    recorded_disk(GIB, 0);
    recorded_process(GIB, 0);
    recorded_cpus(0, (struct cpu_ticks){ .kernel = 300, .idle = 700 });
}

static void set_up_and_read(void)
{
    recorded_set_up();
    read_honestly();
}

TEST(honest_run_has_every_check_and_is_trusted)
{
    const char *listed = "";

    set_up_and_read();
    assert_check("cache", CHECK_OK, "");
    for (size_t i = 0; i < recorded.checks.count; i++)
        listed = test_format("%s%s=%s ", listed, recorded.checks.items[i].id,
                             check_status_name(recorded.checks.items[i].status));
    ck_assert_str_eq(listed, "unwritten=ok cache=ok host-cache=ok core-bound=ok depth=ok rate=ok "
                             "steal=ok neighbour=ok drift=not-checked overlap=ok compressible=ok "
                             "cpu-scaling=not-checked trim=ok priority=ok array=ok durability=ok "
                             "idle=ok passes=ok verify=ok paused=ok ");
    ck_assert_int_eq(checks_trust(&recorded.checks), CHECK_OK);
}

TEST(run_without_evidence_or_window_is_not_checked)
{
    recorded_set_up();
    recorded_count(0, OP_READ, GIB);
    recorded.outcome.window_ns = 0;
    for (int i = 0; i < 2; i++, recorded.outcome.window_ns = NS_PER_S) {
        checks_run(&recorded.span, &recorded.outcome, false, &recorded.checks);
        ck_assert_int_eq(checks_trust(&recorded.checks), CHECK_NOT_CHECKED);
        checks_free(&recorded.checks);
    }
}

TEST(unwritten)
{
    set_up_and_read();
    recorded.targets[0].unwritten_share = 0.005;
    assert_check("unwritten", CHECK_OK, "Less than 1%");
    recorded.targets[0].unwritten_share = 0.02;
    assert_check("unwritten", CHECK_INVALID, "2.0%");
    recorded.targets[0].unwritten_share = -1;
    assert_check("unwritten", CHECK_NOT_CHECKED, "does not show");
}

TEST_CASES(host_cache, 2)
{
    struct outcome_target *target = &recorded.targets[0];
    bool is_virtual = _i;

    recorded_set_up();
    tree_put("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu%s sse\n", _i ? " hypervisor" : "");
    read_honestly();
    assert_check("host-cache", CHECK_OK, is_virtual ? "100 µs" : "no sign");
    SERVICE_OF(target, OP_READ)->tally.sum_ns /= 5;
    assert_check("host-cache", is_virtual ? CHECK_SUSPECT : CHECK_OK, is_virtual ? "20 µs" : "");
    recorded.specs[0].access.disable_os_cache = false;
    assert_check("host-cache", is_virtual ? CHECK_SUSPECT : CHECK_OK,
                 is_virtual ? "read ahead" : "");
    target->range_bytes = TIB;
    assert_check("host-cache", CHECK_OK, "");
    target->range_bytes = GIB;
    SERVICE_OF(target, OP_READ)->tally.sum_ns *= 32;
    target->depth = 32;
    assert_check("host-cache", is_virtual ? CHECK_NOT_CHECKED : CHECK_OK, "");
}

TEST(core_bound_by_a_worker)
{
    set_up_and_read();
    recorded.threads[0].busy_share = 0.89;
    assert_check("core-bound", CHECK_OK, "89%");
    recorded.threads[0].busy_share = 0.95;
    assert_check("core-bound", CHECK_SUSPECT, "Thread 0 was 95% busy");
}

TEST(core_bound_by_its_cpu_or_by_crowding)
{
    set_up_and_read();
    recorded_cpus(0, (struct cpu_ticks){ .user = 960, .idle = 40 });
    assert_check("core-bound", CHECK_SUSPECT, "CPU 0 was 96% busy, of which thread 0 used 30%");
    recorded_add_thread(0, 0.3);
    assert_check("core-bound", CHECK_SUSPECT, "2 threads shared 1 CPU,");
    recorded.threads[0].cpu = recorded.threads[1].cpu = 1;
    assert_check("core-bound", CHECK_OK, "");
}

TEST(depth)
{
    set_up_and_read();
    recorded.targets[0].depth_asked = 32;
    recorded.targets[0].depth = 17;
    assert_check("depth", CHECK_OK, "17.0 of the 32");
    recorded.targets[0].depth = 1.2;
    assert_check("depth", CHECK_SUSPECT, "only 1.2 of the 32");
    recorded.targets[0].depth_asked = 0;
    assert_check("depth", CHECK_OK, "No target");
}

TEST(rate_of_a_throttle)
{
    set_up_and_read(); /* 262,144 reads in 10 s */
    recorded.targets[0].iops_asked = 27000;
    assert_check("rate", CHECK_OK, "gave 26,214");
    recorded.targets[0].iops_asked = 28000;
    assert_check("rate", CHECK_SUSPECT, "Only 26,214 of the 28,000");
}

TEST(rate_of_a_schedule)
{
    set_up_and_read();
    recorded.specs[0].pace.rate_count = 1000;
    recorded.targets[0].due = SERVICE_OF(&recorded.targets[0], OP_READ)->tally.count = 10000;
    recorded.targets[0].backlog = 100;
    assert_check("rate", CHECK_OK, "");
    recorded.targets[0].backlog = 101;
    assert_check("rate", CHECK_SUSPECT, "101 were still waiting");
    recorded.specs[0].pace.arrival = ARRIVAL_BURST;
    recorded.targets[0].iops_asked = 1000;
    recorded.targets[0].burst_period_ns = NS_PER_S;
    recorded.targets[0].backlog = 1000;
    assert_check("rate", CHECK_OK, "");
    recorded.targets[0].backlog = 1101;
    assert_check("rate", CHECK_SUSPECT, "1,101");
}

TEST(catching_up_is_not_the_rate_that_was_asked_for)
{
    set_up_and_read();
    recorded.targets[0].iops_asked = 200;
    SERVICE_OF(&recorded.targets[0], OP_READ)->tally.count = 2050;
    assert_check("rate", CHECK_OK, "gave 205");
    SERVICE_OF(&recorded.targets[0], OP_READ)->tally.count = 3790;
    assert_check("rate", CHECK_SUSPECT, "379 IOPS where 200");
    recorded.specs[0].pace.rate_count = 200;
    recorded.targets[0].due = 2000;
    assert_check("rate", CHECK_SUSPECT, "379 IOPS where 200");
}

TEST(a_device_that_holds_far_fewer_requests_than_are_out)
{
    recorded_set_up();
    recorded_begin();
    recorded_count(0, OP_READ, GIB);
    recorded.specs[0].access.disable_os_cache = true;
    recorded.targets[0].depth = recorded.targets[0].depth_asked = 32;
    /* 20 s of requests in 10 s are a queue of 2. */
    tree_device_counts(
        "sda", (struct device_counts){ .reads = GIB / 4096, .read_bytes = GIB, .queue_ms = 20000 });
    tree_device_counts("sda1", (struct device_counts){
                                   .reads = GIB / 4096, .read_bytes = GIB, .queue_ms = 20000 });
    assert_check("depth", CHECK_SUSPECT, "device held only 2.0 of the 32");
}

TEST(work_that_was_not_done_is_flagged)
{
    struct outcome_target *target = &recorded.targets[0];

    set_up_and_read();
    recorded.specs[0].block.passes = 1;
    assert_check("passes", CHECK_OK, "finished");
    target->passes_left = 1 - 37.0 / 256;
    assert_check("passes", CHECK_INVALID, "only 14% of its Passes");
    target->passes_left = 1e-6;
    assert_check("passes", CHECK_INVALID, "only 99% of its Passes");
    SERVICE_OF(target, OP_READ)->tally = (struct tally){ 0 };
    assert_check("idle", CHECK_INVALID, "did no I/O");
    OP_OF(target, OP_READ)->by[TIMING_LATE_SERVICE].tally =
        (struct tally){ .count = 4, .max_ns = 3 * NS_PER_S };
    assert_check("idle", CHECK_SUSPECT, "at least 3 s");
}

TEST(steal_counts_only_on_the_workers_cpus)
{
    set_up_and_read();
    recorded_cpus(0, (struct cpu_ticks){ .idle = 920, .steal = 80 });
    assert_check("steal", CHECK_SUSPECT, "took 8.0%");
    recorded.threads[0].cpu = 1;
    assert_check("steal", CHECK_OK, "0%");
}

TEST_CASES(throttling_by_an_enclosing_cgroup, 2)
{
    recorded_set_up();
    tree_mount("0:25", "/sys/fs/cgroup", "cgroup2", "cgroup2", "rw");
    tree_put("proc/self/cgroup", "0::/pod/job\n");
    tree_put("sys/fs/cgroup/pod/job/cpu.stat", "nr_throttled 0\nthrottled_usec 0\n");
    tree_put("sys/fs/cgroup/pod/cpu.stat", "throttled_usec 7000000\n");
    read_honestly();
    tree_put("sys/fs/cgroup/pod/cpu.stat", "throttled_usec %d\n", _i ? 9000000 : 7400000);
    assert_check("steal", _i ? CHECK_SUSPECT : CHECK_OK, _i ? "for 20% of the time" : "4.0%");
}

TEST_CASES(neighbour_on_another_partition, 2)
{
    set_up_and_read();
    tree_device_counts(
        "sda", (struct device_counts){ .read_bytes = GIB, .write_bytes = _i ? GIB : 100 * MIB });
    assert_check("neighbour", _i ? CHECK_SUSPECT : CHECK_OK, _i ? "50% of the 2 GiB" : "100 MiB");
    recorded.host_is_shared = true;
    assert_check("neighbour", CHECK_NOT_CHECKED, "ranks");
}

TEST(our_other_target_and_our_read_ahead_are_no_neighbours)
{
    recorded_set_up();
    tree_partition("sda", "sda2", "8:2");
    recorded_add_target(tree_mount("8:2", "/b", "xfs", "/dev/sda2", "rw"), "/b/t.dat");
    read_honestly();
    recorded_count(1, OP_WRITE, GIB);
    recorded_process(4 * GIB, GIB);
    tree_device_counts("sda", (struct device_counts){ .read_bytes = 4 * GIB, .write_bytes = GIB });
    assert_check_for("target1", "neighbour", CHECK_OK, "0 bytes");
}

TEST(mirrored_writes_are_no_neighbour)
{
    recorded_set_up();
    tree_device("pci0/ata2", "sdb", "8:16");
    tree_device("virtual", "md0", "9:0");
    tree_attribute("md0", "slaves/sda", "");
    tree_attribute("md0", "slaves/sdb", "");
    recorded.queries[0] = tree_open_file(tree_mount("9:0", "/r", "xfs", "/dev/md0", "rw"), "/r/t");
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    tree_device_counts("sda", (struct device_counts){ .write_bytes = GIB });
    tree_device_counts("sdb", (struct device_counts){ .write_bytes = GIB });
    assert_check("neighbour", CHECK_OK, "0 bytes");
}

/* 100 buckets of 0.1 s. IOPS go from `first` to `last`, evenly or in a step, give or take `noise`.
 */
static void give_series(double first, double last, size_t step_at, double noise)
{
    static unsigned short seed[3] = { 1, 2, 3 };
    struct series *series = &OP_OF(&recorded.targets[0], OP_READ)->series;

    series_free(series);
    series_init(series, 100 * NS_PER_MS, 100);
    for (size_t i = 0; i < 100; i++) {
        double progress = step_at ? i >= step_at : (double)i / 99;
        double iops = (first + (last - first) * progress) * (1 + noise * (2 * erand48(seed) - 1));

        series_add(series, i * series->width_ns, &(struct tally){ .count = (uint64_t)(iops / 10) });
    }
}

TEST(drift)
{
    set_up_and_read();
    give_series(10000, 11500, 0, 0.02);
    assert_check("drift", CHECK_OK, "");
    give_series(10000, 14000, 0, 0.05);
    assert_check("drift", CHECK_SUSPECT, "rose steadily");
    give_series(50000, 20000, 70, 0);
    assert_check("drift", CHECK_SUSPECT, "fell from 50,000 to 20,000 after 7 s");
    give_series(50000, 0, 70, 0);
    assert_check("drift", CHECK_SUSPECT, "to 0 after 7 s");
    recorded.targets[0].active_ns = 7 * NS_PER_S;
    assert_check("drift", CHECK_OK, "");
    recorded.outcome.steady = STEADY_NOT_REACHED;
    assert_check("drift", CHECK_SUSPECT, "not settled");
}

/* 30 s at 3,000 IOPS, of which the last second ran at 300. */
TEST(a_burst_that_runs_out_in_the_last_second_is_not_sustained)
{
    set_up_and_read();

    struct series *series = &OP_OF(&recorded.targets[0], OP_READ)->series;

    recorded.outcome.window_ns = 30 * NS_PER_S;
    series_free(series);
    series_init(series, 500 * NS_PER_MS, 100);
    for (size_t i = 0; i < 60; i++)
        series_add(series, i * series->width_ns, &(struct tally){ .count = i < 58 ? 1500 : 150 });

    struct drift drift = drift_find(&recorded.outcome, recorded.targets, OPS_WITH(OPS_TRANSFER));

    assert_near(drift.end_share * (29 * 3000 + 300) / 30, 300, 0.01);

    /* Storage that is often as slow has not changed. */
    series->buckets[20].count = series->buckets[21].count = 150;
    drift = drift_find(&recorded.outcome, recorded.targets, OPS_WITH(OPS_TRANSFER));
    ck_assert_double_gt(drift.end_share, 0.5);
}

/* 10 s of Poisson arrivals, whose rate changes in the middle. */
static bool arrivals_drift(double first, double second)
{
    static unsigned short seed[3] = { 4, 5, 6 };
    struct series *series = &OP_OF(&recorded.targets[0], OP_READ)->series;

    series_free(series);
    series_init(series, 100 * NS_PER_MS, 100);
    for (double at = 0; (at -= log(1 - erand48(seed)) / (at < 5 ? first : second)) < 10;)
        series_add(series, (uint64_t)(at * 1e9), &(struct tally){ .count = 1 });
    return drift_find(&recorded.outcome, recorded.targets, OPS_WITH(OPS_TRANSFER)).kind >
           DRIFT_NONE;
}

/* 4.5 standard errors are passed 7 times in a million, and some twenty fits are tried. */
TEST(random_arrivals_are_not_taken_for_drift)
{
    int alarms = 0, found = 0;

    set_up_and_read();
    recorded.targets->random_arrivals = true;
    for (int i = 0; i < 3000; i++)
        alarms += arrivals_drift(72, 72);
    ck_assert_int_le(alarms, 2);
    for (int i = 0; i < 100; i++)
        found += arrivals_drift(200, 100);
    ck_assert_int_eq(found, 100);
}

TEST(scatter_is_rarely_taken_for_drift)
{
    int alarms = 0;

    set_up_and_read();
    recorded_end();
    for (int i = 0; i < 1000; i++) {
        give_series(10000, 10000, 0, 0.9);
        checks_run(&recorded.span, &recorded.outcome, false, &recorded.checks);
        alarms += checks_trust(&recorded.checks) != CHECK_OK;
        checks_free(&recorded.checks);
    }
    assert_between(alarms, 0, 10);
}

TEST(overlap)
{
    struct target_spec *spec = &recorded.specs[0];

    set_up_and_read();
    recorded_add_thread(2, 0.3);
    assert_check("overlap", CHECK_OK, "No target");
    spec->block.random_percent = 0;
    assert_check("overlap", CHECK_SUSPECT, "same offsets");
    spec->block.interlocked = true;
    assert_check("overlap", CHECK_OK, "one sequential cursor");
    spec->block.interlocked = false;
    spec->block.passes = 1;
    assert_check("overlap", CHECK_OK, "one sequential cursor");
    spec->block.passes = 0;

    spec->block.thread_stride_bytes = 512 * MIB;
    SERVICE_OF(&recorded.rows[1], OP_READ)->tally.count = 512 * MIB / (4 * KIB);
    assert_check("overlap", CHECK_OK, "own offsets");
    SERVICE_OF(&recorded.rows[1], OP_READ)->tally.count *= 2;
    assert_check("overlap", CHECK_SUSPECT, "512 MiB apart but each moved up to 1 GiB");

    spec->block.thread_stride_bytes = 4 * KIB;
    spec->block.align_bytes = 8 * KIB;
    assert_check("overlap", CHECK_OK, "own offsets");
    recorded_add_thread(4, 0.3);
    assert_check("overlap", CHECK_SUSPECT, "3 sequential threads");

    spec->block.parallel = true;
    spec->threads.request_count = 4;
    assert_check("overlap", CHECK_SUSPECT, "-p");
}

TEST(compressible)
{
    recorded_set_up();
    recorded_add_target(tree_mount("0:40", "/tank", "zfs", "tank", "rw"), "/tank/t.dat");
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    recorded_count(1, OP_WRITE, GIB);
    assert_check_for("target1", "compressible", CHECK_NOT_CHECKED, "cannot be seen");
    assert_check_for("target2", "compressible", CHECK_SUSPECT, "storage that compresses");
    recorded.specs[1].data.pattern = PATTERN_RANDOM;
    assert_check_for("target2", "compressible", CHECK_NOT_CHECKED, "");
    recorded.specs[1].data.pattern = PATTERN_UNIQUE;
    assert_check_for("target2", "compressible", CHECK_OK, "did not repeat");

    recorded.specs[1].data.pattern = PATTERN_SEQUENTIAL;
    recorded.specs[1].data.verify = true;
    assert_check_for("target2", "compressible", CHECK_OK, "did not repeat");
    recorded.specs[1].data.verify = false;
    recorded.span.random_write_data = true;
    assert_check_for("target2", "compressible", CHECK_OK, "did not repeat");
    recorded.specs[1].data.pattern = PATTERN_ZERO;
    assert_check_for("target2", "compressible", CHECK_SUSPECT, "storage that compresses");
}

static void run_at_khz(int first, int second)
{
    const char *file = "sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq";

    read_honestly();
    tree_put(file, "%d\n", first);
    recorded_tick(NS_PER_S);
    tree_put(file, "%d\n", second);
    recorded_tick(2 * NS_PER_S);
}

TEST(cpu_scaling_by_frequency)
{
    recorded_set_up();
    run_at_khz(3600000, 1200000);
    assert_check("cpu-scaling", CHECK_SUSPECT, "between 1200 and 3600 MHz");
}

TEST(cpu_scaling_by_placement)
{
    recorded_set_up();
    tree_put("sys/devices/pci0/numa_node", "0\n");
    run_at_khz(3000000, 2900000);
    recorded_add_thread(2, 0.5);
    assert_check("cpu-scaling", CHECK_OK, "moved by 3.3%");
    recorded.threads[1].cpu = 1;
    assert_check("cpu-scaling", CHECK_SUSPECT, "2 threads share core 0 and together use 80%");
    recorded.threads[1].busy_share = 0.1;
    assert_check("cpu-scaling", CHECK_OK, "");
    recorded.threads[1].cpu = 4;
    assert_check("cpu-scaling", CHECK_SUSPECT, "node 1, but sda is attached to node 0");
}
