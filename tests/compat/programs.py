"""The two programs: OLD, built from the release, and NEW, built from the working tree."""
import functools
import os
import re
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ['BUILD_ROOT'])
COMMIT = os.environ['COMMIT']
EXACT = bool(os.environ.get('EXACT'))

# Ends a test that would otherwise wait for ever. Nothing healthy comes near it.
PATIENCE_S = 120

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != 'DISKSPD_OVERWRITE'}
OPEN_MPI = {
    'OMPI_ALLOW_RUN_AS_ROOT': '1',
    'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
    'OMPI_MCA_rmaps_base_oversubscribe': '1',
    'OMPI_MCA_hwloc_base_binding_policy': 'none',
    'OMPI_MCA_pml': 'ob1',
    'OMPI_MCA_btl': 'self,vader',
}


@functools.lru_cache(maxsize=None)
def is_ancestor(earlier, later):
    """A commit counts as its own ancestor."""
    status = subprocess.run(['git', 'merge-base', '--is-ancestor', earlier, later],
                            cwd=SOURCE).returncode
    assert status in (0, 1), f'git cannot relate {earlier} and {later}'
    return status == 0


def release_has(commit):
    return is_ancestor(commit, COMMIT)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, 'gave up waiting'
        time.sleep(0.001)


def contents(stream):
    descriptor = stream.fileno()
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors='replace')


@dataclass
class Ran:
    command: str
    folder: Path
    status: int
    out: str
    err: str

    def expect(self, *statuses):
        assert self.status in statuses, (
            f'status {self.status}, not {statuses}, in {self.folder}: {self.command}\n{self.err}')
        return self

    def read(self, name):
        return (self.folder / name).read_text()


class Job:
    """A started program. Leaving a `with` block kills it if it still runs."""

    def __init__(self, program, line, folder, stdin, env, ranks, wrapper):
        self.program, self.folder, self.words = program, folder, shlex.split(line)
        self.command = f'{program.binary} {line}'
        folder.mkdir(parents=True, exist_ok=True)
        # The same name for both, since results hold the command line.
        executable, arguments = program.binary, ['diskspd']
        if ranks:
            executable = 'mpirun'
            arguments = ['mpirun', '-n', str(ranks), f'{program.binary}-mpi']
        elif wrapper:
            executable, arguments = wrapper[0], [*wrapper, program.binary]
        # Files in memory never fill up, so a job goes on while another is waited for.
        self.streams = [open(os.memfd_create('stream'), 'w+') for _ in range(3)]
        self.streams[0].write(stdin)
        self.streams[0].seek(0)
        self.process = subprocess.Popen(
            arguments + self.words, executable=executable, cwd=folder,
            env={**ENVIRONMENT, **OPEN_MPI, **env},
            stdin=self.streams[0], stdout=self.streams[1], stderr=self.streams[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        for stream in self.streams:
            stream.close()

    def ended(self):
        return self.process.poll() is not None

    def written(self, name):
        """What a file holds so far."""
        try:
            return (self.folder / name).read_text(errors='replace')
        except FileNotFoundError:
            return ''

    def printed(self):
        """On either stream, so far."""
        return ''.join(map(contents, self.streams[1:]))

    def kill_when(self, condition, number=signal.SIGKILL):
        """Also returns if the program ends first."""
        wait_until(lambda: self.ended() or condition())
        self.process.send_signal(number)
        return self.finish()

    def finish(self):
        wait_until(self.ended)
        out, err = map(contents, self.streams[1:])
        if self.process.returncode != 3:
            self.program.accepted.update(self.words)
        self.program.statuses.add(self.process.returncode)
        return Ran(self.command, self.folder, self.process.returncode, out,
                   err.replace(str(self.folder), 'FOLDER'))


class Program:
    def __init__(self, name, tree, build):
        self.name, self.tree, self.binary = name, tree, build / 'diskspd'
        # What the session has exercised, for coverage_test.py.
        self.accepted, self.statuses = set(), set()

    def start(self, line, folder, stdin='', env=None, ranks=0, wrapper=()):
        return Job(self, line, folder, stdin, env or {}, ranks, wrapper)

    def run(self, line, folder, **options):
        with self.start(line, folder, **options) as job:
            return job.finish()


OLD = Program('old', BUILD / 'compat' / COMMIT, BUILD / 'compat' / COMMIT / 'build')
NEW = Program('new', SOURCE, BUILD)


def both(line, folder, files=None, **options):
    """Runs a command with each program at once, in folder/old and folder/new, which get `files`."""
    for side in ('old', 'new'):
        (folder / side).mkdir(parents=True, exist_ok=True)
        for name, text in (files or {}).items():
            (folder / side / name).write_text(text)
    with OLD.start(line, folder / 'old', **options) as old, \
            NEW.start(line, folder / 'new', **options) as new:
        return old.finish(), new.finish()


def unpaused(attempt):
    """Calls `attempt`, which returns what it ran, again if the machine held a run up for so long
    that the check `paused` withholds its verdict."""
    for _ in range(5):
        rans = attempt()
        if not any(re.search(r'(?m)^Trust: .*\bpaused\b', ran.out) for ran in rans):
            break
    return rans


def agree(line, folder, statuses=(0,), **options):
    """As both(); the release must end with one of the statuses, and the program with the same."""
    old, new = unpaused(lambda: both(line, folder, **options))
    return old.expect(*statuses), new.expect(old.status)
