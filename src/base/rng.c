#include "base/rng.h"

#include <math.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"

struct rng rng_seeded(uint64_t seed)
{
    uint64_t step = rng_derive(seed, 1) | 1;

    /* A step with long runs of equal bits leaves the mix too little to work on. */
    if (__builtin_popcountll(step ^ step >> 1) < 24)
        step ^= UINT64_C(0xaaaaaaaaaaaaaaaa);
    return (struct rng){ .counter = rng_derive(seed, 0), .step = step };
}

double rng_exponential(struct rng *rng, double mean)
{
    return -mean * log(rng_unit(rng));
}

uint64_t rng_fresh_seed(void)
{
    uint64_t seed = 0;

    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == (ssize_t)sizeof seed)
        return seed;
    return rng_derive(clock_read_ns(CLOCK_REALTIME), (uint64_t)getpid());
}
