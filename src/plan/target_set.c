#include "plan/target_set.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "guard/guard.h"
#include "plan/admission.h"
#include "plan/file_sets.h"
#include "plan/named_file.h"
#include "plan/tree_files.h"
#include "target/direct.h"
#include "target/gaps.h"
#include "target/path.h"
#include "target/watchdog.h"
#include "tree/cache.h"

/* A file of the batch that is no target, and must not lie in a tree. */
struct outsider {
    char *path;
    bool is_report; /* else the source of write data */
};

struct target_set {
    enum precreate_mode precreate;
    struct rank_place ranks;
    char *host;
    bool drop_caches;
    char *overwrite_variable;
    struct named_file **consents;
    size_t consent_count;

    struct guard *guard;
    struct named_file **names; /* in order of first mention, and as a tsearch tree by text */
    size_t name_count;
    void *name_tree;
    struct file_history **histories; /* by the guard's numbers */
    size_t history_count;
    size_t span_count; /* declared so far */
    struct outsider *outsiders;
    size_t outsider_count;

    struct places places;
    struct tree_files tree_files;
    struct error *file_refusal; /* the first that a time span's file targets met */
    uint32_t *served;
    size_t served_count;
    struct file_sets *file_sets; /* of the run in hand, if it has file targets */
    bool is_open;                /* a run has them, or is stuck with them */

    bool (*stop_requested)(void);
    struct error *stuck; /* why work on a target was given up; no more is tried */
    const struct span_spec *open_span;
};

/* watchdog_run, unless earlier work was given up. `progress` may be NULL. */
static bool watched(struct target_set *set, bool (*work)(void *context, struct error *err),
                    void *context, const struct prepare_progress *progress, struct error *err)
{
    struct watchdog_hooks hooks = { .stop_requested = set->stop_requested,
                                    .report = progress ? progress->report : NULL,
                                    .context = progress ? progress->context : NULL };

    if (set->stuck) {
        *err = *set->stuck;
        return false;
    }
    if (watchdog_run(work, context, &hooks, err))
        return true;
    if (watchdog_gave_up())
        set->stuck = memory_copy(err, 1, sizeof *err);
    return false;
}

/* ---- Names ---- */

static struct named_file *name_new(const struct target_set *set, const char *text,
                                   const char *target)
{
    struct named_file *name = memory_zeroed(1, sizeof *name);
    struct sharing sharing = sharing_of(&set->ranks, text);

    name->text = text_copy(text);
    name->target = text_copy(target);
    name->sharer = sharing.sharer;
    name->sharers = sharing.sharers;
    return name;
}

static void name_free(void *entry)
{
    struct named_file *name = entry;

    free(name->text);
    free(name->target);
    free(name->path);
    free(name->refusal);
    free(name);
}

static int compare_names(const void *a, const void *b)
{
    const struct named_file *left = a, *right = b;
    int order = strcmp(left->text, right->text);

    return order ? order : strcmp(left->target, right->target);
}

static struct named_file *find_name(const struct target_set *set, const char *text,
                                    const char *target)
{
    struct named_file **found =
        tfind(&(struct named_file){ .text = (char *)text, .target = (char *)target },
              &set->name_tree, compare_names);

    return found ? *found : NULL;
}

static bool is_directory(const struct named_file *name)
{
    return name->guarded && S_ISDIR(guard_facts(name->guarded).identity->mode);
}

/* The name that stands for a block target's file or device, or NULL. */
static struct named_file *find_target(const struct target_set *set,
                                      const struct target_spec *target)
{
    struct named_file *name = find_name(set, target->place.path, "");

    return name && is_directory(name) ? find_name(set, name->text, target->name) : name;
}

/* NULL, with the error set, for a Path that did not pass target_set_guard. */
static const struct named_file *name_of(const struct target_set *set,
                                        const struct target_spec *target, struct error *err)
{
    const struct named_file *name = find_target(set, target);

    if (name && name->guarded)
        return name;
    error_note(err, STATUS_FAILED, "%s has not passed the guards", target->place.path);
    return NULL;
}

static void take_guarded(struct target_set *set, struct named_file *name, struct guarded *guarded)
{
    size_t number = guard_facts(guarded).number;

    while (set->history_count <= number)
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        *ARRAY_APPEND(set->histories, set->history_count) = memory_zeroed(1, sizeof *name->history);
    name->guarded = guarded;
    name->history = set->histories[number];
}

struct lookup {
    struct target_set *set;
    struct named_file *name;
    uint64_t timeout_ns;
};

static bool look_up(void *context, struct error *err)
{
    const struct lookup *lookup = context;
    struct named_file *name = lookup->name;

    watchdog_attend(name->text, lookup->timeout_ns);
    name->path = path_resolve(name->text, lookup->set->ranks.rank, lookup->set->host, err);
    if (name->path)
        take_guarded(lookup->set, name, guard_find(lookup->set->guard, name->path));
    return name->path != NULL;
}

static void resolve(struct target_set *set, struct named_file *name, uint64_t timeout_ns)
{
    struct error refusal;

    if (!watched(set, look_up, &(struct lookup){ set, name, timeout_ns }, NULL, &refusal))
        name->refusal = memory_copy(&refusal, 1, sizeof refusal);
}

struct tree_lookup {
    struct target_set *set;
    struct named_file *name;
    const struct span_spec *span;
    const struct target_spec *target;
};

static bool look_up_in_tree(void *context, struct error *err)
{
    const struct tree_lookup *lookup = context;
    struct named_file *name = lookup->name;

    name->file = tree_files_find(&lookup->set->tree_files, lookup->span, lookup->target, err);
    if (!name->file)
        return false;
    name->path = text_copy(name->file->path);
    take_guarded(lookup->set, name,
                 guard_find_in_tree(lookup->set->guard, name->path, name->file->place->path));
    return true;
}

static struct named_file *add_name(struct target_set *set, const char *text, const char *target)
{
    struct named_file *name = name_new(set, text, target);

    if (!tsearch(name, &set->name_tree, compare_names))
        memory_exhausted();
    *ARRAY_APPEND(set->names, set->name_count) = name; // NOLINT(bugprone-sizeof-expression)
    return name;
}

/* find_target, which looks the path up the first time. */
static struct named_file *add_target(struct target_set *set, const struct span_spec *span,
                                     const struct target_spec *target)
{
    const char *text = target->place.path;
    struct error refusal;

    if (!find_name(set, text, ""))
        resolve(set, add_name(set, text, ""), span->io_timeout_ns);

    struct named_file *name = find_name(set, text, "");
    if (target->place.refuses_directory && is_directory(name) && !name->refusal) {
        error_note(&refusal, STATUS_FAILED,
                   "%s is a directory, and a file or device is needed (AllowDirectory is false)",
                   text);
        name->refusal = memory_copy(&refusal, 1, sizeof refusal);
    }
    name = find_target(set, target);
    if (name)
        return name;
    name = add_name(set, text, target->name);
    if (!watched(set, look_up_in_tree, &(struct tree_lookup){ set, name, span, target }, NULL,
                 &refusal))
        name->refusal = memory_copy(&refusal, 1, sizeof refusal);
    return name;
}

struct target_set *target_set_new(const struct target_set_policy *policy)
{
    struct target_set *set = memory_zeroed(1, sizeof *set);
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    set->precreate = policy->precreate;
    set->host = text_copy(policy->host ? policy->host : host);
    set->places.ranks = set->ranks =
        (struct rank_place){ policy->rank, policy->rank_count ? policy->rank_count : 1,
                             policy->host_rank,
                             policy->host_rank_count ? policy->host_rank_count : 1, set->host };
    set->tree_files = (struct tree_files){ &set->places, .resumes = policy->resumes,
                                           .tells_sizes = !policy->quiet && policy->rank == 0 };
    set->served_count = policy->served_count;
    set->served = memory_copy(policy->served, set->served_count, sizeof *set->served);
    set->drop_caches = policy->drop_caches;
    set->overwrite_variable =
        text_copy(policy->overwrite_variable ? policy->overwrite_variable : "");
    set->consent_count = policy->overwrite_count;
    set->consents = memory_zeroed(set->consent_count, sizeof(struct named_file *));
    for (size_t i = 0; i < set->consent_count; i++)
        set->consents[i] = name_new(set, policy->overwrite[i], "");
    set->guard = guard_new(
        (struct guard_policy){ .consent_to_files = strcmp(set->overwrite_variable, "files") == 0,
                               .many_ranks = set->ranks.rank_count > 1 });
    set->stop_requested = policy->stop_requested;
    return set;
}

static bool close_file_sets(void *context, struct error *err)
{
    struct target_set *set = context;
    struct file_sets *sets = set->file_sets;

    (void)err;
    set->file_sets = NULL;
    set->is_open = false;
    file_sets_free(sets);
    return true;
}

struct removal {
    struct place *place;
    bool was_stopped;
};

static bool remove_tree(void *context, struct error *err)
{
    const struct removal *removal = context;
    struct place *place = removal->place;

    watchdog_attend(place->tree.path, place->timeout_ns);
    return tree_remove(&place->tree, removal->was_stopped, err);
}

void target_set_remove_trees(struct target_set *set, const struct prepare_progress *progress)
{
    struct watchdog_hooks hooks = { set->stop_requested, progress->report, progress->context };
    bool was_stopped = set->places.count > 0 && set->stop_requested && set->stop_requested();
    struct error err;

    if (set->file_sets && !set->is_open)
        (void)watched(set, close_file_sets, set, NULL, &err);
    for (size_t i = 0; i < set->places.count; i++) {
        struct place *place = set->places.items[i];

        if (!place->tree.claimed || place->keeps_tree ||
            watchdog_run(remove_tree, &(struct removal){ place, was_stopped }, &hooks, &err))
            continue;
        watchdog_warning("%s is left behind, for the next batch or you to remove: %s",
                         place->tree.path,
                         err.status == STATUS_SIGNAL ? "its removal was interrupted" : err.text);
    }
}

static bool release_trees(void *context, struct error *err)
{
    struct target_set *set = context;

    if (!set->is_open)
        close_file_sets(set, err);
    for (size_t i = 0; i < set->places.count; i++) {
        struct place *place = set->places.items[i];

        watchdog_attend(place->path, place->timeout_ns);
        tree_release(&place->tree);
    }
    /* A worker that is stuck in the kernel may yet wake and look at its sets. */
    if (!set->is_open)
        places_free(&set->places);
    return true;
}

void target_set_finish(struct target_set *set)
{
    struct error err;

    if (!set)
        return;
    if (set->places.count > 0 && !watchdog_gave_up())
        (void)watched(set, release_trees, set, NULL, &err);
    guard_finish(set->guard, set->stop_requested);
    for (size_t i = 0; i < set->consent_count; i++)
        name_free(set->consents[i]);
    tdestroy(set->name_tree, name_free);
    tree_files_free(&set->tree_files);
    for (size_t i = 0; i < set->outsider_count; i++)
        free(set->outsiders[i].path);
    free(set->outsiders);
    free(set->stuck);
    free(set->file_refusal);
    free(set->served);
    free(set->consents);
    free(set->names);
    for (size_t i = 0; i < set->history_count; i++)
        free(set->histories[i]);
    free(set->histories);
    free(set->overwrite_variable);
    free(set->host);
    free(set);
}

/* ---- Before the batch ---- */

static void add_outsider(struct target_set *set, const char *path, bool is_report)
{
    /* A source is named by every target that uses it. */
    for (size_t i = 0; !is_report && i < set->outsider_count; i++)
        if (strcmp(set->outsiders[i].path, path) == 0 && !set->outsiders[i].is_report)
            return;
    *ARRAY_APPEND(set->outsiders, set->outsider_count) =
        (struct outsider){ text_copy(path), is_report };
}

void target_set_protect(struct target_set *set, const char *path, enum file_role role)
{
    static const char *const nouns[] = { [ROLE_PROFILE] = "the profile",
                                         [ROLE_BASELINE] = "the baseline",
                                         [ROLE_REPORT_INPUT] = "the input of --report",
                                         [ROLE_STYLESHEET] = "the stylesheet" };

    if (role == ROLE_OUTPUT || role == ROLE_LIVE) {
        guard_protect_output(guard_find(set->guard, path), role == ROLE_LIVE ? "--live" : "--out",
                             path);
        add_outsider(set, path, true);
    } else if (role == ROLE_LOG || role == ROLE_JOURNAL) {
        guard_protect_log(guard_find(set->guard, path),
                          role == ROLE_LOG ? "the log" : "the journal", path);
        add_outsider(set, path, true);
    } else if (strcmp(path, "-") == 0) {
        guard_protect_input(guard_find(set->guard, "/dev/stdin"), nouns[role], "on standard input");
    } else {
        guard_protect_input(guard_find(set->guard, path), nouns[role], path);
    }
}

static void declare_target(struct target_set *set, const struct named_file *name,
                           const struct target_spec *target, uint64_t timeout_ns)
{
    struct guard_request request = named_file_request(name, target);
    struct file_history *history = name->history;
    size_t span = set->span_count;

    if (history->first_span == 0)
        history->first_span = span;
    request.sized =
        history->first_span == span && target->place.file_bytes > 0 && !request.stays_as_found;
    request.timeout_ns = timeout_ns;
    guard_declare(name->guarded, &request);

    /* A direct write must drop the cached page. If a mapping has dirtied it again, the kernel
     * notes an error for the whole file. */
    if (request.demands.mapped)
        history->mapped_in = span;
    if (request.demands.direct && request.demands.writes)
        history->direct_write_in = span;
    if (history->mapped_in == span && history->direct_write_in == span)
        watchdog_warning("%s is both mapped (-Sm) and written with direct I/O (-Su, -Sh) in one "
                         "time span. The kernel cannot keep the two in step, and may fail a "
                         "write or flush with an I/O error that is not the storage's; give each "
                         "its own file",
                         named_file_declared(name)->path);
}

struct declaring {
    struct target_set *set;
    const struct span_spec *span;
};

static bool declare_file_targets(void *context, struct error *err)
{
    struct target_set *set = ((struct declaring *)context)->set;
    const struct span_spec *span = ((struct declaring *)context)->span;

    for (const struct target_spec *target = span->targets;
         target < span->targets + span->target_count; target++) {
        if (!target_has_scenarios(target) || !target->data.source_path)
            continue;
        watchdog_attend(target->data.source_path, span->io_timeout_ns);
        guard_protect_input(guard_find(set->guard, target->data.source_path),
                            "the source of write data", target->data.source_path);
    }
    return admission_check_span(&set->places, span, err);
}

static bool protect_traces(void *context, struct error *err)
{
    struct target_set *set = ((struct declaring *)context)->set;
    const struct span_spec *span = ((struct declaring *)context)->span;

    (void)err;
    for (const struct target_spec *target = span->targets;
         target < span->targets + span->target_count; target++) {
        if (!target_replays(target))
            continue;
        watchdog_attend(target->replay.path, span->io_timeout_ns);
        guard_protect_input(guard_find(set->guard, target->replay.path), "the trace",
                            target->replay.path);
    }
    return true;
}

void target_set_declare(struct target_set *set, const struct span_spec *span)
{
    struct error refusal;

    set->span_count++;
    if (span_replays(span) && !set->file_refusal &&
        !watched(set, protect_traces, &(struct declaring){ set, span }, NULL, &refusal))
        set->file_refusal = memory_copy(&refusal, 1, sizeof refusal);
    if (span_has_scenarios(span) && !set->file_refusal &&
        !watched(set, declare_file_targets, &(struct declaring){ set, span }, NULL, &refusal))
        set->file_refusal = memory_copy(&refusal, 1, sizeof refusal);
    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];

        if (target->data.source_path)
            add_outsider(set, target->data.source_path, false);
        if (target_replays(target))
            add_outsider(set, target->replay.path, false);
        if (target_has_scenarios(target))
            continue;

        struct named_file *name = add_target(set, span, target);

        named_file_note_for_precreation(name, target);
        if (name->file)
            tree_file_declare(name->file, span, target);
        if (name->guarded)
            declare_target(set, name, target, span->io_timeout_ns);
    }
    /* Only now, since looking up a path needs the time limit of a span. */
    for (size_t i = 0; set->span_count == 1 && i < set->consent_count; i++) {
        resolve(set, set->consents[i], span->io_timeout_ns);
        if (set->consents[i]->guarded)
            guard_consent(set->consents[i]->guarded);
    }
}

static void warn_of_idle_consent(const struct target_set *set)
{
    const char *variable = set->overwrite_variable;

    if (*variable && strcmp(variable, "files") != 0)
        watchdog_warning("DISKSPD_OVERWRITE=%s has no effect; its only value is \"files\"",
                         variable);
    for (size_t i = 0; i < set->consent_count; i++)
        if (!set->consents[i]->guarded || !named_file_declared(set->consents[i])->path)
            watchdog_warning("--overwrite %s has no effect: that %s", set->consents[i]->text,
                             is_directory(set->consents[i])
                                 ? "is a directory, and nothing of yours in it is changed"
                                 : "is not a target");
}

static bool guard_all(void *context, struct error *err)
{
    struct target_set *set = context;

    if (set->file_refusal) {
        *err = *set->file_refusal;
        return false;
    }
    for (size_t i = 0; i < set->name_count; i++) {
        const struct named_file *name = set->names[i];

        if (name->refusal) {
            *err = *name->refusal;
            return false;
        }
        if (name->file || is_directory(name))
            continue;
        if (named_file_precreated_bytes(name, set->precreate) > 0)
            guard_declare(name->guarded,
                          &(struct guard_request){ .path = name->path, .sized = true });

        const struct demands *demands = &named_file_declared(name)->demands;
        if (!places_keep_out(&set->places, "the target", name->path,
                             demands->writes || demands->file_bytes > 0, err))
            return false;
    }
    for (size_t i = 0; i < set->outsider_count; i++) {
        const struct outsider *file = &set->outsiders[i];

        if (!places_keep_out(&set->places,
                             file->is_report ? "the report" : "the source of write data",
                             file->path, file->is_report, err))
            return false;
    }
    warn_of_idle_consent(set);
    return (!set->drop_caches || cache_may_drop_all(err)) &&
           admission_check_trees(&set->places, err) && tree_files_plan(&set->tree_files, err) &&
           admission_check_room(&set->places, set->guard, err) && guard_check(set->guard, err);
}

bool target_set_guard(struct target_set *set, struct error *err)
{
    return watched(set, guard_all, set, NULL, err);
}

static bool has_room(const struct target_set *set, const struct span_spec *span,
                     const struct target_spec *target, struct error *err)
{
    const struct named_file *name = name_of(set, target, err);

    return name && named_file_check_room(name, span, target, err);
}

bool target_set_check_room(const struct target_set *set, const struct span_spec *span,
                           struct error *err)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (!target_has_scenarios(&span->targets[i]) &&
            !has_room(set, span, &span->targets[i], err))
            return false;
    return true;
}

const char *target_set_identity(const struct target_set *set, const char *text)
{
    const struct named_file *name = find_name(set, text, "");
    const struct place *place = places_named(&set->places, text);
    const char *identity = place                   ? place->lasting.text
                           : name && name->guarded ? guard_facts(name->guarded).lasting_name
                                                   : "";

    return *identity ? identity : "/";
}

bool target_set_resume_file(struct target_set *set, const char *text, const char *target_name,
                            uint64_t size_bytes, struct resumed_file *out)
{
    const struct named_file *name = find_name(set, text, target_name);
    struct tree_file *file = name ? name->file : NULL;

    if (!file)
        return false;
    if (file->stated_bytes == 0 && size_bytes > 0) {
        file->size.bytes = size_bytes;
        file->is_resumed = true;
    }
    *out = (struct resumed_file){ file->path, file->place->lasting,
                                  !tree_file_is_reused(&set->tree_files, file),
                                  file->place->keeps_tree };
    if (!out->is_missing)
        out->identity = identity_lasting_name(file->path, &file->left);
    return true;
}

void target_set_describe(const struct target_set *set, FILE *out)
{
    guard_describe(set->guard, out);
    admission_describe(&set->places, out);
    tree_files_describe(&set->tree_files, out);
}

/* ---- Preparing the targets of a run ---- */

struct preparing {
    struct target_set *set;
    const struct span_spec *span; /* NULL for precreation */
    struct guard_round round;
};

static bool prepare_target(struct preparing *preparing, const struct target_spec *target,
                           struct error *err)
{
    if (target_has_scenarios(target))
        return true;

    const struct named_file *name = name_of(preparing->set, target, err);

    return name && named_file_prepare(name, target,
                                      preparing->span ? preparing->span->io_timeout_ns
                                                      : named_file_declared(name)->timeout_ns,
                                      &preparing->round, err);
}

/* Where two elements disagree about one file, the one that wants data gets it. Unwritten space is
 * added last, since some file systems cannot tell afterwards that it needs filling. */
enum turn { TURN_REBUILD, TURN_FILL, TURN_EXTEND };

static enum turn turn_of(const struct target_spec *target)
{
    if (target->place.prepare == PREPARE_WRITTEN)
        return TURN_FILL;
    return target_rebuilds_file(target) ? TURN_REBUILD : TURN_EXTEND;
}

static bool prepare_span(void *context, struct error *err)
{
    struct preparing *preparing = context;
    const struct span_spec *span = preparing->span;
    bool ok = true;

    /* No file is made for a run that cannot start. */
    for (size_t i = 0; ok && i < span->target_count; i++)
        ok = span->targets[i].place.file_bytes == 0 ||
             has_room(preparing->set, span, &span->targets[i], err);
    for (enum turn turn = TURN_REBUILD; turn <= TURN_EXTEND; turn++)
        for (size_t i = 0; ok && i < span->target_count; i++)
            if (turn_of(&span->targets[i]) == turn)
                ok = prepare_target(preparing, &span->targets[i], err);
    guard_round_free(&preparing->round);
    return ok;
}

static bool make_directories(void *context, struct error *err)
{
    const struct preparing *preparing = context;
    struct target_set *set = preparing->set;

    close_file_sets(set, err);
    set->file_sets = file_sets_new(&set->places, preparing->span, set->served, set->served_count);
    return file_sets_make_directories(set->file_sets, err);
}

static bool populate(void *context, struct error *err)
{
    return file_sets_populate(context, err);
}

static bool drop_cache(void *context, struct error *err)
{
    return file_sets_drop_cache(context, err);
}

/* A rank that fails comes to no more of these: the barrier after the preparation stands for them.
 */
static bool meet_other_ranks(const struct prepare_progress *progress, uint64_t *sum,
                             struct error *err)
{
    if (!progress || !progress->barrier || progress->barrier(progress->context, true, sum))
        return true;
    error_note(err, STATUS_SIGNAL, "another rank has stopped");
    return false;
}

static bool prepare_file_sets(struct preparing *preparing, const struct prepare_progress *progress,
                              struct error *err)
{
    struct target_set *set = preparing->set;

    if (!watched(set, make_directories, preparing, progress, err))
        return false;
    for (size_t i = 0; i < file_sets_count(set->file_sets); i++) {
        uint64_t word = file_sets_word(set->file_sets, i);

        if (!meet_other_ranks(progress, &word, err))
            return false;
        file_sets_take_word(set->file_sets, i, word);
    }
    return watched(set, populate, set->file_sets, progress, err) &&
           meet_other_ranks(progress, &(uint64_t){ 0 }, err) &&
           watched(set, drop_cache, set->file_sets, progress, err);
}

bool target_set_prepare(struct target_set *set, const struct span_spec *span,
                        const struct prepare_progress *progress, struct error *err)
{
    struct preparing preparing = { .set = set, .span = span };

    return watched(set, prepare_span, &preparing, progress, err) &&
           (!span_has_scenarios(span) || prepare_file_sets(&preparing, progress, err));
}

static bool precreate_all(void *context, struct error *err)
{
    struct preparing *preparing = context;
    const struct target_set *set = preparing->set;
    bool ok = true;

    /* From the start, so that no other batch comes between two time spans. */
    for (size_t i = 0; ok && i < set->places.count; i++) {
        struct place *place = set->places.items[i];

        watchdog_attend(place->path, place->timeout_ns);
        ok = !place_makes_tree(place) ||
             (tree_claim(&place->tree, err) && tree_files_begin(&set->tree_files, place, err));
    }
    for (size_t i = 0; ok && i < set->name_count; i++) {
        const struct named_file *name = set->names[i];
        struct target_spec target = {
            .name = name->target,
            .place = name->first_place,
            .data.pattern = name->some_zeros ? PATTERN_ZERO : PATTERN_UNIQUE,
        };

        target.place.path = name->text;
        target.place.file_bytes = named_file_precreated_bytes(name, set->precreate);
        ok = target.place.file_bytes == 0 || prepare_target(preparing, &target, err);
    }
    guard_round_free(&preparing->round);
    return ok;
}

bool target_set_precreate(struct target_set *set, const struct prepare_progress *progress,
                          struct error *err)
{
    return watched(set, precreate_all, &(struct preparing){ .set = set }, progress, err);
}

/* ---- Opening the targets of a run ---- */

static bool open_target(const struct target_set *set, struct guard_round *round,
                        const struct target_spec *target, struct target_file *out,
                        struct error *err)
{
    const struct named_file *name = name_of(set, target, err);

    return name && named_file_open(name, target, round, out, err);
}

struct opening {
    struct target_set *set;
    struct target_file *opened;
    size_t count;
};

static bool close_all(void *context, struct error *err)
{
    const struct opening *opening = context;

    for (size_t i = 0; i < opening->count; i++) {
        const struct target_spec *target = &opening->set->open_span->targets[i];

        if (opening->opened[i].fd >= 0 && !target_has_scenarios(target))
            named_file_close(find_target(opening->set, target), target, &opening->opened[i]);
    }
    return close_file_sets(opening->set, err);
}

static bool open_next(struct opening *opening, struct guard_round *round, struct error *err)
{
    struct target_set *set = opening->set;
    const struct target_spec *target = &set->open_span->targets[opening->count];
    struct target_file *file = &opening->opened[opening->count];

    if (!(target_has_scenarios(target) ? file_sets_open(set->file_sets, opening->count, file, err)
                                       : open_target(set, round, target, file, err)))
        return false;
    file->owner = set;
    file->caches_dropped = set->drop_caches;
    opening->count++;
    return true;
}

/* Last of all, since opening reads directories. */
static bool drop_caches(const struct target_set *set, struct error *err)
{
    watchdog_attend("the flush before --drop-caches", set->open_span->io_timeout_ns);
    return cache_drop_all(err);
}

static bool open_all(void *context, struct error *err)
{
    struct opening *opening = context;
    struct target_set *set = opening->set;
    struct guard_round round = { 0 };
    bool ok = true;

    set->is_open = set->file_sets != NULL;
    while (ok && opening->count < set->open_span->target_count)
        ok = open_next(opening, &round, err);
    guard_round_free(&round);
    if (ok && (!set->drop_caches || drop_caches(set, err)))
        return true;
    close_all(opening, err);
    return false;
}

bool target_set_open(struct target_set *set, const struct span_spec *span, struct target_file *out,
                     struct error *err)
{
    set->open_span = span;
    return watched(set, open_all, &(struct opening){ set, out, 0 }, NULL, err);
}

void target_set_close(struct target_set *set, struct target_file *opened, size_t count)
{
    struct error err;

    if (!watched(set, close_all, &(struct opening){ set, opened, count }, NULL, &err) &&
        err.status != STATUS_SIGNAL)
        watchdog_warning("%s", err.text);
}

/* One question about an open target. */
struct query {
    const struct target_file *file;
    const struct target_spec *target;
    struct byte_range range;
    double share;
    int fd;
};

static void ask(bool (*work)(void *context, struct error *err), struct query *query)
{
    struct error ignored; /* the set keeps it, as `stuck` */

    (void)watched(query->file->owner, work, query, NULL, &ignored);
}

static void attend(const struct target_file *file)
{
    watchdog_attend(file->path, file->owner->open_span->io_timeout_ns);
}

static bool measure_gaps(void *context, struct error *err)
{
    struct query *query = context;

    (void)err;
    attend(query->file);

    struct gaps gaps = gaps_find(query->file->fd, query->range.start, query->range.end);
    if (gaps.evidence != GAPS_UNKNOWN)
        query->share = (double)gaps.bytes / (double)(query->range.end - query->range.start);
    gaps_free(&gaps);
    return true;
}

double target_file_unwritten_share(const struct target_file *file, uint64_t start, uint64_t bytes)
{
    struct query query = { .file = file,
                           .range = { start, min_u64(add_capped(start, bytes), file->size_bytes) },
                           .share = -1 };

    if (!file->is_device && start < query.range.end)
        ask(measure_gaps, &query);
    return query.share;
}

static bool reopen(void *context, struct error *err)
{
    struct query *query = context;
    int flags = fcntl(query->file->fd, F_GETFL);

    (void)err;
    attend(query->file);
    /* Through the descriptor, not the path: it must be the very file that passed the guards. */
    query->fd = flags < 0 ? -1 : direct_reopen(query->file->fd, flags);
    if (query->fd >= 0)
        named_file_apply_hints(query->fd, query->target);
    return true;
}

int target_file_reopen(const struct target_file *file, const struct target_spec *target)
{
    struct query query = { .file = file, .target = target, .fd = -1 };

    ask(reopen, &query);
    return query.fd;
}

int target_file_open_again(const struct target_file *file, const struct target_spec *target,
                           const struct guard_return *was, struct identity *now, struct error *err)
{
    return named_file_open_again(find_target(file->owner, target), target, was, now, err);
}
