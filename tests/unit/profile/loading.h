/* Loads profiles the way the program does, from a command line or from XML. */
#pragma once
#include "cli/options.h"
#include "support/test.h"

struct loaded {
    const struct options *options;
    const struct profile *profile; /* NULL if it was refused */
    const char *errors;            /* a line each */
    const char *warnings;
};

/* Arguments are split at spaces, except inside single quotes. */
PRINTF_LIKE(1) struct loaded load_line(const char *format, ...);

/* Saves the XML as p.xml and loads it with these further arguments. */
struct loaded load_xml(const char *xml, const char *arguments);

/* These fail the test on the other outcome. `refusal` gives the errors. */
const struct profile *accepted(struct loaded loaded);
const char *refusal(struct loaded loaded);

/* A profile of one time span and one target, t.dat. What they hold is on lines 2 and 4. */
const char *small_profile(const char *in_span, const char *in_target);

/* The first target of a valid command line. */
const struct target_spec *target_of(const char *line);
