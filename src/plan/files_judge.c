/* The rules for one target. They are applied before the batch, and again to the descriptor that is
 * about to be written, since hours may lie between. */
#include "plan/files_table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "target/direct.h"
#include "target/filesystem.h"
#include "target/locks.h"
#include "target/mark.h"
#include "target/path.h"

static bool check_kind(const char *path, const struct identity *identity, struct error *err)
{
    if (identity->kind != TARGET_OTHER)
        return true;
    return error_set(err, "%s is %s; a target is a regular file or a block device", path,
                     identity_noun(identity));
}

int files_open_checked(const char *path, int flags, struct identity *now, struct error *err)
{
    /* Opening a FIFO would wait for its other end, and opening a tape can rewind it. */
    if (!identity_of_path(path, now, err) || !check_kind(path, now, err))
        return -1;

    int fd = open(path, flags | O_CLOEXEC | O_NOCTTY);
    if (fd < 0 && errno == EINVAL && flags & O_DIRECT) {
        direct_refuse(path, err);
        return -1;
    }
    if (fd < 0) {
        (void)error_system(err, errno, "cannot open %s for %s", path,
                           (flags & O_ACCMODE) == O_RDONLY ? "reading" : "writing");
        return -1;
    }
    if (identity_of_fd(fd, path, now, err) && check_kind(path, now, err))
        return fd;
    close(fd);
    return -1;
}

static bool check_aligned(const char *path, struct finest finest, uint32_t align_bytes,
                          struct error *err)
{
    if (align_bytes == 0 || finest.bytes % align_bytes == 0)
        return true;
    return error_set(err,
                     "direct I/O on %s must be aligned to %" PRIu32 " bytes, but %s is %" PRIu64,
                     path, align_bytes, finest.label, finest.bytes);
}

bool files_check_access(int fd, const char *path, const struct identity *now,
                        const struct demands *demands, uint32_t *align_bytes, struct error *err)
{
    bool is_device = now->kind == TARGET_DEVICE;
    struct direct_alignment alignment = { 0 };

    if (demands->mapped && is_device)
        return error_set(err, "%s is a device; MemoryMappedIo (-Sm) needs a file", path);
    if (demands->remote && (is_device || !filesystem_of(fd).remote))
        return error_set(err,
                         "%s is not on a network or FUSE mount, which DisableLocalCache (-Sr) "
                         "needs. Use -Su to bypass the cache of local storage",
                         path);
    if (demands->direct && !direct_require(fd, path, &alignment, err))
        return false;
    *align_bytes = demands->writes ? alignment.write_bytes : alignment.read_bytes;
    return check_aligned(path, demands->finest_write, alignment.write_bytes, err) &&
           check_aligned(path, demands->finest_read, alignment.read_bytes, err);
}

static bool has_gaps(int fd, uint64_t end, uint64_t least_bytes)
{
    struct gaps gaps = gaps_find(fd, 0, end);
    bool found = gaps.bytes >= least_bytes;

    gaps_free(&gaps);
    return found;
}

bool files_made_here(int fd, const struct item *item)
{
    return item->created || mark_read(fd).present;
}

bool files_wants_rework(int fd, const struct item *item, const struct identity *now,
                        const struct demands *demands)
{
    uint64_t end = min_u64(now->size_bytes, demands->written_bytes);

    bool lacks_attribute =
        demands->no_cow && filesystem_of(fd).copy_on_write && !prepare_has_no_cow(fd);

    if ((demands->rebuilds || lacks_attribute) && files_made_here(fd, item))
        return true;
    return end > 0 && has_gaps(fd, end, 1);
}

static bool refuse_swapped(const char *path, const char *fate, struct error *err)
{
    return error_set(err,
                     "refusing to go on with %s: %s since the batch began, and all runs must "
                     "measure the same storage",
                     path, fate);
}

/* A volume that is not known is like any other. */
static bool same_volume(const struct lasting_name *a, const struct lasting_name *b)
{
    size_t length = strcspn(a->text, "/");

    return length == 0 || b->text[0] == '/' || strncmp(a->text, b->text, length + 1) == 0;
}

static bool confirm_place(const struct item *item, const char *path, struct error *err)
{
    char *directory = path_existing_parent(path);
    struct identity place = identity_at_a_glance(directory);
    struct lasting_name volume = identity_lasting_name(directory, &place);

    free(directory);
    /* Without a guard before, there is no place to compare with. */
    if (item->place_dev == 0 ||
        (place.dev == item->place_dev && same_volume(&item->lasting, &volume)))
        return true;
    return refuse_swapped(path, "its directory has come to be on another file system", err);
}

bool files_confirm_missing(const struct item *item, const char *path, struct error *err)
{
    if (item->identity.kind == TARGET_MISSING)
        return confirm_place(item, path, err);
    return refuse_swapped(path, "it has been removed, or its file system unmounted,", err);
}

/* FAT, FUSE and some servers give a file a new number once the kernel has forgotten it, and a
 * server may derive the time of birth from the other times. */
static bool is_renumbered(const struct item *item, int fd, const struct identity *now,
                          const struct lasting_name *lasting)
{
    const struct identity *was = &item->identity;

    if (now->kind != TARGET_FILE || was->kind != TARGET_FILE || now->dev != was->dev)
        return false;
    if (now->ino == was->ino)
        return filesystem_of(fd).remote;
    return strchr(lasting->text, '/')[1] == '\0' && now->size_bytes == was->size_bytes &&
           now->modify_ns == was->modify_ns;
}

bool files_confirm(const struct target_set *files, struct item *item, int fd, const char *path,
                   const struct identity *now, struct error *err)
{
    struct lasting_name lasting = identity_lasting_name(path, now);
    const struct item *other = files_item_of(files, now);
    bool appeared = item->identity.kind == TARGET_MISSING;

    if (appeared && !confirm_place(item, path, err))
        return false;
    if (!appeared && !same_volume(&item->lasting, &lasting))
        return refuse_swapped(path, "it has come to be on another disk or file system", err);
    if (!identity_same(&item->identity, now)) {
        if (!(appeared ? now->kind == TARGET_FILE : is_renumbered(item, fd, now, &lasting)) ||
            (other && other != item && identity_same(&other->identity, now)))
            return refuse_swapped(path, "it has been replaced", err);
        /* The item now stands for a file that is yet to be judged. */
        item->identity = *now;
        item->consent = item->consent && appeared;
        item->standing = STANDING_UNJUDGED;
        item->settled = false;
        item->created = false;
    }
    item->lasting = lasting;
    return true;
}

int files_open_item(const struct target_set *files, struct item *item, const char *path, int flags,
                    struct identity *now, struct error *err)
{
    if (!identity_of_path(path, now, err) ||
        (now->kind == TARGET_MISSING && !files_confirm_missing(item, path, err)))
        return -1;

    int fd = files_open_checked(path, flags, now, err);
    if (fd < 0 || files_confirm(files, item, fd, path, now, err))
        return fd;
    close(fd);
    return -1;
}

void files_settle(struct item *item, const char *path)
{
    struct identity now;
    struct error ignored;

    /* By the path, after closing: a server may set the time only then. */
    if (identity_of_path(path, &now, &ignored) && now.kind == TARGET_FILE &&
        now.dev == item->identity.dev && now.ino == item->identity.ino) {
        item->identity.size_bytes = now.size_bytes;
        item->identity.modify_ns = now.modify_ns;
    }
}

static bool has_consent(const struct target_set *files, const struct item *item)
{
    return item->consent ||
           (item->identity.kind == TARGET_FILE && strcmp(files->overwrite_variable, "files") == 0);
}

static bool judge_content(const struct target_set *files, struct item *item, int fd,
                          const char *path, const struct identity *now, struct error *err)
{
    bool is_file = now->kind == TARGET_FILE, consent = has_consent(files, item);
    struct mark mark = is_file ? mark_read(fd) : (struct mark){ 0 };
    bool written = mark.present || item->settled;

    item->standing = STANDING_UNJUDGED;
    if (is_file && (now->size_bytes == 0 || mark.current))
        item->standing = STANDING_FREE;
    else if (consent &&
             !written) /* a file of nothing but gaps needs no sample to be known as free */
        item->standing = is_file && has_gaps(fd, now->size_bytes, now->size_bytes)
                             ? STANDING_FREE
                             : STANDING_CONSENTED;
    else if (files_sample(files, fd, path, now, written, &item->finding, err))
        item->standing = !item->finding ? STANDING_FREE
                         : consent      ? STANDING_CONSENTED
                                        : STANDING_FOREIGN;
    item->identity = *now;
    return item->standing != STANDING_UNJUDGED;
}

static bool verdict_holds(const struct item *item, const struct identity *now)
{
    const struct identity *was = &item->identity;

    if (item->standing != STANDING_FREE)
        return item->standing == STANDING_CONSENTED;
    /* A device does not show whether it has been written, nor a shared file by whom. */
    if (now->kind == TARGET_DEVICE || (item->shared && item->settled))
        return item->settled;
    return now->size_bytes == was->size_bytes &&
           (item->settled ? now->modify_ns == was->modify_ns : now->change_ns == was->change_ns);
}

static const char locked_finding[] = "is locked by another process";

bool files_judge(const struct target_set *files, struct item *item, const char *path,
                 const struct identity *now, struct error *err)
{
    /* The caller's descriptor may be for writing only. */
    struct identity readable;
    int fd = files_open_item(files, item, path, O_RDONLY, &readable, err);

    if (fd < 0)
        return false;

    bool ok = (readable.dev == now->dev && readable.ino == now->ino) ||
              refuse_swapped(path, "it has been replaced", err);
    /* On SMB the question itself locks the file for a moment, so only one rank asks. */
    bool asks = item->prepared_here || !filesystem_of(fd).smb;

    free(item->finding);
    item->finding = NULL;
    if (ok && !has_consent(files, item) && (item->leased || (asks && locks_held(fd, &readable)))) {
        item->standing = STANDING_FOREIGN;
        item->finding = text_copy(locked_finding);
    } else if (ok && !verdict_holds(item, &readable)) {
        ok = judge_content(files, item, fd, path, &readable, err);
    }
    close(fd);
    return ok;
}

static bool refuse_foreign(const char *verb, const char *path, const char *finding,
                           struct error *err)
{
    return error_set(err, "refusing to %s %s: it %s. To allow that, add --overwrite %s", verb, path,
                     finding, path);
}

bool files_check_lease(const struct target_set *files, const struct item *item, const char *verb,
                       struct error *err)
{
    return !item->leased || has_consent(files, item) ||
           refuse_foreign(verb, item->path, locked_finding, err);
}

bool files_admit(const struct target_set *files, struct item *item, const char *path,
                 const struct identity *now, const char *verb, struct usage *usage,
                 struct error *err)
{
    if (item->source_path)
        return error_set(err, "refusing to %s %s: it is the source of write data %s (-Z)", verb,
                         path, item->source_path);
    return usage_check(usage, path, now, err) && files_judge(files, item, path, now, err) &&
           (item->standing != STANDING_FOREIGN || refuse_foreign(verb, path, item->finding, err));
}
