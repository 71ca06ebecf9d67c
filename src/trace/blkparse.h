/* Reads what blkparse prints by default. */
#pragma once
#include "trace/parser.h"

extern const struct trace_parser trace_blkparse_parser;
