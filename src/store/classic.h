/* The figures of a run in DiskSpd's own elements. Programs that read them are strict, so nothing
 * is ever added here: additions go to the Summary. */
#pragma once
#include "outcome/outcome.h"
#include "profile/profile.h"
#include "xml/writer.h"

/* The children of TimeSpan before Summary. */
void classic_write(struct xml_writer *writer, const struct profile *profile,
                   const struct span_spec *span, const struct outcome *outcome);

/* The classes of I/O in DiskSpd's tables, in the order of the Sum elements. */
enum { CLASS_COUNT = 3 };
extern const struct op_desc classic_classes[CLASS_COUNT];

/* The rows of all threads and targets as one. Free it. */
struct io_stats classic_sum_rows(const struct outcome *outcome);

/* The deviation of the rates in the -D series, for the operations with any of these traits. */
double classic_iops_deviation(const struct io_stats *stats, unsigned traits);
