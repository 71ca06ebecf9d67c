#include "plan/places.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "base/memory.h"
#include "base/noise.h"
#include "plan/shape.h"
#include "target/direct.h"
#include "target/path.h"
#include "target/watchdog.h"
#include "tree/layout.h"

enum { USUAL_ALIGN_BYTES = 4096 };

struct sharing sharing_of(const struct rank_place *ranks, const char *text)
{
    if (strstr(text, PATH_RANK_MARK))
        return (struct sharing){ 0, 1 };
    return strstr(text, PATH_HOST_MARK)
               ? (struct sharing){ ranks->host_rank, ranks->host_rank_count }
               : (struct sharing){ ranks->rank, ranks->rank_count };
}

/* ---- Directories ---- */

static struct place *find_named(const struct places *places, const char *text)
{
    for (size_t i = 0; i < places->name_count; i++)
        if (strcmp(places->names[i].text, text) == 0)
            return places->names[i].place;
    return NULL;
}

const struct place *places_named(const struct places *places, const char *text)
{
    return find_named(places, text);
}

static bool open_directory(const char *path, struct directory *out, struct error *err)
{
    if (!directory_open(path, out)) {
        if (errno != ENOENT && errno != ENOTDIR)
            return error_system(err, errno, "cannot open the directory %s", path);
        return error_set(err, "%s %s; file scenarios need a directory that exists", path,
                         errno == ENOENT ? "does not exist" : "is not a directory");
    }
    if (!filesystem_of(out->fd).kernel_interface &&
        !identity_is_among_devices(path, &(struct identity){ .dev = out->dev }))
        return true;
    directory_close(out);
    return error_set(
        err, "%s cannot hold test files: it is an interface of the kernel, not storage", path);
}

/* Takes over the path and the directory. */
static struct place *add_place(struct places *places, char *path, struct directory directory,
                               struct sharing sharing)
{
    for (size_t i = 0; i < places->count; i++) {
        struct place *place = places->items[i];

        if (place->directory.dev == directory.dev && place->directory.ino == directory.ino &&
            place->sharing.sharers == sharing.sharers) {
            directory_close(&directory);
            free(path);
            return place;
        }
    }

    struct place *place = memory_zeroed(1, sizeof *place);
    struct identity identity = identity_at_a_glance(path);

    *place = (struct place){ path, directory, sharing,
                             .lasting = identity_lasting_name(path, &identity) };
    place->tree = tree_in(&place->directory, path);
    *ARRAY_APPEND(places->items, places->count) = place; // NOLINT(bugprone-sizeof-expression)
    return place;
}

struct place *places_add(struct places *places, const char *text, uint64_t timeout_ns,
                         struct error *err)
{
    struct place *place = find_named(places, text);

    if (!place) {
        struct directory directory;

        watchdog_attend(text, timeout_ns);

        char *path = path_resolve(text, places->ranks.rank, places->ranks.host, err);
        if (!path || !open_directory(path, &directory, err)) {
            free(path);
            return NULL;
        }
        place = add_place(places, path, directory, sharing_of(&places->ranks, text));
        *ARRAY_APPEND(places->names, places->name_count) =
            (struct place_name){ text_copy(text), place };
    }
    place->timeout_ns = least_above_zero(place->timeout_ns, timeout_ns);
    watchdog_attend(place->path, timeout_ns);
    return place;
}

/* ---- Sets ---- */

static struct home *find_home(struct places *places, struct place *place, const char *name,
                              const struct set_spec *spec)
{
    bool is_given = spec->from_path != NULL;
    uint32_t most_given = !is_given ? 0 : spec->count ? spec->count : LIMIT_SET_FILES;

    for (size_t i = 0; i < places->home_count; i++) {
        struct home *home = places->homes[i];

        if (home->place == place && home->most_given == most_given && strcmp(home->name, name) == 0)
            return home;
    }

    struct home home = { place,
                         text_copy(name),
                         text_format("%s%s%s", is_given ? place->path : place->tree.path,
                                     *name ? "/" : "", name),
                         .is_given = is_given,
                         .most_given = most_given,
                         .given_top = DIRECTORY_CLOSED };

    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return *ARRAY_APPEND(places->homes, places->home_count) = memory_copy(&home, 1, sizeof home);
}

/* The threads of two targets know nothing of each other, so each target gets its own files. */
static struct home *generated_home(struct places *places, struct place *place,
                                   const struct set_spec *spec)
{
    struct home *home = find_home(places, place, spec->name, spec);

    home->copies = home->located_in == places->locate_count ? home->copies + 1 : 1;
    home->located_in = places->locate_count;
    if (home->copies == 1)
        return home;

    char *name = text_format("%s.%" PRIu32, spec->name, home->copies);

    home = find_home(places, place, name, spec);
    free(name);
    return home;
}

static bool is_tree_name(const char *name)
{
    return strcmp(name, TREE_NAME) == 0;
}

static bool read_given(struct home *home, struct error *err)
{
    if (home->given_top.fd >= 0)
        return true;

    char *root = path_canonical(home->place->path);
    bool in_tree = list_has(root, '/', TREE_NAME) || list_has(home->name, '/', TREE_NAME);

    free(root);
    if (in_tree)
        return error_set(err,
                         "From cannot name %s: it lies in a " TREE_NAME
                         ", whose files diskspd changes and removes",
                         home->path);
    if (!directory_descend(&home->place->directory, home->name, &home->given_top))
        return layout_refuse_directory(home->path, errno, err);
    if (given_scan(&home->given_top, home->path, home->most_given, is_tree_name, &home->given, err))
        return true;
    given_free(&home->given);
    directory_close(&home->given_top);
    return false;
}

int home_open_given(const struct home *home, int flags, struct error *err)
{
    const char *name = home->given.files[0].name, *relative = home->given.leaves[0];
    struct directory leaf;
    int fd = directory_descend(&home->given_top, relative, &leaf)
                 ? directory_open_file(&leaf, name, flags)
                 : -1;

    if (fd < 0 && errno == EINVAL && flags & O_DIRECT)
        direct_refuse(home->path, err);
    else if (fd < 0)
        error_note_system(err, errno, "cannot open %s%s/%s", home->path, relative, name);
    directory_close(&leaf);
    return fd;
}

static struct home *home_of(struct places *places, const struct span_spec *span,
                            const struct target_spec *target, const struct set_spec *spec,
                            struct error *err)
{
    const char *text = spec->from_path ? spec->from_root
                       : spec->in_path ? spec->in_path
                                       : target->place.path;
    struct place *place = places_add(places, text, span->io_timeout_ns, err);

    if (!place)
        return NULL;
    if (!spec->from_path) {
        place->has_sets = true;
        place->keeps_tree |= !target->place.remove_after;
        return generated_home(places, place, spec);
    }

    struct home *home = find_home(places, place, spec->from_below, spec);
    return read_given(home, err) ? home : NULL;
}

static bool lies_below(const char *canonical_path, const char *directory)
{
    char *top = path_canonical(directory);
    bool below = text_starts_with(canonical_path, top) &&
                 (strchr("/", canonical_path[strlen(top)]) || strcmp(top, "/") == 0);

    free(top);
    return below;
}

bool places_keep_out(const struct places *places, const char *noun, const char *path,
                     bool is_written, struct error *err)
{
    if (places->count == 0)
        return true;

    char *canonical_path = path_canonical(path);
    bool ok = true;

    for (size_t i = 0; ok && i < places->count; i++)
        if (place_has_tree(places->items[i]) &&
            lies_below(canonical_path, places->items[i]->tree.path))
            ok = error_set(err, "%s %s cannot lie in %s, whose files diskspd changes and removes",
                           noun, path, places->items[i]->tree.path);
    for (size_t i = 0; ok && is_written && i < places->home_count; i++)
        if (places->homes[i]->is_given && lies_below(canonical_path, places->homes[i]->path))
            ok = error_set(err,
                           "refusing to write %s %s: it lies among your own files in %s (From), "
                           "which are only read",
                           noun, path, places->homes[i]->path);
    free(canonical_path);
    return ok;
}

/* ---- Direct I/O ---- */

struct demands located_demands(const struct located *target, size_t set)
{
    const struct target_spec *spec = target->spec;
    const struct files_spec *files = &spec->files;
    struct demands demands = { .writes = files->sets[set].uses & SET_WRITTEN,
                               .direct = target_is_direct(spec),
                               .remote = spec->access.disable_local_cache };

    if (!demands.direct)
        return demands;
    demands_align(&demands, spec->block.block_bytes, "BlockSize (-b)");
    for (size_t i = 0; i < files->scenario_count; i++)
        for (size_t j = 0; files->scenarios[i].weight > 0 && j < files->scenarios[i].step_count;
             j++)
            demands_align(&demands, files->scenarios[i].steps[j].block_bytes,
                          "the BlockSize of a step");
    return demands;
}

/* Tries a file of the user's, or a nameless one. Without either, the mark is tried later. */
static bool check_demands(const struct located *target, size_t set, struct error *err)
{
    const struct home *home = target->homes[set];
    struct place *place = home->place;
    struct demands demands = located_demands(target, set);
    uint32_t align_bytes = 0;
    int fd = -1;

    if (demands.direct && home->is_given && (fd = home_open_given(home, O_DIRECT, err)) < 0)
        return false;
    if (demands.direct && !home->is_given) {
        fd = openat(place->directory.fd, ".", O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600);
        if (fd < 0 && errno == EINVAL)
            return direct_refuse(place->path, err);
    }
    demands.direct = fd >= 0;

    bool ok = demands_check(&demands, fd >= 0 ? fd : place->directory.fd, place->path, false,
                            &align_bytes, err);
    if (fd >= 0)
        close(fd);
    place->align_bytes = (uint32_t)max_u64(place->align_bytes, align_bytes);
    return ok;
}

bool place_try_direct(const struct place *place, const struct demands *demands, struct error *err)
{
    uint32_t align_bytes;

    if (!demands->direct)
        return true;

    int fd = directory_open_file(&place->tree.top, TREE_MARK_NAME, O_RDONLY | O_DIRECT);
    if (fd < 0)
        return errno == EINVAL
                   ? direct_refuse(place->path, err)
                   : error_system(err, errno, "cannot open %s/" TREE_MARK_NAME, place->tree.path);

    bool ok = demands_check(demands, fd, place->path, false, &align_bytes, err);
    close(fd);
    return ok;
}

/* One for all sets of the target, since files go from one to another. */
static uint32_t unit_of(const struct located *target)
{
    uint64_t unit_bytes = target->spec->data.verify ? NOISE_SECTOR_BYTES : 1;

    for (size_t i = 0; target_is_direct(target->spec) && i < target->set_count; i++) {
        struct demands demands = located_demands(target, i);
        uint64_t block_bytes = demands.direct_read.bytes | demands.direct_write.bytes;
        uint64_t align_bytes = target->homes[i]->place->align_bytes;

        /* Where the file system does not say, what suits any, unless the user asks for less. */
        if (align_bytes == 0)
            align_bytes = block_bytes % USUAL_ALIGN_BYTES ? NOISE_SECTOR_BYTES : USUAL_ALIGN_BYTES;
        unit_bytes = max_u64(unit_bytes, align_bytes);
    }
    return (uint32_t)unit_bytes;
}

/* ---- The targets of a time span ---- */

/* A Count of 1 is a fair way to ask for one file each. */
static void warn_of_rounding(const struct file_set *set)
{
    const struct set_spec *spec = set->spec;
    uint64_t asked = divide_up((uint64_t)spec->count * spec->existing_percent, 100);
    uint64_t present = set_start_files(set, spec->existing_percent);

    if (spec->count > 1 && (set->count > spec->count || present > asked + asked / 10))
        watchdog_warning("the set %s gets %" PRIu32 " names and %" PRIu64 " files, which is more "
                         "than its Count and Existing ask: it is cut into %" PRIu32 " shares, "
                         "and each is rounded up",
                         spec->name, set->count, present, set->share_count);
}

static bool lay_out(struct file_set *set, const struct set_spec *spec, const struct home *home,
                    uint32_t threads, uint32_t unit_bytes, struct error *err)
{
    struct sharing sharing = home->place->sharing;

    *set = set_lay_out(spec, 0, sharing.sharers, threads, unit_bytes);
    set->own_shares = set->share_count / sharing.sharers;
    set->first_share = sharing.sharer * set->own_shares;
    if (!home->is_given) {
        warn_of_rounding(set);
        return true;
    }
    set->given = home->given.files;
    set->count = (uint32_t)home->given.file_count;
    return set->count >= set->share_count ||
           error_set(err, "%s has fewer files than the %" PRIu32 " ranks that are to divide them",
                     home->path, set->share_count);
}

static bool locate_target(struct places *places, const struct span_spec *span,
                          const struct target_spec *spec, struct located *target, struct error *err)
{
    const struct files_spec *files = &spec->files;

    *target =
        (struct located){ spec, places_add(places, spec->place.path, span->io_timeout_ns, err),
                          files->set_count, memory_zeroed(files->set_count, sizeof(struct home *)),
                          memory_zeroed(files->set_count, sizeof *target->sets) };
    if (!target->place)
        return false;
    for (size_t i = 0; i < files->set_count; i++) {
        target->homes[i] = home_of(places, span, spec, &files->sets[i], err);
        if (!target->homes[i] || !check_demands(target, i, err))
            return false;
    }

    uint32_t unit_bytes = unit_of(target);
    for (size_t i = 0; i < files->set_count; i++)
        if (!lay_out(&target->sets[i], &files->sets[i], target->homes[i],
                     shape_target_threads(span, spec), unit_bytes, err))
            return false;
    return true;
}

struct located *places_locate(struct places *places, const struct span_spec *span,
                              struct error *err)
{
    struct located *targets = memory_zeroed(span->target_count, sizeof *targets);

    places->locate_count++;
    for (size_t i = 0; i < span->target_count; i++) {
        if (target_has_scenarios(&span->targets[i]) &&
            !locate_target(places, span, &span->targets[i], &targets[i], err)) {
            located_free(targets, span->target_count);
            return NULL;
        }
    }
    return targets;
}

void located_free(struct located *targets, size_t count)
{
    for (size_t i = 0; targets && i < count; i++) {
        free(targets[i].homes);
        free(targets[i].sets);
    }
    free(targets);
}

struct index_range located_leaves(const struct file_set *set)
{
    struct index_range files = set_own_files(set);

    return (struct index_range){ set_leaf_of(set, files.first),
                                 set_leaf_of(set, files.end - 1) + 1 };
}

void places_free(struct places *places)
{
    for (size_t i = 0; i < places->home_count; i++) {
        struct home *home = places->homes[i];

        directory_close(&home->given_top);
        given_free(&home->given);
        free(home->name);
        free(home->path);
        free(home);
    }
    for (size_t i = 0; i < places->count; i++) {
        directory_close(&places->items[i]->directory);
        free(places->items[i]->path);
        free(places->items[i]);
    }
    for (size_t i = 0; i < places->name_count; i++)
        free(places->names[i].text);
    free(places->homes);
    free(places->items);
    free(places->names);
}
