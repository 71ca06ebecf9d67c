/* The incompressible data that the product writes, and the test that tells it from anyone else's.
 *
 * Each 64-bit word is a xorshift of the word 128 bytes before it. That fills at memory speed, and
 * any 256 bytes prove their own origin, so a device that holds only this data needs no mark. A
 * generator belongs to one thread. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NOISE_LANES = 16, NOISE_SECTOR_BYTES = 512 };

/* The first eight bytes of every sector that is written for verification. */
#define NOISE_VERIFY_MAGIC UINT64_C(0x3176647073d15cd5)

struct noise {
    uint64_t lanes[NOISE_LANES];
};

void noise_seed(struct noise *noise, uint64_t seed);

/* Continues the sequence. The buffer needs no alignment. */
void noise_fill(struct noise *noise, void *buffer, size_t bytes);

/* Changes two words in each sector of noise, so that it is new but still noise. */
void noise_scramble(struct noise *noise, char *sectors, size_t bytes);

/* True if every sector holds only zeros, the counting pattern, noise or a verification stamp.
 * The data must start on a sector boundary. */
bool noise_recognised(const void *data, size_t bytes);

enum { NOISE_PROVEN = 1 };

/* For data that was not written in whole sectors: sets known[i] to NOISE_PROVEN for each byte that
 * is provably noise, or in a stamped sector. The data must start on a sector boundary. */
void noise_prove(const void *data, size_t bytes, unsigned char *known);
