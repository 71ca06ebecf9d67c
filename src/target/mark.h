/* The extended attribute on the files that diskspd creates. It holds the size and modification
 * time that diskspd left the file with, so that a later change by anything else shows. A file
 * system without attributes goes without. Plain values; any thread may call. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct mark {
    bool present;
    bool current; /* the file is as diskspd left it */

    /* The last -Z file, or repeated bytes, that it was written from. After a killed run the mark is
     * not current, and the guard needs those to recognise the data. */
    uint64_t source_bytes; /* 0: none */
    char source_path[PATH_MAX];
};

struct mark mark_read(int fd);

/* Only for a file just created. */
void mark_create(int fd);

/* Makes the mark current, if the file has one. With a NULL path, the source stays. */
void mark_renew(int fd, const char *source_path, uint64_t source_bytes);
