/* The input is blkparse's text, after an entry that counts for nothing. */
#include "fuzz/fuzz.h"
#include "fuzz/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_trace("8,0 0 1 0.000000000 1 P N [a]\n", data, size);
    return 0;
}
