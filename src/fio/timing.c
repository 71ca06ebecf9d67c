#include "fio/timing.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "metric/metric.h"

static bool is_first_of_job(const struct job_target *target)
{
    return target->clone == 0 && target->file == 0;
}

/* The option's own value, unless it is 0. */
static struct node *put_time(const struct job_target *target, struct node *parent, enum field_id id,
                             enum job_option option)
{
    uint64_t ns = job_number(target->job, option);

    return ns > 0 ? job_put_number(target, parent, id, option, ns) : NULL;
}

/* 0 if the target has one size for all its requests. */
static uint64_t smallest_of_mix(const struct node *target, enum job_direction direction)
{
    uint64_t bytes = 0;

    FOR_EACH_NODE (size, target, F_SIZE) {
        uint64_t use = node_number(size, F_SIZE_USE);

        if (use == SIZE_FOR_ALL ||
            use == (direction == JOB_READS ? SIZE_FOR_READS : SIZE_FOR_WRITES))
            bytes = least_above_zero(bytes, size->number);
    }
    return bytes;
}

static bool translate_rate(const struct job_target *target)
{
    static const enum field_id in_ios[] = { F_READ_IOPS, F_WRITE_IOPS, F_TRIM_IOPS };
    static const enum field_id in_bytes[] = { F_READ_BYTES, F_WRITE_BYTES, F_TRIM_BYTES };
    const struct job *job = target->job;
    struct job_mode mode = job_mode(job);
    struct node *throttle = NULL;
    bool counts_ios = !job_has_default(job, JOB_RATE_IOPS);
    enum job_option option = counts_ios ? JOB_RATE_IOPS : JOB_RATE;

    if (counts_ios && !job_has_default(job, JOB_RATE))
        return job_refuse(target, job_later(job, JOB_RATE, JOB_RATE_IOPS),
                          "a job has rate or rate_iops, not both");
    for (enum job_direction direction = 0; direction < JOB_DIRECTIONS; direction++) {
        uint64_t limit = job->settings[option]->numbers[direction];
        /* fio turns I/Os into bytes by the smallest size, so larger requests count for more. */
        uint64_t unit_bytes = counts_ios ? smallest_of_mix(target->node, direction) : 1;

        if (limit == 0 || !mode.does[direction])
            continue;
        if (mode.does[JOB_TRIMS] && mode.does[JOB_WRITES])
            return job_refuse(target, option, "trims and writes in turn cannot be paced");
        throttle = job_put(target, target->node, F_THROTTLE, option);
        job_put_number(target, throttle, (unit_bytes ? in_bytes : in_ios)[direction], option,
                       multiply_capped(limit, max_u64(unit_bytes, 1)));
    }
    if (throttle && !job_has_default(job, JOB_RATE_PROCESS))
        job_put_text(target, throttle, F_THROTTLE_GAPS, JOB_RATE_PROCESS, "poisson");
    return true;
}

static void translate_thinking(const struct job_target *target)
{
    const struct job *job = target->job;
    uint64_t think_ns = job_number(job, JOB_THINKTIME);

    if (think_ns == 0)
        return;

    struct node *pause = job_set(target, F_PAUSE, JOB_THINKTIME,
                                 max_u64(think_ns, job_number(job, JOB_THINKTIME_SPIN)));

    put_time(target, pause, F_PAUSE_SPIN, JOB_THINKTIME_SPIN);
    if (!job_has_default(job, JOB_THINKTIME_BLOCKS))
        job_put_number(target, pause, F_PAUSE_EVERY, JOB_THINKTIME_BLOCKS,
                       job_number(job, JOB_THINKTIME_BLOCKS));
    if (is_first_of_job(target) && node_number(target->node, F_REQUESTS) > 1 &&
        job_has_default(job, JOB_THINKTIME_BLOCKS_TYPE))
        job_warn(target, JOB_THINKTIME,
                 "comes after exactly thinktime_blocks requests, as with "
                 "thinktime_blocks_type=issue; with a queue, fio lets more through");
}

/* The metric that latency_percentile stands for, or NULL. */
static const char *percentile_metric(const char *text)
{
    char *end;
    double percent = strtod(text, &end);

    if (*end)
        return NULL;
    if (percent == 100)
        return "max";
    for (const struct metric_def *def = metric_defs; def->name; def++)
        if (def->percentile > 0 && strtod(def->name + 1, NULL) == percent)
            return def->name;
    return NULL;
}

static void remove_amount(const struct job_target *target)
{
    struct node *node = target->node;

    node_remove(node, F_PASSES);
    node_remove(node, F_TOTAL_BYTES);
    node_remove(node, F_TOTAL_IOS);
}

/* Each run of the search lasts one latency_window, whatever amount the job has. */
static bool translate_search(const struct stage *stage, const struct job_target *target)
{
    const struct job *job = target->job;
    const char *metric = percentile_metric(job_text(job, JOB_LATENCY_PERCENTILE));

    if (stage->job_count > 1)
        return job_refuse(target, JOB_LATENCY_TARGET,
                          "the search needs the storage to itself; set it apart with stonewall");
    if (job_number(job, JOB_LATENCY_WINDOW) == 0)
        return job_refuse(target, JOB_LATENCY_TARGET, "it needs a latency_window");
    if (!metric)
        return job_refuse(target, JOB_LATENCY_PERCENTILE,
                          "a search can be held to 50, 90, 95, 99, 99.9 and more nines, or 100");
    if (job_number(job, JOB_RUNTIME) > 0)
        job_warn(target, JOB_RUNTIME,
                 "has no effect beside latency_target: each depth runs for one latency_window");

    struct node *experiment = job_put(target, stage->node, F_EXPERIMENT, JOB_LATENCY_TARGET);
    struct node *vary = job_put(target, experiment, F_VARY, JOB_LATENCY_TARGET);
    struct node *require = job_put(target, experiment, F_REQUIRE, JOB_LATENCY_TARGET);

    job_put_text(target, vary, F_VARY_KEY, JOB_LATENCY_TARGET, "%s", fields[F_REQUESTS].name);
    job_put_text(target, vary, F_VARY_FROM, JOB_LATENCY_TARGET, "1");
    job_put_text(target, vary, F_VARY_TO, JOB_IODEPTH, "%u",
                 (unsigned)node_number(target->node, F_REQUESTS));
    job_put_text(target, require, F_REQUIRE_METRIC, JOB_LATENCY_PERCENTILE, "%s", metric);
    job_put_text(target, require, F_REQUIRE_MAX, JOB_LATENCY_TARGET, "%.15gms",
                 (double)job_number(job, JOB_LATENCY_TARGET) / (double)NS_PER_MS);
    put_time(target, stage->node, F_DURATION, JOB_LATENCY_WINDOW);
    job_put_number(target, stage->node, F_WARMUP, JOB_RAMP_TIME, job_number(job, JOB_RAMP_TIME));
    for (size_t i = 0; i < stage->target_count; i++)
        remove_amount(&stage->targets[i]);
    return true;
}

static bool searches(const struct job_target *target)
{
    return job_number(target->job, JOB_LATENCY_TARGET) > 0 &&
           node_number(target->node, F_REQUESTS) > 1;
}

/* Whether they start together, and only an amount of work can end one before another. */
static bool times_agree(const struct stage *stage)
{
    static const enum job_option options[] = { JOB_STARTDELAY, JOB_RAMP_TIME, JOB_RUNTIME };
    const struct job_target *first = stage->targets;

    for (const struct job_target *target = first; target < first + stage->target_count; target++) {
        if (node_ends_by_itself(target->node) != node_ends_by_itself(first->node))
            return false;
        for (size_t i = 0; i < COUNT_OF(options); i++)
            if (job_number(target->job, options[i]) != job_number(first->job, options[i]))
                return false;
    }
    return true;
}

/* fio takes exitall for all jobs, wherever it stands. */
static bool exits_all(const struct job_list *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (job_number(&jobs->jobs[i], JOB_EXITALL))
            return true;
    return false;
}

static bool translate_exitall(const struct stage *stage, bool end_together)
{
    const struct job_list *jobs = stage->translation->jobs;
    const struct job_target *first = stage->targets, *last = first + stage->target_count - 1;

    if (!exits_all(jobs))
        return true;
    for (const struct job_target *target = first; target <= last; target++) {
        const char *whom = job_text(target->job, JOB_EXIT_WHAT);

        if (strcmp(whom, "all") == 0 && stage->first_job + stage->job_count < jobs->count)
            return job_refuse(target, JOB_EXIT_WHAT,
                              "the jobs after the next stonewall would never run; leave them out");
        if (strcmp(whom, "group") == 0 && first->group != last->group && !end_together)
            return job_refuse(target, JOB_EXITALL,
                              "it would end only one of the groups that run together; "
                              "exit_what=stonewall ends them all");
    }
    if (!end_together && first->thread != last->thread)
        job_put_text(first, stage->node, F_END_WITH, JOB_EXITALL, "first");
    return true;
}

static bool translate_times(const struct stage *stage)
{
    const struct job_target *first = stage->targets;
    bool agree = times_agree(stage), all_timed = agree && !node_ends_by_itself(first->node);

    if (agree && put_time(first, stage->node, F_DURATION, JOB_RUNTIME) && !all_timed)
        job_put_number(first, stage->node, F_PARTIAL_PASSES, JOB_RUNTIME, true);
    if (all_timed)
        job_put_number(first, stage->node, F_WARMUP, JOB_RAMP_TIME,
                       job_number(first->job, JOB_RAMP_TIME));
    /* A job that can end within its ramp has a RampTime, under which that fails the run. */
    for (const struct job_target *target = first;
         target < first + stage->target_count && !all_timed; target++) {
        put_time(target, target->node, F_RAMP_TIME, JOB_RAMP_TIME);
        if (!agree)
            put_time(target, target->node, F_RUN_TIME, JOB_RUNTIME);
    }
    return translate_exitall(stage, all_timed);
}

static void warn_of_idle_options(const struct job_target *target)
{
    const struct job *job = target->job;

    if (job_number(job, JOB_TIME_BASED) && job_number(job, JOB_RUNTIME) == 0)
        job_warn(target, JOB_TIME_BASED, "has no effect without runtime");
    if (job_number(job, JOB_LATENCY_TARGET) > 0 && !searches(target))
        job_warn(target, JOB_LATENCY_TARGET, "has no effect with one request in flight");
    if (job_states(job, JOB_EXITALL) && !exits_all(target->translation->jobs))
        job_warn(target, JOB_EXITALL, "is off here, though fio takes any value for on");
}

static bool says(const struct job_target *target, const char *value)
{
    return strcmp(job_text(target->job, JOB_CONTINUE_ON_ERROR), value) == 0;
}

static bool continues(const struct job_target *target)
{
    return !says(target, "none") && !says(target, "0");
}

/* fio counts a failed flush or trim as a failed write. */
static bool translate_errors(const struct stage *stage, const struct job_target *target)
{
    struct job_mode mode = job_mode(target->job);
    bool verifies = node_find(target->node, F_VERIFY) != NULL;
    bool covers_verify = says(target, "all") || says(target, "1");

    if (continues(target) != continues(stage->targets))
        return job_refuse(continues(target) ? target : stage->targets, JOB_CONTINUE_ON_ERROR,
                          "jobs that run together must all go on after errors, or none; put it in "
                          "[global]");
    if (says(target, "verify") || (covers_verify && verifies))
        return job_refuse(target, JOB_CONTINUE_ON_ERROR,
                          "wrong data always ends the run; use continue_on_error=io");
    if ((says(target, "read") && (mode.does[JOB_WRITES] || mode.does[JOB_TRIMS])) ||
        (says(target, "write") && (mode.does[JOB_READS] || verifies)))
        return job_refuse(target, JOB_CONTINUE_ON_ERROR,
                          "a run goes on after the errors of all its requests, or of none; use "
                          "continue_on_error=io");
    if (continues(target))
        job_put_text(target, stage->node, F_ON_ERROR, JOB_CONTINUE_ON_ERROR, "continue");
    return true;
}

bool fio_translate_timing(const struct stage *stage)
{
    const struct job_target *searcher = NULL;

    for (size_t i = 0; i < stage->target_count; i++) {
        const struct job_target *target = &stage->targets[i];
        struct node *delay = put_time(target, target->node, F_START_DELAY, JOB_STARTDELAY);

        /* In the first stage the two are the same, and this way every repetition waits. */
        if (delay && stage->first_job > 0)
            job_put_text(target, delay, F_DELAY_FROM, JOB_STARTDELAY, "batch");
        if (is_first_of_job(target))
            warn_of_idle_options(target);
        if (!translate_rate(target) || !translate_errors(stage, target))
            return false;
        translate_thinking(target);
        if (!searcher && searches(target))
            searcher = target;
    }
    return searcher ? translate_search(stage, searcher) && translate_exitall(stage, true)
                    : translate_times(stage);
}
