/* The Summary element, which ends each run and holds all that this product adds to it: written,
 * read back, and sent between hosts. Main thread only. */
#pragma once
#include <stdbool.h>

#include "analysis/summary.h"
#include "base/error.h"
#include "outcome/outcome.h"
#include "profile/profile.h"
#include "xml/writer.h"

struct _xmlNode;

void summary_write(struct xml_writer *writer, const struct span_spec *span,
                   const struct outcome *outcome, const struct run_summary *summary);

/* The value of the attribute Stopped; NULL for ROUNDS_GO_ON. */
const char *summary_stop_name(enum rounds_end end);

/* Reads a Summary, with the Thread elements beside it, or a FailedTry. Fills an empty summary and
 * outcome, which need freeing even after a failure. The error says what is wrong with the element;
 * the caller adds where it is. */
bool summary_read(const struct _xmlNode *element, struct run_summary *summary,
                  struct outcome *outcome, struct error *err);

/* One host's share of a run, for the host that merges them: a Summary whose Outcome loses nothing,
 * without the parts that only reports read. The machine's counters stay behind. Free the text. */
char *summary_pack(const struct outcome *outcome, const struct metrics *metrics,
                   const struct checks *checks);

/* Fills an empty outcome and empty lists, which need freeing even after a failure. */
bool summary_unpack(const char *text, struct outcome *outcome, struct metrics *metrics,
                    struct checks *checks, struct error *err);
