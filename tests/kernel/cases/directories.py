"""Block targets whose Path is a directory, on real file systems, local and shared."""
import signal

from cases.scenarios import KINDS, contents, volume
from guest.harness import case, diskspd, equal, refused, start, until

WRITE = "-c2M -b64K -w50 -Su -W0 --set Verify=true"


@case(*KINDS)
def a_killed_batch_is_cleared_and_nothing_else_is_touched(kind):
    served, folder = volume(kind)
    (served / "mine").write_text("precious")
    killed = start(f"diskspd {WRITE} -d600 -g10i {folder} {folder}")
    until((served / "diskspd-tree" / "target2.diskspd").exists)
    refused(f"{WRITE} -d0.2 {folder}", "another batch of diskspd")
    killed.send_signal(signal.SIGKILL)
    killed.wait()
    diskspd(f"{WRITE} -d0.2 {folder}")
    equal(contents(served), ["mine"])
    equal((served / "mine").read_text(), "precious")


@case("ext4", "btrfs", "nfs4.2", "smb")
def the_survey_takes_a_real_disk_for_one_and_leaves_nothing(kind):
    served, folder = volume(kind)
    only = " ".join(f"--only {name}" for name in ("read-latency", "commit-latency", "read-iops"))
    survey = diskspd(f"-X survey {only} -d1 --set FileSize=8M {folder}").document.find("Survey")
    names = [figure.get("Name") for figure in survey.iter("Figure")]
    equal(names[:3], ["read-latency", "commit-latency", "read-iops"])
    doubts = {statement.get("Id") for statement in survey.iter("Statement")}
    equal(doubts & {"cache", "durability", "unwritten"}, set())
    equal(contents(served), [])
