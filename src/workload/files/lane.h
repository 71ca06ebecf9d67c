/* The kind that runs a struct files_workload: one thread, following scenarios from step to step.
 * Each piece of work is one scenario, a chain with a request for each system call. A lane has one
 * slot, on the back end of backend/files.h. It cannot go on after a failure, since what the failed
 * call has left of its file is not known. */
#pragma once
#include "workload/kind.h"

extern const struct workload_kind files_kind;
