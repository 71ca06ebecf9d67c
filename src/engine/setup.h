/* Gives a worker all that it will need, so that its loop allocates nothing. On the worker's own
 * thread, so that its memory and its ring are local to its CPU. */
#pragma once
#include "engine/worker.h"

/* A failure goes to the control. Tear down even then. */
bool worker_set_up(struct worker *worker);
void worker_tear_down(struct worker *worker);
