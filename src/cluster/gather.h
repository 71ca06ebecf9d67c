/* Brings a finished run to rank 0, one rank at a time, so that it never holds two ranks' histograms
 * beside the merged ones. Main thread only. */
#pragma once
#include "analysis/summary.h"
#include "cluster/roster.h"

/* The outcome and summary come in as the leader's own, and leave as those of all ranks. A rank that
 * is lost makes the run a failed one. */
void gather_run(const struct roster *roster, struct outcome *outcome, struct run_summary *summary);
