/* What is timed and reported. All but the last are kinds of request; a commit is a write together
 * with what makes it durable. */
#pragma once

enum operation { OP_READ, OP_WRITE, OP_FLUSH, OP_TRIM, OP_COMMIT, OP_COUNT };

/* Reads and writes come first: they are what "I/O" means in a rate or a series. */
enum { DIRECTION_COUNT = 2 };

static inline const char *operation_name(enum operation op)
{
    static const char *const names[OP_COUNT] = { "read", "write", "flush", "trim", "commit" };

    return names[op];
}
