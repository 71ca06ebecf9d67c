#include <sys/resource.h>

#include "host/capacity.h"
#include "unit/host/tree.h"

static void give_available_memory(uint64_t bytes)
{
    tree_put("proc/meminfo", "MemTotal:  99999999 kB\nMemFree: 1 kB\nMemAvailable:   %ju kB\n",
             (uintmax_t)(bytes / KIB));
}

static void assert_room(uint64_t bytes, const char *limit)
{
    struct memory_room room = capacity_memory(tree_root());

    ck_assert_uint_eq(room.bytes, bytes);
    assert_contains(room.limit, limit);
}

TEST(nothing_known_is_no_limit)
{
    assert_room(UINT64_MAX, "no known");
    ck_assert_uint_eq(capacity_aio_slots(tree_root()), UINT64_MAX);
}

TEST(tightest_ancestor_binds_and_its_page_cache_is_free)
{
    give_available_memory(8 * GIB);
    tree_mount("0:25", "/sys/fs/cgroup", "cgroup2", "cgroup2", "rw");
    tree_put("proc/self/cgroup", "0::/pod/job\n");
    tree_put("sys/fs/cgroup/pod/job/memory.max", "max\n");
    assert_room(8 * GIB, "available memory");

    tree_put("sys/fs/cgroup/pod/memory.max", "1000000\n");
    tree_put("sys/fs/cgroup/pod/memory.current", "900000\n");
    tree_put("sys/fs/cgroup/pod/memory.stat", "anon 1\ninactive_file 500000\nactive_file 100000\n");
    assert_room(700000, "cgroup");
}

TEST(version_1_group_is_found_inside_a_container)
{
    give_available_memory(8 * GIB);
    tree_put("proc/self/mountinfo",
             "30 1 0:25 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
             "31 1 0:26 /docker/ab /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
    tree_put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/ab\n0::/\n");
    tree_put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    tree_put("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
    tree_put("sys/fs/cgroup/memory/memory.stat", "inactive_file 7\ntotal_inactive_file 1000\n");
    assert_room(3000, "cgroup");
}

TEST(address_space_limit_binds_less_what_is_mapped)
{
    /* Large enough for a sanitizer's shadow memory. */
    struct rlimit limit = { 1024 * TIB, 1024 * TIB };

    if (setrlimit(RLIMIT_AS, &limit) != 0)
        test_skip("the address space is limited already");
    give_available_memory(2048 * TIB);
    tree_put("proc/self/status", "VmPeak:\t    9999 kB\nVmSize:\t    2048 kB\n");
    assert_room(1024 * TIB - 2 * MIB, "ulimit -v");
}

TEST(free_aio_slots)
{
    tree_put("proc/sys/fs/aio-max-nr", "65536\n");
    tree_put("proc/sys/fs/aio-nr", "536\n");
    ck_assert_uint_eq(capacity_aio_slots(tree_root()), 65000);
    tree_put("proc/sys/fs/aio-nr", "70000\n");
    ck_assert_uint_eq(capacity_aio_slots(tree_root()), 0);
}
