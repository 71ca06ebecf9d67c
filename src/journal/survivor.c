#include "journal/survivor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/noise.h"
#include "base/notice.h"
#include "base/units.h"
#include "target/direct.h"
#include "target/filesystem.h"
#include "target/path.h"

static bool describe_missing(struct survivor *survivor, struct error *err)
{
    char *folder = path_existing_parent(survivor->path);
    struct identity identity;
    bool described = identity_of_path(folder, &identity, err);

    if (described && identity_is_among_devices(folder, &identity))
        described = error_input(err,
                                "%s does not exist. A device may have another name after a "
                                "restart; /dev/disk/by-id has names that last",
                                survivor->name);
    if (described)
        survivor->identity = identity_lasting_name(folder, &identity);
    free(folder);
    return described;
}

static bool open_uncached(struct survivor *survivor, struct error *err)
{
    struct direct_alignment ignored;
    int fd = survivor->fd = open(survivor->path, O_RDONLY | O_DIRECT | O_CLOEXEC);

    if (fd >= 0 && direct_require(fd, survivor->name, &ignored, err))
        return true;
    if (fd < 0 && errno == EINVAL)
        fd = survivor->fd = open(survivor->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_input(err, "cannot read %s: %s", survivor->name, strerror(errno));
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    if (!filesystem_of(fd).in_memory)
        notice_warning(
            "%s has no direct I/O. It was dropped from the page cache, but unless it was "
            "mounted anew after the cut, some of it may still be read from memory",
            survivor->name);
    return true;
}

bool survivor_open(struct survivor *survivor, const char *name, struct error *err)
{
    struct identity identity;

    *survivor = (struct survivor){ .name = name, .fd = -1 };

    char *resolved = path_resolve_here(name, err);

    if (!resolved)
        return false;
    survivor->path = path_canonical(resolved);
    free(resolved);
    if (!identity_of_path(survivor->path, &identity, err))
        return false;
    if (identity.kind == TARGET_MISSING)
        return describe_missing(survivor, err);
    if (identity.kind == TARGET_OTHER)
        return error_input(err, "%s is %s; name the file or device that was written", name,
                           identity_noun(&identity));
    if (!open_uncached(survivor, err) || !identity_of_fd(survivor->fd, name, &identity, err))
        return false;
    /* Only the owner may ask for that. */
    (void)fcntl(survivor->fd, F_SETFL, fcntl(survivor->fd, F_GETFL) | O_NOATIME);
    survivor->is_device = identity.kind == TARGET_DEVICE;
    survivor->size_bytes = identity.size_bytes;
    survivor->identity = identity_lasting_name(survivor->path, &identity);
    survivor->align_bytes = direct_safe_unit(survivor->fd);
    return region_map(&survivor->buffer, MIB + 2 * survivor->align_bytes, 0) ||
           error_system(err, errno, "cannot allocate a buffer for %s", name);
}

void survivor_close(struct survivor *survivor)
{
    if (survivor->fd >= 0)
        close(survivor->fd);
    region_unmap(&survivor->buffer);
    free(survivor->path);
}

const char *survivor_read(struct survivor *survivor, struct byte_range range, struct error *err)
{
    uint64_t start = round_down(range.start, survivor->align_bytes);
    size_t bytes = round_up(range.end, survivor->align_bytes) - start, done = 0;
    char *buffer = survivor->buffer.start;

    while (done < bytes && start + done < survivor->size_bytes) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(survivor->fd, buffer + done, bytes - done, (off_t)(start + done)));

        if (got <= 0) {
            error_note_system(err, got < 0 ? errno : ENODATA,
                              "%s: the %s at offset %" PRIu64
                              ", which durable writes went to, cannot be read",
                              survivor->name, units_size(bytes - done).text, start + done);
            return NULL;
        }
        done += (size_t)got;
    }
    memset(buffer + done, 0, bytes - done);
    return buffer + (range.start - start);
}

static bool holds_sample(struct survivor *survivor, const struct journaled_target *target)
{
    struct error ignored;

    for (size_t i = 0; i < min_u64(target->writes, JOURNAL_SAMPLES); i++) {
        uint64_t offset = target->samples[i];
        const char *sector =
            offset < survivor->size_bytes
                ? survivor_read(survivor,
                                (struct byte_range){ offset, offset + NOISE_SECTOR_BYTES },
                                &ignored)
                : NULL;

        if (sector && journal_read_seal(target->facts.key, sector, offset, SEAL_HEAD))
            return true;
    }
    return false;
}

enum likeness survivor_likeness(struct survivor *survivor, const struct journaled_target *target)
{
    const struct journal_target *facts = &target->facts;
    const char *own = survivor->identity.text, *wanted = facts->identity.text;
    bool knows_volumes = lasting_has_unique_volume(own) && lasting_has_unique_volume(wanted);
    bool knows_all =
        knows_volumes && (facts->is_device || (lasting_has_file(own) && lasting_has_file(wanted)));

    if (holds_sample(survivor, target))
        return LIKENESS_DATA;
    if (survivor->is_device != facts->is_device || lasting_volume_types_differ(own, wanted) ||
        (knows_volumes && lasting_volumes_differ(own, wanted)))
        return LIKENESS_NONE;
    if (knows_all && strcmp(own, wanted) == 0)
        return LIKENESS_IDENTITY;
    /* A device's name proves little. A file may have been put back by a repair, and its volume may
     * be mounted elsewhere now. */
    if (!facts->is_device &&
        (strcmp(survivor->path, facts->path) == 0 ||
         (survivor->fd < 0 && knows_volumes && access(facts->path, F_OK) != 0 &&
          strcmp(basename(survivor->path), basename(facts->path)) == 0)))
        return LIKENESS_PLACE;
    return !knows_all && survivor->fd >= 0 && survivor->size_bytes == facts->size_bytes
               ? LIKENESS_POSSIBLE
               : LIKENESS_NONE;
}
