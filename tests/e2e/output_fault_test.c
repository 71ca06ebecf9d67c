/* A report that cannot be written is never a success. */
#include <unistd.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

static const char *const formats[] = { "text", "xml", "html", "json" };

TEST_EACH(full_standard_output_is_status_1, formats)
{
    struct ran ran = shell_expect(1, "diskspd " BRIEFLY " -c1M -R%s t > /dev/full", formats[_i]);

    assert_contains(ran.err, "No space left");
}

static const char *const other_printers[] = { "--help", "--version", "-Rpxml t",
                                              "-Rp t",  "-Rs",       "--dry-run -c1M t" };

TEST_EACH(whatever_prints_notices_a_full_standard_output, other_printers)
{
    assert_contains(shell_expect(1, "diskspd %s > /dev/full", other_printers[_i]).err,
                    "No space left");
}

TEST(pipe_closed_during_the_run_is_status_1_and_the_output_file_is_still_written)
{
    shell_ok("{ diskspd -W0 -d1 -g100i -c1M --out r.xml t; echo $? > status; } | "
             "until [ -e t ]; do sleep 0.01; done");
    ck_assert_str_eq(read_text("status"), "1\n");
    ck_assert_str_eq(last_end(read_text("r.xml")), "complete");
}

static const struct {
    const char *redirection;
    int status;
} closings[] = { { ">&-", 1 }, { "2>&-", 0 }, { "<&- >&- 2>&-", 1 } };

TEST_EACH(target_never_takes_the_place_of_a_closed_standard_stream, closings)
{
    shell_ok("diskspd " BRIEFLY " -c1M -Z t");
    shell_expect(closings[_i].status, "diskspd " BRIEFLY " -w100 -Z -v -P1 -f2M t %s",
                 closings[_i].redirection);
    shell_ok("head -c 1M /dev/zero | cmp - t");
}

static const char *const bad_places[] = { "missing/r.xml", "missing/r.html", "html:folder",
                                          "locked/r.json" };

TEST_EACH(output_file_that_cannot_be_made_is_found_before_the_first_run, bad_places)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    mount_small("tmpfs", MIB, "locked");
    shell_ok("mkdir folder && mount -o remount,ro locked");
    struct ran ran = shell_expect(1, "diskspd " BRIEFLY " --out %s m/disk", bad_places[_i]);

    assert_contains(ran.err, _i == 2 ? "folder" : bad_places[_i]);
    ck_assert_uint_eq(model_request_count(&disk), 0);
}

TEST(output_that_meets_a_full_disk_leaves_the_old_file_and_the_other_reports)
{
    mount_small("tmpfs", 8 * KIB, "fs");
    write_text("fs/r.html", "the earlier report");
    struct ran ran =
        shell_expect(1, "diskspd " BRIEFLY " -c1M -Rxml --out fs/r.html --out r.csv t");

    assert_contains(ran.err, "fs/r.html");
    ck_assert_str_eq(read_text("fs/r.html"), "the earlier report");
    ck_assert_str_eq(shell_ok("ls -A fs").out, "r.html\n");
    ck_assert_str_eq(last_end(ran.out), "complete");
    shell_ok("test -s r.csv");
}

TEST(xml_output_that_fills_its_disk_does_not_lose_what_was_measured)
{
    mount_small("tmpfs", 32 * KIB, "fs");
    struct ran ran = shell_expect(1, "diskspd " BRIEFLY " -c1M --repeat 40 -Rxml --out fs/r.xml t");

    assert_contains(ran.err, "No space left");
    assert_between(xpath_count(ran.out, "/Results/TimeSpan/Summary[@End='complete']"), 1, 39);
}

TEST(standard_output_holds_the_document_alone)
{
    struct ran ran = shell_ok("diskspd " BRIEFLY " -c1M -v -P100 -ft -t2 -f2M -Rxml t");

    assert_valid(ran.out, "schema/results.xsd");
    assert_contains(ran.err, "warning");
}
