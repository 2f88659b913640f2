"""CuPy's everyday calls against NumPy's and SciPy's. Each has its own process, since some may abort."""

import os
import sys

import cupy
import cupyx.scipy.sparse
import numpy
import scipy.sparse

generator = numpy.random.default_rng(int(sys.argv[1]))
line, keys = generator.random(1000, dtype=numpy.float32), generator.integers(0, 20, 1000)
square = generator.random((24, 24)) + 4 * numpy.eye(24)


def sparse(xp, matrix):
    return (cupyx.scipy.sparse if xp is cupy else scipy.sparse).csr_matrix(matrix * (matrix > 0.7))


CALLS = {
    "sort": lambda xp, v, k, m: xp.sort(v),
    "argsort": lambda xp, v, k, m: v[xp.argsort(v)],
    "unique": lambda xp, v, k, m: xp.unique(k),
    "percentile": lambda xp, v, k, m: xp.percentile(v, 30),
    "histogram": lambda xp, v, k, m: xp.histogram(v, 8)[0],
    "einsum": lambda xp, v, k, m: xp.einsum("ij,jk", m, m),
    "convolve": lambda xp, v, k, m: xp.convolve(v, v[:5]),
    "rand": lambda xp, v, k, m: xp.round(xp.random.rand(100000).mean(), 1),
    "randn": lambda xp, v, k, m: xp.round(xp.random.randn(100000).std(), 1),
    "default_rng": lambda xp, v, k, m: xp.round(xp.random.default_rng(0).random(100000).mean(), 1),
    "fft": lambda xp, v, k, m: xp.fft.fft(v.astype(float)[:997]),
    "rfft2": lambda xp, v, k, m: xp.fft.irfft2(xp.fft.rfft2(m) ** 2),
    "solve": lambda xp, v, k, m: xp.linalg.solve(m, m[0]),
    "inv": lambda xp, v, k, m: xp.linalg.inv(m),
    "det": lambda xp, v, k, m: xp.linalg.det(m),
    "cholesky": lambda xp, v, k, m: xp.linalg.cholesky(m @ m.T),
    "qr": lambda xp, v, k, m: abs(xp.linalg.qr(m)[1]),
    "svd": lambda xp, v, k, m: xp.linalg.svd(m, compute_uv=False),
    "eigh": lambda xp, v, k, m: xp.linalg.eigvalsh(m + m.T),
    "lstsq": lambda xp, v, k, m: xp.linalg.lstsq(m[:, :7], m[:, 9], rcond=None)[0],
    "spmv": lambda xp, v, k, m: sparse(xp, m) @ m[0],
    "spgemm": lambda xp, v, k, m: (sparse(xp, m) @ sparse(xp, m).T).toarray(),
}

failed = []
for name, call in CALLS.items():
    if not os.fork():
        got = cupy.asnumpy(call(cupy, *map(cupy.asarray, (line, keys, square))))
        os._exit(not numpy.allclose(got, call(numpy, line, keys, square), rtol=1e-4, atol=1e-6))
    if os.wait()[1]:
        failed.append(name)
print(f"{len(failed)} of {len(CALLS)} failed: {failed}" if failed else "agreed")
