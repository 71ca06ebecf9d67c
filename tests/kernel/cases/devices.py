"""Raw NVMe namespaces. What diskspd counts is held against what the kernel counts."""
from pathlib import Path

from guest.drives import DRIVES, KIB, MIB
from guest.harness import (between, case, diskspd, equal, later, linux_is_at_least, read, refused,
                           run, says)
from guest.storage import Traffic, checksum, drive, drop_caches, filesystem, partitions, users_data

BACKENDS = ("io_uring", "libaio", "sync")
NAMESPACES = ("a", "small-4k", "multipath")
# 256 blocks, each once.
ONE_PASS = "-b4K -f1M --set Passes=1"


def queue(backend):
    return f"--set Backend={backend} -o{1 if backend == 'sync' else 8}"


@case(*BACKENDS)
def reads_are_counted(backend):
    disk = drive("a")
    traffic = Traffic(disk)
    result = diskspd(f"{ONE_PASS} -r -Su -L {queue(backend)} {disk}")
    equal(result.summary.get("Backend"), backend)
    equal((result.count("read.ios"), result.count("read.bytes")), (256, MIB))
    equal(traffic(), (256, MIB, 0, 0, 0, 0, 0))
    result.check_is("cache", "ok")


@case(*BACKENDS)
def writes_are_counted_and_verified(backend):
    disk = drive("a")
    traffic = Traffic(disk)
    result = diskspd(f"{ONE_PASS} -w100 -Su --set Verify=true {queue(backend)} {disk}")
    equal((result.count("write.ios"), result.count("write.bytes")), (256, MIB))
    equal(traffic().written_bytes, MIB)
    equal(result.summary.find("Load").get("VerifiedBytes"), str(MIB))


def interrupts(disk):
    controller = Path(f"/sys/block/{disk.name}/device").resolve().name
    return sum(int(count) for line in read("/proc/interrupts").splitlines()
               if f" {controller}q" in line for count in line.split()[1:3])


@case()
def polled_io_raises_no_interrupts():
    disk = drive("a")
    flags = f"{ONE_PASS} -r -Su -o8 -w50 --overwrite {disk} {disk}"

    def raised(settings):
        before = interrupts(disk)
        equal(diskspd(f"{flags} --set Passes=4 {settings}").count("ios"), 1024)
        return interrupts(disk) - before

    between(raised("-o1"), 1024, 2048)
    # The guards' reads and the flushes are not polled.
    between(raised("--set Poll=true --set FlushEvery=200"), 0, 100)
    between(raised("--set Poll=true -g2000i"), 0, 100)


@case()
def polled_io_reaches_a_file_on_a_partition():
    disk = drive("large")
    path = filesystem("ext4", partitions(disk)[0]) / "t.dat"
    diskspd(f"{ONE_PASS} -c1M {path}")
    before = interrupts(disk)
    equal(diskspd(f"{ONE_PASS} -r -Su -o1 --set Poll=true {path}").count("ios"), 256)
    between(interrupts(disk) - before, 0, 100)


@case(*NAMESPACES)
def single_sectors_are_counted(name):
    disk, sector = drive(name), DRIVES[name].sector
    traffic = Traffic(disk)
    result = diskspd(f"-b{sector} -f256K -w50 -t2 -si -o4 -Su --set Passes=2 {disk}")
    equal(result.count("bytes"), 512 * KIB)
    equal(traffic().written_bytes, result.count("write.bytes"))
    equal(result.count("write.ios") * sector, result.count("write.bytes"))
    result.check_is("cache", "ok")
    described = result.devices()[disk.name]
    equal(described.get("SectorBytes"), str(sector))
    equal(described.get("SizeBytes"), str(DRIVES[name].size))


@case()
def a_timed_run_counts_all_but_the_last_queue():
    disk = drive("a")
    traffic = Traffic(disk)
    result = diskspd(f"-b4K -r -o8 -Su -W0 -d1 {disk}")
    between(result.count("ios"), traffic().reads - 2 * 8, traffic().reads)


@case()
def cached_reads_are_noticed():
    disk = drive("a")
    drop_caches()
    traffic = Traffic(disk)
    result = diskspd(f"-b64K -f1M -fr -o1 --set Passes=16 {disk}")
    equal(result.count("read.bytes"), 16 * MIB)
    equal(traffic().read_bytes, MIB)
    result.check_is("cache", "suspect")


@case("-Sb", "-Sw", "-Sh")
def each_cache_mode_stores_its_writes(mode):
    disk = drive("a")
    traffic = Traffic(disk)
    diskspd(f"{ONE_PASS} -w100 {mode} {disk}")
    equal(traffic().written_bytes, MIB)
    with open(disk, "rb") as device:
        assert device.read(2 * MIB) == bytes(range(256)) * 4096 + bytes(MIB)


@case(*BACKENDS)
def flushes_reach_the_drive(backend):
    disk = drive("a")
    traffic = Traffic(disk)
    result = diskspd(f"{ONE_PASS} -w100 -Su -o1 --set Backend={backend} --set FlushEvery=8 {disk}")
    equal(result.count("flush.ios"), 256 // 8)
    # diskspd may flush once more on either side of the window.
    between(traffic().flushes, 32, 34)


def expect_trimmed_mebibyte(disk, flags, status=0):
    """Trims the second MiB of three. Returns the result, having checked a run that succeeded."""
    data = users_data(disk, 3 * MIB)
    traffic = Traffic(disk)
    result = diskspd(f"-b64K -B1M:1M -Su --set TrimRatio=100 --set Passes=1 {flags} "
                     f"--overwrite {disk} {disk}", status)
    if result.status == 0:
        equal((result.count("trim.ios"), result.count("trim.bytes")), (16, MIB))
        equal((traffic().trims, traffic().trimmed_bytes), (16, MIB))
        data = data[:MIB] + bytes(MIB) + data[2 * MIB:]  # as QEMU answers after a trim
    with open(disk, "rb") as device:
        assert device.read(3 * MIB) == data
    return result


@case(*NAMESPACES)
def trims_reach_the_drive(name):
    expect_trimmed_mebibyte(drive(name), "-o1")


@case("auto", "io_uring")
def queued_trims_work_or_are_refused_first(backend):
    """io_uring can trim a device from Linux 6.12 on."""
    result = expect_trimmed_mebibyte(drive("a"), f"-o4 --set Backend={backend}",
                                     status=0 if linux_is_at_least(6, 12) else (0, 1))
    if not linux_is_at_least(6, 12):
        says(result.errors, "6\\.12")
        if result.status != 0:
            assert result.summary.find("Worker") is None, "it failed after it had started"


@case()
def the_drives_discards_are_in_the_result():
    disk = drive("a")
    result = expect_trimmed_mebibyte(disk, "-o1")
    activity = result.devices()[disk.name].find("Activity")
    between(int(activity.get("Discards", 0)), 1, 16)


@case("-b512", "-B512", "-r512")
def misaligned_io_is_refused(flags):
    disk = drive("small-4k")
    traffic = Traffic(disk)
    refused(f"{flags} -w100 -Su -W0 -d1 {disk}", "4096|4 KiB")
    equal(traffic().written_bytes, 0)


@case()
def verify_finds_a_changed_sector():
    disk = drive("a")
    flags = f"{ONE_PASS} -Su --set Verify=true {disk}"
    diskspd(f"-w100 {flags}")
    diskspd(flags)
    users_data(disk, size=16, offset=40 * KIB + 100)
    says(diskspd(flags, status=1).errors, "40960")


@case()
def a_partition_keeps_to_itself():
    disk = drive("a")
    first, second = partitions(disk)
    users_data(second)
    before = checksum(second)
    result = diskspd(f"-b1M -w100 -Su --set Passes=1 --set Verify=true {first}")
    equal(result.count("write.bytes"), 12 * MIB)
    equal(checksum(second), before)


@case()
def a_zoned_namespace_is_read_and_described():
    disk = drive("zoned")
    result = diskspd(f"{ONE_PASS} -r -Su {disk}")
    equal(result.count("read.bytes"), MIB)
    equal(result.devices()[disk.name].get("Zoned"), "host-managed")


@case("random", "twice", "cached")
def writes_that_a_zone_rejects_are_explained(name):
    """A zone takes a write only where its last one ended."""
    flags = {"random": "-r -Su --set Passes=1", "twice": "-Su --set Passes=2",
             "cached": "-B64K --set Passes=1"}[name]
    says(diskspd(f"-b4K -f1M -o1 -w100 {flags} {drive('zoned')}", status=1).errors, "zoned")


@case()
def a_read_only_drive_is_read_but_not_written():
    disk = drive("b")
    run(f"blockdev --setro {disk}")
    later(run, f"blockdev --setrw {disk}")
    equal(diskspd(f"{ONE_PASS} -Su {disk}").count("bytes"), MIB)
    refused(f"{ONE_PASS} -w100 -Su {disk}", "read-only")
