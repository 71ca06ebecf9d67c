"""What holds a user's data is refused, and is the same afterwards."""
import os
import stat

from guest.drives import MIB
from guest.harness import case, diskspd, equal, later, refused, run
from guest.storage import (MKFS, Traffic, array, checksum, drive, encrypted,
                           filesystem, logical_volume, loop, luks_format, mount, partitions, swap,
                           users_data)

WRITE = "-b64K -f1M -w100 -Su --set Passes=1"
TRIM = "-b64K -f1M -o1 --set TrimRatio=100 --set Passes=1"


def expect_untouched(target, flags, reason, beneath=None):
    """Compares the drive or file `beneath` the target, which must be at rest."""
    beneath = beneath or target
    before = checksum(beneath)
    refused(f"{flags} {target}", reason)
    equal(checksum(beneath), before)


def expect_in_use(target, reason, beneath=None, flags=WRITE):
    expect_untouched(target, f"{flags} --overwrite {target}", reason, beneath)


def mounted_at_rest(kind, device):
    """Frozen, the file system writes nothing of its own."""
    folder = filesystem(kind, device)
    users_data(folder / "mine")
    run(f"fsfreeze --freeze {folder}")
    later(run, f"fsfreeze --unfreeze {folder}")
    return folder


@case(*MKFS)
def a_mounted_drive_is_only_read(kind):
    disk = drive("large")
    folder = filesystem(kind, disk)
    data = users_data(folder / "mine")
    run(f"mount -o remount,ro {folder}")
    os.sync()
    traffic = Traffic(disk)
    refused(f"{WRITE} --overwrite {disk} {disk}", "mounted")
    refused(f"{TRIM} --overwrite {disk} {disk}", "mounted")
    equal(diskspd(f"-f1M -Su --set Passes=1 {disk}").count("read.bytes"), MIB)
    equal((traffic().written_bytes, traffic().trimmed_bytes), (0, 0))
    run(f"umount {folder}")
    assert (mount(disk, kind) / "mine").read_bytes() == data


@case("a", "small-4k", "multipath")
def a_disk_with_a_mounted_partition(name):
    disk = drive(name)
    first, second = partitions(disk)
    mounted_at_rest("ext4", second)
    expect_in_use(disk, "mounted")
    before = checksum(second)
    diskspd(f"{WRITE} {first}")
    equal(checksum(second), before)


@case()
def a_second_node_of_a_mounted_drive():
    disk = drive("a")
    mounted_at_rest("ext4", disk)
    os.mknod("node", stat.S_IFBLK | 0o600, os.stat(disk).st_rdev)
    expect_in_use("node", "mounted")


@case()
def a_drive_that_was_lazily_unmounted():
    disk = drive("a")
    folder = filesystem("ext4", disk, "ro")
    later(os.close, os.open(folder, os.O_RDONLY))
    run(f"umount --lazy {folder}")
    expect_in_use(disk, "exclusively|mounted")


@case()
def the_second_drive_of_a_mounted_btrfs():
    first, second = drive("large"), drive("large-4k")
    run(f"{MKFS['btrfs']} {first} {second}")
    mount(first, "btrfs", f"ro,device={second}")
    traffic = Traffic(second)
    refused(f"{WRITE} --overwrite {second} {second}", "exclusively|mounted")
    equal(traffic().written_bytes, 0)


HOLDERS = {
    "lvm": (logical_volume, "pool-volume"),
    "md": (lambda disk: array(0, disk, drive("b")), "md0"),
    "dm-crypt": (encrypted, "secret"),
    "swap": (swap, "swap"),
}


@case(*HOLDERS)
def a_drive_held_by(name):
    hold, reason = HOLDERS[name]
    disk = drive("a")
    hold(disk)
    expect_in_use(disk, reason)


@case("lvm", "md", "dm-crypt")
def a_mounted_volume(name):
    disk = drive("a")
    top = HOLDERS[name][0](disk)
    mounted_at_rest("ext4", top)
    expect_in_use(top, "mounted", beneath=disk)


@case()
def an_active_swap_file():
    path = filesystem("ext4", drive("a")) / "swap"
    path.write_bytes(bytes(2 * MIB))
    path.chmod(0o600)
    swap(path)
    expect_in_use(path, "swap")


def stopped_array(disk):
    # Format 1.0 puts the superblock at the end of the drive.
    run(f"mdadm --create /dev/md0 --quiet --run --level=1 --raid-devices=2 --metadata=1.0 {disk} "
        "missing")
    run("mdadm --quiet --stop /dev/md0")


SIGNATURES = {
    "ext4": (lambda disk: run(f"{MKFS['ext4']} {disk}"), "ext4"),
    "gpt": (partitions, "gpt|partition"),
    "dos": (lambda disk: run(f"sfdisk --quiet {disk}", feed="label: dos\n,\n"), "dos|partition"),
    "lvm": (lambda disk: run(f"pvcreate --quiet {disk}"), "lvm"),
    "md": (stopped_array, "raid"),
    "luks": (luks_format, "luks"),
    "swap": (lambda disk: run(f"mkswap --quiet {disk}"), "swap"),
    "none": (users_data, "data"),
}


@case(*SIGNATURES)
def a_drive_at_rest_needs_consent(name):
    sign, reason = SIGNATURES[name]
    disk = drive("a")
    sign(disk)
    expect_untouched(disk, WRITE, f"({reason}).*--overwrite")


@case("xfs", "btrfs")
def an_unmounted_file_system_needs_consent(kind):
    disk = drive("large-4k")
    run(f"{MKFS[kind]} {disk}")
    traffic = Traffic(disk)
    refused(f"{WRITE} {disk}", f"{kind}.*--overwrite")
    refused(f"{TRIM} {disk}", f"{kind}.*--overwrite")
    equal((traffic().written_bytes, traffic().trimmed_bytes), (0, 0))
    diskspd(f"{WRITE} --overwrite {disk} {disk}")
    equal(traffic().written_bytes, MIB)


@case("drive", "partition", "lvm", "swap")
def a_loop_device_over_what_is_in_use(name):
    disk = drive("a")
    if name in HOLDERS:
        HOLDERS[name][0](disk)
    else:
        mounted_at_rest("ext4", disk if name == "drive" else partitions(disk)[0])
    expect_in_use(loop(disk), "in use", beneath=disk)


@case()
def a_loop_device_over_a_free_drive_is_written():
    disk = drive("a")
    traffic = Traffic(disk)
    diskspd(f"{WRITE} {loop(disk, '--direct-io=on')}")
    equal(traffic().written_bytes, MIB)


@case("drive", "image", "second-link")
def what_backs_a_mounted_loop_device(name):
    backing = disk = drive("a")
    if name != "drive":
        backing = filesystem("ext4", disk) / "image"
        backing.write_bytes(bytes(16 * MIB))
    mounted_at_rest("ext4", loop(backing))
    if name == "second-link":
        os.link(backing, backing.with_name("link"))
        backing.unlink()
        backing = backing.with_name("link")
    expect_in_use(backing, "loop")


@case(*MKFS)
def a_users_file_needs_consent(kind):
    path = filesystem(kind, drive("large")) / "mine"
    users_data(path)
    expect_untouched(path, WRITE, "--overwrite")
