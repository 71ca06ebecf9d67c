#include "support/devices.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/loop.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/shell.h"

/* The descriptor stays open: the kernel detaches the device when its last user has gone. */
static const char *attach_next_free(int control, const struct loop_config *config)
{
    int number = ioctl(control, LOOP_CTL_GET_FREE);
    const char *device = test_format("/dev/loop%d", number);
    int fd = number < 0 ? -1 : open(device, O_RDWR | O_CLOEXEC);

    if (fd >= 0 && ioctl(fd, LOOP_CONFIGURE, config) == 0)
        return device;
    if (errno != EBUSY && errno != ENXIO)
        test_skip("cannot set up a loop device: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return NULL; /* another process was faster */
}

const char *loop_device(const char *image, uint64_t size_bytes, unsigned sector_bytes)
{
    skip_unless_root();
    int control = open("/dev/loop-control", O_RDWR | O_CLOEXEC);

    if (control < 0)
        test_skip("no loop devices: %s", strerror(errno));
    int fd = open(image, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0 || (size_bytes && ftruncate(fd, (off_t)size_bytes) != 0))
        test_fail("cannot make %s: %s", image, strerror(errno));
    struct loop_config config = { .fd = (unsigned)fd,
                                  .block_size = sector_bytes,
                                  .info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_PARTSCAN };
    const char *device = NULL;

    wait_until((device = attach_next_free(control, &config)));
    close(fd);
    close(control);
    return device;
}

/* partx reads the table itself, so the kernel need not know its format. */
const char *loop_partition(const char *device, unsigned number)
{
    const char *partition = test_format("%sp%u", device, number);

    if (access(partition, F_OK) != 0)
        shell("partx --update %s", device);
    if (access(partition, F_OK) != 0)
        test_skip("no device node appears for partition %u of a loop device", number);
    return partition;
}

double device_bytes(const char *device, enum device_counter counter)
{
    char *fields = read_text(test_format("/sys/class/block/%s/stat", basename(device)));
    double sectors = 0;

    for (unsigned field = 1; field <= counter; field++)
        sectors = strtod(fields, &fields);
    return sectors * 512;
}

static void mount_on_new_folder(const char *source, const char *type, const char *folder,
                                const char *options)
{
    if (mkdir(folder, 0755) != 0)
        test_fail("cannot create %s: %s", folder, strerror(errno));
    if (mount(source, folder, type, 0, options) == 0)
        return;
    if (errno == ENODEV || errno == EPERM || errno == EACCES)
        test_skip("cannot mount %s: %s", type, strerror(errno));
    test_fail("cannot mount %s on %s: %s", source, folder, strerror(errno));
}

void mount_device(const char *device, const char *type, const char *folder)
{
    skip_unless_installed(test_format("mkfs.%s", type));
    shell_ok("mkfs.%s -q %s", type, device);
    mount_on_new_folder(device, type, folder, NULL);
}

const char *mount_small(const char *type, uint64_t size_bytes, const char *folder)
{
    skip_unless_root();
    if (strcmp(type, "tmpfs") == 0) {
        mount_on_new_folder(type, type, folder, test_format("size=%" PRIu64, size_bytes));
        return NULL;
    }
    const char *device = loop_device(test_format("%s.img", folder), size_bytes, 0);

    mount_device(device, type, folder);
    return device;
}
