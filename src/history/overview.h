/* A collection in words. Pure. Free what these return. */
#pragma once
#include "base/units.h"
#include "history/collection.h"

/* "2027-01-31T02:00:00Z". */
struct units_text overview_date(int64_t seconds);

/* What a measurement is of: "oltp, RequestCount=8", or "" if the set-up has only one point. */
char *overview_subject(const struct setup *setup, const struct measurement *measurement);

/* The worst of its results'. No pass while a result is unreadable, or was held to no limit. */
enum verdict overview_verdict(const struct collection *collection);

/* What a report opens with: first what went wrong, and then what was found. */
char *overview_headline(const struct collection *collection);
