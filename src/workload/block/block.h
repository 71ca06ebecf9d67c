/* Block I/O, the kind of workload that DiskSpd has: reads, writes and trims at the offsets of a
 * pattern, with a flush after every so many writes, and with stamps if the data is verified. Its
 * operations are numbered as in enum operation. */
#pragma once
#include "workload/block/pattern.h"
#include "workload/kind.h"
#include "workload/ledger.h"

/* Borrows what it points to, and must not move once it is initialised. */
struct block_workload {
    struct workload base;
    struct workload_op ops[BLOCK_OP_COUNT];

    struct pattern pattern;
    uint32_t flush_every;
    bool flushes_between;        /* a flush is work of its own, and does not wait for its writes */
    bool writes_through;         /* a write is durable when it completes */
    bool failed_flush_is_final;  /* the page cache then drops writes that the ledger expects */
    const struct ledger *ledger; /* or NULL; may be set until the engine starts */
    bool needs_stamps;           /* with it, a sector that is read without one is wrong data */
    uint8_t write_flags;         /* for the journal, which needs a ledger too */
};

/* Fills in the base, but for its content, from the pattern and the members after it. */
void block_workload_init(struct block_workload *block);

struct block_lane {
    const struct block_workload *block;
    const char *path;
    char *fixed_data;
    struct generator generator;
    struct payload payload;

    /* For flushes between requests. The lanes that take turns in a queue count writes together. */
    struct block_lane *first_in_queue, *next_in_queue;
    uint64_t queue_writes; /* in the first */
    bool owes_flush;

    /* Of the writes since the last flush. */
    uint32_t unflushed_writes;
    uint64_t unflushed_bytes;
    uint64_t slowest_service_ns, slowest_response_ns;
};

static inline __attribute__((always_inline)) void
block_fill_request(struct block_lane *lane, struct work *work, const struct access *access)
{
    struct io_request *request = &work->request;

    work->op = request->op = access->op;
    request->bytes = access->bytes;
    request->offset = access->offset;
    if (access->op != OP_WRITE)
        request->buffer = work->buffer;
    else
        request->buffer = payload_for_write(&lane->payload, lane->fixed_data, work->buffer,
                                            work->noise, access->bytes, access->offset);
}

/* The kind's `next` for a plain lane, which needs no `done` as long as requests succeed in full. */
static inline __attribute__((always_inline)) void block_next_plain(struct block_lane *lane,
                                                                   struct work *work)
{
    struct access access;

    generator_next(&lane->generator, NULL, &access);
    block_fill_request(lane, work, &access);
}

/* What the completion of one request means, for this kind and the read-back: finished, failed or
 * wrong data. With a ledger, `read_token` is the one that it gave before a read. */
enum step block_check(const char *path, const struct ledger *ledger, bool needs_stamps,
                      const struct io_request *request, uint64_t read_token,
                      struct completion *completion);
