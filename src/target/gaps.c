#include "target/gaps.h"

#include <errno.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "target/filesystem.h"

enum { EXTENTS_PER_CALL = 256 };

void gaps_add(struct gaps *gaps, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    gaps->bytes += end - start;
    if (gaps->count > 0 && gaps->ranges[gaps->count - 1].end == start)
        gaps->ranges[gaps->count - 1].end = end;
    else
        *ARRAY_APPEND(gaps->ranges, gaps->count) = (struct byte_range){ start, end };
}

void gaps_free(struct gaps *gaps)
{
    free(gaps->ranges);
    *gaps = (struct gaps){ .evidence = GAPS_UNKNOWN };
}

/* Notes the hole before the extent and, if unwritten, the extent. Returns where it ends. */
static uint64_t add_extent(struct gaps *gaps, const struct fiemap_extent *extent, uint64_t at,
                           uint64_t end)
{
    uint64_t from = min_u64(max_u64(extent->fe_logical, at), end);
    uint64_t to = min_u64(max_u64(add_capped(extent->fe_logical, extent->fe_length), from), end);

    gaps_add(gaps, at, from);
    if (extent->fe_flags & FIEMAP_EXTENT_UNWRITTEN) {
        gaps_add(gaps, from, to);
        gaps->reserved_bytes += to - from;
    }
    return to;
}

static bool find_by_extents(int fd, uint64_t at, uint64_t end, uint32_t flags, struct gaps *gaps)
{
    struct fiemap *map =
        memory_zeroed(1, sizeof *map + EXTENTS_PER_CALL * sizeof(struct fiemap_extent));
    bool ok = true;

    gaps_free(gaps);
    do {
        uint64_t before = at;

        *map = (struct fiemap){ .fm_start = at,
                                .fm_length = max_u64(end - at, 1),
                                .fm_flags = flags,
                                .fm_extent_count = EXTENTS_PER_CALL };
        ok = ioctl(fd, FS_IOC_FIEMAP, map) == 0;
        if (!ok || map->fm_mapped_extents == 0)
            break;
        for (uint32_t i = 0; i < map->fm_mapped_extents; i++)
            at = add_extent(gaps, &map->fm_extents[i], at, end);
        ok = at > before || at == end; /* an answer that makes no headway cannot be trusted */
    } while (ok && at < end);
    gaps_add(gaps, at, end);
    gaps->evidence = GAPS_BY_EXTENTS;
    free(map);
    return ok;
}

static bool find_by_seek(int fd, uint64_t at, uint64_t end, struct gaps *gaps)
{
    gaps_free(gaps);
    while (at < end) {
        off_t hole = lseek(fd, (off_t)at, SEEK_HOLE);

        if (hole < 0 || (uint64_t)hole < at)
            return false;
        if ((uint64_t)hole >= end)
            break;

        off_t data = lseek(fd, hole, SEEK_DATA);
        if (data < 0 ? errno != ENXIO : data <= hole)
            return false;
        at = data < 0 ? end : min_u64((uint64_t)data, end);
        gaps_add(gaps, (uint64_t)hole, at);
    }
    gaps->evidence = GAPS_BY_SEEK;
    /* A file system that cannot tell answers that there are no holes. */
    return gaps->count > 0 || filesystem_of(fd).in_memory;
}

struct gaps gaps_find(int fd, uint64_t start, uint64_t end)
{
    struct gaps gaps = { .evidence = GAPS_UNKNOWN };

    /* Data still in the page cache can look like a gap, so only a flushed file's gaps count. */
    if (find_by_extents(fd, start, end, 0, &gaps) &&
        (gaps.count == 0 || find_by_extents(fd, start, end, FIEMAP_FLAG_SYNC, &gaps)))
        return gaps;
    if (!find_by_seek(fd, start, end, &gaps))
        gaps_free(&gaps);
    return gaps;
}
