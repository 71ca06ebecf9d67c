/* A fitted model as the text of a profile, laid out for people to read. */
#pragma once
#include <stdio.h>

#include "fit/model.h"

void print_profile(const struct model *model, FILE *out);
