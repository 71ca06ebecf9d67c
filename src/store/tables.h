/* The figures that reports show and that DiskSpd's elements cannot give exactly: a stylesheet can
 * neither merge histograms nor round as printf does. They are rounded for display. Keeps no state.
 */
#pragma once
#include <stdint.h>

#include "base/units.h"
#include "outcome/outcome.h"
#include "profile/profile.h"
#include "xml/writer.h"

/* The Load, Sum, Worker and Chart elements of a Summary. `by_rank` says that there are many hosts.
 */
void tables_write(struct xml_writer *writer, const struct span_spec *span,
                  const struct outcome *outcome, bool by_rank);

/* Opens a Sum element and gives it its amounts and rates. */
void tables_open_sum(struct xml_writer *writer, const char *op, const struct tally *tally,
                     double seconds);

/* As the text report prints a size: "512", "4KiB", "1.50KiB". */
struct units_text tables_size(uint64_t bytes);
