"""Faiss: exact, inverted-file and product-quantised searches on the GPU find the neighbours that its CPU code finds."""

import sys

import faiss
import numpy

random = numpy.random.default_rng(int(sys.argv[1]))
points, queries = random.random((4000, 32), numpy.float32), random.random((40, 32), numpy.float32)
resources = faiss.StandardGpuResources()
resources.setTempMemory(64 << 20)

for kind in ("Flat", "IVF16,Flat", "IVF16,PQ8x8np"):
    on_cpu = faiss.index_factory(32, kind)
    on_cpu.train(points)
    on_gpu = faiss.index_cpu_to_gpu(resources, 0, on_cpu)
    found = []
    for index in (on_cpu, on_gpu):
        index.add(points)
        found.append(index.search(queries, 10))
    (want, wanted_points), (got, got_points) = found
    numpy.testing.assert_allclose(got, want, rtol=1e-3, err_msg=kind)
    assert (got_points == wanted_points).mean() > 0.98, kind

errors = [faiss.Kmeans(32, 8, niter=5, gpu=gpu).train(points) for gpu in (False, True)]
numpy.testing.assert_allclose(*errors, rtol=1e-3)
print("agreed")
