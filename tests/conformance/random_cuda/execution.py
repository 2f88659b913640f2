"""Launches programs, on the driver and on the host, and compares what they leave in their buffers."""

import ctypes
import pickle
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import builds
from isolation import Failure, isolated
from program import TOLERANCE, Buffer, Program
from suite.driver import Driver

Results = dict[int, dict[str, bytes]]
"""For each launch, the contents of each buffer that is compared."""


class Host:
    """The calls of `Driver` that a launch needs, served by `support/scheduler.cpp`."""

    def __init__(self, scheduler: Path, backwards: bool) -> None:
        self._scheduler, self._backwards = ctypes.CDLL(scheduler, ctypes.RTLD_GLOBAL), backwards

    @contextmanager
    def allocation(self, size: int) -> Iterator[int]:
        memory = ctypes.create_string_buffer(size)
        yield ctypes.addressof(memory)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(address, data, len(data))

    def read(self, address: int, size: int) -> bytes:
        return ctypes.string_at(address, size)

    def launch(self, function: object, extents: Sequence[int], _shared: int, arguments: Sequence[bytes]) -> None:
        pointers = (ctypes.c_char_p * len(arguments))(*arguments)
        self._scheduler.launch(function, pointers, (ctypes.c_uint * 6)(*extents), ctypes.c_bool(self._backwards))


def _launch_all(device: Driver | Host, function: object, program: Program) -> Results:
    """The buffers lie in one allocation, so that a launch needs one copy each way."""
    image, offsets = b"", {}
    for buffer in program.buffers:
        offsets[buffer.name] = len(image)
        image += buffer.contents + bytes(-len(buffer.contents) % 16)
    results = {}
    with device.allocation(len(image) + 1) as base:
        for launch in program.launches:
            arguments = [
                (base + offsets[each.name]).to_bytes(8, "little") if isinstance(each, Buffer) else each.argument(launch)
                for each in program.parameters
            ]
            device.write(base, image)
            device.launch(function, program.grid + program.block, 0, arguments)
            after = device.read(base, len(image) + 1)
            results[launch] = {
                each.name: after[offsets[each.name] :][: 4 * each.words] for each in program.buffers if each.compared
            }
    return results


def run(programs: Sequence[Program], ptx: str, timeout: float) -> list[Results | Failure]:
    """On whichever libcuda.so.1 the loader finds."""

    def work(remaining: Sequence[Program]) -> Iterator[Results]:
        driver = Driver()
        module = driver.load(ptx)
        for program in remaining:
            yield _launch_all(driver, driver.function(module, program.kernel), program)

    return isolated(work, programs, timeout)


def evaluate(programs: Sequence[Program], timeout: float) -> list[Results | Failure]:
    """On the host. A program fails if it has undefined behaviour, deadlocks, or depends on its threads' order."""
    with tempfile.TemporaryDirectory() as folder:
        scheduler, library = builds.scheduler_library(), Path(folder, "kernels.so")
        builds.to_host_library(programs, library)

        def work(remaining: Sequence[Program]) -> Iterator[Results | Failure]:
            hosts = [Host(scheduler, backwards) for backwards in (False, True)]
            kernels = ctypes.CDLL(library)
            for program in remaining:
                one, other = (_launch_all(host, kernels[f"call_{program.kernel}"], program) for host in hosts)
                yield one if one == other else Failure("race", "the results depend on the order of the threads")

        return isolated(work, programs, timeout)


def expected(programs: Sequence[Program], timeout: float) -> list[Results | Failure]:
    """`evaluate`, through the cache. A batch with a failure is evaluated again, since that may have been a timeout."""
    key = [
        (each.source, each.grid, each.block, each.parameters, [b.contents for b in each.buffers]) for each in programs
    ]
    path = builds.cached("clang++", key, lambda output: output.write_bytes(pickle.dumps(evaluate(programs, timeout))))
    outcomes = pickle.loads(path.read_bytes())
    if any(isinstance(each, Failure) for each in outcomes):
        path.unlink(missing_ok=True)
    return outcomes


def compare(program: Program, want: Results, got: Results | Failure) -> Failure | None:
    if isinstance(got, Failure):
        return got
    for launch in program.launches:
        for buffer in program.buffers:
            if not buffer.compared or got[launch][buffer.name] == want[launch][buffer.name]:
                continue
            code, tolerance = ("f", TOLERANCE) if buffer.type == "float*" else ("I", 0)
            right, seen = (array(code, results[launch][buffer.name]) for results in (want, got))
            if wrong := [at for at in range(buffer.words) if not abs(seen[at] - right[at]) <= tolerance]:
                first = f"{buffer.name}[{wrong[0]}] is {seen[wrong[0]]}, not {right[wrong[0]]}"
                return Failure("wrong value", f"in launch {launch}, {first}; {len(wrong)} of {buffer.words} differ")
    return None
