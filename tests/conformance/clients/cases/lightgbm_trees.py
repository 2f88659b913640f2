"""LightGBM, which has a static CUDA 11.8 runtime: trees grown on the GPU fit as well as those grown on the CPU."""

import ctypes
import os
import sys

import numpy

library = ctypes.CDLL(os.environ["LIGHTGBM"])
library.LGBM_GetLastError.restype = ctypes.c_char_p


def call(name, *arguments):
    if library[name](*arguments):
        sys.exit(library.LGBM_GetLastError().decode()[:400])


features = numpy.random.default_rng(int(sys.argv[1])).random((500, 4))
labels, errors = (features[:, 0] + features[:, 1]).astype(numpy.float32), {}
for device in (b"cpu", b"cuda"):
    settings = b"objective=regression verbose=-1 num_threads=1 device=" + device
    data, booster, predicted = ctypes.c_void_p(), ctypes.c_void_p(), numpy.zeros(500)
    call("LGBM_DatasetCreateFromMat", features.ctypes, 1, 500, 4, 1, settings, None, ctypes.byref(data))
    call("LGBM_DatasetSetField", data, b"label", labels.ctypes, 500, 0)
    call("LGBM_BoosterCreate", data, settings, ctypes.byref(booster))
    for _ in range(5):
        call("LGBM_BoosterUpdateOneIter", booster, ctypes.byref(ctypes.c_int()))
    call("LGBM_BoosterPredictForMat", booster, features.ctypes, 1, 500, 4, 1, 0, 0, -1, b"",
         ctypes.byref(ctypes.c_int64()), predicted.ctypes)  # fmt: skip
    errors[device] = numpy.linalg.norm(predicted - labels)
assert abs(errors[b"cuda"] / errors[b"cpu"] - 1) < 0.05, errors
print("agreed")
