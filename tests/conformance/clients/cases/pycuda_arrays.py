"""PyCUDA, which runs `nvcc --cubin` for each kernel."""

import sys

import numpy
import pycuda.autoinit  # noqa: F401
from pycuda import compiler, gpuarray

values = numpy.random.default_rng(int(sys.argv[1])).integers(0, 100, 1000).astype(numpy.float32)
array = gpuarray.to_gpu(values)
assert gpuarray.sum(array * 2 + array).get() == 3 * values.sum()
module = compiler.SourceModule("__global__ void square(float* p) { p[threadIdx.x] *= p[threadIdx.x]; }")
module.get_function("square")(array, block=(1000, 1, 1))
assert (array.get() == values**2).all()
print("agreed")
