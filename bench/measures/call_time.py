"""A launch, a small copy and an event record through cudart, beside Level Zero and HIP called directly."""

import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench import builds
from bench.measure import Measure, Options, Row
from bench.places import BUILD, FERRY
from bench.processes import run

PTX = BUILD / "bench" / "increment.ptx"
# Each device, with its API and its target.
DEVICES = {"cpu": ("Level Zero", "cpu"), "amd-sim": ("HIP", "gfx1100")}


def compare(device: str, code: Path, rounds: int) -> Iterator[Row]:
    """Each round is a new process, because where its memory happens to lie moves a time by up to a tenth."""
    batches: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        lines = run(FERRY, "run", "--device", device, "--", BUILD / "bench" / "time_calls", code)
        for call, side, *figures in map(str.split, lines.splitlines()):
            batches[call][side].append(list(map(float, figures)))
    for call, sides in batches.items():
        ferry, ferry_caller = map(statistics.median, zip(*sides["ferry"], strict=True))
        native, native_caller = map(statistics.median, zip(*sides["direct"], strict=True))
        note = f"on the calling thread {ferry_caller:.2f}, native {native_caller:.2f}"
        yield Row(f"{call} on {DEVICES[device][0]}", ferry, native, note, has_target=call == "launch")


def measure(options: Options) -> Iterator[Row]:
    for device, (_, target) in DEVICES.items():
        with tempfile.TemporaryDirectory() as scratch:
            code = builds.translate(PTX, "increment", [1, 1, 1], target, Path(scratch, "code"))
            yield from compare(device, code, options.rounds)


MEASURE = Measure(
    key="call_time",
    title="median time for a cudart call on the default stream, until its batch has finished, beside the bare runtime",
    unit="us",
    geomean_target=1.15,
    worst_target=1.15,
    run=measure,
)
