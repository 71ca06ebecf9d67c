#include <sched.h>
#include <stdlib.h>

#include "host/topology.h"
#include "unit/host/tree.h"

TEST(siblings_numbered_far_apart_share_a_core)
{
    const struct topology *topology =
        synthetic_topology("pack:2 [numa] core:2 pu:2(indexes=0,4,1,5,2,6,3,7)");

    ck_assert_uint_eq(topology->cpu_count, 8);
    ck_assert_uint_eq(topology->core_count, 4);
    ck_assert_uint_eq(topology->socket_count, 2);
    for (uint32_t i = 0; i < 8; i++) {
        ck_assert_uint_eq(topology->cpus[i].number, i);
        ck_assert_uint_eq(topology->cpus[i].core, i % 4);
        ck_assert_uint_eq(topology->cpus[i].socket, i % 4 / 2);
        ck_assert_uint_eq(topology->cpus[i].node, i % 4 / 2);
    }
    ck_assert_ptr_null(topology_find(topology, 8));
}

TEST(cores_are_numbered_afresh_in_each_group)
{
    const struct topology_cpu *cpu = topology_find(synthetic_topology("core:48 pu:2"), 67);

    ck_assert_uint_eq(cpu->core, 33);
    ck_assert_uint_eq(cpu->group_core, 1);
}

TEST(faster_cores_have_the_higher_class)
{
    static struct topology topology;
    struct error err;

    tree_put("proc/cpuinfo", "\n");
    tree_put("sys/devices/system/cpu/online", "0-2\n");
    for (int cpu = 0; cpu < 3; cpu++) {
        const char *folder = test_format("sys/devices/system/cpu/cpu%d", cpu);

        tree_put(test_format("%s/topology/core_cpus", folder), "%x\n", 1 << cpu);
        tree_put(test_format("%s/topology/package_cpus", folder), "7\n");
        tree_put(test_format("%s/topology/core_id", folder), "%d\n", cpu);
        tree_put(test_format("%s/cpu_capacity", folder), "%d\n", cpu == 1 ? 1024 : 400);
    }
    setenv("HWLOC_FSROOT", tree_root(), 1);
    ck_assert_msg(topology_read(&topology, &err), "%s", err.text);
    ck_assert_uint_eq(topology.cpu_count, 3);
    for (size_t i = 0; i < 3; i++)
        ck_assert_uint_eq(topology.cpus[i].efficiency_class, i == 1);
}

TEST(binding_moves_the_thread_and_narrows_what_is_allowed)
{
    struct topology all, narrowed;
    struct error err;
    cpu_set_t mask;

    ck_assert(topology_read(&all, &err));
    ck_assert_int_eq(sched_getaffinity(0, sizeof mask, &mask), 0);
    ck_assert_int_eq((int)all.allowed_count, CPU_COUNT(&mask));
    for (size_t i = 0; i < all.cpu_count; i++) {
        if (!all.cpus[i].allowed)
            continue;
        ck_assert_msg(topology_bind(&all, all.cpus[i].number, &err), "%s", err.text);
        ck_assert_int_eq(sched_getcpu(), (int)all.cpus[i].number);
    }
    ck_assert(topology_read(&narrowed, &err));
    ck_assert_uint_eq(narrowed.cpu_count, all.cpu_count);
    ck_assert_uint_eq(narrowed.allowed_count, 1);
    ck_assert(topology_find(&narrowed, (uint32_t)sched_getcpu())->allowed);

    ck_assert(!topology_bind(&all, 99999, &err));
    assert_contains(err.text, "CPU 99999");
    topology_free(&all);
    topology_free(&narrowed);
}
