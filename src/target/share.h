/* Finds \\server\share\file among the mounts: the kernel's SMB client, smbnetfs or GVfs. */
#pragma once
#include "base/error.h"

/* Gives the local path, which the caller frees, or NULL and a message on how to mount the share.
 * `mountinfo` names a mount table in the kernel's format; NULL is this process's. */
char *share_resolve(const char *unc, const char *mountinfo, struct error *err);
