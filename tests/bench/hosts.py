"""What many ranks cost. They all run here, in a network namespace that has only loopback."""
import os
import shlex
import xml.etree.ElementTree as ET
from statistics import mean
from typing import Iterator

from figures import Figure
from tools import ToolFailed, Tools

LOAD = '-Su -b4K -r -w30 -t4 -o4 -g50i -L -W0 -Rxml'


def summary(tools: Tools, ranks: int, flags: str) -> ET.Element:
    """Leaves each rank's peak memory in KiB, and its user and kernel seconds, in costRANK."""
    program = tools.build / 'diskspd-mpi'
    if not program.exists():
        raise ToolFailed(f'{program} is missing; `make mpi` builds it')
    rank = ['sh', '-c', 'exec time -f "%M %U %S" -o "cost$OMPI_COMM_WORLD_RANK" "$@"', 'rank',
            str(program), *flags.split(), str(tools.data_file())]
    launch = ['mpirun', '--allow-run-as-root', '--oversubscribe', '--bind-to', 'none',
              '-n', str(ranks), *rank]
    isolate = ['unshare', '--net'] + (['--map-root-user'] if os.geteuid() else [])
    output = tools.run([*isolate, 'sh', '-c', f'ip link set lo up && exec {shlex.join(launch)}'], 2)
    return next(ET.parse(output).iterfind('TimeSpan/Summary'))


def leader_cost(tools: Tools) -> tuple[float, float]:
    """MiB and CPU seconds."""
    kib, user, kernel = map(float, (tools.folder / 'cost0').read_text().split())
    return kib / 1024, user + kernel


def gather(tools: Tools) -> Iterator[Figure]:
    """4 against 32 ranks of four threads, for 10 s of mixed direct I/O with -L and -D"""
    for ranks in (4, 32):
        others = summary(tools, ranks, f'{LOAD} -D -d10').findall('Rank')[1:]
        sent = mean(int(rank.attrib['GatheredBytes']) for rank in others)
        yield Figure(f'KiB gathered from each of {ranks} ranks', [sent / 1024])
        yield Figure(f'MiB on rank 0 of {ranks}', [leader_cost(tools)[0]])
        result_bytes = (tools.folder / 'stdout').stat().st_size
        yield Figure(f'KiB of result for {ranks}', [result_bytes / 1024])


def skew(tools: Tools) -> Iterator[Figure]:
    """From the first of 8 ranks' start of measuring to the last one's"""
    runs = [summary(tools, 8, f'{LOAD} -d0.2') for _ in range(2 * tools.rounds)]
    yield Figure('ms', [float(run.attrib['StartSkewMilliseconds']) for run in runs], at_most=10)


def quiet(tools: Tools) -> Iterator[Figure]:
    """CPU time of rank 0 of 8 while it measures 1 IOPS: a run of 11 s less one of 1 s"""
    seconds = []
    for length in (1, 11):
        summary(tools, 8, f'-Su -b4K -g1i -W0 -Rxml -d{length}')
        seconds.append(leader_cost(tools)[1])
    yield Figure('% of a core', [(seconds[1] - seconds[0]) / 10 * 100], at_most=1)
