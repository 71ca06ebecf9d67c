#include "host/capacity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/arith.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/units.h"
#include "host/cgroup.h"
#include "host/counters.h"

static const struct memory_files {
    const char *limit, *usage, *active_cache, *inactive_cache;
} cgroup_versions[] = {
    { "memory.max", "memory.current", "active_file", "inactive_file" },
    { "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file",
      "total_inactive_file" },
};

static void narrow(struct memory_room *room, uint64_t bytes, const char *limit)
{
    if (bytes < room->bytes)
        *room = (struct memory_room){ bytes, limit };
}

static void narrow_to_cgroup(struct memory_room *room, const char *folder,
                             const struct memory_files *files)
{
    int64_t limit = kernel_number("%s/%s", folder, files->limit);

    if (limit < 0)
        return;

    int64_t usage = kernel_number("%s/%s", folder, files->usage);
    char *statistics = kernel_text("%s/memory.stat", folder);
    uint64_t active = 0;
    uint64_t inactive = 0;

    kernel_field_number(statistics, files->active_cache, &active);
    kernel_field_number(statistics, files->inactive_cache, &inactive);
    free(statistics);

    uint64_t held = counter_change(active + inactive, usage < 0 ? 0 : (uint64_t)usage);
    narrow(room, counter_change(held, (uint64_t)limit), "the cgroup's memory limit");
}

struct memory_room capacity_memory(const char *root)
{
    struct memory_room room = { UINT64_MAX, "no known limit" };
    uint64_t available_kib = counters_read_field(root, "meminfo", "MemAvailable", NOT_COUNTED);
    struct rlimit limit;

    if (available_kib != NOT_COUNTED)
        narrow(&room, available_kib * KIB, "the machine's available memory");

    char **folders = cgroup_folders(root, "memory");
    for (char **folder = folders; *folder; folder++)
        for (size_t i = 0; i < COUNT_OF(cgroup_versions); i++)
            narrow_to_cgroup(&room, *folder, &cgroup_versions[i]);
    kernel_list_free(folders);

    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        uint64_t mapped_kib = counters_read_field(root, "self/status", "VmSize", 0);

        narrow(&room, counter_change(mapped_kib * KIB, limit.rlim_cur),
               "the address-space limit (ulimit -v)");
    }
    return room;
}

uint64_t capacity_aio_slots(const char *root)
{
    int64_t limit = kernel_number("%s/proc/sys/fs/aio-max-nr", root);
    int64_t taken = kernel_number("%s/proc/sys/fs/aio-nr", root);

    return limit < 0 || taken < 0 ? UINT64_MAX : counter_change((uint64_t)taken, (uint64_t)limit);
}

uint64_t capacity_huge_page_bytes(const char *root)
{
    return counters_read_field(root, "meminfo", "Hugepagesize", 0) * KIB;
}

/* A cgroup names its files after the page size: "hugetlb.2MB.max". */
static char *huge_page_label(uint64_t bytes)
{
    if (bytes >= GIB)
        return text_format("%" PRIu64 "GB", bytes / GIB);
    if (bytes >= MIB)
        return text_format("%" PRIu64 "MB", bytes / MIB);
    return text_format("%" PRIu64 "KB", bytes / KIB);
}

uint64_t capacity_huge_page_room_bytes(const char *root)
{
    /* Both versions limit the pages that are touched and, apart from those, the ones reserved. */
    static const struct {
        const char *limit, *usage;
    } files[] = {
        { "max", "current" },
        { "rsvd.max", "rsvd.current" },
        { "limit_in_bytes", "usage_in_bytes" },
        { "rsvd.limit_in_bytes", "rsvd.usage_in_bytes" },
    };
    char *label = huge_page_label(capacity_huge_page_bytes(root));
    uint64_t room = UINT64_MAX;

    char **folders = cgroup_folders(root, "hugetlb");
    for (char **folder = folders; *folder; folder++) {
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            int64_t limit = kernel_number("%s/hugetlb.%s.%s", *folder, label, files[i].limit);
            int64_t usage = kernel_number("%s/hugetlb.%s.%s", *folder, label, files[i].usage);

            if (limit >= 0)
                room =
                    min_u64(room, counter_change(usage < 0 ? 0 : (uint64_t)usage, (uint64_t)limit));
        }
    }
    kernel_list_free(folders);
    free(label);
    return room;
}

int capacity_io_uring_disabled(const char *root)
{
    int64_t setting = kernel_number("%s/proc/sys/kernel/io_uring_disabled", root);

    return setting < 0 ? 0 : (int)setting;
}
