#include "engine/worker_plan.h"

#include "base/arith.h"

static const struct target_plan *target_of(const struct engine_plan *plan,
                                           const struct worker_plan *worker, uint32_t lane)
{
    return &plan->targets[worker->lanes[lane].target];
}

unsigned target_plan_serial_ops(const struct target_plan *target, const struct backend_ops *backend)
{
    if (!backend->serial_file_changes || target->file.is_device)
        return 0;
    return (target->cached && workload_has(target->workload, OPS_WRITING) ? 1U << OP_WRITE : 0) |
           (workload_has(target->workload, OPS_TRIMMING) ? 1U << OP_TRIM : 0);
}

uint32_t worker_plan_slots(const struct engine_plan *plan, const struct worker_plan *worker)
{
    uint32_t slots = worker->pooled_slots;

    for (uint32_t i = 0; i < worker->lane_count && !worker->pooled_slots; i++)
        slots += target_of(plan, worker, i)->slots;
    return slots;
}

static bool needs_buffer(const struct workload *workload)
{
    return workload_has(workload, OPS_READING) || workload->content.kind == CONTENT_FRESH;
}

static bool needs_noise(const struct workload *workload)
{
    return workload_has(workload, OPS_WRITING) && workload->content.kind == CONTENT_SCRAMBLED;
}

/* The longest request of the lanes that a slot serves, and that have the need. */
static size_t slot_part_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                              uint32_t lane, bool (*needs)(const struct workload *))
{
    uint32_t first = worker->pooled_slots ? 0 : lane;
    uint32_t end = worker->pooled_slots ? worker->lane_count : lane + 1;
    size_t bytes = 0;

    for (uint32_t i = first; i < end; i++) {
        const struct workload *workload = target_of(plan, worker, i)->workload;

        if (needs(workload))
            bytes = max_u64(bytes, workload->request_bytes);
    }
    return round_up(bytes, BUFFER_ALIGN_BYTES);
}

size_t worker_plan_noise_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                               uint32_t lane)
{
    return slot_part_bytes(plan, worker, lane, needs_noise);
}

size_t worker_plan_slot_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                              uint32_t lane)
{
    return slot_part_bytes(plan, worker, lane, needs_buffer) +
           worker_plan_noise_bytes(plan, worker, lane);
}

size_t worker_plan_content_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                                 enum content_kind kind)
{
    size_t bytes = 0;

    for (uint32_t i = 0; i < worker->lane_count; i++) {
        const struct workload *workload = target_of(plan, worker, i)->workload;

        if (workload_has(workload, OPS_WRITING) && workload->content.kind == kind)
            bytes = max_u64(bytes, workload->request_bytes);
    }
    return round_up(bytes, BUFFER_ALIGN_BYTES);
}

size_t worker_plan_buffer_bytes(const struct engine_plan *plan, const struct worker_plan *worker)
{
    size_t bytes = worker_plan_content_bytes(plan, worker, CONTENT_COUNTING) +
                   worker_plan_content_bytes(plan, worker, CONTENT_ZERO);

    if (worker->pooled_slots)
        return bytes + worker->pooled_slots * worker_plan_slot_bytes(plan, worker, 0);
    for (uint32_t i = 0; i < worker->lane_count; i++)
        bytes += target_of(plan, worker, i)->slots * worker_plan_slot_bytes(plan, worker, i);
    return bytes;
}
