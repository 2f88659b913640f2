"""XGBoost through its C API: trees grown on the GPU fit as well as those grown on the CPU."""

import ctypes
import json
import sys

import numpy

library = ctypes.CDLL(f"{sys.prefix}/lib/libxgboost.so")
library.XGBGetLastError.restype = ctypes.c_char_p
Count = ctypes.c_uint64


def call(name, *arguments):
    if library[name](*arguments):
        sys.exit(library.XGBGetLastError().decode()[:400])


features = numpy.random.default_rng(int(sys.argv[1])).random((500, 4), dtype=numpy.float32)
labels, data, errors = features[:, 0] + features[:, 1], ctypes.c_void_p(), {}
call("XGDMatrixCreateFromMat", features.ctypes, Count(500), Count(4), ctypes.c_float(numpy.nan), ctypes.byref(data))
call("XGDMatrixSetFloatInfo", data, b"label", labels.ctypes, Count(500))
for device in ("cpu", "cuda"):
    booster, text = ctypes.c_void_p(), ctypes.c_char_p()
    call("XGBoosterCreate", ctypes.byref(data), Count(1), ctypes.byref(booster))
    call("XGBoosterSetParam", booster, b"device", device.encode())
    for turn in range(3):
        call("XGBoosterUpdateOneIter", booster, turn, data)
    name = ctypes.c_char_p(b"train")
    call("XGBoosterEvalOneIter", booster, 2, ctypes.byref(data), ctypes.byref(name), Count(1), ctypes.byref(text))
    errors[device] = float(text.value.split(b":")[-1])
    call("XGBoosterSaveJsonConfig", booster, ctypes.byref(Count()), ctypes.byref(text))
    assert json.loads(text.value)["learner"]["generic_param"]["device"].startswith(device), "it fell back to the CPU"
    print(device, errors[device], file=sys.stderr)
assert abs(errors["cuda"] / errors["cpu"] - 1) < 0.05
print("agreed")
