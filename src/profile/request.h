/* Applies what the command line asks for to a document. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* Gives an empty document one time span with the request's targets. Returns true if the targets
 * are left over to fill templates, as in --vary 'Path=*1,*2'. */
bool request_build(struct document *document, const struct profile_request *request);

void request_edit(struct document *document, const struct profile_edit *edit,
                  struct diagnostics *list);
