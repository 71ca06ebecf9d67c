#include "plan/read_back.h"

#include <fcntl.h>

#include "backend/files.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "host/timed_call.h"
#include "target/direct.h"

#define READ_BACK_BYTES MIB
#define READ_BACK_MEMORY_BYTES (64 * MIB) /* for all readers, unless single units need more */
#define READ_BACK_ALIGN_BYTES (64 * KIB)  /* suits direct I/O on any device */

enum { READ_BACK_SLOTS = 8 }; /* for a file target, its most threads */

static const struct ledger *ledger_of(const struct plan *run, size_t index)
{
    return run->resources[index].block.ledger;
}

/* A cached target may have written parts that are too small for a direct one to read. */
static int reading_fd(const struct plan *run, size_t first)
{
    const struct target_plan *targets = run->engine.targets;

    for (size_t i = first; i < run->engine.target_count; i++)
        if (ledger_of(run, i) == ledger_of(run, first) &&
            !(fcntl(targets[i].file.fd, F_GETFL) & O_DIRECT))
            return targets[i].file.fd;
    return targets[first].file.fd;
}

struct reopening {
    int fd, direct_fd;
    uint64_t grain_bytes; /* divides every offset and length that will be read */
};

static void reopen_direct(void *data)
{
    struct reopening *reopening = data;
    struct direct_alignment alignment;
    struct error ignored;

    if (!(fcntl(reopening->fd, F_GETFL) & O_DIRECT) &&
        direct_require(reopening->fd, "", &alignment, &ignored) &&
        reopening->grain_bytes %
                (alignment.read_bytes ? alignment.read_bytes : direct_safe_unit(reopening->fd)) ==
            0)
        reopening->direct_fd = direct_reopen(reopening->fd, O_RDONLY | O_DIRECT);
}

/* Pages that another process has mapped cannot be dropped, so read past the cache if possible. */
static struct lane_plan reading_lane(int fd, const struct ledger *ledger, uint32_t index)
{
    struct reopening reopening = { fd, -1,
                                   common_divisor(ledger->unit_bytes,
                                                  common_divisor(ledger->start_offset,
                                                                 ledger->length_bytes)) };

    timed_call(reopen_direct, &reopening, sizeof reopening);
    return (struct lane_plan){ .target = index,
                               .has_own_fd = reopening.direct_fd >= 0,
                               .own_fd = reopening.direct_fd };
}

static void add_reader(struct plan *plan, const struct plan *run, uint32_t index,
                       uint64_t memory_bytes)
{
    const struct ledger *ledger = ledger_of(run, index);
    const struct backend_ops *backend = &backend_sync;
    uint64_t block_bytes =
        round_up(round_up(min_u64(READ_BACK_BYTES, memory_bytes), READ_BACK_ALIGN_BYTES),
                 ledger->unit_bytes);
    uint32_t slots = (uint32_t)min_u64(memory_bytes / block_bytes, READ_BACK_SLOTS);
    size_t number = plan->engine.worker_count++;

    for (size_t i = 0; i < run->engine.worker_count && slots > 1; i++)
        if (run->engine.workers[i].backend && run->engine.workers[i].backend->stage)
            backend = run->engine.workers[i].backend;
    read_back_init(&plan->read_backs[index], ledger, block_bytes);
    plan->engine.targets[index] = (struct target_plan){
        .path = run->engine.targets[index].path,
        .file = { .fd = reading_fd(run, index) },
        .workload = &plan->read_backs[index].base,
        .pace = { .sharers = 1 },
        .slots = backend->stage ? slots : 1,
    };
    plan->lanes[plan->lane_count++] =
        reading_lane(plan->engine.targets[index].file.fd, ledger, index);
    plan->engine.workers[number] = (struct worker_plan){
        .cpu = -1, .lanes = &plan->lanes[number], .lane_count = 1, .backend = backend, .batch = 1
    };
}

/* No more threads than the run had, so that they fit within the same limits. */
static void add_file_readers(struct plan *plan, const struct plan *run, uint32_t index)
{
    struct files_read_back *read_back = &plan->file_read_backs[index];

    if (!files_read_back_init(read_back, &run->resources[index].files, READ_BACK_BYTES))
        return;
    plan->engine.targets[index] = (struct target_plan){ .path = run->engine.targets[index].path,
                                                        .workload = &read_back->base,
                                                        .backend = &backend_files,
                                                        .pace = { .sharers = 1 },
                                                        .slots = 1 };
    for (const struct lane_plan *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        if (lane->target != index || lane->thread >= READ_BACK_SLOTS)
            continue;
        plan->lanes[plan->lane_count] = *lane;
        plan->engine.workers[plan->engine.worker_count++] = (struct worker_plan){
            .cpu = -1, .lanes = &plan->lanes[plan->lane_count++], .lane_count = 1, .batch = 1
        };
    }
}

static bool is_first_with_ledger(const struct plan *run, size_t index)
{
    for (size_t i = 0; ledger_of(run, index) && i < index; i++)
        if (ledger_of(run, i) == ledger_of(run, index))
            return false;
    return ledger_of(run, index) != NULL;
}

bool plan_read_back(struct plan *plan, struct plan *run)
{
    size_t count = run->engine.target_count;
    size_t ledgers = 0;

    *plan = (struct plan){
        .engine = {
            .targets = memory_zeroed(count, sizeof(struct target_plan)),
            .target_count = count,
            .workers = memory_zeroed(count * READ_BACK_SLOTS, sizeof(struct worker_plan)),
            .meters.coarse_width_ns = NS_PER_S,
        },
        .lanes = memory_zeroed(count * READ_BACK_SLOTS, sizeof(struct lane_plan)),
        .file_read_backs = memory_zeroed(count, sizeof(struct files_read_back)),
        .read_backs = memory_zeroed(count, sizeof(struct read_back)),
    };
    for (size_t i = 0; i < count; i++)
        ledgers += is_first_with_ledger(run, i);
    for (uint32_t i = 0; i < count; i++) {
        /* Pages that are still mapped would stay in the cache. */
        region_unmap(&run->resources[i].file);
        if (run->resources[i].files.verifies)
            add_file_readers(plan, run, i);
        if (!is_first_with_ledger(run, i))
            continue;

        const struct ledger *ledger = ledger_of(run, i);
        uint64_t offset = ledger->start_offset;

        if (ledger_next_written(ledger, &offset, ledger->unit_bytes) > 0)
            add_reader(plan, run, i, READ_BACK_MEMORY_BYTES / max_u64(ledgers, 1));
    }
    return plan->engine.worker_count > 0;
}
