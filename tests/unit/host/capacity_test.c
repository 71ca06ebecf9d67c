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

static const struct {
    unsigned kib;
    const char *label;
} huge_pages[] = { { 64, "64KB" }, { 2048, "2MB" }, { 524288, "512MB" }, { 1048576, "1GB" } };

TEST_EACH(huge_pages_have_the_kernels_size_and_the_tightest_groups_room, huge_pages)
{
    const char *pod = test_format("sys/fs/cgroup/pod/hugetlb.%s", huge_pages[_i].label);
    const char *job = test_format("sys/fs/cgroup/pod/job/hugetlb.%s", huge_pages[_i].label);

    ck_assert_uint_eq(capacity_huge_page_bytes(tree_root()), 0);
    tree_put("proc/meminfo", "HugePages_Total: 4\nHugepagesize: %u kB\n", huge_pages[_i].kib);
    ck_assert_uint_eq(capacity_huge_page_bytes(tree_root()), huge_pages[_i].kib * KIB);

    tree_mount("0:25", "/sys/fs/cgroup", "cgroup2", "cgroup2", "rw");
    tree_put("proc/self/cgroup", "0::/pod/job\n");
    tree_put(test_format("%s.max", job), "max\n");
    ck_assert_uint_eq(capacity_huge_page_room_bytes(tree_root()), UINT64_MAX);
    tree_put(test_format("%s.max", pod), "4294967296\n");
    tree_put(test_format("%s.current", pod), "1073741824\n");
    ck_assert_uint_eq(capacity_huge_page_room_bytes(tree_root()), 3 * GIB);
    tree_put(test_format("%s.rsvd.max", job), "0\n");
    ck_assert_uint_eq(capacity_huge_page_room_bytes(tree_root()), 0);
}

TEST(io_uring_is_allowed_unless_the_kernel_says_otherwise)
{
    ck_assert_int_eq(capacity_io_uring_disabled(tree_root()), 0);
    tree_put("proc/sys/kernel/io_uring_disabled", "2\n");
    ck_assert_int_eq(capacity_io_uring_disabled(tree_root()), 2);
}
