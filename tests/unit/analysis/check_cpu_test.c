#include "unit/host/recorded_run.h"

static void put_thread(int id, const char *name, double cpu_s)
{
    tree_put(test_format("proc/self/task/%d/comm", id), "%s\n", name);
    tree_put(test_format("proc/self/task/%d/schedstat", id), "%.0f 77 3\n", cpu_s * 1e9);
}

static void end_having_used(double process_s)
{
    recorded_end();
    recorded.outcome.evidence->process_cpu_ns = (uint64_t)(process_s * 1e9);
}

TEST(kernel_workers_are_ours_and_only_their_time_in_the_window_counts)
{
    recorded_set_up();
    put_thread(99, "diskspd", 1);
    put_thread(100, "iou-wrk-99", 5);
    recorded_begin();
    put_thread(99, "diskspd", 4);
    put_thread(100, "iou-wrk-99", 9);
    put_thread(101, "iou-wrk-99", 2.5);
    recorded_cpus(0, (struct cpu_ticks){ .kernel = 1000 });
    end_having_used(9.5);
    assert_check("core-bound", CHECK_SUSPECT,
                 "thread 0 used 30% and io_uring's kernel workers, doing this test's I/O, 65%: the "
                 "CPU, not the storage");
}

TEST(other_programs_are_still_named_beside_kernel_workers)
{
    recorded_set_up();
    recorded_begin();
    put_thread(100, "iou-wrk-99", 2);
    recorded_cpus(0, (struct cpu_ticks){ .kernel = 1000 });
    end_having_used(5);
    assert_check("core-bound", CHECK_SUSPECT, "20%: the rest went to other programs");
}

TEST(kernel_worker_that_fills_another_cpu_is_named)
{
    recorded_set_up();
    recorded_begin();
    put_thread(100, "iou-wrk-99", 9.7);
    recorded_cpus(0, (struct cpu_ticks){ .kernel = 300, .idle = 700 });
    end_having_used(12.7);
    assert_check("core-bound", CHECK_SUSPECT, "was 97% busy");
}

TEST(spinning_to_be_punctual_is_not_other_work)
{
    recorded_set_up();
    recorded_begin();
    recorded_cpus(0, (struct cpu_ticks){ .user = 1000 });
    end_having_used(9.8);
    assert_check("core-bound", CHECK_OK, "30%");
    end_having_used(6);
    assert_check("core-bound", CHECK_SUSPECT, "other programs");
}
