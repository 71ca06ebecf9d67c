/* Batches on several ranks under a real mpirun, judged by the model disk's log. */
#include <stdlib.h>

#include "e2e/network.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define READS "diskspd-mpi -Rxml -Su -b4K -r -W0 "

static double rank_metric(const char *xml, int rank, const char *name)
{
    return xpath_number(xml, "(//Rank[@Id=%d])[1]/Metric[@Name='%s']/@Value", rank, name);
}

static double mean_held_ms(struct model_log log)
{
    double sum_ns = 0;

    for (size_t i = 0; i < log.count; i++)
        sum_ns += (double)(log.requests[i].reply_ns - log.requests[i].arrival_ns);
    return sum_ns / (double)log.count / (double)NS_PER_MS;
}

TEST(eight_ranks_report_what_one_disk_served)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 8 });
    const char *xml = shell_ok("mpirun -n 8 " READS "-o2 -d2 -L --label fleet %s", disk.path).out;
    struct model_log log = model_log(&disk);
    double ios = xpath_metric(xml, "ios");
    double served_s =
        (double)(log.requests[log.count - 1].reply_ns - log.requests[0].arrival_ns) / 1e9;

    assert_valid(xml, "schema/results.xsd");
    assert_between(ios, (double)log.count * 0.9, log.count);
    assert_near(xpath_metric(xml, "iops"), (double)log.count / served_s, 0.05 * 800);
    /* On a busy machine a request also waits for the model's server and for its rank, which the log
     * does not show. By Little's law it cannot take longer than 16 slots allow at this rate. */
    assert_between(xpath_metric(xml, "mean"), mean_held_ms(log) * 0.98,
                   1.02 * 16 * 1000 / xpath_metric(xml, "iops"));
    ck_assert_str_eq(xpath_text(xml, "/Results/System/Label"), "fleet");
    ck_assert_int_eq(xpath_count(xml, "//Summary/Rank"), 8);
    ck_assert_double_eq(xpath_number(xml, "sum(//Rank/Metric[@Name='ios']/@Value)"), ios);
    ck_assert_double_eq(xpath_number(xml, "sum(//Thread/Target/IOCount)"), ios);
    ck_assert_str_eq(xpath_text(xml, "//Summary/Check[@Id='straggler']/@Status"), "ok");
    assert_between(xpath_number(xml, "//@StartSkewMilliseconds"), 0, 500);
}

TEST(a_rank_on_a_slower_disk_is_named_and_sets_the_tail)
{
    network_isolate_for_mpi();
    for (int rank = 0; rank < 4; rank++)
        model_start(test_format("m%d", rank),
                    (struct model){ .service_us = rank == 2 ? 100000 : 10000 });

    const char *xml =
        shell_ok("mpirun -n 4 " READS "-o4 -d1 -L m{rank}/disk --out r.txt --out r.html").out;

    /* It does 1 I/O in 31, so it is above p95 and holds p99; an average of p99s would be 32 ms. */
    assert_between(xpath_metric(xml, "p99"), 99, 200);
    assert_between(xpath_metric(xml, "p50"), 9.9, 30);
    ck_assert_int_eq(xpath_count(xml, "//Rank[@Id=2][@Straggler='true']"), 1);
    assert_contains(xpath_text(xml, "//Summary/Check[@Id='straggler'][@Status='suspect']"),
                    "Rank 2 on ");
    ck_assert_str_eq(xpath_text(xml, "//Thread[Id=2]/Target/Path"), "m2/disk");
    assert_contains(read_text("r.txt"), "Rank 2 on ");
    assert_contains(read_text("r.html"), "Rank 2 on ");
}

/* Sequential ranks that are kept apart touch each block of the disk once in a pass. */
TEST_CASES(ranks_slice_a_shared_file_unless_told_otherwise, 2)
{
    unsigned touches[64] = { 0 };

    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 4 * MIB });
    shell_ok("mpirun -n 4 diskspd-mpi -Su -b64K --set Passes=1 --set SharedRange=%s %s",
             _i ? "true" : "false", disk.path);

    struct model_log log = model_log(&disk);
    for (size_t i = 0; i < log.count; i++)
        touches[log.requests[i].offset / (64 * KIB)]++;
    for (size_t block = 0; block < COUNT_OF(touches); block++)
        ck_assert_uint_eq(touches[block], _i ? 4 : 1);
}

TEST(ranks_that_share_a_range_draw_different_offsets)
{
    size_t repeats = 0;

    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ TIB, .service_us = 2000 });
    shell_ok("mpirun -n 2 " READS "-o1 -d0.3 --set SharedRange=true %s", disk.path);

    struct model_log log = model_log(&disk);
    for (size_t i = 0; i < log.count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            repeats += log.requests[i].offset == log.requests[earlier].offset;
    ck_assert_uint_gt(log.count, 20);
    ck_assert_uint_lt(repeats, 2);
}

TEST(a_rate_is_for_the_whole_fleet)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    const char *xml = shell_ok("mpirun -n 3 " READS "-o8 -d1 -L --set Rate=400 %s", disk.path).out;

    assert_between(xpath_metric(xml, "iops"), 360, 420);
    assert_between(model_request_count(&disk), 360, 480);
    assert_between(rank_metric(xml, 2, "iops"), 115, 145);
    ck_assert_double_eq(xpath_number(xml, "//Load/@AskedIops"), 400);
}

TEST(one_rank_prepares_a_shared_file_and_all_verify_their_writes)
{
    network_isolate_for_mpi();

    const char *xml = shell_ok("mpirun -n 3 diskspd-mpi -Rxml -c6M -b4K -r -w50 -W0 -d0.2 --set "
                               "Verify=true --set RemoveAfter=true shared.dat own{rank}.dat")
                          .out;
    ck_assert_double_eq(xpath_number(xml, "//Load[@Path='shared.dat']/@RangeBytes"), 6 * MIB);
    ck_assert_double_eq(xpath_number(xml, "//Load[@Path='own{rank}.dat']/@RangeBytes"), 18 * MIB);
    ck_assert_int_eq(xpath_count(xml, "//Load[@VerifiedBytes > 0]"), 2);
    assert_lacks(shell_ok("ls").out, ".dat");
}

TEST(ranks_on_one_host_share_its_file)
{
    network_isolate_for_mpi();

    const char *xml = shell_ok("mpirun -n 2 diskspd-mpi -Rxml -c32M -b4K -r -w50 -W0 -d0.2 "
                               "--set Verify=true {host}.dat")
                          .out;
    ck_assert_double_eq(xpath_number(xml, "//Load/@RangeBytes"), 32 * MIB);
}

static const struct {
    const char *path, *extent;
} extents[] = {
    { "t-{rank}.dat", "on 6.00 MiB of data" },
    { "t-{host}.dat", "on 2.00 MiB of data" },
    { "t.dat", "on 2.00 MiB of data" },
};

TEST_EACH(the_summary_counts_the_data_of_every_file_once, extents)
{
    network_isolate_for_mpi();
    assert_contains(
        shell_ok("mpirun -n 3 diskspd-mpi -c2M -b4K -W0 -d0.05 -Rsummary '%s'", extents[_i].path)
            .out,
        extents[_i].extent);
}

TEST(ranks_on_one_host_take_different_cpus)
{
    network_isolate_for_mpi();
    if (shell("test $(nproc) -ge 2").status != 0)
        test_skip("one CPU");

    const char *xml = shell_ok("mpirun -n 2 diskspd-mpi -Rxml -c1M -W0 -d0.1 a.dat").out;
    ck_assert_double_ne(xpath_number(xml, "//Worker[@Rank=0]/@Cpu"),
                        xpath_number(xml, "//Worker[@Rank=1]/@Cpu"));
}

TEST(only_rank_0_needs_the_profile_of_an_experiment)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 4 });
    shell_ok("mkdir a b && " READS "-d0.3 -Rpxml --vary RequestCount=1,2,8 --repeat 2 %s >a/p.xml",
             scratch_path(disk.path));

    const char *xml = shell_ok("mpirun -n 1 -wdir a diskspd-mpi -X p.xml -Rxml : "
                               "-n 1 -wdir b diskspd-mpi -X p.xml -Rxml")
                          .out;
    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan/Summary[count(Rank) = 2]"), 6);
    assert_near(xpath_number(xml, "(//Summary[@Point=3])[1]/Metric[@Name='depth']/@Value"), 16, 3);
}

TEST(a_search_finds_the_capacity_of_the_shared_disk)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000, .channels = 4 });
    const char *xml = shell_ok("mpirun -n 2 " READS "-o4 -d0.4 --vary Rate=200..1600 "
                               "--require 'p50<50ms' %s",
                               disk.path)
                          .out;
    assert_between(xpath_number(xml, "//Point[@Mark='capacity']/Setting/@Value"), 400, 900);
}

TEST(all_ranks_leave_the_warm_up_in_the_same_round)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 2000 });
    const char *xml =
        shell_ok("mpirun -n 3 " READS "-o2 -d0.2 --set SteadyState=0.1 %s", disk.path).out;

    assert_between(xpath_number(xml, "//Summary/@SteadyRounds"), 5, 25);
    assert_between(xpath_number(xml, "//@StartSkewMilliseconds"), 0, 99);
}

TEST(hosts_in_separate_networks_meet_over_tcp)
{
    network_isolate_for_mpi();

    const char *hosts = network_add_hosts(3);
    const char *xml =
        shell_ok("mpirun %s diskspd-mpi -Rxml -c1M -b4K -L -g200i -W0 -d0.5 {host}.dat", hosts).out;

    for (int rank = 0; rank < 3; rank++) {
        ck_assert_str_eq(xpath_text(xml, "//Rank[@Id=%d]/@Host", rank),
                         test_format("node%d", rank + 1));
        assert_between(rank_metric(xml, rank, "ios"), 20, 110);
    }
    shell_ok("test -s node1.dat -a -s node2.dat -a -s node3.dat");
}

TEST(clocks_that_disagree_do_not_move_the_windows)
{
    network_isolate_for_mpi();
    if (shell("unshare --time --fork true").status != 0)
        test_skip("this kernel has no time namespaces");

    const char *run = "diskspd-mpi -Rxml -c1M -b4K -g100i -W0.1 -d0.3 a.dat";
    const char *xml =
        shell_ok("mpirun -n 1 %s : -n 1 unshare --time --monotonic 86400 --fork %s", run, run).out;
    assert_between(xpath_number(xml, "//@StartSkewMilliseconds"), 0, 250);
    assert_between(rank_metric(xml, 1, "ios"), 10, 32);
}

TEST(ranks_on_one_host_write_one_device_run_after_run)
{
    network_isolate_for_mpi();

    const char *xml = shell_ok("mpirun -n 4 diskspd-mpi -Rxml -Su -b4K -r -w100 -W0 -d0.02 "
                               "--repeat 4 --set Verify=true %s",
                               loop_device("image", 24 * MIB, 0))
                          .out;
    ck_assert_int_eq(xpath_count(xml, "//Summary[@End='complete']"), 4);
}

TEST(fewer_users_than_ranks_leave_some_idle_but_not_stragglers)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000 });
    const char *xml = shell_ok("mpirun -n 3 " READS "-o4 -d0.5 -L --set Users=2 %s", disk.path).out;

    ck_assert_uint_eq(model_peak_depth(model_log(&disk)), 2);
    ck_assert_int_eq(xpath_count(xml, "//Rank[Metric[@Name='ios']/@Value = 0][not(@Straggler)]"),
                     1);
    ck_assert_int_eq(xpath_count(xml, "//Check[@Id='idle'][@Status!='ok']"), 0);
}

TEST(users_are_dealt_to_ranks_before_threads)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .size_bytes = MIB });
    const char *run = "mpirun -n 2 diskspd-mpi -Rxml -Su -t2 --set Passes=1 m/disk --set Users=";

    assert_contains(shell_expect(3, "%s1", run).err, "number of ranks");
    ck_assert_uint_eq(model_request_count(&disk), 0);
    assert_near(xpath_metric(shell_ok("%s2 -d20", run).out, "bytes"), MIB, 0);
}

TEST(the_plain_binary_does_not_link_mpi)
{
    assert_lacks(shell_ok("ldd \"$BUILD_ROOT/diskspd\"").out, "mpi");
}

/* A batch of about a second ends just as the ranks send a pulse, and MPICH is least forgiving of
 * an untidy end over TCP. */
TEST_CASES(a_good_batch_ends_in_silence, 6)
{
    network_isolate_for_mpi();
    setenv("MPIR_CVAR_NOLOCAL", "1", 1);
    setenv("UCX_TLS", "tcp,self", 1);

    struct ran ran =
        shell_ok("mpirun -n 4 diskspd-mpi -Rxml -c1M -r -g100i -W0 -d%.2f t.dat", 0.8 + 0.04 * _i);

    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_str_eq(ran.err, "");
}

TEST(a_load_is_a_share_of_what_all_ranks_can_do)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 2 });
    const char *xml = shell_ok("mpirun -n 2 " READS "-o2 -d0.5 --set Load=50 %s", disk.path).out;
    double most = xpath_metric(xml, "most_ops");

    assert_between(most, 130, 201);
    assert_near(xpath_number(xml, "//Summary/Load/@Due"), most * 0.5 * 0.5, 1);
}

TEST(each_rank_replays_the_trace_in_its_own_slice)
{
    network_isolate_for_mpi();

    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_text("t.csv", "time,op,offset,length\n0,read,4096,4096\n0.1,read,12288,4096\n");
    shell_ok("mpirun -n 2 diskspd-mpi -Su --set Replay=t.csv %s", disk.path);

    struct model_log log = model_log(&disk);
    uint64_t sum = 0;

    ck_assert_uint_eq(log.count, 4);
    for (size_t i = 0; i < log.count; i++)
        sum += log.requests[i].offset;
    ck_assert_uint_eq(sum, 2 * (16 * KIB + 32 * MIB));
}
