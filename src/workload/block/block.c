#include "workload/block/block.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "workload/journal_feed.h"

/* The members of a work's `own`. The journal's count is kept for all requests but reads. */
enum { OWN_CURSOR, OWN_READ_TOKEN, OWN_JOURNAL_COUNT = OWN_READ_TOKEN };

static void *open_lane(const struct workload *workload, const struct lane_setup *setup)
{
    struct block_lane *lane = memory_zeroed(1, sizeof *lane);
    struct block_lane *previous = setup->previous;

    lane->first_in_queue = previous ? previous->first_in_queue : lane;
    if (previous)
        previous->next_in_queue = lane;
    lane->block = (const struct block_workload *)workload;
    lane->path = setup->path;
    lane->fixed_data = setup->fixed_data;
    generator_init(&lane->generator, &lane->block->pattern, setup->thread, setup->seed);
    payload_init(&lane->payload, &workload->content, setup->data_seed, rng_fresh_seed());
    return lane;
}

static bool has_upkeep_between_passes(const struct block_workload *block)
{
    return block->base.upkeep.evicts_each_pass || block->base.upkeep.flushes_each_pass;
}

static struct block_lane *as_plain(void *opened)
{
    const struct block_workload *block = ((struct block_lane *)opened)->block;

    return has_upkeep_between_passes(block) || block->flush_every || block->ledger ||
                   block->base.finite || block->pattern.parallel
               ? NULL
               : opened;
}

static bool has_work_left(const struct block_lane *lane)
{
    const struct workload *workload = &lane->block->base;

    return !workload->finite || workload->kind->left(workload) > 0;
}

static void turn_into_flush(const struct block_lane *lane, struct work *work)
{
    work->op = work->request.op = OP_FLUSH;
    work->request.bytes = 0;
    if (lane->block->base.journal)
        work->own[OWN_JOURNAL_COUNT] = journal_feed_count(lane->block->base.journal);
}

/* False if no request is left for the flush to come before. */
static bool put_flush_between(struct block_lane *lane, struct work *work)
{
    const struct block_lane *busy = has_work_left(lane) ? lane : lane->first_in_queue;

    while (busy && !has_work_left(busy))
        busy = busy->next_in_queue;
    lane->owes_flush = false;
    if (!busy)
        return false;
    turn_into_flush(lane, work);
    work->is_unpaced = true;
    return true;
}

/* A read leaves the count of writes as it is, so a flush that was due before it is due again. */
static bool flush_falls_due(struct block_lane *lane, enum operation op)
{
    uint64_t writes = lane->first_in_queue->queue_writes += op == OP_WRITE;

    return writes > 0 && writes % lane->block->flush_every == 0;
}

static void begin_verified_write(const struct block_workload *block, struct work *work)
{
    const struct io_request *request = &work->request;

    if (block->base.journal) {
        journal_seal(block->base.journal, work->buffer, request->offset, request->bytes);
        work->own[OWN_JOURNAL_COUNT] = journal_feed_count(block->base.journal);
    }
    ledger_begin_write(block->ledger, work->buffer, request->offset, request->bytes);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table sets the types */
static enum next next_request(void *opened, struct work *work, uint64_t *when_ns)
{
    struct block_lane *lane = opened;
    const struct ledger *ledger = lane->block->ledger;
    /* In parallel I/O each slot has a cursor. All start at the lane's, which then never moves. */
    uint64_t start = lane->generator.cursor;
    uint64_t cursor = start + work->own[OWN_CURSOR];
    struct access access;

    (void)when_ns;
    work->starts_pass = work->owes_flush = false;
    if (lane->owes_flush && put_flush_between(lane, work))
        return NEXT_READY;
    if (!generator_next(&lane->generator, &cursor, &access))
        return NEXT_END;
    work->own[OWN_CURSOR] = cursor - start;
    block_fill_request(lane, work, &access);
    work->starts_pass = access.wraps && has_upkeep_between_passes(lane->block);
    if (lane->block->flushes_between)
        work->owes_flush = lane->owes_flush = flush_falls_due(lane, access.op);
    if (ledger && access.op == OP_WRITE)
        begin_verified_write(lane->block, work);
    else if (ledger)
        work->own[OWN_READ_TOKEN] = ledger_begin_read(ledger, access.offset, access.bytes);
    return NEXT_READY;
}

static bool moves_data(const struct io_request *request)
{
    return operations[request->op].traits & OPS_TRANSFER;
}

static const char *remedy(const struct io_request *request, int32_t result)
{
    if (result == 0 && request->op == OP_READ)
        return " (the target is now shorter than at the start)";
    if (result == -EOPNOTSUPP && request->op == OP_TRIM)
        return " (the target cannot trim)";
    if (result == -EIO && request->file->mapping)
        return " (SIGBUS: the file shrank, the disk is full, or the storage failed)";
    if (result == -EINVAL && moves_data(request))
        return " (direct I/O needs sizes and offsets that are multiples of the sector size)";
    return "";
}

static void describe_failure(struct error *err, const char *path, const struct io_request *request,
                             int32_t result)
{
    char buffer[128];
    const char *cause =
        result < 0 ? strerror_r(-result, buffer, sizeof buffer) : "0 bytes were transferred";

    if (request->op == OP_FLUSH)
        error_note(err, STATUS_FAILED, "%s: flush after the write at offset %" PRIu64 " failed: %s",
                   path, request->offset, cause);
    else
        error_note(err, STATUS_FAILED,
                   "%s: %s of %" PRIu32 " bytes at offset %" PRIu64 " failed: %s%s", path,
                   operations[request->op].name, request->bytes, request->offset, cause,
                   remedy(request, result));
    err->errnum = result < 0 ? -result : 0;
}

static void describe_mismatch(struct error *err, const char *path,
                              const struct verify_result *found)
{
    if (found->kind == MISMATCH_NONE)
        error_note(err, STATUS_FAILED,
                   "no stamp (the data is lost, or diskspd never wrote it with verification)");
    else if (found->kind == MISMATCH_MISPLACED)
        error_note(err, STATUS_FAILED, "misplaced block (it was written for offset %" PRIu64 ")",
                   found->stamped_offset);
    else
        error_note(err, STATUS_FAILED, "%s", mismatch_text(found->kind));
    error_note(err, STATUS_FAILED, "%s: verification failed at offset %" PRIu64 ": %s", path,
               found->kind == MISMATCH_NONE ? found->unstamped_offset : found->offset, err->text);
    err->errnum = EILSEQ;
}

enum step block_check(const char *path, const struct ledger *ledger, bool needs_stamps,
                      const struct io_request *request, uint64_t read_token,
                      struct completion *completion)
{
    int32_t result = completion->result;
    bool whole = result == (int64_t)request->bytes;

    if (ledger && request->op == OP_WRITE)
        ledger_end_write(ledger, request->buffer, request->offset, request->bytes, whole);
    if (result < 0 || (result == 0 && moves_data(request))) {
        describe_failure(completion->error, path, request, result);
        return STEP_FAILED;
    }
    if (!ledger || request->op != OP_READ || !whole)
        return STEP_FINISHED;

    struct verify_result found =
        ledger_end_read(ledger, request->buffer, request->offset, request->bytes, read_token);

    completion->verified_bytes = found.verified_bytes;
    if (found.kind == MISMATCH_NONE && !(needs_stamps && found.met_unstamped))
        return STEP_FINISHED;
    describe_mismatch(completion->error, path, &found);
    return STEP_WRONG_DATA;
}

/* A partial block that the last pass leaves out counts as a request for a flush to come before. */
static bool flushes_before_remnant(const struct block_lane *lane, const struct work *work)
{
    const struct pattern *pattern = &lane->block->pattern;

    return work->owes_flush && pattern->whole_blocks && !pattern->total_requests &&
           pattern->size_count == 0 && pattern->length_bytes % pattern->block_bytes != 0 &&
           !lane->first_in_queue->next_in_queue && !has_work_left(lane) && lane->owes_flush;
}

/* Of a short write, only the whole sectors that it moved were acknowledged. */
static void tell_journal(const struct block_workload *block, const struct work *work,
                         const struct completion *completion, bool failed)
{
    const struct journal_tap *tap = block->base.journal;
    const struct io_request *request = &work->request;
    struct journal_record record = { .kind = failed ? RECORD_FAILURE : RECORD_FLUSH,
                                     .after = work->own[OWN_JOURNAL_COUNT],
                                     .at_ns = completion->now_ns };

    if (request->op == OP_WRITE) {
        record.kind = failed ? RECORD_FAILURE : RECORD_WRITE;
        record.flags = block->write_flags;
        record.serial = journal_read_seal(tap->key, request->buffer, request->offset, SEAL_HEAD);
        record.offset = request->offset;
        record.bytes = failed
                           ? request->bytes
                           : (uint32_t)round_down((uint32_t)completion->result, NOISE_SECTOR_BYTES);
    } else if (request->op == OP_READ) {
        record.after = journal_feed_count(tap);
    }
    /* What was cancelled never reached the storage. */
    if (failed ? completion->result != -ECANCELED : request->op == OP_FLUSH || record.bytes > 0)
        journal_feed_add(tap, record);
}

/* A flush goes out in the slot of the write that makes it due. The commit that it ends lasts as
 * long as the slowest write that it covers, plus the flush. */
static enum step request_done(void *opened, struct work *work, struct completion *completion)
{
    struct block_lane *lane = opened;
    const struct block_workload *block = lane->block;
    enum step step = block_check(lane->path, block->ledger, block->needs_stamps, &work->request,
                                 work->own[OWN_READ_TOKEN], completion);

    if (block->base.journal)
        tell_journal(block, work, completion, step == STEP_FAILED);
    if (step == STEP_FAILED && work->op == OP_FLUSH && block->failed_flush_is_final) {
        error_note(completion->error, STATUS_FAILED,
                   "%s. Cached writes are lost then, so Verify cannot go on; add -Su "
                   "(DisableOSCache) or -Sw (WriteThrough)",
                   completion->error->text);
        return STEP_WRONG_DATA;
    }
    if (step == STEP_FINISHED && flushes_before_remnant(lane, work)) {
        lane->owes_flush = work->owes_flush = false;
        turn_into_flush(lane, work);
        return STEP_FOLLOW_UP;
    }
    if (step != STEP_FINISHED || work->op != OP_WRITE || !block->flush_every ||
        block->flushes_between)
        return step;
    lane->unflushed_bytes += (uint64_t)completion->result;
    lane->slowest_service_ns = max_u64(lane->slowest_service_ns, completion->service_ns);
    lane->slowest_response_ns = max_u64(lane->slowest_response_ns, completion->response_ns);
    if (++lane->unflushed_writes < block->flush_every)
        return STEP_FINISHED;

    turn_into_flush(lane, work);
    work->chain_op = OP_COMMIT;
    work->chain_bytes = lane->unflushed_bytes;
    completion->service_ns = lane->slowest_service_ns;
    completion->response_ns = lane->slowest_response_ns;
    lane->unflushed_writes = 0;
    lane->unflushed_bytes = lane->slowest_service_ns = lane->slowest_response_ns = 0;
    return STEP_FOLLOW_UP;
}

static uint64_t requests_left(const struct workload *workload)
{
    return pattern_passes_left(&((const struct block_workload *)workload)->pattern);
}

static double share_left(const struct workload *workload)
{
    return pattern_passes_left_share(&((const struct block_workload *)workload)->pattern);
}

static void skip_requests(void *opened, uint64_t count, uint64_t *by_op)
{
    struct block_lane *lane = opened;
    uint32_t flush_every = lane->block->flush_every;
    enum operation op = generator_draw_op(&lane->generator);

    by_op[op] += count;
    if (op != OP_WRITE || !flush_every || lane->block->flushes_between)
        return;
    count += lane->unflushed_writes;
    by_op[OP_COMMIT] += count / flush_every;
    lane->unflushed_writes = (uint32_t)(count % flush_every);
}

static const struct workload_kind block_kind = {
    .open = open_lane,
    .close = free,
    .next = next_request,
    .done = request_done,
    .left = requests_left,
    .share_left = share_left,
    .skip = skip_requests,
    .plain = as_plain,
};

/* Only Passes issue a partial last block. Otherwise a pass is over when no block is left. */
static uint64_t pass_bytes(const struct pattern *pattern)
{
    uint64_t least_bytes = pattern->block_bytes;

    if (pattern->passes > 0 && !pattern->whole_blocks)
        return pattern->length_bytes;
    for (size_t i = 0; i < pattern->size_count; i++)
        least_bytes = min_u64(least_bytes, pattern->sizes[i].bytes);
    return pattern->length_bytes - least_bytes + 1;
}

void block_workload_init(struct block_workload *block)
{
    const struct pattern *pattern = &block->pattern;
    bool reads = pattern->write_percent<100, writes = pattern->write_percent> 0;
    bool flushes = block->flush_every > 0, commits = flushes && !block->flushes_between;
    const bool issued[BLOCK_OP_COUNT] = {
        [OP_READ] = reads,
        [OP_WRITE] = writes,
        [OP_FLUSH] = flushes,
        [OP_TRIM] = pattern->trim_percent > 0,
        [OP_COMMIT] = commits || (writes && block->writes_through),
    };

    for (uint32_t op = 0; op < BLOCK_OP_COUNT; op++)
        if (issued[op])
            block->ops[op] =
                (struct workload_op){ operations[op], op == OP_COMMIT && !commits, OP_WRITE };
    block->base.kind = &block_kind;
    block->base.ops = block->ops;
    block->base.op_count = BLOCK_OP_COUNT;
    block->base.range_bytes = pattern->length_bytes;
    block->base.pass_bytes = pass_bytes(pattern);
    block->base.request_bytes = pattern->block_bytes;
    block->base.finite = pattern_is_finite(pattern);
    block->base.rotates_slots = pattern->parallel;
}
