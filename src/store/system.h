/* The System element of a result: DiskSpd's part, then this product's description of the machine.
 * Keeps no state. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "base/error.h"
#include "host/topology.h"

struct xml_writer; /* xml/writer.h */

struct system_facts {
    const char *root; /* the folder that holds proc/ and sys/; NULL for this machine */
    const struct topology *topology;
    time_t start_time;
    const char *command_line;    /* may be NULL */
    const char *profile_hash;    /* may be NULL */
    const char *label;           /* may be NULL */
    const char *const *variants; /* of the profile, as they were applied */
    size_t variant_count;
    const char *const *paths; /* targets to describe; only -Rs gives any */
    size_t path_count;
};

void system_write(struct xml_writer *writer, const struct system_facts *facts);

/* The same for this machine as it is now: it supplies the topology and the time. A path that does
 * not exist yet stands for its folder. */
bool system_write_here(struct xml_writer *writer, struct system_facts facts, struct error *err);
