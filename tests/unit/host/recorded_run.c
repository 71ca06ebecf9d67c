#include "unit/host/recorded_run.h"
#include "support/operations.h"

#include <inttypes.h>

struct recorded_run recorded;
static uint64_t clock_ns;

static uint64_t read_clock(void)
{
    return clock_ns;
}

void recorded_add_target(int mount_id, const char *path)
{
    size_t index = recorded.span.target_count++;
    char *name = test_format("target%zu", index + 1);

    recorded.outcome.target_count++;
    recorded.queries[index] = tree_open_file(mount_id, path);
    recorded.specs[index] = (struct target_spec){ .name = name,
                                                  .block.block_bytes = 4 * KIB,
                                                  .block.align_bytes = 4 * KIB,
                                                  .block.random_percent = 100,
                                                  .threads.request_count = 1,
                                                  .access.disable_os_cache = true };
    recorded.targets[index] =
        (struct outcome_target){ .name = name, .range_bytes = GIB, .depth = 1, .depth_asked = 1 };
}

void recorded_add_thread(int cpu, double busy_share)
{
    size_t index = recorded.outcome.thread_count++;

    recorded.threads[index] = (struct outcome_thread){
        .cpu = cpu, .busy_share = busy_share, .rows = &recorded.rows[index], .row_count = 1
    };
}

void recorded_set_up(void)
{
    recorded.span.targets = recorded.specs;
    recorded.outcome = (struct outcome){ .window_ns = 10 * NS_PER_S,
                                         .targets = recorded.targets,
                                         .threads = recorded.threads };
    tree_device("pci0/ata1", "sda", "8:0");
    tree_partition("sda", "sda1", "8:1");
    recorded.root_mount = tree_mount("8:1", "/", "ext4", "/dev/sda1", "rw");
    recorded_add_target(recorded.root_mount, "/t.dat");
    recorded_add_thread(0, 0.3);
    recorded_process(0, 0);
    recorded_cpus(7, (struct cpu_ticks){ 0 });
}

void recorded_begin(void)
{
    recorded.monitor = monitor_open(&(struct monitor_request){
        .root = tree_root(),
        .topology = synthetic_topology("pack:2 [numa] core:2 pu:2"),
        .targets = recorded.queries,
        .target_count = recorded.span.target_count,
        .etw = recorded.etw_classes != 0,
        .etw_classes = recorded.etw_classes,
        .now_ns = read_clock,
    });
    monitor_begin(recorded.monitor);
}

void recorded_tick(uint64_t elapsed_ns)
{
    clock_ns = elapsed_ns;
    monitor_tick(recorded.monitor);
}

const struct evidence *recorded_end(void)
{
    if (!recorded.outcome.evidence) {
        clock_ns = recorded.outcome.window_ns;
        recorded.outcome.evidence = monitor_end(recorded.monitor);
        recorded.outcome.start_wall_ns = recorded.outcome.evidence->start_wall_ns;
        monitor_close(recorded.monitor);
    }
    return recorded.outcome.evidence;
}

void recorded_count(size_t target, enum operation op, uint64_t bytes)
{
    uint64_t count = bytes / recorded.specs[target].block.block_bytes;

    SERVICE_OF(&recorded.targets[target], op)->tally =
        (struct tally){ .count = count, .bytes = bytes, .sum_ns = 100e3 * (double)count };
}

void recorded_disk(uint64_t read_bytes, uint64_t write_bytes)
{
    struct device_counts counts = { .reads = read_bytes / (4 * KIB),
                                    .read_bytes = read_bytes,
                                    .writes = write_bytes / (4 * KIB),
                                    .write_bytes = write_bytes };

    tree_device_counts("sda1", counts);
    tree_device_counts("sda", counts);
}

void recorded_process(uint64_t read_bytes, uint64_t write_bytes)
{
    tree_put("proc/self/io",
             "rchar: 5\nwchar: 6\nread_bytes: %" PRIu64 "\nwrite_bytes: %" PRIu64
             "\ncancelled_write_bytes: 7\n",
             read_bytes, write_bytes);
}

void recorded_cpus(unsigned last, struct cpu_ticks ticks)
{
    const char *text = "cpu  9 9 9 9 9 9 9 9 0 0\n";

    for (unsigned cpu = 0; cpu < 8; cpu++) {
        struct cpu_ticks own = cpu <= last ? ticks : (struct cpu_ticks){ .idle = 1000 };

        text = test_format("%scpu%u %" PRIu64 " 0 %" PRIu64 " %" PRIu64 " 0 0 0 %" PRIu64 " 0 0\n",
                           text, cpu, own.user, own.kernel, own.idle, own.steal);
    }
    tree_put("proc/stat", "%sintr 1 2 3\n", text);
}

void expect_check(const char *target, const char *id, enum check_status status, const char *part)
{
    recorded_end();
    checks_free(&recorded.checks);
    checks_run(&recorded.span, &recorded.outcome, recorded.host_is_shared, &recorded.checks);
    for (size_t i = 0; i < recorded.checks.count; i++) {
        const struct check *check = &recorded.checks.items[i];

        if (strcmp(check->id, id) != 0 ||
            (target && (!check->target || strcmp(check->target, target) != 0)))
            continue;
        if (check->status != status || !strstr(check->text, part))
            test_fail("expected %s with \"%s\", but %s is %s: %s", check_status_name(status), part,
                      id, check_status_name(check->status), check->text);
        return;
    }
    test_fail("there is no check %s", id);
}
