"""Formatters and linters, with warnings as errors."""

import json
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import project

CPP_SUFFIXES = {".cpp", ".h", ".c", ".cl", ".cu"}


def source_files(paths: list[str]) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    listing = subprocess.run(command, cwd=project.ROOT, check=True, capture_output=True, text=True).stdout
    return [Path(name) for name in listing.split("\0") if name and (project.ROOT / name).is_file()]


def is_python(file: Path) -> bool:
    if file.suffix:
        return file.suffix == ".py"
    return (project.ROOT / file).read_bytes().startswith(b"#!/usr/bin/env python")


def tidy_units(files: list[Path]) -> dict[tuple[str, ...], list[Path]]:
    """The sources, grouped by their compiler flags."""
    database = json.loads((project.BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    units: dict[tuple[str, ...], list[Path]] = {}
    for file in (project.ROOT / file for file in files if file.suffix == ".cpp"):
        if file not in commands:
            raise SystemExit(f"dev: no CMake target builds {file}, so clang-tidy cannot check it")
        flags = re.sub(r"-include-pch \S+| -o \S+ -c .*", "", commands[file])
        program = str(file) if re.search(r"^int main\(", file.read_text(), re.MULTILINE) else ""
        units.setdefault((program, *shlex.split(flags)[1:]), []).append(file)
    return units


def tidy_unit(key: tuple[str, ...], sources: list[Path]) -> subprocess.CompletedProcess[str]:
    """Library headers cost clang-tidy far more than Ferry's code, so it reads a target's sources as one file."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{source}"\n' for source in sources)
        unit.flush()
        command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", unit.name, "--", *key[1:]]
        return subprocess.run(command, cwd=project.ROOT, capture_output=True, text=True, check=False)


def tidy(files: list[Path]) -> None:
    units = tidy_units(files)
    with ThreadPoolExecutor(project.CORES) as pool:
        failures = [result for result in pool.map(tidy_unit, units, units.values()) if result.returncode]
    for failure in failures:
        print(failure.stdout, failure.stderr, sep="", end="")
    for failure in failures:
        failure.check_returncode()


def run(paths: list[str], fix: bool) -> None:
    files = source_files(paths)
    cpp = [file for file in files if file.suffix in CPP_SUFFIXES]
    python = [file for file in files if is_python(file)]
    if cpp:
        project.run("clang-format-19", *(["-i"] if fix else ["--dry-run", "--Werror"]), *cpp)
    if python:
        project.run("ruff", "format", "--quiet", *([] if fix else ["--diff"]), *python)
        project.run("ruff", "check", "--quiet", *(["--fix"] if fix else []), *python)
    if fix:
        return
    if typed := [file for file in python if file.parts[0] != "tests"]:
        project.run("mypy", "--scripts-are-modules", *typed)
    if cpp:
        project.build("build.ninja")
        tidy(cpp)
