/* The one way in: a file, flags or both become a valid profile. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "profile/diagnostics.h"
#include "profile/profile.h"

enum edit_kind {
    EDIT_SET,    /* key=value; an empty value removes the element */
    EDIT_ADD,    /* one more of an element that repeats, with `attributes` */
    EDIT_VARY,   /* the value is what --vary takes after the "=" */
    EDIT_REQUIRE /* the key is a metric, and attributes[0] is Max, Min or WorseBy */
};

struct edit_attribute {
    const char *name; /* NULL: unused */
    char *value;
};

struct profile_edit {
    enum edit_kind kind;
    char *key;
    char *value;
    struct edit_attribute attributes[2];
    bool strict;  /* of a limit: typed with < or >, not <= or >= */
    char *origin; /* the flag, as typed */
};

enum profile_purpose {
    PURPOSE_RUN,
    PURPOSE_PRINT, /* templates may stay unfilled */
    PURPOSE_STORED /* it describes a finished run, so the rules on combinations do not apply */
};

struct profile_request {
    enum profile_purpose purpose;
    /* A profile, a result that holds one, the name of a shipped profile, or "-" for standard input.
     * With neither this nor `text`, the edits apply to one time span that holds `targets`. */
    char *path;
    const char *text; /* XML to read instead; `path`, if any, names it in messages */
    char **targets;
    size_t target_count;
    struct profile_edit *edits; /* applied in order */
    size_t edit_count;
    bool under_way; /* the batch has begun, so a limit that cannot be met only earns a warning */
};

/* Validates every point of every experiment and touches no target. NULL means that the list has
 * errors; it may gain warnings either way. The profile keeps no pointer into the request. */
struct profile *profile_read(const struct profile_request *request, struct diagnostics *list);

/* With PURPOSE_STORED, for a caller that can do without the profile: NULL comes with no reason. */
struct profile *profile_read_stored(char *path, const char *text);

/* Takes NULL too. */
void profile_free(struct profile *profile);

/* The values of ResultFormat, under their older name. */
#define profile_formats report_format_names
