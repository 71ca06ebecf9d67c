/* fio's three reports: as scripts read them, beside those of fio, and against a model disk. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "e2e/trial.h"

#define FIO "diskspd-fio "
#define JSON "--output-format=json "
#define MIXED "--name=mix --size=1m --rw=randrw --ioengine=libaio --iodepth=4 --fsync=16 "
#define TIMED "--time_based --runtime=1100ms "

/* A strict parser's view of some JSON: a line "jobs.0.read.bw int 123" for each value, in order. */
static const char *flat(const char *json)
{
    skip_unless_installed("python3");
    write_text("report.json", json);
    write_text("flat.py",
               "import json\n"
               "def show(path, value):\n"
               "    if isinstance(value, (dict, list)):\n"
               "        for key in value if isinstance(value, dict) else range(len(value)):\n"
               "            show(path + [str(key)], value[key])\n"
               "    else:\n"
               "        print('.'.join(path), type(value).__name__, json.dumps(value))\n"
               "def plain(text):\n"
               "    assert set(text) <= set('0123456789.'), text\n"
               "    return float(text)\n"
               "show([], json.load(open('report.json', encoding='utf-8'), parse_float=plain,\n"
               "                   parse_constant=plain))\n");
    return test_format("\n%s", shell_ok("python3 flat.py").out);
}

static const char *quiet(struct ran ran)
{
    ck_assert_str_eq(ran.err, "");
    return ran.out;
}

#define report_of(...) flat(quiet(shell_ok(FIO JSON __VA_ARGS__)))

static const char *member(const char *report, const char *path, const char *type)
{
    const char *start = test_format("\n%s %s ", path, type);
    const char *line = strstr(report, start);

    ck_assert_msg(line, "no %s %s in %.3000s", type, path, report);
    line += strlen(start);
    return test_format("%.*s", (int)strcspn(line, "\n"), line);
}

static double whole(const char *report, const char *path)
{
    return strtod(member(report, path, "int"), NULL);
}

static double real(const char *report, const char *path)
{
    return strtod(member(report, path, "float"), NULL);
}

/* The sum of the values whose paths start so. */
static double total(const char *report, const char *start)
{
    const char *wanted = test_format("\n%s", start);
    double sum = 0;

    for (const char *line = report; (line = strstr(line, wanted)); line++)
        sum += strtod(strchr(strchr(line, ' ') + 1, ' '), NULL);
    return sum;
}

static const char *through(const char *text, const char *filter)
{
    write_text("piped", text);
    return shell_ok("< piped %s", filter).out;
}

TEST(json_has_what_scripts_read_with_its_type)
{
    static const char *const wholes[] = {
        "io_bytes",
        "bw_bytes",
        "bw",
        "total_ios",
        "bw_min",
        "bw_max",
        "iops_max",
        "runtime",
        "clat_ns.min",
        "clat_ns.max",
        "clat_ns.percentile.25.000000",
        "clat_ns.percentile.75.000000",
    };
    static const char *const reals[] = { "iops",        "iops_mean",    "bw_mean",
                                         "bw_agg",      "clat_ns.mean", "clat_ns.stddev",
                                         "lat_ns.mean", "lat_ns.stddev" };
    const char *report = flat(
        quiet(shell_ok(FIO "--output-format=json+ --direct=0 " MIXED TIMED
                           "--numjobs=2 --bs=4k --group_reporting --percentile_list=99:25:75")));

    assert_contains(member(report, "fio version", "str"), "\"fio-3.");
    ck_assert_str_eq(member(report, "global options.direct", "str"), "\"0\"");
    assert_contains(report, "\njobs.0.job options.iodepth str \"4\"\n");
    assert_contains(report,
                    "\njobs.0.job options.numjobs str \"2\"\njobs.0.job options.bs str \"4k\"");
    ck_assert_str_eq(member(report, "jobs.0.job options.rw", "str"), "\"randrw\"");
    assert_lacks(report, "time_based");
    ck_assert_str_eq(member(report, "jobs.0.jobname", "str"), "\"mix\"");
    ck_assert(whole(report, "jobs.0.error") == 0);
    for (int side = 0; side < 2; side++) {
        const char *of = side ? "jobs.0.write." : "jobs.0.read.";

        for (size_t i = 0; i < COUNT_OF(wholes); i++)
            ck_assert_msg(whole(report, test_format("%s%s", of, wholes[i])) > 0, "%s", wholes[i]);
        for (size_t i = 0; i < COUNT_OF(reals); i++)
            ck_assert_msg(real(report, test_format("%s%s", of, reals[i])) > 0, "%s", reals[i]);
        ck_assert(whole(report, test_format("%siops_min", of)) >= 0);
        ck_assert(real(report, test_format("%siops_stddev", of)) >= 0);
        ck_assert(real(report, test_format("%sbw_dev", of)) >= 0);
        ck_assert(total(report, test_format("%sclat_ns.bins.", of)) ==
                  whole(report, test_format("%sclat_ns.N", of)));
    }
    ck_assert(whole(report, "jobs.0.sync.lat_ns.percentile.99.000000") > 0);
    assert_between(real(report, "jobs.0.usr_cpu") + real(report, "jobs.0.sys_cpu"), 0.001, 100.001);
    ck_assert(whole(report, "jobs.0.ctx") > 0);
    assert_near(total(report, "jobs.0.latency_ns.") + total(report, "jobs.0.latency_us.") +
                    total(report, "jobs.0.latency_ms."),
                100, 0.001);
    member(report, "diskspd.trust", "str");
    assert_contains(shell_ok(FIO "--help").out, "json+");
}

TEST(text_and_terse_match_the_patterns_of_scripts)
{
    /* The name gets into a warning, since time_based lacks a runtime. */
    write_text("read: IOPS=1 BW=1 lat avg=1 READ: bw=1 write: WRITE:", "[job]\ntime_based\n");

    const char *out = quiet(shell_ok(FIO "--size=1m --rw=rw --append-terse read:*"));
    const char *text = strchr(out, '\n');

    assert_contains(text, "\n  Warning: ");
    ck_assert_str_eq(through(text, "grep -Ec 'read ?:|write:|IOPS=|BW='"), "2\n");
    ck_assert_str_eq(
        through(text, "grep -Ec '^  (read|write): IOPS=[0-9.]+k?, BW=[0-9.]+[KMG]?i?B/s '"), "2\n");
    ck_assert_str_eq(
        through(text, "grep ' lat.*avg' | grep -Ec '^     lat \\(.sec\\): .*avg= ?[0-9.]+,'"),
        "2\n");
    ck_assert_str_eq(through(text, "grep -c ' lat.*avg'"), "2\n");
    ck_assert_str_eq(through(text, "grep -E 'READ:|WRITE:|: bw=' | cut -c1-12"),
                     "   READ: bw=\n  WRITE: bw=\n");
    ck_assert_str_eq(through(out, "awk -F';' 'NR == 1 { print $1, $3, $4, $5, $6 + $47, "
                                  "($7 $8 $9 $48 $49 $50) ~ /^[1-9][0-9]+$/, (NF - 121) % 9 }'"),
                     "3 job 0 0 1024 1 0\n");
}

static const char *const layouts[] = {
    "",
    "--gtod_reduce=1",
    "--lat_percentiles=1 --percentile_list=99.999:50 --description=words",
    "--unified_rw_reporting=1 --disable_lat=1 --kb_base=1000 --unit_base=1",
    "--clat_percentiles=0 --numjobs=2",
};

TEST_EACH(layouts_are_those_of_fio, layouts)
{
    /* Each leaves what does not depend on the timing, or on which disks count their requests. */
    static const char *const keys = "grep -v '^diskspd\\|^disk_util' | sed 's/ [^ ]*$//; /str /d'";
    static const char *const fields =
        "sed 's/^3;[^;]*//; s/=[0-9]*/=/g; s/;[0-9]*\\.[0-9]*\\(%\\?\\)\\([;]\\)/;F\\1\\2/g' "
        "| sed 's/;[0-9]*\\.[0-9]*\\(%\\?\\)\\(;\\|$\\)/;F\\1\\2/g; "
        "s/;[0-9]\\+;/;N;/g; s/;[0-9]\\+;/;N;/g'";
    static const char *const lines =
        "sed -n '/groupid=/,/^Trust/p' | grep -v '^$\\|^Trust\\|slat\\|^  lat (\\|samples=' "
        "| sed 's/pid=.*//; s/(.sec)//; s/ *[0-9][0-9.]*[kKMGT]\\?i\\?/N/g'";
    const char *seen[2][3];

    skip_unless_installed("fio");
    for (int ours = 0; ours < 2; ours++) {
        const char *all =
            shell_ok("rm -f mix.*; %s --output-format=terse,json,normal --disk_util=0 " MIXED "%s",
                     ours ? FIO : "fio", layouts[_i])
                .out;

        seen[ours][0] = through(flat(through(all, "sed -n '/^{/,/^}/p'")), keys);
        seen[ours][1] = through(through(all, "grep '^3;'"), fields);
        seen[ours][2] = through(all, lines);
    }
    for (int format = 0; format < 3; format++) {
        write_text("theirs", seen[0][format]);
        write_text("ours", seen[1][format]);
        shell_ok("diff theirs ours");
    }
}

#define ON_MODEL "--filename=%s --direct=1 --diskspd-overwrite=%s "

TEST(figures_agree_with_the_disks_log)
{
    struct model_disk disk = model_start(
        "m",
        (struct model){ .service_us = 2100,
                        .durable_us = 9000,
                        .faults = { { MODEL_SLOW, MODEL_READ, .nth = 9, .slow_us = 120000 } } });
    const char *report = report_of(ON_MODEL "--name=a --size=1m --bs=8k --rw=randrw --fdatasync=4",
                                   disk.path, disk.path);
    struct model_log log = model_log(&disk);
    double reads = (double)model_only(log, MODEL_READ).count;
    double writes = (double)model_only(log, MODEL_WRITE).count;
    struct model_log moved = model_only(log, MODEL_READ | MODEL_WRITE);
    double least_ms =
        (double)(moved.requests[moved.count - 1].reply_ns - moved.requests->arrival_ns) / 1e6;
    double runtime_ms = whole(report, "jobs.0.read.runtime");

    ck_assert(reads + writes == 128);
    ck_assert(whole(report, "jobs.0.read.total_ios") == reads);
    ck_assert(whole(report, "jobs.0.write.io_bytes") == writes * 8192);
    ck_assert(whole(report, "jobs.0.write.io_kbytes") == writes * 8);
    assert_between(whole(report, "jobs.0.sync.lat_ns.N"), (writes - 4) / 4,
                   (double)model_only(log, MODEL_FLUSH).count);
    ck_assert(runtime_ms >= least_ms);
    assert_between(real(report, "jobs.0.read.iops"), reads * 1000 / runtime_ms - 0.001,
                   reads * 1000 / (runtime_ms - 1));
    assert_near(whole(report, "jobs.0.read.bw"), real(report, "jobs.0.read.iops") * 8, 1);
    ck_assert(whole(report, "jobs.0.read.clat_ns.min") >= 2100000);
    ck_assert(whole(report, "jobs.0.read.clat_ns.percentile.99.990000") >= 120000000);
    ck_assert(whole(report, "jobs.0.sync.lat_ns.min") >= 11100000);
    ck_assert(total(report, "jobs.0.latency_us.") + real(report, "jobs.0.latency_ms.2") == 0);
    ck_assert(real(report, "jobs.0.latency_ms.4") > 0);
    ck_assert(real(report, "jobs.0.iodepth_level.1") == 100);
    ck_assert(whole(report, "jobs.0.ctx") >= 64);
}

TEST(a_stall_shows_in_the_samples_and_one_past_the_end_in_the_latencies)
{
    struct model_disk disk = model_start(
        "m",
        (struct model){ .service_us = 2000,
                        .faults = { { MODEL_STALL, MODEL_READ, .nth = 20, .stall_ms = 1700 } } });
    const char *report = report_of(
        ON_MODEL "--name=a --size=8m --ioengine=libaio --iodepth=8 " TIMED, disk.path, disk.path);

    ck_assert(whole(report, "jobs.0.read.iops_samples") == 2);
    ck_assert(whole(report, "jobs.0.read.iops_min") == 0);
    /* The eight that were out at the end are in no sample. */
    ck_assert(whole(report, "jobs.0.read.iops_max") ==
              2 * (whole(report, "jobs.0.read.total_ios") - 8));
    ck_assert(whole(report, "jobs.0.read.lat_ns.max") >= 1.6e9);
    ck_assert(real(report, "jobs.0.iodepth_level.8") > 0);
    ck_assert(real(report, "jobs.0.iodepth_level.16") == 0);
}

TEST(jobs_that_run_in_turn_do_not_add_their_rates)
{
    const char *report = report_of("--size=1m --group_reporting --time_based --runtime=200ms "
                                   "--name=a --name=b --startdelay=400ms");

    /* It lasts until the request that was out after 600 ms has completed, and is rounded up. */
    double runtime_ms = whole(report, "jobs.0.read.runtime");
    double ios = whole(report, "jobs.0.read.total_ios");

    assert_between(runtime_ms, 600, 601 + whole(report, "jobs.0.read.lat_ns.max") / 1e6);
    ck_assert(whole(report, "jobs.0.job_runtime") == 400);
    assert_between(real(report, "jobs.0.read.iops"), 1000 * ios / runtime_ms - 1,
                   1000 * ios / (runtime_ms - 1) + 1);
}

/* What fio 3.33 reports for the same files. */
TEST(results_and_groups_are_formed_as_in_fio)
{
    write_text("1.fio", "[global]\nsize=64k\n[a]\nnumjobs=2\n[b]\ngroup_reporting\nnumjobs=2\n"
                        "[c]\nnrfiles=2\n[d]\nstats=0\n[e]\nnew_group\n[f]\nstats=0\n"
                        "[g]\ngroup_reporting\n[h]\nstonewall\ngroup_reporting\n");
    write_text("2.fio", "[i]\nsize=8k\n");
    ck_assert_str_eq(shell_ok(FIO "--minimal 1.fio 2.fio | cut -d';' -f3,4,6 | tr '\\n' ' '").out,
                     "a;0;64 a;0;192 c;0;64 e;1;128 h;2;64 i;3;8 ");
}

TEST(a_job_that_only_creates_is_reported_with_zeros)
{
    const char *report = report_of("--name=a --size=1m --create_only=1");

    ck_assert(whole(report, "jobs.0.error") == 0);
    ck_assert(whole(report, "jobs.0.read.io_bytes") + whole(report, "jobs.0.write.io_bytes") == 0);
}

TEST(users_text_breaks_no_format)
{
    static const char *const job = "--size=8k --filename=f --name='a\"\\;\nb' "
                                   "--description='<&\t;\x01\xff'";
    const char *report = report_of("%s", job);

    ck_assert_str_eq(member(report, "jobs.0.jobname", "str"), "\"a\\\"\\\\;\\nb\"");
    assert_contains(member(report, "jobs.0.desc", "str"), "<&\\t;");
    ck_assert_str_eq(
        shell_ok(FIO "--minimal --disk_util=0 %s | awk -F';' '{ print NF, $6 }'", job).out,
        "122 8\n");
}

TEST(large_numbers_have_no_exponent)
{
    shell_ok(
        FIO MIXED
        "--diskspd-out=r.xml && sed -i '/<Work/ { s/ Bytes=\"[0-9]*/ Bytes=\"5000000000000000/; "
        "s/Second=\"[0-9]*/Second=\"3000000000000/; s/Iops=\"[0-9]*/Iops=\"3000000000/ }' r.xml");

    const char *report = flat(shell_ok("diskspd --report r.xml -Rfio-json").out);

    ck_assert_str_eq(member(report, "jobs.0.read.io_bytes", "int"), "5000000000000000");
    ck_assert_str_eq(member(report, "jobs.0.read.bw", "int"), "2929687500");
    assert_contains(shell_ok("diskspd --report r.xml -Rfio-terse").out,
                    ";4882812500000;2929687500;3000000000;");
    assert_contains(shell_ok("diskspd --report r.xml -Rfio-text").out,
                    "IOPS=3000M, BW=2794GiB/s (3000GB/s)(4547TiB/");
}

TEST(output_is_replaced_each_time_and_is_what_the_result_gives)
{
    for (int i = 0; i < 2; i++)
        ck_assert_str_eq(quiet(shell_ok(FIO MIXED "--output=out --output-format=normal,json,terse "
                                                  "--diskspd-out=r.xml --diskspd-out=r.html")),
                         "");
    /* A copy has no mark, like any file where there are no extended attributes. */
    shell_ok("cat out > copy && " FIO MIXED "--output=copy");
    ck_assert_str_eq(shell_ok("echo *").out, "copy mix.0.0 out r.html r.xml\n");
    skip_unless_installed("xsltproc");
    shell_ok("for name in terse json text; do xsltproc \"$SOURCE_ROOT/xslt/fio-$name.xsl\" r.xml; "
             "done | cmp - out");
}

TEST(output_is_never_a_target_or_a_job_file)
{
    write_text("j.fio", "[a]\nsize=8k\n");
    shell_ok(FIO "j.fio && cp a.0.0 a.before && cp j.fio j.before");
    ck_assert_int_ne(shell(FIO "j.fio --output=a.0.0").status, 0);
    ck_assert_int_ne(shell(FIO "j.fio --output=./j.fio").status, 0);
    shell_ok("cmp a.0.0 a.before && cmp j.fio j.before");
}

TEST(a_failure_is_in_every_job_and_replaces_the_earlier_figures)
{
    struct model_disk disk = model_start(
        "m",
        (struct model){ .faults = { { MODEL_ERROR, MODEL_WRITE, .nth = 1, .error = ENOSPC } } });

    shell_ok(FIO JSON "--name=a --size=8k --output=out");
    shell_expect(
        1, FIO JSON ON_MODEL "--output=out --size=1m --name=a --rw=write --name=b --stonewall",
        disk.path, disk.path);

    const char *report = flat(read_text("out"));

    ck_assert(whole(report, "jobs.0.error") == ENOSPC);
    ck_assert(whole(report, "jobs.1.error") == EINTR);
    assert_contains(member(report, "diskspd.failures.0", "str"), "No space");
}

TEST(wrong_data_is_an_error_although_the_writes_were_measured)
{
    struct model_disk disk =
        model_start("m", (struct model){ .stores_data = true,
                                         .faults = { { MODEL_CORRUPT, MODEL_WRITE, .nth = 3 } } });

    assert_contains(
        shell_expect(1, FIO ON_MODEL "--minimal --name=a --size=64k --rw=write --verify=md5",
                     disk.path, disk.path)
            .out,
        ";a;0;84;");
}

TEST(an_interrupted_job_has_an_error)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct job job = job_start("exec " FIO ON_MODEL "--minimal --name=a --time_based --runtime=50",
                               disk.path, disk.path);

    wait_until(model_request_count(&disk) > 50);
    kill(job.pid, SIGINT);
    assert_contains(expect_status(job_wait(job), 128 + SIGINT).out, ";a;0;4;");
}

TEST(repeats_report_the_middle_round)
{
    const char *report = report_of("--name=a --size=1m --diskspd-repeat=3 --diskspd-out=r.xml");

    ck_assert_str_eq(
        shell_ok("sed -n 's/.*<Work.* Iops=\"\\([0-9.]*\\).*/\\1/p' r.xml | sort -n | sed -n 2p")
            .out,
        test_format("%.6f\n", real(report, "jobs.0.read.iops")));
    ck_assert(whole(report, "diskspd.runs") == 3);
    assert_lacks(report, "jobs.1.");
}

TEST(a_search_reports_the_depth_that_it_found)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    const char *report =
        report_of(ON_MODEL "--name=a --ioengine=libaio --iodepth=3 --latency_target=5s "
                           "--latency_window=200ms --latency_percentile=50",
                  disk.path, disk.path);

    ck_assert(whole(report, "jobs.0.latency_depth") == 3);
    ck_assert(whole(report, "jobs.0.latency_target") == 5000000);
    ck_assert(real(report, "jobs.0.latency_percentile") == 50);
    assert_lacks(report, "jobs.1.");
}

TEST(a_profile_groups_its_targets_and_keeps_its_hash)
{
    static const char form[] =
        "<Profile><TimeSpans><TimeSpan><MeasureLatency>true</MeasureLatency><Defaults><Target>"
        "<FileSize>1M</FileSize><Passes>1</Passes></Target></Defaults><Targets>"
        "<Target><Path>a</Path>%s</Target><Target><Path>b</Path></Target>"
        "<Target><Path>c</Path>%s</Target></Targets></TimeSpan></TimeSpans></Profile>";

    write_text("plain.xml", test_format(form, "", ""));
    write_text("p.xml",
               test_format(form, "<Reporting Group='db'><Percentile>42</Percentile></Reporting>",
                           "<Reporting Group='db'/>"));

    const char *report = flat(shell_ok("diskspd -X p.xml -Rfio-json --out r.xml").out);

    ck_assert_str_eq(member(report, "jobs.0.jobname", "str"), "\"db\"");
    ck_assert(whole(report, "jobs.0.read.io_bytes") == 2 * MIB);
    ck_assert(whole(report, "jobs.0.read.clat_ns.percentile.42.000000") > 0);
    ck_assert(whole(report, "jobs.1.read.io_bytes") == MIB);
    ck_assert_str_eq(shell_ok("diskspd -X plain.xml -Rxml | grep ProfileHash").out,
                     shell_ok("grep ProfileHash r.xml").out);
    shell_ok("xmllint --noout --schema \"$SOURCE_ROOT/schema/results.xsd\" r.xml");
}

TEST(results_of_windows_and_of_the_release_give_valid_json)
{
    static const char *const files[] = { "windows-result.xml", "format-1/result.xml" };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *report = flat(
            shell_ok("diskspd --report \"$SOURCE_ROOT/tests/fixtures/%s\" -Rfio-json", files[i])
                .out);

        ck_assert(real(report, "jobs.0.read.iops") + real(report, "jobs.0.write.iops") > 0);
    }
}

TEST(a_stall_across_the_end_is_in_the_runtime)
{
    struct model_disk disk = model_start(
        "m",
        (struct model){ .service_us = 1000,
                        .faults = { { MODEL_STALL, MODEL_READ, .nth = 20, .stall_ms = 2500 } } });
    const char *fields = shell_ok("diskspd-fio --name=a --filename=%s --direct=1 --time_based "
                                  "--runtime=1 --minimal | cut -d';' -f6,9",
                                  disk.path)
                             .out;

    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_READ).count, 20);
    assert_contains(fields, "80;");
    ck_assert_int_ge(strtol(strchr(fields, ';') + 1, NULL, 10), 2500);
}
