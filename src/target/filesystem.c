#include "target/filesystem.h"

#include <linux/magic.h>
#include <stddef.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"

/* Numbers, since older kernel headers lack some and others are outside the kernel. */
#define CIFS_TYPE 0xff534d42
#define SMB2_TYPE 0xfe534d42
static const uint32_t remote_types[] = {
    0x00006969,                        /* NFS */
    0x0000517b,                        /* SMB */
    CIFS_TYPE,  SMB2_TYPE, 0x65735546, /* FUSE, virtiofs */
    0x00c36400,                        /* Ceph */
    0x01021997,                        /* 9p */
    0x5346414f,                        /* OpenAFS */
    0x6b414653,                        /* kAFS */
    0x0bd00bd0,                        /* Lustre */
    0x47504653,                        /* GPFS */
    0x19830326,                        /* BeeGFS */
    0x20030528,                        /* OrangeFS */
    0xaad7aaea,                        /* PanFS */
    0x18031977,                        /* WekaFS */
};

static const uint32_t kernel_interface_types[] = {
    PROC_SUPER_MAGIC,    SYSFS_MAGIC,      DEBUGFS_MAGIC,  TRACEFS_MAGIC,  CGROUP_SUPER_MAGIC,
    CGROUP2_SUPER_MAGIC, SECURITYFS_MAGIC, EFIVARFS_MAGIC, PSTOREFS_MAGIC, BINFMTFS_MAGIC,
    SELINUX_MAGIC,       BPF_FS_MAGIC,     0x62656570, /* configfs */
    0x65735543,                                        /* fusectl */
};

static bool is_among(uint32_t type, const uint32_t *types, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (types[i] == type)
            return true;
    return false;
}

struct filesystem filesystem_of(int fd)
{
    struct statfs facts;

    if (fstatfs(fd, &facts) != 0)
        return (struct filesystem){ .free_bytes = UINT64_MAX, .free_inodes = UINT64_MAX };
    return filesystem_from(&facts);
}

struct filesystem filesystem_from(const struct statfs *facts)
{
    uint32_t type = (uint32_t)facts->f_type;
    uint64_t unit_bytes = (uint64_t)(facts->f_frsize ? facts->f_frsize : facts->f_bsize);

    return (struct filesystem){
        .remote = is_among(type, remote_types, COUNT_OF(remote_types)),
        .nfs = type == NFS_SUPER_MAGIC,
        .smb = type == CIFS_TYPE || type == SMB2_TYPE,
        .kernel_interface =
            is_among(type, kernel_interface_types, COUNT_OF(kernel_interface_types)),
        .copies_up = type == OVERLAYFS_SUPER_MAGIC,
        .copy_on_write = type == BTRFS_SUPER_MAGIC,
        .in_memory = type == TMPFS_MAGIC,
        .block_bytes = (uint32_t)facts->f_bsize,
        .free_bytes = facts->f_blocks ? multiply_capped(facts->f_bavail, unit_bytes) : UINT64_MAX,
        .free_inodes = facts->f_files ? facts->f_ffree : UINT64_MAX,
    };
}

bool filesystem_has_room(const struct filesystem *filesystem, const char *path,
                         uint64_t needed_bytes, struct error *err)
{
    if (needed_bytes <= filesystem->free_bytes)
        return true;
    return error_set(
        err,
        "not enough free space for %s: %s is needed on its file system so far, and %s is "
        "free. Choose a smaller FileSize (-c) or another place",
        path, units_size(needed_bytes).text, units_size(filesystem->free_bytes).text);
}
