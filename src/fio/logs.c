#include "fio/logs.h"

#include "base/memory.h"

static const struct {
    enum job_option option;
    enum field_id prefix;
} figures[] = {
    { JOB_WRITE_BW_LOG, F_LOG_BANDWIDTH },
    { JOB_WRITE_IOPS_LOG, F_LOG_IOPS },
    { JOB_WRITE_LAT_LOG, F_LOG_LATENCY },
};

/* NULL if the job writes no log. */
static struct node *put_prefixes(const struct job_target *target)
{
    struct node *log = NULL;

    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        enum job_option option = figures[i].option;
        const char *prefix = job_text(target->job, option);

        if (!job_states(target->job, option))
            continue;
        log = log ? log : job_put(target, target->node, F_LOG, option);
        job_put_text(target, log, figures[i].prefix, option, "%s",
                     *prefix ? prefix : job_name(target->job));
    }
    return log;
}

static void put_flag(const struct job_target *target, struct node *log, enum field_id id,
                     enum job_option option)
{
    if (job_number(target->job, option))
        job_put_number(target, log, id, option, true);
}

static void translate_target(const struct job_target *target)
{
    struct node *log = put_prefixes(target);
    uint64_t interval_ms = job_number(target->job, JOB_LOG_AVG_MSEC);

    if (!log)
        return;

    /* A clone's files share its number, and so are added up. */
    struct node *number =
        job_put_number(target, log, F_LOG_NUMBER, JOB_PER_JOB_LOGS, target->thread + 1);

    if (!job_number(target->job, JOB_PER_JOB_LOGS))
        job_put_number(target, number, F_LOG_NUMBER_IN_NAME, JOB_PER_JOB_LOGS, false);
    if (interval_ms != fields[F_LOG_INTERVAL].fallback)
        job_put_number(target, log, F_LOG_INTERVAL, JOB_LOG_AVG_MSEC, interval_ms);
    put_flag(target, log, F_LOG_PEAKS, JOB_LOG_MAX_VALUE);
    put_flag(target, log, F_LOG_OFFSETS, JOB_LOG_OFFSET);
    put_flag(target, log, F_LOG_UNIX_TIME, JOB_LOG_UNIX_EPOCH);
    put_flag(target, log, F_LOG_UNIX_TIME, JOB_LOG_ALTERNATE_EPOCH);
}

bool fio_translate_logs(const struct stage *stage)
{
    for (size_t i = 0; i < stage->target_count; i++)
        translate_target(&stage->targets[i]);
    return true;
}
