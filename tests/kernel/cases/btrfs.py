"""Compression, copy-on-write and missing drives on btrfs."""
import os

from guest.drives import MIB
from guest.harness import between, case, diskspd, equal, run, says
from guest.storage import MKFS, Traffic, drive, drop_caches, filesystem, mount

ONE_PASS = "-b64K --set Passes=1"


def copies_on_write(path):
    return "C" not in run(f"lsattr {path}").split()[0]


def first_extent(path):
    os.sync()
    return run(f"filefrag -v {path}").splitlines()[3].split(":")[2]


@case("compress", "defaults")
def direct_reads_of_compressed_extents_are_flagged(later_options):
    """btrfs serves them through the page cache, however it is mounted by then."""
    disk = drive("large")
    folder = filesystem("btrfs", disk, "compress")
    (folder / "t.dat").write_bytes(bytes(range(256)) * (4 * MIB // 256))
    run(f"umount {folder}")
    result = diskspd(f"{ONE_PASS} -Su {mount(disk, 'btrfs', later_options)}/t.dat")
    says(result.check_is("cache", "suspect", "invalid"), "compress")


@case("compress", "compress-force")
def direct_writes_are_flagged_only_if_they_were_compressed(options):
    """Linux 6.1 stores them as they are. Late releases of 6.12 take them through the page cache,
    for the sake of their checksums, and compress them there."""
    disk = drive("large")
    path = filesystem("btrfs", disk, options) / "t.dat"
    diskspd(f"-c4M {ONE_PASS} -Su {path}").check_is("cache", "ok")
    traffic = Traffic(disk)
    result = diskspd(f"-c4M {ONE_PASS} -w100 -Su {path}")
    compressed = traffic().written_bytes < 4 * MIB
    result.check_is("compressible", *(["suspect"] if compressed else ["ok", "not-checked"]))


@case()
def cached_writes_of_repetitive_data_are_flagged():
    disk = drive("large")
    path = filesystem("btrfs", disk, "compress") / "t.dat"
    diskspd(f"-c8M {ONE_PASS} {path}")
    drop_caches()
    traffic = Traffic(disk)
    result = diskspd(f"-c8M {ONE_PASS} -w100 {path}")
    os.sync()
    between(traffic().written_bytes, 1, 4 * MIB)
    result.check_is("compressible", "suspect")


@case("false", "true")
def no_copy_on_write_is_set_and_recorded(value):
    path = filesystem("btrfs", drive("large")) / "t.dat"
    flags = f"-c2M {ONE_PASS} -Su --set NoCopyOnWrite={value} {path}"
    diskspd(flags)
    copied = value == "false"
    equal(copies_on_write(path), copied)
    before = first_extent(path)
    result = diskspd(f"-w100 {flags}")
    equal(first_extent(path) != before, copied)
    equal(result.volume().find("Holds").get("CopyOnWrite"), str(copied).lower())


@case()
def no_copy_on_write_is_not_claimed_for_a_file_that_has_data():
    """btrfs accepts the flag on such a file, and ignores it."""
    path = filesystem("btrfs", drive("large")) / "t.dat"
    diskspd(f"-c2M {ONE_PASS} {path}")
    result = diskspd(f"-c2M {ONE_PASS} -w100 -Su --set NoCopyOnWrite=true {path}", status=(0, 1))
    if copies_on_write(path):
        says(result.errors, "NoCopyOnWrite")


@case()
def a_folders_no_copy_on_write_is_recorded():
    folder = filesystem("btrfs", drive("large"))
    run(f"chattr +C {folder}")
    result = diskspd(f"-c2M {ONE_PASS} -Su {folder}/t.dat")
    equal(result.volume().find("Holds").get("CopyOnWrite"), "false")


@case("ext4", "xfs")
def no_copy_on_write_elsewhere_is_remarked_on(kind):
    path = filesystem(kind, drive("large")) / "t.dat"
    result = diskspd(f"-c2M {ONE_PASS} --set NoCopyOnWrite=true {path}", status=(0, 1))
    says(result.errors, "NoCopyOnWrite")


@case("whole", "degraded")
def a_mirror_is_described(state):
    first, second = drive("large"), drive("large-4k")
    run(f"{MKFS['btrfs']} --data raid1 --metadata raid1 {first} {second}")
    if state == "degraded":
        run(f"wipefs --quiet --all {second}")
        run("btrfs device scan --forget")
    folder = mount(first, "btrfs", "degraded" if state == "degraded" else f"device={second}")
    result = diskspd(f"-c2M {ONE_PASS} -w100 -Su --set Verify=true {folder}/t.dat")
    equal(second.name in result.devices(), state == "whole")
    result.check_is("cache", "ok")
    result.check_is("array", "ok" if state == "whole" else "suspect")
