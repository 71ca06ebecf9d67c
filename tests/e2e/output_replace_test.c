/* What --out does to a file that is already there. */
#include <signal.h>
#include <unistd.h>

#include "base/report_format.h"
#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

#define RUN "diskspd " BRIEFLY " -c1M t "
#define ENDLESS "exec diskspd -W0 -d600 -g100i -c1M -v "

static const char *listing(const char *folder)
{
    return shell_ok("LC_ALL=C ls -A %s | tr '\\n' ' '", folder).out;
}

static struct job start_measuring(const char *arguments)
{
    struct job job = job_start(ENDLESS "%s", arguments);

    wait_until(strstr(job_out(job), "threads ready"));
    return job;
}

TEST_EACH(users_file_is_moved_aside_and_never_over_an_earlier_one, report_formats)
{
    write_text("notes", "first");
    assert_contains(shell_ok(RUN "--out %s:notes", report_formats[_i].name).err,
                    "moved to notes.kept ");
    write_text("notes", "second");
    assert_contains(shell_ok(RUN "--out %s:notes", report_formats[_i].name).err,
                    "moved to notes.kept.1 ");
    ck_assert_str_eq(shell_ok(RUN "--out %s:notes", report_formats[_i].name).err, "");
    ck_assert_str_eq(read_text("notes.kept"), "first");
    ck_assert_str_eq(read_text("notes.kept.1"), "second");
    ck_assert_str_eq(listing("."), "notes notes.kept notes.kept.1 t ");
}

/* A redirected report has no mark, so only its content tells. */
TEST_EACH(report_is_known_by_its_content, report_formats)
{
    static const char *const commands[] = {
        RUN,
        RUN "-f2M",
        RUN "--vary RequestCount=1,2 --repeat 2 --require 'iops>1'",
        RUN "--repeat 2 --baseline base.xml -o3",
        "diskspd --report $SOURCE_ROOT/tests/fixtures/format-1/result.xml",
    };

    shell_ok(RUN "--repeat 2 --out base.xml");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        shell("rm -f r; %s -R%s > r; test -s r", commands[i], report_formats[_i].name);

        const char *report = read_text("r");

        ck_assert(*report);
        ck_assert_msg(!*shell_ok(RUN "--out json:r").err, "not known: %.2000s", report);
    }
}

TEST_EACH(report_with_something_added_is_kept, report_formats)
{
    shell_ok(RUN "--out %s:a -R%s > b && echo 'the cable was loose' >> a && "
                 "{ echo 'my notes'; cat b; } > c && cp a a0 && cp c c0",
             report_formats[_i].name, report_formats[_i].name);
    shell_ok(RUN "--out text:a --out text:c && cmp a0 a.kept && cmp c0 c.kept");
}

TEST_EACH(log_of_two_reports_is_kept, report_formats)
{
    shell_ok(RUN "-R%s > one && cat one one > all && cp all before", report_formats[_i].name);
    shell_ok(RUN "--out text:all && cmp before all.kept");
}

TEST(stored_report_follows_the_same_rule_and_a_link_stays_a_link)
{
    shell_ok(RUN "--out r.xml && echo mine > real && ln -s real link.csv");
    assert_contains(shell_ok(RUN "--dry-run --out link.csv").out, "moved aside");
    ck_assert_str_eq(read_text("real"), "mine\n");
    shell_ok("diskspd --report r.xml --out link.csv && test -L link.csv");
    ck_assert_str_eq(read_text("real.kept"), "mine\n");
}

TEST(file_in_use_is_refused)
{
    write_precious("locked");

    const char *before = checksum("locked");

    assert_contains(shell_expect(1, "flock locked " RUN "--out text:locked").err, "in use");
    ck_assert_str_eq(checksum("locked"), before);
    mount_device(loop_device("image", 16 * MIB, 0), "ext4", "m");
    assert_contains(shell_expect(1, RUN "--out text:image").err, "in use");
    ck_assert_str_eq(listing("."), "image locked m ");
}

TEST(file_that_appears_during_the_batch_is_moved_aside_too)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct job job = job_start("exec diskspd -Su -W0 -d600 %s --out r.csv", disk.path);

    wait_until(model_request_count(&disk) > 100);
    write_text("r.csv", "mine");
    kill(job.pid, SIGTERM);
    expect_status(job_wait(job), 128 + SIGTERM);
    ck_assert_str_eq(read_text("r.csv.kept"), "mine");
}

TEST(batch_that_measures_nothing_keeps_the_earlier_reports)
{
    shell_ok(RUN "--out r.xml --out r.html && cp r.xml x && cp r.html h");

    struct ran ran = shell_expect(1, RUN "-b32M --out r.xml --out r.html --out new.xml");

    assert_contains(ran.err, "r.xml still holds");
    shell_ok("cmp r.xml x && cmp r.html h");
    ck_assert_str_eq(last_end(read_text("new.xml")), "failed");
    ck_assert_str_eq(listing("."), "h new.xml r.html r.xml t x ");
}

TEST(earlier_result_survives_a_kill_and_does_not_pass_for_the_new_batch)
{
    shell_ok(RUN "--out r.xml && cp r.xml x");

    struct job job = start_measuring("t --out r.xml");

    kill(job.pid, SIGKILL);
    job_wait(job);
    shell_ok("cmp x r.xml.diskspd-previous");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "/Results/TimeSpan"), 0);
    shell_ok(RUN "--out r.xml");
    ck_assert_int_ne(access("r.xml.diskspd-previous", F_OK), 0);
}

TEST(result_that_a_kill_left_waiting_outlives_a_batch_that_measures_nothing)
{
    shell_ok(RUN "--out r.xml && cp r.xml x");

    struct job job = start_measuring("t --out r.xml");

    kill(job.pid, SIGKILL);
    job_wait(job);
    shell_expect(1, RUN "--out r.xml --baseline r.xml.diskspd-previous");
    shell_expect(1, "diskspd -W0 -d0.05 -b32M t --out r.xml");
    shell_ok("cmp x r.xml.diskspd-previous");
}

TEST(earlier_result_outlives_a_batch_that_finishes_no_run)
{
    shell_ok(RUN "--out r.xml && cp r.xml x");

    struct job job = start_measuring("t --out r.xml");

    sleep_ms(500);
    kill(job.pid, SIGINT);
    assert_contains(job_wait(job).err, "kept as");
    ck_assert_str_eq(last_end(read_text("r.xml")), "interrupted");
    shell_ok("cmp x r.xml.diskspd-previous");
}

TEST(users_file_under_the_waiting_results_name_is_kept)
{
    shell_ok(RUN "--out r.xml");
    write_text("r.xml.diskspd-previous", "mine");
    shell_expect(1, "diskspd -W0 -d0.05 -b1 r.xml.diskspd-previous --out r.xml");
    assert_contains(shell_ok(RUN "--out r.xml").err, "r.xml.diskspd-previous.kept");
    ck_assert_str_eq(read_text("r.xml.diskspd-previous.kept"), "mine");
}

TEST(table_with_the_rows_of_another_report_is_kept)
{
    shell_ok(RUN "-Rcsv > r.csv && " RUN "-Rcsv | tail -n +2 >> r.csv && cp r.csv x");
    shell_ok(RUN "--out r.csv && cmp x r.csv.kept");
}

TEST(result_that_is_overwritten_during_its_batch_is_written_anew)
{
    struct job job = start_measuring("t --out r.xml");

    shell_ok("echo mine > r.xml");
    kill(job.pid, SIGINT);
    job_wait(job);
    assert_valid(read_text("r.xml"), "schema/results.xsd");
    ck_assert_str_eq(read_text("r.xml.kept"), "mine\n");
}

static const char *const rivals[] = { "--out r.xml", "--out r.xml --resume", "--out ./r.html",
                                      "--out text:link" };

TEST_EACH(second_batch_on_one_output_is_refused, rivals)
{
    struct job job = start_measuring("first --out r.xml --out r.html");

    shell_ok("ln -s r.html link");
    assert_contains(shell_expect(1, RUN "%s", rivals[_i]).err, "another diskspd");
    shell_ok(RUN "--out other.xml");
    kill(job.pid, SIGTERM);
    expect_status(job_wait(job), 128 + SIGTERM);
    ck_assert_str_eq(listing("."), "first link other.xml r.html r.xml t ");
}

/* Half of a result is there; the whole takes two thirds of the file system. */
TEST_CASES(result_needs_room_only_once, 2)
{
    const char *command = "diskspd -W0 -d0.02 -b4K -c1M t --repeat 10 --resume --out";
    size_t bytes;

    shell_ok("%s r.xml", command);

    const char *xml = read_bytes("r.xml", &bytes);

    mount_small("tmpfs", bytes * 3 / 2, "fs");
    write_bytes("fs/r.xml", xml, bytes / 2);
    shell_ok("TMPDIR=%s %s fs/r.xml", _i ? "fs" : ".", command);
    shell_ok("TMPDIR=%s %s fs/r.xml", _i ? "fs" : ".", command);
    ck_assert_str_eq(xpath_text(read_text("fs/r.xml"), "/Results/Experiment/@Runs"), "10");
}

TEST(resuming_leaves_a_hard_link_as_it_was)
{
    shell_ok(RUN "--repeat 4 --out r.xml && truncate -s $(($(wc -c < r.xml) / 2)) r.xml");
    shell_ok("ln r.xml backup && cp r.xml x && " RUN
             "--repeat 4 --out r.xml --resume && cmp backup x");
}

TEST(bind_mounted_file_is_written_in_place)
{
    skip_unless_root();
    shell_ok("touch a b r.xml r.csv && mount --bind a r.xml && mount --bind b r.csv");
    shell_ok(RUN "--repeat 3 --out r.xml --out r.csv && " RUN "--out r.xml --out r.csv && cp a x");
    assert_valid(read_text("a"), "schema/results.xsd");
    ck_assert_str_eq(shell_ok("diskspd --report a -Rcsv").out, read_text("b"));
    shell_expect(1, RUN "-b32M --out r.xml");
    shell_ok("cmp a x && echo mine > b");
    assert_contains(shell_expect(1, RUN "--out r.csv").err, "mount point");
    ck_assert_str_eq(read_text("b"), "mine\n");
    shell_ok("umount r.xml r.csv");
}

TEST(another_users_file_in_a_sticky_directory_is_written_in_place)
{
    const char *diskspd = diskspd_as_nobody();

    shell_ok("mkdir -m 1777 s && touch s/r.xml s/r.csv && chmod 666 s/r.*");
    shell_ok("%s " BRIEFLY " -c1M s/t --out s/r.xml --out s/r.csv", diskspd);
    ck_assert_str_eq(last_end(read_text("s/r.xml")), "complete");
    assert_contains(read_text("s/r.csv"), "iops");
}

TEST(abandoned_temporary_file_is_cleared_and_a_live_one_is_not)
{
    shell_ok("touch .diskspd-0123456789abcdef.tmp .diskspd-mine.tmp");
    shell_ok("flock -s .diskspd-1111111111111111.tmp " RUN "--out r.csv");
    ck_assert_str_eq(listing("."), ".diskspd-1111111111111111.tmp .diskspd-mine.tmp r.csv t ");
}

TEST(bare_seed_flag_resumes_with_the_stored_seed)
{
    shell_ok(RUN "-r -z --repeat 4 --out r.xml --resume");

    const char *seed = xpath_text(read_text("r.xml"), "//Profile//RandSeed");

    shell_ok("truncate -s $(($(wc -c < r.xml) / 2)) r.xml");
    shell_expect(3, RUN "-r -z7 --repeat 4 --out r.xml --resume");
    assert_contains(shell_ok(RUN "-r -z --repeat 4 --out r.xml --resume").err, "resuming");
    ck_assert_str_eq(xpath_text(read_text("r.xml"), "//Profile//RandSeed"), seed);
}

TEST(result_is_not_lost_for_want_of_memory)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer needs a vast address space");
#endif
    /* Each run is small, and the page of them all is not. */
    struct ran ran = shell("ulimit -v 100000; TMPDIR=. exec diskspd -W0 -d0.001 -b4K -o1 -c1M -L t "
                           "--repeat 1500 -Rhtml > page");

    if (ran.status == 0) {
        assert_contains(read_text("page"), "</html>");
        return;
    }
    assert_contains(expect_status(ran, 1).err, "memory");
    assert_contains(ran.err, "the result is saved as ./diskspd-result-");
    ck_assert_str_eq(shell_ok("grep -c '^  <TimeSpan>' diskspd-result-*.xml").out, "1500\n");
}
