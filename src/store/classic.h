/* The figures of a run in DiskSpd's own elements, written and read. Programs that read them are
 * strict, so nothing is ever added here: additions go to the Summary. Keeps no state. */
#pragma once
#include "analysis/summary.h"
#include "outcome/outcome.h"
#include "profile/profile.h"
#include "xml/writer.h"

struct _xmlNode;

/* The children of TimeSpan before Summary. */
void classic_write(struct xml_writer *writer, const struct profile *profile,
                   const struct span_spec *span, const struct outcome *outcome);

/* The classes of I/O in DiskSpd's tables, in the order of the Sum elements. */
enum { CLASS_COUNT = 3 };
extern const struct op_desc classic_classes[CLASS_COUNT];

/* The first target of this path, or target_count. DiskSpd tells targets apart by path alone. */
size_t classic_find_path(const struct outcome *outcome, const char *path);

/* The rows of all threads and targets as one. Free it. */
struct io_stats classic_sum_rows(const struct outcome *outcome);

/* The deviation of the rates in the -D series, for the operations with any of these traits. */
double classic_iops_deviation(const struct io_stats *stats, unsigned traits);

/* Reads a TimeSpan of Windows DiskSpd, which has no Summary, into an empty summary and outcome.
 * `asked` is the profile's time span, or NULL. The error says what is wrong with the element. */
bool classic_read(const struct _xmlNode *run, const struct _xmlNode *asked,
                  struct run_summary *summary, struct outcome *outcome, struct error *err);

/* Gives the outcome's rows the counts, bytes and mean latencies of the Thread elements. A thread or
 * row that it lacks is added, and the row's target is then found by its path. */
bool classic_read_threads(const struct _xmlNode *run, struct outcome *outcome, struct error *err);

/* For a run whose targets have no figures of their own. */
void classic_add_rows_to_targets(struct outcome *outcome);

/* Accepts any number, as a stored result may hold one. */
uint64_t classic_seconds_to_ns(double seconds);
