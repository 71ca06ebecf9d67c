/* DiskSpd's flags, as a table. Each becomes edits to the profile, or a member of the options,
 * which then own copies of its text. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "cli/command.h"

enum flag_value {
    VALUE_NONE,
    VALUE_JOINED,   /* optional, and never the next argument */
    VALUE_OPTIONAL, /* may be the next argument, if that looks like a number */
    VALUE_REQUIRED
};

struct flag_reader;

struct flag {
    const char *name; /* without the dash */
    enum flag_value takes;
    bool (*read)(struct flag_reader *reader); /* NULL: it sets `key` to `bare` */
    const char *key;                          /* the element that it sets */
    const char *bare;                         /* the value when none is given */
    struct {
        const char *key, *value;
    } also;            /* a second element that it sets, always to this value */
    bool above_zero;   /* its number or size must be */
    bool with_profile; /* may accompany -X */
};

struct flag_use {
    const struct flag *flag;
    char *value; /* "" if there is none */
    char *text;  /* as typed, for messages */
};

/* Ends with a NULL name. */
extern const struct flag flags[];

/* The flag with the longest name that starts the text, or NULL. */
const struct flag *flag_find(const char *text);

/* Reads all the flags of a command line, which depend on each other. */
bool flags_read(const struct flag_use *uses, size_t count, struct options *options,
                struct diagnostics *list);

/* Adds an edit with copies of the three texts. */
struct profile_edit *flags_add_edit(struct options *options, enum edit_kind kind, const char *key,
                                    const char *value, const char *origin);
