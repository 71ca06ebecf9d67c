#include "plan/tree_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "plan/needs.h"
#include "plan/shape.h"
#include "profile/script.h"
#include "target/watchdog.h"
#include "tree/cache.h"

/* No set has such a name, and a user is unlikely to give it to a file. */
#define FILE_SUFFIX ".diskspd"

#define SPACE_WAIT_NS (10 * NS_PER_S)
#define SPACE_PAUSE_NS (20 * NS_PER_MS)

/* ---- What the batch asks for ---- */

struct tree_file *tree_files_find(struct tree_files *files, const struct span_spec *span,
                                  const struct target_spec *target, struct error *err)
{
    plan_allow_descriptors((files->places->count + 1) * PLACE_DESCRIPTORS + span->target_count +
                           shape_threads(span) + SPARE_DESCRIPTORS);

    struct place *place = places_add(files->places, target->place.path, span->io_timeout_ns, err);

    if (!place)
        return NULL;
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i]->place == place && strcmp(files->items[i]->target, target->name) == 0)
            return files->items[i];

    struct tree_file file = { place, text_copy(target->name),
                              .name = text_format("%s" FILE_SUFFIX, target->name) };

    file.path = text_format("%s/%s", place->tree.path, file.name);
    place->has_files = true;
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return *ARRAY_APPEND(files->items, files->count) = memory_copy(&file, 1, sizeof file);
}

/* The least range that gives each thread and each range of a distribution its place. */
static uint64_t least_range(const struct span_spec *span, const struct target_spec *target,
                            uint64_t slices)
{
    const struct block_spec *block = &target->block;
    uint64_t threads = span->thread_count ? span->thread_count : target->threads.count;
    uint64_t extents = 0;

    if (target->replay.facts)
        return round_up(target->replay.facts->extent_bytes, MIB) +
               round_up(block->block_bytes, block->align_bytes) * (slices > 1);
    for (size_t i = 0; block->distribution == DISTRIBUTION_ABSOLUTE && i < block->range_count; i++)
        extents = add_capped(extents, block->ranges[i].extent);

    uint64_t step_bytes =
        max_u64(round_up(block->block_bytes, block->align_bytes), block->thread_stride_bytes);

    return max_u64(
        extents, add_capped(multiply_capped(threads - 1, block->thread_stride_bytes), step_bytes));
}

void tree_file_declare(struct tree_file *file, const struct span_spec *span,
                       const struct target_spec *target)
{
    const struct block_spec *block = &target->block;
    struct place *place = file->place;
    uint64_t slices = block->shared_range ? 1 : place->sharing.sharers;
    uint64_t end = add_capped(
        block->base_offset,
        max_u64(block->range_bytes, multiply_capped(least_range(span, target, slices), slices)));

    place->keeps_tree |= target->place.keep_after;
    place->timeout_ns = least_above_zero(place->timeout_ns, span->io_timeout_ns);
    file->stated_bytes = max_u64(file->stated_bytes, target->place.file_bytes);
    file->is_filled |= target->place.prepare == PREPARE_WRITTEN;
    file->is_written |= target_changes_data(target);
    file->takes_space |= target->place.prepare != PREPARE_SPARSE;
    file->is_direct |= target_is_direct(target);
    file->size.needed_bytes =
        max_u64(file->size.needed_bytes, block->max_offset ? block->max_offset : end);
    if (!block->max_offset)
        file->size.unused_bytes = max_u64(file->size.unused_bytes, block->base_offset);
}

/* ---- What an earlier batch left ---- */

static const struct tree_file *file_named(const struct tree_files *files, const struct place *place,
                                          const char *name)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i]->place == place && strcmp(files->items[i]->name, name) == 0)
            return files->items[i];
    return NULL;
}

static bool uses_set(const struct places *places, const struct place *place, const char *name)
{
    for (size_t i = 0; i < places->home_count; i++) {
        const struct home *home = places->homes[i];

        if (home->place == place && !home->is_given && strcmp(home->name, name) == 0)
            return true;
    }
    return false;
}

/* Sets take long to remove, so they wait for the end of the batch unless files want the room. */
static bool clears_set(const struct tree_files *files, const struct place *place, const char *name)
{
    return place->has_files && !place->keeps_tree && !uses_set(files->places, place, name);
}

static bool measure_remains(const struct tree_files *files, struct place *place, struct error *err)
{
    struct tree *tree = &place->tree;

    for (size_t i = 0; i < tree->files.count; i++) {
        const char *name = tree->files.items[i];
        struct entry_facts entry = directory_examine(&tree->top, name, true);

        if (entry.kind == ENTRY_FILE && (!place->keeps_tree || file_named(files, place, name)))
            place->freed_bytes += entry.used_bytes;
    }
    for (size_t i = 0; place->has_files && i < tree->sets.count; i++) {
        const char *name = tree->sets.items[i];
        struct room room;

        if (!tree_measure_set(tree, name, &room, err))
            return false;
        if (clears_set(files, place, name))
            place->freed_bytes += room.bytes;
        else if (uses_set(files->places, place, name))
            place->reused_bytes += room.bytes;
    }
    return true;
}

/* What a killed batch wrote may be zeros or trimmed, so it serves only one that asks for it. */
bool tree_file_is_reused(const struct tree_files *files, const struct tree_file *file)
{
    return (files->resumes || file->place->keeps_tree) && file->left.kind == TARGET_FILE &&
           file->left.size_bytes <= file->size.bytes;
}

static bool clear_remains(const struct tree_files *files, struct place *place, struct error *err)
{
    struct tree *tree = &place->tree;

    for (size_t i = 0; i < tree->files.count; i++) {
        const struct tree_file *file = file_named(files, place, tree->files.items[i]);

        if ((file ? !tree_file_is_reused(files, file) : !place->keeps_tree) &&
            !tree_remove_file(tree, tree->files.items[i], err))
            return false;
    }
    for (size_t i = 0; i < tree->sets.count; i++)
        if (clears_set(files, place, tree->sets.items[i]) &&
            !tree_remove_set(tree, tree->sets.items[i], err))
            return false;
    return true;
}

/* ---- Sizes ---- */

static bool is_picked_here(const struct tree_file *file)
{
    return file->stated_bytes == 0 && file->place->sharing.sharer == 0;
}

/* Ranks with directories of their own may well have them on one file system. */
static uint64_t rivals_of(const struct rank_place *ranks, const struct place *place, bool is_remote)
{
    uint32_t near = is_remote ? ranks->rank_count : ranks->host_rank_count;

    return divide_up(near, place->sharing.sharers);
}

static uint64_t free_for_picks(const struct places *places, const struct place *place)
{
    struct filesystem filesystem = filesystem_of(place->directory.fd);
    uint64_t bytes = filesystem.free_bytes, rivals = 1;

    for (size_t i = 0; i < places->count; i++) {
        const struct place *other = places->items[i];

        if (other->directory.dev != place->directory.dev)
            continue;
        bytes = add_capped(bytes, other->freed_bytes + other->reused_bytes);
        if (other->has_files)
            rivals = max_u64(rivals, rivals_of(&places->ranks, other, filesystem.remote));
    }
    return bytes / rivals;
}

static bool is_picked_on(const struct tree_file *file, const struct place *place)
{
    return is_picked_here(file) && file->place->directory.dev == place->directory.dev;
}

/* For all files on the place's file system. */
static bool pick_sizes(const struct tree_files *files, const struct place *place, struct error *err)
{
    struct file_size *sizes = NULL;
    size_t count = 0;
    uint64_t free_bytes = free_for_picks(files->places, place), sum = 0;

    for (size_t i = 0; i < files->count; i++)
        if (is_picked_on(files->items[i], place))
            *ARRAY_APPEND(sizes, count) = files->items[i]->size;

    bool fits = file_size_pick(sizes, count, free_bytes);
    for (size_t i = 0, next = 0; i < files->count && next < count; i++) {
        if (is_picked_on(files->items[i], place)) {
            files->items[i]->size = sizes[next++];
            sum = add_capped(sum, files->items[i]->size.bytes);
        }
    }
    free(sizes);
    return fits ||
           error_set(err,
                     "not enough free space in %s: the test needs at least %s, and without a "
                     "FileSize it takes at most %s, which is %d%% of the %s free%s. Give a size "
                     "with -c or FileSize, or choose another place",
                     place->path, units_size(sum).text,
                     units_size(file_size_allowance(free_bytes)).text, FILE_SIZE_MOST_PERCENT,
                     units_size(free_bytes).text,
                     files->places->ranks.rank_count > 1 ? " for this rank" : "");
}

static bool plan_file(const struct tree_files *files, struct tree_file *file, struct error *err)
{
    struct place *place = file->place;

    watchdog_attend(place->path, place->timeout_ns);
    if (file->stated_bytes > 0)
        file->size.bytes = file->stated_bytes;
    if (!place_makes_tree(place)) {
        /* Another rank picks the size. This one learns it from the file, and until then hopes. */
        if (file->stated_bytes == 0)
            (void)file_size_pick(&file->size, 1, UINT64_MAX);
        return true;
    }
    if (!tree_check_file(&place->tree, file->name, err) ||
        !identity_of_path(file->path, &file->left, err) ||
        (file->size.bytes == 0 && !pick_sizes(files, place, err)))
        return false;
    place->file_count++;
    place->file_bytes = add_capped(place->file_bytes, file->takes_space ? file->size.bytes : 0);
    return true;
}

bool tree_files_plan(struct tree_files *files, struct error *err)
{
    for (size_t i = 0; i < files->places->count; i++) {
        struct place *place = files->places->items[i];

        watchdog_attend(place->path, place->timeout_ns);
        if (place_makes_tree(place) && !measure_remains(files, place, err))
            return false;
    }
    for (size_t i = 0; i < files->count; i++)
        if (!plan_file(files, files->items[i], err))
            return false;
    return true;
}

static char *describe_pick(const struct tree_files *files, const struct tree_file *file)
{
    char *line =
        text_format("%s: no FileSize (-c) is given, so %s%s gets %s", file->place->path,
                    files->count > 1 ? "the file of " : "the test file",
                    files->count > 1 ? file->target : "", units_size(file->size.bytes).text);

    if (file->is_resumed)
        text_append(&line, ", as in the finished runs");
    else if (file->size.bytes < FILE_SIZE_USUAL_BYTES)
        text_append(&line, ", to stay within %d%% of the free space", FILE_SIZE_MOST_PERCENT);
    return line;
}

void tree_files_describe(const struct tree_files *files, FILE *out)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct tree_file *file = files->items[i];

        if (!place_makes_tree(file->place))
            continue;
        fprintf(out, "%s: %s %s%s, then %s\n", file->path,
                tree_file_is_reused(files, file) ? "left by an earlier batch; would be reused at"
                                                 : "would be created at",
                units_size(file->size.bytes).text,
                !file->takes_space                 ? ", sparse"
                : !file->is_filled                 ? ", allocated"
                : tree_file_is_reused(files, file) ? ""
                                                   : " and filled",
                file->is_written ? "written" : "read");
        if (is_picked_here(file)) {
            char *line = describe_pick(files, file);

            fprintf(out, "%s\n", line);
            free(line);
        }
    }
}

/* ---- During the batch ---- */

/* The space of a removed file comes back late: btrfs waits for a flush, XFS and ZFS free it in the
 * background, and the kernel takes a moment to close the ring of a killed batch. If it does not
 * come, the preparation says so. */
static void wait_for_space(const struct tree_files *files, const struct place *place)
{
    uint64_t needed_bytes = place->file_bytes;

    for (size_t i = 0; i < files->count; i++)
        if (files->items[i]->place == place && tree_file_is_reused(files, files->items[i]))
            needed_bytes -= min_u64(needed_bytes, files->items[i]->left.size_bytes);
    if (place->freed_bytes == 0 || filesystem_of(place->directory.fd).free_bytes >= needed_bytes)
        return;

    int fd = directory_reopen(&place->tree.top);
    if (fd >= 0) {
        (void)cache_flush(fd);
        close(fd);
    }
    for (uint64_t end_ns = clock_now_ns() + SPACE_WAIT_NS;
         filesystem_of(place->directory.fd).free_bytes < needed_bytes && clock_now_ns() < end_ns &&
         watchdog_beat();)
        clock_sleep_until(clock_now_ns() + SPACE_PAUSE_NS);
}

bool tree_files_begin(const struct tree_files *files, struct place *place, struct error *err)
{
    struct demands demands = { 0 };

    for (size_t i = 0; i < files->count; i++)
        demands.direct |= files->items[i]->place == place && files->items[i]->is_direct;
    /* No long fill is to be followed by a refusal. */
    if (!place_try_direct(place, &demands, err) || !clear_remains(files, place, err))
        return false;
    wait_for_space(files, place);
    for (size_t i = 0; files->tells_sizes && i < files->count; i++) {
        if (files->items[i]->place == place && is_picked_here(files->items[i])) {
            char *line = describe_pick(files, files->items[i]);

            watchdog_info("%s", line);
            free(line);
        }
    }
    return true;
}

bool tree_file_confirm(const struct tree_file *file, struct error *err)
{
    struct tree *tree = &file->place->tree;

    if (!place_makes_tree(file->place))
        return tree_join(tree, err) && tree_check_file(tree, file->name, err);
    return tree_claim(tree, err) && tree_add_file(tree, file->name, err);
}

void tree_files_free(struct tree_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i]->target);
        free(files->items[i]->name);
        free(files->items[i]->path);
        free(files->items[i]);
    }
    free(files->items);
}
