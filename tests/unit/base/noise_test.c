/* The guard trusts noise_recognised with users' disks: it must never take their data for ours. */
#include "base/noise.h"
#include "base/rng.h"
#include "support/test.h"

static unsigned char data[8192 + 8];

static void fill_with_noise(uint64_t seed)
{
    struct noise noise;

    noise_seed(&noise, seed);
    noise_fill(&noise, data, sizeof data);
}

TEST_CASES(noise_is_recognised_from_any_byte, 8)
{
    fill_with_noise(7);
    ck_assert(noise_recognised(data + _i, 8192));
}

TEST(one_foreign_byte_anywhere_is_noticed)
{
    fill_with_noise(1);
    for (size_t at = 0; at < 8192; at++) {
        data[at] ^= 0x10;
        if (noise_recognised(data, 8192))
            test_fail("a change at byte %zu was not noticed", at);
        data[at] ^= 0x10;
    }
}

TEST(zeros_and_counting_are_recognised)
{
    ck_assert(noise_recognised(data, 8192));
    for (size_t i = 0; i < 4096; i++)
        data[i] = (unsigned char)i;
    ck_assert(noise_recognised(data, 8192));
}

TEST(other_random_data_is_foreign)
{
    struct rng rng = rng_seeded(3);

    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (unsigned char)rng_next(&rng);
    ck_assert(!noise_recognised(data, 512));
}

TEST(a_short_text_among_zeros_is_foreign)
{
    data[4096] = 'x';
    ck_assert(!noise_recognised(data, 8192));
    ck_assert(!noise_recognised("abc", 3));
}

TEST(every_byte_value_is_equally_common)
{
    enum { ROUNDS = 512 };
    double counts[256] = { 0 };
    double chi_square = 0;
    struct noise noise;

    noise_seed(&noise, 5);
    for (int round = 0; round < ROUNDS; round++) {
        noise_fill(&noise, data, 8192);
        for (size_t i = 0; i < 8192; i++)
            counts[data[i]]++;
    }
    for (int value = 0; value < 256; value++)
        chi_square += pow(counts[value] - ROUNDS * 32, 2) / (ROUNDS * 32);
    assert_between(chi_square, 170, 360); /* 255 degrees of freedom, about four deviations */
}
