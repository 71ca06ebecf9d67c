#include <sys/stat.h>
#include <unistd.h>

#include "unit/host/recorded_run.h"

#define DRIVETEMP "sys/class/block/sda/device/hwmon/hwmon3/"

static struct device_evidence *finish(void)
{
    struct evidence *evidence = (struct evidence *)recorded_end();
    size_t drive = 0;

    monitor_read_health(tree_root(), evidence);
    while (strcmp(evidence->storage.devices[drive].name, "sda") != 0)
        drive++;
    return &evidence->devices[drive];
}

static const struct {
    int before, after, limit;
    enum check_status status;
    const char *text;
} temperatures[] = {
    { 35, 41, 60, CHECK_OK, "41 °C after the load, under its limit of 60 °C" },
    { 35, 60, 60, CHECK_SUSPECT, "sda was at 60 °C" },
    { 62, 55, 60, CHECK_SUSPECT, "sda was at 62 °C" },
    { 35, 41, 0, CHECK_NOT_CHECKED, "states no limit" },
    { 35, -273, 60, CHECK_NOT_CHECKED, "no temperature" },
};

TEST_EACH(the_temperature_is_held_to_the_drives_limit, temperatures)
{
    recorded_set_up();
    tree_put(DRIVETEMP "name", "drivetemp\n");
    tree_put(DRIVETEMP "temp1_input", "%d000\n", temperatures[_i].before);
    if (temperatures[_i].limit)
        tree_put(DRIVETEMP "temp1_max", "%d000\n", temperatures[_i].limit);
    recorded_begin();
    tree_put(DRIVETEMP "temp1_input", "%d000\n", temperatures[_i].after);
    finish();
    assert_check("thermal", temperatures[_i].status, temperatures[_i].text);
}

TEST(without_a_sensor_there_is_no_such_check)
{
    recorded_set_up();
    recorded_begin();
    finish();
    assert_check("priority", CHECK_OK, "");
    for (size_t i = 0; i < recorded.checks.count; i++)
        ck_assert_str_ne(recorded.checks.items[i].id, "thermal");
}

/* One byte of the log, at its offset in the NVM Express Base Specification. */
static const struct {
    size_t at;
    unsigned char value;
    enum check_status status;
    const char *text;
} changes[] = {
    { 48, 9, CHECK_OK, "50 °C after the load, and logged no throttling" },
    { 0, 1, CHECK_OK, "" },
    { 0, 2, CHECK_SUSPECT, "warned of its temperature" },
    { 192, 1, CHECK_SUSPECT, "warned of its temperature" },
    { 196, 1, CHECK_SUSPECT, "warned of its temperature" },
    { 216, 4, CHECK_SUSPECT, "began to throttle" },
    { 220, 1, CHECK_SUSPECT, "began to throttle" },
    { 224, 107, CHECK_SUSPECT, "throttled itself for 7 s" },
    { 229, 1, CHECK_SUSPECT, "throttled itself for 256 s" },
};

TEST_EACH(only_what_the_log_gained_counts, changes)
{
    unsigned char log[HEALTH_LOG_BYTES] = {
        [1] = 323 % 256, [2] = 323 / 256, [216] = 3, [224] = 100
    };

    recorded_set_up();
    recorded_begin();

    struct device_evidence *drive = finish();

    health_take_log(&drive->before, log);
    log[changes[_i].at] = changes[_i].value;
    health_take_log(&drive->after, log);
    assert_check("thermal", changes[_i].status, changes[_i].text);
}

TEST(the_log_counts_thousands_of_sectors)
{
    const unsigned char log[HEALTH_LOG_BYTES] = { [5] = 7, [32] = 99, [49] = 1, [160] = 3 };
    struct health health = { 0 };

    health_take_log(&health, log);
    ck_assert_uint_eq(health.written_bytes, UINT64_C(256) * 1000 * 512);
    ck_assert_uint_eq(health.wear_percent, 7);
    ck_assert_uint_eq(health.media_errors, 3);
    ck_assert(!health.has_temperature);
}

TEST_CASES(a_cool_nvme_drive_without_its_log_is_not_cleared, 2)
{
    const char *hwmon = _i ? "sys/class/block/nvme0n1/device/hwmon1"
                           : "sys/class/block/nvme0n1/device/device/hwmon/hwmon1";

    recorded_set_up();
    tree_put(test_format("%s/name", hwmon), "nvme\n");
    tree_put(test_format("%s/temp1_input", hwmon), "44850\n");
    tree_put(test_format("%s/temp1_max", hwmon), "81850\n");
    tree_put(test_format("%s/temp1_alarm", hwmon), "0\n");
    recorded_begin();

    struct device_evidence *drive = finish();

    drive->before = drive->after = health_read(tree_root(), "nvme0n1");
    assert_near(drive->after.limit_celsius, 81.85, 1e-9);
    assert_check("thermal", CHECK_NOT_CHECKED, "45 °C after the load. Only its health log");
}

TEST(a_drive_that_does_not_answer_is_left_alone)
{
    const char *input = test_format("%s/" DRIVETEMP "temp1_input", tree_root());

    tree_put(DRIVETEMP "name", "drivetemp\n");
    ck_assert_int_eq(mkfifo(input, 0600), 0);
    ck_assert(!health_read(tree_root(), "sda").has_temperature);
    unlink(input);
    tree_put(DRIVETEMP "temp1_input", "40000\n");
    ck_assert(!health_read(tree_root(), "sda").has_temperature);
}
