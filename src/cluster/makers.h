/* Which rank prepares the files that another runs on. Pure. */
#pragma once
#include <stdint.h>

/* Gives for each rank a rank on the next host, so that no client's cache has seen its files. The
 * ranks of a host take turns. With one host, each rank gets itself. Free the array. */
uint32_t *makers_choose(const char *const *hosts, uint32_t rank_count);
