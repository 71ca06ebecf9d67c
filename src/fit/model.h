/* A fitted profile as plain data, with what it is expected to issue. Counts are for the length of
 * the trace. It holds no text of the user's. */
#pragma once
#include "fit/study.h"
#include "workload/files/scenario.h"

enum { MODEL_NAME_BYTES = 48, MODEL_USUAL_BLOCK_BYTES = 65536, NO_MODEL_SET = -1 };

struct op_load {
    double count, bytes;
    double in_sequence; /* of the count */
};

enum set_kind {
    SET_KEPT_OPEN,
    SET_OPENED,  /* its files are opened, looked at and left as they are */
    SET_POOL,    /* its files are made, renamed or removed */
    SET_SCRATCH, /* the scenario that makes a file also removes it */
    SET_DIRECTORIES,
};

struct model_set {
    char name[MODEL_NAME_BYTES];
    enum set_kind kind;
    size_t role;
    uint64_t count, per_directory;
    unsigned existing_percent;
    bool is_private;
    struct size_mix sizes; /* each class is a range around its mean */
};

struct model_step {
    enum fit_op op;
    size_t role;
    int set;  /* or NO_MODEL_SET, for the current file */
    int file; /* steps with the same number, if not negative, act on one pick of the set */
    enum step_place place;
    uint64_t repeat;
    uint64_t bytes;       /* of each call; 0 for a whole file */
    uint64_t block_bytes; /* for a whole file */
    bool data_only, replaces;
    double calls, moved_bytes; /* that one run of the step comes to */
};

struct model_scenario {
    char name[MODEL_NAME_BYTES];
    double count;
    struct model_step *steps;
    size_t step_count;
};

struct model_files {
    struct model_set *sets;
    size_t set_count;
    struct model_scenario *scenarios;
    size_t scenario_count;
    double grown_bytes;   /* that a run at the recorded pace appends to files that stay */
    bool ends_with_names; /* the run is over once it has made each file of its first set */
};

struct model_size {
    uint64_t bytes;
    unsigned weight;
};

struct model_block {
    uint32_t copies; /* of the target, each with its own file and `threads` */
    uint32_t depth;
    bool guesses_depth;
    uint64_t file_bytes;
    bool grows;
    struct model_size sizes[FIT_WRITE + 1][SIZE_CLASSES]; /* of trims, as of writes */
    size_t size_counts[FIT_WRITE + 1];
    unsigned write_percent, trim_percent;
    unsigned random_percent[FIT_WRITE + 1];
    uint64_t align_bytes;
    const struct hot_slice *hot;
    size_t hot_count;
    uint64_t flush_every;
    bool flushes_metadata;
};

struct model_target {
    char name[MODEL_NAME_BYTES];
    bool is_block;
    struct model_block block;
    struct model_files files;
    uint32_t threads;
    bool direct, write_through;
    double direct_share; /* as the program had it */
    double pieces;       /* the I/Os or scenarios that its Rate counts */
    struct op_load loads[FIT_OP_COUNT];
    double busy_ns; /* that the program spent on these operations */
};

struct model {
    const struct study *study;
    struct model_target *targets;
    size_t target_count;
    unsigned warmup_s, duration_s;
    double least_count; /* what the trace has less often would be too rare in a run */
};

/* Whether so many of these operations are frequent enough to be kept, or else too slow to be left
 * out, as a flush after a long copy is. */
bool model_is_enough(const struct model *model, const struct op_sum *sum, double count);

/* Whether the profile needs an operation. A close only follows from an open. */
bool model_needs(const struct model *model, enum fit_op op);

/* How much of the whole trace's calls or bytes of that operation a load is, whichever is more; 0
 * for an operation that the profile does not need. */
double model_share(const struct model *model, enum fit_op op, double count, double bytes);

/* Books a load of a role's as the target's. */
void model_add_load(const struct model *model, struct model_target *target, size_t role,
                    enum fit_op op, struct op_load load);

/* Over all targets. */
struct op_load model_load(const struct model *model, enum fit_op op);

/* Gives the word, or if a target, set or scenario has it, the word with the suffix or a number. */
void model_name(const struct model *model, char name[MODEL_NAME_BYTES], const char *word,
                const char *suffix);

/* One class of a set's sizes, as the profile states it. */
struct size_range model_size_range(const struct size_mix *sizes, size_t number);

void model_free(struct model *model);
