"""Time and memory outside the I/O loop, and how they grow with the work."""
import os
import re
from pathlib import Path
from typing import Iterator

from figures import Figure, alternate, ratios
from tools import Cost, Tools

SPAN = '''<TimeSpan>
  <Duration>0.001</Duration><Warmup>0</Warmup><MeasureLatency>true</MeasureLatency>
  <Targets><Target><Path>*1</Path><BlockSize>4K</BlockSize></Target></Targets>
</TimeSpan>'''


def seconds(costs: list[Cost], less: float = 0) -> list[float]:
    return [cost.seconds - less for cost in costs]


def memory(costs: list[Cost]) -> list[float]:
    return [cost.peak_mib for cost in costs]


def threads(tools: Tools) -> Iterator[Figure]:
    """100 against 1,000 threads with latency on, each reading 20 times a second"""
    path = tools.data_file()
    flags = '-b4K -r -L -g20i -W0 -d0.2'
    few, many = alternate(tools.rounds,
                          lambda: tools.cost(tools.diskspd(f'{flags} -t100', path)),
                          lambda: tools.cost(tools.diskspd(f'{flags} -t1000', path)))
    yield Figure('seconds to start and stop 100', seconds(few, less=0.2))
    yield Figure('seconds to start and stop 1,000', seconds(many, less=0.2), at_most=2)
    yield Figure('MiB for 100', memory(few))
    yield Figure('MiB for 1,000', memory(many), at_most=150)


def time_spans(tools: Tools) -> Iterator[Figure]:
    """100 against 1,000 time spans of 1 ms; in step means at most 12 times the cost"""
    path = tools.data_file()

    def cost(count: int) -> Cost:
        profile = tools.folder / 'spans.xml'
        profile.write_text(f'<Profile><TimeSpans>{SPAN * count}</TimeSpans></Profile>')
        return tools.cost(tools.diskspd('-Rxml -X', profile, path))

    few, many = alternate(min(tools.rounds, 2), lambda: cost(100), lambda: cost(1000))
    yield Figure('seconds for 1,000', seconds(many))
    yield Figure('time, 1,000 / 100', ratios(seconds(many), seconds(few)), at_most=12)
    yield Figure('MiB for 1,000', memory(many))
    yield Figure('memory, 1,000 / 100', ratios(memory(many), memory(few)), at_most=12)


def many_runs(tools: Tools, count: int, as_spans: bool) -> Path:
    """A result of one real run many times over, as rounds of an experiment or as time spans."""
    text = tools.run(tools.diskspd('-b4K -r -L -W0 -d0.01 -Rxml', tools.data_file())).read_text()
    head, run = text.removesuffix('</Results>').split('\n  <TimeSpan>\n')
    run = '\n  <TimeSpan>\n' + run[:run.index('\n  </TimeSpan>')] + '\n  </TimeSpan>'
    if as_spans:
        head = re.sub(r'<TimeSpan>.*</TimeSpan>', lambda span: span[0] * count, head, flags=re.S)
    else:
        head = head.replace('<Targets>',
                            f'<Experiment><Repeat>{count}</Repeat></Experiment><Targets>')
    label = 'Span' if as_spans else 'Round'
    runs = (run.replace(f' {label}="1"', f' {label}="{at + 1}"') for at in range(count))
    path = tools.folder / f'{label}-{count}.xml'
    path.write_text(head + ''.join(runs) + '\n</Results>')
    return path


def reports(tools: Tools) -> Iterator[Figure]:
    """--report of 1,000 against 10,000 runs; in step means at most 12 times the cost"""
    def growth(name: str, small: Path, large: Path) -> list[float]:
        few, many = alternate(min(tools.rounds, 3),
                              lambda: tools.cost(tools.diskspd(f'-R{name} --report', small)),
                              lambda: tools.cost(tools.diskspd(f'-R{name} --report', large)))
        return ratios(seconds(many), seconds(few))

    for as_spans in (False, True):
        results = [many_runs(tools, count, as_spans) for count in (1000, 10000)]
        for name in ('text', 'summary', 'html', 'csv', 'json', 'markdown', 'junit', 'xml'):
            yield Figure(f'{name}, 10,000 / 1,000 {"time spans" if as_spans else "rounds"}',
                         growth(name, *results), at_most=12)
        for result in results:
            result.unlink()


def long_run(tools: Tools) -> Iterator[Figure]:
    """A run of cached reads, and one ten times as long"""
    path = tools.data_file()
    short, long = (tools.cost(tools.diskspd(f'-b4K -r -o32 -L -W0 -d{length}', path))
                   for length in (1, 10))
    yield Figure('MiB for 1 s', [short.peak_mib])
    yield Figure('memory, 10 s / 1 s', [long.peak_mib / short.peak_mib], at_most=1.05)


def checks(tools: Tools) -> Iterator[Figure]:
    """CPU time outside the worker in a 10 s run: start-up, evidence, checks and report"""
    process = tools.start(tools.diskspd('-b4K -r -o32 -L -W0 -d10', tools.data_file()), cpus=1)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    main_ns = int(Path(f'/proc/{process.pid}/schedstat').read_text().split()[0])
    tools.finish(process)
    yield Figure('main thread, % of the core', [main_ns / 10e9 * 100], at_most=1)


def rendering(tools: Tools) -> Iterator[Figure]:
    """A large result, 64 threads sampled each millisecond, rendered as HTML"""
    result = tools.folder / 'large.xml'
    flags = '-b4K -r -w30 -t64 -g500i -L -D1 -W0 -d2.6 -Rxml'
    path = tools.data_file(tools.memory_folder)
    tools.run(tools.diskspd(f'{flags} --overwrite', path, path), cpus=2).rename(result)
    costs = [tools.cost(tools.diskspd('-Rhtml --report', result)) for _ in range(tools.rounds)]
    yield Figure('the result, MB', [result.stat().st_size / 1e6], at_least=50)
    yield Figure('seconds', seconds(costs), at_most=3)
    yield Figure('MiB of memory', memory(costs), at_most=200)
    yield Figure('the page, MiB', [costs[-1].output.stat().st_size / 2**20], at_most=2)
