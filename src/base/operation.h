/* The kinds of request that are issued, timed and reported. */
#pragma once

enum operation { OP_READ, OP_WRITE, OP_FLUSH, OP_TRIM, OP_COUNT };

/* Reads and writes come first: they are what "I/O" means in a rate or a series. */
enum { DIRECTION_COUNT = 2 };

static inline const char *operation_name(enum operation op)
{
    static const char *const names[OP_COUNT] = { "read", "write", "flush", "trim" };

    return names[op];
}
