#include "plan/placement.h"
#include "support/test.h"

/* CPUs 0-3 are two fast cores of two threads; 4 and 5 are slow cores; 64 and 65 are one fast core
 * in the next group. */
static struct topology_cpu cpus[] = {
    { .number = 0, .core = 0, .efficiency_class = 1, .allowed = true },
    { .number = 1, .core = 0, .efficiency_class = 1, .allowed = true },
    { .number = 2, .core = 1, .efficiency_class = 1, .allowed = true },
    { .number = 3, .core = 1, .efficiency_class = 1, .allowed = true },
    { .number = 4, .core = 2, .allowed = true },
    { .number = 5, .core = 3, .allowed = true },
    { .number = 64, .core = 4, .efficiency_class = 1, .allowed = true },
    { .number = 65, .core = 4, .efficiency_class = 1, .allowed = true },
};
static const struct topology topology = { .cpus = cpus, .cpu_count = 8, .core_count = 5 };

/* The CPUs in order, or the error. */
static const char *placed(struct span_spec span)
{
    struct placement placement;
    struct error err;
    const char *text = "";
    bool chosen = placement_choose(&placement, &span, &topology, &err);

    test_keep(placement.cpus);
    for (size_t i = 0; i < placement.count; i++)
        text = test_format("%s%u ", text, placement.cpus[i]);
    return chosen ? text : test_format("%s", err.text);
}

static const struct {
    enum efficiency_order order;
    bool core_aware, span_groups;
    const char *cpus;
} policies[] = {
    { ORDER_P_FIRST, false, false, "0 1 2 3 4 5 64 65 " },
    { ORDER_E_FIRST, false, false, "4 5 0 1 2 3 64 65 " },
    { ORDER_P_FIRST, true, false, "0 2 4 5 1 3 64 65 " },
    { ORDER_FILL_P_FIRST, true, false, "0 2 1 3 4 5 64 65 " },
    { ORDER_UNORDERED, false, true, "0 64 1 65 2 3 4 5 " },
    { ORDER_P_FIRST, true, true, "0 64 2 4 5 1 65 3 " },
};

TEST_EACH(policies_order_the_cpus, policies)
{
    struct span_spec span = { .efficiency_order = policies[_i].order,
                              .affinity_core_aware = policies[_i].core_aware,
                              .affinity_span_groups = policies[_i].span_groups };

    ck_assert_str_eq(placed(span), policies[_i].cpus);
}

TEST(a_list_keeps_its_order_and_expands_masks)
{
    struct affinity_spec list[] = { { .processor = 3 },
                                    { .group = 1, .by_mask = true },
                                    { .by_mask = true, .mask = 0x6 } };

    ck_assert_str_eq(placed((struct span_spec){ .affinity = list, .affinity_count = 3 }),
                     "3 64 65 1 2 ");
}

TEST(a_missing_cpu_is_refused_with_those_that_exist)
{
    struct affinity_spec entry = { .processor = 9 };

    assert_contains(placed((struct span_spec){ .affinity = &entry, .affinity_count = 1 }),
                    "CPUs 0-5,64-65");
}

TEST(only_the_cpuset_is_used)
{
    struct affinity_spec entry = { .processor = 1 };

    cpus[0].allowed = cpus[1].allowed = false;
    ck_assert_str_eq(placed((struct span_spec){ 0 }), "2 3 4 5 64 65 ");
    assert_contains(placed((struct span_spec){ .affinity = &entry, .affinity_count = 1 }),
                    "allow CPUs 2-5,64-65");
}
