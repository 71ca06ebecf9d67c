/* The survey and cloud-volume, on models whose caps and bursts are known. */
#include <signal.h>
#include <stdlib.h>

#include "support/devices.h"
#include "support/model_fs.h"
#include "support/shell.h"
#include "support/xpath.h"

#define SHORT "-W0 -d0.1"

/* Three times the caps, for 3 s and for 2 s. */
static const struct model cloud = {
    .service_us = 2000,
    .durable_us = 1000,
    .times = { { MODEL_CREATE | MODEL_CLOSE | MODEL_STAT | MODEL_DELETE, 500 } },
    .iops_cap = { 3000, 18000, 9000 },
    .bytes_cap = { 125 * MIB, 500 * MIB, 375 * MIB },
};

static double figure(const char *xml, const char *name)
{
    return xpath_number(xml, "/Results/Survey/Figure[@Name='%s']/@Value", name);
}

static bool says(const char *xml, const char *id)
{
    return xpath_count(xml, "/Results/Survey/Statement[@Id='%s']", id) == 1;
}

static void assert_fits_a_screen(const char *text)
{
    write_text("screen", text);
    ck_assert_msg(atoi(shell_ok("wc -l <screen").out) <= 23, "too long:\n%s", text);
    ck_assert_msg(atoi(shell_ok("LC_ALL=C.UTF-8 wc -L <screen").out) <= 80, "too wide:\n%s", text);
}

TEST_LONG(it_finds_the_caps_and_bursts_of_a_cloud_volume)
{
    struct model_disk fs = model_fs_start("m", cloud);
    struct ran ran = shell_ok("diskspd %s --out r.xml", fs.path);
    const char *xml = read_text("r.xml");

    assert_valid(xml, "schema/results.xsd");
    assert_near(figure(xml, "read-iops"), 3000, 150);
    assert_near(figure(xml, "write-iops"), 3000, 150);
    assert_near(figure(xml, "read-mibps"), 125, 6.25);
    assert_near(figure(xml, "write-mibps"), 125, 6.25);
    assert_between(figure(xml, "read-latency"), 2, 2 * 1.15);
    assert_between(figure(xml, "commit-latency"), 5, 5 * 1.15);
    assert_near(figure(xml, "depth"), 8, 0);
    /* Four threads. Making a file takes a creation, a write and a close. */
    assert_between(figure(xml, "creates"), 300, 4 / 0.003);
    assert_between(figure(xml, "stats"), 1000, 4 / 0.0005);
    assert_between(figure(xml, "deletes"), 1000, 4 / 0.0005);
    ck_assert_msg(says(xml, "iops-cap") && says(xml, "iops-burst") && says(xml, "bandwidth-cap") &&
                      says(xml, "bandwidth-burst"),
                  "%s", ran.out);
    assert_near(xpath_number(xml, "//Figure[@Name='read-iops']/@FallSeconds"), 3, 0.6);
    assert_fits_a_screen(ran.out);
    ck_assert_str_eq(ran.err, "");
    ck_assert_str_eq(shell_ok("ls -A %s", fs.path).out, "");
    ck_assert_str_eq(shell_ok("diskspd --report r.xml").out, ran.out);
}

TEST(its_time_spans_leave_a_quarter_of_a_minute_for_the_fill_and_the_files)
{
    const char *plan = shell_ok("mkdir d && diskspd d --dry-run").out;

    assert_between(strtod(strstr(plan, "Time: at least ") + strlen("Time: at least "), NULL), 30,
                   45);
    ck_assert_str_eq(shell_ok("ls -A d").out, "");
}

TEST(only_a_bare_directory_means_the_survey)
{
    shell_ok("mkdir d && echo '<Profile/>' >survey && truncate -s 4M f");
    assert_contains(shell_ok("diskspd d/ -Rpxml").out, "<Survey>");
    assert_lacks(shell_ok("diskspd d -b4K -Rpxml").out, "<Survey>");
    assert_lacks(shell_ok("diskspd f -Rpxml").out, "<Survey>");
    assert_contains(shell_expect(3, "diskspd d --require 'iops>3000'").err, "cloud-volume");
}

TEST(it_takes_at_most_a_tenth_of_the_free_space)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .size_bytes = 100 * MIB });
    const char *xml = shell_ok("diskspd -X survey %s " SHORT " -Rxml", fs.path).out;
    struct model_log log = model_log(&fs);
    uint64_t end = 0;

    for (size_t i = 0; i < log.count; i++)
        if (log.requests[i].op == MODEL_WRITE &&
            log.requests[i].offset + log.requests[i].length > end)
            end = log.requests[i].offset + log.requests[i].length;
    assert_near(xpath_number(xml, "/Results/Survey/@Bytes"), (double)end, 0);
    ck_assert_uint_le(end + model_only(log, MODEL_CREATE).count * 4 * KIB, 10 * MIB);

    fs = model_fs_start("small", (struct model){ .size_bytes = 20 * MIB });
    assert_contains(shell_expect(1, "diskspd %s", fs.path).err, "needs 29 MiB of free space");
    ck_assert_uint_eq(model_only(model_log(&fs), MODEL_CREATE | MODEL_MKDIR).count, 0);
}

TEST(a_file_that_holds_data_is_only_read)
{
    shell_ok("head -c 8M /dev/urandom >f && cp f copy");

    struct ran ran = shell_ok("diskspd -X survey f -W0 -d0.5 --out r.xml");
    const char *xml = read_text("r.xml");

    shell_ok("cmp f copy");
    assert_contains(ran.err, "will only read");
    assert_contains(ran.out, "only read");
    ck_assert_int_eq(xpath_count(xml, "//Figure[contains(@Name, 'write') or @Name = 'creates']"),
                     0);
    ck_assert(figure(xml, "read-iops") > 0 && !says(xml, "etcd") && !says(xml, "sql-server"));

    xml = shell_ok("diskspd -X survey f --overwrite f " SHORT " -Rxml").out;
    ck_assert(figure(xml, "write-iops") > 0 && says(xml, "no-directory"));
    shell_expect(1, "cmp f copy");
}

TEST(a_device_with_a_file_system_is_only_read_and_a_mounted_one_never_written)
{
    const char *device = loop_device("image", 32 * MIB, 512);

    shell_ok("mkfs.ext4 -q %s && sync %s && cp image copy", device, device);
    ck_assert(says(shell_ok("diskspd -X survey %s " SHORT " -Rxml", device).out, "only-read"));
    shell_ok("cmp image copy");
    mount_device(device, "ext4", "mnt");
    assert_contains(shell_expect(1, "diskspd -X survey %s --overwrite %s", device, device).err,
                    "mounted");
}

TEST(a_blank_target_is_written_before_it_is_read)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 4 * GIB });

    shell_ok("diskspd -X survey %s --overwrite %s --only fill --only read-mibps "
             "--set read-mibps.Duration=0.5",
             disk.path, disk.path);

    struct model_log log = model_log(&disk);

    ck_assert_uint_eq(model_only(log, MODEL_WRITE).count, 512);
    for (size_t i = 0; i < log.count; i++)
        ck_assert(log.requests[i].offset < 512 * MIB &&
                  (i >= 512 || log.requests[i].op == MODEL_WRITE));
}

TEST(a_missing_file_is_made_and_removed)
{
    shell_ok("diskspd -X survey -Rpxml | diskspd -X - new.dat --set data.FileSize=4M " SHORT);
    shell_ok("test ! -e new.dat");
    shell_ok("diskspd -X survey kept.dat --only depth-2 --set FileSize=4M --set RemoveAfter=false");
    shell_ok("test -s kept.dat");
}

TEST(an_empty_file_and_a_name_that_is_not_utf8_will_do)
{
    assert_contains(shell_ok(": >f && diskspd -X survey f --dry-run").out, "extended to");
    shell_ok("mkdir '\xff ' && diskspd '\xff ' --dry-run");
}

TEST(memory_is_not_praised)
{
    skip_unless_root();
    shell_ok("mkdir t && mount -t tmpfs -o size=64M tmpfs t");

    const char *xml = shell_ok("diskspd -X survey t -W0 --set data.Passes= --only read-latency "
                               "--only commit-latency -d0.2 -Rxml")
                          .out;

    ck_assert_str_eq(xpath_text(xml, "//Survey/Headline"), "This measured memory, not a disk.");
    ck_assert_int_eq(xpath_count(xml, "//Statement[@Topic='suits']"), 0);
}

static const int signals[] = { SIGINT, SIGKILL };

TEST_EACH(a_stopped_survey_claims_nothing, signals)
{
    struct model_disk fs = model_fs_start("m", (struct model){ 64 * MIB, .service_us = 1000 });
    struct job job = job_start("exec diskspd %s --out r.xml", fs.path);

    wait_until(model_only(model_log(&fs), MODEL_FLUSH).count > 50);
    kill(job.pid, signals[_i]);
    expect_status(job_wait(job), 128 + signals[_i]);

    const char *xml = shell_ok("diskspd --report r.xml -Rxml").out;

    assert_contains(xpath_text(xml, "//Survey/Headline"), "stopped");
    assert_between(figure(xml, "read-latency"), 1, 5);
    ck_assert_int_eq(xpath_count(xml, "//Statement[@Topic='suits' or @Topic='limit']"), 0);
    ck_assert_int_gt(xpath_count(shell_ok("diskspd --report r.xml -Rjunit").out, "//error"), 0);
    if (signals[_i] == SIGKILL)
        shell_ok("diskspd -X survey %s --only depth-2", fs.path);
    ck_assert_str_eq(shell_ok("ls -A %s", fs.path).out, "");
}

TEST(an_error_fails_it)
{
    struct model_disk fs =
        model_fs_start("m", (struct model){ 64 * MIB, .workers_only = true,
                                            .faults = { { MODEL_ERROR, MODEL_WRITE, .nth = 5 } } });
    const char *xml = shell_expect(1, "diskspd -X survey %s " SHORT " -Rxml", fs.path).out;

    ck_assert_str_eq(xpath_text(xml, "//Survey/Headline"), "The survey failed.");
    assert_contains(xpath_text(xml, "//Survey/Advice"), "Input/output error");
}

TEST(against_a_baseline_the_worst_time_span_leads)
{
    static const char only[] = "--only read-latency --only commit-latency --only depth-2 -W0 -d0.2";
    struct model_disk good = model_fs_start("a", (struct model){ 64 * MIB, .service_us = 1000 });
    struct model_disk bad =
        model_fs_start("b", (struct model){ 64 * MIB, .service_us = 1000, .durable_us = 40000 });

    shell_ok("diskspd -X survey %s %s --out good.xml", good.path, only);
    assert_contains(shell_ok("diskspd -X survey %s %s --baseline good.xml", bad.path, only).out,
                    "The worst of 3 time spans is commit-latency");
}

static const struct {
    const char *options, *message;
} refusals[] = {
    { "--repeat 3", "takes no --repeat" },
    { "--require 'iops>1'", "cloud-volume" },
    { "--set data.DisableOSCache=false", "read-latency must be direct" },
    { "--set read-iops.BlockSize=8K", "read-iops must be" },
    { "--set commit-latency.FlushEvery=0", "each flushed" },
    { "--set write-iops.Rate=100", "at full speed" },
    { "--set read-iops.Path=.", "one storage" },
};

TEST_EACH(a_figure_cannot_be_made_something_else, refusals)
{
    assert_contains(shell_expect(3, "mkdir d && diskspd -X survey d %s", refusals[_i].options).err,
                    refusals[_i].message);
}

/* The burst of 1,500 IOPS lasts a second. */
static const struct {
    const char *options;
    int status;
} offers[] = {
    { "-W1.5 -d1 --require 'iops>500'", 0 },
    { "-W1.5 -d1 --require 'iops>540'", 4 },
    { "-W0 -d2.5 --require 'read.iops>700'", 4 },
};

TEST_EACH(a_cloud_volume_is_held_to_what_it_sustains, offers)
{
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 1000, .iops_cap = { 500, 1000, 1500 } });

    shell_expect(
        offers[_i].status,
        "diskspd -X cloud-volume %s --set FileSize=0 --only small-reads --only small-writes %s",
        disk.path, offers[_i].options);
}

TEST(each_limit_goes_to_the_time_spans_that_measure_it)
{
    static const struct {
        const char *metric, *spans;
    } places[] = {
        { "iops", "small-reads small-writes" },
        { "write.mibps", "large-writes " },
        { "p99", "one-read one-write" },
        { "commit.max", "one-write " },
    };
    struct ran ran = shell_ok("diskspd -X cloud-volume -Rpxml --require 'iops>3k' --require "
                              "'write.mibps>200' --require 'p99<5ms' --require 'commit.max<9ms' "
                              "--require 'errors<1'");

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *spans = test_format("//TimeSpan[.//Require/@Metric='%s']", places[i].metric);

        ck_assert_int_le(xpath_count(ran.out, "%s", spans), 2);
        ck_assert_str_eq(
            xpath_text(ran.out, "concat((%s)[1]/@Name, ' ', (%s)[2]/@Name)", spans, spans),
            places[i].spans);
    }
    ck_assert_int_eq(xpath_count(ran.out, "//Require[@Metric='errors']"), 6);
    assert_near(xpath_number(ran.out, "//Require[@Metric='iops']/@Min"), 2970, 0);
    assert_contains(ran.err, "Tolerance");
    assert_near(xpath_number(shell_ok("diskspd -X cloud-volume -Rpxml --require 'iops>3000' --set "
                                      "Measures.Tolerance=0")
                                 .out,
                             "//Require/@Min"),
                3000, 0);
}
