"""Measures diskspd beside its peers. Run it on a quiet machine, through `make bench`.

A missed goal is printed, not an error: the status is 1 only if something could not be measured.
"""
import argparse
import os
import platform
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, Iterator

import files
import histories
import hosts
import jobs
import overhead
import scale
import speed
import timing
import traces
from figures import Figure
from tools import FILE_MIB, ToolFailed, Tools

CASES: dict[str, Callable[[Tools], Iterator[Figure]]] = {
    **overhead.CASES,
    'reads/batched': speed.batched,
    'reads/single': speed.single,
    'reads/defaults': speed.defaults,
    'reads/direct': speed.direct,
    'reads/two-cores': speed.two_threads,
    'reads/median': speed.honest_median,
    'writes/random': speed.random_writes,
    'writes/unique': speed.unique_writes,
    'writes/verified': speed.verified_writes,
    'writes/preparation': speed.preparation,
    **jobs.CASES,
    'files/stat': files.stat,
    'files/open-read-close': files.open_read_close,
    'files/create-delete': files.create_delete,
    'files/fio-stat': files.fio_stat,
    'files/fio-create': files.fio_create,
    'files/fio-delete': files.fio_delete,
    'files/preparation': files.preparation,
    'pacing/throttle': timing.throttle,
    'pacing/rate': timing.open_loop,
    'pacing/think': timing.think_time,
    'scale/threads': scale.threads,
    'scale/spans': scale.time_spans,
    'scale/reports': scale.reports,
    'scale/thousand': histories.thousand,
    'scale/steps': histories.steps,
    'scale/duration': scale.long_run,
    'cost/checks': scale.checks,
    'cost/live': speed.live,
    'cost/rendering': scale.rendering,
    'traces/record': traces.sqlite,
    'traces/fit': traces.fitting,
    'hosts/gather': hosts.gather,
    'hosts/skew': hosts.skew,
    'hosts/quiet': hosts.quiet,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog='Cases: ' + ' '.join(CASES))
    parser.add_argument('words', nargs='*', help='run the cases whose names contain one of these')
    parser.add_argument('--build', type=Path, default=Path('build'), help='the build folder')
    parser.add_argument('--fio', default='fio', help='the fio to compare with')
    parser.add_argument('--folder', type=Path, help='on the disk to use; default: the build folder')
    parser.add_argument('--rounds', type=int, default=5, help='turns for each contender')
    parser.add_argument('--seconds', type=float, default=1, help='the length of a turn')
    parser.add_argument('--verbose', action='store_true', help='show each command')
    return parser.parse_args()


def describe_machine(tools: Tools) -> None:
    model = re.search(r'model name\s*: (.*)', Path('/proc/cpuinfo').read_text())
    print(f'{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, '
          f'Linux {platform.release()}, {tools.run([tools.fio_program, "--version"]).read_text()}'
          f'Medians (and ranges) of {tools.rounds} turns of {tools.seconds:g} s '
          f'on a {FILE_MIB} MiB file, unless a case says otherwise.')


def run_cases(tools: Tools, names: list[str]) -> int:
    met = missed = broken = 0
    for name in names:
        print(f'\n{name}: {CASES[name].__doc__}', flush=True)
        try:
            for figure in CASES[name](tools):
                print(figure, flush=True)
                met += figure.has_goal and not figure.missed
                missed += figure.missed
        except (ToolFailed, OSError) as failure:
            print(f'  not measured: {failure}')
            broken += 1
    print(f'\n{met} goals met, {missed} missed, {broken} cases not measured')
    return 1 if broken else 0


def main() -> int:
    arguments = parse_arguments()
    names = [name for name in CASES if any(word in name for word in arguments.words or [''])]
    if not names:
        sys.exit('No such case. There are: ' + ' '.join(CASES))
    fio = os.path.abspath(arguments.fio) if '/' in arguments.fio else arguments.fio
    with (TemporaryDirectory(prefix='bench-', dir=arguments.folder or arguments.build) as folder,
          TemporaryDirectory(prefix='diskspd-bench-', dir='/dev/shm') as memory_folder):
        tools = Tools(arguments.build.resolve(), fio, Path(folder).resolve(), Path(memory_folder),
                      arguments.seconds, arguments.rounds, arguments.verbose)
        describe_machine(tools)
        return run_cases(tools, names)


if __name__ == '__main__':
    sys.exit(main())
