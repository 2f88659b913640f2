"""Compiles batches of programs, to PTX or for the host, and keeps what it makes in a cache on disk."""

import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from program import Program

SUPPORT = Path(__file__).resolve().parent / "support"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ferry-random-cuda")
HOST_FLAGS = ["-x", "c++", "-std=c++20", "-shared", "-fPIC", "-nostdlib++", "-fno-exceptions", "-w", f"-I{SUPPORT}"]


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Build:
    compiler: str
    options: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([self.compiler, *self.options])


NVCC = Build("nvcc")
BUILDS = [
    *[NVCC] * 3,
    Build("clang++", ("-O3",)),
    Build("nvcc", ("-Xcicc", "-O1")),
    Build("clang++", ("-O2",)),
    Build("nvcc", ("-G",)),
    Build("clang++", ("-O1",)),
    *[NVCC] * 2,
    Build("clang++", ("-O3",)),
    Build("nvcc", ("-Xcicc", "-O0")),
    Build("clang++", ("-O2",)),
    Build("clang++", ("-O0",)),
]


def build_of(seed: int) -> Build:
    return BUILDS[seed % len(BUILDS)]


def _run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise BuildError(f"{command[0]} failed:\n{result.stderr[:2000]}")
    return result.stdout


@functools.cache
def _identity(compiler: str) -> list[str]:
    """All but the source and the options that decides what a compiler makes."""
    return [_run(compiler, "--version"), *(path.read_text() for path in sorted(SUPPORT.iterdir()))]


def cached(compiler: str, key: object, make: Callable[[Path], object]) -> Path:
    """The file for this key, which `make` writes if it is missing. Concurrent runs may share the cache."""
    path = CACHE / hashlib.sha256(repr((_identity(compiler), key)).encode()).hexdigest()[:32]
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            make(Path(folder, "output"))
            Path(folder, "output").replace(path)
    return path


def _compile(compiler: str, flags: Sequence[str], source: str, output: Path) -> None:
    output.with_suffix(".cu").write_text(source)
    _run(compiler, *flags, output.with_suffix(".cu"), "-o", output)


def _joined(programs: Sequence[Program]) -> str:
    return "".join(f"namespace program{each.seed} {{\n{each.source}}}\n" for each in programs)


def _ptx_flags(build: Build) -> list[str]:
    if build.compiler == "nvcc":
        return ["-ptx", "-arch=compute_89", "-w", *build.options]
    libdevice = Path(shutil.which("nvcc")).resolve().parent.parent / "nvvm/libdevice/libdevice.10.bc"
    return [
        *("-x", "cuda", "-std=c++17", "-S", "-w", "-nocudainc", "-nocudalib", "-include", f"{SUPPORT}/clang_cuda.h"),
        *("--cuda-device-only", "--cuda-gpu-arch=sm_89", "--cuda-feature=+ptx78"),
        *("-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(libdevice), *build.options),
    ]


def to_ptx(programs: Sequence[Program], build: Build) -> str:
    """One module with the kernels of all the programs."""
    source, flags = _joined(programs), _ptx_flags(build)
    key = (source, [flag.removeprefix(str(SUPPORT)) for flag in flags])
    return cached(build.compiler, key, lambda output: _compile(build.compiler, flags, source, output)).read_text()


def scheduler_library() -> Path:
    source = (SUPPORT / "scheduler.cpp").read_text()
    return cached("clang++", source, lambda output: _compile("clang++", [*HOST_FLAGS, "-O2"], source, output))


def to_host_library(programs: Sequence[Program], output: Path) -> None:
    """Exports `call_KERNEL(void** arguments)` for each program. Undefined behaviour traps."""
    source = '#include "host_cuda.h"\n' + _joined(programs)
    for program in programs:
        arguments = ", ".join(f"*({each.type}*)arguments[{at}]" for at, each in enumerate(program.parameters))
        call = f"program{program.seed}::{program.kernel}({arguments});"
        source += f'extern "C" void call_{program.kernel}(void** arguments) {{ {call} }}\n'
    checks = ["-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,array-bounds,float-cast-overflow"]
    _compile("clang++", [*HOST_FLAGS, "-O0", *checks, "-fsanitize-trap=all"], source, output)
