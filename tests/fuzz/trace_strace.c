/* The input is strace's output. */
#include "fuzz/trace.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_trace("strace: Process 1 attached\n", data, size);
    return 0;
}
