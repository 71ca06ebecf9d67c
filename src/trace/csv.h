/* Reads traces that are tables: a CSV with a header, and the MSR Cambridge traces, with none. */
#pragma once
#include "trace/parser.h"

extern const struct trace_parser trace_csv_parser;
extern const struct trace_parser trace_msr_parser;
