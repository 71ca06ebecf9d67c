/* The figures of a run in DiskSpd's own elements. Programs that read them are strict, so nothing
 * is ever added here: additions go to the Summary. */
#pragma once
#include "outcome/outcome.h"
#include "profile/profile.h"
#include "xml/writer.h"

/* The children of TimeSpan before Summary. */
void classic_write(struct xml_writer *writer, const struct profile *profile,
                   const struct span_spec *span, const struct outcome *outcome);

/* The -D series of all threads and targets, added to two empty series. */
void classic_pool_series(const struct outcome *outcome, struct series into[DIRECTION_COUNT]);

/* The deviation of the rates of reads, writes or OP_TOTAL. */
double classic_iops_deviation(const struct series series[DIRECTION_COUNT], enum operation op);
