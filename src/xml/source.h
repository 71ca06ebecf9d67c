/* The text of a profile or a stored result, in UTF-8 whatever it was saved in. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/units.h"

#define XML_PROFILE_LIMIT_BYTES (16 * MIB)
#define XML_RESULT_LIMIT_BYTES GIB
#define XML_GUESSED_ENCODING "the file is not UTF-8, so it was read as Windows-1252"

struct xml_source {
    char *name; /* for messages */
    char *text; /* NUL-terminated */
    size_t bytes;
    bool guessed_encoding; /* read as Windows-1252 for want of anything better: worth a warning */
    bool cut;              /* the file goes on past `text` */
};

/* Reads a whole stored result, and warns if its encoding is a guess. "-" is standard input. */
bool xml_source_read_result(const char *path, struct xml_source *source, struct error *err);

/* Reads no more than a profile may hold. A longer file is `cut`: it may be a result. */
bool xml_source_read_head(const char *path, struct xml_source *source, struct error *err);

/* Decodes a copy of bytes that are already in memory. */
bool xml_source_from_bytes(const char *name, const void *bytes, size_t count,
                           struct xml_source *source, struct error *err);

void xml_source_free(struct xml_source *source);
