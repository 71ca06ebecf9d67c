#include "cluster/makers.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct host {
    const char *name;
    uint32_t *ranks;
    size_t rank_count;
};

uint32_t *makers_choose(const char *const *hosts, uint32_t rank_count)
{
    uint32_t *makers = memory_zeroed(rank_count, sizeof *makers);
    struct host *items = memory_zeroed(rank_count, sizeof *items);
    size_t count = 0;

    for (uint32_t rank = 0; rank < rank_count; rank++) {
        struct host *host = items;

        while (host->name && strcmp(host->name, hosts[rank]) != 0)
            host++;
        count += !host->name;
        host->name = hosts[rank];
        *ARRAY_APPEND(host->ranks, host->rank_count) = rank;
    }
    for (size_t i = 0; i < count; i++) {
        const struct host *next = &items[(i + 1) % count];

        for (size_t j = 0, turn = 0; j < items[i].rank_count && turn < next->rank_count; j++) {
            makers[items[i].ranks[j]] = next->ranks[turn];
            turn = (turn + 1) % next->rank_count;
        }
    }
    for (size_t i = 0; i < count; i++)
        free(items[i].ranks);
    free(items);
    return makers;
}
