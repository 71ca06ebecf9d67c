#include "plan/file_sets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/rng.h"
#include "plan/admission.h"
#include "plan/targets.h"
#include "target/watchdog.h"
#include "tree/cache.h"
#include "tree/populate.h"
#include "tree/sweep.h"

/* For so long an SMB client believes that a name is missing, without asking. */
#define SMB_MEMORY_NS (1100 * NS_PER_MS)

/* What the rank that makes a set's directory tells the others: the token, this, and random bits. */
#define WORD_IS_NEW (UINT64_C(1) << 24)
#define WORD_TOKEN_MASK (WORD_IS_NEW - 1)

struct run_set {
    const struct located *target;
    struct home *home;
    struct file_set *set;
    struct placed_set placed;
    uint64_t word;

    struct portion *portions; /* that this rank prepares */
    size_t portion_count;
    uint64_t preparation_ns;

    int *leaf_fds, *kept_fds;
    size_t leaf_count, kept_count;
};

struct file_sets {
    struct places *places;
    const struct span_spec *span;
    const uint32_t *served;
    size_t served_count;

    struct located *targets;
    size_t target_count;
    struct run_set *items; /* target by target */
    int *top_fds;          /* one for each item */
    size_t count;
    uint64_t timeout_ns;
};

struct file_sets *file_sets_new(struct places *places, const struct span_spec *span,
                                const uint32_t *served, size_t served_count)
{
    struct file_sets sets = { places,
                              span,
                              served,
                              served_count,
                              .target_count = span->target_count,
                              .timeout_ns = span->io_timeout_ns };

    return memory_copy(&sets, 1, sizeof sets);
}

static bool is_shared(const struct run_set *item)
{
    return item->home->place->sharing.sharers > 1;
}

static bool is_shared_by_all(const struct file_sets *sets, const struct run_set *item)
{
    return is_shared(item) && item->home->place->sharing.sharers == sets->places->ranks.rank_count;
}

/* Takes one step with each set, and charges it with the time. */
static bool each_set(struct file_sets *sets,
                     bool (*step)(const struct file_sets *sets, struct run_set *item,
                                  struct error *err),
                     struct error *err)
{
    for (struct run_set *item = sets->items; item < sets->items + sets->count; item++) {
        uint64_t began_ns = clock_now_ns();

        watchdog_attend(item->home->path, sets->timeout_ns);
        if (!step(sets, item, err))
            return false;
        item->preparation_ns += clock_now_ns() - began_ns;
    }
    return true;
}

/* ---- Directories ---- */

static void list_sets(struct file_sets *sets)
{
    for (size_t i = 0; i < sets->target_count; i++) {
        const struct located *target = &sets->targets[i];

        for (size_t j = 0; j < target->set_count; j++) {
            struct home *home = target->homes[j];

            target->sets[j].path = home->path;
            *ARRAY_APPEND(sets->items, sets->count) =
                (struct run_set){ target, home, &target->sets[j],
                                  .placed = { &target->sets[j], home->given_top,
                                              home->given.leaves } };
        }
    }
    sets->top_fds = memory_zeroed(sets->count, sizeof *sets->top_fds);
    for (size_t i = 0; i < sets->count; i++)
        sets->top_fds[i] = -1;
}

static bool check_direct(const struct run_set *item, struct error *err)
{
    struct demands demands =
        located_demands(item->target, (size_t)(item->set - item->target->sets));

    demands_align(&demands, item->set->unit_bytes, "the unit of the files' sizes");
    return place_try_direct(item->home->place, &demands, err);
}

static bool sweep_other_layouts(const struct run_set *item, struct error *err)
{
    struct strangers strangers = { 0 };
    struct sweep sweep = { &item->placed.top,
                           item->home->path,
                           item->set->token,
                           .kept = item->set,
                           .jobs = &(struct jobs){ .path = item->home->path },
                           .strangers = &strangers };
    bool ok = sweep_run(&sweep, err);

    strangers_warn(&strangers);
    return ok;
}

static bool make_directories(const struct file_sets *sets, struct run_set *item, struct error *err)
{
    struct home *home = item->home;
    struct tree *tree = &home->place->tree;
    bool is_new;

    (void)sets;
    item->word = rng_fresh_seed() & ~(WORD_IS_NEW | WORD_TOKEN_MASK);
    if (home->is_given || home->place->sharing.sharer > 0)
        return true;
    if (!tree_claim(tree, err) || !check_direct(item, err) ||
        !tree_enter_set(tree, home->name, &item->placed.top, &is_new, err))
        return false;
    item->set->token = tree_token(tree);
    item->word |= item->set->token | (is_new ? WORD_IS_NEW : 0);
    /* Runs make only the names of their layout. */
    if (!is_new && home->layout_hash != room_hash(item->set) && !sweep_other_layouts(item, err))
        return false;
    home->layout_hash = room_hash(item->set);
    return layout_make(&item->placed, err);
}

bool file_sets_make_directories(struct file_sets *sets, struct error *err)
{
    sets->targets = places_locate(sets->places, sets->span, err);
    if (!sets->targets)
        return false;
    list_sets(sets);
    return each_set(sets, make_directories, err);
}

size_t file_sets_count(const struct file_sets *sets)
{
    return sets->count;
}

/* A hash of the names and sizes, by which ranks find out that they see different files. */
static uint64_t given_word(const struct given_tree *given)
{
    uint64_t hash = 0;

    for (const struct given_file *file = given->files; file < given->files + given->file_count;
         file++)
        hash = XXH3_64bits_withSeed(file->name, strlen(file->name), hash + file->size_bytes);
    return hash;
}

uint64_t file_sets_word(const struct file_sets *sets, size_t number)
{
    const struct run_set *item = &sets->items[number];

    if (sets->places->ranks.rank > 0 || !is_shared_by_all(sets, item))
        return 0;
    return item->home->is_given ? given_word(&item->home->given) : item->word;
}

void file_sets_take_word(struct file_sets *sets, size_t number, uint64_t word)
{
    if (is_shared_by_all(sets, &sets->items[number]))
        sets->items[number].word = word;
}

static bool refuse_different(const char *path, struct error *err)
{
    return error_set(err,
                     "%s is not the same on this host as on that of rank 0. Put it on shared "
                     "storage, or give each host its own with {host} in the path",
                     path);
}

static bool join(const struct file_sets *sets, struct run_set *item, struct error *err)
{
    struct home *home = item->home;
    struct tree *tree = &home->place->tree;
    bool by_all = is_shared_by_all(sets, item), is_new;

    if (home->place->sharing.sharer == 0)
        return true;
    if (home->is_given)
        return !by_all || item->word == given_word(&home->given) ||
               refuse_different(home->path, err);
    if (!tree_join(tree, err))
        return false;
    item->set->token = tree_token(tree);
    if (by_all && item->set->token != (item->word & WORD_TOKEN_MASK))
        return refuse_different(tree->path, err);
    return tree_enter_set(tree, home->name, &item->placed.top, &is_new, err);
}

/* ---- Files ---- */

/* Within a batch, a run takes over the files that the runs before it wrote. */
static enum reuse reuse_of(const struct run_set *item, bool zeros)
{
    const struct home *home = item->home;
    bool changes = item->set->spec->uses & SET_CHANGED;

    if (item->target->spec->data.verify)
        return changes ? REUSE_NONE : REUSE_SEALED;
    /* A renamed file keeps its seal, though its stamps are then those of another. */
    if (!home->was_prepared || home->holds_zeros != zeros || home->may_have_holes ||
        (home->holds_sealed_stamps && changes))
        return REUSE_SEALED;
    return REUSE_ANY;
}

static bool clear(const struct file_sets *sets, struct run_set *item, struct error *err)
{
    struct home *home = item->home;
    struct file_set *set = item->set;
    const struct target_spec *spec = item->target->spec;
    bool zeros = spec->data.pattern == PATTERN_ZERO, by_all = is_shared_by_all(sets, item);
    enum reuse reuse = reuse_of(item, zeros);

    if (home->is_given)
        return true;
    /* Files that no run changes keep their stamps, and so their key, from batch to batch. */
    set->stamp_key = reuse == REUSE_NONE ? rng_mix(item->word)
                                         : XXH3_64bits_withSeed(home->name, strlen(home->name),
                                                                home->place->tree.key);
    item->portion_count = by_all ? sets->served_count : 1;
    item->portions = memory_zeroed(item->portion_count, sizeof *item->portions);
    for (size_t i = 0; i < item->portion_count; i++) {
        uint32_t first = by_all ? sets->served[i] * set->own_shares : set->first_share;

        item->portions[i] = (struct portion){
            .placed = &item->placed,
            .range = { set_share_start(set, first), set_share_start(set, first + set->own_shares) },
            .zeros = zeros,
            .stamped = spec->data.verify,
            .reuse = reuse,
            .born_s = home->place->tree.born_s,
            .is_new = item->word & WORD_IS_NEW,
            .is_shared = is_shared(item),
        };
        if (!populate_clear(&item->portions[i], err))
            return false;
    }
    home->holds_zeros = zeros;
    if (reuse != REUSE_ANY)
        home->holds_sealed_stamps = spec->data.verify && reuse == REUSE_SEALED;
    home->may_have_holes = set->spec->uses & SET_TRUNCATED ||
                           (set->spec->uses & SET_ADDED_TO && set->spec->uses & SET_OVERWRITTEN);
    return true;
}

static bool make(const struct file_sets *sets, struct run_set *item, struct error *err)
{
    int *top_fd = &sets->top_fds[item - sets->items];

    /* From now on, so that a flush tells of every write that fails. */
    *top_fd = directory_reopen(&item->placed.top);
    if (*top_fd < 0)
        return error_system(err, errno, "cannot open the directory %s", item->home->path);
    for (size_t i = 0; i < item->portion_count; i++)
        if (!populate_make(&item->portions[i], err))
            return false;
    return true;
}

/* The run would otherwise pay for writing back, and find in memory what it reads. */
static bool settle(const struct file_sets *sets, struct run_set *item, struct error *err)
{
    bool changed = item->word & WORD_IS_NEW;

    for (size_t i = 0; i < item->portion_count; i++)
        changed |= item->portions[i].made_files + item->portions[i].removed_files > 0;

    int errnum =
        changed && !item->home->is_given ? cache_flush(sets->top_fds[item - sets->items]) : 0;
    if (errnum != 0)
        return error_system(err, errnum, "cannot flush the files of %s", item->home->path);
    for (size_t i = 0; i < item->portion_count; i++)
        if (!populate_evict(&item->portions[i], err))
            return false;
    item->home->was_prepared = true;
    return true;
}

bool file_sets_populate(struct file_sets *sets, struct error *err)
{
    bool ok = each_set(sets, join, err) && each_set(sets, clear, err) &&
              each_set(sets, make, err) && each_set(sets, settle, err);

    for (size_t i = 0; ok && i < sets->count; i++) {
        const struct run_set *item = &sets->items[i];
        const struct rank_place *ranks = &sets->places->ranks;

        if (ranks->host_rank_count < ranks->rank_count && is_shared_by_all(sets, item) &&
            !(item->word & WORD_IS_NEW) && filesystem_of(item->placed.top.fd).smb) {
            watchdog_attend(item->home->path, 0);
            clock_sleep_until(clock_now_ns() + SMB_MEMORY_NS);
            break;
        }
    }
    return ok;
}

static bool drop_cache(const struct file_sets *sets, struct run_set *item, struct error *err)
{
    if (!item->target->spec->access.drop_cache)
        return true;
    if (filesystem_of(item->placed.top.fd).in_memory) {
        watchdog_warning("DropCache has no effect on %s: it is in memory", item->home->place->path);
        return true;
    }
    /* Nothing of a new set is in the cache, and looking would put its names there. */
    if (!item->home->is_given && item->word & WORD_IS_NEW)
        return true;

    /* Only clean pages can be dropped. */
    int errnum = cache_flush(sets->top_fds[item - sets->items]);
    if (errnum != 0)
        return error_system(err, errnum, "cannot flush the files of %s", item->home->path);
    return populate_evict_range(&item->placed, set_own_files(item->set), err);
}

bool file_sets_drop_cache(struct file_sets *sets, struct error *err)
{
    return each_set(sets, drop_cache, err);
}

/* ---- Opening ---- */

static bool is_used(const struct files_spec *files, uint32_t set)
{
    for (size_t i = 0; i < files->scenario_count; i++) {
        const struct scenario_spec *scenario = &files->scenarios[i];

        for (size_t j = 0; scenario->weight > 0 && j < scenario->step_count; j++)
            if (scenario->steps[j].set == set || scenario->steps[j].to_set == set)
                return true;
    }
    return false;
}

static bool goes_on(const struct run_set *item, struct error *err)
{
    if (watchdog_beat())
        return true;
    error_note(err, STATUS_SIGNAL, "interrupted while opening %s", item->home->path);
    return false;
}

static bool open_leaves(struct run_set *item, struct error *err)
{
    struct index_range leaves = located_leaves(item->set);

    /* A client then forgets the names that another host has changed. */
    (void)directory_examine(&item->placed.top, "", true);
    item->leaf_fds = memory_zeroed(leaves.end - leaves.first, sizeof *item->leaf_fds);
    for (uint32_t leaf = leaves.first; leaf < leaves.end; leaf++) {
        struct directory directory;

        if (!goes_on(item, err) || !layout_open_leaf(&item->placed, leaf, &directory, err))
            return false;
        item->leaf_fds[item->leaf_count++] = directory.fd;
    }
    item->set->leaf_fds = item->leaf_fds;
    return true;
}

static bool is_foreign(const struct file_set *set, uint32_t index)
{
    return set->foreign_count > 0 &&
           bsearch(&index, set->foreign, set->foreign_count, sizeof index, compare_u32);
}

static bool open_kept(struct run_set *item, struct error *err)
{
    const struct target_spec *spec = item->target->spec;
    struct index_range files = set_own_files(item->set);
    struct cursor cursor = cursor_start(&item->placed);
    bool writes = item->set->spec->uses & (SET_WRITTEN | SET_TRUNCATED), ok = true;
    int flags = (writes ? O_RDWR : O_RDONLY) | (target_is_direct(spec) ? O_DIRECT : 0) |
                (writes ? targets_sync_flag(spec) : 0);

    item->kept_fds = memory_zeroed(files.end - files.first, sizeof *item->kept_fds);
    for (uint32_t index = files.first; ok && index < files.end; index++) {
        int fd = -1;

        if (set_starts_with(item->set, index) && !is_foreign(item->set, index))
            ok = goes_on(item, err) && cursor_move(&cursor, index, err) &&
                 ((fd = directory_open_file(&cursor.leaf, cursor.name, flags)) >= 0 ||
                  cursor_fail(&cursor, "open", errno, err));
        item->kept_fds[item->kept_count++] = fd;
    }
    directory_close(&cursor.leaf);
    item->set->kept_fds = item->kept_fds;
    return ok;
}

static bool open_set(struct run_set *item, struct target_file *out, struct error *err)
{
    struct file_set *set = item->set;
    struct index_range files = set_own_files(set);

    if (item->portion_count > 0 && !is_shared(item)) {
        set->foreign = item->portions[0].foreign;
        set->foreign_count = item->portions[0].foreign_count;
    }
    for (uint32_t index = files.first; !set->spec->holds_directories && index < files.end; index++)
        if (set_starts_with(set, index) && !is_foreign(set, index))
            out->size_bytes += set_size_of(set, index);
    out->usable_bytes = out->size_bytes;
    return open_leaves(item, err) && (!set->spec->keep_open || open_kept(item, err));
}

static const char *name_of_work(const struct run_set *items, size_t count)
{
    uint64_t made = 0, removed = 0;

    for (const struct run_set *item = items; item < items + count; item++) {
        if (!item->home->is_given && item->word & WORD_IS_NEW)
            return "created";
        for (size_t i = 0; i < item->portion_count; i++) {
            made += item->portions[i].made_files;
            removed += item->portions[i].removed_files;
        }
    }
    return removed > 0 ? "rebuilt" : made > 0 ? "filled" : "reused";
}

bool file_sets_open(struct file_sets *sets, size_t target, struct target_file *out,
                    struct error *err)
{
    const struct located *located = &sets->targets[target];
    const struct place *place = located->place;
    struct run_set *items = sets->items;

    while (items->target != located)
        items++;
    *out = (struct target_file){
        .fd = sets->top_fds[items - sets->items],
        .path = place->path,
        .sharer = place->sharing.sharer,
        .sharers = place->sharing.sharers,
        .direct_align_bytes = target_is_direct(located->spec) ? items->set->unit_bytes : 0,
        .dev = items->placed.top.dev,
        .ino = items->placed.top.ino,
        .sets = located->sets,
        .set_fds = &sets->top_fds[items - sets->items],
        .descriptors = admission_descriptors(sets->span, sets->targets),
        .preparation = name_of_work(items, located->set_count),
    };
    snprintf(out->identity, sizeof out->identity, "%s", place->lasting.text);
    for (uint32_t i = 0; i < located->set_count; i++) {
        watchdog_attend(items[i].home->path, sets->timeout_ns);
        if (is_used(&located->spec->files, i) && !open_set(&items[i], out, err))
            return false;
        out->preparation_ns += strcmp(out->preparation, "reused") ? items[i].preparation_ns : 0;
    }
    return true;
}

static void close_each(int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fds[i] >= 0)
            close(fds[i]);
        watchdog_beat();
    }
    free(fds);
}

void file_sets_free(struct file_sets *sets)
{
    if (!sets)
        return;
    for (size_t i = 0; i < sets->count; i++) {
        struct run_set *item = &sets->items[i];

        watchdog_attend(item->home->path, sets->timeout_ns);
        close_each(item->kept_fds, item->kept_count);
        close_each(item->leaf_fds, item->leaf_count);
        if (!item->home->is_given)
            directory_close(&item->placed.top);
        for (size_t j = 0; j < item->portion_count; j++)
            populate_free(&item->portions[j]);
        free(item->portions);
    }
    close_each(sets->top_fds, sets->count);
    located_free(sets->targets, sets->target_count);
    free(sets->items);
    free(sets);
}
