#include "target/prepare.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/noise.h"
#include "guard/content.h"
#include "support/devices.h"
#include "support/shell.h"

static struct error err;
static const struct fill_watch unwatched;
static const char *const types[] = { "ext4", "xfs", "tmpfs" };

static int open_file(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);

    ck_assert_int_ge(fd, 0);
    return fd;
}

static void prepare(const char *path, struct preparation work)
{
    ck_assert_msg(prepare_file(open_file(path), path, &work, &unwatched, &err), "%s", err.text);
}

/* What the guard finds against the file, or NULL. */
static const char *finding_in(int fd, uint64_t size_bytes)
{
    struct identity file = { .kind = TARGET_FILE, .size_bytes = size_bytes };
    struct content_query query = { .path = "t", .identity = &file };
    char *finding = NULL;

    ck_assert_msg(content_examine(fd, &query, &finding, &err), "%s", err.text);
    return test_keep(finding);
}

static size_t zero_sectors(const char *data, size_t bytes)
{
    static const char zeros[512];
    size_t count = 0;

    for (size_t at = 0; at + sizeof zeros <= bytes; at += sizeof zeros)
        count += memcmp(data + at, zeros, sizeof zeros) == 0;
    return count;
}

static const uint64_t sizes[] = { 300, 4096, 5000, MIB + 7, 4 * MIB + 100, 21 * MIB + 4097 };

TEST_EACH(file_of_any_size_is_filled_to_its_last_byte_and_recognised, sizes)
{
    size_t bytes = 0;

    prepare("t", (struct preparation){ .size_bytes = sizes[_i], .reworks = true });

    const char *data = read_bytes("t", &bytes);
    ck_assert_uint_eq(bytes, sizes[_i]);
    ck_assert_uint_eq(zero_sectors(data, bytes), 0);
    ck_assert(noise_recognised(data, bytes));
    ck_assert_ptr_null(finding_in(open_file("t"), bytes));
}

static int compare_blocks(const void *a, const void *b)
{
    return memcmp(a, b, 4096);
}

TEST(no_block_repeats_within_or_between_files_and_none_compresses)
{
    size_t bytes = 0;

    prepare("a", (struct preparation){ .size_bytes = 18 * MIB, .reworks = true });
    prepare("b", (struct preparation){ .size_bytes = 2 * MIB, .reworks = true });
    shell_ok("cat a b > both && test $(gzip -1 < b | wc -c) -ge 2097152");

    char *data = read_bytes("both", &bytes);
    qsort(data, bytes / 4096, 4096, compare_blocks);
    for (size_t at = 4096; at < bytes; at += 4096)
        if (compare_blocks(data + at - 4096, data + at) == 0)
            test_fail("a block repeats");
}

TEST(fill_leaves_nothing_in_the_page_cache)
{
    unsigned char resident[8 * MIB / 4096 + 1] = { 0 };

    mount_small("ext4", 32 * MIB, "fs");
    prepare("fs/t", (struct preparation){ .size_bytes = 8 * MIB + 9, .reworks = true });

    void *view = mmap(NULL, 8 * MIB + 9, PROT_READ, MAP_SHARED, open_file("fs/t"), 0);
    ck_assert_int_eq(mincore(view, 8 * MIB + 9, resident), 0);
    ck_assert_ptr_null(memchr(resident, 1, sizeof resident));
}

/* 0-1 MiB a hole, 1-2 reserved, 2-3 data that is still in the cache, 3-4 a hole. */
static int patchy_file(const char *type)
{
    char *data = memset(test_keep(memory_zeroed(MIB, 1)), 'x', MIB);

    mount_small(type, 320 * MIB, "fs");

    int fd = open_file("fs/t");
    ck_assert_int_eq(ftruncate(fd, 4 * MIB), 0);
    ck_assert_int_eq(fallocate(fd, 0, MIB, 2 * MIB), 0);
    ck_assert_int_eq(pwrite(fd, data, MIB, 2 * MIB), MIB);
    return fd;
}

TEST_EACH(gaps_are_holes_and_reserved_space_but_not_cached_data, types)
{
    struct gaps gaps = gaps_find(patchy_file(types[_i]), 100, 4 * MIB - 100);

    ck_assert_uint_eq(gaps.count, 2);
    ck_assert_uint_eq(gaps.ranges[0].start, 100);
    ck_assert_uint_eq(gaps.ranges[0].end, 2 * MIB);
    ck_assert_uint_eq(gaps.ranges[1].start, 3 * MIB);
    ck_assert_uint_eq(gaps.bytes, 3 * MIB - 200);
    gaps_free(&gaps);
}

TEST_EACH(filling_gaps_keeps_the_data_between_them, types)
{
    size_t bytes = 0;

    close(patchy_file(types[_i]));
    prepare("fs/t", (struct preparation){ .size_bytes = 5 * MIB, .reworks = true });

    const char *data = read_bytes("fs/t", &bytes);
    ck_assert_uint_eq(bytes, 5 * MIB);
    ck_assert_uint_eq(zero_sectors(data, bytes), 0);
    ck_assert_uint_ge(strspn(data + 2 * MIB, "x"), MIB);
}

TEST(more_gaps_than_one_call_returns_are_all_found_and_filled)
{
    mount_small("ext4", 32 * MIB, "fs"); /* so small that its blocks are less than a page */
    prepare("fs/t", (struct preparation){ .size_bytes = 8 * MIB, .reworks = true });

    int fd = open_file("fs/t");
    for (off_t at = 1024; at < (off_t)(8 * MIB) - 8192; at += 8192)
        if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at + 3072, 5120) != 0)
            test_fail("cannot punch a hole");

    struct gaps gaps = gaps_find(fd, 0, 8 * MIB);
    ck_assert_uint_eq(gaps.count, 1023);
    gaps_free(&gaps);
    prepare("fs/t", (struct preparation){ .size_bytes = 8 * MIB, .reworks = true });
    ck_assert_uint_eq(gaps_find(fd, 0, 8 * MIB).count, 0);
}

static bool stop_at_once(void *context, const char *path, uint64_t done, uint64_t total)
{
    (void)path;
    *(uint64_t *)context = total - done;
    return false;
}

TEST(interruption_removes_a_new_file_and_cuts_an_old_one_back)
{
    uint64_t left_bytes = 0;
    struct fill_watch watch = { .report = stop_at_once, .context = &left_bytes };
    struct preparation work = { .size_bytes = MIB, .reworks = true, .is_new = true };

    ck_assert(!prepare_file(prepare_create("new", &err), "new", &work, &watch, &err));
    ck_assert_int_eq(err.status, STATUS_SIGNAL);
    ck_assert_uint_eq(left_bytes, MIB);
    ck_assert_int_ne(access("new", F_OK), 0);

    write_text("old", "kept");
    work.is_new = false;
    ck_assert(!prepare_file(open_file("old"), "old", &work, &watch, &err));
    shell_ok("printf kept | cmp - old");
}

static const uint64_t island_offsets[] = { 0, MIB - 1, 777 * MIB + 513, GIB - MIB, GIB - 1 };

TEST_EACH(sample_finds_one_foreign_byte_in_a_sparse_gibibyte, island_offsets)
{
    uint64_t offset = island_offsets[_i];

    mount_small("ext4", 32 * MIB, "fs");

    int fd = open_file("fs/t");
    ck_assert_int_eq(ftruncate(fd, GIB), 0);
    ck_assert_int_eq(pwrite(fd, "x", 1, (off_t)offset), 1);
    assert_contains(finding_in(fd, GIB),
                    test_format("(at offset %" PRIu64 ")", offset - offset % 512));
}
