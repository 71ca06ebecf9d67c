/* Finds and reads the file of a profile, and those that it Extends. Main thread only. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"
#include "xml/source.h"

/* Reads what -X takes: a file, a shipped profile's name, or "-". Gives the file's path, to be
 * freed, or NULL for standard input. */
bool files_load(const char *name, bool may_be_shipped, char **path, struct xml_source *source,
                struct diagnostics *list);

/* Fills the profile's empty document with the request's file merged into its bases, and notes
 * their paths. False if the document is incomplete. */
bool files_read(struct profile *profile, const struct profile_request *request,
                struct diagnostics *list);
