"""Runs each contender once and reads its figures."""
import json
import os
import shlex
import subprocess
import time
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path

FILE_MIB = 256
SMALL_FILE_MIB = 8  # the processor's cache holds it, so no cache miss hides a tool's own cost


class ToolFailed(Exception):
    """A contender could not be measured."""


@dataclass(frozen=True)
class Speed:
    iops: float
    cpu_us_per_io: float = 0
    median_us: float = 0
    mean_us: float = 0
    depth: float = 0


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float
    output: Path


@dataclass(frozen=True)
class Tools:
    build: Path
    fio_program: str
    folder: Path  # on a disk
    memory_folder: Path  # on tmpfs, where writing costs no write-back
    seconds: float
    rounds: int
    verbose: bool

    def start(self, command: list[str], cpus: int) -> 'subprocess.Popen[bytes]':
        """Pinned to the last CPUs, since the first takes most interrupts."""
        allowed = sorted(os.sched_getaffinity(0))[-cpus:]
        if self.verbose:
            print('    $ taskset -c', ','.join(map(str, allowed)), shlex.join(command))
        with open(self.folder / 'stdout', 'wb') as out, open(self.folder / 'stderr', 'wb') as err:
            return subprocess.Popen(command, stdout=out, stderr=err, cwd=self.folder,
                                    preexec_fn=lambda: os.sched_setaffinity(0, allowed))

    def finish(self, process: 'subprocess.Popen[bytes]') -> Path:
        if process.wait() != 0:
            raise ToolFailed(f'{process.args!r} gave status {process.returncode}: '
                             + (self.folder / 'stderr').read_text())
        return self.folder / 'stdout'

    def run(self, command: list[str], cpus: int = 1) -> Path:
        return self.finish(self.start(command, cpus))

    def cost(self, command: list[str], cpus: int = 2) -> Cost:
        """Through time(1): a direct child would inherit this interpreter's peak memory."""
        peak = self.folder / 'peak'
        began = time.monotonic()
        output = self.run(['time', '-f', '%M', '-o', str(peak), *command], cpus)
        return Cost(time.monotonic() - began, int(peak.read_text()) / 1024, output)

    def diskspd(self, flags: str, *targets: Path) -> list[str]:
        return [str(self.build / 'diskspd'), *flags.split(), *map(str, targets)]

    def data_file(self, folder: Path | None = None, mib: int = FILE_MIB) -> Path:
        """Written in full, and in the page cache."""
        path = (folder or self.folder) / f'data-{mib}'
        if not path.exists():
            self.run(self.diskspd(f'-c{mib}M -W0 -d0.01', path))
        with open(path, 'rb') as file:
            while file.read(1 << 20):
                pass
        return path

    def metrics(self, flags: str, target: Path, cpus: int = 1) -> dict[str, float]:
        return self.summary(self.diskspd(f'-W0 -d{self.seconds} -L -Rxml {flags}', target), cpus)

    def summary(self, command: list[str], cpus: int = 1) -> dict[str, float]:
        summary = ET.parse(self.run(command, cpus)).iterfind('TimeSpan/Summary/Metric')
        return {metric.attrib['Name']: float(metric.attrib['Value']) for metric in summary}

    def ours(self, flags: str, target: Path, cpus: int = 1) -> Speed:
        metrics = self.metrics(flags, target, cpus)
        return Speed(metrics['iops'], metrics['cpu_us_per_io'], metrics['p50'] * 1000,
                     metrics['mean'] * 1000, metrics['depth'])

    def fio(self, options: str, target: Path, cpus: int = 1) -> Speed:
        return self.fio_job([f'--filename={target}', '--time_based',
                             f'--runtime={round(self.seconds * 1000)}ms', *options.split()], cpus)

    def fio_job(self, options: list[str], cpus: int = 1) -> Speed:
        """Always with page-aligned buffers and no map of the blocks done, which both favour it."""
        command = [self.fio_program, '--name=bench', '--thread', '--invalidate=0', '--iomem=mmap',
                   '--norandommap', '--output-format=json', *options]
        text = self.run(command, cpus).read_text()
        jobs = json.loads(text[text.index('{'):])['jobs']
        iops = sum(job['read']['iops'] + job['write']['iops'] for job in jobs)
        busy_percent = sum(job['usr_cpu'] + job['sys_cpu'] for job in jobs)
        return Speed(iops, busy_percent / 100 * 1e6 / iops)

    def bare(self, depth: int, target: Path, *words: str) -> Speed:
        command = [str(self.build / 'tests/bench/bare'), str(target), str(self.seconds), str(depth)]
        return Speed(float(self.run([*command, *words]).read_text()))
