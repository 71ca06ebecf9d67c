"""Files on ext4, XFS and btrfs."""
import os

from guest.drives import KIB, MIB
from guest.harness import between, case, diskspd, equal, refused, run, says
from guest.storage import MKFS, Traffic, cached_bytes, drive, filesystem

# 128 blocks, each once.
ONE_PASS = "-c2M -b16K --set Passes=1"


def made_file(kind, name="large", options="noatime"):
    """Returns a drive, and a file on it that diskspd has filled and nothing has cached."""
    disk = drive(name)
    path = filesystem(kind, disk, options) / "t.dat"
    diskspd(f"{ONE_PASS} -Su {path}").check_is("unwritten", "ok")
    os.sync()
    return disk, path


@case(*MKFS)
def each_back_end_bypasses_the_cache(kind):
    # On later kernels btrfs passes direct writes through the cache if it must checksum them.
    disk, path = made_file(kind, options="noatime,nodatasum" if kind == "btrfs" else "noatime")
    for backend, depth in (("io_uring", 8), ("libaio", 8), ("sync", 1)):
        traffic = Traffic(disk)
        result = diskspd(f"{ONE_PASS} -r -w50 -o{depth} -Su --set Backend={backend} {path}")
        equal(result.count("bytes"), 2 * MIB)
        equal(result.volume().get("FileSystem"), kind)
        result.check_is("cache", "ok")
        # The file system adds its metadata, and diskspd may sample the file before it writes.
        between(traffic().written_bytes - result.count("write.bytes"), 0, MIB)
        between(traffic().read_bytes - result.count("read.bytes"), 0, 2 * MIB + 256 * KIB)
        equal(cached_bytes(path), 0)


@case(*MKFS)
def each_cache_mode_passes_verification(kind):
    disk, path = made_file(kind, "large-4k")
    for mode in ("-Sb", "-Su", "-Sw", "-Sh", "-Sm", "-Sm -Nv"):
        traffic = Traffic(disk)
        result = diskspd(f"{ONE_PASS} -w100 {mode} --set Verify=true {path}")
        equal(result.summary.find("Load").get("VerifiedBytes"), str(2 * MIB))
        assert traffic().written_bytes >= 2 * MIB, "the writes did not reach the drive"
        assert traffic().read_bytes >= 2 * MIB, "they were not read back from the drive"


@case(*MKFS)
def cached_io_is_noticed(kind):
    disk, path = made_file(kind)
    path.read_bytes()
    traffic = Traffic(disk)
    diskspd(f"{ONE_PASS} {path}").check_is("cache", "suspect")
    between(traffic().read_bytes, 0, 256 * KIB)
    diskspd(f"-c2M -b64K -w100 --set Passes=8 {path}").check_is("cache", "suspect")


@case(*MKFS)
def flushes_reach_the_drive(kind):
    disk, path = made_file(kind)
    traffic = Traffic(disk)
    result = diskspd(f"{ONE_PASS} -w100 -o1 --set FlushEvery=8 {path}")
    equal(result.count("flush.ios"), 128 // 8)
    assert traffic().flushes >= 16 and traffic().written_bytes >= 2 * MIB, traffic()
    result.check_is("cache", "ok")


@case(*MKFS)
def trims_free_the_files_blocks(kind):
    _, path = made_file(kind)
    result = diskspd(f"{ONE_PASS} -B1M -o4 --set TrimRatio=100 {path}")
    equal(result.count("trim.bytes"), MIB)
    os.sync()
    with open(path, "rb") as file:
        equal(os.lseek(file.fileno(), 0, os.SEEK_HOLE), MIB)
    equal(path.stat().st_size, 2 * MIB)


@case()
def trims_smaller_than_a_block_are_flagged():
    _, path = made_file("ext4", "a")
    result = diskspd(f"-c2M -b2K -f256K --set Passes=1 --set TrimRatio=100 {path}")
    result.check_is("trim", "suspect", "invalid")


@case(*MKFS)
def unwritten_extents_are_flagged(kind):
    path = filesystem(kind, drive("large")) / "t.dat"
    run(f"fallocate --length 2M {path}")
    diskspd(f"-b64K -Su --set Passes=1 {path}").check_is("unwritten", "invalid")


@case(*MKFS)
def misaligned_direct_writes_are_refused(kind):
    _, path = made_file(kind, "large-4k")
    refused(f"-b512 -w100 -Su --set Passes=1 {path}", "4096|4 KiB")


@case()
def ext4_with_journalled_data_cannot_bypass_the_cache():
    """It accepts O_DIRECT, and goes through the cache all the same."""
    path = filesystem("ext4", drive("a"), "data=journal") / "t.dat"
    refused(f"-c2M -Su --set Passes=4 {path}", "direct")


@case("original", "copy")
def single_sectors_of_a_reflinked_xfs_file_are_read(which):
    disk, path = made_file("xfs")
    run(f"cp --reflink=always {path} {path}.copy")
    os.sync()
    traffic = Traffic(disk)
    result = diskspd(f"-b512 -f128K -Su --set Passes=1 {path}{'.copy' * (which == 'copy')}")
    equal(result.count("read.ios"), 256)
    equal((traffic().reads, traffic().read_bytes), (256, 128 * KIB))


@case()
def single_sectors_of_a_reflinked_xfs_file_are_not_cached_in_silence():
    """XFS turns such writes into cached ones. Only newer kernels say so beforehand."""
    _, path = made_file("xfs")
    run(f"cp --reflink=always {path} {path}.copy")
    result = diskspd(f"-b512 -f128K -w100 -Su --set Passes=1 {path}", status=(0, 1))
    if result.status == 0:
        result.check_is("cache", "invalid")
    else:
        says(result.errors, "4096|4 KiB")


@case("-Sh", "-Su")
def mapped_and_direct_writers_of_one_file_are_not_mixed_in_silence(mode):
    """The kernel answers EIO when a direct write cannot drop a page that a mapping dirtied."""
    _, path = made_file("ext4", "a")
    direct = "DisableAllCache" if mode == "-Sh" else "DisableOSCache"
    result = diskspd(f"{ONE_PASS} -r -w100 --set target1.MemoryMappedIo=true "
                     f"--set target2.{direct}=true {path} {path}", status=(0, 1, 3))
    says(result.errors, "-Sm|MemoryMappedIo")


@case()
def a_file_too_large_for_its_volume_is_not_begun():
    path = filesystem("ext4", drive("a")) / "t.dat"
    refused(f"-c64M {path}", "free|space")
    assert not path.exists()
