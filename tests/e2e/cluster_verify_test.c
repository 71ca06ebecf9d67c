/* Verify from one time span to the next, on a file that the ranks share. */
#include <unistd.h>

#include "e2e/network.h"
#include "support/shell.h"

static const char *pass(const char *block, int write_percent)
{
    return test_format("<TimeSpan><Warmup>0</Warmup><Targets><Target><Path>t.dat</Path>"
                       "<FileSize>4M</FileSize><BlockSize>%s</BlockSize><WriteRatio>%d</WriteRatio>"
                       "<Passes>1</Passes><Verify>true</Verify></Target></Targets></TimeSpan>",
                       block, write_percent);
}

/* Leaves t.dat alone for long enough for the test to step in. */
static const char idle_span[] =
    "<TimeSpan><Warmup>0</Warmup><Duration>2</Duration><Targets><Target><Path>pause.dat</Path>"
    "<FileSize>1M</FileSize><Throughput unit='IOPS'>100</Throughput></Target></Targets></TimeSpan>";

/* The ranks' parts of the file differ with the block size, so each writes over another's stamps. */
TEST_CASES(each_rank_knows_its_own_part, 2)
{
    network_isolate_for_mpi();
    write_text("p.xml", test_format("<Profile><TimeSpans>%s%s%s%s</TimeSpans></Profile>",
                                    pass("1M", 100), pass("4K", 100), idle_span, pass("1M", 0)));

    struct job job = job_start("mpirun -n 3 diskspd-mpi -Xp.xml --out r.xml");

    wait_until(access("pause.dat", F_OK) == 0 || !job_running(job));
    if (_i == 1)
        shell_ok("dd if=/dev/zero of=t.dat bs=1M seek=3 count=1 conv=notrunc");

    struct ran ran = expect_status(job_wait(job), _i);

    if (_i == 1)
        assert_contains(ran.err, "offset 3145728: stale");
}

TEST(a_journal_is_refused_on_many_hosts)
{
    network_isolate_for_mpi();
    assert_contains(shell_expect(3, "mpirun -n 2 diskspd-mpi -X power-cut --journal j t.dat").err,
                    "a journal is of one host");
    ck_assert_int_ne(access("t.dat", F_OK), 0);
}
