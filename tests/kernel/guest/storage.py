"""Drives, what can be stacked on them, and the kernel's own account of them.

Everything here lasts until the case ends. Devices and folders are returned as paths.
"""
import fcntl
import os
import random
import struct
import tempfile
import zlib
from collections import namedtuple
from pathlib import Path

from guest.drives import DRIVES, MIB
from guest.harness import later, read, run, until, write

BLKZEROOUT, BLKRESETZONE = 0x127F, 0x40101283


def sysfs(device):
    number = os.stat(device).st_rdev
    return Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}").resolve()


def namespaces(name):
    """The drive's folders in /sys/block. A multipath drive has one, and one for each path."""
    return [block for block in sorted(Path("/sys/block").glob("nvme*"))
            if read(block / "device/serial") == name]


def drive(name):
    """A drive of drives.py, blank. It merges no requests, so that its counts can be compared."""
    spec = DRIVES[name]
    until(lambda: len(namespaces(name)) == (1 if spec.paths == 1 else 1 + spec.paths))
    for block in namespaces(name):
        (block / "queue/nomerges").write_text("2")
        if read(block / "hidden") == "0":
            device = Path("/dev", block.name)
    until(device.exists)
    descriptor = os.open(device, os.O_RDWR | os.O_EXCL)
    try:
        if spec.zone:
            fcntl.ioctl(descriptor, BLKRESETZONE, struct.pack("QQ", 0, spec.size // 512))
        else:
            fcntl.ioctl(descriptor, BLKZEROOUT, struct.pack("QQ", 0, spec.size))
    finally:
        os.close(descriptor)
    if list(sysfs(device).glob("*/partition")):
        run(f"blockdev --rereadpt {device}")
    return device


def partitions(device):
    """Two of 12 MiB."""
    run(f"sfdisk --quiet {device}", feed="label: gpt\n,12MiB\n,12MiB\n")
    return Path(f"{device}p1"), Path(f"{device}p2")


def loop(path, options=""):
    device = Path(run(f"losetup --find --show {options} {path}"))
    later(run, f"losetup --detach {device}")
    return device


def logical_volume(*devices):
    """Of 16 MiB, striped over the devices."""
    run(f"vgcreate --quiet --physicalextentsize 1m pool {' '.join(map(str, devices))}")
    run(f"lvcreate --quiet --zero n --size 16m --stripes {len(devices)} --name volume pool")
    later(run, "lvchange --quiet --activate n pool/volume")
    return Path("/dev/mapper/pool-volume")


def array(level, *members, options="--assume-clean"):
    """A member may be the word "missing"."""
    device = Path("/dev/md0")
    run(f"mdadm --create {device} --quiet --run --level={level} --raid-devices={len(members)} "
        f"{options} {' '.join(map(str, members))}")
    later(run, f"mdadm --quiet --stop {device}")
    return device


def luks_format(device):
    """With the cheapest key derivation, which would otherwise be timed to take seconds."""
    run("cryptsetup luksFormat --batch-mode --type luks1 --pbkdf-force-iterations 1000 "
        f"--key-size 256 --key-file - {device}", feed="test")


def encrypted(device):
    luks_format(device)
    run(f"cryptsetup open --allow-discards --key-file - {device} secret", feed="test")
    later(run, "dmsetup remove --retry secret")
    return Path("/dev/mapper/secret")


def swap(path):
    run(f"mkswap --quiet {path}")
    run(f"swapon {path}")
    later(run, f"swapoff {path}")


MKFS = {
    # Lazy initialisation would go on writing in the background.
    "ext4": "mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0",
    "xfs": "mkfs.xfs -q -m reflink=1",
    "btrfs": "mkfs.btrfs -q",
}


def mount(source, kind, options="defaults"):
    folder = Path(tempfile.mkdtemp(dir="/mnt", prefix="m"))
    run(f"mount -t {kind} -o {options} {source} {folder}")
    later(lambda: os.path.ismount(folder) and run(f"umount {folder}"))
    return folder


def filesystem(kind, device, options="defaults"):
    run(f"{MKFS[kind]} {device}")
    return mount(device, kind, options)


def users_data(path, size=MIB, offset=0):
    """Writes bytes that are not diskspd's, durably, and returns them."""
    data = random.Random(size).randbytes(size)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT), "wb") as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return data


def drop_caches():
    os.sync()
    write("/proc/sys/vm/drop_caches", 1)


def checksum(path):
    """Of all that the file or device holds, as read from beneath its page cache."""
    total = 0
    with open(path, "rb", buffering=0) as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        while piece := file.read(MIB):
            total = zlib.crc32(piece, total)
    return total


def cached_bytes(path):
    return int(run(f"fincore --bytes --noheadings --output RES {path}"))


Counts = namedtuple("Counts", "reads read_bytes writes written_bytes trims trimmed_bytes flushes")


class Traffic:
    """Calling it gives what the devices have completed since it was made, from /sys/block/*/stat.

    A multipath drive is counted on its paths, since not every kernel counts on the drive itself.
    """

    def __init__(self, *devices):
        self.folders = []
        for folder in map(sysfs, devices):
            shared = "nvme-subsystem" in folder.parts
            self.folders += [path for path in namespaces(read(folder / "device/serial"))
                             if read(path / "hidden") == "1"] if shared else [folder]
        self.before = self.totals()

    def totals(self):
        rows = [map(int, read(folder / "stat").split()) for folder in self.folders]
        stat = [sum(column) for column in zip(*rows)]
        return Counts(stat[0], stat[2] * 512, stat[4], stat[6] * 512, stat[11], stat[13] * 512,
                      stat[15])

    def __call__(self):
        return Counts(*(now - then for now, then in zip(self.totals(), self.before)))
