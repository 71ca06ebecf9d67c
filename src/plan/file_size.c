#include "plan/file_size.h"

#include "base/arith.h"

uint64_t file_size_allowance(uint64_t free_bytes)
{
    return multiply_divide(free_bytes, FILE_SIZE_MOST_PERCENT, 100);
}

/* Gives the sum of the sizes. */
static uint64_t hand_out(struct file_size *files, size_t count, uint64_t range_bytes)
{
    uint64_t sum = 0;

    for (struct file_size *file = files; file < files + count; file++) {
        uint64_t least = max_u64(file->needed_bytes,
                                 add_capped(round_down(file->unused_bytes, MIB), range_bytes));

        file->bytes = round_down(add_capped(least, MIB - 1), MIB);
        sum = add_capped(sum, file->bytes);
    }
    return sum;
}

bool file_size_pick(struct file_size *files, size_t count, uint64_t free_bytes)
{
    for (uint64_t range_bytes = FILE_SIZE_USUAL_BYTES; range_bytes > 0; range_bytes -= MIB)
        if (hand_out(files, count, range_bytes) <= file_size_allowance(free_bytes))
            return true;
    return false;
}
