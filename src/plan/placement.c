#include "plan/placement.h"

#include <stdlib.h>

#include "base/cpu_list.h"
#include "base/memory.h"

static bool add_listed(struct placement *placement, const struct topology *topology, uint32_t group,
                       uint32_t processor, struct error *err)
{
    uint32_t number = group * CPUS_PER_GROUP + processor;
    const struct topology_cpu *cpu =
        processor < CPUS_PER_GROUP ? topology_find(topology, number) : NULL;

    if (cpu && cpu->allowed) {
        *ARRAY_APPEND(placement->cpus, placement->count) = number;
        return true;
    }

    char *list = topology_list_cpus(topology, cpu != NULL);
    if (cpu)
        error_note(err, STATUS_BAD_INPUT,
                   "Affinity (-a): this process may not use CPU %u; its cpuset and affinity mask "
                   "allow CPUs %s",
                   number, list);
    else if (processor >= CPUS_PER_GROUP)
        error_note(err, STATUS_BAD_INPUT,
                   "Affinity (-a): group %u has no processor %u, since a group holds %d; this "
                   "machine has CPUs %s",
                   group, processor, CPUS_PER_GROUP, list);
    else
        error_note(
            err, STATUS_BAD_INPUT,
            "Affinity (-a): there is no CPU %u (group %u, processor %u); this machine has CPUs %s",
            number, group, processor, list);
    free(list);
    return false;
}

/* The CPUs of the group that the process may use; or its first, so that the error names one. */
static uint64_t group_mask(const struct topology *topology, uint32_t group)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < topology->cpu_count; i++)
        if (topology->cpus[i].allowed && topology->cpus[i].number / CPUS_PER_GROUP == group)
            mask |= UINT64_C(1) << topology->cpus[i].number % CPUS_PER_GROUP;
    return mask ? mask : 1;
}

static bool add_entry(struct placement *placement, const struct affinity_spec *entry,
                      const struct topology *topology, struct error *err)
{
    if (!entry->by_mask)
        return add_listed(placement, topology, entry->group, entry->processor, err);

    uint64_t mask = entry->mask ? entry->mask : group_mask(topology, entry->group);
    for (uint32_t processor = 0; processor < CPUS_PER_GROUP; processor++)
        if ((mask >> processor & 1) &&
            !add_listed(placement, topology, entry->group, processor, err))
            return false;
    return true;
}

enum { KEY_COUNT = 5 };

/* CPUs are handed out in the order of these keys. */
struct ranked_cpu {
    int64_t keys[KEY_COUNT];
    uint32_t number;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked_cpu *a = left;
    const struct ranked_cpu *b = right;

    for (int i = 0; i < KEY_COUNT; i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return 0;
}

/* The "fill" orders use all of one kind of core, second threads included, before the other kind;
 * the others give every core of either kind a thread first. */
static struct ranked_cpu rank_cpu(const struct span_spec *span, const struct topology_cpu *cpu,
                                  uint32_t sibling)
{
    enum efficiency_order order = span->efficiency_order;
    bool fills_kind = order == ORDER_FILL_P_FIRST || order == ORDER_FILL_E_FIRST;
    int64_t kind = order == ORDER_UNORDERED ? 0 : cpu->efficiency_class;
    int64_t turn = span->affinity_core_aware ? sibling : 0;
    int64_t group = cpu->number / CPUS_PER_GROUP;

    if (order == ORDER_P_FIRST || order == ORDER_FILL_P_FIRST)
        kind = -kind;
    return (struct ranked_cpu){
        .keys = { span->affinity_span_groups ? 0 : group, fills_kind ? kind : turn,
                  fills_kind ? turn : kind,
                  span->affinity_span_groups ? cpu->number % CPUS_PER_GROUP : 0, cpu->number },
        .number = cpu->number,
    };
}

static void place_by_policy(struct placement *placement, const struct span_spec *span,
                            const struct topology *topology)
{
    struct ranked_cpu *ranked = memory_zeroed(topology->cpu_count, sizeof *ranked);
    uint32_t *seen_of_core = memory_zeroed(topology->core_count, sizeof *seen_of_core);
    size_t count = 0;

    for (size_t i = 0; i < topology->cpu_count; i++) {
        const struct topology_cpu *cpu = &topology->cpus[i];

        if (cpu->allowed)
            ranked[count++] = rank_cpu(span, cpu, seen_of_core[cpu->core]++);
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < count; i++)
        *ARRAY_APPEND(placement->cpus, placement->count) = ranked[i].number;
    free(seen_of_core);
    free(ranked);
}

static bool check_own_cpus(const struct target_spec *target, const struct topology *topology,
                           struct error *err)
{
    const char *list = target->threads.cpus;

    for (uint32_t number, last; list && cpu_list_next(&list, &number, &last);) {
        for (; number <= last; number++) {
            const struct topology_cpu *cpu = topology_find(topology, number);

            if (cpu && cpu->allowed)
                continue;

            char *allowed = topology_list_cpus(topology, true);
            error_note(err, STATUS_BAD_INPUT,
                       "%s: its Cpus name CPU %u, and this process may use only CPUs %s",
                       target->place.path, number, allowed);
            free(allowed);
            return false;
        }
    }
    return true;
}

bool placement_choose(struct placement *placement, const struct span_spec *span,
                      const struct topology *topology, struct error *err)
{
    *placement = (struct placement){ 0 };
    for (size_t i = 0; i < span->target_count; i++)
        if (!check_own_cpus(&span->targets[i], topology, err))
            return false;
    if (span->disable_affinity)
        return true;
    if (span->affinity_count == 0)
        place_by_policy(placement, span, topology);
    for (size_t i = 0; i < span->affinity_count; i++)
        if (!add_entry(placement, &span->affinity[i], topology, err))
            return false;
    return true;
}
