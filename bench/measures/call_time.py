"""The cost of a launch, a small copy and an event record, beside Level Zero and HIP called directly."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench import builds
from bench.measure import Measure, Options, Row
from bench.places import BUILD, FERRY, ROOT
from bench.processes import run

PTX = ROOT / "bench" / "calls" / "increment.ptx"
# Each device, with its API and its target.
DEVICES = {"cpu": ("Level Zero", "cpu"), "amd-sim": ("HIP", "gfx1100")}


def comparisons(device: str, code: Path, rounds: int) -> dict[str, list[Row]]:
    """Each round is a new process, because where its memory happens to lie moves a time by up to a tenth."""
    rows = defaultdict(list)
    for _ in range(rounds):
        lines = run(FERRY, "run", "--device", device, "--", BUILD / "bench" / "time_calls", PTX, code)
        for call, *figures in map(str.split, lines.splitlines()):
            ferry, native, ferry_caller, native_caller = map(float, figures)
            note = f"on the calling thread {ferry_caller:.2f}, native {native_caller:.2f}"
            rows[call].append(Row(f"{call} on {DEVICES[device][0]}", ferry, native, note))
    return rows


def typical(rows: list[Row]) -> Row:
    """Noise only adds time, but it comes and goes within a run: this is the median of the quickest quarter of pairs."""
    quiet = sorted(rows, key=lambda row: row.ferry * row.native)[: max(len(rows) // 4, 1)]
    return sorted(quiet, key=lambda row: row.ratio)[len(quiet) // 2]


def measure(options: Options) -> Iterator[Row]:
    for device, (_, target) in DEVICES.items():
        with tempfile.TemporaryDirectory() as scratch:
            code = builds.translate(PTX, "increment", [1, 1, 1], target, Path(scratch, "code"))
            yield from map(typical, comparisons(device, code, options.rounds).values())


MEASURE = Measure(
    key="call_time",
    title="time for each call of a batch, until the batch has finished, beside Level Zero and HIP called directly",
    unit="us",
    geomean_target=1.15,
    worst_target=1.30,
    run=measure,
)
