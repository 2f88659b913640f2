"""Makes what the two sides run: PTX and its translations, native code, and the inputs at timing sizes."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.cases import SUITE, Case, Json, check
from bench.measure import BenchError, SkippedError
from bench.places import APPLICATIONS, DEVICE_LIBRARIES, FERRY, KEPT, TOOLCHAIN
from bench.processes import run

GENERATED_ELEMENTS = 2**20  # A larger buffer repeats these.
ROLLED_SUFFIX = ".rolled.ptx"


def kept(suffix: str, inputs: list[bytes], make: Callable[[Path], bytes]) -> Path:
    """A file that `make`, given a scratch folder, is asked for only when the inputs are new."""
    path = KEPT / (hashlib.sha256(b"\0".join(inputs)).hexdigest()[:24] + suffix)
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=KEPT) as folder:
            scratch = Path(folder)
            (scratch / path.name).write_bytes(make(scratch))
            (scratch / path.name).replace(path)
    return path


def application(name: str) -> Path:
    """The prefix of one of the large environments that the tests of applications install."""
    if not (APPLICATIONS / name).exists():
        raise SkippedError(f"`./dev test --applications --only {name}` has not installed {name} yet")
    return APPLICATIONS / name


def sources_of(case: Case) -> list[bytes]:
    files = [case.source, SUITE / "build", *sorted(SUITE.glob("*.h")), TOOLCHAIN / ".ferry-packages"]
    return [file.read_bytes() for file in files]


def compiled(case: Case, prelude: str = "") -> Path:
    """nvcc's PTX for the case's source, with these lines before it."""

    def make(scratch: Path) -> bytes:
        (scratch / "source.cu").write_text(f'{prelude}\n#include "{case.source}"\n')
        run("nvcc", "-ptx", "-ccbin", TOOLCHAIN / "bin" / "x86_64-conda-linux-gnu-g++", f"-I{SUITE}",
            *case.spec["flags"], scratch / "source.cu", "-o", scratch / "out.ptx")  # fmt: skip
        return (scratch / "out.ptx").read_bytes()

    return kept(".ptx", [*sources_of(case), prelude.encode(), *map(str.encode, case.spec["flags"])], make)


def ptx(case: Case) -> Path:
    """The case's own PTX, or else nvcc's for its source."""
    given = case.path.with_suffix(".ptx")
    return given if given.exists() else compiled(case)


def rolled_ptx(case: Case) -> Path | None:
    """PTX for the case with no loop unrolled. There is none if a loop has a pragma already."""
    given = case.path.with_suffix(ROLLED_SUFFIX)
    if not case.source.exists():  # In an exported folder.
        return given if given.exists() else None
    try:
        return compiled(case, '#define for _Pragma("unroll 1") for')
    except BenchError:
        return None


def native(case: Case, target: str) -> Path:
    """The source built straight for "spirv", or for a gfx name."""

    def make(scratch: Path) -> bytes:
        libraries = [] if target == "spirv" else [DEVICE_LIBRARIES]
        run(sys.executable, SUITE / "build", "--cases", case.path.parent, "--case", f"^{case.name}$",
            "--native", target, *libraries, scratch)  # fmt: skip
        return next(scratch.iterdir()).read_bytes()

    return kept(".spv" if target == "spirv" else ".hsaco", [*sources_of(case), target.encode()], make)


def translate(source: Path, kernel: str, block: list[int], target: str, output: Path) -> Path:
    """Ferry's code for one kernel, as a launch with this block would get it."""
    shape = ",".join(map(str, block))
    run(FERRY, "compile", source, "--target", target, "--kernel", kernel, "--block", shape, "-o", output)
    return output


def contents(buffer: Json) -> bytes:
    """The initial bytes of a buffer at a timing size."""
    repeats = buffer.get("init", {}).get("kind") != "offsets"
    start = buffer | {"count": min(buffer["count"], GENERATED_ELEMENTS)} if repeats else buffer
    data = kept(".bin", [json.dumps(start).encode()], lambda _: check.generate(start)).read_bytes()
    size = int(buffer["count"] * check.width(buffer["type"]))
    return (data * -(-size // len(data)))[:size]
