/* The Figures elements of a Summary: for each Reporting Group, and each target that is in none, the
 * rates, latencies and costs of its own window. schema/results.xsd describes them. Keeps no state.
 */
#pragma once
#include "outcome/outcome.h"
#include "profile/profile.h"
#include "xml/writer.h"

/* A run that measured nothing gets them too, with names and no figures. */
void figures_write(struct xml_writer *writer, const struct span_spec *span,
                   const struct outcome *outcome);
