#!/usr/bin/env -S python3 -B
"""Runs random jobs through fio and through diskspd-fio, each on a model file system of its own, and
compares the requests that arrived, the files that are left, and the counts in the JSON reports."""
import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict, namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jobs

BUILD = Path(os.environ.get("BUILD_ROOT", Path(__file__).resolve().parents[2] / "build")).resolve()
MODEL_DISK = BUILD / "tests/model-disk"
SKIPPED = 77
KEPT_FLAGS = {"read": os.O_DIRECT, "write": os.O_DIRECT | os.O_SYNC}

Request = namedtuple("Request", "path op offset length flags thread arrival reply")
Run = namedtuple("Run", "requests report files")


class CannotMount(Exception):
    pass


class Differs(Exception):
    pass


def read_log(path, main_thread):
    """Both programs lay files out on their main thread, or on others that have ended by then."""
    for line in subprocess.check_output([MODEL_DISK, "--print", path], text=True).splitlines():
        words = line.split()
        if words[2] in ("read", "write", "flush", "trim") and int(words[5]) != main_thread:
            flags = int(words[9], 8) & KEPT_FLAGS.get(words[2], 0)
            yield int(words[8]), Request(words[12].lstrip("/"), words[2], int(words[3]),
                                         int(words[4]), flags, int(words[5]), int(words[0]),
                                         int(words[1]))


def run(program, case_jobs, arguments, folder):
    ours = program != "fio"
    mount = folder / ("ours" if ours else "theirs")
    server_command = [MODEL_DISK, "--files", "--service-us", "200"] + ["--workers-only"] * ours
    with subprocess.Popen([*server_command, mount], stdout=subprocess.PIPE) as server:
        try:
            if not server.stdout.readline():
                raise CannotMount
            for job in case_jobs:
                for name, size in job.existing.items():
                    with open(mount / name, "w") as file:
                        file.truncate(size)
            with subprocess.Popen([program, "--output-format=json", *arguments], cwd=mount,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                  text=True) as process:
                out, err = process.communicate()
            files = {path.name: path.stat().st_size for path in mount.iterdir()}
        finally:
            server.terminate()
    if process.returncode or (ours and err):
        raise Differs(f"{program} gave status {process.returncode}: {err}")
    log = list(read_log(f"{mount}.log", process.pid))
    # fio may print a note before its report.
    report = json.loads(out if ours else out[out.index("{"):])
    return Run([request for background, request in log if not background], report, files)


def expect_same(what, theirs, ours):
    if theirs == ours:
        return
    if isinstance(theirs, Counter):
        theirs, ours = sorted(theirs - ours), sorted(ours - theirs)
        what += f", of which {len(theirs)} are only fio's and {len(ours)} only ours"
    raise Differs(f"{what}:\n    fio  {str(theirs)[:400]}\n    ours {str(ours)[:400]}")


def transfers(requests):
    return [request for request in requests if request.op != "flush"]


def sequences(job, requests):
    """Of each clone. Under io_uring the kernel's threads may submit, so clones cannot be told."""
    by_thread = defaultdict(list)
    for request in requests if job.clones == 1 else transfers(requests):
        by_thread[request.thread if job.clones > 1 else 0].append(
            ("flush",) if request.op == "flush" else request[:4])
    return sorted(by_thread.values())


def check_range(job, requests):
    for request in requests:
        if (request.offset < job.start or request.offset + request.length > job.end
                or request.length not in job.sizes):
            raise Differs(f"{request} is not of the job")


def check_mix(job, requests):
    writes = sum(request.op == "write" for request in requests)
    expected = job.write_share * len(requests)
    if abs(writes - expected) > 5 * math.sqrt(expected * (1 - job.write_share)):
        raise Differs(f"{writes} of {len(requests)} requests are writes")


def check_timed(job, requests):
    """Alone on one file, a job with one size and one request at a time covers it in each pass."""
    if (job.clones > 1 or len(job.sizes) > 1 or job.options["rw"] == "rw"
            or "norandommap" in job.options or len({request.path for request in requests}) > 1
            or (job.options["ioengine"] not in jobs.SYNCHRONOUS and job.options["iodepth"] > 1)):
        return
    blocks = (job.end - job.start) // min(job.sizes)
    offsets = [request.offset for request in requests]
    for first in range(0, len(offsets), blocks):
        one_pass = offsets[first:first + blocks]
        if len(set(one_pass)) < len(one_pass) or not (job.is_random
                                                      or one_pass == sorted(one_pass)):
            raise Differs(f"a pass is {one_pass}")


def compare_requests(job, theirs, ours):
    def tally(requests, *members):
        return Counter(tuple(getattr(request, m) for m in members) for request in requests)

    their_io, our_io = transfers(theirs), transfers(ours)
    if not their_io:
        raise Differs("fio issued nothing")
    for op in {r.op for r in their_io} & {r.op for r in our_io}:
        expect_same(f"the flags of {op}s", *({r.flags for r in io if r.op == op}
                                             for io in (their_io, our_io)))
    for requests in (their_io, our_io):
        check_range(job, requests)
        # Over several files fio strays from the mix.
        if requests is our_io or not job.has_several_files:
            check_mix(job, requests)
        if job.fixed == jobs.RANGE:
            check_timed(job, requests)
    if job.fixed <= jobs.BYTES:
        slack = 0 if job.fixed < jobs.BYTES else max(job.sizes) * job.clones * 9
        their_bytes, our_bytes = (sum(r.length for r in io) for io in (their_io, our_io))
        if abs(their_bytes - our_bytes) > slack:
            expect_same("the bytes", their_bytes, our_bytes)
    if job.fixed <= jobs.AMOUNT:
        expect_same("the sizes", tally(their_io, "length"), tally(our_io, "length"))
        expect_same("the flushes", len(theirs) - len(their_io), len(ours) - len(our_io))
    if job.fixed <= jobs.PLACES:
        members = ("path", "offset", "length") + ("op",) * (job.fixed <= jobs.REQUESTS)
        expect_same("the requests", tally(their_io, *members), tally(our_io, *members))
    if job.fixed == jobs.SEQUENCE and (job.clones == 1 or job.options["ioengine"] != "io_uring"):
        for pair in zip(sequences(job, theirs), sequences(job, ours)):
            at = next((i for i, (a, b) in enumerate(zip(*pair)) if a != b), None)
            if at is not None:
                expect_same(f"the order, from request {at}", pair[0][at:], pair[1][at:])


def counts(results, directions):
    return [(sum(result[direction]["total_ios"] for direction in directions),
             sum(result[direction]["io_bytes"] for direction in directions)) for result in results]


def compare_reports(job, theirs, ours, our_requests):
    for direction in ("read", "write"):
        logged = [request.length for request in our_requests if request.op == direction]
        reported = tuple(map(sum, zip(*counts(ours, [direction]))))
        # A request that is made ready in time, but submitted after it, is not counted.
        depth = 1 if job.options["ioengine"] in jobs.SYNCHRONOUS else job.options["iodepth"]
        most_missing = job.clones * depth if job.fixed == jobs.RANGE else 0
        if reported != (len(logged), sum(logged)) and not (
                0 < len(logged) - reported[0] <= most_missing):
            raise Differs(f"{len(logged)} {direction}s arrived, but it reports {reported}")
    if job.fixed <= jobs.AMOUNT:
        for directions in [["read", "write"]] if job.mixed else [["read"], ["write"]]:
            expect_same(f"the counts of {directions}", counts(theirs, directions),
                        counts(ours, directions))
        expect_same("the counts of flushes", *(
            [(result["sync"]["lat_ns"]["N"], result["sync"]["total_ios"]) for result in side]
            for side in (theirs, ours)))


def compare(case_jobs, theirs, ours):
    def of_job(job, side):
        return ([request for request in side.requests if request.path.startswith(job.name + ".")],
                [result for result in side.report["jobs"] if result["jobname"] == job.name])

    expect_same("the results", *([(result["jobname"], result["groupid"], result["error"],
                                   result.get("job options", {})) for result in side.report["jobs"]]
                                 for side in (theirs, ours)))
    expect_same("the files", theirs.files.keys(), ours.files.keys())
    last_reply = 0
    for job in case_jobs:
        (their_requests, their_results), (our_requests, our_results) = (
            of_job(job, side) for side in (theirs, ours))
        try:
            compare_requests(job, their_requests, our_requests)
            compare_reports(job, their_results, our_results, our_requests)
            # The model has no fallocate, so fio's files grow only by what is written.
            if job.fixed <= jobs.PLACES and not {"io_size", "number_ios"} & job.options.keys():
                expect_same("the blocks of the files", *(
                    {name: size // min(job.sizes) for name, size in side.files.items()
                     if name.startswith(job.name + ".")} for side in (theirs, ours)))
            if "stonewall" in job.options and our_requests[0].arrival < last_reply:
                raise Differs("it did not wait for the jobs before it")
        except Differs as difference:
            raise Differs(f"job {job.name}: {difference}") from None
        last_reply = max(last_reply, *(request.reply for request in our_requests))


def run_case(seed):
    """Returns how closely each job was compared, and what differed."""
    case_jobs, arguments, text = jobs.random_case(seed)
    with tempfile.TemporaryDirectory(prefix="diskspd-differential-") as scratch:
        folder = Path(scratch)
        (folder / "job.fio").write_text(text)
        try:
            compare(case_jobs, *(run(program, case_jobs, arguments, folder)
                                 for program in ("fio", BUILD / "diskspd-fio")))
        except Differs as difference:
            return [], f"seed {seed}: {' '.join(text.split() or arguments)}\n  {difference}"
    return [job.fixed for job in case_jobs], None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1, help="of the first case")
    parser.add_argument("--jobs", type=int, default=4, help="cases at a time")
    options = parser.parse_args()
    version = shutil.which("fio") and subprocess.check_output(["fio", "--version"], text=True)
    # Later versions count some things otherwise.
    if version != "fio-3.33\n":
        print("skipped: fio 3.33 is not installed")
        return SKIPPED

    levels, failed = Counter(), 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for compared, difference in pool.map(run_case, range(options.seed,
                                                             options.seed + options.cases)):
            levels.update(compared)
            if difference:
                failed += 1
                print(difference, flush=True)
    print(f"{sum(levels.values())} jobs agree with fio: {levels[jobs.SEQUENCE]} in order, "
          f"{levels[jobs.REQUESTS] + levels[jobs.PLACES]} more in every offset, "
          f"{levels[jobs.AMOUNT] + levels[jobs.BYTES]} in amount, {levels[jobs.RANGE]} in range")
    print(f"{options.cases - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotMount:
        print("skipped: cannot mount a FUSE file system")
        sys.exit(SKIPPED)
