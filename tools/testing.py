"""Runs the suites that CMake registers (see cmake/Testing.cmake), and adds up their results."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat

import project

SUITE_TIMEOUT_SECONDS = 3600

Suites = dict[str, list[str]]  # Commands, by name.


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0


def count(output: str, succeeded: bool) -> Tally:
    """Reads GoogleTest's summary, or a closing "N passed, N failed". A suite that shows no test has failed."""
    if closing := re.findall(r"^(\d+) passed, (\d+) failed", output, re.MULTILINE):
        tally = Tally(*map(int, closing[-1]))
    else:
        tally = Tally(*(sum(map(int, re.findall(rf"^\[  {word}  \] (\d+) test", output, re.MULTILINE)))
                        for word in ("PASSED", "FAILED")))  # fmt: skip
    if not succeeded or not (tally.passed or "[  SKIPPED ]" in output):
        tally.failed = max(tally.failed, 1)
    return tally


def registered_suites(whole: bool) -> Suites:
    command = ["ctest", "--show-only=json-v1", "--label-exclude", "sample" if whole else "whole"]
    listing = subprocess.run(command, cwd=project.BUILD, check=True, capture_output=True).stdout
    return {test["name"]: test["command"] for test in json.loads(listing)["tests"]}


def run_suite(name: str, command: list[str], timeout: int) -> Tally:
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="ferry-test-") as cache:
        result = subprocess.run(["timeout", str(timeout), *command], cwd=project.ROOT, check=False,
                                env=os.environ | {"FERRY_CACHE_DIR": cache}, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, errors="replace")  # fmt: skip
    tally = count(result.stdout, result.returncode == 0)
    skips = "".join(f"\n     skipped: {reason}" for reason in set(re.findall(r": Skipped\n(.+)", result.stdout)))
    verdict = f"{'FAIL' if tally.failed else 'ok  '} {name}: {tally.passed} good in {time.monotonic() - start:.0f} s"
    print(f"{result.stdout if tally.failed else ''}{verdict}{skips}", flush=True)
    return tally


def run_stages(stages: Iterable[Suites], only: str, timeout: int = SUITE_TIMEOUT_SECONDS) -> None:
    """The suites of a stage run side by side, once the stage before has ended."""
    tallies: list[Tally] = []
    for stage in stages:
        suites = {name: command for name, command in stage.items() if re.search(only, name)}
        with ThreadPoolExecutor(project.CORES) as pool:
            tallies += pool.map(run_suite, suites, suites.values(), repeat(timeout))
    passed, failed = sum(tally.passed for tally in tallies), sum(tally.failed for tally in tallies)
    print(f"{passed} passed, {failed} failed")
    if failed or not passed:
        sys.exit(1)


def run(only: str, whole: bool) -> None:
    # For tests/libraries/exports.py. This release is not that of the toolchain's CUDA, so they cannot share a prefix.
    project.provide(project.TOOLCHAIN.parent / "nvml", "NVML's stub library", ["cuda-nvml-dev=13.1.115"])
    jit = ["cuda-nvrtc-dev=13.0.88", "libnvjitlink-dev=13.0.88"]
    project.provide(project.TOOLCHAIN.parent / "jit", "NVRTC and nvJitLink", jit)
    project.build()
    run_stages([registered_suites(whole)], only)
