/* From a Target element and its open file to a target plan. Main thread only. */
#pragma once
#include "base/region.h"
#include "engine/worker_plan.h"
#include "host/topology.h"
#include "plan/target_file.h"
#include "profile/profile.h"
#include "workload/block/block.h"
#include "workload/files/files.h"
#include "workload/replay/replay.h"

struct replay_feed; /* plan/replay_feed.h */

/* One run on one host. */
struct plan_request {
    const struct span_spec *span;
    const struct topology *topology;
    const struct target_file *files; /* one for each target; they must outlast the plan */
    uint32_t round;
    uint32_t rank;
    uint32_t rank_count;
    uint32_t host_rank;
    uint64_t batch_ns; /* how long the batch has been under way */
};

/* What a target plan points to. */
struct target_resources {
    struct block_workload block; /* one of these three, and all zeros in the others */
    struct files_workload files;
    struct replay_workload replay; /* but a replay has its range in the block's pattern */
    struct replay_feed *feed;
    struct pattern_progress progress;
    struct tiling *tiling;
    struct effective_range *ranges;
    struct region source;
    struct region file;
    struct file_writers writers; /* of its file, if it is the last target to change that */
};

enum content_kind targets_content_kind(const struct span_spec *span,
                                       const struct target_spec *target);

static inline bool targets_same_file(const struct target_file *a, const struct target_file *b)
{
    return a->dev == b->dev && a->ino == b->ino;
}

/* The largest size that every I/O of the target starts and ends on. */
uint64_t targets_verify_unit(const struct target_spec *target);

/* What WriteThrough adds to the flags of a descriptor that writes. */
int targets_sync_flag(const struct target_spec *target);

/* Whether the target's writes can still fail after they have completed. */
static inline bool targets_caches_writes(const struct target_spec *target)
{
    return target_writes(target) && !target_is_direct(target) && !targets_sync_flag(target);
}

/* Maps a target with -Sm, over `place` if that has a start. Gives NULL with errno set on failure.
 */
void *targets_map(const struct target_spec *target, int fd, uint64_t offset, struct region place);

/* What can be refused before the target is open. */
bool targets_check(const struct target_spec *target, uint32_t rank_count, struct error *err);

/* Refuses if its blocks will have no room in the file, which need not exist yet. Touches no file,
 * and any thread may call. */
bool targets_check_room(const struct span_spec *span, const struct target_spec *target,
                        const struct target_file *file, struct error *err);

bool targets_resolve(struct target_plan *plan, struct target_resources *resources,
                     const struct plan_request *request, size_t index, struct error *err);

/* For a target with Verify, once all are resolved: refuses a writer without it on its range. */
bool targets_check_writers(const struct target_resources *resources,
                           const struct plan_request *request, size_t index, struct error *err);

void targets_release(struct target_resources *resources);
