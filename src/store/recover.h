/* A run's record, recovered from its stored TimeSpan element. Errors say what is wrong with the
 * element; the caller adds where it is. */
#pragma once
#include <stdbool.h>

#include "analysis/summary.h"
#include "base/error.h"
#include "xml/node.h"

bool recover_summary(const xmlNode *element, struct run_summary *summary, struct error *err);

/* The Metric and Check children of any element. */
bool recover_findings(const xmlNode *parent, struct metrics *metrics, struct checks *checks,
                      struct error *err);

/* For Windows DiskSpd, which has no Summary. `asked` is the profile's time span, or NULL. */
bool recover_classic(const xmlNode *run, const xmlNode *asked, struct run_summary *summary,
                     struct error *err);
