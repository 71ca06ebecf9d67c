#include "analysis/record.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

double record_seconds(uint64_t window_ns)
{
    uint64_t microseconds = (window_ns + NS_PER_US / 2) / NS_PER_US;

    return (double)microseconds / 1e6;
}

void record_observe(struct run_record *record, const struct span_spec *span,
                    const struct outcome *outcome, bool host_is_shared)
{
    record->end = outcome->end;
    record->seconds = record_seconds(outcome->window_ns);
    metrics_from_outcome(&record->metrics, outcome);
    checks_run(span, outcome, host_is_shared, &record->checks);
}

void record_add_setting(struct run_record *record, const char *key, const char *value)
{
    *ARRAY_APPEND(record->settings, record->setting_count) =
        (struct record_setting){ .key = text_copy(key), .value = text_copy(value) };
}

static void record_rank_free(struct record_rank *rank)
{
    free(rank->host);
    metrics_free(&rank->metrics);
    checks_free(&rank->checks);
    *rank = (struct record_rank){ 0 };
}

void record_free(struct run_record *record)
{
    for (size_t i = 0; i < record->setting_count; i++) {
        free(record->settings[i].key);
        free(record->settings[i].value);
    }
    for (size_t i = 0; i < record->rank_count; i++)
        record_rank_free(&record->ranks[i]);
    free(record->settings);
    free(record->ranks);
    metrics_free(&record->metrics);
    checks_free(&record->checks);
    *record = (struct run_record){ 0 };
}
