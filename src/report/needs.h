/* What a stylesheet declares that it needs of a result: a tree that mirrors the result's, in an
 * element that XSLT ignores. docs/reports.md describes it. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct _xmlDoc;
struct _xmlNode;
struct _xmlXPathContext;

/* One element of the declaration, with those inside it. */
struct need;

/* Gives the need for a Results element, for need_free. It is NULL if the stylesheet declares
 * nothing, and as everywhere here, NULL needs everything. */
bool need_read(struct _xmlDoc *stylesheet, struct need **need, struct error *err);
void need_free(struct need *need);

/* In these two, `variables` holds those that the declaration's conditions may use. */

/* For an element that has just begun: whether it is needed inside `parent`, and if so, its own
 * need. Removes the attributes that are not needed. */
bool need_begin(const struct need *parent, struct _xmlNode *element,
                struct _xmlXPathContext *variables, const struct need **own);

/* Whether it is still needed, now that its content is known. */
bool need_end(const struct need *own, struct _xmlNode *element, struct _xmlXPathContext *variables);
