#include "guard/space.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "target/filesystem.h"
#include "target/path.h"
#include "target/watchdog.h"

struct claim {
    uint64_t dev;
    uint64_t bytes;
};

void space_free(struct space *space)
{
    free(space->claims);
}

/* Gives all that is now claimed there. */
static uint64_t add_claim(struct space *space, uint64_t dev, uint64_t bytes)
{
    size_t i = 0;

    while (i < space->count && space->claims[i].dev != dev)
        i++;
    if (i == space->count)
        ARRAY_APPEND(space->claims, space->count)->dev = dev;
    return space->claims[i].bytes = add_capped(space->claims[i].bytes, bytes);
}

void space_reserve(struct space *space, uint64_t dev, uint64_t bytes)
{
    add_claim(space, dev, bytes);
}

bool space_claim(struct space *space, int fd, uint64_t dev, const char *path, uint64_t bytes,
                 struct error *err)
{
    if (bytes == 0)
        return true;

    struct filesystem filesystem = filesystem_of(fd);
    return filesystem_has_room(&filesystem, path, add_claim(space, dev, bytes), err);
}

bool space_check_storage(int fd, const char *path, struct error *err)
{
    if (!filesystem_of(fd).kernel_interface)
        return true;
    return error_set(err, "%s cannot be a target: it is an interface of the kernel, not storage",
                     path);
}

/* Whether a new file can be made in the directory, or below it. */
static bool check_place(struct space *space, const struct guard_request *request,
                        const char *directory, const struct identity *place, struct error *err)
{
    const char *path = request->path;

    /* A mistyped device would become a file in memory, and give wonderful results. */
    if (identity_is_among_devices(directory, place))
        return error_set(err, "there is no device %s, and no file is created among the devices",
                         path);
    if (!request->prepared_here)
        return true;
    if (faccessat(AT_FDCWD, directory, W_OK | X_OK, AT_EACCESS) != 0)
        return error_system(err, errno, "cannot create %s in %s", path, directory);

    int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, errno, "cannot create %s in %s", path, directory);

    bool ok = space_check_storage(fd, path, err) &&
              demands_check_new(&request->demands, fd, path, err) &&
              space_claim(space, fd, place->dev, path, request->demands.reserved_bytes, err);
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

/* The directory that must exist for the file to be created. Free it. */
static char *place_of(const struct guard_request *request)
{
    uint32_t levels = request->limits_directories ? request->new_directories
                      : request->path[0] == '/'   ? UINT32_MAX
                                                  : 0;
    char *directory = path_parent(request->path), *existing = path_existing_parent(request->path);

    for (; levels > 0 && strcmp(directory, existing) != 0; levels--) {
        char *above = path_parent(directory);

        free(directory);
        directory = above;
    }
    free(existing);
    return directory;
}

bool space_check_new_file(struct space *space, const struct guard_request *request,
                          struct new_place *found, struct error *err)
{
    const char *path = request->path;
    struct stat link;

    if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode)) {
        char *destination = path_canonical(path);

        error_note(err, STATUS_FAILED, "%s is a symbolic link to %s, which does not exist", path,
                   destination);
        free(destination);
        return false;
    }
    if (*path && path[strlen(path) - 1] == '/')
        return error_set(err,
                         "the directory %s does not exist. Make or mount it first, or name a file "
                         "without the last slash",
                         path);
    if (!request->sized && request->stays_as_found)
        return error_set(err, "%s does not exist, and may not be created (Prepare none)", path);
    if (!request->sized)
        return error_set(err,
                         "%s does not exist. To create it, give a size: -c1G, or FileSize in "
                         "a profile",
                         path);
    if (path[0] == '\0')
        return error_set(err, "\"%s\" cannot be the name of a file", path);

    char *directory = place_of(request);
    struct identity place = identity_at_a_glance(directory);
    bool ok = check_place(space, request, directory, &place, err);

    *found = (struct new_place){ place.dev, identity_lasting_name(directory, &place) };
    if (ok && request->prepared_here)
        warn_of_missing_folder(path, directory);
    free(directory);
    return ok;
}
