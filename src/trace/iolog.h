/* Reads the I/O logs that fio's write_iolog writes, of versions 2 and 3. */
#pragma once
#include "trace/parser.h"

extern const struct trace_parser trace_iolog_parser;
