/* Looks for the largest value that passes, where larger values are harder to pass and any one
 * measurement may be wrong. It measures nothing: the caller tries `value` as `stage` says and
 * reports back, so the same reports rebuild the same search. Owns no memory. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum search_stage {
    SEARCH_PROBE,   /* one run */
    SEARCH_RETRY,   /* one more run of the value that has just failed */
    SEARCH_CONFIRM, /* fresh runs of the likely answer, taken together */
    SEARCH_FOUND,   /* `value` is the answer */
    SEARCH_NONE,    /* not even the smallest value passes */
};

enum { SEARCH_REMEMBERED = 64, SEARCH_SMALL_STEPS = 2 };

struct search {
    enum search_stage stage;
    uint64_t value;

    uint64_t from, to, step;
    uint64_t ceiling;                   /* the largest value that is not ruled out */
    uint64_t passed[SEARCH_REMEMBERED]; /* rising, and none above the ceiling */
    size_t passed_count;
    unsigned setbacks; /* answers that were not confirmed */
};

/* Tries only multiples of `step`, as `from` and `to` must be. */
struct search search_start(uint64_t from, uint64_t to, uint64_t step);
void search_report(struct search *search, bool passed);

static inline bool search_is_over(const struct search *search)
{
    return search->stage >= SEARCH_FOUND;
}

/* About how many runs the search still needs, when confirming takes `repeat`. */
size_t search_runs_left(const struct search *search, size_t repeat);
