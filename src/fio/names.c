#include "fio/names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/names.h"
#include "profile/groups.h"
#include "target/path.h"

/* Splits at each colon that has no backslash before it, and leaves out empty parts. Stops once
 * there are more than any time span can have. */
static void split_paths(const char *text, struct names *paths)
{
    char *part = text_copy(text);

    for (size_t length = 0; paths->count <= LIMIT_TARGETS; text++) {
        if (*text && *text != ':') {
            text += text[0] == '\\' && text[1] == ':';
            part[length++] = *text;
            continue;
        }
        part[length] = '\0';
        if (length > 0)
            *ARRAY_APPEND(paths->items, paths->count) = text_copy(part);
        length = 0;
        if (!*text)
            break;
    }
    free(part);
}

/* fio reads a section's filename after the rest of that section, but arguments in their order. */
static bool is_read_before(const struct job_setting *setting, const struct job_setting *filename)
{
    return setting->order < filename->order ||
           (filename->origin.line > 0 && setting->section == filename->section);
}

/* The entry of a list of directories that falls to this clone, or NULL. To be freed. */
static char *directory_for(const struct job_setting *directory, uint32_t clone)
{
    struct names list = { 0 };

    if (directory->text)
        split_paths(directory->text, &list);

    char *chosen = list.count > 0 ? text_copy(list.items[clone % list.count]) : NULL;
    names_free(&list);
    return chosen;
}

struct given_name {
    char *name; /* NULL if there are too few */
    const struct job_setting *setting;
    size_t count; /* of all the names */
};

/* A filename adds to those before it, where every other option replaces them. */
static struct given_name find_given_name(const struct job *job, size_t number)
{
    const struct job_setting **settings = NULL;
    size_t setting_count = 0;
    struct given_name found = { 0 };
    struct names names = { 0 };

    for (const struct job_setting *setting = job->settings[JOB_FILENAME];
         setting->order > 0 && setting_count <= LIMIT_TARGETS; setting = setting->earlier)
        *ARRAY_APPEND(settings, setting_count) = setting; // NOLINT(bugprone-sizeof-expression)
    while (setting_count > 0 && names.count <= number) {
        found.setting = settings[--setting_count];
        split_paths(found.setting->text, &names);
    }
    found.count = names.count;
    found.name = number < names.count ? text_copy(names.items[number]) : NULL;
    names_free(&names);
    free(settings);
    return found;
}

uint32_t fio_file_count(const struct job *job)
{
    uint64_t most = job_number(job, JOB_NRFILES);

    if (!job_states(job, JOB_FILENAME))
        return (uint32_t)most;
    if (is_read_before(job->settings[JOB_NRFILES], job->settings[JOB_FILENAME]))
        most = UINT32_MAX;
    return (uint32_t)max_u64(min_u64(find_given_name(job, SIZE_MAX).count, most), 1);
}

static bool skip_word(const char **text, const char *word)
{
    bool matches = strncasecmp(*text, word, strlen(word)) == 0;

    *text += matches ? strlen(word) : 0;
    return matches;
}

static char *generate_name(const struct job_target *target)
{
    const char *section = target->job->section;
    struct strbuf name;

    /* fio asks whether a job's name is that of a device. Here the name alone must tell. */
    if (target->file_count == 1 && text_starts_with(section, "/dev/") &&
        !text_starts_with(section, "/dev/shm/"))
        return text_copy(section);
    strbuf_open(&name);
    for (const char *format = job_text(target->job, JOB_FILENAME_FORMAT);
         *format && ftell(name.stream) <= PATH_MAX;) {
        if (skip_word(&format, "$jobname"))
            fputs(section, name.stream);
        else if (skip_word(&format, "$jobnum"))
            fprintf(name.stream, "%u", target->clone);
        else if (skip_word(&format, "$filenum"))
            fprintf(name.stream, "%u", target->file);
        else if (!skip_word(&format, "$clientuid"))
            fputc(*format++, name.stream);
    }
    strbuf_close(&name);
    return name.text;
}

/* Those that a name such as a/b/file may need created. */
static uint32_t directories_in(const char *name)
{
    uint32_t count = 0;

    for (size_t length; name[length = strcspn(name, "/")]; name += length + 1)
        count += length > strspn(name, ".");
    return count;
}

/* A profile would take it for a template or a Windows path, or drop its first blank. */
static bool needs_dot_slash(const char *path)
{
    return strchr("*#\\ \t", path[0]) || (path[0] != '/' && (path[1] == ':' || strchr(path, '\\')));
}

static bool put_path(const struct job_target *target, enum job_option cause, const char *directory,
                     const char *name)
{
    bool has_slash = directory && directory[strlen(directory) - 1] == '/';
    char *path =
        directory ? text_format("%s%s%s", directory, has_slash ? "" : "/", name) : text_copy(name);
    bool is_template = path_is_per_rank(path) || groups_has_mark(path);
    bool is_valid = false;

    if (!*name || strcmp(path, "-") == 0)
        job_refuse(target, cause, "a target is a file or a block device, and this names none");
    else if (strlen(path) >= PATH_MAX)
        job_refuse(target, cause, "the path is too long");
    else if (is_template)
        job_refuse(target, directory && strchr(directory, '{') ? JOB_DIRECTORY : cause,
                   "in the path %.200s, a profile would replace {n}, {n0}, {rank} or {host}", path);
    else
        is_valid = job_put_text(target, target->node, F_PATH, cause, "%s%s",
                                needs_dot_slash(path) ? "./" : "", path);

    /* `directory` must exist, and what a name adds to it is created. */
    uint32_t levels = directories_in(name);
    if (path[0] == '/' ? directory != NULL : levels > 0)
        job_set(target, F_NEW_DIRECTORIES, cause, min_u64(levels, PATH_MAX));
    job_set(target, F_ALLOW_DIRECTORY, cause, false);
    free(path);
    return is_valid;
}

bool fio_put_path(const struct job_target *target)
{
    const struct job *job = target->job;
    const struct job_setting *directories = job->settings[JOB_DIRECTORY];
    enum job_option cause = JOB_FILENAME;
    char *name, *directory;

    if (job_states(job, JOB_FILENAME)) {
        struct given_name given = find_given_name(job, target->file);

        if (!given.name)
            return job_refuse(target, cause, "it names no file");
        while (!is_read_before(directories, given.setting))
            directories = directories->earlier;
        if (directories != job->settings[JOB_DIRECTORY] && target->clone == 0)
            job_warn(target, JOB_DIRECTORY, "does not apply to %.200s, which was named before it",
                     given.name);
        name = given.name;
        directory = directory_for(directories, 0);
    } else {
        cause = job_states(job, JOB_FILENAME_FORMAT) ? JOB_FILENAME_FORMAT : JOB_NAME;
        name = generate_name(target);
        directory = directory_for(directories, target->clone);
    }

    bool is_valid = put_path(target, cause, directory, name);
    free(name);
    free(directory);
    return is_valid;
}
