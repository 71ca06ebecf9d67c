"""Settings of the kernel: I/O schedulers, huge pages, and io_uring turned off."""
import os
from pathlib import Path

from guest.drives import MIB
from guest.harness import Skip, case, diskspd, equal, later, refused, run, says, setting, write
from guest.storage import drive, filesystem, logical_volume, sysfs

READ = "-b64K -f2M -Su --set Passes=1"


def scheduled(scheduler):
    disk = drive("a")
    if scheduler == "bfq":
        run("modprobe bfq")
    setting(sysfs(disk) / "queue/scheduler", scheduler)
    return disk


@case("none", "mq-deadline", "bfq")
def a_priority_without_effect_is_flagged(scheduler):
    """mq-deadline tells only classes apart, and -I2 stays in the usual class."""
    disk = scheduled(scheduler)
    served = {"none": (), "mq-deadline": ("-I1",), "bfq": ("-I1", "-I2")}[scheduler]
    for priority in ("-I1", "-I2"):
        result = diskspd(f"{READ} {priority} {disk}")
        equal(result.devices()[disk.name].get("Scheduler"), scheduler)
        result.check_is("priority", "ok" if priority in served else "suspect")


@case()
def a_priority_is_followed_to_the_drives_under_a_volume():
    volume = logical_volume(scheduled("bfq"))
    diskspd(f"{READ} -I2 {volume}").check_is("priority", "ok")


@case()
def a_priority_on_cached_writes_is_flagged():
    path = filesystem("ext4", scheduled("bfq")) / "t.dat"
    diskspd(f"-c2M -w100 -I1 --set Passes=1 {path}").check_is("priority", "suspect")


def huge_page_group(limit):
    """A cgroup that may use `limit` bytes of 8 reserved huge pages, and a way to run in it."""
    setting("/proc/sys/vm/nr_hugepages", 8)
    write("/sys/fs/cgroup/cgroup.subtree_control", "+hugetlb")
    group = Path("/sys/fs/cgroup/limited")
    (group / "inner").mkdir(parents=True)
    later(group.rmdir)
    later((group / "inner").rmdir)
    write(group / "hugetlb.2MB.max", limit)
    return group, f"sh -c 'echo $$ > {group}/inner/cgroup.procs && exec \"$@\"' sh"


@case()
def huge_pages_are_used_where_there_is_room():
    _, inside = huge_page_group(16 * MIB)
    result = diskspd(f"{READ} -l -t2 -si {drive('a')}", under=inside)
    equal(result.count("read.bytes"), 2 * MIB)
    assert "pages" not in result.errors


@case("0", "2M")
def huge_pages_beyond_a_cgroups_limit_do_not_crash(limit):
    """The mapping succeeds, and the first touch of a page beyond the limit is a SIGBUS."""
    _, inside = huge_page_group(limit)
    result = diskspd(f"{READ} -l -t2 -si {drive('a')}", status=(0, 1), under=inside)
    says(result.errors, "(huge|large) pages")
    equal(result.count("read.bytes"), 2 * MIB if result.status == 0 else 0)


@case()
def io_uring_turned_off_is_named():
    switch = "/proc/sys/kernel/io_uring_disabled"
    if not os.path.exists(switch):
        raise Skip("this kernel has no kernel.io_uring_disabled")
    setting(switch, 2)
    disk = drive("a")
    result = diskspd(f"{READ} -o8 {disk}")
    equal((result.summary.get("Backend"), result.count("read.bytes")), ("libaio", 2 * MIB))
    says(result.errors, "io_uring_disabled")
    refused(f"{READ} -o8 --set Backend=io_uring {disk}", "io_uring_disabled")
