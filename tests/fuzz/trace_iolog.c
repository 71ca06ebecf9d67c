/* The input is the lines of fio's I/O log, of either version. */
#include "fuzz/fuzz.h"
#include "fuzz/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_trace("fio version 3 iolog\n", data, size);
    fuzz_trace("fio version 2 iolog\n", data, size);
    return 0;
}
