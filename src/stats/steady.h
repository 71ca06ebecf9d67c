/* The SNIA rule for when a drive has settled. */
#pragma once
#include <stdbool.h>

enum { STEADY_WINDOW_ROUNDS = 5, STEADY_MOST_ROUNDS = 25 };

/* True if the rates span at most 20% of their mean, and the least-squares line through them moves
 * by at most 10% of it from the first to the last. */
bool steady_reached(const double rates[STEADY_WINDOW_ROUNDS]);
