"""File scenarios on tmpfs, where the tool's own cost shows most. Ours always measures latency."""
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator

from figures import Figure, alternate, ratios
from scale import memory, seconds
from tools import Cost, ToolFailed, Tools

FILES = 10_000
PER_DIRECTORY = 1000
FILE_BYTES = 4096
# fio times a pass in whole milliseconds, so a pass must take many.
PASS_FILES = 50_000

PROFILE = '''<Profile><TimeSpans><TimeSpan>
  <MeasureLatency>true</MeasureLatency>
  <Targets><Target>
    <Path>*1</Path>{settings}
    <FileSets><FileSet Name="files" {attributes}/></FileSets>
    <Scenarios><Scenario Name="work">{steps}</Scenario></Scenarios>
  </Target></Targets>
</TimeSpan></TimeSpans></Profile>'''


def profile(tools: Tools, attributes: str, steps: str, settings: str = '') -> Path:
    path = tools.folder / 'files.xml'
    path.write_text(PROFILE.format(attributes=attributes, steps=steps, settings=settings))
    return path


@contextmanager
def empty_folder(tools: Tools) -> Iterator[Path]:
    """Each turn builds its own tree, so that no contender finds the other's in the caches."""
    with TemporaryDirectory(dir=tools.memory_folder) as folder:
        yield Path(folder)


def our_metrics(tools: Tools, flags: str, path: Path) -> dict[str, float]:
    with empty_folder(tools) as folder:
        return tools.summary(tools.diskspd(f'-W0 {flags} -Rxml -X', path, folder))


def against_bare_loop(tools: Tools, loop: str, existing: int, steps: str) -> Iterator[Figure]:
    path = profile(tools, f'Count="{FILES}" PerDirectory="{PER_DIRECTORY}" Size="{FILE_BYTES}" '
                          f'Existing="{existing}"', steps)

    def bare_rate() -> float:
        with empty_folder(tools) as folder:
            words = (tools.build / 'tests/bench/bare_files', loop, folder, tools.seconds, FILES,
                     PER_DIRECTORY, FILE_BYTES)
            return float(tools.run([str(word) for word in words]).read_text())

    ours, bare = alternate(tools.rounds,
                           lambda: our_metrics(tools, f'-d{tools.seconds}', path)['ops'], bare_rate)
    yield Figure('scenarios a second, ours', ours)
    yield Figure('scenarios a second, bare loop', bare)
    yield Figure('ours / bare loop', ratios(ours, bare), at_least=0.85)


def stat(tools: Tools) -> Iterator[Figure]:
    """Stat of a random one of 10,000 files"""
    return against_bare_loop(tools, 'stat', 100, '<Stat Set="files"/>')


def open_read_close(tools: Tools) -> Iterator[Figure]:
    """Open, read and close a random one of 10,000 files of 4 KiB"""
    return against_bare_loop(tools, 'open-read-close', 100, '<Open Set="files"/><Read/><Close/>')


def create_delete(tools: Tools) -> Iterator[Figure]:
    """Create, close and delete a file under a random one of 10,000 names"""
    return against_bare_loop(tools, 'create-delete', 0, '<Create Set="files"/><Close/><Delete/>')


def against_fio(tools: Tools, engine: str, existing: int, steps: str) -> Iterator[Figure]:
    """fio's engines visit each file once, so both tools make one pass in order over one directory.

    fio runs inside that directory: like ours, each of its calls then looks up a single name.
    Neither tool's rate includes making the files beforehand.
    """
    path = profile(tools, f'Count="{PASS_FILES}" PerDirectory="{PASS_FILES}" Size="{FILE_BYTES}" '
                          f'Existing="{existing}" Order="sequential"', steps, '<Passes>1</Passes>')
    options = (f'--ioengine={engine} --nrfiles={PASS_FILES} --filesize={FILE_BYTES} '
               f'--bs={FILE_BYTES} --openfiles=1 --file_service_type=sequential --fallocate=none '
               f'--disk_util=0 --create_on_open={int(existing == 0)}')

    def our_rate() -> float:
        metrics = our_metrics(tools, '', path)
        if metrics['count'] != PASS_FILES:
            raise ToolFailed(f'a pass over {PASS_FILES} files counted {metrics["count"]:.0f}')
        return metrics['ops']

    def fio_rate() -> float:
        with empty_folder(tools) as folder:
            return replace(tools, folder=folder).fio_job(options.split()).iops

    ours, fio = alternate(tools.rounds, our_rate, fio_rate)
    yield Figure('files a second, ours', ours)
    yield Figure(f'files a second, {engine}', fio)
    yield Figure('ours / fio', ratios(ours, fio), at_least=1)


def fio_stat(tools: Tools) -> Iterator[Figure]:
    """Stat each of 50,000 files, against fio's filestat"""
    return against_fio(tools, 'filestat', 100, '<Stat Set="files"/>')


def fio_create(tools: Tools) -> Iterator[Figure]:
    """Create and close 50,000 empty files, against fio's filecreate"""
    return against_fio(tools, 'filecreate', 0, '<Create Set="files"/><Close/>')


def fio_delete(tools: Tools) -> Iterator[Figure]:
    """Delete 50,000 files of 4 KiB, against fio's filedelete"""
    return against_fio(tools, 'filedelete', 100, '<Delete Set="files"/>')


def preparation(tools: Tools) -> Iterator[Figure]:
    """Preparing 100,000 against 1,000,000 empty files; in step means at most 12 times the time"""
    def cost(count: int) -> Cost:
        path = profile(tools, f'Count="{count}"', '<Stat Set="files"/>',
                       '<RemoveAfter>false</RemoveAfter>')
        with empty_folder(tools) as folder:
            return tools.cost(tools.diskspd('-W0 -d0.001 -X', path, folder))

    few, many = alternate(min(tools.rounds, 3), lambda: cost(100_000), lambda: cost(1_000_000))
    yield Figure('seconds for 1,000,000', seconds(many))
    yield Figure('time, 1,000,000 / 100,000', ratios(seconds(many), seconds(few)), at_most=12)
    yield Figure('MiB for 1,000,000', memory(many), at_most=100)
