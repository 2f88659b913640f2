"""Instructions that the simulated Intel GPUs execute, beside the same source built straight to SPIR-V."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import builds
from bench.cases import Case, check
from bench.launchers import LevelZeroDriver
from bench.measure import BenchError, Failure, Measure, Options, Row, SkippedError, for_each_case
from bench.places import INTEL_DRIVER
from bench.processes import on_device

MODELS = ["b580", "a770"]
WITHOUT_FLOAT64 = {"a770"}
WORST_TARGET = 1.30


def execute(model: str, case: Case, images: list[Path]) -> list[int]:
    """The instructions that each takes: PTX through Ferry, which must come first, and SPIR-V through Level Zero."""
    with tempfile.NamedTemporaryFile("r") as counts:
        os.environ |= {"FERRY_INTEL_SIM": model, "XE_SIM_COUNTS": counts.name}

        def count(image: Path) -> int:
            driver: Any = LevelZeroDriver(image) if image.suffix == ".spv" else check.Driver()
            try:
                case.verify(check.execute_image(driver, image.read_bytes(), case.spec))
            except check.CaseError as error:
                raise BenchError(f"with {image.name} on {model}: {error}") from error
            return sum(int(line.split()[1]) for line in counts)

        return list(map(count, images))


def without_unrolling(model: str, case: Case, native: int) -> str:
    """Tells how much of a large ratio is nvcc's doing."""
    if not (ptx := builds.rolled_ptx(case)):
        return ""
    return f"{on_device('intel-sim', execute, model, case, [ptx])[0] / native:.2f} if nvcc unrolls no loop"


def compare(case: Case) -> Iterator[Row]:
    ptx = builds.ptx(case)
    for model in MODELS:
        if model in WITHOUT_FLOAT64 and ".f64" in ptx.read_text():  # Such a kernel has no native build.
            continue
        ferry, native = on_device("intel-sim", execute, model, case, [ptx, builds.native(case, "spirv")])
        note = without_unrolling(model, case, native) if ferry > WORST_TARGET * native else ""
        yield Row(f"{case.name} on {model}", ferry, native, note)


def measure(options: Options) -> Iterator[Row | Failure]:
    if not INTEL_DRIVER.exists():
        raise SkippedError("Intel's GPU driver could not be fetched")
    return for_each_case(options, compare)


MEASURE = Measure(
    key="intel_instructions",
    title="thread instructions executed on the simulated Arc GPUs, beside the source built straight to SPIR-V",
    unit="count",
    geomean_target=1.05,
    worst_target=WORST_TARGET,
    run=measure,
)
