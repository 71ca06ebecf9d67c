#include "unit/host/tree.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *tree_root(void)
{
    return scratch_path("machine");
}

static const char *with_folders(const char *path)
{
    char *full = test_format("%s/%s", tree_root(), path);

    for (char *slash = strchr(full + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ck_assert(mkdir(full, 0700) == 0 || errno == EEXIST);
        *slash = '/';
    }
    return full;
}

void tree_put(const char *path, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_text(with_folders(path), test_keep(text_vformat(format, args)));
    va_end(args);
}

static void tree_link(const char *path, const char *to)
{
    ck_assert_int_eq(symlink(to, with_folders(path)), 0);
}

static void register_device(const char *folder, const char *name, const char *number)
{
    const char *full = test_format("%s/%s", tree_root(), folder);

    tree_put(test_format("%s/size", folder), "2097152\n");
    tree_link(test_format("sys/class/block/%s", name), full);
    tree_link(test_format("sys/dev/block/%s", number), full);
    tree_device_counts(name, (struct device_counts){ 0 });
}

void tree_device(const char *parent, const char *name, const char *number)
{
    const char *folder = test_format("sys/devices/%s/block/%s", parent, name);

    register_device(folder, name, number);
    tree_link(test_format("sys/block/%s", name), test_format("%s/%s", tree_root(), folder));
    tree_attribute(name, "queue/iostats", "1");
}

void tree_partition(const char *disk, const char *name, const char *number)
{
    register_device(test_format("sys/block/%s/%s", disk, name), name, number);
    tree_attribute(name, "partition", "1");
}

void tree_attribute(const char *device, const char *attribute, const char *value)
{
    tree_put(test_format("sys/class/block/%s/%s", device, attribute), "%s\n", value);
}

void tree_device_counts(const char *device, struct device_counts counts)
{
    tree_put(test_format("sys/class/block/%s/stat", device),
             "%8" PRIu64 "       11 %8" PRIu64 " %8" PRIu64 " %8" PRIu64 "       13 %8" PRIu64
             " %8" PRIu64 "        2 %8" PRIu64 " %8" PRIu64 " %8" PRIu64 "       17 %8" PRIu64
             "       19\n",
             counts.reads, counts.read_bytes / 512, counts.read_wait_ms, counts.writes,
             counts.write_bytes / 512, counts.write_wait_ms, counts.busy_ms, counts.queue_ms,
             counts.discards, counts.discard_bytes / 512);
}

int tree_mount(const char *number, const char *point, const char *type, const char *source,
               const char *options)
{
    static int last_id = 20;
    FILE *table = fopen(with_folders("proc/self/mountinfo"), "a");

    ck_assert_ptr_nonnull(table);
    fprintf(table, "%d 1 %s / %s rw,relatime shared:1 - %s %s %s\n", ++last_id, number, point, type,
            source, options);
    ck_assert_int_eq(fclose(table), 0);
    return last_id;
}

struct storage_query tree_open_file(int mount_id, const char *path)
{
    static int last_fd = 100000; /* none that this process really has */

    last_fd++;
    tree_put(test_format("proc/self/fdinfo/%d", last_fd), "pos:\t0\nflags:\t0100002\nmnt_id:\t%d\n",
             mount_id);
    tree_link(test_format("proc/self/fd/%d", last_fd), path);
    return (struct storage_query){ .path = path, .fd = last_fd };
}

const struct topology *synthetic_topology(const char *description)
{
    struct topology *topology = test_keep(memory_zeroed(1, sizeof *topology));
    struct error err;

    setenv("HWLOC_SYNTHETIC", description, 1);
    ck_assert_msg(topology_read(topology, &err), "%s", err.text);
    unsetenv("HWLOC_SYNTHETIC");
    return topology;
}
