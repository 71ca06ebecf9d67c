"""What a case is written with.

A case is a function in a file of tests/kernel/cases, marked with @case. It runs as root in the
guest, in an empty folder in memory, and fails by raising:

    @case("ext4", "xfs")                    # files/reads_reach_the_drive/ext4 and .../xfs
    def reads_reach_the_drive(kind):
        disk = drive("large")               # storage.py and shares.py set things up
        path = filesystem(kind, disk) / "t.dat"
        result = diskspd(f"-c4M -b4K -Su --set Passes=1 {path}")
        equal(result.count("read.bytes"), 4 * MIB)

Whatever is set up registers its undoing with `later`. The processor is emulated and the host may
stop it at any time, so a case bounds its work with Passes, waits with `until`, and asserts no time.
"""
import contextlib
import functools
import importlib
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

CASES = {}
cleanups = contextlib.ExitStack()
listeners = []
later = cleanups.callback


class Skip(Exception):
    """Raised by a case that this kernel cannot run, with the reason."""


def case(*variants):
    """Each variant is a case of its own, and is passed to the function."""
    def register(function):
        name = f"{function.__module__.removeprefix('cases.')}/{function.__name__}"
        if not variants:
            CASES[name] = function
        for variant in variants:
            CASES[f"{name}/{variant}"] = functools.partial(function, variant)
        return function
    return register


def load_cases():
    for path in sorted(Path(__file__).parents[1].glob("cases/*.py")):
        importlib.import_module(f"cases.{path.stem}")
    return CASES


def note(text):
    """Adds to the case's log, which is printed if it fails."""
    for listener in listeners:
        listener(text)


def equal(got, expected):
    assert got == expected, f"got {got!r}, expected {expected!r}"


def between(got, least, most):
    assert least <= got <= most, f"got {got!r}, expected {least!r} to {most!r}"


def says(text, pattern):
    assert re.search(pattern, text, re.IGNORECASE), f"nothing matches {pattern!r} in {text!r}"


def until(condition):
    """Waits without a limit of its own: the host ends a guest that stays silent."""
    while not (value := condition()):
        time.sleep(0.05)
    return value


def linux_is_at_least(major, minor):
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (major, minor)


def execute(command, feed=""):
    """Runs one program, without a shell. Returns its status, standard output and standard error."""
    note(f"$ {command}")
    # Files, since a program that leaves a daemon behind would keep a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        status = subprocess.run(shlex.split(command), input=feed.encode(), stdout=out,
                                stderr=err).returncode
        out.seek(0)
        err.seek(0)
        output, errors = (file.read().decode(errors="replace") for file in (out, err))
    if errors:
        note(errors.rstrip())
    return status, output, errors


def run(command, feed=""):
    """Runs a program that must succeed, and returns its output."""
    status, output, _ = execute(command, feed)
    assert status == 0, f"status {status} {output}"
    return output.strip()


def start(command):
    """Runs a program in the background, until the case ends at the latest."""
    note(f"$ {command} &")
    process = subprocess.Popen(shlex.split(command), stdin=subprocess.DEVNULL)
    later(process.wait)
    later(process.terminate)
    return process


def read(path):
    return Path(path).read_text().strip()


def write(path, value):
    note(f"$ echo {value} > {path}")
    Path(path).write_text(f"{value}\n")


def setting(path, value):
    """Changes a file of /proc or /sys for the rest of the case."""
    before = read(path)
    chosen = re.search(r"\[(.*)\]", before)
    write(path, value)
    later(write, path, chosen[1] if chosen else before)


class Result:
    """How a run of diskspd ended. `summary` is that of its last run."""

    def __init__(self, status, output, errors):
        self.status, self.errors = status, errors
        self.document = ElementTree.fromstring(output or "<Results/>")
        self.summaries = list(self.document.iter("Summary"))
        self.summary = self.summaries[-1] if self.summaries else ElementTree.Element("Summary")
        self.findings = "\n".join(f"{check.get('Id')}: {check.get('Status')}: {check.text}"
                                  for check in self.summary.iter("Check")
                                  if check.get("Status") in ("suspect", "invalid"))

    def count(self, metric):
        """A metric that the result leaves out counts as 0."""
        element = self.summary.find(f"Metric[@Name='{metric}']")
        return 0 if element is None else int(element.get("Value"))

    def check_is(self, name, *statuses):
        """Asserts the status of a check, and returns its text."""
        check = self.summary.find(f"Check[@Id='{name}']")
        assert check is not None, f"there is no check {name}"
        assert check.get("Status") in statuses, f"{name} is {check.get('Status')}: {check.text}"
        return check.text

    def devices(self):
        return {device.get("Name"): device for device in self.summary.iterfind("Storage/Device")}

    def volume(self):
        return self.summary.find("Storage/Volume")


def diskspd(arguments, status=0, under=""):
    """Runs the program, behind the command `under`. `status` is the one expected, or a tuple."""
    result = Result(*execute(f"{under} diskspd -Rxml {arguments}".lstrip()))
    if result.findings:
        note(result.findings)
    expected = status if isinstance(status, tuple) else (status,)
    assert result.status in expected, f"status {result.status}, expected {status}"
    return result


def refused(arguments, reason, under=""):
    """Runs the program, which must give the reason and measure nothing."""
    result = diskspd(arguments, status=1, under=under)
    says(result.errors, reason)
    equal(result.count("ios"), 0)
    return result
