/* Each target's course over time and its latency curve, packed into lists for the charts. */
#pragma once
#include "outcome/outcome.h"
#include "xml/writer.h"

/* The Load elements of a Summary. */
void loads_write(struct xml_writer *writer, const struct outcome *outcome);
