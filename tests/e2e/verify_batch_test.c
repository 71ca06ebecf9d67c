/* Verify over a whole batch: a later run finds what an earlier one wrote, or the batch fails. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/trial.h"
#include "support/devices.h"

#define ELEMENT(name, value) "<" #name ">" #value "</" #name ">"
#define TARGET(settings) "<Target><Path>t.dat</Path><FileSize>4M</FileSize>" settings "</Target>"
#define SPAN(settings)                                                                             \
    "<TimeSpan><Warmup>0</Warmup><Targets>" TARGET(settings) "</Targets></TimeSpan>"
#define TIMED(settings)                                                                            \
    "<TimeSpan><Warmup>0</Warmup><Duration>0.2</Duration><Targets>" TARGET(                        \
        settings) "</Targets></TimeSpan>"
#define ONCE(block) ELEMENT(Passes, 1) ELEMENT(BlockSize, block)
#define VERIFIED ELEMENT(Verify, true)
#define WRITES ELEMENT(WriteRatio, 100)
#define FILL(block) SPAN(ONCE(block) WRITES VERIFIED)
#define CHECK(block) SPAN(ONCE(block) VERIFIED)

/* Leaves t.dat alone for long enough for the test to step in. */
#define PAUSE                                                                                      \
    "<TimeSpan><Warmup>0</Warmup><Duration>1.5</Duration><Targets><Target><Path>pause.dat</Path>"  \
    "<FileSize>64K</FileSize><Throughput unit='IOPS'>100</Throughput></Target></Targets>"          \
    "</TimeSpan>"

#define BATCH "diskspd -Xp.xml --overwrite t.dat --out r.xml"
#define DD "dd of=t.dat conv=notrunc status=none "
#define ZERO_HALF DD "if=/dev/zero bs=1M seek=2 count=2"
#define ROLL_BACK DD "if=old.dat bs=1M skip=2 seek=2 count=2"
#define FLIP_MAGIC "printf '\\324' | " DD "bs=1 seek=2097152"
#define STAMP_ALL "diskspd -c4M -b64K -w100 -W0 --set Passes=1 --set Verify=true t.dat"

static void write_profile(const char *spans)
{
    write_text("p.xml", test_format("<Profile><TimeSpans>%s</TimeSpans></Profile>", spans));
}

static struct job start_until_pause(const char *before, const char *after)
{
    write_profile(test_format("%s" PAUSE "%s", before, after));

    struct job job = job_start("exec " BATCH);

    wait_until(access("pause.dat", F_OK) == 0 || !job_running(job));
    return job;
}

static struct ran damage_between(const char *before, const char *damage, const char *after)
{
    struct job job = start_until_pause(before, after);

    kill(job.pid, SIGSTOP);
    shell_ok("%s", damage);
    kill(job.pid, SIGCONT);
    return job_wait(job);
}

static const struct {
    const char *before, *damage, *after, *kind;
} losses[] = {
    { FILL(64K), ZERO_HALF, CHECK(64K), "stale" },
    { FILL(1M), DD "if=/dev/urandom bs=1M seek=2 count=2", CHECK(4K), "corrupt" },
    { FILL(4K), ROLL_BACK, CHECK(1M), "stale" },
    { FILL(64K), FLIP_MAGIC, CHECK(48K), "corrupt" },
    { SPAN(ONCE(64K) WRITES VERIFIED ELEMENT(BaseFileOffset, 2M)), ZERO_HALF, CHECK(1M), "stale" },
    /* A write without Verify costs only the knowledge of its own range. */
    { FILL(64K) SPAN(ONCE(64K) WRITES ELEMENT(MaxFileSize, 2M)), ZERO_HALF, CHECK(4K), "stale" },
    { FILL(64K), "truncate -s 2M t.dat", CHECK(64K), "stale" },
    { FILL(64K), "truncate -s 2M t.dat",
      "<TimeSpan><Warmup>0</Warmup><Targets><Target><Path>t.dat</Path>" ONCE(64K) VERIFIED
      "</Target></Targets></TimeSpan>",
      "ends there" },
};

TEST_EACH(data_lost_between_time_spans_fails_the_batch, losses)
{
    shell_ok(STAMP_ALL " && cp t.dat old.dat");

    const char *err =
        expect_status(damage_between(losses[_i].before, losses[_i].damage, losses[_i].after), 1)
            .err;

    assert_contains(err, "verification failed at offset 2097152");
    assert_contains(err, losses[_i].kind);
}

static const char *const honest_batches[] = {
    FILL(1M) CHECK(4K) FILL(48K) CHECK(1M),
    SPAN(ONCE(64K) WRITES VERIFIED ELEMENT(MaxFileSize, 1049088))
        SPAN(ONCE(64K) WRITES VERIFIED ELEMENT(BaseFileOffset, 1M)) CHECK(1M),
    FILL(64K) TIMED(ELEMENT(BlockSize, 8K) ELEMENT(Random, 512) ELEMENT(WriteRatio, 50) ELEMENT(
        ThreadsPerFile, 4) ELEMENT(MemoryMappedIo, true) VERIFIED) CHECK(4K),
    /* The first writer leaves gaps, which the batch knows of. */
    SPAN(ELEMENT(BlockSize, 4K) ELEMENT(Passes, 1) ELEMENT(MaxFileSize, 1M) WRITES VERIFIED)
        CHECK(4K),
    TIMED(ELEMENT(BlockSize, 4K) ELEMENT(StrideSize, 8K) WRITES VERIFIED) CHECK(4K),
};

TEST_EACH(an_honest_batch_verifies, honest_batches)
{
    write_profile(honest_batches[_i]);
    shell_ok(BATCH);

    const char *xml = read_text("r.xml");

    ck_assert_double_gt(xpath_number(xml, "/Results/TimeSpan[last()]//Load/@VerifiedBytes"), 0);
    ck_assert_int_eq(xpath_count(xml, "//Check[@Id='verify' and @Status='invalid']"), 0);
}

static const char *const own_changes[] = {
    SPAN(ONCE(4K) WRITES ELEMENT(BaseFileOffset, 3M)),
    TIMED(ELEMENT(BlockSize, 100) ELEMENT(Random, 1000) WRITES),
    SPAN(ONCE(64K) ELEMENT(TrimRatio, 100)),
    SPAN(ONCE(64K) ELEMENT(Prepare, sparse)),
};

TEST_EACH(the_batchs_own_changes_are_no_loss_and_no_proof, own_changes)
{
    write_profile(test_format(FILL(64K) "%s" CHECK(4K), own_changes[_i]));
    shell_ok("diskspd -Xp.xml --out r.xml");
    ck_assert_str_eq(
        xpath_text(read_text("r.xml"), "/Results/TimeSpan[3]//Check[@Id='verify']/@Status"),
        "invalid");
}

#define LONE_READER "diskspd -Rxml -b64K -W0 --set Passes=3 --set Verify=true t.dat"

TEST(a_lone_reader_counts_each_unstamped_sector_once)
{
    shell_ok(STAMP_ALL " && " DD "if=/dev/zero bs=512 seek=100 count=777");

    const char *xml = shell_ok(LONE_READER).out;

    assert_contains(xpath_text(xml, "//Check[@Id='verify' and @Status='invalid']"), "777");
}

TEST(a_lone_reader_finds_a_flipped_magic)
{
    shell_ok(STAMP_ALL " && " FLIP_MAGIC);
    assert_contains(shell_expect(1, LONE_READER).err, "offset 2097152: corrupt");
}

static const char *const damages[] = { "true", ZERO_HALF, ROLL_BACK };

TEST_EACH(a_resumed_batch_still_knows_what_it_stamped, damages)
{
    shell_ok(STAMP_ALL " && cp t.dat old.dat");

    struct job job = start_until_pause(FILL(1M), CHECK(4K));

    kill(job.pid, SIGKILL);
    job_wait(job);
    shell_ok("%s", damages[_i]);

    struct ran ran = shell_expect(_i > 0, BATCH " --resume");

    if (_i > 0)
        assert_contains(ran.err, "offset 2097152: stale");
    assert_valid(read_text("r.xml"), "schema/results.xsd");
}

static struct model_disk disk_that_loses(uint64_t nth)
{
    return model_start("m",
                       (struct model){ .stores_data = true,
                                       .service_us = 1000,
                                       .faults = { { MODEL_LOSE, MODEL_WRITE, .nth = nth } } });
}

TEST_CASES(a_run_stopped_by_its_event_is_read_back, 2)
{
    struct model_disk disk = disk_that_loses(_i ? 3 : UINT32_MAX);
    struct job job = trial_start(&disk, "-Su -w100 -o1 -d50 --set Verify=true -ypstop%d", getpid());

    trial_await(&disk, job, 20);
    shell_ok("diskspd -yestop%d", getpid());

    struct trial trial = trial_end(&disk, job, _i);

    if (_i)
        assert_contains(trial.err, "offset 8192: stale");
    else
        ck_assert_double_ge(xpath_number(trial.xml, "//Load/@VerifiedBytes"), 19 * BLOCK);
}

TEST(after_a_signal_nothing_claims_that_writes_were_verified)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .size_bytes = 4 * BLOCK, .stores_data = true, .service_us = 200 });
    struct trial trial = trial_until(200, &disk, "-Su -r -w50 -o1 --set Verify=true");

    ck_assert_int_eq(xpath_count(trial.xml, "//@VerifiedBytes"), 0);
    ck_assert_uint_eq(model_only(trial.log, MODEL_FLUSH).count, 0);
}

TEST(the_read_back_leaves_no_copy_for_a_later_run_to_verify)
{
    skip_unless_installed("fincore");
    mount_small("ext4", 16 * MIB, "v");
    shell_ok("cd v && " STAMP_ALL);
    ck_assert_int_eq(strtol(shell_ok("fincore -nb -o RES v/t.dat").out, NULL, 10), 0);
}
