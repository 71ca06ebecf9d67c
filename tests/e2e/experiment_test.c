/* Experiments through the binary: answers on the model disk, gates, and the shipped profiles. */
#include <unistd.h>

#include "e2e/network.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define SMALL "diskspd -c4M -Su -b4K -r -W0 -d0.03 t.dat "
#define MARKED(mark) "/Results/Experiment/Point[@Mark='" mark "']"

static struct model_disk slow_disk(const char *folder, unsigned service_us)
{
    return model_start(folder, (struct model){ .service_us = service_us, .channels = 4 });
}

/* A busy machine can take milliseconds to wake a thread, which must not cost a tenth of the IOPS.
 */
TEST(the_knee_is_the_number_of_channels)
{
    const char *xml = shell_ok("diskspd -Su -b4K -r -W0 -d0.95 --vary RequestCount=2,4,8 "
                               "--repeat 3 -Rxml %s",
                               slow_disk("m", 60000).path)
                          .out;

    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan"), 9);
    ck_assert_str_eq(xpath_text(xml, MARKED("knee") "/Setting/@Value"), "4");
    assert_near(xpath_number(xml, MARKED("knee") "/Metric[@Name='iops']/@Value"),
                xpath_number(xml, "sum(//Summary[@Point=2]/Metric[@Name='iops']/@Value) div 3"),
                0.01);
}

/* Runs this short leave a wider band than the 5% of `make trial`. Sixteen channels of 10 ms serve
 * 1,600 a second, and what is in flight at the end of a run is not backlog. */
TEST(the_capacity_is_channels_over_service_time)
{
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 10000, .channels = 16 });
    const char *xml =
        shell_ok("diskspd -Su -b4K -r -o24 -W0 -d0.5 --vary Rate=800..3200 -Rxml %s", disk.path)
            .out;

    assert_valid(xml, "schema/results.xsd");
    assert_between(xpath_number(xml, MARKED("capacity") "/Setting/@Value"), 1200, 1700);
    ck_assert_str_eq(xpath_text(xml, "//Probe[last()]/@Confirming"), "true");
}

#define WRITING "diskspd -Rxml -Su -b4K -r -W0 --overwrite m/disk m/disk "
#define POINT(id, name) "//Point[@Id=" #id "]/Metric[@Name='" name "']/@Value"

/* Whatever their kind, the disk serves at most 25 requests a second. */
TEST(a_mix_with_trims_has_the_knee_of_all_its_work)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 40000, .channels = 1 });
    const char *xml =
        shell_ok(WRITING "-o1 -d1 -w100 --set TrimRatio=80 --vary Rate=5,12,50,100").out;

    assert_valid(xml, "schema/results.xsd");
    ck_assert_str_eq(xpath_text(xml, "//Experiment/@Metric"), "ops");
    assert_between(xpath_number(xml, MARKED("knee") "/Setting/@Value"), 50, 100);
    assert_between(xpath_number(xml, POINT(3, "ops")), 19, 25);
    assert_near(xpath_number(xml, "sum(//Summary/Metric[@Name='count']/@Value)"),
                (double)model_request_count(&disk) - 4, 4);
    assert_contains(xpath_text(xml, "//Answer"), " ops/s");
    assert_contains(xpath_text(xml, "//Answer"), "trim.mean ");
}

TEST(trims_in_place_of_reads_are_no_loss)
{
    slow_disk("m", 40000);

    const char *xml = shell_ok(WRITING "-o1 -d0.9 --vary TrimRatio=0,100").out;

    assert_near(xpath_number(xml, "//Point[2]/Change[@Name='ops']/@Percent"), 0, 25);
    ck_assert_double_eq(xpath_number(xml, POINT(2, "iops")), 0);
    assert_lacks(xpath_text(xml, "//Answer"), "-100%");
}

/* A write of 20 ms and its flush of 50 ms make 14 commits a second. */
TEST(flushes_and_commits_are_in_the_table)
{
    model_start("m", (struct model){ .service_us = 20000, .durable_us = 30000 });

    const char *xml = shell_ok(WRITING "-o1 -d0.6 -w100 --vary FlushEvery=0,1").out;

    assert_between(xpath_number(xml, POINT(2, "flush.mean")), 50, 70);
    assert_between(xpath_number(xml, POINT(2, "commit.mean")), 70, 100);
    assert_between(xpath_number(xml, POINT(2, "commit.iops")), 9, 14.3);
    ck_assert_int_eq(xpath_count(xml, "//Column[. = 'mean ms' or . = 'flush.mean ms' or "
                                      ". = 'commit.mean ms']"),
                     3);
}

/* One at a time, a trim of 20 ms makes 50 a second, and so do a write and a flush of 10 ms each. */
static const struct {
    unsigned service_us;
    const char *options;
} searches[] = {
    { 20000, "--set TrimRatio=100 --require 'trim.max<200ms'" },
    { 10000, "-w100 --set FlushEvery=1 --require 'commit.max<200ms'" },
};

TEST_EACH(trims_and_commits_have_a_capacity, searches)
{
    slow_disk("m", searches[_i].service_us);

    const char *xml =
        shell_ok(WRITING "-o1 -d0.5 --vary Rate=20..160 %s", searches[_i].options).out;

    assert_valid(xml, "schema/results.xsd");
    assert_between(xpath_number(xml, MARKED("capacity") "/Setting/@Value"), 30, 56);
    assert_between(xpath_number(xml, "//Probe[last()]/@Ops"), 28, 50);
}

/* The disk gives 200 a second for 1 s and then 25, which is over 100 on average. */
TEST(a_rate_of_trims_must_last)
{
    struct model_fault slow = { MODEL_SLOW, .from_ms = 1000, .count = MODEL_FOREVER,
                                .slow_us = 40000 };

    model_start("m", (struct model){ .service_us = 5000, .faults = { slow } });
    assert_contains(shell_expect(4, WRITING "-o1 -d2 --set TrimRatio=100 --require 'ops>50'").out,
                    "ops/s at least 50, at the end of the window");
}

TEST(a_result_without_ops_is_a_baseline_for_them_and_resumes)
{
    const char *run = "diskspd -Su -b4K -r -W0 -d0.4 -o1 -w100 --set TrimRatio=50 --repeat 3";
    const char *fast = slow_disk("a", 10000).path, *slow = slow_disk("b", 50000).path;

    shell_ok("%s --out base.xml --overwrite %s %s", run, fast, fast);

    double ops = xpath_number(read_text("base.xml"), POINT(1, "ops"));

    shell_ok("sed -i -E '/Name=\"([a-z0-9.]*[._])?(ops|count)\"/d' base.xml");
    assert_lacks(read_text("base.xml"), "Name=\"ops\"");
    shell_ok("diskspd --report base.xml --require 'ops>10' --require 'target1.trim.count>0'");
    shell_expect(4, "%s --baseline base.xml --require 'ops~20%%' --out new.xml --overwrite %s %s",
                 run, slow, slow);
    assert_near(xpath_number(read_text("new.xml"), "//Change[@Name='ops']/@Reference"), ops, 0.02);
    shell_ok("%s --out base.xml --resume --overwrite %s %s", run, fast, fast);
}

TEST(a_rank_that_trims_slowly_is_a_straggler)
{
    network_isolate_for_mpi();
    slow_disk("m0", 10000);
    slow_disk("m1", 40000);

    const char *xml = shell_ok("mpirun -n 2 diskspd-mpi -Rxml -Su -b4K -r -o1 -W0 -d1 "
                               "--set TrimRatio=100 --overwrite 'm{rank}/disk' 'm{rank}/disk'")
                          .out;

    assert_contains(xpath_text(xml, "//Summary/Check[@Id='straggler'][@Status='suspect']"),
                    "Rank 1 on");
    assert_between(xpath_metric(xml, "ops"), 80, 125);
}

TEST(one_volume_against_another)
{
    const char *xml =
        shell_ok("diskspd -Su -b4K -r -W0.05 -d0.3 --vary Path=%s,%s --repeat 2 -Rxml x",
                 slow_disk("a", 10000).path, slow_disk("b", 20000).path)
            .out;

    assert_near(xpath_number(xml, "//Point[2]/Change[@Name='iops']/@Percent"), -50, 15);
    ck_assert_int_eq(xpath_count(xml, "//Point[1]/Change"), 0);
}

static const struct {
    const char *options;
    int status;
    const char *said;
} gates[] = {
    { "--require 'iops>1'", 0, "Passed: IOPS at least 1" },
    { "--require 'iops>1' --require 'mean<1ms'", 4, "ms, and must be at most 1 ms." },
    { "--require 'p99.999<1s'", 5, "not every run has this metric" },
    { "--require 'p99.999<1s' --require 'mean<1ms'", 4, "Failed" },
    { "--require 'write.mean<1s' --vary WriteRatio=0,50", 5, "Inconclusive" },
    { "--require 'depth<3' --vary RequestCount=1,4", 4, "with queue depth 4" },
};

TEST_EACH(the_worst_verdict_sets_the_status, gates)
{
    assert_contains(shell_expect(gates[_i].status, "diskspd -Su -b4K -W0 -d0.2 %s %s",
                                 gates[_i].options, slow_disk("m", 5000).path)
                        .out,
                    gates[_i].said);
}

TEST(a_pass_on_an_invalid_run_is_inconclusive)
{
    assert_contains(shell_expect(5, "truncate -s 4M holes.dat && "
                                    "diskspd -Su -b4K -W0 -d0.2 --require 'iops>1' holes.dat")
                        .out,
                    "Trust: invalid");
}

TEST(a_gate_against_a_baseline)
{
    const char *run = "diskspd -Su -b4K -r -W0.05 -d0.2 --repeat 4";
    const char *fast = slow_disk("a", 5000).path;

    shell_ok("%s --out base.xml %s", run, fast);
    shell_ok("%s --baseline base.xml --require 'iops~80%%' %s", run, fast);

    struct ran slower =
        shell_expect(4, "%s --baseline base.xml --require 'iops~5%%' --out new.xml %s", run,
                     slow_disk("b", 40000).path);

    assert_contains(slower.out, "worse than the baseline, and must be at most 5% worse.");
    assert_contains(slower.out, "Differs from the baseline in:\n  target1.Path: ");
    assert_valid(read_text("new.xml"), "schema/results.xsd");

    /* Stored results are judged the same way, and only when asked. */
    ck_assert_str_eq(shell_expect(4, "diskspd --report new.xml --baseline base.xml").out,
                     slower.out);
    ck_assert_str_eq(shell_ok("diskspd --report new.xml").out, slower.out);
    shell_ok("diskspd --report base.xml --baseline new.xml --require 'iops~5%%'");
}

TEST(other_storage_under_the_same_path_is_a_difference)
{
    const char *run = "diskspd -c1M -b4K -W0 -d0.03 --repeat 2 -Rxml v/t.dat";
    const char *device = loop_device("image", 32 * MIB, 512);

    mount_small("tmpfs", 8 * MIB, "v");
    shell_ok("%s --out base.xml", run);
    ck_assert_int_eq(xpath_count(shell_ok("%s --baseline base.xml", run).out, "//Difference"), 0);
    shell_ok("umount v && rmdir v");
    mount_device(device, "ext4", "v");

    const char *results[2];

    results[0] = shell_ok("%s --baseline base.xml --out new.xml", run).out;
    results[1] = shell_ok("diskspd --report new.xml --baseline base.xml -Rxml").out;
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        ck_assert_int_eq(xpath_count(results[i], "//Difference"), 1);
        assert_contains(xpath_text(results[i], "//Difference[@Name='storage']/@Baseline"), "tmpfs");
        ck_assert_str_eq(xpath_text(results[i], "//Difference/@Current"),
                         test_format("ext4 on %s", device));
    }
}

TEST(recording_a_first_baseline_explains_its_status)
{
    struct ran ran =
        shell_expect(5, "diskspd -X ci-gate t.dat --set FileSize=4M -W0 -d0.03 --out base.xml");

    assert_contains(ran.err, "status 5");
    assert_contains(ran.err, "recording a baseline");
    ck_assert_ptr_eq(strchr(ran.err, '\n'), strrchr(ran.err, '\n')); /* once for both limits */
    assert_contains(ran.out, "can be the --baseline of the next");
}

static const char *const other_reports[] = { "html", "txt", "json", "md", "csv" };

TEST_EACH(another_report_is_not_taken_for_a_result, other_reports)
{
    const char *extension = other_reports[_i];

    shell_ok(SMALL "--out r.%s", extension);
    assert_contains(shell_expect(3, "diskspd --report r.%s", extension).err, "--out FILE.xml");
    assert_contains(shell_expect(3, SMALL "--baseline r.%s", extension).err, "--out FILE.xml");
}

TEST(a_single_run_names_its_checks_without_counting)
{
    const char *out = shell_ok("diskspd -c4M -b4K -W0 -d0.1 --require 'iops>1' t.dat").out;

    assert_contains(out, "Trust: ");
    assert_lacks(out, "of 1 run");
}

TEST(points_meet_their_own_settings_in_a_baseline)
{
    shell_ok(SMALL "--vary RequestCount=1,2 --out base.xml");

    const char *xml = shell_ok(SMALL "--vary RequestCount=2,4 --baseline base.xml -Rxml").out;

    ck_assert_str_eq(xpath_text(xml, "//Point[1]/Change[@Name='iops']/@Reference"),
                     xpath_text(read_text("base.xml"), "//Point[2]/Metric[@Name='iops']/@Value"));
    ck_assert_int_eq(xpath_count(xml, "//Point[2]/Change"), 0);
    assert_contains(xpath_text(xml, "//Experiment/Note"), "no run with the settings of 1 point");
}

TEST(a_windows_result_is_a_baseline_of_one_run)
{
    write_text(
        "windows.xml",
        "<Results><System><ComputerName>PC</ComputerName></System><Profile><TimeSpans>"
        "<TimeSpan><Targets><Target><Path>C:\\t.dat</Path></Target></Targets></TimeSpan>"
        "</TimeSpans></Profile><TimeSpan><TestTimeSeconds>10.00</TestTimeSeconds>"
        "<Thread><Id>0</Id><Target><Path>C:\\t.dat</Path><BytesCount>40960000000</BytesCount>"
        "<IOCount>10000000</IOCount><ReadBytes>40960000000</ReadBytes>"
        "<ReadCount>10000000</ReadCount><WriteBytes>0</WriteBytes><WriteCount>0</WriteCount>"
        "</Target></Thread></TimeSpan></Results>");

    struct ran ran = shell_expect(4,
                                  "diskspd -Su -b4K -W0 -d0.1 --repeat 3 --baseline windows.xml "
                                  "--require 'iops~5%%' -Rxml %s",
                                  slow_disk("m", 5000).path);

    assert_contains(ran.err, "single run");
    assert_near(xpath_number(ran.out, "//Change[@Name='iops']/@Reference"), 1e6, 0);
    ck_assert_str_eq(xpath_text(ran.out, "//Difference[@Name='operating system']/@Baseline"),
                     "Windows");
    assert_contains(shell_ok("diskspd --report windows.xml --require 'iops>999999'").out,
                    "Trust: not-checked");
    shell_expect(4, "diskspd --report windows.xml --require 'iops>1000001'");
}

TEST(a_baseline_is_never_changed)
{
    shell_ok(SMALL "--out base.xml && ln base.xml link.xml");

    const char *before = read_text("base.xml");

    assert_contains(shell_expect(1, SMALL "--baseline base.xml --out link.xml").err, "baseline");
    assert_contains(
        shell_expect(1,
                     "diskspd -w100 -b512 -d0.1 --baseline base.xml --overwrite base.xml base.xml")
            .err,
        "baseline");
    ck_assert_str_eq(read_text("base.xml"), before);
}

TEST(a_bad_baseline_is_found_before_any_file_is_made)
{
    write_text("junk.xml", "<Profile/>");
    assert_contains(shell_expect(3, SMALL "--baseline absent.xml").err, "absent.xml");
    assert_contains(shell_expect(3, SMALL "--baseline junk.xml").err, "junk.xml");
    ck_assert_int_ne(access("t.dat", F_OK), 0);
}

TEST(a_dry_run_counts_runs_and_time)
{
    const char *out =
        shell_ok(SMALL "-W1 --vary Duration=4,14 --repeat 3 --out r.xml --dry-run").out;

    assert_contains(out, "Runs: 6\nTime: 60 s");
    ck_assert_str_eq(shell_ok("ls -A").out, "");
}

static const char *const shipped[][2] = {
    { "depth-sweep", "sweep" }, { "threads-or-depth", "comparison" },  { "ten-runs", "repeat" },
    { "capacity", "search" },   { "sparse-or-written", "comparison" }, { "ci-gate", "repeat" },
};

TEST_EACH(a_shipped_experiment_fits_a_screen, shipped)
{
    struct ran ran = shell("diskspd -X $SOURCE_ROOT/profiles/%s.xml -W0 -d0.03 --set FileSize=4M "
                           "--repeat 1 --out r.xml t.dat",
                           shipped[_i][0]);
    const char *xml = read_text("r.xml");

    ck_assert_msg(ran.status == 0 || ran.status == 4 || ran.status == 5, "%s", ran.err);
    assert_valid(xml, "schema/results.xsd");
    ck_assert_str_eq(xpath_text(xml, "/Results/Experiment/@Kind"), shipped[_i][1]);
    write_text("summary", ran.out);
    assert_contains(
        shell_ok("tr -s '\\n ' ' ' < summary").out,
        xpath_text(xml, xpath_count(xml, "/Results/Experiment") > 1 ? "//Answer" : "//Detail"));
    ck_assert_int_le(xpath_count(xml, "/Results/Experiment[1]//Row[@Brief='true']"), 16);
}
