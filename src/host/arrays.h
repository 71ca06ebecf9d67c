/* The health of md arrays and of btrfs, which manages its devices itself. Reads only sysfs. */
#pragma once
#include "host/storage.h"

/* Replaces the state of each array with the present one. `root` is the folder that holds sys/. */
void arrays_read(const char *root, struct storage *storage);

/* Adds the present state to the one recorded, so that a fault at either time is kept. */
void arrays_read_again(const char *root, struct storage *storage);
