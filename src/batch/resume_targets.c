#include "batch/resume_targets.h"

#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/notice.h"
#include "host/storage.h"
#include "profile/points.h"
#include "target/identity.h"
#include "target/path.h"

/* What the finished runs did to the file that one Path names, and what the others want of it. */
struct used_path {
    char *text;
    char
        *target; /* in a directory each block target has a file, and this is its name; else empty */
    uint64_t size_bytes;
    char *identity, *stamped;     /* after the last finished run on it; either may be NULL */
    char *storage, *mount_points; /* of all that run's targets, if the volume has no identity */
    uint32_t written_in;          /* the last time span that wrote it, from 1; or 0 */
    uint32_t filled_in;           /* the same for writes with Verify or Passes */
    bool remove_after;
    uint32_t needed_in; /* the first time span that is still to use it, or 0 */
    bool refilled;      /* that time span fills it itself */
    bool beside_needed; /* its folder is that of a file that is still to be used */
};

struct resumed {
    const char *path;
    time_t saved_at;
    struct used_path **items;
    size_t count;
    void *tree; /* the same, by text and target */
};

struct resumed *resumed_new(const char *path, time_t saved_at)
{
    return memory_copy(&(struct resumed){ .path = path, .saved_at = saved_at }, 1,
                       sizeof(struct resumed));
}

static int compare_paths(const void *a, const void *b)
{
    const struct used_path *left = a, *right = b;
    int order = strcmp(left->text, right->text);

    return order ? order : strcmp(left->target, right->target);
}

static const char *name_in_directory(const struct target_spec *target)
{
    return !target_has_scenarios(target) && path_names_directory(target->place.path) ? target->name
                                                                                     : "";
}

static struct used_path *find_path(const struct resumed *resumed, const char *text,
                                   const char *target)
{
    struct used_path **found =
        tfind(&(struct used_path){ .text = (char *)text, .target = (char *)target }, &resumed->tree,
              compare_paths);

    return found ? *found : NULL;
}

static struct used_path *add_path(struct resumed *resumed, const char *text, const char *target)
{
    struct used_path *used = find_path(resumed, text, target);

    if (used)
        return used;
    used = memory_zeroed(1, sizeof *used);
    used->text = text_copy(text);
    used->target = text_copy(target);
    if (!tsearch(used, &resumed->tree, compare_paths))
        memory_exhausted();
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    *ARRAY_APPEND(resumed->items, resumed->count) = used;
    return used;
}

static void free_path(void *entry)
{
    struct used_path *used = entry;

    free(used->text);
    free(used->target);
    free(used->identity);
    free(used->stamped);
    free(used->storage);
    free(used->mount_points);
    free(used);
}

void resumed_free(struct resumed *resumed)
{
    tdestroy(resumed->tree, free_path);
    free(resumed->items);
    free(resumed);
}

static void replace_text(char **kept, const char *text)
{
    free(*kept);
    *kept = text ? text_copy(text) : NULL;
}

static bool fills(const struct target_spec *target)
{
    return target_writes(target) && (target->data.verify || target_is_finite(target));
}

/* What was stamped under one name of a file is out of date once a run has used another. */
static void outdate_stamps(const struct resumed *resumed, const struct run_summary *summary)
{
    for (size_t i = 0; i < resumed->count; i++) {
        struct used_path *used = resumed->items[i];

        for (size_t j = 0; used->stamped && j < summary->file_count; j++)
            if (summary->files[j].identity &&
                strcmp(summary->files[j].identity, used->identity) == 0)
                replace_text(&used->stamped, NULL);
    }
}

/* The directory of a set that lies apart from its target; else NULL. */
static const char *other_directory(const struct target_spec *target, size_t set)
{
    const struct set_spec *spec = &target->files.sets[set];
    const char *text = spec->from_root ? spec->from_root : spec->in_path;

    return text && strcmp(text, target->place.path) != 0 ? text : NULL;
}

/* A result has no identity for these, so their volumes are held to its description. */
static void add_other_directories(struct resumed *resumed, const struct target_spec *target,
                                  const struct run_summary *summary)
{
    for (size_t i = 0; i < target->files.set_count; i++) {
        const char *text = other_directory(target, i);
        struct used_path *used = text ? add_path(resumed, text, "") : NULL;

        if (!used)
            continue;
        replace_text(&used->storage, summary->storage);
        replace_text(&used->mount_points, summary->mount_points);
    }
}

void resumed_add_run(struct resumed *resumed, const struct profile *profile,
                     const struct run_summary *summary)
{
    size_t span = summary->label.span - 1;
    bool is_search = experiment_is_search(profile->spans[span].experiment);
    struct span_point point;

    outdate_stamps(resumed, summary);
    profile_point(profile, span, is_search ? 0 : summary->label.point - 1, &point);
    for (size_t i = 0; i < point.span.target_count; i++) {
        const struct target_spec *target = &point.span.targets[i];
        const struct summary_file *file = i < summary->file_count ? &summary->files[i] : NULL;
        struct used_path *used = add_path(resumed, target->place.path, name_in_directory(target));

        used->size_bytes = file ? file->size_bytes : 0;
        replace_text(&used->identity, file ? file->identity : NULL);
        replace_text(&used->stamped, file && file->identity ? file->stamped : NULL);
        replace_text(&used->storage, summary->storage);
        replace_text(&used->mount_points, summary->mount_points);
        if (target_writes(target))
            used->written_in = summary->label.span;
        if (fills(target))
            used->filled_in = summary->label.span;
        used->remove_after |= target->place.remove_after;
        add_other_directories(resumed, target, summary);
    }
    span_point_free(&point);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void note_folder(const char *path, void **folders)
{
    char *folder = path_parent(path);
    char **kept = tsearch(folder, folders, compare_texts);

    if (!kept)
        memory_exhausted();
    if (*kept != folder)
        free(folder);
}

static void note_need(const struct resumed *resumed, const struct target_spec *target,
                      uint32_t span, void **folders)
{
    struct used_path *used = find_path(resumed, target->place.path, name_in_directory(target));

    note_folder(target->place.path, folders);
    for (size_t i = 0; i < target->files.set_count; i++)
        if (other_directory(target, i))
            note_folder(other_directory(target, i), folders);
    if (!used)
        return;
    used->remove_after |= target->place.remove_after;
    if (used->needed_in == 0) {
        used->needed_in = span;
        used->refilled = fills(target) && target->block.write_percent == 100;
    }
}

void resumed_note_needs(const struct resumed *resumed, const struct batch *batch)
{
    const struct profile *profile = batch->profile;
    void *folders = NULL;

    for (uint32_t span = 0; span < profile->span_count; span++) {
        bool is_over = schedule_runs_left(&batch->experiments[span]) == 0;

        for (size_t i = 0; !is_over && i < span_point_count(&profile->spans[span]); i++) {
            struct span_point point;

            profile_point(profile, span, i, &point);
            for (size_t j = 0; j < point.span.target_count; j++)
                note_need(resumed, &point.span.targets[j], span + 1, &folders);
            span_point_free(&point);
        }
    }
    for (size_t i = 0; i < resumed->count; i++) {
        char *folder = path_parent(resumed->items[i]->text);

        resumed->items[i]->beside_needed = tfind(folder, &folders, compare_texts) != NULL;
        free(folder);
    }
    tdestroy(folders, free);
}

/* A file as it is now. */
struct present {
    char *path;
    const char *identity;
    bool missing;
    bool is_removed_at_stops; /* by the rules of a tree */
};

static bool has_rebooted_since(time_t when)
{
    return time(NULL) - (time_t)(clock_read_ns(CLOCK_BOOTTIME) / NS_PER_S) > when;
}

static bool has_same_models(const struct used_path *used, const struct storage *storage)
{
    for (size_t i = 0; i < storage->device_count; i++)
        if (storage->devices[i].model && !strstr(used->storage, storage->devices[i].model))
            return false;
    return true;
}

/* Whether the one volume of `storage` can be among those that the last run on the path describes.
 */
static bool fits_description(const struct used_path *used, const struct storage *storage,
                             bool rebooted)
{
    const struct volume *volume = &storage->volumes[0];
    bool on_device = volume->source && strncmp(volume->source, "/dev/", strlen("/dev/")) == 0;
    bool same_source = !volume->source || list_has(used->storage, ' ', volume->source);

    if (!has_same_models(used, storage))
        return false;
    if (volume->file_system && !list_has(used->storage, ' ', volume->file_system))
        return false;
    if (on_device && same_source)
        return true;
    /* Many volumes have the source "tmpfs", and devices are numbered anew at each boot. */
    return (same_source || (on_device && rebooted)) &&
           (!volume->mount_point || !used->mount_points ||
            list_has(used->mount_points, '\n', volume->mount_point));
}

static bool check_volume(const struct resumed *resumed, const struct used_path *used,
                         const struct present *now, struct error *err)
{
    bool identified = lasting_has_volume(used->identity) && lasting_has_volume(now->identity);
    bool same = !lasting_volumes_differ(used->identity, now->identity);

    if (same && !used->storage)
        return true;

    char *place = now->missing ? path_existing_parent(now->path) : text_copy(now->path);
    struct run_summary described = { 0 };
    struct storage storage;

    storage_describe("", &(struct storage_query){ .path = place, .fd = -1 }, 1, &storage);
    summary_add_volume(&described, storage.volumes[0].file_system, storage.volumes[0].source);
    for (size_t i = 0; i < storage.device_count; i++)
        summary_add_model(&described, storage.devices[i].model);

    bool fits = same && fits_description(used, &storage, has_rebooted_since(resumed->saved_at));
    const char *mount_point = storage.volumes[0].mount_point;

    /* A copy of a file system, such as a restored snapshot, has the identity of the original. */
    same = fits || (same && identified && has_same_models(used, &storage));
    if (same && !fits && described.storage)
        notice_warning("%s was on %s in the finished runs, and is now on %s. If that is a copy, "
                       "the result mixes two disks",
                       now->path, used->storage, described.storage);
    if (!same)
        error_note(err, STATUS_BAD_INPUT,
                   "cannot resume %s: %s is on another volume than in the finished runs, which "
                   "used %s. It is now on %s%s%s. Bring that volume back, or drop --resume to "
                   "start again",
                   resumed->path, now->path, used->storage ? used->storage : used->identity,
                   described.storage ? described.storage : now->identity,
                   mount_point ? ", mounted at " : "", mount_point ? mount_point : "");
    summary_free(&described);
    storage_free(&storage);
    free(place);
    return same;
}

/* With RemoveAfter, every stop removes the file. A new one will do unless its content mattered. */
static bool accept_another_file(const struct resumed *resumed, const struct used_path *used,
                                const struct present *now, struct error *err)
{
    const char *fate = now->missing ? "is gone" : "has been replaced by another file";

    if (used->filled_in > 0 && used->filled_in < used->needed_in && !used->refilled)
        return error_input(err,
                           "cannot resume %s: %s, which time span %" PRIu32
                           " filled for those after it, %s%s. Drop --resume to start again",
                           resumed->path, now->path, used->filled_in, fate,
                           !now->missing              ? ""
                           : now->is_removed_at_stops ? " (in a directory, only RemoveAfter=false "
                                                        "keeps it through a stop)"
                           : used->remove_after       ? " (RemoveAfter)"
                                                      : "");
    if (!(*used->target ? now->is_removed_at_stops : used->remove_after) && used->identity)
        return error_input(err,
                           "cannot resume %s: %s, on which the finished runs were made, %s. Put "
                           "it back, or drop --resume to start again",
                           resumed->path, now->path, fate);
    if (used->written_in > 0 && used->written_in < used->needed_in)
        notice_warning("%s %s, so the remaining runs do not meet what time span %" PRIu32
                       " wrote to it",
                       now->path, fate, used->written_in);
    return true;
}

static bool check_path(const struct resumed *resumed, const struct used_path *used,
                       const struct present *now, struct ledgers *ledgers, struct error *err)
{
    if (!check_volume(resumed, used, now, err))
        return false;
    if (used->needed_in == 0)
        return true;
    if (now->missing || lasting_files_differ(used->identity, now->identity))
        return accept_another_file(resumed, used, now, err);
    if (used->stamped)
        ledgers_inherit(ledgers, used->text, now->identity, used->stamped);
    return true;
}

bool resumed_check_targets(const struct resumed *resumed, struct target_set *target_set,
                           struct ledgers *ledgers, struct error *err)
{
    bool fits = true;

    for (size_t i = 0; fits && i < resumed->count; i++) {
        const struct used_path *used = resumed->items[i];
        struct resumed_file file;
        struct present now = { 0 };

        if (!used->beside_needed)
            continue;
        if (target_set_resume_file(target_set, used->text, used->target, used->size_bytes, &file)) {
            now = (struct present){ text_copy(file.path), file.identity.text, file.is_missing,
                                    !file.is_kept };
        } else {
            now.path = path_resolve_here(used->text, err);
            now.identity = target_set_identity(target_set, used->text);
            now.missing = now.path && access(now.path, F_OK) != 0;
        }
        fits = now.path && check_path(resumed, used, &now, ledgers, err);
        free(now.path);
    }
    return fits;
}
