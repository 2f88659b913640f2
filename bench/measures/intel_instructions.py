"""Static instruction counts from Intel's offline compiler, beside the same source built straight to SPIR-V."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import builds
from bench.cases import Case
from bench.measure import BenchError, Failure, Measure, Options, Row, SkippedError, for_each_case
from bench.processes import run

DEVICES = ["dg2", "pvc"]
WORST_TARGET = 1.50
WITHOUT_FLOAT64 = {"dg2"}
# Both sides get what runtime/level_zero asks for.
BUILD_OPTIONS = "-ze-fp32-correctly-rounded-divide-sqrt -ze-opt-greater-than-4GB-buffer-required"


@dataclass(frozen=True)
class Listing:
    instructions: int
    spilled_bytes: int


def assemble(spirv: Path, device: str) -> dict[str, Listing]:
    """By kernel."""
    with tempfile.TemporaryDirectory() as scratch:
        dumping = os.environ | {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": scratch}
        run("ocloc", "compile", "-spirv_input", "-file", spirv, "-device", device, "-options", BUILD_OPTIONS,
            cwd=Path(scratch), env=dumping)  # fmt: skip
        listings: dict[str, Listing] = {}
        for path in Path(scratch).glob("*.asm"):
            text = path.read_text()
            fields = dict(re.findall(r"^//\.(kernel|instCount|spill size) (\S+)", text, re.MULTILINE))
            listing = Listing(int(fields["instCount"]), int(fields.get("spill size", 0)))
            # The compiler tries again after a spill, and keeps the attempt that spills least.
            if fields["kernel"] not in listings or listing.spilled_bytes < listings[fields["kernel"]].spilled_bytes:
                listings[fields["kernel"]] = listing
        if not listings:
            raise BenchError(f"ocloc left no listing for {device}")
        return listings


def translated(case: Case, ptx: Path, kernel: str, device: str) -> Listing:
    with tempfile.TemporaryDirectory() as scratch:
        spirv = builds.translate(ptx, kernel, case.kernels()[kernel], device, Path(scratch, "kernel.spv"))
        return next(iter(assemble(spirv, device).values()))


def without_unrolling(case: Case, device: str, native: int) -> str:
    """Tells how much of a large ratio is nvcc's doing."""
    if not (ptx := builds.rolled_ptx(case)):
        return ""
    rolled = sum(translated(case, ptx, kernel, device).instructions for kernel in case.kernels())
    return f"{rolled / native:.2f} if nvcc unrolls no loop"


def compare(case: Case) -> Iterator[Row]:
    # Such a kernel has no native build where the hardware lacks the type.
    needs_float64 = ".f64" in builds.ptx(case).read_text()
    for device in DEVICES:
        if needs_float64 and device in WITHOUT_FLOAT64:
            continue
        baseline = assemble(builds.native(case, "spirv"), device)
        sides = [
            [translated(case, builds.ptx(case), kernel, device) for kernel in case.kernels()],
            [baseline[kernel] for kernel in case.kernels()],
        ]
        ferry, native = (sum(listing.instructions for listing in side) for side in sides)
        spills = [sum(listing.spilled_bytes for listing in side) for side in sides]
        notes = [
            without_unrolling(case, device, native) if ferry > WORST_TARGET * native else "",
            f"spills {spills[0]} bytes, native {spills[1]}" if any(spills) else "",
        ]
        yield Row(f"{case.name} on {device}", ferry, native, "; ".join(filter(None, notes)))


def measure(options: Options) -> Iterator[Row | Failure]:
    if not shutil.which("ocloc"):
        raise SkippedError("ocloc is not installed; Debian has it in intel-opencl-icd")
    return for_each_case(options, compare)


MEASURE = Measure(
    key="intel_instructions",
    title="static instructions from ocloc, beside the source built straight to SPIR-V",
    unit="count",
    geomean_target=1.15,
    worst_target=WORST_TARGET,
    run=measure,
)
