/* Writes back what a run left in the page cache. Only that brings the storage's errors to light,
 * and the next run would otherwise pay for it. Private to run/. */
#pragma once
#include "outcome/outcome.h"
#include "plan/target_file.h"
#include "run/setting.h"

/* Flushes each target that was written through the cache, on a thread of its own, so that a signal
 * or IoTimeout ends the wait. Gives END_COMPLETE or how the run must end, with `err` set if it
 * failed or hung. After END_HUNG the descriptors are still in use. */
enum run_end flush_targets(const struct run_setting *setting, const struct span_spec *span,
                           const struct target_file *files, struct error *err);

/* Before a read-back, which is to see what the storage holds: flushes one file, however it was
 * opened, and drops it from the page cache. */
enum run_end flush_and_uncache(const struct run_setting *setting, uint64_t timeout_ns,
                               const struct target_file *file, struct error *err);
