/* --fit: turns a trace into a short profile that issues the same load.
 *
 *     trace ─► census ─► roles ─► block targets, then sequences and single operations ─► XML */
#pragma once
#include <stdio.h>

#include "base/error.h"
#include "fit/study.h"

/* Writes nothing unless it succeeds. `comparison` gets the trace and the profile side by side. */
bool fit_study(const struct study *study, const char *name, FILE *profile, FILE *comparison,
               struct error *err);

/* The same from a path, or "-" for standard input. For `disk`, see study_read. */
bool fit_trace(const char *path, const char *disk, FILE *profile, FILE *comparison,
               struct error *err);
