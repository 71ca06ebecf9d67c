"""Histories made from one real result: how well their steps are found, and at what cost."""
import random
import re
import shutil
import xml.etree.ElementTree as ET
from datetime import datetime, timedelta
from pathlib import Path
from typing import Iterator

from figures import Figure
from tools import Tools

RATES = re.compile(r'(<Metric Name="(?:[^"]*\.)?(iops|ops|mibps|mean|p[0-9.]+)" Value=")([0-9.]+)')
FORMATS = ('text summary html markdown json junit xml csv series '
           'fio-json fio-terse fio-text').split()
FIRST_NIGHT = datetime(2026, 3, 1, 2)


def night(result: str, number: int, speed: float, noise: float, chance: random.Random) -> str:
    """The result as if made on a later night at another speed, each metric with its own noise."""
    def scaled(found: re.Match[str]) -> str:
        factor = speed if found[2] in ('iops', 'ops', 'mibps') else 1 / speed
        return f'{found[1]}{float(found[3]) * factor * chance.gauss(1, noise):.6f}'

    date = FIRST_NIGHT + timedelta(days=number)
    return re.sub('<RunTime>[^<]*', f'<RunTime>{date:%Y/%m/%d %H:%M:%S} UTC',
                  RATES.sub(scaled, result), count=1)


def write_nights(folder: Path, result: str, speeds: list[float], labels: bool = False,
                 seed: int = 1) -> None:
    folder.mkdir(exist_ok=True)
    chance = random.Random(seed)
    for number, speed in enumerate(speeds):
        text = night(result, number, speed, 0.03, chance)
        if labels:
            text = re.sub('<Label>[^<]*', f'<Label>disk{number}', text)
        (folder / f'{number + 1}.xml').write_text(text)


def real_result(tools: Tools) -> str:
    flags = '-b4K -r -w30 -o4 -t4 -Su -L -D -W0 -d10 --label nightly -Rxml'
    return tools.run(tools.diskspd(flags, tools.data_file()), cpus=2).read_text()


def thousand(tools: Tools) -> Iterator[Figure]:
    """--report of 1,000 results, as one history and as 1,000 labels"""
    result, folder = real_result(tools), tools.folder / 'thousand'
    yield Figure('KiB in a result', [len(result) / 1024], at_least=70)
    for kind in ('history', 'labels'):
        write_nights(folder, result, [1] * 600 + [0.85] * 400, labels=kind == 'labels')
        for name in FORMATS:
            cost = tools.cost(tools.diskspd(f'-R{name} --report', folder))
            yield Figure(f'{kind}, {name}: seconds', [cost.seconds], at_most=10)
            yield Figure(f'{kind}, {name}: MiB', [cost.peak_mib], at_most=200)
    shutil.rmtree(folder)


def steps(tools: Tools) -> Iterator[Figure]:
    """300 histories of 30 results with 3% noise, flat and with a step of 15% at 2 to 30"""
    result, folder = real_result(tools), tools.folder / 'nights'
    chance, trials = random.Random(0), 300

    def found(speeds: list[float]) -> list[ET.Element]:
        write_nights(folder, result, speeds, seed=chance.getrandbits(32))
        report = ET.parse(tools.run(tools.diskspd('-Rxml --report', folder)))
        return report.findall('History/Change') + report.findall('History/Drift')

    def is_placed(at: int) -> bool:
        changes = found([1.0] * (at - 1) + [chance.choice((0.85, 1.15))] * (31 - at))
        return any(change.tag == 'Change' and change.get('Metric') == 'iops'
                   and abs(int(change.attrib['At']) - at) <= 1 for change in changes)

    placed = sum(is_placed(2 + trial % 29) for trial in range(trials))
    yield Figure('percent placed within one result', [100 * placed / trials], at_least=90)
    accused = sum(bool(found([1] * 30)) for _ in range(trials))
    yield Figure('percent of the flat ones accused', [100 * accused / trials], at_most=5)
    shutil.rmtree(folder)
