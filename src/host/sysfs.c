#include "host/sysfs.h"

#include <linux/major.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/kernel_file.h"
#include "base/memory.h"

#define DEVICE "/sys/dev/block/%u:%u"

char *sysfs_read(dev_t device, const char *attribute)
{
    char *text = kernel_text(DEVICE "/%s", major(device), minor(device), attribute);
    size_t length = text ? strlen(text) : 0;

    if (length > 0 && text[length - 1] == '\n')
        text[length - 1] = '\0';
    return text;
}

int64_t sysfs_number(dev_t device, const char *attribute)
{
    return kernel_number(DEVICE "/%s", major(device), minor(device), attribute);
}

glob_t sysfs_match(dev_t device, const char *pattern)
{
    char *whole = text_format(DEVICE "/%s", major(device), minor(device), pattern);
    glob_t found = { 0 };

    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

dev_t sysfs_owner(const char *path)
{
    char *text = kernel_line("%.*s/dev", (int)(strrchr(path, '/') - path), path);
    const char *colon = text ? strchr(text, ':') : NULL;
    dev_t device = 0;

    if (colon)
        device = makedev((unsigned)strtoul(text, NULL, 10), (unsigned)strtoul(colon + 1, NULL, 10));
    free(text);
    return device;
}

char *sysfs_name(const char *root, dev_t device)
{
    char *folder = kernel_resolve("%s" DEVICE, root, major(device), minor(device));
    char *name = folder ? text_copy(basename(folder)) : NULL;

    free(folder);
    return name;
}

char *sysfs_node(dev_t device)
{
    char *name = sysfs_name("", device);
    char *node = name ? text_format("/dev/%s", name)
                 : major(device) == LOOP_MAJOR
                     ? text_format("/dev/loop%u", minor(device))
                     : text_format("/dev/block/%u:%u", major(device), minor(device));

    free(name);
    return node;
}

dev_t sysfs_disk_of(dev_t device)
{
    if (sysfs_number(device, "partition") < 0)
        return 0;

    char *attribute = text_format(DEVICE "/../dev", major(device), minor(device));
    dev_t disk = sysfs_owner(attribute);

    free(attribute);
    return disk;
}
