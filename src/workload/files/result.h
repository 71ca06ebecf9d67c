/* What the result of a call on a set's file means, for scenarios and their read-back. */
#pragma once
#include "backend/files.h"
#include "workload/files/population.h"
#include "workload/kind.h"

/* Describes a call that the storage refused, or a transfer that moved nothing. */
enum step result_failed(const struct population *population, uint32_t index,
                        const struct file_call *call, struct completion *completion);

/* For a read that gave data: checks it, if the set has stamps. */
enum step result_of_read(const struct population *population, uint32_t index,
                         const struct file_call *call, uint64_t token,
                         struct completion *completion);

/* For the stat of a file that no thread is changing: checks its size. */
enum step result_of_stat(const struct population *population, uint32_t index,
                         const struct file_call *call, struct completion *completion);
