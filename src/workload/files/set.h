/* One file set as a run has it: the names, sizes and places of its files. All of that follows from
 * a file's index, so preparing and running agree without a list, and so do hosts. Pure; it borrows
 * what it points to, and any thread may read it.
 *
 * The indices are cut into consecutive shares: one for each rank or, in a Private set, for each
 * thread of each rank. Files lie in leaf directories, which are numbered from 0. A Private share
 * has leaves of its own; other shares may meet in one. */
#pragma once
#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "workload/files/scenario.h"

enum { SET_NAME_BYTES = 16, SET_TOKEN_DIGITS = 6 };

/* One file of the user's own tree. */
struct given_file {
    const char *name; /* within its leaf */
    uint64_t size_bytes;
    uint32_t leaf; /* never falls from one file to the next */
};

struct file_set {
    const struct set_spec *spec;
    uint32_t token;       /* of the tree; 24 bits of it are in every name */
    uint32_t count;       /* Count, but at least one for each share */
    uint32_t share_count; /* share number rank * threads + thread, if it is Private */
    uint32_t unit_bytes;  /* sizes are rounded up to this: above 1 with direct I/O or Verify */
    const struct given_file *given; /* with From, all `count` files; else NULL */

    /* The rest is only for running. */
    uint32_t first_share, own_shares; /* those that this rank uses */
    const char *path;                 /* of its directory, for messages */
    const int *leaf_fds;     /* O_PATH, from the leaf of its first file to that of its last */
    const int *kept_fds;     /* with KeepOpen, from its first file on; -1 for an absent one */
    const uint32_t *foreign; /* indices whose name holds something that is not ours */
    size_t foreign_count;
    uint64_t stamp_key; /* with Verify: what preparation gave to stamps_put_prepared */
};

/* Fills in the members before `given`, for a generated set. */
struct file_set set_lay_out(const struct set_spec *spec, uint32_t token, uint32_t ranks,
                            uint32_t threads, uint32_t unit_bytes);

/* The first index of a share. That of share `share_count` is `count`. */
static inline uint32_t set_share_start(const struct file_set *set, uint32_t share)
{
    return (uint32_t)((uint64_t)set->count * share / set->share_count);
}

uint32_t set_share_of(const struct file_set *set, uint32_t index);

uint32_t set_leaf_of(const struct file_set *set, uint32_t index);

/* The indices of a leaf are from `first` to before `end`. The last leaf of a share may have none.
 */
struct index_range {
    uint32_t first, end;
};

struct index_range set_leaf_range(const struct file_set *set, uint32_t leaf);
uint32_t set_leaf_count(const struct file_set *set);

/* Those of the shares that this rank uses. */
static inline struct index_range set_own_files(const struct file_set *set)
{
    return (struct index_range){ set_share_start(set, set->first_share),
                                 set_share_start(set, set->first_share + set->own_shares) };
}

/* "TTTTTT-IIIIIIII": the token and the index, in hexadecimal. */
void set_name(const struct file_set *set, uint32_t index, char name[SET_NAME_BYTES]);

/* Eight hexadecimal digits at once, since a name is made for every operation. */
static inline void set_put_digits(char *text, uint32_t number)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    uint64_t spread = number;

    spread = (spread | spread << 16) & UINT64_C(0x0000ffff0000ffff);
    spread = (spread | spread << 8) & UINT64_C(0x00ff00ff00ff00ff);
    spread = (spread | spread << 4) & 0x0f * each;
    spread += '0' * each + ((spread + 6 * each) >> 4 & each) * ('a' - '0' - 10);
    spread = htobe64(spread);
    memcpy(text, &spread, sizeof spread);
}

/* Turns the name of one of a set's files into that of another. */
static inline void set_rename(char name[SET_NAME_BYTES], uint32_t index)
{
    set_put_digits(name + SET_TOKEN_DIGITS + 1, index);
}

/* A name beside it that no file ever has. */
void set_missing_name(const struct file_set *set, uint32_t index, char name[SET_NAME_BYTES]);

/* False unless set_name gives this very name for the token. The index may be beyond any count. */
bool set_name_parse(uint32_t token, const char *name, uint32_t *index);

/* Whether the file exists when a run starts. Existing is spread evenly over each share, and rounded
 * up. */
bool set_starts_with(const struct file_set *set, uint32_t index);

/* How many exist then in a generated set, were this its Existing. */
uint64_t set_start_files(const struct file_set *set, uint32_t percent);

/* A file's size then, and when it is created anew and written whole. It depends on the set's name
 * and sizes, and not on the seed, so that runs and batches reuse each other's files. */
uint64_t set_size_of(const struct file_set *set, uint32_t index);

/* A multiple of the unit within the range, or the first above it. `random` is any 64 bits. */
uint64_t size_draw(const struct size_range *range, uint64_t unit_bytes, uint64_t random);
