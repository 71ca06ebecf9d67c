/* Writes the result document in parts, so that a finished run can be saved at once:
 *
 *     head, run..., totals, (Experiment elements, Survey,) warnings, end
 *
 * Each part is whole lines, and a run ends with "\n  </TimeSpan>\n". Errors of writing stay in the
 * stream: flush it and test ferror(). Keeps no state. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "analysis/summary.h"
#include "base/operation.h"
#include "outcome/outcome.h"
#include "profile/profile.h"

/* Sums over the runs of a document. All zeros before the first. */
struct document_totals {
    uint64_t runs;
    uint64_t microseconds;
    uint64_t ios[DIRECTION_COUNT];
    uint64_t bytes[DIRECTION_COUNT];
};

/* The hash by which a result names its profile. Free it. */
char *document_profile_hash(const struct profile *profile);

/* <Results>, System and Profile. The label may be NULL. */
bool document_write_head(FILE *out, const struct profile *profile, const char *command_line,
                         const char *label, struct error *err);

/* One TimeSpan. `span` is the one that ran, with an experiment point's settings applied. */
void document_write_run(FILE *out, const struct profile *profile, const struct span_spec *span,
                        const struct outcome *outcome, const struct run_summary *summary);

/* The TimeSpan of a time span that never started, because the batch had ended. */
void document_write_skipped(FILE *out, const struct span_spec *span, struct run_label label);

/* What a resumed batch keeps of a run in which the storage failed. It stands before the new try. */
void document_write_failed_try(FILE *out, const struct run_summary *summary);

/* Counts a run, fresh or read back. NULL counts a skipped one. */
void document_totals_add(struct document_totals *totals, const struct run_summary *summary);

/* Writes nothing for fewer than two runs. */
void document_write_totals(FILE *out, const struct document_totals *totals);

/* Every warning that base/notice has printed or recalled; nothing if there is none. */
void document_write_warnings(FILE *out);

/* With `unfinished`, its last lines say that the batch can be resumed. */
void document_write_end(FILE *out, bool unfinished);

/* In place of the warnings and the end, after a run that has not ended. `warning` says so. */
void document_write_under_way(FILE *out, const char *warning);
