"""Ways to run a case's launches: through Ferry, and through Level Zero or HIP alone."""

import ctypes
import struct
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path
from types import MappingProxyType
from typing import Any

from bench.cases import Json, check
from bench.measure import BenchError
from bench.places import VENDOR

Addresses = dict[str, int]
Run = Callable[[], None]  # Makes all the launches, and waits for them.


def encoded(launch: Json, addresses: Addresses) -> list[bytes]:
    return [check.encode_argument(argument, addresses) for argument in launch["args"]]


class FerryLauncher:
    def __init__(self, driver: Any, ptx: Path) -> None:
        self.driver, self.module = driver, c_void_p()
        driver.call("cuModuleLoadData", byref(self.module), ptx.read_bytes())

    def prepare(self, launches: list[Json], addresses: Addresses) -> Run:
        steps = []
        for launch in launches:
            function, values = c_void_p(), encoded(launch, addresses)
            self.driver.call("cuModuleGetFunction", byref(function), self.module, launch["kernel"].encode())
            self.driver.call("cuFuncSetAttribute", function, check.MAX_DYNAMIC_SHARED_SIZE_BYTES, launch["shared"])
            pointers = (ctypes.c_char_p * len(values))(*values)
            step = (function, *launch["grid"], *launch["block"], launch["shared"], None, pointers, None)
            steps += [step] * launch.get("repeat", 1)

        def run() -> None:
            for step in steps:
                self.driver.call("cuLaunchKernel", *step)
            self.driver.call("cuCtxSynchronize")

        return run


class LevelZeroLauncher:
    """Uses the loader that Ferry has started. The CPU device reaches all of the process's memory."""

    # Values of ze_structure_type_t.
    CONTEXT, QUEUE, EVENT_POOL, EVENT, HOST_MEMORY, MODULE, KERNEL = 0x0D, 0x0E, 0x10, 0x11, 0x16, 0x1B, 0x1D
    ASYNCHRONOUS, HOST_VISIBLE, HOST_SCOPE, ALL_MEMORY = 2, 1, 4, 7

    def __init__(self, spirv: Path, options: str = "") -> None:
        self.loader = ctypes.CDLL(str(VENDOR / "libze_loader.so.1"))
        one = byref(ctypes.c_uint32(1))
        driver = self.create("zeDriverGet", one)
        device = self.create("zeDeviceGet", driver, one)
        context = self.create("zeContextCreate", driver, self.description(self.CONTEXT, "I", 0))
        self.context = context
        queue = self.description(self.QUEUE, "5I", 0, 0, 0, self.ASYNCHRONOUS, 0)
        self.list = self.create("zeCommandListCreateImmediate", context, device, queue)
        pool = self.description(self.EVENT_POOL, "2I", self.HOST_VISIBLE, 1)
        event = self.description(self.EVENT, "3I", 0, self.HOST_SCOPE, 0)
        self.done = self.create("zeEventCreate", self.create("zeEventPoolCreate", context, pool, 0, None), event)

        code = ctypes.create_string_buffer(spirv.read_bytes())
        flags = ctypes.create_string_buffer(f"-ze-fp32-correctly-rounded-divide-sqrt {options}".encode())
        module = self.description(self.MODULE, "INPPP", 0, len(code) - 1, *map(ctypes.addressof, (code, flags)), 0)
        self.module = c_void_p()
        self.call("zeModuleCreate", context, device, module, byref(self.module), None)

    @staticmethod
    def description(structure_type: int, layout: str, *fields: int) -> bytes:
        return struct.pack("IP" + layout, structure_type, 0, *fields)

    def call(self, name: str, *arguments: object) -> None:
        if result := getattr(self.loader, name)(*arguments):
            raise BenchError(f"{name} returned {result:#x}")

    def create(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def kernel(self, launch: Json, addresses: Addresses) -> c_void_p:
        name = ctypes.create_string_buffer(launch["kernel"].encode())
        description = self.description(self.KERNEL, "IP", 0, ctypes.addressof(name))
        kernel = self.create("zeKernelCreate", self.module, description)
        self.call("zeKernelSetIndirectAccess", kernel, self.ALL_MEMORY)
        self.call("zeKernelSetGroupSize", kernel, *launch["block"])
        values = encoded(launch, addresses)
        for index, value in enumerate(values):
            self.call("zeKernelSetArgumentValue", kernel, index, c_size_t(len(value)), value)
        if launch["shared"]:
            self.call("zeKernelSetArgumentValue", kernel, len(values), c_size_t(launch["shared"]), None)
        return kernel

    def prepare(self, launches: list[Json], addresses: Addresses) -> Run:
        steps = []
        for launch in launches:
            steps += [(self.kernel(launch, addresses), struct.pack("3I", *launch["grid"]))] * launch.get("repeat", 1)

        def run() -> None:
            for index, (kernel, groups) in enumerate(steps, 1):
                self.call("zeCommandListAppendLaunchKernel", self.list, kernel, groups, None, 0, None)
                self.call("zeCommandListAppendBarrier", self.list, self.done if index == len(steps) else None, 0, None)
            self.call("zeEventHostSynchronize", self.done, c_uint64(-1))
            self.call("zeEventHostReset", self.done)

        return run


class LevelZeroDriver:
    """Runs a case's native build on a GPU through Level Zero alone, in place of the suite's Driver."""

    def __init__(self, spirv: Path) -> None:
        # As runtime/level_zero builds Ferry's kernels.
        self.launcher = LevelZeroLauncher(spirv, "-ze-opt-greater-than-4GB-buffer-required")

    def call(self, name: str, *_: object) -> None:
        if name != "cuModuleLoadData":  # The module is built already.
            raise BenchError(f"{name} has no counterpart here")

    def upload(self, data: bytes) -> int:
        launcher = self.launcher
        description = launcher.description(launcher.HOST_MEMORY, "I", 0)
        memory = launcher.create("zeMemAllocHost", launcher.context, description, c_size_t(len(data)), c_size_t(512))
        return ctypes.memmove(memory, data, len(data))

    def download(self, address: int, size: int) -> bytes:
        return ctypes.string_at(address, size)

    def launch(self, _module: c_void_p, launch: Json, addresses: Addresses) -> None:
        self.launcher.prepare([launch], addresses)()


class HipDriver(check.Driver):  # type: ignore[misc]  # The suite is loaded at run time, so it has no types.
    """Uses HIP, by default the library that Ferry has started. These calls take the same arguments in both APIs."""

    CALLS = MappingProxyType({
        "cuModuleLoadData": "hipModuleLoadData",
        "cuModuleGetFunction": "hipModuleGetFunction",
        "cuMemAlloc_v2": "hipMalloc",
        "cuMemcpyHtoD_v2": "hipMemcpyHtoD",
        "cuMemcpyDtoH_v2": "hipMemcpyDtoH",
        "cuLaunchKernel": "hipModuleLaunchKernel",
        "cuCtxSynchronize": "hipDeviceSynchronize",
    })  # fmt: skip

    def __init__(self, library: str = "libamdhip64.so.6") -> None:
        self.library = ctypes.CDLL(library)

    def call(self, name: str, *arguments: object) -> None:
        if name != "cuFuncSetAttribute":  # HIP allows all of the shared memory without it.
            super().call(self.CALLS[name], *arguments)
