/* Verify names each way in which a disk can lie, and accuses no honest one. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "e2e/trial.h"
#include "support/devices.h"

#define VERIFY "-Su --set Verify=true"

enum { BLOCKS = 16 };

static struct model_disk small_disk(struct model_fault fault, unsigned jitter_us)
{
    return model_start("m", (struct model){ .size_bytes = BLOCKS * BLOCK,
                                            .stores_data = true,
                                            .jitter_us = jitter_us,
                                            .faults = { fault } });
}

static void check_accusation(struct trial trial, const char *kind, const char *offset)
{
    assert_contains(trial.err, "m/disk");
    assert_contains(trial.err, kind);
    assert_contains(trial.err, offset);
    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/@End"), "failed");
}

/* The 20th write is the second to offset 12288; the middle of that block is at 14336. */
static const struct lie {
    struct model_fault fault;
    const char *kind, *offset;
} lies[] = {
    { { MODEL_LOSE, MODEL_WRITE, .nth = 20 }, "stale", "12288" },
    { { MODEL_CORRUPT, MODEL_WRITE, .nth = 20 }, "corrupt", "14336" },
    { { MODEL_MISPLACE, MODEL_WRITE, .nth = 20, .landing_offset = 8192 }, "misplaced", "8192" },
};

TEST_CASES(reading_back_names_the_target_the_offset_and_the_kind,
           COUNT_OF(lies) * COUNT_OF(all_backends))
{
    const struct lie *lie = &lies[(size_t)_i % COUNT_OF(lies)];
    struct model_disk disk = small_disk(lie->fault, 0);
    struct trial trial = trial_expect(1, &disk, VERIFY " -w100 -o1 --set Passes=2 %s",
                                      all_backends[(size_t)_i / COUNT_OF(lies)]);

    check_accusation(trial, lie->kind, lie->offset);
}

/* Each block has about 16 writes in flight, and so never none. */
TEST_EACH(lost_writes_are_found_in_blocks_that_are_never_at_rest, queued_backends)
{
    struct model_fault lose = { MODEL_LOSE, MODEL_WRITE, .nth = 200, .count = MODEL_FOREVER };
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 4 * BLOCK,
                                                              .service_us = 5000,
                                                              .stores_data = true,
                                                              .faults = { lose } });

    assert_contains(trial_expect(1, &disk, VERIFY " -w100 -r -o64 -d1 %s", queued_backends[_i]).err,
                    "stale");
}

TEST(pages_that_another_process_has_mapped_hide_no_lost_write)
{
    struct model_disk disk =
        small_disk((struct model_fault){ MODEL_LOSE, MODEL_WRITE, .count = MODEL_FOREVER }, 0);
    const char *device = loop_device(disk.path, 0, 0);
    int fd = open(device, O_RDONLY | O_CLOEXEC);
    void *pages = mmap(NULL, BLOCKS * BLOCK, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);

    ck_assert_ptr_ne(pages, MAP_FAILED);
    assert_contains(
        shell_expect(1, "diskspd -w100 -b4K -W0 --set Passes=1 --set Verify=true %s", device).err,
        "stale");
    munmap(pages, BLOCKS * BLOCK);
    close(fd);
}

TEST(a_valid_block_from_an_earlier_run_does_not_hide_a_lost_write)
{
    struct model_disk disk = small_disk(lies[0].fault, 0);

    trial_run(&disk, VERIFY " -w100 -o1 --set Passes=1");
    check_accusation(trial_expect(1, &disk, VERIFY " -w100 -o1 --set Passes=1"), "stale", "12288");
}

TEST(a_lost_first_write_is_found)
{
    struct model_disk disk =
        small_disk((struct model_fault){ MODEL_LOSE, MODEL_WRITE, .nth = 4 }, 0);

    check_accusation(trial_expect(1, &disk, VERIFY " -w100 -o1 --set Passes=1"), "", "12288");
}

static const enum model_fault_kind passing_lies[] = { MODEL_LOSE, MODEL_CORRUPT };

/* Later writes cover the damage, so only a check of the reads in the run can see it. */
TEST_EACH(reads_during_the_run_are_checked, passing_lies)
{
    struct model_disk disk = small_disk(
        (struct model_fault){ passing_lies[_i], MODEL_WRITE, .nth = 100, .count = 30 }, 0);
    struct trial trial = trial_expect(1, &disk, VERIFY " -r -w20 -t2 -o2 -d20");

    check_accusation(trial, lies[_i].kind, "offset");
    ck_assert_double_lt(trial_seconds(trial), 19);
}

TEST(damage_on_the_way_back_from_the_disk_is_seen)
{
    struct model_disk disk =
        small_disk((struct model_fault){ MODEL_CORRUPT, MODEL_READ, .nth = 100, .count = 30 }, 0);

    check_accusation(trial_expect(1, &disk, VERIFY " -r -w20 -t2 -o2 -d20"), "corrupt", "offset");
}

TEST(all_that_was_written_is_read_back)
{
    struct model_disk disk =
        model_start("m", (struct model){ .stores_data = true, .service_us = 1000 });
    struct trial trial = trial_run(&disk, VERIFY " -r -w100 -t2 -o4 -W0.05 -d0.05 -C0.05");
    struct model_log writes = model_only(trial.log, MODEL_WRITE),
                     reads = model_only(trial.log, MODEL_READ);

    ck_assert_uint_gt(writes.count, 0);
    for (const struct model_request *write = writes.requests;
         write < writes.requests + writes.count; write++) {
        bool covered = false;

        for (const struct model_request *read = reads.requests; read < reads.requests + reads.count;
             read++)
            covered |= read->offset <= write->offset &&
                       read->offset + read->length >= write->offset + BLOCK &&
                       read->arrival_ns > write->reply_ns;
        ck_assert(covered);
    }
    assert_near(xpath_number(trial.xml, "sum(//Thread/Target/ReadCount)"), 0, 0);
}

static const char *const honest_loads[] = {
    "-r -w100 -t4 -o8",
    "-r -w50 -t4 -o8",
    "-r -w50 -t2 -o8 --set Backend=libaio",
    "-r -w50 -t4 -o1",
    "-w50 -t3 -o4",
    "-w70 -p -o4",
    "-b16K -r4K -w50 -t2 -o8",
    "-r512 -w50 -t2 -o8",
    "-r -w50 -F2 -O8 m/disk",
    "-r -w50 -t2 -o8 --set FlushEvery=3 --set Rate=4000",
    "-r -w0 -o4",
};

/* The disk is tiny and lets requests overtake, so that they overlap all the time. */
TEST_EACH(overlapping_requests_raise_no_alarm, honest_loads)
{
    struct model_disk disk = small_disk((struct model_fault){ 0 }, 1000);
    struct trial trial = trial_run(&disk, VERIFY " -d0.25 %s", honest_loads[_i]);

    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/@End"), "complete");
    ck_assert_double_gt(xpath_metric(trial.xml, "ios"), 0);
}

static const char *const real_loads[] = { "-o8", "-o8 -Su", "-Sm", "-o1" };

TEST_EACH(a_real_file_verifies_run_after_run, real_loads)
{
    for (int run = 0; run < 2; run++) {
        const char *xml =
            shell_ok("diskspd -Rxml -c256K -W0 -d0.1 -b8K -r -w50 -t2 --set Verify=true %s t.dat",
                     real_loads[_i])
                .out;

        ck_assert_str_eq(xpath_text(xml, "//Summary/@End"), "complete");
    }
}

static const char *const mapped_writes[] = { "-Sm", "-Smw" };

/* Two threads that copy into one block at will leave a mixed sector after about one run in ten. */
TEST_EACH(mapped_writers_leave_sectors_that_a_later_command_accepts, mapped_writes)
{
    for (int run = 0; run < 30; run++)
        shell_ok("diskspd -Rxml -c8K -W0 -d0.01 -b8K -r -w100 -t2 --set Verify=true %s t.dat && "
                 "diskspd -Rxml -W0 -b8K --set Passes=1 --set Verify=true t.dat",
                 mapped_writes[_i]);
}
