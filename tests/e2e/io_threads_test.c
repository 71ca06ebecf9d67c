/* Which thread sends how much to which target. */
#include <sched.h>

#include "e2e/trial.h"

static const struct model slow = { .service_us = 30000 };

static const struct layout {
    const char *flags;
    unsigned depth_each;
    int threads, rows;
} layouts[] = {
    { "-t3 -o4", 12, 6, 6 },
    { "-F3 -o4", 12, 3, 6 },
    { "-F1 -o1", 1, 1, 2 },
    { "-t1 -o2 -O9", 2, 2, 2 },
};

static double counted_on(struct trial trial, const char *path)
{
    return xpath_number(trial.xml, "sum(//Thread/Target[Path='%s']/IOCount)", path);
}

TEST_EACH(each_target_gets_its_threads_and_depth, layouts)
{
    const struct layout *layout = &layouts[_i];
    struct model_disk a = model_start("a", slow), b = model_start("b", slow);
    struct trial trial =
        trial_until(6 * (size_t)layout->depth_each, &b, "-r -Su %s %s", layout->flags, a.path);

    ck_assert_uint_eq(model_peak_depth(model_log(&a)), layout->depth_each);
    ck_assert_uint_eq(model_peak_depth(trial.log), layout->depth_each);
    ck_assert_int_eq(xpath_count(trial.xml, "/Results/TimeSpan/Thread"), layout->threads);
    ck_assert_int_eq(xpath_count(trial.xml, "//Thread/Target"), layout->rows);
    ck_assert_str_eq(xpath_text(trial.xml, "//Thread[1]/Target[1]/Path"), a.path);
    assert_between((double)model_log(&a).count - counted_on(trial, a.path), 0, layout->depth_each);
    assert_between((double)trial.log.count - counted_on(trial, b.path), 0, layout->depth_each);
}

TEST(one_thread_works_on_two_targets_at_once)
{
    struct model_disk a = model_start("a", (struct model){ .faults = { { .kind = MODEL_HANG } } });
    struct model_disk b = model_start("b", (struct model){ 0 });

    trial_await(&b, trial_start(&b, "-d50 -F1 -o1 -Su %s", a.path), 100);
    wait_until(model_request_count(&a) == 1);
}

TEST_EACH(a_pool_shares_its_slots_between_the_targets, queued_backends)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000 });
    struct trial trial =
        trial_until(600, &disk, "-F3 -O4 -r -Su %s %s", queued_backends[_i], disk.path);

    ck_assert_uint_eq(model_peak_depth(trial.log), 12);
    ck_assert_int_eq(xpath_count(trial.xml, "//Thread/Target"), 6);
    assert_share(xpath_number(trial.xml, "sum(//Thread/Target[1]/IOCount)"),
                 xpath_metric(trial.xml, "ios"), 0.5);
}

TEST(weights_and_thread_lists_steer_a_pool)
{
    struct model quick = { .service_us = 1000 };
    struct model_disk a = model_start("a", quick), b = model_start("b", quick);

    write_text("p.xml",
               "<Profile><TimeSpans><TimeSpan>"
               "<ThreadCount>2</ThreadCount><RequestCount>8</RequestCount><Targets>"
               "<Target><Path>*1</Path><Weight>3</Weight></Target>"
               "<Target><Path>*2</Path><Weight>1</Weight><ThreadTargets><ThreadTarget>"
               "<Thread>1</Thread><Weight>9</Weight></ThreadTarget></ThreadTargets></Target>"
               "</Targets></TimeSpan></TimeSpans></Profile>");
    struct trial trial =
        trial_until(1000, &b, "-X p.xml --set DisableOSCache=true --set BlockSize=4K %s", a.path);
    double on_b = xpath_number(trial.xml, "//Thread[Id=1]/Target[2]/IOCount");

    ck_assert_int_eq(xpath_count(trial.xml, "//Thread/Target"), 3);
    assert_between((double)trial.log.count - on_b, 0, 8);
    assert_between((double)model_log(&a).count - counted_on(trial, a.path), 0, 16);
    assert_share(on_b, xpath_number(trial.xml, "sum(//Thread[Id=1]/Target/IOCount)"), 0.75);
}

/* A CPU of -1 means that the thread may run on both. */
static const struct placement {
    const char *flags;
    int cpus[3];
} placements[] = {
    { "", { 0, 1, 0 } },
    { "-a1,0", { 1, 0, 1 } },
    { "-ag0,1", { 1, 1, 1 } },
    { "-n", { -1, -1, -1 } },
};

static void keep_to_cpus_0_and_1(void)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    CPU_SET(1, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) || sched_getaffinity(0, sizeof cpus, &cpus) ||
        CPU_COUNT(&cpus) != 2)
        test_skip("needs CPUs 0 and 1");
}

TEST_EACH(threads_run_on_the_cpus_assigned, placements)
{
    keep_to_cpus_0_and_1();
    struct model_disk disk = model_start("m", slow);
    struct job job = trial_start(&disk, "-d50 -t3 -o1 -T1M %s", placements[_i].flags);
    struct model_log threads[3];

    trial_await(&disk, job, 3);
    wait_until(split_by_thread(model_log(&disk), threads, 3) == 3);
    for (size_t i = 0; i < 3; i++) {
        /* The thread stride reveals each thread's number. */
        int expected = placements[_i].cpus[threads[i].requests[0].offset / MIB];
        cpu_set_t cpus;

        ck_assert_int_eq(sched_getaffinity(threads[i].requests[0].thread, sizeof cpus, &cpus), 0);
        ck_assert_int_eq(CPU_COUNT(&cpus), expected < 0 ? 2 : 1);
        ck_assert(expected < 0 || CPU_ISSET((size_t)expected, &cpus));
    }
}
