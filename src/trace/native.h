/* Reads what trace/writer.h writes. */
#pragma once
#include "trace/parser.h"

extern const struct trace_parser trace_native_parser;
