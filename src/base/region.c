#include "base/region.h"

#include <sys/mman.h>

bool region_map(struct region *region, size_t bytes, int flags)
{
    void *start =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

    if (start != MAP_FAILED)
        *region = (struct region){ start, bytes };
    return start != MAP_FAILED;
}

void region_unmap(struct region *region)
{
    if (region->start)
        munmap(region->start, region->bytes);
    region->start = NULL;
}
