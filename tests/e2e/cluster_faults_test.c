/* What one rank's refusal, failure or death does to the batch. */
#include <signal.h>
#include <stdlib.h>

#include "e2e/network.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define WRITES "diskspd-mpi -Rxml -Su -b4K -r -w100 -W0 "

static struct model_disk start_disk(int rank, struct model_fault fault)
{
    return model_start(test_format("m%d", rank),
                       (struct model){ .service_us = 2000, .faults = { fault } });
}

static size_t writes_to(const struct model_disk *disk)
{
    return model_only(model_log(disk), MODEL_WRITE).count;
}

/* Three ranks that write for longer than a test may last, each noting its process. */
static struct job start_writing(const struct model_disk *disk)
{
    write_text("rank", "echo $$ >rank${OMPI_COMM_WORLD_RANK:-$PMI_RANK}.pid; exec \"$@\"");

    struct job job =
        job_start("exec mpirun -n 3 sh rank " WRITES "-d300 --out r.xml %s", disk->path);
    wait_until(writes_to(disk) > 300);
    return job;
}

static pid_t rank_pid(int rank)
{
    return (pid_t)strtol(read_text(test_format("rank%d.pid", rank)), NULL, 10);
}

static void assert_writing_has_stopped(const struct model_disk *disk)
{
    size_t before = writes_to(disk);

    sleep_ms(200);
    ck_assert_uint_eq(writes_to(disk), before);
}

TEST(one_ranks_guard_stops_every_rank_before_any_change)
{
    network_isolate_for_mpi();
    shell_ok("seq 300000 | tee t1.dat >kept");

    struct ran ran = shell_expect(1, "mpirun -n 3 " WRITES "-c1M -d0.1 t{rank}.dat");
    assert_contains(ran.err, "rank 1 on ");
    assert_contains(ran.err, "--overwrite");
    shell_ok("cmp t1.dat kept && test ! -e t0.dat -a ! -e t2.dat");

    shell_ok("mpirun -n 3 " WRITES "-c1M -d0.1 --overwrite t1.dat t{rank}.dat");
    shell_expect(1, "cmp t1.dat kept");
}

TEST(a_path_that_would_name_another_file_elsewhere_is_refused)
{
    network_isolate_for_mpi();
    assert_contains(shell_expect(3, "mpirun -n 2 " WRITES "-c1M -d0.1 't{rank}.dat '").err,
                    "blank");
    assert_lacks(shell_ok("ls").out, ".dat");
}

TEST(a_log_is_refused)
{
    network_isolate_for_mpi();
    assert_contains(shell_expect(3, "mpirun -n 2 " WRITES "-c1M -d0.1 --set Log.Iops=p t.dat").err,
                    "a Log cannot be written by several ranks");
    assert_lacks(shell_ok("ls").out, ".dat");
}

TEST(a_file_too_small_to_slice_is_named_as_such)
{
    network_isolate_for_mpi();
    assert_contains(shell("mpirun -n 3 " WRITES "-c8K -d0.1 t.dat").err, "among 3 ranks");
}

TEST(a_dry_run_describes_every_ranks_targets)
{
    network_isolate_for_mpi();
    assert_contains(shell_ok("mpirun -n 2 " WRITES "-c1M --dry-run t{rank}.dat").out, "t1.dat");
    shell_ok("test ! -e t0.dat -a ! -e t1.dat");
}

TEST(a_bad_command_line_is_reported_once)
{
    network_isolate_for_mpi();

    const char *first = strstr(shell_expect(3, "mpirun -n 3 diskspd-mpi -b0 t.dat").err, "error:");
    ck_assert_ptr_nonnull(first);
    assert_lacks(first + 1, "error:");
}

TEST(a_warning_comes_once_and_names_its_rank_if_rank_0_did_not_have_it)
{
    network_isolate_for_mpi();
    shell_ok(
        "head -c 4M /dev/zero | tee t0.dat >t2.dat && head -c 1M /dev/zero | tee t1.dat >s.dat");

    const char *err = shell_ok("mpirun -n 3 diskspd-mpi -b4K -f2M -W0 -d0.1 s.dat t{rank}.dat").err;
    assert_contains(err, "warning: s.dat: MaxFileSize");
    assert_lacks(strstr(err, "s.dat") + 1, "s.dat");
    assert_contains(err, "t1.dat of rank 1 on ");
}

TEST_CASES(one_ranks_io_error_ends_the_run_everywhere, 2)
{
    const int failing = _i * 2;

    network_isolate_for_mpi();
    for (int rank = 0; rank < 3; rank++)
        start_disk(rank, (struct model_fault){ rank == failing ? MODEL_ERROR : MODEL_HEALTHY,
                                               MODEL_WRITE, .nth = 200 });

    const char *xml = shell_expect(1, "mpirun -n 3 " WRITES "-d300 m{rank}/disk").out;
    assert_valid(xml, "schema/results.xsd");
    assert_contains(xpath_text(xml, "//Summary[@End='failed']/Failure"),
                    test_format("rank %d on ", failing));
    ck_assert_double_eq(xpath_number(xml, "//Rank[@End='failed']/@Id"), failing);
    ck_assert_int_eq(xpath_count(xml, "//Rank[@End='interrupted']"), 2);
    ck_assert_double_gt(xpath_metric(xml, "ios"), 199);
}

TEST(a_failed_set_up_releases_the_ranks_that_wait)
{
    network_isolate_for_mpi();
    shell_ok("mkdir d0 d1");
    write_text(
        "rank",
        "[ ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} = 1 ] && exec prlimit --fsize=20000000 \"$@\"\n"
        "exec \"$@\"");

    struct ran ran = shell("mpirun -n 2 sh rank " WRITES "-c64M -d300 d{rank}/t.dat");
    ck_assert_int_ne(ran.status, 0);
    assert_contains(ran.err, "rank 1 on ");
}

TEST(finished_runs_are_kept_and_resumed_after_a_failure)
{
    const char *batch = "mpirun -n 2 " WRITES "-o1 -d0.2 --repeat 12 --out r.xml m{rank}/disk";

    network_isolate_for_mpi();
    start_disk(0, (struct model_fault){ 0 });
    /* A run is 100 writes at most. */
    start_disk(1, (struct model_fault){ MODEL_ERROR, MODEL_WRITE, .nth = 220 });
    shell_expect(1, "%s", batch);

    const char *first = read_text("r.xml");
    assert_between(xpath_count(first, "//Summary[@End='complete']"), 1, 11);

    const char *second = shell_ok("%s --resume", batch).out;
    ck_assert_int_eq(xpath_count(second, "//Summary[@End='complete'][count(Rank) = 2]"), 12);
    ck_assert_str_eq(xpath_text(second, "(//Summary)[1]/@Started"),
                     xpath_text(first, "(//Summary)[1]/@Started"));
}

TEST(a_hung_rank_is_reported_while_it_still_hangs)
{
    network_isolate_for_mpi();
    start_disk(0, (struct model_fault){ 0 });

    struct model_disk disk =
        start_disk(1, (struct model_fault){ MODEL_HANG, MODEL_WRITE, .nth = 50 });
    struct job job = job_start("exec mpirun -n 2 " WRITES "-d300 --set IoTimeout=1 m{rank}/disk");

    wait_until(strstr(job_out(job), "</Results>"));
    assert_contains(xpath_text(job_out(job), "//Summary[@End='hung']/Failure"), "rank 1 on ");
    model_stop(&disk);
    expect_status(job_wait(job), 1);
}

TEST_CASES(a_signal_to_any_rank_interrupts_all, 2)
{
    network_isolate_for_mpi();

    struct model_disk disk = start_disk(0, (struct model_fault){ 0 });
    struct job job = start_writing(&disk);

    kill(rank_pid(_i), SIGINT);

    const char *xml = expect_status(job_wait(job), 128 + SIGINT).out;
    ck_assert_str_eq(xpath_text(xml, "//Summary/@End"), "interrupted");
    ck_assert_double_gt(xpath_metric(xml, "ios"), 0);
}

TEST_CASES(a_killed_rank_leaves_none_writing, 2)
{
    network_isolate_for_mpi();

    struct model_disk disk = start_disk(0, (struct model_fault){ 0 });
    struct job job = start_writing(&disk);

    kill(rank_pid(_i), SIGKILL);
    ck_assert_int_ne(job_wait(job).status, 0);
    assert_writing_has_stopped(&disk);
}

/* To the others, a process that is frozen is a host that has lost power: nothing tells them. */
TEST(silent_ranks_stop_the_others_without_the_launchers_help)
{
    network_isolate_for_mpi();

    struct model_disk disk = start_disk(0, (struct model_fault){ 0 });
    struct job job = start_writing(&disk);

    kill(rank_pid(2), SIGSTOP);

    struct ran ran = job_wait(job);
    const char *xml = read_text("r.xml");

    /* MPICH's launcher kills the frozen rank, and may then report that signal as the job's end. */
    if (!network_uses_mpich() || ran.status != SIGKILL)
        expect_status(ran, 1);
    assert_contains(ran.out, "</Results>");
    assert_contains(xpath_text(xml, "//Summary[@End='failed']/Failure"), "rank 2 on ");
    ck_assert_int_eq(xpath_count(xml, "//Rank[@End='interrupted']"), 2);
    assert_writing_has_stopped(&disk);
}
