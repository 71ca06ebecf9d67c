#include "plan/admission.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/rng.h"
#include "base/units.h"
#include "plan/needs.h"
#include "plan/shape.h"
#include "target/watchdog.h"
#include "tree/jobs.h"

enum { SET_DESCRIPTORS = 2 };

/* ---- Descriptors ---- */

struct descriptors {
    uint64_t leaves, kept, in_scenarios, others;
};

static struct descriptors count_descriptors(const struct span_spec *span,
                                            const struct located *targets)
{
    struct descriptors count = { 0 };

    for (const struct located *target = targets; target < targets + span->target_count; target++) {
        if (!target->spec)
            continue;
        count.in_scenarios +=
            (uint64_t)shape_target_threads(span, target->spec) * target->spec->files.most_open;
        for (const struct file_set *set = target->sets; set < target->sets + target->set_count;
             set++) {
            struct index_range files = set_own_files(set), leaves = located_leaves(set);

            count.leaves += leaves.end - leaves.first;
            count.kept += set->spec->keep_open ? files.end - files.first : 0;
            count.others += SET_DESCRIPTORS;
        }
    }
    return count;
}

uint64_t admission_descriptors(const struct span_spec *span, const struct located *targets)
{
    struct descriptors count = count_descriptors(span, targets);

    return count.leaves + count.kept + count.in_scenarios + count.others;
}

static bool check_descriptors(const struct places *places, const struct span_spec *span,
                              const struct located *targets, struct error *err)
{
    struct descriptors count = count_descriptors(span, targets);
    uint64_t running = count.leaves + count.kept + count.in_scenarios;
    uint64_t block_threads = shape_threads(span); /* each may have a ring */

    for (size_t i = 0; i < span->target_count; i++)
        if (targets[i].spec)
            block_threads -= min_u64(block_threads, shape_target_threads(span, targets[i].spec));

    uint64_t needed = max_u64(running + block_threads, JOB_DESCRIPTORS) + count.others +
                      places->count * PLACE_DESCRIPTORS + span->target_count + SPARE_DESCRIPTORS;
    uint64_t limit = plan_allow_descriptors(needed);

    if (needed <= limit)
        return true;
    return error_set(err,
                     "not enough file descriptors: time span %s needs %" PRIu64 " (%" PRIu64
                     " for directories, %" PRIu64 " for KeepOpen, %" PRIu64
                     " for the files that its threads have open, and its own), and the limit "
                     "(ulimit -n) is %" PRIu64 "%s",
                     span->name, needed, count.leaves, count.kept, count.in_scenarios, limit,
                     count.leaves > running / 2 ? ". A larger PerDirectory needs fewer" : "");
}

/* ---- Steps from one volume to another ---- */

static const struct directory *volume_of(const struct home *home)
{
    return home->is_given ? &home->given_top : &home->place->directory;
}

static int open_sample(const struct home *home)
{
    struct error ignored;

    return home->is_given ? home_open_given(home, O_RDONLY, &ignored)
                          : openat(volume_of(home)->fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

/* The kernel's rule has changed with its releases, so it is asked, by a copy of no bytes. */
static bool kernel_can_copy(const struct home *from, const struct home *to)
{
    if (volume_of(from)->dev == volume_of(to)->dev)
        return true;

    struct filesystem source = filesystem_of(volume_of(from)->fd);
    struct filesystem sink = filesystem_of(volume_of(to)->fd);
    int in = open_sample(from), out = open_sample(to);
    bool can = in >= 0 && out >= 0 ? copy_file_range(in, NULL, out, NULL, 0, 0) == 0
                                   : source.remote && sink.remote && source.nfs == sink.nfs &&
                                         source.smb == sink.smb;

    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return can;
}

static bool check_crossing(const struct scenario_spec *scenario, const struct step_spec *step,
                           const struct home *from, const struct home *to, struct error *err)
{
    if (step->kind == DO_RENAME && (volume_of(from)->mount_id != volume_of(to)->mount_id ||
                                    volume_of(from)->dev != volume_of(to)->dev))
        return error_set(err,
                         "the scenario %s cannot rename a file from %s to %s: they are on "
                         "different mounts. Use Copy and Delete, or put both sets in one directory",
                         scenario->name, from->place->path, to->place->path);
    if (step->kind == DO_COPY && step->method == COPY_KERNEL && !kernel_can_copy(from, to))
        return error_set(err,
                         "the scenario %s cannot have the kernel copy a file from %s to %s: they "
                         "are on different file systems. Use Method=\"readwrite\"",
                         scenario->name, from->place->path, to->place->path);
    return true;
}

static bool check_crossings(const struct located *target, const struct scenario_spec *scenario,
                            struct error *err)
{
    for (const struct step_spec *step = scenario->steps;
         step < scenario->steps + scenario->step_count; step++)
        if (step->to_set != NO_SET && !check_crossing(scenario, step, target->homes[step->file_set],
                                                      target->homes[step->to_set], err))
            return false;
    return true;
}

/* ---- Room ---- */

static void note_room(struct home *home, const struct file_set *set)
{
    uint64_t hash = rng_derive(rng_derive(room_hash(set), set->spec->uses), set->spec->most_bytes);

    if (home->is_given || hash == home->room_hash)
        return;

    struct filesystem filesystem = filesystem_of(home->place->directory.fd);
    struct room room = room_for_set(set, &filesystem);

    home->room_hash = hash;
    home->room.files = max_u64(home->room.files, room.files);
    home->room.inodes = max_u64(home->room.inodes, room.inodes);
    home->room.bytes = max_u64(home->room.bytes, room.bytes);
}

/* The profile does not know the sizes of the user's own files. */
static void note_copies_of_given(const struct located *target, const struct scenario_spec *scenario)
{
    for (const struct step_spec *step = scenario->steps;
         step < scenario->steps + scenario->step_count; step++) {
        if (step->kind != DO_COPY || !target->sets[step->file_set].given)
            continue;

        const struct file_set *source = &target->sets[step->file_set];
        struct room *room = &target->homes[step->to_set]->room;
        uint64_t bytes = 0;

        for (uint32_t index = 0; index < source->count; index++)
            bytes = add_capped(bytes, set_size_of(source, index));
        room->bytes =
            max_u64(room->bytes, multiply_capped(room->files, bytes / max_u64(source->count, 1)));
    }
}

bool admission_check_span(struct places *places, const struct span_spec *span, struct error *err)
{
    /* The directories themselves take some. */
    plan_allow_descriptors((places->count + span->target_count) * PLACE_DESCRIPTORS +
                           JOB_DESCRIPTORS + SPARE_DESCRIPTORS);

    struct located *targets = places_locate(places, span, err);
    bool ok = targets && check_descriptors(places, span, targets, err);

    for (size_t i = 0; ok && i < span->target_count; i++) {
        const struct files_spec *files = &span->targets[i].files;

        for (size_t j = 0; ok && j < files->scenario_count; j++)
            ok = files->scenarios[j].weight == 0 ||
                 check_crossings(&targets[i], &files->scenarios[j], err);
        for (size_t j = 0; ok && j < targets[i].set_count; j++)
            note_room(targets[i].homes[j], &targets[i].sets[j]);
        for (size_t j = 0; ok && j < files->scenario_count; j++)
            if (files->scenarios[j].weight > 0)
                note_copies_of_given(&targets[i], &files->scenarios[j]);
    }
    located_free(targets, span->target_count);
    return ok;
}

/* Of all trees on one file system. With `net`, less the sets that are there already, which takes a
 * while. */
static bool add_up_room(const struct places *places, uint64_t dev, bool net, struct room *sum,
                        struct error *err)
{
    *sum = (struct room){ .inodes = 2 }; /* the tree and its mark */
    for (size_t i = 0; i < places->home_count; i++) {
        const struct home *home = places->homes[i];
        struct room present = { 0 };

        if (home->is_given || !place_makes_tree(home->place) || home->place->directory.dev != dev)
            continue;
        if (net && !tree_measure_set(&home->place->tree, home->name, &present, err))
            return false;
        sum->inodes += home->room.inodes - min_u64(present.inodes, home->room.inodes);
        sum->bytes =
            add_capped(sum->bytes, home->room.bytes - min_u64(present.bytes, home->room.bytes));
    }

    uint64_t freed_bytes = 0;

    for (size_t i = 0; i < places->count; i++) {
        const struct place *place = places->items[i];

        if (place->directory.dev != dev)
            continue;
        sum->inodes += place->file_count;
        sum->bytes = add_capped(sum->bytes, place->file_bytes);
        freed_bytes += place->freed_bytes;
    }
    sum->bytes -= min_u64(sum->bytes, freed_bytes);
    return true;
}

static bool check_room(const struct places *places, const struct place *place, struct guard *guard,
                       struct error *err)
{
    struct filesystem filesystem = filesystem_of(place->directory.fd);
    const char *noun = place->has_files ? "test files" : "file sets";
    uint64_t dev = place->directory.dev;
    struct room room;

    if (!add_up_room(places, dev, false, &room, err))
        return false;
    if ((room.bytes >
             filesystem.free_bytes - min_u64(guard_file_bytes(guard), filesystem.free_bytes) ||
         room.inodes > filesystem.free_inodes) &&
        !add_up_room(places, dev, true, &room, err))
        return false;
    if (room.bytes > filesystem.free_bytes)
        return error_set(err,
                         "not enough free space for the %s in %s: they need %s on its file system, "
                         "and %s is free. Choose a smaller %s, or another place",
                         noun, place->path, units_size(room.bytes).text,
                         units_size(filesystem.free_bytes).text,
                         !place->has_files ? "Count, Size or Bytes"
                         : place->has_sets ? "FileSize (-c), Count, Size or Bytes"
                                           : "FileSize (-c)");
    if (room.inodes > filesystem.free_inodes)
        return error_set(err,
                         "not enough free inodes for the %s in %s: they need %s on its file "
                         "system, and %s are free. Choose a smaller Count, or another place",
                         noun, place->path, units_count(room.inodes).text,
                         units_count(filesystem.free_inodes).text);
    guard_reserve(guard, dev, room.bytes);
    return true;
}

static bool is_first_on_its_volume(const struct places *places, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (place_makes_tree(places->items[i]) &&
            places->items[i]->directory.dev == places->items[index]->directory.dev)
            return false;
    return true;
}

bool admission_check_trees(struct places *places, struct error *err)
{
    for (size_t i = 0; i < places->count; i++) {
        struct place *place = places->items[i];

        watchdog_attend(place->path, place->timeout_ns);
        if (place_makes_tree(place) && !tree_inspect(&place->tree, err))
            return false;
    }
    return true;
}

bool admission_check_room(const struct places *places, struct guard *guard, struct error *err)
{
    for (size_t i = 0; i < places->count; i++) {
        const struct place *place = places->items[i];

        watchdog_attend(place->path, place->timeout_ns);
        if (place_makes_tree(place) && is_first_on_its_volume(places, i) &&
            !check_room(places, place, guard, err))
            return false;
    }
    return true;
}

/* ---- What would be done ---- */

static void describe_home(const struct home *home, FILE *out)
{
    uint64_t files = home->is_given ? home->given.file_count : home->room.files;
    uint64_t bytes = home->room.bytes;

    for (size_t i = 0; i < home->given.file_count; i++)
        bytes += home->given.files[i].size_bytes;
    fprintf(out, "%s: %s%s file%s, %s%s%s\n", home->path, home->is_given ? "" : "would hold up to ",
            units_count(files).text, files == 1 ? "" : "s", home->is_given ? "" : "about ",
            units_size(bytes).text, home->is_given ? "; would be read, and not changed" : "");
}

void admission_describe(const struct places *places, FILE *out)
{
    for (size_t i = 0; i < places->count; i++) {
        const struct place *place = places->items[i];

        if (place_makes_tree(place))
            fprintf(out, "%s: %s, and %s at the end\n", place->tree.path,
                    place->tree.top.fd < 0 ? "would be created"
                                           : "left by an earlier batch; would be reused",
                    place->keeps_tree ? "kept" : "removed");
        else if (place_has_tree(place))
            fprintf(out, "%s: would be shared with the rank that makes it\n", place->tree.path);
        for (size_t j = 0; j < places->home_count; j++)
            if (places->homes[j]->place == place &&
                (places->homes[j]->is_given || place_makes_tree(place)))
                describe_home(places->homes[j], out);
    }
}
