"""Runs the cases of tests/kernel/cases on Debian's kernel, in a QEMU guest."""
import argparse
import os
import platform
import shutil
import signal
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

import image
from guest.harness import load_cases
from qemu import Guest, Silent

# Only a hang takes this long: a boot or a step of a case needs seconds.
PATIENCE_SECONDS = 600
# Inside a virtual machine, KVM may open and then fail or crawl. Where it works, it boots in this.
KVM_BOOT_SECONDS = 15


def parse_arguments(cases):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run the cases whose names contain one of these")
    parser.add_argument("--list", action="store_true", help="print the cases' names, and stop")
    parser.add_argument("--program", type=Path, default="build/diskspd")
    parser.add_argument("--also", type=Path, action="append", default=[],
                        help="another program for the guest")
    parser.add_argument("--kernel", default="linux-image-amd64", help="the kernel's package")
    parser.add_argument("--folder", type=Path, default="build/kernel", help="for the logs")
    parser.add_argument("--cache", type=Path, help="for the guest's image [the logs' folder]")
    parser.add_argument("--accelerator", choices=("kvm", "tcg"), help="[kvm if it works]")
    arguments = parser.parse_args()
    for word in arguments.words:
        if not any(word in name for name in cases):
            parser.exit(2, f"ONLY: no case's name contains '{word}'\n")
    return arguments


def obstacle():
    """Why no guest can run here, if that is so."""
    release = Path("/etc/os-release")
    if not release.exists() or "ID=debian" not in release.read_text().splitlines():
        return "the guest is made of Debian's packages, and this is not Debian"
    if platform.machine() != "x86_64":
        return "the guest is an amd64 machine, and this is not"
    for program in ("qemu-system-x86_64", "cpio", "/sbin/depmod", "/usr/bin/python3"):
        if not shutil.which(program):
            return f"{program} is missing; `make deps test-kernel` installs it"
    return None


class Runner:
    """Keeps one guest going. A case that takes the guest down fails, and the next gets another."""

    def __init__(self, arguments, scratch, log):
        system = image.system(arguments.kernel, (arguments.cache or arguments.folder).resolve())
        programs = {"diskspd": arguments.program, **{path.name: path for path in arguments.also}}
        self.boot_files = system / "vmlinuz", image.initramfs(system, programs, scratch)
        self.scratch, self.log = scratch, log
        self.console = arguments.folder / "console.log"
        self.console.write_text("")
        self.accelerator = arguments.accelerator
        self.guest = None

    def start(self, accelerator, seconds):
        self.guest = Guest(*self.boot_files, accelerator, self.scratch, self.console)
        print(f"Linux {self.guest.receive(seconds)['release']} under {accelerator}", flush=True)
        self.accelerator = accelerator

    def boot(self):
        if not self.accelerator and os.access("/dev/kvm", os.R_OK | os.W_OK):
            try:
                return self.start("kvm", KVM_BOOT_SECONDS)
            except Silent:
                self.stop()
        self.start(self.accelerator or "tcg", PATIENCE_SECONDS)

    def stop(self):
        if self.guest:
            self.guest.stop()
            self.guest = None

    def last_words(self, silence):
        lines = self.console.read_text(errors="replace").splitlines()[-40:]
        return "\n".join([f"{silence}; the end of its console:", *lines])

    def run(self, name):
        """Returns the verdict, its reason, and the commands that led to it."""
        steps = []
        print(f"== {name}", file=self.log, flush=True)
        try:
            self.guest.send(name)
            while "step" in (answer := self.guest.receive(PATIENCE_SECONDS)):
                steps.append(answer["step"])
                print(answer["step"], file=self.log, flush=True)
        except Silent as silence:
            answer = {"verdict": "failed", "reason": self.last_words(silence), "spoiled": True}
        if answer["spoiled"]:
            self.stop()
        print(answer["verdict"], answer["reason"], file=self.log, flush=True)
        return answer["verdict"], answer["reason"], steps


def run_cases(runner, names, counts):
    for name in names:
        if not runner.guest:
            try:
                runner.boot()
            except Silent as silence:
                print(f"FAILED  boot: {runner.last_words(silence)}")
                counts["failed"] += len(names) - sum(counts.values())
                return
        began = time.monotonic()
        verdict, reason, steps = runner.run(name)
        counts[verdict] += 1
        if verdict == "skipped":
            print(f"skipped {name}: {reason}", flush=True)
            continue
        label = "ok" if verdict == "passed" else "FAILED"
        print(f"{label:7} {name} ({time.monotonic() - began:.1f} s)", flush=True)
        if verdict == "failed":
            print(textwrap.indent("\n".join([*steps, reason]), " " * 8), flush=True)


def main():
    cases = load_cases()
    arguments = parse_arguments(cases)
    names = [name for name in cases if any(word in name for word in arguments.words or [""])]
    if arguments.list:
        print("\n".join(names))
        return 0

    counts = Counter()
    if reason := obstacle():
        print(f"skipped all cases: {reason}")
        counts["skipped"] = len(names)
    else:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        arguments.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch, \
                (arguments.folder / "cases.log").open("w") as log:
            runner = Runner(arguments, Path(scratch), log)
            try:
                run_cases(runner, names, counts)
            finally:
                runner.stop()
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
