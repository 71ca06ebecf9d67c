/* SIGUSR1, which asks for the figures so far. It is blocked in every thread and only ever looked
 * for, so it interrupts no system call and ends no wait. Main thread only. */
#pragma once
#include <stdbool.h>

#include "outcome/outcome.h"

/* Comes before any thread is started, also by a library. */
void inquiry_block(void);

/* Whether the signal has come since the last call that gave true. */
bool inquiry_take(void);

/* Prints a line for each kind of work on each target, and one for them all. */
void inquiry_print_figures(const struct outcome *so_far);
