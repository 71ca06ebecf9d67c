/* A whole trace, boiled down to a few roles and a sample. The overview and the fitted profile both
 * start from this. */
#pragma once
#include "base/error.h"
#include "fit/census.h"
#include "fit/role.h"

enum { MOST_ROLES = 4 + CENSUS_BEHAVIOURS };

struct study {
    struct census census; /* the groups of its sample are now roles */
    struct role *roles;   /* the busiest first */
    size_t role_count;
    struct family total;  /* of the roles */
    double system_ops;    /* on the system's own files, if those were left out */
    double seconds;       /* 0 if the trace has no times */
    bool is_serial;       /* it does one thing at a time */
    double waiting_share; /* of the time, at least one operation was under way */
};

/* Reads the whole trace; "-" is standard input. Of several disks, `disk` names one, or is "all".
 * Free the study even if this fails. */
bool study_read(struct study *study, const char *path, const char *disk, struct error *err);

/* The same from a census that the caller has filled and finished. */
void study_analyse(struct study *study);

void study_free(struct study *study);

/* What the trace cannot show, in sentences; "" for nothing. Free it. */
char *study_caveats(const struct study *study);
