/* A document as XML: reading it, printing it, and holding it to the schema. Main thread only. */
#pragma once
#include "profile/document.h"
#include "xml/source.h"

/* Reads a profile, alone or inside a result, into an empty document, which keeps no pointer into
 * the source. Reports names that are unknown or repeated; with `lenient`, passes over the unknown
 * ones. Values are checked later, as an edit may yet replace them. False if the document is
 * incomplete. The root has no line unless a <Profile> has begun. */
bool document_read(struct document *document, const struct xml_source *source, bool lenient,
                   struct diagnostics *list);

enum print_form {
    PRINT_AS_STATED,
    PRINT_FOR_RESULT,  /* every target has its Name, which joins it to its metrics */
    PRINT_FOR_HASH,    /* less what is cosmetic, and less any Name that a target has anyway */
    PRINT_FOR_HASH_1_0 /* less what is cosmetic */
};

/* In the order of the field table. To be freed. */
char *document_print(const struct node *root, enum print_form form);

/* profile/shape.h finds the same faults first, and words them better. This makes sure that whatever
 * the program accepts, an editor or xmllint accepts too. */
bool document_validate(const struct node *root, struct diagnostics *list);
