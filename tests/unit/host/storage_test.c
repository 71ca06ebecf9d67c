#include "host/storage.h"
#include "unit/host/tree.h"

static struct storage storage;

static const struct volume *describe(int mount_id, const char *path)
{
    struct storage_query query = tree_open_file(mount_id, path);

    storage_free(&storage);
    storage_describe(tree_root(), &query, 1, &storage);
    return &storage.volumes[0];
}

static const char *names(struct index_list list)
{
    const char *text = "";

    for (size_t i = 0; i < list.count; i++)
        text = test_format("%s%s%s", text, i ? " " : "", storage.devices[list.items[i]].name);
    return text;
}

static const struct device *device_at(struct index_list list, size_t position)
{
    return &storage.devices[list.items[position]];
}

static int mount_root_disk(void)
{
    tree_device("pci0/ata1", "sda", "8:0");
    tree_partition("sda", "sda1", "8:1");
    return tree_mount("8:1", "/", "ext4", "/dev/sda1", "rw,discard");
}

TEST(partition_leads_to_its_disk_and_the_disk_is_described)
{
    int root = mount_root_disk();

    tree_attribute("sda", "device/model", "ST4000NM0023    ");
    tree_attribute("sda", "queue/scheduler", "none [mq-deadline] bfq ");
    tree_attribute("sda", "queue/nr_requests", "256");
    tree_attribute("sda", "queue/rotational", "1");
    tree_attribute("sda", "queue/write_cache", "write back");
    tree_put("sys/devices/pci0/numa_node", "1\n");

    const struct volume *volume = describe(root, "/data/t.dat");
    ck_assert_int_eq(volume->kind, VOLUME_LOCAL);
    ck_assert_str_eq(volume->file_system, "ext4");
    ck_assert_str_eq(volume->options, "rw,relatime,discard");
    ck_assert_str_eq(names(volume->devices), "sda1 sda");
    ck_assert(device_at(volume->top, 0)->keeps_statistics);

    const struct device *disk = device_at(volume->bottom, 0);
    ck_assert_str_eq(disk->model, "ST4000NM0023");
    ck_assert_str_eq(disk->scheduler, "mq-deadline");
    ck_assert_str_eq(disk->write_cache, "write back");
    ck_assert_int_eq(disk->size_bytes, GIB);
    ck_assert_int_eq(disk->queue_size, 256);
    ck_assert_int_eq(disk->rotational, 1);
    ck_assert_int_eq(disk->node, 1);
    ck_assert_int_eq(disk->sector_bytes, -1);
}

TEST(mapper_over_raid_over_partitions)
{
    mount_root_disk();
    tree_device("pci0/ata2", "sdb", "8:16");
    tree_partition("sdb", "sdb1", "8:17");
    tree_device("virtual", "md0", "9:0");
    tree_attribute("md0", "md/level", "raid1");
    tree_attribute("md0", "slaves/sda1", "");
    tree_attribute("md0", "slaves/sdb1", "");
    tree_device("virtual", "dm-0", "253:0");
    tree_attribute("dm-0", "dm/name", "vg-data");
    tree_attribute("dm-0", "dm/uuid", "LVM-abc");
    tree_attribute("dm-0", "slaves/md0", "");

    int data = tree_mount("253:0", "/srv", "xfs", "/dev/mapper/vg-data", "rw");
    const struct volume *volume = describe(data, "/srv/t.dat");
    ck_assert_str_eq(names(volume->devices), "dm-0 md0 sda1 sdb1 sda sdb");
    ck_assert_str_eq(names(volume->bottom), "sda sdb");
    ck_assert_str_eq(device_at(volume->devices, 0)->detail, "vg-data");
    ck_assert_str_eq(device_at(volume->devices, 1)->detail, "raid1");
    ck_assert(!volume->deduplicates);

    tree_attribute("dm-0", "dm/uuid", "LVM-abc-vpool");
    ck_assert(describe(data, "/srv/t.dat")->deduplicates);
}

TEST(nvme_namespace_leads_to_its_own_paths)
{
    tree_device("virtual/nvme-subsystem", "nvme1n1", "259:1");
    tree_device("pci0/nvme1", "nvme1c1n1", "0:1");
    tree_device("pci1/nvme2", "nvme1c2n1", "0:2");
    tree_device("pci0/nvme1", "nvme1c1n11", "0:3");
    tree_device("pci2/nvme11", "nvme11c1n1", "0:4");

    const struct volume *volume = describe(tree_mount("259:1", "/", "xfs", "none", "rw"), "/t.dat");
    ck_assert_int_eq(device_at(volume->top, 0)->kind, DEVICE_MULTIPATH);
    ck_assert_str_eq(names(volume->bottom), "nvme1c1n1 nvme1c2n1");
}

TEST(btrfs_leads_to_all_its_members)
{
    mount_root_disk();
    tree_device("pci0/ata2", "sdb", "8:16");
    tree_device("virtual", "dm-3", "253:3");
    tree_attribute("dm-3", "dm/name", "secret");
    tree_put("sys/fs/btrfs/1111/devices/sda1", "\n");
    tree_put("sys/fs/btrfs/2222/devices/dm-3", "\n");
    tree_put("sys/fs/btrfs/2222/devices/sdb", "\n");

    int pool = tree_mount("0:40", "/pool", "btrfs", "/dev/mapper/secret", "rw,compress=zstd:3");
    const struct volume *volume = describe(pool, "/pool/t.dat");
    ck_assert_str_eq(names(volume->top), "dm-3 sdb");
    ck_assert(volume->mount_compresses);
}

static int mount_loop(const char *file)
{
    tree_device("virtual", "loop0", "7:0");
    tree_attribute("loop0", "loop/backing_file", file);
    tree_attribute("loop0", "loop/dio", "0");
    return tree_mount("7:0", "/mnt", "ext4", "/dev/loop0", "rw");
}

TEST(loop_leads_to_the_device_of_its_file_if_that_can_be_seen)
{
    mount_root_disk();

    int loop = mount_loop("/images/a.img");
    ck_assert_str_eq(names(describe(loop, "/mnt/t.dat")->devices), "loop0");

    tree_put("images/a.img", "\n");
    const struct volume *volume = describe(loop, "/mnt/t.dat");
    ck_assert_str_eq(names(volume->devices), "loop0 sda1 sda");
    ck_assert(device_at(volume->top, 0)->buffered_loop);
}

TEST(loop_mounted_over_its_own_file_ends_the_walk)
{
    mount_root_disk();
    tree_put("mnt/a.img", "\n");
    ck_assert_str_eq(names(describe(mount_loop("/mnt/a.img"), "/mnt/t.dat")->devices), "loop0");
}

TEST(overlay_leads_to_the_layer_that_holds_the_file)
{
    mount_root_disk();
    tree_mount("0:30", "/run", "tmpfs", "tmpfs", "rw");
    tree_put("run/upper/new.dat", "\n");
    tree_put("lower2/old.dat", "\n");

    int overlay = tree_mount("0:50", "/merged", "overlay", "overlay",
                             "rw,lowerdir=/lower1:/lower2,upperdir=/run/upper,workdir=/run/work");
    ck_assert_int_eq(describe(overlay, "/merged/new.dat")->kind, VOLUME_MEMORY);
    ck_assert_str_eq(names(describe(overlay, "/merged/old.dat")->devices), "sda1 sda");
    ck_assert_str_eq(names(describe(overlay, "/merged/out-of-sight.dat")->devices), "");
}

TEST(smb_share_is_named)
{
    int id = tree_mount("0:60", "/mnt/s", "cifs", "//files.example/team\\040data/sub",
                        "rw,vers=3.1.1,cache=strict,username=ann,actimeo=1");
    const struct volume *volume = describe(id, "/mnt/s/t.dat");

    ck_assert_int_eq(volume->kind, VOLUME_SMB);
    ck_assert_str_eq(volume->server, "files.example");
    ck_assert_str_eq(volume->share, "team data");
    ck_assert_str_eq(volume->protocol_version, "3.1.1");
    ck_assert_str_eq(volume->cache_options, "cache=strict,actimeo=1");
}

TEST(nfs_export_is_named)
{
    int id = tree_mount("0:61", "/mnt/n", "nfs4", "[fd00::2]:/export/a", "rw,vers=4.2,noac,hard");
    const struct volume *volume = describe(id, "/mnt/n/t.dat");

    ck_assert_int_eq(volume->kind, VOLUME_NFS);
    ck_assert_str_eq(volume->server, "[fd00::2]");
    ck_assert_str_eq(volume->share, "/export/a");
    ck_assert_str_eq(volume->protocol_version, "4.2");
    ck_assert_str_eq(volume->cache_options, "noac");
}

TEST(targets_share_a_volume_only_on_the_same_mount_and_share)
{
    int root = mount_root_disk();
    int browser = tree_mount("0:62", "/net", "fuse.smbnetfs", "smbnetfs", "rw");
    struct storage_query queries[] = {
        tree_open_file(root, "/a.dat"),
        tree_open_file(browser, "/net/one/x/a.dat"),
        tree_open_file(root, "/b.dat"),
        tree_open_file(browser, "/net/one/y/a.dat"),
        tree_open_file(browser, "/net/one/x/b.dat"),
    };
    const size_t expected[] = { 0, 1, 0, 2, 1 };

    storage_describe(tree_root(), queries, COUNT_OF(queries), &storage);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_uint_eq(storage.targets[i].volume, expected[i]);
    ck_assert_str_eq(storage.volumes[2].server, "one");
    ck_assert_str_eq(storage.volumes[2].share, "y");
    ck_assert_ptr_null(storage.volumes[2].protocol_version);
}

TEST(machine_without_proc_gives_an_unknown_volume)
{
    const struct volume *volume = describe(99, "/t.dat");

    ck_assert_int_eq(volume->kind, VOLUME_OTHER);
    ck_assert_ptr_null(volume->file_system);
    ck_assert_uint_eq(volume->devices.count, 0);
}
