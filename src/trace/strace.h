/* Reads what `strace -f -ttt -T -y` prints. */
#pragma once
#include "trace/parser.h"

extern const struct trace_parser trace_strace_parser;
