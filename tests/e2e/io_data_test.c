/* The bytes that writes carry, read back from the file. */
#include <stdlib.h>
#include <xxhash.h>

#include "e2e/trial.h"

struct content {
    const unsigned char *bytes;
    size_t count;
};

static struct content read_content(const char *path)
{
    struct content content;

    content.bytes = (const unsigned char *)read_bytes(path, &content.count);
    return content;
}

/* The file starts as 0xEE throughout, which no pattern writes. */
static struct content written_by(const char *flags, const char *size)
{
    shell_ok("head -c %s /dev/zero | tr '\\0' '\\356' > t.dat", size);
    shell_ok("diskspd -W0 -b4K -w100 --set Passes=1 --overwrite t.dat %s t.dat", flags);
    return read_content("t.dat");
}

static int compare_hashes(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

/* Copies one of each distinct 4 KiB to a file, and gives the percentage that was repeats. */
static double deduplicate(struct content content, const char *path)
{
    size_t blocks = content.count / BLOCK, kept = 0;
    struct {
        uint64_t hash;
        const unsigned char *bytes;
    } *index = test_keep(memory_zeroed(blocks, sizeof *index));
    unsigned char *distinct = test_keep(memory_zeroed(blocks, BLOCK));

    for (size_t i = 0; i < blocks; i++) {
        index[i].bytes = content.bytes + i * BLOCK;
        index[i].hash = XXH3_64bits(index[i].bytes, BLOCK);
    }
    qsort(index, blocks, sizeof *index, compare_hashes);
    for (size_t i = 0; i < blocks; i++)
        if (i == 0 || index[i].hash != index[i - 1].hash)
            memcpy(distinct + kept++ * BLOCK, index[i].bytes, BLOCK);
    write_bytes(path, distinct, kept * BLOCK);
    return 100 - 100 * (double)kept / (double)blocks;
}

static double percent_compressible(const char *path)
{
    skip_unless_installed("zstd");
    double packed = strtod(shell_ok("zstd -c %s | wc -c", path).out, NULL);

    return 100 - 100 * packed / (double)read_content(path).count;
}

static const char *const ways[] = {
    "-o1",        "-o4 -Su",    "-o4 -Su --set Backend=libaio",
    "-o4 -Sh -x", "-o4 -Su -l", "-Sm",
    "-Sm -Sw",    "-Sm -Nv",    "-Sm -Nn",
    "-Sm -Ni",
};

/* Reads are mixed in, and must not leak into what is written. */
TEST_EACH(writes_count_up_and_stay_in_their_range, ways)
{
    struct content file =
        written_by(test_format("-w70 --set Passes=30 -B8K:64K %s", ways[_i]), "96K");

    for (size_t i = 0; i < file.count; i++) {
        bool written = i >= 8 * KIB && i < 72 * KIB;

        if (file.bytes[i] != (written ? i % 256 : 0xEE))
            test_fail("byte %zu is %#x", i, file.bytes[i]);
    }
    ck_assert_uint_eq(file.count, 96 * KIB);
}

TEST_EACH(zeros_are_zeros, ways)
{
    written_by(test_format("-Z %s", ways[_i]), "64K");
    shell_ok("head -c 64K /dev/zero | cmp - t.dat");
}

TEST(a_short_source_file_is_repeated)
{
    write_text("seed.bin", "ABC");
    struct content file = written_by("-Z4K,seed.bin", "64K");

    for (size_t i = 0; i < file.count; i++)
        if (file.bytes[i] != 'A' + i % BLOCK % 3)
            test_fail("byte %zu is %#x", i, file.bytes[i]);
}

static const struct {
    const char *flags;
    size_t alignment;
} cuts[] = {
    { "-o1", 1 }, { "-o4 -Su", 512 }, { "-o4 -Su --set Backend=libaio", 512 }, { "-Sm", 1 }
};

TEST_EACH(blocks_are_cut_from_all_over_the_source, cuts)
{
    shell_ok("head -c 80K /dev/urandom > seed.bin");
    struct content source = read_content("seed.bin");
    struct content file = written_by(test_format("-Z64K,seed.bin %s", cuts[_i].flags), "2M");
    size_t in_first_half = 0, blocks = file.count / BLOCK;

    for (size_t i = 0; i < blocks; i++) {
        const unsigned char *found = memmem(source.bytes, 64 * KIB, file.bytes + i * BLOCK, BLOCK);

        ck_assert_ptr_nonnull(found);
        ck_assert_uint_eq((size_t)(found - source.bytes) % cuts[_i].alignment, 0);
        in_first_half += found < source.bytes + 30 * KIB;
    }
    assert_share(in_first_half, blocks, 0.5);
}

TEST(the_random_source_does_not_depend_on_the_seed)
{
    struct content first = written_by("-Z4K -z1", "64K"), second = written_by("-Z4K -z2", "64K");

    ck_assert_mem_eq(first.bytes, second.bytes, 64 * KIB);
    deduplicate(first, "distinct");
    ck_assert_uint_eq(read_content("distinct").count, BLOCK);
    assert_near(percent_compressible("distinct"), 0, 1);
}

static const char *const useless_sources[] = { "empty", "missing" };

TEST_EACH(a_useless_source_file_fails_the_run, useless_sources)
{
    write_text("empty", "");
    assert_contains(
        shell_expect(1, "diskspd -W0 -d0.1 -c1M -w100 -Z64K,%s t.dat", useless_sources[_i]).err,
        useless_sources[_i]);
}

#define UNIQUE "--set WriteBufferContent.Pattern=unique"
#define COMPRESS " --set WriteBufferContent.CompressPercent="
#define DEDUPE " --set WriteBufferContent.DedupePercent="

static const struct {
    const char *flags;
    double compress_percent, dedupe_percent;
} reducible[] = {
    { "-Zr", 0, 0 },
    { "-Zr -Sm", 0, 0 },
    { UNIQUE, 0, 0 },
    { UNIQUE " -b1M -Su", 0, 0 },
    { UNIQUE " -b512", 0, 0 },
    { UNIQUE " --set Verify=true", 0, 0 },
    { UNIQUE COMPRESS "50", 50, 0 },
    { UNIQUE COMPRESS "50 -b512", 50, 0 },
    { UNIQUE COMPRESS "90 -b64K", 90, 0 },
    { UNIQUE DEDUPE "50", 0, 50 },
    { UNIQUE DEDUPE "20 -b64K -Su", 0, 20 },
    { UNIQUE COMPRESS "30" DEDUPE "70 -b16K", 30, 70 },
};

TEST_EACH(four_threads_write_data_as_reducible_as_asked, reducible)
{
    struct content file = written_by(test_format("-t4 -si %s", reducible[_i].flags), "16M");
    double dedupe_percent = reducible[_i].dedupe_percent;

    assert_near(deduplicate(file, "distinct"), dedupe_percent, dedupe_percent > 0 ? 3 : 0);
    assert_near(percent_compressible("distinct"), reducible[_i].compress_percent, 3);
}

TEST(unique_data_differs_between_runs_and_from_the_preparation)
{
    shell_ok("diskspd -c1M -W0 -d0.01 t.dat && cp t.dat all");
    for (int run = 0; run < 2; run++)
        shell_ok("diskspd -w100 -z1 --set Passes=1 " UNIQUE " t.dat && cat t.dat >> all");
    assert_near(deduplicate(read_content("all"), "distinct"), 0, 0);
}

static const char *const fresh_patterns[] = { "-Zr", UNIQUE };

TEST_EACH(rewriting_one_block_never_repeats_its_data, fresh_patterns)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = BLOCK });
    struct model_log log = trial_until(1000, &disk, "-w100 -t2 -o4 -Su %s", fresh_patterns[_i]).log;

    for (size_t i = 0; i < 1000; i++)
        for (size_t k = 0; k < i; k++)
            if (log.requests[i].data_hash == log.requests[k].data_hash)
                test_fail("writes %zu and %zu carry the same data", k, i);
}

TEST(a_mapped_flush_writes_back_within_each_latency)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 2000, .cached = true });
    struct trial trial = trial_until(60, &disk, "-Sm -Nv -w100 -L -f32K");
    struct model_log writes = model_only(trial.log, MODEL_WRITE);

    ck_assert_str_eq(offsets_kib(writes, 10), "0 4 8 12 16 20 24 28 0 4");
    assert_between((double)writes.count - xpath_metric(trial.xml, "ios"), 0, 1);
    ck_assert_double_ge(xpath_metric(trial.xml, "min"), 2);
}

TEST(a_mapped_read_brings_in_the_whole_block)
{
    struct model_disk disk = model_start("m", (struct model){ .cached = true });
    struct trial trial = trial_until(64, &disk, "-Sm -fr -b64K -s1M");

    for (uint64_t offset = 0; offset < 4 * MIB; offset += MIB) {
        uint64_t bytes = 0;

        for (size_t i = 0; i < trial.log.count; i++)
            bytes += trial.log.requests[i].offset / MIB == offset / MIB
                         ? trial.log.requests[i].length
                         : 0;
        ck_assert_uint_ge(bytes, 64 * KIB);
    }
}
