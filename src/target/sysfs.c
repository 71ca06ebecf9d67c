#include "target/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/memory.h"
#include "target/path.h"

static char *path_below(dev_t device, const char *name)
{
    return text_format("/sys/dev/block/%u:%u/%s", major(device), minor(device), name);
}

char *sysfs_line(const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;

    if (!file)
        return NULL;
    if (getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
    } else {
        free(line);
        line = NULL;
    }
    fclose(file);
    return line;
}

char *sysfs_read(dev_t device, const char *attribute)
{
    char *path = path_below(device, attribute);
    char *line = sysfs_line(path);

    free(path);
    return line;
}

glob_t sysfs_match(dev_t device, const char *pattern)
{
    char *whole = path_below(device, pattern);
    glob_t found = { 0 };

    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

dev_t sysfs_owner(const char *path)
{
    char *folder = path_parent(path);
    char *attribute = text_format("%s/dev", folder);
    char *text = sysfs_line(attribute);
    const char *colon = text ? strchr(text, ':') : NULL;
    dev_t device = 0;

    if (colon)
        device = makedev((unsigned)strtoul(text, NULL, 10), (unsigned)strtoul(colon + 1, NULL, 10));
    free(text);
    free(attribute);
    free(folder);
    return device;
}

char *sysfs_node(dev_t device)
{
    char *link = path_below(device, ".");
    char *folder = realpath(link, NULL);
    char *node = folder ? text_format("/dev/%s", basename(folder))
                        : text_format("/dev/block/%u:%u", major(device), minor(device));

    free(folder);
    free(link);
    return node;
}
