/* --fit as a user meets it, on traces that are typed here. */
#include "e2e/files_trial.h"

/* Two disks of an MSR Cambridge trace: reads of 8 KiB on hm_0 and writes of 4 KiB on hm_1, each
 * 500 a second for two seconds. */
static void write_two_disks(void)
{
    shell_ok("awk 'BEGIN { for (i = 0; i < 2000; i++) printf "
             "\"1281663720%%08d,hm,%%d,%%s,%%d,%%d,100\\n\", "
             "i * 10000, i %% 2, i %% 2 ? \"Write\" : \"Read\", i * 7919 %% 1000 * 8192, "
             "i %% 2 ? 4096 : 8192 }' >two.csv");
}

TEST(the_busiest_disk_is_listed_first_however_late_it_appears)
{
    shell_ok("for disk in $(seq 30) 30; do echo 128166372003061629,hm,$disk,Read,0,4096,100; done "
             "> many.csv");

    const char *err = shell_expect(3, "diskspd --fit many.csv").err;

    assert_contains(err, "It has \"hm_30\" (2 requests), \"hm_1\" (1 request), ");
    assert_contains(err, " and 18 more");
}

TEST(of_several_disks_one_must_be_chosen)
{
    write_two_disks();

    struct ran ran = shell_expect(3, "diskspd --fit two.csv");

    ck_assert_str_eq(ran.out, "");
    assert_contains(ran.err, "\"hm_0\" (1,000 requests), \"hm_1\" (1,000 requests)");
    assert_contains(shell_expect(3, "diskspd --fit two.csv --disk hm_2").err, "no disk named hm_2");
    ck_assert_int_eq(xpath_count(shell_ok("diskspd --fit two.csv --disk all").out, "//Rate"), 2);

    ran = shell_ok("diskspd --fit two.csv --disk hm_1");
    ck_assert_str_eq(xpath_text(ran.out, "//WriteRatio"), "100");
    ck_assert_str_eq(xpath_text(ran.out, "//BlockSize"), "4K");
    ck_assert_str_eq(xpath_text(ran.out, "//Rate"), "500");
    ck_assert_str_eq(xpath_text(ran.out, "//DisableOSCache"), "true");
    assert_lacks(ran.out, "hm");
    assert_contains(ran.err, "1.95 MiB");
}

TEST(a_gzipped_trace_on_standard_input_gives_the_same_profile)
{
    write_two_disks();

    struct ran piped = shell_ok("gzip <two.csv | diskspd --fit - --disk all --quiet");

    ck_assert_str_eq(piped.out, shell_ok("diskspd --fit two.csv --disk all").out);
    ck_assert_str_eq(piped.err, "");
}

TEST(a_bad_line_gives_its_number_and_no_profile)
{
    write_text("t.csv", "time,op,offset,length\n0,read,0,512\n1,secret,0,512\n");

    struct ran ran = shell_expect(3, "diskspd --fit t.csv");

    ck_assert_str_eq(ran.out, "");
    assert_contains(ran.err, "t.csv, line 3");
    assert_lacks(ran.err, "secret");
}

TEST(a_trace_without_times_gives_no_rate)
{
    write_text("t.csv", "op,offset,length\nread,0,4096\nread,4096,4096\nread,8192,4096\n");
    ck_assert_int_eq(xpath_count(shell_ok("diskspd --fit t.csv").out, "//Rate"), 0);
}

static const struct {
    const char *arguments, *message;
} misuses[] = {
    { "--fit", "one trace" },
    { "--fit two.csv two.csv", "one trace" },
    { "--fit two.csv -b4K", "cannot accompany --fit" },
    { "--fit two.csv --out p.xml", "cannot accompany --fit" },
    { "--disk hm_0 -X quick .", "--disk goes with --fit" },
};

TEST_EACH(what_does_not_go_with_fit_is_refused, misuses)
{
    write_two_disks();
    assert_contains(shell_expect(3, "diskspd %s", misuses[_i].arguments).err, misuses[_i].message);
}

TEST(load_scales_a_fitted_profile_and_the_directory_is_left_as_it_was)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .workers_only = true });

    write_two_disks();
    shell_ok("diskspd --fit two.csv --disk all >p.xml");

    struct trial trial = files_run(&fs, "-d2 --set Load=40");

    assert_near(model_only(trial.log, MODEL_READ).count, 400, 40);
    assert_near(model_only(trial.log, MODEL_WRITE).count, 400, 40);
    ck_assert_str_eq(shell_ok("ls -A m").out, "");
}
