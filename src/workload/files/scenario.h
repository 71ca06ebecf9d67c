/* File sets and the scenarios that use them, as a profile states them, and what follows from the
 * order of the steps. Pure. Whoever fills these structs owns their memory. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/operation.h"

enum {
    LIMIT_FILE_SETS = 64, /* of a target */
    LIMIT_SET_FILES = 1000000000,
    LIMIT_SCENARIOS = 64,
    LIMIT_STEPS = 1000,      /* of a scenario */
    LIMIT_OPEN_FILES = 1000, /* that a scenario has open at once */
};

#define LIMIT_FILE_BYTES (UINT64_C(1) << 46)
#define NO_SET UINT32_MAX

/* Every size from the least to the most is equally likely. */
struct size_range {
    uint64_t least_bytes, most_bytes;
    uint32_t weight; /* against the set's other ranges */
};

enum pick_order { PICK_RANDOM, PICK_SEQUENTIAL, PICK_SHUFFLED };

/* What the scenarios do to a set. */
enum set_use {
    SET_PICKED = 1 << 0, /* a step picks one of the files that are present */
    SET_READ = 1 << 1,
    SET_WRITTEN = 1 << 2,
    SET_OVERWRITTEN = 1 << 3, /* a place in a file may be written more than once */
    SET_GROWS = 1 << 4,       /* a file may grow for as long as the run lasts */
    SET_TRUNCATED = 1 << 5,
    SET_TOUCHED = 1 << 6,
    SET_ADDED_TO = 1 << 7, /* names appear, by creation or renaming */
    SET_REMOVED_FROM = 1 << 8,
    SET_COPIED_BY_KERNEL = 1 << 9,

    SET_CHANGED = SET_WRITTEN | SET_TRUNCATED | SET_TOUCHED | SET_ADDED_TO | SET_REMOVED_FROM,
};

struct set_spec {
    char *name;
    uint32_t count; /* with `from_path`, the most files to use; 0 is all */
    uint32_t existing_percent;
    struct size_range *sizes; /* at least one, unless `from_path` is set */
    size_t size_count;
    uint32_t per_directory; /* at least 2 */
    bool is_private;
    enum pick_order order;
    double zipf_exponent; /* above 0: in place of the order */
    bool keep_open;
    char *in_path;    /* NULL: the target's Path */
    char *from_path;  /* the next two joined; or NULL, as they then are too */
    char *from_root;  /* named by the user, or the target's Path, so it may hold links */
    char *from_below; /* named by a profile: "" or a relative path without "..". Follow no link */

    /* scenarios_resolve fills in the rest. */
    unsigned uses;          /* of enum set_use */
    bool holds_directories; /* no step needs a file of it, and some need a directory */
    uint64_t most_bytes;    /* of one file, apart from what SET_GROWS adds */
};

enum step_kind {
    DO_CREATE,
    DO_OPEN,
    DO_CLOSE,
    DO_READ,
    DO_WRITE,
    DO_FLUSH,
    DO_FLUSH_DIRECTORY,
    DO_COPY,
    DO_STAT,
    DO_TOUCH,
    DO_TRUNCATE,
    DO_RENAME,
    DO_DELETE,
    DO_LIST,
    DO_MAKE_DIRECTORY,
    DO_REMOVE_DIRECTORY,
    DO_THINK,
    STEP_KIND_COUNT
};

/* As a profile spells them: "Create" and so on. */
extern const char *const step_names[STEP_KIND_COUNT];

enum step_place { AT_NEXT, AT_START, AT_END, AT_RANDOM };
enum flush_kind { FLUSH_FULL, FLUSH_DATA };
enum copy_method { COPY_READ_WRITE, COPY_KERNEL };

/* A file, or a directory, that a scenario picks: what its steps do with it. */
struct pick_spec {
    bool alone;     /* no other thread may have it meanwhile */
    bool directory; /* it must be one; otherwise it must be a file, unless `either` */
    bool either;
    uint32_t last_step; /* that needs it */
};

struct step_spec {
    enum step_kind kind;
    uint32_t set;    /* Set, as an index; or NO_SET */
    uint32_t to_set; /* To of a Copy, Over of a Rename; or NO_SET */
    char *label;     /* File, or NULL */
    uint32_t repeat; /* at least 1 */
    bool has_bytes;
    struct size_range bytes;
    uint64_t block_bytes; /* 0: the target's */
    enum step_place at;
    enum flush_kind flush;
    enum copy_method method;
    bool missing;       /* of a Stat */
    bool stats_entries; /* of a List */
    uint64_t think_ns;

    /* scenarios_resolve fills in the rest. */
    uint32_t pick;     /* the scenario's pick that it acts on */
    uint32_t file_set; /* where that one is; not for Think, or a Stat of a missing name */
    uint32_t new_pick; /* what a Copy makes, or a MakeDirectory without a set */
    bool for_reading;  /* the file that it opens or creates is read later on */
    bool for_writing;
    bool appends; /* it writes where nothing has been written yet */
};

struct scenario_spec {
    char *name;
    uint32_t weight; /* 0: it never runs */
    struct step_spec *steps;
    size_t step_count;

    /* scenarios_resolve fills in the rest. */
    struct pick_spec *picks;
    size_t pick_count;
    uint32_t most_open; /* descriptors that it holds at once */
    uint32_t ops;       /* bit n: it may issue enum operation n */
};

/* The part of a target that has Scenarios. Without any, the target is one of block I/O. */
struct files_spec {
    struct set_spec *sets;
    size_t set_count;
    struct scenario_spec *scenarios;
    size_t scenario_count;
    bool take_turns; /* else they are drawn at random */

    /* scenarios_resolve fills in the rest. Scenarios without weight count for nothing here, nor in
     * the sets' uses. */
    uint32_t first_set; /* that a step picks from, which Passes goes by; or NO_SET */
    uint32_t ops;       /* of all scenarios */
    uint32_t most_open; /* in any one */
};

/* The operations that a step issues, as in `ops`. A Copy also opens a source that is not open. */
uint32_t step_ops(const struct step_spec *step);

/* Of the sizes that the set states. Steps may make its files larger. */
uint64_t set_largest_size(const struct set_spec *set);

/* A step that cannot work. The text names neither the scenario nor a line. */
struct step_fault {
    size_t scenario, step;
    struct error error;
};

/* Follows each scenario from step to step. Allocates `picks`, which the caller frees. False at the
 * first step that can never work: one without a current file, a read of a file that is not open, a
 * change to the user's own files, a pick from a set that is always empty, and so on. */
bool scenarios_resolve(struct files_spec *files, struct step_fault *fault);

static inline bool step_takes_free_name(const struct step_spec *step)
{
    return step->kind == DO_CREATE || step->kind == DO_MAKE_DIRECTORY;
}

static inline bool step_picks(const struct step_spec *step)
{
    return step->set != NO_SET && !step->missing;
}

/* Whether each of the set's files has its turn before any has another. */
static inline bool set_goes_in_passes(const struct files_spec *files, const struct set_spec *set,
                                      uint32_t passes)
{
    return set->order != PICK_RANDOM || (passes > 0 && set == &files->sets[files->first_set]);
}

/* Whether the scenarios do any of these things to any set. */
static inline bool files_use(const struct files_spec *files, unsigned uses)
{
    for (size_t i = 0; i < files->set_count; i++)
        if (files->sets[i].uses & uses)
            return true;
    return false;
}
