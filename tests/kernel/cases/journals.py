"""A journal must be on another drive than its target, whatever is stacked between them."""
from guest.harness import case, diskspd, equal, execute, refused, run, says
from guest.storage import (array, drive, encrypted, filesystem, logical_volume, loop, mount,
                           partitions)

WRITE = "-b4K -f64K -w100 -Sh --set Passes=1 --set Verify=true"


def loop_over_a_file(device):
    image = filesystem("ext4", device) / "image"
    run(f"truncate -s 1M {image}")
    return loop(image)


STACKS = {
    "partition": lambda device: device,
    "lvm": lambda device: logical_volume(device, drive("b")),
    "md": lambda device: array(0, device, drive("b")),
    "dm-crypt": encrypted,
    "loop": loop_over_a_file,
}


@case(*STACKS)
def a_journal_on_another_partition_of_the_drive(name):
    first, second = partitions(drive("a"))
    target = STACKS[name](first)
    near = filesystem("ext4", second) / "journal"
    refused(f"{WRITE} --journal {near} --overwrite {target} {target}", "same device")
    assert not near.exists()
    apart = filesystem("ext4", drive("large")) / "journal"
    diskspd(f"{WRITE} --journal {apart} --overwrite {target} {target}")
    says(run(f"diskspd --check-journal {apart} {target}"), "16 durable writes, 0 lost")


@case("ext4", "xfs", "btrfs")
def a_volume_that_is_not_mounted_has_lost_nothing(kind):
    disk = drive("large")
    folder = filesystem(kind, disk)
    journal = filesystem("ext4", drive("a")) / "journal"
    refused(f"{WRITE} -c64K --journal {folder}/journal {folder}/t.dat", "same device")
    diskspd(f"{WRITE} -c64K --journal {journal} {folder}/t.dat")
    run(f"umount {folder}")
    equal(execute(f"diskspd --check-journal {journal} {folder}/t.dat")[0], 3)
    says(run(f"diskspd --check-journal {journal} {mount(disk, kind, 'ro')}/t.dat"), "PASSED")
