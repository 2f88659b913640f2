"""Writes docs/calls.md from the exports of Ferry's libraries.

Usage: call_tables.py [--check]
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import project

PAGE = project.ROOT / "docs" / "calls.md"
REFUSALS_SECTION = "ferry_refusals"  # As in abi/refusals.h.
# A heading, the file, and the start of its names.
LIBRARIES = [
    ("cuBLAS", "libcublas.so.13", "cublas"),
    ("cuBLASLt", "libcublasLt.so.13", "cublasLt"),
    ("cuDNN", "libcudnn.so.9", "cudnn"),
    ("cuFFT", "libcufft.so.12", "cufft"),
    ("cuRAND", "libcurand.so.10", "curand"),
    ("cuSOLVER", "libcusolver.so.12", "cusolver"),
    ("cuSPARSE", "libcusparse.so.12", "cusparse"),
]
INTRODUCTION = """# The libraries' calls

Every name that a library exports, without the library's prefix. A call that is *refused* says its name once, and
returns the library's status for that. One that works may still refuse some arguments: see [Libraries](libraries.md),
[cuDNN](cudnn.md) and [Scientific libraries](scientific.md).

`[SD]gemm` stands for `Sgemm` and `Dgemm`. A name also stands for its forms with `_v2`, `_64` or `_bufferSize`, if they
fare as it does. `tools/call_tables.py` writes this page from the built libraries.
"""
SUFFIX = re.compile(r"(_v2|_64|_bufferSize(Ext)?)+$")
TYPED = re.compile(r"^(Dn|Sp|Xt|)([SDCZ])([a-z].*)$")


def exports(library: Path) -> Iterator[tuple[str, bool]]:
    """Each function's name, and whether it works."""
    listing = subprocess.run(["objdump", "-T", library], check=True, stdout=subprocess.PIPE, text=True).stdout
    for section, name in re.findall(r" DF (\S+)\s.* (\w+)$", listing, re.MULTILINE):
        if section != "*UND*":
            yield name, section != REFUSALS_SECTION


def folded(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Names that differ only in a type's letter as one, each after the name to sort it by."""
    letters = defaultdict(list)
    for name in names:
        if typed := TYPED.match(name):
            letters[typed[1], typed[3]].append(typed[2])
        else:
            yield name.removeprefix("Dn"), name
    for (family, routine), found in letters.items():
        types = "".join(sorted(found, key="SDCZ".index))
        whole = f"{family}[{types}]{routine}" if len(types) > 1 else f"{family}{types}{routine}"
        yield (family + routine if len(types) > 1 else whole).removeprefix("Dn"), whole


def table(library: Path, prefix: str) -> str:
    works = {name.removeprefix(prefix): verdict for name, verdict in exports(library)}
    verdicts = defaultdict(set)
    for name, verdict in works.items():
        verdicts[SUFFIX.sub("", name)].add(verdict)
    stems = {stem if len(verdicts[stem := SUFFIX.sub("", name)]) == 1 else name: works[name] for name in works}
    rows: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for column, verdict in enumerate((True, False)):
        names = folded(name for name in stems if stems[name] == verdict)
        for key, name in sorted(names, key=lambda pair: (pair[0].lower(), pair)):
            rows[key[0].upper()][column].append(f"`{name}`")
    lines = (
        f"| {initial} | {' '.join(rows[initial][0])} | {' '.join(rows[initial][1])} |\n" for initial in sorted(rows)
    )
    return "| | Works | Refused |\n|---|---|---|\n" + "".join(lines)


def main(only_checks: bool) -> int:
    folder = project.BUILD / "lib" / "ferry"
    text = INTRODUCTION + "".join(
        f"\n## {title}\n\n{table(folder / file, prefix)}" for title, file, prefix in LIBRARIES
    )
    if not only_checks:
        PAGE.write_text(text)
        return 0
    is_stale = PAGE.read_text() != text
    print(f"{PAGE.name} is stale: run tools/call_tables.py\n0 passed, 1 failed" if is_stale else "1 passed, 0 failed")
    return is_stale


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
