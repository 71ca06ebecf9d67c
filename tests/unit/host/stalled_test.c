/* The monitor on a file system that has stopped answering. */
#include <fcntl.h>
#include <signal.h>

#include "host/monitor.h"
#include "support/model.h"
#include "unit/host/tree.h"

static struct evidence *observe(const struct storage_query *targets, size_t count)
{
    struct monitor *monitor = monitor_open(&(struct monitor_request){
        .topology = synthetic_topology("core:1 pu:1"), .targets = targets, .target_count = count });

    monitor_begin(monitor);
    monitor_tick(monitor);

    struct evidence *evidence = monitor_end(monitor);
    monitor_close(monitor);
    return evidence;
}

static bool is_stopped(pid_t process)
{
    return strstr(read_text(test_format("/proc/%d/status", process)), "(stopped)") != NULL;
}

TEST(stalled_mount_is_described_without_its_answers)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });
    struct storage_query targets[] = { { disk.path, .fd = open(disk.path, O_RDWR) },
                                       { "t.dat", .fd = open("t.dat", O_RDWR | O_CREAT, 0600) } };

    ck_assert_int_eq(kill(disk.server, SIGSTOP), 0);
    wait_until(is_stopped(disk.server));

    struct evidence *evidence = observe(targets, COUNT_OF(targets));
    kill(disk.server, SIGCONT);
    assert_contains(evidence->storage.volumes[0].file_system, "fuse");
    ck_assert_int_eq(evidence->storage.volumes[0].block_bytes, -1);
    ck_assert_int_gt(evidence->storage.volumes[1].block_bytes, 0);
    evidence_free(evidence);
}
