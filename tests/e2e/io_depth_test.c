/* The depth and latency that are reported, beside what the model disk's log shows. */
#include "e2e/trial.h"

static const char *check(struct trial trial, const char *id)
{
    return xpath_text(trial.xml, "//Summary/Check[@Id='%s']/@Status", id);
}

static const char *const one_at_a_time[] = {
    "-w100 --set Backend=io_uring",
    "-Sw -w100 --set Backend=io_uring",
    "-Su --set TrimRatio=100 --set Backend=io_uring",
    "-w100 --set Backend=libaio",
    "--set Backend=libaio",
};

TEST_CASES(requests_that_the_kernel_runs_in_turn_have_a_depth_of_one, 2 * COUNT_OF(one_at_a_time))
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = TIB, .service_us = 5000, .cached = true });
    struct trial trial =
        trial_run(&disk, "-r -o32 -d0.6 %s %s", one_at_a_time[_i / 2], _i % 2 ? "-L" : "");

    ck_assert_uint_eq(model_peak_depth(trial.log), 1);
    assert_between(xpath_metric(trial.xml, "depth"), 0.1, 1.001);
    ck_assert_str_eq(check(trial, "depth"), "suspect");
}

TEST(the_wait_for_a_turn_is_not_latency)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 20000 });
    struct trial trial = trial_run(&disk, "-r -o32 -d1 -L -Sw -w100 --set Backend=io_uring");

    /* In the kernel's queue a write would take 32 times as long as the disk held it. */
    assert_between(xpath_metric(trial.xml, "p50"), 20,
                   8 * samples_quantile(held_ms(trial.log), 0.5));
}

/* Without O_DIRECT each of these reads takes a kernel thread, of which there are four for each CPU
 * unless more are asked for. */
TEST(requests_that_need_a_kernel_thread_all_get_one)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 400000 });
    struct trial trial = trial_end(
        &disk,
        job_start("exec taskset -c 0 diskspd -Rxml -W0 -d1 -b4K -r -o64 --set Backend=io_uring %s",
                  disk.path),
        0);

    ck_assert_uint_eq(model_peak_depth(trial.log), 64);
}

TEST(targets_on_one_file_that_repeat_each_others_offsets_are_flagged)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    ck_assert_str_eq(check(trial_run(&disk, "-Su -d0.2 %s", disk.path), "overlap"), "suspect");
    ck_assert_str_eq(check(trial_run(&disk, "-Su -d0.2 -r %s", disk.path), "overlap"), "ok");
    ck_assert_str_eq(
        check(trial_run(&disk, "-Su -d0.2 --set target2.BaseFileOffset=32M %s", disk.path),
              "overlap"),
        "ok");
}
