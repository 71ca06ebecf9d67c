"""The CPU that one job file costs for each I/O, under fio and under diskspd-fio."""
import json
from typing import Callable, Iterator

from figures import Figure, alternate, ratios
from tools import FILE_MIB, Tools

RANDOM_READS = 'rw=randread bs=4k'
CACHED = 'invalidate=0'
QUEUED = f'{RANDOM_READS} iodepth=32'
SIZED_LOOPS = 4

JOBS = {
    'psync': f'{RANDOM_READS} {CACHED}',
    'psync-direct': f'{RANDOM_READS} direct=1',
    'libaio': f'{QUEUED} ioengine=libaio direct=1',
    'io_uring': f'{QUEUED} ioengine=io_uring direct=1',
    'io_uring-cached': f'{QUEUED} ioengine=io_uring {CACHED}',
    'random-writes': f'rw=randwrite bs=4k {CACHED}',
    'direct-writes': 'rw=randwrite bs=4k ioengine=libaio iodepth=32 direct=1',
    'sequential-reads': f'rw=read bs=4k {CACHED}',
    'sequential-writes': f'rw=write bs=64k {CACHED}',
    'files': f'{RANDOM_READS} {CACHED} nrfiles=16',
}


def cpu_us_per_io(tools: Tools, command: list[str]) -> float:
    """By each program's own report, which covers the job's thread while it runs."""
    text = tools.run([*command, '--output-format=json']).read_text()
    job, = json.loads(text[text.index('{'):])['jobs']
    ios: int = job['read']['total_ios'] + job['write']['total_ios']
    busy_us: float = (job['usr_cpu'] + job['sys_cpu']) / 100 * job['job_runtime'] * 1000
    return busy_us / ios


def compare(tools: Tools, name: str, options: str) -> Iterator[Figure]:
    # Cached writes go to tmpfs, where no write-back competes with the next turn.
    folder = tools.memory_folder if 'write' in options and CACHED in options else tools.folder
    path = tools.folder / 'job.fio'
    path.write_text(f'[{name}]\ndirectory={folder}\nsize={FILE_MIB}m\n'
                    + '\n'.join(options.split()) + '\n')
    ours = [str(tools.build / 'diskspd-fio'), str(path)]
    theirs = [tools.fio_program, str(path)]
    # Both then use the files that we laid out, and fio leaves nothing that our guards would keep.
    tools.run(ours)
    files = list(folder.glob(f'{name}.0.*'))
    if CACHED in options:
        for file in files:
            file.read_bytes()
    consent = [f'--diskspd-overwrite={file}' for file in files]
    our_us, their_us = alternate(tools.rounds, lambda: cpu_us_per_io(tools, ours + consent),
                                 lambda: cpu_us_per_io(tools, theirs))
    for file in files:
        file.unlink()
    yield Figure(f'{name}: CPU µs per I/O, ours', our_us)
    yield Figure(f'{name}: ours / fio', ratios(our_us, their_us), at_most=1)


def case(options: str) -> Callable[[Tools], Iterator[Figure]]:
    def measure(tools: Tools) -> Iterator[Figure]:
        timed = f'time_based runtime={round(tools.seconds * 1000)}ms'
        sized = f'loops={SIZED_LOOPS if CACHED in options else 1}'
        for name, length in (('timed', timed), ('sized', sized)):
            yield from compare(tools, name, f'{options} {length}')
            if 'rw=rand' in options:
                yield from compare(tools, f'{name}-no-map', f'{options} {length} norandommap')

    measure.__doc__ = options
    return measure


CASES = {f'jobs/{name}': case(options) for name, options in JOBS.items()}
