/* The options that this product adds to DiskSpd's flags, as a table. */
#pragma once
#include "cli/options.h"

struct long_use {
    const char *value; /* "" if it takes none */
    struct origin origin;
    struct options *options;
    struct diagnostics *list;
};

struct long_option {
    const char *name;     /* with its two dashes */
    const char *argument; /* what it takes, for messages; or NULL */
    bool (*read)(const struct long_use *use);
    bool with_report; /* may accompany --report */
};

/* Ends with a NULL name. */
extern const struct long_option long_options[];
