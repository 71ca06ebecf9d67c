/* --resume joins only runs that belong together, and hides no loss. */
#include <signal.h>
#include <unistd.h>

#include "e2e/trial.h"
#include "support/devices.h"

#define REPEATS "diskspd -c1M -b4K -W0 -d0.02 --repeat 4 --out r.xml "

/* Leaves the result as a kill after its first run would. */
static void keep_first_run(void)
{
    static const char run_end[] = "\n  </TimeSpan>\n";
    const char *xml = read_text("r.xml");

    write_bytes("r.xml", xml, (size_t)(strstr(xml, run_end) - xml) + strlen(run_end));
}

/* Release 1.0 did not name its files. */
static void drop_identities(void)
{
    shell_ok("sed -i '/<File /d' r.xml");
}

static const char *refusal(int status, const char *command)
{
    const char *before = read_text("r.xml");
    const char *err = shell_expect(status, "%s --resume", command).err;

    ck_assert_str_eq(read_text("r.xml"), before);
    return err;
}

static void assert_resumes(const char *command)
{
    assert_contains(shell_ok("%s --resume", command).err, "at run 2");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Summary[@End='complete']"), 4);
}

TEST_CASES(an_unmounted_volume_is_refused_until_it_is_back, 4)
{
    const char *command = _i & 1 ? REPEATS "--set RemoveAfter=true v/t.dat" : REPEATS "v/t.dat";
    const char *device = mount_small("ext4", 16 * MIB, "v");

    shell_ok("%s", command);
    keep_first_run();
    if (_i & 2)
        drop_identities();
    shell_ok("umount v");

    const char *err = refusal(3, command);

    assert_contains(err, "another volume");
    assert_contains(err, device);
    ck_assert_int_ne(access("v/t.dat", F_OK), 0);
    shell_ok("mount %s v", device);
    assert_resumes(command);
}

TEST(runs_without_an_outcome_are_joined_by_runs_with_one)
{
    shell_ok(REPEATS "-L t.dat");
    keep_first_run();
    shell_ok("sed -i '/<Outcome/,/<\\/Outcome>/d' r.xml");
    assert_resumes(REPEATS "-L t.dat");
    assert_valid(read_text("r.xml"), "schema/results.xsd");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Outcome"), 3);
    ck_assert_int_eq(
        (int)xpath_number(shell_ok("diskspd --report r.xml --baseline r.xml -Rxml").out,
                          "//Baseline/@Runs"),
        4);
}

TEST_CASES(a_change_of_version_is_recorded, 2)
{
    shell_ok(REPEATS "t.dat");
    keep_first_run();
    if (_i == 1)
        shell_ok("sed -i 's,<Version>[0-9.]*<,<Version>1.0.0<,' r.xml");
    assert_resumes(REPEATS "t.dat");
    ck_assert_int_eq(
        xpath_count(read_text("r.xml"), "//Warning[contains(., 'begun by diskspd 1.0.0')]"), _i);
}

TEST(a_volume_may_come_back_under_another_device_number)
{
    mount_device(loop_device("image", 16 * MIB, 0), "ext4", "v");
    shell_ok(REPEATS "v/t.dat");
    keep_first_run();
    shell_ok("umount v && cp image copy");
    shell_ok("mount %s v", loop_device("copy", 0, 0));
    assert_resumes(REPEATS "v/t.dat");
    assert_contains(xpath_text(read_text("r.xml"), "/Results/Warnings"), "If that is a copy");
}

TEST(text_after_a_result_is_not_lost_to_resuming)
{
    shell_ok(REPEATS "t.dat && cp r.xml whole.xml && echo my notes >> r.xml");
    assert_contains(refusal(3, REPEATS "t.dat"), "other text follows its result");
    assert_contains(read_text("r.xml"), "my notes");
    shell_ok("cp whole.xml r.xml && echo >> r.xml && head -c 5000 /dev/zero >> r.xml");
    shell_ok(REPEATS "t.dat --resume");
}

TEST_CASES(a_replaced_or_missing_file_is_refused, 2)
{
    shell_ok(REPEATS "t.dat");
    keep_first_run();
    shell_ok("mv t.dat kept.dat %s", _i ? "&& cp kept.dat t.dat" : "");
    assert_contains(refusal(3, REPEATS "t.dat"), _i ? "replaced" : "is gone");
    shell_ok("mv kept.dat t.dat");
    assert_resumes(REPEATS "t.dat");
}

TEST_CASES(a_fill_that_was_removed_is_not_taken_as_done, 2)
{
    const char *command = "diskspd -X $SOURCE_ROOT/profiles/burn-in.xml --set FileSize=4M "
                          "--set RemoveAfter=true -d3 --out r.xml t.dat";

    shell_ok("%s", command);
    keep_first_run();
    if (_i)
        drop_identities();
    assert_contains(refusal(3, command), "time span 1 filled");
}

static const struct {
    struct model_fault fault;
    const char *flags, *kept; /* NULL if nothing was lost */
} failures[] = {
    { { MODEL_LOSE, MODEL_WRITE, .nth = 6 }, "-Su --set Verify=true", "stale block" },
    { { MODEL_ERROR, MODEL_READ, .nth = 2 }, "-Su --set Verify=true", "read of" },
    { { MODEL_ERROR, MODEL_FLUSH, .nth = 2 }, "", "cached writes were lost" },
    { { MODEL_ERROR, MODEL_WRITE, .nth = 6 }, "-Su", NULL },
};

TEST_EACH(only_a_failure_that_lost_nothing_is_tried_again, failures)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 4 * BLOCK,
                                                              .stores_data = true,
                                                              .faults = { failures[_i].fault } });
    const char *command = test_format("diskspd -b4K -w100 -o1 -W0 --set Passes=1 --repeat 4 %s "
                                      "--out r.xml --overwrite %s %s",
                                      failures[_i].flags, disk.path, disk.path);

    shell_expect(1, "%s", command);
    if (failures[_i].kept)
        assert_contains(refusal(1, command), failures[_i].kept);
    else
        assert_resumes(command);
}

static const struct model_fault passing_faults[] = {
    { MODEL_ERROR, MODEL_READ, .nth = 2 },
    { MODEL_ERROR, MODEL_READ, .nth = 10 },
    { MODEL_STALL, MODEL_READ, .nth = 10, .stall_ms = 1500 },
};

TEST_EACH(a_second_try_hides_no_failure_of_the_storage, passing_faults)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .size_bytes = 4 * BLOCK, .faults = { passing_faults[_i] } });
    const char *command =
        test_format("diskspd -b4K -o1 -Su -W0 --set Passes=1 --set IoTimeout=0.5 --repeat 4 "
                    "--require 'errors<1' --out r.xml --out r.junit.xml --resume %s",
                    disk.path);

    shell_expect(1, "%s", command);
    sleep_ms(passing_faults[_i].stall_ms);
    for (int tries = 0; tries < 2; tries++) {
        assert_contains(shell_expect(5, "%s", command).out, "the storage failed in a run");
        assert_valid(read_text("r.xml"), "schema/results.xsd");
        ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Summary[@End='complete']"), 4);
        ck_assert_int_eq(xpath_count(read_text("r.xml"), "//FailedTry/Failure"), 1);
        ck_assert_int_eq(xpath_count(read_text("r.junit.xml"),
                                     "//testcase/error[@type='failed' or @type='hung']"),
                         1);
    }
    shell_expect(5, "diskspd --report r.xml --require 'iops>1' -Rxml > again.xml");
    shell_expect(5, "diskspd --report again.xml --require 'iops>2'");
    assert_contains(shell_ok("diskspd --report r.xml -Rtext").out,
                    "made again after the storage failed");
}

TEST_CASES(a_second_try_hides_no_limit_that_the_interrupted_run_broke, 2)
{
    struct model_fault stall = { MODEL_STALL, MODEL_READ, .nth = 5, .stall_ms = 600 };
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 2000, .faults = { stall } });
    const char *flags =
        test_format("-Su -o1 -d1.5 --require 'max<%s' --out r.xml --resume", _i ? "20s" : "500ms");

    trial_interrupt(&disk, trial_start(&disk, "%s", flags), 10);
    trial_expect(_i ? 0 : 5, &disk, "%s", flags);
    assert_valid(read_text("r.xml"), "schema/results.xsd");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//FailedTry"), !_i);
}

#define RANDOM_SPAN                                                                                \
    "<TimeSpan><Warmup>0</Warmup><Duration>0.3</Duration><Targets><Target><Path>m/disk</Path>"     \
    "<BlockSize>%dK</BlockSize><Random>8K</Random><RequestCount>1</RequestCount>"                  \
    "<DisableOSCache>true</DisableOSCache></Target></Targets></TimeSpan>"

/* The block size tells the two time spans apart in the log. */
TEST_CASES(experiments_have_offsets_of_their_own_and_plain_time_spans_do_not, 2)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    write_text(
        "p.xml",
        test_format("<Profile><TimeSpans>" RANDOM_SPAN RANDOM_SPAN "</TimeSpans></Profile>", 4, 8));
    shell_ok("diskspd -Xp.xml %s", _i ? "--repeat 2" : "");

    struct model_log first = model_only(model_log(&disk), MODEL_READ), second = first;

    while (second.requests->length != 8 * KIB) {
        second.requests++;
        second.count--;
    }
    ck_assert_int_eq(strcmp(offsets_kib(first, 3), offsets_kib(second, 3)) != 0, _i);
}
