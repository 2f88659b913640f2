"""Installs real applications beside the toolchain, and runs them on Ferry. They are too large for `./dev test`."""

import re
import shlex
import shutil
import sys
import tempfile
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import project
import testing

ENVIRONMENTS = project.TOOLCHAIN.parent / "applications"
SUITES = project.ROOT / "tests" / "conformance"
TIMEOUT_SECONDS = 4 * 3600

# The suites that run an application, and those that then compile what it launched for real GPUs.
Stages = tuple[testing.Suites, testing.Suites]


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
    "",
)
# No build of it goes with this PyTorch. Its models are Python, so the one for CPUs will do.
TORCHVISION = ["--no-deps", "torchvision=0.25.0=cpu_py313*_4"]
CLIENTS = [
    Environment(
        "cupy",
        ["python=3.11", "cuda-version=13.0", "cupy", "scipy", "cuda-bindings", "cuda-nvrtc"],
        "^cupy|^cuda_python",
    ),
    Environment(
        "numba",
        ["python=3.11", "cuda-version=12.9", "numba<0.62", "numba-cuda", "cuda-nvcc-impl", "cuda-nvrtc"],
        "^numba",
    ),
    Environment("triton", ["python=3.12", "cuda-version=13.0", "triton", "cuda-cudart-dev"], "^triton"),
    Environment("openmm", ["python=3.11", "cuda-version=13.0", "openmm=8.6.1"], "^openmm"),
    Environment("xgboost", ["python=3.11", "cuda-version=12.9", "numpy", "libxgboost=3.2.0=cuda129*"], "^xgboost"),
    Environment("pycuda", ["python=3.11", "cuda-version=12.9", "pycuda=2025.1.1"], "^pycuda"),
    Environment("faiss", ["python=3.12", "cuda-version=12.9", "numpy", "faiss=1.10.0=cuda*"], "^faiss"),
    Environment("catboost", ["python=3.12", "cuda-version=12.9", "catboost=1.2.10=cuda*"], "^catboost"),
    Environment("hoomd", ["hoomd=4.9.1=gpu*"], "^hoomd"),
]
# Its own requirements cannot be solved, so it goes in beside what it loads.
GROMACS = Environment(
    "gromacs", ["python=3.11", "cuda-version=12.9", "fftw", "libhwloc=2.13.0", "cuda-cudart", "libcufft"], "^gromacs"
)
GROMACS_ITSELF = ["--no-deps", "gromacs=2026.3=nompi_cuda*"]
# Likewise. This build has a static runtime of CUDA 11.8.
LIGHTGBM = Environment("lightgbm", ["python=3.11", "numpy"], "^lightgbm")
LIGHTGBM_ITSELF = ["--no-deps", "lightgbm=4.4.0=cuda*"]
SCIENTIFIC_LIBRARIES = ["libcufft.so.11", "libcurand.so.10", "libcusolver.so.11", "libcusparse.so.12"]


def check(suite: str, cases: str, *options: str, variables: Sequence[str] = ()) -> list[str]:
    # Inside the launcher, which would empty a trace at each run.
    launcher = shlex.join([str(project.FERRY), "run", "--", "env", *variables])
    return [str(SUITES / suite / "check"), "--launcher", launcher, "--case", cases, *options]


def portability(trace: Path, *kernel_files: Path) -> list[str]:
    return list(map(str, [SUITES / "applications/portability", trace, *kernel_files]))


def llama(scratch: Path) -> Stages:
    prefix, trace = LLAMA.provide(), scratch / "llama.txt"
    cases = check("applications", LLAMA.cases, "--llama", str(prefix / "bin"), variables=[f"FERRY_TRACE={trace}"])
    kernels = [prefix / "lib/libggml-cuda.so", *sorted(project.BUILD.glob("libraries/*.ptx"))]
    return {"llama": cases}, {"llama.portability": portability(trace, *kernels)}


def ffmpeg(scratch: Path) -> Stages:
    if not shutil.which("ffmpeg"):
        sys.exit("dev: FFmpeg is missing. Install your distribution's package, which has the CUDA filters.")
    trace, dump = scratch / "ffmpeg.txt", scratch / "ffmpeg"  # Its PTX is plain data, so only a dump can find it.
    cases = check("applications", "^ffmpeg", variables=[f"FERRY_TRACE={trace}", f"FERRY_DUMP_DIR={dump}"])
    return {"ffmpeg": cases}, {"ffmpeg.portability": portability(trace, dump)}


def client(environment: Environment, _scratch: Path) -> Stages:
    prefix = environment.provide()
    cases = check("clients", environment.cases, "--python", str(prefix / "bin" / "python"))
    return {environment.name: ["env", f"CONDA_PREFIX={prefix}", *cases]}, {}


def gromacs(scratch: Path) -> Stages:
    suites, _ = client(GROMACS, scratch)
    itself = project.provide(ENVIRONMENTS / "gromacs-itself", "GROMACS", GROMACS_ITSELF)
    libraries = f"LD_LIBRARY_PATH={GROMACS.provide() / 'lib'}"
    return {"gromacs": ["env", f"GMX={itself / 'bin.AVX2_256/gmx'}", libraries, *suites["gromacs"]]}, {}


def lightgbm(scratch: Path) -> Stages:
    suites, _ = client(LIGHTGBM, scratch)
    itself = project.provide(ENVIRONMENTS / "lightgbm-itself", "LightGBM", LIGHTGBM_ITSELF)
    library = next(itself.glob("lib/*/site-packages/lightgbm/lib/lib_lightgbm.so"))
    libraries = f"LD_LIBRARY_PATH={LIGHTGBM.provide() / 'lib'}"
    return {"lightgbm": ["env", f"LIGHTGBM={library}", libraries, *suites["lightgbm"]]}, {}


def pytorch(_scratch: Path) -> Stages:
    prefix = PYTORCH.provide()
    vision = project.provide(ENVIRONMENTS / "torchvision", "torchvision", TORCHVISION) / "lib/python3.13/site-packages"
    python = str(prefix / "bin" / "python")
    cases = check("pytorch", PYTORCH.cases, "--python", python, "--jobs", str(project.CORES))
    # NVIDIA's libraries are too large to install for this alone.
    pairs = [folder / name for name in SCIENTIFIC_LIBRARIES for folder in (project.BUILD / "lib/ferry", prefix / "lib")]
    exports = [sys.executable, str(project.ROOT / "tests/libraries/exports.py"), *map(str, pairs)]
    return {
        "pytorch": ["env", f"CONDA_PREFIX={prefix}", f"PYTHONPATH={vision}", *cases],
        "pytorch.exports": exports,
    }, {}


APPLICATIONS: dict[str, Callable[[Path], Stages]] = {
    "llama": llama,
    "ffmpeg": ffmpeg,
    **{environment.name: partial(client, environment) for environment in CLIENTS},
    "gromacs": gromacs,
    "lightgbm": lightgbm,
    "pytorch": pytorch,
}


def run(only: str) -> None:
    """Installs and runs the applications whose names match."""
    project.build()
    with tempfile.TemporaryDirectory(prefix="ferry-applications-") as scratch:
        chosen = [stages(Path(scratch)) for name, stages in APPLICATIONS.items() if re.search(only, name)]
        testing.run_stages([dict(ChainMap(*stage)) for stage in zip(*chosen, strict=True)], "", TIMEOUT_SECONDS)
