/* Finds the sequences that a program repeats, such as a commit or a file's life.
 *
 * Each thread's operations are cut into *episodes*. One ends with a flush, a close or a change of
 * names, once the files that it opened are closed again. Those operations and the opens are its
 * *marks*. Episodes with the same marks are one *sequence*. What lies between two marks may vary,
 * and is added up by sort. */
#pragma once
#include "fit/study.h"
#include "workload/files/scenario.h"

enum { SEQUENCE_FILES = 4, SEQUENCE_STEPS = 48, NO_FILE = -1 };

struct sequence_step {
    enum fit_op op;
    uint16_t role;
    int file; /* which of those that the episode opens or renames, or NO_FILE */
    enum step_place place;
    bool is_mark, replaces;
    bool finds_nothing; /* a read at the end of its file */

    /* Over all episodes. */
    double count;
    struct size_mix sizes;  /* of a transfer's calls; of a close, the file's */
    struct size_mix totals; /* what the transfer moved in each episode that has it */
};

struct sequence {
    uint64_t key;
    double episodes;
    struct sequence_step *steps; /* in order */
    size_t step_count;
};

struct sequences {
    struct sequence *items;
    size_t count;
};

/* Looks in the sample, and passes over the roles that `ignored` marks. */
struct sequences sequences_find(const struct study *study, const bool ignored[MOST_ROLES]);
void sequences_free(struct sequences *sequences);
