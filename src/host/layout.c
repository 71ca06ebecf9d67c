#include "host/layout.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "host/timed_call.h"

/* A compressed terabyte has millions of extents, too many to list before each run. */
enum { SAMPLE_POINTS = 500 };

struct question {
    int fd;
    struct file_range range;
    struct file_layout layout;
};

/* The first extent that ends after `offset`. False if there is none. */
static bool next_extent(int fd, uint64_t offset, uint64_t end, struct fiemap_extent *extent)
{
    union {
        struct fiemap map;
        char room[sizeof(struct fiemap) + sizeof(struct fiemap_extent)];
    } request = { .room = { 0 } };

    request.map.fm_start = offset;
    request.map.fm_length = end - offset;
    request.map.fm_extent_count = 1;
    if (ioctl(fd, FS_IOC_FIEMAP, &request) != 0 || request.map.fm_mapped_extents == 0)
        return false;
    *extent = request.map.fm_extents[0];
    return true;
}

static void sample_extents(int fd, uint64_t start, uint64_t end, struct file_layout *layout)
{
    struct fiemap_extent extent = { 0 };
    unsigned compressed = 0;

    for (uint64_t i = 0; i < SAMPLE_POINTS; i++) {
        uint64_t offset =
            start + multiply_divide(end - start, 2 * i + 1, UINT64_C(2) * SAMPLE_POINTS);

        if (offset >= extent.fe_logical + extent.fe_length &&
            !next_extent(fd, offset, end, &extent))
            break;
        if (offset < extent.fe_logical)
            continue;
        /* Encrypted data is marked as encoded too. */
        compressed += (extent.fe_flags & (FIEMAP_EXTENT_ENCODED | FIEMAP_EXTENT_DATA_ENCRYPTED)) ==
                      FIEMAP_EXTENT_ENCODED;
        layout->unsettled |= (extent.fe_flags & FIEMAP_EXTENT_DELALLOC) != 0;
    }
    layout->compressed_share = (double)compressed / SAMPLE_POINTS;
}

static void ask(void *data)
{
    struct question *question = data;
    struct file_layout *layout = &question->layout;
    struct file_range range = question->range;
    struct stat status;
    int flags = 0;

    if (fstat(question->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    layout->has_attributes = ioctl(question->fd, FS_IOC_GETFLAGS, &flags) == 0;
    layout->no_copy_on_write = (flags & FS_NOCOW_FL) != 0;
    layout->always_compresses = (flags & FS_COMPR_FL) != 0;
    layout->never_compresses = (flags & FS_NOCOMP_FL) != 0;

    uint64_t end = range.length ? add_capped(range.start, range.length) : (uint64_t)status.st_size;
    if (range.start < end)
        sample_extents(question->fd, range.start, end, layout);
}

struct file_layout layout_read(int fd, struct file_range range)
{
    struct question question = { .fd = fd, .range = range };

    timed_call(ask, &question, sizeof question);
    return question.layout;
}
