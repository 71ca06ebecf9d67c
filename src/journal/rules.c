#include "journal/rules.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/notice.h"
#include "host/storage.h"
#include "profile/load.h"
#include "profile/points.h"
#include "target/identity.h"
#include "target/path.h"
#include "target/watchdog.h"

/* ---- The work ---- */

/* A journal may end at any record and must still be true, so nothing may undo a write but another
 * that it would record. */
static const char *obstacle_in(const struct target_spec *target, bool is_first_run)
{
    if (target_has_scenarios(target))
        return "it has file scenarios, and a journal follows only the blocks of a file or device";
    if (target_replays(target) && target_changes_data(target))
        return "its Replay cannot have Verify, whose stamps show what survived";
    if (target->block.trim_percent > 0)
        return "it trims, and a trimmed block cannot be told from a lost one";
    if (target_writes(target) && !target->data.verify)
        return "it writes without Verify, whose stamps show what survived. Add --set Verify=true";
    if (target->place.remove_after)
        return "RemoveAfter would delete the file before it is checked";
    if (!is_first_run && target_rebuilds_file(target))
        return "its Prepare would rebuild the file that an earlier run wrote. Add --set Reuse=true";
    if (!is_first_run && target->place.no_copy_on_write)
        return "NoCopyOnWrite may empty the file that an earlier run wrote. Set it in a batch "
               "of one run first";
    return NULL;
}

static bool flushes(const struct target_spec *target)
{
    return target->block.flush_every > 0 || target->block.flush_at_end;
}

static bool is_durable_during_run(const struct span_spec *span, const struct target_spec *target)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (flushes(&span->targets[i]) && target_writes(&span->targets[i]) &&
            strcmp(span->targets[i].place.path, target->place.path) == 0)
            return true;
    return target_writes_through(target);
}

/* Adds the paths that are written to `written`. */
static bool admit_span(const struct span_spec *span, bool is_first_run, struct names *written,
                       struct error *err)
{
    if (span->continues_on_error)
        return error_input(
            err, "--journal cannot accompany OnError continue: once the drive is back, the "
                 "run would write over what the cut lost. Let the first error end it");
    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        const char *obstacle = obstacle_in(target, is_first_run);

        if (obstacle)
            return error_input(err, "--journal cannot cover %s: %s", target->place.path, obstacle);
        if (!target_writes(target))
            continue;
        if (!names_have(written, target->place.path))
            names_add(written, target->place.path);
        if (!is_durable_during_run(span, target))
            notice_warning("%s: no write is durable before the flush that ends the run, so a cut "
                           "during the run tests nothing. Add write-through (-Sh) or FlushEvery",
                           target->place.path);
    }
    return true;
}

static bool admit_work(const struct profile *profile, struct names *written, struct error *err)
{
    bool admitted = true;

    for (size_t span = 0; admitted && span < profile->span_count; span++) {
        const struct experiment_spec *experiment = profile->spans[span].experiment;
        bool repeats = experiment && (experiment->repeat > 1 || experiment_is_search(experiment));

        for (size_t i = 0; admitted && i < span_point_count(&profile->spans[span]); i++) {
            struct span_point point;

            profile_point(profile, span, i, &point);
            admitted = admit_span(&point.span,
                                  span == 0 && i == 0 && !repeats && !load_needs_most(&point.span),
                                  written, err);
            span_point_free(&point);
        }
    }
    return admitted && (written->count > 0 ||
                        error_input(err, "--journal has nothing to record, since no target writes. "
                                         "Add -w100 -Sh --set Verify=true, or use -X power-cut"));
}

/* ---- The place ---- */

/* "nvme0n1" and "nvme0n2" are namespaces of one drive. */
static bool is_same_drive(const struct device *a, const struct device *b)
{
    size_t length = text_starts_with(a->name, "nvme") ? 4 + strspn(a->name + 4, "0123456789") : 0;

    return a == b || (length > 0 && strncmp(a->name, b->name, length + 1) == 0);
}

static const char *shared_drive(const struct storage *storage, const struct volume *a,
                                const struct volume *b)
{
    for (size_t i = 0; i < a->bottom.count; i++)
        for (size_t k = 0; k < b->bottom.count; k++)
            if (is_same_drive(&storage->devices[a->bottom.items[i]],
                              &storage->devices[b->bottom.items[k]]))
                return storage->devices[a->bottom.items[i]].name;
    return NULL;
}

/* The file system of the path, or of the file behind the lowest loop device below it. That tells
 * where no device shows, as with FUSE, NFS and tmpfs. 0 for any other device. */
static uint64_t lowest_file_system(const struct storage *storage,
                                   const struct storage_target *target)
{
    const struct volume *volume = &storage->volumes[target->volume];
    const char *path = target->path;

    for (size_t i = 0; i < volume->bottom.count; i++)
        if (storage->devices[volume->bottom.items[i]].kind == DEVICE_LOOP)
            path = storage->devices[volume->bottom.items[i]].detail;

    struct identity identity = identity_at_a_glance(path);

    return identity.kind == TARGET_DEVICE ? 0 : identity.dev;
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* The source of a ZFS mount is "pool/dataset". */
static bool is_same_pool(const struct volume *a, const struct volume *b)
{
    return is_same_text(a->file_system, "zfs") && is_same_text(b->file_system, "zfs") &&
           strcspn(a->source, "/") == strcspn(b->source, "/") &&
           strncmp(a->source, b->source, strcspn(a->source, "/")) == 0;
}

static bool is_in_memory(const struct storage *storage, const struct volume *volume)
{
    for (size_t i = 0; i < volume->bottom.count; i++)
        if (storage->devices[volume->bottom.items[i]].in_memory)
            return true;
    return volume->kind == VOLUME_MEMORY;
}

/* The path, or else the nearest folder above it that exists. Free it. */
static char *nearest_to(const char *path)
{
    char *real = path_canonical(path);

    if (identity_at_a_glance(real).kind != TARGET_MISSING)
        return real;

    char *parent = path_existing_parent(real);

    free(real);
    return parent;
}

static bool check_apart(const char *journal, const char *target, struct error *err)
{
    char *paths[] = { nearest_to(journal), nearest_to(target) };
    const struct storage_query queries[] = { { paths[0], .fd = -1 }, { paths[1], .fd = -1 } };
    struct storage storage;

    storage_describe("", queries, COUNT_OF(queries), &storage);

    const struct volume *own = &storage.volumes[storage.targets[0].volume];
    const struct volume *tested = &storage.volumes[storage.targets[1].volume];
    uint64_t file_system = lowest_file_system(&storage, &storage.targets[0]);
    const char *shared = shared_drive(&storage, own, tested);

    if (!shared &&
        (is_same_pool(own, tested) ||
         (is_same_text(own->server, tested->server) && is_same_text(own->share, tested->share)) ||
         (file_system && file_system == lowest_file_system(&storage, &storage.targets[1]))))
        shared = "one file system";
    if (shared)
        error_note(err, STATUS_FAILED,
                   "the journal %s is on the same device as the target %s (%s), so a cut that "
                   "loses writes could lose their records too. Put it on other storage",
                   journal, target, shared);
    else if (is_same_text(own->server, tested->server))
        watchdog_warning("the journal %s is on the same server as the target, and may be on the "
                         "same drives there",
                         journal);
    if (!shared && is_in_memory(&storage, own))
        watchdog_warning("the journal %s is in memory. Cut only the target's power: if this "
                         "machine loses its own, the journal is gone",
                         journal);
    else if (!shared && (own->ignores_flushes || own->without_barriers))
        watchdog_warning("the journal %s is on a file system that is mounted to ignore flushes, "
                         "so a cut of its power may lose the latest records",
                         journal);
    storage_free(&storage);
    free(paths[0]);
    free(paths[1]);
    return !shared;
}

struct placing {
    const char *journal;
    const struct names *written;
    uint64_t timeout_ns;
};

static bool admit_place(void *context, struct error *err)
{
    const struct placing *placing = context;
    bool admitted = true;

    for (size_t i = 0; admitted && i < placing->written->count; i++) {
        const char *text = placing->written->items[i];

        watchdog_attend(text, placing->timeout_ns);
        if (path_names_directory(text))
            return error_input(err,
                               "--journal cannot cover %s: the files of a directory are removed "
                               "after the batch. Name a file in it, such as %s/test.dat",
                               text, text);

        char *path = path_resolve_here(text, err);

        admitted = path && check_apart(placing->journal, path, err);
        free(path);
    }
    return admitted;
}

bool journal_admit(const struct profile *profile, const char *path, struct error *err)
{
    struct names written = { 0 };
    bool admitted =
        admit_work(profile, &written, err) &&
        watchdog_run(admit_place,
                     &(struct placing){ path, &written, profile->spans[0].io_timeout_ns },
                     &(struct watchdog_hooks){ 0 }, err);

    names_free(&written);
    return admitted;
}
