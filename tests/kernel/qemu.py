"""One running guest. It has no network card, and sees nothing of this machine but its drives."""
import json
import os
import select
import subprocess
import time

from guest.drives import DRIVES


class Silent(Exception):
    """The guest ended, or gave no answer in time."""


def drive_arguments(folder):
    arguments = []
    for name, drive in DRIVES.items():
        with (folder / name).open("wb") as file:
            file.truncate(drive.size)
        path = str(folder / name).replace(",", ",,")
        arguments += ["-drive", f"id={name},file={path},format=raw,if=none,cache=unsafe,"
                                "discard=unmap,detect-zeroes=unmap"]
        subsystem = ""
        if drive.paths > 1:
            arguments += ["-device", f"nvme-subsys,id={name}-subsystem,nqn={name}"]
            subsystem = f",subsys={name}-subsystem"
        for number in range(drive.paths):
            arguments += ["-device", f"nvme,id={name}-{number},serial={name}{subsystem}"]
        zones = f",zoned=on,zoned.zone_size={drive.zone}" if drive.zone else ""
        arguments += ["-device", f"nvme-ns,bus={name}-0,drive={name},nsid=1,logical_block_size="
                                 f"{drive.sector},physical_block_size={drive.sector}{zones}"]
    return arguments


class Guest:
    """The first serial port is the console. The second leads to guest/agent.py."""

    def __init__(self, kernel, initramfs, accelerator, folder, console):
        # The kernel's own timeouts are off, since a busy host can stop the guest for long. With
        # libraries at fixed addresses, the emulator need not translate them for every process.
        options = ("console=ttyS0 quiet panic=-1 oops=panic mitigations=off cryptomgr.notests "
                   "nowatchdog no_timer_check tsc=reliable nvme_core.io_timeout=3600 "
                   "nvme_core.admin_timeout=3600 norandmaps init_on_alloc=0")
        self.unread = b""
        with console.open("ab") as errors:
            self.process = subprocess.Popen(
                ["qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot",
                 "-display", "none", "-machine", "q35", "-accel", accelerator,
                 "-cpu", "host" if accelerator == "kvm" else "Westmere", "-smp", "2", "-m", "2G",
                 "-kernel", kernel, "-initrd", initramfs, "-append", options,
                 "-chardev", f"file,id=console,append=on,path={str(console).replace(',', ',,')}",
                 "-chardev", "stdio,id=agent,signal=off",
                 "-serial", "chardev:console", "-serial", "chardev:agent",
                 *drive_arguments(folder)],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, bufsize=0)

    def send(self, line):
        try:
            self.process.stdin.write(line.encode() + b"\n")
        except BrokenPipeError:
            raise Silent("the guest ended") from None

    def receive(self, seconds):
        deadline = time.monotonic() + seconds
        while b"\n" not in self.unread:
            left = max(0, deadline - time.monotonic())
            if not select.select([self.process.stdout], [], [], left)[0]:
                raise Silent(f"the guest was silent for {seconds} s")
            piece = os.read(self.process.stdout.fileno(), 65536)
            if not piece:
                raise Silent("the guest ended")
            self.unread += piece
        line, self.unread = self.unread.split(b"\n", 1)
        return json.loads(line)

    def stop(self):
        self.process.kill()
        self.process.communicate()
