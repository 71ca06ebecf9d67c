/* --journal and --check-journal as users meet them. The seeded cuts are in power_cuts_test.c. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "support/devices.h"
#include "support/model.h"
#include "support/model_fs.h"
#include "support/shell.h"

#define WRITE "diskspd -w100 -W0 -b4K --set Verify=true "
#define PASS WRITE "--set Passes=1 "
#define ON_MODEL " --journal k/j --overwrite m/disk m/disk"
#define CHECK "diskspd --check-journal "

/* The journal is then k/j. It is in memory, since a sync of a busy disk can take seconds. */
static struct model_disk start_disk(struct model model)
{
    model_fs_start("k", (struct model){ .stores_data = true });
    model.size_bytes = model.size_bytes ? model.size_bytes : 64 * KIB;
    model.stores_data = true;
    return model_start("m", model);
}

/* The journal is then m/j, and the targets are in the scratch folder. */
static void start_journal_storage(void)
{
    model_fs_start("m", (struct model){ .stores_data = true });
}

static const struct {
    const char *flags;
    struct model_fault fault;
    unsigned durable;
} endings[] = {
    { "-Sh", { MODEL_ERROR, MODEL_WRITE, .nth = 11 }, 10 },
    { "-Sw", { MODEL_ERROR, MODEL_WRITE, .nth = 11 }, 10 },
    { "-Su", { MODEL_ERROR, MODEL_WRITE, .nth = 11 }, 0 },
    { "-Sb", { MODEL_ERROR, MODEL_WRITE, .nth = 11 }, 0 },
    { "-Su --set FlushEvery=4", { MODEL_ERROR, MODEL_WRITE, .nth = 11 }, 8 },
    { "-Su --set FlushEvery=4 --set FlushEvery.Between=true",
      { MODEL_ERROR, MODEL_WRITE, .nth = 11 },
      8 },
    /* The first flush comes before the run. */
    { "-Su --set FlushEvery=4", { MODEL_ERROR, MODEL_FLUSH, .nth = 4 }, 8 },
    { "-Su", { MODEL_ERROR, MODEL_FLUSH, .nth = 2 }, 0 },
    { "-Sb", { MODEL_ERROR, MODEL_FLUSH, .nth = 2, .count = MODEL_FOREVER, .error = EINVAL }, 0 },
    { "-Su", { MODEL_ERROR, MODEL_READ, .nth = 1 }, 16 },
    { "-Su --set FlushAtEnd=true", { MODEL_ERROR, MODEL_FLUSH, .nth = 3 }, 16 },
    { "-Su --set FlushAtEnd=true", { MODEL_ERROR, MODEL_FLUSH, .nth = 2 }, 0 },
};

TEST_EACH(only_what_the_storage_called_durable_counts, endings)
{
    start_disk((struct model){ .faults = { endings[_i].fault } });
    shell_expect(1, PASS "-o1 %s" ON_MODEL, endings[_i].flags);
    if (endings[_i].durable)
        assert_contains(shell_ok(CHECK "k/j m/disk").out,
                        test_format("m/disk: %u durable writes", endings[_i].durable));
    else
        assert_contains(shell_expect(5, CHECK "k/j m/disk").out, "no durable write");
}

TEST_CASES(a_mapped_write_is_durable_only_by_a_flush, 3)
{
    static const char *const flags[] = { "-Sm", "-Sm -Nn", "-Sm -Nv" };

    start_journal_storage();

    struct ran ran = shell_ok(PASS "-c64K %s --journal m/j t.dat", flags[_i]);

    expect_part(ran.err, "no write is durable before the flush that ends the run", _i < 2);
    assert_contains(shell_ok(CHECK "m/j t.dat").out, "16 durable writes");
    shell_ok("dd if=/dev/zero of=t.dat bs=4K count=1 conv=notrunc");
    assert_contains(shell_expect(1, CHECK "m/j t.dat").out,
                    _i < 2 ? ", flushed" : ", written through");
}

TEST(of_a_short_write_only_the_written_part_is_expected)
{
    start_disk((struct model){ .faults = { { MODEL_SHORT, MODEL_WRITE, .nth = 3 } } });
    shell_ok(PASS "-o1 -Sh --set Backend=sync" ON_MODEL);
    assert_contains(shell_ok(CHECK "k/j m/disk").out, "16 durable writes");
    shell_ok("dd if=/dev/zero of=m/disk bs=4K seek=2 count=1 conv=notrunc");
    assert_contains(shell_expect(1, CHECK "k/j m/disk").out, "lost: 2 KiB at offset 8192");
}

TEST(writes_reach_the_journal_while_the_worker_waits_and_outlast_the_process)
{
    start_disk((struct model){ .faults = { { MODEL_LOSE, MODEL_WRITE, .nth = 2 } } });

    struct job job = job_start("exec " PASS "-o1 -Sh -i3 -j600000" ON_MODEL);

    wait_until(strstr(shell(CHECK "k/j m/disk").out, "3 durable writes"));
    kill(job.pid, SIGKILL);
    ck_assert_int_eq(job_wait(job).status, 128 + SIGKILL);
    assert_contains(shell_expect(1, PASS "-Sh" ON_MODEL).err, "cut off");
    assert_contains(shell_expect(1, CHECK "k/j m/disk").out, "lost: 4 KiB at offset 4096");
}

TEST(a_new_file_and_its_folders_are_flushed_before_the_first_write)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .stores_data = true });

    model_fs_start("k", (struct model){ .stores_data = true });
    shell_ok("mkdir -p m/a/b && " PASS "-c64K -Sh -o1 --journal k/j m/a/b/t.dat");

    struct model_log log = model_log(&fs);
    unsigned folders = 0, files = 0;

    for (const struct model_request *at = log.requests;
         !(at->op == MODEL_WRITE && at->open_flags & O_DSYNC); at++) {
        folders += at->op == MODEL_FLUSH_DIRECTORY;
        files += at->op == MODEL_FLUSH && !at->data_only;
    }
    ck_assert_uint_eq(folders, 3);
    ck_assert_uint_eq(files, 1);
}

TEST(the_journal_and_its_name_are_synced)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .stores_data = true });

    shell_ok(PASS "-c64K -Sh --journal m/j t.dat");

    struct model_log log = model_only(model_log(&fs), MODEL_WRITE | MODEL_FLUSH);

    ck_assert_uint_eq(model_only(model_log(&fs), MODEL_FLUSH_DIRECTORY).count, 1);
    /* The first write only tests for room. */
    for (size_t i = 1; i < log.count; i++)
        ck_assert_int_eq(log.requests[i].op, i % 2 ? MODEL_WRITE : MODEL_FLUSH);
    ck_assert_int_eq(log.requests[log.count - 1].op, MODEL_FLUSH);
}

static const struct {
    struct model_fault fault;
    const char *words;
} journal_faults[] = {
    { { MODEL_ERROR, MODEL_WRITE, .nth = 6, .count = MODEL_FOREVER, .error = ENOSPC },
      "No space left" },
    { { MODEL_ERROR, MODEL_FLUSH, .nth = 4 }, "Input/output error" },
    { { MODEL_SLOW, MODEL_FLUSH, .nth = 3, .count = MODEL_FOREVER, .slow_us = 110000 },
      "late time after time" },
    { { MODEL_STALL, MODEL_FLUSH, .nth = 4, .stall_ms = 600000 }, "does not answer" },
};

TEST_EACH(a_journal_that_fails_or_falls_behind_ends_the_run, journal_faults)
{
    struct model_disk fs = model_fs_start(
        "m", (struct model){ .stores_data = true, .faults = { journal_faults[_i].fault } });
    struct job job =
        job_start("exec " WRITE "-c64K -Sw -o1 -g200i -d600 -Rxml --journal m/j t.dat");

    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(&fs);

    struct ran ran = expect_status(job_wait(job), 1);

    assert_contains(ran.err, "the latest writes are not covered");
    assert_contains(ran.err, journal_faults[_i].words);
    assert_contains(ran.out, "End=\"failed\"");
}

TEST(one_late_sync_is_told_by_the_run_and_by_the_check)
{
    model_fs_start("m", (struct model){ .stores_data = true,
                                        .faults = { { MODEL_SLOW, MODEL_FLUSH, .nth = 3,
                                                      .slow_us = 200000 } } });
    assert_contains(shell_ok(PASS "-c64K -Sh --journal m/j t.dat").err, "more than 100 ms");
    assert_contains(shell_ok(CHECK "m/j t.dat").out, "behind");
}

TEST(the_check_only_reads_and_bypasses_the_cache)
{
    struct model_disk disk = start_disk((struct model){ .cached = true });

    shell_ok(PASS "-Sh" ON_MODEL " && cp k/j j.before && chmod a-w k/j && cat m/disk >/dev/null");

    size_t before = model_request_count(&disk), bytes = 0;

    assert_contains(shell_ok(CHECK "k/j m/disk && cmp k/j j.before").out, "came to its end");

    struct model_log log = model_log(&disk);

    for (const struct model_request *at = log.requests + before; at < log.requests + log.count;
         at++) {
        ck_assert_int_eq(at->op, MODEL_READ);
        ck_assert_int_eq(at->open_flags & (O_ACCMODE | O_DIRECT), O_RDONLY | O_DIRECT);
        bytes += at->length;
    }
    ck_assert_uint_ge(bytes, 64 * KIB);
}

TEST(a_block_that_cannot_be_read_is_no_pass)
{
    start_disk((struct model){
        .faults = { { MODEL_ERROR, MODEL_READ, .nth = 1, .count = MODEL_FOREVER } } });
    shell_expect(1, PASS "-Sh" ON_MODEL);
    assert_contains(shell_expect(1, CHECK "k/j m/disk").err, "cannot be read: Input/output error");
}

static const struct {
    const char *change, *target;
    int status;
    const char *words;
} aftermaths[] = {
    { "truncate -s 42K t.dat", "t.dat", 1, "5 lost, 1 torn" },
    { "truncate -s 0 t.dat", "t.dat", 1, "It ends at offset 0" },
    { "rm t.dat", "t.dat", 1, "The file is gone" },
    { "truncate -s 0 t.dat; truncate -s 64K t.dat", "t.dat", 1, "16 lost" },
    { "truncate -s 64K u.dat; mv u.dat t.dat", "t.dat", 1, "16 lost" },
    { PASS "t.dat", "t.dat", 1, "stamps of another batch" },
    { "cp t.dat u.dat", "u.dat", 0, "PASSED" },
    { "mv t.dat u.dat; truncate -s 0 u.dat", "u.dat", 1, "the very file" },
    { "truncate -s 64K u.dat", "u.dat", 3, "is not the target" },
    { "true", "typo.dat", 3, "does not exist" },
    { "true", "/dev/no-such-disk", 3, "another name after a restart" },
    { "true", ".", 3, "is a directory" },
    { "true", "", 3, "each file or device that was written" },
    { "true", "-w100 t.dat", 3, "cannot accompany --check-journal" },
    { "rm m/j", "t.dat", 3, "No such file" },
    { "cp t.dat m/j", "t.dat", 3, "is not a journal" },
    { ": >m/j", "t.dat", 5, "INCONCLUSIVE" },
};

TEST_EACH(what_became_of_the_target_is_told_apart, aftermaths)
{
    start_journal_storage();
    shell_ok(PASS "-c64K -Sh --journal m/j t.dat && %s", aftermaths[_i].change);
    assert_contains(
        shell_expect(aftermaths[_i].status, CHECK "m/j %s 2>&1", aftermaths[_i].target).out,
        aftermaths[_i].words);
}

TEST(devices_are_known_by_their_data_or_identity_and_may_be_read_only)
{
    const char *a = loop_device("a.img", MIB, 4096), *b = loop_device("b.img", MIB, 0);
    const char *other = loop_device("c.img", MIB, 0);

    start_journal_storage();
    shell_ok(PASS "-Sh -f64K --journal m/j %s %s", a, b);
    shell_ok("cp a.img copy.img");

    const char *renamed = loop_device("copy.img", 0, 4096);

    shell_ok("blockdev --setro %s && " CHECK "m/j %s %s; s=$?; blockdev --setrw %s; exit $s",
             renamed, b, renamed, renamed);
    shell_expect(3, CHECK "m/j %s %s", b, other);
    shell_ok("dd if=/dev/zero of=%s bs=1M count=1 oflag=direct", a);
    assert_contains(shell_expect(1, CHECK "m/j %s %s", b, a).out,
                    test_format("%s: 16 durable writes, 16 lost", a));
}

static const char *const rivals[] = { "a.dat a.bak", "a.bak a.dat", "a.bak gone.dat" };

TEST_EACH(a_good_copy_does_not_stand_in_for_a_damaged_target, rivals)
{
    start_journal_storage();
    shell_ok(PASS "-c64K -Sh --journal m/j a.dat && cp a.dat a.bak && "
                  "dd if=/dev/zero of=a.dat bs=64K count=1 conv=notrunc");
    assert_contains(shell_expect(3, CHECK "m/j %s", rivals[_i]).err, "could both be the target");
}

TEST(one_journal_covers_several_targets_and_runs)
{
    start_journal_storage();
    shell_ok(PASS "-c64K -Sh --vary BlockSize=4K,16K --repeat 2 --journal m/j a.dat b.dat");
    assert_contains(shell_ok(CHECK "m/j b.dat a.dat").out, "b.dat: 40 durable writes");
    assert_contains(shell_expect(5, CHECK "m/j b.dat").out,
                    "a.dat: 40 durable writes, not checked");
    shell_ok("dd if=/dev/zero of=a.dat bs=4K count=1 conv=notrunc");
    assert_contains(shell_expect(1, CHECK "m/j a.dat b.dat").out, "FAILED: 4 of 80");
}

static const struct {
    const char *arguments;
    int status;
    const char *words;
} refusals[] = {
    { "diskspd -c64K -w100 -Sh --journal m/j t.dat", 3, "without Verify" },
    { "diskspd -c64K --set Verify=true --journal m/j t.dat", 3, "no target writes" },
    { PASS "-c64K --vary Verify=true,false --journal m/j t.dat", 3, "without Verify" },
    { "diskspd -c64K --set TrimRatio=10 --journal m/j t.dat", 3, "it trims" },
    { PASS "-c64K --set RemoveAfter=true --journal m/j t.dat", 3, "RemoveAfter" },
    { PASS "-c64K --set Prepare=sparse --repeat 2 --journal m/j t.dat", 3, "would rebuild" },
    { PASS "-c64K --journal m/j .", 3, "Name a file in it" },
    { "diskspd -X mail-server --journal m/j .", 3, "file scenarios" },
    { PASS "-c64K --resume --out r.xml --journal m/j t.dat", 3, "cannot accompany --resume" },
    { WRITE "-c64K --set OnError=continue --journal m/j t.dat", 3, "OnError continue" },
    { PASS "-c64K --journal /dev/null t.dat", 3, "regular file" },
    { PASS "-c64K --journal m t.dat", 1, "Is a directory" },
    { PASS "-c64K --journal m/no/j t.dat", 1, "No such file" },
    { PASS "-c64K --journal j t.dat", 1, "same device" },
    { PASS "-c64K --journal j --dry-run new/t.dat", 1, "same device" },
    { PASS "-c64K --journal m/j m/t.dat", 1, "same device" },
    { PASS "-c64K --journal m/j --out xml:m/j t.dat", 1, "would replace the report" },
};

TEST_EACH(what_a_journal_cannot_vouch_for_is_refused_before_anything_is_made, refusals)
{
    start_journal_storage();
    assert_contains(shell_expect(refusals[_i].status, "%s", refusals[_i].arguments).err,
                    refusals[_i].words);
    ck_assert_str_eq(shell_ok("ls -A . m | tr -d '\\n'").out, ".:mm.logm:");
}

TEST(the_file_behind_a_loop_device_is_on_the_same_device)
{
    mount_small("tmpfs", 4 * MIB, "memory");

    const char *device = loop_device("memory/image", MIB, 0);

    assert_contains(shell_expect(1, PASS "-Sh --journal memory/j %s", device).err, "same device");
    assert_contains(shell_ok(PASS "-Sh -c64K --journal memory/j t.dat").err,
                    "Cut only the target's power");
}

TEST(the_evidence_of_a_cut_is_not_overwritten)
{
    struct model_disk disk = start_disk((struct model){ .cache = { 8, true, true, 14, 1 } });

    shell_expect(1, PASS "-Sh -o1" ON_MODEL);
    shell_ok("cp k/j j.before");

    size_t before = model_request_count(&disk);

    assert_contains(shell_expect(1, PASS "-Sh -o1" ON_MODEL).err, "--check-journal k/j ");
    ck_assert_uint_eq(model_request_count(&disk), before);
    shell_expect(1, "cmp k/j j.before && " CHECK "k/j m/disk");
    shell_ok("rm k/j && " PASS "-Sh" ON_MODEL);
    assert_contains(shell_ok(PASS "-Sh" ON_MODEL).err, "can then no longer be checked");
    ck_assert_str_eq(shell_ok("ls -A k").out, "j\n");
}

TEST(a_file_of_the_users_is_kept_and_a_dry_run_changes_nothing)
{
    start_disk((struct model){ 0 });
    write_text("k/j", "my notes\n");
    assert_contains(shell_ok(PASS "-Sh --dry-run" ON_MODEL).out,
                    "j: would be written as the journal, after what it holds is moved aside");
    ck_assert_str_eq(read_text("k/j"), "my notes\n");
    shell_ok(PASS "-Sh" ON_MODEL " && " CHECK "k/j m/disk");
    ck_assert_str_eq(read_text("k/j.kept"), "my notes\n");
}

TEST(the_profile_says_when_its_journal_is_missing)
{
    assert_contains(shell_ok("diskspd -X power-cut --dry-run t.dat").err,
                    "--journal FILE is missing");
}
