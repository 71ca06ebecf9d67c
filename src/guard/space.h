/* Whether there is a place for a batch's files: a directory to create each in, and space for all.
 * Finding that out before the batch saves a long fill that would fail. Changes nothing. Call it
 * under target/watchdog.h. */
#pragma once
#include <stddef.h>

#include "base/error.h"
#include "guard/request.h"
#include "target/identity.h"

/* The space that has been claimed on each file system. All zeros is none. */
struct space {
    struct claim *claims;
    size_t count;
};

void space_free(struct space *space);

/* Sets space aside, without asking whether it is there. */
void space_reserve(struct space *space, uint64_t dev, uint64_t bytes);

/* Claims more of the file system that holds `fd`, and refuses if all its claims do not fit. */
bool space_claim(struct space *space, int fd, uint64_t dev, const char *path, uint64_t bytes,
                 struct error *err);

/* Refuses what lies in /proc, /sys and their like. */
bool space_check_storage(int fd, const char *path, struct error *err);

/* Where a missing file would be made. */
struct new_place {
    uint64_t dev;
    struct lasting_name volume;
};

/* For a path that names nothing: whether the file can and may be created. Claims its space. */
bool space_check_new_file(struct space *space, const struct guard_request *request,
                          struct new_place *found, struct error *err);
