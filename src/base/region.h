/* Memory that is mapped, not allocated: it starts on a page, and takes none until it is touched. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* All zeros is a region that is not mapped. */
struct region {
    char *start;
    size_t bytes;
};

/* Private zeros. `flags` are further ones for mmap. False, with errno set, changes nothing. */
bool region_map(struct region *region, size_t bytes, int flags);

/* Does nothing if the region is not mapped. */
void region_unmap(struct region *region);
