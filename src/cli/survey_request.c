#include "cli/survey_request.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/notice.h"
#include "base/units.h"
#include "cli/flags.h"
#include "cli/options.h"
#include "plan/target_set.h"
#include "profile/fields.h"
#include "profile/shipped.h"
#include "survey/parts.h"
#include "target/filesystem.h"
#include "target/identity.h"
#include "target/path.h"

/* Filling more would take the slowest storage that it is meant for over a minute. */
#define MOST_BYTES (512 * MIB)
#define LEAST_BYTES (2 * MIB)

/* Percent of the free space. With the file system's own needs, these stay below a tenth. */
enum { DATA_PERCENT = 7, SMALL_FILES_PERCENT = 2 };

struct look {
    const char *path;
    uint64_t timeout_ns;
    struct identity identity;
    struct filesystem filesystem; /* of a directory, or of that of a missing file */
};

static bool look_at_path(struct look *look, const char *path, struct error *err)
{
    if (!identity_of_path(path, &look->identity, err))
        return false;

    bool is_device = look->identity.kind == TARGET_DEVICE;
    char *parent = path_parent(path);
    int fd = open(look->identity.kind == TARGET_MISSING ? parent : path,
                  (is_device ? O_RDONLY | O_NONBLOCK : O_PATH) | O_CLOEXEC);
    bool seen = fd >= 0 || error_system(err, errno, "cannot open %s", path);

    if (seen && is_device)
        seen = identity_of_fd(fd, path, &look->identity, err);
    else if (seen)
        look->filesystem = filesystem_of(fd);
    if (fd >= 0)
        close(fd);
    free(parent);
    return seen;
}

static bool look_at(void *context, struct error *err)
{
    struct look *look = context;

    watchdog_attend(look->path, look->timeout_ns);

    char *path = path_resolve(look->path, 0, NULL, err);
    bool seen = path && look_at_path(look, path, err);

    free(path);
    return seen;
}

/* Limits and repeats describe none, so they get the survey's refusal and not some other test. */
static bool describes_workload(const struct profile_edit *edit)
{
    static const char *const keys[] = {
        "ResultFormat", "Verbose",           "VerboseStats",
        "Progress",     "Experiment.Repeat", "Experiment.Precision"
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(edit->key, keys[i]) == 0)
            return false;
    return edit->kind != EDIT_REQUIRE;
}

bool survey_request_default(struct options *options, struct error *err)
{
    struct profile_request *request = &options->request;

    if (request->path || request->target_count != 1)
        return true;
    for (size_t i = 0; i < request->edit_count; i++)
        if (describes_workload(&request->edits[i]))
            return true;

    struct look look = { request->targets[0], fields[F_IO_TIMEOUT].fallback, .identity = { 0 } };

    /* What is wrong with any other path is for the guard to say. */
    if (!watchdog_run(look_at, &look, &(struct watchdog_hooks){ 0 }, err))
        return !watchdog_gave_up();
    if (S_ISDIR(look.identity.mode))
        request->path = shipped_built_in("survey");
    return true;
}

static bool span_writes(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (!target_has_scenarios(&span->targets[i]) && target_changes_data(&span->targets[i]))
            return true;
    return false;
}

static bool may_write(const struct options *options, const struct profile *profile)
{
    /* The user wants it written, and should hear from the guard why that cannot be. */
    if (options->overwrite_count > 0)
        return true;

    struct target_set *set = target_set_new(
        &(struct target_set_policy){ .overwrite_variable = getenv("DISKSPD_OVERWRITE") });
    struct error refusal;

    for (size_t i = 0; i < profile->span_count; i++)
        if (span_writes(&profile->spans[i]))
            target_set_declare(set, &profile->spans[i]);

    bool may = target_set_guard(set, &refusal);

    target_set_finish(set);
    if (!may && !options->quiet)
        notice_info("the survey will only read: %s", refusal.text);
    return may;
}

static void set_for_block_targets(struct options *fitted, const struct profile *profile,
                                  const char *element, const char *value)
{
    struct names done = { 0 };

    for (const struct span_spec *span = profile->spans; span < profile->spans + profile->span_count;
         span++) {
        if (span_has_scenarios(span) || names_have(&done, span->targets->name))
            continue;

        char *key = text_format("%s.%s", span->targets->name, element);

        flags_add_edit(fitted, EDIT_SET, key, value, "the survey");
        names_add(&done, span->targets->name);
        free(key);
    }
    names_free(&done);
}

static void set_size(struct options *fitted, const struct profile *profile, const char *element,
                     uint64_t bytes)
{
    char *value = text_format("%" PRIu64, bytes);

    set_for_block_targets(fitted, profile, element, value);
    free(value);
}

static bool size_new_file(struct options *fitted, const struct profile *profile,
                          const struct look *look, struct error *err)
{
    uint64_t free_bytes = look->filesystem.free_bytes;
    uint64_t bytes = round_down(min_u64(free_bytes / 100 * DATA_PERCENT, MOST_BYTES), MIB);

    if (bytes < LEAST_BYTES)
        return error_set(err,
                         "a survey needs %s of free space, of which it uses a tenth; %s has %s",
                         units_size(round_up(LEAST_BYTES * 100 / DATA_PERCENT, MIB)).text,
                         look->path, units_size(free_bytes).text);
    set_size(fitted, profile, "FileSize", bytes);
    return true;
}

static void limit_small_files(struct options *fitted, const struct profile *profile,
                              const struct filesystem *filesystem)
{
    /* The block of a share is the size of its transfers. */
    uint64_t each_bytes = min_u64(max_u64(filesystem->block_bytes, 4 * KIB), 128 * KIB);
    uint64_t most = min_u64(filesystem->free_bytes / 100 * SMALL_FILES_PERCENT / each_bytes,
                            filesystem->free_inodes / 10);

    for (const struct span_spec *span = profile->spans; span < profile->spans + profile->span_count;
         span++) {
        const struct files_spec *files = &span->targets->files;

        if (files->set_count == 1 && files->sets->count > most) {
            char *key = text_format("%s.FileSets.FileSet.Count", span->name);
            char *value = text_format("%" PRIu64, max_u64(most, span->targets->threads.count));

            flags_add_edit(fitted, EDIT_SET, key, value, "the survey");
            free(key);
            free(value);
        }
    }
}

/* Puts into `fitted` the edits that the target calls for, and the time spans to skip. */
static bool fit(const struct options *options, const struct profile *profile,
                struct options *fitted, struct error *err)
{
    const struct target_spec *first = profile->spans->targets;
    struct look look = { first->place.path, profile->spans->io_timeout_ns, .identity = { 0 } };

    if (!parts_check(profile, err) ||
        !watchdog_run(look_at, &look, &(struct watchdog_hooks){ 0 }, err))
        return false;

    bool is_directory = S_ISDIR(look.identity.mode);
    bool is_missing = look.identity.kind == TARGET_MISSING;
    bool is_empty = look.identity.kind == TARGET_FILE && look.identity.size_bytes == 0;
    bool has_content = !is_directory && !is_missing && !is_empty;
    bool writes = !has_content || may_write(options, profile);
    uint64_t size_bytes = look.identity.size_bytes, stated_bytes = first->place.file_bytes;

    if (watchdog_gave_up())
        return error_set(err, "%s does not answer", look.path);
    if (has_content && look.identity.kind != TARGET_OTHER &&
        max_u64(size_bytes, stated_bytes) < LEAST_BYTES)
        return error_set(err, "%s holds %s, and a survey needs %s. Name its directory instead",
                         look.path, units_size(size_bytes).text, units_size(LEAST_BYTES).text);
    /* The profile's text cannot hold every path. */
    flags_add_edit(fitted, EDIT_SET, "Path", "*1", "the survey");
    *ARRAY_APPEND(fitted->request.targets, fitted->request.target_count) = text_copy(look.path);
    /* tmpfs has no cache to bypass, and before Linux 6.6 it refuses the attempt. */
    if (look.filesystem.in_memory)
        set_for_block_targets(fitted, profile, "DisableOSCache", "false");
    if (!has_content && stated_bytes == 0 && !size_new_file(fitted, profile, &look, err))
        return false;
    if (is_directory)
        limit_small_files(fitted, profile, &look.filesystem);
    if (is_missing && !first->place.keep_after)
        set_for_block_targets(fitted, profile, "RemoveAfter", "true");
    if (has_content && writes && first->block.max_offset == 0)
        set_size(fitted, profile, "MaxFileSize",
                 stated_bytes ? stated_bytes : round_down(min_u64(size_bytes, MOST_BYTES), MIB));
    for (const struct span_spec *span = profile->spans; span < profile->spans + profile->span_count;
         span++)
        if (span_has_scenarios(span) ? !is_directory
                                     : (span_writes(span) && !writes) ||
                                           (!has_content && strcmp(span->name, "fill") == 0))
            names_add(&fitted->request.skip, span->name);
    return true;
}

static void swap_names(struct names *a, struct names *b)
{
    struct names kept = *a;

    *a = *b;
    *b = kept;
}

/* From the profile's text, since its source may be standard input. */
static struct profile *read_again(struct profile *asked, struct profile_request request,
                                  struct error *err)
{
    struct diagnostics list = { 0 };

    request.text = asked->text;

    struct profile *profile = profile_read(&request, &list);

    if (profile) {
        profile->source_path = asked->source_path;
        asked->source_path = NULL;
        swap_names(&profile->base_paths, &asked->base_paths);
        swap_names(&profile->applied_variants, &asked->applied_variants);
    } else {
        diagnostics_to_error(&list, err);
    }
    diagnostics_free(&list);
    return profile;
}

struct profile *survey_request_fit(const struct options *options, struct profile *asked,
                                   struct error *err)
{
    struct options fitted = { .request.purpose = PURPOSE_RUN };
    struct profile *profile =
        fit(options, asked, &fitted, err) ? read_again(asked, fitted.request, err) : NULL;

    options_free(&fitted);
    profile_free(asked);
    return profile;
}
