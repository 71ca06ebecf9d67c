/* What a refresh costs, and what it leaves alone. The tests of crashes are in e2e/saves_test.c. */
#include "store/result_file.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "store/occupant.h"
#include "support/devices.h"
#include "support/model_fs.h"
#include "support/shell.h"

#define HEAD "<Results>\n  <System>\n"

static struct destination destination;
static struct spool spool;
static struct result_file file;
static struct error err;

static void add(const char *text)
{
    ck_assert(spool_append(&spool, text, strlen(text), &err));
}

static void add_mib(size_t count)
{
    char *blanks = test_keep(memory_zeroed(MIB + 1, 1));

    memset(blanks, ' ', MIB);
    while (count-- > 0)
        add(blanks);
}

static void start(const char *path)
{
    ck_assert(spool_open(&spool, &err) && destination_claim(&destination, path, false, &err));
    add(HEAD);
    ck_assert(result_file_open(&file, &destination, &spool, (struct resumed_part){ 0 },
                               &(struct document_totals){ 0 }, &err));
}

static void finish_run(void)
{
    ck_assert(result_file_save(&file, &spool, &(struct document_totals){ .runs = 1 }, &err));
}

static void refresh(const char *tail, double seconds)
{
    result_file_refresh(&file, &spool, tail, seconds);
    wait_until((result_file_look(&file), !file.refresh));
}

static double bytes_written(void)
{
    return strtod(strstr(read_text("/proc/self/io"), "wchar:") + strlen("wchar:"), NULL);
}

TEST(a_save_writes_only_what_is_new)
{
    start("r.xml");
    add_mib(8);
    finish_run();
    refresh("first", 1);

    double before = bytes_written();

    for (int i = 0; i < 10; i++) {
        refresh("so far", 1);
        add("run\n");
        finish_run();
    }
    refresh("last", 1);
    assert_between(bytes_written() - before, 1, 64 * KIB);
    ck_assert_str_eq(read_text("r.xml") + strlen(HEAD) + 8 * MIB,
                     "run\nrun\nrun\nrun\nrun\nrun\nrun\nrun\nrun\nrun\nlast");
    result_file_close(&file);
    ck_assert_str_eq(shell_ok("ls -A").out, "r.xml\n");
}

TEST(a_resumed_result_is_not_copied_during_a_run_and_keeps_the_longer_try)
{
    ck_assert(spool_open(&spool, &err));
    add(HEAD);
    add_mib(4);
    shell_ok("printf '" HEAD "%%4194304sold try' '' >r.xml");
    ck_assert(destination_claim(&destination, "r.xml", true, &err));
    ck_assert(result_file_open(&file, &destination, &spool,
                               (struct resumed_part){ spool.bytes, 600 },
                               &(struct document_totals){ .runs = 1 }, &err));

    double before = bytes_written();

    refresh("new try", 599);
    ck_assert_str_eq(read_text("r.xml") + spool.bytes, "old try");
    refresh("new try", 601);
    ck_assert_str_eq(read_text("r.xml") + spool.bytes, "new try");
    assert_between(bytes_written() - before, 1, 64 * KIB);
}

TEST(a_hard_link_and_the_permissions_stay_as_they_were)
{
    struct stat status;

    start("r.xml");
    refresh("first", 1);
    shell_ok("ln r.xml backup && chmod 640 r.xml");
    for (int i = 0; i < 3; i++) {
        refresh("later", 2);
        ck_assert(stat("r.xml", &status) == 0 && (status.st_mode & 0777) == 0640);
    }
    ck_assert_str_eq(read_text("backup"), HEAD "first");
    ck_assert_str_eq(read_text("r.xml"), HEAD "later");
}

TEST(a_removed_file_comes_back_and_a_users_file_stays)
{
    const char *notes = test_format("%300s", "my notes");

    start("r.xml");
    refresh("first", 1);
    shell_ok("rm r.xml");
    refresh("second", 2);
    ck_assert_str_eq(read_text("r.xml"), HEAD "second");
    write_text("r.xml", notes);
    refresh("third", 3);
    ck_assert_str_eq(read_text("r.xml"), notes);
    finish_run();
    ck_assert_str_eq(read_text("r.xml.kept"), notes);
    ck_assert_str_eq(read_text("r.xml"), HEAD UNFINISHED_MARK "</Results>");
}

TEST(a_file_system_without_links_is_refreshed_too)
{
    model_fs_start("m", (struct model){ 0 });
    start("m/r.xml");
    for (int i = 0; i < 3; i++) {
        add("run\n");
        finish_run();
        refresh("so far", 1);
    }
    ck_assert_str_eq(read_text("m/r.xml"), HEAD "run\nrun\nrun\nso far");
    ck_assert_str_eq(shell_ok("ls -A m").out, "r.xml\n");
}

TEST_CASES(a_refresh_without_room_leaves_the_last_one, 2)
{
    mount_small("tmpfs", 64 * KIB, "fs");
    if (_i)
        shell_ok("touch fs/a fs/r.xml && mount --bind fs/a fs/r.xml");
    start("fs/r.xml");
    refresh("first", 1);
    refresh(test_format("%70000s", "second"), 2);
    ck_assert(file.is_stale);
    ck_assert_str_eq(read_text("fs/r.xml"), HEAD "first");
    refresh("third", 3);
    ck_assert(!file.is_stale);
    ck_assert_str_eq(read_text("fs/r.xml"), HEAD "third");
}
