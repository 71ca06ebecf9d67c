/* The input is read twice in our own format: as a whole trace, and as the records of one block.
 * The second gets past the checksums. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "fuzz/trace.h"
#include "trace/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct {
        struct layout_block_head head;
        uint8_t records[LAYOUT_BLOCK_BYTES];
    } block;

    fuzz_trace("", data, size);
    size = min_u64(size, sizeof block.records);
    memcpy(block.records, data, size);
    block.head = layout_make_head(block.records, size);
    fuzz_trace(LAYOUT_MAGIC "1\n", &block, sizeof block.head + size);
    return 0;
}
