/* Which files of a set exist during a run, how large they are and who has them; and picking among
 * them. All threads of a target share one population for each set, without locks.
 *
 * A thread claims a file before it acts on it. Many may share a claim to read, write or stat. One
 * that creates, renames, truncates or deletes has the file alone, so no thread ever makes another's
 * operation fail. Indices are those of workload/files/set.h. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/region.h"
#include "workload/files/stamps.h"
#include "workload/skew.h"

/* What a name holds. They are bits, so that a pick can accept several. */
enum entry_type { HOLDS_NOTHING = 1 << 0, HOLDS_FILE = 1 << 1, HOLDS_DIRECTORY = 1 << 2 };

struct wish {
    unsigned types;
    bool alone;
};

struct file_entry {
    _Atomic uint32_t state;
    _Atomic uint64_t size_bytes; /* up to which every write has ended, so that it can be read */
    _Atomic uint64_t growth;     /* where the writes that were begun end, and how many are open */
};

/* The files that some threads pick from: a Private set's share, or else all of this rank's. */
struct share {
    uint32_t first, count;
    struct zipf zipf;
    char apart[64];
    _Atomic uint64_t next_present, next_free; /* for orders that go in passes */
    _Atomic uint64_t next_turn;               /* for Passes */
    char from_the_next[64];
};

struct population {
    const struct file_set *set;
    uint32_t first, count, first_leaf;
    bool needs_claims; /* some scenario has files of it alone */
    bool all_suit; /* no name ever differs from another: all hold the same, and none is claimed */
    uint64_t order_key, hot_key;
    char some_name[SET_NAME_BYTES];
    struct share *shares;

    struct file_entry *entries;
    _Atomic uint64_t *taken_names; /* a bit for each that is not free; a hint for searching */
    _Atomic uint64_t *cursors;     /* with KeepOpen: where each file's next transfer begins */
    struct file_stamps *stamps;    /* with Verify */
    struct region memory;

    uint64_t start_files, start_bytes;
};

/* The memory that it takes for so many files. */
uint64_t population_bytes(const struct set_spec *set, uint64_t count, uint64_t unit_bytes,
                          bool verifies);

/* `order_key` chooses the order of passes, and `hot_key` the files that Zipf favours. Free it even
 * if this fails. */
bool population_init(struct population *population, const struct file_set *set, bool verifies,
                     uint64_t order_key, uint64_t hot_key, struct error *err);
void population_free(struct population *population);

static inline struct file_entry *population_entry(const struct population *population,
                                                  uint32_t index)
{
    return &population->entries[index - population->first];
}

/* NULL without Verify. */
static inline struct file_stamps *population_stamps(const struct population *population,
                                                    uint32_t index)
{
    return population->stamps ? &population->stamps[index - population->first] : NULL;
}

static inline int population_directory(const struct population *population, uint32_t index)
{
    return population->set->leaf_fds[set_leaf_of(population->set, index) - population->first_leaf];
}

/* A generated name is put into `room`. */
static inline const char *population_name(const struct population *population, uint32_t index,
                                          char room[SET_NAME_BYTES])
{
    if (population->set->given)
        return population->set->given[index].name;
    memcpy(room, population->some_name, SET_NAME_BYTES);
    set_rename(room, index);
    return room;
}

static inline struct share *population_share(const struct population *population, uint32_t thread)
{
    return &population->shares[population->set->spec->is_private ? thread : 0];
}

/* ---- Claims ---- */

enum claim { CLAIM_MADE, CLAIM_BUSY, CLAIM_UNSUITED };

enum claim population_claim(struct population *population, uint32_t index, struct wish wish);
void population_release(struct population *population, uint32_t index);

/* Claims the next that suits in the set's order. False if there is none. */
bool population_pick(struct population *population, struct share *share, struct wish wish,
                     struct rng *rng, uint32_t *index);

/* Passes go over the names of a share that were free at the start, or over the others. These give
 * their number, and the one whose turn it is. */
uint32_t population_pass_length(const struct population *population, const struct share *share,
                                bool of_free_names);
uint32_t population_pass_index(const struct population *population, const struct share *share,
                               bool of_free_names, uint64_t turn);

/* ---- For a thread that has the entry alone ---- */

/* A new file or directory is empty. */
void population_set_type(struct population *population, uint32_t index, enum entry_type type);
void entry_set_size(struct file_entry *entry, uint64_t size_bytes);

/* The old name is free afterwards. */
void population_move(struct population *from, uint32_t from_index, struct population *to,
                     uint32_t to_index);

/* ---- For any thread that has a claim ---- */

bool entry_exists(const struct file_entry *entry);

/* Reserves so many bytes at the file's end, and gives their offset. */
uint64_t entry_begin_append(struct file_entry *entry, uint64_t bytes);

/* For other writes that reach beyond its size. */
void entry_begin_growth(struct file_entry *entry, uint64_t end_offset);

/* After either, once all is written. */
void entry_end_growth(struct file_entry *entry);

/* For the read-back. */
void entry_mark_written(struct file_entry *entry);
bool entry_is_written_file(const struct file_entry *entry);

/* A call that fails may have taken effect all the same. The entry stays as it was, and is in doubt
 * until a new file is made there. */
enum entry_doubt {
    DOUBT_OF_NAME = 1 << 0, /* whether the name holds anything */
    DOUBT_OF_DATA = 1 << 1, /* what the file holds, and how much */
};

void entry_doubt(struct file_entry *entry, enum entry_doubt doubt);
bool entry_is_in_doubt(const struct file_entry *entry, enum entry_doubt doubt);

/* The name does not hold what it should, and so suits no pick from now on. */
void entry_give_up(struct file_entry *entry);
