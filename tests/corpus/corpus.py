"""Tries a folder of DiskSpd's own files against the build: corpus.py CORPUS BUILD

The folder holds profiles/*.xml, results/*.xml, text/*.txt (real text reports), command-lines.tsv
(arguments, a tab, then ok or error) and sweeps.tsv. Nothing in it is changed, and the only I/O goes
to small files in a temporary folder under BUILD.
"""
import json
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

import layout

ROOT = Path(__file__).resolve().parents[2]
CORPUS, BUILD = (Path(argument).resolve() for argument in sys.argv[1:3])
FORMATS = ["text", "summary", "html", "csv", "json", "markdown", "junit", "series", "xml"]
SHRUNK = ["-d0.1", "-W0", "-C0", "--set", "Path=t.dat", "--set", "FileSize=4M"]


def run(*command, status=0):
    ran = subprocess.run([str(part) for part in command], capture_output=True, text=True,
                         cwd=scratch, timeout=120)
    assert ran.returncode == status, f"status {ran.returncode}, not {status}:\n{ran.stderr}"
    return ran


def diskspd(*arguments, status=0):
    return run(BUILD / "diskspd", *arguments, status=status)


def expect_reloadable(printed):
    saved = Path(scratch, "printed.xml")
    saved.write_text(printed)
    run("xmllint", "--noout", "--schema", ROOT / "schema/profile.xsd", saved)
    assert diskspd("-Rpxml", "-X", saved).stdout == printed, "it changes when printed again"


def check_profile(path):
    if path.name.startswith("storscore"):
        line = path.read_text().split("<Target>")[0].count("\n") + 1
        errors = diskspd("-Rp", "-X", path, status=3).stderr
        assert re.search(rf"{path.name}:{line}: .*Path", errors), errors
        return

    run("xmllint", "--noout", "--schema", ROOT / "schema/profile.xsd", path)
    arguments = ["-Rpxml", "-X", path]
    if path.name.startswith("upstream"):
        arguments += ["--set", "Path=t.dat"]
    if "all-options" in path.name:
        errors = re.findall(r"error: .*", diskspd(*arguments, status=3).stderr)
        assert {error.split()[-1] for error in errors} == {"[V3]", "[V4]", "[V10]"}, errors
        return
    if path.stem.endswith("-raw"):
        assert "Duration is empty" in diskspd(*arguments).stderr
    expect_reloadable(diskspd(*arguments).stdout)


def check_result(path):
    reports = {name: diskspd("--report", path, "-R" + name).stdout for name in FORMATS}
    json.loads(reports["json"])
    ET.fromstring(reports["junit"])
    assert "NaN" not in reports["text"] + reports["html"], "a report holds NaN"
    if "failed" in path.name:
        assert re.search("interrupted|failed", reports["text"]), reports["text"]
        assert "total:" not in reports["text"], "a failed run shows figures"
    else:
        totals = re.findall(r"^total:.*", reports["text"], re.MULTILINE)
        assert len(totals) == 3, totals
        if path.name.startswith("pkb"):
            assert int(float(totals[0].split("|")[3])) == 3030, totals[0]
        for name in ("text", "html"):
            plain = run("xsltproc", ROOT / f"xslt/{name}.xsl", path).stdout
            assert plain == reports[name], f"xsltproc gives another {name} report"
    expect_reloadable(diskspd("-Rpxml", "-X", path).stdout)
    ET.fromstring(diskspd("-X", path, "-Rxml", *SHRUNK).stdout)


def check_text(path):
    real = path.read_text()
    arguments = re.search(r"Command Line: \S+ (.*)", real).group(1).split()
    layout.compare_parameters(real, diskspd(*arguments, "-Rptext").stdout)

    small = arguments[:-1] + ["-c4M", "-t2", "-d0.3", "-D100", "-W0", "-Rxml", "t.dat"]
    result = ET.fromstring(diskspd(*small).stdout)
    layout.transplant_machine(real, result)
    ET.ElementTree(result).write(Path(scratch, "r.xml"))
    layout.compare_results(real, diskspd("--report", "r.xml", "-Rtext").stdout)


def check_command_line(line):
    arguments, verdict = line.split("\t")
    printed = diskspd("-Rp", *arguments.split(), status=0 if verdict == "ok" else 3).stdout
    if verdict == "ok":
        assert printed, "nothing was printed"
        expect_reloadable(diskspd(*arguments.split(), "-Rpxml").stdout)


def check_sweeps(path):
    run(BUILD / "check-sweeps", path)


def try_all(title, check, cases):
    failures = 0 if cases else 1
    for case in cases:
        try:
            check(case)
        except (AssertionError, ValueError, ET.ParseError, subprocess.TimeoutExpired) as fault:
            failures += 1
            print(f"FAIL {case}: {fault}")
    print(f"{title}: {max(len(cases) - failures, 0)} of {len(cases)} as expected")
    return failures


with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
    failed = sum(try_all(*group) for group in [
        ("profiles", check_profile, sorted(CORPUS.glob("profiles/*.xml"))),
        ("results", check_result, sorted(CORPUS.glob("results/*.xml"))),
        ("text reports", check_text, sorted(CORPUS.glob("text/*.txt"))),
        ("command lines", check_command_line,
         (CORPUS / "command-lines.tsv").read_text().splitlines()),
        ("sweeps", check_sweeps, [CORPUS / "sweeps.tsv"]),
    ])
sys.exit(1 if failed else 0)
