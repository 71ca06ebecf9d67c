/* Names for files, file systems and disks that survive a reboot and a remount, as device numbers
 * do not. A name is "VOLUME/FILE"; a part that is not known is empty. A device has no FILE part. */
#pragma once
#include "target/identity.h"

struct lasting_name {
    char text[96];
};

/* For a file or a device. For a directory, only the VOLUME part is given. */
struct lasting_name volume_lasting_name(const char *path, const struct identity *identity);
