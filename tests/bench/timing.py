"""Pacing at rates and delays too fine for the model disk. All on cached 4 KiB random reads."""
from dataclasses import replace
from typing import Iterator

from figures import Figure
from tools import Tools

RATES = (100, 1000, 10000, 100000)


def held_rates(tools: Tools, flag: str) -> Iterator[Figure]:
    path = tools.data_file()
    for rate in RATES:
        # Long enough that one I/O more or less is under the 0.1% in question.
        lasting = replace(tools, seconds=max(tools.seconds, 1200 / rate))
        metrics = lasting.metrics(f'-b4K -r -o8 -W0.1 {flag.format(rate)}', path)
        core_percent = metrics['cpu_us_per_io'] * metrics['iops'] / 1e4
        yield Figure(f'{rate:,} IOPS: error, %', [abs(metrics['iops'] / rate - 1) * 100],
                     at_most=0.1)
        yield Figure(f'{rate:,} IOPS: % of a core', [core_percent],
                     at_most=10 if rate <= 1000 else float('inf'))
        if 'service.p50' in metrics:
            yield Figure(f'{rate:,} IOPS: median lateness, µs',
                         [(metrics['p50'] - metrics['service.p50']) * 1000])


def throttle(tools: Tools) -> Iterator[Figure]:
    """How closely -g holds a rate"""
    return held_rates(tools, '-g{}i')


def open_loop(tools: Tools) -> Iterator[Figure]:
    """How closely Rate holds a rate"""
    return held_rates(tools, '--set Rate={}')


def think_time(tools: Tools) -> Iterator[Figure]:
    """A pause of 1 ms after each I/O"""
    path = tools.data_file()
    gaps_us = [1e6 / tools.ours('-b4K -r -o1 -i1 -j1', path).iops for _ in range(tools.rounds)]
    yield Figure('mean error, µs', [abs(gap - 1000) for gap in gaps_us], at_most=20)
