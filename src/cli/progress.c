#include "cli/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"

/* Figures that change faster than this cannot be read. */
#define REDRAW_NS (250 * NS_PER_MS)

void progress_announce(struct progress *progress, const struct batch *batch,
                       const struct scheduled_run *run)
{
    struct batch_remainder left = batch_remainder(batch);

    *progress = (struct progress){
        .run = batch->totals.runs + 1,
        .run_count = batch->totals.runs + left.runs,
        .least_run_count = batch->totals.runs + left.least_runs,
        .count_is_estimate = left.runs_are_estimated,
        .time_is_open = batch->time_is_open,
        .later_ns = (batch->time_is_open ? left.least_time_ns : left.time_ns) -
                    batch->run_ns[run->label.span - 1] - left.next_wait_ns,
    };
}

static void append_file_work(char **line, const struct run_progress *now)
{
    const char *slash = strrchr(now->path, '/');

    text_append(line, " %s", slash ? slash + 1 : now->path);
    if (now->total_bytes)
        text_append(line, ", %.0f%% of %s",
                    floor(100 * (double)now->done_bytes / (double)now->total_bytes),
                    units_size(now->total_bytes).text);
    if (now->total_files)
        text_append(line, ", %s of %s files", units_count(now->done_files).text,
                    units_count(now->total_files).text);
    else if (now->done_files)
        text_append(line, ", %s files", units_count(now->done_files).text);
}

char *progress_describe(const struct progress *progress, const struct run_progress *now)
{
    static const char *const phases[] = {
        [PHASE_PREPARE] = "preparing",
        [PHASE_WAIT] = "waiting to start",
        [PHASE_WARMUP] = "warming up",
        [PHASE_MEASURE] = "measuring",
        [PHASE_COOLDOWN] = "cooling down",
        [PHASE_VERIFY] = "verifying",
        [PHASE_FLUSH] = "flushing",
        [PHASE_REMOVE] = "removing",
        [PHASE_AWAIT_RANKS] = "waiting for the other ranks",
    };
    bool may_end_early = progress->least_run_count < progress->run_count;
    char *line = NULL;

    if (progress->run) {
        text_append(&line, "run %zu of %s", progress->run,
                    progress->count_is_estimate ? "about " : "");
        if (may_end_early)
            text_append(&line, "%zu to ", progress->least_run_count);
        text_append(&line, "%zu: ", progress->run_count);
    }
    text_append(&line, "%s", phases[now->phase]);
    if (now->phase >= PHASE_WARMUP && now->phase <= PHASE_COOLDOWN) {
        /* A scenario may outlast many calls, and that is no standstill. */
        if (now->iops > 0 || !now->rate_unit)
            text_append(&line, ", %s %s", units_count((uint64_t)llround(now->iops)).text,
                        now->rate_unit ? now->rate_unit : "IOPS");
        if (now->latency_ns > 0)
            text_append(&line, ", %s", units_time(now->latency_ns).text);
        if (now->is_of_rank_0)
            text_append(&line, " on rank 0");
    } else if (now->path) {
        append_file_work(&line, now);
    }
    if (now->left_ns != TIME_NEVER) {
        double left_s = ceil(((double)now->left_ns + progress->later_ns) / (double)NS_PER_S);
        bool is_bound = progress->time_is_open && progress->run < progress->run_count;

        text_append(&line, ", %s%s left",
                    is_bound        ? "over "
                    : may_end_early ? "up to "
                                    : "",
                    units_time(left_s * (double)NS_PER_S).text);
    }
    return line;
}

void progress_draw(struct progress *progress, const struct run_progress *now)
{
    uint64_t now_ns = clock_now_ns();

    if (now->phase == progress->drawn_phase && now_ns - progress->drawn_ns < REDRAW_NS)
        return;
    progress->drawn_phase = now->phase;
    progress->drawn_ns = now_ns;

    char *line = progress_describe(progress, now);

    notice_status_line(line);
    free(line);
}
