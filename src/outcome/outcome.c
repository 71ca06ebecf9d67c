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

struct tally outcome_outstanding(const struct outcome_target *target)
{
    struct tally sum = { 0 };

    for (size_t op = 0; op < OP_COMMIT; op++)
        tally_merge(&sum, &target->late_service[op].tally);
    return sum;
}

static void free_target(struct outcome_target *target)
{
    free(target->name);
    free(target->path);
    free(target->identity);
    free(target->stamped);
    free(target->preparation);
    free(target->ranges);
    for (size_t op = 0; op < OP_COUNT; op++) {
        free(target->service[op].histogram);
        free(target->response[op].histogram);
        free(target->late_service[op].histogram);
        free(target->late_response[op].histogram);
        series_free(&target->coarse[op]);
    }
}

void outcome_thread_free(struct outcome_thread *thread)
{
    for (size_t i = 0; i < thread->row_count; i++) {
        free(thread->rows[i].path);
        for (size_t op = 0; op < DIRECTION_COUNT; op++)
            series_free(&thread->rows[i].series[op]);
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
