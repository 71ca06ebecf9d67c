/* A part of a trace that is kept in memory, for what takes more than counting: sequences, offsets
 * and concurrency. A short trace is kept whole. Of a long one, stretches are kept that lie evenly
 * over its length, so the memory is bounded. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sample_flag {
    SAMPLE_APPENDS = 1 << 0,
    SAMPLE_REPLACES = 1 << 1,
    SAMPLE_RESUMES = 1 << 2, /* the events before this one were not kept */
};

struct sample_event {
    uint64_t time_ns, duration_ns;
    uint64_t offset; /* of a close, the file's size; of a renaming, the new `file` */
    uint32_t length;
    uint32_t file; /* a hash of its path */
    uint32_t thread;
    uint32_t order; /* for the sample itself */
    uint16_t group; /* its family, and later its role */
    uint8_t op;     /* enum fit_op */
    uint8_t flags;
    uint8_t place; /* enum step_place, once the roles are known */
};

enum { SAMPLE_STRETCH = 4096, SAMPLE_STRETCHES = 32 };

/* Start one as all zeros. */
struct sample {
    struct sample_event *events;
    size_t count;

    uint64_t offered;
    uint64_t numbers[SAMPLE_STRETCHES]; /* of the kept stretches, among all */
    unsigned halvings;
    bool keeps; /* the stretch under way */
};

/* Where to put the trace's next event, or NULL if it is not kept. */
struct sample_event *sample_next(struct sample *sample);

/* Sorts each unbroken part by the time at which its events began. */
void sample_finish(struct sample *sample);

void sample_free(struct sample *sample);
