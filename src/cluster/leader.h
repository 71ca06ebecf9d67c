/* Rank 0: an executor whose every call is made on all ranks. Main thread only. */
#pragma once
#include "batch/executor.h"

/* Its finish also ends the followers and leaves MPI. */
struct executor leader_executor(void);
