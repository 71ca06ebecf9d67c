/* The one pass over a trace: it counts every operation by family of files, and keeps a sample. Its
 * tables have a fixed size, so its memory grows neither with the events nor with the files. */
#pragma once
#include "fit/family.h"
#include "fit/sample.h"
#include "trace/event.h"

enum { CENSUS_FAMILIES = 1024, CENSUS_BEHAVIOURS = 64 };

/* A larger transfer, as of a copy within the kernel, counts as several. */
#define CENSUS_MOST_BYTES (UINT64_C(64) << 20)

struct census_family {
    struct family counts;
    char *example;              /* the path of its first file; NULL if the entry is free */
    struct behaviour behaviour; /* once the census is finished */
    uint64_t key, last_event;
};

struct census {
    struct trace_facts facts;
    struct census_family *families; /* the first CENSUS_BEHAVIOURS take in the light ones */
    struct sample sample;           /* its groups are indexes of those */
    double busiest_second;          /* the most operations in one */
    bool maps_for_writing;

    struct census_tables *tables;
};

void census_open(struct census *census, const struct trace_facts *facts);
void census_add(struct census *census, const struct trace_event *event);
void census_finish(struct census *census, const struct trace_facts *facts);
void census_free(struct census *census);
