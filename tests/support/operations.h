/* Reaches into the statistics of an outcome's target or row, adding the operation if need be. */
#pragma once
#include "stats/io_stats.h"

#define OP_OF(owner, op) io_stats_op((struct io_stats *)&(owner)->stats, &operations[op])
#define SERVICE_OF(owner, op) (&OP_OF(owner, op)->by[TIMING_SERVICE])
#define RESPONSE_OF(owner, op) (&OP_OF(owner, op)->by[TIMING_RESPONSE])
