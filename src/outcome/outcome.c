#include "outcome/outcome.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "host/evidence.h"

static const char *const end_names[] = {
    [END_COMPLETE] = "complete",
    [END_INTERRUPTED] = "interrupted",
    [END_FAILED] = "failed",
    [END_HUNG] = "hung",
};

const char *run_end_name(enum run_end end)
{
    return end_names[end];
}

bool run_end_parse(const char *name, enum run_end *end)
{
    for (size_t i = 0; i < COUNT_OF(end_names); i++) {
        if (strcmp(name, end_names[i]) == 0) {
            *end = (enum run_end)i;
            return true;
        }
    }
    return false;
}

struct op_stats outcome_sum(const struct outcome_target *targets, size_t count,
                            struct op_filter filter)
{
    struct op_stats sum = { 0 };

    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < targets[i].stats.count; k++) {
            struct op_stats op = targets[i].stats.ops[k];

            if (!op_matches(filter, op.name, op.traits))
                continue;
            if (!targets[i].open_loop) {
                op.by[TIMING_RESPONSE] = op.by[TIMING_SERVICE];
                op.by[TIMING_LATE_RESPONSE] = op.by[TIMING_LATE_SERVICE];
            }
            sum.traits |= op.traits;
            op_stats_merge(&sum, &op);
        }
    }
    return sum;
}

void outcome_list_operations(struct io_stats *list, const struct outcome_target *targets,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct io_stats *stats = &targets[i].stats;

        for (size_t k = 0; k < stats->count; k++)
            io_stats_op(list, &(struct op_desc){ stats->ops[k].name, stats->ops[k].traits });
    }
}

void outcome_drop_histograms(struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct io_stats *stats = &outcome->targets[i].stats;

        for (struct op_stats *op = stats->ops; op < stats->ops + stats->count; op++) {
            for (size_t timing = 0; timing < TIMING_COUNT; timing++) {
                free(op->by[timing].histogram);
                op->by[timing].histogram = NULL;
            }
        }
    }
}

static void free_target(struct outcome_target *target)
{
    free(target->name);
    free(target->path);
    free(target->identity);
    free(target->stamped);
    free(target->starved_set);
    free(target->preparation);
    free(target->ranges);
    free(target->outages);
    free(target->first_error);
    io_stats_free(&target->stats);
    for (size_t i = 0; i < target->log_count; i++)
        io_log_free(&target->logs[i]);
    free(target->logs);
}

void outcome_thread_free(struct outcome_thread *thread)
{
    for (size_t i = 0; i < thread->row_count; i++) {
        free(thread->rows[i].path);
        io_stats_free(&thread->rows[i].stats);
    }
    free(thread->rows);
    *thread = (struct outcome_thread){ 0 };
}

void outcome_free(struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++)
        free_target(&outcome->targets[i]);
    for (size_t i = 0; i < outcome->thread_count; i++)
        outcome_thread_free(&outcome->threads[i]);
    free(outcome->targets);
    free(outcome->threads);
    free(outcome->fallback);
    evidence_free(outcome->evidence);
    *outcome = (struct outcome){ 0 };
}
