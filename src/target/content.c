#include "target/content.h"

#include <blkid.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/noise.h"
#include "base/units.h"
#include "target/direct.h"
#include "target/gaps.h"

#define EDGE_BYTES MIB
#define BLOCK_BYTES (64 * KIB)
enum { BLOCK_COUNT = 64 };

static const char mark_name[] = "user.diskspd";

void content_mark(int fd)
{
    (void)fsetxattr(fd, mark_name, "1", 1, 0);
}

bool content_is_marked(int fd)
{
    /* Some FUSE servers say yes to any name, so the value must be there too. */
    return fgetxattr(fd, mark_name, NULL, 0) > 0;
}

static const char *probed(blkid_probe probe, const char *name)
{
    const char *value = NULL;

    return blkid_probe_lookup_value(probe, name, &value, NULL) == 0 ? value : NULL;
}

static char *signature_name(blkid_probe probe)
{
    const char *type = probed(probe, "TYPE"), *table = probed(probe, "PTTYPE");
    const char *usage = probed(probe, "USAGE"), *label = probed(probe, "LABEL");
    char *name = NULL;

    if (type && usage && strcmp(usage, "filesystem") == 0)
        name = text_format("a file system (%s)", type);
    else if (type)
        name = text_format("a signature (%s)", type);
    else if (table)
        name = text_format("a partition table (%s)", table);
    if (name && label)
        text_append(&name, " labelled \"%s\"", label);
    return name;
}

bool content_signature(int fd, const char *path, char **name, struct error *err)
{
    blkid_probe probe = blkid_new_probe();
    int status = probe ? blkid_probe_set_device(probe, fd, 0, 0) : -1;

    *name = NULL;
    if (status == 0) {
        blkid_probe_enable_partitions(probe, 1);
        /* A damaged superblock may be all that leads back to someone's data. */
        blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_USAGE |
                                                     BLKID_SUBLKS_LABEL | BLKID_SUBLKS_BADCSUM);
    }
    while (status == 0 && !*name && (status = blkid_do_probe(probe)) == 0)
        *name = signature_name(probe);

    int cause = errno;
    blkid_free_probe(probe);
    return status >= 0 || error_system(err, cause, "cannot look for signatures on %s", path);
}

struct sampler {
    int fd;
    uint64_t size_bytes;
    size_t unit_bytes;
    char *buffer;        /* EDGE_BYTES and two units */
    uint64_t stopped_at; /* CONTENT_ALL_OURS until something is foreign or unreadable */
    int errnum;
};

static void judge(struct sampler *sampler, uint64_t start, size_t bytes)
{
    size_t at = 0;

    if (noise_recognised(sampler->buffer, bytes))
        return;
    while (at + NOISE_SECTOR_BYTES < bytes &&
           noise_recognised(sampler->buffer + at, NOISE_SECTOR_BYTES))
        at += NOISE_SECTOR_BYTES;
    sampler->stopped_at = start + at;
}

/* At most EDGE_BYTES. */
static void sample_range(struct sampler *sampler, uint64_t start, uint64_t end)
{
    if (sampler->stopped_at != CONTENT_ALL_OURS || start >= end)
        return;
    start = round_down(start, sampler->unit_bytes);

    size_t asked = round_up(end - start, sampler->unit_bytes);
    size_t wanted = min_u64(asked, sampler->size_bytes - start);

    for (size_t have = 0; have < wanted;) {
        ssize_t got =
            pread(sampler->fd, sampler->buffer + have, asked - have, (off_t)(start + have));

        if (got > 0) {
            have += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            sampler->errnum = got == 0 ? ENODATA : errno;
            sampler->stopped_at = start + have;
            return;
        }
    }
    judge(sampler, start, wanted);
}

/* Spreads the blocks over the data alone: most of a disk image is holes, which prove nothing. */
static void sample_between(struct sampler *sampler, uint64_t start, uint64_t end)
{
    struct gaps gaps = gaps_find(sampler->fd, start, end);
    uint64_t step_bytes = max_u64((end - start - gaps.bytes) / BLOCK_COUNT, BLOCK_BYTES);
    uint64_t skip_bytes = 0;

    for (size_t i = 0; i <= gaps.count; i++) {
        uint64_t from = i == 0 ? start : gaps.ranges[i - 1].end;
        uint64_t to = i == gaps.count ? end : gaps.ranges[i].start;
        /* Where there are few stretches of data, each gets a look, however short it is. */
        uint64_t at = gaps.count < BLOCK_COUNT ? from : from + skip_bytes;

        for (; at < to; at += step_bytes)
            sample_range(sampler, at, min_u64(at + BLOCK_BYTES, to));
        skip_bytes = at - to;
    }
    gaps_free(&gaps);
}

bool content_sample(int fd, const char *path, uint64_t size_bytes, uint64_t *foreign_offset,
                    struct error *err)
{
    struct sampler sampler = { .fd = fd,
                               .size_bytes = size_bytes,
                               .unit_bytes = direct_safe_unit(fd),
                               .stopped_at = CONTENT_ALL_OURS };
    uint64_t head_end = min_u64(size_bytes, EDGE_BYTES);
    uint64_t tail_start = max_u64(size_bytes - head_end, head_end);

    sampler.buffer = aligned_alloc(sampler.unit_bytes, EDGE_BYTES + 2 * sampler.unit_bytes);
    if (!sampler.buffer)
        return error_system(err, ENOMEM, "cannot sample %s", path);
    /* A remainder too short to judge alone needs the sector before it. */
    if (tail_start < size_bytes && size_bytes - tail_start < NOISE_SECTOR_BYTES)
        tail_start -= NOISE_SECTOR_BYTES;

    bool direct = direct_switch(fd, true);
    sample_range(&sampler, 0, head_end);
    sample_range(&sampler, tail_start, size_bytes);
    if (head_end < tail_start)
        sample_between(&sampler, head_end, tail_start);
    if (direct)
        direct_switch(fd, false);
    free(sampler.buffer);

    *foreign_offset = sampler.stopped_at;
    if (sampler.errnum != 0)
        return error_system(err, sampler.errnum,
                            "cannot read %s at offset %" PRIu64 " to see whether it holds data",
                            path, sampler.stopped_at);
    return true;
}
