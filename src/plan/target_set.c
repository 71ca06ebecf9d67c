/* The table of what a batch names, built from its time spans. */
#include "plan/files_table.h"

#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "target/path.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct name *)a)->text, ((const struct name *)b)->text);
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->key, ((const struct item *)b)->key);
}

static struct item *find_item(const struct target_set *files, char *key)
{
    struct item **found = tfind(&(struct item){ .key = key }, &files->item_tree, compare_items);

    return found ? *found : NULL;
}

static char *key_of(const struct identity *identity)
{
    return text_format("%d:%" PRIu64 ":%" PRIu64, identity->kind, identity->dev, identity->ino);
}

struct item *files_item_of(const struct target_set *files, const struct identity *identity)
{
    char *key = key_of(identity);
    struct item *item = find_item(files, key);

    free(key);
    return item;
}

/* An item that the tree could not take would escape the guards. */
static void insert(void *entry, void **tree, int (*compare)(const void *, const void *))
{
    if (!tsearch(entry, tree, compare))
        memory_exhausted();
}

static struct item *item_at(struct target_set *files, const char *path)
{
    struct identity identity;
    struct error problem;
    bool examined = identity_of_path(path, &identity, &problem);
    char *key = identity.kind == TARGET_MISSING ? path_canonical(path) : key_of(&identity);
    struct item *item = find_item(files, key);

    if (item) {
        free(key);
        return item;
    }
    item = memory_zeroed(1, sizeof *item);
    item->key = key;
    item->path = text_copy(path);
    item->identity = identity;
    item->problem = examined ? NULL : text_copy(problem.text);
    insert(item, &files->item_tree, compare_items);
    *ARRAY_APPEND(files->items, files->item_count) = item; // NOLINT(bugprone-sizeof-expression)
    return item;
}

bool files_watched(struct target_set *files, bool (*work)(void *context, struct error *err),
                   void *context, const struct prepare_progress *progress, struct error *err)
{
    struct watchdog_hooks hooks = { .stop_requested = files->stop_requested,
                                    .report = progress ? progress->report : NULL,
                                    .context = progress ? progress->context : NULL };

    if (files->stuck) {
        *err = *files->stuck;
        return false;
    }
    if (watchdog_run(work, context, &hooks, err))
        return true;
    if (watchdog_gave_up())
        files->stuck = memory_copy(err, 1, sizeof *err);
    return false;
}

struct lookup {
    struct target_set *files;
    struct name *name;
    uint64_t timeout_ns;
};

static bool look_up(void *context, struct error *err)
{
    const struct lookup *lookup = context;
    struct name *name = lookup->name;

    watchdog_attend(name->text, lookup->timeout_ns);
    name->path = path_resolve(name->text, lookup->files->rank, lookup->files->host, err);
    if (name->path)
        name->item = item_at(lookup->files, name->path);
    return name->path != NULL;
}

static void resolve(struct target_set *files, struct name *name, uint64_t timeout_ns)
{
    struct error refusal;

    if (!name->item && !name->refusal &&
        !files_watched(files, look_up, &(struct lookup){ files, name, timeout_ns }, NULL, &refusal))
        name->refusal = memory_copy(&refusal, 1, sizeof refusal);
}

static struct name *name_new(const struct target_set *files, const char *text)
{
    struct name *name = memory_zeroed(1, sizeof *name);

    name->text = text_copy(text);
    name->sharers = 1;
    if (!strstr(text, PATH_RANK_MARK)) {
        bool per_host = strstr(text, PATH_HOST_MARK) != NULL;

        name->sharer = per_host ? files->host_rank : files->rank;
        name->sharers = per_host ? files->host_rank_count : files->rank_count;
    }
    return name;
}

static struct name *find_name(const struct target_set *files, const char *text)
{
    struct name **found =
        tfind(&(struct name){ .text = (char *)text }, &files->name_tree, compare_names);

    return found ? *found : NULL;
}

struct name *files_name_of(const struct target_set *files, const char *text, struct error *err)
{
    struct name *name = find_name(files, text);

    if (name && name->item)
        return name;
    (void)error_set(err, "%s has not passed the guards", text);
    return NULL;
}

const char *target_set_identity(const struct target_set *files, const char *text)
{
    const struct name *name = find_name(files, text);

    return name && name->item && name->item->lasting.text[0] ? name->item->lasting.text : "/";
}

struct target_set *target_set_new(const struct target_set_policy *policy)
{
    struct target_set *files = memory_zeroed(1, sizeof *files);
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    files->precreate = policy->precreate;
    files->rank = policy->rank;
    files->rank_count = policy->rank_count ? policy->rank_count : 1;
    files->host_rank = policy->host_rank;
    files->host_rank_count = policy->host_rank_count ? policy->host_rank_count : 1;
    files->host = text_copy(policy->host ? policy->host : host);
    files->overwrite_variable =
        text_copy(policy->overwrite_variable ? policy->overwrite_variable : "");
    files->consent_count = policy->overwrite_count;
    files->consents = memory_zeroed(files->consent_count, sizeof(struct name *));
    for (size_t i = 0; i < files->consent_count; i++)
        files->consents[i] = name_new(files, policy->overwrite[i]);
    files->stop_requested = policy->stop_requested;
    return files;
}

static void keep_first(char **kept, const char *path)
{
    if (!*kept)
        *kept = text_copy(path);
}

void target_set_protect(struct target_set *files, const char *path, enum file_role role)
{
    static const char *const nouns[] = { [ROLE_PROFILE] = "the profile",
                                         [ROLE_BASELINE] = "the baseline",
                                         [ROLE_REPORT_INPUT] = "the input of --report" };
    bool piped = role != ROLE_OUTPUT && strcmp(path, "-") == 0;
    struct item *item = item_at(files, piped ? "/dev/stdin" : path);

    if (role == ROLE_OUTPUT) {
        keep_first(&item->output_path, path);
    } else if (!item->input_path) {
        item->input_path = text_copy(piped ? "on standard input" : path);
        item->input_noun = nouns[role];
    }
}

static uint64_t lowest_bit(uint64_t value)
{
    return value & -value;
}

static void demand_aligned(struct finest *finest, uint64_t bytes, const char *label)
{
    if (bytes > 0 && (!finest->bytes || lowest_bit(bytes) < lowest_bit(finest->bytes)))
        *finest = (struct finest){ bytes, label };
}

/* Ranges in bytes are used as stated, so each start is an offset of I/O. */
static void demand_aligned_ranges(struct finest *finest, const struct target_spec *target)
{
    uint64_t start = 0;

    for (size_t i = 0; i < target->block.range_count; i++) {
        if (target->block.ranges[i].io_percent > 0)
            demand_aligned(finest, start, "the start of a Distribution range (-rdabs)");
        start = add_capped(start, target->block.ranges[i].extent);
    }
}

struct demands files_demands_of(const struct target_spec *target)
{
    struct demands demands = {
        .writes = target->block.write_percent > 0 || target->block.trim_percent > 0,
        .mapped = target->access.mapped,
        .direct = target_is_direct(target),
        .remote = target->access.disable_local_cache,
        .rebuilds = target->place.prepare != PREPARE_WRITTEN,
        .file_bytes = target->place.file_bytes,
        .written_bytes = target->place.prepare == PREPARE_WRITTEN ? target->place.file_bytes : 0,
        .reserved_bytes = target->place.prepare != PREPARE_SPARSE ? target->place.file_bytes : 0,
        .scatters = target->block.write_percent > 0 &&
                    (target->block.random_percent > 0 || !target_is_direct(target)),
        .no_cow = target->place.no_copy_on_write,
    };
    struct finest *finest = demands.writes ? &demands.finest_write : &demands.finest_read;

    if (!demands.direct)
        return demands;
    for (size_t i = 0; i < target->block.size_count; i++)
        demand_aligned(finest, target->block.sizes[i].bytes, "a Size in BlockSizes");
    demand_aligned(finest, target->block.block_bytes, "BlockSize (-b)");
    demand_aligned(finest, target->block.align_bytes,
                   target->block.random_percent > 0 ? "Random (-r)" : "StrideSize (-s)");
    demand_aligned(finest, target->block.base_offset, "BaseFileOffset (-B)");
    demand_aligned(finest, target->block.thread_stride_bytes, "ThreadStride (-T)");
    if (target->block.distribution == DISTRIBUTION_ABSOLUTE)
        demand_aligned_ranges(finest, target);
    return demands;
}

static void merge_demands(struct demands *all, const struct demands *more)
{
    all->writes |= more->writes;
    all->mapped |= more->mapped;
    all->direct |= more->direct;
    all->remote |= more->remote;
    all->rebuilds |= more->rebuilds;
    all->file_bytes = max_u64(all->file_bytes, more->file_bytes);
    all->written_bytes = max_u64(all->written_bytes, more->written_bytes);
    all->reserved_bytes = max_u64(all->reserved_bytes, more->reserved_bytes);
    all->scatters |= more->scatters;
    all->no_cow |= more->no_cow;
    demand_aligned(&all->finest_read, more->finest_read.bytes, more->finest_read.label);
    demand_aligned(&all->finest_write, more->finest_write.bytes, more->finest_write.label);
}

static void note_for_precreation(struct name *name, const struct target_spec *target)
{
    bool zeros = target->data.pattern == PATTERN_ZERO;

    name->some_zeros |= zeros;
    name->some_data |= !zeros;
    if (target->place.file_bytes == 0) {
        name->some_unsized = true;
        return;
    }
    if (name->most_bytes == 0) {
        name->first_prepare = target->place.prepare;
        name->first_no_cow = target->place.no_copy_on_write;
        name->least_bytes = target->place.file_bytes;
    }
    name->least_bytes = min_u64(name->least_bytes, target->place.file_bytes);
    name->most_bytes = max_u64(name->most_bytes, target->place.file_bytes);
}

uint64_t files_precreated_bytes(const struct target_set *files, const struct name *name)
{
    bool constant = name->least_bytes == name->most_bytes;
    bool selected = files->precreate == PRECREATE_MAX_SIZE ||
                    (files->precreate == PRECREATE_CONSTANT_OR_ZERO && constant) ||
                    (files->precreate == PRECREATE_CONSTANT && constant && !name->some_unsized);

    return selected && name->some_zeros != name->some_data ? name->most_bytes : 0;
}

/* A direct write must drop the cached page. If a mapping has dirtied it again, the kernel records
 * an error for the whole file. */
static void warn_of_mixed_access(struct item *item, const struct demands *demands, size_t span)
{
    if (demands->mapped)
        item->mapped_in = span;
    if (demands->direct && demands->writes)
        item->direct_write_in = span;
    if (item->mapped_in == span && item->direct_write_in == span)
        watchdog_warning("%s is both mapped (-Sm) and written with direct I/O (-Su, -Sh) in one "
                         "time span. The kernel cannot keep the two in step, and may fail a "
                         "write or flush with an I/O error that is not the storage's; give each "
                         "its own file",
                         item->path);
}

static void note_source(struct target_set *files, const struct target_spec *target)
{
    char *path = path_canonical(target->data.source_path);
    size_t i = 0;

    keep_first(&item_at(files, target->data.source_path)->source_path, target->data.source_path);
    while (i < files->source_count && strcmp(files->sources[i].path, path) != 0)
        i++;
    if (i == files->source_count)
        ARRAY_APPEND(files->sources, files->source_count)->path = text_copy(path);
    files->sources[i].bytes = max_u64(files->sources[i].bytes, target->data.source_bytes);
    free(path);
}

static void note_target(const struct target_set *files, const struct name *name,
                        const struct target_spec *target, uint64_t timeout_ns)
{
    struct item *item = name->item;
    struct demands demands = files_demands_of(target);

    if (!item->is_target) {
        item->is_target = true;
        item->first_span = files->spans_surveyed;
        free(item->path);
        item->path = text_copy(name->path);
    }
    item->first_span_sizes |=
        item->first_span == files->spans_surveyed && target->place.file_bytes > 0;
    item->prepared_here |= name->sharer == 0;
    item->shared |= name->sharers > 1;
    if (timeout_ns > 0 && (item->timeout_ns == 0 || timeout_ns < item->timeout_ns))
        item->timeout_ns = timeout_ns;
    warn_of_mixed_access(item, &demands, files->spans_surveyed + 1);
    item->remove_after |= target->place.remove_after;
    merge_demands(&item->demands, &demands);
}

void target_set_declare(struct target_set *files, const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        struct name *name = find_name(files, target->place.path);

        if (!name) {
            name = name_new(files, target->place.path);
            resolve(files, name, span->io_timeout_ns);
            insert(name, &files->name_tree, compare_names);
            // NOLINTNEXTLINE(bugprone-sizeof-expression)
            *ARRAY_APPEND(files->names, files->name_count) = name;
        }
        note_for_precreation(name, target);
        if (name->item)
            note_target(files, name, target, span->io_timeout_ns);
        if (target->data.source_path)
            note_source(files, target);
    }
    for (size_t i = 0; files->spans_surveyed == 0 && i < files->consent_count; i++) {
        resolve(files, files->consents[i], span->io_timeout_ns);
        if (files->consents[i]->item)
            files->consents[i]->item->consent = true;
    }
    files->spans_surveyed++;
}

static void free_name(void *entry)
{
    struct name *name = entry;

    free(name->text);
    free(name->path);
    free(name->refusal);
    free(name);
}

static void free_item(void *entry)
{
    struct item *item = entry;

    free(item->key);
    free(item->path);
    free(item->problem);
    free(item->input_path);
    free(item->output_path);
    free(item->source_path);
    free(item->finding);
    free(item);
}

struct removal {
    const struct target_set *files;
    struct item *item;
};

static bool remove_item(void *context, struct error *err)
{
    const struct removal *removal = context;
    struct item *item = removal->item;
    struct identity now;

    watchdog_attend(item->path, item->timeout_ns);
    if (!identity_of_path(item->path, &now, err))
        return false;
    /* After a run that hung there is no telling whose the last change was, and no reading it. */
    if (identity_same(&now, &item->identity) && !item->being_written) {
        if (!files_judge(removal->files, item, item->path, &now, err))
            return false;
        if (item->standing == STANDING_FOREIGN)
            return error_set(err, "%s is kept: it %s", item->path, item->finding);
    }
    return prepare_remove(item->path, &item->identity, err);
}

void target_set_finish(struct target_set *files)
{
    struct error err;

    if (!files)
        return;
    for (size_t i = 0; i < files->item_count; i++) {
        struct item *item = files->items[i];
        struct watchdog_hooks hooks = { .stop_requested = files->stop_requested };

        if (item->created && item->remove_after &&
            !watchdog_run(remove_item, &(struct removal){ files, item }, &hooks, &err))
            watchdog_warning("%s", err.text);
    }
    for (size_t i = 0; i < files->consent_count; i++)
        free_name(files->consents[i]);
    tdestroy(files->name_tree, free_name);
    tdestroy(files->item_tree, free_item);
    for (size_t i = 0; i < files->source_count; i++)
        free(files->sources[i].path);
    free(files->sources);
    free(files->stuck);
    free(files->consents);
    free(files->names);
    free(files->items);
    free(files->overwrite_variable);
    free(files->host);
    free(files);
}
