/* The file that --out names. It replaces only an empty file or a trace of ours, and only once the
 * recording has begun. */
#pragma once
#include "base/error.h"

struct output {
    const char *path; /* borrowed */
    char *temporary;  /* the new file's name while the old one is still there; else NULL */
    int fd;
};

/* A trace tells the names of files, so only its owner may read it. */
bool output_create(struct output *output, const char *path, struct error *err);

/* One of these two follows. */
bool output_keep(struct output *output, struct error *err);
void output_discard(struct output *output);

/* Fails while there is still some room, which the recorded program may need. */
bool output_has_room(const struct output *output, struct error *err);
