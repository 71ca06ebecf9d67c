#include "host/health.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/nvme_ioctl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "host/timed_call.h"

/* From the NVM Express Base Specification. */
enum { GET_LOG_PAGE = 0x02, LOG_HEALTH = 0x02, WARNS_OF_TEMPERATURE = 1 << 1 };
enum { DATA_UNIT_BYTES = 512000 };
enum {
    AT_WARNINGS = 0,
    AT_KELVIN = 1,
    AT_PERCENT_USED = 5,
    AT_UNITS_WRITTEN = 48,
    AT_MEDIA_ERRORS = 160,
    AT_WARNING_MINUTES = 192,   /* and then those at the critical temperature */
    AT_THROTTLINGS = 216,       /* light, and then heavy */
    AT_THROTTLED_SECONDS = 224, /* the same */
};

struct inquiry {
    char hwmon[PATH_MAX]; /* or empty */
    char node[PATH_MAX];  /* of an NVMe controller, or empty */
    struct health health;
};

static uint64_t little_endian(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;

    while (count > 0)
        value = value << 8 | bytes[--count];
    return value;
}

static uint64_t sum_of_two(const unsigned char *bytes)
{
    return little_endian(bytes, 4) + little_endian(bytes + 4, 4);
}

void health_take_log(struct health *health, const unsigned char log[HEALTH_LOG_BYTES])
{
    uint64_t kelvin = little_endian(log + AT_KELVIN, 2);

    health->has_log = true;
    health->alarm |= (log[AT_WARNINGS] & WARNS_OF_TEMPERATURE) != 0;
    health->wear_percent = log[AT_PERCENT_USED];
    health->written_bytes =
        multiply_capped(little_endian(log + AT_UNITS_WRITTEN, 8), DATA_UNIT_BYTES);
    health->media_errors = little_endian(log + AT_MEDIA_ERRORS, 8);
    health->hot_minutes = sum_of_two(log + AT_WARNING_MINUTES);
    health->throttlings = sum_of_two(log + AT_THROTTLINGS);
    health->throttled_seconds = sum_of_two(log + AT_THROTTLED_SECONDS);
    if (!health->has_temperature && kelvin > 273) {
        health->has_temperature = true;
        health->celsius = (double)kelvin - 273.15;
    }
}

/* The command has no time limit of its own, since the kernel would enforce that with a reset. */
static void read_log(const char *node, struct health *health)
{
    alignas(HEALTH_LOG_BYTES) unsigned char log[HEALTH_LOG_BYTES] = { 0 };
    struct nvme_admin_cmd command = {
        .opcode = GET_LOG_PAGE,
        .nsid = UINT32_MAX, /* the whole controller */
        .addr = (uintptr_t)log,
        .data_len = sizeof log,
        .cdw10 = (sizeof log / 4 - 1) << 16 | LOG_HEALTH,
    };
    int fd = open(node, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return;
    if (ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command) == 0)
        health_take_log(health, log);
    close(fd);
}

/* Virtual drives give 0 K or 0 °C for what they do not have. */
static bool read_celsius(const char *hwmon, const char *attribute, double *celsius)
{
    int64_t millidegrees = kernel_number("%s/%s", hwmon, attribute);

    if (millidegrees <= 0 || millidegrees > 200000)
        return false;
    *celsius = (double)millidegrees / 1000;
    return true;
}

static void inquire(void *data)
{
    struct inquiry *inquiry = data;
    struct health *health = &inquiry->health;

    if (*inquiry->hwmon) {
        health->has_temperature = read_celsius(inquiry->hwmon, "temp1_input", &health->celsius);
        health->has_limit = read_celsius(inquiry->hwmon, "temp1_max", &health->limit_celsius) ||
                            read_celsius(inquiry->hwmon, "temp1_crit", &health->limit_celsius);
        health->alarm = kernel_number("%s/temp1_alarm", inquiry->hwmon) > 0;
    }
    if (*inquiry->node)
        read_log(inquiry->node, health);
}

/* NVMe's is on the controller, or in older kernels on its PCI device. */
static void find_hwmon(const char *parent, struct inquiry *inquiry)
{
    static const char *const places[] = { "", "/hwmon", "/device/hwmon" };

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char **entries = kernel_list("%s%s", parent, places[i]);

        for (char **entry = entries; *entry && !*inquiry->hwmon; entry++) {
            char *name = text_starts_with(*entry, "hwmon")
                             ? kernel_line("%s%s/%s/name", parent, places[i], *entry)
                             : NULL;

            if (name && (strcmp(name, "nvme") == 0 || strcmp(name, "drivetemp") == 0))
                snprintf(inquiry->hwmon, sizeof inquiry->hwmon, "%s%s/%s", parent, places[i],
                         *entry);
            free(name);
        }
        kernel_list_free(entries);
    }
}

/* In a container, a node of that name may be another device. */
static void find_node(const char *root, const char *controller, struct inquiry *inquiry)
{
    char *node = text_format("%s/dev%s", root, strrchr(controller, '/'));
    char *expected = kernel_line("%s/dev", controller);
    struct stat status;

    if (expected && stat(node, &status) == 0 && S_ISCHR(status.st_mode)) {
        char *found = text_format("%u:%u", major(status.st_rdev), minor(status.st_rdev));

        if (strcmp(found, expected) == 0)
            snprintf(inquiry->node, sizeof inquiry->node, "%s", node);
        free(found);
    }
    free(expected);
    free(node);
}

struct health health_read(const char *root, const char *device)
{
    /* The guards need timed_call too, and it has only a few threads to lose. */
    static bool gave_up;
    struct inquiry inquiry = { .health.is_nvme = text_starts_with(device, "nvme") };
    char *parent = gave_up ? NULL : kernel_resolve("%s/sys/class/block/%s/device", root, device);

    if (parent)
        find_hwmon(parent, &inquiry);
    if (parent && inquiry.health.is_nvme)
        find_node(root, parent, &inquiry);
    free(parent);
    if ((*inquiry.hwmon || *inquiry.node) && !timed_call(inquire, &inquiry, sizeof inquiry)) {
        gave_up = true;
        notice_warning(
            "%s did not give its temperature within a second, so no drive is asked again", device);
    }
    return inquiry.health;
}
