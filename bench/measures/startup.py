"""How the cost of a first use depends on the size of the module and of the kernel. Each run has an empty cache."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import builds, large_ptx
from bench.cases import Case
from bench.measure import Measure, Options, Row, for_each_case
from bench.places import FERRY, ROOT
from bench.processes import run

USAGE = ROOT / "bench" / "usage.py"
MB = 10**6
MODULE_BYTES = (10 * MB, 100 * MB)
KERNEL_LINES = (5_000, 50_000)


@dataclass(frozen=True)
class Usage:
    milliseconds: float
    megabytes: float


def run_cold(words: Sequence[str], ptx: str) -> Usage:
    """Of `ferry WORDS FILE`."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in.ptx").write_text(ptx)
        environment = os.environ | {"FERRY_CACHE_DIR": scratch}
        report = run(sys.executable, "-S", USAGE, FERRY, *words, "in.ptx", cwd=Path(scratch), env=environment)
    seconds, peak = report.splitlines()[-1].split()
    return Usage(1000 * float(seconds), int(peak) / MB)


def least_usage(rounds: int, words: Sequence[str], texts: list[str]) -> list[Usage]:
    """For each text. They take turns."""
    runs = [[run_cold(words, text) for text in texts] for _ in range(rounds)]
    return [
        Usage(min(usage.milliseconds for usage in side), min(usage.megabytes for usage in side))
        for side in zip(*runs, strict=True)
    ]


def one_kernel(rounds: int, case: Case, sizes: Sequence[int], target: str = "gfx1100") -> list[Usage]:
    """Compiles the case's first kernel in a module of each size."""
    words = ("compile", "--kernel", next(iter(case.kernels())), "--target", target, "-o", "out")
    return least_usage(rounds, words, [large_ptx.padded(builds.ptx(case).read_text(), size) for size in sizes])


def in_large_module(rounds: int, case: Case) -> list[Row]:
    large, alone = one_kernel(rounds, case, (MODULE_BYTES[0], 0))
    return [Row(case.name, large.milliseconds, alone.milliseconds)]


def module_usage(options: Options, target: str) -> list[Usage]:
    """The smallest kernel makes the most of them, and so the hardest module."""
    smallest = min(options.cases, key=lambda case: builds.ptx(case).stat().st_size)
    return one_kernel(options.rounds, smallest, MODULE_BYTES, target)


def growth(options: Options) -> Iterator[Row]:
    def rows(name: str, sizes: tuple[int, int], small: Usage, large: Usage) -> Iterator[Row]:
        factor = sizes[1] / sizes[0]
        yield Row(f"{name}/time", large.milliseconds, factor * small.milliseconds)
        yield Row(f"{name}/memory", large.megabytes, factor * small.megabytes)

    yield from rows("module", MODULE_BYTES, *module_usage(options, "gfx1100"))
    for shape in large_ptx.SHAPES:
        texts = [large_ptx.long_kernel(shape, lines) for lines in KERNEL_LINES]
        # This runs all of Ferry's passes, and neither SPIR-V's validator nor LLVM, whose growth is not Ferry's.
        yield from rows(shape.__name__, KERNEL_LINES, *least_usage(options.rounds, ["inspect"], texts))


def memory(options: Options) -> Iterator[Row]:
    for target in ("dg2", "gfx1100"):
        for size, usage in zip(MODULE_BYTES, module_usage(options, target), strict=True):
            yield Row(f"{target}/{size // MB} MB", usage.megabytes, size / MB)


MEASURES = [
    Measure(
        key="startup_time",
        title="CPU time to compile one kernel of a 10 MB module for gfx1100, beside that of the kernel alone",
        unit="ms",
        geomean_target=3.0,
        worst_target=3.0,
        run=lambda options: for_each_case(options, partial(in_large_module, options.rounds)),
        sides=("in 10 MB", "alone"),
    ),
    Measure(
        key="startup_growth",
        title="the cost of 100 MB of PTX, or of 50,000 lines in a kernel, beside ten times that of a tenth as much",
        unit="ms of CPU time, or MB",
        geomean_target=1.0,
        worst_target=1.3,
        run=growth,
        sides=("large", "10 x small"),
    ),
    Measure(
        key="startup_memory",
        title="the peak memory of `ferry` and its compiler over one kernel of a module, beside the size of its text",
        unit="MB",
        geomean_target=10.0,
        worst_target=10.0,
        run=memory,
        sides=("peak", "text"),
    ),
]
