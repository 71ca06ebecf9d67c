#include "host/topology.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>

#include "base/cpu_list.h"
#include "base/memory.h"

static bool discover(hwloc_topology_t hwloc)
{
    /* CPUs outside the cpuset still belong in the report. hwloc's x86 probe would visit every CPU,
     * disturbing those that the user kept us off, and finds nothing that sysfs lacks. */
    hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_components(hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_icache_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_ALL);
    return hwloc_topology_load(hwloc) == 0;
}

/* Numbers objects from 0 in the order in which they are first met. `seen` is indexed by hwloc's
 * logical index and holds the number plus one. */
static uint32_t number_once(uint32_t *seen, unsigned index, size_t *count)
{
    if (seen[index] == 0)
        seen[index] = (uint32_t)++ * count;
    return seen[index] - 1;
}

static unsigned ancestor_index(hwloc_topology_t hwloc, hwloc_obj_type_t type, hwloc_obj_t unit,
                               unsigned fallback)
{
    hwloc_obj_t ancestor = hwloc_get_ancestor_obj_by_type(hwloc, type, unit);

    return ancestor ? ancestor->logical_index : fallback;
}

/* The kinds are ranked from least to most powerful, if hwloc could rank them. */
static uint32_t efficiency_class(hwloc_topology_t hwloc, hwloc_obj_t unit)
{
    int kind = hwloc_cpukinds_get_by_cpuset(hwloc, unit->cpuset, 0);
    int efficiency = -1;

    if (kind >= 0)
        hwloc_cpukinds_get_info(hwloc, (unsigned)kind, NULL, &efficiency, NULL, NULL, 0);
    return efficiency > 0 ? (uint32_t)efficiency : 0;
}

static hwloc_bitmap_t allowed_cpus(hwloc_topology_t hwloc)
{
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();

    if (!allowed)
        return NULL;
    if (hwloc_get_cpubind(hwloc, allowed, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(allowed);
    hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_allowed_cpuset(hwloc));
    return allowed;
}

static void list_cpus(struct topology *topology, hwloc_const_bitmap_t allowed)
{
    hwloc_topology_t hwloc = topology->hwloc;
    hwloc_const_cpuset_t online = hwloc_topology_get_topology_cpuset(hwloc);
    size_t count = (size_t)hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU);
    uint32_t *cores = memory_zeroed(count, sizeof *cores);
    uint32_t *sockets = memory_zeroed(count, sizeof *sockets);

    for (int cpu = hwloc_bitmap_first(online); cpu >= 0; cpu = hwloc_bitmap_next(online, cpu)) {
        hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(hwloc, (unsigned)cpu);
        unsigned core = ancestor_index(hwloc, HWLOC_OBJ_CORE, unit, unit->logical_index);
        unsigned socket = ancestor_index(hwloc, HWLOC_OBJ_PACKAGE, unit, 0);
        int node = hwloc_bitmap_first(unit->nodeset);

        *ARRAY_APPEND(topology->cpus, topology->cpu_count) = (struct topology_cpu){
            .number = unit->os_index,
            .socket = number_once(sockets, socket, &topology->socket_count),
            .node = node > 0 ? (uint32_t)node : 0,
            .core = number_once(cores, core, &topology->core_count),
            .efficiency_class = efficiency_class(hwloc, unit),
            .allowed = hwloc_bitmap_isset(allowed, unit->os_index),
        };
        topology->allowed_count += topology->cpus[topology->cpu_count - 1].allowed;
    }
    free(cores);
    free(sockets);
}

static void number_cores_in_groups(struct topology *topology)
{
    size_t first = 0;
    uint32_t next_core = 0;

    for (size_t i = 0; i < topology->cpu_count; i++) {
        struct topology_cpu *cpus = topology->cpus;

        if (cpus[i].number / CPUS_PER_GROUP != cpus[first].number / CPUS_PER_GROUP) {
            first = i;
            next_core = 0;
        }

        size_t sibling = first;
        while (cpus[sibling].core != cpus[i].core)
            sibling++;
        cpus[i].group_core = sibling < i ? cpus[sibling].group_core : next_core++;
    }
}

static void add_cache(struct topology *topology, hwloc_obj_t object)
{
    static const char *const types[] = {
        [HWLOC_OBJ_CACHE_UNIFIED] = "Unified",
        [HWLOC_OBJ_CACHE_DATA] = "Data",
        [HWLOC_OBJ_CACHE_INSTRUCTION] = "Instruction",
    };
    const struct hwloc_cache_attr_s *facts = &object->attr->cache;
    struct topology_cache *cache = ARRAY_APPEND(topology->caches, topology->cache_count);

    cache->level = facts->depth;
    cache->ways = facts->associativity > 0 ? (uint32_t)facts->associativity : 0;
    cache->line_bytes = facts->linesize;
    cache->size_bytes = facts->size;
    cache->type = types[facts->type];
    for (int cpu = hwloc_bitmap_first(object->cpuset); cpu >= 0;
         cpu = hwloc_bitmap_next(object->cpuset, cpu))
        *ARRAY_APPEND(cache->cpus, cache->cpu_count) = (uint32_t)cpu;
}

static void list_caches(struct topology *topology)
{
    for (int depth = hwloc_topology_get_depth(topology->hwloc) - 1; depth >= 0; depth--) {
        hwloc_obj_t object = hwloc_get_obj_by_depth(topology->hwloc, depth, 0);

        for (; object && hwloc_obj_type_is_cache(object->type); object = object->next_cousin)
            add_cache(topology, object);
    }
}

bool topology_read(struct topology *topology, struct error *err)
{
    *topology = (struct topology){ 0 };
    if (hwloc_topology_init(&topology->hwloc) != 0)
        return error_system(err, errno, "cannot start hwloc");

    hwloc_bitmap_t allowed = discover(topology->hwloc) ? allowed_cpus(topology->hwloc) : NULL;
    if (!allowed) {
        error_note_system(err, errno, "cannot read the layout of this machine's CPUs");
        topology_free(topology);
        return false;
    }
    list_cpus(topology, allowed);
    hwloc_bitmap_free(allowed);
    number_cores_in_groups(topology);
    list_caches(topology);
    return true;
}

void topology_free(struct topology *topology)
{
    for (size_t i = 0; i < topology->cache_count; i++)
        free(topology->caches[i].cpus);
    free(topology->caches);
    free(topology->cpus);
    if (topology->hwloc)
        hwloc_topology_destroy(topology->hwloc);
    *topology = (struct topology){ 0 };
}

static int compare_number(const void *key, const void *item)
{
    uint32_t wanted = *(const uint32_t *)key;
    uint32_t number = ((const struct topology_cpu *)item)->number;

    return (wanted > number) - (wanted < number);
}

const struct topology_cpu *topology_find(const struct topology *topology, uint32_t number)
{
    return bsearch(&number, topology->cpus, topology->cpu_count, sizeof *topology->cpus,
                   compare_number);
}

char *topology_list_cpus(const struct topology *topology, bool only_allowed)
{
    hwloc_bitmap_t listed = hwloc_bitmap_alloc();
    char *text = NULL;

    for (size_t i = 0; listed && i < topology->cpu_count; i++)
        if (topology->cpus[i].allowed || !only_allowed)
            hwloc_bitmap_set(listed, topology->cpus[i].number);
    if (!listed || hwloc_bitmap_list_asprintf(&text, listed) < 0)
        memory_exhausted();
    hwloc_bitmap_free(listed);
    if (!*text)
        text_append(&text, "none");
    return text;
}

bool topology_bind(const struct topology *topology, uint32_t number, struct error *err)
{
    hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology->hwloc, number);

    if (!unit)
        return error_set(err, "cannot pin a thread to CPU %u: it is not online", number);
    if (hwloc_set_cpubind(topology->hwloc, unit->cpuset, HWLOC_CPUBIND_THREAD) != 0)
        return error_system(err, errno, "cannot pin a thread to CPU %u", number);
    return true;
}

bool topology_bind_list(const struct topology *topology, const char *list, struct error *err)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    bool bound = cpus != NULL;

    /* hwloc's own reader would take 010 as octal. */
    for (uint32_t first, last; bound && cpu_list_next(&list, &first, &last);)
        bound = hwloc_bitmap_set_range(cpus, first, (int)last) == 0;
    if (!bound || hwloc_set_cpubind(topology->hwloc, cpus, HWLOC_CPUBIND_THREAD) != 0)
        bound = error_system(err, errno, "cannot keep a thread to its Cpus");
    hwloc_bitmap_free(cpus);
    return bound;
}
