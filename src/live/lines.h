/* The live formats that have a line for each row: text, JSON lines and CSV. Keeps no state. */
#pragma once
#include <stdio.h>

#include "base/names.h"
#include "live/rows.h"
#include "profile/profile.h"

enum live_format { LIVE_TEXT, LIVE_JSONL, LIVE_CSV, LIVE_PROMETHEUS, LIVE_FORMAT_COUNT };

/* In that order, ending with NULL. */
extern const char *const live_format_names[];

/* What is the same for all lines of a batch. */
struct live_layout {
    bool has_scenarios;
    struct names columns; /* the metrics of the CSV */
};

/* Free its columns. */
struct live_layout live_layout_of(const struct profile *profile);

/* What a file begins with: the header line, which JSON lines lack. Free it. */
char *live_header(enum live_format format, const struct live_layout *layout);

/* Whether a file that begins with `head` holds such lines. */
bool live_is_continued_by(enum live_format format, const char *header, const char *head);

/* `run` counts from 1. */
void live_write_line(FILE *out, enum live_format format, const struct live_layout *layout,
                     size_t run, const char *span, const struct live_row *row);

/* In double quotes, with the escapes of quote_for_terminal as part of the text. Both JSON and
 * Prometheus read it. */
void live_write_string(FILE *out, const char *text);
