#include "workload/block/read_back.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "workload/block/block.h"

struct reader {
    struct read_back *read_back;
    const char *path;
};

static void *open_reader(const struct workload *workload, const struct lane_setup *setup)
{
    struct reader reader = { (struct read_back *)workload, setup->path };

    return memory_copy(&reader, 1, sizeof reader);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table sets the types */
static enum next next_read(void *lane, struct work *work, uint64_t *when_ns)
{
    struct read_back *read_back = ((struct reader *)lane)->read_back;
    uint64_t offset = read_back->next_offset;
    size_t bytes = ledger_next_written(read_back->ledger, &offset, read_back->base.request_bytes);

    (void)when_ns;
    read_back->next_offset = offset + bytes;
    read_back->ended = bytes == 0;
    if (bytes == 0)
        return NEXT_END;
    work->op = 0;
    work->request.op = OP_READ;
    work->request.offset = offset;
    work->request.bytes = (uint32_t)bytes;
    work->request.buffer = work->buffer;
    work->own[0] = ledger_begin_read(read_back->ledger, offset, bytes);
    return NEXT_READY;
}

static enum step read_done(void *lane, struct work *work, struct completion *completion)
{
    const struct reader *reader = lane;
    const struct io_request *request = &work->request;
    enum step step = block_check(reader->path, reader->read_back->ledger, false, request,
                                 work->own[0], completion);

    if (step != STEP_FINISHED || completion->result == (int64_t)request->bytes)
        return step;
    error_note(completion->error, STATUS_FAILED,
               "%s: verification failed at offset %" PRIu64
               ": what was written there cannot be read back",
               reader->path, request->offset + (uint64_t)completion->result);
    return STEP_WRONG_DATA;
}

/* Only the next look at the ledger can tell whether there is more. */
static uint64_t reads_left(const struct workload *workload)
{
    return ((const struct read_back *)workload)->ended ? 0 : 1;
}

static double share_left(const struct workload *workload)
{
    const struct read_back *read_back = (const struct read_back *)workload;
    uint64_t done_bytes = read_back->next_offset - read_back->ledger->start_offset;

    return 1 - (double)min_u64(done_bytes, workload->range_bytes) / (double)workload->range_bytes;
}

static const struct workload_kind read_back_kind = {
    .open = open_reader,
    .close = free,
    .next = next_read,
    .done = read_done,
    .left = reads_left,
    .share_left = share_left,
};

void read_back_init(struct read_back *read_back, const struct ledger *ledger,
                    uint64_t request_bytes)
{
    *read_back = (struct read_back){
        .base = { .kind = &read_back_kind,
                  .ops = &read_back->read,
                  .op_count = 1,
                  .range_bytes = ledger->length_bytes,
                  .request_bytes = request_bytes,
                  .finite = true },
        .read.desc = operations[OP_READ],
        .ledger = ledger,
        .next_offset = ledger->start_offset,
    };
}
