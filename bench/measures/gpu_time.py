"""Time on an NVIDIA GPU of Ferry's SPIR-V lowered back to PTX, beside the original PTX."""

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import builds
from bench.buffers import Buffers
from bench.cases import Case, Json, check
from bench.launchers import FerryLauncher
from bench.measure import BenchError, Failure, Measure, Options, Row, SkippedError, for_each_case, interleaved_minima
from bench.processes import on_device
from bench.round_trip import twins

NVIDIA_DRIVER = Path("/dev/nvidiactl")
# A case's tolerances were sized for its recording. Longer sums stray further, but not this far from the largest value.
MOST_STRAY = 1e-3
SAMPLED_PIECES, PIECE_BYTES = 256, 4096


def stray(buffer: Json, ours: bytes, theirs: bytes) -> float:
    """The greatest difference in a sample of two outputs, over the greatest value."""
    step = PIECE_BYTES * max(len(ours) // PIECE_BYTES // SAMPLED_PIECES, 1)
    got, wanted = (
        check.unpack(buffer["type"], b"".join(data[at : at + PIECE_BYTES] for at in range(0, len(data), step)))
        for data in (ours, theirs)
    )
    if buffer["compare"] == "unordered":
        got, wanted = (sorted(check.unpack(buffer["type"], data)) for data in (ours, theirs))
    gaps = [abs(a - b) for a, b in zip(got, wanted, strict=True) if not check.close(a, b, {"atol": 0, "rtol": 0})]
    if not gaps:
        return 0
    if isinstance(buffer["compare"], str) or not all(map(math.isfinite, gaps)):
        return math.inf
    return float(max(gaps) / (max(map(abs, filter(math.isfinite, wanted))) or 1))


def agreement(buffers: Json, ours: dict[str, bytes], theirs: dict[str, bytes]) -> str:
    """Says how near the two sides' outputs are, and fails if they are not near enough."""
    strays = {
        name: math.inf if buffers[name]["compare"] == "exact" else stray(buffers[name], ours[name], theirs[name])
        for name in ours
        if ours[name] != theirs[name]
    }
    if wrong := [name for name, distance in strays.items() if distance > MOST_STRAY]:
        raise BenchError(f"{', '.join(wrong)} differs between the two sides at the timing size")
    return f"outputs within {max(strays.values()):.0e}" if strays else "the same bits"


def time_both(case: Case, twin: Case, ptx: Path, rolled: Path | None, rounds: int) -> Row:
    driver = check.Driver()
    small, timing = Buffers(driver, twin.spec["buffers"]), twin.at_size("gpu")
    large = Buffers(driver, timing["buffers"])
    runs = []
    for side, code in (twin, twin.path.with_suffix(".ptx")), (case, ptx):
        launcher = FerryLauncher(driver, code)
        side.verify(small.outputs_of(launcher.prepare(side.spec["launches"], small.addresses)))
        runs.append(launcher.prepare(side.at_size("gpu")["launches"], large.addresses))
    note = agreement(timing["buffers"], *map(large.outputs_of, runs))
    ferry, native = interleaved_minima(rounds, *(partial(large.time, run) for run in runs))
    if rolled:  # What it would cost to bring intel_instructions down by undoing nvcc's unrolling.
        run = FerryLauncher(driver, rolled).prepare(case.at_size("gpu")["launches"], large.addresses)
        note += f"; {min(large.time(run) for _ in range(rounds)) / native:.2f} if nvcc unrolls no loop"
    return Row(case.name, 1000 * ferry, 1000 * native, note)


def compare(rounds: int, case: Case) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        twin = twins.find(case, Path(scratch))
        return [on_device(None, time_both, case, twin, builds.ptx(case), builds.rolled_ptx(case), rounds)]


def measure(options: Options) -> Iterator[Row | Failure]:
    if not NVIDIA_DRIVER.exists():
        raise SkippedError("there is no NVIDIA GPU; --export prepares the cases for a machine that has one")
    return for_each_case(options, partial(compare, options.rounds))


MEASURE = Measure(
    key="gpu_time",
    title="time on an NVIDIA GPU of Ferry's SPIR-V lowered back to PTX, beside the original PTX",
    unit="ms",
    geomean_target=1.05,
    worst_target=None,
    run=measure,
)
