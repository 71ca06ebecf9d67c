/* The look at every target before the batch's first I/O. */
#include "plan/files_table.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/blkzoned.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "host/sysfs.h"
#include "plan/range.h"
#include "target/direct.h"
#include "target/filesystem.h"
#include "target/locks.h"
#include "target/path.h"

/* The space that the batch's files will take from one file system. */
struct claim {
    uint64_t dev;
    uint64_t bytes;
};

struct inspection {
    const struct target_set *files;
    struct usage usage;
    struct claim *claims;
    size_t claim_count;
    char *locks; /* /proc/locks, once needed: reading it takes milliseconds */
};

static bool check_output(const struct item *item, struct error *err)
{
    const char *out = item->output_path;

    /* A terminal or a pipe is not replaced by writing to it. */
    if (!out || item->identity.kind == TARGET_OTHER)
        return true;
    if (item->is_target)
        return error_set(err, "--out %s would replace the target %s", out, item->path);
    if (item->input_path)
        return error_set(err, "--out %s would replace %s %s", out, item->input_noun,
                         item->input_path);
    if (item->source_path)
        return error_set(err, "--out %s would replace the source of write data %s (-Z)", out,
                         item->source_path);
    if (item->identity.kind == TARGET_DEVICE)
        return error_set(err, "--out %s is a block device; a report goes to a file", out);
    return true;
}

static bool check_roles(const struct item *item, struct error *err)
{
    if (item->is_target && item->input_path)
        return error_set(err, "%s cannot be a target: it is %s %s", item->path, item->input_noun,
                         item->input_path);
    /* A source that is also a target may be yet to be made. */
    if (item->source_path && !item->is_target &&
        faccessat(AT_FDCWD, item->source_path, R_OK, AT_EACCESS) != 0)
        return error_system(err, errno, "cannot read the source of write data %s (-Z)",
                            item->source_path);
    return check_output(item, err);
}

static bool claim_space(struct inspection *inspection, int fd, uint64_t dev, const char *path,
                        uint64_t bytes, struct error *err)
{
    size_t i = 0;

    if (bytes == 0)
        return true;
    while (i < inspection->claim_count && inspection->claims[i].dev != dev)
        i++;
    if (i == inspection->claim_count)
        ARRAY_APPEND(inspection->claims, inspection->claim_count)->dev = dev;
    inspection->claims[i].bytes = add_capped(inspection->claims[i].bytes, bytes);

    struct filesystem filesystem = filesystem_of(fd);
    return filesystem_has_room(&filesystem, path, inspection->claims[i].bytes, err);
}

static bool check_storage(int fd, const char *path, struct error *err)
{
    if (!filesystem_of(fd).kernel_interface)
        return true;
    return error_set(err, "%s cannot be a target: it is an interface of the kernel, not storage",
                     path);
}

/* A mistyped device would become a file in memory, and give wonderful results. */
static bool is_among_devices(const char *directory, const struct identity *place)
{
    struct identity devices = identity_at_a_glance("/dev"), root = identity_at_a_glance("/");

    return strcmp(directory, "/dev") == 0 || (place->dev == devices.dev && devices.dev != root.dev);
}

/* Tries the demands on a nameless file, so that a long fill is not followed by a refusal. */
static bool check_access_in(int directory_fd, const struct item *item, struct error *err)
{
    struct demands demands = item->demands;
    int flags = O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC;
    int fd = demands.direct ? openat(directory_fd, ".", flags, 0600) : -1;
    uint32_t align_bytes;

    if (demands.direct && fd < 0 && errno == EINVAL)
        return direct_refuse(item->path, err);
    demands.direct = fd >= 0;

    bool ok = files_check_access(fd >= 0 ? fd : directory_fd, item->path, &item->identity, &demands,
                                 &align_bytes, err);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool check_place(struct inspection *inspection, const struct item *item,
                        const char *directory, struct error *err)
{
    struct identity place = identity_at_a_glance(directory);

    if (is_among_devices(directory, &place))
        return error_set(err, "there is no device %s, and no file is created among the devices",
                         item->path);
    if (!item->prepared_here)
        return true;
    if (faccessat(AT_FDCWD, directory, W_OK | X_OK, AT_EACCESS) != 0)
        return error_system(err, errno, "cannot create %s in %s", item->path, directory);

    int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, errno, "cannot create %s in %s", item->path, directory);

    bool ok = check_storage(fd, item->path, err) && check_access_in(fd, item, err) &&
              claim_space(inspection, fd, place.dev, item->path, item->demands.reserved_bytes, err);
    close(fd);
    return ok;
}

/* A mistyped mount point would otherwise measure another disk without a word. */
static void warn_of_missing_folder(const char *path, const char *existing)
{
    char *parent = path_parent(path);

    if (strcmp(parent, existing) != 0)
        watchdog_warning("the directory %s does not exist. Creating it puts the target on the file "
                         "system of %s: is that the storage to be measured?",
                         parent, existing);
    free(parent);
}

static bool check_missing(struct inspection *inspection, struct item *item, struct error *err)
{
    const char *path = item->path;
    struct stat link;

    if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode))
        return error_set(err, "%s is a symbolic link to %s, which does not exist", path, item->key);
    if (!item->first_span_sizes)
        return error_set(err,
                         "%s does not exist. To create it, give a size: -c1G, or FileSize in "
                         "a profile",
                         path);
    if (path[0] == '\0' || path[strlen(path) - 1] == '/')
        return error_set(err, "\"%s\" cannot be the name of a file", path);

    char *directory = path[0] == '/' ? path_existing_parent(path) : path_parent(path);
    bool ok = check_place(inspection, item, directory, err);

    struct identity place = identity_at_a_glance(directory);

    item->place_dev = place.dev;
    item->lasting = identity_lasting_name(directory, &place);
    if (ok && item->prepared_here)
        warn_of_missing_folder(path, directory);
    free(directory);
    return ok;
}

static bool check_permission(const char *path, struct error *err)
{
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0)
        return true;
    return error_system(err, errno, "cannot open %s for writing", path);
}

static bool check_unclaimed(const char *path, const struct identity *device, struct error *err)
{
    int fd = usage_claim(path, O_RDONLY);

    if (fd < 0)
        return errno == EBUSY ? usage_refuse_held(path, device, err)
                              : error_system(err, errno, "cannot open %s", path);
    close(fd);
    return true;
}

static bool starts_with_sequential_zone(int fd)
{
    struct blk_zone_report *report = memory_zeroed(1, sizeof *report + sizeof(struct blk_zone));

    report->nr_zones = 1;

    bool sequential = ioctl(fd, BLKREPORTZONE, report) == 0 && report->nr_zones == 1 &&
                      report->zones[0].type == BLK_ZONE_TYPE_SEQWRITE_REQ;
    free(report);
    return sequential;
}

/* A shingled disk starts with some zones that take any write; an NVMe namespace has none. */
static bool check_zones(const struct item *item, int fd, struct error *err)
{
    static const char rule[] =
        "a zoned device, which fails any write that does not continue where the last one in its "
        "zone ended. Reset the zones (blkzone reset), and write in sequence with -Su -o1 -t1 and "
        "--set Passes=1 -W0";
    char *model = sysfs_read(item->identity.dev, "queue/zoned");
    bool zoned = model && strcmp(model, "host-managed") == 0;

    free(model);
    if (zoned && item->demands.scatters && starts_with_sequential_zone(fd))
        return error_set(err, "cannot write to %s at random or through the cache: it is %s",
                         item->path, rule);
    if (zoned)
        watchdog_warning("%s is %s", item->path, rule);
    return true;
}

static bool check_device(struct inspection *inspection, struct item *item, int fd,
                         const struct identity *now, struct error *err)
{
    const char *path = item->path;
    int read_only = 0;

    if (now->size_bytes == 0)
        return error_set(err, "the device %s has size 0", path);
    if (!item->demands.writes)
        return true;
    /* Use comes first: advice to add --overwrite would be wrong for a device in use. */
    if (!usage_check(&inspection->usage, path, now, err) || !check_unclaimed(path, now, err))
        return false;
    if (ioctl(fd, BLKROGET, &read_only) == 0 && read_only)
        return error_set(err, "cannot write to %s: the device is read-only", path);
    return check_zones(item, fd, err) &&
           files_admit(inspection->files, item, path, now, "write to", &inspection->usage, err) &&
           check_permission(path, err);
}

static bool check_file(struct inspection *inspection, struct item *item, int fd,
                       const struct identity *now, struct error *err)
{
    const struct demands *demands = &item->demands;
    const char *path = item->path;
    bool grows = demands->file_bytes > now->size_bytes;

    if (now->size_bytes == 0 && !item->first_span_sizes)
        return error_set(
            err, "%s is empty. To fill it, give a size: -c1G, or FileSize in a profile", path);
    if (files_wants_rework(fd, item, now, demands)) {
        if (!files_judge(inspection->files, item, path, now, err))
            return false;
        item->reworked = item->standing == STANDING_FREE;
    }
    if (!demands->writes && !grows && !item->reworked)
        return true;

    const char *verb = demands->writes ? "write to" : grows ? "extend" : "prepare";
    struct preparation work = { .size_bytes = item->prepared_here ? demands->reserved_bytes : 0,
                                .reworks = item->reworked };

    return files_admit(inspection->files, item, path, now, verb, &inspection->usage, err) &&
           check_permission(path, err) &&
           claim_space(inspection, fd, now->dev, path,
                       prepare_space_bytes(fd, now->size_bytes, &work), err);
}

/* Comes before the file is opened, which would take the lease from its holder. */
static bool check_lease(struct inspection *inspection, struct item *item, struct error *err)
{
    const struct demands *demands = &item->demands;

    if (item->identity.kind != TARGET_FILE ||
        !(demands->writes || demands->file_bytes > 0 || demands->rebuilds || demands->no_cow))
        return true;
    if (!inspection->locks)
        inspection->locks = kernel_text("/proc/locks");
    item->leased = locks_leased(inspection->locks, &item->identity);
    return !(demands->writes || demands->file_bytes > item->identity.size_bytes) ||
           files_check_lease(inspection->files, item, demands->writes ? "write to" : "extend", err);
}

/* On a descriptor of its own: libblkid and the sample read with no regard for alignment. */
static bool check_access(const struct item *item, struct error *err)
{
    struct identity now;
    uint32_t align_bytes;
    int fd = files_open_checked(item->path, item->demands.direct ? O_DIRECT : O_RDONLY, &now, err);

    if (fd < 0)
        return false;

    bool ok = files_check_access(fd, item->path, &now, &item->demands, &align_bytes, err);
    close(fd);
    return ok;
}

static bool check_target(struct inspection *inspection, struct item *item, struct error *err)
{
    watchdog_attend(item->path, item->timeout_ns);
    if (item->problem)
        return error_set(err, "%s", item->problem);
    if (item->identity.kind == TARGET_MISSING)
        return check_missing(inspection, item, err);
    if (!check_lease(inspection, item, err))
        return false;

    struct identity now;
    int fd = files_open_item(inspection->files, item, item->path, O_RDONLY, &now, err);
    if (fd < 0)
        return false;
    item->identity = now;

    bool ok = check_storage(fd, item->path, err) &&
              (now.kind == TARGET_DEVICE ? check_device(inspection, item, fd, &now, err)
                                         : check_file(inspection, item, fd, &now, err)) &&
              check_access(item, err);
    close(fd);
    return ok;
}

static void warn_of_idle_consent(const struct target_set *files)
{
    const char *variable = files->overwrite_variable;

    if (*variable && strcmp(variable, "files") != 0)
        watchdog_warning("DISKSPD_OVERWRITE=%s has no effect; its only value is \"files\"",
                         variable);
    for (size_t i = 0; i < files->consent_count; i++)
        if (!files->consents[i]->item || !files->consents[i]->item->is_target)
            watchdog_warning("--overwrite %s has no effect: that is not a target",
                             files->consents[i]->text);
}

static bool inspect(void *context, struct error *err)
{
    const struct target_set *files = context;
    struct inspection inspection = { .files = files };
    bool ok = true;

    for (size_t i = 0; i < files->name_count; i++) {
        const struct name *name = files->names[i];

        if (name->refusal) {
            *err = *name->refusal;
            return false;
        }
        name->item->first_span_sizes |= files_precreated_bytes(files, name) > 0;
    }
    warn_of_idle_consent(files);
    for (size_t i = 0; ok && i < files->item_count; i++)
        ok = check_roles(files->items[i], err);
    for (size_t i = 0; ok && i < files->item_count; i++)
        ok = !files->items[i]->is_target || check_target(&inspection, files->items[i], err);
    usage_free(&inspection.usage);
    free(inspection.claims);
    free(inspection.locks);
    return ok;
}

bool target_set_guard(struct target_set *files, struct error *err)
{
    return files_watched(files, inspect, files, NULL, err);
}

bool files_target_has_room(const struct target_set *files, const struct span_spec *span,
                           const struct target_spec *target, struct error *err)
{
    const struct name *name = files_name_of(files, target->place.path, err);

    if (!name)
        return false;

    const struct item *item = name->item;
    struct target_file file = { .path = name->path,
                                .usable_bytes = item->identity.size_bytes,
                                .sharer = name->sharer,
                                .sharers = name->sharers };

    /* Without a size of its own, a run uses as much as any other may have made of the file. */
    if (item->identity.kind != TARGET_DEVICE)
        file.usable_bytes = target->place.file_bytes
                                ? target->place.file_bytes
                                : max_u64(file.usable_bytes, item->demands.file_bytes);
    return range_check(span, target, &file, err);
}

bool target_set_check_room(const struct target_set *files, const struct span_spec *span,
                           struct error *err)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (!files_target_has_room(files, span, &span->targets[i], err))
            return false;
    return true;
}
