"""Installs real applications beside the toolchain, and runs them on Ferry. They are too large for `./dev test`."""

import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import project
import testing

ENVIRONMENTS = project.TOOLCHAIN.parent / "applications"
SUITES = project.ROOT / "tests" / "conformance"


@dataclass(frozen=True)
class Environment:
    """conda-forge packages that can be installed together, and the cases that need them."""

    name: str
    packages: list[str]
    cases: str

    def provide(self) -> Path:
        return project.provide(ENVIRONMENTS / self.name, self.name, self.packages)


LLAMA = Environment("llama", ["llama.cpp=7700=cuda*", "cuda-version=13.0"], "^llama")
PYTORCH = Environment(
    "pytorch",
    ["python=3.13", "pytorch=2.10=cuda*", "cuda-cudart-dev", "numpy", "transformers=4.57", "diffusers", "pillow"],
    "^(?!fft|linalg|sparse)",
)
# No build of it goes with this PyTorch. Its models are Python, so the one for CPUs will do.
TORCHVISION = ["--no-deps", "torchvision=0.25.0=cpu_py313*_4"]
CLIENTS = [
    Environment(
        "cupy", ["python=3.11", "cuda-version=13.0", "cupy", "cuda-bindings", "cuda-nvrtc"], "^cupy|^cuda_python"
    ),
    Environment(
        "numba",
        ["python=3.11", "cuda-version=12.9", "numba<0.62", "numba-cuda", "cuda-nvcc-impl", "cuda-nvrtc"],
        "^numba",
    ),
    Environment("triton", ["python=3.12", "cuda-version=13.0", "triton", "cuda-cudart-dev"], "^triton"),
]


def check(suite: str, cases: str, *options: str, variables: Sequence[str] = ()) -> list[str]:
    # Inside the launcher, which would empty a trace at each run.
    launcher = shlex.join([str(project.FERRY), "run", "--", "env", *variables])
    return [str(SUITES / suite / "check"), "--launcher", launcher, "--case", cases, *options]


def portability(trace: Path, *kernel_files: Path) -> list[str]:
    return list(map(str, [SUITES / "applications/portability", trace, *kernel_files]))


def stages(scratch: Path) -> tuple[testing.Suites, testing.Suites]:
    """The suites that run applications, and those that then compile what they launched for real GPUs."""
    llama, llama_trace, ffmpeg_trace = LLAMA.provide(), scratch / "llama.txt", scratch / "ffmpeg.txt"
    dump = scratch / "ffmpeg"  # FFmpeg keeps its PTX as plain data, so only a dump can find it.
    runs = {
        "llama": check(
            "applications", LLAMA.cases, "--llama", str(llama / "bin"), variables=[f"FERRY_TRACE={llama_trace}"]
        ),
        "ffmpeg": check("applications", "^ffmpeg", variables=[f"FERRY_TRACE={ffmpeg_trace}", f"FERRY_DUMP_DIR={dump}"]),
    }
    compiles = {
        "llama.portability": portability(
            llama_trace, llama / "lib/libggml-cuda.so", project.BUILD / "libraries/cublasKernels.ptx"
        ),
        "ffmpeg.portability": portability(ffmpeg_trace, dump),
    }
    for client in CLIENTS:
        prefix = client.provide()
        command = check("clients", client.cases, "--python", str(prefix / "bin" / "python"))
        runs[client.name] = ["env", f"CONDA_PREFIX={prefix}", *command]
    return runs, compiles


def run(only: str) -> None:
    if not shutil.which("ffmpeg"):
        sys.exit("dev: FFmpeg is missing. Install your distribution's package, which has the CUDA filters.")
    project.build()
    with tempfile.TemporaryDirectory(prefix="ferry-applications-") as scratch:
        testing.run_stages(stages(Path(scratch)), only)
