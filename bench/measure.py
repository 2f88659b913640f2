"""What a measure is given, and what it gives back."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from bench.cases import Case


class BenchError(Exception):
    """A side could not be built or run, or its results were wrong."""


class SkippedError(Exception):
    """The machine lacks something that the measure needs."""


@dataclass(frozen=True)
class Options:
    cases: list[Case]
    rounds: int


@dataclass(frozen=True)
class Row:
    """The two sides of one comparison, in the measure's unit. Less is better."""

    name: str
    ferry: float
    native: float
    note: str = ""
    has_target: bool = True  # Otherwise it is only reported, and stays out of the mean and the worst.

    @property
    def ratio(self) -> float:
        return self.ferry / self.native


@dataclass(frozen=True)
class Failure:
    name: str
    reason: str


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    unit: str
    geomean_target: float
    worst_target: float | None
    run: Callable[[Options], Iterable[Row | Failure]]
    sides: tuple[str, str] = ("Ferry", "native")  # What a row's two figures are.


@dataclass
class Outcome:
    measure: Measure
    rows: list[Row] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    skipped: str = ""

    def add(self, result: Row | Failure) -> None:
        if isinstance(result, Row):
            self.rows.append(result)
        else:
            self.failures[result.name] = result.reason

    @property
    def judged(self) -> list[Row]:
        return [row for row in self.rows if row.has_target]

    @property
    def geomean(self) -> float:
        return statistics.geometric_mean(row.ratio for row in self.judged)

    @property
    def worst(self) -> Row:
        return max(self.judged, key=lambda row: row.ratio)


def for_each_case(options: Options, compare: Callable[[Case], Iterable[Row]]) -> Iterator[Row | Failure]:
    """A case that fails does not stop the others."""
    for case in options.cases:
        try:
            yield from compare(case)
        except BenchError as error:
            yield Failure(case.name, str(error))


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def interleaved_minima(rounds: int, ferry: Callable[[], float], native: Callable[[], float]) -> tuple[float, float]:
    """Taking turns spreads the machine's drift over both sides, and noise only ever adds time."""
    pairs = [(ferry(), native()) for _ in range(rounds)]
    return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
