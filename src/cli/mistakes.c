#include "cli/mistakes.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/notice.h"
#include "cli/flags.h"
#include "cli/options.h"
#include "profile/fields.h"
#include "profile/shipped.h"
#include "profile/suggest.h"

/* A path with {rank} or {host} stands for others. */
static bool is_missing(const char *path)
{
    struct stat status;

    return !strchr(path, '{') && lstat(path, &status) != 0 && errno == ENOENT;
}

/* Otherwise a missing target may be created, replaced or left out. */
static bool needs_every_target(const struct options *options)
{
    const struct profile_request *request = &options->request;

    for (size_t i = 0; i < request->edit_count; i++)
        if (strcasestr(request->edits[i].key, "FileSize") ||
            strcasestr(request->edits[i].key, "Path"))
            return false;
    return !request->path && !options->resume && request->only.count + request->skip.count == 0;
}

static bool may_accompany_profile(const char *key)
{
    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag->with_profile && flag->key && strcmp(flag->key, key) == 0)
            return true;
    return false;
}

/* Whoever gives flags such as -b4K is not trying to run a profile. */
static bool describes_workload(const struct profile_request *request)
{
    for (size_t i = 0; i < request->edit_count; i++)
        if (!may_accompany_profile(request->edits[i].key))
            return true;
    return false;
}

static bool ends_in_xml(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && strcasecmp(dot, ".xml") == 0;
}

/* A name such as mybackup or backup.dat is a file's, however near it is. */
static bool may_mean(const char *typed, const char *name, const struct profile_request *request)
{
    size_t stem_length = strlen(typed) - (ends_in_xml(typed) ? 4 : 0);

    if (stem_length == strlen(name) && strncasecmp(typed, name, stem_length) == 0)
        return true;
    return !describes_workload(request) && strcspn(typed, "./") >= stem_length &&
           tolower((unsigned char)*typed) == *name;
}

/* The option that a word such as report or hlep stands for, as a command would; or NULL. */
static const char *option_meant(const char *typed, const struct profile_request *request)
{
    struct suggestion nearest = { .typed = typed };

    for (const struct long_option *option = long_options; option->name; option++)
        if (option->action != ACTION_RUN || strcmp(option->name, "--report") == 0)
            suggestion_offer(&nearest, option->name + 2);
    if (strcmp(typed, "profiles") == 0)
        return "list-profiles";
    return nearest.best && may_mean(typed, nearest.best, request) ? nearest.best : NULL;
}

/* The target to show in a command that runs the one at `index` as its profile. */
static const char *other_target(const struct profile_request *request, size_t index)
{
    return request->target_count == 2 ? request->targets[!index] : "TARGET";
}

static bool refuse_name(const struct profile_request *request, size_t index, struct error *err)
{
    const char *typed = request->targets[index];
    const char *option = index == 0 ? option_meant(typed, request) : NULL;
    char *profile = shipped_nearest(typed);
    bool means_profile = profile && may_mean(typed, profile, request);
    bool mistaken = (means_profile || option) && is_missing(typed);

    if (mistaken && means_profile)
        error_note(err, STATUS_FAILED,
                   "there is no file %s; did you mean the shipped profile? diskspd -X %s %s", typed,
                   profile, other_target(request, index));
    else if (mistaken)
        error_note(err, STATUS_FAILED, "there is no file %s; did you mean --%s?", typed, option);
    free(profile);
    return !mistaken;
}

static bool cannot_start(const struct profile_request *request, const char *path)
{
    struct stat status;

    for (size_t i = 0; i < request->target_count; i++)
        if (is_missing(request->targets[i]))
            return true;
    return !describes_workload(request) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (uint64_t)status.st_size < fields[F_BLOCK_SIZE].fallback;
}

/* The file is not read to see what it holds: it may be a target after all, and be cached by that.
 */
static bool refuse_xml(const struct profile_request *request, size_t index, struct error *err)
{
    const char *path = request->targets[index];
    char *advice =
        text_format("To run a profile: diskspd -X %s %s", path, other_target(request, index));
    bool fails = cannot_start(request, path);

    if (request->target_count == 1)
        text_append(&advice, ". To show a result: diskspd --report %s", path);
    if (is_missing(path))
        error_note(err, STATUS_FAILED, "there is no file %s. %s", path, advice);
    else if (fails)
        error_note(err, STATUS_FAILED, "%s was taken for a target to measure. %s", path, advice);
    else if (!describes_workload(request))
        notice_warning("%s is taken for a target to measure. %s", path, advice);
    free(advice);
    return !fails;
}

bool mistakes_refuse(const struct options *options, struct error *err)
{
    const struct profile_request *request = &options->request;

    if (!needs_every_target(options))
        return true;
    for (size_t i = 0; i < request->target_count; i++)
        if (!refuse_name(request, i, err))
            return false;
    for (size_t i = 0; i < request->target_count; i++)
        if (ends_in_xml(request->targets[i]))
            return refuse_xml(request, i, err);
    return true;
}
