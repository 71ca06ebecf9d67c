#include "batch/baseline.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/scenarios.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/rng.h"
#include "experiment/comparison.h"
#include "profile/compare.h"
#include "profile/read.h"
#include "trace/event.h"

/* One of the baseline's results. */
struct candidate {
    struct profile *profile; /* NULL if it has none that can be read */
    size_t original;         /* the first result with the same profile */
    bool used;
    /* Only its own schedule tells which runs of a search, if any, confirmed an answer. Its profile
     * is NULL unless the result is used. */
    struct batch batch;
};

struct baseline_file {
    const struct baseline_user *users;
    size_t user_count;
    size_t *chosen; /* for each user, an original */
    const struct archive *archive;
    struct candidate *candidates;
    size_t finished_runs;
};

static size_t distance(const struct profile *a, const struct profile *b)
{
    if (!a || !b)
        return SIZE_MAX;

    struct profile_differences differences = profile_compare(a, b);
    size_t count = differences.count;

    profile_differences_free(&differences);
    return count;
}

/* Of the first `count` results, the original nearest to a profile. */
static size_t nearest(const struct baseline_file *baseline, size_t count,
                      const struct profile *profile, size_t *least)
{
    size_t best = 0;

    *least = SIZE_MAX;
    for (size_t i = 0; *least != 0 && i < count; i++) {
        const struct candidate *candidate = &baseline->candidates[i];
        size_t apart = candidate->original == i ? distance(candidate->profile, profile) : SIZE_MAX;

        if (apart < *least) {
            *least = apart;
            best = i;
        }
    }
    return best;
}

static void choose(struct baseline_file *baseline)
{
    size_t count = baseline->archive->count;
    size_t apart = 0;

    baseline->candidates = memory_zeroed(count, sizeof *baseline->candidates);
    baseline->chosen = memory_zeroed(baseline->user_count, sizeof *baseline->chosen);
    for (size_t i = 0; i < count; i++) {
        const char *xml = baseline->archive->results[i].profile_xml;
        struct profile *profile = xml ? profile_read_stored(NULL, xml) : NULL;
        size_t like = nearest(baseline, i, profile, &apart);

        baseline->candidates[i] = (struct candidate){ profile, .original = apart == 0 ? like : i };
    }
    for (size_t i = 0; i < baseline->user_count; i++) {
        if (count > 1)
            baseline->chosen[i] = nearest(baseline, count, baseline->users[i].ran, &apart);
        baseline->candidates[baseline->chosen[i]].used = true;
    }
    for (struct candidate *each = baseline->candidates; each < baseline->candidates + count; each++)
        if (each->profile && baseline->candidates[each->original].used)
            batch_init(&each->batch, each->profile);
}

static void warn_of_unused(const struct baseline_file *baseline)
{
    enum { MOST_NAMED = 8 };
    char *numbers = NULL;
    size_t unused = 0;

    for (size_t i = 0; i < baseline->archive->count; i++) {
        if (baseline->candidates[baseline->candidates[i].original].used)
            continue;
        if (++unused <= MOST_NAMED)
            text_append(&numbers, "%s%zu", numbers ? ", " : "", i + 1);
    }
    if (numbers)
        notice_warning("the baseline %s holds %zu results, and those of other profiles are not "
                       "compared: number %s%s",
                       baseline->archive->name, baseline->archive->count, numbers,
                       unused > MOST_NAMED ? " and more" : "");
    free(numbers);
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
static struct experiment *counterpart(struct batch *batch, const struct profile *theirs,
                                      size_t index)
{
    const struct profile *ours = batch->profile;

    if (theirs && index < theirs->span_count) {
        size_t namesake = span_named(ours, theirs->spans[index].name, index);

        if (namesake < ours->span_count)
            return &batch->experiments[namesake];
        if (index < ours->span_count &&
            (span_named(theirs, ours->spans[index].name, index) < theirs->span_count ||
             profile_spans_are_unrelated(theirs, index, ours, index)))
            return NULL;
    }
    return index < ours->span_count ? &batch->experiments[index] : NULL;
}

static bool take_run(void *context, struct stored_run *run, struct error *err)
{
    struct baseline_file *baseline = context;
    struct candidate *candidate = &baseline->candidates[run->result];
    const struct run_summary *summary = &run->summary;

    (void)err;
    if (candidate->batch.profile)
        batch_add_run(&candidate->batch, summary, &run->outcome);
    baseline->finished_runs += summary->end == END_COMPLETE;
    for (size_t i = 0; i < baseline->user_count; i++) {
        if (baseline->chosen[i] != candidate->original)
            continue;

        struct experiment *experiment = counterpart(baseline->users[i].batch, candidate->profile,
                                                    (size_t)summary->label.span - 1);

        if (experiment)
            comparison_add_baseline_run(experiment, summary);
    }
    return true;
}

static void add_to_all(struct batch *batch, bool in_machine, const char *name, const char *before,
                       const char *after)
{
    for (size_t i = 0; i < batch->profile->span_count; i++)
        comparison_add_difference(&batch->experiments[i], in_machine, name, before, after);
}

static void compare_profiles(struct batch *batch, const struct profile *stored,
                             const struct profile *ran)
{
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
    for (size_t i = 0; machine_facts[i].name; i++) {
        const char *was = stored_find(before, machine_facts[i].path);
        const char *is = stored_find(after, machine_facts[i].path);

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
    if (runs > 0 && experiment->baseline.other_scenarios)
        notice_warning("the baseline %s ran %s than time span %s, so no "
                       "WorseBy can pass; record it again with this profile",
                       path,
                       span_replays(experiment->first_point) ? "another trace or other scenarios"
                                                             : "other scenarios or file sets",
                       experiment->name);
}

static void take_answers(struct batch *batch, const struct batch *theirs)
{
    for (size_t i = 0; theirs->profile && i < theirs->profile->span_count; i++) {
        struct experiment *experiment = counterpart(batch, theirs->profile, i);

        if (experiment)
            comparison_take_answer(experiment, &theirs->experiments[i]);
    }
}

/* Of its scenarios or its trace; 0 if it has neither. */
static uint64_t work_hash(const struct target_spec *target)
{
    const struct replay_spec *replay = &target->replay;

    if (!replay->hash)
        return scenarios_hash(&target->files);
    return rng_derive(trace_key(replay->hash), trace_key(replay->disk ? replay->disk : "all"));
}

/* Whether each target of one time span that has scenarios or a trace has its like in the other. */
static bool has_scenarios_of(const struct span_spec *span, const struct span_spec *other)
{
    uint64_t *hashes = memory_zeroed(span->target_count, sizeof *hashes);
    bool has_all = true;

    for (size_t i = 0; i < span->target_count; i++)
        hashes[i] = work_hash(&span->targets[i]);
    for (size_t i = 0; has_all && i < other->target_count; i++) {
        uint64_t hash = work_hash(&other->targets[i]);

        has_all = hash == 0;
        for (size_t k = 0; !has_all && k < span->target_count; k++)
            has_all = hashes[k] == hash;
    }
    free(hashes);
    return has_all;
}

static void note_unlike_targets(struct batch *batch, const struct profile *theirs)
{
    for (size_t i = 0; theirs && i < theirs->span_count; i++) {
        struct experiment *experiment = counterpart(batch, theirs, i);

        if (!experiment)
            continue;
        experiment->baseline.unlike =
            profile_unlike_targets(theirs, i, batch->profile, experiment->span - 1);
        experiment->baseline.other_scenarios =
            !has_scenarios_of(&theirs->spans[i], experiment->first_point) ||
            !has_scenarios_of(experiment->first_point, &theirs->spans[i]);
    }
}

static void describe(const struct baseline_file *baseline, size_t user_index, const char *path)
{
    const struct baseline_user *user = &baseline->users[user_index];
    size_t chosen = baseline->chosen[user_index];
    struct batch *batch = user->batch;

    for (size_t i = chosen; i < baseline->archive->count; i++)
        if (baseline->candidates[i].original == chosen)
            take_answers(batch, &baseline->candidates[i].batch);
    note_unlike_targets(batch, baseline->candidates[chosen].profile);
    compare_profiles(batch, baseline->candidates[chosen].profile, user->ran);
    compare_machines(batch, &baseline->archive->results[chosen], user->own);
    for (size_t i = 0; i < batch->profile->span_count; i++) {
        batch->experiments[i].baseline.path = text_copy(path);
        comparison_note_storage(&batch->experiments[i]);
        comparison_note_power(&batch->experiments[i]);
        warn_of_weakness(&batch->experiments[i], path);
    }
}

bool baseline_share(const struct baseline_user *users, size_t count, const struct archive *archive,
                    const char *path, struct error *err)
{
    struct baseline_file baseline = { .users = users, .user_count = count, .archive = archive };

    choose(&baseline);

    bool ok = archive_visit_runs(archive, take_run, &baseline, err) &&
              (baseline.finished_runs > 0 ||
               error_input(err, "the baseline %s holds no finished run", path));

    if (ok)
        warn_of_unused(&baseline);
    for (size_t i = 0; ok && i < count; i++)
        describe(&baseline, i, path);
    for (size_t i = 0; i < archive->count; i++) {
        if (baseline.candidates[i].batch.profile)
            batch_free(&baseline.candidates[i].batch);
        profile_free(baseline.candidates[i].profile);
    }
    free(baseline.candidates);
    free(baseline.chosen);
    return ok;
}

bool baseline_read(struct batch *batch, const char *path, const struct profile *ran,
                   const char *head, size_t head_bytes, struct error *err)
{
    struct archive archive = { .text.fd = -1 };
    struct stored_result own;
    bool ok = stored_read_memory("this result", head, head_bytes,
                                 &(struct stored_options){ .allow_truncated = true }, &own, err) &&
              archive_open(&archive, path, false, err) &&
              baseline_share(&(struct baseline_user){ batch, ran, &own }, 1, &archive, path, err);

    archive_close(&archive);
    stored_free(&own);
    return ok;
}
