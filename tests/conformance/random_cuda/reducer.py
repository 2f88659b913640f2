"""Shrinks a failing program by editing its tree, for as long as it stays valid and fails in the same way."""

from collections.abc import Iterator
from dataclasses import replace

import builds
import execution
from builds import Build
from isolation import Failure
from program import Program
from syntax import Code, Kind, block, test, value

Edit = tuple[str, str]
"""The text of a subtree, and of what replaces it."""

CONSTANTS = {Kind.VALUE: [value("1u")], Kind.TEST: [test("true"), test("false")]}


def _replacements(code: Code) -> Iterator[Code]:
    """Simpler code of the same kind. An operand is at least as uniform as its expression, so collectives stay valid."""
    if code.kind in CONSTANTS:
        yield from CONSTANTS[code.kind]
        yield from (hole for hole in code.holes.values() if hole.kind is code.kind)
    else:
        if code.kind is Kind.STATEMENT:
            yield from (hole for hole in code.holes.values() if hole.kind in (Kind.BLOCK, Kind.STATEMENT))
        yield Code(code.kind, "{}") if code.kind is Kind.STATEMENT else block([])


def _variants(code: Code) -> Iterator[tuple[Edit, Code]]:
    for each in _replacements(code):
        yield (code.text, each.text), each
    for name, hole in code.holes.items():
        for edit, variant in _variants(hole):
            if code.kind is Kind.BLOCK and variant.text in ("", "{}"):
                yield edit, block(each for other, each in code.holes.items() if other != name)
            else:
                yield edit, replace(code, holes=code.holes | {name: variant})


def failure_of(program: Program, build: Build, timeout: float) -> Failure | None:
    """None also for a program that is not valid."""
    try:
        [want] = execution.evaluate([program], timeout)
        if isinstance(want, Failure):
            return None
        [got] = execution.run([program], builds.to_ptx([program], build), timeout)
    except builds.BuildError:
        return None
    return execution.compare(program, want, got)


def reduce(program: Program, build: Build, kind: str, timeout: float) -> tuple[Program, Build]:
    """Greedy: the edit that saves most is tried first, and none is tried twice. Plain nvcc is the preferred build."""

    def still_fails(candidate: Program, its_build: Build) -> bool:
        failure = failure_of(candidate, its_build, timeout)
        return failure is not None and failure.kind == kind

    rejected: set[Edit] = set()
    while True:
        candidates = [
            (edit, replace(program, body=body)) for edit, body in _variants(program.body) if edit not in rejected
        ]
        smaller = [each for each in candidates if len(each[1].source) < len(program.source)]
        for edit, candidate in sorted(smaller, key=lambda each: len(each[1].source)):
            if still_fails(candidate, build):
                program = candidate
                break
            rejected.add(edit)
        else:
            break
    if build != builds.NVCC and still_fails(program, builds.NVCC):
        build = builds.NVCC
    alone = (replace(program, launches=(launch,)) for launch in program.launches)
    return next((each for each in alone if still_fails(each, build)), program), build
