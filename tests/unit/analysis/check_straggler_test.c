/* Four targets with equal settings, over a window of 10 s. */
#include "support/operations.h"
#include "unit/host/recorded_run.h"

static void add_targets(size_t count)
{
    static const char *const paths[] = { "/t.dat", "/b.dat", "/c.dat", "/d.dat" };

    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            recorded_add_target(recorded.root_mount, paths[i]);
        recorded.targets[i].path = test_format("%s", paths[i]);
        recorded.specs[i].place.path = recorded.targets[i].path;
    }
    recorded_begin();
}

static void set_up_targets(size_t count)
{
    recorded_set_up();
    add_targets(count);
}

static void complete(size_t target, unsigned count, double each_ms)
{
    for (unsigned i = 0; i < count; i++)
        tally_add(&SERVICE_OF(&recorded.targets[target], OP_READ)->tally, (uint64_t)(each_ms * 1e6),
                  4096);
}

static int stragglers_checked(void)
{
    int count = 0;

    assert_check("paused", CHECK_OK, "");
    for (size_t i = 0; i < recorded.checks.count; i++)
        count += strcmp(recorded.checks.items[i].id, "straggler") == 0;
    return count;
}

static const struct {
    unsigned usual_count, count;
    double usual_ms, ms;
    enum check_status status;
    const char *said;
} last_targets[] = {
    { 10000, 4100, 1, 2.4, CHECK_SUSPECT, "/d.dat did 410 IOPS, 41% of the median of the 4" },
    { 10000, 7400, 1, 1.35, CHECK_SUSPECT, "74%" },
    { 10000, 7600, 1, 1.3, CHECK_OK, "" },
    { 10000, 0, 1, 0, CHECK_SUSPECT, "did 0 IOPS" },
    { 10000, 40000, 1, 0.25, CHECK_OK, "" },
    /* Paced: only latency tells. */
    { 120, 120, 1, 2.1, CHECK_SUSPECT, "/d.dat had a mean latency of 2.1" },
    { 120, 120, 1, 1.9, CHECK_OK, "" },
    { 120, 120, 0.02, 0.08, CHECK_OK, "" },
    /* 85 random arrivals for 120 are 3.2 standard deviations off, as one target in 2,000 is. */
    { 120, 85, 1, 1, CHECK_OK, "" },
    { 19, 19, 1, 50, CHECK_NOT_CHECKED, "too few" },
};

TEST_EACH(a_target_is_held_against_the_median, last_targets)
{
    set_up_targets(4);
    for (size_t i = 0; i < 3; i++)
        complete(i, last_targets[_i].usual_count, last_targets[_i].usual_ms);
    complete(3, last_targets[_i].count, last_targets[_i].ms);
    assert_check_for("target4", "straggler", last_targets[_i].status, last_targets[_i].said);
    if (last_targets[_i].status != CHECK_NOT_CHECKED)
        assert_check_for("target1", "straggler", CHECK_OK, "");
}

TEST(one_slow_request_makes_no_straggler)
{
    set_up_targets(3);
    for (size_t i = 0; i < 3; i++)
        complete(i, 120, 1);
    complete(2, 1, 900);
    assert_check_for("target3", "straggler", CHECK_OK, "");
}

TEST(a_slow_half_does_not_hide_behind_the_median)
{
    set_up_targets(4);
    for (size_t i = 0; i < 4; i++)
        complete(i, i < 2 ? 5000 : 10000, i < 2 ? 2 : 1);
    assert_check_for("target1", "straggler", CHECK_SUSPECT, "50%");
    assert_check_for("target2", "straggler", CHECK_SUSPECT, "50%");
}

TEST(only_three_or_more_with_equal_settings_are_compared)
{
    set_up_targets(4);
    for (size_t i = 0; i < 4; i++)
        complete(i, i == 3 ? 100 : 10000, i == 3 ? 100 : 1);
    recorded.specs[3].block.block_bytes = MIB;
    ck_assert_int_eq(stragglers_checked(), 3);
    ck_assert_ptr_null(checks_raised(&recorded.checks, "straggler"));
    recorded.specs[2].threads.request_count = 2;
    ck_assert_int_eq(stragglers_checked(), 0);
}

TEST(a_target_that_finished_its_passes_early_is_rated_over_its_own_time)
{
    set_up_targets(3);
    for (size_t i = 0; i < 3; i++)
        complete(i, 1000, 1);
    recorded.targets[0].active_ns = recorded.targets[1].active_ns = 4 * NS_PER_S;
    assert_check_for("target3", "straggler", CHECK_SUSPECT, "40%");
}

/* The second thread is on the CPU of the first, or on another. */
TEST_CASES(busy_cpus_excuse_only_what_sharing_them_could_cost, 2)
{
    recorded_set_up();
    recorded_add_thread(_i, 0.99);
    add_targets(4);
    complete(0, 10000, 1);
    complete(1, 10000, 1);
    complete(2, _i ? 6000 : 3000, _i ? 1.7 : 3.3);
    complete(3, _i ? 4000 : 2000, _i ? 2.5 : 5);
    assert_check_for("target3", "straggler", CHECK_NOT_CHECKED, "CPUs");
    assert_check_for("target4", "straggler", CHECK_SUSPECT, _i ? "40%" : "20%");
}
