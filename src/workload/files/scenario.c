#include "workload/files/scenario.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"

#define NO_PICK UINT32_MAX
#define BIT(op) (1U << (op))

const char *const step_names[STEP_KIND_COUNT] = {
    "Create", "Open",  "Close",    "Read",   "Write",  "Flush", "FlushDirectory", "Copy",
    "Stat",   "Touch", "Truncate", "Rename", "Delete", "List",  "MakeDirectory",  "RemoveDirectory",
    "Think",
};

enum step_need {
    NEEDS_FILE = 1 << 0,
    NEEDS_DIRECTORY = 1 << 1,
    NEEDS_OPEN = 1 << 2,
    NEEDS_CLOSED_SET = 1 << 3, /* one without KeepOpen */
    NEEDS_NEW_PICK = 1 << 4,   /* to be repeated */
    TAKES_FREE_NAME = 1 << 5,
    TAKES_ALONE = 1 << 6,
    WORKS_WHEN_GONE = 1 << 7, /* through the descriptor, or on the directory */
};

static const struct {
    unsigned needs;
    unsigned uses;
    uint32_t ops;
} rules[STEP_KIND_COUNT] = {
    [DO_CREATE] = { NEEDS_FILE | NEEDS_CLOSED_SET | NEEDS_NEW_PICK | TAKES_FREE_NAME | TAKES_ALONE,
                    SET_ADDED_TO, BIT(OP_CREATE) | BIT(OP_CLOSE) },
    [DO_OPEN] = { NEEDS_FILE | NEEDS_CLOSED_SET | NEEDS_NEW_PICK, 0, BIT(OP_OPEN) | BIT(OP_CLOSE) },
    [DO_CLOSE] = { NEEDS_OPEN | NEEDS_CLOSED_SET | NEEDS_NEW_PICK | WORKS_WHEN_GONE, 0,
                   BIT(OP_CLOSE) },
    [DO_READ] = { NEEDS_FILE | NEEDS_OPEN | WORKS_WHEN_GONE, SET_READ, BIT(OP_READ) },
    [DO_WRITE] = { NEEDS_FILE | NEEDS_OPEN | WORKS_WHEN_GONE, SET_WRITTEN, BIT(OP_WRITE) },
    [DO_FLUSH] = { NEEDS_FILE | NEEDS_OPEN | WORKS_WHEN_GONE, 0, BIT(OP_FLUSH) },
    [DO_FLUSH_DIRECTORY] = { WORKS_WHEN_GONE, 0, BIT(OP_FLUSH) },
    [DO_COPY] = { NEEDS_FILE, SET_READ, BIT(OP_CREATE) | BIT(OP_CLOSE) },
    [DO_STAT] = { 0, 0, BIT(OP_STAT) },
    [DO_TOUCH] = { 0, SET_TOUCHED, BIT(OP_TOUCH) },
    [DO_TRUNCATE] = { NEEDS_FILE | TAKES_ALONE, SET_TRUNCATED | SET_OVERWRITTEN, BIT(OP_TRUNCATE) },
    [DO_RENAME] = { NEEDS_CLOSED_SET | TAKES_ALONE, SET_REMOVED_FROM, BIT(OP_RENAME) },
    [DO_DELETE] = { NEEDS_FILE | NEEDS_CLOSED_SET | NEEDS_NEW_PICK | TAKES_ALONE, SET_REMOVED_FROM,
                    BIT(OP_DELETE) },
    [DO_LIST] = { WORKS_WHEN_GONE, 0, BIT(OP_LIST) },
    [DO_MAKE_DIRECTORY] = { NEEDS_DIRECTORY | NEEDS_CLOSED_SET | TAKES_FREE_NAME | TAKES_ALONE,
                            SET_ADDED_TO, BIT(OP_MKDIR) },
    [DO_REMOVE_DIRECTORY] = { NEEDS_DIRECTORY | NEEDS_CLOSED_SET | NEEDS_NEW_PICK | TAKES_ALONE,
                              SET_REMOVED_FROM, BIT(OP_RMDIR) },
};

uint32_t step_ops(const struct step_spec *step)
{
    uint32_t ops = rules[step->kind].ops;

    if (step->kind == DO_COPY)
        ops |= step->method == COPY_KERNEL ? BIT(OP_COPY) : BIT(OP_READ) | BIT(OP_WRITE);
    return ops | (step->stats_entries ? BIT(OP_STAT) : 0);
}

/* A pick, as the steps so far have left it. */
struct followed {
    const char *label;
    uint32_t set;
    struct step_spec *opener; /* NULL unless this scenario has it open */
    bool created, gone;
    bool at_end;              /* the next write goes where none has been */
    bool is_empty, exhausted; /* a read finds nothing: anywhere, or from the position on */
    uint64_t written_bytes;   /* the most that it can hold by this scenario's writes */
};

struct step_ref {
    const struct scenario_spec *scenario;
    const struct step_spec *step; /* NULL: there is none */
};

/* What all scenarios together do to one set, beyond its `uses`. */
struct set_facts {
    bool needs_files, needs_directories;
    bool gains_files, gains_directories;
    /* A starved scenario goes no further, so its later steps cannot end its own want. */
    bool gains_unaided; /* an entry, in a scenario that has not yet needed one of the set */
    bool loses_unaided; /* one, in a scenario that has not yet needed a free name of the set */
    struct step_ref first_claim; /* of a free name */
    struct step_ref first_replacement;
    bool copied_to[LIMIT_FILE_SETS];
    bool renamed_over[LIMIT_FILE_SETS];
};

struct walk {
    struct files_spec *files;
    struct set_facts facts[LIMIT_FILE_SETS];
    struct error *err;

    struct scenario_spec *scenario;
    struct followed followed[2 * LIMIT_STEPS];
    uint32_t current;
    uint64_t open_count;
    bool needed_entry[LIMIT_FILE_SETS], needed_name[LIMIT_FILE_SETS];
};

uint64_t set_largest_size(const struct set_spec *set)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < set->size_count; i++)
        bytes = max_u64(bytes, set->sizes[i].most_bytes);
    return bytes;
}

static uint32_t add_pick(struct walk *walk, uint32_t set, const char *label)
{
    struct scenario_spec *scenario = walk->scenario;

    ARRAY_APPEND(scenario->picks, scenario->pick_count)->either = true;
    walk->current = (uint32_t)scenario->pick_count - 1;
    walk->followed[walk->current] = (struct followed){ .label = label, .set = set };
    if (scenario->weight > 0 && walk->files->first_set == NO_SET)
        walk->files->first_set = set;
    return walk->current;
}

/* A label that is given again names the later pick. */
static uint32_t find_label(const struct walk *walk, const char *label)
{
    for (size_t i = walk->scenario->pick_count; i-- > 0;)
        if (walk->followed[i].label && strcmp(walk->followed[i].label, label) == 0)
            return (uint32_t)i;
    return NO_PICK;
}

static bool find_pick(struct walk *walk, struct step_spec *step)
{
    const char *name = step_names[step->kind];
    uint32_t labelled = step->label ? find_label(walk, step->label) : walk->current;

    if (step->set != NO_SET) {
        step->pick = add_pick(walk, step->set, step->label);
        return true;
    }
    if (step->kind == DO_CREATE)
        return error_input(walk->err, "Create needs a Set to pick a free name from");
    /* A step that makes a second entry gives a new label to that one. */
    if (labelled == NO_PICK && (step->kind == DO_COPY || step->kind == DO_MAKE_DIRECTORY))
        labelled = walk->current;
    if (labelled == NO_PICK && step->label)
        return error_input(walk->err,
                           "%s returns to File=\"%s\", but no earlier step has picked a file under "
                           "that label; add a Set to pick one",
                           name, step->label);
    if (labelled == NO_PICK)
        return error_input(walk->err, "%s has no file to act on; give it or an earlier step a Set",
                           name);
    step->pick = walk->current = labelled;
    return true;
}

static bool use_set(struct walk *walk, const struct step_spec *step, uint32_t number, unsigned uses)
{
    struct set_spec *set = &walk->files->sets[number];

    if (set->from_path && uses & SET_CHANGED)
        return error_input(walk->err,
                           "%s would change the set %s, which holds your own files (From)",
                           step_names[step->kind], set->name);
    if (set->keep_open && uses & (SET_ADDED_TO | SET_REMOVED_FROM))
        return error_input(walk->err,
                           "%s cannot change the names of the set %s, which has KeepOpen",
                           step_names[step->kind], set->name);
    if (walk->scenario->weight > 0)
        set->uses |= uses;
    walk->needed_entry[number] |= (uses & SET_PICKED) != 0;
    return true;
}

static void note_first(const struct walk *walk, const struct step_spec *step,
                       struct step_ref *first)
{
    if (walk->scenario->weight > 0 && !first->step)
        *first = (struct step_ref){ walk->scenario, step };
}

static void claim_name(struct walk *walk, const struct step_spec *step, uint32_t set)
{
    note_first(walk, step, &walk->facts[set].first_claim);
    walk->needed_name[set] = true;
}

static void free_name(struct walk *walk, uint32_t set)
{
    walk->facts[set].loses_unaided |= walk->scenario->weight > 0 && !walk->needed_name[set];
}

static bool check_state(struct walk *walk, const struct step_spec *step)
{
    const struct followed *file = &walk->followed[step->pick];
    const struct set_spec *set = &walk->files->sets[file->set];
    const char *name = step_names[step->kind];
    unsigned needs = rules[step->kind].needs;

    if (needs & NEEDS_CLOSED_SET && set->keep_open)
        return error_input(walk->err, "%s cannot be used on the set %s, which has KeepOpen", name,
                           set->name);
    if (file->gone && !(needs & (WORKS_WHEN_GONE | TAKES_FREE_NAME)))
        return error_input(walk->err, "%s acts on what an earlier step has removed", name);
    if (needs & NEEDS_OPEN && !file->opener && !set->keep_open)
        return error_input(walk->err,
                           step->set != NO_SET && step->kind != DO_CLOSE
                               ? "%s picks a file that is not open; put an Open with the Set "
                                 "before it, or give the set KeepOpen"
                               : "%s acts on a file that is not open; put an Open before it",
                           name);
    if (step->kind == DO_OPEN && file->opener)
        return error_input(walk->err, "Open acts on a file that is open already");
    if (needs & NEEDS_NEW_PICK && step->repeat > 1 && step->set == NO_SET)
        return error_input(walk->err, "%s cannot be repeated on one file", name);
    if (step->at == AT_RANDOM && !step->has_bytes)
        return error_input(walk->err, "%s with At=\"random\" needs Bytes", name);
    if (step->kind == DO_READ && step->at == AT_END && !step->has_bytes)
        return error_input(walk->err,
                           "Read with At=\"end\" needs Bytes: it reads the last so many");
    if (step->kind == DO_READ && step->has_bytes && step->bytes.most_bytes == 0)
        return error_input(walk->err,
                           "Read has nothing to read; leave out Bytes for the whole file");
    if (step->kind == DO_COPY && step->to_set == NO_SET)
        return error_input(walk->err, "Copy needs To, the set that takes the copy");
    if (step->kind == DO_RENAME && step->to_set != NO_SET && step->repeat > 1 &&
        step->set == NO_SET && step->to_set != file->set)
        return error_input(walk->err, "Rename with Over cannot be repeated on one file");
    return true;
}

static bool require_type(struct walk *walk, const struct step_spec *step, uint32_t number,
                         bool directory)
{
    struct pick_spec *pick = &walk->scenario->picks[number];
    struct set_facts *facts = &walk->facts[walk->followed[number].set];

    if (!pick->either && pick->directory != directory)
        return error_input(walk->err, "%s needs a %s, and an earlier step has made this a %s",
                           step_names[step->kind], directory ? "directory" : "file",
                           directory ? "file" : "directory");
    pick->either = false;
    pick->directory = directory;
    *(directory ? &facts->needs_directories : &facts->needs_files) = true;
    return true;
}

/* For a pick that takes a free name. */
static bool make_entry(struct walk *walk, const struct step_spec *step, uint32_t number,
                       bool directory)
{
    struct followed *file = &walk->followed[number];
    struct set_facts *facts = &walk->facts[file->set];

    file->created = file->at_end = true;
    walk->scenario->picks[number].alone = true;
    if (walk->scenario->weight > 0) {
        *(directory ? &facts->gains_directories : &facts->gains_files) = true;
        facts->gains_unaided |= !walk->needed_entry[file->set];
    }
    claim_name(walk, step, file->set);
    return require_type(walk, step, number, directory) &&
           use_set(walk, step, file->set, SET_ADDED_TO);
}

static bool note_opening(struct walk *walk, struct step_spec *step, uint32_t number)
{
    struct scenario_spec *scenario = walk->scenario;

    walk->followed[number].opener = step;
    walk->followed[number].exhausted = step->kind == DO_COPY;
    walk->followed[number].is_empty |= step->kind == DO_CREATE;
    walk->followed[number].at_end &= step->kind != DO_OPEN;
    walk->open_count += step->repeat;
    if (walk->open_count > LIMIT_OPEN_FILES)
        return error_input(walk->err, "a scenario can have at most %d files open at once",
                           LIMIT_OPEN_FILES);
    scenario->most_open = (uint32_t)max_u64(scenario->most_open, walk->open_count);
    return true;
}

static bool follow_write(struct walk *walk, struct step_spec *step)
{
    struct followed *file = &walk->followed[step->pick];
    struct set_spec *set = &walk->files->sets[file->set];
    uint64_t bytes = step->has_bytes ? step->bytes.most_bytes : set_largest_size(set);
    bool appends =
        step->at == AT_END ||
        (step->at == AT_NEXT && (file->at_end || (set->keep_open && set_largest_size(set) == 0)));
    bool advances = step->at == AT_END || step->at == AT_NEXT;

    file->at_end = step->appends = appends;
    file->exhausted =
        appends || !step->has_bytes || file->is_empty || (step->at == AT_NEXT && file->exhausted);
    file->is_empty = false;
    file->written_bytes =
        advances ? add_capped(file->written_bytes, multiply_capped(bytes, step->repeat))
                 : max_u64(file->written_bytes, bytes);
    if (file->written_bytes > LIMIT_FILE_BYTES)
        return error_input(walk->err, "Write would make a file larger than 64 TiB");
    if (bytes == 0 && (appends || step->has_bytes))
        return error_input(walk->err,
                           "Write has nothing to write; give it Bytes, or the set %s a Size",
                           set->name);
    if (walk->scenario->weight > 0)
        set->most_bytes = max_u64(set->most_bytes, file->written_bytes);
    return use_set(walk, step, file->set,
                   !appends        ? SET_OVERWRITTEN
                   : file->created ? 0
                                   : SET_GROWS);
}

/* Verify would take a read of nothing for one that found no fault. */
static bool follow_read(struct walk *walk, const struct step_spec *step)
{
    struct followed *file = &walk->followed[step->pick];
    bool goes_on = step->at == AT_NEXT && !walk->files->sets[file->set].keep_open;
    bool exhausts = !step->has_bytes || step->at == AT_END;

    if (file->is_empty)
        return error_input(walk->err, "Read acts on a file that the earlier steps leave empty");
    if (goes_on && (file->exhausted || (exhausts && step->repeat > 1)))
        return error_input(walk->err,
                           "Read would begin at the end of the file, where %s leaves the "
                           "position; add At=\"start\"",
                           file->exhausted ? "an earlier step" : "its first repeat");
    file->at_end = false;
    file->exhausted = exhausts;
    return true;
}

static bool follow_copy(struct walk *walk, struct step_spec *step)
{
    const struct followed *source = &walk->followed[step->pick];
    const struct set_spec *from = &walk->files->sets[source->set];
    bool opens = !source->opener && !from->keep_open;
    bool labels_copy = step->label && find_label(walk, step->label) == NO_PICK;

    walk->scenario->ops |= opens ? BIT(OP_OPEN) : 0;
    step->new_pick = add_pick(walk, step->to_set, labels_copy ? step->label : NULL);
    walk->followed[step->new_pick].written_bytes = from->most_bytes;
    walk->facts[source->set].copied_to[step->to_set] |= walk->scenario->weight > 0;
    walk->open_count += opens;

    bool ok =
        use_set(walk, step, source->set, step->method == COPY_KERNEL ? SET_COPIED_BY_KERNEL : 0) &&
        make_entry(walk, step, step->new_pick, false) &&
        use_set(walk, step, step->to_set, SET_WRITTEN) && note_opening(walk, step, step->new_pick);
    walk->open_count -= opens;
    return ok;
}

static bool follow_rename(struct walk *walk, const struct step_spec *step)
{
    struct followed *file = &walk->followed[step->pick];

    if (step->to_set == NO_SET) {
        claim_name(walk, step, file->set);
        return use_set(walk, step, file->set, SET_ADDED_TO);
    }
    if (!require_type(walk, step, step->pick, false))
        return false;
    free_name(walk, file->set);
    note_first(walk, step, &walk->facts[step->to_set].first_replacement);
    walk->facts[file->set].renamed_over[step->to_set] |= walk->scenario->weight > 0;
    file->set = step->to_set;
    walk->facts[file->set].needs_files = true;
    return use_set(walk, step, file->set, SET_PICKED | SET_ADDED_TO | SET_REMOVED_FROM);
}

static bool follow_effect(struct walk *walk, struct step_spec *step)
{
    struct followed *file = &walk->followed[step->pick];
    struct set_spec *set = &walk->files->sets[file->set];

    if (file->opener) {
        file->opener->for_reading |= step->kind == DO_READ || step->kind == DO_COPY;
        file->opener->for_writing |= step->kind == DO_WRITE || step->kind == DO_TRUNCATE;
    }
    switch (step->kind) {
    case DO_CREATE:
        return make_entry(walk, step, step->pick, false) && note_opening(walk, step, step->pick);
    case DO_OPEN:
        return note_opening(walk, step, step->pick);
    case DO_CLOSE:
        file->opener = NULL;
        walk->open_count--;
        return true;
    case DO_READ:
        return follow_read(walk, step);
    case DO_WRITE:
        return follow_write(walk, step);
    case DO_COPY:
        return follow_copy(walk, step);
    case DO_TRUNCATE:
        file->at_end = file->exhausted = false;
        file->is_empty = step->bytes.most_bytes == 0;
        file->written_bytes = max_u64(file->written_bytes, step->bytes.most_bytes);
        if (walk->scenario->weight > 0)
            set->most_bytes = max_u64(set->most_bytes, step->bytes.most_bytes);
        walk->scenario->most_open =
            (uint32_t)max_u64(walk->scenario->most_open, walk->open_count + 1);
        return true;
    case DO_RENAME:
        return follow_rename(walk, step);
    case DO_DELETE:
    case DO_REMOVE_DIRECTORY:
        file->gone = true;
        free_name(walk, file->set);
        return true;
    case DO_LIST:
    case DO_FLUSH_DIRECTORY:
        walk->scenario->most_open =
            (uint32_t)max_u64(walk->scenario->most_open, walk->open_count + 1);
        return true;
    default:
        return true;
    }
}

/* Without a set, the new directory lies in the current file's set. */
static bool follow_make_directory(struct walk *walk, struct step_spec *step)
{
    bool labels_new = step->label && find_label(walk, step->label) == NO_PICK;

    step->new_pick = step->set != NO_SET ? step->pick
                                         : add_pick(walk, walk->followed[step->pick].set,
                                                    labels_new ? step->label : NULL);
    return make_entry(walk, step, step->new_pick, true);
}

static bool follow_step(struct walk *walk, struct step_spec *step, uint32_t number)
{
    struct scenario_spec *scenario = walk->scenario;
    unsigned needs = rules[step->kind].needs;
    uint32_t current = walk->current;

    step->pick = step->new_pick = NO_PICK;
    step->for_reading = step->for_writing = false;
    scenario->ops |= step_ops(step);
    if (step->kind == DO_THINK)
        return true;
    if (step->missing && step->set != NO_SET)
        return true;
    if (!find_pick(walk, step))
        return false;
    scenario->picks[step->pick].last_step = number;
    if (step->missing) {
        walk->current = current;
        return true;
    }
    if (!check_state(walk, step))
        return false;

    uint32_t set = step->file_set = walk->followed[step->pick].set;
    bool picks_present = step->set != NO_SET && !(needs & TAKES_FREE_NAME);
    bool ok = use_set(walk, step, set, rules[step->kind].uses | (picks_present ? SET_PICKED : 0));

    if (step->kind == DO_MAKE_DIRECTORY) {
        ok = ok && follow_make_directory(walk, step);
    } else {
        scenario->picks[step->pick].alone |= (needs & TAKES_ALONE) != 0;
        if (needs & (NEEDS_FILE | NEEDS_DIRECTORY))
            ok = ok && require_type(walk, step, step->pick, needs & NEEDS_DIRECTORY);
        ok = ok && follow_effect(walk, step);
    }
    if (step->new_pick != NO_PICK)
        scenario->picks[step->new_pick].last_step = number;
    return ok;
}

static bool follow_scenario(struct walk *walk, struct scenario_spec *scenario, size_t *step)
{
    walk->scenario = scenario;
    walk->current = NO_PICK;
    walk->open_count = 0;
    memset(walk->needed_entry, 0, sizeof walk->needed_entry);
    memset(walk->needed_name, 0, sizeof walk->needed_name);
    for (*step = 0; *step < scenario->step_count; ++*step)
        if (!follow_step(walk, &scenario->steps[*step], (uint32_t)*step))
            return false;
    *step = 0;
    if (scenario->ops == 0)
        return error_input(walk->err, "a scenario needs a step that is not Think");
    if (scenario->weight > 0) {
        walk->files->ops |= scenario->ops;
        walk->files->most_open = (uint32_t)max_u64(walk->files->most_open, scenario->most_open);
    }
    return true;
}

/* A copy is as large as any scenario makes its source, which may be a copy too. */
static void size_copies(struct walk *walk)
{
    struct set_spec *sets = walk->files->sets;
    size_t count = walk->files->set_count;

    for (size_t round = 0; round < count; round++)
        for (size_t from = 0; from < count; from++)
            for (size_t to = 0; to < count; to++)
                if (walk->facts[from].copied_to[to])
                    sets[to].most_bytes = max_u64(sets[to].most_bytes, sets[from].most_bytes);
}

/* A file that is renamed over another takes its past with it, so the two sets must allow for the
 * same. */
static void join_renamed_sets(struct walk *walk)
{
    const unsigned travels = SET_OVERWRITTEN | SET_GROWS;
    struct set_spec *sets = walk->files->sets;
    size_t count = walk->files->set_count;

    for (size_t round = 0; round < count; round++) {
        for (size_t from = 0; from < count; from++) {
            for (size_t to = 0; to < count; to++) {
                if (!walk->facts[from].renamed_over[to])
                    continue;
                sets[from].uses |= sets[to].uses & travels;
                sets[to].uses |= sets[from].uses & travels;
                sets[from].most_bytes = sets[to].most_bytes =
                    max_u64(sets[from].most_bytes, sets[to].most_bytes);
            }
        }
    }
}

/* Whether a step can ever take a free name of the set, and a Rename find a file to replace. */
static bool check_names(const struct walk *walk, size_t number, struct step_fault *fault)
{
    const struct set_spec *set = &walk->files->sets[number];
    const struct set_facts *facts = &walk->facts[number];
    /* Existing is rounded up. */
    bool starts_full = (uint64_t)set->count * (100 - set->existing_percent) < 100;
    bool has_files = set->existing_percent > 0 || (facts->gains_files && facts->gains_unaided);
    const struct step_ref *blamed =
        starts_full && !facts->loses_unaided && facts->first_claim.step ? &facts->first_claim
        : !has_files && facts->first_replacement.step                   ? &facts->first_replacement
                                                                        : NULL;

    if (!blamed)
        return true;
    fault->scenario = (size_t)(blamed->scenario - walk->files->scenarios);
    fault->step = (size_t)(blamed->step - blamed->scenario->steps);
    if (blamed == &facts->first_replacement)
        return error_input(walk->err,
                           "Rename replaces a file, but the set %s starts without any and gains "
                           "none before that",
                           set->name);
    return error_input(walk->err,
                       "%s needs a free name, but the set %s starts full and nothing is deleted "
                       "from it before that; lower its Existing",
                       step_names[blamed->step->kind], set->name);
}

/* Whether a step can ever find what it picks. */
static bool check_supply(struct walk *walk, const struct scenario_spec *scenario,
                         const struct step_spec *step)
{
    if (step->set == NO_SET || rules[step->kind].needs & TAKES_FREE_NAME || step->missing)
        return true;

    const struct set_spec *set = &walk->files->sets[step->set];
    const struct set_facts *facts = &walk->facts[step->set];
    const struct pick_spec *pick = &scenario->picks[step->pick];
    bool starts_with = (set->existing_percent > 0 || set->from_path) &&
                       (pick->either || pick->directory == set->holds_directories);
    bool gains = pick->either      ? facts->gains_files || facts->gains_directories
                 : pick->directory ? facts->gains_directories
                                   : facts->gains_files;

    return starts_with || (gains && (facts->gains_unaided || set->existing_percent > 0)) ||
           error_input(
               walk->err,
               "%s picks a %s, but the set %s starts without any and gains none before that",
               step_names[step->kind], pick->directory ? "directory" : "file", set->name);
}

static bool resolve(struct walk *walk, struct step_fault *fault)
{
    struct files_spec *files = walk->files;

    for (size_t i = 0; i < files->set_count; i++)
        files->sets[i].most_bytes = set_largest_size(&files->sets[i]);
    for (fault->scenario = 0; fault->scenario < files->scenario_count; fault->scenario++)
        if (!follow_scenario(walk, &files->scenarios[fault->scenario], &fault->step))
            return false;
    size_copies(walk);
    join_renamed_sets(walk);
    size_copies(walk);
    for (size_t i = 0; i < files->set_count; i++)
        files->sets[i].holds_directories = walk->facts[i].needs_directories &&
                                           !walk->facts[i].needs_files && !files->sets[i].from_path;
    for (fault->scenario = 0; fault->scenario < files->scenario_count; fault->scenario++) {
        const struct scenario_spec *scenario = &files->scenarios[fault->scenario];

        for (fault->step = 0; scenario->weight > 0 && fault->step < scenario->step_count;
             fault->step++)
            if (!check_supply(walk, scenario, &scenario->steps[fault->step]))
                return false;
    }
    for (size_t i = 0; i < files->set_count; i++)
        if (!check_names(walk, i, fault))
            return false;
    return true;
}

bool scenarios_resolve(struct files_spec *files, struct step_fault *fault)
{
    struct walk *walk = memory_zeroed(1, sizeof *walk);

    walk->files = files;
    walk->err = &fault->error;
    files->first_set = NO_SET;

    bool ok = resolve(walk, fault);
    free(walk);
    return ok;
}
