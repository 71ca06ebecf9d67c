/* Writes what an experiment concluded, as schema/results-experiment.xsd describes. */
#pragma once
#include <stdio.h>

#include "experiment/experiment.h"

/* One Experiment element, indented as a child of Results. */
void experiment_write(FILE *out, const struct experiment *experiment);
