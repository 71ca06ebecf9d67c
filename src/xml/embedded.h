/* LICENSE and the files of profiles/, schema/ and xslt/, compiled into the binary by
 * packaging/embed.sh. */
#pragma once
#include <stddef.h>

struct embedded_file {
    const char *name; /* as in the source tree: "xslt/text.xsl" */
    const char *text; /* NUL-terminated */
    size_t bytes;
};

/* Ends with an entry whose name is NULL. */
extern const struct embedded_file embedded_files[];
