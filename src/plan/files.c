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
#include "base/notice.h"
#include "target/path.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct name *)a)->text, ((const struct name *)b)->text);
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->key, ((const struct item *)b)->key);
}

static struct item *find_item(const struct files *files, char *key)
{
    struct item **found = tfind(&(struct item){ .key = key }, &files->item_tree, compare_items);

    return found ? *found : NULL;
}

static char *key_of(const struct identity *identity)
{
    return text_format("%d:%" PRIu64 ":%" PRIu64, identity->kind, identity->dev, identity->ino);
}

struct item *files_item_of(const struct files *files, const struct identity *identity)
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

static struct item *item_at(struct files *files, const char *path)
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

static struct name *name_new(struct files *files, const char *text)
{
    struct name *name = memory_zeroed(1, sizeof *name);
    struct error refusal = { 0 };

    name->text = text_copy(text);
    name->sharers = 1;
    if (!strstr(text, PATH_RANK_MARK)) {
        bool per_host = strstr(text, PATH_HOST_MARK) != NULL;

        name->sharer = per_host ? files->host_rank : files->rank;
        name->sharers = per_host ? files->host_rank_count : files->rank_count;
    }
    name->path = path_resolve(text, files->rank, files->host, &refusal);
    if (name->path)
        name->item = item_at(files, name->path);
    else
        name->refusal = memory_copy(&refusal, 1, sizeof refusal);
    return name;
}

static struct name *find_name(const struct files *files, const char *text)
{
    struct name **found =
        tfind(&(struct name){ .text = (char *)text }, &files->name_tree, compare_names);

    return found ? *found : NULL;
}

struct name *files_name_of(const struct files *files, const char *text, struct error *err)
{
    struct name *name = find_name(files, text);

    if (name && name->path)
        return name;
    (void)error_set(err, "%s has not passed the guards", text);
    return NULL;
}

const char *files_identity(const struct files *files, const char *text)
{
    const struct name *name = find_name(files, text);

    return name && name->item && name->item->lasting.text[0] ? name->item->lasting.text : "/";
}

struct files *files_new(const struct files_policy *policy)
{
    struct files *files = memory_zeroed(1, sizeof *files);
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
    for (size_t i = 0; i < files->consent_count; i++) {
        files->consents[i] = name_new(files, policy->overwrite[i]);
        if (files->consents[i]->item)
            files->consents[i]->item->consent = true;
    }
    return files;
}

static void keep_first(char **kept, const char *path)
{
    if (!*kept)
        *kept = text_copy(path);
}

void files_protect(struct files *files, const char *path, enum file_role role)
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

static void demand_aligned(struct demands *demands, uint64_t bytes, const char *label)
{
    if (bytes > 0 &&
        (!demands->finest_bytes || lowest_bit(bytes) < lowest_bit(demands->finest_bytes))) {
        demands->finest_bytes = bytes;
        demands->finest_label = label;
    }
}

/* Ranges in bytes are used as stated, so each start is an offset of I/O. */
static void demand_aligned_ranges(struct demands *demands, const struct target_spec *target)
{
    uint64_t start = 0;

    for (size_t i = 0; i < target->range_count; i++) {
        if (target->ranges[i].io_percent > 0)
            demand_aligned(demands, start, "the start of a Distribution range (-rdabs)");
        start = add_capped(start, target->ranges[i].extent);
    }
}

struct demands files_demands_of(const struct target_spec *target)
{
    struct demands demands = {
        .writes = target->write_percent > 0 || target->trim_percent > 0,
        .mapped = target->mapped,
        .direct = target_is_direct(target),
        .remote = target->disable_local_cache,
        .rebuilds = target->prepare != PREPARE_WRITTEN,
        .file_bytes = target->file_bytes,
        .written_bytes = target->prepare == PREPARE_WRITTEN ? target->file_bytes : 0,
        .reserved_bytes = target->prepare != PREPARE_SPARSE ? target->file_bytes : 0,
    };

    if (!demands.direct)
        return demands;
    for (size_t i = 0; i < target->size_count; i++)
        demand_aligned(&demands, target->sizes[i].bytes, "a Size in BlockSizes");
    demand_aligned(&demands, target->block_bytes, "BlockSize (-b)");
    demand_aligned(&demands, target->align_bytes,
                   target->random_percent > 0 ? "Random (-r)" : "StrideSize (-s)");
    demand_aligned(&demands, target->base_offset, "BaseFileOffset (-B)");
    demand_aligned(&demands, target->thread_stride_bytes, "ThreadStride (-T)");
    if (target->distribution == DISTRIBUTION_ABSOLUTE)
        demand_aligned_ranges(&demands, target);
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
    demand_aligned(all, more->finest_bytes, more->finest_label);
}

static void note_for_precreation(struct name *name, const struct target_spec *target)
{
    bool zeros = target->pattern == PATTERN_ZERO;

    name->some_zeros |= zeros;
    name->some_data |= !zeros;
    if (target->file_bytes == 0) {
        name->some_unsized = true;
        return;
    }
    if (name->most_bytes == 0) {
        name->first_prepare = target->prepare;
        name->least_bytes = target->file_bytes;
    }
    name->least_bytes = min_u64(name->least_bytes, target->file_bytes);
    name->most_bytes = max_u64(name->most_bytes, target->file_bytes);
}

uint64_t files_precreated_bytes(const struct files *files, const struct name *name)
{
    bool constant = name->least_bytes == name->most_bytes;
    bool selected = files->precreate == PRECREATE_MAX_SIZE ||
                    (files->precreate == PRECREATE_CONSTANT_OR_ZERO && constant) ||
                    (files->precreate == PRECREATE_CONSTANT && constant && !name->some_unsized);

    return selected && name->some_zeros != name->some_data ? name->most_bytes : 0;
}

static void note_target(const struct files *files, const struct name *name,
                        const struct target_spec *target)
{
    struct item *item = name->item;
    struct demands demands = files_demands_of(target);

    if (!item->is_target) {
        item->is_target = true;
        item->first_span = files->spans_surveyed;
        free(item->path);
        item->path = text_copy(name->path);
    }
    item->first_span_sizes |= item->first_span == files->spans_surveyed && target->file_bytes > 0;
    item->prepared_here |= name->sharer == 0;
    item->remove_after |= target->remove_after;
    merge_demands(&item->demands, &demands);
}

void files_survey(struct files *files, const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        struct name *name = find_name(files, target->path);

        if (!name) {
            name = name_new(files, target->path);
            insert(name, &files->name_tree, compare_names);
            // NOLINTNEXTLINE(bugprone-sizeof-expression)
            *ARRAY_APPEND(files->names, files->name_count) = name;
        }
        note_for_precreation(name, target);
        if (name->item)
            note_target(files, name, target);
        if (target->source_path)
            keep_first(&item_at(files, target->source_path)->source_path, target->source_path);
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

void files_finish(struct files *files)
{
    struct error err;

    if (!files)
        return;
    for (size_t i = 0; i < files->item_count; i++) {
        const struct item *item = files->items[i];

        if (item->created && item->remove_after &&
            !prepare_remove(item->path, &item->identity, &err))
            notice_warning("%s", err.text);
    }
    for (size_t i = 0; i < files->consent_count; i++)
        free_name(files->consents[i]);
    tdestroy(files->name_tree, free_name);
    tdestroy(files->item_tree, free_item);
    free(files->consents);
    free(files->names);
    free(files->items);
    free(files->overwrite_variable);
    free(files->host);
    free(files);
}
