/* Knows the document of store/collection.h when it is read back. Main thread only. */
#pragma once
#include "history/collection.h"
#include "profile/profile.h"
#include "xml/source.h"

enum document_kind { DOCUMENT_OTHER, DOCUMENT_PROFILE, DOCUMENT_JUNIT, DOCUMENT_COLLECTION };

/* Tells what a source is by its start. Of such a document, and unless they are NULL, the first gets
 * the files that gave it no result, and the second the names of its results, in order. */
enum document_kind collection_recall(struct xml_source *source, struct collection *absentees,
                                     struct names *names);
