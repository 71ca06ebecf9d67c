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
#include "target/content.h"
#include "target/direct.h"
#include "target/filesystem.h"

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

bool files_check_access(int fd, const char *path, const struct identity *now,
                        const struct demands *demands, uint32_t *align_bytes, struct error *err)
{
    bool is_device = now->kind == TARGET_DEVICE;

    *align_bytes = 0;
    if (demands->mapped && is_device)
        return error_set(err, "%s is a device; MemoryMappedIo (-Sm) needs a file", path);
    if (demands->remote && (is_device || !filesystem_of(fd).remote))
        return error_set(err,
                         "%s is not on a network or FUSE mount, which DisableLocalCache (-Sr) "
                         "needs. Use -Su to bypass the cache of local storage",
                         path);
    if (demands->direct && !direct_require(fd, path, align_bytes, err))
        return false;
    if (*align_bytes > 0 && demands->finest_bytes % *align_bytes != 0)
        return error_set(
            err, "direct I/O on %s must be aligned to %" PRIu32 " bytes, but %s is %" PRIu64, path,
            *align_bytes, demands->finest_label, demands->finest_bytes);
    return true;
}

static bool has_gaps(int fd, uint64_t end, uint64_t least_bytes)
{
    struct gaps gaps = gaps_find(fd, 0, end);
    bool found = gaps.bytes >= least_bytes;

    gaps_free(&gaps);
    return found;
}

bool files_wants_rework(int fd, const struct item *item, const struct identity *now,
                        const struct demands *demands)
{
    uint64_t end = min_u64(now->size_bytes, demands->written_bytes);

    if (demands->rebuilds && (item->created || content_is_marked(fd)))
        return true;
    return end > 0 && has_gaps(fd, end, 1);
}

static bool refuse_swapped(const char *path, struct error *err)
{
    return error_set(err, "refusing to change %s: it has been replaced since the batch began",
                     path);
}

/* Lets the item stand for a file that the survey did not see, and that is yet to be judged. */
static bool adopt(const struct files *files, struct item *item, int fd, const char *path,
                  const struct identity *now, struct error *err)
{
    const struct item *other = files_item_of(files, now);
    bool appeared = item->identity.kind == TARGET_MISSING;

    /* On a remote mount the same file may come back under another number. */
    if (now->kind != TARGET_FILE || !(appeared || filesystem_of(fd).remote) ||
        (other && other != item && identity_same(&other->identity, now)))
        return refuse_swapped(path, err);
    item->consent = item->consent && appeared;
    item->standing = STANDING_UNJUDGED;
    item->settled = false;
    item->created = false;
    return true;
}

static bool find_foreign(int fd, const char *path, const struct identity *now, char **finding,
                         struct error *err)
{
    uint64_t offset = CONTENT_ALL_OURS;

    if (now->kind == TARGET_DEVICE && !content_signature(fd, path, finding, err))
        return false;
    if (!*finding && !content_sample(fd, path, now->size_bytes, &offset, err))
        return false;
    if (offset != CONTENT_ALL_OURS)
        *finding = text_format("data that diskspd did not write (at offset %" PRIu64 ")", offset);
    return true;
}

static bool judge_content(const struct files *files, struct item *item, int fd, const char *path,
                          const struct identity *now, struct error *err)
{
    bool is_file = now->kind == TARGET_FILE;
    bool consent = item->consent || (is_file && strcmp(files->overwrite_variable, "files") == 0);

    free(item->finding);
    item->finding = NULL;
    item->standing = STANDING_UNJUDGED;
    if (is_file && (now->size_bytes == 0 || content_is_marked(fd)))
        item->standing = STANDING_FREE;
    else if (consent) /* a file of nothing but gaps needs no sample to be known as free */
        item->standing = is_file && has_gaps(fd, now->size_bytes, now->size_bytes)
                             ? STANDING_FREE
                             : STANDING_CONSENTED;
    else if (find_foreign(fd, path, now, &item->finding, err))
        item->standing = item->finding ? STANDING_FOREIGN : STANDING_FREE;
    item->identity = *now;
    return item->standing != STANDING_UNJUDGED;
}

static bool verdict_holds(const struct item *item, const struct identity *now)
{
    if (item->standing == STANDING_UNJUDGED || !identity_same(&item->identity, now))
        return false;
    if (item->settled || item->standing == STANDING_CONSENTED)
        return true;
    /* A device does not show whether it has been written. */
    return now->kind == TARGET_FILE && now->change_ns == item->identity.change_ns &&
           now->size_bytes == item->identity.size_bytes;
}

bool files_judge(const struct files *files, struct item *item, const char *path,
                 const struct identity *now, struct error *err)
{
    if (verdict_holds(item, now))
        return true;

    /* The caller's descriptor may be for writing only. */
    struct identity readable;
    int fd = files_open_checked(path, O_RDONLY, &readable, err);
    if (fd < 0)
        return false;

    bool ok = (identity_same(&readable, now) || refuse_swapped(path, err)) &&
              (identity_same(&item->identity, now) || adopt(files, item, fd, path, now, err)) &&
              judge_content(files, item, fd, path, &readable, err);
    close(fd);
    return ok;
}

bool files_admit(const struct files *files, struct item *item, const char *path,
                 const struct identity *now, const char *verb, struct usage *usage,
                 struct error *err)
{
    if (item->source_path)
        return error_set(err, "refusing to %s %s: it is the source of write data %s (-Z)", verb,
                         path, item->source_path);
    if (!usage_check(usage, path, now, err) || !files_judge(files, item, path, now, err))
        return false;
    if (item->standing != STANDING_FOREIGN)
        return true;
    return error_set(err, "refusing to %s %s: it holds %s. To allow that, add --overwrite %s", verb,
                     path, item->finding, path);
}
