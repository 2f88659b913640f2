"""Where things are, and how they are built."""

import os
import subprocess
import sys
from pathlib import Path

import intel_driver

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = Path(sys.prefix)
INTEL_DRIVER = TOOLCHAIN.parent / "intel-driver"
BUILD = ROOT / "build"
FERRY = BUILD / "bin" / "ferry"
CORES = len(os.sched_getaffinity(0))


def enter_toolchain() -> None:
    """Make this process, and its children, use the toolchain's programs."""
    os.environ["PATH"] = f"{TOOLCHAIN / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ["CUDA_HOME"] = str(TOOLCHAIN / "targets" / "x86_64-linux")
    os.environ.setdefault("CCACHE_DIR", str(TOOLCHAIN.parent / "ccache"))
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(CORES))


def run(*command: str | Path) -> None:
    subprocess.run([str(word) for word in command], cwd=ROOT, check=True)


def provide(prefix: Path, description: str, packages: list[str]) -> Path:
    """A conda-forge environment beside the toolchain, for packages that cannot or need not be in it."""
    # Without this the solver looks for NVIDIA's driver.
    variables = os.environ | {"CONDA_OVERRIDE_CUDA": "13.0"}
    script = 'source tools/toolchain.sh && provide_prefix "$@"'
    subprocess.run(["bash", "-c", script, "bash", prefix, description, *packages], cwd=ROOT, env=variables, check=True)
    return prefix


def configure(folder: Path = BUILD, *definitions: str) -> None:
    """Set up a build folder. One that was built with another installation of the toolchain starts afresh."""
    installation = f"{TOOLCHAIN} {(TOOLCHAIN / '.ferry-packages').stat().st_mtime_ns}"
    stamp = folder / ".ferry-toolchain"
    if (folder / "build.ninja").exists():
        if stamp.exists() and stamp.read_text() == installation:
            return
        run("ninja", "-C", folder, "-t", "clean")
    run("cmake", "--fresh", "-S", ROOT, "-B", folder, "-G", "Ninja", "--log-level=WARNING",
        f"-DCMAKE_PREFIX_PATH={TOOLCHAIN}", f"-DCMAKE_CXX_COMPILER={TOOLCHAIN / 'bin' / 'clang++'}",
        f"-DCMAKE_C_COMPILER={TOOLCHAIN / 'bin' / 'clang'}", *definitions)  # fmt: skip
    stamp.write_text(installation)


def build(*targets: str) -> None:
    intel_driver.provide(INTEL_DRIVER)
    configure()
    run("cmake", "--build", BUILD, "--target", *(targets or ["all"]))
