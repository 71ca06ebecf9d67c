#!/usr/bin/env -S python3 -B
"""Runs diskspd on random cases, and holds its figures and verdicts against the model disks' logs.

A false pass, a wrong figure or a crash fails the test. So does refusing honest cases: those without
a fault, whose limits hold by a clear margin in the log.
"""
import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, namedtuple
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice
from pathlib import Path
from xml.etree import ElementTree

import cases
import oracle

BUILD = Path(os.environ.get("BUILD_ROOT", Path(__file__).resolve().parents[2] / "build")).resolve()
MODEL_DISK = BUILD / "tests/model-disk"
SKIPPED = 77
VERDICT_STATUSES = (0, 1, 4, 5)
REFUSED_SHARE = 0.01

Ran = namedtuple("Ran", "status pid stopped exited")


@dataclass
class Outcome:
    seed: int
    fault: str
    status: int = None
    reasons: list = field(default_factory=list)  # why it must not pass
    honest: bool = False
    problems: dict = field(default_factory=dict)  # the details, by kind
    story: str = ""

    @property
    def refused(self):
        return self.honest and self.status != 0


class CannotMount(Exception):
    pass


@contextmanager
def model_disk(folder, target):
    command = [MODEL_DISK, *cases.disk_options(target), target.name]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            if not server.stdout.readline():
                raise CannotMount
            yield
        finally:
            server.terminate()


def log_text(folder, target):
    command = [MODEL_DISK, "--print", folder / f"{target.name}.log"]
    return subprocess.check_output(command, text=True)


def run_diskspd(command, folder, stop):
    """The model's clock is that of time.monotonic()."""
    stopped = None
    with open(folder / "result.xml", "w") as out, open(folder / "errors", "w") as err:
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
    # Where that is allowed, the load goes ahead of the oracles of the other cases.
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, process.pid, -10)
    try:
        if stop:
            time.sleep(stop[0])
            process.send_signal(signal.SIGSTOP)
            began = time.monotonic()
            time.sleep(stop[1])
            stopped = (began, time.monotonic())
            process.send_signal(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=120)
    finally:
        process.kill()
    return Ran(process.returncode, process.pid, stopped, time.monotonic())


def judge(case, diskspd, folder):
    limits = [word for limit in case.limits for word in ("--require", str(limit))]
    command = [diskspd, "-X", "profile.xml", "-Rxml", "--quiet", *limits]
    command += ["--repeat", str(case.repeats)] if case.repeats > 1 else []
    command += [word for t in case.targets for word in ("--overwrite", f"{t.name}/disk")]
    (folder / "profile.xml").write_text(cases.profile_xml(case))
    with ExitStack() as disks:
        for target in case.targets:
            disks.enter_context(model_disk(folder, target))
        ran = run_diskspd(command, folder, case.stop)
    story = [shlex.join(["model-disk", *cases.disk_options(t), t.name]) for t in case.targets]
    story += [cases.profile_xml(case), shlex.join(command), (folder / "errors").read_text().strip()]
    outcome = Outcome(case.seed, case.fault, ran.status, story="\n".join(filter(None, story)))
    if ran.status not in VERDICT_STATUSES:
        outcome.problems["no verdict"] = f"status {ran.status}"
        return outcome

    logs = {t.name: oracle.parse_log(log_text(folder, t)) for t in case.targets}
    runs = oracle.split_runs(case, logs, ran.pid, ran.exited)
    if not 0 < len(runs) <= case.repeats:
        outcome.problems["no verdict"] = f"the log shows {len(runs)} runs"
        return outcome
    outcome.reasons = oracle.reasons_to_fail(case, runs, ran.stopped)
    outcome.honest = not outcome.reasons and oracle.is_honest(case, runs)
    figures = "; ".join(text for _, text in outcome.reasons)
    if outcome.reasons and ran.status == 0:
        outcome.problems["false pass"] = figures
    elif outcome.reasons:
        again = [diskspd, "--report", "result.xml", *limits]
        if subprocess.run(again, cwd=folder, capture_output=True).returncode == 0:
            outcome.problems["false pass by --report"] = figures

    result = ElementTree.parse(folder / "result.xml")
    outcome.story += "\n" + result.findtext("Experiment/Answer", "")
    for run, summary in zip(runs, result.iterfind("TimeSpan/Summary")):
        metrics = {m.get("Name"): float(m.get("Value")) for m in summary.iterfind("Metric")}
        if summary.get("End") == "complete" and not case.stop:
            if wrong := list(oracle.wrong_figures(run, metrics)):
                outcome.problems["wrong figure"] = "; ".join(wrong[:3])
    return outcome


def run_case(seed, diskspd, keep):
    case = cases.draw(seed)
    with tempfile.TemporaryDirectory(prefix="diskspd-property-") as name:
        folder = Path(name)
        outcome = judge(case, diskspd, folder)
        if keep and (outcome.problems or outcome.refused):
            kept = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=keep))
            shutil.copy(folder / "result.xml", kept)
            for target in case.targets:
                (kept / f"{target.name}.txt").write_text(log_text(folder, target))
        return outcome


def print_problems(outcome, options):
    for kind, details in outcome.problems.items():
        print(f"seed {outcome.seed} ({outcome.fault}): {kind}: {details}")
    print(f"    again: BUILD_ROOT={BUILD} {sys.argv[0]} --diskspd {options.diskspd} "
          f"--seed {outcome.seed} --cases 1", flush=True)


def print_table(title, groups):
    print(f"{title:<20}cases  must fail  passed falsely  honest  refused")
    for name, group in groups.items():
        print(f"{name:<20}{len(group):5}{sum(bool(o.reasons) for o in group):11}"
              f"{sum('false pass' in o.problems for o in group):16}"
              f"{sum(o.honest for o in group):8}{sum(o.refused for o in group):9}")


def print_totals(outcomes):
    faults = sorted({o.fault for o in outcomes})
    by_fault = {fault: [o for o in outcomes if o.fault == fault] for fault in faults}
    print_table("fault drawn", by_fault | {"all": outcomes})
    reasons = sorted({kind for o in outcomes for kind, _ in o.reasons})
    print_table("reason to fail", {
        reason: [o for o in outcomes if reason in dict(o.reasons)] for reason in reasons})
    for kind, times in Counter(kind for o in outcomes for kind in o.problems).items():
        print(f"{kind}: {times}")


def shortcomings(outcomes):
    """What is wrong with a series as a whole. It must not pass by testing nothing."""
    honest = sum(o.honest for o in outcomes)
    refused = sum(o.refused for o in outcomes)
    if len(outcomes) >= 1000 and refused >= REFUSED_SHARE * honest:
        yield f"{refused} of {honest} honest cases were refused"
    if len(outcomes) >= 100:
        if honest < len(outcomes) / 20:
            yield f"only {honest} cases were honest"
        # A short series has too few cases of the faults that seldom break a limit.
        telling = {"stall", "fall", "error", "lost", "stop"}
        for fault in telling if len(outcomes) < 1000 else set(cases.FAULTS) - {"none"}:
            if not any(o.reasons for o in outcomes if o.fault == fault):
                yield f"no case with the fault '{fault}' had to fail"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=126, help="how many; one is told in full")
    parser.add_argument("--seed", type=int, default=1, help="of the first case")
    parser.add_argument("--fault", choices=sorted(set(cases.FAULTS)), help="skip the other seeds")
    parser.add_argument("--jobs", type=int, default=12, help="cases at a time")
    parser.add_argument("--diskspd", type=os.path.abspath, default=str(BUILD / "diskspd"))
    parser.add_argument("--keep", metavar="FOLDER", help="for the result and logs of bad cases")
    return parser.parse_args()


def main():
    options = parse_options()
    run = partial(run_case, diskspd=options.diskspd, keep=options.keep)
    seeds = (seed for seed in count(options.seed) if options.fault in (None, cases.fault_of(seed)))
    outcomes = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(run, islice(seeds, options.cases)):
            outcomes.append(outcome)
            if outcome.problems:
                print_problems(outcome, options)
    # A busy machine can break a limit out of the disk's sight, but hardly three times running.
    for outcome in (o for o in outcomes if o.refused):
        answer = f"status {outcome.status}: {outcome.story.splitlines()[-1]}"
        if all(run(outcome.seed).refused for _ in range(2)):
            outcome.problems["honest, and always refused"] = answer
            print_problems(outcome, options)
        else:
            print(f"seed {outcome.seed}: honest, and refused at the first try: {answer}")
    if options.cases == 1:
        print(outcomes[0].story)
        print(f"status {outcomes[0].status}; reasons to fail: {outcomes[0].reasons or 'none'}")
    else:
        print_totals(outcomes)

    # The series counts as one test.
    complaints = [] if options.fault else list(shortcomings(outcomes))
    failed = bool(complaints) or any(o.problems for o in outcomes)
    print(*complaints, "1 failed" if failed else "1 passed", sep="\n")
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotMount:
        print("skipped: cannot mount a FUSE file system")
        sys.exit(SKIPPED)
