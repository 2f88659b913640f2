"""Instructions that Triton's matrix kernels execute on the simulated GPUs."""

import functools
import json
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.builds import application
from bench.cases import check
from bench.launchers import HipDriver
from bench.measure import BenchError, Measure, Options, Row, SkippedError
from bench.measures.amd_instructions import HIPS_OWN_KERNELS
from bench.places import INTEL_DRIVER, KEPT, ROOT
from bench.processes import on_device, run

SOURCE = ROOT / "tests" / "conformance" / "matrix_kernels" / "build.py"
# Triton has no back end here for Intel's GPUs, so one case has a number of instructions to stay within instead.
INTEL_CASE, INTEL_BUDGETS = "short_matmul_f16", {"b580": 30_000, "a770": 120_000}
GREATEST_ERROR = 2e-3  # Of the norm.


@functools.cache
def built_cases() -> Path:
    prefix, folder = application("triton"), KEPT / "matrix_kernels"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run(prefix / "bin" / "python", SOURCE, folder, env=os.environ | {"CONDA_PREFIX": str(prefix)})
    return folder


def execute(variables: dict[str, str], images: list[Path]) -> list[tuple[int, list[float]]]:
    """The instructions and the result of each: PTX through Ferry, which must come first, and code objects by HIP."""
    with tempfile.NamedTemporaryFile("r") as counts:
        os.environ |= variables | {"RDNA_SIM_COUNTS": counts.name, "XE_SIM_COUNTS": counts.name}

        def one(image: Path) -> tuple[int, list[float]]:
            spec = json.loads(image.with_suffix(".json").read_text())
            driver = check.Driver() if image.suffix == ".ptx" else HipDriver()
            [(name, result)] = check.execute_image(driver, image.read_bytes(), spec).items()
            executed = sum(int(line.split()[1]) for line in counts if not line.startswith(HIPS_OWN_KERNELS))
            return executed, check.unpack(spec["buffers"][name]["type"], result)

        return list(map(one, images))


def require_agreement(name: str, got: list[float], wanted: list[float]) -> None:
    if not (error := math.dist(got, wanted) / math.hypot(*wanted)) < GREATEST_ERROR:
        raise BenchError(f"the results of {name} differ by {error:.1e} of their norm")


def beside_triton(gpu: str, _: Options) -> Iterator[Row]:
    for ptx in sorted(built_cases().glob("*.ptx")):
        if ptx.stem == INTEL_CASE:
            continue
        images = [ptx, ptx.with_suffix(f".{gpu}.hsaco")]
        (ours, got), (theirs, wanted) = on_device("amd-sim", execute, {"FERRY_AMD_SIM": gpu}, images)
        require_agreement(ptx.stem, got, wanted)
        yield Row(ptx.stem, ours, theirs)


def within_budgets(_: Options) -> Iterator[Row]:
    if not INTEL_DRIVER.exists():
        raise SkippedError("Intel's GPU driver could not be fetched")
    ptx = built_cases() / f"{INTEL_CASE}.ptx"
    [(_count, wanted)] = on_device("cpu", execute, {}, [ptx])
    for model, budget in INTEL_BUDGETS.items():
        [(executed, got)] = on_device("intel-sim", execute, {"FERRY_INTEL_SIM": model}, [ptx])
        require_agreement(model, got, wanted)
        yield Row(model, executed, budget)


MEASURES = [
    *(
        Measure(
            key=f"matrix_instructions_{gpu}",
            title=f"wave instructions of Triton's matrix kernels on the {gpu} simulator, beside Triton's AMD build",
            unit="count",
            geomean_target=1.25,
            worst_target=1.7,
            run=functools.partial(beside_triton, gpu),
        )
        for gpu in ("gfx1100", "gfx1201")
    ),
    Measure(
        key="matrix_instructions_intel",
        title="thread instructions of Triton's f16 product on the simulated Arc GPUs, beside a budget",
        unit="count",
        geomean_target=1.0,
        worst_target=1.0,
        run=within_budgets,
        sides=("Ferry", "budget"),
    ),
]
