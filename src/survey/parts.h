/* The figures of a survey, and which time span serves which. Pure. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "profile/profile.h"

/* In the order of the result. */
enum figure_id {
    FIGURE_READ_LATENCY,
    FIGURE_COMMIT_LATENCY,
    FIGURE_READ_IOPS,
    FIGURE_WRITE_IOPS,
    FIGURE_READ_MIBPS,
    FIGURE_WRITE_MIBPS,
    FIGURE_DEPTH,
    FIGURE_CREATES,
    FIGURE_STATS,
    FIGURE_DELETES,
    FIGURE_COUNT
};

/* "read-latency" and so on. The time span that measures a figure has the same name. */
const char *figure_name(enum figure_id figure);

/* Whether it is the most that the storage sustains of some load. */
static inline bool figure_is_peak(enum figure_id figure)
{
    return figure >= FIGURE_READ_IOPS && figure <= FIGURE_WRITE_MIBPS;
}

static inline bool figure_is_bandwidth(enum figure_id figure)
{
    return figure == FIGURE_READ_MIBPS || figure == FIGURE_WRITE_MIBPS;
}

static inline bool figure_is_of_writes(enum figure_id peak)
{
    return peak == FIGURE_WRITE_IOPS || peak == FIGURE_WRITE_MIBPS;
}

static inline enum figure_id figure_other_direction(enum figure_id peak)
{
    return figure_is_of_writes(peak) ? peak - 1 : peak + 1;
}

static inline bool figure_is_of_files(enum figure_id figure)
{
    return figure >= FIGURE_CREATES;
}

enum part_role {
    PART_MAIN,    /* NAME; or one of several, depth-N */
    PART_AGAIN,   /* NAME-again: the same load, later */
    PART_RESIZED, /* NAME-resized: requests of another size */
    PART_ROLES
};

struct part {
    enum figure_id figure; /* FIGURE_COUNT: the time span serves none */
    enum part_role role;
};

struct part part_of(const struct span_spec *span);

/* The requests that a part keeps in flight. */
unsigned part_depth(const struct span_spec *span);

/* Refuses a survey whose time spans would give figures other than their names say. */
bool parts_check(const struct profile *profile, struct error *err);
