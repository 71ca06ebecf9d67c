/* The files of a target's Log, held against what the model disk saw and against the result. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "e2e/trial.h"

#define ALL "--set Log.Bandwidth=p --set Log.Iops=p --set Log.Latency=p "
#define EACH "--set Log.Interval=0 "
#define ONE_PASS "diskspd -b4K -c64K --set Passes=1 --set Log.Iops=p " EACH

struct row {
    double ms, value, direction, bytes, offset;
};

struct rows {
    struct row *at;
    size_t count;
};

static struct rows rows_of(const char *path)
{
    struct rows rows = { 0 };

    for (char *rest = read_text(path), *line; (line = strsep(&rest, "\n")) && rest;) {
        double cells[5];

        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            ck_assert_msg(i == 0 || text_starts_with(line++, ", "), "a short row in %s", path);
            cells[i] = (double)strtoull(line, &line, 10);
        }
        *ARRAY_APPEND(rows.at, rows.count) =
            (struct row){ cells[0], cells[1], cells[2], cells[3], cells[4] };
    }
    test_keep(rows.at);
    return rows;
}

/* What the rates of one direction come to, with the most that rounding can have changed that. */
static double integral(struct rows rows, double direction, double *error)
{
    double sum = 0, from_ms = 0;

    *error = 1;
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.at[i].direction != direction)
            continue;
        sum += rows.at[i].value * (rows.at[i].ms - from_ms) / 1000;
        *error += (rows.at[i].ms - from_ms) / 2000;
        from_ms = rows.at[i].ms;
    }
    return sum;
}

static double longest(struct rows rows)
{
    double most = 0;

    for (size_t i = 0; i < rows.count; i++)
        most = fmax(most, rows.at[i].value);
    return most;
}

static void write_profile(const char *spans)
{
    write_text("p.xml", test_format("<Profile><Defaults><Target><Path>t.dat</Path>"
                                    "<FileSize>64K</FileSize><BlockSize>4K</BlockSize>"
                                    "<Passes>1</Passes></Target></Defaults>"
                                    "<TimeSpans>%s</TimeSpans></Profile>",
                                    spans));
}

TEST(each_io_has_the_row_of_what_the_disk_saw)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 256 * KIB, .service_us = 1000 });
    struct trial trial = trial_run(
        &disk,
        "-Su -o1 -r -w40 --set FlushEvery=4 --set Passes=2 --set Log.Offsets=true " ALL EACH);
    struct model_log log = model_only(trial.log, MODEL_READ | MODEL_WRITE);
    struct rows lat = rows_of("p_lat.log"), bw = rows_of("p_bw.log"), iops = rows_of("p_iops.log");

    ck_assert_uint_eq(log.count, 128);
    ck_assert(lat.count == 128 && bw.count == 128 && iops.count == 128);
    for (size_t i = 0; i < log.count; i++) {
        const struct model_request *seen = &log.requests[i];

        assert_near(lat.at[i].offset, seen->offset, 0);
        assert_near(lat.at[i].bytes, 4096, 0);
        assert_near(lat.at[i].direction, seen->op == MODEL_WRITE, 0);
        assert_between(lat.at[i].value, 1e6, trial_seconds(trial) * 1e9);
        assert_between(lat.at[i].ms, i + 1, trial_seconds(trial) * 1000);
        assert_near(bw.at[i].value, 4e9 / lat.at[i].value, 0.5);
        assert_near(iops.at[i].value, 1, 0);
    }
    ck_assert_str_eq(read_text("p_clat.log"), read_text("p_lat.log"));
    ck_assert_str_eq(read_text("p_slat.log"), "");
}

TEST(threads_are_merged_in_order_of_time)
{
    shell_ok(ONE_PASS "--set Passes=500 -t5 t.dat");

    struct rows rows = rows_of("p_iops.log");

    ck_assert_uint_eq(rows.count, 8000);
    for (size_t i = 1; i < rows.count; i++)
        ck_assert(rows.at[i].ms >= rows.at[i - 1].ms);
}

/* 640 ms in intervals of 200: the last 40 join the third. */
TEST(intervals_add_up_to_the_result_without_the_warm_up)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 500 });
    struct trial trial =
        trial_run(&disk, "-Su -t3 -o2 -r -w30 -W0.2 -d0.64 -C0.1 -D70 --set Log.Interval=200 " ALL);
    struct rows iops = rows_of("p_iops.log"), bw = rows_of("p_bw.log");

    ck_assert_uint_eq(iops.count, 6);
    assert_near(iops.at[0].ms, 200, 0);
    assert_near(iops.at[3].ms, 400, 0);
    assert_near(iops.at[5].ms, 640, 0);
    for (int direction = 0; direction < 2; direction++) {
        double ios = xpath_number(trial.xml, direction ? "sum(//Thread/Target/WriteCount)"
                                                       : "sum(//Thread/Target/ReadCount)");
        double error, logged = integral(iops, direction, &error);

        ck_assert(ios > 0);
        assert_near(logged, ios, error);
        assert_near(integral(bw, direction, &error), 4 * ios, error);
    }
}

TEST(a_stall_shows_as_zeros_and_as_a_peak)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .size_bytes = 256 * KIB,
                             .faults = { { MODEL_STALL, .nth = 10, .stall_ms = 500 } } });
    size_t zeros = 0;

    trial_run(&disk, "-Su -o1 --set Passes=1 --set Log.Interval=100 --set Log.Peaks=true " ALL);

    struct rows iops = rows_of("p_iops.log"), lat = rows_of("p_lat.log");

    for (size_t i = 0; i < iops.count; i++)
        zeros += iops.at[i].value == 0;
    ck_assert_uint_ge(zeros, 3);
    ck_assert_uint_eq(lat.count, iops.count - zeros);
    ck_assert(longest(lat) >= 500e6);
}

TEST(a_hung_run_keeps_its_rows_and_shows_the_request_that_hung)
{
    struct model_disk disk =
        model_start("m", (struct model){ .faults = { { MODEL_HANG, .nth = 10 } } });
    struct job job = trial_start(&disk, "-Su -o1 -d30 --set IoTimeout=1 " ALL EACH);

    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(&disk);
    expect_status(job_wait(job), 1);
    ck_assert_uint_eq(rows_of("p_iops.log").count, 9);
    ck_assert_uint_eq(rows_of("p_lat.log").count, 10);
    ck_assert(rows_of("p_lat.log").at[9].value >= 1e9);
}

TEST(a_failed_or_interrupted_run_keeps_its_rows)
{
    struct model_disk failing =
        model_start("f", (struct model){ .faults = { { MODEL_ERROR, .nth = 10 } } });
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    trial_expect(1, &failing, "-Su -o1 -d30 " ALL EACH);
    ck_assert_uint_eq(rows_of("p_iops.log").count, 9);

    struct trial trial = trial_until(50, &disk, "-Su -o1 " ALL EACH);

    assert_near(rows_of("p_iops.log").count, xpath_number(trial.xml, "//Thread/Target/IOCount"), 0);
}

/* The disk takes 5 ms for what falls due every 1 ms. */
TEST(latency_counts_the_queue_of_an_open_loop)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 256 * KIB, .service_us = 5000 });

    trial_run(&disk, "-Su -o1 --set Rate=1000 --set Passes=1 " ALL EACH);
    ck_assert(rows_of("p_lat.log").at[63].value - rows_of("p_clat.log").at[63].value >= 63 * 4e6);
}

TEST(a_full_log_says_so_in_the_result)
{
    struct ran ran = shell_ok(ONE_PASS "--set Log.MostRows=10 -Rxml t.dat");

    assert_between(rows_of("p_iops.log").count, 9, 10);
    assert_contains(ran.err, "p_iops.log: the log holds only the first");
    assert_contains(ran.out, "p_iops.log: the log holds only the first");
    assert_lacks(shell_ok(ONE_PASS "--set Log.MostRows=16 t.dat").err, "holds only");
    ck_assert_uint_eq(rows_of("p_iops.log").count, 16);
}

#define TARGET(log) "<Target><Log><Iops>p</Iops>" log "</Log></Target>"
#define SPAN(targets) "<TimeSpan><Targets>" targets "</Targets></TimeSpan>"
#define HOURLY "<Interval>3600000</Interval>"

TEST(targets_are_added_up_by_name_and_number)
{
    write_profile(SPAN(TARGET(HOURLY "<Number>1</Number>") TARGET(HOURLY "<Number>1</Number>")
                           TARGET(HOURLY "<Number InName='false'>2</Number>")
                               TARGET(HOURLY "<Number InName='false'>3</Number>"))
                      SPAN(TARGET(HOURLY) "<Target Name='g' Count='2'><Log><Iops>g{n}</Iops>"
                                          "<Interval>0</Interval></Log></Target>"));
    for (int again = 0; again < 2; again++) {
        shell_ok("diskspd -X p.xml");
        ck_assert_str_eq(shell_ok("wc -l *.log* | tr -s ' \n' ' '").out,
                         " 16 g1_iops.log 16 g2_iops.log 1 p_iops.1.log 3 p_iops.log 36 total ");
    }
}

TEST(a_count_numbers_its_logs_also_in_the_brief_form)
{
    write_profile(
        SPAN("<Target Name='a' Count='2'><Log><Iops>p</Iops><Number>4</Number></Log></Target>"
             "<Target Name='b1'><Log><Iops>x</Iops></Log></Target>"
             "<Target Name='b2'><Log><Iops>y</Iops></Log></Target>"));
    shell_ok("diskspd -X p.xml -Rpxml --brief >brief.xml && diskspd -X brief.xml");
    assert_contains(read_text("brief.xml"), "Name=\"a\" Count=\"2\"");
    ck_assert_str_eq(shell_ok("echo *.log").out,
                     "p_iops.4.log p_iops.5.log x_iops.log y_iops.log\n");
}

TEST(a_time_span_that_measures_nothing_still_starts_the_file_afresh)
{
    write_profile("<TimeSpan><Duration>0</Duration><Targets><Target><Passes>none</Passes>"
                  "<Log><Iops>p</Iops></Log></Target></Targets></TimeSpan>" SPAN(TARGET(HOURLY)));
    shell_ok("diskspd -X p.xml --set Warmup=0 && diskspd -X p.xml --set Warmup=0");
    ck_assert_uint_eq(rows_of("p_iops.log").count, 1);
}

TEST(each_run_of_an_experiment_has_its_own_files)
{
    shell_ok(ONE_PASS "--vary Passes=1,2 --repeat 2 t.dat");
    ck_assert_str_eq(shell_ok("wc -l *.log | tr -s ' \n' ' '").out,
                     " 16 p.point1.round1_iops.log 16 p.point1.round2_iops.log "
                     "32 p.point2.round1_iops.log 32 p.point2.round2_iops.log 96 total ");
    assert_contains(shell_expect(3, ONE_PASS "--vary Rate=1..9 --require 'p99<1s' t.dat").err,
                    "[X60]");
    assert_contains(shell_expect(3, "diskspd -c1M --set Log.Interval=5 t.dat").err, "[X60]");
}

TEST(unix_time_is_the_time_of_day)
{
    uint64_t before_ms = clock_read_ns(CLOCK_REALTIME) / NS_PER_MS;

    shell_ok(ONE_PASS "--set Log.UnixTime=true t.dat");
    assert_between(rows_of("p_iops.log").at[0].ms, before_ms,
                   (double)clock_read_ns(CLOCK_REALTIME) / 1e6);
}

TEST(a_log_is_no_part_of_the_workload)
{
    shell_ok(ONE_PASS "--out r.xml t.dat && rm p_iops.log");
    assert_contains(shell_ok(ONE_PASS "--set Log.Iops=q --out r.xml --resume t.dat").err,
                    "nothing is left to run");
    shell_ok("diskspd --report r.xml && ! ls *.log");
}

TEST(a_file_of_the_users_is_moved_aside)
{
    write_text("p_iops.log", "notes\n");
    assert_contains(shell_ok(ONE_PASS "--dry-run t.dat").out,
                    "p_iops.log: would be written as a log, after what it holds is moved aside");
    ck_assert_str_eq(shell_ok("ls -A").out, "p_iops.log\n");
    assert_contains(shell_ok(ONE_PASS "t.dat").err, "moved to p_iops.log.kept");
    shell_ok(ONE_PASS "t.dat");
    ck_assert_str_eq(shell_ok("ls -A").out, "p_iops.log\np_iops.log.kept\nt.dat\n");
    ck_assert_str_eq(read_text("p_iops.log.kept"), "notes\n");
}

TEST(another_programs_log_is_kept_where_marks_tell_it_apart)
{
    write_text("p_iops.log", "500, 7, 0, 0, 0\n");
    if (setxattr("p_iops.log", "user.test", "", 0, 0) != 0)
        test_skip("the scratch folder has no extended attributes");
    shell_ok(ONE_PASS "t.dat");
    ck_assert_str_eq(read_text("p_iops.log.kept"), "500, 7, 0, 0, 0\n");
}

TEST(without_marks_a_log_is_known_by_its_rows)
{
    skip_unless_root();
    if (shell("mkdir r && mount -t ramfs none r").status != 0)
        test_skip("ramfs cannot be mounted");
    write_text("r/p_bw.log", "1, 2, 3\n");
    for (int again = 0; again < 2; again++)
        shell_ok(ONE_PASS "--set Passes=1000 --set Log.Iops=r/p --set Log.Bandwidth=r/p t.dat");
    ck_assert_str_eq(shell_ok("ls -A r").out, "p_bw.log\np_bw.log.kept\np_iops.log\n");
}

static const struct {
    const char *set_up, *arguments, *says;
} refusals[] = {
    { "true", "t.dat p_iops.log", "the log p_iops.log would replace the target" },
    { "true", "--out text:./p_iops.log t.dat", "would replace the report" },
    { "head -c 8192 /dev/zero >p_iops.log", "-w50 -Z8K,p_iops.log t.dat", "source of write data" },
    { "echo mine >notes && ln -s notes p_iops.log", "t.dat", "it is a symbolic link" },
    { "mkfifo p_iops.log", "t.dat", "it is a pipe" },
    { "mkdir p_iops.log", "t.dat", "Is a directory" },
    { "true", "--set Log.Iops=missing/p t.dat", "cannot write missing/p_iops.log" },
    { "true", "--repeat 2 t.dat p.round2_iops.log", "would replace the target" },
};

TEST_EACH(what_cannot_be_written_is_refused_before_any_io, refusals)
{
    const char *before = shell_ok("%s && ls -lA", refusals[_i].set_up).out;

    assert_contains(shell_expect(1, ONE_PASS "%s", refusals[_i].arguments).err, refusals[_i].says);
    ck_assert_str_eq(shell_ok("ls -lA").out, before);
}

TEST(a_log_that_does_not_fit_fails_the_command_and_spares_the_earlier_one)
{
    skip_unless_root();
    if (shell("mkdir s && mount -t tmpfs -o size=32k none s").status != 0)
        test_skip("tmpfs cannot be mounted");
    shell_ok(ONE_PASS "--set Log.Iops=s/p t.dat");

    struct ran ran = shell_expect(1, ONE_PASS "--set Log.Iops=s/p --set Passes=1000 t.dat");

    assert_contains(ran.err, "cannot write s/p_iops.log: No space left");
    assert_contains(ran.out, "Total IO");
    ck_assert_uint_eq(rows_of("s/p_iops.log").count, 16);
}
