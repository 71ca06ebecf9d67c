/* From a run's cumulative snapshots to rows: what each target did since its last row. Reads no
 * clock and touches no file. */
#pragma once
#include "analysis/metrics.h"
#include "outcome/snapshot.h"

/* Beside the usual metrics: the age in ms of the oldest request in flight. */
#define LIVE_OLDEST "oldest"
/* And the ranks whose latest work the row lacks, if there are any. */
#define LIVE_SILENT_RANKS "silent_ranks"

struct live_row {
    uint64_t wall_ns; /* of the interval's end */
    uint64_t length_ns;
    enum stage stage;
    size_t target;
    char *name, *path;
    /* Without the target's name. Latencies are missing where there is nothing to time, and rates
     * where the length is 0. */
    struct metrics metrics;
};

struct live_rows {
    struct live_row *items;
    size_t count;
};

/* All that a target's rows of one stage add up to. */
struct live_total {
    struct io_stats stats;
    uint64_t length_ns;
};

/* Of one run. All zeros before its first snapshot. */
struct live_account {
    struct live_target {
        char *name, *path;
        struct live_total stages[STAGE_COUNT];
    } * targets;
    size_t target_count;
    bool has_cooled; /* the cool-down has been seen under way */
};

/* The rows that bring the account up to the snapshot, in the order of the stages. They borrow the
 * account's names. */
struct live_rows live_rows_take(struct live_account *account, const struct snapshot *snapshot);

/* "warmup", "measure" or "cooldown". */
const char *live_stage_name(enum stage stage);

/* Whether a row's metric is timed from the submission, beside one from the due time. */
bool live_is_service(const char *name);

void live_rows_free(struct live_rows *rows);
void live_account_free(struct live_account *account);
