"""Histories made from one real result, and the cost of reporting a thousand results."""
import random
import re
from datetime import datetime, timedelta
from pathlib import Path

RATES = re.compile(r'(<Metric Name="(?:[^"]*\.)?(iops|ops|mibps|mean|p[0-9.]+)" Value=")([0-9.]+)')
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
