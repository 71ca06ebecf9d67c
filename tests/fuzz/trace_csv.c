/* The input is a whole file, and then the rows under a header. */
#include "fuzz/fuzz.h"
#include "fuzz/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_trace("", data, size);
    fuzz_trace("time,op,offset,length,disk\n", data, size);
    return 0;
}
