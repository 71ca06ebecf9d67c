/* diskspd-portable where there is only itself, /proc, /sys, /dev and a directory to measure. */
#include <signal.h>
#include <unistd.h>

#include "base/report_format.h"
#include "e2e/safety.h"
#include "support/devices.h"
#include "support/xpath.h"

#define SMALL "-W0 -d0.05 --set FileSize=4M"

/* Writes ./alone, which runs the file in such a root, with the scratch folder as /data. The mounts
 * are in a namespace of their own, and end with it. */
static void make_root(const char *mode)
{
    skip_unless_root();
    if (shell("mkdir root && unshare -m mount -t tmpfs root root").status != 0)
        test_skip("mounting in a namespace of its own is not allowed here");
    write_text(
        "alone",
        test_format("#!/bin/sh -e\n"
                    "[ -n \"$INSIDE\" ] || INSIDE=1 exec unshare -m \"$0\" \"$@\"\n"
                    "mount -t tmpfs root root\n"
                    "mkdir root/proc root/sys root/dev root/data\n"
                    "cp \"$BUILD_ROOT/diskspd-portable\" root/diskspd\n"
                    "mount -o remount,%s root\n"
                    "for name in proc sys dev; do mount --rbind /$name root/$name; done\n"
                    "mount --bind . root/data\n"
                    "[ ! -d volume ] || mount --bind volume root/data/volume\n"
                    "exec env -i \"$(command -v unshare)\" -R root -w /data /diskspd \"$@\"\n",
                    mode));
    shell_ok("chmod +x alone");
}

static const char *const modes[] = { "rw", "ro" };

TEST_EACH(a_shipped_profile_runs_in_a_directory_and_leaves_nothing, modes)
{
    make_root(modes[_i]);
    shell_ok("mkdir d");

    struct ran ran = shell_ok("./alone -X quick " SMALL " d -Rxml");

    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_str_eq(last_end(ran.out), "complete");
    ck_assert_double_gt(xpath_number(ran.out, "sum(//Thread/Target/WriteCount)"), 0);
    ck_assert_str_eq(shell_ok("ls -A d").out, "");
}

TEST(the_root_is_empty)
{
    make_root("ro");
    for (const char *const *path = (const char *const[]){ "/etc", "/lib", "/tmp", "/usr", NULL };
         *path; path++)
        assert_contains(shell_expect(3, "./alone -X %s", *path).err, "No such file");
}

TEST_EACH(each_back_end_reads_back_what_it_wrote, backend_flags)
{
    make_root("ro");
    ck_assert_str_eq(last_end(shell_ok("./alone " BRIEFLY " %s -c1M -w50 -t2 --set Verify=true "
                                       "-Rxml t.dat",
                                       backend_flags[_i])
                                  .out),
                     "complete");
}

static void expect_same_output(int status, const char *arguments)
{
    struct ran alone = shell_expect(status, "./alone %s", arguments);
    struct ran ordinary = shell_expect(status, "diskspd %s", arguments);

    ck_assert_msg(*alone.out || *alone.err, "%s printed nothing", arguments);
    ck_assert_msg(strcmp(alone.out, ordinary.out) == 0, "%s printed something else", arguments);
    ck_assert_str_eq(alone.err, ordinary.err);
}

static void expect_same_reports(const char *result)
{
    for (const char *const *format = report_format_names; *format; format++)
        expect_same_output(0, test_format("--report %s -R%s", result, *format));
}

TEST(an_experiment_gives_every_report_as_the_ordinary_program_does)
{
    const char *outputs = "";

    make_root("ro");
    for (const char *const *format = report_format_names; *format; format++)
        outputs = test_format("%s --out %s:r.%s", outputs, *format, *format);
    shell_ok("./alone -X quick " SMALL " --vary RequestCount=1,4 --repeat 2 t.dat %s", outputs);
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Summary[@End='complete']"), 4);
    for (const char *const *format = report_format_names; *format; format++)
        shell_ok("diskspd --report r.xml -R%s | cmp - r.%s", *format, *format);
    expect_same_reports("r.xml");
}

TEST(a_directory_alone_means_the_survey_inside_the_file)
{
    make_root("ro");
    shell_ok("mkdir d && ./alone -X survey -W0 -d0.02 d --out r.xml");
    ck_assert_int_gt(xpath_count(read_text("r.xml"), "/Results/Survey/Figure"), 0);
    ck_assert_str_eq(shell_ok("ls -A d").out, "");
    expect_same_reports("r.xml");

    const char *plan = shell_ok("./alone -X survey d --dry-run | grep ^Runs:").out;

    shell_ok("cp \"$SOURCE_ROOT/profiles/quick.xml\" survey");
    assert_contains(shell_ok("./alone d --dry-run").out, plan);
}

static const char *const stored[] = { "format-1/result.xml", "windows-result.xml" };

TEST_EACH(older_results_give_the_same_reports, stored)
{
    make_root("ro");
    shell_ok("cp \"$SOURCE_ROOT/tests/fixtures/%s\" r.xml", stored[_i]);
    expect_same_reports("r.xml");
}

TEST(an_interrupted_batch_is_resumed)
{
    static const char batch[] = "-X quick -W0 -d0.3 --set FileSize=4M --repeat 6 t.dat --out r.xml";

    make_root("ro");

    struct job job = job_start("exec ./alone %s", batch);

    wait_until(access("r.xml", F_OK) == 0 && strstr(read_text("r.xml"), "End=\"complete\""));
    kill(job.pid, SIGINT);
    expect_status(job_wait(job), 128 + SIGINT);
    assert_contains(shell_ok("./alone %s --resume", batch).err, "at run");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Summary[@End='complete']"), 6);
}

TEST(a_profile_of_file_scenarios_runs)
{
    make_root("ro");
    shell_ok("mkdir d && ./alone -X metadata --only create-shared,delete-shared "
             "--set shared.Count=64 d --out r.xml");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Summary[@End='complete']"), 2);
    ck_assert_double_eq(xpath_metric(read_text("r.xml"), "create.count"), 64);
    expect_same_reports("r.xml");
}

TEST(shipped_profiles_are_listed_printed_extended_checked_and_suggested)
{
    make_root("ro");
    write_text("mine.xml", "<Profile Extends='postgresql'/>");
    write_text("bad.xml", "<Profile Extends='quick'><Verbos>true</Verbos></Profile>");
    expect_same_output(0, "--list-profiles");
    expect_same_output(0, "-Rpxml -X mine.xml");
    expect_same_output(3, "--check bad.xml");
    expect_same_output(4, "--diff quick etcd");
    expect_same_output(3, "-X postgres t.dat");
    expect_same_output(1, "quick t.dat");
    shell_ok("./alone --check $(ls \"$SOURCE_ROOT/profiles\" | sed s/.xml//)");
}

static const struct {
    const char *encoding, *declared, *text;
} encoded[] = {
    { "UTF-16", "", "données 𝄞" },
    { "UTF-16BE", "", "données 𝄞" },
    { "WINDOWS-1252", "", "données à 5 €" },
    { "WINDOWS-1251", "<?xml version='1.0' encoding='windows-1251'?>", "данные" },
};

TEST_EACH(profiles_and_results_of_windows_are_read, encoded)
{
    make_root("ro");
    write_text("p.utf8", test_format("%s<Profile Extends='quick'><Description>%s</Description>"
                                     "</Profile>",
                                     encoded[_i].declared, encoded[_i].text));
    shell_ok("iconv -f UTF-8 -t %s p.utf8 >p.xml", encoded[_i].encoding);

    const char *result = shell_ok("./alone -X p.xml " SMALL " t.dat -Rxml").out;

    ck_assert_str_eq(xpath_text(result, "//Profile/Description"), encoded[_i].text);
    write_text("r.utf8", test_format("%s%s", encoded[_i].declared, strstr(result, "<Results")));
    shell_ok("iconv -f UTF-8 -t %s//TRANSLIT r.utf8 >r.xml", encoded[_i].encoding);
    assert_contains(shell_ok("./alone --report r.xml -Rhtml").out, encoded[_i].text);
    expect_same_output(0, "--report r.xml -Rhtml");
}

TEST(an_encoding_that_it_lacks_is_refused_with_advice)
{
    make_root("ro");
    write_text("p.xml", "<?xml version='1.0' encoding='Shift_JIS'?><Profile>\x93\xfa</Profile>");
    assert_contains(shell_expect(3, "./alone -Rp -X p.xml").err, "save the file as UTF-8");
}

static void write_stylesheet(const char *encoding, const char *body)
{
    write_text("own.xsl",
               test_format("<?xml version='1.0' encoding='%s'?>"
                           "<stylesheet version='1.0' xmlns='http://www.w3.org/1999/XSL/Transform' "
                           "xmlns:crypto='http://exslt.org/crypto'>"
                           "<include href='lib/format.xsl'/><output method='text' encoding='%s'/>"
                           "<template match='/'>%s</template></stylesheet>",
                           encoding, encoding, body));
}

TEST(a_users_stylesheet_works_or_says_what_it_lacks)
{
    static const char report[] = "./alone --report r.xml -Rown.xsl";

    make_root("ro");
    shell_ok("cp \"$SOURCE_ROOT/tests/fixtures/windows-result.xml\" r.xml");
    write_stylesheet("windows-1252", "5 \x80");
    ck_assert_str_eq(shell_ok(report).out, "5 \x80");
    write_stylesheet("Shift_JIS", "a");
    assert_contains(shell_expect(3, report).err, "Shift_JIS");
    write_stylesheet("UTF-8", "<value-of select='crypto:md5(1)'/>");
    assert_contains(shell_expect(3, report).err, "md5");
}

static void expect_kept(const char *arguments, const char *reason, const char *kept)
{
    const char *before = checksum(kept);

    assert_contains(shell_expect(1, "./alone " BRIEFLY " -w100 %s", arguments).err, reason);
    ck_assert_str_eq(checksum(kept), before);
}

TEST(files_and_devices_that_hold_data_are_guarded)
{
    make_root("ro");
    write_precious("data");
    expect_kept("data", "--overwrite", "data");

    const char *device = loop_device("image", 8 * MIB, 0);

    shell_ok("mkfs.ext4 -q -L payroll %s", device);
    expect_kept(device, "a file system (ext4) labelled \"payroll\"", device);
    shell_ok("wipefs -qa %s && echo label: gpt | sfdisk -q %s", device, device);
    expect_kept(device, "a partition table (gpt)", device);
    shell_ok("wipefs -qa %s && printf '\\1CD001\\1\\0%%32s%%-32s' '' DISC | dd of=%s bs=32K seek=1",
             device, device);
    expect_kept(device, "(iso9660) labelled \"DISC\"", device);
}

TEST(a_mounted_device_is_refused_even_with_consent_and_its_volume_is_described)
{
    make_root("ro");

    const char *device = mount_small("ext4", 16 * MIB, "volume");

    assert_contains(shell_ok("./alone -Rsxml volume").out, "ext4");
    shell_ok("mount -o remount,ro volume");
    expect_kept(test_format("--overwrite %s %s", device, device), "mounted on /data/volume",
                device);
}
