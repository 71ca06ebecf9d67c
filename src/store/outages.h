/* The Outage elements of a Summary, and the OutageNote that puts them in words. */
#pragma once
#include "outcome/outcome.h"
#include "xml/writer.h"

/* Writes nothing for a run without outages. */
void outages_write(struct xml_writer *writer, const struct outcome *outcome, bool names_ranks);
