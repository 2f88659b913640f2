"""Cold compiles of llama.cpp's and PyTorch's kernels, beside NVIDIA's ptxas on the same PTX."""

import functools
import os
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.builds import application
from bench.measure import BenchError, Failure, Measure, Options, Row, SkippedError, seconds_of
from bench.places import FERRY, INTEL_DRIVER
from bench.processes import run

MODULES, SEED = 12, 0
ENTRY = re.compile(r"^(?:\.visible |\.weak )?\.entry (\S+?)\(", re.MULTILINE)
BRACE = re.compile("[{}]")


@dataclass(frozen=True)
class Library:
    application: str
    path: str
    architecture: str  # Of the PTX that is taken.


LIBRARIES = [Library("llama", "lib/libggml-cuda.so", "sm_80"), Library("pytorch", "lib/libtorch_cuda.so", "sm_120")]


def split(module: str) -> tuple[str, dict[str, str]]:
    """A module without its kernels, and each kernel's text."""
    rest, kernels, position = [], {}, 0
    while entry := ENTRY.search(module, position):
        rest.append(module[position : entry.start()])
        depth = 0
        for brace in BRACE.finditer(module, entry.end()):
            depth += 1 if brace[0] == "{" else -1
            position = brace.end()
            if depth == 0:
                break
        kernels[entry[1]] = module[entry.start() : position]
    return "".join(rest) + module[position:], kernels


def longest_kernels(library: Library, scratch: Path) -> Iterator[tuple[str, Path]]:
    """The longest kernel of each of some modules, in a module of its own."""
    binary = (application(library.application) / library.path).resolve()
    run(application("pytorch") / "bin/cuobjdump", "-xptx", f"{library.architecture}.ptx", binary, cwd=scratch)
    modules, alone = sorted(scratch.iterdir()), scratch / "alone.ptx"
    random.Random(SEED).shuffle(modules)
    with_kernels = filter(lambda parts: parts[1], (split(module.read_text()) for module in modules))
    for _, (rest, kernels) in zip(range(MODULES), with_kernels, strict=False):
        name = max(kernels, key=lambda name: len(kernels[name]))
        alone.write_text(f"{rest}{kernels[name]}\n")
        yield name, alone


def with_ferry(target: str, ptx: Path, name: str) -> Path:
    output = ptx.with_suffix(".out")
    command = ("compile", ptx, "--target", target, "--kernel", name, "-o", output)
    run(FERRY, *command, env=os.environ | {"FERRY_CACHE_SIZE": "0"})
    return output


def with_ferry_and_igc(ptx: Path, name: str) -> None:
    if not INTEL_DRIVER.exists():
        raise SkippedError("Intel's GPU driver could not be fetched")
    libraries = {"LD_LIBRARY_PATH": f"{INTEL_DRIVER}:{INTEL_DRIVER.parents[1] / 'cxx'}"}
    spirv = with_ferry("bmg", ptx, name)
    # As runtime/level_zero asks.
    registers = (
        "-ze-opt-large-register-file" if b"dpas" in spirv.read_bytes() else "-ze-intel-enable-auto-large-GRF-mode"
    )
    options = f"-ze-fp32-correctly-rounded-divide-sqrt -ze-opt-greater-than-4GB-buffer-required {registers}"
    command = ("compile", "-spirv_input", "-file", spirv, "-device", "bmg", "-options", options)
    run(INTEL_DRIVER / "ocloc", *command, cwd=ptx.parent, env=os.environ | libraries)


def beside_ptxas(build: Callable[[Path, str], object], _: Options) -> Iterator[Row | Failure]:
    for library in LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            for index, (kernel, ptx) in enumerate(longest_kernels(library, Path(scratch))):
                name = f"{library.application} {index}"
                ptxas = functools.partial(run, "ptxas", "-w", f"-arch={library.architecture}", ptx, "-o", os.devnull)
                try:
                    yield Row(name, seconds_of(functools.partial(build, ptx, kernel)), seconds_of(ptxas), kernel[:60])
                except BenchError as error:
                    yield Failure(name, str(error))


MEASURES = [
    Measure(
        key="library_compile_time_amd",
        title="time for a cold compile of llama.cpp's and PyTorch's kernels for gfx1100, beside ptxas",
        unit="s",
        geomean_target=2.5,
        worst_target=8,
        run=functools.partial(beside_ptxas, functools.partial(with_ferry, "gfx1100")),
        sides=("Ferry", "ptxas"),
    ),
    Measure(
        key="library_compile_time_intel",
        title="the same for bmg, with Ferry and IGC",
        unit="s",
        geomean_target=4,
        worst_target=10,
        run=functools.partial(beside_ptxas, with_ferry_and_igc),
        sides=("Ferry and IGC", "ptxas"),
    ),
]
