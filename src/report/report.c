#include "report/report.h"

#include <errno.h>
#include <libxml/tree.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "report/load.h"
#include "report/stylesheet.h"

static bool deliver(const char *text, size_t bytes, const struct report_sink *sink,
                    struct error *err)
{
    if ((bytes > 0 && fwrite(text, 1, bytes, sink->stream) != bytes) || fflush(sink->stream) != 0)
        return error_system(err, errno, "cannot write %s", sink->name);
    return true;
}

/* The root element as it was written, without the lines that may surround it. */
static bool deliver_root(const struct xml_source *source, const struct report_sink *sink,
                         struct error *err)
{
    static const char closing[] = "</Results>";
    const char *start = strstr(source->text, "<Results");
    const char *end = source->text + source->bytes;

    start = start ? start : source->text;
    for (const char *at = start; (at = strstr(at, closing));)
        end = at += strlen(closing);
    return deliver(start, (size_t)(end - start), sink, err);
}

/* Frees the source as soon as it can, since it may be the largest thing in memory. */
static bool render(struct xml_source *source, const struct report_sink *sink, struct error *err)
{
    xmlDoc *document = report_load(source, sink->format, err);
    char *output = NULL;
    size_t bytes = 0;
    bool done = document && (sink->format != REPORT_XML || deliver_root(source, sink, err));

    xml_source_free(source);
    if (done && sink->format != REPORT_XML)
        done = stylesheet_apply(report_format_name(sink->format), document, &output, &bytes, err) &&
               deliver(output, bytes, sink, err);
    stylesheet_output_free(output);
    xmlFreeDoc(document);
    return done;
}

bool report_from_memory(const char *text, size_t bytes, const struct report_sink *sink,
                        struct error *err)
{
    struct xml_source source;

    return xml_source_from_bytes("the result", text, bytes, &source, err) &&
           render(&source, sink, err);
}

/* Returns the bytes read, 0 at the end, or -1. */
static ssize_t read_at(int fd, char *buffer, size_t bytes, size_t offset)
{
    ssize_t got;

    do {
        got = pread(fd, buffer, bytes, (off_t)offset);
        if (got < 0 && errno == ESPIPE)
            got = read(fd, buffer, bytes);
    } while (got < 0 && errno == EINTR);
    return got;
}

bool report_from_fd(int fd, const char *name, const struct report_sink *sink, struct error *err)
{
    struct xml_source source;
    char *text = NULL;
    size_t bytes = 0;
    ssize_t got = 0;

    do {
        bytes += (size_t)got;
        text = memory_resize(text, bytes + MIB, 1);
        got = read_at(fd, text + bytes, MIB, bytes);
    } while (got > 0);

    bool done = got == 0 ? xml_source_from_bytes(name, text, bytes, &source, err)
                         : error_system(err, errno, "cannot read %s", name);
    free(text);
    return done && render(&source, sink, err);
}
