/* Writes what a survey concluded, as schema/results-survey.xsd describes. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "survey/survey.h"

/* The Survey element, indented as a child of Results. `finished` is as for account_of. */
void survey_write(FILE *out, const struct survey *survey, bool finished);
