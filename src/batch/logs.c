#include "batch/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "profile/points.h"
#include "store/log_rows.h"
#include "store/occupant.h"
#include "store/replacement.h"

enum { MOST_FILES = 100000 };

/* ---- Names ---- */

/* NULL if the target does not log that figure. The ending is fixed, so that a stranger's profile
 * cannot name any file it likes. */
static char *name_of(const struct profile *profile, struct run_label label,
                     const struct log_spec *spec, enum log_figure figure)
{
    static const char *const words[FIGURE_COUNT] = { "bw", "iops", "lat", "clat", "slat" };
    const struct experiment_spec *experiment = profile->spans[label.span - 1].experiment;
    const char *prefix = figure == FIGURE_BANDWIDTH ? spec->bandwidth_prefix
                         : figure == FIGURE_IOPS    ? spec->iops_prefix
                                                    : spec->latency_prefix;
    bool has_points = experiment && experiment->point_count > 1;
    bool has_rounds = experiment && experiment->repeat > 1;

    if (!prefix)
        return NULL;

    char *name = text_copy(prefix);

    if ((has_points || has_rounds) && profile->span_count > 1)
        text_append(&name, ".span%" PRIu32, label.span);
    if (has_points)
        text_append(&name, ".point%" PRIu32, label.point);
    if (has_rounds)
        text_append(&name, ".round%" PRIu32, label.round);
    text_append(&name, "_%s", words[figure]);
    if (spec->number > 0 && spec->number_in_name)
        text_append(&name, ".%" PRIu32, spec->number);
    text_append(&name, ".log");
    return name;
}

/* One figure of one target in one run. */
struct entry {
    char *name;
    char *path; /* the same for two spellings of a name */
    enum log_figure figure;
    size_t target;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->path, b->path);

    return order ? order : (a->target > b->target) - (a->target < b->target);
}

/* Those of one file are together, in the order of their targets. */
static struct entry *list_entries(const struct profile *profile, const struct span_spec *span,
                                  struct run_label label, size_t *count)
{
    struct entry *entries = NULL;

    *count = 0;
    for (size_t i = 0; i < span->target_count; i++) {
        for (enum log_figure figure = 0; figure < FIGURE_COUNT; figure++) {
            char *name = name_of(profile, label, &span->targets[i].log, figure);

            if (name)
                *ARRAY_APPEND(entries, *count) =
                    (struct entry){ name, replacement_resolve(name), figure, i };
        }
    }
    if (entries)
        qsort(entries, *count, sizeof *entries, compare_entries);
    return entries;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct log_file *)left)->path, ((const struct log_file *)right)->path);
}

static int compare_files(const void *left, const void *right)
{
    const struct log_file *a = left, *b = right;
    int order = compare_paths(a, b);

    return order ? order : compare_u32(&a->first_span, &b->first_span);
}

static void add_point(struct logs *logs, uint32_t span, uint32_t index)
{
    const struct experiment_spec *experiment = logs->profile->spans[span].experiment;
    struct span_point point;
    size_t count = 1;

    profile_point(logs->profile, span, index, &point);
    for (uint32_t round = 1;
         round <= (experiment ? experiment->repeat : 1) && count > 0 && logs->count <= MOST_FILES;
         round++) {
        struct entry *entries = list_entries(
            logs->profile, &point.span, (struct run_label){ span + 1, index + 1, round }, &count);

        for (size_t i = 0; i < count; i++)
            *ARRAY_APPEND(logs->files, logs->count) =
                (struct log_file){ entries[i].name, entries[i].path, span + 1 };
        free(entries);
    }
    span_point_free(&point);
}

static void free_file(struct log_file *file)
{
    free(file->name);
    free(file->path);
}

bool logs_init(struct logs *logs, const struct profile *profile, struct error *err)
{
    size_t kept = 0;

    *logs = (struct logs){ .profile = profile };
    for (uint32_t span = 0; span < profile->span_count; span++)
        for (uint32_t i = 0;
             span_has_logs(&profile->spans[span]) && i < span_point_count(&profile->spans[span]);
             i++)
            add_point(logs, span, i);
    if (logs->count > MOST_FILES)
        return error_input(err, "the batch has more than 100,000 logs, over all its targets and "
                                "runs; log fewer of them");
    if (!logs->files)
        return true;
    qsort(logs->files, logs->count, sizeof *logs->files, compare_files);
    for (size_t i = 0; i < logs->count; i++) {
        if (kept > 0 && compare_paths(&logs->files[kept - 1], &logs->files[i]) == 0)
            free_file(&logs->files[i]);
        else
            logs->files[kept++] = logs->files[i];
    }
    logs->count = kept;
    return true;
}

void logs_free(struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        free_file(&logs->files[i]);
    free(logs->files);
    *logs = (struct logs){ 0 };
}

/* ---- Checking ---- */

/* A link may have come along with the profile, and lead anywhere. */
static bool is_plain_name(const char *name, struct error *err)
{
    struct stat file;

    if (lstat(name, &file) == 0 && S_ISLNK(file.st_mode))
        return error_set(err, "cannot write the log %s: it is a symbolic link", name);
    return !replacement_is_stream(name) ||
           error_set(err, "cannot write the log %s: it is a pipe, a device or a standard stream",
                     name);
}

/* A batch may have more logs than descriptors, so none stays claimed. */
bool logs_check(const struct logs *logs, struct error *err)
{
    bool writable = true;

    for (size_t i = 0; writable && i < logs->count; i++) {
        struct destination destination;

        if (!is_plain_name(logs->files[i].name, err))
            return false;
        writable = destination_claim(&destination, logs->files[i].name, false, err);
        destination_release(&destination);
    }
    return writable;
}

/* ---- Writing ---- */

/* One file of one run. */
struct writing {
    const struct span_spec *span;
    const struct outcome *outcome;
    const struct entry *entries;
    size_t entry_count;
    bool adds; /* to what an earlier time span wrote */
};

static bool are_added_up(const struct writing *writing, size_t first, size_t second)
{
    const struct log_spec *a = &writing->span->targets[first].log;
    const struct log_spec *b = &writing->span->targets[second].log;

    return a->number == b->number && a->interval_ms == b->interval_ms && a->peaks == b->peaks &&
           a->offsets == b->offsets && a->unix_time == b->unix_time &&
           writing->outcome->targets[first].opens_ns == writing->outcome->targets[second].opens_ns;
}

static void print_entries(const struct writing *writing, FILE *out)
{
    const struct entry *entries = writing->entries;
    const struct outcome_target *targets = writing->outcome->targets;
    bool *printed = memory_zeroed(writing->entry_count, sizeof *printed);
    struct log_source source = { .targets = memory_zeroed(writing->entry_count,
                                                          sizeof(struct outcome_target *)) };

    for (size_t first = 0; writing->outcome->window_ns > 0 && first < writing->entry_count;
         first++) {
        size_t target = entries[first].target;

        if (printed[first])
            continue;
        source.spec = &writing->span->targets[target].log;
        source.start_wall_ns = writing->outcome->start_wall_ns + targets[target].opens_ns;
        source.target_count = 0;
        for (size_t i = first; i < writing->entry_count; i++) {
            if (are_added_up(writing, target, entries[i].target)) {
                source.targets[source.target_count++] = &targets[entries[i].target];
                printed[i] = true;
            }
        }

        uint64_t full_ns = log_rows_print(out, entries->figure, &source);

        if (full_ns != TIME_NEVER)
            notice_warning("%s: the log holds only the first %s of the run, because a thread ran "
                           "out of room for rows (Log.MostRows, or its share of a quarter of the "
                           "free memory); a longer interval needs fewer",
                           entries->name, units_time((double)full_ns).text);
    }
    free(source.targets);
    free(printed);
}

/* False, with errno set, if reading fails. */
static bool copy_earlier(const char *path, FILE *out)
{
    FILE *in = fopen(path, "re");
    char buffer[BUFSIZ];

    if (!in)
        return false;
    for (size_t bytes; (bytes = fread(buffer, 1, sizeof buffer, in)) > 0;)
        fwrite(buffer, 1, bytes, out);

    bool copied = !ferror(in);

    fclose(in);
    return copied;
}

static bool fill(const struct writing *writing, int fd, struct error *err)
{
    const char *name = writing->entries->name;
    FILE *out = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");

    if (!out)
        return error_system(err, errno, "cannot write %s", name);

    bool filled = !writing->adds || occupant_of(name) != OCCUPANT_REPORT || copy_earlier(name, out);

    print_entries(writing, out);
    filled = filled && !ferror(out);
    return (fclose(out) == 0 && filled) || error_system(err, errno, "cannot write %s", name);
}

static bool replace(const struct writing *writing, const struct destination *destination,
                    struct error *err)
{
    struct replacement replacement;

    if (!replacement_begin(&replacement, destination, err))
        return false;
    if (!fill(writing, replacement.fd, err)) {
        replacement_abandon(&replacement);
        return false;
    }
    if (!replacement_commit(&replacement, NULL, err))
        return false;
    close(replacement.fd);
    return true;
}

/* Looking for what killed batches have left reads the whole folder, so only one file `tidies`. */
static bool save_file(const struct writing *writing, bool tidies, struct error *err)
{
    struct destination destination;

    if (!is_plain_name(writing->entries->name, err))
        return false;

    bool saved = destination_claim(&destination, writing->entries->name, false, err);

    if (saved && tidies)
        destination_prepare(&destination);
    saved = saved && replace(writing, &destination, err);
    destination_release(&destination);
    return saved;
}

bool logs_save(const struct logs *logs, const struct span_spec *span, struct run_label label,
               const struct outcome *outcome, struct error *err)
{
    size_t count;
    bool saved = true;

    /* A run that ends the batch before it has measured leaves an earlier command's logs alone. */
    if ((outcome->window_ns == 0 && outcome->end != END_COMPLETE) || !span_has_logs(span))
        return true;

    struct entry *entries = list_entries(logs->profile, span, label, &count);

    for (size_t first = 0, end; first < count; first = end) {
        const struct log_file *file =
            bsearch(&(struct log_file){ .path = entries[first].path }, logs->files, logs->count,
                    sizeof *logs->files, compare_paths);

        for (end = first + 1; end < count && strcmp(entries[end].path, entries[first].path) == 0;)
            end++;
        saved &= save_file(&(struct writing){ span, outcome, entries + first, end - first,
                                              file && file->first_span < label.span },
                           first == 0, err);
    }
    for (size_t i = 0; i < count; i++) {
        free(entries[i].name);
        free(entries[i].path);
    }
    free(entries);
    return saved;
}
