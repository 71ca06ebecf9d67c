#include "cluster/member.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "cluster/link.h"
#include "outcome/merge.h"
#include "target/path.h"

/* Rank 0 holds no more threads than one host may have, or else one for each rank. */
enum { MOST_FLEET_THREADS = 4096 };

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

            if (path_is_per_rank(span->targets[row->target].place.path)) {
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

void member_run(const struct executor *local, const struct profile *profile,
                const struct scheduled_run *run, struct outcome *outcome,
                struct run_summary *summary)
{
    struct span_point point;
    struct error reported_by_the_run;

    local->run(local->context, run, outcome, summary);
    if (outcome->end != END_COMPLETE)
        link_stop_all();
    for (size_t i = 0; i < outcome->thread_count; i++)
        outcome->threads[i].rank = link_rank();
    if (executor_point(profile, run, &point, &reported_by_the_run)) {
        move_paths_to_rows(outcome, &point.span);
        span_point_free(&point);
    }
    if (outcome->thread_count * link_rank_count() > MOST_FLEET_THREADS)
        outcome_fold_threads(outcome);
}

bool member_begin(const struct executor *local, struct error *err)
{
    if (local->begin(local->context, err))
        return true;
    link_stop_all();
    return false;
}
