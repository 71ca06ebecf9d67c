/* The input is more rows of an MSR trace. */
#include "fuzz/fuzz.h"
#include "fuzz/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_trace("128166372003061629,hm,0,Read,0,4096,1131\n", data, size);
    return 0;
}
