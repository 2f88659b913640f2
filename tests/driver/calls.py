"""Checks driver/exports.def against a trace of the tests, and against docs/driver-api.md.

Usage: calls.py FERRY TEST_DRIVER TEST_ERROR_LOG, or calls.py --write to bring the page's table up to date.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "driver-api.md"
SUITE = ROOT / "tests" / "conformance" / "driver_api"
PROGRAMS = ROOT / "tests" / "conformance" / "programs"
MARKER = "<!-- The rest is written by tests/driver/calls.py. -->\n"
# Names from the interop headers, which are exported as refusals but are no part of cuda.h.
INTEROP = re.compile("GL|Egl|VDPAU")
TRACE_LINE = re.compile(r"\S+ \S+ (\w+?)(?:_ptsz|_ptds)?\(.*\) = CUDA_(\w+)")

# A call belongs to the first family that matches.
FAMILIES = {
    "Graphics and external objects": "Graphics|External|NvSci",
    "Graphs and user objects": "Graph|UserObject",
    "Stream capture": "Capture|Capturing",
    "Arrays, textures and surfaces": "Array|Tex|Surf|Memcpy(Ato|.toA)",
    "Copies and fills": "Memcpy|Memset",
    "Memory": "^cu(Mem|Pointer|Ipc|Multicast)|MemPool",
    "Streams and events": "^cu(Stream|Event)|HostFunc",
    "Kernels and launches": "^cu(Func|Kernel|Launch|Param|Occupancy|TensorMap)",
    "Modules, libraries and linking": "^cu(Module|Library|Link)",
    "Contexts": "Ctx",
    "Devices and the driver": "",
}


def read_lines():
    """The kind, the name and the suffix of each line."""
    return re.findall(r"^(\w+)\((\w+), (\w*),", (ROOT / "driver" / "exports.def").read_text(), re.M)


def read_calls():
    """Whether the newest version of each call can succeed."""
    calls = {name: kind not in ("MISSING", "FAILS") for kind, name, _ in read_lines() if not INTEROP.search(name)}
    return calls | {"cuGetExportTable": False}  # It has a body only to explain its refusal.


def fresh_page(calls):
    rows = {family: ([], []) for family in FAMILIES}
    for name, present in calls.items():
        family = next(family for family, pattern in FAMILIES.items() if re.search(pattern, name))
        rows[family][not present].append(f"`{name}`")
    lines = [f"Ferry implements {sum(calls.values())} of the {len(calls)} calls of CUDA 13.0's driver API.", ""]
    lines += ["| Family | Implemented | Missing |", "|---|---|---|"]
    lines += [f"| {family} | {' '.join(rows[family][0])} | {' '.join(rows[family][1])} |" for family in sorted(rows)]
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n" + "\n".join(lines) + "\n"


def trace_of(ferry, command):
    """Yields the lines. They come through a pipe, since a test that starts `ferry run` itself would empty a file."""
    reading, writing = os.pipe()
    launcher = [ferry, "run", "--device", "cpu", "--trace", f"/proc/{os.getpid()}/fd/{reading}", "--"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*launcher, *command], pass_fds=[writing], stdout=quiet, stderr=quiet):
        os.close(writing)
        with open(reading, errors="replace") as trace:
            yield from trace


def trace_tests(ferry, test_driver, test_error_log):
    """The symbols that the tests call, and those of them that succeed. The suites' own runs judge the results."""
    groups = [file.stem for file in (SUITE / "cases").glob("*.cpp") if file.stem != "stress"]
    commands = [
        [SUITE / "check", "--jobs", "1", "--group", *groups],
        [PROGRAMS / "check", "--cases", PROGRAMS / "features", "--case", "^(ipc|shared)_"],
        [test_driver, "--gtest_filter=Driver.*"],
        [test_error_log],
    ]
    results = {
        match.groups() for command in commands for line in trace_of(ferry, command) if (match := TRACE_LINE.match(line))
    }
    return {symbol for symbol, _ in results}, {symbol for symbol, result in results if result == "SUCCESS"}


def main(arguments):
    calls = read_calls()
    if arguments == ["--write"]:
        PAGE.write_text(fresh_page(calls))
        return 0
    called, succeeded = trace_tests(*arguments)
    newest = {name: name + suffix for _, name, suffix in read_lines()}
    failing = {name + suffix for kind, name, suffix in read_lines() if kind == "FAILS"}
    checks = {
        "implemented calls that succeed in no test": sorted(
            {newest[name] for name in calls if calls[name]} - succeeded
        ),
        "calls marked FAILS that no test runs": sorted(failing - called),
        "calls marked FAILS that succeed": sorted(failing & succeeded),
        "pages that `calls.py --write` would change": [PAGE.name] * (PAGE.read_text() != fresh_page(calls)),
    }
    failures = [f"{title}: {' '.join(found)}" for title, found in checks.items() if found]
    print(*failures, f"{len(checks) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
