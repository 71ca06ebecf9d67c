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
