/* The sources of power, on trees laid out as the kernel's documentation of powercap and hwmon has
 * them, and the arithmetic of their readings. */
#include <unistd.h>

#include "host/power.h"
#include "host/power_sensors.h"
#include "unit/host/tree.h"

#define RANGE_UJ 262143328850

static void count(const char *zone, long long microjoules)
{
    tree_put(test_format("sys/class/powercap/%s/energy_uj", zone), "%lld\n", microjoules);
}

static void add_zone(const char *zone, const char *name)
{
    tree_put(test_format("sys/class/powercap/%s/name", zone), "%s\n", name);
    tree_put(test_format("sys/class/powercap/%s/max_energy_range_uj", zone), "%ld\n", RANGE_UJ);
    count(zone, 0);
}

/* `below` is where the driver keeps its attributes. */
static void add_meter(const char *below, int watts, int average_ms)
{
    tree_put(test_format("sys/class/hwmon/%s/name", below), "power_meter\n");
    tree_put(test_format("sys/class/hwmon/%s/power1_average", below), "%d000000\n", watts);
    tree_put(test_format("sys/class/hwmon/%s/power1_average_interval", below), "%d\n", average_ms);
}

TEST(nested_zones_count_once)
{
    static const struct {
        const char *zone, *name;
        long long joules;
    } zones[] = {
        { "intel-rapl:0", "package-0", 100 },  { "intel-rapl:0:0", "core", 70 },
        { "intel-rapl:0:1", "uncore", 5 },     { "intel-rapl:0:2", "dram", 12 },
        { "intel-rapl:1", "package-1", 80 },   { "intel-rapl:1:0", "dram", 8 },
        { "intel-rapl:2", "psys", 300 },       { "intel-rapl-mmio:0", "package-0", 100 },
        { "intel-rapl-mmio:0:0", "dram", 12 },
    };

    tree_put("sys/class/powercap/intel-rapl/enabled", "1\n");
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        add_zone(zones[i].zone, zones[i].name);

    struct power_sensors sensors = power_sensors_find(tree_root());

    ck_assert_uint_eq(sensors.source, POWER_RAPL);
    power_sensors_read_watts(&sensors, 0);
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        count(zones[i].zone, zones[i].joules * 1000000);
    assert_near(power_sensors_read_watts(&sensors, 2 * NS_PER_S), (100 + 12 + 80 + 8) / 2.0, 1e-9);
    power_sensors_free(&sensors);
}

TEST(a_counter_wraps_again_and_again)
{
    add_zone("intel-rapl:0", "package-0-die-0");

    struct power_sensors sensors = power_sensors_find(tree_root());

    ck_assert_uint_eq(sensors.source, POWER_RAPL_PROCESSOR);
    power_sensors_read_watts(&sensors, 0);
    for (long long seconds = 10; seconds <= 2000; seconds += 10) {
        count("intel-rapl:0", seconds * 400000000 % RANGE_UJ);
        assert_near(power_sensors_read_watts(&sensors, 10 * NS_PER_S), 400, 1e-6);
    }
    unlink(test_format("%s/sys/class/powercap/intel-rapl:0/energy_uj", tree_root()));
    ck_assert(isnan(power_sensors_read_watts(&sensors, NS_PER_S)));
    power_sensors_free(&sensors);
}

TEST(one_zone_that_cannot_be_read_leaves_no_source)
{
    add_zone("intel-rapl:0", "package-0");
    add_zone("intel-rapl:1", "package-1");
    unlink(test_format("%s/sys/class/powercap/intel-rapl:1/energy_uj", tree_root()));

    struct power_sensors sensors = power_sensors_find(tree_root());

    ck_assert_uint_eq(sensors.source, 0);
    assert_contains(sensors.passed_over, "root");
    power_sensors_free(&sensors);
}

static struct power_figure measure(void)
{
    struct power_sampler *sampler = power_start(&(struct power_request){ .root = tree_root() });

    power_set_window(sampler, clock_now_ns(), TIME_NEVER);
    sleep_ms(sampler ? 1500 : 0);
    power_end_window(sampler, clock_now_ns());
    return power_finish(sampler);
}

TEST_CASES(the_acpi_meter_comes_before_rapl, 2)
{
    add_zone("intel-rapl:0", "package-0");
    tree_put("sys/class/hwmon/hwmon0/name", "amdgpu\n");
    tree_put("sys/class/hwmon/hwmon0/power1_average", "30000000\n");
    add_meter(_i ? "hwmon1" : "hwmon1/device", 184, 100);

    struct power_figure figure = measure();

    ck_assert_uint_eq(figure.source, POWER_ACPI);
    assert_near(figure.watts, 184, 1e-9);
}

TEST_CASES(no_source_or_a_dead_one_gives_no_figure, 4)
{
    if (_i > 0)
        add_zone("intel-rapl:0", "package-0"); /* it stands still, as in a virtual machine */
    if (_i > 1)
        add_meter("hwmon0", _i == 2 ? 0 : 184, _i == 2 ? 100 : 5000);
    ck_assert_double_eq(measure().watts, 0);
}

TEST_CASES(a_meter_that_cannot_serve_is_passed_over_in_words, 2)
{
    add_zone("intel-rapl:0", "package-0");
    add_meter("hwmon0", 184, _i ? 1000 : 300000);
    if (_i)
        add_meter("hwmon1", 90, 1000);

    struct power_sensors sensors = power_sensors_find(tree_root());

    ck_assert_uint_eq(sensors.source, POWER_RAPL_PROCESSOR);
    assert_contains(sensors.passed_over, _i ? "several" : "averages");
    power_sensors_free(&sensors);
}

static const struct {
    const char *line;
    double watts;
} lines[] = {
    { "95", 95 },
    { "  95.5\r", 95.5 },
    { "95,5 W", 95.5 },
    { "95W", 95 },
    { "1.2 kW", 1200 },
    { "0,250kW", 250 },
    { "4500 mW", 4.5 },
    { "9.5e1", 95 },
    { "95 Watts.", 95 },
    { "95.5,230.1", 95.5 },
    { "95 outlet 3", 95 },
    { "95000000 uW", 95 },
    { "1,234", NAN },
    { "1,234.5", NAN },
    { "1.234,5", NAN },
    { "1 234 W", NAN },
    { "-5", NAN },
    { "0", NAN },
    { "nan", NAN },
    { "inf", NAN },
    { "1e999", NAN },
    { "95000000", NAN },
    { "0x50", NAN },
    { "12:30:01 95", NAN },
    { "2027-01-02", NAN },
    { "10.0.0.1 down", NAN },
    { "230 V", NAN },
    { "3.2kWh", NAN },
    { "Power: 95", NAN },
    { ".", NAN },
    { "", NAN },
    { "0.4 kVA", NAN },
    { "0.4 (kW)", 400 },
    { "0.4, kW", 400 },
    { "100 MW", NAN },
    { "45 degrees C", NAN },
    { "1798 BTU/hr", NAN },
};

TEST_EACH(a_line_starts_with_watts, lines)
{
    double watts = power_command_parse(lines[_i].line);

    if (isnan(lines[_i].watts))
        ck_assert_msg(isnan(watts), "%s gave %g", lines[_i].line, watts);
    else
        assert_near(watts, lines[_i].watts, 1e-9);
}

static void add(struct power_tally *tally, double since_s, double at_s, double watts)
{
    power_tally_add(
        tally, &(struct power_reading){ (uint64_t)(since_s * 1e9), (uint64_t)(at_s * 1e9), watts });
}

TEST(only_the_window_counts_and_each_reading_for_its_time)
{
    struct power_tally tally = { .start_ns = 10 * NS_PER_S, .end_ns = 18 * NS_PER_S };
    struct error err;
    double watts = 0;

    add(&tally, 8, 9.5, 1);
    add(&tally, 9.5, 11, 1);
    add(&tally, 11, 13, 100);
    add(&tally, 13, 15, 100);
    for (int tenth = 150; tenth < 170; tenth++)
        add(&tally, tenth / 10.0, (tenth + 1) / 10.0, 400);
    add(&tally, 17, 18.5, 1);
    ck_assert(power_tally_mean(&tally, &watts, &err));
    assert_near(watts, (4 * 100 + 2 * 400) / 6.0, 1e-3);
}

/* A reading each second, but for these. */
static const struct {
    int window_s, silent_from_s, silent_to_s;
    bool covers;
} silences[] = {
    { 20, 5, 8, true },   { 20, 0, 6, false },         { 20, 5, 11, false }, { 20, 16, 20, false },
    { 20, 0, 20, false }, { 3600, 1000, 1011, false }, { 2, 0, 0, false },
};

TEST_EACH(readings_must_cover_the_window, silences)
{
    struct power_tally tally = { .end_ns = (uint64_t)silences[_i].window_s * NS_PER_S };
    struct error err;
    double watts = 0;

    for (int s = 1; s <= silences[_i].window_s; s++)
        if (s <= silences[_i].silent_from_s || s > silences[_i].silent_to_s)
            add(&tally, s - 1, s, 50);
    ck_assert(power_tally_mean(&tally, &watts, &err) == silences[_i].covers);
}
