/* The model disk's volatile cache. Reads see the device's own data, with every write in it. Beside
 * that lies the medium, which a write reaches later or never, and which is all that a cut leaves.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/region.h"
#include "base/units.h"
#include "support/model_server.h"

enum { SECTOR_BYTES = 512 };
#define MOST_SECTORS (TIB / SECTOR_BYTES)

struct cached_write {
    struct model_request *request;
    uint64_t order, stored_ns;
    uint64_t first_sector, sectors;
    char *data;
};

/* The write that a sector of the medium is from. */
struct holder {
    struct model_request *request;
    uint64_t order;
};

struct cache_state {
    struct model_cache spec;
    struct rng rng;
    int medium_fd;
    struct region holders;
    struct cached_write *writes;
    size_t count;
    uint64_t taken;
    uint64_t cut_ns; /* 0 until then */
};

struct cache_state *cache_open(const struct model_cache *spec)
{
    struct cache_state *cache = memory_zeroed(1, sizeof *cache);

    *cache =
        (struct cache_state){ *spec, rng_seeded(spec->seed),
                              memfd_create("model-medium", MFD_CLOEXEC),
                              .writes = memory_zeroed(spec->writes + 1, sizeof *cache->writes) };
    if (cache->medium_fd < 0 ||
        !region_map(&cache->holders, MOST_SECTORS * sizeof(struct holder), MAP_NORESERVE))
        abort();
    return cache;
}

static uint64_t bit_of(const struct model_request *request, uint64_t sector)
{
    uint64_t index = sector - request->offset / SECTOR_BYTES;

    return index < 64 ? UINT64_C(1) << index : 0;
}

/* A sector never goes back to an older write. */
static void land(struct cache_state *cache, const struct cached_write *write, bool tears)
{
    for (uint64_t i = 0, sector = write->first_sector; i < write->sectors; i++, sector++) {
        struct holder *holder = (struct holder *)(void *)cache->holders.start + sector;

        if (holder->order > write->order || (tears && rng_below(&cache->rng, 2)))
            continue;
        if (pwrite(cache->medium_fd, write->data + i * SECTOR_BYTES, SECTOR_BYTES,
                   (off_t)(sector * SECTOR_BYTES)) != SECTOR_BYTES)
            abort();
        if (holder->request)
            holder->request->kept_sectors &= ~bit_of(holder->request, sector);
        write->request->kept_sectors |= bit_of(write->request, sector);
        *holder = (struct holder){ write->request, write->order };
    }
}

enum ending { KEEP, TEAR, DROP, ENDINGS };

static void let_go(struct cache_state *cache, size_t index, enum ending ending)
{
    if (ending != DROP)
        land(cache, &cache->writes[index], ending == TEAR);
    free(cache->writes[index].data);
    cache->writes[index] = cache->writes[--cache->count];
    cache->writes[cache->count].data = NULL;
}

static enum ending draw_ending(struct cache_state *cache)
{
    return (enum ending)rng_below(&cache->rng, ENDINGS);
}

static void cut(struct cache_state *cache, int data_fd)
{
    while (cache->count > 0)
        let_go(cache, cache->count - 1, draw_ending(cache));
    dup3(cache->medium_fd, data_fd, O_CLOEXEC);
    cache->cut_ns = clock_now_ns();
}

/* Takes over the data. */
static void hold(struct cache_state *cache, struct model_request *request, uint64_t sectors,
                 char *data)
{
    uint64_t first_sector = request->offset / SECTOR_BYTES;

    if (first_sector + sectors > MOST_SECTORS)
        abort();
    cache->writes[cache->count++] = (struct cached_write){ request,        ++cache->taken,
                                                           clock_now_ns(), first_sector,
                                                           sectors,        data };
}

bool cache_is_dead(struct cache_state *cache, struct model_request *request, const char *data,
                   int data_fd)
{
    bool is_write = request->op == MODEL_WRITE;

    if (!cache->cut_ns && is_write && cache->taken + 1 == cache->spec.cut_at_write)
        cut(cache, data_fd);
    if (request->opened_ns > cache->cut_ns)
        return false;
    if (is_write && request->arrival_ns < cache->cut_ns) {
        hold(cache, request, request->length / SECTOR_BYTES, memory_copy(data, request->length, 1));
        let_go(cache, 0, draw_ending(cache));
    }
    return true;
}

void cache_take_write(struct cache_state *cache, struct model_request *request, size_t bytes,
                      int data_fd)
{
    uint64_t start = round_down(request->offset, SECTOR_BYTES);
    uint64_t sectors = divide_up(request->offset + bytes - start, SECTOR_BYTES);

    if (cache->cut_ns)
        return;

    char *data = memory_zeroed(sectors + 1, SECTOR_BYTES);

    if (pread(data_fd, data, sectors * SECTOR_BYTES, (off_t)start) < 0)
        abort();
    hold(cache, request, sectors, data);
    if (request->open_flags & O_DSYNC && !cache->spec.ignores_write_through)
        let_go(cache, cache->count - 1, KEEP);
    else if (cache->count > cache->spec.writes)
        let_go(cache, rng_below(&cache->rng, cache->count), KEEP);
}

/* It owes nothing to a write that ended after the flush arrived, and gives nothing more. */
void cache_flush(struct cache_state *cache, const struct model_request *flush)
{
    for (size_t i = cache->count; i > 0 && !cache->spec.ignores_flushes; i--)
        if (cache->writes[i - 1].stored_ns < flush->arrival_ns)
            let_go(cache, i - 1, KEEP);
}
