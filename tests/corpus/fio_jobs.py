"""Translates real fio commands: fio_jobs.py JOBS BUILD

Each line of JOBS is a JSON object with "source", "args", and "job": the text of job.fio, or null.
Nothing is run, and no target is looked at.
"""
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

JOBS, BUILD = (Path(argument).resolve() for argument in sys.argv[1:3])
# A job with one of these is meant to be refused; docs/from-fio.md says why.
NEVER_TAKEN = re.compile(r"exec_p|ioscheduler|_unaligned|random_distribution=(pareto|normal)")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, cwd=scratch, timeout=60)


def refusal(entry):
    """None if the entry translates, else the option that is refused."""
    Path(scratch, "job.fio").write_text(entry["job"] or "")
    ran = run(BUILD / "diskspd-fio", "--parse-only", *entry["args"])
    assert [path.name for path in Path(scratch).iterdir()] == ["job.fio"], "files were made"
    if ran.returncode == 0:
        assert not ran.stdout + ran.stderr, ran.stdout + ran.stderr
        return None
    named = re.search(r"error: .*?: (\w+)(=\S+)? is refused: ", ran.stderr)
    assert ran.returncode == 3 and named, f"status {ran.returncode}: {ran.stderr}"
    return named.group(1)


def check_conversion():
    """The brief profile must mean all that the job file does."""
    brief = run(BUILD / "diskspd", "-X", "job.fio", "-Rpxml", "--brief")
    assert brief.returncode == 0, brief.stderr
    saved = Path(scratch, "brief.xml")
    saved.write_text(brief.stdout)
    flat = [run(BUILD / "diskspd", "-X", name, "-Rpxml").stdout for name in ("job.fio", saved)]
    saved.unlink()
    assert flat[0] and flat[0] == flat[1], "the converted profile is another"


entries = [json.loads(line) for line in JOBS.read_text().splitlines()]
translated = by_design = faults = 0
with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
    for entry in entries:
        meant_to_be_refused = NEVER_TAKEN.search(" ".join(entry["args"]) + (entry["job"] or ""))
        try:
            option = refusal(entry)
            assert option or not meant_to_be_refused, "it should have been refused"
            if option:
                by_design += bool(meant_to_be_refused)
                print(f"refused for {option}: {entry['source']}")
            elif entry["job"]:
                check_conversion()
            translated += not option
        except AssertionError as fault:
            faults += 1
            print(f"FAIL {entry['source']}: {fault}")
print(f"fio jobs: {translated} of {len(entries)} translate ({translated / len(entries):.1%}); "
      f"{by_design} are refused by design, and {len(entries) - translated - by_design} otherwise")
sys.exit(1 if faults or translated < 0.98 * (len(entries) - by_design) else 0)
