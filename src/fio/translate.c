#include "fio/translate.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "base/names.h"
#include "fio/data.h"
#include "fio/files.h"
#include "fio/job_file.h"
#include "fio/logs.h"
#include "fio/names.h"
#include "fio/pattern.h"
#include "fio/queue.h"
#include "fio/reporting.h"
#include "fio/timing.h"
#include "fio/translation.h"
#include "profile/groups.h"

enum { STEM_BYTES = 40 };

/* In this order, so that a subject can read the elements that the earlier ones have put. */
static bool (*const subjects[])(const struct stage *stage) = {
    fio_translate_files,  fio_translate_pattern,   fio_translate_data, fio_translate_queue,
    fio_translate_timing, fio_translate_reporting, fio_translate_logs,
};

/* What runs on from one stage to the next. */
struct counts {
    uint32_t group, thread;
    size_t targets;
    struct names names; /* of all jobs, which keys must tell apart */
    struct names stems; /* those of them that a number follows */
};

static bool clashes(const char *name, bool is_stem, const struct counts *counts)
{
    for (size_t i = 0; i < counts->stems.count; i++)
        if (name_is_member(name, counts->stems.items[i]))
            return true;
    for (size_t i = 0; is_stem && i < counts->names.count; i++)
        if (name_is_member(counts->names.items[i], name))
            return true;
    return names_have(&counts->names, name);
}

/* A job's name as far as a profile's names allow, and unlike all before it. */
static const char *choose_name(const char *wanted, bool is_stem, struct counts *counts)
{
    char stem[STEM_BYTES] = "";
    size_t length = 0;
    uint64_t unused;

    for (; *wanted && length + 1 < sizeof stem; wanted++) {
        if (isalnum((unsigned char)*wanted) || *wanted == '_')
            stem[length++] = (char)tolower((unsigned char)*wanted);
        else if (length > 0 && stem[length - 1] != '-')
            stem[length++] = '-';
    }
    if (length > 0 && stem[length - 1] == '-')
        stem[--length] = '\0';

    bool is_allowed = value_parse(F_TARGET_NAME, stem, &unused) && !text_starts_with(stem, "span");
    char *name = text_format("%s%s", is_allowed ? "" : length ? "job-" : "job", stem);

    if (is_stem && length > 0 && isdigit((unsigned char)stem[length - 1]))
        text_append(&name, "-");
    /* Two hyphens never come from a job's name. */
    if (clashes(name, is_stem, counts))
        text_append(&name, "--%zu%s", counts->names.count, is_stem ? "-" : "");
    names_add(&counts->names, name);
    if (is_stem)
        names_add(&counts->stems, name);
    free(name);
    return counts->names.items[counts->names.count - 1];
}

static bool admit_job(const struct job_target *target)
{
    const struct job *job = target->job;
    bool admitted = job_mode(job).valid ||
                    job_refuse(target, JOB_RW,
                               "the modes are read, write, trim, rw and trimwrite, each also with "
                               "rand before it");

    for (enum job_option option = 0; option < JOB_OPTION_COUNT; option++) {
        const struct job_option_desc *desc = &job_options[option];

        if (desc->treatment == TREAT_REFUSE && !job_has_default(job, option))
            admitted = job_refuse(target, option, "%s",
                                  desc->note ? desc->note : "diskspd has nothing like it");
    }
    return admitted;
}

static bool check_size(const struct stage *stage, const struct job_target *target,
                       struct counts *counts)
{
    uint64_t clones = job_number(target->job, JOB_NUMJOBS);
    uint64_t targets = clones * target->file_count;
    enum job_option cause = target->file_count <= clones           ? JOB_NUMJOBS
                            : job_states(target->job, JOB_NRFILES) ? JOB_NRFILES
                                                                   : JOB_FILENAME;

    counts->targets += targets;
    if (stage->target_count + targets > LIMIT_TARGETS)
        return job_refuse(target, cause,
                          "the jobs that run together may have 4,096 files in all, counting each "
                          "clone's. For more, use a profile with file sets");
    return counts->targets <= LIMIT_JOB_TARGETS ||
           job_refuse(target, cause,
                      "all jobs may have 16,384 files in all, counting each clone's");
}

static bool add_targets(struct stage *stage, const struct job *job, struct counts *counts)
{
    struct job_target target = { stage->translation, job, counts->group,
                                 .file_count = fio_file_count(job) };
    uint64_t clones = job_number(job, JOB_NUMJOBS);

    if (!admit_job(&target) || !check_size(stage, &target, counts))
        return false;

    const char *name = choose_name(job_name(job), clones * target.file_count > 1, counts);

    /* Of jobs that run one by one, each lends its name to its time span. */
    if (stage->job_count == 1 && stage->translation->jobs->count > 1) {
        char *wanted = text_format("%s job", name);

        job_put_text(&target, stage->node, F_SPAN_NAME, JOB_NAME, "%s",
                     choose_name(wanted, false, counts));
        free(wanted);
    }

    struct node *parent = job_put(&target, stage->node, F_TARGETS, JOB_NAME);

    for (; target.clone < clones; target.clone++) {
        target.thread = counts->thread++;
        for (target.file = 0; target.file < target.file_count; target.file++) {
            target.node = job_put(&target, parent, F_TARGET, JOB_NAME);
            if (clones * target.file_count == 1)
                job_put_text(&target, target.node, F_TARGET_NAME, JOB_NAME, "%s", name);
            else
                job_put_text(&target, target.node, F_TARGET_NAME, JOB_NAME, "%s%u", name,
                             target.clone * target.file_count + target.file + 1);
            *ARRAY_APPEND(stage->targets, stage->target_count) = target;
        }
    }
    return true;
}

static bool is_marked(struct node *node, void *context)
{
    (void)context;
    return node->marked;
}

/* Clones that differ only by the number in their path become one Target with a Count, so that the
 * job's name is a key for all of them, and the Count can be varied. */
static void join_clones(const struct stage *stage)
{
    for (const struct job_target *first = stage->targets;
         first < stage->targets + stage->target_count; first++) {
        uint64_t clones = job_number(first->job, JOB_NUMJOBS);
        bool may_join = first->clone == 0 && clones > 1 && first->file_count == 1;
        char *path = may_join ? groups_common_path(first->node, clones) : NULL;
        const char *name = node_stated_name(first->node);

        if (!path)
            continue;
        job_put_text(first, first->node, F_TARGET_NAME, JOB_NAME, "%.*s", (int)strlen(name) - 1,
                     name);
        job_put_number(first, first->node, F_COUNT, JOB_NUMJOBS, clones);
        job_put_text(first, first->node, F_PATH, JOB_FILENAME, "%s", path);
        for (uint64_t i = 1; i < clones; i++)
            first[i].node->marked = true;
        free(path);
    }

    struct node *targets = node_find(stage->node, F_TARGETS);
    uint64_t position = 0;

    node_remove_if(targets, is_marked, NULL);
    FOR_EACH_CHILD (target, targets)
        target->number = ++position;
}

static bool waits(const struct job *job)
{
    return job->starts_file || job_number(job, JOB_STONEWALL);
}

static bool translate_stage(struct stage *stage, struct node *spans, struct counts *counts)
{
    const struct job_list *jobs = stage->translation->jobs;
    const struct job *first = &jobs->jobs[stage->first_job];
    bool valid = true;

    stage->node = node_add(spans, F_SPAN, first->origin);
    for (const struct job *job = first; job < first + stage->job_count; job++) {
        counts->group += job > jobs->jobs && (waits(job) || job_number(job, JOB_NEW_GROUP));
        valid = add_targets(stage, job, counts) && valid;
    }
    for (size_t i = 0; i < COUNT_OF(subjects) && valid; i++)
        valid = subjects[i](stage);
    if (valid)
        join_clones(stage);
    free(stage->targets);
    return valid;
}

static bool translate_jobs(const struct translation *translation, struct origin origin)
{
    const struct job_list *jobs = translation->jobs;
    struct node *root = translation->document->root;
    struct node *spans = node_add(root, F_SPANS, origin);
    size_t errors_before = translation->list->error_count;
    struct counts counts = { 0 };

    root->origin = origin;
    if (jobs->count == 0)
        return diagnose_error(translation->list, origin, "there is no job: %s",
                              translation->command && jobs->inputs.count == 0
                                  ? "name a job file, or start one with --name=NAME"
                                  : "a job is a section with another name than [global]");
    for (size_t first = 0, end; first < jobs->count && counts.targets <= LIMIT_JOB_TARGETS;
         first = end) {
        for (end = first + 1; end < jobs->count && !waits(&jobs->jobs[end]);)
            end++;
        translate_stage(&(struct stage){ translation, first, end - first, .targets = NULL }, spans,
                        &counts);
    }
    names_free(&counts.names);
    names_free(&counts.stems);
    return translation->list->error_count == errors_before;
}

static bool translate_file(const void *context, const struct xml_source *source,
                           struct document *document, struct names *inputs,
                           struct diagnostics *list)
{
    struct origin origin = { .source = document_keep(document, text_copy(source->name)),
                             .line = 1 };
    struct job_list jobs;

    (void)context, (void)inputs;
    job_list_init(&jobs);

    bool valid = job_file_read(&jobs, source, (struct job_file_rules){ 0 }, list) &&
                 translate_jobs(&(struct translation){ &jobs, NULL, document, list }, origin);

    /* The origins of the nodes borrow these. */
    while (jobs.texts.count > 0)
        document_keep(document, jobs.texts.items[--jobs.texts.count]);
    job_list_free(&jobs);
    return valid;
}

const struct translator fio_file_translator = { job_file_recognise, translate_file,
                                                .suffix = ".fio" };

static bool translate_command(const void *context, const struct xml_source *source,
                              struct document *document, struct names *inputs,
                              struct diagnostics *list)
{
    const struct fio_command *command = context;

    (void)source;
    for (size_t i = 0; i < command->jobs.inputs.count; i++)
        names_add(inputs, command->jobs.inputs.items[i]);
    return translate_jobs(&(struct translation){ &command->jobs, command, document, list },
                          (struct origin){ 0 });
}

struct translator fio_command_translator(const struct fio_command *command)
{
    return (struct translator){ .translate = translate_command, .context = command };
}
