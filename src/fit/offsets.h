/* Where the sample's reads and writes fall: in sequence or at random, how aligned and how skewed.
 */
#pragma once
#include "fit/role.h"
#include "fit/sample.h"

/* Sets the place of each of the role's events, and what the role says about offsets. It needs the
 * role's threads. */
void offsets_measure(struct role *role, uint16_t number, struct sample *sample);
