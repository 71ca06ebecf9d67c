/* A drive's temperature, from hwmon, and an NVMe drive's health log. Either is a command to the
 * drive, which can hold up its I/O, so they are read only while there is no load. Main thread only.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { HEALTH_LOG_BYTES = 512 };

/* All zeros: nothing is known. */
struct health {
    bool is_nvme;
    bool has_temperature, has_limit;
    double celsius, limit_celsius; /* the limit is where the drive warns */
    bool alarm;                    /* it says that its temperature is out of bounds */

    bool has_log; /* the rest are over the drive's life */
    uint64_t written_bytes;
    uint64_t wear_percent;
    uint64_t media_errors;
    uint64_t hot_minutes; /* at or above the limit */
    uint64_t throttlings, throttled_seconds;
};

/* `device` is the kernel's name, and `root` holds sys/ and dev/. Waits for a second at most. After
 * a drive has not answered in that time, none is asked again. */
struct health health_read(const char *root, const char *device);

/* Adds what NVMe's SMART / Health Information log page says. */
void health_take_log(struct health *health, const unsigned char log[HEALTH_LOG_BYTES]);
