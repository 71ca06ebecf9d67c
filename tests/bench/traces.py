"""What recording costs a program, and how fast a trace is fitted."""
from pathlib import Path
from typing import Iterator

from figures import Figure, alternate, ratios
from tools import ToolFailed, Tools

COMMITS = {'delete': 10_000, 'wal': 50_000}
MILLION = 1_000_000


def recorder(tools: Tools, method: str) -> list[str]:
    program = tools.build / 'diskspd-record'
    if not program.exists():
        raise ToolFailed('diskspd-record needs libbpf and clang to be built')
    return [str(program), '--with', method, '--out', str(tools.folder / 'trace'), '--']


def commit_seconds(tools: Tools, before: list[str], mode: str, commits: int) -> float:
    """Of one commit. By SQLite's own clock, so without the recorder's start and closing screen."""
    now = "SELECT (julianday('now') - 2460000) * 86400;\n"
    script = tools.folder / 'commits.sql'
    script.write_text(f'PRAGMA journal_mode={mode}; PRAGMA synchronous=FULL;\n'
                      'CREATE TABLE t(id INTEGER PRIMARY KEY, text);\n' + now
                      + 'INSERT INTO t(text) VALUES(randomblob(100));\n' * commits + now)
    for old in tools.memory_folder.glob('bench.db*'):
        old.unlink()
    output = tools.run([*before, 'sqlite3', str(tools.memory_folder / 'bench.db'),
                        f'.read {script}'], cpus=2)
    if 'lost' in (tools.folder / 'stderr').read_text().split():
        raise ToolFailed('the recorder lost events')
    began, ended = map(float, output.read_text().split()[-2:])
    return (ended - began) / commits


def sqlite(tools: Tools) -> Iterator[Figure]:
    """SQLite commits single rows on tmpfs, alone and recorded"""
    for mode, commits in COMMITS.items():
        alone, ebpf, strace = alternate(
            tools.rounds, lambda: commit_seconds(tools, [], mode, commits),
            lambda: commit_seconds(tools, recorder(tools, 'ebpf'), mode, commits),
            lambda: commit_seconds(tools, recorder(tools, 'strace'), mode, commits // 20))
        yield Figure(f'{mode}: commits a second, alone', [1 / seconds for seconds in alone])
        yield Figure(f'{mode}: time with eBPF / alone', ratios(ebpf, alone), at_most=1.5)
        yield Figure(f'{mode}: time with strace / alone', ratios(strace, alone))


def generate(tools: Tools, form: str, events: int) -> Path:
    path = tools.memory_folder / f'{form}.trace'
    tools.run([str(tools.build / 'tests/bench/long_trace'), form, str(events), str(path)])
    return path


def fitting(tools: Tools) -> Iterator[Figure]:
    """--fit on a generated trace of a database, on one core"""
    for form in ('native', 'strace'):
        peaks = []
        for events in (MILLION, 10 * MILLION):
            path = generate(tools, form, events)
            costs = [tools.cost(tools.diskspd('--fit', path), cpus=1) for _ in range(tools.rounds)]
            path.unlink()
            peaks.append([cost.peak_mib for cost in costs])
            yield Figure(f'{form}, {events:,}: events a second',
                         [events / cost.seconds for cost in costs], at_least=MILLION)
            yield Figure(f'{form}, {events:,}: peak MiB', peaks[-1])
        yield Figure(f'{form}: memory, ten million / one million', ratios(peaks[1], peaks[0]),
                     at_most=1.1)
