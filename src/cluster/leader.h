/* Rank 0: a site whose every call is made on all ranks. */
#pragma once
#include "batch/site.h"

/* Its finish also ends the followers and leaves MPI. */
struct site leader_site(void);
