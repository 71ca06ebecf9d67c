/* Integer arithmetic that neither overflows nor wraps. */
#pragma once
#include <stdint.h>

__extension__ typedef unsigned __int128 wide_t;

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The lesser of two values of which 0 means "none". */
static inline uint64_t least_above_zero(uint64_t a, uint64_t b)
{
    return a && b ? min_u64(a, b) : a | b;
}

static inline uint64_t counter_change(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

static inline uint64_t add_capped(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t multiply_capped(uint64_t a, uint64_t b)
{
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

/* a * b / divisor, rounded down and capped. */
static inline uint64_t multiply_divide(uint64_t a, uint64_t b, uint64_t divisor)
{
    wide_t result = (wide_t)a * b / divisor;

    return result > UINT64_MAX ? UINT64_MAX : (uint64_t)result;
}

static inline uint64_t divide_up(uint64_t a, uint64_t divisor)
{
    return a / divisor + (a % divisor != 0);
}

static inline uint64_t round_down(uint64_t a, uint64_t unit)
{
    return a - a % unit;
}

static inline uint64_t round_up(uint64_t a, uint64_t unit)
{
    return multiply_capped(divide_up(a, unit), unit);
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/* For qsort. */
static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline int compare_u32(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

struct byte_range {
    uint64_t start;
    uint64_t end; /* exclusive */
};
