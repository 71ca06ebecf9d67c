/* One host's outcome with its metrics and checks, as XML text that loses nothing: histograms and
 * series are packed whole. It carries a run to the host that merges them, so both ends are the
 * same program, and it is never stored. The machine's counters stay behind. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "analysis/checks.h"
#include "analysis/metrics.h"
#include "base/error.h"
#include "outcome/outcome.h"

/* Free the text. */
char *wire_pack(const struct outcome *outcome, const struct metrics *metrics,
                const struct checks *checks);

/* Fills an empty outcome and empty lists, which need freeing even after a failure. */
bool wire_unpack(const char *text, struct outcome *outcome, struct metrics *metrics,
                 struct checks *checks, struct error *err);
