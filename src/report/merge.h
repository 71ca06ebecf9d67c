/* Makes several results one, for the formats that are a single page, table or object. Their time
 * spans are numbered on, and named after the result that they come from. The machine is that of the
 * first. All zeros is a merge of nothing. */
#pragma once
#include <stddef.h>

struct _xmlDoc;
struct _xmlNode;

struct report_merge {
    struct _xmlDoc *document; /* for xmlFreeDoc; a lone result stays as it was */
    size_t results;
    size_t spans;
    /* The document's System and TimeSpans, from the second result on. Either may be NULL. */
    struct _xmlNode *system, *span_list;
};

/* Takes the document over. */
void report_merge_add(struct report_merge *merge, struct _xmlDoc *document);
