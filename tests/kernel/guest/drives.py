"""The guest's NVMe drives. Each has its name as its serial number, and one namespace."""
from collections import namedtuple

KIB, MIB = 1 << 10, 1 << 20

# Sizes are in bytes. `paths` is the number of controllers through which the namespace is reached.
Drive = namedtuple("Drive", "size sector zone paths", defaults=(512, 0, 1))

DRIVES = {
    # Small, so that a case can compare all of one before and after.
    "a": Drive(32 * MIB),
    "b": Drive(32 * MIB),
    "c": Drive(32 * MIB),
    "small-4k": Drive(32 * MIB, sector=4096),
    "zoned": Drive(32 * MIB, sector=4096, zone=4 * MIB),
    "multipath": Drive(32 * MIB, paths=2),
    # For file systems: XFS needs 300 MB.
    "large": Drive(512 * MIB),
    "large-4k": Drive(512 * MIB, sector=4096),
}
