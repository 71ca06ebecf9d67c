/* The paths of a job's files, as fio would name them. */
#pragma once
#include "fio/translation.h"

/* Of each clone; at least 1. */
uint32_t fio_file_count(const struct job *job);

/* Puts the target's Path, and says which directories may be created for it. */
bool fio_put_path(const struct job_target *target);
