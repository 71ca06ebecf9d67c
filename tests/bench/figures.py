"""Alternates the contenders, and states each figure as a median with its spread and goal."""
import math
from dataclasses import dataclass
from statistics import median
from typing import Callable, Iterable, TypeVar

Sample = TypeVar('Sample')


@dataclass(frozen=True)
class Figure:
    name: str
    values: list[float]
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def has_goal(self) -> bool:
        return math.isfinite(self.at_least) or math.isfinite(self.at_most)

    @property
    def missed(self) -> bool:
        return not self.at_least <= median(self.values) <= self.at_most

    def __str__(self) -> str:
        spread = goal = ''
        if len(self.values) > 1:
            spread = f'({plain(min(self.values))} to {plain(max(self.values))})'
        if self.has_goal:
            limit = f'>= {self.at_least:g}' if self.at_least > 0 else f'<= {self.at_most:g}'
            goal = f'{limit:<8} {"MISSED" if self.missed else "met"}'
        return f'  {self.name:<46} {plain(median(self.values)):>10} {spread:<25} {goal}'.rstrip()


def plain(value: float) -> str:
    return f'{value:,.0f}' if value >= 100 else f'{value:.3f}'


def alternate(rounds: int, *contenders: Callable[[], Sample]) -> list[list[Sample]]:
    """Each contender's samples. They take turns at going first, so that drift favours none."""
    samples: list[list[Sample]] = [[] for _ in contenders]
    for number in range(rounds):
        for turn in range(len(contenders)):
            index = (number + turn) % len(contenders)
            samples[index].append(contenders[index]())
    return samples


def ratios(above: Iterable[float], below: Iterable[float]) -> list[float]:
    """Round by round: neighbours in time met the same machine."""
    return [a / b for a, b in zip(above, below)]
