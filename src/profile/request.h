/* Applies what the command line asks for to a document. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* Gives an empty document one time span with the request's targets. Returns true if the targets
 * are left over to fill templates, as in --vary 'Path=*1,*2'. */
bool request_build(struct document *document, const struct profile_request *request);

/* Applies the request's variants, its edits and its choice of time spans and targets, and puts its
 * targets in place of the templates. That leaves the flat profile. */
void request_apply(struct document *document, const struct profile_request *request,
                   size_t argument_count, struct diagnostics *list);
