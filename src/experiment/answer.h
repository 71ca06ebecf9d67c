/* What an experiment found, for a person. Pure. Free what is returned. */
#pragma once

#include "experiment/experiment.h"

/* The finding with its interval, then the verdict if anything was required. */
char *answer_sentence(const struct experiment *experiment);
