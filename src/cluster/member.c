#include "cluster/member.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/notice.h"
#include "cluster/link.h"
#include "outcome/merge.h"
#include "store/summary.h"
#include "target/path.h"

/* Rank 0 holds no more threads than one host may have, or else one for each rank. */
enum { MOST_FLEET_THREADS = 4096 };

enum { PLACE_STAGE_SHIFT = 60 };

/* Follows each stage of a packed snapshot. XML cannot hold it. */
#define STAGE_END "\f"

struct host_name member_host(void)
{
    struct host_name name = { "unknown" };

    gethostname(name.text, sizeof name.text - 1);
    return name;
}

static uint64_t hash_path(uint64_t hash, const char *path)
{
    return path ? XXH3_64bits_withSeed(path, strlen(path), hash) : hash;
}

static uint64_t hash_sets(uint64_t hash, const struct files_spec *files)
{
    for (size_t i = 0; i < files->set_count; i++)
        hash = hash_path(hash_path(hash, files->sets[i].in_path), files->sets[i].from_path);
    return hash;
}

uint64_t member_paths_hash(const struct profile *profile)
{
    uint64_t hash = 0;

    for (size_t span = 0; span < profile->span_count; span++) {
        for (size_t index = 0; index < span_point_count(&profile->spans[span]); index++) {
            struct span_point point;

            profile_point(profile, span, index, &point);
            for (size_t i = 0; i < point.span.target_count; i++) {
                hash = hash_path(hash, point.span.targets[i].place.path);
                hash = hash_path(hash, point.span.targets[i].data.source_path);
                hash = hash_sets(hash, &point.span.targets[i].files);
            }
            span_point_free(&point);
        }
    }
    return hash;
}

static void move_paths_to_rows(struct outcome *outcome, const struct span_spec *span)
{
    for (size_t i = 0; i < outcome->thread_count; i++) {
        for (size_t each = 0; each < outcome->threads[i].row_count; each++) {
            struct outcome_row *row = &outcome->threads[i].rows[each];

            if (!row->path && path_is_per_rank(span->targets[row->target].place.path)) {
                row->path = text_copy(outcome->targets[row->target].path);
                row->size_bytes = outcome->targets[row->target].size_bytes;
            }
        }
    }
    for (size_t i = 0; i < outcome->target_count; i++) {
        if (path_is_per_rank(span->targets[i].place.path)) {
            free(outcome->targets[i].path);
            outcome->targets[i].path = text_copy(span->targets[i].place.path);
        }
    }
}

/* `span` may be NULL. A second call changes nothing. */
static void make_ready_to_merge(struct outcome *outcome, const struct span_spec *span,
                                uint32_t rank)
{
    for (size_t i = 0; i < outcome->thread_count; i++)
        outcome->threads[i].rank = rank;
    for (size_t i = 0; i < outcome->target_count; i++) {
        struct outages *outages = outcome->targets[i].outages;

        for (uint32_t k = 0; outages && k < outages->count; k++)
            outages->items[k].rank = rank;
    }
    if (span)
        move_paths_to_rows(outcome, span);
    if (outcome->thread_count * link_rank_count() > MOST_FLEET_THREADS)
        outcome_fold_threads(outcome);
}

void member_run(const struct executor *local, const struct profile *profile,
                const struct scheduled_run *run, struct outcome *outcome,
                struct run_summary *summary)
{
    struct span_point point;
    struct error reported_by_the_run;

    local->run(local->context, run, outcome, summary);
    if (outcome->end != END_COMPLETE)
        link_stop_all();

    bool has_point = executor_point(profile, run, &point, &reported_by_the_run);

    make_ready_to_merge(outcome, has_point ? &point.span : NULL, link_rank());
    if (has_point)
        span_point_free(&point);
}

bool member_begin(const struct executor *local, struct error *err)
{
    if (local->begin(local->context, err))
        return true;
    link_stop_all();
    return false;
}

char *member_pack_snapshot(const struct snapshot *snapshot)
{
    char *text = NULL;

    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        const struct outcome *outcome = &snapshot->stages[stage];
        char *packed = stage == STAGE_MEASURE || outcome->window_ns > 0
                           ? summary_pack(outcome, &(struct metrics){ 0 }, &(struct checks){ 0 })
                           : NULL;

        text_append(&text, "%s" STAGE_END, packed ? packed : "");
        free(packed);
    }
    return text;
}

void member_unpack_snapshot(const char *text, const struct span_spec *span, uint32_t rank,
                            struct snapshot *snapshot)
{
    char *copy = text_copy(text), *rest = copy;

    for (enum stage stage = 0; stage < STAGE_COUNT && rest; stage++) {
        struct outcome *outcome = &snapshot->stages[stage];
        const char *packed = strsep(&rest, STAGE_END);
        struct metrics metrics = { 0 };
        struct checks checks = { 0 };
        struct error err;

        if (*packed && !summary_unpack(packed, outcome, &metrics, &checks, &err)) {
            notice_info("figures of rank %" PRIu32 " are left out: %s", rank, err.text);
            outcome_free(outcome);
        }
        make_ready_to_merge(outcome, span, rank);
        metrics_free(&metrics);
        checks_free(&checks);
    }
    free(copy);
}

/* The last one belongs where its window ended, which may be long before the others' do. */
uint64_t member_place_of(const struct snapshot *snapshot, uint64_t every_ns)
{
    enum stage stage = snapshot->is_last ? STAGE_MEASURE : snapshot->stage;

    return ((uint64_t)stage << PLACE_STAGE_SHIFT) + snapshot->stages[stage].window_ns / every_ns +
           1;
}

enum stage member_stage_at(uint64_t place)
{
    return (enum stage)(place >> PLACE_STAGE_SHIFT);
}
