#include "target/content.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/noise.h"
#include "base/units.h"
#include "target/direct.h"
#include "target/gaps.h"
#include "target/look.h"

#define WHOLE_BYTES GIB
#define READ_BYTES (4 * MIB)
#define EDGE_BYTES MIB
#define BLOCK_BYTES (64 * KIB)
enum { BLOCK_COUNT = 64 };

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

static void probe_uuid(int fd, const void *question, void *answer)
{
    const uint64_t *offset = question;
    struct uuid *uuid = answer;
    blkid_probe probe = blkid_new_probe();

    if (probe && blkid_probe_set_device(probe, fd, (blkid_loff_t)*offset, 0) == 0) {
        blkid_probe_enable_partitions(probe, 1);
        while (!uuid->text[0] && blkid_do_probe(probe) == 0) {
            const char *found = probed(probe, probed(probe, "UUID") ? "UUID" : "PTUUID");

            snprintf(uuid->text, sizeof uuid->text, "%s", found ? found : "");
        }
    }
    blkid_free_probe(probe);
}

struct uuid content_uuid(const char *path, uint64_t offset)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct uuid uuid = { 0 };
    struct error ignored;

    if (fd < 0)
        return uuid;
    if (!look_at(fd, path, &(struct look){ probe_uuid, &offset, &uuid, sizeof uuid }, &ignored))
        uuid = (struct uuid){ .unknown = true };
    close(fd);
    return uuid;
}

struct sampler {
    int fd;
    uint64_t size_bytes;
    const struct sampling *how;
    size_t margin_bytes; /* read on either side for context; direct I/O is aligned to it */
    char *buffer;        /* READ_BYTES and four margins */
    uint64_t stopped_at; /* CONTENT_ALL_OURS until something is foreign or unreadable */
    int errnum;
};

static bool read_range(struct sampler *sampler, uint64_t start, uint64_t end)
{
    size_t asked = round_up(end - start, sampler->margin_bytes);

    for (size_t have = 0; have < end - start;) {
        /* A longer read may be split up, and a failure of one part only make it short. */
        size_t bytes = min_u64(asked - have, max_u64(MIB, sampler->margin_bytes));
        ssize_t got = pread(sampler->fd, sampler->buffer + have, bytes, (off_t)(start + have));

        if (got > 0) {
            have += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            sampler->errnum = got == 0 ? ENODATA : errno;
            sampler->stopped_at = start + have;
            return false;
        }
        if (sampler->how->after_read)
            sampler->how->after_read(sampler->how->context);
    }
    return true;
}

/* At most READ_BYTES. */
static void sample_piece(struct sampler *sampler, uint64_t from, uint64_t to)
{
    size_t margin = sampler->margin_bytes;

    from = round_down(from, margin);
    to = min_u64(round_up(to, margin), sampler->size_bytes);

    uint64_t start = from - min_u64(from, margin), end = min_u64(to + margin, sampler->size_bytes);
    if (!read_range(sampler, start, end))
        return;

    uint64_t foreign = start + origin_find_foreign(&sampler->how->origin, sampler->buffer,
                                                   end - start, from - start, to - start);
    if (foreign < to)
        sampler->stopped_at = round_down(foreign, NOISE_SECTOR_BYTES);
}

static void sample_range(struct sampler *sampler, uint64_t start, uint64_t end)
{
    for (; start < end && sampler->stopped_at == CONTENT_ALL_OURS; start += READ_BYTES)
        sample_piece(sampler, start, min_u64(start + READ_BYTES, end));
}

/* Goes by the data alone: most of a disk image is holes, which prove nothing. */
static void sample_data(struct sampler *sampler, const struct gaps *gaps)
{
    uint64_t size_bytes = sampler->size_bytes, data_bytes = size_bytes - gaps->bytes;
    bool whole = data_bytes <= WHOLE_BYTES;
    uint64_t step_bytes = data_bytes / BLOCK_COUNT, skip_bytes = 0;

    if (!whole) {
        sample_range(sampler, 0, EDGE_BYTES);
        sample_range(sampler, size_bytes - EDGE_BYTES, size_bytes);
    }
    for (size_t i = 0; i <= gaps->count; i++) {
        uint64_t from = i == 0 ? 0 : gaps->ranges[i - 1].end;

        /* Reading through a short gap costs less than another request. */
        while (whole && i < gaps->count &&
               gaps->ranges[i].end - gaps->ranges[i].start < BLOCK_BYTES)
            i++;

        uint64_t to = i == gaps->count ? size_bytes : gaps->ranges[i].start;
        /* Where there are few stretches of data, each gets a look, however short it is. */
        uint64_t at = gaps->count < BLOCK_COUNT ? from : from + skip_bytes;

        if (whole) {
            sample_range(sampler, from, to);
            continue;
        }
        for (; at < to; at += step_bytes)
            sample_range(sampler, at, min_u64(at + BLOCK_BYTES, to));
        skip_bytes = at - to;
    }
}

bool content_sample(int fd, const char *path, uint64_t size_bytes, const struct sampling *how,
                    uint64_t *foreign_offset, struct error *err)
{
    struct sampler sampler = { .size_bytes = size_bytes,
                               .how = how,
                               .margin_bytes = max_u64(direct_safe_unit(fd), ORIGIN_CONTEXT_BYTES),
                               .stopped_at = CONTENT_ALL_OURS };

    sampler.buffer = aligned_alloc(sampler.margin_bytes, READ_BYTES + 4 * sampler.margin_bytes);
    if (!sampler.buffer)
        return error_system(err, ENOMEM, "cannot sample %s", path);

    struct gaps gaps = gaps_find(fd, 0, size_bytes);
    int direct_fd = direct_reopen(fd, O_RDONLY | O_DIRECT);

    sampler.fd = direct_fd >= 0 ? direct_fd : fd;
    sample_data(&sampler, &gaps);
    if (direct_fd >= 0)
        close(direct_fd);
    gaps_free(&gaps);
    free(sampler.buffer);

    *foreign_offset = sampler.stopped_at;
    if (sampler.errnum != 0)
        return error_system(err, sampler.errnum,
                            "cannot read %s at offset %" PRIu64 " to see whether it holds data",
                            path, sampler.stopped_at);
    return true;
}
