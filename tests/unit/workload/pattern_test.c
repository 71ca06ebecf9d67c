#include "support/test.h"
#include "workload/block/pattern.h"

static struct pattern_progress shared;
static struct tiling tiling;

static struct access next(struct generator *generator)
{
    struct access access;

    if (!generator_next(generator, NULL, &access))
        test_fail("the stream ended");
    return access;
}

/* In KiB. */
static const struct walk {
    uint64_t base, length, block, stride, thread_stride;
    uint32_t thread;
    bool interlocked;
    const char *offsets;
} walks[] = {
    { 0, 22, 4, 4, 0, 0, false, "0 4 8 12 16 0 4 " },
    { 0, 40, 4, 12, 0, 0, false, "0 12 24 36 0 " },
    { 0, 20, 8, 4, 0, 0, false, "0 4 8 12 0 " },
    { 10, 20, 4, 4, 0, 0, false, "10 14 18 22 26 10 " },
    { 0, 48, 4, 4, 16, 2, false, "32 36 40 44 0 4 " },
    { 0, 48, 4, 12, 4, 1, false, "4 16 28 40 4 " },
    { 0, 48, 4, 12, 4, 2, false, "8 20 32 44 8 " },
    { 0, 30, 4, 4, 6, 0, false, "0 4 8 12 16 20 24 0 " },
    { 0, 30, 4, 4, 6, 1, false, "6 10 14 18 22 26 2 6 " },
    { 4, 36, 4, 8, 10, 0, false, "4 12 20 28 36 4 " },
    { 4, 36, 4, 8, 10, 1, false, "14 22 30 6 14 22 30 6 " },
    { 0, 22, 4, 4, 0, 1, true, "0 4 8 12 16 0 4 " },
    { 2, 28, 4, 8, 0, 1, true, "2 10 18 26 2 " },
};

TEST_EACH(sequential_offsets_wrap_as_in_diskspd, walks)
{
    const struct walk *walk = &walks[_i];
    struct pattern pattern = { .base_offset = walk->base * KIB,
                               .length_bytes = walk->length * KIB,
                               .block_bytes = walk->block * KIB,
                               .align_bytes = walk->stride * KIB,
                               .thread_stride_bytes = walk->thread_stride * KIB,
                               .interlocked = walk->interlocked,
                               .shared = &shared };
    struct generator streams[2];
    const char *text = "";

    generator_init(&streams[0], &pattern, walk->thread, 0);
    generator_init(&streams[1], &pattern, 0, 0);
    for (int i = 0; strlen(text) < strlen(walk->offsets); i++)
        text = test_format("%s%g ", text,
                           (double)next(&streams[walk->interlocked ? i % 2 : 0]).offset / 1024);
    ck_assert_str_eq(text, walk->offsets);
}

TEST(random_offsets_are_aligned_from_the_base_and_equally_likely)
{
    struct pattern pattern = { .base_offset = 3 * KIB,
                               .length_bytes = 27 * KIB,
                               .block_bytes = 8 * KIB,
                               .align_bytes = 4 * KIB,
                               .random_percent = 100 };
    struct generator generator;
    int counts[30] = { 0 };

    generator_init(&generator, &pattern, 0, 1);
    for (int i = 0; i < 50000; i++)
        counts[next(&generator).offset / KIB]++;
    for (int kib = 0; kib < 30; kib++)
        assert_near(counts[kib], kib % 4 == 3 && kib <= 19 ? 10000 : 0,
                    kib % 4 == 3 && kib <= 19 ? 400 : 0);
}

TEST(sectors_of_a_20_tib_target_are_all_reached)
{
    struct pattern pattern = {
        .length_bytes = 20 * TIB, .block_bytes = 512, .align_bytes = 512, .random_percent = 100
    };
    struct generator generator;
    int by_tib[20] = { 0 }, by_low_bits[20] = { 0 };

    generator_init(&generator, &pattern, 0, 1);
    for (int i = 0; i < 200000; i++) {
        uint64_t offset = next(&generator).offset;

        by_tib[offset / TIB]++;
        by_low_bits[offset / 512 % 20]++;
    }
    for (int i = 0; i < 20; i++) {
        assert_near(by_tib[i], 10000, 450);
        assert_near(by_low_bits[i], 10000, 450);
    }
}

TEST(mixed_runs_are_geometric_and_of_one_kind)
{
    struct pattern pattern = { .length_bytes = TIB,
                               .block_bytes = 4096,
                               .align_bytes = 4096,
                               .random_percent = 25,
                               .write_percent = 30 };
    struct generator generator;
    double runs = 0, of_length[3] = { 0 }, writes = 0;
    int length = 1;

    generator_init(&generator, &pattern, 0, 2);
    struct access last = next(&generator);
    for (int i = 0; i < 400000; i++) {
        struct access access = next(&generator);

        if (access.offset != last.offset + 4096) {
            runs++;
            of_length[length < 3 ? length : 0]++;
            length = 0;
        } else if (access.op != last.op) {
            test_fail("a run changed its kind");
        }
        length++;
        writes += access.op == OP_WRITE;
        last = access;
    }
    assert_near(400000 / runs, 4, 0.05);
    assert_near(of_length[1] / runs, 0.25, 0.006);
    assert_near(of_length[2] / runs, 0.1875, 0.006);
    assert_near(writes / 400000, 0.3, 0.008);
}

static const double exponents[] = { 0.5, 1, 1.2, 3 };

TEST_EACH(zipf_ranks_have_their_probabilities, exponents)
{
    enum { COUNT = 50, DRAWS = 300000 };
    struct zipf zipf = zipf_over(COUNT, exponents[_i]);
    struct rng rng = rng_seeded(4);
    double seen[COUNT] = { 0 }, whole = 0;

    for (int i = 0; i < DRAWS; i++)
        seen[zipf_draw(&zipf, &rng)]++;
    for (int rank = 1; rank <= COUNT; rank++)
        whole += pow(rank, -exponents[_i]);
    for (int rank = 1; rank <= COUNT; rank++) {
        double expected = DRAWS * pow(rank, -exponents[_i]) / whole;

        assert_near(seen[rank - 1], expected, 4.5 * sqrt(expected) + 1);
    }
}

static const struct weighted_size mix[] = { { .bytes = 512, .weight = 3 },
                                            { .bytes = 4096, .weight = 1 },
                                            { .bytes = 1536, .weight = 2 } };

TEST_CASES(passes_touch_every_sector_that_many_times, 3)
{
    enum { SECTORS = 1003, THREADS = 3 };
    struct pattern pattern = { .base_offset = 512,
                               .length_bytes = SECTORS * UINT64_C(512),
                               .block_bytes = 4096,
                               .align_bytes = 4096,
                               .random_percent = _i == 1 ? 100 : 0,
                               .sizes = mix,
                               .size_count = _i == 2 ? 3 : 0,
                               .passes = 2,
                               .shared = &shared };
    struct generator streams[THREADS];
    struct access access;
    int touched[SECTORS + 16] = { 0 };

    for (uint32_t i = 0; i < THREADS; i++)
        generator_init(&streams[i], &pattern, i, i);
    ck_assert_uint_gt(pattern_passes_left(&pattern), 0);
    for (int i = 0; generator_next(&streams[i % THREADS], NULL, &access); i++)
        for (uint64_t at = access.offset; at < access.offset + access.bytes; at += 512)
            touched[at / 512]++;
    ck_assert_uint_eq(pattern_passes_left(&pattern), 0);
    for (int sector = 0; sector < SECTORS + 16; sector++)
        if (touched[sector] != (sector >= 1 && sector <= SECTORS ? 2 : 0))
            test_fail("sector %d was touched %d times", sector, touched[sector]);
}

static void add_ranges(struct pattern *pattern, struct rng *rng, struct effective_range *ranges)
{
    uint64_t first = 1 + rng_below(rng, 49), second = 1 + rng_below(rng, 49);
    struct stated_range slices[] = { { 50, first }, { 20, second }, { 30, 100 - first - second } };
    struct stated_range pieces[] = { { 50, pattern->block_bytes + first * 77 },
                                     { 0, pattern->block_bytes + second },
                                     { 50, 0 } };

    pattern->ranges = ranges;
    if (rng_below(rng, 2))
        pattern->range_count =
            distribution_percent(slices, 3, pattern_positions(pattern) * pattern->align_bytes,
                                 pattern->align_bytes, ranges);
    else
        pattern->range_count =
            distribution_absolute(pieces, 3, pattern->length_bytes, pattern->block_bytes, ranges);
}

static struct pattern any_workload(struct rng *rng, struct effective_range *ranges)
{
    static const uint32_t random_percents[] = { 0, 0, 30, 100, 100 };
    struct pattern pattern = { .base_offset = rng_below(rng, 100000),
                               .block_bytes = 1 + rng_below(rng, 9000),
                               .align_bytes = 1 + rng_below(rng, 20000),
                               .random_percent = random_percents[rng_below(rng, 5)],
                               .write_percent = 50,
                               .shared = &shared };

    if (rng_below(rng, 4) == 0) {
        pattern.sizes = mix;
        pattern.size_count = COUNT_OF(mix);
        pattern.block_bytes = 4096;
    }
    pattern.length_bytes = pattern.block_bytes + (rng_next(rng) >> (20 + rng_below(rng, 44)));
    if (pattern.random_percent == 0) {
        pattern.interlocked = rng_below(rng, 3) == 0;
        pattern.parallel = !pattern.interlocked && rng_below(rng, 2);
        pattern.thread_stride_bytes =
            pattern.interlocked ? 0
                                : rng_below(rng, pattern.length_bytes - pattern.block_bytes + 1);
    } else if (rng_below(rng, 2)) {
        add_ranges(&pattern, rng, ranges);
    } else if (rng_below(rng, 2)) {
        pattern.zipf_exponent = 3 * rng_unit(rng);
    }
    pattern.passes = rng_below(rng, 5) == 0 ? 3 : 0;
    pattern.whole_blocks = rng_below(rng, 2);
    pattern.separate_cursors = !pattern.interlocked && !pattern.parallel && rng_below(rng, 3) == 0;
    pattern.read_random_percent = pattern.random_percent;
    pattern.shuffled = pattern.random_percent > 0 && rng_below(rng, 3) == 0;
    if (pattern.shuffled && pattern.size_count > 0) {
        pattern.tiling = &tiling;
        pattern_tile(&pattern, &tiling);
    }
    return pattern;
}

TEST(no_offset_leaves_its_range)
{
    for (unsigned seed = 0; seed < 5000; seed++) {
        struct rng rng = rng_seeded(seed);
        struct effective_range ranges[3];
        struct pattern pattern = any_workload(&rng, ranges);
        struct generator generator;
        struct access access;

        shared = (struct pattern_progress){ 0 };
        generator_init(&generator, &pattern, 1, seed);
        uint64_t slot_cursor = generator.cursor;
        for (int i = 0; i < 200 && generator_next(&generator, &slot_cursor, &access); i++)
            if (access.bytes == 0 || access.offset < pattern.base_offset ||
                access.offset + access.bytes > pattern.base_offset + pattern.length_bytes)
                test_fail("seed %u: I/O %d is out of range", seed, i);
    }
}

static struct pattern blocks_of_4k(uint64_t length_bytes)
{
    return (struct pattern){
        .length_bytes = length_bytes, .block_bytes = 4096, .align_bytes = 4096, .shared = &shared
    };
}

/* One size; a mix within one period of its pieces; a mix over several. */
TEST_CASES(a_shuffle_covers_the_range_in_each_pass_without_end, 3)
{
    static const size_t lengths[] = { 1000, 1003, 20011 }; /* in sectors */
    struct pattern pattern = blocks_of_4k(lengths[_i] * 512 + 100);
    unsigned char *touched = test_keep(memory_zeroed(lengths[_i], 1));
    uint64_t orders[3] = { 0 }, largest = 0, requests = 0;
    struct generator generator;
    struct access access;

    pattern.random_percent = 100;
    pattern.shuffled = true;
    if (_i > 0) {
        pattern.sizes = mix;
        pattern.size_count = COUNT_OF(mix);
        pattern.tiling = &tiling;
        pattern_tile(&pattern, &tiling);
    }
    generator_init(&generator, &pattern, 0, 1);
    for (int pass = 0; pass < 3; pass++) {
        do {
            ck_assert(generator_next(&generator, NULL, &access));
            ck_assert(access.wraps == (pass > 0 && orders[pass] == 0));
            ck_assert_uint_le(access.offset + access.bytes, lengths[_i] * 512);
            orders[pass] = rng_derive(orders[pass], access.offset);
            largest += access.bytes == 4096;
            requests++;
            for (uint64_t at = access.offset; at < access.offset + access.bytes; at += 512)
                touched[at / 512]++;
        } while (!access.ends_pass);
        for (size_t sector = 0; sector < lengths[_i]; sector++)
            if (touched[sector] != pass + 1)
                test_fail("sector %zu was touched %d times", sector, touched[sector]);
    }
    ck_assert(orders[0] != orders[1] && orders[1] != orders[2]);
    assert_near((double)largest / (double)requests, _i ? 1.0 / 6 : 1, 0.01);
}

static const struct {
    uint32_t random_percent, passes;
    bool whole_blocks, independent;
    uint64_t total_bytes, total_requests;
    uint64_t requests, bytes; /* over a range of 7.5 blocks */
} amounts[] = {
    { 0, 2, false, false, 0, 0, 16, 60 * KIB },       { 0, 2, true, false, 0, 0, 14, 56 * KIB },
    { 100, 2, true, false, 0, 0, 14, 56 * KIB },      { 100, 2, false, true, 0, 0, 15, 60 * KIB },
    { 0, 0, false, false, 10 * KIB, 0, 3, 12 * KIB }, { 100, 0, false, false, MIB, 0, 256, MIB },
    { 0, 0, false, false, MIB, 9, 9, 36 * KIB },      { 100, 1, true, false, MIB, 9, 7, 28 * KIB },
};

TEST_EACH(the_first_limit_that_is_reached_ends_the_work, amounts)
{
    struct pattern pattern = blocks_of_4k(30 * KIB);
    struct generator threads[2];
    struct access access;
    uint64_t requests = 0, bytes = 0;

    pattern.random_percent = amounts[_i].random_percent;
    pattern.passes = amounts[_i].passes;
    pattern.whole_blocks = amounts[_i].whole_blocks;
    pattern.independent = amounts[_i].independent;
    pattern.total_bytes = amounts[_i].total_bytes;
    pattern.total_requests = amounts[_i].total_requests;
    for (uint32_t i = 0; i < 2; i++)
        generator_init(&threads[i], &pattern, i, i);
    for (; pattern_passes_left(&pattern) > 0; requests++, bytes += access.bytes)
        ck_assert(generator_next(&threads[requests % 2], NULL, &access));
    ck_assert(!generator_next(threads, NULL, &access));
    ck_assert_uint_eq(requests, amounts[_i].requests);
    ck_assert_uint_eq(bytes, amounts[_i].bytes);
    ck_assert(pattern_passes_left_share(&pattern) == 0);
}
