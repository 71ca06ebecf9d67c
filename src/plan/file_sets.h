/* The sets of one run's file targets, while they are prepared and while they are open. Private to
 * plan/. Call all but file_sets_word and file_sets_take_word under the watchdog.
 *
 * The calls come in the order below. On many hosts a barrier follows each of the first three. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plan/places.h"
#include "plan/target_file.h"

struct file_sets;

/* `served` are the ranks whose shares this one prepares, in a tree that all ranks use. It and the
 * span are borrowed. */
struct file_sets *file_sets_new(struct places *places, const struct span_spec *span,
                                const uint32_t *served, size_t served_count);

/* The first rank that uses a tree makes the sets' directories, and clears away other layouts. */
bool file_sets_make_directories(struct file_sets *sets, struct error *err);

/* For each number below the count, every rank takes the sum of all ranks' words. */
size_t file_sets_count(const struct file_sets *sets);
uint64_t file_sets_word(const struct file_sets *sets, size_t number);
void file_sets_take_word(struct file_sets *sets, size_t number, uint64_t word);

/* Brings the files to their state at the start of a run. What it makes is not left in the cache. */
bool file_sets_populate(struct file_sets *sets, struct error *err);

/* Applies DropCache. */
bool file_sets_drop_cache(struct file_sets *sets, struct error *err);

/* Fills in all but the `owner`. What it opens stays open until file_sets_free. */
bool file_sets_open(struct file_sets *sets, size_t target, struct target_file *out,
                    struct error *err);

/* Accepts NULL, and does not look at the span. */
void file_sets_free(struct file_sets *sets);
