"""LVM, md, dm-crypt and loop devices, with the counts of the drives beneath them."""
from guest.drives import MIB
from guest.harness import case, diskspd, equal, read, run, says, setting, until
from guest.storage import (Traffic, array, drive, encrypted, filesystem, logical_volume, loop,
                           sysfs, users_data)

# How each is built on two drives, and how many copies of a write they receive.
STACKS = {
    "lvm": (logical_volume, 1),
    "raid0": (lambda *disks: array(0, *disks), 1),
    "raid1": (lambda *disks: array(1, *disks), 2),
    "dm-crypt": (lambda disk, _: encrypted(disk), 1),
}
READ = "-b64K -f2M -Su --set Passes=1"


@case(*STACKS)
def io_reaches_the_drives(name):
    build, copies = STACKS[name]
    disks = drive("a"), drive("b")
    top = build(*disks)
    traffic = Traffic(*disks)
    result = diskspd(f"{READ} -w100 -o4 --set Verify=true --overwrite {top} {top}")
    equal(result.count("write.bytes"), 2 * MIB)
    # A mirror also writes its superblocks, which take less than one block of this run.
    equal(traffic().written_bytes // 65536, copies * 32)
    result.check_is("cache", "ok")
    assert {sysfs(top).name, disks[0].name} <= set(result.devices()), result.devices()

    traffic = Traffic(*disks)
    diskspd(f"{READ} --set Verify=true {top}").check_is("cache", "ok")
    equal(traffic().read_bytes, 2 * MIB)

    traffic = Traffic(*disks)
    diskspd(f"{READ} -o1 --set TrimRatio=100 --overwrite {top} {top}")
    equal(traffic().trimmed_bytes, copies * 2 * MIB)


@case()
def a_file_is_traced_through_every_layer():
    disks = drive("a"), drive("b")
    mirror = array(1, *disks)
    secret = encrypted(mirror)
    volume = logical_volume(secret)
    path = filesystem("ext4", volume) / "t.dat"
    result = diskspd(f"-c2M -b64K -w100 -Sh --set Passes=1 --set Verify=true {path}")
    equal(set(result.devices()), {sysfs(layer).name for layer in (*disks, mirror, secret, volume)})
    result.check_is("cache", "ok")


@case("off", "on")
def a_loop_devices_own_cache_is_noticed(direct):
    image = filesystem("ext4", drive("a")) / "image"
    users_data(image, 2 * MIB)
    result = diskspd(f"{READ} {loop(image, f'--direct-io={direct}')}")
    result.check_is("cache", *(["ok"] if direct == "on" else ["suspect", "invalid"]))


@case()
def a_whole_array_raises_nothing():
    diskspd(f"{READ} {array(1, drive('a'), drive('b'))}").check_is("array", "ok")


@case("whole", "degraded")
def parity_is_not_taken_for_a_neighbour(state):
    """Each small write makes the members move four times as much."""
    disks = drive("a"), drive("b"), drive("c")
    top = array(5, *disks)
    if state == "degraded":
        run(f"mdadm {top} --fail {disks[0]}")
    result = diskspd(f"-b16K -f4M -r -w50 -o8 -Su --set Passes=1 --set Verify=true {top}")
    result.check_is("neighbour", "ok")
    result.check_is("array", "ok" if state == "whole" else "suspect")


@case("device", "file")
def a_degraded_array_is_named(target):
    mirror = array(1, drive("a"), "missing")
    path = mirror if target == "device" else f"-c2M {filesystem('ext4', mirror)}/t.dat"
    result = diskspd(f"{READ} {path}")
    says(result.check_is("array", "suspect"), "degraded|missing")
    equal(result.devices()["md0"].get("MissingMembers"), "1")


@case("resync", "recover", "check")
def a_busy_array_is_named(action):
    # At 1 KiB/s the work outlasts the case.
    setting("/proc/sys/dev/raid/speed_limit_min", 1)
    setting("/proc/sys/dev/raid/speed_limit_max", 1)
    first, second = drive("a"), drive("b")
    mirror = array(1, first, "missing" if action == "recover" else second,
                   options="" if action == "resync" else "--assume-clean")
    if action == "recover":
        run(f"mdadm {mirror} --add {second}")
    if action == "check":
        run(f"mdadm --action=check {mirror}")
    until(lambda: read(sysfs(mirror) / "md/sync_action") == action)
    result = diskspd(f"{READ} {mirror}")
    says(result.check_is("array", "suspect"), action)
