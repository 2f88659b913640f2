"""A CUDA program: runs kernel k of each module that is named, and prints its result or the call that failed."""

import functools
import sys
from ctypes import CDLL, addressof, byref, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p

cuda = CDLL("libcuda.so.1")


class CallFailed(Exception):
    pass


def call(name, *arguments):
    if result := getattr(cuda, name)(*arguments):
        text = c_char_p()
        cuda.cuGetErrorName(result, byref(text))
        raise CallFailed(f"{name}: {text.value.decode()}")


@functools.cache
def load(path):
    context, module, function = c_void_p(), c_void_p(), c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoad", byref(module), path.encode())
    call("cuModuleGetFunction", byref(function), module, b"k")
    return function


def launch(path):
    function, address, result = load(path), c_uint64(), c_uint32()
    call("cuMemAlloc_v2", byref(address), c_size_t(4))
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, (c_void_p * 1)(addressof(address)), None)
    call("cuMemcpyDtoH_v2", byref(result), address, c_size_t(4))
    return result.value


for path in sys.argv[1:]:
    try:
        print(launch(path))
    except CallFailed as failure:
        print(failure)
