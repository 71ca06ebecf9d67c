/* The Summary element, which ends each run and holds all that this product adds to it. */
#pragma once
#include "analysis/summary.h"
#include "outcome/outcome.h"
#include "profile/profile.h"
#include "xml/writer.h"

void summary_write(struct xml_writer *writer, const struct span_spec *span,
                   const struct outcome *outcome, const struct run_summary *summary);

/* The Metric and Check elements alone. */
void summary_write_findings(struct xml_writer *writer, const struct metrics *metrics,
                            const struct checks *checks);
