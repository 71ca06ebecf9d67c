#include "fio/reporting.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"

enum {
    MOST_PERCENTILES = 20,
    /* A result lists every interval of every target, so their number is bounded. Past the second
     * limit the samples come from the coarse series that every run has. */
    MOST_INTERVALS = 20000,
    MOST_SAMPLED_TARGETS = 200,
};

/* The targets that fio reports as one. It is named by the first, and has the options of the last.
 */
struct result {
    const struct job_target *first, *last;
    size_t target_count;
    uint32_t clones;
};

/* Adds the element if need be, so that a target with nothing to say has none. */
static struct node *reporting_of(const struct job_target *target)
{
    return job_put(target, target->node, F_REPORTING, JOB_GROUP_REPORTING);
}

/* Notes, which xslt/lib/fio-jobs.xsl reads */

static void put_note(const struct job_target *target, const char *about, const char *name,
                     const char *text)
{
    struct node *note = job_put(target, reporting_of(target), F_NOTE, JOB_NAME);

    job_put_text(target, note, F_NOTE_ABOUT, JOB_NAME, "%s%s", about, name);
    if (text[strspn(text, " \t\r\n")])
        job_put_text(target, note, F_NOTE_TEXT, JOB_NAME, "%s", text);
}

static void note_number(const struct job_target *target, const char *about, uint64_t number)
{
    char *text = text_format("%" PRIu64, number);

    put_note(target, about, "", text);
    free(text);
}

static int compare_order(const void *a, const void *b)
{
    uint32_t left = (*(const struct job_setting *const *)a)->order;
    uint32_t right = (*(const struct job_setting *const *)b)->order;

    return (left > right) - (left < right);
}

/* In the order in which they were given, and without bare flags. */
static void note_options(const struct job_target *target, const struct job *job, bool global)
{
    const struct job_setting *stated[JOB_OPTION_COUNT];
    size_t count = 0;

    for (enum job_option option = 0; option < JOB_OPTION_COUNT; option++)
        if (job_states(job, option) && job->settings[option]->is_global == global &&
            *job_text(job, option))
            stated[count++] = job->settings[option];
    qsort(stated, count, sizeof(const struct job_setting *), compare_order);
    if (!global && job->origin.line == 0 && !job_states(job, JOB_NAME))
        put_note(target, "option ", job_options[JOB_NAME].name, job->section);
    for (size_t i = 0; i < count; i++)
        put_note(target, global ? "global " : "option ", job_options[stated[i]->option].name,
                 stated[i]->text);
}

static void note_command(const struct job_target *target)
{
    const struct job_list *jobs = target->translation->jobs;
    struct job global = jobs->global;
    bool shows_disks = false;

    /* Each job file starts afresh, and the report has the global options of them all. */
    for (size_t i = 0; i < jobs->setting_count; i++)
        if (jobs->settings[i]->is_global)
            global.settings[jobs->settings[i]->option] = jobs->settings[i];
    note_options(target, &global, true);
    for (size_t i = 0; i < jobs->count; i++)
        shows_disks = shows_disks || job_number(&jobs->jobs[i], JOB_DISK_UTIL);
    if (!shows_disks)
        put_note(target, "no disks", "", "");
}

static void note_what_is_shown(const struct job_target *target, const struct job *job)
{
    bool reduced = job_number(job, JOB_GTOD_REDUCE);
    bool of_clat = job_number(job, JOB_CLAT_PERCENTILES);
    bool of_lat = job_number(job, JOB_LAT_PERCENTILES);
    uint64_t unified = job_number(job, JOB_UNIFIED_RW_REPORTING) % 3; /* the digits follow */
    char *hidden = text_format("%s%s%s", job_number(job, JOB_STATS) ? "" : " job",
                               reduced || job_number(job, JOB_DISABLE_CLAT) ? " clat" : "",
                               reduced || job_number(job, JOB_DISABLE_LAT) ? " lat" : "");

    if (*hidden)
        put_note(target, "hide", "", hidden + 1);
    free(hidden);
    if (reduced || (!of_clat && !of_lat))
        put_note(target, "percentiles", "", "");
    else if (of_lat)
        put_note(target, "percentiles", "", of_clat ? "clat lat sync" : "lat sync");
    if (unified)
        put_note(target, "mixed", "", unified == 1 ? "only" : "too");
    if (job_number(job, JOB_KB_BASE))
        put_note(target, "decimal", "", "");
    if (strcmp(job_text(job, JOB_UNIT_BASE), "1") == 0)
        put_note(target, "bits", "", "");
    if (!job_has_default(job, JOB_SIGNIFICANT_FIGURES))
        note_number(target, "digits", job_number(job, JOB_SIGNIFICANT_FIGURES));
}

static void note_result(const struct result *result)
{
    const struct job_target *target = result->first;
    const struct job *job = target->job;

    put_note(target, "name", "", job_name(job));
    note_number(target, "group", target->group);
    if (result->target_count > 1)
        note_number(target, "jobs", result->clones);
    if (job_states(job, JOB_DESCRIPTION))
        put_note(target, "description", "", job_text(job, JOB_DESCRIPTION));
    note_what_is_shown(target, job);
    if (job_number(job, JOB_LATENCY_TARGET) > 0) {
        note_number(target, "latency target", job_number(job, JOB_LATENCY_TARGET) / NS_PER_US);
        note_number(target, "latency window", job_number(job, JOB_LATENCY_WINDOW) / NS_PER_US);
        put_note(target, "latency percentile", "", job_text(job, JOB_LATENCY_PERCENTILE));
    }
    note_options(target, result->last->job, false);
}

/* Figures */

static bool put_percentiles(const struct job_target *target)
{
    char *copy = text_copy(job_text(target->job, JOB_PERCENTILE_LIST));
    bool valid = true;
    size_t count = 0;

    for (char *rest = copy; rest && valid;) {
        char *end = NULL;
        const char *text = strsep(&rest, ":");
        double percent = strtod(text, &end);

        valid = end > text && !end[strspn(end, " ")] && percent >= 0.000001 && percent <= 100 &&
                ++count <= MOST_PERCENTILES;
        if (valid)
            job_put_text(target, reporting_of(target), F_PERCENTILE, JOB_PERCENTILE_LIST, "%.6f",
                         percent);
    }
    free(copy);
    return valid || job_refuse(target, JOB_PERCENTILE_LIST,
                               "it takes up to 20 numbers above 0 and up to 100, between colons");
}

/* Whether fio's reports will be made of the run. */
static bool is_reported(const struct translation *translation)
{
    return translation->command && !translation->command->converts;
}

static bool put_result(const struct result *result)
{
    const struct job_target *first = result->first;
    const struct fio_command *command = first->translation->command;

    for (const struct job_target *target = first;
         result->target_count > 1 && target <= result->last; target++)
        if (job_number(target->job, JOB_STATS) == job_number(first->job, JOB_STATS))
            job_put_text(target, reporting_of(target), F_REPORTING_GROUP, JOB_GROUP_REPORTING,
                         "%s-%u", job_name(first->job), first->thread + 1);
    if (is_reported(first->translation) && command->formats & FIO_JSON_BINS)
        job_put_number(first, reporting_of(first), F_REPORTING_BINS, JOB_NAME, true);
    if (is_reported(first->translation))
        note_result(result);
    return strcmp(job_text(first->job, JOB_PERCENTILE_LIST),
                  job_options[JOB_PERCENTILE_LIST].fallback) == 0 ||
           put_percentiles(first);
}

/* A clone with group_reporting joins the result before it in its group, even one without. */
static bool joins(const struct result *result, const struct job_target *target)
{
    return result->first &&
           (target->thread == result->last->thread ||
            (target->group == result->last->group && job_number(target->job, JOB_STATS) &&
             job_number(target->job, JOB_GROUP_REPORTING)));
}

/* Puts the results of the jobs whose `stats` has this value. */
static bool put_results(const struct stage *stage, bool stats)
{
    struct result result = { 0 };

    for (const struct job_target *target = stage->targets;
         target < stage->targets + stage->target_count; target++) {
        if (job_number(target->job, JOB_STATS) != stats)
            continue;
        if (!joins(&result, target)) {
            if (result.first && !put_result(&result))
                return false;
            result = (struct result){ .first = target };
        }
        result.clones += !result.last || result.last->thread != target->thread;
        result.target_count++;
        result.last = target;
    }
    return !result.first || put_result(&result);
}

/* A time span has one interval for all its samples: the shortest that a job states. */
static void put_sampling(const struct stage *stage)
{
    static const enum job_option intervals[] = { JOB_BWAVGTIME, JOB_IOPSAVGTIME };
    const struct job_target *end = stage->targets + stage->target_count;
    uint64_t asked_ms = 0, longest_ms = 0;

    for (const struct job_target *target = stage->targets; target < end; target++) {
        longest_ms = max_u64(longest_ms, job_number(target->job, JOB_RUNTIME) / NS_PER_MS);
        for (size_t i = 0; i < COUNT_OF(intervals); i++)
            if (job_states(target->job, intervals[i]))
                asked_ms = least_above_zero(asked_ms, job_number(target->job, intervals[i]));
    }
    if (asked_ms == 0 &&
        (!is_reported(stage->translation) || stage->target_count > MOST_SAMPLED_TARGETS))
        return;

    uint64_t interval_ms = asked_ms ? asked_ms : job_number(stage->targets->job, JOB_BWAVGTIME);
    uint64_t count = divide_up(longest_ms, interval_ms) * stage->target_count;

    /* A runtime that only caps an amount may be far longer than the run. */
    if (count > MOST_INTERVALS && asked_ms == 0 && !job_number(stage->targets->job, JOB_TIME_BASED))
        return;
    interval_ms = min_u64(interval_ms * max_u64(divide_up(count, MOST_INTERVALS), 1), UINT32_MAX);
    job_put_number(stage->targets, stage->node, F_MEASURE_SERIES, JOB_BWAVGTIME, true);
    job_put_number(stage->targets, stage->node, F_BUCKET, JOB_BWAVGTIME, interval_ms);
    for (const struct job_target *target = stage->targets; target < end; target++)
        for (size_t i = 0; i < COUNT_OF(intervals) && target->clone + target->file == 0; i++)
            if (job_states(target->job, intervals[i]) &&
                job_number(target->job, intervals[i]) != interval_ms)
                job_warn(target, intervals[i], "is not kept to: all samples take %" PRIu64 " ms",
                         interval_ms);
}

bool fio_translate_reporting(const struct stage *stage)
{
    if (is_reported(stage->translation) && stage->first_job == 0)
        note_command(stage->targets);
    job_put_number(stage->targets, stage->node, F_MEASURE_LATENCY, JOB_NAME, true);
    put_sampling(stage);
    return put_results(stage, true) && put_results(stage, false);
}
