/* For a run that goes on after errors: a thread that lets go of a block target whose storage has
 * gone, and opens it again, by way of the guard, once the same storage is back. It puts the new
 * file under the old descriptors' numbers, so neither the workers nor the main thread take part.
 *
 * Main thread only, which must leave the target set alone from the start to the finish. */
#pragma once
#include "plan/plan.h"

struct reopener;

/* Before the engine starts. Gives NULL if the run has no use for one, and also on failure, with a
 * warning. */
struct reopener *reopener_start(struct plan *plan, const struct plan_request *request);

/* Once the workers have stopped. Warns of what it found in a target's place. Gives END_FAILED if
 * cached writes were lost on the way, and END_HUNG if the thread does not end within the patience,
 * of which 0 is no limit. Accepts NULL. */
enum run_end reopener_finish(struct reopener *reopener, uint64_t patience_ns,
                             bool (*stop_requested)(void), struct error *err);

/* Only after the engine, and never if the thread is stuck. Accepts NULL. */
void reopener_free(struct reopener *reopener);
