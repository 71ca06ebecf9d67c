"""Storage that goes away and comes back, under OnError continue."""
import contextlib
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from guest.drives import MIB
from guest.harness import (Result, case, equal, later, note, read, run, says, until, write)
from guest.shares import NfsServer
from guest.storage import (Traffic, checksum, drive, filesystem, namespaces, users_data)

WRITES = "-Su -b4K -r -w50 -t2 -o4 --set Verify=true"
MODES = {"io_uring": WRITES, "libaio": f"{WRITES} --set Backend=libaio",
         "sync": "-Su -b4K -r -w50 -t2 -o1 --set Backend=sync"}


class Run:
    """diskspd in the background, until it is told to stop."""

    def __init__(self, arguments):
        self.has_profile = arguments.startswith("-X")  # and so cannot take -yp
        command = (f"diskspd -Rxml -W0 -d3000 --set OnError=continue {arguments}"
                   + ("" if self.has_profile else " -ypdone"))
        note(f"$ {command} &")
        self.out, self.err = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self.process = subprocess.Popen(shlex.split(command), stdin=subprocess.DEVNULL,
                                        stdout=self.out, stderr=self.err)
        later(self.process.wait)
        later(self.process.kill)

    def until(self, condition):
        """Fails if the run ends first."""
        until(lambda: self.process.poll() is not None or condition())
        assert self.process.poll() is None, f"it ended with status {self.result().status}"

    def open_files(self):
        links = []
        for link in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                links.append(os.readlink(link))
        return links

    def has_let_go_of(self, path):
        return not any(link.startswith(str(path)) for link in self.open_files())

    def is_at_work(self):
        """Waits until the preparation is over."""
        def has_worker():
            with contextlib.suppress(OSError):
                names = Path(f"/proc/{self.process.pid}/task").glob("*/comm")
                return "diskspd-worker" in map(read, names)
        self.until(has_worker)

    def keeps_busy(self, device):
        self.is_at_work()
        traffic = Traffic(device)
        self.until(lambda: traffic().writes > 200)

    def result(self):
        texts = []
        for file in (self.out, self.err):
            file.seek(0)
            texts.append(file.read().decode())
        note(texts[1])
        return Result(self.process.returncode, *texts)

    def stop(self):
        if self.has_profile:
            self.process.terminate()
        else:
            run("diskspd -yedone")
        self.process.wait()
        return self.result()


def unplug(name):
    """Takes the drive's controller off the bus."""
    write(namespaces(name)[0] / "device/device/remove", 1)
    later(plug_in, name)


def plug_in(name):
    write("/sys/bus/pci/rescan", 1)
    device = Path("/dev", until(lambda: namespaces(name))[0].name)
    until(device.exists)
    return device


def longest_outage(result):
    outages = result.summary.findall("Outage")
    assert outages, "there is no outage"
    return max(outages, key=lambda outage: float(outage.get("Seconds")))


def came_back(result, at_least_seconds):
    """The run was stopped as asked, so neither Verify nor the last flush found a fault."""
    equal(result.summary.get("End"), "interrupted")
    equal(result.summary.findall("Outage[@Open]"), [])
    seconds = float(longest_outage(result).get("Seconds"))
    assert seconds >= at_least_seconds, f"{seconds} s of at least {at_least_seconds}"


def wait_a_while(seconds=2):
    """Returns the seconds. Nothing shows that a try to reopen was refused until the run ends."""
    began = time.monotonic()
    time.sleep(seconds)
    return time.monotonic() - began


@case(*MODES)
def a_device_comes_back_under_its_name(mode):
    device = drive("b")
    load = Run(f"{MODES[mode]} --overwrite {device} {device}")
    load.keeps_busy(device)
    unplug("b")
    load.until(lambda: load.has_let_go_of(device))
    away = wait_a_while()
    equal(plug_in("b"), device)
    load.keeps_busy(device)
    result = load.stop()
    says(result.errors, "was reopened")
    came_back(result, away)
    equal(longest_outage(result).get("Cause"), "errors")


@case()
def another_disk_under_the_name_is_left_alone():
    device, other, link = drive("b"), drive("c"), Path("disk")
    users_data(other)
    before = checksum(other)
    link.symlink_to(device)
    load = Run(f"-Su -b4K -r -w100 --overwrite {link} {link}")
    load.keeps_busy(device)
    link.unlink()
    link.symlink_to(other)
    unplug("b")
    load.until(lambda: load.has_let_go_of(device))
    wait_a_while()
    result = load.stop()
    says(result.errors, "refusing to reopen .*disk: it is now another disk")
    equal(longest_outage(result).get("Open"), "true")
    equal(checksum(other), before)


@case()
def data_that_was_put_on_the_disk_meanwhile_is_left_alone():
    device, link = drive("b"), Path("disk")
    link.symlink_to(device)
    load = Run(f"-Su -b4K -r -w100 {link}")
    load.keeps_busy(device)
    link.unlink()
    unplug("b")
    load.until(lambda: load.has_let_go_of(device))
    users_data(plug_in("b"))
    before = checksum(device)
    traffic = Traffic(device)
    link.symlink_to(device)
    load.until(lambda: traffic().reads > 0)
    says(load.stop().errors, "refusing to write again to .*disk: it holds")
    equal(checksum(device), before)


@case("direct", "mapped")
def a_file_is_taken_up_again_once_its_file_system_is_mounted(mode):
    device = drive("b")
    folder = filesystem("ext4", device)
    path = folder / "t.dat"
    access = "-Sh" if mode == "direct" else "-Sm --set FlushEvery=1"
    load = Run(f"-c4M -b4K -r -w100 {access} {path}")
    load.keeps_busy(device)
    unplug("b")
    load.until(lambda: load.has_let_go_of(path))
    until(lambda: subprocess.run(["umount", folder], stderr=subprocess.DEVNULL).returncode == 0)
    away = wait_a_while()
    equal(list(folder.iterdir()), [])
    data = users_data(path, 4 * MIB)
    away += wait_a_while()
    assert path.read_bytes() == data, "the file below the mount point was changed"
    device = plug_in("b")
    run(f"mount {device} {folder}")
    later(run, f"umount {folder}")
    load.keeps_busy(device)
    result = load.stop()
    came_back(result, away)
    says(result.errors, "it is now on another file system")


FILES = """<Profile><TimeSpans><TimeSpan><Targets><Target>
<Path>*1</Path><ThreadsPerFile>2</ThreadsPerFile><Verify>true</Verify>
<FileSets><FileSet Name="mail" Count="200" Existing="50" Size="4K"/></FileSets>
<Scenarios>
<Scenario Name="deliver"><Create Set="mail"/><Write/><Flush/><Close/><Rename/></Scenario>
<Scenario Name="fetch"><Open Set="mail"/><Read/><Close/><Delete/></Scenario>
</Scenarios></Target></Targets></TimeSpan></TimeSpans></Profile>"""


@case("3/hard/file", "4.2/hard/file", "3/soft/file", "3/hard/files", "3/soft/files")
def an_nfs_server_restarts(variant):
    version, patience, work = variant.split("/")
    device = drive("a")
    server = NfsServer(filesystem("ext4", device))
    # A soft mount gives up within 9 s here. With less, a slow guest's calls fail while it serves.
    folder = server.mount(version, "hard" if patience == "hard" else "soft,timeo=30,retrans=1")
    Path("files.xml").write_text(FILES)
    load = Run(f"-c4M {WRITES} {folder}/t.dat" if work == "file" else f"-X files.xml {folder}")
    load.keeps_busy(device)
    server.stop()
    away = wait_a_while(4 if patience == "hard" else 10)
    server.start()
    load.keeps_busy(device)
    result = load.stop()
    came_back(result, away - 1)  # the client's last answers may have been on their way
    equal(result.count("errors") > 0, patience == "soft")


@case()
def a_file_that_the_server_has_replaced_is_left_alone():
    device = drive("a")
    served = filesystem("ext4", device)
    folder = NfsServer(served).mount("3", "lookupcache=none")
    load = Run(f"-c4M -Su -b4K -r -w100 {folder}/t.dat")
    load.keeps_busy(device)
    (served / "t.dat").unlink()
    data = users_data(served / "t.dat", 4 * MIB)
    wait_a_while()
    says(load.stop().errors, "refusing to reopen .*t.dat: it is now another file")
    assert (served / "t.dat").read_bytes() == data, "the new file was changed"
