"""The recorder's probe fits this kernel, whose structures and tracepoints are older."""
import contextlib
import shutil

from guest.harness import Skip, case, equal, execute, run
from guest.storage import drive, filesystem


def record(script, folder):
    if not shutil.which("diskspd-record"):
        raise Skip("diskspd-record needs libbpf and clang to be built")
    with contextlib.chdir(folder):
        status, expected, _ = execute(
            f"diskspd-record --with ebpf --out /tmp/trace --under . -- record-subject {script}")
    equal(status, 0)
    equal(run(f"record-list /tmp/trace {folder}").splitlines(), expected.splitlines())


@case("files", "aio", "uring", "uring-polled", "32-bit")
def known_calls_become_their_events(script):
    record(script, filesystem("ext4", drive("a")))
