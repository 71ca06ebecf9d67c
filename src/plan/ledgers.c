/* Sets up verification: one ledger for each file, and the read-back after the run. */
#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "plan/targets.h"

#define READ_BACK_BYTES MIB
#define READ_BACK_MEMORY_BYTES (64 * MIB) /* for all readers, unless single units need more */

enum { READ_BACK_SLOTS = 8 };

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

uint64_t targets_verify_unit(const struct target_spec *target)
{
    uint64_t unit = common_divisor(target->block_bytes, target->align_bytes);
    uint64_t range_start = 0;

    for (size_t i = 0; i < target->size_count; i++)
        unit = common_divisor(unit, target->sizes[i].bytes);
    /* Absolute ranges start where they are told to, aligned or not. */
    for (size_t i = 0; target->distribution == DISTRIBUTION_ABSOLUTE && i < target->range_count;
         range_start += target->ranges[i++].extent)
        if (target->ranges[i].io_percent > 0)
            unit = common_divisor(unit, range_start);
    return common_divisor(unit, target->thread_stride_bytes);
}

static bool same_file(const struct target_file *a, const struct target_file *b)
{
    return a->dev == b->dev && a->ino == b->ino;
}

static uint64_t range_end(const struct workload *workload)
{
    return workload->base_offset + workload->length_bytes;
}

static bool check_other_writers(const struct plan *plan, const struct plan_request *request,
                                size_t index, struct error *err)
{
    const struct workload *own = &plan->engine.targets[index].workload;

    for (size_t i = 0; i < plan->engine.target_count; i++) {
        const struct target_spec *other = &request->span->targets[i];
        const struct workload *theirs = &plan->engine.targets[i].workload;

        if (other->verify || (other->write_percent == 0 && other->trim_percent == 0) ||
            !same_file(&request->files[i], &request->files[index]))
            continue;
        if (theirs->base_offset < range_end(own) && own->base_offset < range_end(theirs))
            return error_input(err,
                               "%s: %s has Verify, but %s changes the same range without it. Give "
                               "both Verify, or separate ranges",
                               request->files[index].path, request->span->targets[index].name,
                               other->name);
    }
    return true;
}

/* The ledger covers all that the file's verifying targets touch, in units that suit them all. */
static bool share_ledger(struct plan *plan, const struct plan_request *request, size_t first,
                         struct error *err)
{
    struct target_resources *resources = &plan->resources[first];
    struct ledger *ledger = &resources->ledger;
    uint64_t first_base = plan->engine.targets[first].workload.base_offset;
    uint64_t start = first_base, end = 0, unit = 0;
    size_t sharers = 0;

    for (size_t i = first; i < plan->engine.target_count; i++) {
        struct target_plan *target = &plan->engine.targets[i];
        uint64_t base = target->workload.base_offset;

        if (!request->span->targets[i].verify ||
            !same_file(&request->files[i], &request->files[first]))
            continue;
        unit = common_divisor(unit, targets_verify_unit(&request->span->targets[i]));
        unit = common_divisor(unit, max_u64(base, first_base) - min_u64(base, first_base));
        start = min_u64(start, base);
        end = max_u64(end, range_end(&target->workload));
        target->ledger = ledger;
        sharers++;
    }
    /* A pass ends with a short I/O, which may leave part of a unit out only at the ledger's end. */
    for (size_t i = first; i < plan->engine.target_count && sharers > 1; i++) {
        const struct target_plan *target = &plan->engine.targets[i];

        if (target->ledger == ledger && target->workload.passes > 0)
            unit = common_divisor(unit, target->workload.length_bytes);
    }
    *ledger = (struct ledger){ .start_offset = start,
                               .length_bytes = end - start,
                               .unit_bytes = unit,
                               .run_id = rng_fresh_seed() };

    size_t bytes = ledger_unit_count(ledger) * sizeof *ledger->units;
    if (!plan_check_memory(bytes, "Verify, which keeps 8 bytes for each block", err))
        return false;
    if (!region_map(&resources->ledger_units, bytes, 0))
        return error_system(err, errno, "cannot allocate %s for Verify", units_size(bytes).text);
    ledger->units = (void *)resources->ledger_units.start;
    return true;
}

bool targets_share_ledgers(struct plan *plan, const struct plan_request *request, struct error *err)
{
    for (size_t i = 0; i < plan->engine.target_count; i++) {
        if (!request->span->targets[i].verify)
            continue;
        if (!check_other_writers(plan, request, i, err))
            return false;
        if (!plan->engine.targets[i].ledger && !share_ledger(plan, request, i, err))
            return false;
    }
    return true;
}

/* A cached target may have written pieces that are too fine for a direct one to read. */
static int reading_fd(const struct engine_plan *run, const struct target_plan *first)
{
    for (const struct target_plan *target = first; target < run->targets + run->target_count;
         target++)
        if (target->ledger == first->ledger && !(fcntl(target->file.fd, F_GETFL) & O_DIRECT))
            return target->file.fd;
    return first->file.fd;
}

static void add_reader(struct plan *plan, const struct engine_plan *run, uint32_t index,
                       uint64_t memory_bytes)
{
    const struct target_plan *written = &run->targets[index];
    const struct ledger *ledger = written->ledger;
    const struct backend_ops *backend = &backend_sync;
    uint64_t block_bytes = round_up(min_u64(READ_BACK_BYTES, memory_bytes), ledger->unit_bytes);
    uint32_t slots = (uint32_t)min_u64(memory_bytes / block_bytes, READ_BACK_SLOTS);
    size_t number = plan->engine.worker_count++;

    for (size_t i = 0; i < run->worker_count && slots > 1; i++)
        if (run->workers[i].backend && run->workers[i].backend->open)
            backend = run->workers[i].backend;
    plan->engine.targets[index] = (struct target_plan){
        .path = written->path,
        .file = { .fd = reading_fd(run, written) },
        .workload = { .length_bytes = block_bytes,
                      .block_bytes = block_bytes,
                      .align_bytes = block_bytes },
        .pace = { .sharers = 1 },
        .slots = backend->open ? slots : 1,
        .ledger = ledger,
        .read_back = true,
    };
    plan->lanes[number] = (struct lane_plan){ .target = index };
    plan->engine.workers[number] = (struct worker_plan){
        .cpu = -1, .lanes = &plan->lanes[number], .lane_count = 1, .backend = backend, .batch = 1
    };
}

bool plan_read_back(struct plan *plan, struct plan *run)
{
    size_t count = run->engine.target_count;
    size_t ledgers = 0;

    *plan = (struct plan){
        .engine = {
            .targets = memory_zeroed(count, sizeof(struct target_plan)),
            .target_count = count,
            .workers = memory_zeroed(count, sizeof(struct worker_plan)),
            .coarse_width_ns = NS_PER_S,
        },
        .lanes = memory_zeroed(count, sizeof(struct lane_plan)),
    };
    for (size_t i = 0; i < count; i++)
        ledgers += run->resources[i].ledger.units != NULL;
    for (uint32_t i = 0; i < count; i++) {
        const struct ledger *ledger = &run->resources[i].ledger;
        uint64_t offset = ledger->start_offset;

        /* Pages that are still mapped would stay in the cache. */
        region_unmap(&run->resources[i].file);
        if (ledger->units && ledger_next_written(ledger, &offset, ledger->unit_bytes) > 0)
            add_reader(plan, &run->engine, i, READ_BACK_MEMORY_BYTES / max_u64(ledgers, 1));
    }
    return plan->engine.worker_count > 0;
}
