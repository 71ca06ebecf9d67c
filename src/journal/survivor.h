/* A file or device as --check-journal finds it after the cut: reading it from beneath the page
 * cache, and telling whether it is one of the journal's targets. Never opens it for writing. */
#pragma once
#include "base/arith.h"
#include "base/region.h"
#include "journal/contents.h"

struct survivor {
    const char *name; /* as given; borrowed */
    char *path;       /* absolute */
    int fd;           /* -1 if nothing has that name */
    bool is_device;
    uint64_t size_bytes;
    struct lasting_name identity; /* of a missing file, that of its folder */
    size_t align_bytes;
    struct region buffer;
};

/* Close it either way. */
bool survivor_open(struct survivor *survivor, const char *name, struct error *err);
void survivor_close(struct survivor *survivor);

/* Reads at most 1 MiB, with zeros for what lies beyond the end. The data lasts until the next call.
 * NULL on failure. */
const char *survivor_read(struct survivor *survivor, struct byte_range range, struct error *err);

/* How sure it is that this is the journal's target, in rising order. */
enum likeness {
    LIKENESS_NONE,     /* it is plainly something else */
    LIKENESS_POSSIBLE, /* nothing tells either way */
    LIKENESS_PLACE,    /* it has the target's name, on what may be the target's volume */
    LIKENESS_IDENTITY,
    LIKENESS_DATA, /* it holds a write of this journal to that target */
};

enum likeness survivor_likeness(struct survivor *survivor, const struct journaled_target *target);
