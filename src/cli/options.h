/* Reads a command line: DiskSpd's flags, the long options that this product adds, and targets.
 * Parsing prints nothing, reads no file and never exits. Main thread only. */
#pragma once
#include <stdbool.h>

#include "cli/command.h"

/* False means that the list has errors. Call options_free either way. */
bool options_parse(int argc, char *const argv[], struct options *options, struct diagnostics *list);
void options_free(struct options *options);

struct long_use;

struct long_option {
    const char *name;                         /* with its two dashes */
    const char *argument;                     /* what it takes, for messages; or NULL */
    bool (*read)(const struct long_use *use); /* NULL if it takes nothing */
    bool with_report;                         /* may accompany --report */
    bool with_diff;     /* may accompany --diff, where it applies to both sides */
    enum action action; /* what it asks for instead of a run */
    size_t turns_on;    /* the offset of a bool in struct options, or 0 */
};

/* Ends with a NULL name. */
extern const struct long_option long_options[];
