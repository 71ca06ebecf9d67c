/* Keeps a journal while a batch runs: a thread of its own takes the workers' records, appends them
 * and syncs. The functions are for the main thread, and none waits long for the journal's storage.
 * All but journal_start accept NULL, for a batch without a journal. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "journal/format.h"
#include "plan/plan.h"

struct journal;

/* Takes over the descriptor of a durable file that holds only the head. NULL on failure. */
struct journal *journal_start(int fd, const char *name, const struct journal_head *head,
                              struct error *err);

/* For every run, once its plan is built: makes each file that is to be written durable, with its
 * name, and connects the file's targets to the journal. */
bool journal_attach(struct journal *journal, struct plan *plan, const struct plan_request *request,
                    bool (*stop_requested)(void), struct error *err);

/* After a flush of the file has succeeded that began when no worker was left. */
void journal_note_flush(struct journal *journal, const struct target_file *file);

/* False once the journal has failed, or has fallen too far behind. Warns if it was late. */
bool journal_keeps_up(struct journal *journal, struct error *err);

/* The same, after waiting until all records so far are synced. */
bool journal_settle(struct journal *journal, struct error *err);

/* Ends and frees the journal. If `is_whole`, it first records that nothing cut the batch off.
 * Otherwise, or on failure, threads may be stuck with its memory: end the process with _exit. */
bool journal_finish(struct journal *journal, bool is_whole, struct error *err);
