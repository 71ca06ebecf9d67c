#include "batch/baseline.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/comparison.h"
#include "base/memory.h"
#include "base/notice.h"
#include "profile/compare.h"
#include "profile/load.h"
#include "results/stored.h"

/* What describes a machine rather than a moment. */
static const struct {
    const char *fact;
    const char *name;
} machine_facts[] = {
    { "ComputerName", "host" },
    { "Tool/Version", "diskspd version" },
    { "ProcessorName", "processor" },
    { "ProcessorTopology/Group/@ActiveProcessors", "CPUs" },
    { "PowerScheme/@Name", "power scheme" },
    { "Machine/@OperatingSystem", "operating system" },
    { "Machine/@Kernel", "kernel" },
    { "Machine/@Architecture", "architecture" },
    { "Machine/@Product", "machine" },
    { "Machine/@Hypervisor", "hypervisor" },
    { "Machine/@Memory", "memory" },
    { "Machine/@AllowedCpus", "allowed CPUs" },
};

struct loading {
    struct batch *batch;
    struct stored_result stored;
    bool profile_tried;
    struct profile *profile; /* NULL if it has none that can be read */
    size_t finished_runs;
};

static const struct profile *stored_profile(struct loading *loading)
{
    if (!loading->profile_tried && loading->stored.profile_xml) {
        loading->profile_tried = true;
        loading->profile = profile_load_stored(NULL, loading->stored.profile_xml);
    }
    return loading->profile;
}

/* The index of the time span with this name, looked for first at `likely`; else span_count. */
static size_t span_named(const struct profile *profile, const char *name, size_t likely)
{
    size_t index = 0;

    if (likely < profile->span_count && strcmp(profile->spans[likely].name, name) == 0)
        return likely;
    while (index < profile->span_count && strcmp(profile->spans[index].name, name) != 0)
        index++;
    return index;
}

/* The experiment that is compared with the baseline's time span `index`, or NULL. */
static struct experiment *counterpart(struct loading *loading, size_t index)
{
    const struct profile *ours = loading->batch->profile;
    const struct profile *theirs = stored_profile(loading);

    if (theirs && index < theirs->span_count) {
        size_t namesake = span_named(ours, theirs->spans[index].name, index);

        if (namesake < ours->span_count)
            return &loading->batch->experiments[namesake];
        if (index < ours->span_count &&
            span_named(theirs, ours->spans[index].name, index) < theirs->span_count)
            return NULL;
    }
    return index < ours->span_count ? &loading->batch->experiments[index] : NULL;
}

static bool take_run(void *context, struct run_record *record, uint64_t end_offset,
                     struct error *err)
{
    struct loading *loading = context;
    struct experiment *experiment = counterpart(loading, (size_t)record->label.span - 1);

    (void)end_offset;
    (void)err;
    loading->finished_runs += record->end == END_COMPLETE;
    if (experiment)
        comparison_add_baseline_run(experiment, record);
    return true;
}

static void add_to_all(struct batch *batch, bool in_machine, const char *name, const char *before,
                       const char *after)
{
    for (size_t i = 0; i < batch->profile->span_count; i++)
        comparison_add_difference(&batch->experiments[i], in_machine, name, before, after);
}

static void compare_profiles(struct loading *loading, const struct profile *ran)
{
    struct batch *batch = loading->batch;
    const struct profile *stored = stored_profile(loading);

    if (!stored) {
        add_to_all(batch, false, "profile", "unreadable", "this one");
        return;
    }

    struct profile_differences differences = profile_compare(stored, ran);

    for (size_t i = 0; i < differences.count; i++) {
        const struct profile_difference *item = &differences.items[i];

        if (item->span == 0)
            add_to_all(batch, false, item->key, item->before, item->after);
        else if (item->span <= batch->profile->span_count)
            comparison_add_difference(&batch->experiments[item->span - 1], false, item->key,
                                      item->before, item->after);
    }
    profile_differences_free(&differences);
}

static void compare_machines(struct batch *batch, const struct stored_result *before,
                             const struct stored_result *after)
{
    if ((before->schema == 0) != (after->schema == 0))
        add_to_all(batch, true, "operating system", before->schema ? "Linux" : "Windows",
                   after->schema ? "Linux" : "Windows");
    for (size_t i = 0; i < COUNT_OF(machine_facts); i++) {
        const char *was = stored_find(&before->system, machine_facts[i].fact);
        const char *is = stored_find(&after->system, machine_facts[i].fact);

        if (was && is && strcmp(was, is) != 0)
            add_to_all(batch, true, machine_facts[i].name, was, is);
    }
}

/* Said now as well as in the result, while the batch can still be stopped and put right. */
static void warn_of_weakness(const struct experiment *experiment, const char *path)
{
    size_t runs = comparison_baseline_runs(experiment);

    if (runs == 0)
        notice_warning("the baseline %s has no run to compare with time span %s", path,
                       experiment->name);
    else if (runs == 1)
        notice_warning("the baseline %s has a single run, which counts as a fixed value; record "
                       "it with --repeat so that its own noise counts too",
                       path);
}

bool baseline_load(struct batch *batch, const char *path, const struct profile *ran,
                   const char *head, size_t head_bytes, struct error *err)
{
    struct loading loading = { .batch = batch };
    struct stored_options options = { .on_run = take_run, .context = &loading };
    struct stored_result own = { 0 };
    bool loaded =
        stored_read_file(path, &options, &loading.stored, err) &&
        (loading.finished_runs > 0 ||
         error_input(err, "the baseline %s holds no finished run", path)) &&
        stored_read_memory("this result", head, head_bytes,
                           &(struct stored_options){ .allow_truncated = true }, &own, err);

    if (loaded) {
        compare_profiles(&loading, ran);
        compare_machines(batch, &loading.stored, &own);
        for (size_t i = 0; i < batch->profile->span_count; i++) {
            batch->experiments[i].baseline.path = text_copy(path);
            comparison_note_storage(&batch->experiments[i]);
            warn_of_weakness(&batch->experiments[i], path);
        }
    }
    profile_free(loading.profile);
    stored_free(&loading.stored);
    stored_free(&own);
    return loaded;
}
