/* The XML output files while a batch runs. After each finished run they hold a well-formed result
 * of all the runs so far, whose last lines mark it as unfinished. A kill in the middle of a save
 * leaves a prefix of that, from which a batch can resume. All zeros is a journal with no file. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "batch/spool.h"
#include "results/document.h"

#define JOURNAL_MARK "  <!-- This batch is unfinished. Its command can resume it. -->\n"

struct journal_file {
    const char *path;
    int fd;
};

struct journal {
    struct journal_file *files;
    size_t count;
    uint64_t saved_bytes; /* of the spool */
};

/* Whether the file is a result of this product whose batch did not reach its end. */
bool journal_is_unfinished(const char *path);

/* Where an unfinished result at `path` is set aside. Free it. */
char *journal_aside_path(const char *path);

/* Moves an unfinished result out of the way, and one that was set aside earlier out of its way. */
bool journal_set_aside(const char *path, struct error *err);

/* Replaces the file, in one step, by what the spool holds. The path is borrowed. */
bool journal_add_file(struct journal *journal, const char *path, const struct spool *spool,
                      const struct document_totals *totals, struct error *err);

/* Brings every file up to date with the spool, durably. */
bool journal_save(struct journal *journal, const struct spool *spool,
                  const struct document_totals *totals, struct error *err);

void journal_close(struct journal *journal);
