/* The power sensors that the kernel offers: ACPI's meter through hwmon, and RAPL's counters of
 * energy through powercap. They belong to one thread at a time. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/power_source.h"

struct rapl_zone {
    char *path;
    uint64_t range_uj; /* where its counter wraps */
    uint64_t last_uj;
};

struct power_sensors {
    uint32_t source;         /* one enum power_source; 0 if the machine has none that can be used */
    const char *passed_over; /* static: why one that it has is not used; or NULL */
    char *meter_path;
    uint64_t average_ns; /* how far back a reading of the meter reaches */
    struct rapl_zone *zones;
    size_t zone_count;
};

/* `root` holds sys/: "" for this machine. It does not wait for firmware. */
struct power_sensors power_sensors_find(const char *root);

/* Of RAPL, the mean since the last call, which was `elapsed_ns` ago; the first call only starts the
 * count. NAN if a sensor cannot be read. ACPI's meter may take long to answer. */
double power_sensors_read_watts(struct power_sensors *sensors, uint64_t elapsed_ns);

void power_sensors_free(struct power_sensors *sensors);
