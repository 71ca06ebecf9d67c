/* The text of a profile or a stored result, in UTF-8 whatever it was saved in. A result may be of
 * any size, so only a window on it is held, which the source owns. It is decoded here and not by
 * the parser, since it may be mislabelled, and may hold messages and several documents. A source is
 * used by one thread. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/units.h"

#define XML_PROFILE_LIMIT_BYTES (16 * MIB)
#define XML_GUESSED_ENCODING "the file is not UTF-8, so it was read as Windows-1252"

/* The window keeps this much before `at`, so that a reader can give back what it read ahead. */
#define XML_SOURCE_HISTORY_BYTES (64 * KIB)

struct xml_source {
    char *name; /* for messages */
    char *text; /* the window, NUL-terminated */
    size_t bytes;
    size_t at;               /* the first byte of the window that has not been read */
    uint64_t passed_bytes;   /* before the window */
    uint64_t passed_lines;   /* line ends before `at`, kept up to date between documents */
    bool converted;          /* the text is not the file, byte for byte */
    bool guessed_encoding;   /* read as Windows-1252 for want of anything better: worth a warning */
    bool cut;                /* the file goes on past the end of the text */
    bool unreadable;         /* parsing failed, and not for a fault in the XML itself */
    struct xml_input *input; /* what follows the window; NULL if nothing does */

    /* If set, is given all the text, in order, as it enters the window. */
    bool (*copy)(void *context, const char *text, size_t bytes, struct error *err);
    void *copy_context;
};

/* These two read nothing yet. "-" is standard input. The descriptor is borrowed, and is that
 * of a file, which is read from its start and keeps its offset. */
bool xml_source_open(const char *path, struct xml_source *source, struct error *err);
void xml_source_from_fd(const char *name, int fd, struct xml_source *source);

/* Reads no more than a profile may hold. A longer file is `cut`: it may be a result. */
bool xml_source_read_head(const char *path, struct xml_source *source, struct error *err);

/* Decodes a copy of bytes that are already in memory. */
bool xml_source_from_bytes(const char *name, const void *bytes, size_t count,
                           struct xml_source *source, struct error *err);

/* Moves the window on until it holds `count` bytes from `at`, or the end of the text. */
bool xml_source_fill(struct xml_source *source, size_t count, struct error *err);

void xml_source_free(struct xml_source *source);
