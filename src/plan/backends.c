#include "plan/backends.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "backend/files.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "host/capacity.h"
#include "plan/shape.h"

/* Beyond this, a larger batch saves next to nothing and leaves the device idle while it forms. */
enum { FAST_BATCH = 32 };

#define WAIT_FOR_TRIMS "With --set Queue.Blocking=true the thread waits for each"

static bool queues_trims(const struct span_spec *span, const struct target_spec *target)
{
    return target->block.trim_percent > 0 && !target->access.mapped && !target->queue.blocking &&
           !target->queue.polls && shape_queues(span, target, shape_thread_slots(span, target));
}

/* Among the targets that leave the back end to the time span. */
static const struct target_spec *queued_trimmer(const struct span_spec *span)
{
    for (const struct target_spec *target = span->targets;
         target < span->targets + span->target_count; target++)
        if (queues_trims(span, target) && target_backend(span, target) == span->backend)
            return target;
    return NULL;
}

static const char *refusal_text(int refusal)
{
    int disabled = refusal == EPERM ? capacity_io_uring_disabled("") : 0;

    if (disabled == 1)
        return "the sysctl kernel.io_uring_disabled is 1, which leaves it to root and "
               "kernel.io_uring_group";
    return disabled ? "the sysctl kernel.io_uring_disabled is 2" : strerror(refusal);
}

const struct backend_ops *backends_for_queues(const struct span_spec *span,
                                              const struct target_spec *target, int *denied,
                                              struct error *err)
{
    static int refusal = -1; /* the kernel is asked once */
    enum backend_choice choice = target_backend(span, target);

    if (choice != BACKEND_LIBAIO && refusal < 0)
        refusal = backend_uring_probe();
    if (choice != BACKEND_LIBAIO && refusal == 0)
        return &backend_uring;
    if (choice == BACKEND_IO_URING) {
        error_note(err, STATUS_FAILED,
                   "Backend io_uring is not available: %s. Containers often deny it; Backend "
                   "auto falls back to libaio",
                   refusal_text(refusal));
        return NULL;
    }
    if (choice == BACKEND_AUTO)
        *denied = refusal;
    if (queues_trims(span, target) && target_replays(target)) {
        error_note(err, choice == BACKEND_AUTO ? STATUS_FAILED : STATUS_BAD_INPUT,
                   "%s: the trace has trims, which libaio cannot queue. " WAIT_FOR_TRIMS,
                   target->place.path);
        return NULL;
    }
    if (queues_trims(span, target)) {
        error_note(err, choice == BACKEND_AUTO ? STATUS_FAILED : STATUS_BAD_INPUT,
                   "%s: TrimRatio cannot be used with libaio, which has no trim request%s. Use "
                   "Backend io_uring, or Backend sync with one outstanding I/O in each thread",
                   target->place.path,
                   choice == BACKEND_AUTO ? ", and io_uring is not available" : "");
        return NULL;
    }
    return &backend_aio;
}

static void note_fallback(char **fallback, const char *reason, const char *instead)
{
    notice_warning("%s; %s", reason, instead);
    text_append(fallback, "%s%s; %s.", *fallback ? " " : "", reason, instead);
}

/* 0 if it is left to `auto`. */
static uint64_t stated_batch(const struct span_spec *span, const struct queue_spec *queue,
                             uint32_t slots)
{
    if (queue->submit_batch > 0)
        return queue->submit_batch;
    return span->submit_batch > 0 ? span->submit_batch
                                  : divide_up((uint64_t)slots * span->batch_percent, 100);
}

/* While latency is measured `auto` starts with single requests, since all of a batch are charged
 * with the time that the whole batch takes. */
static uint32_t batch_for(const struct span_spec *span, const struct queue_spec *queue,
                          uint32_t slots)
{
    uint64_t batch = span->measure_latency || span->measure_series ? 1 : FAST_BATCH;

    for (size_t i = 0; i < span->target_count && batch > 1; i++)
        if (target_is_open_loop(&span->targets[i]) || span->targets[i].log.latency_prefix)
            batch = 1;
    if (stated_batch(span, queue, slots) > 0)
        batch = stated_batch(span, queue, slots);
    /* A batch that overflowed the ring would go out in part before its time is taken. */
    return (uint32_t)min_u64(min_u64(batch, slots), BACKEND_MOST_RING_ENTRIES);
}

static bool needs_no_backend(const struct engine_plan *plan, const struct worker_plan *worker)
{
    for (uint32_t i = 0; i < worker->lane_count; i++)
        if (!plan->targets[worker->lanes[i].target].backend)
            return false;
    return true;
}

static uint64_t lockable_bytes(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct held[2] = { { 0 } };
    struct rlimit limit;

    if (syscall(SYS_capget, &header, held) == 0 && (held[0].effective & 1U << CAP_IPC_LOCK))
        return UINT64_MAX;
    return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

/* Decided before any ring exists: a refused attempt would hold locked memory for a while. */
static void decide_registration(struct engine_plan *engine, char **fallback)
{
    uint64_t total_bytes = 0;
    uint64_t largest_bytes = 0;
    uint64_t limit_bytes = lockable_bytes();
    char reason[160];

    for (size_t i = 0; i < engine->worker_count; i++) {
        if (!engine->workers[i].backend || !engine->workers[i].backend->registers_buffers)
            continue;

        uint64_t bytes = max_u64(worker_plan_buffer_bytes(engine, &engine->workers[i]), 1);
        total_bytes += bytes;
        largest_bytes = max_u64(largest_bytes, bytes);
    }
    if (total_bytes > limit_bytes) {
        snprintf(reason, sizeof reason,
                 "the limit on locked memory (ulimit -l) is %s and the buffers take %s",
                 units_size(limit_bytes).text, units_size(total_bytes).text);
        note_fallback(fallback, reason, "using unregistered buffers");
    } else if (largest_bytes > BACKEND_MOST_REGISTERED_BYTES) {
        note_fallback(fallback, "a thread has more than 1 GiB of buffers",
                      "using unregistered buffers");
    } else {
        engine->register_buffers = total_bytes > 0;
    }
}

static void warn_of_serial_io(const struct engine_plan *engine, const struct span_spec *span,
                              const struct backend_ops *backend)
{
    bool *warned = memory_zeroed(span->target_count, sizeof *warned);

    for (const struct worker_plan *worker = engine->workers;
         worker < engine->workers + engine->worker_count; worker++) {
        for (uint32_t i = 0; worker->backend == backend && i < worker->lane_count; i++) {
            const struct target_spec *target = &span->targets[worker->lanes[i].target];

            if (backend->serial_cached_io && !warned[worker->lanes[i].target] &&
                !target->threads.is_guest && !target_is_direct(target) && !target->access.mapped &&
                shape_thread_slots(span, target) > 1)
                notice_warning(
                    "%s: %s carries out cached I/O one request at a time; add -Su for a real queue",
                    target->place.path, backend->name);
            warned[worker->lanes[i].target] = true;
        }
    }
    free(warned);
}

/* Some kernels take polled requests for any device, and complete them by interrupt all the same. */
static bool check_polling(const struct engine_plan *engine, const struct span_spec *span,
                          struct error *err)
{
    for (size_t i = 0; i < engine->target_count; i++) {
        const struct target_plan *target = &engine->targets[i];
        struct stat status;

        if (!span->targets[i].queue.polls)
            continue;
        if (fstat(target->file.fd, &status) != 0)
            return error_system(err, errno, "cannot examine %s", target->path);

        dev_t device = target->file.is_device ? status.st_rdev : status.st_dev;
        bool is_partition =
            kernel_exists("/sys/dev/block/%u:%u/partition", major(device), minor(device));

        if (kernel_number("/sys/dev/block/%u:%u/%squeue/io_poll", major(device), minor(device),
                          is_partition ? "../" : "") != 1)
            return error_set(err,
                             "%s cannot be polled: it is not on a device with poll queues. Give "
                             "an NVMe drive some with nvme.poll_queues=N, or leave out Poll",
                             target->path);
    }
    return true;
}

/* Found out now, since a run that fails at its first trim has written to the device by then. */
static bool check_device_trims(const struct engine_plan *engine, const struct span_spec *span,
                               struct error *err)
{
    for (size_t i = 0; i < engine->target_count; i++) {
        const struct target_plan *target = &engine->targets[i];
        bool replays = target_replays(&span->targets[i]);

        if (!target->file.is_device || !workload_has(target->workload, OPS_TRIMMING))
            continue;
        if (!backend_sync_can_discard(target->file.fd))
            return error_set(err, "%s cannot trim: the device does not take discards%s",
                             target->path,
                             replays ? ", which the trace has" : ". Leave out TrimRatio");
        if (queues_trims(span, &span->targets[i]) && !backend_uring_can_discard(target->file.fd))
            return error_set(
                err, "%s: this kernel cannot queue trims on a device, which needs Linux 6.12. %s",
                target->path,
                replays ? WAIT_FOR_TRIMS
                        : "Use Backend sync with one outstanding I/O in each thread, and more "
                          "threads (-o1 -t8)");
    }
    return true;
}

/* The targets of one thread agree on how it submits. */
static const struct target_spec *spec_of(const struct span_spec *span,
                                         const struct worker_plan *worker)
{
    return &span->targets[worker->lanes[0].target];
}

static void set_queue(struct worker_plan *worker, const struct span_spec *span, uint32_t slots)
{
    const struct queue_spec *queue = &spec_of(span, worker)->queue;

    worker->batch = batch_for(span, queue, slots);
    worker->completion_depth = queue->collect_most;
    worker->refill_at = queue->refill_at;
    worker->blocking = queue->blocking || queue->polls;
    worker->options = (struct queue_options){ .wait_for = queue->collect_least,
                                              .never_sleeps = queue->collect_least == 0,
                                              .polls = queue->polls,
                                              .kernel_submits = queue->kernel_submits,
                                              .async_every = queue->async_every };
}

/* Whether the profile leaves it to us how a thread with one target submits its single requests. */
static bool submits_freely(const struct worker_plan *worker, const struct span_spec *span,
                           uint32_t slots)
{
    const struct target_spec *target = spec_of(span, worker);
    const struct queue_spec *queue = &target->queue;

    return worker->batch == 1 && stated_batch(span, queue, slots) == 0 && worker->lane_count == 1 &&
           !target_is_open_loop(target) && !target_replays(target) && queue->collect_least == 1 &&
           !queue->refill_at && !queue->async_every && !queue->kernel_submits && !queue->polls;
}

/* The kernel merges the neighbouring requests of a batch, and the storage would then get fewer and
 * larger ones than are reported. */
static bool is_scattered(const struct block_spec *block)
{
    return block->separate_cursors
               ? block->read_random_percent == 100 && block->write_random_percent == 100
               : block->random_percent == 100;
}

/* A flush or a trim can hold a lock that stops a submission now and then, and the whole batch would
 * be charged with that wait. The batcher goes by typical times, and does not see it. */
static void allow_short_cuts(struct worker_plan *worker, const struct engine_plan *engine,
                             const struct span_spec *span, uint32_t slots)
{
    const struct target_spec *target = spec_of(span, worker);
    const struct workload *workload = engine->targets[worker->lanes[0].target].workload;

    if (!target_is_direct(target))
        worker->asks_cache =
            target_backend(span, target) == BACKEND_AUTO && !target_changes_data(target);
    else if (is_scattered(&target->block) && !workload_has(workload, OPS_FLUSHING | OPS_TRIMMING))
        worker->most_batch = (uint32_t)min_u64(FAST_BATCH, slots);
}

bool backends_assign(struct engine_plan *engine, char **fallback, const struct span_spec *span,
                     struct error *err)
{
    int denied = 0;

    for (size_t i = 0; i < engine->worker_count; i++) {
        struct worker_plan *worker = &engine->workers[i];
        uint32_t slots = worker_plan_slots(engine, worker);

        worker->batch = 1;
        if (needs_no_backend(engine, worker))
            continue;
        worker->backend = &backend_sync;
        if (!shape_queues(span, spec_of(span, worker), slots))
            continue;
        worker->backend = backends_for_queues(span, spec_of(span, worker), &denied, err);
        if (!worker->backend)
            return false;
        set_queue(worker, span, slots);
        if (submits_freely(worker, span, slots))
            allow_short_cuts(worker, engine, span, slots);
    }
    if (denied) {
        char reason[160];

        snprintf(reason, sizeof reason, "io_uring is not available (%s)", refusal_text(denied));
        note_fallback(fallback, reason, "using libaio");
    }
    warn_of_serial_io(engine, span, &backend_aio);
    decide_registration(engine, fallback);
    return check_device_trims(engine, span, err) && check_polling(engine, span, err);
}

bool backends_fall_back(struct engine_plan *engine, char **fallback, const struct span_spec *span,
                        const char *reason)
{
    const struct backend_ops *instead = NULL;
    char sentence[64];

    if (engine->register_buffers) {
        engine->register_buffers = false;
        note_fallback(fallback, reason, "using unregistered buffers (see ulimit -l)");
        return true;
    }
    for (size_t i = 0; span->backend == BACKEND_AUTO && i < engine->worker_count; i++) {
        const struct backend_ops *next =
            engine->workers[i].backend ? engine->workers[i].backend->fallback : NULL;

        if (next && target_backend(span, spec_of(span, &engine->workers[i])) == BACKEND_AUTO &&
            (next->trims || !queued_trimmer(span)))
            engine->workers[i].backend = instead = next;
    }
    if (!instead)
        return false;
    snprintf(sentence, sizeof sentence, "using %s", instead->name);
    note_fallback(fallback, reason, sentence);
    warn_of_serial_io(engine, span, instead);
    return true;
}

static bool uses(const struct engine_plan *plan, const struct backend_ops *backend)
{
    for (size_t i = 0; i < plan->worker_count; i++)
        if (plan->workers[i].backend == backend)
            return true;
    for (size_t i = 0; i < plan->target_count; i++)
        if (plan->targets[i].backend == backend)
            return true;
    return false;
}

void backends_describe(const struct engine_plan *engine, struct outcome *outcome)
{
    static const struct backend_ops *const all[] = { &backend_uring, &backend_aio, &backend_sync,
                                                     &backend_mapped, &backend_files };

    for (size_t i = 0; i < COUNT_OF(all); i++) {
        size_t used = strlen(outcome->backend);

        if (uses(engine, all[i]))
            snprintf(outcome->backend + used, sizeof outcome->backend - used, "%s%s",
                     used ? "+" : "", all[i]->name);
    }
    for (size_t i = 0; i < engine->worker_count; i++)
        outcome->submit_batch = (uint32_t)max_u64(outcome->submit_batch, engine->workers[i].batch);
    outcome->registered_buffers = engine->register_buffers;
}
