/* Turns a result document into a report by running a stylesheet. The bytes are
 * those that xsltproc gives, except that control characters are escaped. Main thread only.
 *
 * A report shows what its document holds. For text, that makes two partial documents useful:
 *   <Results><System><CommandLine/></System><Profile/></Results>  gives the parameters alone;
 *   <Results><System>...</System></Results>                       gives the machine alone. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"
#include "base/report_format.h"
#include "report/stylesheet.h"

/* Where a report goes. `name` is for messages: a path, or "standard output". */
struct report_sink {
    enum report_format format;
    FILE *stream;
    const char *name;
    struct stylesheet *stylesheet; /* with REPORT_OWN; borrowed */
    bool is_terminal;              /* the summary and the text then end with the verdict */
};

/* Each writes the report and flushes the stream, which stays open. The source is one result or
 * several, ours or Windows DiskSpd's; anything else fails with status 3. A failed write has status
 * 1. */

/* Reads a file from its start, and leaves it open with its offset unchanged. */
bool report_from_fd(int fd, const char *name, const struct report_sink *sink, struct error *err);
/* The same for the document of many results that store/collection.h writes. */
bool report_of_collection(int fd, const char *name, const struct report_sink *sink,
                          struct error *err);
bool report_from_memory(const char *text, size_t bytes, const struct report_sink *sink,
                        struct error *err);
