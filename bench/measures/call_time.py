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


def compare(device: str, code: Path, rounds: int) -> Iterator[Row]:
    """Each round is a new process, because where its memory happens to lie moves a time by up to a tenth."""
    turns = defaultdict(list)
    for _ in range(rounds):
        lines = run(FERRY, "run", "--device", device, "--", BUILD / "bench" / "time_calls", PTX, code)
        for call, *figures in map(str.split, lines.splitlines()):
            turns[call].append(map(float, figures))
    for call, times in turns.items():
        ferry, native, ferry_caller, native_caller = map(min, zip(*times, strict=True))
        note = f"on the calling thread {ferry_caller:.2f}, native {native_caller:.2f}"
        yield Row(f"{call} on {DEVICES[device][0]}", ferry, native, note)


def measure(options: Options) -> Iterator[Row]:
    for device, (_, target) in DEVICES.items():
        with tempfile.TemporaryDirectory() as scratch:
            code = builds.translate(PTX, "increment", [1, 1, 1], target, Path(scratch, "code"))
            yield from compare(device, code, options.rounds)


MEASURE = Measure(
    key="call_time",
    title="time for each call of a batch, until the batch has finished, beside Level Zero and HIP called directly",
    unit="us",
    geomean_target=1.15,
    worst_target=1.30,
    run=measure,
)
