/* Finds the shipped profiles by name. They are built into the program. An installed folder of
 * profiles comes first, since people add to it and edit it, but diskspd-portable belongs to no
 * installation and looks for none. The path of a built-in profile is its URL (xml/resources.h).
 * Every text that is returned is to be freed. Main thread only. */
#pragma once
#include "profile/profile.h"

/* The path of the profile of this name, or NULL. */
char *shipped_find(const char *name);

/* The same for the built-in one only. As a request's path, no file can take its place. */
char *shipped_built_in(const char *name);

/* All the names, sorted. For names_free. */
struct names shipped_names(void);

/* The name that may have been meant by one such as postgres, Quick or quick.xml; or NULL. */
char *shipped_nearest(const char *typed);
