"""Instructions that the gfx1100 simulator executes, beside clang's HIP build of the same source."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import builds
from bench.cases import Case, check
from bench.launchers import HipDriver
from bench.measure import BenchError, Measure, Row, for_each_case
from bench.processes import on_device, run

TARGET = "gfx1100"
HIPS_OWN_KERNELS = "__amd_rocclr_"
# Of one SIMD, with waves of 32.
VGPRS, VGPR_GRANULE, MOST_WAVES = 1536, 24, 16


@dataclass(frozen=True)
class Work:
    instructions: int
    nanoseconds: int


@dataclass(frozen=True)
class Resources:
    vgprs: int
    scratch_bytes: int

    @property
    def waves(self) -> int:
        return min(MOST_WAVES, VGPRS // VGPR_GRANULE // -(-self.vgprs // VGPR_GRANULE))


def resources_of(code_objects: list[Path]) -> Resources:
    """The most that any of the kernels needs."""
    notes = run("llvm-readelf", "--notes", *code_objects)

    def most(field: str) -> int:
        return max(map(int, re.findall(rf"\.{field}: +(\d+)", notes)))

    return Resources(most("vgpr_count"), most("private_segment_fixed_size"))


def execute_both(case: Case, ptx: Path, native: Path) -> tuple[Work, Work]:
    with tempfile.NamedTemporaryFile("r") as counts:
        os.environ["RDNA_SIM_COUNTS"] = counts.name

        def execute(driver: Any, image: Path) -> Work:
            try:
                case.verify(check.execute_image(driver, image.read_bytes(), case.spec))
            except check.CaseError as error:
                raise BenchError(f"with {image.name}: {error}") from error
            dispatches = [line.split() for line in counts if not line.startswith(HIPS_OWN_KERNELS)]
            return Work(*(sum(int(dispatch[column]) for dispatch in dispatches) for column in (1, 2)))

        return execute(check.Driver(), ptx), execute(HipDriver(), native)


def compare(case: Case) -> list[Row]:
    ptx, native = builds.ptx(case), builds.native(case, TARGET)
    work = on_device("amd-sim", execute_both, case, ptx, native)
    with tempfile.TemporaryDirectory() as scratch:
        kernels = case.kernels().items()
        ours = resources_of([builds.translate(ptx, *kernel, TARGET, Path(scratch, kernel[0])) for kernel in kernels])
    theirs = resources_of([native])

    notes = [f"VGPRs {ours.vgprs}, native {theirs.vgprs}"]
    if ours.waves != theirs.waves:
        notes.append(f"waves {ours.waves}, native {theirs.waves}")
    if ours.scratch_bytes or theirs.scratch_bytes:
        notes.append(f"scratch {ours.scratch_bytes}, native {theirs.scratch_bytes}")
    # The time is CPU time, so the rate is that of one core.
    notes.append(f"simulated at {1000 * work[0].instructions / work[0].nanoseconds:.1f} million a second")
    return [Row(case.name, work[0].instructions, work[1].instructions, "; ".join(notes))]


MEASURE = Measure(
    key="amd_instructions",
    title=f"wave instructions executed on the {TARGET} simulator, beside clang's HIP build",
    unit="count",
    geomean_target=0.90,
    worst_target=1.10,
    run=lambda options: for_each_case(options, compare),
)
