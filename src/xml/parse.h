/* Parses XML that nobody vouches for: no DOCTYPE, no network, no other file, bounded nesting.
 * Lines before and after a <Results> element are skipped, as DiskSpd prints its errors there.
 * Comments are dropped and CDATA becomes text. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "xml/source.h"

struct _xmlDoc;
struct _xmlNode;

enum { XML_DEPTH_LIMIT = 64 };

enum xml_verdict {
    XML_KEEP,
    XML_DISCARD, /* free the element, its content and the text just before it */
    XML_STOP     /* succeed with what has been read so far */
};

/* Lets a reader stream a large file, keeping only what it needs. The root has depth 0 and cannot
 * be discarded. Any member may be left zero. */
struct xml_filter {
    void *context;
    /* The element has its parent and attributes, but no content yet. */
    enum xml_verdict (*begin)(void *context, struct _xmlNode *element, unsigned depth);
    /* The element is complete. */
    enum xml_verdict (*end)(void *context, struct _xmlNode *element, unsigned depth);
    /* Drops the white space between elements, which halves the size of the tree. */
    bool drop_blanks;
    /* Before each call of `begin`, are set to the line, which a node holds only up to 65,535, and
     * to the offset of the element in the source's text. */
    unsigned long *line;
    uint64_t *begin_offset;
    /* Before each call of `end`, is set to the offset past the element. */
    uint64_t *end_offset;
    /* Is told the name of each element inside one that was discarded at its beginning. */
    enum xml_verdict (*skipped)(void *context, const char *name);
};

/* Parses a source that is all in memory. Returns a document for xmlFreeDoc, or NULL with
 * "name:line: cause" and status 3. Elements that ended before a fault have been through the filter.
 * The filter may be NULL. */
struct _xmlDoc *xml_parse(const struct xml_source *source, const struct xml_filter *filter,
                          struct error *err);

/* The same for any source. It is left just past the root element, or at the fault. */
struct _xmlDoc *xml_parse_next(struct xml_source *source, const struct xml_filter *filter,
                               struct error *err);

/* Moves on to the first of some texts, which the NULL ends, and gives its index in `found`: that of
 * the NULL at the end of the source. Fails if there is none within 64 MiB. */
bool xml_skip_to(struct xml_source *source, const char *const texts[], size_t *found,
                 struct error *err);

/* Moves on to the next <Results> tag, or to the end of the source. Fails at what can only be part
 * of a result that cannot be read. */
bool xml_skip_to_result(struct xml_source *source, struct error *err);
