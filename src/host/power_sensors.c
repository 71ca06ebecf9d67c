#include "host/power_sensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/memory.h"

/* Some firmware averages over five minutes, which would blur one run into the next. */
enum { LONGEST_AVERAGE_MS = 5000 };

static bool is_named(const char *folder, const char *prefix)
{
    char *name = kernel_line("%s/name", folder);
    bool matches = name && text_starts_with(name, prefix);

    free(name);
    return matches;
}

/* The driver has kept its attributes on the ACPI device, and later on the hwmon device itself. */
static char *meter_folder(const char *root, const char *hwmon)
{
    char *folder = text_format("%s/sys/class/hwmon/%s", root, hwmon);

    if (!kernel_exists("%s/power1_average", folder))
        text_append(&folder, "/device");
    if (is_named(folder, "power_meter") && kernel_exists("%s/power1_average", folder))
        return folder;
    free(folder);
    return NULL;
}

static void find_meter(const char *root, struct power_sensors *sensors)
{
    char **names = kernel_list("%s/sys/class/hwmon", root);
    char *meter = NULL;

    for (char **name = names; *name; name++) {
        char *folder = meter_folder(root, *name);

        if (folder && meter) {
            sensors->passed_over = "ACPI's power meters are not used, since there are several and "
                                   "one may contain another";
            free(folder);
        } else if (folder) {
            meter = folder;
        }
    }
    kernel_list_free(names);

    int64_t average_ms = meter ? kernel_number("%s/power1_average_interval", meter) : 0;

    if (average_ms > LONGEST_AVERAGE_MS)
        sensors->passed_over = "ACPI's power meter is not used, since it averages over more than "
                               "5 s (see power1_average_interval)";
    if (meter && !sensors->passed_over) {
        sensors->source = POWER_ACPI;
        sensors->meter_path = text_format("%s/power1_average", meter);
        sensors->average_ns = average_ms > 0 ? (uint64_t)average_ms * NS_PER_MS : 0;
    }
    free(meter);
}

/* A package contains its core and uncore, but not its dram, although that is listed below it. psys
 * contains the packages, and intel-rapl-mmio shows them a second time. */
static void find_zones(const char *root, struct power_sensors *sensors)
{
    char **names = kernel_list("%s/sys/class/powercap", root);
    bool has_package = false, has_memory = false, readable = true;

    for (char **name = names; *name; name++) {
        char *folder = text_format("%s/sys/class/powercap/%s", root, *name);
        bool is_package = is_named(folder, "package-"), is_memory = is_named(folder, "dram");

        if (text_starts_with(*name, "intel-rapl:") && (is_package || is_memory)) {
            int64_t range_uj = kernel_number("%s/max_energy_range_uj", folder);

            *ARRAY_APPEND(sensors->zones, sensors->zone_count) =
                (struct rapl_zone){ text_format("%s/energy_uj", folder), (uint64_t)range_uj, 0 };
            readable &= range_uj > 0 && kernel_number("%s/energy_uj", folder) >= 0;
            has_package |= is_package;
            has_memory |= is_memory;
        }
        free(folder);
    }
    kernel_list_free(names);
    if (has_package && readable)
        sensors->source = has_memory ? POWER_RAPL : POWER_RAPL_PROCESSOR;
    else if (has_package && !sensors->passed_over)
        sensors->passed_over = "RAPL's counters of energy cannot be read; they need root";
}

struct power_sensors power_sensors_find(const char *root)
{
    struct power_sensors sensors = { 0 };

    find_meter(root, &sensors);
    if (!sensors.source)
        find_zones(root, &sensors);
    return sensors;
}

double power_sensors_read_watts(struct power_sensors *sensors, uint64_t elapsed_ns)
{
    if (sensors->meter_path) {
        int64_t microwatts = kernel_number("%s", sensors->meter_path);

        return microwatts < 0 ? NAN : (double)microwatts / 1e6;
    }

    double used_uj = 0;

    for (struct rapl_zone *zone = sensors->zones; zone < sensors->zones + sensors->zone_count;
         zone++) {
        int64_t now_uj = kernel_number("%s", zone->path);

        if (now_uj < 0)
            return NAN;
        used_uj += (double)now_uj - (double)zone->last_uj +
                   ((uint64_t)now_uj < zone->last_uj ? (double)zone->range_uj : 0);
        zone->last_uj = (uint64_t)now_uj;
    }
    return used_uj * 1e3 / (double)max_u64(elapsed_ns, 1);
}

void power_sensors_free(struct power_sensors *sensors)
{
    for (size_t i = 0; i < sensors->zone_count; i++)
        free(sensors->zones[i].path);
    free(sensors->zones);
    free(sensors->meter_path);
}
